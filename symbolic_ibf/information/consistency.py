"""Whether a criterion finds the right model as the number of groups grows.

There are p groups of r observations of variance 1. The null has every mean 0; under the alternative the
squared means average V. Both effective sample sizes of a group mean are r, and a criterion's excess for the
full model is a sum over the groups of a charge less z^2, where z = sqrt(r) times the group's mean.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from symbolic_ibf.information.robust import penalty
from symbolic_ibf.tables import Vector

SEED = 2019
RUNS = 200
GROUPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)
REPLICATES = (1, 2, 3)
SIGNAL = 2.0  # V, large enough for every criterion to be consistent under the alternative

_CHARGES: Mapping[str, Callable[[Vector, int], Vector]] = {
    "bic_tess": lambda squared_z, r: np.full_like(squared_z, np.log(r)),
    "pbic": penalty,
}


@dataclass(frozen=True)
class Outlook:
    """How one criterion fares with r observations a group. A positive excess chooses the null."""

    criterion: str
    replicates: int
    signal: float
    limit: float
    """The mean excess for each group, by quadrature."""
    simulated: float
    """The same in the simulation."""
    right: tuple[float, ...]
    """For each of GROUPS, the share of the runs in which the true model was chosen."""


@cache
def study_consistency() -> tuple[Outlook, ...]:
    noise = np.random.default_rng(SEED).standard_normal((RUNS, GROUPS[-1]))
    return tuple(
        _outlook(criterion, r, signal, noise)
        for signal in (0.0, SIGNAL)
        for r in REPLICATES
        for criterion in _CHARGES
    )


def _outlook(criterion: str, r: int, signal: float, noise: np.ndarray) -> Outlook:
    def excess(errors: Vector) -> Vector:
        squared_z = (errors + np.sqrt(r * signal)) ** 2
        return np.asarray(_CHARGES[criterion](squared_z, r) - squared_z)

    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    totals = excess(noise).cumsum(axis=1)[:, np.array(GROUPS) - 1]
    right = ((totals > 0) == (signal == 0)).mean(axis=0)
    limit = float(excess(nodes) @ weights / weights.sum())
    return Outlook(
        criterion, r, signal, limit, float(totals[:, -1].mean() / GROUPS[-1]), tuple(right.tolist())
    )
