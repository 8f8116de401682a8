"""Maximum likelihood fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sympy import Symbol

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.fitting import irregularity
from symbolic_ibf.fitting.estimators import closed_estimators
from symbolic_ibf.fitting.irregularity import Irregularity
from symbolic_ibf.fitting.likelihood import Likelihood, Matrix
from symbolic_ibf.fitting.profiles import best_places
from symbolic_ibf.fitting.search import Peak, climb, climb_over_kinks, polish, standardiser
from symbolic_ibf.fitting.space import Space, spaces
from symbolic_ibf.fitting.starts import Scanner
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.tables import Table, Vector

MOST_PARAMETERS = 200
MOST_ROUGH_PARAMETERS = 4  # with more, a search without derivatives stops short of the maximum
STARTS = 4  # for a likelihood that is not known to be concave

_PILOT_ROWS = 10_000
_SCANNED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Fit:
    likelihood: Likelihood
    theta: Vector
    """The highest point found, in the order of the model's parameters."""
    height: float
    """The log-likelihood there."""
    information: Matrix | None = None
    """The observed information of the whole sample, at a regular maximum only."""
    irregularity: Irregularity | None = None
    is_closed_form: bool = False

    @property
    def loglik(self) -> float | None:
        """None if there is no maximum, or none was sought."""
        has_maximum = self.irregularity is None or self.irregularity.kind.has_maximum
        return self.height if has_maximum and not np.isnan(self.height) else None

    @property
    def estimates(self) -> dict[Symbol, float]:
        """Empty if there is no maximum."""
        parameters = self.likelihood.model.parameters
        return {} if self.loglik is None else dict(zip(parameters, self.theta.tolist(), strict=True))


def fit(model: Hypothesis, table: Table) -> Fit:
    """The table's rows must meet the model's conditions on them, as `bind` checks."""
    if len(model.parameters) > MOST_PARAMETERS:
        raise InputError(f"at most {MOST_PARAMETERS} parameters can be fitted", model.name)
    likelihood = Likelihood(model, table)
    _check_rows(likelihood)
    if not model.parameters:
        return Fit(likelihood, np.zeros(0), likelihood.value(np.zeros(0)), np.zeros((0, 0)), None, True)
    rough = irregularity.roughness(model)
    if rough and likelihood.size > MOST_ROUGH_PARAMETERS:
        return Fit(likelihood, np.full(likelihood.size, np.nan), np.nan, None, rough)
    with np.errstate(all="ignore"):
        fits = [
            found
            for cell, space in enumerate(spaces(model, table))
            for found in _fits(likelihood, space, cell)
        ]
    if not fits:
        table.refuse_extreme_scale()
        raise InputError(f"no value of the parameters of {model.name} makes every row possible", table.source)
    return max(fits, key=_merit)


def _merit(found: Fit) -> float:
    """Among equally high points a regular one is preferred: the others only failed to settle on it."""
    if found.irregularity is None:
        return found.height + 1e-6
    is_unbounded = found.irregularity is irregularity.UNBOUNDED
    return found.height - (0 if is_unbounded else found.likelihood.rounding(found.theta))


def _check_rows(likelihood: Likelihood) -> None:
    model, table = likelihood.model, likelihood.table
    for predictor, columns in zip(likelihood.reduced.predictors, likelihood.weights, strict=True):
        for weight, values in zip(predictor.weights.values(), columns, strict=True):
            if used := [c.name for c in model.covariates if weight.has(c) and weight != c]:
                table.require(np.isfinite(values), used[0], f"leaves a formula of {model.name} undefined")
    cause = f"has a density of zero, or none at all, under {model.name}"
    table.require(np.isfinite(likelihood.base), model.observation.name, cause)


def _fits(likelihood: Likelihood, space: Space, cell: int) -> Iterator[Fit]:
    """A closed form; else Newton's method from the fit to a part of the rows; else a search."""
    rough = irregularity.roughness(likelihood.model)
    if rough is None and (closed := _closed(likelihood, space)):
        yield closed
        return
    if rough is None and likelihood.table.n > 2 * _PILOT_ROWS:
        pilots = list(_fits(*_part(likelihood, cell, _PILOT_ROWS), cell))
        best = max(pilots, key=lambda found: found.height, default=None)
        if best and (peak := _from_pilot(likelihood, space, best)):
            yield _regular(likelihood, peak)
            return
    fits = [_searched(likelihood, space, start, rough) for start in _starts(likelihood, space, cell)]
    yield from fits
    if fits:
        for start in best_places(likelihood, space, max(fits, key=_merit).theta):
            yield _searched(likelihood, space, start, rough)


