"""What an integrand does on its way to the faces at which its coordinates are clipped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from symbolic_ibf.marginals.arrays import Array, Indices
from symbolic_ibf.marginals.peaks import LogIntegrand, Peaks, State

Faces = Callable[[Indices, Array], Array]
"""Given b integrands' numbers and a point for each, gives each coordinate's two ends, (2, b, d)."""

NEGLIGIBLE = 30  # in logs
SPACING = 4.0
"""Between the sections at a face."""

_NEAR = 8  # widths of a peak
_CLEARANCE = 10  # nearer to a face than this, rounding begins to show
_LONGEST = 1e9
_BASES = (0, 1, -1, 5, -5, 15)
_SHARES = np.array([1e-8, 0.03, 0.3, 1])
_STRAIGHT, _ROUNDING, _MODEST = 1e-6, 1e-13, 1e6


def has_endless_line(
    integrand: LogIntegrand, faces: Faces, owner: Indices, offset: Array
) -> NDArray[np.bool_]:
    """Whether the log integrand is linear from face to face along an axis or a diagonal, wherever tried.

    It then fails to fall at one end. So it is where the rows leave a parameter with an improper prior out
    of the likelihood, or hold two only in their product or ratio.
    """
    axes = np.eye(offset.size)
    lines = [*axes, *(a + side * b for a, b in combinations(axes, 2) for side in (1, -1))]
    bases = [np.tile(base + offset * (abs(base) + 1e-3), (owner.size, 1)) for base in _BASES]
    rooms = [np.maximum(abs(faces(owner, base) - base) - _CLEARANCE, 0) for base in bases]
    found = np.zeros(owner.size, bool)
    for line in lines:
        left, is_seen = np.flatnonzero(~found), np.zeros(owner.size, bool)
        for base, room in zip(bases, rooms, strict=True):
            if left.size:
                is_straight, is_bent = _along(integrand, owner[left], base[left], line, room[:, left])
                is_seen[left] |= is_straight
                left = left[~is_bent]
        found[left] = is_seen[left]
    return found


def _along(
    integrand: LogIntegrand, owner: Indices, base: Array, line: Array, room: Array
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether the log is straight, and whether it is bent. If it is huge or nowhere finite it is neither."""
    back, ahead = np.where(line > 0, room, room[::-1])[:, :, line != 0].min(axis=2, initial=_LONGEST)
    t = np.hstack([-np.outer(back, _SHARES[::-1]), np.outer(ahead, _SHARES)])
    logs = integrand(owner, base[:, None, :] + t[:, :, None] * line)
    middle = np.s_[:, _SHARES.size, None]
    slope = (logs[:, -1:] - logs[:, :1]) / (t[:, -1:] - t[:, :1])
    gaps = abs(logs - logs[middle] - slope * (t - t[middle]))
    fits = (gaps < _STRAIGHT + _ROUNDING * (abs(t) + abs(logs))).all(axis=1)
    is_telling = (abs(logs[middle][:, 0]) < _MODEST) & (np.minimum(back, ahead) > _CLEARANCE)
    return fits & is_telling, ~fits & np.isfinite(logs).any(axis=1) & (back + ahead > 0)


@dataclass(frozen=True)
class Sections:
    """Integrands with one coordinate held: for each owner two inside a face, one on it and one beyond."""

    integrand: LogIntegrand
    owner: Indices
    end: int
    """0 for the lower face, and 1 for the upper."""
    axis: int
    points: Array
    """A point of each section, near its peak."""

    @property
    def starts(self) -> Array:
        return np.delete(self.points, self.axis, axis=1)[:, None, :]

    def __call__(self, which: Indices, u: Array) -> Array:
        whole = np.insert(u, self.axis, self.points[which, self.axis, None], axis=2)
        return self.integrand(self.owner[which % self.owner.size], whole)


@dataclass(frozen=True)
class Sloped:
    """Integrands that fall at given slopes beyond some faces. The arrays are (2, integrands, d)."""

    integrand: LogIntegrand
    ends: Array
    slopes: Array

    @classmethod
    def nowhere(cls, integrand: LogIntegrand, count: int, dimension: int) -> "Sloped":
        ends = np.multiply.outer([-np.inf, np.inf], np.ones((count, dimension)))
        return cls(integrand, ends, np.zeros(ends.shape))

    @property
    def is_changed(self) -> NDArray[np.bool_]:
        return np.asarray(self.slopes.any(axis=(0, 2)))

    def add(self, sections: Sections, slopes: Array) -> None:
        """Where a slope is nan, the integrand stays as it is."""
        chosen = np.flatnonzero(~np.isnan(slopes))
        place = sections.end, sections.owner[chosen], sections.axis
        self.ends[place] = sections.points[2 * sections.owner.size + chosen, sections.axis]
        self.slopes[place] = slopes[chosen]

    def __call__(self, owner: Indices, u: Array) -> Array:
        clipped = np.clip(u, *self.ends[:, owner, None])
        fall = np.where(u < clipped, *self.slopes[:, owner, None]) * abs(u - clipped)
        return np.asarray(self.integrand(owner, clipped) + fall.sum(axis=2))


def sections_at_faces(integrand: LogIntegrand, faces: Faces, peaks: Peaks) -> Iterator[Sections]:
    """At each face, for the integrands with a peak that may reach it, or a climb that ran through it."""
    if not peaks.owner.size:
        return
    ends, spread = faces(peaks.owner, peaks.centre), peaks.frame.swapaxes(1, 2) @ peaks.frame
    is_found, has_run = peaks.state == State.FOUND, peaks.state == State.UNBOUNDED
    for end, axis in np.ndindex(2, peaks.centre.shape[1]):
        side, way = 2 * end - 1, ends[end, :, axis] - peaks.centre[:, axis]
        if not np.isfinite(way).any():
            continue
        variance = spread[:, axis, axis]
        crest = peaks.centre + np.where(is_found[:, None], (way / variance)[:, None] * spread[:, axis], 0)
        crest[:, axis] = ends[end, :, axis]
        is_high = integrand(peaks.owner, crest[:, None, :])[:, 0] > peaks.height - NEGLIGIBLE
        is_near = is_high | (side * way < _NEAR * np.sqrt(variance))
        reaching = np.flatnonzero((is_found & is_near) | (has_run & (side * way < 0)))
        owner, first = np.unique(peaks.owner[reaching], return_index=True)
        if owner.size:
            step = side * SPACING * np.eye(crest.shape[1])[axis]
            points = np.vstack([crest[reaching[first]] + place * step for place in (-2, -1, 0, 1)])
            yield Sections(integrand, owner, end, axis, points)
