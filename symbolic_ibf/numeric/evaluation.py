"""The value of a formula at a point, to the digits asked for."""

import math
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import mpmath
import sympy as sp
from mpmath import libmp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.core.trees import call, plus, times
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.formula import Compiler, Point
from symbolic_ibf.numeric.precise.values import MOST_BITS, Mpf
from symbolic_ibf.numeric.units import is_moderate

At = Mapping[Symbol, Expr]

MOST_DIGITS = 1000
_GUARD_BITS = 30
_CONDITION_BITS = 64
_MOST_HARDWARE_DIGITS = 16
_FEW_DIGITS = 11
_SPARE_DIGITS = 20
EVERYWHERE = Region()


class Estimate(NamedTuple):
    """A value and a bound on its absolute error, both mpmath numbers."""

    value: Mpf
    error: Mpf


def evaluate(expr: Expr, at: At | None = None, digits: int = 15, region: Region = EVERYWHERE) -> Mpf:
    """The value: inf if divergent, nan if undefined, and at a singularity its limit from within the region.

    Raises NumericalError rather than give fewer digits.
    """
    return estimate(expr, at, digits, region).value


def estimate(expr: Expr, at: At | None = None, digits: int = 15, region: Region = EVERYWHERE) -> Estimate:
    """As `evaluate`, with a bound on the error."""
    if not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"must be between 1 and {MOST_DIGITS}, not {digits}", "digits")
    exact = {symbol: exact_number(value) for symbol, value in (at or {}).items()}
    expr = sp.sympify(expr, strict=True)
    missing = [symbol.name for symbol in sorted_symbols(expr) if symbol not in exact]
    if missing:
        raise InputError(f"no value is given for {', '.join(missing)}")
    compiler = Compiler()
    point = _point(compiler, exact)
    expr = _chosen_branches(expr, compiler, point)
    if _suits_hardware(expr, exact, digits) and (found := _from_hardware(expr, exact, digits, region)):
        return found
    bits = math.ceil(digits * math.log2(10))
    with mpmath.workprec(bits + _GUARD_BITS):
        value = _value(compiler, expr, point, bits)
        if mpmath.isnan(value) and depth(expr):
            known = dict(exact)
            rest = _without_closed_parts(expr, known, digits, region)
            value = _value(compiler, rest, _point(compiler, known), bits) if known != exact else value
        if mpmath.isnan(value) and expr is not S.NaN:
            value = _limit(expr, exact, region, bits)
        if not mpmath.isfinite(value):
            return Estimate(value, mpmath.mpf(0))
    with mpmath.workprec(bits + 6):  # the guard bits hold only noise
        return Estimate(+value, mpmath.ldexp(abs(value), -bits) if value else compiler.neglected)


def holds(condition: Basic, at: At) -> bool:
    """Whether a condition is true at a point."""
    compiler = Compiler()
    return compiler.holds(sp.sympify(condition, strict=True), _point(compiler, at), _CONDITION_BITS)


def condition_on(region: Region, symbols: Collection[Symbol]) -> Basic:
    """What the region says of these symbols alone."""
    known = set(symbols)
    cells = [sp.And.make_args(cell) for cell in sp.Or.make_args(sp.to_dnf(region.condition))]
    return sp.Or(*(sp.And(*(part for part in cell if part.free_symbols <= known)) for cell in cells))


def exact_number(value: Any) -> Expr:
    """A number as an exact expression. A float stands for the decimal that it prints as."""
    if isinstance(value, Expr):
        return sp.Rational(str(value)) if value.is_Float else value
    if isinstance(value, mpmath.mpf) and mpmath.isfinite(value):
        return sp.Rational(*libmp.to_rational(value._mpf_))
    try:
        if not isinstance(value, (str, int, Fraction)) and math.isinf(value):
            return S.Infinity if value > 0 else S.NegativeInfinity
        return sp.Rational(Fraction(str(value)))
    except (ValueError, TypeError, ZeroDivisionError):
        raise InputError(f"{value!r} is not a number") from None


def _point(compiler: Compiler, at: At) -> Point:
    return {symbol: compiler.value(exact_number(value), {}) for symbol, value in at.items()}


def _chosen_branches(expr: Basic, compiler: Compiler, point: Point) -> Basic:
    """The formula with the cases that the point decides, so that a limit stays within them."""
    if not expr.has(sp.Piecewise):
        return expr
    if isinstance(expr, sp.Piecewise):
        return _chosen_branches(compiler.branch(expr, point, _CONDITION_BITS), compiler, point)
    if expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, sp.exp):
        return expr.func(*(_chosen_branches(part, compiler, point) for part in expr.args), evaluate=False)
    return expr


def _suits_hardware(expr: Expr, at: At, digits: int) -> bool:
    """For one integral mpmath looks further and closer, which only extreme numbers call for."""
    if depth(expr) != 1:
        return depth(expr) > 1
    return digits <= _FEW_DIGITS and is_moderate(expr, at)


