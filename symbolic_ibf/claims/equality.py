"""Whether two formulas are equal throughout a region."""

from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import mpmath
import sympy as sp
from sympy import Expr

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.claims.features import telling_points
from symbolic_ibf.claims.findings import Basis, Counterexample, Finding, Point, refuted, undecided
from symbolic_ibf.claims.points import Trials, beside, is_inside, simplest, trials
from symbolic_ibf.claims.sides import Side, affordable_digits, is_affordable, value
from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.evaluation import MOST_DIGITS
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.values import Mpf

_GUARD_DIGITS = 2
_SCREENING_DIGITS = 12
_DIGITS_BEYOND_A_DECIMAL = 5
_VISIBLE_DIGITS = 5
_POINTS_FOR_THE_DIFFERENCE = 3


class Outcome(Enum):
    AGREE = auto()
    DIFFER = auto()
    NO_VALUE = auto()
    """Neither side has a value, so the claim says nothing here."""
    UNKNOWN = auto()


def agree(a: Mpf, b: Mpf, digits: int) -> bool:
    if not (mpmath.isfinite(a) and mpmath.isfinite(b)):
        return bool(a == b)
    return bool(abs(a - b) <= mpmath.mpf(10) ** -digits * max(abs(a), abs(b)))


class Comparison:
    def __init__(self, left: Side, right: Side, region: Region) -> None:
        self.left, self.right, self.region = left, right, region
        self.formulas = left.worked, right.worked

    @classmethod
    def of(cls, left: Expr, right: Expr, region: Region) -> "Comparison":
        return cls(Side.of(left, region), Side.of(right, region), region)

    @cached_property
    def trials(self) -> Trials:
        return trials((self.left, self.right), self.region)

    @cached_property
    def telling(self) -> list[Point]:
        return telling_points(self.formulas, self.region, self.trials.core)

    @cached_property
    def digits(self) -> int:
        """As many as can be had, unless a few show a difference already."""
        *ambitious, modest = (max(digits, self._least_digits) for digits in affordable_digits(*self.formulas))
        core = self.trials.core
        for point in core if ambitious else ():
            outcome = self._outcome(point, _SCREENING_DIGITS)
            if outcome in (Outcome.DIFFER, Outcome.UNKNOWN):
                return _SCREENING_DIGITS if outcome is Outcome.DIFFER else modest
        reached = (d for d in ambitious if all(self._outcome(p, d) is not Outcome.UNKNOWN for p in core))
        return next(reached, modest)

    @property
    def _least_digits(self) -> int:
        """More than any number in the claim has, so that a rounded value is not taken for the exact one."""
        numbers = sp.Tuple(*self.formulas).atoms(sp.Rational)
        is_decimal = {number: 10**MOST_DIGITS % number.q == 0 for number in numbers}
        lengths = [len(str(abs(n.p))) + (0 if is_decimal[n] else len(str(n.q))) for n in numbers]
        return min(max(lengths, default=0) + _DIGITS_BEYOND_A_DECIMAL, MOST_DIGITS // 2)

    @cached_property
    def is_proved(self) -> bool:
        left, right = self.formulas
        if left == right:
            return True
        if sp.Tuple(left, right).has(sp.oo, -sp.oo, sp.nan) and not sp.Tuple(left, right).has(sp.Piecewise):
            return False
        return all(is_zero(left - right, self.region.facts.given(*cell)) for cell in self.region.cells)

    def values(self, point: Point, digits: int = 0) -> tuple[Mpf | None, Mpf | None]:
        digits = (digits or self.digits) + _GUARD_DIGITS
        return self.left.at(point, digits), self.right.at(point, digits)

    def outcome(self, point: Point) -> Outcome:
        return self._outcome(point, self.digits)

    def _outcome(self, point: Point, digits: int) -> Outcome:
        a, b = self.values(point, digits)
        if a is None or b is None:
            return Outcome.UNKNOWN
        if mpmath.isnan(a) and mpmath.isnan(b):
            return Outcome.NO_VALUE
        if agree(a, b, digits):
            return Outcome.AGREE
        # An integral that cancels comes out as 0 with an absolute error, so a tiny value may be the same.
        is_lost = any(v == 0 and depth(f) for v, f in zip((a, b), self.formulas, strict=True))
        return Outcome.UNKNOWN if is_lost and abs(a - b) < mpmath.mpf(10) ** -digits else Outcome.DIFFER

    def finding(self) -> Finding:
        if self.left.worked == self.right.worked:
            return Finding(Verdict.TRUE, Basis.ALGEBRA)
        core, outlying, edges = self.trials
        outcomes = []
        for point in (*core, *outlying, *edges):
            outcomes.append(self.outcome(point))
            if outcomes[-1] is Outcome.DIFFER and not self._is_convention(point):
                if not self.is_in_doubt(point):
                    return self._refutation(point)
                outcomes[-1] = Outcome.UNKNOWN
            # Each failed quadrature takes seconds, and the claim can no longer come out true by numbers.
            if outcomes[: len(core)].count(Outcome.UNKNOWN) > 1 and any(map(depth, self.formulas)):
                break
        agreeing = outcomes.count(Outcome.AGREE)
        found = Finding(Verdict.TRUE, Basis.AGREEMENT, agreeing, self.digits if agreeing else 0)
        if self.is_proved:
            return replace(found, basis=Basis.ALGEBRA)
        if Outcome.UNKNOWN in outcomes[: len(core)]:
            place = core[outcomes.index(Outcome.UNKNOWN)]
            return undecided(f"a side could not be computed to {self.digits} digits", place)
        if not agreeing:
            return undecided("neither side has a real value at the points that were tried")
        return self._hidden_difference() or self._local_difference() or found

    def is_in_doubt(self, point: Point) -> bool:
        a, b = self.values(point)
        return self.left.is_in_doubt(point, a) or self.right.is_in_doubt(point, b)

    def _local_difference(self) -> Finding | None:
        for point in self.telling:
            if self.outcome(point) is Outcome.DIFFER and self._is_fault(point):
                return self._refutation(point)
        return None

    def _is_fault(self, point: Point) -> bool:
        """A landmark may be a pole of one side, which counts only if the sides differ beside it too."""
        if all(map(mpmath.isfinite, self.values(point))):
            return True
        near = beside(point)
        is_lasting = is_inside(near, self.region) and self.outcome(near) is Outcome.DIFFER
        return is_lasting and not self.is_in_doubt(point)

    def _is_convention(self, point: Point) -> bool:
        """Whether a side merely lacks a value at an isolated point, as a tied projection does.

        An integral that diverges there, against a finite formula, is a mistake all the same.
        """
        values = self.values(point)
        if all(map(mpmath.isfinite, values)):
            return False
        has_total = any(depth(side.stated) for side in (self.left, self.right))
        if point in self.trials.edges:
            return not (has_total and any(map(mpmath.isinf, values)) and any(map(mpmath.isfinite, values)))
        near = beside(point)
        is_undefined = any(map(mpmath.isnan, values))
        return is_undefined and is_inside(near, self.region) and self.outcome(near) is Outcome.AGREE

    def _hidden_difference(self) -> Finding | None:
        """The difference as one formula is worked out with rising precision, far beyond `digits`."""
        difference = self.right.worked - self.left.worked
        if depth(difference) > (0 if difference.is_Add else 1):
            return None
        difference = difference if depth(difference) else tidy(difference, self.region.facts)
        for point in self.trials.core[:_POINTS_FOR_THE_DIFFERENCE]:
            gap = value(difference, point, _VISIBLE_DIGITS) if is_affordable(difference, point) else None
            if gap and mpmath.isfinite(gap):
                return refuted(Counterexample(point, *self.values(point), gap))
        return None

    def _refutation(self, point: Point) -> Finding:
        kinds = [mpmath.isfinite(v) for v in self.values(point)]

        def refutes(other: Point) -> bool:
            return self.outcome(other) is Outcome.DIFFER and kinds == [
                *map(mpmath.isfinite, self.values(other))
            ]

        return self.counterexample_at(simplest(point, self.region, refutes))

    def counterexample_at(self, point: Point) -> Finding:
        a, b = self.values(point)
        for side, found in ((self.left, a), (self.right, b)):
            if not stands(side, point, found):
                return undecided("a closed form and numerical work disagree", point)
        point = {s: v for s, v in point.items() if sp.Tuple(self.left.stated, self.right.stated).has(s)}
        is_near = mpmath.isfinite(a - b) and agree(a, b, _VISIBLE_DIGITS)  # type: ignore[operator]
        return refuted(Counterexample(point, a, b, b - a if is_near else None))  # type: ignore[operator]


def stands(side: Side, point: Point, found: Mpf) -> bool:
    """Whether the value of a closed form survives numerical work on the integral that it came from."""
    second = None if side.stated == side.worked else side.as_stated_at(point)
    if second is None or not (mpmath.isfinite(second) or mpmath.isfinite(found)):
        return True
    return agree(found, second, _VISIBLE_DIGITS)
