"""Scans over a change point or a frequency, in which a likelihood has too many peaks for a few starts."""

from collections.abc import Iterator

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from symbolic_ibf.fitting.irregularity import kinks
from symbolic_ibf.fitting.likelihood import Likelihood
from symbolic_ibf.fitting.rows import in_rows
from symbolic_ibf.fitting.search import standardiser, typical_changes
from symbolic_ibf.fitting.space import Space
from symbolic_ibf.tables import Vector

_MOST_TERMS = 4_000_000  # rows times places
_FREQUENCIES = 500
_NEWTON_STEPS = 8


def best_places(likelihood: Likelihood, space: Space, theta: Vector) -> Iterator[Vector]:
    """For each such parameter in turn, the highest of its places, with the other parameters fitted there."""
    for index, places in _places(likelihood, space):
        others = np.arange(likelihood.size) != index
        some = places[:: 1 + places.size * likelihood.table.n // _MOST_TERMS]
        points = (_fitted(likelihood, space, np.where(others, theta, place), others) for place in some)
        theta = max([theta, *filter(space.contains, points)], key=likelihood.value)
        yield theta


def _places(likelihood: Likelihood, space: Space) -> Iterator[tuple[int, Vector]]:
    model, table = likelihood.model, likelihood.table
    waves = sp.Tuple(*model.density.atoms(sp.sin, sp.cos))
    for index, parameter in enumerate(model.parameters):
        if waves.has(parameter) and np.isfinite(space.high[index] - space.low[index]):
            yield index, np.linspace(space.low[index], space.high[index], _FREQUENCIES + 2)[1:-1]
    pairs = [k.args for k in kinks(model) if k.is_Relational or isinstance(k, (sp.Min, sp.Max))]
    for gap in sp.ordered({pair[0] - pair[1] for pair in pairs}):
        held = [p for p in model.parameters if gap.has(p)]
        if len(held) == 1 and gap.diff(held[0]).is_Rational:
            index = model.parameters.index(held[0])
            low, high = space.low[index], space.high[index]
            roots = in_rows(-gap.xreplace({held[0]: 0}) / gap.diff(held[0]), table)
            ends = np.unique(np.clip([low, *roots, high], low, high))
            places = (ends[1:] + ends[:-1]) / 2
            yield index, places[np.isfinite(places)]


def _fitted(likelihood: Likelihood, space: Space, theta: Vector, free: NDArray[np.bool_]) -> Vector:
    height = likelihood.value(theta)
    for _ in range(_NEWTON_STEPS):
        gradient, information = likelihood.derivatives(theta)
        steps = standardiser(information[np.ix_(free, free)])
        steps = np.diag(typical_changes(theta, information)[free]) if steps is None else steps
        if not np.linalg.norm(gradient[free] @ steps) > 1e-2:
            break
        step = np.zeros(theta.size)
        step[free] = steps @ (gradient[free] @ steps)
        trials = (theta + step / 2**halvings for halvings in range(6))
        better = next((t for t in trials if space.contains(t) and likelihood.value(t) > height), None)
        if better is None:
            break
        theta, height = better, likelihood.value(better)
    return theta
