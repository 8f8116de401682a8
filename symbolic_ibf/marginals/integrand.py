"""A likelihood times a prior, written through statistics, and its integral for many samples at once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.marginals.arrays import Array, Columns, Indices
from symbolic_ibf.marginals.batches import Batch, CompiledPiece
from symbolic_ibf.marginals.cubature import (
    MOST_GRID_DIMENSIONS,
    Effort,
    Integrals,
)
from symbolic_ibf.marginals.logarithms import in_logarithms
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.ridges import Ridges
from symbolic_ibf.marginals.shapes import without_growth
from symbolic_ibf.marginals.statistics import Statistic, Summary
from symbolic_ibf.marginals.walls import Shape, TooManyCellsError, Walls, find_walls

_FEW_ROWS = 16
_ROUGH = 1e-4  # an error beyond which the design's own axes are worth a try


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

    def _batch(self, columns: Columns, power: float) -> Batch:
        rows, count = columns[self.row[0]].shape
        data = {name: column[:, :, None] for name, column in columns.items()}
        known: dict[Symbol, Array] = {self.size: np.full((1, 1), rows * power)}
        with np.errstate(all="ignore"):
            for summary in self.summaries:
                if summary not in self.moving:
                    known |= summary.compute(data, rows, power)
        known = {name: np.broadcast_to(value, (count, 1)) for name, value in known.items()}
        return Batch(self, data, known, power, {})

    def _integrate(self, batch: Batch, effort: Effort) -> Integrals:
        count, effort = batch.observed.shape[1], replace(effort, meets_jumps=self._has_jumps)
        with np.errstate(all="ignore"):
            parts = [piece.integrate(batch, effort) for piece in self._compiled]
        return parts[0] if len(parts) == 1 else _added([(np.arange(count), part) for part in parts], count)

    @cached_property
    def _has_jumps(self) -> bool:
        terms = sp.Tuple(*(statistic.term for summary in self.moving for statistic in summary.statistics))
        return any(case.cond.has(*self.parameters) for c in terms.atoms(sp.Piecewise) for case in c.args)

    @cached_property
    def _compiled(self) -> list["CompiledPiece"]:
        logs = {s: sp.exp(s) for summary in self.summaries for s in summary.logged}
        return [CompiledPiece(piece, logs) for piece in self.pieces]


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
