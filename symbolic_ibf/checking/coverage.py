"""Points that reach every case of a formula."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import holds, sample_points
from symbolic_ibf.numeric.landmarks import depth

Point = dict[Symbol, Expr]

_POOL = 12
_MOST_CASES = 16
_WIDE_SPREAD = 2.8
_STRIP = sp.Rational(1, 12)


class Coverage(NamedTuple):
    points: list[Point]
    cases: list[set[int]]
    """For each case of the formulas that could be reached, the numbers of the points in it."""


def cover(
    formulas: Sequence[Expr],
    others: Sequence[Basic],
    region: Region,
    count: int,
    suiting: Basic | None = None,
) -> Coverage:
    """About `count` points, and more if the formulas have more cases. `others` only bring their symbols.

    The points are of the size that is natural to `suiting`, or else to the formulas.
    """
    symbols = sorted_symbols(*formulas, *others, region.condition)
    sample = partial(sample_points, symbols=symbols, suiting=formulas if suiting is None else [suiting])
    pool = sample(region, count=_POOL)
    stated = dict.fromkeys(case for formula in formulas for case in _cases(formula, S.true))
    cases = [case for case in stated if case.free_symbols <= set(symbols) and not depth(case)][:_MOST_CASES]
    values = [value for f in formulas for pieces in f.atoms(sp.Piecewise) for value, _ in pieces.args]
    diverges = sp.oo in values or -sp.oo in values
    wanted = cases + [strip for case in cases if diverges for strip in _borders(case)]
    for case in wanted:
        if not any(_is_met(case, point) for point in pool) and region.facts.holds(case) is not False:
            pool += sample(region & Region(case), count=1)
    met = [{case for case in wanted if _is_met(case, point)} for point in pool]
    points = _most_varied(pool, met, count - (count > 3))
    if count > 3:
        points += [p for p in sample(region, count=1, seed=1, spread=_WIDE_SPREAD) if p not in points]
    members = [{i for i, point in enumerate(points) if _is_met(case, point)} for case in cases]
    return Coverage(points, [inside for inside in members if inside])


def _borders(case: Basic) -> list[Basic]:
    """The strips along a case's borders, where a slip in a condition of convergence would show."""
    gaps = [part.lhs - part.rhs for part in sp.ordered(case.atoms(sp.Lt, sp.Le, sp.Gt, sp.Ge))]
    return [sp.And(case, relation(gap, "<", _STRIP), relation(gap, ">", -_STRIP)) for gap in gaps[:2]]


def _is_met(case: Basic, point: Point) -> bool:
    try:
        return holds(case, point)
    except NumericalError:
        return False


def _cases(expr: Basic, within: Basic) -> Iterator[Basic]:
    if isinstance(expr, sp.Piecewise):
        for value, condition in expr.args:
            case = sp.And(within, condition)
            yield case
            yield from _cases(value, case)
            within = sp.And(within, sp.to_nnf(sp.Not(condition), simplify=False))
        return
    if isinstance(expr, (sp.Abs, sp.sign)):
        yield from (sp.And(within, relation(expr.args[0], side, S.Zero)) for side in "<>")
    elif isinstance(expr, (sp.Min, sp.Max)):
        for a, b in combinations(expr.args, 2):
            yield from (sp.And(within, relation(a, side, b)) for side in "<>")
    for argument in expr.args:
        yield from _cases(argument, within)


def _traits(point: Point) -> set[object]:
    """Signs, sizes and orders, on which a formula may depend without saying so."""
    values = {symbol: float(value) for symbol, value in point.items()}
    traits: set[object] = {(s, v > 0, abs(v) > 1) for s, v in values.items()}
    return traits | {(a, b, values[a] > values[b]) for a, b in combinations(values, 2)}


def _most_varied(pool: list[Point], met: list[set[Basic]], count: int) -> list[Point]:
    """Greedily: first for the cases that a point is the first to meet, then for its new traits."""
    traits = [_traits(point) for point in pool]
    remaining, chosen = list(range(len(pool))), list[Point]()
    while remaining:
        best = max(remaining, key=lambda i: (len(met[i]), len(traits[i])))
        if len(chosen) >= count and not met[best]:
            break
        remaining.remove(best)
        chosen.append(pool[best])
        met, traits = [cases - met[best] for cases in met], [own - traits[best] for own in traits]
    return chosen
