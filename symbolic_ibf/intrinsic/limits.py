"""H, the limit of the correction term: the mean of B01, or exp of the mean of its logarithm."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.region import Region
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.intrinsic.marginals import for_each, likelihood, sample_boxes
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.pieces import branches, in_cases
from symbolic_ibf.models.probing import interior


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


def _log(value: Expr) -> Expr:
    return sp.log(value) if value != 0 else -sp.oo
