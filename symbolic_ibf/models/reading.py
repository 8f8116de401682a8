"""From the statement of a model to its density, support, parameters and space."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.function import AppliedUndef

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError, isolate, relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.models import families
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.model import Formula, Hypothesis, Model, NamedPrior
from symbolic_ibf.models.pieces import domain, shortened
from symbolic_ibf.models.probing import interior
from symbolic_ibf.syntax import adopt, parse_call, parse_condition, parse_formula, stated_assumptions, to_text

_LARGEST_IN_A_FACTORIAL = 10_000
_SQUARE_LAST = re.compile(r"(\^\s*\{?2\}?|\*\*\s*2|²)\s*(\\right)?\)\W*$")


@dataclass(frozen=True)
class Setting:
    """What the two models of a problem share."""

    observed: str = "x"
    constants: tuple[Symbol, ...] = ()
    ranges: Region = field(default_factory=Region)
    covariates: tuple[Symbol, ...] = ()
    replacements: Mapping[Symbol, Expr] = field(default_factory=dict)
    """Values given to constants, and integer symbols for the constants that count something."""


def read_law(model: Model, name: str, setting: Setting) -> tuple[Law, Member | None]:
    """The law as stated, valid where its formulas are real and `where` holds."""
    given = [key for key in ("model", "density", "pmf") if getattr(model, key) is not None]
    if len(given) != 1:
        raise InputError("give exactly one of model, density and pmf", name)
    with located(f"{name}.where"):
        where = S.true if model.where is None else parse_condition(model.where).xreplace(setting.replacements)
    own = [c for c in sp.And.make_args(_assumed(model)) if c.free_symbols and c.lhs.name != setting.observed]
    where = sp.And(where, *(condition.xreplace(setting.replacements) for condition in own))
    member = None
    if model.model is None:
        law = _typed_law(model, name, given[0], setting)
    elif model.support is not None:
        raise InputError("a family has its own support; to truncate it, type its density", f"{name}.support")
    else:
        with located(f"{name}.model"):
            member = _member(model.model, setting)
            law = _law_of_member(member, setting)
    implied = _conditions(law, member, setting.ranges.facts, where)
    return Law(law.observation, law.density, law.support, Region(sp.And(implied, where))), member


def read_model(model: Model, name: str, setting: Setting) -> Hypothesis:
    law, member = read_law(model, name, setting)
    known = {law.observation, *setting.constants, *setting.covariates}
    sources = member.arguments if member else (law.density, law.support.condition)
    found = (s for source in sources for s in sorted(source.free_symbols - known, key=_natural_order))
    parameters = tuple(dict.fromkeys(found))
    with located(f"{name}.where"):
        refuse_strays(law.valid.condition, (*parameters, *setting.constants, *setting.covariates))
    conditions = sp.And.make_args(law.valid.condition)
    rows = [part for part in conditions if part.has(*setting.covariates)]
    space = [part for part in conditions if part not in rows and part.has(*parameters)]
    valid = law.valid & setting.ranges
    if valid.is_empty:
        raise InputError(
            "the parameter space is empty: its conditions contradict each other", f"{name}.where"
        )
    if (Region(interior(sp.And(*space))) & setting.ranges).is_empty:
        cause = "it leaves the parameters no room to vary; write a fixed value into the model itself"
        raise InputError(cause, f"{name}.where")
    return Hypothesis(
        observation=law.observation,
        density=_without_needless_abs(law.density, (valid & law.support).facts),
        support=law.support,
        valid=valid,
        name=name,
        parameters=parameters,
        space=Region(shortened(sp.And(*space), setting.ranges.facts)),
        covariates=tuple(s for s in setting.covariates if any(source.has(s) for source in sources)),
        rows=Region(sp.And(*rows)),
        member=member,
        stated_prior=_prior(model.prior, name, parameters, setting),
    )


def refuse_strays(expr: Basic, allowed: tuple[Symbol, ...]) -> None:
    strays = ", ".join(s.name for s in sorted_symbols(expr) if s not in allowed)
    if strays:
        names = ", ".join(s.name for s in allowed)
        hint = f"only {names} may appear here" if names else "no symbol may appear here"
        raise InputError(f"{strays} is neither a parameter of the model nor among the constants; {hint}")


def _assumed(model: Model) -> Basic:
    """What the user's own SymPy symbols say of their signs."""
    return stated_assumptions(*(stated for stated in vars(model).values() if isinstance(stated, Basic)))


def _natural_order(s: Symbol) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", s.name)]


def _member(stated: str | Basic, setting: Setting) -> Member:
    named: dict[str, Expr] = {}
    if isinstance(stated, AppliedUndef):
        name, positional = stated.func.__name__, [adopt(a) for a in stated.args]
    elif isinstance(stated, str):
        name, positional, named = parse_call(stated)
        if name == "Normal" and not named and _SQUARE_LAST.search(stated) and positional[-1].is_number:
            positional[-1] = sp.Pow(sp.sqrt(positional[-1]), 2, evaluate=False)  # as ambiguous as sigma^2
    else:
        raise InputError('a family is written as text, such as "Normal(mu, sigma)"')
    member = families.member(name, positional, named)
    return Member(member.family, tuple(a.xreplace(setting.replacements) for a in member.arguments))


