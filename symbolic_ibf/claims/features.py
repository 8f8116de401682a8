"""Where a formula's own numbers lead: to its landmarks, its peaks, and the far ends of its range."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, pairwise

import mpmath
import sympy as sp
from sympy import Basic, Expr, Rational, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.claims.findings import Point
from symbolic_ibf.claims.points import is_inside
from symbolic_ibf.claims.sides import exactly, is_affordable, value
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import exact_number
from symbolic_ibf.numeric.landmarks import depth, landmarks

_MOST_PARTS = 6
_MOST_MARKS = 8
_MOST_POINTS = (150, 16, 0)
"""By the depth of the integrals."""
_RUNGS = [Rational(10) ** k for k in (-3, 3, -6, 6, -10, 10, -16, 16)]
_STARTS = 2
_PLAIN = 10


def telling_points(formulas: Sequence[Expr], region: Region, starts: Sequence[Point]) -> list[Point]:
    """Reached from the starts, which lie in the region."""
    cost = min(max(map(depth, formulas)), len(_MOST_POINTS) - 1)
    # Quadrature affords few points, and the landmarks of an integrand are not those of its integral.
    numbers = sorted(abs(n) for n in sp.Tuple(*formulas).atoms(sp.Integer) if abs(n) > _PLAIN)
    rungs = [S.One, *numbers] if cost else _RUNGS
    marked = (
        {**starts[0], s: place}
        for s in sorted_symbols(*formulas)
        if s in starts[0]
        for place in places(formulas, region, starts[0], s, rungs)
    )
    points = chain(peak_points(formulas, region, starts), marked)
    return list(islice(usable(points, formulas, region), _MOST_POINTS[cost]))


def usable(points: Iterable[Point], formulas: Sequence[Expr], region: Region) -> Iterator[Point]:
    for point in {tuple(point.items()): point for point in points}.values():
        if is_inside(point, region) and all(is_affordable(formula, point) for formula in formulas):
            yield point


def peak_points(formulas: Sequence[Expr], region: Region, starts: Sequence[Point]) -> Iterator[Point]:
    """Where each term is largest, and where the argument of a root or the like takes its other sign."""
    starts = starts[:_STARTS]
    parts = [part for formula in formulas for part in _closed_parts(formula)]
    sums = [*formulas, *(part for part in parts if part.is_Add)]
    terms = [term for total in sums for term in sp.Add.make_args(total) if _may_peak(term)]
    kinks = [kink for part in parts for kink in _kinks(part) if not _is_linear(kink)]
    for term in list(dict.fromkeys(terms))[:_MOST_PARTS]:
        from symbolic_ibf.claims.peaks import peaks  # needs NumPy

        yield from peaks(term, starts, region)
    for kink in list(dict.fromkeys(kinks))[:_MOST_PARTS]:
        from symbolic_ibf.claims.peaks import troughs

        signs = {mpmath.sign(value(kink, start, 3) or 0) for start in starts}
        if len(signs) == 1 and not region.facts.is_positive(kink):
            yield from troughs(-kink if -1 in signs else kink, starts, region)[:1]


def _closed_parts(expr: Basic) -> Iterator[Basic]:
    if expr.free_symbols and not hasattr(expr, "bound_symbols"):
        if not depth(expr):
            yield expr
        for argument in expr.args:
            yield from _closed_parts(argument)


def _may_peak(term: Expr) -> bool:
    """A product of powers of the symbols does not."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(term) if factor.free_symbols)
    return not depth(term) and any(not (base.is_Symbol and power.is_number) for base, power in powers)


def _is_linear(kink: Expr) -> bool:
    return all(term.as_coeff_Mul()[1].is_Atom for term in sp.Add.make_args(kink))


def _kinks(part: Basic) -> list[Expr]:
    """The formula may take another course where one of these changes its sign."""
    if isinstance(part, (Relational, sp.Min, sp.Max)):
        return [a - b for a, b in combinations(part.args, 2)]
    is_root = part.is_Pow and not part.args[1].is_Integer
    has_kink = is_root or isinstance(part, (sp.Abs, sp.sign, sp.log, sp.Heaviside))
    return [part.args[0]] if has_kink and part.args[0].free_symbols else []


def places(
    formulas: Sequence[Expr], region: Region, start: Point, s: Symbol, rungs: Sequence[Expr]
) -> list[Expr]:
    """Values of one symbol: at each landmark, between them, and at these distances from the outer ones."""
    found = [landmarks(part, s) for part in (region.condition, *formulas)]
    stated = dict.fromkeys(mark for marks in found for mark in (*marks.breaks, *marks.centres))
    numbers = (_number(mark, start) for mark in stated if mark.free_symbols <= {*start} and not depth(mark))
    marks = sorted({S.Zero, *islice((n for n in numbers if n is not None), _MOST_MARKS)})
    near = [mark if mark.is_Rational else Rational(str(mark.evalf(20))) for mark in marks]
    values = [*marks, *((low + high) / 2 for low, high in pairwise(near))]
    ends = dict.fromkeys([near[0], S.Zero, near[-1]])
    values += [end + side * rung for rung in rungs for end in ends for side in (1, -1)]
    whole = (way(place) for place in values for way in (sp.floor, sp.ceiling))
    return list(dict.fromkeys(whole if s.is_integer else values))


def _number(mark: Expr, point: Point) -> Expr | None:
    """Exact if that is cheap, since a strict inequality may fail just there."""
    rough = value(mark, point, 15)
    if rough is None or not (rough == 0 or 1e-100 < abs(rough) < 1e100):
        return None
    exact = exactly(mark, point)
    return exact if exact is not None and exact.is_comparable else exact_number(rough)
