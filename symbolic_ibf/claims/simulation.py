"""Seeded simulations: estimates tend to the projection, and correction terms to H."""

from collections.abc import Callable
from math import comb

import mpmath
import numpy as np
from sympy import Expr

from symbolic_ibf.claims.findings import Basis, Convergence, Finding, Point, undecided
from symbolic_ibf.claims.points import is_inside
from symbolic_ibf.claims.scope import ProblemScope
from symbolic_ibf.claims.statements import SampleLimit, Verdict
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.evidence.subsets import all_subsets, random_subsets
from symbolic_ibf.fitting import fit, quantiles
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.numeric import evaluate, vectorise, vectorise_log
from symbolic_ibf.tables import Vector, read_table

SEED = 1994
RUNS = 24
SIZES = (16, 64, 256, 1024)
_MOST_SUBSETS = 600_000

Statistic = Callable[[Vector], float]


def judge_sample_limit(claim: SampleLimit, scope: ProblemScope) -> Finding:
    """A simulation can support a limit but not refute it, so it is never the ground for "false"."""
    with located("simulate"):
        point = _point(claim, scope)
    limit = evaluate(scope.quantity(claim.quantity).expr, point, 8)
    if not mpmath.isfinite(limit):
        return undecided(f"{claim.quantity} is not finite at this point, so there is no limit to approach")
    statistic = (_estimate if claim.quantity.startswith("P") else _correction)(claim.quantity, scope, point)
    samples = quantiles(scope.model.renamed(point), np.random.default_rng(SEED).random((RUNS, SIZES[-1])))
    errors = np.array([[statistic(sample[:size]) for sample in samples] for size in SIZES]) - float(limit)
    spreads = np.sqrt(np.mean(errors**2, axis=1))
    rounding = 1e-6 * max(1, abs(float(limit)))
    # At the rate of 1/sqrt(n), the error would fall by a factor of 8 over these sizes.
    shrinks = spreads[-1] <= spreads[0] / 4 + rounding
    if not (shrinks and spreads[-1] <= 0.8 * spreads[-2] + rounding):
        return undecided(f"the simulation does not show convergence by n = {SIZES[-1]}")
    convergence = Convergence(point, SIZES, tuple(map(mpmath.mpf, spreads.tolist())), RUNS, limit)
    return Finding(Verdict.TRUE, Basis.SIMULATION, convergence=convergence)


def _point(claim: SampleLimit, scope: ProblemScope) -> Point:
    point = {scope.own_symbol(name): value for name, value in claim.at.items()}
    needed = (*scope.model.parameters, *scope.constants)
    if set(point) != set(needed) or not all(value.is_number for value in point.values()):
        raise InputError(
            f"give a number for each of {', '.join(s.name for s in needed)}, and for nothing else"
        )
    if not is_inside(point, scope.model.closed_space & scope.problem.ranges):
        raise InputError(f"this point is outside {scope.model.name}")
    return point


def _estimate(name: str, scope: ProblemScope, point: Point) -> Statistic:
    problem = scope.problem.with_values({constant.name: point[constant] for constant in scope.constants})
    model = problem.M0 if name.startswith("P0") else problem.M1
    place = [parameter.name for parameter in model.parameters].index(name.partition(".")[2])
    return lambda sample: float(fit(model, read_table(sample, model.observation.name)).theta[place])


def _correction(name: str, scope: ProblemScope, point: Point) -> Statistic:
    training = scope.deriver.training.sample
    factor: Expr = substituted(scope.quantity("B01").expr, {c: point[c] for c in scope.constants})
    is_geometric = name.endswith("geometric")
    kernel = (vectorise_log if is_geometric else vectorise)(factor, training, careful=False)

    def average(sample: Vector) -> float:
        n, k = len(sample), len(training)
        blocks = (
            all_subsets(n, k) if comb(n, k) <= _MOST_SUBSETS else random_subsets(n, k, _MOST_SUBSETS, SEED)
        )
        values = (np.broadcast_to(kernel(*(sample[rows] for rows in b.members)), b.shape) for b in blocks)
        mean = sum(float(block.sum()) for block in values) / min(comb(n, k), _MOST_SUBSETS)
        return float(np.exp(mean)) if is_geometric else mean

    return average
