"""Intervals between landmarks, each stretched over a short range of u.

With t = sinh u, the distance from an end is exp(t), so singular ends and heavy tails die away quickly.
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from symbolic_ibf.numeric.fast.logs import Array, epsilon

_FURTHEST = (230.0, 920.0)
"""Of t, in doubles and in a wider type, which must hold the cube of exp(t)."""
_NEAREST = (4096, 128)
"""Likewise, how near to an end a point may lie, in units of its last place."""
_SAME_PLACE = 2.0**-30


@dataclass(frozen=True)
class Panels:
    row: Array
    low: Array
    high: Array

    @classmethod
    def between(cls, low: Array, high: Array, places: Array) -> "Panels":
        """For each row, those from low to high, cut at the places (rows, n) that lie between."""
        margin = _SAME_PLACE * np.abs(places)
        inside = (places - margin > low[:, None]) & (places + margin < high[:, None])
        cuts = np.sort(np.where(inside, places, high[:, None]), axis=1)
        for i in range(1, cuts.shape[1]):
            same = cuts[:, i] - cuts[:, i - 1] < _SAME_PLACE * np.abs(cuts[:, i - 1])
            cuts[same, i] = cuts[same, i - 1]
        edges = np.column_stack([low, cuts, high])
        row, column = np.nonzero(edges[:, :-1] < edges[:, 1:])
        return cls(row, edges[row, column], edges[row, column + 1])

    def take(self, index: Any) -> "Panels":
        return Panels(self.row[index], self.low[index], self.high[index])

    @property
    def _unit(self) -> Array:
        """The width, or for a half-line a length that is not lost beside its end."""
        width = self.high - self.low
        end = np.minimum(np.abs(self.low), np.abs(self.high))
        return np.where(np.isfinite(width), width, np.where(np.isfinite(end), np.maximum(1, 1e-6 * end), 1))

    def reach(self) -> tuple[Array, Array]:
        """The least and the greatest u whose points can be told from the ends."""
        is_wide = epsilon(self.low) < sys.float_info.epsilon
        nearest, furthest = _NEAREST[is_wide], _FURTHEST[is_wide]
        gaps = (
            np.where(np.isfinite(end), np.abs(end) * nearest * epsilon(end), 0)
            for end in (self.low, self.high)
        )
        below, above = (np.arcsinh(np.clip(np.log(self._unit / gap), 6, furthest)) for gap in gaps)
        return -below, above

    def locate(self, u: Array) -> tuple[Array, Array]:
        """The points x for u of shape (panels, n), and log dx/du."""
        growth = np.exp(u)
        t = (growth - 1 / growth) / 2
        x, slope = self.place(t)
        return x, np.log(slope * (growth - t))

    def place(self, t: Array) -> tuple[Array, Array]:
        """The points x for t of shape (panels, n), and dx/dt."""
        kinds = 2 * np.isfinite(self.low) + np.isfinite(self.high)
        x, slope = np.empty_like(t), np.empty_like(t)
        low, high, unit = self.low[:, None], self.high[:, None], self._unit[:, None]
        for kind, place in enumerate((_on_line, _below, _above, _within)):
            chosen = np.flatnonzero(kinds == kind)
            if chosen.size:
                x[chosen], slope[chosen] = place(t[chosen], low[chosen], high[chosen], unit[chosen])
        return x, slope


def _on_line(t: Array, low: Array, high: Array, unit: Array) -> tuple[Array, Array]:
    return np.sinh(t), np.cosh(t)


def _below(t: Array, low: Array, high: Array, unit: Array) -> tuple[Array, Array]:
    distance = unit * np.exp(-t)
    return high - distance, distance


def _above(t: Array, low: Array, high: Array, unit: Array) -> tuple[Array, Array]:
    distance = unit * np.exp(t)
    return low + distance, distance


def _within(t: Array, low: Array, high: Array, unit: Array) -> tuple[Array, Array]:
    share = 1 / (1 + np.exp(np.abs(t)))
    distance = unit * share
    return np.where(t < 0, low + distance, high - distance), distance * (1 - share)
