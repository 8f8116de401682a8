"""Quadrature to any precision: a survey finds the mass and the tails, then the trapezoid rule converges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import mpmath

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.numeric.precise.panels import Panel, number, panels_between, resolution
from symbolic_ibf.numeric.precise.values import SLACK_BITS, Mpf, OutOfRangeError, Value

Integrand = Callable[[Value, int], Mpf]
_Term = Callable[[Mpf, int], Mpf | None]

_SURVEY_BITS = 30
_OFF_CENTRE = 35 / 256  # keeps the survey off round numbers, where a formula may be singular
_THOROUGH_REACH = 60
_RELIABLE_REACH = 1000
_FURTHEST_STEP = 400
_RESOLVED_DROP = 50
_MOST_ZOOMS = 600
_LIGHT_TAIL = 14
_BROAD = 64
_LEVEL = 1e-7
_PROMPT_POWER = 8
_MOST_NODES_PER_BIT = 120


class Traits(NamedTuple):
    """What is known of an integrand, or of the terms of a series."""

    detail: int
    """The bits of its constants, which bound how far out its behaviour can change."""
    thorough: bool
    """Whether to look far beyond where it seems to have died."""
    steady: bool
    """Whether it is free of oscillation. If not, it is never found divergent."""
    nested: bool
    """Whether it is one of several integrals inside one another."""
    latest_turn: Callable[[Value | None], int]
    """The bits of the parts of its formula at an end, None if infinite. They too can put off a turn."""
    prompt: bool = False
    """Whether its tails take their final form where x passes a small power of its constants."""


class _NotFiniteError(Exception):
    """The integral over a panel is infinite or undefined."""

    def __init__(self, value: Mpf) -> None:
        self.value = value


@dataclass(frozen=True)
class _Hill:
    """A stretch of t that holds one peak."""

    start: Mpf
    peak: Mpf
    stop: Mpf
    width: Mpf
    mass: Mpf


def integrate(
    function: Integrand,
    ends: tuple[Value, Value],
    places: Sequence[Value],
    bits: int,
    traits: Traits,
    beside: Mpf = 0,
) -> tuple[Mpf, Mpf]:
    """The integral, and that of its absolute value, to which (with `beside`) the error is relative."""
    start, stop = (number(end, resolution(ends, bits)) for end in ends)
    if mpmath.isnan(start) or mpmath.isnan(stop):
        return mpmath.nan, mpmath.mpf(0)
    with mpmath.workprec(bits):
        low, high = ends if start <= stop else ends[::-1]
        rules = [_Rule(function, panel, bits, traits) for panel in panels_between(low, high, places, bits)]
        value, mass = _over(rules, beside)
        return value if start <= stop else -value, mass


def _over(rules: list["_Rule"], beside: Mpf) -> tuple[Mpf, Mpf]:
    hills, unbounded = [], []
    for rule in rules:
        try:
            hills.append(rule.survey(beside))
        except _NotFiniteError as error:
            unbounded.append(error.value)
    if unbounded:
        return sum(unbounded), mpmath.mpf(0)
    value = mass = mpmath.mpf(0)
    for rule, hill in sorted(zip(rules, hills, strict=True), key=lambda pair: -pair[1].mass):
        if hill.mass > rule.tolerance * (mass + beside) / 1024:
            part, size = rule.total(hill, mass + beside)
            value, mass = value + part, mass + size
    return value, mass


def _holds_up(t: Mpf, step: Mpf, sizes: list[Mpf]) -> bool:
    """Whether, far out, the integrand in t climbs steeply or is level, as it is for 1/x."""
    rise = mpmath.log(sizes[-1] / sizes[-2])
    return bool(abs(t) > _RELIABLE_REACH and (rise > step / 100 or abs(rise) < _LEVEL))


class _Rule:
    """The integral over one panel."""

    def __init__(self, function: Integrand, panel: Panel, bits: int, traits: Traits) -> None:
        self._function, self._panel, self._bits = function, panel, bits
        self._detail, self._thorough, self._steady, self._nested, self._latest_turn, self._prompt = traits
        self.tolerance = mpmath.ldexp(1, SLACK_BITS - bits)
        self._seen: dict[Mpf, Mpf] = {}
        self._laws: dict[int, tuple[Mpf, Mpf] | None] = {}

    def _at(self, t: Mpf, bits: int) -> Mpf:
        end = self._panel.low if t < 0 else self._panel.high
        edge = _RELIABLE_REACH + self._bits + 3 * self._detail
        if abs(t) > 3 * edge and end and end.at(bits)[1]:
            law = self._power_law(edge if t > 0 else -edge)
            if law:
                with mpmath.extraprec(mpmath.mag(t)):
                    return law[0] * mpmath.exp(law[1] * (abs(t) - edge))
        return self._computed(t, bits)

    def _power_law(self, edge: int) -> tuple[Mpf, Mpf] | None:
        """The value there and the rate in t, if beyond it the integrand is a power of the distance.

        Telling x from an end other than 0 takes |t| bits, and (1 - x)^(-0.99999999) has mass at t = 10^9.
        """
        if edge not in self._laws:
            bits = 2 * self._bits + 3 * self._detail + 100
            with mpmath.workprec(bits):
                a, b, c = (self._computed(mpmath.mpf(edge * i), bits) for i in (1, 2, 3))
                straight = a * b > 0 and abs(a * c / b**2 - 1) < mpmath.ldexp(1, 2 * SLACK_BITS - bits)
                self._laws[edge] = (a, mpmath.log(b / a) / abs(edge)) if straight else None
        return self._laws[edge]

    def _computed(self, t: Mpf, bits: int) -> Mpf:
        x, slope = self._panel.locate(t)
        return self._function(x, bits) * slope

    def _look(self, t: Mpf, *, after_rise: bool = False) -> Mpf:
        value = self._at(t, _SURVEY_BITS + SLACK_BITS // 2)
        if abs(t) > _RELIABLE_REACH and (not mpmath.isfinite(value) or (after_rise and not value)):
            raise OutOfRangeError("the integrand cannot be computed far enough into its tail")
        if not mpmath.isfinite(value):
            raise _NotFiniteError(value)
        self._seen[t] = abs(value)
        return value

    def survey(self, beside: Mpf) -> _Hill:
        self._look(mpmath.mpf(_OFF_CENTRE))
        limits = []
        walks = [self._walk(side, beside) for side in (-1, 1)]
        while walks:  # in step, so that neither side is judged before the other's mass is seen
            for walk in list(walks):
                try:
                    if next(walk, None) is None:
                        walks.remove(walk)
                except _NotFiniteError as error:
                    limits.append(error.value)
        if limits:
            raise _NotFiniteError(sum(limits))
        return self._hill(beside)

    def _negligible(self, beside: Mpf) -> Mpf:
        return max(beside, *self._seen.values()) * self.tolerance / 256

    def _walk(self, side: int, beside: Mpf) -> Iterator[bool]:
        """Step outward until the integrand has died away, or is seen not to."""
        t = mpmath.mpf(_OFF_CENTRE)
        sizes, value, dead = [self._seen[t]], mpmath.mpf(0), False
        for _ in range(_FURTHEST_STEP):
            step = max(1, abs(t) / 2)
            t += side * step
            rising = self._steady and len(sizes) > 2 and sizes[-1] > 0.999 * sizes[-2] > 0.998 * sizes[-3]
            try:
                value = self._look(t, after_rise=rising)
            except NumericalError as error:
                if dead:
                    return
                if rising and (isinstance(error, OutOfRangeError) or _holds_up(t, step, sizes)):
                    break
                raise
            sizes.append(abs(value))
            dead = sizes[-1] <= 0.999 * sizes[-2] and sizes[-1] * abs(t) <= self._negligible(beside)
            searching = self._thorough or not self._negligible(beside)
            if dead and not (searching and abs(t) < _THOROUGH_REACH):
                return
            if rising and sizes[-1] > 0.999 * sizes[-2] and self._never_falls(t, step, sizes):
                break
            yield True
        else:
            # Only a power of log x can fall this slowly, and 1/(x log x) is the last to diverge.
            if not self._steady or sizes[-1] * 1.5 < sizes[-2] * 0.999999:
                raise NumericalError("a tail falls too slowly to be integrated")
        raise _NotFiniteError(mpmath.sign(value) * mpmath.inf)

    def _never_falls(self, t: Mpf, step: Mpf, sizes: list[Mpf]) -> bool:
        end = self._panel.low if t < 0 else self._panel.high
        return self._has_settled(t, step, sizes) and bool(abs(t) > 2 * self._latest_turn(end) + _PROMPT_POWER)

    def _has_settled(self, t: Mpf, step: Mpf, sizes: list[Mpf]) -> bool:
        """The mean of a lognormal law comes from t = σ², so constants can delay a fall that long."""
        delay = 2 * self._detail + 10
        if mpmath.mag(t) > delay:
            return True
        if self._prompt and abs(t) > _THOROUGH_REACH + _PROMPT_POWER * self._detail:
            return bool(sizes[-1] > (1 - _LEVEL) * sizes[-2])
        old, new = mpmath.log(sizes[-2] / sizes[-3]) * 1.5 / step, mpmath.log(sizes[-1] / sizes[-2]) / step
        slack = mpmath.ldexp(1, -delay) - mpmath.ldexp(1 + abs(new), -_SURVEY_BITS)
        return bool(abs(t) > 2 * _THOROUGH_REACH + 3 * self._detail and min(new, new - old) > -slack)

    def _hill(self, beside: Mpf) -> _Hill:
        ts = sorted(self._seen)
        sizes = [self._seen[t] for t in ts]
        peaks = [
            self._zoom(*ts[i - 1 : i + 2])
            for i in range(1, len(ts) - 1)
            if sizes[i - 1] < sizes[i] >= sizes[i + 1]
        ]
        if not peaks:
            return _Hill(ts[0], ts[sizes.index(max(sizes))], ts[-1], mpmath.mpf(1), max(sizes))
        peak, width = max(peaks, key=lambda found: self._seen[found[0]] * found[1])
        mass = self._seen[peak] * width
        negligible = max(mass, beside) * self.tolerance / 256
        if any(w < 0.01 and t != peak and self._seen[t] * w > negligible for t, w in peaks):
            raise NumericalError("the integrand has several narrow peaks that could not be separated")
        ts = sorted(self._seen)
        alive = [i for i, t in enumerate(ts) if self._seen[t] * (1 + abs(t)) > negligible or t == peak]
        start = self._foot(ts[alive[0]], ts[max(alive[0] - 1, 0)], width, negligible)
        stop = self._foot(ts[alive[-1]], ts[min(alive[-1] + 1, len(ts) - 1)], width, negligible)
        if start < 0 < stop and 1 < width >= abs(peak) / _BROAD:
            # The stretch about 0 resolves a peak as broad as it is far, and also the turn near 0.
            peak, width = mpmath.mpf(0), mpmath.mpf(1)
        return _Hill(start, peak, stop, width, mass)

    def _foot(self, alive: Mpf, dead: Mpf, width: Mpf, negligible: Mpf) -> Mpf:
        """A point not far beyond where the integrand dies, which tells a light tail from a heavy one."""
        for _ in range(2):
            if abs(dead - alive) > 3 * width and self._steady:
                t = (alive + dead) / 2
                is_dead = abs(self._look(t)) * (1 + abs(t)) <= negligible
                alive, dead = (alive, t) if is_dead else (t, dead)
        return dead

    def _zoom(self, left: Mpf, middle: Mpf, right: Mpf) -> tuple[Mpf, Mpf]:
        """The top of a peak, and its width."""
        seen = self._seen
        for step in range(_MOST_ZOOMS):
            if min(seen[left], seen[right]) * _RESOLVED_DROP > seen[middle]:
                return middle, min((right - left) / 2, max(1, abs(middle) / _BROAD))
            on_left = seen[left] < seen[right]
            if max(seen[left], seen[right]) * _RESOLVED_DROP < seen[middle]:
                on_left = middle - left > right - middle
            with mpmath.extraprec(step):
                t = (middle + (left if on_left else right)) / 2
                self._look(t)
            if seen[t] > seen[middle]:
                left, middle, right = (left, t, middle) if on_left else (middle, t, right)
            else:
                left, right = (t, right) if on_left else (left, t)
        raise NumericalError("the integrand has a spike or a jump that could not be resolved")

    def total(self, hill: _Hill, beside: Mpf) -> tuple[Mpf, Mpf]:
        with mpmath.extraprec(max(0, mpmath.mag((1 + abs(hill.peak)) / hill.width))):
            return self._trapezoids(self._stretched(hill), max(beside, hill.mass / 16))

    def _stretched(self, hill: _Hill) -> _Term:
        """The integrand in a variable in which both tails fall doubly exponentially; None beyond them."""
        left, right = (abs(end - hill.peak) > _LIGHT_TAIL * hill.width for end in (hill.start, hill.stop))

        def term(u: Mpf, bits: int) -> Mpf | None:
            growth = mpmath.exp(u)
            up, down = growth / 4 if right else 0, 1 / (4 * growth) if left else 0
            t = hill.peak + hill.width * (u + up - down)
            if not hill.start <= t <= hill.stop:
                return None
            value = self._at(t, bits) * hill.width * (1 + up + down)
            if not mpmath.isfinite(value):
                raise NumericalError("the integrand is not finite inside its range")
            return value

        return term

    def _trapezoids(self, term: _Term, scale: Mpf) -> tuple[Mpf, Mpf]:
        step, bits = mpmath.mpf(1), self._bits + 4
        values = {}
        for side in (-1, 1):
            for i in count(max(side, 0), side):
                value = term(mpmath.mpf(i), bits)
                values[i] = value or mpmath.mpf(0)
                if value is None and i:
                    break
        first, terms = min(values), [values[i] for i in sorted(values)]
        total, changes = mpmath.fsum(terms), []
        while len(terms) < _MOST_NODES_PER_BIT * self._bits:
            step /= 2
            finer = [terms[0]]
            for i in range(1, len(terms)):
                near = max(abs(terms[i - 1]), abs(terms[i]))
                finer += [self._between(term, first + (2 * i - 1) * step, near, scale), terms[i]]
            terms, previous = finer, total
            total, mass = step * mpmath.fsum(terms), step * mpmath.fsum(terms, absolute=True)
            changes.append(abs(total - previous) / max(mass, scale))
            if self._has_converged(changes):
                return total, mass
        raise NumericalError("the quadrature did not converge")

    def _between(self, term: _Term, u: Mpf, near: Mpf, scale: Mpf) -> Mpf:
        """A term whose neighbours are of size `near`. If it is small too, fewer bits will do."""
        bits = self._bits + 4
        spared = min(mpmath.mag(scale) - mpmath.mag(near) - 2, bits - _SURVEY_BITS) if near else 0
        if spared > 0 and abs(value := term(u, bits - spared) or mpmath.mpf(0)) <= 4 * near:
            return value
        return term(u, bits) or mpmath.mpf(0)

    def _has_converged(self, changes: list[Mpf]) -> bool:
        if len(changes) < 2:
            return False
        if changes[-1] <= self.tolerance:
            return True
        # Each halving doubles the digits. Nested integrals cannot afford the halving that would confirm it.
        doubling = changes[-1] < changes[-2] ** 1.7 and changes[-2] < 1e-3
        return self._nested and doubling and changes[-1] ** 1.5 <= self.tolerance
