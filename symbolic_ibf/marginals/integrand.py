"""A likelihood times a prior, written through statistics, and its integral for many samples at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr, Symbol

from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.marginals.arrays import Array, Columns, Indices
from symbolic_ibf.marginals.coordinates import Coordinates
from symbolic_ibf.marginals.cubature import (
    MOST_GRID_DIMENSIONS,
    Effort,
    Integrals,
    distinct_peaks,
    integrate_in_frames,
    integrate_logs,
    integrate_product,
)
from symbolic_ibf.marginals.faces import has_endless_line
from symbolic_ibf.marginals.logarithms import in_logarithms
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.ridges import Ridges
from symbolic_ibf.marginals.shapes import without_growth
from symbolic_ibf.marginals.statistics import Formula, Kind, Statistic, Summary, Values
from symbolic_ibf.marginals.walls import Shape, TooManyCellsError, Walls, find_walls
from symbolic_ibf.numeric.landmarks import depth

LARGEST_ERROR = 0.02
"""In the log of a marginal. A value that is less certain is not given."""

_TERMS_AT_ONCE = 2**16
_FEWEST_POINTS_AT_ONCE = 16  # with fewer, NumPy's inner loops are too short, and one at a time is faster
_TRIES = 7
_FEW_ROWS = 16
_FAR_FROM_ONE = 11  # in logs
_SKETCHED_ROWS = 1000
_ROUGH = 1e-4  # an error beyond which the design's own axes are worth a try

_OfValues = Callable[[Values], Array]


@dataclass(frozen=True)
class Integrand:
    pieces: tuple[Piece, ...]
    summaries: tuple[Summary, ...]
    size: Symbol
    """The number of rows, times the power to which the likelihood is raised."""
    row: tuple[Symbol, ...]
    """The observation, then the covariates."""
    parameters: frozenset[Symbol]
    margins: tuple[tuple[Symbol, Expr], ...] = ()
    """Statistics that are 1 if an expression is positive in every row, and else 0."""
    ridges: Callable[[], Ridges | None] = lambda: None
    """Called only if quadrature is needed."""
    _in_cells: dict[tuple[Piece, Shape], "Integrand"] = field(default_factory=dict, init=False, compare=False)

    @property
    def dimension(self) -> int:
        """That of the quadrature which is left to do; 0 for a closed form."""
        return max((len(piece.box) for piece in self.pieces), default=0)

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return tuple(statistic for summary in self.summaries for statistic in summary.statistics)

    @cached_property
    def moving(self) -> tuple[Summary, ...]:
        """The summaries that hold parameters, and so need a pass over the rows at every node."""
        return tuple(summary for summary in self.summaries if summary.inputs & self.parameters)

    @property
    def doubt(self) -> float:
        """What its quadrature may be off by unnoticed, as sums over rows can have kinks or cancel."""
        return 1e-5 if self.moving else 0.0

    @cached_property
    def entangled(self) -> frozenset[Symbol]:
        return self.parameters & {s for summary in self.moving for s in summary.inputs}

    def integrate(self, columns: Columns, effort: Effort, power: float = 1.0) -> Integrals:
        """The log marginal of each sample. The columns have the shape (rows, samples)."""
        if not self.dimension or (ridges := self.ridges()) is None:
            return self._by_quadrature(columns, effort, power)
        is_infinite, is_finite = ridges.judge(columns)
        log, error = np.full(is_infinite.size, np.inf), np.zeros(is_infinite.size)
        if (left := np.flatnonzero(~is_infinite)).size:
            log[left], error[left] = self._by_quadrature(_samples(columns, left), effort, power)
        log[is_finite & (log == np.inf)] = np.nan
        failed = np.flatnonzero(is_finite & (np.isnan(log) | ~(error < max(_ROUGH, 10 * effort.tolerance))))
        if failed.size and self.dimension == len(ridges.free) <= MOST_GRID_DIMENSIONS and not ridges.walls:
            hard = _samples(columns, failed)
            batch = replace(self._for_doubles._batch(hard, power), axes=ridges.axes(hard))
            again = self._for_doubles._integrate(batch, effort)
            better = np.isfinite(again.log) & (np.isnan(log[failed]) | ~(error[failed] < again.error))
            log[failed[better]], error[failed[better]] = again.log[better], again.error[better]
        return Integrals(log, error)

    @cached_property
    def _for_doubles(self) -> "Integrand":
        pieces, summaries = in_logarithms(*without_growth(self.pieces, self.summaries, self.size, self.row))
        return replace(self, pieces=pieces, summaries=summaries)

    @cached_property
    def _walls(self) -> list[Walls]:
        """For each piece. Empty if no bound slants, or if one is curved."""
        ends = sp.Tuple(*(end for piece in self.pieces for _, *both in piece.box for end in both))
        is_costly = any(form_of(piece.density) is Form.NUMERIC for piece in self.pieces)
        if (
            not (self.margins or ends.has(*self.parameters))
            or self.dimension > MOST_GRID_DIMENSIONS
            or is_costly
        ):
            return []
        met, margins = {symbol: sp.S.One for symbol, _ in self.margins}, [m for _, m in self.margins]
        found = [
            find_walls(replace(p, density=p.density.xreplace(met)), margins) for p in self.pieces if p.box
        ]
        return [walls for walls in found if walls] if sum(map(bool, found)) == len(self.pieces) else []

    def _by_quadrature(self, columns: Columns, effort: Effort, power: float) -> Integrals:
        """Many rows usually hold the mass away from the walls, unless those are the support's."""

        def in_one() -> Integrals:
            return self._for_doubles._integrate(self._for_doubles._batch(columns, power), effort)

        if not self._walls:
            return in_one()
        is_clear = self.margins and not any(margin.has(self.row[0]) for _, margin in self.margins)
        whole = in_one() if is_clear and len(columns[self.row[0]]) > _FEW_ROWS else None
        if whole and np.isfinite(whole.log).all() and (whole.error < max(_ROUGH, effort.tolerance)).all():
            return whole
        try:
            return self._by_cells(columns, effort, power)
        except TooManyCellsError:
            return whole or in_one()

    def _by_cells(self, columns: Columns, effort: Effort, power: float) -> Integrals:
        whole, parts = self._batch(columns, power), []
        with np.errstate(all="ignore"):
            for walls in self._walls:
                for shape, owner, limits in walls.cut({**whole.data, **whole.known}, whole.observed.shape[1]):
                    smooth = self._within(walls, shape)
                    batch = smooth._batch(_samples(columns, owner), power)
                    batch = replace(batch, known={**batch.known, **limits})
                    parts.append((owner, smooth._integrate(batch, effort)))
        return _added(parts, whole.observed.shape[1])

    def _within(self, walls: Walls, shape: Shape) -> "Integrand":
        if (key := (walls.piece, shape)) not in self._in_cells:
            others = [s for s in self.summaries if s.statistics[0].symbol not in dict(self.margins)]
            piece, summaries = walls.within(shape, others)
            self._in_cells[key] = replace(self, pieces=(piece,), summaries=summaries)._for_doubles
        return self._in_cells[key]

    def _batch(self, columns: Columns, power: float) -> "_Batch":
        rows, count = columns[self.row[0]].shape
        data = {name: column[:, :, None] for name, column in columns.items()}
        known: dict[Symbol, Array] = {self.size: np.full((1, 1), rows * power)}
        with np.errstate(all="ignore"):
            for summary in self.summaries:
                if summary not in self.moving:
                    known |= summary.compute(data, rows, power)
        known = {name: np.broadcast_to(value, (count, 1)) for name, value in known.items()}
        return _Batch(self, data, known, power, {})

    def _integrate(self, batch: "_Batch", effort: Effort) -> Integrals:
        count, effort = batch.observed.shape[1], replace(effort, meets_jumps=self._has_jumps)
        with np.errstate(all="ignore"):
            parts = [piece.integrate(batch, effort) for piece in self._compiled]
        return parts[0] if len(parts) == 1 else _added([(np.arange(count), part) for part in parts], count)

    @cached_property
    def _has_jumps(self) -> bool:
        terms = sp.Tuple(*(statistic.term for summary in self.moving for statistic in summary.statistics))
        return any(case.cond.has(*self.parameters) for c in terms.atoms(sp.Piecewise) for case in c.args)

    @cached_property
    def _compiled(self) -> list["_CompiledPiece"]:
        logs = {s: sp.exp(s) for summary in self.summaries for s in summary.logged}
        return [_CompiledPiece(piece, logs) for piece in self.pieces]


