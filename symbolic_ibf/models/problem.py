"""A pair of models, read together."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.models.model import Formula, Hypothesis, Model
from symbolic_ibf.models.nesting import Nesting, Relation, find_nesting
from symbolic_ibf.models.reading import Setting, read_law, read_model
from symbolic_ibf.models.validation import validate
from symbolic_ibf.syntax import parse_constants, parse_formula, to_text

LARGEST_TRAINING_SIZE = 12


class Problem:
    """Two models for the same observations. The keywords are the keys of a problem file.

    `M0` and `M1` are the models as they were read. `values` gives some of the constants a value.
    """

    def __init__(
        self,
        M0: Model,
        M1: Model,
        *,
        title: str = "",
        constants: str | Basic | Sequence[Basic] | None = None,
        training_size: int | None = None,
        observed: str = "x",
        covariates: Sequence[str] = (),
        values: Mapping[str, Formula] | None = None,
        source: str = "",
    ) -> None:
        self.title, self.source, self.training_size = title, source, training_size
        self._stated = M0, M1, constants
        if training_size is not None and not (
            isinstance(training_size, Integral) and 0 <= training_size <= LARGEST_TRAINING_SIZE
        ):
            raise InputError(f"expected a whole number from 0 to {LARGEST_TRAINING_SIZE}", "training_size")
        self.values = {name: parse_formula(value) for name, value in (values or {}).items()}
        setting = read_setting({"M0": M0, "M1": M1}, constants, observed, covariates, self.values)
        self.constants, self.covariates = setting.constants, setting.covariates
        self.ranges = setting.ranges
        """The region in which the constants lie."""
        self.M0, self.M1 = read_model(M0, "M0", setting), read_model(M1, "M1", setting)
        self._validate()

    @property
    def models(self) -> tuple[Hypothesis, Hypothesis]:
        return self.M0, self.M1

    @property
    def observation(self) -> Symbol:
        return self.M1.observation

    @property
    def discrete(self) -> bool:
        return self.M1.discrete

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """The parameters of both models, and the constants."""
        return tuple(dict.fromkeys((*self.M0.parameters, *self.M1.parameters, *self.constants)))

    @cached_property
    def nesting(self) -> Nesting:
        return find_nesting(self.M0, self.M1)

    def sample(self, size: int) -> tuple[Symbol, ...]:
        """The symbols x1, x2, ... of a training sample."""
        return tuple(symbol(f"{self.observation}{i + 1}", integer=self.discrete) for i in range(size))

    def with_values(self, values: Mapping[str, Formula]) -> "Problem":
        """The same problem with numbers in place of some constants."""
        M0, M1, constants = self._stated
        return Problem(
            M0,
            M1,
            title=self.title,
            constants=constants,
            training_size=self.training_size,
            observed=self.observation.name,
            covariates=[covariate.name for covariate in self.covariates],
            values={**self.values, **values},
            source=self.source,
        )

    def __repr__(self) -> str:
        return f"Problem(M0={self._stated[0]!r}, M1={self._stated[1]!r})"

    def _validate(self) -> None:
        if self.M0.discrete != self.M1.discrete:
            counts, reals = self.models if self.M0.discrete else reversed(self.models)
            raise InputError(
                f"{counts.name} is discrete and {reals.name} is continuous: they cannot be compared"
            )
        for taken in () if self.covariates else self.symbols:
            if taken.name in {x.name for x in self.sample(LARGEST_TRAINING_SIZE)}:
                raise InputError(
                    f"{taken} is the name of an observation of the training sample; choose another"
                )
        for model in self.models:
            validate(model)
        if len(self.M0.parameters) == len(self.M1.parameters) and self.nesting.relation is Relation.SAME:
            raise InputError(
                "M0 and M1 are the same model; if a symbol is a known value and not a parameter, "
                'declare it in a line such as constants = "mu0"'
            )


def read_setting(
    models: Mapping[str, Model],
    constants: str | Basic | Sequence[Basic] | None = None,
    observed: str = "x",
    covariates: Sequence[str] = (),
    values: Mapping[str, Expr] | None = None,
) -> Setting:
    """The constants, with the ranges that the models imply for them, and the other shared names."""
    for name, model in models.items():
        if not isinstance(model, Model):
            raise InputError('expected a Model, such as Model("Normal(mu, 1)", prior="flat")', name)
    with located("constants"):
        symbols, stated = _constants(constants)
    with located("observed"):
        observation = _name(observed)
    with located("covariates"):
        columns = tuple(_name(name) for name in ([covariates] if isinstance(covariates, str) else covariates))
    names = [s.name for s in (observation, *symbols, *columns)]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{repeated[0]} is declared twice among the observation, constants and covariates")
    draft = Setting(observation.name, symbols, Region(stated), columns)
    implied, counts = [stated], set()
    for name, model in models.items():
        law, member = read_law(model, name, draft)
        implied += [c for c in sp.And.make_args(law.valid.condition) if c.free_symbols <= set(symbols)]
        whole = [member.by_keyword[keyword] for keyword in member.family.whole] if member else []
        counted = sorted_symbols(*whole, *([law.support.condition] if law.discrete else []))
        if free := [s.name for s in counted if s not in (*symbols, *columns, law.observation)]:
            raise InputError(f"{free[0]} is a whole number, so it must be among the constants", name)
        counts |= set(counted) & set(symbols)
    ranges = sp.And(*(condition for condition in implied if condition is not S.false))
    replacements = {s: symbol(s.name, integer=True) for s in counts}
    replacements |= _given_values(values or {}, symbols, ranges)
    region = Region(ranges).renamed(replacements)
    if stated is S.false or region.is_empty:
        raise InputError("their range is empty: the conditions on them contradict each other", "constants")
    remaining = tuple(s for s in (replacements.get(s, s) for s in symbols) if s.is_Symbol)
    return Setting(observation.name, remaining, region, columns, replacements)


def _constants(stated: str | Basic | Sequence[Basic] | None) -> tuple[tuple[Symbol, ...], Basic]:
    parts = [stated] if isinstance(stated, (str, Basic)) else stated or []
    declared = [parse_constants(part) for part in parts if part != ""]
    symbols = dict.fromkeys(s for names, _ in declared for s in names)
    return tuple(symbols), sp.And(*(condition for _, condition in declared))


def _name(text: str) -> Symbol:
    name = parse_formula(text)
    if not name.is_Symbol:
        raise InputError(f"{text!r} is not a plain name")
    return name


def _given_values(
    values: Mapping[str, Expr], constants: tuple[Symbol, ...], ranges: Basic
) -> dict[Symbol, Expr]:
    given = {_name(name): value for name, value in values.items()}
    for constant, value in given.items():
        if constant not in constants:
            known = ", ".join(s.name for s in constants) or "none"
            raise InputError(f"{constant} is not a constant of the problem (its constants: {known})")
        if not (value.is_number and value.is_real):
            raise InputError(f"the value of {constant} must be a finite real number")
    for condition in sp.ordered(sp.And.make_args(ranges)):
        if Region(condition).renamed(given).is_empty:
            raise InputError(f"the values given to the constants break the condition {to_text(condition)}")
    return given
