"""A polyhedron as cells in which each coordinate lies between two affine functions of the later ones.

An affine function is a row of slopes and a constant. The polyhedron is where all its margins are positive.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from symbolic_ibf.marginals.arrays import Array

Cell = tuple[Array | None, ...]
"""The lower and the upper limit of each coordinate in turn; None where there is none."""

_ROUNDING = 1e-12
_FEW = 8


def cells(margins: Array) -> Iterator[Cell]:
    """Within a cell the same margins are the tightest, so that its limits have no kinks."""
    if margins.shape[1] == 1:
        if (margins > 0).all():
            yield ()
        return
    slope, rest = margins[:, 0], margins[:, 1:]
    floors, ceilings = (_envelope(rest[side] / abs(slope[side, None])) for side in (slope > 0, slope < 0))
    for (floor, on_floor), (ceiling, on_ceiling) in product(_each_least(floors), _each_least(ceilings)):
        room = [] if floor is None or ceiling is None else [_difference(ceiling, -floor)]
        for outer in cells(np.vstack([rest[slope == 0], on_floor, on_ceiling, *room])):
            yield (None if floor is None else -floor, ceiling, *outer)


def _each_least(functions: Array) -> list[tuple[Array | None, Array]]:
    """Each function, with the margins of the region where it is the least."""
    each = [(one, _difference(np.delete(functions, i, axis=0), one)) for i, one in enumerate(functions)]
    return [*each] or [(None, functions)]


def _envelope(functions: Array) -> Array:
    """Without most of the functions that are nowhere the least, and without parallel ones."""
    if len(functions) < 2:
        return functions
    functions = functions[np.lexsort(functions.T[::-1])]
    turns = _difference(functions[1:, :-1], functions[:-1, :-1]).any(axis=1)
    firsts = np.flatnonzero(np.concatenate([[True], turns]))
    functions = np.column_stack([functions[firsts, :-1], np.minimum.reduceat(functions[:, -1], firsts)])
    points = functions[:, np.ptp(functions, axis=0) > 0]
    if len(points) <= _FEW:
        return functions
    if points.shape[1] == 1:
        return functions[[0, -1]]
    from scipy.spatial import ConvexHull

    hull = ConvexHull((points - points.mean(axis=0)) / points.std(axis=0), qhull_options="QJ")
    return np.asarray(functions[hull.vertices])


def _difference(first: Array, second: Array) -> Array:
    """Zero where it is only rounding, which would leave slivers."""
    return np.where(abs(first - second) > _ROUNDING * abs(first), first - second, 0.0)
