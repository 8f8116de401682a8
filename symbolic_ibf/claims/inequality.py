"""Whether an inequality holds throughout a region."""

from collections.abc import Iterator

import mpmath
import sympy as sp
from sympy import Expr

from symbolic_ibf.claims.equality import Comparison, agree
from symbolic_ibf.claims.features import usable
from symbolic_ibf.claims.findings import Basis, Finding, Point, undecided
from symbolic_ibf.claims.points import beside, is_inside, simplest
from symbolic_ibf.claims.sides import Side, exactly, is_affordable, value
from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.values import Mpf

_SEARCH_STEPS = (400, 40, 0)
"""Evaluations from each start, by the depth of the integrals."""
_STARTS = 3
_FINEST_STEP = sp.Rational(1, 2**40)
_FARTHEST_WALK = 10**6
_TOUCHING = 1e-18


class InequalityTrial:
    """Tries to prove an inequality, and otherwise looks for where it comes nearest to failing."""

    def __init__(self, comparison: Comparison, operator: str) -> None:
        self.comparison, self.operator, self.region = comparison, operator, comparison.region
        left, right = comparison.formulas
        self.gap: Expr = right - left if operator[0] == "<" else left - right
        self.strict = "=" not in operator
        self.cost = min(max(map(depth, self.comparison.formulas)), len(_SEARCH_STEPS) - 1)

    def finding(self) -> Finding:
        core, outlying, edges = self.comparison.trials
        for point in filter(self._refutes, (*core, *outlying)):
            return self._refutation(point)
        for point in filter(self._refutes_finitely, edges):
            return self._refutation(point)
        for point in filter(self._is_one_sided, core):
            return undecided("a side could not be computed", point)
        left, right = self.comparison.formulas
        claimed = relation(left, self.operator, right) if not self.cost else None
        if claimed is not None and all(self.region.facts.given(*c).holds(claimed) for c in self.region.cells):
            return Finding(Verdict.TRUE, Basis.ALGEBRA)
        troughs = self._troughs()
        telling = [*troughs, *self.comparison.telling]
        for point in filter(self._refutes_there, telling):
            return self._refutation(point)
        if unknown := [p for p in core if None in self.comparison.values(p)]:
            return undecided("a side could not be computed", unknown[0])
        points = self._nearest([*core, *outlying, *edges, *telling])
        if not points:
            return undecided("neither side has a real value at the points that were tried")
        starts = [*self._nearest(core)[:1], *self._nearest(troughs)[:1]]
        return self._after_descent(starts) or Finding(Verdict.TRUE, Basis.SEARCH, len(points))

    def _troughs(self) -> list[Point]:
        """Where the inequality comes nearest to failing in double precision."""
        from symbolic_ibf.claims.peaks import troughs  # needs NumPy

        telling = self.comparison.telling
        starts = [*self._nearest(telling)[:_STARTS], *telling[:_STARTS]]
        found = troughs(self.gap, [*self.comparison.trials.core[:_STARTS], *starts], self.region)
        return list(usable(found, self.comparison.formulas, self.region))

    def _nearest(self, points: list[Point]) -> list[Point]:
        """Those with a margin, the least first."""
        return sorted((p for p in points if self._margin(p) is not None), key=self._margin)  # type: ignore[arg-type]

    def _after_descent(self, starts: list[Point]) -> Finding | None:
        doubt = None
        for start in starts:
            end, is_minimum = self._descend(start)
            if self._refutes_finitely(near := simplest(end, self.region, self._refutes_finitely)):
                return self._refutation(near)
            plain = {s: _simple_fraction(v) if v.is_Rational and v else v for s, v in end.items()}
            if is_inside(plain, self.region) and self._refutes_finitely(plain):
                return self._refutation(plain)
            if self.strict and (is_minimum or self.cost) and self._margin(end) < _TOUCHING:  # type: ignore[operator]
                doubt = undecided("the two sides may be equal", end)
        return doubt

    def _margin(self, point: Point) -> Mpf | None:
        """By how much the inequality holds, relative to the size of its sides unless one is 0."""
        a, b = self.comparison.values(point)
        if a is None or b is None or mpmath.isnan(a) or mpmath.isnan(b):
            return None
        if agree(a, b, self.comparison.digits):
            return mpmath.mpf(0)
        gap = b - a if self.operator[0] == "<" else a - b
        return gap / max(abs(a), abs(b)) if a and b and mpmath.isfinite(gap) else gap

    def _is_one_sided(self, point: Point) -> bool:
        a, b = self.comparison.values(point)
        return a is not None and b is not None and mpmath.isnan(a) != mpmath.isnan(b)

    def _refutes(self, point: Point) -> bool:
        margin = self._margin(point)
        if margin is None:
            return self._is_one_sided(point) and not self.comparison.is_in_doubt(point)
        if margin or self.cost:
            return bool(margin < 0)
        # Sides that merely agree to many digits, as Phi(30) and 1 do, are not thereby equal.
        gap = value(self.gap, point, 3) if is_affordable(self.gap, point) else None
        if gap and mpmath.isfinite(gap):
            return bool(gap < 0)
        left, right = (exactly(side, point) if self.strict else None for side in self.comparison.formulas)
        if left is None or right is None:
            return False
        return Comparison(Side(left, left), Side(right, right), Region()).is_proved

    def _refutes_there(self, point: Point) -> bool:
        """A side may lack a value at a landmark, but not beside it too."""
        return self._refutes_finitely(point) or (
            self._refutes(point) and is_inside(near := beside(point), self.region) and self._refutes(near)
        )

    def _refutes_finitely(self, point: Point) -> bool:
        return self._refutes(point) and all(map(mpmath.isfinite, self.comparison.values(point)))

    def _refutation(self, point: Point) -> Finding:
        finite = self._refutes_finitely(point)
        point = simplest(point, self.region, self._refutes_finitely if finite else self._refutes)
        return self.comparison.counterexample_at(point)

    def _descend(self, point: Point) -> tuple[Point, bool]:
        """A compass search. Also says whether it settled inside the region."""
        step, budget, is_inner = sp.S.Half, _SEARCH_STEPS[self.cost], False
        units = {s: _unit(v) for s, v in point.items() if s in self.gap.free_symbols}
        while budget > 0 and step > _FINEST_STEP and units:
            around = list(_neighbours(point, step, units))
            inside = [p for p in around if is_inside(p, self.region) and self._margin(p) is not None]
            budget, is_inner = budget - len(around), len(inside) == len(around)
            # Where the sides agree to every digit all around, they only draw near each other.
            is_inner &= all(map(self._margin, inside))
            best = min([point, *inside], key=self._margin)  # type: ignore[arg-type]
            point, step = best, step / 4 if best is point else step
            if self._margin(point) < 0 or any(abs(point[s]) > _FARTHEST_WALK * u for s, u in units.items()):  # type: ignore[operator]
                return point, False
        return point, is_inner and step <= _FINEST_STEP


def _simple_fraction(number: Expr) -> Expr:
    scale = sp.Integer(10) ** min(0, int(mpmath.log10(abs(float(number)))))
    return (number / scale).limit_denominator(1000) * scale


def _unit(size: Expr) -> Expr:
    """A power of 2 near the size."""
    return sp.Integer(2) ** int(mpmath.mag(size._to_mpmath(20))) if size else sp.S.One


def _neighbours(point: Point, step: Expr, units: Point) -> Iterator[Point]:
    for s, unit in units.items():
        v = point[s]
        move = step * max(unit, _unit(v) if v else unit)
        for other in (v - move, v + move):
            yield {**point, s: sp.floor(other + sp.S.Half) if s.is_integer else other}
