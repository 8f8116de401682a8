"""Seeded quasi-Monte Carlo integration, for more dimensions than nested quadrature can afford."""

from collections.abc import Sequence

import numpy as np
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
_MOST_FITS = 12
_LEAST_EFFECTIVE_SHARE = 0.01
_MOST_LOST_SHARE = 0.01


def sampled_total(integrand: Expr, boxes: Sequence[Box], point: Point) -> Reading:
    """The error is the standard error over independent shifts of the points."""
    try:
        with np.errstate(all="ignore"):
            readings = [_Sampler(integrand, box, point).reading() for box in boxes]
    except NumericalError:
        return UNKNOWN
    return Reading(*map(sum, zip(*readings, strict=True)))


class _Sampler:
    """Draws from a t law, fitted to the integrand in coordinates that cover the whole space."""

    def __init__(self, integrand: Expr, box: Box, point: Point) -> None:
        self._variables = [limit[0] for limit in reversed(box)]
        self._known = [np.asarray(float(value)) for value in point.values()]
        self._integrand = Formula(integrand, [*point, *self._variables], inner=True)
        self._ends = [
            Formulas(limit[1:], [*point, *self._variables[:i]]) for i, limit in enumerate(reversed(box))
        ]
        self._count, self._multiplier = _SMALL_LATTICE if depth(integrand) else _LARGE_LATTICE
        self._generator = np.random.default_rng(0)
        self._centre, self._axes = np.zeros(len(box)), 2 * np.eye(len(box))

    def reading(self) -> Reading:
        settled = 0
        for _ in range(_MOST_FITS):
            settled += self._fit(*self._draw(1))
            if settled == 2:
                break
        _, terms = self._draw(_SHIFTS)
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

    def _draw(self, shifts: int) -> tuple[Array, Logs]:
        """Points in the unbounded coordinates, and the integrand there over their density."""
        size = len(self._variables)
        steps = np.array([pow(self._multiplier, i, self._count) for i in range(size)]) / self._count
        offsets = self._generator.random((size, shifts, 1))
        uniform = (offsets + steps[:, None, None] * np.arange(self._count)).reshape(size, -1) % 1
        z, log_density = _student(uniform)
        t = self._centre[:, None] + self._axes @ z
        weight = np.linalg.slogdet(self._axes)[1] - log_density.sum(axis=0)
        arrays, sign = list(self._known), np.ones(t.shape[1])
        for variable, ends, coordinate in zip(self._variables, self._ends, t, strict=True):
            low, high = (np.broadcast_to(end, t.shape[1]) for end in ends.at(arrays))
            if variable.is_integer:
                low, high = np.ceil(low), np.maximum(np.floor(high) + 1, np.ceil(low))
            panels = Panels(np.arange(len(low)), np.minimum(low, high), np.maximum(low, high))
            x, slope = (part[:, 0] for part in panels.place(coordinate[:, None]))
            arrays.append(np.floor(x) if variable.is_integer else x)
            weight, sign = weight + np.log(slope), sign * np.sign(high - low)
        found = self._integrand.weighed(arrays, 1e-5, Stake.alone(len(sign))).times(weight)
        return t, found._replace(sign=found.sign * sign)

    def _fit(self, t: Array, terms: Logs) -> bool:
        """Move the law towards the weighted points. True if they were enough to show where the mass is."""
        logs = np.where(terms.log < np.inf, terms.log, -np.inf)
        if logs.max() == -np.inf:
            self._axes = 2 * self._axes
            return False
        power = 1.0
        while _effective_share(power * logs) < 0.05 and power > 1e-12:
            power /= 2
        weights = np.exp(power * (logs - logs.max()))
        weights /= weights.sum()
        self._centre = t @ weights
        spread = (t - self._centre[:, None]) * np.sqrt(weights)
        self._axes = np.linalg.cholesky(spread @ spread.T + 1e-3 * self._axes @ self._axes.T)
        return power == 1


def _student(uniform: Array) -> tuple[Array, Array]:
    """Quantiles of the t law with 4 degrees of freedom, and its log density there."""
    root = np.sqrt(4 * uniform * (1 - uniform))
    z = 2 * np.sign(uniform - 0.5) * np.sqrt(np.maximum(np.cos(np.arccos(root) / 3) / root - 1, 0))
    return z, np.log(3 / 8) - 2.5 * np.log1p(z**2 / 4)


def _effective_share(logs: Array) -> float:
    weights = np.exp(logs - logs.max())
    return float(weights.sum() ** 2 / (weights**2).sum() / len(weights))
