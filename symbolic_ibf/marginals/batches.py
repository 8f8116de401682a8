"""The quadrature of one piece of an integrand, for a batch of samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr, Symbol

from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.marginals.arrays import Array, Indices
from symbolic_ibf.marginals.coordinates import Coordinates
from symbolic_ibf.marginals.cubature import (
    Effort,
    Integrals,
    distinct_peaks,
    integrate_in_frames,
    integrate_logs,
    integrate_product,
)
from symbolic_ibf.marginals.faces import has_endless_line
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.statistics import Formula, Kind, Values
from symbolic_ibf.numeric.landmarks import depth

if TYPE_CHECKING:
    from symbolic_ibf.marginals.integrand import Integrand

LARGEST_ERROR = 0.02
"""In the log of a marginal. A value that is less certain is not given."""

_TERMS_AT_ONCE = 2**16
_FEWEST_POINTS_AT_ONCE = 16  # with fewer, NumPy's inner loops are too short, and one at a time is faster
_TRIES = 7
_FAR_FROM_ONE = 11  # in logs
_SKETCHED_ROWS = 1000

_OfValues = Callable[[Values], Array]


@dataclass(frozen=True)
class Batch:
    """Samples, (rows, samples, 1), with those of their statistics, (samples, 1), that hold no parameter."""

    integrand: "Integrand"
    data: Values
    known: Values
    power: float
    axes: Values
    """Each parameter's part, (samples, d), in the axes of the grids; empty if they follow the peaks."""

    @property
    def observed(self) -> Array:
        return self.data[self.integrand.row[0]][:, :, 0]

    def take(self, which: Indices) -> "Batch":
        known = {name: value[which] for name, value in self.known.items()}
        if not self.integrand.moving or self.observed.shape[1] == 1:
            return replace(self, known=known)
        return replace(self, data={s: column[:, which] for s, column in self.data.items()}, known=known)

    def sketch(self) -> "Batch | None":
        """Evenly spaced quantiles that stand for one long sample, if its sums are costly."""
        (rows, count), (x, *covariates) = self.observed.shape, self.integrand.row
        kinds = {statistic.kind for summary in self.integrand.moving for statistic in summary.statistics}
        if covariates or count > 1 or rows < 4 * _SKETCHED_ROWS or kinds != {Kind.SUM}:
            return None
        ranks = (2 * np.arange(_SKETCHED_ROWS) + 1) * rows // (2 * _SKETCHED_ROWS)
        quantiles = np.sort(self.data[x], axis=0)[ranks]
        return replace(self, data={x: quantiles}, power=self.power * rows / _SKETCHED_ROWS)

    def completed(self, values: Values) -> Values:
        """The values of the parameters, and with them all the statistics."""
        complete = dict(values)
        for summary in self.integrand.moving:
            complete |= summary.compute({**self.data, **values}, len(self.observed), self.power)
        return complete


def _off_centre(dimension: int) -> Array:
    """A point near the origin, but not on it or on a diagonal, where formulas are often singular."""
    point: Array = 0.1 * np.cos(np.arange(1.0, dimension + 1))
    return point


