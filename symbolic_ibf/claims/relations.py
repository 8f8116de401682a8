"""Inequalities, divergence, and equality up to a constant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.claims.equality import Comparison, agree, stands
from symbolic_ibf.claims.findings import Basis, Counterexample, Diagnosis, Finding, Point, refuted, undecided
from symbolic_ibf.claims.points import described, is_inside, simplest, trials
from symbolic_ibf.claims.sides import Side, value
from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import fresh_symbol, sorted_symbols
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.values import Mpf

_SEARCH_STEPS = (400, 40, 0)
"""Evaluations from each start, by the depth of the integrals."""
_STARTS = 3
_FINEST_STEP = sp.Rational(1, 2**40)
_TOUCHING = 1e-18


def judge_divergence(formula: Expr, diverges: bool, region: Region) -> Finding:
    """To diverge is to have no finite value, as the mean of a Cauchy law has none."""
    side = Side.of(formula, region)
    core, outlying, edges = trials([side], region)
    points = [*core, *outlying, *edges]

    def refutes(point: Point) -> bool:
        found = side.at(point, 8)
        return found is not None and mpmath.isfinite(found) == diverges

    for point in filter(refutes, points):
        point = simplest(point, region, refutes)
        if not stands(side, point, side.at(point, 8)):
            return undecided(f"a closed form and numerical work disagree{described(point)}")
        return replace(refuted(Counterexample(point, side.at(point, 8))), truth=side.worked)
    for point in core:
        if side.at(point, 8) is None:
            return undecided(f"it could not be computed{described(point)}")
    if side.worked.is_number:
        return Finding(Verdict.TRUE, Basis.ALGEBRA, truth=side.worked)
    judged = sum(side.at(point, 8) is not None for point in points)
    return Finding(Verdict.TRUE, Basis.SEARCH, judged, truth=side.worked)


def judge_up_to_constant(
    left: Expr, right: Expr, varying: Sequence[Symbol], region: Region, *, additive: bool
) -> Finding:
    """The offset is constant if it is the same at a second point, which is an equation in both points."""
    left, right = Side.of(left, region).worked, Side.of(right, region).worked
    taken = sorted_symbols(left, right, region.condition)
    twins = {s: fresh_symbol([f"{s.name}_prime"], taken, integer=bool(s.is_integer)) for s in varying}
    left_twin, right_twin = substituted(left, twins), substituted(right, twins)
    sides = (left + right_twin, right + left_twin) if additive else (left * right_twin, right * left_twin)
    both = region & region.renamed(twins)
    finding = Comparison.of(*sides, both).finding()
    offset = right - left if additive else right / left
    if finding.counterexample:
        point = finding.counterexample.point
        here, there = (value(formula, point, 8) for formula in (offset, substituted(offset, twins)))
        if here is not None and there is not None:
            return replace(refuted(Counterexample(point, here, there)), subject="offset")
    if finding.verdict is not Verdict.TRUE:
        return finding
    point = Comparison.of(left, right, region).trials.core[0]
    constant = value(offset, point, 15)
    if constant is None or not mpmath.isfinite(constant) or not (additive or constant):
        # One side is 0 or infinite throughout, which no constant makes up for.
        return Comparison.of(left, right, region).finding()
    if set(varying) >= offset.free_symbols:
        number = sp.Float(constant, 15)
        return replace(finding, diagnosis=Diagnosis(term=number) if additive else Diagnosis(factor=number))
    return finding


class InequalityTrial:
    """Tries to prove an inequality, and otherwise looks for where it comes nearest to failing."""

    def __init__(self, left: Expr, operator: str, right: Expr, region: Region) -> None:
        self.comparison = Comparison.of(left, right, region)
        self.operator, self.region = operator, region
        self.strict = "=" not in operator
        self.cost = min(max(map(depth, self.comparison.formulas)), len(_SEARCH_STEPS) - 1)

    def finding(self) -> Finding:
        core, outlying, edges = self.comparison.trials
        for point in filter(self._refutes, (*core, *outlying)):
            return self._refutation(point)
        for point in filter(self._refutes_finitely, edges):
            return self._refutation(point)
        left, right = self.comparison.formulas
        claimed = relation(left, self.operator, right) if not self.cost else None
        if claimed is not None and all(self.region.facts.given(*c).holds(claimed) for c in self.region.cells):
            return Finding(Verdict.TRUE, Basis.ALGEBRA)
        if unknown := [point for point in core if None in self.comparison.values(point)]:
            return undecided(f"a side could not be computed{described(unknown[0])}")
        return self._after_search([p for p in (*core, *outlying, *edges) if self._margin(p) is not None])

    def _after_search(self, points: list[Point]) -> Finding:
        if not points:
            return undecided("neither side has a real value at the points that were tried")
        core = [point for point in self.comparison.trials.core if point in points]
        for start in sorted(core, key=self._margin)[:_STARTS]:  # type: ignore[arg-type]
            end, is_minimum = self._descend(start)
            rounded = {s: v.limit_denominator(1000) if v.is_Rational else v for s, v in end.items()}
            for point in (rounded, end):
                if is_inside(point, self.region) and self._refutes_finitely(point):
                    return self._refutation(point)
            if self.strict and (is_minimum or self.cost) and self._margin(end) < _TOUCHING:  # type: ignore[operator]
                return undecided(f"the two sides may be equal{described(end)}")
        return Finding(Verdict.TRUE, Basis.SEARCH, len(points))

    def _margin(self, point: Point) -> Mpf | None:
        """By how much the inequality holds, relative to the size of its sides if that is above 1."""
        a, b = self.comparison.values(point)
        if a is None or b is None or mpmath.isnan(a) or mpmath.isnan(b):
            return None
        if agree(a, b, self.comparison.digits):
            return mpmath.mpf(0)
        gap = b - a if self.operator[0] == "<" else a - b
        return gap / max(1, abs(a), abs(b)) if mpmath.isfinite(gap) else gap

    def _refutes(self, point: Point) -> bool:
        a, b = self.comparison.values(point)
        if a is None or b is None:
            return False
        margin = self._margin(point)
        if margin is None:
            return bool(mpmath.isnan(a) != mpmath.isnan(b))
        if margin or not self.strict:
            return bool(margin < 0)
        # Sides that merely agree to many digits, as Phi(30) and 1 do, are not thereby equal.
        left, right = (substituted(formula, point) for formula in self.comparison.formulas)
        return not self.cost and Comparison(Side(left, left), Side(right, right), Region()).is_proved

    def _refutes_finitely(self, point: Point) -> bool:
        return self._refutes(point) and all(map(mpmath.isfinite, self.comparison.values(point)))

    def _refutation(self, point: Point) -> Finding:
        finite = self._refutes_finitely(point)
        point = simplest(point, self.region, self._refutes_finitely if finite else self._refutes)
        return self.comparison.counterexample_at(point)

    def _descend(self, point: Point) -> tuple[Point, bool]:
        """A compass search. Also says whether it settled inside the region."""
        step, budget, is_inner = sp.S.Half, _SEARCH_STEPS[self.cost], False
        while budget > 0 and step > _FINEST_STEP and point:
            around = list(_neighbours(point, step))
            inside = [p for p in around if is_inside(p, self.region) and self._margin(p) is not None]
            budget, is_inner = budget - len(around), len(inside) == len(around)
            best = min([point, *inside], key=self._margin)  # type: ignore[arg-type]
            point, step = best, step / 4 if best is point else step
            if self._margin(point) < 0 or any(abs(v) > 10**6 for v in point.values()):  # type: ignore[operator]
                return point, False
        return point, is_inner and step <= _FINEST_STEP


def _neighbours(point: Point, step: Expr) -> Iterator[Point]:
    for s, v in point.items():
        move = step * sp.ceiling(max(abs(v), 1))
        for other in (v - move, v + move):
            yield {**point, s: sp.floor(other + sp.S.Half) if s.is_integer else other}
