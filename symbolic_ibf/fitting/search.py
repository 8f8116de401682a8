"""Climbing the likelihood from a starting value."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from symbolic_ibf.fitting.likelihood import Likelihood, Matrix
from symbolic_ibf.fitting.space import Space
from symbolic_ibf.tables import Vector

SINGULAR = 1e-11  # the least eigenvalue of an information matrix scaled to a unit diagonal

_NEWTON_STEPS = 12
_ROUNDS = 4
_MOST_EDGES = 5000
_PROBES = (1e-2, 1e-3, 1e-4, 1e-5)  # standard errors
_RESOLUTION = 1e-12
_DROWNING = 10  # a bound on the rounding of the log-likelihood, beyond which any peak may be noise
_VAGUE = 5  # standard error over estimate
_DISTANCES = (0.1, 1.0, 1e-2, 1e-3, 1e-4)  # standard errors


@dataclass(frozen=True)
class Peak:
    """An interior maximum around which the log-likelihood is quadratic."""

    theta: Vector
    information: Matrix


def standardiser(information: Matrix) -> Matrix | None:
    """A matrix whose columns are steps of one standard error, or None unless it is positive definite."""
    if not (np.isfinite(information).all() and (np.diag(information) > 0).all()):
        return None
    scale = np.diag(information) ** -0.5
    values, vectors = np.linalg.eigh(information * scale * scale[:, None])
    return scale[:, None] * vectors / np.sqrt(values) if values.min(initial=1) > SINGULAR else None


def typical_changes(theta: Vector, information: Matrix) -> Vector:
    """Each parameter's standard error if the others were known; something finite where it has none."""
    with np.errstate(all="ignore"):
        scales = np.abs(np.diag(information)) ** -0.5
    return np.asarray(np.fmin(np.where(scales > 0, scales, np.inf), 1e3 * (1 + np.abs(theta))))


def polish(likelihood: Likelihood, space: Space, theta: Vector) -> Peak | None:
    """Newton's method from close by, to the precision of doubles."""
    previous = np.inf
    for _ in range(_NEWTON_STEPS):
        gradient, information = likelihood.derivatives(theta)
        steps = standardiser(information)
        if steps is None or not np.isfinite(gradient).all():
            return None
        distance = float(np.linalg.norm(gradient @ steps))  # to the maximum, in standard errors
        theta = theta + steps @ (gradient @ steps)
        if not space.contains(theta):
            return None
        if distance <= 1e-11 * likelihood.table.n or previous / 2 < distance < 1e-3:
            # A straight probe leaves a curved ridge unless it is short. On a plateau, though, any probe
            # passes that is no longer than Newton's step.
            probes = (probe for probe in _PROBES if probe == _PROBES[0] or probe > 30 * distance)
            is_peak = any(_is_quadratic(likelihood, space, theta, steps, probe) for probe in probes)
            is_peak = is_peak and _falls_away(likelihood, space, theta, steps)
            return Peak(theta, information) if is_peak else None
        previous = distance
    return None


def _is_quadratic(likelihood: Likelihood, space: Space, theta: Vector, steps: Matrix, length: float) -> bool:
    """False on a plateau, as under separation, where the slope vanishes without there being a maximum."""
    if (np.abs(steps).max(axis=1) < _RESOLUTION * np.abs(theta)).any():
        return False
    direction = length * np.cos(np.arange(len(theta)))  # has a part along every axis
    probes = [probe for probe in (steps @ direction, -steps @ direction) if space.contains(theta + probe)]
    ratios = [-probe @ likelihood.gradient(theta + probe) / (direction @ direction) for probe in probes]
    return bool(ratios) and all(0.5 <= ratio <= 2 for ratio in ratios)