def _from_hardware(expr: Expr, at: At, digits: int, region: Region = EVERYWHERE) -> Estimate | None:
    """Integrals take a hundredth of the time in the machine's own numbers, when those are enough."""
    found = None
    if digits <= _MOST_HARDWARE_DIGITS:
        from symbolic_ibf.numeric.fast.extended import extended_value

        known = dict(at)
        rest = _without_closed_parts(expr, known, digits, region) if depth(expr) > 1 else expr
        found = extended_value(rest, known, 10.0**-digits)
    if found is None and depth(expr) > 2:
        raise NumericalError(
            f"integrals nested so deeply could not be found to {digits} digits: ask for fewer"
        )
    return Estimate(*found) if found else None


def _without_closed_parts(expr: Expr, at: dict[Symbol, Expr], digits: int, region: Region) -> Expr:
    """The closed terms or factors beside an integral become symbols, whose values are added to `at`.

    A limit at a removable singularity then costs no integral, and hardware needs no special function.
    """
    if not (expr.is_Add or expr.is_Mul or isinstance(expr, sp.exp)):
        return expr
    gathered, parts = (plus, list(expr.args)) if expr.is_Add else (times, list(_factors(expr)))
    closed = gathered(*(part for part in parts if not depth(part)))
    if closed.free_symbols or closed.atoms(sp.Function):
        value = evaluate(closed, at, min(digits + _SPARE_DIGITS, MOST_DIGITS), region)
        if 1e-300 < abs(value) < 1e300:
            closed = sp.Dummy(real=True)
            at[closed] = exact_number(value)
    rest = [part for part in parts if depth(part)]
    return gathered(
        closed, *(p if isinstance(p, sp.exp) else _without_closed_parts(p, at, digits, region) for p in rest)
    )


def _factors(product: Expr) -> Iterator[Expr]:
    """With the closed terms of an exponent in a factor of their own."""
    for factor in sp.Mul.make_args(product):
        if isinstance(factor, sp.exp):
            yield from (
                call(sp.exp, plus(*terms))
                for terms in sp.sift(sp.Add.make_args(factor.exp), lambda term: not depth(term)).values()
            )
        else:
            yield factor


def _value(compiler: Compiler, expr: Expr, point: Point, bits: int) -> Mpf:
    node = compiler.node(expr)
    working = bits + _GUARD_BITS
    value = mpmath.mp.make_mpf(node(point, working))
    if depth(expr):
        return value
    # A special function may magnify errors where no rule expects it, as beside a pole.
    while working < MOST_BITS:
        working += max(_GUARD_BITS + max((v.detail for v in point.values()), default=0), working // 2)
        previous, value = value, mpmath.mp.make_mpf(node(point, working))
        if previous._mpf_ == value._mpf_ or abs(value - previous) <= mpmath.ldexp(abs(previous), -bits - 4):
            return value
    raise NumericalError("the value does not settle as the precision rises")


def _limit(expr: Expr, at: At, region: Region, bits: int) -> Mpf:
    """The limit along several lines through the point, if they agree."""
    symbols = sorted_symbols(expr)
    moving = [symbol for symbol in symbols if not symbol.is_integer] or symbols
    slopes = [sp.Rational(7 + 4 * i * i, 7 + 3 * i) for i in range(len(moving))]
    lines = [slopes, [slope if i % 2 else -slope for i, slope in enumerate(slopes[::-1])]][: len(moving)]
    limits = []
    for line in [*lines, *([-slope for slope in line] for line in lines)]:
        path = [_moved(at, dict(zip(moving, line, strict=True)), (bits + 20) << i) for i in range(3)]
        if holds(condition_on(region, at), path[0]):
            limits.append(_limit_along(expr, path, bits))
    found = [limit for limit in limits if limit is not None]
    agree = all(
        v == found[0] or abs(v - found[0]) <= mpmath.ldexp(abs(found[0]), -bits) < mpmath.inf for v in found
    )
    return found[0] if found and agree else mpmath.nan


def _moved(at: At, slopes: At, closeness: int) -> At:
    sizes = [abs(value) for value in at.values() if value.is_Rational and value]
    step = min([S.One, *sizes]) / max([S.One, *sizes]) / 2**closeness
    near = {
        s: sp.sign(at[s]) * abs(m) / step if at[s].is_infinite else at[s] + m * step
        for s, m in slopes.items()
    }
    return {**at, **near}


def _limit_along(expr: Expr, path: list[At], bits: int) -> Mpf | None:
    """From three points, each step the square of the last. None if the formula has no value there."""
    compiler = Compiler()
    values = []
    for at in path:
        values.append(_value(compiler, expr, _point(compiler, at), bits))
        if mpmath.isnan(values[-1]):
            return None
        if len(values) > 1 and (
            values[-1] == values[-2] or abs(values[-1] - values[-2]) < mpmath.ldexp(abs(values[-2]), -bits)
        ):
            return values[-1]
    first, second, third = values
    if abs(third) < 0.75 * abs(second) < 0.75**2 * abs(first):
        return mpmath.mpf(0)
    if abs(third) > abs(second) > abs(first) and abs(third - second) >= 0.99 * abs(second - first):
        return mpmath.sign(third) * mpmath.inf
    raise NumericalError("the formula is singular at this point, and its limit could not be found")
