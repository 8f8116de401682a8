"""The sizes that a formula's numbers suggest for its symbols: x is about 1/500 in exp(-500 x).

The terms of a sum should be alike in size, and the argument of an exponential about 1. In logarithms these
are linear equations, which are solved by least squares.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.functions import Dawson, Phi
from symbolic_ibf.core.trees import substituted
from symbolic_ibf.numeric.stable import TOTALS

Size = dict[Expr, float]
"""The common logarithm of a size, as multiples of those of the symbols' units. The key 1 has the constant."""

_PLAIN_DECADES = 1.5
_MOST_DECADES = 100
_MODERATE_DECADES = 3
_MOST_MODERATE_UNIT = 12
_OF_PURE_NUMBERS = (sp.exp, Phi, Dawson, sp.erf, sp.erfc, sp.atan, sp.Ei, sp.cosh, sp.sinh, sp.tanh)


class Unit(NamedTuple):
    length: Expr = S.One
    origin: Expr = S.Zero


@lru_cache(maxsize=256)
def natural_units(*formulas: Basic) -> dict[Symbol, Unit]:
    """For the symbols whose values are not about 1. Each length is a power of 10."""
    numbers = [number for formula in formulas for number in formula.atoms(sp.Rational) if number]
    if all(abs(_decades(number)) < _PLAIN_DECADES for number in numbers):
        return {}
    origins = _origins(formulas)
    lines = {line: line.xreplace({s: s + c for s, c in origins.items()}) for line in _lines(formulas)}
    decades, _ = _least_squares(_Balance([substituted(formula, lines) for formula in formulas], {}).rows)
    lengths = {
        s: 10 ** S(round(d)) for s, d in decades.items() if _PLAIN_DECADES / 2 < abs(d) < _MOST_DECADES
    }
    units = {s: lengths.get(s, S.One) for s in lengths | origins}
    return {s: Unit(unit, unit * round(origins.get(s, S.Zero) / unit)) for s, unit in units.items()}


def _lines(formulas: Sequence[Basic]) -> list[Expr]:
    """The sums of numbers and multiples of real symbols."""
    sums = sp.ordered({part for formula in formulas for part in formula.atoms(sp.Add)})
    return [
        line
        for line in sums
        if all(t is S.One or (t.is_Symbol and not t.is_integer) for t in line.as_coefficients_dict())
    ]


def _origins(formulas: Sequence[Basic]) -> dict[Symbol, Expr]:
    """The point at which distances such as (x - 100)² and |x - m| are least."""
    whole = sp.Tuple(*formulas)
    distances = {p.base for p in whole.atoms(sp.Pow) if p.exp == 2} | {a.args[0] for a in whole.atoms(sp.Abs)}
    rows = [
        {s: float(c) for s, c in line.as_coefficients_dict().items()}
        for line in _lines(formulas)
        if line in distances
    ]
    if not all(math.isfinite(value) for row in rows for value in row.values()):
        return {}
    point, _ = _least_squares(rows)
    scale = max((abs(row.get(S.One, 0.0)) for row in rows), default=0.0)
    return {s: sp.Rational(f"{value:.12g}") for s, value in point.items() if abs(value) > 1e-6 * scale > 0}


def _least_squares(rows: Sequence[Size]) -> tuple[dict[Symbol, float], float]:
    """The values of the symbols that bring the rows nearest to 0, and the most by which one misses."""
    import numpy as np

    symbols = list(sp.ordered({s for row in rows for s in row} - {S.One}))
    table = np.array([[row.get(s, 0.0) for s in (S.One, *symbols)] for row in [{}, *rows]])
    values = np.linalg.lstsq(table[:, 1:], -table[:, 0])[0]
    return dict(zip(symbols, values.tolist(), strict=True)), float(abs(table @ [1, *values]).max())


def is_moderate(formula: Basic, at: Mapping[Symbol, Expr]) -> bool:
    """Whether, in suitable units, the formula holds no very large or very small number at this point."""
    if not all(at[s].is_finite for s in formula.free_symbols):
        return False
    known = {s: _decades(at[s]) for s in formula.free_symbols if at[s]}
    sizes = [*known.values(), *(_decades(number) for number in formula.atoms(sp.Rational) if number)]
    if all(abs(size) < _MODERATE_DECADES for size in sizes):
        return True
    decades, imbalance = _least_squares(_Balance([formula], known, strict=True).rows)
    return imbalance < _MODERATE_DECADES / 2 and all(abs(d) < _MOST_MODERATE_UNIT for d in decades.values())


def _decades(number: Expr) -> float:
    if not number.is_Rational:
        return float(sp.log(abs(number), 10).evalf(3))
    return math.log10(abs(number.p)) - math.log10(number.q)


def _combined(*parts: tuple[float, Size]) -> Size:
    keys = dict.fromkeys(key for _, size in parts for key in size)
    return {key: sum(weight * size.get(key, 0.0) for weight, size in parts) for key in keys}


class _Balance:
    def __init__(
        self, formulas: Sequence[Basic], known: Mapping[Symbol, float], *, strict: bool = False
    ) -> None:
        """If `strict`, exponents and the arguments of all functions but logarithms should be about 1 too."""
        self._known, self._strict = known, strict
        self.rows: list[Size] = []
        """Each should be 0."""
        for formula in formulas:
            self.size(formula)

    def size(self, expr: Basic) -> Size | None:
        """None where nothing is known of it."""
        if expr in self._known:
            return {S.One: self._known[expr]}
        if expr.is_Symbol:
            return {} if expr.is_integer else {expr: 1.0}
        if expr.is_Atom:
            return {S.One: _decades(expr)} if expr.is_Rational and expr else {} if expr is S.Pi else None
        if expr.is_Add or isinstance(expr, (Relational, sp.Abs, sp.Min, sp.Max)):
            return self._alike(expr.args)
        if isinstance(expr, TOTALS):
            for limit in expr.limits:
                self._alike(limit)
            self.size(expr.function)
            return None
        if isinstance(expr, _OF_PURE_NUMBERS):
            self.rows += filter(None, map(self.size, sp.Add.make_args(expr.args[0])))
            return None
        sizes = [self.size(argument) for argument in expr.args]
        known = [size for size in sizes if size is not None]
        if self._strict and (expr.is_Pow or (expr.is_Function and not isinstance(expr, sp.log))):
            self.rows += filter(None, sizes[1:] if expr.is_Pow else sizes)
        if expr.is_Pow and expr.exp.is_Rational and sizes[0] is not None:
            return _combined((float(expr.exp), sizes[0]))
        return _combined(*((1.0, size) for size in known)) if expr.is_Mul and known == sizes else None

    def _alike(self, terms: Sequence[Basic]) -> Size | None:
        sizes = [size for size in map(self.size, terms) if size is not None]
        mean = _combined(*((1 / len(sizes), size) for size in sizes))
        self.rows += [_combined((1.0, size), (-1.0, mean)) for size in sizes if len(sizes) > 1]
        return mean if sizes else None
