"""Maximum likelihood estimates in closed form, by solving the score equations one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.fitting.likelihood import Likelihood
from symbolic_ibf.fitting.predictors import Predictor, ReducedModel, reduce_model
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.tables import Vector

_MOST_PREDICTORS = 4
_MOST_OPERATIONS = 80


class Average(sp.Function):  # type: ignore[misc]
    """The mean over the rows of a formula in the columns."""

    nargs = 1
    is_real = True


@dataclass(frozen=True)
class Estimators:
    least_squares: Predictor | None
    """A predictor whose coefficients are the weighted least squares estimates."""
    row_weight: Expr
    formulas: Mapping[Symbol, Expr]
    """Each holds averages, in which the estimates that come before it may stand."""

    def evaluate(self, likelihood: Likelihood) -> Vector:
        reduced, theta = likelihood.reduced, np.ones(likelihood.size)
        if self.least_squares is not None:
            index = reduced.predictors.index(self.least_squares)
            own = likelihood.indices[index]
            theta[own] = 0
            for _ in range(2):  # the second Newton step removes the rounding error of the first
                gradient, information = likelihood.derivatives(theta)
                theta[own] += np.linalg.solve(information[np.ix_(own, own)], gradient[own])
        for parameter, formula in self.formulas.items():
            theta[likelihood.model.parameters.index(parameter)] = _value(formula, likelihood, theta)
        return theta


@lru_cache(maxsize=8)
def closed_estimators(model: Hypothesis) -> Estimators | None:
    """A solution of the score equations; whether it is the maximum is for the caller to check."""
    reduced = reduce_model(model)
    sums = [i for i, predictor in enumerate(reduced.predictors) if len(predictor.weights) > 1]
    counted = sum(len(predictor.weights) for predictor in reduced.predictors)
    if len(sums) > 1 or len(reduced.predictors) > _MOST_PREDICTORS or counted != len(model.parameters):
        return None
    weight = _row_weight(reduced, sums[0]) if sums else S.One
    if weight is None:
        return None
    scores = {
        s: score
        for i, (s, score) in enumerate(zip(reduced.symbols, reduced.scores, strict=True))
        if i not in sums
    }
    varying = (*reduced.row_symbols, *(reduced.symbols[i] for i in sums))
    formulas: dict[Symbol, Expr] = {}
    while scores:
        solutions = ((p, _solve(scores[p], p, tuple(scores), varying, reduced)) for p in scores)
        solved = next(((p, formula) for p, formula in solutions if formula is not None), None)
        if solved is None:
            return None
        formulas[solved[0]] = solved[1]
        del scores[solved[0]]
    return Estimators(reduced.predictors[sums[0]] if sums else None, weight, formulas)


def _row_weight(reduced: ReducedModel, index: int) -> Expr | None:
    """The known part of a normal observation's precision, if the rest is the same in every row."""
    if not reduced.is_normal_mean(index):
        return None
    precision = tidy(reduced.curvatures[index, index], reduced.law.facts)
    known, rest = precision.as_independent(*reduced.symbols, as_Add=False)
    others = [s for s in reduced.symbols if s != reduced.symbols[index]]
    score = sp.expand(reduced.scores[index] / rest)
    return None if rest.has(*reduced.row_symbols) or score.has(*others) else known.as_coeff_Mul()[1]


def _solve(
    score: Expr,
    parameter: Symbol,
    unsolved: tuple[Symbol, ...],
    varying: tuple[Symbol, ...],
    reduced: ReducedModel,
) -> Expr | None:
    if sp.count_ops(score) > _MOST_OPERATIONS:
        return None
    for expanded in (sp.expand_mul(score, deep=False), sp.expand(score)):
        equation = _averaged(expanded, unsolved, varying)
        root = None if equation is None else _root(equation, parameter, reduced)
        if root is not None and not root.has(*unsolved):
            return root
    return None


def _averaged(score: Expr, unsolved: tuple[Symbol, ...], varying: tuple[Symbol, ...]) -> Expr | None:
    """The mean score over the rows, if the unsolved parameters can be taken out of every average."""
    terms = []
    for term in sp.Add.make_args(score):
        fixed, rest = term.as_independent(*varying, as_Add=False)
        if rest.has(*unsolved):
            return None
        terms.append(fixed if rest == 1 else fixed * Average(rest))
    return sp.Add(*terms)


def _root(equation: Expr, parameter: Symbol, reduced: ReducedModel) -> Expr | None:
    """The one root of an equation that comes to A*t^j + B*t^k = 0, where t is the parameter or its exp."""
    averages = {average: sp.Dummy(real=True) for average in sp.ordered(equation.atoms(Average))}
    equation = equation.xreplace(averages)
    t = sp.Dummy(positive=True)
    in_logs = any(power.has(parameter) for power in equation.atoms(sp.exp))
    numerator = sp.numer(sp.factor(equation.xreplace({parameter: sp.log(t) if in_logs else t}).expand()))
    factors = [
        f.as_base_exp()[0] for f in sp.Mul.make_args(numerator) if f.has(t) and f.as_base_exp()[0] != t
    ]
    facts = reduced.law.facts
    factors = [f for f in factors if in_logs or not _is_nonzero(f.xreplace({t: parameter}), reduced)]
    if (
        len(factors) != 1
        or not factors[0].is_polynomial(t)
        or len(terms := sp.Poly(factors[0], t).terms()) != 2
    ):
        return None
    ((high,), a), ((low,), b) = terms
    power = sp.factor(-b / a).xreplace({dummy: average for average, dummy in averages.items()})
    if in_logs:
        return sp.log(power) / (high - low)
    return power ** sp.Rational(1, high - low) if high - low == 1 or facts.is_positive(parameter) else None


def _is_nonzero(expr: Expr, reduced: ReducedModel) -> bool:
    return reduced.law.facts.is_positive(expr) or reduced.law.facts.is_negative(expr)


def _value(formula: Expr, likelihood: Likelihood, theta: Vector) -> float:
    values = dict(zip(likelihood.model.parameters, theta, strict=True))
    stand_ins = {average: sp.Dummy(real=True) for average in sp.ordered(formula.atoms(Average))}
    for average, stand_in in stand_ins.items():
        total = sum(block.evaluate(average.args[0]).sum() for block in likelihood.blocks(theta))
        values[stand_in] = total / likelihood.table.n
    return float(vectorise(formula.xreplace(stand_ins), list(values), careful=False)(*values.values()))
