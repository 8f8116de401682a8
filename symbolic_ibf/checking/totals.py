"""Check a formula for an integral or a sum, or against another formula."""

from collections.abc import Sequence
from functools import reduce

import mpmath
import sympy as sp
from sympy import Expr

from symbolic_ibf.checking.coverage import Point, cover
from symbolic_ibf.checking.readings import (
    UNKNOWN,
    Finding,
    Reading,
    compare,
    fast_readings,
    located,
    precise_reading,
    verdict,
)
from symbolic_ibf.core.region import Box, Region
from symbolic_ibf.core.steps import Check, CheckStatus
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.numeric.landmarks import depth, nested

_POINTS = (8, 7, 4, 2)
_TOLERANCES = (1e-11, 1e-11, 1e-7, 1e-5)
"""Both by the number of dimensions."""
_MOST_NESTED = 2
_MOST_DOUBTS = 2
"""Points at which mpmath is asked about two integrals that double precision could not compare."""
_MODERATE = 6.5
_CLOSED_DIGITS = 20
_SECOND_OPINION_DIGITS = 12
"""Enough that `estimate` turns to mpmath."""


def total_over(integrand: Expr, boxes: Sequence[Box]) -> Expr:
    """The integral, or for an integer variable the sum, with nothing simplified."""

    def around(inside: Expr, limit: Limit) -> Expr:
        return nested(sp.Sum if limit[0].is_integer else sp.Integral, inside, [limit])

    return sp.Add(*(reduce(around, box, integrand) for box in boxes), evaluate=False)


def check_total(
    claimed: Expr, integrand: Expr, boxes: Sequence[Box], region: Region, logarithm: bool = False
) -> Check:
    """Test that the total of the integrand over the boxes is `claimed`, or with `logarithm` its logarithm.

    The region is that of the free symbols. The claim may be infinite, on some cases or on all.
    """
    total = total_over(integrand, boxes)
    formula = sp.log(claimed, evaluate=False) if logarithm else claimed
    check = _TotalCheck(formula, total, integrand, boxes, floor=int(logarithm))
    coverage = cover([claimed], [total], region, _POINTS[min(depth(total), len(_POINTS) - 1)], suiting=total)
    return verdict(check.findings(coverage.points), coverage, check.method)


def check_equal(left: Expr, right: Expr, region: Region) -> Check:
    """Test that two formulas agree throughout a region."""
    dimensions = min(max(depth(left), depth(right)), len(_POINTS) - 1)
    coverage = cover([left, right], [], region, _POINTS[dimensions])
    points, findings = coverage.points, []
    for point, one, other in zip(points, _readings(left, points), _readings(right, points), strict=True):
        finding = compare(one, other, point)
        if finding.status is not CheckStatus.PASSED and dimensions:
            finding = compare(_second_reading(left, point), _second_reading(right, point), point)
        findings.append(finding)
    return verdict(findings, coverage, "evaluation of both sides")


def _readings(expr: Expr, points: Sequence[Point]) -> list[Reading]:
    if not depth(expr) or not points:
        return [precise_reading(expr, point, _CLOSED_DIGITS) for point in points]
    if depth(expr) >= len(_TOLERANCES):
        return [UNKNOWN] * len(points)
    return fast_readings(expr, points, _TOLERANCES[depth(expr)])


def _second_reading(expr: Expr, point: Point) -> Reading:
    """By mpmath if it is one integral, and otherwise more finely."""
    if depth(expr) < _MOST_NESTED:
        return precise_reading(expr, point, _SECOND_OPINION_DIGITS if depth(expr) else _CLOSED_DIGITS)
    return (fast_readings(expr, [point], 1e-10) if depth(expr) == _MOST_NESTED else _readings(expr, [point]))[
        0
    ]


class _TotalCheck:
    """Nothing fails on one reading: a difference has to survive a second method."""

    def __init__(self, formula: Expr, total: Expr, integrand: Expr, boxes: Sequence[Box], floor: int) -> None:
        self._formula, self._total, self._integrand, self._boxes = formula, total, integrand, boxes
        self._floor = floor
        """A logarithm near 0 needs no relative accuracy."""
        self._sampled = depth(total) > _MOST_NESTED and max(map(len, boxes)) > 1

    @property
    def method(self) -> str:
        if self._sampled:
            return "quasi-Monte Carlo integration of the definition"
        if not depth(self._total):
            return "evaluation of the definition"
        summed = all(limit[0].is_integer for box in self._boxes for limit in box)
        return "summation of the defining series" if summed else "quadrature of the defining integral"

    def findings(self, points: Sequence[Point]) -> list[Finding]:
        actual = [self._by_sampling(p) for p in points] if self._sampled else _readings(self._total, points)
        findings, doubts = [], 0
        for point, claimed, reading in zip(points, _readings(self._formula, points), actual, strict=True):
            finding = self._compare(claimed, reading, point)
            if finding.status is CheckStatus.INCONCLUSIVE and depth(self._formula):
                doubts += 1
                if doubts <= _MOST_DOUBTS:
                    finding = self._reconsidered(finding, claimed, reading, point)
            elif finding.status is not CheckStatus.PASSED:
                finding = self._reconsidered(finding, claimed, reading, point)
            elif (
                mpmath.isinf(claimed.value) and not self._formula.has(sp.oo, -sp.oo) and depth(self._formula)
            ):
                finding = Finding(CheckStatus.INCONCLUSIVE, detail=located(point, "the integral diverges"))
            findings.append(finding)
            if finding.status is CheckStatus.FAILED:
                break
        return findings

    def _compare(self, claimed: Reading, actual: Reading, point: Point) -> Finding:
        return compare(claimed, actual._replace(scale=max(actual.scale, self._floor)), point)

    def _by_sampling(self, point: Point) -> Reading:
        from symbolic_ibf.checking.sampling import sampled_total

        return sampled_total(self._integrand, self._boxes, point)

    def _is_moderate(self, point: Point) -> bool:
        """Otherwise a singularity may have so little weight that double precision cannot show it."""
        sizes = [abs(number) for number in (*point.values(), *self._total.atoms(sp.Rational)) if number]
        return all(1 / _MODERATE < size < _MODERATE for size in sizes)

    def _reconsidered(self, first: Finding, claimed: Reading, actual: Reading, point: Point) -> Finding:
        dimensions = depth(self._total)
        if dimensions > 1 and first.status is CheckStatus.INCONCLUSIVE and depth(self._formula) != 1:
            return first
        if dimensions > 1 and mpmath.isinf(claimed.value) and not self._is_moderate(point):
            return Finding(
                CheckStatus.INCONCLUSIVE, detail=located(point, "the divergence could not be seen")
            )
        claimed = _second_reading(self._formula, point)
        if dimensions >= len(_TOLERANCES) or (self._sampled and first.status is CheckStatus.INCONCLUSIVE):
            return self._compare(claimed, actual._replace(error=2 * actual.error), point)
        again = _second_reading(self._total, point)
        finding = self._compare(claimed, again._replace(scale=max(again.scale, _finite(actual.scale))), point)
        if finding.status is CheckStatus.FAILED and dimensions == _MOST_NESTED:
            sampled = self._by_sampling(point)
            sides_with_claim = self._compare(claimed, sampled, point).status is CheckStatus.PASSED
            if sides_with_claim and self._compare(again, sampled, point).status is not CheckStatus.PASSED:
                return Finding(
                    CheckStatus.INCONCLUSIVE, detail=located(point, "two numerical methods differ")
                )
        return finding


def _finite(size: mpmath.mpf) -> mpmath.mpf:
    return size if mpmath.isfinite(size) else 0
