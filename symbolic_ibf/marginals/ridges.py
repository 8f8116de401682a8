"""Whether a marginal is infinite, from the design and not from quadrature.

Where coefficients with a flat prior enter only through linear predictors, it is infinite if they can move
without end in a direction that lowers no row's density: the design is singular, or the rows are separated.
Each row, bound and prior asks a·v ≥ 0 of that direction v, so the question is whether a cone is empty.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import expand_logs
from symbolic_ibf.core.region import Region
from symbolic_ibf.fitting import Predictor, ReducedModel, always_holds, reduce_model
from symbolic_ibf.marginals.arrays import Array, Columns
from symbolic_ibf.marginals.least_squares import orthogonalise
from symbolic_ibf.marginals.statistics import Formula
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.families import Member
from symbolic_ibf.numeric import sample_points

Mask = NDArray[np.bool_]

# Where a predictor's tails are read. The nearer pair serves where a double exponential overflows.
_FAR, _NEARER = (2.0**100, 2.0**200), (300.0, 600.0)
_ROWS_TRIED_FIRST = 499
_LEVEL = 1e-9
_LOWEST_LEVEL = -15  # a lower one may be what rounding leaves of a probability of 0
_STEEP = 1e-9  # the least fall of a log density, for each unit of a predictor, that counts as exponential
_HEAVIEST = 1e9  # rows that balance only with weights this unequal are tied, but for rounding


class Verdicts(NamedTuple):
    """For each sample. Where neither is true, the design does not tell."""

    is_infinite: Mask
    is_finite: Mask


@dataclass(frozen=True)
class Ridges:
    reduced: ReducedModel
    free: tuple[Symbol, ...]
    """The parameters in which the log of the prior, and every bound, is linear."""
    walls: tuple[tuple[Expr, ...], ...]
    """The gradients of those bounds."""
    tilt: tuple[Expr, ...]
    """The gradient of the log of the prior."""

    def judge(self, columns: Columns) -> Verdicts:
        """The columns have the shape (rows, samples). More rows only ask more, so a few may settle it."""
        step = len(columns[self.reduced.model.observation]) // _ROWS_TRIED_FIRST
        if step > 1:
            verdicts = self._judged({name: column[::step] for name, column in columns.items()})
            if not verdicts.is_infinite.any():
                return verdicts
        return self._judged(columns)

    def _judged(self, columns: Columns) -> Verdicts:
        with np.errstate(all="ignore"):
            designs = [self._in_rows(self._weights(p), columns) for p in self._predictors]
            walls = [self._in_rows(wall, columns) for wall in (*self.walls, self.tilt) if any(wall)]
            is_infinite = np.zeros(designs[0].shape[2], bool)
            for moving, predictor in enumerate(self._predictors):
                rises = [self._rise(predictor.symbol, side, columns) for side in (-1, 1)]
                down, up = (~(rise > -_LEVEL) for rise in rises)
                still = [side * d for i, d in enumerate(designs) if i != moving for side in (1, -1)]
                demands = [designs[moving] * down, -designs[moving] * up, *still, *walls]
                is_infinite |= has_direction(np.concatenate(demands, axis=1))
            is_tame = np.all([(abs(r) < _LEVEL) | (r < -_STEEP * _FAR[1]) for r in rises], axis=(0, 1))
        return Verdicts(is_infinite, ~is_infinite & is_tame & self._is_whole_story)

    def axes(self, columns: Columns) -> dict[Symbol, Array]:
        """Axes along which one row's predictor grows by 1, for the rows that span the greatest volume.

        Nearly separated rows leave a long wedge with steep sides, and these axes run along its edges.
        """
        from scipy.linalg import qr

        (predictor,) = self._predictors
        frames = []
        for design in self._in_rows(self._weights(predictor), columns).T:
            chosen = qr(np.linalg.qr(design).Q.T, mode="r", pivoting=True)[1][: len(self.free)]
            frames.append(np.linalg.pinv(design[chosen]))
        return dict(zip(self.free, np.swapaxes(frames, 0, 1), strict=True))

    @property
    def _is_whole_story(self) -> bool:
        is_flat = self.free == self.reduced.model.parameters and not any(self.tilt)
        return is_flat and len(self.reduced.predictors) == 1

    @cached_property
    def _predictors(self) -> list[Predictor]:
        return [p for p in self.reduced.predictors if not set(p.weights).isdisjoint(self.free)]

    def _weights(self, predictor: Predictor) -> tuple[Expr, ...]:
        return tuple(predictor.weights.get(parameter, S.Zero) for parameter in self.free)

    def _in_rows(self, vector: tuple[Expr, ...], columns: Columns) -> Array:
        shape = columns[self.reduced.model.observation].shape
        return np.array([np.broadcast_to(self._entries[entry](columns), shape) for entry in vector])

    @cached_property
    def _entries(self) -> dict[Expr, Formula]:
        vectors = (*map(self._weights, self._predictors), *self.walls, self.tilt)
        return {entry: Formula(entry) for entry in {entry for vector in vectors for entry in vector}}

    def _rise(self, predictor: Symbol, side: int, columns: Columns) -> Array:
        """Of each row's log density far out in a tail: 0 if it levels off, as a count of zero's does."""

        def between(ends: tuple[float, float]) -> Array:
            values = ({**self._somewhere, **columns, predictor: np.array(side * end)} for end in ends)
            near, far = map(self._log_density, values)
            return np.select(
                [far == -np.inf, (far == near) & (far < _LOWEST_LEVEL)], [far, np.nan], far - near
            )

        rise = between(_FAR)
        if not (rise < -_LEVEL).all():
            nearer = between(_NEARER)
            # So far out, huge terms can cancel to a level that the nearer pair belies.
            rise = np.where(np.isnan(rise) | ((rise > -_LEVEL) & (nearer < -_LEVEL)), nearer, rise)
        return np.broadcast_to(rise, columns[self.reduced.model.observation].shape)

    @cached_property
    def _log_density(self) -> Formula:
        return Formula(self.reduced.law.log_density)

    @cached_property
    def _somewhere(self) -> dict[Symbol, Array]:
        """Values for the predictors that stay where they are; off round numbers, which data may hit."""
        symbols = self.reduced.symbols
        point = next(iter(sample_points(self.reduced.law.valid, symbols, 1)), {})
        return {symbol: np.array(float(point.get(symbol, S.NaN)) + 1e-9 * np.pi) for symbol in symbols}


def find_ridges(model: Hypothesis, prior: Expr) -> Ridges | None:
    """None if no parameter is free to run along a ridge."""
    if model.support_moves or not model.parameters or prior.has(sp.Piecewise, sp.Integral, sp.Sum):
        return None
    needed = (c for c in sp.And.make_args(model.valid.condition) if not always_holds(c, model))
    model = replace(model, valid=Region(sp.And(*needed)))
    model, log_prior = _with_scales_in_logs(model, expand_logs(sp.log(prior), model.space.facts))
    bounds = [c for c in sp.ordered(sp.And.make_args(model.valid.condition)) if c.has(*model.parameters)]
    gaps = [c.gts - c.lts for c in bounds if _is_linear_bound(c, model)]
    held = sp.Tuple(*(c for c in bounds if not _is_linear_bound(c, model))).free_symbols
    free = tuple(
        p for p in model.parameters if p not in held and model.density.has(p) and log_prior.diff(p).is_number
    )
    if not free:
        return None
    *walls, tilt = (tuple(linear.diff(p) for p in free) for linear in (*gaps, log_prior))
    return Ridges(reduce_model(model), free, tuple(walls), tilt)


def _is_linear_bound(condition: Basic, model: Hypothesis) -> bool:
    return hasattr(condition, "gts") and not any(
        (condition.gts - condition.lts).diff(p).has(*model.parameters) for p in model.parameters
    )


def _with_scales_in_logs(model: Hypothesis, log_prior: Expr) -> tuple[Hypothesis, Expr]:
    """A rate times a ratio to the power x is a linear predictor too, once both stand for their logs."""
    summed = {p for each in reduce_model(model).predictors if len(each.weights) > 1 for p in each.weights}
    conditions = sp.And.make_args(model.valid.condition)
    logs = {
        p: sp.exp(p)
        for p in model.parameters
        if p not in summed
        and [c.canonical if c.is_Relational else c for c in conditions if c.has(p)] == [p > 0]
        and (p * log_prior.diff(p)).is_number
    }

    def changed(expr: Expr) -> Expr:
        return sp.powsimp(expr.xreplace(logs), combine="exp", deep=True)

    model = replace(
        model,
        density=changed(model.density),
        member=model.member and Member(model.member.family, tuple(map(changed, model.member.arguments))),
        valid=Region(sp.And(*(c for c in conditions if c.free_symbols.isdisjoint(logs)))),
    )
    return model, log_prior.xreplace(logs) + sp.Add(*logs)


def has_direction(demands: Array) -> Mask:
    """Whether some v ≠ 0 has a·v ≥ 0 for every a of a sample. The shape is (entries, vectors, samples).

    By Stiemke's lemma there is none if the vectors span the space and have a positive combination that is
    zero. In orthonormal coordinates, with weights of at least 1, the shortest combination is 0 or at least 1.
    """
    squares = np.array(orthogonalise(list(demands)).squares)
    found: Mask = (squares == 0).any(axis=0)
    spanning = np.flatnonzero(((squares > 0) & (squares < np.inf)).all(axis=0))
    vectors = demands.T[spanning]
    vectors = vectors @ np.linalg.inv(np.linalg.qr(vectors, mode="r")) if spanning.size else vectors
    for place in np.flatnonzero(np.linalg.norm(vectors.sum(axis=1), axis=1) > 0.5):
        found[spanning[place]] = not _can_balance(vectors[place])
    return found


def _can_balance(vectors: Array) -> bool:
    from scipy.optimize import nnls

    weights = 1 + nnls(vectors.T, -vectors.sum(axis=0))[0]
    return bool(np.linalg.norm(weights @ vectors) < 0.5 and weights.max() < _HEAVIEST * len(vectors))
