"""Roots to any precision."""

from collections.abc import Callable, Iterator, Sequence

import mpmath

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.numeric.precise.panels import Panel, number, panels_between
from symbolic_ibf.numeric.precise.quadrature import Integrand
from symbolic_ibf.numeric.precise.values import SLACK_BITS, Mpf, Raw, Value, exactly

_START = 0.1372
_REACH = 700
_SEARCH_BITS = 40
_MOST_STEPS = 400
_ATTEMPTS = 4


def only_root(terms: Sequence[Integrand], low: Value, high: Value, bits: int) -> Raw:
    """Where the sum of the terms changes sign."""
    for attempt in range(_ATTEMPTS):
        working = bits + SLACK_BITS * (4**attempt // 2)
        with mpmath.workprec(working):
            for panel in panels_between(low, high, [], working):
                root = _confirmed_root(terms, panel, bits - SLACK_BITS, working)
                if root is not None:
                    return root._mpf_  # type: ignore[no-any-return]
    raise NumericalError("the root of an equation could not be found")


def _confirmed_root(terms: Sequence[Integrand], panel: Panel, wanted: int, bits: int) -> Mpf | None:
    """None if rounding hides the change of sign on either side of it."""

    def beyond_rounding(x: Value, working: int = bits) -> Mpf:
        values = [term(x, working) for term in terms]
        total = sum(values)
        return total if abs(total) >= mpmath.ldexp(max(map(abs, values)), SLACK_BITS - 8 - working) else 0

    bracket = next(_brackets(lambda t: beyond_rounding(panel.locate(t)[0], bits // 2 + 20), 2), None)
    if bracket is None:
        raise NumericalError("an equation has no root in its range")
    ends = sorted(number(panel.locate(t)[0], bits) for t in bracket)
    if ends[0] < 0 < ends[1] and not beyond_rounding(exactly(mpmath.mpf(0))):
        return mpmath.mpf(0)
    t = _refine(lambda t: beyond_rounding(panel.locate(t)[0]), *bracket, bits)
    root = number(panel.locate(t)[0], bits)
    below, above = (beyond_rounding(exactly(root + side * mpmath.ldexp(root, -wanted))) for side in (-1, 1))
    return root if below * above < 0 else None


def sign_changes(function: Integrand, low: Value, high: Value, bits: int) -> list[Value]:
    """All that a search of the range shows."""
    with mpmath.workprec(bits):
        low, high = sorted((low, high), key=lambda end: number(end, bits))
        return [
            x for panel in panels_between(low, high, [], bits) for x in _changes_in(function, panel, bits)
        ]


def _changes_in(function: Integrand, panel: Panel, bits: int) -> Iterator[Value]:
    for bracket in _brackets(lambda t: function(panel.locate(t)[0], _SEARCH_BITS), 8, reach=25):
        yield panel.locate(_refine(lambda t: function(panel.locate(t)[0], bits), *bracket, bits))[0]


def _brackets(function: Callable[[Mpf], Mpf], density: int, reach: int = _REACH) -> Iterator[tuple[Mpf, Mpf]]:
    """Intervals with a change of sign, from the middle outward."""
    start = mpmath.mpf(_START)
    middle = function(start)
    last = dict.fromkeys((-1, 1), (start, middle))
    distance = mpmath.mpf(0)
    while distance < reach and last:
        distance += max(1, distance) / density
        for side, (near, known) in list(last.items()):
            t = start + side * distance
            try:
                value = function(t)
            except NumericalError:
                del last[side]
                continue
            if value * known < 0:
                yield near, t
            if value and not mpmath.isnan(value):
                last[side] = (t, value)


def _refine(function: Callable[[Mpf], Mpf], a: Mpf, b: Mpf, bits: int) -> Mpf:
    """False position, with the Anderson-Björck scaling that keeps both ends moving."""
    at_a, at_b = function(a), function(b)
    width = abs(b - a)
    for step in range(1, _MOST_STEPS + bits):
        if not at_b or abs(b - a) <= mpmath.ldexp(max(abs(a), abs(b)), 4 - bits):
            break
        t = b - at_b * (b - a) / (at_b - at_a) if at_a != at_b else mpmath.nan
        if step % 4 == 0:
            t, width = t if abs(b - a) < width / 2 else mpmath.nan, abs(b - a)
        if not min(a, b) < t < max(a, b):
            t = (a + b) / 2
        value = function(t)
        if value * at_b < 0:
            a, at_a = b, at_b
        else:
            at_a *= 1 - value / at_b if value / at_b < 1 else 0.5
        b, at_b = t, value
    return b
