"""Seeded quasi-Monte Carlo integration, for more dimensions than nested quadrature can afford."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp
from sympy import Expr

from symbolic_ibf.checking.coverage import Point
from symbolic_ibf.checking.readings import UNKNOWN, Reading, from_logs
from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.region import Box
from symbolic_ibf.numeric.fast.formula import Formula, Formulas
from symbolic_ibf.numeric.fast.logs import Array, Logs, Stake, totals
from symbolic_ibf.numeric.fast.panels import Panels
from symbolic_ibf.numeric.landmarks import depth

_SHIFTS = 8
_LARGE_LATTICE, _SMALL_LATTICE = (8191, 3788), (1021, 467)
"""Korobov's (points, multiplier), with the least worst-case errors in 2 to 6 dimensions."""
_MOST_FITS = 24
_BINS, _REBINNINGS = 32, 5
_GOOD_ERROR = 1e-3
_LEAST_EFFECTIVE_SHARE = 0.01
_MOST_LOST_SHARE = 0.01


def sampled_total(integrand: Expr, boxes: Sequence[Box], point: Point) -> Reading:
    """The error is the standard error over independent shifts of the points."""
    try:
        with np.errstate(all="ignore"):
            readings = [_best_reading(integrand, box, point) for box in boxes]
    except NumericalError:
        return UNKNOWN
    return Reading(*map(sum, zip(*readings, strict=True)))


def _best_reading(integrand: Expr, box: Box, point: Point) -> Reading:
    """The first that is good, or else the best."""
    best = UNKNOWN
    for reading in _Sampler(integrand, box, point).readings():
        best = min(best, reading, key=lambda found: found.error / (found.scale or 1))
        if best.error <= _GOOD_ERROR * best.scale:
            break
    return best


