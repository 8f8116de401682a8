"""The points at which a claim is tried."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, Rational, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.checking.coverage import cover
from symbolic_ibf.claims.findings import Point
from symbolic_ibf.claims.sides import Side
from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import holds, sample_points
from symbolic_ibf.numeric.landmarks import depth

_CORE = (12, 6, 3)
_OUTLYING = (10, 2, 0)
"""Both by the depth of the integrals."""
_SPREADS = (4, 9)
_MOST_BOUNDARIES = 8
_NUDGE = Rational(1, 10**12)
_LARGEST_PLAIN_VALUE = 100
_SIGNIFICANT_DIGITS = (1, 2, 3, 4, 6, 9, 12)
_NEAR = (Rational(1, 10**7), Rational(1, 10**3))
"""How near to a boundary a closed form is tried, and an integral."""


class Trials(NamedTuple):
    core: list[Point]
    """Of moderate size, in every case of the formulas. A claim is not true unless each could be judged."""
    outlying: list[Point]
    """Very large, very small, and just beside each boundary."""
    edges: list[Point]
    """On the boundaries of the region and between the cases, and where a symbol is 0."""


def trials(sides: Sequence[Side], region: Region) -> Trials:
    formulas, stated = [side.worked for side in sides], [side.stated for side in sides]
    symbols = sorted_symbols(*stated, region.condition)
    cost = min(max(map(depth, formulas)), len(_CORE) - 1)
    core = cover(formulas, stated, region, _CORE[cost]).points
    if not core:
        raise NumericalError("no point that meets the conditions was found")
    spreads = _SPREADS[: 1 if cost or any(s.is_integer for s in symbols) else None]
    outlying: list[Point] = [
        p for s in spreads for p in sample_points(region, symbols, _OUTLYING[cost], s, s, suiting=formulas)
    ]
    gaps = [] if cost > 1 else _boundaries(formulas, region)
    near = _NEAR[cost > 0]
    beside = [
        relation(side * g, ">", S.Zero) & relation(side * g, "<", near) for g in gaps for side in (1, -1)
    ]
    outlying += _one_in_each(beside, region, symbols)
    edges = _one_in_each([sp.Eq(gap, 0, evaluate=False) for gap in gaps], region, symbols)
    used, seen = sorted_symbols(*stated), set()

    def is_new(point: Point) -> bool:
        """Points that differ only in a symbol of the region, which no formula holds, count once."""
        values = tuple(point[s] for s in used)
        was_seen = values in seen
        seen.add(values)
        return not was_seen

    return Trials(*(list(filter(is_new, points)) for points in (core, outlying, edges)))


def _boundaries(formulas: Sequence[Expr], region: Region) -> list[Expr]:
    """Expressions that are 0 on a boundary."""
    symbols = sorted_symbols(*formulas, region.condition)
    comparisons = [c for part in (region.condition, *formulas) for c in sp.ordered(part.atoms(Relational))]
    gaps = dict.fromkeys([*(c.lhs - c.rhs for c in comparisons), *symbols])
    usable = [gap for gap in gaps if gap.free_symbols and gap.free_symbols <= set(symbols) and not depth(gap)]
    return usable[:_MOST_BOUNDARIES]


def _one_in_each(conditions: Sequence[Basic], region: Region, symbols: Sequence[Symbol]) -> list[Point]:
    found: list[Point] = []
    for condition in conditions:
        if not any(region.facts.holds(part) is False for part in sp.And.make_args(condition)):
            found += [p for p in sample_points(region & Region(condition), symbols, 1) if p not in found]
    return found


def is_inside(point: Point, region: Region) -> bool:
    try:
        return holds(region.condition, point)
    except NumericalError:
        return False


def beside(point: Point) -> Point:
    """Off any line or plane of ties through the point."""
    return {
        s: v if s.is_integer else v + _NUDGE * min(abs(v) or 1, 1) / place
        for place, (s, v) in enumerate(point.items(), 1)
    }


def simplest(point: Point, region: Region, refutes: Callable[[Point], bool]) -> Point:
    """A counterexample that is easier to check by hand, if rounding leaves it one."""
    for rounded in _roundings(point):
        if is_inside(rounded, region) and refutes(rounded):
            return rounded
    return point


def _roundings(point: Point) -> Iterator[Point]:
    rational = {s: v for s, v in point.items() if v.is_Rational}
    if all(abs(v) < _LARGEST_PLAIN_VALUE for v in rational.values()):
        for parts in (1, 2, 10):
            yield {
                **point,
                **{s: sp.sign(v) * sp.ceiling(abs(v) * parts) / parts for s, v in rational.items()},
            }
    for digits in _SIGNIFICANT_DIGITS:
        yield {**point, **{s: Rational(str(v.evalf(digits))) for s, v in rational.items()}}
