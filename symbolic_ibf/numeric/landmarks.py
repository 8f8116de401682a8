"""Where an integrand has kinks, singularities and peaks, read off its formula."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Phi, Root
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.numeric.growth import balanced_growth
from symbolic_ibf.numeric.stable import TOTALS

_BREAK_AT_ZERO = (sp.Abs, sp.sign, sp.log, sp.Heaviside)
_TURN_AT_ZERO = (sp.exp, Phi, sp.erf, sp.erfc, sp.atan, sp.tanh, sp.cosh)
_KEEP_ZERO = (sp.Abs, sp.sign, sp.atan, sp.erf, sp.sinh, sp.tanh, sp.asinh, sp.asin, sp.atanh)
_INVERSES = {sp.log: sp.exp, sp.exp: sp.log, sp.atan: sp.tan, sp.sinh: sp.asinh, sp.tanh: sp.atanh}
_PERIODIC = (sp.sin, sp.cos, sp.tan, sp.cot, sp.floor, sp.ceiling, sp.Mod)


class Landmarks(NamedTuple):
    """Values of the variable, as formulas in the other symbols. Any may be out of range or not real."""

    breaks: tuple[Expr, ...]
    """Kinks, jumps and singularities."""
    centres: tuple[Expr, ...]
    """Where a smooth factor peaks or turns."""
    unsolved: tuple[Expr, ...]
    """Not values but functions of the variable, which have a break wherever they change sign."""


def outermost(total: Expr) -> tuple[Expr, Limit]:
    """An integral or a sum as its last limits and all that lies within them."""
    *inner, last = total.limits
    if any(len(limit) != 3 for limit in total.limits):
        raise NumericalError("an integral without limits has no numerical value")
    return nested(total.func, total.function, inner), Limit(*last)


def unbounded_variable(total: Expr) -> Symbol | None:
    """That of an integral's last limits, if they run to infinity."""
    if not isinstance(total, sp.Integral):
        return None
    variable, _, high = outermost(total)[1]
    return variable if high is S.Infinity else None


def nested(kind: type, function: Expr, limits: Sequence[Sequence[Expr]]) -> Expr:
    """An Integral or a Sum just as given: SymPy's constructors multiply out every Piecewise."""
    if not limits:
        return function
    total = Expr.__new__(kind, function, *(sp.Tuple(*limit) for limit in limits))
    total.is_commutative = True
    return total


def depth(expr: Basic) -> int:
    """How many integrals, sums and roots lie one inside another."""
    own = len(expr.limits) if isinstance(expr, TOTALS) else isinstance(expr, Root)
    return own + max(map(depth, expr.args), default=0)


def oscillates(expr: Expr, x: Symbol) -> bool:
    """Whether a factor may go on changing direction, so that a few far values say nothing of the rest."""
    alternating = (p for p in expr.atoms(sp.Pow) if p.exp.has(x) and p.base.as_coeff_Mul()[0].is_negative)
    return any(part.has(x) for part in (*expr.atoms(*_PERIODIC), *alternating, *_steps_of_sums(expr)))


def _steps_of_sums(expr: Expr) -> Iterator[Expr]:
    """A sum jumps or bends whenever one of these passes an integer."""
    for total in expr.atoms(sp.Sum):
        inside, (index, low, high) = outermost(total)
        yield from (low, high, *(f for f in _breaking(inside) if f.has(index)))
        yield from _steps_of_sums(inside)


@lru_cache(maxsize=256)
def landmarks(integrand: Expr, x: Symbol) -> Landmarks:
    breaks: list[Expr] = []
    unsolved = []
    for feature in _unique(f for f in _breaking(integrand) if x in f.free_symbols):
        found = _zeros(feature, x)
        breaks += [*(found or []), *_vertex(feature, x)]  # a pole off the real line is a spike on it
        if found is None and not depth(feature):
            unsolved.append(feature)
    # Each term of a mixture has a peak of its own, which the others may hide.
    mixtures = [s for s in _sums(integrand) if sum(t.has(x) and t.has(sp.exp) for t in s.args) > 1]
    breaks += [c for s in mixtures for feature in _unique(_turning(s)) for c in _zeros(feature, x) or []]
    turning = _unique(f for f in _turning(integrand) if x in f.free_symbols)
    centres = [c for feature in turning for c in _zeros(feature, x) or [] if c not in breaks]
    centres += [c for part in _unique(_sums(integrand)) for c in _vertex(part, x) if c not in breaks]
    return Landmarks(_unique(breaks), _unique(centres), tuple(unsolved))


def _unique(values: Iterable[Expr]) -> tuple[Expr, ...]:
    return tuple(v for v in dict.fromkeys(values) if not v.has(S.ImaginaryUnit, S.ComplexInfinity, S.NaN))


def _breaking(expr: Basic) -> Iterator[Expr]:
    """Expressions at whose zeros the formula may not be smooth."""
    if isinstance(expr, Root):
        return
    if isinstance(expr, TOTALS):
        yield from _breaking_after_integration(expr)
        return
    if isinstance(expr, _BREAK_AT_ZERO):
        yield expr.args[0]
    elif expr.is_Pow and not (expr.exp.is_Integer and expr.exp.p > 0):
        yield expr.base
    elif isinstance(expr, (sp.Min, sp.Max)):
        yield from (a - b for a, b in combinations(expr.args, 2))
    elif isinstance(expr, Relational):
        yield expr.lhs - expr.rhs
    for argument in expr.args:
        yield from _breaking(argument)


