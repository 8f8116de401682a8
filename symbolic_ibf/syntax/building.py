"""Build expressions from what was read, within limits: SymPy works out `9^9^9` as soon as it is built."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.inert import inert
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.syntax.literal import IS_LITERAL, unworked
from symbolic_ibf.syntax.vocabulary import BY_CLASS, Notation

MAX_LENGTH = 10_000
MAX_NESTING = 30
MAX_TOWER = 4
MAX_FACTORS = 100
MAX_DIGITS = 3000
MAX_ARGUMENT = 10**12
MAX_EXPANDED_ARGUMENT = 1000

_TOO_LONG = f"a number here would have more than {MAX_DIGITS} digits"


def number(text: str) -> Expr:
    """A decimal, exactly."""
    mantissa, _, exponent = text.lower().partition("e")
    if len(text) > MAX_DIGITS or len(mantissa) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise InputError(_TOO_LONG)
    return sp.Rational(*Fraction(text).as_integer_ratio())


def product(factors: Sequence[Expr]) -> Expr:
    if len(factors) == 1:
        return factors[0]
    if sum(_digits(factor) for factor in factors) > 2 * MAX_DIGITS:
        raise InputError(_TOO_LONG)
    return _checked(sp.Mul, *factors)


def total(terms: Sequence[Expr]) -> Expr:
    return _checked(sp.Add, *terms)


def power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Zero and exponent.is_negative:
        raise InputError("this divides by zero")
    if _height(exponent) >= MAX_TOWER:
        raise InputError(f"powers are stacked more than {MAX_TOWER} high")
    _require_below(MAX_ARGUMENT, exponent, "an exponent")
    for term in sp.Add.make_args(exponent):
        # exp(n log 2) is worked out as 2^n.
        logarithms = term.atoms(sp.log) - {raised.base for raised in sp.Mul.make_args(term) if raised.is_Pow}
        digits = _digits(base) + sum(_digits(logarithm.args[0]) for logarithm in logarithms)
        if abs(term.as_coeff_Mul(rational=True)[0]) * digits > MAX_DIGITS:
            raise InputError(_TOO_LONG)
    return _checked(sp.Pow, base, exponent)


def call(name: str, candidates: Sequence[Notation], arguments: Sequence[Expr]) -> Expr:
    """Apply the one of several functions of the same name that takes so many arguments."""
    notation = next((n for n in candidates if len(arguments) in n.arity), None)
    if notation is None:
        counts = " or ".join(map(str, sorted({count for n in candidates for count in n.arity[:2]})))
        raise InputError(f"{name} takes {counts} argument{'s' * (counts != '1')}, not {len(arguments)}")
    if notation.build is sp.exp:
        return power(S.Exp1, arguments[0])
    if notation.name not in ("log", "sqrt", "abs", "min", "max"):
        # binomial(n, k) is written out to k factors, whatever n is; to gamma functions if k is a fraction.
        by_factors = notation.build is sp.binomial and (arguments[1].is_Integer or arguments[1].free_symbols)
        for argument in arguments[bool(by_factors) :]:
            limit = MAX_EXPANDED_ARGUMENT if notation.expands else MAX_ARGUMENT
            _require_below(limit, argument, f"an argument of {name}")
    return _checked(notation.build, *arguments)


def hypergeometric(upper: Sequence[Expr], lower: Sequence[Expr], argument: Expr) -> Expr:
    for parameter in (*upper, *lower, argument):
        _require_below(MAX_ARGUMENT, parameter, "an argument of a hypergeometric function")
    return _checked(sp.hyper, sp.Tuple(*upper), sp.Tuple(*lower), argument)


def bound(kind: Callable[..., Expr], body: Expr, variable: Expr, low: Expr, high: Expr) -> Expr:
    """An integral, a sum, whose index is an integer, or a product, which is written out."""
    if not isinstance(variable, Symbol):
        raise InputError("the variable of an integral or a sum must be a single name")
    if kind is sp.Product:
        return _written_out(body, variable, low, high)
    if kind is sp.Sum:
        if low.has(variable) or high.has(variable):
            raise InputError(f"the index {variable} stands in its own limits")
        index = {variable: symbol(variable.name, integer=True)}
        body, variable = _checked(lambda e: e.xreplace(index), body), index[variable]
    found = _checked(kind, body, sp.Tuple(variable, low, high))
    return found if found.free_symbols else inert(found)


def _written_out(factor: Expr, index: Symbol, first: Expr, last: Expr) -> Expr:
    if not (first.is_Integer and last.is_Integer and last - first < MAX_FACTORS):
        raise InputError(
            f"a product needs numbers as its limits, and at most {MAX_FACTORS} factors; "
            "write any other as the exponential of a sum of logarithms"
        )
    return product([_rebuilt(factor, {index: S(value)}) for value in range(first, last + 1)])


def _rebuilt(expr: Basic, values: dict[Symbol, Expr]) -> Expr:
    """With numbers put in, and within the same limits as if they had been typed."""
    if not expr.has(*values) or expr in values:
        return values.get(expr, expr)
    parts = [_rebuilt(part, values) for part in expr.args]
    if expr.is_Pow:
        return power(*parts)
    notation = BY_CLASS.get(expr.func)
    return call(notation.name, [notation], parts) if notation else _checked(expr.func, *parts)


def cases(pieces: Sequence[tuple[Expr, Basic]]) -> Expr:
    if any(condition is S.true for _, condition in pieces[:-1]):
        raise InputError("a case that always holds must come last")
    return _checked(sp.Piecewise, *(sp.Tuple(*piece) for piece in pieces))


def comparison(left: Expr, operator: str, right: Expr) -> Basic:
    if left.has(S.NaN) or right.has(S.NaN):
        raise InputError("an undefined value cannot be compared")
    if left.is_infinite or right.is_infinite:
        return _checked(lambda a, b: sp.Rel(a, b, operator), left, right)
    return _checked(lambda a, b: relation(a, operator, b), left, right)


def _checked(build: Callable[..., Expr], *arguments: Basic) -> Expr:
    try:
        result = unworked(build, *arguments) if IS_LITERAL.get() else build(*arguments)
    except (ArithmeticError, NotImplementedError, TypeError, ValueError):
        raise InputError("this has no real value") from None
    invents_nan = result.has(S.NaN) and not any(argument.has(S.NaN) for argument in arguments)
    negative_root = result.is_Pow and result.is_number and result.base.is_negative
    if invents_nan or negative_root or result.has(S.ComplexInfinity, S.ImaginaryUnit, sp.AccumBounds):
        raise InputError("this has no real value")
    if any(_digits(rational) > MAX_DIGITS for rational in result.atoms(sp.Rational)):
        raise InputError(_TOO_LONG)
    return result


def _require_below(limit: int, value: Expr, role: str) -> None:
    if value.is_Rational:
        size = abs(value)
    elif value.is_number and not value.has(sp.Integral, sp.Sum):
        size = abs(_checked(lambda e: e.evalf(3), value))
    else:
        return
    if size.is_finite and size.is_Number and size > limit:
        raise InputError(f"{role} is larger than {limit:g}")


def _digits(expr: Expr) -> float:
    """The decimal digits of the exact numbers that a power of this expression would multiply out."""
    if expr.is_Rational:
        return math.log10(max(abs(expr.p), expr.q))
    if expr.is_Pow and expr.exp.is_Rational:
        return _digits(expr.base) * float(abs(expr.exp))
    return sum(map(_digits, expr.args)) if expr.is_Mul else 0


def _height(expr: Basic) -> int:
    if isinstance(expr, (sp.Pow, sp.exp)) and not expr.exp.is_Number:
        return max(_height(expr.base), 1 + _height(expr.exp))
    return max(map(_height, expr.args), default=0)
