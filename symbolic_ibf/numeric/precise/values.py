"""Numbers that can be had to any precision, and the raising of precision after cancellation."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mpmath import libmp

from symbolic_ibf.core.errors import NumericalError

Raw = tuple[int, int, int, int]
"""mpmath's (sign, mantissa, exponent, bits), whose arithmetic takes its precision as an argument."""
Mpf = Any

SPARE_BITS = 5
"""What one operation may lose before it is done again at a higher precision."""
MOST_BITS = 1 << 16
SLACK_BITS = 20
"""An integral, a sum or a root is found to this many bits fewer than its terms."""


class OutOfRangeError(NumericalError):
    """A number is too large for even its logarithm to be worked with."""


class Value(NamedTuple):
    """The value of a symbol."""

    at: Callable[[int], Raw]
    """The number, to so many bits."""
    detail: int
    """The bits that it takes to tell this number from a simpler one near it."""


def exactly(number: Mpf) -> Value:
    raw = number._mpf_
    return Value(lambda _: raw, abs(magnitude(raw)) + raw[3] if raw[1] else 0)


def shifted(anchor: Value, distance: Mpf) -> Value:
    """A point so near a singularity that rounding it once and for all might land on it."""
    raw = distance._mpf_
    return Value(lambda bits: libmp.mpf_add(anchor.at(bits), raw, bits), anchor.detail + abs(magnitude(raw)))


def magnitude(raw: Raw) -> int:
    """About log2 of a finite number other than zero."""
    return raw[2] + raw[3]


def is_finite(raw: Raw) -> bool:
    return bool(raw[1]) or raw == libmp.fzero


def despite_cancellation(
    compute: Callable[[int], tuple[Raw, int | None]],
    bits: int,
    depth_of_zero: Callable[[], int],
    noise: int = 0,
) -> Raw:
    """Repeat `compute`, which gives a value and the magnitude of what was cancelled, until enough is left.

    A value that is still lost in rounding `depth_of_zero()` bits below its terms is zero.
    """
    working = bits
    while True:
        value, size = compute(working)
        if size is None or not is_finite(value):
            return value
        lost = size - magnitude(value) if value[1] else working
        if working - lost >= bits - SPARE_BITS:
            return value
        if lost < working - noise - 2 * SPARE_BITS:
            working = bits + lost + SPARE_BITS
        elif working >= (enough := bits + depth_of_zero()):
            return libmp.fzero  # type: ignore[no-any-return]
        else:
            working = min(4 * working, enough)
        if working > MOST_BITS:
            raise NumericalError(f"its terms cancel to more than {libmp.prec_to_dps(MOST_BITS)} digits")
