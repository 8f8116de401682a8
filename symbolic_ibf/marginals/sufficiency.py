"""From one row's density to the integrand of a whole sample's marginal."""

from collections.abc import Sequence

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.calculus import expand_logs
from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.inequalities import CannotIsolateError, isolate, relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.fitting import always_holds
from symbolic_ibf.marginals.integrand import Integrand
from symbolic_ibf.marginals.pieces import cut
from symbolic_ibf.marginals.separation import Separator, grouped
from symbolic_ibf.marginals.squares import find_square, sum_square
from symbolic_ibf.marginals.statistics import Kind, Reduction, Statistic, Summary
from symbolic_ibf.models import Hypothesis

_SLACK = sp.Rational(1, 10**12)


class IntegrandBuilder:
    """Builds one integrand. `facts` then holds what is known of its statistics, for almost every sample."""

    def __init__(self, model: Hypothesis, prior: Expr) -> None:
        self._model, self._prior = model, prior
        self._row = (model.observation, *model.covariates)
        self._separator = Separator(frozenset(self._row), frozenset(model.parameters), model.facts)
        self._taken = {*self._row, *sp.Tuple(model.density, model.valid.condition, prior).free_symbols}
        self._summaries: list[Summary] = []
        self._indicators = S.One
        self._margins: dict[Symbol, Expr] = {}
        self.size = self._name("n")
        self.facts = model.valid.facts.without(*self._row, *model.parameters).given(self.size > 0)
        self.awkward: set[Symbol] = set()
        """Parameters whose integral would give an unwieldy formula."""

    def without_data(self) -> Integrand:
        return self._integrand(self._prior, self._model.space, self._model.parameters)

    def plain(self) -> Integrand:
        """The product of the densities as it stands, with no algebra that could be wrong."""
        total = self._name("L")
        log_density = sp.log(self._model.density, evaluate=False)
        self._summaries.append(Reduction(Statistic(total, Kind.SUM, log_density)))
        return self._integrand(sp.exp(total) * self._prior, self._region(), self._model.parameters)

    def reduced(self) -> Integrand:
        """Through sufficient statistics, with the coefficients of a normal linear model integrated out."""
        model, region = self._model, self._region()
        square = find_square(self._log_density_around_cases(), model.observation, self._separator)
        if square is None:
            return self._integrand(
                _exp(self._summed(model.log_density)) * self._prior, region, model.parameters
            )
        unbounded = set(model.parameters) - (model.valid & model.support).condition.free_symbols
        exponentials, plain = sp.sift(
            sp.Mul.make_args(self._prior), lambda f: isinstance(f, sp.exp), binary=True
        )
        log_prior, others = sp.Add(*(factor.args[0] for factor in exponentials)), sp.Mul(*plain)
        summed = sum_square(
            square, sp.expand_mul(log_prior), unbounded - others.free_symbols, self.size, self._name
        )
        self._summaries.append(summed.summary)
        sizes = [s.symbol for s in summed.summary.statistics if s.kind is not Kind.ESTIMATE]
        self.facts = self.facts.given(*(size > 0 for size in sizes))
        if len(summed.kept) > 1:
            self.awkward |= sp.Tuple(*summed.kept).free_symbols
        log = expand_logs(summed.log, model.facts.with_signs(*self.facts.known)) + self._summed(square.rest)
        return self._integrand(
            _exp(log) * others, region, [p for p in model.parameters if p not in summed.eliminated]
        )

    def _log_density_around_cases(self) -> Expr:
        """A mean that is typed in cases stays inside its square."""
        model = self._model
        masks = {cases: sp.Dummy(real=True) for cases in model.density.atoms(sp.Piecewise)}
        if not masks:
            return model.log_density
        facts = model.facts.given(
            *(mask > 0 for cases, mask in masks.items() if model.facts.is_positive(cases))
        )
        log = expand_logs(sp.log(model.density.xreplace(masks)), facts)
        return log.xreplace({mask: cases for cases, mask in masks.items()})

    def _name(self, preferred: str) -> Symbol:
        name = fresh_symbol([preferred], self._taken)
        self._taken.add(name)
        return name

    def _summed(self, log_density: Expr) -> Expr:
        total = S.Zero
        for outer, inner in self._separator.terms(log_density).items():
            fixed, varying = inner.as_independent(*self._row, as_Add=True)
            if varying != 0 and outer != 1:
                fixed, varying = S.Zero, inner  # 1 - x has a known sign, where its parts have not
            total += outer * (fixed * self.size + (self._sum(varying) if varying != 0 else 0))
        return total

    def _sum(self, term: Expr) -> Expr:
        number, term = term.as_content_primitive()
        signs = self._model.facts.signs(term)
        if not signs & POSITIVE or (signs & NEGATIVE and term.could_extract_minus_sign()):
            number, term = -number, -term
        is_positive = self._model.facts.is_nonnegative(term)
        is_moving = term.has(*self._model.parameters)
        in_logs = is_positive and is_moving and not term.is_Add and not term.has(sp.log)
        if is_moving:
            term = self._with_true_zeros(term.replace(lambda part: part.is_Add, self._collected))
        total = self._statistic(Kind.SUM, term, in_logs=in_logs)
        if is_positive:
            self.facts = self.facts.given(total > 0)
        return number * total

    def _collected(self, total: Expr) -> Expr:
        """u - g u + g v as (1 - g) u + g v, so that where g is 1 a large u cannot swamp v."""
        parameters = self._model.parameters
        if not total.has(*parameters):
            return total
        weights = grouped(term.as_independent(*parameters, as_Add=False)[::-1] for term in total.args)
        return sp.Add(*(weight * part for part, weight in weights.items()))

    def _with_true_zeros(self, term: Expr) -> Expr:
        """A count of 0 times the log of a probability is 0, also where that probability underflows."""
        parts = [
            part.as_independent(*self._model.parameters, as_Add=False) for part in sp.Add.make_args(term)
        ]
        return sp.Add(
            *(
                sp.Piecewise((0, sp.Eq(count, 0)), (count * rest, True))
                if count.has(self._model.observation) and self._model.discrete
                else count * rest
                for count, rest in parts
            )
        )

    def _statistic(self, kind: Kind, term: Expr, *, in_logs: bool = False) -> Symbol:
        for known in (statistic for summary in self._summaries for statistic in summary.statistics):
            if (known.kind, known.term) == (kind, term):
                return known.symbol
        name = self._name({Kind.SUM: "S", Kind.LEAST: "L", Kind.GREATEST: "M"}[kind])
        self._summaries.append(Reduction(Statistic(name, kind, term), in_logs))
        return name

    def _region(self) -> Region:
        """The parameters under which every row is possible."""
        model = self._model
        conditions = sp.And.make_args(sp.And(model.support.condition, model.rows.condition))
        moving = [
            c for c in sp.ordered(conditions) if c.has(*model.parameters) and not always_holds(c, model)
        ]
        return model.space & Region(sp.And(*map(self._for_every_row, moving)))

    def _for_every_row(self, condition: Basic) -> Basic:
        """A bound on the parameters that each row sets is met by all rows if it is met by the tightest."""
        if self._separator.row.isdisjoint(condition.free_symbols):
            return condition
        if not isinstance(condition, Relational) or isinstance(condition, (sp.Eq, sp.Ne)):
            return self._by_indicator(condition)
        facts = self._model.facts
        for variable in (None, self._model.observation, *self._model.parameters):
            try:
                solved = condition if variable is None else isolate(condition, variable, facts)
            except CannotIsolateError:
                continue
            if isinstance(solved, Relational) and (tightest := self._tightest(solved)) is not None:
                return tightest
        return self._by_indicator(condition)

    def _by_indicator(self, condition: Basic) -> Basic:
        """What cannot be made a limit of integration is tested on every row at every node.

        An inequality fails only by more than rounding, or a probability that rounds to 1 would end a ridge.
        """
        cases = (1, condition), (0, True)
        if hasattr(condition, "gts"):
            fails = sp.Lt(condition.gts, condition.lts - _SLACK * sp.Abs(condition.lts), evaluate=False)
            cases = (0, fails), (1, True)
        met = self._statistic(Kind.LEAST, sp.Piecewise(*cases))
        self._indicators *= met
        if hasattr(condition, "gts"):
            self._margins[met] = condition.gts - condition.lts
        return S.true

    def _tightest(self, condition: Relational) -> Basic | None:
        fixed, varying = (condition.gts - condition.lts).as_independent(*self._row, as_Add=True)
        if varying.has(*self._model.parameters):
            return None
        is_upper = varying.could_extract_minus_sign()
        term = -varying if is_upper else varying
        extreme = self._statistic(Kind.GREATEST if is_upper else Kind.LEAST, term)
        if self._model.facts.is_nonnegative(term):
            self.facts = self.facts.given(extreme > 0)
        operator = ">" if len(condition.rel_op) == 1 else ">="
        return relation(fixed, operator, extreme) if is_upper else relation(extreme, operator, -fixed)

    def _integrand(self, density: Expr, region: Region, variables: Sequence[Symbol]) -> Integrand:
        model = self._model
        try:
            pieces = cut(density * self._indicators, self._prior, region, variables, self.facts)
        except CannotIsolateError:
            raise NumericalError(
                f"the conditions of {model.name} cannot be solved for limits of integration"
            ) from None
        summaries, margins = tuple(self._summaries), tuple(self._margins.items())
        return Integrand(tuple(pieces), summaries, self.size, self._row, frozenset(model.parameters), margins)


def _exp(log: Expr) -> Expr:
    """exp(log), with each multiple of a logarithm as a power."""
    terms = [sp.expand_mul(term) if term.has(sp.log) else term for term in sp.Add.make_args(log)]
    factors = []
    for term in sp.Add.make_args(sp.Add(*terms)):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        factors.append(logs[0].args[0] ** (term / logs[0]) if len(logs) == 1 else sp.exp(term))
    return sp.Mul(*factors)
