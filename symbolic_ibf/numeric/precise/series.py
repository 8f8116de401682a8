"""Sums to any precision.

A long range is shared, through a smooth step, between the terms near its ends and an integral over the rest.
By Poisson's summation formula the error falls like exp(-2 π² σ²) in the width σ of the step, however slowly
the series converges and wherever its mass lies.
"""

from collections.abc import Sequence
from itertools import pairwise

import mpmath

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.numeric.precise.panels import number, resolution
from symbolic_ibf.numeric.precise.quadrature import Integrand, Traits, integrate
from symbolic_ibf.numeric.precise.values import SLACK_BITS, Mpf, Value, exactly

_MOST_PLAIN_TERMS = 3000
_MOST_OSCILLATING_TERMS = 20_000


def add_up(
    term: Integrand,
    ends: tuple[Value, Value],
    places: Sequence[Value],
    bits: int,
    traits: Traits,
) -> tuple[Mpf, Mpf]:
    """The sum, and that of the absolute values. The arguments are those of `integrate`."""
    fine = resolution([*ends, *places], bits)
    with mpmath.workprec(fine):
        first, last = mpmath.ceil(number(ends[0], fine)), mpmath.floor(number(ends[1], fine))
        if mpmath.isnan(first) or mpmath.isnan(last):
            return mpmath.nan, mpmath.mpf(0)
        cuts = {mpmath.ceil(number(place, fine)) for place in places}
        if mpmath.isinf(first) and mpmath.isinf(last):
            cuts.add(mpmath.mpf(0))
        value = mass = mpmath.mpf(0)
        for start, stop in pairwise([first, *sorted(cut for cut in cuts if first < cut <= last), last + 1]):
            long = stop - start > _MOST_PLAIN_TERMS
            if long and traits.steady and _is_smooth(term, start, stop, bits):
                part, size = _smooth(term, start, stop - 1, bits, traits)
            elif stop - start <= _MOST_OSCILLATING_TERMS:
                part, size = _added([term(exactly(start + i), bits) for i in range(int(stop - start))])
            else:
                part, size = _oscillating(term, start, stop - 1, bits)
            value, mass = value + part, mass + size
        return value, mass if mpmath.isfinite(mass) else mpmath.mpf(0)


def _added(terms: list[Mpf]) -> tuple[Mpf, Mpf]:
    return sum(terms, mpmath.mpf(0)), sum(map(abs, terms), mpmath.mpf(0))


def _is_smooth(term: Integrand, start: Mpf, stop: Mpf, bits: int) -> bool:
    """(-a)^k has no value between the integers, and binomial(4, k) is 0 only at them."""
    index = start + _MOST_PLAIN_TERMS if mpmath.isfinite(start) else stop - _MOST_PLAIN_TERMS
    whole, between = (term(exactly(index - back), bits) for back in (1, 1.5))
    return not mpmath.isnan(between) and bool(whole or not between)


def _step(distance: Mpf, span: int, bits: int) -> Mpf:
    """Rises from 0 to 1, to so many bits, between a third of the span and its end."""
    z = (3 * distance / span - 2) * mpmath.sqrt(1.4 * bits)
    return 1 if distance >= span else 0 if 3 * distance <= span else Phi.mp(z)


def _smooth(term: Integrand, first: Mpf, last: Mpf, bits: int, traits: Traits) -> tuple[Mpf, Mpf]:
    span = bits
    sides = [(end, side) for end, side in ((first, 1), (last, -1)) if mpmath.isfinite(end)]
    with mpmath.workprec(bits):
        weights = [1 - _step(mpmath.mpf(i), span, bits) for i in range(span)]
    head, mass = _added(
        [term(exactly(end + side * i), bits) * w for end, side in sides for i, w in enumerate(weights)]
    )
    if not mpmath.isfinite(head):
        return head, mass

    def faded(x: Value, working: int) -> Mpf:
        place = number(x, working + traits.detail)
        return term(x, working) * _step(min(abs(place - end) for end, _ in sides), span, bits)

    ends = exactly(first + span // 3), exactly(last - span // 3)
    risen = [exactly(end + side * span) for end, side in sides]
    rest, size = integrate(faded, ends, risen, bits, traits, beside=mass)
    return head + rest, mass + size


def _oscillating(term: Integrand, first: Mpf, last: Mpf, bits: int) -> tuple[Mpf, Mpf]:
    """Fading the terms out smoothly makes the partial sums of an oscillating series converge fast."""
    end, side = (first, 1) if mpmath.isfinite(first) else (last, -1)
    terms: list[Mpf] = []
    previous, span = mpmath.nan, 2 * bits
    while span < _MOST_OSCILLATING_TERMS:
        terms += [term(exactly(end + side * i), bits) for i in range(len(terms), span)]
        value, mass = _added(terms)
        if not mpmath.isfinite(value):
            return value, mass
        tolerance = mpmath.ldexp(mass, SLACK_BITS - bits)
        late, early = (max(map(abs, part)) for part in (terms[span // 2 :], terms[span // 4 : span // 2]))
        if late <= tolerance / span and late <= early:
            return value, mass
        if late < 0.9 * early and mpmath.isinf(last - first):
            value = sum(t * (1 - _step(mpmath.mpf(i), span, bits)) for i, t in enumerate(terms))
            if abs(value - previous) <= tolerance:
                return value, mass
            previous = value
        span *= 2
    raise NumericalError("the series did not converge")