def _falls_away(likelihood: Likelihood, space: Space, theta: Vector, steps: Matrix) -> bool:
    """Far out on a plateau the derivatives are rounding errors, which can mimic a peak's.

    The standard error then dwarfs the estimate. So for each such parameter, with the others following it,
    the log-likelihood itself must fall on both sides as the information says, at some distance.
    """
    errors = np.linalg.norm(steps, axis=1)
    is_vague = errors > _VAGUE * np.abs(theta)
    for indices, design in zip(likelihood.indices, next(likelihood.blocks(theta)).designs, strict=True):
        if len(indices) > 1:  # a coefficient near zero is vague only if its error moves the predictor far
            reach = errors[indices] * np.abs(design).max(axis=1)
            is_vague[indices] &= (reach > 1) | (reach == 0)
    vague = np.flatnonzero(is_vague)
    rounding = likelihood.rounding(theta)
    if rounding > _DROWNING or not vague.size:
        return rounding <= _DROWNING
    height = likelihood.value(theta)
    distances = [distance for distance in _DISTANCES if distance**2 > rounding]

    def on_the_ridge(point: Vector, direction: Vector) -> Vector:
        """The ridge may curve, so the other parameters take a step of Newton's back to it."""
        if len(point) == 1 or not space.contains(point):
            return point
        gradient = likelihood.gradient(point)
        return np.asarray(point + steps @ (gradient @ steps) - direction * (gradient @ direction))

    def falls(direction: Vector, distance: float) -> bool:
        sides = (on_the_ridge(theta + way * direction, direction) for way in (distance, -distance))
        return all(
            space.contains(side) and 0.25 <= (height - likelihood.value(side)) / distance**2 <= 1
            for side in sides
        )

    return all(any(falls(steps @ steps[j] / errors[j], distance) for distance in distances) for j in vague)


def climb(likelihood: Likelihood, space: Space, theta: Vector) -> Peak | Vector:
    """A peak, or else the highest point reached."""
    for _ in range(_ROUNDS):
        before = likelihood.value(theta)
        theta = _Objective(likelihood, space, theta).by_trust_region()
        if peak := _no_lower(likelihood, polish(likelihood, space, theta), theta):
            return peak
        if space.is_bounded:
            theta = _Objective(likelihood, space, theta).along_edges()
        if not likelihood.value(theta) - before > 1e-10:
            break
    return _no_lower(likelihood, polish(likelihood, space, theta), theta) or theta


def _no_lower(likelihood: Likelihood, peak: Peak | None, theta: Vector) -> Peak | None:
    return peak if peak and likelihood.value(peak.theta) > likelihood.value(theta) - 1e-3 else None


def climb_over_kinks(likelihood: Likelihood, space: Space, theta: Vector) -> Vector:
    """A simplex collapses at a kink, so it is started afresh until that gains nothing."""
    for _ in range(5 * _ROUNDS):
        before = likelihood.value(theta)
        theta = _Objective(likelihood, space, theta).by_simplex()
        if likelihood.model.support_moves and space.margins(theta).size:
            theta = _Objective(likelihood, space, theta).along_edges()
        if not likelihood.value(theta) - before > 1e-12:
            break
    return theta