class CompiledPiece:
    def __init__(self, piece: Piece, logs: Mapping[Symbol, Expr]) -> None:
        density = piece.density.xreplace(logs)
        costly = [factor for factor in sp.Mul.make_args(density) if form_of(factor) is Form.NUMERIC]
        cheap = sp.Mul(*(factor for factor in sp.Mul.make_args(density) if factor not in costly))
        self._cheap = Formula(cheap, log=True)
        self._factors = sp.Mul.make_args(cheap)
        self._costly = Formula(sp.Mul(*costly), log=True) if costly else None
        # A factor in one parameter alone takes few values on a grid.
        self._is_very_costly = any(depth(f) > 1 and len(f.free_symbols) > 1 for f in costly)
        self._applies = Formula(sp.Piecewise((1, piece.condition), (0, True)))
        self._coordinates = Coordinates(piece.box, piece.density, frozenset(sp.Tuple(*costly).free_symbols))

    def _log_density(self, values: Values) -> Array:
        log = self._cheap(values)
        return log + self._costly.once_for_each_point(values) if self._costly else log

    def _largest_term(self, values: Values) -> Array:
        """Of the log density. It sets the size of the rounding errors."""
        return reduce(np.fmax, (abs(term(values)) for term in self._terms))

    @cached_property
    def _terms(self) -> list[Formula]:
        return [Formula(factor, log=True) for factor in self._factors]

    def integrate(self, batch: Batch, effort: Effort) -> Integrals:
        count, dimension = batch.observed.shape[1], len(self._coordinates.box)
        applies = np.broadcast_to(self._applies(batch.known), (count, 1))[:, 0] > 0
        if not dimension:
            return Integrals(
                np.where(applies, self._log_density(batch.known).ravel(), -np.inf), np.zeros(count)
            )
        if batch.axes:
            frames = np.stack([batch.axes[variable] for variable in self._coordinates.order], axis=2)
            return integrate_in_frames(partial(self._at, self._log_density, batch), frames, effort)
        if self._is_very_costly and (count, dimension) == (1, 2) and applies[0]:
            cheap, whole = (partial(self._at, part, batch) for part in (self._cheap, self._log_density))
            found = integrate_product(cheap, whole, self._starts(batch), effort)
            if np.isfinite(found.log[0]) and found.error[0] <= LARGEST_ERROR:
                return found
        return self._from_peaks(batch, applies, effort)

    def _from_peaks(self, batch: Batch, applies: NDArray[np.bool_], effort: Effort) -> Integrals:
        count, dimension = len(applies), len(self._coordinates.box)
        anywhere = np.tile(np.outer([1, -13, 29], _off_centre(dimension)), (count, 1, 1))
        is_infinite = (self._at(self._log_density, batch, np.arange(count), anywhere) == np.inf).all(axis=1)
        result = Integrals(np.where(applies, np.inf, -np.inf), np.zeros(count))
        left = np.flatnonzero(applies & ~is_infinite)
        if left.size and dimension > 1 and not self._costly:
            whole = partial(self._at, self._log_density, batch)
            left = left[~has_endless_line(whole, partial(self._faces, batch), left, _off_centre(dimension))]
        if left.size:
            starts = self._starts(batch)[left]
            if not effort.meets_jumps and (sketch := batch.sketch()):
                peaks = distinct_peaks(partial(self._at, self._log_density, sketch), starts, effort)
                if peaks is not None:
                    starts, effort = peaks, replace(effort, looks_afar=False)
            result.log[left], result.error[left] = integrate_logs(
                lambda owner, u: self._at(self._log_density, batch, left[owner], u),
                starts,
                effort,
                lambda owner, u: self._at(self._largest_term, batch, left[owner], u),
                None if self._costly else lambda owner, u: self._faces(batch, left[owner], u),
            )
        return result

    def _faces(self, batch: Batch, owner: Indices, u: Array) -> Array:
        return self._coordinates.faces({name: value[owner] for name, value in batch.known.items()}, u)

    def _starts(self, batch: Batch) -> Array:
        """A location that cannot be parted from the data, as a Cauchy's, may have a peak at any cluster."""
        integrand, order = batch.integrand, self._coordinates.order
        rows, count = batch.observed.shape
        locations = [order.index(v) for v in self._coordinates.unbounded if v in integrand.entangled]
        tries = min(rows, _TRIES) if len(locations) == 1 and len(integrand.row) == 1 else 0
        starts = np.tile(_off_centre(len(order)), (count, tries + 1, 1))
        if tries:
            levels = (np.arange(tries) + 0.5) / tries
            starts[:, 1:, locations[0]] = np.quantile(batch.observed, levels, axis=0, method="nearest").T
        sizes = np.nan_to_num(np.log(abs(batch.observed).max(axis=0, initial=0)), neginf=0.0)
        if len(order) > 1 and (abs(sizes) > _FAR_FROM_ONE).any():
            # From so far off, a climb may follow a ridge out of bounds. Any coordinate may be the scale.
            scaled = _off_centre(len(order)) + sizes[:, None, None] * np.eye(len(order))
            starts = np.concatenate([starts, scaled], axis=1)
        return starts

    def _at(self, function: _OfValues, batch: Batch, owner: Indices, u: Array) -> Array:
        """In the coordinates, in portions small enough for the cache."""
        points = _TERMS_AT_ONCE // (max(len(batch.observed), 1) if batch.integrand.moving else 1)
        points = points if points >= _FEWEST_POINTS_AT_ONCE else 1
        height = max(points // u.shape[1], 1)
        values = np.empty(u.shape[:2])
        for top in range(0, len(u), height):
            part = batch.take(owner[top : top + height])
            for first in range(0, u.shape[1], points):
                portion = np.s_[top : top + height, first : first + points]
                values[portion] = self._pulled_back(function, part, u[portion])
        return values

    def _pulled_back(self, function: _OfValues, batch: Batch, u: Array) -> Array:
        return self._coordinates.pull_back(lambda at: function(batch.completed(at)), batch.known, u)
