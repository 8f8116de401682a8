"""An interval between two landmarks, stretched over the whole line."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import mpmath
from mpmath import libmp

from symbolic_ibf.numeric.precise.values import Mpf, Value, exactly, shifted

_MOST_BITS_APART = 2048


@dataclass(frozen=True)
class Panel:
    """With t as its coordinate, a singular end or a heavy tail decays like an exponential of t."""

    low: Value | None
    high: Value | None
    width: Mpf = None

    def locate(self, t: Mpf) -> tuple[Value, Mpf]:
        """The point x(t), and dx/dt."""
        if self.low and self.high:
            share = 1 / (1 + mpmath.exp(abs(t)))
            distance = self.width * share
            x = shifted(self.low, distance) if t < 0 else shifted(self.high, -distance)
            return x, distance * (1 - share)
        if self.low:
            distance = mpmath.exp(t)
            return shifted(self.low, distance), distance
        if self.high:
            distance = mpmath.exp(-t)
            return shifted(self.high, -distance), distance
        return exactly(mpmath.sinh(t)), mpmath.cosh(t)


def number(value: Value, bits: int) -> Mpf:
    return mpmath.mp.make_mpf(libmp.mpf_pos(value.at(bits + 10), bits, "n"))


def resolution(values: Sequence[Value], bits: int) -> int:
    """The precision at which the differences of these values have so many bits."""
    return bits + min(2 * max(value.detail for value in values), _MOST_BITS_APART)


def panels_between(low: Value, high: Value, places: Sequence[Value], bits: int) -> list[Panel]:
    """Those from low up to high, cut at the places that lie between."""
    bits = resolution([low, high, *places], bits)
    start, stop = number(low, bits), number(high, bits)
    inside = {x: place for place in places if start < (x := number(place, bits)) < stop}
    edges = [(start, low), *((x, inside[x]) for x in sorted(inside)), (stop, high)]
    return [
        Panel(left if mpmath.isfinite(a) else None, right if mpmath.isfinite(b) else None, b - a)
        for (a, left), (b, right) in pairwise(edges)
        if a < b
    ]
