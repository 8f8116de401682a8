"""Clarke's codelength sample size: how few points give nearly the same kernel density estimate."""

from dataclasses import dataclass

import numpy as np

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.tables import Vector

MOST_ROWS = 10_000  # at the default tolerance, the time grows as the square of the rows
DEFAULT_BITS = 0.5  # over the whole sample

_STEPS = 16  # of the grid, to a bandwidth
_MARGIN = 8  # bandwidths beyond the extreme observations
_REACH = 12  # bandwidths, beyond which a kernel is lost in rounding beside a nearer one
_CHUNK = 64
_WATCHED = 128
_CURVE_POINTS = 40
_MOST_KERNELS = 15 * 10**8


@dataclass(frozen=True)
class Codelength:
    size: int
    bandwidth: float
    tolerance: float
    """In bits for each observation."""
    curve: dict[int, float]
    """The distortion at some numbers of points."""


def codelength_size(sample: Vector, tolerance: float | None = None) -> Codelength:
    """The least m for which m quantiles distort the kernel estimate by at most the tolerance."""
    n = len(sample)
    if tolerance is None and n > MOST_ROWS:
        raise NumericalError(f"beyond {MOST_ROWS:,} rows it is sought only if --distortion is given")
    tolerance = DEFAULT_BITS / n if tolerance is None else tolerance
    if np.ptp(sample) == 0:
        return Codelength(1, 0.0, tolerance, {1: 0.0})
    low, high = np.quantile(sample, [0.25, 0.75], method="hazen")
    bandwidth = 0.9 * min(sample.std(ddof=1), (high - low) / 1.34 or np.inf) * n**-0.2
    distortion = _Distortion(np.sort(sample - sample.min()) / bandwidth)
    size = next(m for m in range(1, n + 1) if m == n or distortion.is_within(m, tolerance))
    shown = np.geomspace(1, min(n - 1, max(4 * size, 20)), _CURVE_POINTS).round().astype(int)
    curve = {int(m): distortion.at(m) for m in np.union1d(shown, [size])}
    return Codelength(size, float(bandwidth), tolerance, curve)


class _Distortion:
    """Relative entropies between kernel estimates of a sorted sample that starts at 0 and has bandwidth 1."""

    def __init__(self, sample: Vector) -> None:
        if sample[-1] > 1e12:
            raise NumericalError("the sample's range is too wide for its bandwidth")
        self.sample, self.ranks, self.kernels = sample, np.arange(len(sample)) + 0.5, 0
        # Far from every observation the density is 0, so those parts of the grid are left out.
        units = np.unique(np.unique(np.floor(sample))[:, None] + np.arange(-_REACH, _REACH + 1))
        grid = (units[:, None] + np.arange(_STEPS) / _STEPS).ravel()
        self.grid = grid[(grid >= -_MARGIN) & (grid <= sample[-1] + _MARGIN)]
        self.log_density = self._log_estimate(self.grid, sample)
        self.watched = np.arange(0)

    def at(self, m: int) -> float:
        gap = self.log_density - self._log_estimate(self.grid, self._quantiles(m))
        return max(float(np.exp(self.log_density) @ gap / (_STEPS * np.log(2))), 0.0)

    def is_within(self, m: int, tolerance: float) -> bool:
        """Most m already fail on the few grid points that mattered most the last time."""
        if self.kernels > _MOST_KERNELS:
            raise NumericalError(f"the search was stopped at its limit; the size is at least {m:,}")
        if self._shares(m, self.watched).sum() > tolerance * (1 + 1e-6):
            return False
        shares = self._shares(m, np.arange(len(self.grid)))
        self.watched = np.sort(np.argsort(shares)[-_WATCHED:])
        return shares.sum() <= tolerance * (1 + 1e-6) and self.at(m) <= tolerance

    def _shares(self, m: int, where: np.ndarray) -> Vector:
        """h log(h/g) - h + g, whose sum over the whole grid is at most the distortion."""
        log_h, log_g = self.log_density[where], self._log_estimate(self.grid[where], self._quantiles(m))
        return np.asarray((np.exp(log_h) * (log_h - log_g - 1) + np.exp(log_g)) / (_STEPS * np.log(2)))

    def _quantiles(self, m: int) -> Vector:
        return np.interp((np.arange(m) + 0.5) * len(self.sample) / m, self.ranks, self.sample)

    def _log_estimate(self, points: Vector, centres: Vector) -> Vector:
        """Both are sorted, so a run of neighbouring points needs only a run of the centres."""
        logs = np.empty(len(points))
        starts = np.union1d(np.arange(0, len(points), _CHUNK), np.flatnonzero(np.diff(points) > _REACH) + 1)
        for start, end in zip(starts, [*starts[1:], len(points)], strict=False):
            run = points[start:end]
            before, after = np.searchsorted(centres, run[[0, -1]])
            low, high = centres[max(before - 1, 0)], centres[min(after, len(centres) - 1)]
            near = centres[slice(*np.searchsorted(centres, [low - _REACH, high + _REACH]))]
            exponents = -((run[:, None] - near) ** 2) / 2
            top = exponents.max(axis=1)
            logs[start:end] = top + np.log(np.exp(np.maximum(exponents - top[:, None], -100)).sum(axis=1))
            self.kernels += exponents.size
        return np.asarray(logs - np.log(len(centres) * np.sqrt(2 * np.pi)))
