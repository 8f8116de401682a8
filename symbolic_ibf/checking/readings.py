"""Values with their errors, and what a pair of them shows."""

from collections.abc import Sequence
from typing import NamedTuple

import mpmath
from sympy import Expr

from symbolic_ibf.checking.coverage import Coverage, Point
from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.steps import Check, CheckStatus
from symbolic_ibf.numeric import estimate
from symbolic_ibf.numeric.precise.values import Mpf

_WEAKEST_AGREEMENT = 0.02
"""The largest relative gap that errors may excuse in a check that passes."""
_SMALLEST_GAP = 1e-9
_MOST_DIGITS = 15


class Reading(NamedTuple):
    value: Mpf
    error: Mpf
    """Infinite if the value could not be found."""
    scale: Mpf
    """The size to which a difference is relative; more than the value's own if it came by cancellation."""


UNKNOWN = Reading(mpmath.nan, mpmath.inf, mpmath.mpf(0))


class Finding(NamedTuple):
    """What one point shows."""

    status: CheckStatus
    digits: int = _MOST_DIGITS
    detail: str = ""


def precise_reading(expr: Expr, point: Point, digits: int) -> Reading:
    try:
        value, error = estimate(expr, point, digits)
    except NumericalError:
        return UNKNOWN
    return Reading(value, error, abs(value))


def fast_readings(expr: Expr, points: Sequence[Point], tolerance: float) -> list[Reading]:
    import numpy as np

    from symbolic_ibf.numeric.fast.formula import Formula

    symbols = list(points[0])
    try:
        found = Formula(expr, symbols).at([[float(point[s]) for point in points] for s in symbols], tolerance)
    except NumericalError:
        return [UNKNOWN] * len(points)
    rows = np.array([np.broadcast_to(part, len(points)) for part in found]).T.tolist()
    return [from_logs(*row) for row in rows]


def from_logs(sign: float, log: float, error: float, mass: float) -> Reading:
    if mpmath.isnan(sign * 0 + log) or (log < mpmath.inf and not error < mpmath.inf):
        return UNKNOWN
    return Reading(sign * mpmath.exp(log), mpmath.exp(error) if log < mpmath.inf else 0, mpmath.exp(mass))


def compare(claimed: Reading, actual: Reading, point: Point) -> Finding:
    """A difference fails only if it is far beyond both errors."""
    error = claimed.error + actual.error
    sizes = [reading.scale for reading in (claimed, actual) if mpmath.isfinite(reading.scale)]
    scale = max(sizes, default=0)
    values = f"the formula gives {_shown(claimed.value)}, and the definition {_shown(actual.value)}"
    failure = Finding(CheckStatus.FAILED, detail=located(point, values))
    doubt = Finding(
        CheckStatus.INCONCLUSIVE, detail=located(point, "the numerical work was not accurate enough")
    )
    if mpmath.isinf(error):
        return doubt
    if not (mpmath.isfinite(claimed.value) and mpmath.isfinite(actual.value)):
        if str(claimed.value) == str(actual.value):
            return Finding(CheckStatus.PASSED)
        return failure if error <= 1e-5 * scale and not mpmath.isnan(actual.value) else doubt
    gap = abs(claimed.value - actual.value)
    if gap <= 5 * error + _SMALLEST_GAP * scale:
        if 5 * error > _WEAKEST_AGREEMENT * scale > 0:
            return doubt
        digits = int(-mpmath.log10(gap / scale)) if gap and scale else _MOST_DIGITS
        return Finding(CheckStatus.PASSED, min(digits, _MOST_DIGITS))
    return failure if gap > 30 * error + 10 * _SMALLEST_GAP * scale and error < 0.01 * scale else doubt


def located(point: Point, text: str) -> str:
    place = ", ".join(f"{symbol.name} = {value}" for symbol, value in point.items())
    return f"at {place}, {text}" if place else text


def _shown(value: Mpf) -> str:
    return "no value" if mpmath.isnan(value) else str(mpmath.nstr(value, 10))


def verdict(findings: Sequence[Finding], coverage: Coverage, method: str) -> Check:
    """Passed only if no point fails, half of them pass, and so does one in every case of the formula."""
    passed = {i for i, finding in enumerate(findings) if finding.status is CheckStatus.PASSED}
    for finding in findings:
        if finding.status is CheckStatus.FAILED:
            return Check(CheckStatus.FAILED, method, len(findings), detail=finding.detail)
    digits = min((findings[i].digits for i in passed), default=0)
    if passed and 2 * len(passed) >= len(findings) and all(case & passed for case in coverage.cases):
        return Check(CheckStatus.PASSED, method, len(passed), digits)
    reason = next((f.detail for f in findings if f.detail), "no point of the region was found")
    return Check(CheckStatus.INCONCLUSIVE, method, len(passed), digits, reason)
