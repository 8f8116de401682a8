"""A formula, with its integrals, sums and roots, at many points at once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.symbols import Limit, sorted_symbols
from symbolic_ibf.numeric.fast.logs import Array, Logs, Precision, Stake, epsilon, joined, log_sum
from symbolic_ibf.numeric.fast.program import EXAGGERATION, Program
from symbolic_ibf.numeric.fast.quadrature import integrate
from symbolic_ibf.numeric.fast.roots import only_root
from symbolic_ibf.numeric.fast.series import add_up
from symbolic_ibf.numeric.landmarks import depth, landmarks, oscillates, outermost, unbounded_variable
from symbolic_ibf.numeric.stable import Stabiliser

_ROWS_AT_ONCE = 2048
_INNER_SHARE = 0.25
"""Of the tolerance, for an integral inside another."""
_FINEST_TOLERANCE = 50
"""In units of the last place."""


class Formula:
    """Evaluates in logarithms, and estimates the errors of quadrature and of rounding."""

    def __init__(
        self,
        expr: Expr,
        symbols: Sequence[Symbol],
        *,
        inner: bool = False,
        unbounded: Symbol | None = None,
        precision: Precision = np.float64,
    ) -> None:
        self._precision = precision
        self._symbols = list(symbols)
        self._program = Program(Stabiliser(unbounded=unbounded).signed_log(expr), symbols, precision)
        self._totals = [_total_for(total, inner, precision) for total in self._program.totals]
        self._is_total = self._program.totals == [expr] and not isinstance(expr, Root)

    def at(self, values: Sequence[Any], tolerance: float = 1e-10) -> Logs:
        """One array, or number, for each symbol."""
        with np.errstate(all="ignore"):
            return self.weighed([np.asarray(value, self._precision) for value in values], tolerance, None)

    def weighed(self, arrays: Sequence[Array], tolerance: float, stake: Stake | None) -> Logs:
        """As `at`, for the integrand of a quadrature; see `logs.Integrand`."""
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        known = dict(zip(self._symbols, arrays, strict=True))
        if self._is_total:
            found = self._totals[0].at(known, tolerance, stake)
        else:
            parts = [total.at(known, tolerance, None) for total in self._totals]
            found = self._combined(arrays, parts, shaken=stake is None or stake.noisy)
        return found.map(lambda part: part if part.shape == shape else np.broadcast_to(part, shape))

    def _combined(self, arrays: Sequence[Array], parts: list[Logs], *, shaken: bool) -> Logs:
        def run(totals: list[tuple[Array, Array]], *, shaken: bool = False) -> tuple[Array, Array]:
            sign, log = self._program.run([*arrays, *(a for pair in totals for a in pair)], shaken=shaken)
            if not np.all(np.abs(sign) == 1):
                # Outside its support a density is 0, whatever it multiplies.
                log = np.where(sign == 0, -np.inf, log + 0 * sign)
            return sign, log

        totals = [(part.sign, part.log) for part in parts]
        sign, log = run(totals)
        error = np.asarray(-np.inf)
        if shaken:
            error = _distance((sign, log), run(totals, shaken=True)) - np.log(EXAGGERATION)
        for i, part in enumerate(parts):
            moved = np.where(part.sign == 0, 1.0, part.sign), np.logaddexp(part.log, part.error)
            error = np.logaddexp(error, _distance((sign, log), run([*totals[:i], moved, *totals[i + 1 :]])))
        mass = log
        if any(np.any(part.mass > part.log + 1) for part in parts):
            mass = np.fmax(log, run([(np.ones(()), part.mass) for part in parts])[1]) + 0 * sign
        return Logs(sign, log, error, mass)


def _distance(first: tuple[Array, Array], second: tuple[Array, Array]) -> Array:
    """The logarithm of the error of the first, if the second is as likely; it may be out either way."""
    (sign, log), (other_sign, other) = first, second
    higher = np.where(np.isfinite(other) & (other < log), 2 * log - other, other)
    gap = log_sum(higher, log, -sign * other_sign, roughly=True)
    return np.where((other == log) & (sign == other_sign), -np.inf, gap)


class _Total:
    """An integral, a sum or a root, for each of many values of its free symbols."""

    def __init__(self, total: Expr, inner: bool, precision: Precision) -> None:
        self._precision = precision
        self._total = total
        self._symbols = sorted_symbols(total)
        if isinstance(total, Root):
            inside, limit = total.args[0], Limit(*total.args[1:])
        else:
            inside, limit = outermost(total)
        marks = landmarks(inside, limit.variable)
        # Each landmark costs a panel, which nested integrals can afford only where they must.
        places = marks.breaks + (() if inner or depth(inside) else marks.centres)
        edges = [limit.low, limit.high, *(() if isinstance(total, Root) else places)]
        self._edges = Formulas(edges, self._symbols, precision)
        self._inside = Formula(
            inside,
            [*self._symbols, limit.variable],
            inner=True,
            unbounded=unbounded_variable(total),
            precision=precision,
        )
        self._steady = not oscillates(inside, limit.variable)

    def at(self, known: dict[Symbol, Array], tolerance: float, stake: Stake | None) -> Logs:
        arrays = [known[symbol] for symbol in self._symbols]
        shape = np.broadcast_shapes(*(a.shape for a in (known.values() if stake else arrays)))
        columns = np.array([np.broadcast_to(array, shape).ravel() for array in arrays], self._precision)
        columns = columns.reshape(len(arrays), int(np.prod(shape)))
        back: Any = slice(None)
        if stake is None:
            if columns.shape[1] > 1:
                columns, back = np.unique(columns, axis=1, return_inverse=True)
            stake = Stake.alone(columns.shape[1])
        batches = [slice(i, i + _ROWS_AT_ONCE) for i in range(0, columns.shape[1], _ROWS_AT_ONCE)]
        found = joined([self._rows(columns[:, batch], tolerance, stake.take(batch)) for batch in batches])
        return found.map(lambda part: part[back].reshape(shape))

    def _rows(self, columns: Array, tolerance: float, stake: Stake) -> Logs:
        finer = max(_INNER_SHARE * tolerance, _FINEST_TOLERANCE * epsilon(columns))

        def integrand(rows: Array, x: Array, within: Stake | None) -> Logs:
            return self._inside.weighed([*columns[:, rows, None], x], finer, within)

        edges = np.array([np.broadcast_to(edge, columns.shape[1]) for edge in self._edges.at(columns)]).T
        if isinstance(self._total, Root):
            return only_root(integrand, edges[:, 0], edges[:, 1])
        total = integrate if isinstance(self._total, sp.Integral) else add_up
        return total(integrand, edges, tolerance, stake, steady=self._steady)


class Formulas:
    """Several formulas as plain values, with no estimate of their errors."""

    def __init__(
        self, expressions: Sequence[Expr], symbols: Sequence[Symbol], precision: Precision = np.float64
    ) -> None:
        self._symbols = list(symbols)
        self._tolerance = 100 * _FINEST_TOLERANCE * float(np.finfo(precision).eps)
        stabiliser = Stabiliser()
        self._program = Program([stabiliser.value(expr) for expr in expressions], symbols, precision)
        self._totals = [_total_for(total, False, precision) for total in self._program.totals]

    def at(self, arrays: Sequence[Array] | Array, *, shaken: bool = False) -> list[Array]:
        known = dict(zip(self._symbols, arrays, strict=True))
        parts = [total.at(known, self._tolerance, None) for total in self._totals]
        return self._program.run([*arrays, *(a for part in parts for a in part[:2])], shaken=shaken)


_total_for = lru_cache(maxsize=128)(_Total)
