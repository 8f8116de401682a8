"""Least squares on many samples at once, in which rounding cannot hide a singular design or an exact fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sympy import Expr, Symbol

from symbolic_ibf.marginals.arrays import Array
from symbolic_ibf.marginals.statistics import Formula, Statistic, Values

_ROUNDING = 16 * np.finfo(float).eps


class PriorRow(NamedTuple):
    """A normal prior on one coefficient, which acts as one more row of data."""

    column: int
    weight: Expr
    mean: Expr


class Triangle(NamedTuple):
    """With squares w and slopes c, and z for the last vector:

    |z - Σ a_j v_j|² = w_z + Σ_i w_i (c_iz - a_i - Σ_j>i c_ij a_j)².
    """

    squares: list[Array]
    slopes: dict[tuple[int, int], Array]


def orthogonalise(vectors: list[Array]) -> Triangle:
    """Modified Gram-Schmidt along the first axis. A remainder no larger than its rounding error is zero."""
    vectors = list(vectors)
    errors = [_ROUNDING * np.sqrt(_dot(vector, vector)) for vector in vectors]
    triangle = Triangle([], {})
    for i in range(len(vectors)):
        square = _dot(vectors[i], vectors[i])
        vanishes = square <= errors[i] ** 2
        triangle.squares.append(np.where(vanishes, 0.0, square))
        divisor = np.where(vanishes, np.inf, square)
        for j in range(i + 1, len(vectors)):
            slope = triangle.slopes[i, j] = _dot(vectors[i], vectors[j]) / divisor
            vectors[j] = vectors[j] - slope * vectors[i]
            errors[j] = errors[j] + abs(slope) * errors[i]
    return triangle


def _dot(one: Array, other: Array) -> Array:
    total: Array = (one * other).sum(axis=0)
    return total


@dataclass(frozen=True)
class LeastSquares:
    """The weighted fit of a response on columns, of which the first `eliminated` were integrated out."""

    response: Expr
    columns: tuple[Expr, ...]
    weight: Expr
    prior_rows: tuple[PriorRow, ...]
    eliminated: int
    residual: Symbol
    determinant: Symbol
    squares: dict[int, Symbol]
    slopes: dict[tuple[int, int], Symbol]
    statistics: tuple[Statistic, ...]

    @property
    def inputs(self) -> frozenset[Symbol]:
        return frozenset(s for expr in self._formulas for s in expr.free_symbols)

    @property
    def logged(self) -> tuple[Symbol, ...]:
        return (self.determinant,)

    def compute(self, values: Values, rows: int, power: float) -> dict[Symbol, Array]:
        computed = {expr: formula(values) for expr, formula in self._formulas.items()}
        root = np.sqrt(power * computed[self.weight])
        shape = np.broadcast_shapes((rows, 1, 1), *(array.shape for array in computed.values()))
        vectors = [np.broadcast_to(root * computed[e], shape) for e in (*self.columns, self.response)]
        if self.prior_rows:
            extra = np.zeros((len(vectors), len(self.prior_rows), *shape[1:]))
            for place, row in enumerate(self.prior_rows):
                extra[row.column, place] = np.sqrt(computed[row.weight])
                extra[-1, place] = extra[row.column, place] * computed[row.mean]
            vectors = [np.concatenate(parts) for parts in zip(vectors, extra, strict=True)]
        squares, slopes = orthogonalise(vectors)
        return {
            self.residual: squares[-1],
            self.determinant: sum((np.log(s) for s in squares[: self.eliminated]), np.zeros(shape[1:])),
            **{symbol: squares[i] for i, symbol in self.squares.items()},
            **{symbol: slopes[place] for place, symbol in self.slopes.items()},
        }

    def rewritten(self, change: Callable[[Expr], Expr]) -> "LeastSquares":
        rows = tuple(PriorRow(row.column, change(row.weight), change(row.mean)) for row in self.prior_rows)
        response, weight, *columns = map(change, (self.response, self.weight, *self.columns))
        return replace(self, response=response, weight=weight, columns=tuple(columns), prior_rows=rows)

    @cached_property
    def _formulas(self) -> dict[Expr, Formula]:
        priors = [expr for row in self.prior_rows for expr in (row.weight, row.mean)]
        return {expr: Formula(expr) for expr in (self.response, *self.columns, self.weight, *priors)}
