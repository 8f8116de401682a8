"""Where each of many integrands has its peak, and the peak's shape, without derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations

import numpy as np

from symbolic_ibf.marginals.arrays import Array, Indices

LogIntegrand = Callable[[Indices, Array], Array]
"""Given b integrands' numbers and m points of d coordinates for each, (b, m, d), gives the logs, (b, m)."""

_MOST_ROUNDS = 120
_FARTHEST = 1e40
_SHOULDER = 0.5  # how far the log of a normal density falls in one standard deviation
_FOOT = 1000  # rounding errors so far below the peak do it no harm
_DIFFERENCE_STEP = 0.1
_ALONG_A_RAY = np.arange(-4, 33) / 8
_TINY_STEPS = 1e-5 * np.sqrt(np.arange(48))  # uneven, so that rounding errors fall into no pattern
_BEARABLE_NOISE = 0.002


def _ladder(exponents: range) -> Array:
    rungs = 2.0 ** np.array(exponents)
    return np.concatenate([[0.0], rungs, -rungs])


_WIDE, _NEAR = _ladder(range(-42, 43, 3)), _ladder(range(-8, 9, 1))


class State(IntEnum):
    CLIMBING = 0
    FOUND = 1
    UNBOUNDED = 2
    """The mass does not fall off within the reach of double precision."""
    LOST = 3


