"""The logarithm of the integral of a sharply peaked function, such as a likelihood times a prior."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.numeric.fast.logs import EPSILON, Array, Logs, Stake
from symbolic_ibf.numeric.fast.panels import Panels
from symbolic_ibf.numeric.fast.quadrature import integrate

LogFunction = Callable[..., Array]
Bounds = Sequence[tuple[float, float]]

_MOST_CLIMBS = 60
_MOST_GRID_POINTS = 2_000_000
_MOST_REACH = 60
_BEND = 3.0
"""The grid is even for about this many standard deviations, and then spreads out."""
_MOST_NESTED = 3
_ACCEPTED_ERROR = 1e-3


def log_integral(
    log_f: LogFunction, bounds: Bounds, start: Sequence[float], tolerance: float = 1e-9
) -> tuple[float, float]:
    """log ∫ exp(log_f) over a box, and the error of that logarithm. It is inf for a divergent integral.

    `log_f` takes a 1-D array for each variable, and `start` lies near its peak. A smooth peak takes a grid
    shaped to it; anything else takes nested adaptive quadrature, at many times the cost.
    """
    with np.errstate(all="ignore"):
        unbounded = Unbounded(log_f, bounds)
        shape = climb(unbounded, unbounded.coordinates(start)) if len(bounds) > 1 else None
        found = _on_grid(unbounded, *shape, tolerance) if shape else None
        if found is None and len(bounds) <= _MOST_NESTED:
            rough = max(tolerance, 1e-5) if len(bounds) == _MOST_NESTED else tolerance
            total = _nested(log_f, bounds, start, [], rough, Stake.alone(1)).take(0)
            found = float(total.log), float(np.exp(total.error - total.log)) if np.isfinite(total.log) else 0.0
    if found is None or np.isnan(found[0]) or not found[1] < _ACCEPTED_ERROR:
        raise NumericalError("the quadrature did not converge")
    return found


class Unbounded:
    """A log integrand in coordinates that cover the whole space, with the Jacobian."""

    def __init__(self, log_f: LogFunction, bounds: Bounds) -> None:
        self._log_f = log_f
        low, high = np.array(bounds, dtype=float).T
        self._panels = Panels(np.arange(len(low)), low, high)

    def coordinates(self, point: Sequence[float]) -> Array:
        return np.nan_to_num(self._panels.coordinate(np.array(point, dtype=float)), posinf=20, neginf=-20)

    def __call__(self, t: Array) -> Array:
        """At points of shape (variables, n)."""
        x, slope = self._panels.place(t)
        logs = self._log_f(*x) + np.log(slope).sum(axis=0)
        return np.where(logs < np.inf, logs, -np.inf)


def climb(height: Callable[[Array], Array], top: Array) -> tuple[Array, Array] | None:
    """The peak, and a matrix whose columns are a standard deviation long; by Newton's method on differences."""
    size = len(top)
    unit, pairs = np.eye(size), list(combinations(range(size), 2))
    diagonals = np.array([unit[i] + unit[j] for i, j in pairs]).reshape(-1, size).T
    stencil = np.hstack([np.zeros((size, 1)), unit, -unit, diagonals, -diagonals]) / 2
    axes = unit / 16
    for _ in range(_MOST_CLIMBS):
        values = height(top[:, None] + axes @ stencil)
        if not np.isfinite(values).all():
            axes = axes / 8
            continue
        ahead, behind, across, back = np.split(values[1:] - values[0], np.cumsum([size, size, len(pairs)]))
        curvature = np.diag(-4 * (ahead + behind))
        for (i, j), bend in zip(pairs, -4 * (across + back), strict=True):
            curvature[i, j] = curvature[j, i] = (bend - curvature[i, i] - curvature[j, j]) / 2
        sizes, directions = np.linalg.eigh(curvature)
        rescale = directions / np.sqrt(np.maximum(np.abs(sizes), 1 / 16))
        axes, move = axes @ rescale, rescale.T @ (ahead - behind)
        if np.abs(move).max() < 0.3 and sizes.min() > 0.5 and sizes.max() < 2:
            return top, axes
        trials = top[:, None] + np.outer(axes @ move, [0, 1 / 64, 1 / 8, 1 / 2, 1, 2, 8])
        top = trials[:, height(trials).argmax()]
    return None


def _on_grid(height: Unbounded, top: Array, axes: Array, tolerance: float) -> tuple[float, float] | None:
    """The trapezoid rule, on ever finer grids that grow outward from the peak while it matters."""
    peak = float(height(top[:, None])[0])
    tolerance = max(tolerance, 16 * EPSILON * abs(peak))
    step, previous, change = 1.0, np.nan, np.inf
    while True:
        total = _flooded(height, top, axes, step, peak + np.log(tolerance) - 5, peak)
        if total is None:
            return None
        last, change, previous = change, abs(total - previous), total
        if change < tolerance:
            return peak + total + float(np.linalg.slogdet(axes)[1]), max(change, tolerance / 16)
        if change > last / 3:
            return None
        step /= 1.4


def _flooded(height: Unbounded, top: Array, axes: Array, step: float, floor: float, peak: float) -> float | None:
    """The log of the sum over the grid points that are joined to the peak by points above the floor."""
    size = len(top)
    half = int(_MOST_REACH / step / size) + 1
    shape = (2 * half + 1,) * size
    if np.prod(shape, dtype=float) > 50 * _MOST_GRID_POINTS:
        return None
    seen = np.zeros(np.prod(shape), dtype=bool)
    strides = (2 * half + 1) ** np.arange(size)
    front, total, count = np.array([half * strides.sum()]), 0.0, 0
    while front.size:
        seen[front], count = True, count + front.size
        index = np.array(np.unravel_index(front, shape)) - half
        u = index * step / _BEND
        logs = height(top[:, None] + axes @ (_BEND * np.sinh(u))) + np.log(np.cosh(u)).sum(axis=0)
        alive = logs > floor
        if count > _MOST_GRID_POINTS or np.abs(index[:, alive]).max(initial=0) == half:
            return None
        total += np.exp(logs - peak).sum()
        front = np.unique(front[alive, None] + np.append(strides, -strides))
        front = front[~seen[front]]
    return float(np.log(total) + size * np.log(step))


def _nested(
    log_f: LogFunction, bounds: Bounds, start: Sequence[float], outer: list[Array], tolerance: float, stake: Stake
) -> Logs:
    """Over the variables after the outer ones, for each of their values."""

    def integrand(rows: Array, x: Array, within: Stake | None) -> Logs:
        known = [*(np.repeat(column[rows], x.shape[1]) for column in outer), x.ravel()]
        if len(known) < len(bounds):
            found = _nested(log_f, bounds, start, known, tolerance / 4, within or Stake.alone(x.size))
        else:
            logs = np.broadcast_to(log_f(*known), x.size)
            found = Logs(np.ones(x.size), logs, logs + np.log(EPSILON * np.fmin(4 + np.abs(logs), 1e300)), logs)
        return found.map(lambda part: part.reshape(x.shape))

    edges = np.tile([*bounds[len(outer)], start[len(outer)]], (len(stake.group), 1)).astype(float)
    return integrate(integrand, edges, tolerance, stake)
