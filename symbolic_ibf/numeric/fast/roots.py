"""Many roots at once."""

import numpy as np

from symbolic_ibf.numeric.fast.logs import Array, Integrand, Logs, epsilon
from symbolic_ibf.numeric.fast.panels import Panels

_RUNGS = 24
_MOST_STEPS = 120


def only_root(function: Integrand, low: Array, high: Array) -> Logs:
    """For each row, where the function changes sign between low and high; nan if it is not seen to."""
    panels = Panels(np.arange(len(low)), low, high)
    a, b = _bracket(function, panels)
    u = _refine(function, panels, a, b)
    root = panels.locate(u[:, None])[0][:, 0]
    # The error is the least of a few distances across which the sign surely changes.
    distances = np.outer(epsilon(root) + np.abs(root), epsilon(root) * 100.0 ** np.arange(1, 6))
    signs = _sure_signs(function(panels.row, root[:, None] + np.hstack([-distances, distances]), None))
    changes = np.prod(np.split(signs, 2, axis=1), axis=0) < 0
    log = np.log(np.abs(root))
    return Logs(np.sign(root), log, np.log(np.where(changes, distances, np.inf).min(axis=1)), log)


def _sure_signs(found: Logs) -> Array:
    return np.where((found.error < found.log) | (found.log == np.inf), found.sign, 0)


def _bracket(function: Integrand, panels: Panels) -> tuple[Array, Array]:
    """The neighbouring rungs nearest the middle between which the sign changes."""
    first, last = panels.reach()
    u = first[:, None] + (last - first)[:, None] * np.linspace(0, 1, _RUNGS)
    signs = _sure_signs(function(panels.row, panels.locate(u)[0], None))
    previous = np.maximum.accumulate(np.where(signs != 0, np.arange(_RUNGS), 0), axis=1)[:, :-1]
    changes = signs[:, 1:] * np.take_along_axis(signs, previous, axis=1) < 0
    chosen = np.where(changes, np.abs(u[:, 1:]), np.inf).argmin(axis=1)
    missing = np.where(changes.any(axis=1), 0, np.nan)
    return u[panels.row, previous[panels.row, chosen]] + missing, u[panels.row, chosen + 1] + missing


def _refine(function: Integrand, panels: Panels, a: Array, b: Array) -> Array:
    """False position by the Illinois rule, with a halving now and then."""

    def value(rows: Array, u: Array) -> Array:
        found = function(rows, panels.take(rows).locate(u[:, None])[0], None)
        return np.asarray(found.value * (found.error < found.log))[:, 0]

    at_a, at_b = value(panels.row, a), value(panels.row, b)
    for step in range(_MOST_STEPS):
        rows = np.flatnonzero((np.abs(b - a) > 2 * epsilon(b) * np.abs(b)) & (at_b != 0))
        if not rows.size:
            break
        share = at_b[rows] / (at_b[rows] - at_a[rows])
        share = np.where((share > 0) & (share < 1) & (step % 5 != 0), share, 0.5)
        u = b[rows] + share * (a[rows] - b[rows])
        new = value(rows, u)
        crossed = np.sign(new) != np.sign(at_b[rows])
        a[rows], at_a[rows] = (
            np.where(crossed, b[rows], a[rows]),
            np.where(crossed, at_b[rows], at_a[rows] / 2),
        )
        b[rows], at_b[rows] = u, new
    return b