class _Sampler:
    """Draws from a t law, fitted to the integrand in coordinates that cover the whole space."""

    def __init__(self, integrand: Expr, box: Box, point: Point) -> None:
        self._variables = [limit[0] for limit in reversed(box)]
        self._lines = np.array(
            [limit[1:] == (-sp.oo, sp.oo) and not limit[0].is_integer for limit in reversed(box)]
        )
        self._expr = integrand
        self._known = [np.asarray(float(value)) for value in point.values()]
        self._integrand = Formula(integrand, [*point, *self._variables], inner=True)
        self._ends = [
            Formulas(limit[1:], [*point, *self._variables[:i]]) for i, limit in enumerate(reversed(box))
        ]
        self._count, self._multiplier = _SMALL_LATTICE if depth(integrand) else _LARGE_LATTICE
        self._generator = np.random.default_rng(0)
        self._centre: Array = np.zeros(len(box))
        self._axes: Array = 2 * np.eye(len(box))

        self._origins, self._units = np.zeros(len(box)), np.ones(len(box))
        """Of the variables that run over the whole line."""
        self._bins = np.tile(np.linspace(0, 1, _BINS + 1), (len(box), 1))
        """For each axis, the quantiles of the t law between which equally many points fall."""

    def readings(self) -> Iterator[Reading]:
        """With a law that fits ever more closely."""
        self._settle()
        yield self._reading()
        if depth(self._expr):
            return  # too costly to go on
        if self._lines.any():
            self._centre_lines()
            self._settle()
            yield self._reading()
        for _ in range(_REBINNINGS):
            self._rebin()
        yield self._reading()

    def _settle(self) -> None:
        settled = 0
        for _ in range(_MOST_FITS // (2 if depth(self._expr) else 1)):
            settled += self._fit(*self._draw(1)[1:])
            if settled == 2:
                break

    def _centre_lines(self) -> None:
        """Stretch each line about the middle of its mass, and not about 0."""
        _, t, terms = self._draw(1)
        low, middle, high = np.quantile(
            np.sinh(t), [0.05, 0.5, 0.95], axis=1, weights=_tempered(terms)[0], method="inverted_cdf"
        )
        self._origins, self._units = np.where(self._lines, middle, 0), np.where(self._lines, high - low, 1)
        self._centre, self._axes = (
            np.where(self._lines, 0, self._centre),
            np.diag(np.where(self._lines, 0.3, 2)),
        )

    def _rebin(self) -> None:
        """Give each bin of each axis an equal share of the mass, as Lepage's VEGAS does."""
        uniform, _, terms = self._draw(2)
        weights = _tempered(terms)[0]
        for edges, row in zip(self._bins, uniform, strict=True):
            mass = np.bincount((row * _BINS).astype(int), weights, _BINS) + 0.1 / _BINS
            edges[:] = np.interp(np.linspace(0, mass.sum(), _BINS + 1), np.cumsum([0, *mass]), edges)

    def _reading(self) -> Reading:
        _, _, terms = self._draw(_SHIFTS)
        lost = ~(terms.log < np.inf)
        terms = Logs(np.where(lost, 0, terms.sign), *(np.where(lost, -np.inf, part) for part in terms[1:]))
        if lost.mean() > _MOST_LOST_SHARE or not _effective_share(terms.log) > _LEAST_EFFECTIVE_SHARE:
            return UNKNOWN
        each = totals(terms, np.arange(len(lost)) // self._count, _SHIFTS)
        top = each.mass.max()
        values = each.times(-top).value
        error = values.std(ddof=1) / np.sqrt(_SHIFTS) + lost.mean() * np.abs(values).mean()
        logs = np.log([abs(values.mean()), error, 1]) + top - np.log(self._count)
        return from_logs(float(np.sign(values.mean())), *logs.tolist())

    def _draw(self, shifts: int) -> tuple[Array, Array, Logs]:
        """Points of the unit cube, their unbounded coordinates, and the integrand over their density."""
        size = len(self._variables)
        steps = np.array([pow(self._multiplier, i, self._count) for i in range(size)]) / self._count
        offsets = self._generator.random((size, shifts, 1))
        uniform = (offsets + steps[:, None, None] * np.arange(self._count)).reshape(size, -1) % 1
        bins, within = np.divmod(uniform * _BINS, 1)
        starts, widths = (
            np.take_along_axis(a, bins.astype(int), 1) for a in (self._bins, np.diff(self._bins))
        )
        z, log_density = _student(starts + within * widths)
        log_density -= np.log(widths * _BINS)
        t = self._centre[:, None] + self._axes @ z
        weight = np.linalg.slogdet(self._axes)[1] + np.log(self._units).sum() - log_density.sum(axis=0)
        arrays, sign = list(self._known), np.ones(t.shape[1])
        for i, (variable, ends, coordinate) in enumerate(zip(self._variables, self._ends, t, strict=True)):
            low, high = (np.broadcast_to(end, t.shape[1]) for end in ends.at(arrays))
            if variable.is_integer:
                low, high = np.ceil(low), np.maximum(np.floor(high) + 1, np.ceil(low))
            panels = Panels(np.arange(len(low)), np.minimum(low, high), np.maximum(low, high))
            x, slope = (part[:, 0] for part in panels.place(coordinate[:, None]))
            x = self._origins[i] + self._units[i] * x
            arrays.append(np.floor(x) if variable.is_integer else x)
            weight, sign = weight + np.log(slope), sign * np.sign(high - low)
        found = self._integrand.weighed(arrays, 1e-5, Stake.alone(len(sign))).times(weight)
        return uniform, t, found._replace(sign=found.sign * sign)

    def _fit(self, t: Array, terms: Logs) -> bool:
        """Move the law towards the weighted points. True if they were enough to show where the mass is."""
        if not np.isfinite(terms.log).any():
            self._axes = 2 * self._axes
            return False
        weights, power = _tempered(terms)
        self._centre = t @ weights
        spread = (t - self._centre[:, None]) * np.sqrt(weights)
        self._axes = np.linalg.cholesky(spread @ spread.T + 1e-3 * self._axes @ self._axes.T)
        return power == 1


def _tempered(terms: Logs) -> tuple[Array, float]:
    """Weights that sum to 1, and the power to which they were raised so that enough of them count."""
    logs, power = np.where(np.isfinite(terms.log), terms.log, -1e300), 1.0
    while _effective_share(power * logs) < 0.05 and power > 1e-12:
        power /= 2
    weights = np.exp(power * (logs - logs.max()))
    return weights / weights.sum(), power


def _student(uniform: Array) -> tuple[Array, Array]:
    """Quantiles of the t law with 4 degrees of freedom, and its log density there."""
    root = np.sqrt(4 * uniform * (1 - uniform))
    z = 2 * np.sign(uniform - 0.5) * np.sqrt(np.maximum(np.cos(np.arccos(root) / 3) / root - 1, 0))
    return z, np.log(3 / 8) - 2.5 * np.log1p(z**2 / 4)


def _effective_share(logs: Array) -> float:
    weights = np.exp(logs - logs.max())
    return float(weights.sum() ** 2 / (weights**2).sum() / len(weights))
