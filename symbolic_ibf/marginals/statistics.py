"""Statistics of a sample, computed for many samples at once.

A statistic may hold parameters, as Σ x^c does for a Weibull shape c. Those are left to quadrature.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Protocol

import numpy as np
from sympy import Expr, Symbol

from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.marginals.arrays import Array, log_sum
from symbolic_ibf.numeric import vectorise, vectorise_log

Values = Mapping[Symbol, Array]


class Kind(StrEnum):
    SUM = "sum"
    LEAST = "least"
    GREATEST = "greatest"
    RESIDUAL = "residual"
    """The residual sum of squares of the least-squares fit of the term."""
    DETERMINANT = "determinant"
    """Of the cross-products of the columns whose coefficients were integrated out."""
    ESTIMATE = "estimate"
    """The least-squares estimate of the term."""
    PRECISION = "precision"
    """The sum of squares of the term's column, less its fit on the columns before it."""


@dataclass(frozen=True)
class Statistic:
    """What a symbol stands for, such as the sum of a term over the rows."""

    symbol: Symbol
    kind: Kind
    term: Expr
    is_penalised: bool = False
    """Whether the fit has a row for each normal prior of a coefficient, besides those of the data."""
    is_of_mean: bool = False
    """Whether the fit is that of a constant, without weights."""


class Summary(Protocol):
    """Computes some statistics together."""

    @property
    def statistics(self) -> tuple[Statistic, ...]: ...

    @property
    def inputs(self) -> frozenset[Symbol]:
        """The columns and parameters that it reads."""

    @property
    def logged(self) -> tuple[Symbol, ...]:
        """The statistics that it gives as logarithms."""

    def compute(self, values: Values, rows: int, power: float) -> dict[Symbol, Array]:
        """Each row, along the first axis of the columns, counts `power` times."""

    def rewritten(self, change: Callable[[Expr], Expr]) -> "Summary":
        """With each formula that it computes changed."""


class Formula:
    """A formula as a function of named arrays."""

    def __init__(self, expr: Expr, *, log: bool = False) -> None:
        self._symbols = sorted_symbols(expr)
        self._function = (vectorise_log if log else vectorise)(expr, self._symbols, careful=False)

    def __call__(self, values: Values) -> Array:
        return np.asarray(self._function(*(values[s] for s in self._symbols)), dtype=float)

    def once_for_each_point(self, values: Values) -> Array:
        """For a formula that costs far more than finding the repeats among its points."""
        if not self._symbols:
            return self(values)
        arrays = np.broadcast_arrays(*(values[s] for s in self._symbols))
        points, places = np.unique([array.ravel() for array in arrays], axis=1, return_inverse=True)
        return self(dict(zip(self._symbols, points, strict=True)))[places].reshape(arrays[0].shape)


@dataclass(frozen=True)
class Reduction:
    """A sum, a least or a greatest value over the rows."""

    statistic: Statistic
    in_logs: bool = False

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return (self.statistic,)

    @property
    def inputs(self) -> frozenset[Symbol]:
        return frozenset(self.statistic.term.free_symbols)

    @property
    def logged(self) -> tuple[Symbol, ...]:
        return (self.statistic.symbol,) if self.in_logs else ()

    def compute(self, values: Values, rows: int, power: float) -> dict[Symbol, Array]:
        terms = self._term(values)
        if terms.ndim < 3:  # the term is the same in every row
            terms = np.broadcast_to(terms, (rows, *terms.shape))
        if self.statistic.kind is not Kind.SUM:
            value = terms.min(axis=0) if self.statistic.kind is Kind.LEAST else terms.max(axis=0)
        else:
            value = log_sum(terms, axis=0) + np.log(power) if self.in_logs else power * terms.sum(axis=0)
        return {self.statistic.symbol: value}

    def rewritten(self, change: Callable[[Expr], Expr]) -> "Reduction":
        return replace(self, statistic=replace(self.statistic, term=change(self.statistic.term)))

    @cached_property
    def _term(self) -> Formula:
        return Formula(self.statistic.term, log=self.in_logs)
