"""The function of arrays that `vectorise` gives."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.ends import with_exact_ends
from symbolic_ibf.numeric.evaluation import condition_on, evaluate, exact_number
from symbolic_ibf.numeric.fast.formula import Formula, Formulas
from symbolic_ibf.numeric.fast.logs import Array
from symbolic_ibf.numeric.fast.program import EXAGGERATION
from symbolic_ibf.numeric.landmarks import depth

_POINTS_AT_ONCE = 1 << 16
_BARE_POINTS_AT_ONCE = 1 << 17
_BUFFER = 512
"""NumPy copies broadcast rows that are much shorter than its buffer, which triples the time of a sum."""
_ROUNDING = 1e-12 * EXAGGERATION
_FAR_DIGITS = 30
"""Beyond such arguments a power may overflow or underflow, so that a logarithm only seems to be infinite."""
_TOLERANCES = (1e-10, 1e-10, 1e-7, 1e-5)
"""By the depth of the integrals."""
_ACCEPTED_ERRORS = (1e-9, 1e-3)
"""For one integral, which mpmath can do again, and for nested ones."""


class Function:
    """A formula, or its logarithm, in double precision."""

    def __init__(
        self, expr: Expr, symbols: Sequence[Symbol], region: Region, *, log: bool, careful: bool
    ) -> None:
        self._expr, self._symbols, self._region = sp.sympify(expr, strict=True), tuple(symbols), region
        self._names = [symbol.name for symbol in symbols]
        self._log, self._careful, self._depth = log, careful, depth(self._expr)
        self._inside = Formulas([condition_on(region.closure(), symbols)], symbols)
        self._is_bare = not (careful or self._depth) and region.condition is sp.true
        """Whether nothing needs a second look, so that one block's values can be returned as they are."""
        if self._depth:
            self._formula = Formula(self._expr, symbols)
        else:
            self._closed = Formulas([sp.log(self._expr, evaluate=False) if log else self._expr], symbols)

    def __call__(self, *values: Any, **named: Any) -> Any:
        names = self._names
        if len(values) > len(names) or named.keys() != set(names[len(values) :]):
            raise InputError(f"the function takes {', '.join(names) or 'no arguments'}")
        arrays = [np.asarray(v, dtype=float) for v in (*values, *(named[n] for n in names[len(values) :]))]
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        with np.errstate(all="ignore"):
            np.setbufsize(_BUFFER)  # until errstate ends
            if self._is_bare and math.prod(shape) <= _BARE_POINTS_AT_ONCE:
                (value,) = self._closed.at(arrays)
                is_own = shape and value.shape == shape and not any(value is array for array in arrays)
                return (value if is_own else np.full(shape, value))[()]
            return self._in_blocks(arrays, shape)[()]

    def _in_blocks(self, arrays: list[Array], shape: tuple[int, ...]) -> Array:
        """Blocks small enough for the processor's cache, cut along the first axis."""
        result = np.empty(shape or (1,))
        arrays = [array.reshape((1,) * (result.ndim - array.ndim) + array.shape) for array in arrays]
        step = max(1, _POINTS_AT_ONCE * len(result) // max(result.size, 1))
        for start in range(0, len(result) if result.size else 0, step):
            block = [array[start : start + step] if len(array) > 1 else array for array in arrays]
            out = result[start : start + step]
            out[...], good = self._with_totals(self._formula, block) if self._depth else self._plain(block)
            (inside,) = self._inside.at(block)
            if not inside.all():
                out[...], good = np.where(inside, out, np.nan), good | ~inside
            if not np.all(good):
                bad = ~np.broadcast_to(good, out.shape)
                out[bad] = self._mended([np.broadcast_to(array, out.shape)[bad] for array in block])
        return result.reshape(shape)

    def _plain(self, arrays: list[Array]) -> tuple[Array, Any]:
        (value,) = self._closed.at(arrays)
        if not self._careful:
            return value, True
        (other,) = self._closed.at(arrays, shaken=True)
        size = np.abs(value)
        scale = np.maximum(size, 1) if self._log else size * np.maximum(np.abs(np.log(size)) / 8, 1)
        same = (other == value) & (value < np.inf)
        if self._log and np.isneginf(value).any():
            for array in arrays:
                same = same & ((array == 0) | (np.abs(np.log10(np.abs(array))) < _FAR_DIGITS))
        return value, (np.abs(other - value) <= _ROUNDING * scale) & np.isfinite(value) | same

    def _with_totals(self, formula: Formula, arrays: list[Array]) -> tuple[Array, Any]:
        tolerance = _TOLERANCES[min(self._depth, len(_TOLERANCES) - 1)]
        found = formula.at(arrays, tolerance)
        size = found.log + np.log(np.maximum(np.abs(found.log), 1)) if self._log else found.mass
        good = (found.error <= size + np.log(_ACCEPTED_ERRORS[self._depth > 1])) | (found.error == -np.inf)
        # Rounding can end a tail while it still rises, so a divergence, also in an exponent, is in doubt.
        good &= np.isfinite(found.log) | (found.sign == 0) if self._careful else ~np.isnan(found.log)
        return found.log + np.log(
            np.where(found.sign == 0, 1, found.sign)
        ) if self._log else found.value, good

    @cached_property
    def _with_exact_ends(self) -> Formula | None:
        """None if that changes nothing."""
        carried = with_exact_ends(self._expr)
        return None if carried == self._expr else Formula(carried, self._symbols)

    def _mended(self, columns: list[Array]) -> Any:
        if not self._careful:
            return np.nan
        if self._depth > 1:
            if self._with_exact_ends is None:
                return np.nan
            value, good = self._with_totals(self._with_exact_ends, columns)
            return np.where(good, value, np.nan)
        if not columns:
            return self._precisely(())
        points, back = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        return np.array([self._precisely(point) for point in points])[back]

    def _precisely(self, point: Sequence[float]) -> float:
        if np.isnan(point).any():
            return np.nan
        at = {
            s: exact_number(mpmath.mp.make_mpf(mpmath.libmp.from_float(v)) if np.isfinite(v) else v)
            for s, v in zip(self._symbols, map(float, point), strict=True)
        }
        try:
            value = evaluate(self._expr, at, 11 if self._depth else 17, self._region)
        except NumericalError:
            return np.nan
        if not self._log:
            return float(value)
        with mpmath.workprec(64):
            return np.nan if value < 0 else float(mpmath.log(value))
