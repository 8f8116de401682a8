"""Quantiles of any law that can be typed, from which samples are made."""

import numpy as np

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.models import Law
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.tables import Vector


def quantiles(law: Law, levels: np.ndarray, cells: int = 400_001) -> np.ndarray:
    """By inverting the distribution function on a grid of so many cells."""
    density = vectorise(law.density, [law.observation], careful=False)
    spans, masses = [], []
    for ((_, low, high),) in sorted(law.boxes, key=lambda box: box[0].low):
        edges = _grid(float(low), float(high), cells, discrete=law.discrete)
        places = edges[:-1] if law.discrete else (edges[:-1] + edges[1:]) / 2
        spans.append(np.stack([edges[:-1], np.diff(edges) * (not law.discrete)]))
        with np.errstate(all="ignore"):
            masses.append(np.nan_to_num(density(places) * np.diff(edges), posinf=0))
    (starts, widths), mass = np.hstack(spans), np.concatenate(masses)
    cumulative = mass.cumsum()
    if abs(cumulative[-1] - 1) > 1e-3:
        raise NumericalError("the law is too narrow or too spread out to be sampled")
    wanted = levels * cumulative[-1]
    cell = np.searchsorted(cumulative, wanted)
    return np.asarray(starts[cell] + widths[cell] * (1 - (cumulative[cell] - wanted) / mass[cell]))


def _grid(low: float, high: float, cells: int, *, discrete: bool) -> Vector:
    if discrete:
        first = max(low, -cells)
        return np.arange(first, min(high + 2, first + 2 * cells))
    t = np.linspace(-25, 25, cells)
    if np.isfinite(low) and np.isfinite(high):
        return np.asarray(low + (high - low) / (1 + np.exp(-t)))
    if np.isfinite(low) or np.isfinite(high):
        return np.asarray(low + np.exp(t) if np.isfinite(low) else high - np.exp(-t))
    return np.asarray(np.sinh(t))