class _Objective:
    """Minus the log-likelihood, for SciPy's minimisers, in coordinates of comparable size around a start."""

    def __init__(self, likelihood: Likelihood, space: Space, start: Vector) -> None:
        self.likelihood, self.space, self.start = likelihood, space, start
        self.steps = np.eye(len(start))
        self._last: tuple[bytes, Vector, Matrix] | None = None

    def by_trust_region(self) -> Vector:
        information = self.likelihood.derivatives(self.start)[1]
        steps = standardiser(information)
        self.steps = np.diag(typical_changes(self.start, information)) if steps is None else steps
        options = {"gtol": 1e-6, "maxiter": 100, "max_trust_radius": 1e12}
        return self._minimise(
            self._fenced,
            method="trust-exact",
            jac=lambda z: self._derivatives(z)[0],
            hess=lambda z: self._derivatives(z)[1],
            options=options,
        )

    def along_edges(self) -> Vector:
        gradient, information = self.likelihood.derivatives(self.start)
        scales = typical_changes(self.start, information)
        if self.likelihood.model.support_moves:  # the log-likelihood may then be linear up to the edge
            scales = np.fmin(scales, np.sqrt(self.likelihood.table.n) / np.abs(gradient))
        self.steps = np.diag(scales)
        # SLSQP stalls where the pull against an edge is strong.
        pull = np.fmax(np.linalg.norm(gradient * scales) / 10, 1.0)
        units = self.space.units(self.start, scales)
        # Row by row, since the least margin has a kink just where the maximum tends to lie.
        tightest = [np.argsort(rows)[:_MOST_EDGES] for rows in self.space.margins_in_rows(self.start)]

        def margins(z: Vector) -> Vector:
            each = zip(self.space.margins_in_rows(self._point(z)), tightest, units, strict=True)
            return np.concatenate([margin[rows] / unit - 1e-12 for margin, rows, unit in each])

        return self._minimise(
            lambda z: -self.likelihood.value(self._clipped(z)) / pull,
            method="SLSQP",
            jac=lambda z: -self.likelihood.gradient(self._clipped(z)) * scales / pull,
            bounds=self._bounds(scales),
            constraints=[{"type": "ineq", "fun": margins}] if tightest else [],
            options={"ftol": 1e-15, "maxiter": 100},
        )

    def by_simplex(self) -> Vector:
        size = len(self.start)
        scales = np.maximum(np.abs(self.start), 1e-3 * np.std(self.likelihood.table.observed) or 1e-3) / 10
        self.steps = np.diag(scales)
        simplex = np.vstack([np.zeros(size), np.diag(np.where(self.start + scales < self.space.high, 1, -1))])
        return self._minimise(
            lambda z: self._fenced(z, clip=True),
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": 1e-12, "fatol": 1e-13, "maxfev": 500 * size},
        )

    def _minimise(self, objective: Any, **settings: Any) -> Vector:
        """The minimiser's last point, unless it failed to improve on the start."""
        from scipy.optimize import minimize

        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                end = self._clipped(minimize(objective, np.zeros(len(self.start)), **settings).x)
            except (ValueError, np.linalg.LinAlgError):  # overflow within SciPy, far out on a plateau
                return self.start
        end = self.space.restored(end, np.abs(self.steps).max(axis=1))
        improved = self.space.contains(end) and self.likelihood.value(end) >= self.likelihood.value(
            self.start
        )
        return end if improved else self.start

    def _bounds(self, scales: Vector) -> list[tuple[float, float]]:
        low, high = (self.space.low - self.start) / scales, (self.space.high - self.start) / scales
        return list(zip(low, high, strict=True))

    def _point(self, z: Vector) -> Vector:
        return self.start + self.steps @ z

    def _clipped(self, z: Vector) -> Vector:
        """Just inside the bounds, on which a formula such as 0*log(0) may be undefined."""
        low, high = self.space.low, self.space.high
        inner = (
            np.where(low == 0, 1e-100, np.nextafter(low, high)),
            np.where(high == 0, -1e-100, np.nextafter(high, low)),
        )
        return np.clip(self._point(z), *inner)

    def _fenced(self, z: Vector, *, clip: bool = False) -> float:
        theta = self._clipped(z) if clip else self._point(z)
        return -self.likelihood.value(theta) if self.space.contains(theta) else np.inf

    def _derivatives(self, z: Vector) -> tuple[Vector, Matrix]:
        if self._last is None or self._last[0] != z.tobytes():
            theta, gradient, information = self._point(z), np.zeros(len(z)), np.eye(len(z))
            # SciPy asks for these even at a trial point that it goes on to reject.
            found = self.likelihood.derivatives(theta) if self.space.contains(theta) else None
            if found and all(np.isfinite(part).all() for part in found):
                gradient, information = -found[0] @ self.steps, self.steps.T @ found[1] @ self.steps
            self._last = z.tobytes(), gradient, information
        return self._last[1:]
