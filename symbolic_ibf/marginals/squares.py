"""The normal part of a log density, -scale · weight · (response - Σ coefficient · column)² / 2.

Summed over rows it is a least-squares problem. That keeps its statistics centred, and lets any number of
coefficients with flat or normal priors be integrated out at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Dummy, Expr, S, Symbol

from symbolic_ibf.marginals.least_squares import LeastSquares, PriorRow
from symbolic_ibf.marginals.separation import Separator, grouped
from symbolic_ibf.marginals.statistics import Kind, Statistic

Namer = Callable[[str], Symbol]


@dataclass(frozen=True)
class Square:
    scale: Expr
    weight: Expr
    response: Expr
    columns: dict[Expr, Expr]
    """The column of each coefficient. A coefficient is any formula in the parameters."""
    rest: Expr
    """The other terms of the log density."""


class SummedSquare(NamedTuple):
    log: Expr
    """The log of the square's factor of the likelihood, times the prior, after the integration."""
    eliminated: tuple[Symbol, ...]
    kept: tuple[Expr, ...]
    summary: LeastSquares


def find_square(log_density: Expr, observation: Symbol, separator: Separator) -> Square | None:
    squares = [
        power
        for power in log_density.atoms(sp.Pow)
        if power.exp == 2
        and power.has(observation)
        and power.base.is_Add
        and power.has(*separator.parameters)
    ]
    if len(squares) != 1:
        return None
    square = Dummy(positive=True)
    marked = log_density.xreplace({squares[0]: square})
    multiplier = -2 * marked.diff(square)
    base, divisor = _monic(squares[0].base, observation, separator)
    multiplier *= divisor**2
    terms = _linear_terms(base, separator)
    leading = [outer for outer, inner in terms.items() if inner.has(observation)]
    if multiplier.has(square) or len(leading) != 1 or len(terms) == 1:
        return None
    scale, weight = separator.factors(multiplier * leading[0] ** 2)
    if not (separator.facts.is_nonnegative(scale) and separator.facts.is_nonnegative(weight)):
        return None
    if weight.is_number:
        scale, weight = scale * weight, S.One
    response = terms.pop(leading[0])
    sign = -1 if response.could_extract_minus_sign() and not response.is_Add else 1
    if response.is_Add and response.coeff(observation).is_negative:
        sign = -1
    columns = {outer / leading[0]: -sign * inner for outer, inner in terms.items()}
    return Square(scale, weight, sign * response, columns, marked.xreplace({square: S.Zero}))


def _monic(base: Expr, observation: Symbol, separator: Separator) -> tuple[Expr, Expr]:
    """A mean such as V x/(K + x) comes over one denominator with the observation. This divides that out."""
    rest, observed = base.as_independent(observation, as_Add=True)
    divisor, response = sp.factor_terms(observed).as_independent(observation, as_Add=False)
    if len(separator.terms(divisor)) == 1 or response.has(*separator.parameters):
        return base, S.One
    return response + sp.Add(*(term / divisor for term in sp.Add.make_args(rest))), divisor


def _linear_terms(base: Expr, separator: Separator) -> dict[Expr, Expr]:
    """Each distinct product of parameters in the base, with all else that multiplies it."""
    parted = (
        (term.as_independent(*separator.parameters, as_Add=False), inner)
        for outer, inner in separator.pairs(base)
        for term in sp.Add.make_args(sp.expand_mul(outer))
    )
    return grouped((varying, fixed * inner) for (fixed, varying), inner in parted)


def sum_square(
    square: Square, log_prior: Expr, unbounded: set[Symbol], size: Symbol, name: Namer
) -> SummedSquare:
    """Integrate out the coefficients that allow it, and complete the square in the others.

    `unbounded` are the parameters on which the parameter space and the support put no condition.
    """
    priors = _integrable(square, log_prior, unbounded)
    kept = [coefficient for coefficient in square.columns if coefficient not in priors]
    coefficients = [*priors, *kept]
    columns = [square.columns[coefficient] for coefficient in coefficients]
    rows = [
        PriorRow(place, precision / square.scale, mean)
        for place, (precision, mean) in enumerate(priors.values())
        if precision != 0
    ]
    is_mean = len(columns) == 1 and not rows and columns[0] ** 2 * square.weight == 1
    residual, determinant = name("Q"), name("D")
    statistics = [
        Statistic(residual, Kind.RESIDUAL, square.response, bool(rows), is_mean and columns[0] == 1)
    ]
    if priors and not is_mean:
        statistics.append(Statistic(determinant, Kind.DETERMINANT, sp.Tuple(*columns[: len(priors)])))

    form, squares = residual, {}
    slopes: dict[tuple[int, int], Symbol] = {}
    for i in range(len(priors), len(columns)):
        slopes |= {(i, j): name("c") for j in range(i + 1, len(columns))} | {(i, len(columns)): name("m")}
        shifted = coefficients[i] + sum(slopes[i, j] * coefficients[j] for j in range(i + 1, len(columns)))
        statistics.append(Statistic(slopes[i, len(columns)], Kind.ESTIMATE, shifted))
        if not is_mean:
            squares[i] = name("W")
            statistics.append(Statistic(squares[i], Kind.PRECISION, coefficients[i]))
        form += squares.get(i, size) * (shifted - slopes[i, len(columns)]) ** 2

    log = log_prior.xreplace({b: mean for b, (_, mean) in priors.items()}) - square.scale * form / 2
    if priors:
        log += (len(priors) * sp.log(2 * sp.pi / square.scale) - sp.log(size if is_mean else determinant)) / 2
    summary = LeastSquares(
        square.response,
        tuple(columns),
        square.weight,
        tuple(rows),
        len(priors),
        residual,
        determinant,
        squares,
        slopes,
        tuple(statistics),
    )
    return SummedSquare(log, tuple(priors), tuple(kept), summary)


def _integrable(square: Square, log_prior: Expr, unbounded: set[Symbol]) -> dict[Symbol, tuple[Expr, Expr]]:
    """The coefficients with independent flat or normal priors, each with its prior's precision and mean."""
    others = (square.rest, square.scale, square.weight, square.response, *square.columns.values())
    elsewhere = sp.Tuple(*others, *(c for c in square.columns if not c.is_Symbol)).free_symbols
    plain = [c for c in square.columns if c in unbounded and c not in elsewhere]
    priors = {}
    for coefficient in plain:
        part = log_prior.as_independent(coefficient, as_Add=True)[1]
        slope = part.diff(coefficient)
        precision = -slope.diff(coefficient)
        if part == 0:
            priors[coefficient] = S.Zero, S.Zero
        # With one coefficient the engine does better: its formula keeps the prior out of the statistics.
        elif len(square.columns) > 1 and part.is_polynomial(coefficient) and not precision.has(*plain):
            mean = slope.xreplace({coefficient: S.Zero}) / precision
            if precision.is_positive is not False and not mean.has(*plain):
                priors[coefficient] = precision, mean
    return priors
