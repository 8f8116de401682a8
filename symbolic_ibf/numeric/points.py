"""Exact points spread over a region."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice

import mpmath
import sympy as sp
from sympy import Basic, Expr, Rational, Symbol

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric.evaluation import evaluate, exact_number, holds
from symbolic_ibf.numeric.landmarks import landmarks
from symbolic_ibf.numeric.units import Unit, natural_units

_TRIES_PER_POINT = 40
_LARGEST = 1e100


def sample_points(
    region: Region,
    symbols: Sequence[Symbol],
    count: int,
    seed: int = 0,
    spread: float = 1.2,
    *,
    suiting: Sequence[Basic] = (),
) -> list[dict[Symbol, Expr]]:
    """Up to `count` distinct rational points of moderate size, taken from the region's cells in turn.

    They give values to the symbols, and to any others that the region's condition holds. Their distances
    from a boundary lie between exp(-spread) and exp(spread), unless that finds nothing. They are measured
    in the units that are natural to the formulas in `suiting`.
    """
    names = list(dict.fromkeys([*symbols, *sorted_symbols(region.condition)]))
    generator, units = random.Random(seed), natural_units(*suiting, region.condition) if suiting else {}
    alternatives = sp.ordered(sp.Or.make_args(sp.to_dnf(region.condition)))
    sources = [
        _points_of(list(sp.ordered(sp.And.make_args(c))), names, generator, spread, units)
        for c in alternatives
    ]
    points: list[dict[Symbol, Expr]] = []
    for source in islice(cycle(sources), 4 * count * len(sources)):
        point = next(source, None) if len(points) < count else None
        if point is not None and point not in points:
            points.append(point)
    return points


def _points_of(
    cell: list[Basic],
    symbols: list[Symbol],
    generator: random.Random,
    spread: float,
    units: Mapping[Symbol, Unit],
) -> Iterator[dict[Symbol, Expr]]:
    failures = 0
    while failures < _TRIES_PER_POINT:
        # An equation is met by the last of its symbols, so the order changes after a failure.
        order = generator.sample(symbols, len(symbols)) if failures else symbols
        point: dict[Symbol, Expr] = {}
        for symbol in order:
            known = [part for part in cell if part.free_symbols <= {*point, symbol}]
            tests = [part for part in known if part.has(symbol) or not part.free_symbols]
            candidates = _candidates(
                symbol,
                tests,
                point,
                generator,
                spread * (1 + failures // 8) ** 2,
                units.get(symbol, Unit()),
            )
            value = next((c for c in candidates if all(holds(t, {**point, symbol: c}) for t in tests)), None)
            if value is None:
                failures += 1
                break
            point[symbol] = value
        else:
            if sp.false in cell:
                return
            failures = 0
            yield {symbol: point[symbol] for symbol in symbols}


def _candidates(
    symbol: Symbol,
    tests: list[Basic],
    point: dict[Symbol, Expr],
    generator: random.Random,
    spread: float,
    unit: Unit,
) -> Iterator[Expr]:
    """A value in each gap between the boundaries, in random order, and then the boundaries."""
    marks = [mark for test in tests for mark in landmarks(test, symbol).breaks]
    edges = sorted({edge for mark in marks if (edge := _real_value(mark, point)) is not None}) or [
        unit.origin
    ]
    gaps = list(zip([None, *edges], [*edges, None], strict=True))
    for low, high in generator.sample(gaps, len(gaps)):
        distance = unit.length * Rational(f"{2.718 ** generator.uniform(-spread, spread):.3g}")
        if symbol.is_integer:
            distance = 3 * distance - 1
        if low is not None and high is not None:
            value = low + (high - low) * Rational(generator.randint(12, 88), 101)
        else:
            value = low + distance if high is None else high - distance
        yield sp.floor(value + sp.S.Half) if symbol.is_integer else value
    exact = [mark.xreplace(point) for mark in marks if any(isinstance(test, sp.Eq) for test in tests)]
    yield from (edge for edge in [*exact, *edges] if edge.is_Integer or not symbol.is_integer)


def _real_value(expr: Expr, point: dict[Symbol, Expr]) -> Expr | None:
    if expr.is_Rational or expr in point:
        return point.get(expr, expr)
    try:
        value = evaluate(expr, point, 20)
    except NumericalError:
        return None
    if not abs(value) < _LARGEST:
        return None
    return exact_number(mpmath.nstr(value, 12)) if abs(value) > 1 / _LARGEST else sp.S.Zero
