"""Expressions as a list of array operations, each distinct part done once. No code is generated."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.functions import Root
from symbolic_ibf.numeric.fast.logs import Array, Precision
from symbolic_ibf.numeric.fast.special import (
    EXACT,
    Folded,
    Operation,
    choose,
    keeps_precision,
    log_of_sign,
    operation_for,
    power_of_sign,
)
from symbolic_ibf.numeric.precise.functions import arguments_of
from symbolic_ibf.numeric.stable import TOTALS

EXAGGERATION = 16
"""About how many times its true size a rounding error has in a shaken run."""
_LARGE = 4096

# glibc hands freed memory back to the system unless it has once freed a larger block (see mallopt), and
# fetching the pages again for every operation takes five times as long as the arithmetic.
np.empty(2**21)


class _Instruction(NamedTuple):
    target: int
    operation: Operation
    sources: tuple[int, ...]
    shake: Any
    """A factor that stands for the rounding error of the operation."""


class Program:
    """Computes the outputs from arrays for the symbols, and a sign and a logarithm for each of `totals`."""

    def __init__(self, outputs: Sequence[Basic], symbols: Sequence[Basic], precision: Precision) -> None:
        self._precision = precision
        self.totals: list[Expr] = []
        """The outermost integrals, sums and roots."""
        self._slots: dict[Basic, int] = {symbol: i for i, symbol in enumerate(symbols)}
        self._initial: list[Any] = [None] * len(symbols)
        self._inputs = list(range(len(symbols)))
        self._total_slots: dict[Basic, tuple[int, int]] = {}
        self._instructions: list[_Instruction] = []
        with np.errstate(all="ignore"):
            self._outputs = [self._slot(output) for output in outputs]
        self._uses = list(self._last_uses())

    def run(self, inputs: Sequence[Array], *, shaken: bool = False) -> list[Array]:
        """If `shaken`, with rounding errors exaggerated: comparing the two shows how much they matter."""
        values = self._initial.copy()
        for slot, array in zip(self._inputs, inputs, strict=True):
            values[slot] = array
        for (target, operation, sources, shake), (spent, spare) in zip(
            self._instructions, self._uses, strict=True
        ):
            parts = [values[source] for source in sources]
            if spare is not None and values[spare].size >= _LARGE:
                values[target] = operation(*parts, spare=values[spare])
            else:
                values[target] = operation(*parts)
            if shaken and shake != 1:
                values[target] = values[target] * shake
            for slot in spent:  # the next result then gets memory that is still in the cache
                values[slot] = None
        return [values[slot] for slot in self._outputs]

    def _last_uses(self) -> Iterator[tuple[list[int], int | None]]:
        """For each instruction, the slots that nothing after it needs, and one that it may overwrite."""
        uses = Counter([*self._outputs, *(slot for step in self._instructions for slot in step.sources)])
        private = {
            step.target
            for step in self._instructions
            if isinstance(step.operation, Folded) and uses[step.target] == 1
        }
        for _, operation, sources, _ in self._instructions:
            uses.subtract(sources)
            spare = min(private.intersection(sources), default=None)
            yield (
                [slot for slot in sources if not uses[slot]],
                spare if isinstance(operation, Folded) else None,
            )

    def _new(self, value: Any = None) -> int:
        self._initial.append(value)
        return len(self._initial) - 1

    def _slot(self, expr: Basic) -> int:
        if expr not in self._slots:
            self._slots[expr] = self._compile(expr)
        return self._slots[expr]

    def _compile(self, expr: Basic) -> int:
        if expr.is_Symbol:
            raise InputError(f"no value is given for {expr}")
        if expr.is_Atom:
            return self._new(constant(expr, self._precision))
        if isinstance(expr, (*TOTALS, Root)):
            return self._emit(lambda sign, log: sign * np.exp(log), self._total(expr), exact=True)
        inner = expr.args[0]
        if isinstance(expr, sp.sign) and isinstance(inner, TOTALS):
            return self._total(inner)[0]
        if isinstance(expr, sp.log) and isinstance(inner, sp.Abs) and isinstance(inner.args[0], TOTALS):
            return self._total(inner.args[0])[1]
        if isinstance(expr, sp.Piecewise):
            return self._emit(
                choose, [self._slot(part) for case in expr.args for part in case.args], exact=True
            )
        if quotient := _as_quotient(expr):
            return self._emit(Folded(np.divide), [self._slot(part) for part in quotient], exact=False)
        operation = operation_for(expr)
        coarse = self._precision is not np.float64 and not keeps_precision(expr)
        sources = [self._slot(argument) for argument in arguments_of(expr)]
        if expr.is_Pow and _is_sign(inner):
            return self._emit(power_of_sign, sources, exact=True)
        if isinstance(expr, sp.log) and _is_sign(inner):
            return self._emit(log_of_sign, sources, exact=True)
        rounded = expr.is_Mul and sum(not (f.is_Number or _is_sign(f)) for f in expr.args) > 1
        if coarse:
            return self._emit(_in_doubles(operation, self._precision), sources, exact=False, coarse=True)
        return self._emit(operation, sources, exact=expr.func in EXACT and not rounded)

    def _total(self, total: Expr) -> tuple[int, int]:
        if total not in self._total_slots:
            self.totals.append(total)
            self._total_slots[total] = self._new(), self._new()
            self._inputs += self._total_slots[total]
        return self._total_slots[total]

    def _emit(
        self, operation: Operation, sources: Sequence[int], *, exact: bool, coarse: bool = False
    ) -> int:
        known = [self._initial[source] for source in sources]
        if all(value is not None for value in known):
            return self._new(np.asarray(operation(*known)))
        # Neighbouring operations get unlike factors, so that their errors do not cancel.
        ulps = (-1) ** len(self._instructions) * (9 + len(self._instructions) ** 2 * 17 % 53)
        target = self._new()
        shake = 1 + ulps * self._precision(np.finfo(np.float64 if coarse else self._precision).eps)
        self._instructions.append(_Instruction(target, operation, tuple(sources), 1 if exact else shake))
        return target


def _in_doubles(operation: Operation, precision: Precision) -> Operation:
    return lambda *parts: np.asarray(operation(*(part.astype(float) for part in parts)), precision)


def _as_quotient(expr: Basic) -> tuple[Expr, Expr] | None:
    factors = list(expr.args) if expr.is_Mul else [expr]
    for i, factor in enumerate(factors):
        if factor.is_Pow and factor.exp == -1 and not _is_sign(factor):
            return sp.Mul(*factors[:i], *factors[i + 1 :], evaluate=False), factor.base
    return None


def _is_sign(expr: Basic) -> bool:
    if expr.is_Mul or expr.is_Pow:
        return all(map(_is_sign, expr.args if expr.is_Mul else expr.args[:1]))
    if isinstance(expr, sp.Piecewise):
        return all(_is_sign(value) for value, _ in expr.args)
    return isinstance(expr, sp.sign) or expr is S.NegativeOne or expr is S.One


def constant(atom: Basic, precision: Precision) -> Array:
    if atom is S.true or atom is S.false:
        return np.asarray(bool(atom))
    leading = float(atom) if atom.is_extended_real else math.nan
    if precision is np.float64 or not math.isfinite(leading):
        return np.asarray(leading, precision)
    return np.asarray(precision(leading) + float((atom - sp.Rational(leading)).evalf(10)))
