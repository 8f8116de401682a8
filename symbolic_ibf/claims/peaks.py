"""Places that no spread of points would hit: where a term peaks, and where a formula turns negative.

The search is on logarithms, which still slope where the values have underflowed. It only proposes points.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.claims.findings import Point
from symbolic_ibf.claims.lines import NEARBY, SPARING, THOROUGH, LineSearch
from symbolic_ibf.claims.sides import exactly
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.numeric import exact_number
from symbolic_ibf.numeric.fast.formula import Formula
from symbolic_ibf.numeric.fast.logs import Array
from symbolic_ibf.numeric.landmarks import depth

_TOLERANCE = 1e-6
_CLEARLY_NEGATIVE = -0.05
_LOG_OF_SAFETY = 1.5
_FAR = 1e15
"""A search that ends beyond this or its reciprocal has only followed a slope to its end."""


def peaks(term: Expr, starts: Sequence[Point], region: Region) -> list[Point]:
    """Where the term is largest in size."""

    def depression(formulas: list[Formula], columns: Array) -> Array:
        found = formulas[0].at([*columns], _TOLERANCE)
        is_sure = (found.error < found.log) | (np.abs(found.log) > 1e6)
        return np.where(is_sure & (found.log < np.inf), -found.log, np.nan)

    return [point for point, _ in _search([term], depression, starts, region) if _is_near(point)]


def troughs(gap: Expr, starts: Sequence[Point], region: Region) -> list[Point]:
    """Where a sum is negative, or else least in proportion to its terms."""
    found = _search(sp.Add.make_args(gap), _balance, starts, region)
    return [point for point, balance in found if balance < 0 or _is_near(point)]


def _balance(terms: list[Formula], columns: Array) -> Array:
    """The logarithm of the positive terms over the negative ones, with rounding errors among the former."""
    found = [term.at([*columns], _TOLERANCE) for term in terms]
    above = [np.where(term.sign < 0, -np.inf, term.log) for term in found]
    below = [np.where(term.sign < 0, term.log, -np.inf) for term in found]
    # A huge logarithm is out by a small part of itself, which is no small part of the term.
    errors = [
        np.minimum(term.error + _LOG_OF_SAFETY, term.log + np.abs(term.log) / 1e6 + 40) for term in found
    ]
    balance = reduce(np.logaddexp, above + errors) - reduce(np.logaddexp, below)
    return np.asarray(np.maximum(balance, _CLEARLY_NEGATIVE))


def _search(
    terms: Sequence[Expr],
    measure: Callable[[list[Formula], Array], Array],
    starts: Sequence[Point],
    region: Region,
) -> list[tuple[Point, float]]:
    """The ends of the search, lowest first."""
    if solved := _solved_equation(region):
        s, root = solved
        rest = [{other: v for other, v in start.items() if other != s} for start in starts]
        within = _search([substituted(t, {s: root}) for t in terms], measure, rest, region.renamed({s: root}))
        return [({**p, s: v}, height) for p, height in within if (v := exactly(root, p)) is not None]
    symbols, cost = list(starts[0]), max(map(depth, terms))
    moving = [place for place, s in enumerate(symbols) if any(s in term.free_symbols for term in terms)]
    if cost > 1 or not moving:
        return []
    # A hypergeometric series with large arguments takes seconds for each value.
    effort = NEARBY if sp.Tuple(*terms).has(sp.hyper) else SPARING if cost else THOROUGH
    try:
        formulas = [Formula(term, symbols) for term in terms]
        search = LineSearch(partial(measure, formulas), symbols, region, effort)
        rows = np.array([[float(start[s]) for s in symbols] for start in starts[: 1 if cost else None]])
        ends, values = search.lowest(rows, moving)
    except (InputError, NumericalError):  # a function that doubles do not have
        return []
    found = {tuple(ends[i].tolist()): float(values[i]) for i in values.argsort() if values[i] < np.inf}
    return [(dict(zip(symbols, map(exact_number, end), strict=True)), v) for end, v in found.items()]


def _solved_equation(region: Region) -> tuple[Symbol, Expr] | None:
    """A symbol that a linear equation of the region ties to the others, since no line would stay in it."""
    for equation in sp.ordered(sp.And.make_args(region.condition)):
        for s in sorted_symbols(equation) if isinstance(equation, sp.Eq) else ():
            gap = equation.lhs - equation.rhs
            if (slope := gap.diff(s)).is_Rational and slope:
                return s, sp.expand_mul(s - gap / slope)
    return None


def _is_near(point: Point) -> bool:
    return all(not v or 1 / _FAR < abs(v) < _FAR for v in point.values())
