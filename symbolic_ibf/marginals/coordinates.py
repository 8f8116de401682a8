"""Coordinates in which a box of parameters becomes all of R^d."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.region import Box
from symbolic_ibf.marginals.arrays import Array
from symbolic_ibf.marginals.statistics import Formula, Values

_LARGEST_LOG = 100.0
_NEAREST_LOG = -27.0  # nearer to a bound than this, relative to its size, rounding spoils the gap
LEVEL = 1e-3  # the least slope of a log integrand that counts as one


@dataclass(frozen=True)
class Coordinates:
    """A half-line has the log of the distance from its end, and an interval has a logit."""

    box: Box
    density: Expr
    costly: frozenset[Symbol]
    """The parameters of the integrals in the density. On a grid, early coordinates take the fewest values."""

    @cached_property
    def order(self) -> tuple[Symbol, ...]:
        """The parameters in the order of the coordinates: whatever may be a scale comes first."""
        exponents = {power.args[0].as_coeff_Mul()[1] for power in self.density.atoms(sp.exp)}
        variables = [limit.variable for limit in self.box]
        return tuple(
            sorted(variables, key=lambda v: (v in self.unbounded, v not in exponents, v not in self.costly))
        )

    @cached_property
    def unbounded(self) -> tuple[Symbol, ...]:
        return tuple(v for v, low, high in self.box if low.is_infinite and high.is_infinite)

    def pull_back(self, log_density: Callable[[Values], Array], known: Values, u: Array) -> Array:
        """The log integrand at the coordinates u, (b, m, d).

        Past the last point at which a parameter can be told from its bound, the integrand is continued as
        a power of the gap, or level if it does not fall. That keeps the mass of an end-point singularity,
        and shows a divergent one.
        """
        values, clipped = self._at(log_density, known, u)
        excess = u - clipped
        distance = abs(excess).max(axis=2)
        if not distance.any():
            return values
        inwards = clipped - excess / np.where(distance > 0, distance, 1.0)[:, :, None]
        slope = values - self._at(log_density, known, inwards)[0]
        return np.where((distance > 0) & (slope < -LEVEL), values + slope * distance, values)

    def faces(self, known: Values, u: Array) -> Array:
        """The least and the greatest value, (2, b, d), that each coordinate of u, (b, d), is clipped to."""
        moves = np.eye(u.shape[1], dtype=bool)
        ends = (np.where(moves, end, u[:, None, :]) for end in (-np.inf, np.inf))
        return np.array([self._at(lambda _: np.zeros(1), known, end)[1][:, moves] for end in ends])

    def _at(self, log_density: Callable[[Values], Array], known: Values, u: Array) -> tuple[Array, Array]:
        values, clipped = dict(known), u.copy()
        jacobian = np.zeros(u.shape[:2])
        for variable, low, high in reversed(self._bounds):
            t = clipped[:, :, self.order.index(variable)]
            if low and high:
                start, end = low(values), high(values)
                width = np.maximum(end - start, 0.0)
                np.clip(t, _nearest(start / width), -_nearest(end / width), out=t)
                gap = width / (1 + np.exp(abs(t)))
                values[variable] = np.where(t < 0, start + gap, end - gap)
                jacobian += np.log(gap) - np.log1p(np.exp(-abs(t)))
            elif bound := low or high:
                end = bound(values)
                np.clip(t, _nearest(end), _LARGEST_LOG, out=t)
                values[variable] = end + np.exp(t) if low else end - np.exp(t)
                jacobian += t
            else:
                values[variable] = t
        return log_density(values) + jacobian, clipped

    @cached_property
    def _bounds(self) -> list[tuple[Symbol, Formula | None, Formula | None]]:
        def compiled(end: Expr) -> Formula | None:
            return None if end.is_infinite else Formula(end)

        return [(variable, compiled(low), compiled(high)) for variable, low, high in self.box]


def _nearest(bound: Array) -> Array:
    nearest: Array = np.fmax(np.log(abs(bound)) + _NEAREST_LOG, -_LARGEST_LOG)
    return nearest