@dataclass(frozen=True)
class Peaks:
    """Near its peak, integrand i at centre[i] + z @ frame[i] is roughly a standard normal density in z."""

    owner: Indices
    centre: Array
    frame: Array
    height: Array
    state: Indices

    def __getitem__(self, chosen: Indices) -> "Peaks":
        return Peaks(*(part[chosen] for part in vars(self).values()))

    def joined(self, other: "Peaks") -> "Peaks":
        return Peaks(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def log_volume(self) -> Array:
        volume: Array = np.linalg.slogdet(self.frame).logabsdet
        return volume

    @property
    def log_mass(self) -> Array:
        """Laplace's approximation."""
        mass: Array = self.height + self.log_volume + self.centre.shape[1] * np.log(2 * np.pi) / 2
        return mass

    def around(self, integrand: LogIntegrand, z: Array) -> Array:
        """The integrands at the points z, (m, d) or (b, m, d), of their frames."""
        return _heights(integrand, self.owner, self.centre[:, None, :] + z @ self.frame)


def climb(integrand: LogIntegrand, owner: Indices, starts: Array) -> Peaks:
    """Search along each axis of a frame in turn, then turn the frame by the curvature, until it settles.

    The frames end up triangular: an axis moves its own coordinate and the later ones. With scales before
    locations, the funnel in which a location spreads as its scale grows then lies along the axes.
    """
    count, dimension = starts.shape
    frames = np.tile(np.eye(dimension), (count, 1, 1))
    peaks = Peaks(owner, starts.copy(), frames, np.full(count, -np.inf), np.zeros(count, np.intp))
    _search_axes(integrand, peaks, _WIDE)
    most_mass = peaks.log_mass
    peaks.state[np.isinf(peaks.height)] = State.LOST
    for _ in range(_MOST_ROUNDS):
        active = np.flatnonzero(peaks.state == State.CLIMBING)
        if not active.size:
            break
        part = peaks[active]
        _improve(integrand, part, most_mass[active])
        most_mass[active] = np.fmax(most_mass[active], part.log_mass)
        for whole, piece in zip(vars(peaks).values(), vars(part).values(), strict=True):
            whole[active] = piece
    peaks.state[peaks.state == State.CLIMBING] = State.LOST
    settled = np.flatnonzero(peaks.state == State.FOUND)
    for only_seem in (_cut_short, _made_by_rounding):
        peaks.state[settled[only_seem(integrand, peaks[settled])]] = State.UNBOUNDED
    found = peaks.state == State.FOUND
    peaks.frame[found] = np.linalg.qr(peaks.frame[found], mode="r")
    return peaks


def _heights(integrand: LogIntegrand, owner: Indices, points: Array) -> Array:
    """A pole, or a point where the formula overflows, adds nothing to an integral."""
    values = integrand(owner, points)
    return np.where(np.isfinite(values), values, -np.inf)


def _improve(integrand: LogIntegrand, peaks: Peaks, most_mass: Array) -> None:
    height, volume = peaks.height.copy(), peaks.log_volume
    _search(integrand, peaks, _turn_frame(integrand, peaks), _NEAR)
    _search_axes(integrand, peaks, _NEAR)
    peaks.state[(abs(peaks.height - height) < 0.05) & (abs(peaks.log_volume - volume) < 0.4)] = State.FOUND
    escaped = _beyond_precision(integrand, peaks, peaks.height - height)
    # A peak that narrows faster than it rises is an integrable pole, and its integral is not infinite.
    peaks.state[escaped] = np.where(peaks.log_mass > most_mass - 10, State.UNBOUNDED, State.LOST)[escaped]


def _search_axes(integrand: LogIntegrand, peaks: Peaks, ladder: Array) -> None:
    for axis, unit in enumerate(np.eye(peaks.centre.shape[1])):
        peaks.frame[:, axis] *= _search(integrand, peaks, peaks.frame[:, axis], ladder)[:, None]
        fall = peaks.height - peaks.around(integrand, np.outer([1.5, -1.5], unit)).mean(axis=1)
        width = 1.5 / np.sqrt(2 * np.clip(np.nan_to_num(fall), 0.3, 2.5))
        peaks.frame[:, axis] *= width[:, None]


def _search(integrand: LogIntegrand, peaks: Peaks, direction: Array, ladder: Array) -> Array:
    """Move to the highest rung along each line. Gives the rough width there, in units of the direction."""
    points = peaks.centre[:, None, :] + ladder[:, None] * direction[:, None, :]
    values = _heights(integrand, peaks.owner, points)
    best = (values + 1e-9 * (abs(ladder) == ladder.max())).argmax(axis=1)  # a plateau is followed outwards
    each = np.arange(best.size)
    peaks.centre[:], peaks.height[:] = points[each, best], values[each, best]
    level = np.where(values >= peaks.height[:, None] - _SHOULDER, ladder - ladder[best, None], 0.0)
    ahead, behind = level.max(axis=1), -level.min(axis=1)
    # From beside a cliff the shape cannot be seen, so step back from it.
    lopsided = np.flatnonzero(np.maximum(ahead, behind) > 8 * np.minimum(ahead, behind))
    middle = peaks.centre[lopsided] + ((ahead - behind)[:, None] * direction)[lopsided] / 3
    height = _heights(integrand, peaks.owner[lopsided], middle[:, None, :])[:, 0]
    stands = height > peaks.height[lopsided] - _SHOULDER
    peaks.centre[lopsided[stands]], peaks.height[lopsided[stands]] = middle[stands], height[stands]
    width: Array = np.max([ahead, behind, np.maximum(abs(ladder[best]), ladder[1]) / 8], axis=0)
    return width


def _turn_frame(integrand: LogIntegrand, peaks: Peaks) -> Array:
    """Turn each frame to the axes of the curvature. Gives Newton's step."""
    dimension = peaks.centre.shape[1]
    axes, pairs = np.eye(dimension), list(combinations(range(dimension), 2))
    steps = _DIFFERENCE_STEP * np.vstack([axes, *(axes[i] + axes[j] for i, j in pairs)])
    ahead, behind = np.split(peaks.around(integrand, np.vstack([steps, -steps])), 2, axis=1)
    bends = (2 * peaks.height[:, None] - ahead - behind) / _DIFFERENCE_STEP**2
    slope = (ahead - behind)[:, :dimension] / (2 * _DIFFERENCE_STEP)
    curvature = bends[:, :dimension, None] * axes
    for place, (i, j) in enumerate(pairs, dimension):
        curvature[:, i, j] = curvature[:, j, i] = (bends[:, place] - bends[:, i] - bends[:, j]) / 2
    broken = ~np.isfinite(bends).all(axis=1)
    curvature[broken], slope[broken] = axes, 0.0
    sizes, directions = np.linalg.eigh(curvature)
    turn = directions.swapaxes(1, 2) / np.sqrt(np.clip(abs(sizes), 1e-4, 1e4))[:, :, None]
    peaks.frame[:] = turn @ peaks.frame
    step: Array = np.einsum("bij,bj,bik->bk", turn, slope, peaks.frame)
    return step


def _cut_short(integrand: LogIntegrand, peaks: Peaks) -> Indices:
    """Which peaks are level up to a point where the formula breaks down, and so only seem to end."""
    count, dimension = peaks.centre.shape
    rays = np.vstack([np.eye(dimension), -np.eye(dimension)])
    z = (rays[:, None, :] * _ALONG_A_RAY[:, None]).reshape(-1, dimension)
    values = integrand(peaks.owner, peaks.centre[:, None, :] + z @ peaks.frame)
    values = values.reshape(count, len(rays), _ALONG_A_RAY.size)
    # The last values before a breakdown are noisy, so the slope is taken a little further back.
    earlier, early, last, broken = values[..., :-5], values[..., 1:-4], values[..., 4:-1], values[..., 5:]
    is_level = (abs(early - earlier) < 1e-3) & (abs(last - early) < _SHOULDER)
    is_high = early > peaks.height[:, None, None] - 10
    return np.flatnonzero((is_level & is_high & ~(broken < np.inf)).any(axis=(1, 2)))


def _made_by_rounding(integrand: LogIntegrand, peaks: Peaks) -> Indices:
    """Which peaks are rounding errors far out on a ridge. A true one is smooth, but for a jump or two."""
    slant = np.cos(np.arange(peaks.centre.shape[1]))
    jumps = abs(np.diff(peaks.around(integrand, np.outer(_TINY_STEPS, slant)), axis=1))
    return np.flatnonzero((jumps > _BEARABLE_NOISE + 1e-13 * abs(peaks.height[:, None])).sum(axis=1) > 2)


def _beyond_precision(integrand: LogIntegrand, peaks: Peaks, gain: Array) -> Indices:
    """Which peaks have grown so far, or become so narrow, that rounding decides the integrand's value."""
    dimension = peaks.centre.shape[1]
    points = peaks.centre[:, None, :] + np.vstack([np.zeros(dimension), np.eye(dimension) / 4]) @ peaks.frame
    nudged = points * (1 + 2e-15 * np.cos(2.0 * np.arange(dimension)))
    heights = _heights(integrand, peaks.owner, points)
    noise = abs(_heights(integrand, peaks.owner, nudged) - heights)
    noise[heights < peaks.height[:, None] - _FOOT] = 0.0
    bearable = _BEARABLE_NOISE + gain / 100 + 1e-13 * abs(peaks.height)
    is_far = ~(abs(points).max(axis=(1, 2)) < _FARTHEST) | (peaks.log_volume < -np.log(_FARTHEST) * dimension)
    return np.flatnonzero(is_far | (np.nan_to_num(noise, posinf=0.0).max(axis=1) > bearable))
