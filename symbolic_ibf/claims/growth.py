"""Claims that hold as a symbol grows, checked by computing the error for sizes up to 10^96 or more."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import mpmath
import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.checking.coverage import cover
from symbolic_ibf.claims.features import peak_points, places, usable
from symbolic_ibf.claims.findings import Basis, Convergence, Counterexample, Finding, Point, undecided
from symbolic_ibf.claims.points import is_inside, simplest
from symbolic_ibf.claims.sides import Side, special_functions, value
from symbolic_ibf.claims.statements import Asymptotic, Verdict
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric.landmarks import depth, oscillates
from symbolic_ibf.numeric.precise.values import Mpf

_EXPONENTS = ((1, 2, 3, 4, 6, 12, 24, 48, 96), (1, 2, 3, 4, 6, 12, 24))
_POINTS = (6, 2)
"""Both for closed forms, and for integrals."""
_LEAST_DECADES = 12
_MOST_DECADES = 144
_FAR = [sp.Integer(10) ** 10]
_LOW_POWER = sp.Rational(1, 3)
_PLAIN = 100
_DIGITS = 6
_NEGLIGIBLE = 1e-8


def judge_growth(claim: Asymptotic, region: Region) -> Finding:
    region &= Region(relation(claim.size, ">", sp.S.One))
    sides = Side.of(claim.left, region), Side.of(claim.right, region)
    # Hypergeometric series cancel beyond all reach at these sizes, where quadrature does not.
    left, right = (side.stated if side.worked.has(sp.hyper) else side.worked for side in sides)
    trend = _Trend(replace(claim, left=left, right=right), region)
    points: list[Point] = [*cover([left, right], [claim.rate], region, _POINTS[trend.cost]).points]
    if not points:
        return undecided("no point that meets the conditions was found")
    telling = trend.telling_points(points)
    points = list(filter(trend.is_in_reach, points)) or list(islice(telling, 1))
    tried = [*points, *islice(filter(trend.is_suspect, telling), _POINTS[trend.cost])]
    findings = []
    for point in tried:
        found = trend.finding(point)
        if point in points:
            findings.append(found)
        if found.verdict is Verdict.FALSE:
            return trend.finding(simplest(point, region, lambda p: trend.finding(p).verdict is Verdict.FALSE))
    doubts = [finding for finding in findings if finding.verdict is Verdict.UNDECIDED]
    if doubts or not findings:
        return doubts[0] if doubts else undecided("its constants are beyond the sizes that can be tried")
    return replace(findings[0], points=len({tuple(trend.others(point).items()) for point in points}))


def _constant_parts(expr: Basic, size: Symbol) -> Iterator[Expr]:
    """The largest parts that hold neither the size nor a variable of integration."""
    if hasattr(expr, "bound_symbols"):
        parts = (part for argument in expr.args for part in _constant_parts(argument, size))
        yield from (part for part in parts if not part.has(*expr.bound_symbols))
    elif isinstance(expr, Expr) and not expr.has(size):
        yield from [] if depth(expr) else [expr]
    elif expr.is_Mul:
        factor, rest = expr.as_independent(size, as_Add=False)
        for part in (factor, *sp.Mul.make_args(rest)):
            yield from _constant_parts(part, size)
    else:
        for argument in expr.args:
            yield from _constant_parts(argument, size)


class _Trend:
    def __init__(self, claim: Asymptotic, region: Region) -> None:
        self.claim, self.region = claim, region
        gap = claim.left / claim.right - 1 if claim.relative else claim.left - claim.right
        self.error: Expr = gap / claim.rate
        self.cost = min(depth(self.error), 1)
        # In a ratio, a factor of a whole side sets no scale.
        sides = [side.as_independent(claim.size, as_Add=False)[1] for side in (claim.left, claim.right)]
        scaled = sp.Tuple(*sides, claim.rate) if claim.relative else self.error
        self.constants = list(dict.fromkeys(_constant_parts(scaled, claim.size)))

    def reach(self, point: Point) -> int:
        """The exponent of a size that outweighs every constant, even through a root."""
        values = (value(part, point, 3) for part in self.constants)
        decades = [abs(mpmath.log10(abs(v))) for v in values if v and mpmath.isfinite(v)]
        return int(min(max([_LEAST_DECADES, *(3 * d for d in decades)]), _MOST_DECADES + 1))

    def telling_points(self, starts: list[Point]) -> Iterator[Point]:
        """The peaks of the constants, and in a closed form the landmarks of the other symbols."""
        symbols = [] if self.cost else [s for s in sorted_symbols(self.error) if s != self.claim.size]
        start = starts[0]
        marked = ({**start, s: v} for s in symbols for v in places([self.error], self.region, start, s, _FAR))
        peaks = peak_points(self.constants, self.region, starts)
        inside = usable(chain(peaks, marked), self.constants, self.region)
        return (point for point in inside if self.is_in_reach(point))

    def is_in_reach(self, point: Point) -> bool:
        """Far out in a tail, a constant may be beyond every size that can be tried, and no trend shows."""
        return self.reach(point) <= _MOST_DECADES

    def is_suspect(self, point: Point) -> bool:
        """Whether, at the largest size alone, the error is finite and not as claimed."""
        *_, before, last = self._exponents(point)
        error = self._error(point, 10**last)
        if error is None or not _NEGLIGIBLE < abs(error) < mpmath.inf:
            return False
        return self.claim.vanishes or abs(error) > 1.5 * abs(self._error(point, 10**before) or error)

    def others(self, point: Point) -> dict[Symbol, Expr]:
        return {s: v for s, v in point.items() if s != self.claim.size}

    def finding(self, point: Point) -> Finding:
        sizes, errors = self._errors(self.others(point))
        if len(sizes) < 4 or sizes[-1] < 10 ** self.reach(point):
            return undecided("the error could not be computed for large sizes", self.others(point))
        verdict = self._verdict([abs(error) for error in errors])
        if verdict is Verdict.UNDECIDED:
            return undecided("the error shows no clear trend", self.others(point))
        if self._turns_later(point, verdict):
            return undecided(
                "its trend changes only far beyond the sizes that can be tried", self.others(point)
            )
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

    def _turns_later(self, point: Point, verdict: Verdict) -> bool:
        """A logarithm or a low power outweighs a large constant only where log n is itself huge."""
        size, error = self.claim.size, self.error
        low = [p for p in error.atoms(sp.Pow) if p.exp.is_Rational and abs(p.exp) < _LOW_POWER]
        is_slow = any(part.has(size) for part in (*low, *error.atoms(sp.log)))
        is_plain = all(max(abs(number.p), number.q) < _PLAIN for number in error.atoms(sp.Rational))
        if is_plain or not is_slow or self.cost or special_functions(error) or oscillates(error, size):
            return False
        far = [{**point, size: sp.exp(10**exponent)} for exponent in _EXPONENTS[0][-4:]]
        # A sum that cancels comes out as 0 there, whatever is left of it.
        if not all(
            value(part, far[0], _DIGITS) for part in sp.ordered(error.atoms(sp.Add)) if part.has(size)
        ):
            return False
        errors = [abs(found) for place in far if (found := value(error, place, _DIGITS))]
        return len(errors) == len(far) and self._verdict(errors) not in (verdict, Verdict.UNDECIDED)

    def _exponents(self, point: Point) -> list[int]:
        exponents, reach = list(_EXPONENTS[self.cost]), min(self.reach(point), _MOST_DECADES)
        while exponents[-1] < 2 * reach:
            exponents.append(min(2 * exponents[-1], 2 * _MOST_DECADES))
        return exponents

    def _error(self, others: Point, size: int) -> Mpf | None:
        point = {**others, self.claim.size: sp.S(size)}
        return value(self.error, point, _DIGITS) if is_inside(point, self.region) else None

    def _errors(self, others: Point) -> tuple[list[int], list[Mpf]]:
        sizes, errors = [], []
        wavers = oscillates(self.error, self.claim.size)
        for place, exponent in enumerate(self._exponents(others)):
            size = 10**exponent + place * wavers  # odd as well as even, for the sake of (-1)^n
            error = self._error(others, size)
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
