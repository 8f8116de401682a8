"""Claims that hold as a symbol grows, checked by computing the error for sizes up to 10^96."""

from dataclasses import replace

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.checking.coverage import cover
from symbolic_ibf.claims.findings import Basis, Convergence, Counterexample, Finding, Point, undecided
from symbolic_ibf.claims.points import described, is_inside, simplest
from symbolic_ibf.claims.sides import Side, value
from symbolic_ibf.claims.statements import Asymptotic, Verdict
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.landmarks import depth, oscillates
from symbolic_ibf.numeric.precise.values import Mpf

_EXPONENTS = ((1, 2, 3, 4, 6, 12, 24, 48, 96), (1, 2, 3, 4, 6, 12, 24))
_POINTS = (6, 2)
"""Both for closed forms, and for integrals."""
_LEAST_REACH = 10**12
_DIGITS = 6
_NEGLIGIBLE = 1e-8


def judge_growth(claim: Asymptotic, region: Region) -> Finding:
    region &= Region(relation(claim.size, ">", sp.S.One))
    left, right = Side.of(claim.left, region).worked, Side.of(claim.right, region).worked
    trend = _Trend(replace(claim, left=left, right=right), region)
    points = cover([left, right], [claim.rate], region, _POINTS[trend.cost]).points
    findings = []
    for point in points:
        findings.append(trend.finding(point))
        if findings[-1].verdict is Verdict.FALSE:
            return trend.finding(simplest(point, region, lambda p: trend.finding(p).verdict is Verdict.FALSE))
    doubts = [finding for finding in findings if finding.verdict is Verdict.UNDECIDED]
    if doubts or not findings:
        return doubts[0] if doubts else undecided("no point that meets the conditions was found")
    return replace(findings[0], points=len({tuple(trend.others(point).items()) for point in points}))


class _Trend:
    def __init__(self, claim: Asymptotic, region: Region) -> None:
        self.claim, self.region = claim, region
        gap = claim.left / claim.right - 1 if claim.relative else claim.left - claim.right
        self.error: Expr = gap / claim.rate
        self.cost = min(depth(self.error), 1)

    def others(self, point: Point) -> dict[Symbol, Expr]:
        return {s: v for s, v in point.items() if s != self.claim.size}

    def finding(self, point: Point) -> Finding:
        sizes, errors = self._errors(self.others(point))
        if len(sizes) < 4 or sizes[-1] < _LEAST_REACH:
            return undecided(
                f"the error could not be computed for large sizes{described(self.others(point))}"
            )
        verdict = self._verdict([abs(error) for error in errors])
        if verdict is Verdict.UNDECIDED:
            return undecided(f"the error shows no clear trend{described(self.others(point))}")
        convergence = Convergence(self.others(point), tuple(sizes), tuple(errors))
        found = Finding(verdict, Basis.TREND, convergence=convergence)
        if verdict is Verdict.TRUE:
            return found
        shown = {**convergence.point, self.claim.size: sp.S(sizes[min(3, len(sizes) - 1)])}
        left, right = (value(side, shown, 10) for side in (self.claim.left, self.claim.right))
        return (
            found
            if left is None or right is None
            else replace(found, counterexample=Counterexample(shown, left, right))
        )

    def _errors(self, others: Point) -> tuple[list[int], list[Mpf]]:
        sizes, errors = [], []
        wavers = oscillates(self.error, self.claim.size)
        for place, exponent in enumerate(_EXPONENTS[self.cost]):
            size = 10**exponent + place * wavers  # odd as well as even, for the sake of (-1)^n
            point = {**others, self.claim.size: sp.S(size)}
            error = value(self.error, point, _DIGITS) if is_inside(point, self.region) else None
            if error is not None:
                sizes.append(size)
                errors.append(error)
            elif errors:
                break
        return sizes, errors

    def _verdict(self, errors: list[Mpf]) -> Verdict:
        """From the last three sizes, each of which is about the square of the one before."""
        *early, first, second, third = errors
        if not any(map(mpmath.isfinite, (first, second, third))):
            return Verdict.FALSE
        falls = third <= second / 100 or not third
        if falls and second <= first and third < _NEGLIGIBLE * (1 if self.claim.vanishes else mpmath.inf):
            return Verdict.TRUE
        if third > 1.5 * second > 1.5**2 * first and third > max(early):
            return Verdict.FALSE
        settled = abs(third - second) <= 1e-3 * third and abs(third - second) <= max(
            abs(second - first), 1e-5 * third
        )
        if settled:
            return Verdict.FALSE if self.claim.vanishes else Verdict.TRUE
        is_bounded = third <= second <= first and not oscillates(self.error, self.claim.size)
        return Verdict.TRUE if is_bounded and not self.claim.vanishes else Verdict.UNDECIDED