def _law_of_member(member: Member, setting: Setting) -> Law:
    family = member.family
    for keyword, value in member.by_keyword.items():
        if value.has(symbol(setting.observed)):
            raise InputError(f"{setting.observed} is the observation, so it cannot be part of {keyword}")
        if value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit):
            raise InputError(f"{keyword} must be a finite real number")
        if keyword in family.whole and value.is_number and not value.is_Integer:
            raise InputError(f"{keyword} must be a whole number")
    observation = symbol(setting.observed, integer=family.discrete)
    values = dict(zip(family.slots, member.arguments, strict=True))
    generic = family.law(observation, family.slots)
    for needed in generic.valid.cells[0]:
        if Facts().holds(needed.xreplace(values)) is False:
            plain = {slot: symbol(keyword) for slot, keyword in zip(values, family.keywords, strict=True)}
            raise InputError(f"{family.name} needs {to_text(needed.xreplace(plain))}")
    factorials = sp.Tuple(*generic.density.atoms(sp.gamma, sp.binomial))
    for keyword, (slot, value) in zip(family.keywords, values.items(), strict=True):
        if value.is_Rational and value > _LARGEST_IN_A_FACTORIAL and factorials.has(slot):
            raise InputError(
                f"{keyword} above {_LARGEST_IN_A_FACTORIAL:,} has too long a factorial to work with; make it "
                "a constant without a value or, with data, a column named in covariates"
            )
    return family.law(observation, member.arguments)


def _typed_law(model: Model, name: str, key: str, setting: Setting) -> Law:
    observation = symbol(setting.observed, integer=key == "pmf")
    replacements = {**setting.replacements, symbol(setting.observed): observation}
    with located(f"{name}.{key}"):
        density = parse_formula(getattr(model, key)).xreplace(replacements)
    with located(f"{name}.support"):
        support = relation(observation, ">=", S.Zero) if key == "pmf" else S.true
        if model.support is not None:
            support = parse_condition(model.support).xreplace(replacements)
            if not support.has(observation) and support is not S.true:
                raise InputError(f"the support is a condition on the observation, {observation}")
        density, positive = _without_zero_branch(density, observation)
        parts = sp.And.make_args(sp.And(support, positive, _assumed(model).xreplace(replacements)))
        law = Law(
            observation,
            density,
            Region(sp.And(*(part for part in parts if part.has(observation)))),
            Region(sp.And(*(part for part in parts if not part.has(observation)))),
        )
        try:
            if not law.support.boxes([observation]):
                raise InputError("the support is empty")
        except CannotIsolateError:
            raise InputError(f"write the support as bounds on {observation}") from None
    return law


def _without_zero_branch(density: Expr, observation: Symbol) -> tuple[Expr, Basic]:
    """`cases(f if c, 0 otherwise)` is f on the support c."""
    for factor in sp.Mul.make_args(density):
        if isinstance(factor, sp.Piecewise) and len(factor.args) == 2:
            (first, condition), (second, _) = factor.args
            if condition.has(observation) and S.Zero in (first, second):
                support = condition if second == 0 else sp.to_nnf(sp.Not(condition))
                return density.xreplace({factor: first + second}), support
    return density, S.true


def _conditions(law: Law, member: Member | None, known: Facts, where: Basic) -> Basic:
    """What the family asks of its arguments, and what makes roots and logarithms real, as plain bounds."""
    sources = sp.Tuple(*member.arguments) if member else law.density
    needed = [condition for condition in domain(sources) if not condition.has(law.observation)]
    kept: list[Basic] = []
    for condition in (*needed, *sp.ordered(sp.And.make_args(law.valid.condition))):
        facts = known.given(*kept)
        if condition is S.true or condition is S.false:
            kept.append(condition)
        elif not facts.holds(condition) or _is_reciprocal(condition.lhs, facts):
            kept.append(_as_bounds(condition, facts, facts.given(where)))
    return sp.And(*kept)


def _as_bounds(condition: Basic, facts: Facts, stated: Facts) -> Basic:
    """A condition on one symbol, solved for it. Each symbol of a product of powers is taken as positive."""
    difference = condition.lhs - condition.rhs
    if condition.rel_op == ">" and not difference.is_Add:
        factors = sp.Mul.make_args(difference)
        unsure = [f.as_base_exp()[0] for f in factors if not facts.is_positive(f) or _is_reciprocal(f, facts)]
        if unsure and all(base.is_Symbol for base in unsure) and not any(map(stated.is_nonpositive, unsure)):
            return sp.And(*(relation(base, ">", S.Zero) for base in unsure))
    if len(condition.free_symbols) > 1:
        return condition
    try:
        return isolate(condition, next(iter(condition.free_symbols)), facts)
    except CannotIsolateError:
        return condition


def _is_reciprocal(factor: Expr, facts: Facts) -> bool:
    """As 1/s**2, which is positive wherever it is defined, whatever the sign of s."""
    return bool(factor.is_Pow and factor.base.is_Symbol) and not facts.is_positive(factor.base)


def _without_needless_abs(density: Expr, facts: Facts) -> Expr:
    return density.xreplace({a: a.args[0] for a in density.atoms(sp.Abs) if facts.is_nonnegative(a.args[0])})


def _prior(
    stated: Formula | None, name: str, parameters: tuple[Symbol, ...], setting: Setting
) -> Expr | NamedPrior | None:
    if stated is None:
        return None
    if isinstance(stated, str) and stated.strip().lower() in list(NamedPrior):
        return NamedPrior(stated.strip().lower())
    with located(f"{name}.prior"):
        prior = parse_formula(stated).xreplace(setting.replacements)
        refuse_strays(prior, (*parameters, *setting.constants))
        if not parameters and prior != 1:
            raise InputError("the model has no free parameter, so it takes no prior")
    return prior