def _breaking_after_integration(total: Expr) -> Iterator[Expr]:
    """A break survives integration where it meets another, or a limit."""
    inside, (variable, low, high) = outermost(total)
    ends = [end for end in (low, high) if not end.is_infinite]
    for feature in _unique(_breaking(inside)):
        if not feature.has(variable):
            yield feature
        elif len(feature.free_symbols) > 1 or not all(end.is_number for end in ends):
            for place in (*ends, *landmarks(inside, variable).breaks):
                if feature.is_rational_function() or place is not S.Zero:
                    yield feature.xreplace({variable: place})
    for end in ends:
        yield from _breaking(end)
    if (
        growth := unbounded_variable(total) and balanced_growth(inside, variable)
    ) and growth.shortfall is not None:
        yield growth.shortfall


def _outside_totals(expr: Basic) -> Iterator[Basic]:
    if not isinstance(expr, (*TOTALS, Root)):
        yield expr
        for argument in expr.args:
            yield from _outside_totals(argument)


def _turning(expr: Expr) -> Iterator[Expr]:
    for part in _outside_totals(expr):
        if part.is_Pow or isinstance(part, _TURN_AT_ZERO):
            yield part.args[0]


def _sums(expr: Expr) -> Iterator[Expr]:
    return (part for part in _outside_totals(expr) if part.is_Add)


def _vertex(expr: Expr, x: Symbol) -> list[Expr]:
    terms = _coefficients(expr, x)
    return [-terms[1] / (2 * terms[2])] if terms and len(terms) == 3 else []


def _coefficients(expr: Expr, x: Symbol) -> list[Expr] | None:
    """Those of a polynomial of degree two at most, lowest first."""
    if expr == x or not expr.has(x):
        return [S.Zero, S.One] if expr == x else [expr]
    if expr.is_Pow and expr.exp == 2:
        parts = [_coefficients(expr.base, x)] * 2
    elif expr.is_Add or expr.is_Mul:
        parts = [_coefficients(argument, x) for argument in expr.args]
    else:
        return None
    result = [S.Zero if expr.is_Add else S.One]
    for part in parts:
        if part is None:
            return None
        if expr.is_Add:
            result = [
                sp.Add(*result[i : i + 1], *part[i : i + 1]) for i in range(max(len(result), len(part)))
            ]
        elif len(result) + len(part) > 4:
            return None
        else:
            pairs = [(i + j, a * b) for i, a in enumerate(result) for j, b in enumerate(part)]
            result = [sp.Add(*(c for n, c in pairs if n == i)) for i in range(pairs[-1][0] + 1)]
    while len(result) > 1 and result[-1] == 0:
        result.pop()
    return result


def _zeros(expr: Expr, x: Symbol, level: Expr = S.Zero) -> list[Expr] | None:
    """Candidates for every x at which expr equals the level; None if they cannot be written down."""
    if expr == x or x not in expr.free_symbols:
        return [level] if expr == x else []
    if expr.is_Add or expr.is_Mul:
        constant, rest = expr.as_independent(x, as_Add=expr.is_Add)
        if rest != expr:
            return _zeros(rest, x, level - constant if expr.is_Add else level / constant)
        if expr.is_Mul and level == 0:
            return _all_zeros([(factor, level) for factor in expr.args], x)
        return _zeros_of_sum(expr - level, x)
    if expr.is_Pow and not expr.exp.has(x):
        size = level if level == 0 else level ** (1 / expr.exp)
        return _all_zeros([(expr.base, size), *([(expr.base, -size)] if expr.exp.is_even else [])], x)
    if expr.is_Pow and not expr.base.has(x):
        return [] if level == 0 else _zeros(expr.exp, x, sp.log(level) / sp.log(expr.base))
    if isinstance(expr, (sp.Min, sp.Max, sp.Piecewise)):
        return _all_zeros([(a[0] if expr.is_Piecewise else a, level) for a in expr.args], x)
    if isinstance(expr, sp.Abs):
        return _all_zeros([(expr.args[0], level), (expr.args[0], -level)], x)
    if isinstance(expr, Phi) and level == S.Half:
        return _zeros(expr.args[0], x)
    if level == 0 and isinstance(expr, (sp.exp, sp.cosh, sp.erfc, sp.gamma, sp.factorial, Phi, *_KEEP_ZERO)):
        return _zeros(expr.args[0], x) if isinstance(expr, _KEEP_ZERO) else []
    return _zeros(expr.args[0], x, _INVERSES[expr.func](level)) if expr.func in _INVERSES else None


def _all_zeros(equations: list[tuple[Expr, Expr]], x: Symbol) -> list[Expr] | None:
    found: list[Expr] = []
    for expr, level in dict.fromkeys(equations):
        zeros = _zeros(expr, x, level)
        if zeros is None:
            return None
        found += zeros
    return found


def _zeros_of_sum(expr: Expr, x: Symbol) -> list[Expr] | None:
    terms = _coefficients(expr, x) or _coefficients(expr.as_numer_denom()[0], x)
    if terms is None:
        return None
    if len(terms) < 3:
        return [-terms[0] / terms[1]] if len(terms) == 2 else []
    c, b, a = terms
    return [(side * sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a) for side in (1, -1)]
