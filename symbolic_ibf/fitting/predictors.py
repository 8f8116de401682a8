"""A model written through its linear predictors.

Regression coefficients enter the density only through sums such as a + b*x. With a symbol for each such
sum, the derivatives are a few small formulas however many coefficients there are, and the chain rule is a
product with the design matrix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.fisher import fisher_information
from symbolic_ibf.models.law import Law

Weights = dict[Symbol, Expr]

_FEWEST_IN_LARGE = 7  # parameters


@dataclass(frozen=True)
class Predictor:
    """A sum of parameters times known weights. A parameter that stands alone is its own predictor."""

    symbol: Symbol
    weights: Mapping[Symbol, Expr]

    @property
    def definition(self) -> Expr:
        return sp.Add(*(parameter * weight for parameter, weight in self.weights.items()))


@dataclass(frozen=True)
class ReducedModel:
    model: Hypothesis
    law: Law
    """The model's law, with the predictors' symbols in place of the parameters."""
    predictors: tuple[Predictor, ...]
    member: Member | None

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(predictor.symbol for predictor in self.predictors)

    @property
    def row_symbols(self) -> tuple[Symbol, ...]:
        return self.model.observation, *self.model.covariates

    @cached_property
    def scores(self) -> tuple[Expr, ...]:
        # log|u| has the slope of log u, which is the simpler formula.
        logs = {
            log: sp.log(log.args[0].args[0])
            for log in self.law.log_density.atoms(sp.log)
            if log.args[0].func is sp.Abs
        }
        return tuple(self.law.log_density.xreplace(logs).diff(symbol) for symbol in self.symbols)

    @cached_property
    def curvatures(self) -> dict[tuple[int, int], Expr]:
        """Minus the second derivatives of the log density, on and below the diagonal."""
        return {
            (j, k): -score.diff(self.symbols[k]) for j, score in enumerate(self.scores) for k in range(j + 1)
        }

    @cached_property
    def information(self) -> sp.ImmutableMatrix:
        """The expected information about the predictors in one row."""
        size = len(self.predictors)
        if any(curvature.has(self.law.observation) for curvature in self.curvatures.values()):
            return fisher_information(self.law, self.symbols, self.member)
        return sp.ImmutableMatrix(size, size, lambda j, k: self.curvatures[max(j, k), min(j, k)])

    def is_normal_mean(self, index: int) -> bool:
        """Whether the predictor is the mean of a normal observation, or of a function of one."""
        if self.law.discrete or self.model.support_moves:
            return False
        varying = self.law.observation, self.symbols[index]
        curvature = self.curvatures[index, index]
        return not curvature.has(*varying) or not tidy(curvature, self.law.facts).has(*varying)


@lru_cache(maxsize=8)
def reduce_model(model: Hypothesis) -> ReducedModel:
    rewriter = _Rewriter(model)
    member = model.member and Member(
        model.member.family, tuple(map(rewriter.rewrite, model.member.arguments))
    )
    density = (
        member.family.law(model.observation, member.arguments).density
        if member
        else rewriter.rewrite(model.density)
    )
    alone = {p: Predictor(p, {p: S.One}) for p in model.parameters}
    predictors = (*rewriter.found, *(alone[p] for p in model.parameters if density.has(p)))
    # Predictors that share a parameter cannot vary freely, which only a large model has to put up with.
    if len(model.parameters) < min(sum(len(each.weights) for each in predictors), _FEWEST_IN_LARGE):
        return ReducedModel(model, model, tuple(alone.values()), model.member)
    absent = set(model.parameters) - density.free_symbols
    rewriter.may_add = False
    conditions = [rewriter.rewrite(part) for part in sp.And.make_args(model.valid.condition)]
    valid = Region(sp.And(*(part for part in conditions if part.free_symbols.isdisjoint(absent))))
    support = Region(rewriter.rewrite(model.support.condition))
    return ReducedModel(model, Law(model.observation, density, support, valid), predictors, member)


class _Rewriter:
    """Puts a symbol in place of each sum that is linear in two or more parameters."""

    def __init__(self, model: Hypothesis) -> None:
        self.model = model
        self.parameters = frozenset(model.parameters)
        self.found: list[Predictor] = []
        self.may_add = True

    def rewrite(self, expr: Basic) -> Basic:
        if len(expr.free_symbols & self.parameters) < 2:
            return expr
        if expr.is_Add or isinstance(expr, sp.Piecewise):
            split = [(term, self._split(term)) for term in sp.Add.make_args(expr)]
            weights, offset = _sum([parts for _, parts in split if parts is not None])
            predictor = self._predictor(weights) if len(weights) > 1 else None
            if predictor is not None:
                return sp.Add(predictor, offset, *(self.rewrite(t) for t, parts in split if parts is None))
        arguments = [self.rewrite(argument) for argument in expr.args]
        return expr.func(*arguments, evaluate=False) if expr.is_Relational else expr.func(*arguments)

    def _predictor(self, weights: Weights) -> Expr | None:
        """A multiple of a predictor, so that a + b*x and -a - b*x share one."""
        ordered = [parameter for parameter in self.model.parameters if parameter in weights]
        multiple = weights[ordered[0]].as_content_primitive()[0]
        multiple = -multiple if weights[ordered[0]].could_extract_minus_sign() else multiple
        scaled = {parameter: weights[parameter] / multiple for parameter in ordered}
        known = next((predictor for predictor in self.found if predictor.weights == scaled), None)
        if known is None:
            if not self.may_add:
                return None
            taken = [
                *self.model.density.free_symbols,
                *self.model.covariates,
                *(p.symbol for p in self.found),
            ]
            known = Predictor(fresh_symbol(["eta"], taken), scaled)
            self.found.append(known)
        return multiple * known.symbol

    def _split(self, expr: Expr) -> tuple[Weights, Expr] | None:
        """The weight of each parameter and the rest, if the formula is linear in the parameters."""
        if expr in self.parameters:
            return {expr: S.One}, S.Zero
        if expr.free_symbols.isdisjoint(self.parameters):
            return {}, expr
        if expr.is_Mul:
            known, rest = expr.as_independent(*self.parameters, as_Add=False)
            inner = None if rest.is_Mul or known.has(self.model.observation) else self._split(rest)
            return inner and ({p: known * weight for p, weight in inner[0].items()}, known * inner[1])
        if expr.is_Add:
            terms = self._split_each(expr.args)
            return _sum(terms) if terms else None
        return self._split_cases(expr) if isinstance(expr, sp.Piecewise) else None

    def _split_each(self, exprs: tuple[Expr, ...]) -> list[tuple[Weights, Expr]]:
        """Empty unless all are linear."""
        parts = [part for part in map(self._split, exprs) if part is not None]
        return parts if len(parts) == len(exprs) else []

    def _split_cases(self, cases: sp.Piecewise) -> tuple[Weights, Expr] | None:
        values, conditions = zip(*cases.args, strict=True)
        parts = self._split_each(values)
        if not parts or any(c.has(self.model.observation, *self.parameters) for c in conditions):
            return None

        def joined(pieces: list[Expr]) -> Expr:
            return sp.Piecewise(*zip(pieces, conditions, strict=True))

        present = [p for p in self.model.parameters if cases.has(p)]
        weights = {p: joined([part[0].get(p, S.Zero) for part in parts]) for p in present}
        return weights, joined([part[1] for part in parts])


def _sum(parts: list[tuple[Weights, Expr]]) -> tuple[Weights, Expr]:
    total: Weights = {}
    for weights, _ in parts:
        for parameter, weight in weights.items():
            total[parameter] = total.get(parameter, S.Zero) + weight
    return total, sp.Add(*(offset for _, offset in parts))