def _from_pilot(likelihood: Likelihood, space: Space, pilot: Fit) -> Peak | None:
    """The first steps borrow the pilot's information, and so need only the gradient of all the rows."""
    steps = None if pilot.information is None else standardiser(pilot.information)
    if steps is None:
        return None
    theta, share = pilot.theta, _PILOT_ROWS / likelihood.table.n
    for _ in range(2):
        moved = theta + share * steps @ (likelihood.gradient(theta) @ steps)
        theta = moved if space.contains(moved) else theta
    return polish(likelihood, space, theta) or polish(likelihood, space, pilot.theta)


def _closed(likelihood: Likelihood, space: Space) -> Fit | None:
    """Newton's method on the likelihood itself checks the formulas: it must have nothing to correct."""
    estimators = closed_estimators(likelihood.model)
    if estimators is None:
        return None
    try:
        theta = estimators.evaluate(likelihood)
    except np.linalg.LinAlgError:
        return None
    peak = polish(likelihood, space, theta) if space.contains(theta) else None
    if peak is None:
        return None
    correction = peak.theta - theta
    return replace(
        _regular(likelihood, peak), is_closed_form=bool(correction @ peak.information @ correction < 1e-8)
    )


def _part(likelihood: Likelihood, cell: int, size: int) -> tuple[Likelihood, Space]:
    chosen = np.random.default_rng(0).choice(likelihood.table.n, size, replace=False)
    table = likelihood.table.take(np.sort(chosen))
    return Likelihood(likelihood.model, table), spaces(likelihood.model, table)[cell]


def _starts(likelihood: Likelihood, space: Space, cell: int) -> Iterator[Vector]:
    is_large = likelihood.table.n > _SCANNED_ROWS
    scanner = Scanner(_part(likelihood, cell, _SCANNED_ROWS)[0] if is_large else likelihood, space)
    reduced = likelihood.reduced
    is_concave = len(reduced.predictors) == 1 and reduced.law.facts.is_nonnegative(reduced.curvatures[0, 0])
    start = scanner.first()
    for remaining in reversed(range(1 if is_concave else STARTS)):
        if start is None:
            return
        yield start
        start = scanner.another() if remaining else None


def _searched(likelihood: Likelihood, space: Space, start: Vector, rough: Irregularity | None) -> Fit:
    if rough is not None:
        top = climb_over_kinks(likelihood, space, start)
        reason = irregularity.UNBOUNDED if irregularity.is_unbounded(likelihood, space, top) else rough
        return Fit(likelihood, top, likelihood.value(top), None, reason)
    end = climb(likelihood, space, start)
    if isinstance(end, Peak):
        return _regular(likelihood, end)
    return _orthogonally(likelihood, space, end) or Fit(
        likelihood, end, likelihood.value(end), None, irregularity.diagnose(likelihood, space, start, end)
    )


def _orthogonally(likelihood: Likelihood, space: Space, theta: Vector) -> Fit | None:
    """Powers of a calendar year are too nearly collinear for Newton's method, but their span is not."""
    tied = irregularity.collinear(likelihood)
    summed = [p for each in likelihood.reduced.predictors if len(each.weights) > 1 for p in each.weights]
    if (
        not tied
        or likelihood.model.valid.condition.has(*summed)
        or not (found := likelihood.orthogonalised())
    ):
        return None
    other, change = found
    peak = climb(other, space, change @ theta)
    if not isinstance(peak, Peak):
        return None
    theta = np.linalg.solve(change, peak.theta).astype(float)
    return Fit(likelihood, theta, other.value(peak.theta), None, irregularity.ill_conditioned(tied))


def _regular(likelihood: Likelihood, peak: Peak) -> Fit:
    return Fit(likelihood, peak.theta, likelihood.value(peak.theta), peak.information)
