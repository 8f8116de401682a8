"""H, the limit of the correction term: the mean of B01, or exp of the mean of its logarithm."""

from collections.abc import Sequence
from dataclasses import replace

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.intrinsic.marginals import for_each, likelihood, sample_boxes
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.pieces import branches, in_cases
from symbolic_ibf.models.probing import interior, value_at
from symbolic_ibf.numeric import Quantity, sample_points
from symbolic_ibf.numeric.landmarks import depth

_DEEPEST = 2
_DIGITS = 4
_POINTS = 4
_SPREADS = (1.2, 4.0)


def mean_of(
    statistic: Expr, model: Hypothesis, sample: Sequence[Symbol], region: Region, *, logarithm: bool = False
) -> Total:
    """The mean of a function of the sample, or with `logarithm` its geometric mean."""
    support = for_each(model.support, model.observation, sample)
    facts = region.facts.given(interior(support.condition))
    pieces = [(where, _log(value) if logarithm else value) for where, value in branches(statistic, facts)]
    averaged = in_cases(pieces, facts)
    if not averaged.has(*sample):
        return Total(averaged, [()], region, logarithm)
    return Total(averaged * likelihood(model, sample), sample_boxes(model, sample), region, logarithm)


def with_divergence_found(mean: Quantity) -> Quantity:
    """Infinite, if an integral whose tails the engine could not judge diverges at points near and far."""
    if mean.form is not Form.NUMERIC or depth(mean.expr) > _DEEPEST:
        return mean
    # Far out, a divergence of nested integrals has too little weight to be seen.
    spreads = _SPREADS if depth(mean.expr) == 1 else _SPREADS[:1]
    points = [
        point
        for seed, spread in enumerate(spreads)
        for point in sample_points(mean.region, mean.arguments, _POINTS, seed, spread, suiting=[mean.expr])
    ]
    if points and all(value_at(mean.expr, point, _DIGITS) == mpmath.inf for point in points):
        note = f"That it diverges was found numerically, at each of {len(points)} points, and not proved."
        return replace(mean, expr=sp.oo, notes=(*mean.notes, note))
    return mean


def _log(value: Expr) -> Expr:
    return sp.log(value) if value != 0 else -sp.oo