@dataclass(frozen=True)
class _Batch:
    """Samples, (rows, samples, 1), with those of their statistics, (samples, 1), that hold no parameter."""

    integrand: Integrand
    data: Values
    known: Values
    power: float
    axes: Values
    """Each parameter's part, (samples, d), in the axes of the grids; empty if they follow the peaks."""

    @property
    def observed(self) -> Array:
        return self.data[self.integrand.row[0]][:, :, 0]

    def take(self, which: Indices) -> "_Batch":
        known = {name: value[which] for name, value in self.known.items()}
        if not self.integrand.moving or self.observed.shape[1] == 1:
            return replace(self, known=known)
        return replace(self, data={s: column[:, which] for s, column in self.data.items()}, known=known)

    def sketch(self) -> "_Batch | None":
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


def _added(parts: list[tuple[Indices, Integrals]], count: int) -> Integrals:
    """The sum for each sample, of the integrals that it owns."""
    total = Integrals(np.full(count, -np.inf), np.zeros(count))
    with np.errstate(all="ignore"):
        for owner, (log, _) in parts:
            np.logaddexp.at(total.log, owner, log)
        for owner, (log, error) in parts:
            np.add.at(
                total.error, owner, np.where(np.isfinite(log), error * np.exp(log - total.log[owner]), 0)
            )
            total.log[owner[log == np.inf]] = np.inf
    total.error[total.log == np.inf] = 0.0
    return total


def _samples(columns: Columns, which: Indices) -> Columns:
    return {name: column[:, which] for name, column in columns.items()}


def _off_centre(dimension: int) -> Array:
    """A point near the origin, but not on it or on a diagonal, where formulas are often singular."""
    point: Array = 0.1 * np.cos(np.arange(1.0, dimension + 1))
    return point


class _CompiledPiece:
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

    def integrate(self, batch: _Batch, effort: Effort) -> Integrals:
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

    def _from_peaks(self, batch: _Batch, applies: NDArray[np.bool_], effort: Effort) -> Integrals:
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

    def _faces(self, batch: _Batch, owner: Indices, u: Array) -> Array:
        return self._coordinates.faces({name: value[owner] for name, value in batch.known.items()}, u)

    def _starts(self, batch: _Batch) -> Array:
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

    def _at(self, function: _OfValues, batch: _Batch, owner: Indices, u: Array) -> Array:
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

    def _pulled_back(self, function: _OfValues, batch: _Batch, u: Array) -> Array:
        return self._coordinates.pull_back(lambda at: function(batch.completed(at)), batch.known, u)
