"""The log-likelihood of a table and its derivatives, in doubles."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sympy import Add, Derivative, DiracDelta, Expr, S, Symbol, ceiling, floor, sign

from symbolic_ibf.fitting.predictors import reduce_model
from symbolic_ibf.fitting.rows import in_rows
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.tables import Table, Vector

Matrix = NDArray[np.float64]

_BLOCK_ROWS = 16_384  # few enough for a block of the design to stay in the processor's cache
_ROUNDING = 1e-15
_COLLINEAR = 1e-11  # the share of a column's length that the others leave


class Block:
    """Some of the rows, at one value of the parameters."""

    def __init__(self, likelihood: "Likelihood", theta: Vector, rows: slice) -> None:
        reduced = likelihood.reduced
        self.designs = likelihood.designs_of(rows)
        self._symbols = (*reduced.symbols, *reduced.row_symbols)
        self._columns = [likelihood.table.columns[symbol.name][rows] for symbol in reduced.row_symbols]
        self.predictors = [
            theta[indices] @ design if len(indices) > 1 else theta[indices[0]]
            for indices, design in zip(likelihood.indices, self.designs, strict=True)
        ]

    def evaluate(self, expr: Expr) -> Vector:
        """A formula in the predictors and the columns, in each row."""
        values = np.asarray(_compiled(expr, self._symbols)(*self.predictors, *self._columns), dtype=float)
        return values if values.ndim else np.full(len(self._columns[0]), values)


class Likelihood:
    """Parameter vectors are in the order of `model.parameters`. The parameter space is not enforced."""

    def __init__(self, model: Hypothesis, table: Table) -> None:
        self.model, self.table = model, table
        self.reduced = reduce_model(model)
        self.size = len(model.parameters)
        predictors = self.reduced.predictors
        self.indices = [np.array([model.parameters.index(p) for p in each.weights]) for each in predictors]
        self.weights = [[in_rows(weight, table) for weight in each.weights.values()] for each in predictors]
        self._base, self._kernel = self.reduced.law.log_density.as_independent(
            *self.reduced.symbols, as_Add=True
        )

    @cached_property
    def designs(self) -> list[Matrix]:
        """For each predictor, its weights: one line a parameter, one column a row of data."""
        return [np.array(columns) for columns in self.weights]

    def orthogonalised(self) -> "tuple[Likelihood, Matrix] | None":
        """The same in coordinates R θ that make the designs orthonormal, and R; None if they are singular."""
        other, change = Likelihood(self.model, self.table), np.eye(self.size)
        if sum(map(len, self.indices)) > self.size or self.table.n < self.size:
            return None
        for j, (indices, design) in enumerate(zip(self.indices, self.designs, strict=True)):
            if len(indices) > 1:
                basis, triangle = np.linalg.qr(design.T)
                if not (abs(np.diag(triangle)) > _COLLINEAR * np.linalg.norm(design, axis=1)).all():
                    return None
                other.weights[j], change[np.ix_(indices, indices)] = list(basis.T), triangle
        return other, change

    def designs_of(self, rows: slice) -> list[Matrix]:
        """A long table is never copied whole: fresh memory costs more than copying each block many times."""
        if self.table.n <= _BLOCK_ROWS:
            return self.designs
        return [np.array([column[rows] for column in columns]) for columns in self.weights]

    def blocks(self, theta: Vector) -> Iterator[Block]:
        return (Block(self, theta, slice(i, i + _BLOCK_ROWS)) for i in range(0, self.table.n, _BLOCK_ROWS))

    @cached_property
    def base(self) -> Vector:
        """The part of each row's log density that no parameter changes."""
        return in_rows(self._base, self.table)

    @cached_property
    def _base_total(self) -> float:
        return float(self.base.sum())

    def value(self, theta: Vector) -> float:
        """Minus infinity where the density is not defined."""
        with np.errstate(all="ignore"):
            total = sum(block.evaluate(self._kernel).sum() for block in self.blocks(theta)) + self._base_total
        return -np.inf if np.isnan(total) else float(total)

    def rounding(self, theta: Vector) -> float:
        """Roughly what `value` may be off by. It is large where huge terms cancel, as near a limiting law."""
        with np.errstate(all="ignore"):
            block = next(self.blocks(theta))
            sizes = [np.abs(block.evaluate(term)).mean() for term in Add.make_args(self._kernel)]
        return _ROUNDING * self.table.n * float(np.nansum(sizes))

    def gradient(self, theta: Vector) -> Vector:
        with np.errstate(all="ignore"):
            return sum(map(self._gradient, self.blocks(theta)), np.zeros(self.size))

    def derivatives(self, theta: Vector) -> tuple[Vector, Matrix]:
        """The gradient, and the observed information of the whole sample."""
        gradient, information = np.zeros(self.size), np.zeros((self.size, self.size))
        with np.errstate(all="ignore"):
            for block in self.blocks(theta):
                gradient += self._gradient(block)
                information += self.total(block, self.reduced.curvatures)
        return gradient, information

    def total(self, block: Block, lower: dict[tuple[int, int], Expr]) -> Matrix:
        """Carry a symmetric matrix in the predictors over to the parameters, and sum it over the rows."""
        total = np.zeros((self.size, self.size))
        for (j, k), entry in lower.items():
            if entry != 0:
                part = (block.designs[j] * block.evaluate(entry)) @ block.designs[k].T
                total[np.ix_(self.indices[j], self.indices[k])] += part
                if j != k:
                    total[np.ix_(self.indices[k], self.indices[j])] += part.T
        return total

    def _gradient(self, block: Block) -> Vector:
        gradient = np.zeros(self.size)
        for indices, design, score in zip(self.indices, block.designs, self.reduced.scores, strict=True):
            gradient[indices] += design @ block.evaluate(score)
        return gradient


def _is_slope_of_a_step(expr: Expr) -> bool:
    return isinstance(expr, DiracDelta) or (
        isinstance(expr, Derivative) and expr.expr.func in (floor, ceiling, sign)
    )


@lru_cache(maxsize=256)
def _compiled(expr: Expr, symbols: tuple[Symbol, ...]) -> Callable[..., Any]:
    """Term by term, as y - exp(eta) would otherwise be taken in logarithms, which is slow."""
    terms = []
    for term in Add.make_args(expr.replace(_is_slope_of_a_step, lambda _: S.Zero)):
        used = [i for i, symbol in enumerate(symbols) if term.has(symbol)]
        terms.append((vectorise(term, [symbols[i] for i in used], careful=False), used))
    return lambda *values: sum(function(*(values[i] for i in used)) for function, used in terms)
