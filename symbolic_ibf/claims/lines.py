"""Minimise over a region in double precision, along lines that are searched at every scale at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy import Symbol

from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.fast.formula import Formulas
from symbolic_ibf.numeric.fast.logs import Array

Objective = Callable[[Array], Array]
"""Takes one row for each symbol and one column for each point."""


class Effort(NamedTuple):
    distances: Array
    dips: int
    """How many of the local minima on a line are followed up."""
    zooms: int
    zoom_points: int
    rounds: int


THOROUGH = Effort(10.0 ** np.r_[-300, -100, -40, -20:20.1:0.25, 40, 100, 300], 4, 5, 33, 8)
SPARING = Effort(10.0 ** np.r_[-9:9.1:0.5], 1, 4, 9, 2)
NEARBY = Effort(10.0 ** np.r_[-3:2.6:0.5], 1, 4, 9, 2)
_LARGEST_INTEGER = 1e15
_PROGRESS = 1e-9


class LineSearch:
    """Powell's method from several starts at once. Points are rows."""

    def __init__(self, objective: Objective, symbols: Sequence[Symbol], region: Region, effort: Effort):
        self._objective, self._effort = objective, effort
        self._whole = np.array([bool(s.is_integer) for s in symbols])
        self._inside = Formulas([sp.Piecewise((1, region.condition), (0, True))], symbols)
        self._steps = np.r_[-effort.distances[::-1], 0, effort.distances]

    def lowest(self, points: Array, moving: Sequence[int]) -> tuple[Array, Array]:
        """Where each start ends, if only these coordinates move, and the values there."""
        moves: list[Array] = []
        with np.errstate(all="ignore"):
            values, swept = self._values(points), points
            for _ in range(self._effort.rounds):
                before = values
                for axis in moving:
                    points, values = self._along(self._axis(points, axis), points, values)
                if len(moving) > 1:
                    # Sweeps end on the floor of a valley, which may be straight in the logarithms instead.
                    moves, ratio, swept = [*moves, points - swept][-len(moving) :], points / swept, points
                    for move in reversed(moves):
                        points, values = self._along(points[:, None] + self._ray(move), points, values)
                    line = points[:, None] * np.exp(self._ray(np.log(ratio)))
                    points, values = self._along(line, points, values)
                if not np.any(values < before - _PROGRESS * np.abs(values)):
                    break
        return points, values

    def _ray(self, direction: Array) -> Array:
        return np.asarray(self._steps[:, None] * np.where(np.isfinite(direction), direction, 0)[:, None])

    def _axis(self, points: Array, axis: int) -> Array:
        """At every distance from the point, and from 0."""
        near = points[:, axis, None] + self._steps
        places = np.sort(np.hstack([near, np.broadcast_to(self._steps, near.shape)]))
        line = np.repeat(points[:, None], places.shape[1], axis=1)
        line[:, :, axis] = places
        return line

    def _along(self, lines: Array, points: Array, values: Array) -> tuple[Array, Array]:
        """The lowest point on each line. Of several as low, the nearest to where the search stands."""
        rows, effort = np.arange(len(points))[:, None], self._effort
        heights = self._values(lines)
        padded = np.pad(heights, ((0, 0), (1, 1)), constant_values=np.inf)
        is_dip = (heights <= padded[:, :-2]) & (heights <= padded[:, 2:])
        is_dip &= (heights < padded[:, :-2]) | (heights < padded[:, 2:])
        dips = _ranked(lines, np.where(is_dip, heights, np.inf), points)[:, : effort.dips]
        seen = [(points[:, None], values[:, None]), (lines, heights)]
        low, high = (lines[rows, _distinct(lines, dips, side)] for side in (-1, 1))
        for _ in range(effort.zooms):
            grid = np.linspace(low, high, effort.zoom_points, axis=2)
            heights = self._values(grid)
            seen.append((grid.reshape(len(points), -1, points.shape[1]), heights.reshape(len(points), -1)))
            best = heights.argmin(axis=2)
            low, high = (
                grid[rows, np.arange(effort.dips), np.clip(best + side, 0, effort.zoom_points - 1)]
                for side in (-1, 1)
            )
        places, heights = (np.concatenate(parts, axis=1) for parts in zip(*seen, strict=True))
        chosen = rows[:, 0], _ranked(places, heights, points)[:, 0]
        return self._rounded(places[chosen]), heights[chosen]

    def _rounded(self, points: Array) -> Array:
        return np.where(self._whole, np.clip(np.rint(points), -_LARGEST_INTEGER, _LARGEST_INTEGER), points)

    def _values(self, points: Array) -> Array:
        """Infinite outside the region, and where there is no value."""
        columns = self._rounded(points).reshape(-1, points.shape[-1]).T
        inside = (self._inside.at(columns)[0] == 1) & np.isfinite(columns).all(axis=0)
        values = np.full(columns.shape[1], np.inf)
        if inside.any():
            values[inside] = self._objective(columns[:, inside])
        return np.where(np.isnan(values), np.inf, values).reshape(points.shape[:-1])


def _ranked(places: Array, heights: Array, points: Array) -> Array:
    return np.lexsort((np.abs(places - points[:, None]).sum(axis=2), heights))


def _distinct(lines: Array, dips: Array, side: int) -> Array:
    """The nearest place to one side of each dip, past those that are the same but for rounding."""
    there = np.take_along_axis(lines, dips[:, :, None], axis=1)[:, :, None]
    differs = (np.abs(lines[:, None] - there) > 1e-14 * np.abs(there)).any(axis=3)
    places = np.arange(lines.shape[1])
    ahead = np.where(differs & (side * (places - dips[:, :, None]) > 0), side * places, len(places))
    return np.where(ahead.min(axis=2) < len(places), side * ahead.min(axis=2), dips)
