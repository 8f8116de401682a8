"""Whether a projection exists, where no formula for it was found."""

import math
from collections.abc import Callable, Iterable, Sequence

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.checking.coverage import Point
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import sample_points, vectorise

_POINTS = 2
_DECIMALS = 3
_AGREEMENT = 0.02
_LARGEST = 1e4


def is_attained(objective: Expr, unknowns: Sequence[Symbol], space: Region, region: Region) -> bool:
    """Whether, at a few points of the region, climbs from several starts in the space end at one summit."""
    given = [s for s in sorted_symbols(objective, space.condition) if s not in unknowns]
    points = sample_points(region, given, _POINTS)
    return bool(points) and all(_has_one_summit(objective, unknowns, space, point) for point in points)


def _has_one_summit(objective: Expr, unknowns: Sequence[Symbol], space: Region, point: Point) -> bool:
    import numpy as np
    from scipy.optimize import minimize

    loss = _loss(objective, unknowns, space, point)
    summits = []
    starts = [
        [float(start[u]) for u in unknowns] for start in sample_points(space.renamed(point), unknowns, 2)
    ]
    mirrored = [[-value for value in start] for start in starts[:1]]
    for first in (start for start in (*starts, *mirrored) if math.isfinite(loss(start))):
        with np.errstate(invalid="ignore"):
            climb = minimize(loss, first, method="Nelder-Mead", options={"xatol": 10.0**-_DECIMALS / 10})
        # Rounding takes a climb that only nears an edge, such as a scale of 0, onto it.
        if not (
            climb.success and max(abs(climb.x)) < _LARGEST and np.isfinite(loss(climb.x.round(_DECIMALS)))
        ):
            return False
        summits.append(climb.x)
    return bool(summits) and np.allclose(summits, summits[0], rtol=_AGREEMENT, atol=_AGREEMENT)


def _loss(
    objective: Expr, unknowns: Sequence[Symbol], space: Region, point: Point
) -> Callable[[Iterable[float]], float]:
    height = vectorise(objective, [*point, *unknowns], careful=False)
    indicator = sp.Piecewise((1, space.closure().condition), (0, True), evaluate=False)
    inside = vectorise(indicator, [*point, *unknowns], careful=False)

    def loss(values: Iterable[float]) -> float:
        at = (*map(float, point.values()), *values)
        value = float(height(*at)) if inside(*at) else math.nan
        return -value if math.isfinite(value) else math.inf

    return loss
