"""One spelling for each special function: Φ for the error functions, Γ for factorials, and so on."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.core.functions import Dawson, Phi
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE, ZERO
from symbolic_ibf.core.trees import at_zero, call, minus, over, plus, power, times

if TYPE_CHECKING:
    from symbolic_ibf.calculus.algebra.normal import Normaliser

LONGEST_SHIFT = 12
_MOST_TERMS = 40
_ODD = (sp.atan, sp.asin, sp.asinh, sp.sinh, sp.tanh, sp.sin, sp.sign, Dawson)


def gamma(z: Expr) -> Expr:
    return call(sp.gamma, z)


def rising(a: Expr, n: int) -> Expr:
    return times(*(a + i for i in range(n)))


def series_term(upper: list[Expr], lower: list[Expr], z: Expr, n: int) -> Expr:
    above = times(*(rising(a, n) for a in upper), power(z, sp.Integer(n)))
    return over(above, sp.factorial(n), *(rising(b, n) for b in lower))


def rewritten(expr: Expr, normal: "Normaliser") -> Product:
    if isinstance(expr, sp.hyper):
        return _series(expr, normal)
    arguments = [normal.argument(argument) for argument in expr.args]
    if any(normal.product(argument).coefficient is S.NaN for argument in arguments):
        return Product(S.NaN)
    if isinstance(expr, (sp.Min, sp.Max)):
        return _extreme(expr.func, arguments, normal)
    simpler = (
        _DEFINITIONS[expr.func](*arguments) if expr.func in _DEFINITIONS else _value(expr.func, arguments)
    )
    if simpler is not None:
        return normal.product(simpler)
    if isinstance(expr, sp.gamma):
        return _shifted_gamma(arguments[0], normal)
    if isinstance(expr, sp.polygamma):
        return _shifted_polygamma(*arguments, normal=normal)
    signs = normal.facts.signs(arguments[0]) & ~ZERO if isinstance(expr, sp.sign) else None
    if signs in (POSITIVE, NEGATIVE):
        return Product(S.One if signs == POSITIVE else S.NegativeOne)
    if isinstance(expr, _ODD) and normal.product(arguments[0]).coefficient < 0:
        return Product(S.NegativeOne, {call(expr.func, normal.argument(-arguments[0])): S.One})
    return factor(call(expr.func, *arguments))


def _value(function: type[Expr], arguments: list[Expr]) -> Expr | None:
    """SymPy's value at a special point."""
    special = S.Zero in arguments or arguments[-1].is_Number or all(a.is_number for a in arguments)
    value = function(*arguments) if special else None
    return None if value is None or value.func == function else value


def _series(function: Expr, normal: "Normaliser") -> Product:
    upper, lower = ([normal.argument(a) for a in row] for row in (function.ap, function.bq))
    z = normal.argument(function.argument)
    counts = [1] if z is S.Zero else [1 - a.p for a in upper if a.is_Integer and -_MOST_TERMS < a.p <= 0]
    if counts:
        return normal.product(plus(*(series_term(upper, lower, z, n) for n in range(min(counts)))))
    return factor(sp.hyper(upper, lower, z))


def _incomplete_beta(a: Expr, b: Expr, start: Expr, z: Expr) -> Expr | None:
    if b.is_Integer and 0 < b < _MOST_TERMS and start is S.Zero:
        return over(times(power(z, a), sp.hyper([1 - b, a], [a + 1], z)), a)
    halves = all(s.is_Rational and s.q == 2 and 0 < s < _MOST_TERMS for s in (a, b))
    if not (halves and start is S.Zero and z.is_Rational and 0 < z < 1):
        return None
    # Only at a number, since the terms cancel for a small z.
    area, p, q = 2 * sp.asin(sp.sqrt(z)), S.Half, S.Half
    while (p, q) != (a, b):
        edge = z**p * (1 - z) ** q
        area, p, q = (
            ((p * area - edge) / (p + q), p + 1, q) if p < a else ((q * area + edge) / (p + q), p, q + 1)
        )
    return area


def _bessel_i(order: Expr, z: Expr) -> Expr | None:
    """Whole orders through orders 0 and 1."""
    if order in (0, 1) and z.as_coeff_Mul()[0] < 0:
        return times(S.NegativeOne**order, call(sp.besseli, order, -z))
    if not order.is_Integer or order in (0, 1) or abs(order) > LONGEST_SHIFT:
        return sp.besseli(order, z) if z is S.Zero else None
    if order < 0:
        return call(sp.besseli, -order, z)
    before, last = (call(sp.besseli, order - step, z) for step in (2, 1))
    return minus(before, over(times(2 * (order - 1), last), z))


def _extreme(kind: type[Expr], arguments: list[Expr], normal: "Normaliser") -> Product:
    beats = NEGATIVE if kind is sp.Min else POSITIVE
    values = [part for a in arguments for part in (a.args if a.func is kind else [a])]
    direction = S.One if kind is sp.Max else S.NegativeOne
    kept: list[Expr] = []
    for value in (normal(times(direction, call(sp.Abs, v))) if -v in values else v for v in values):
        if all(normal.signs(minus(value, other)) & beats for other in kept):
            kept = [*(other for other in kept if normal.signs(minus(other, value)) & beats), value]
    return normal.product(kept[0]) if len(kept) == 1 else factor(call(kind, *kept))


def _shift(z: Expr, normal: "Normaliser") -> tuple[Expr, int]:
    """z as start + n, where start is the least such number that is known to be positive."""
    constant = sp.Add(*normal.terms(z)).as_coeff_Add()[0]
    whole = constant.p // constant.q if constant.is_Rational else 0
    if abs(whole) <= LONGEST_SHIFT:
        for n in range(whole, min(whole - 2, -1), -1):
            start = normal.argument(z - n) if n else z
            if normal.facts.is_positive(at_zero(start)):
                return start, n
    return z, 0


def _shifted_gamma(z: Expr, normal: "Normaliser") -> Product:
    start, n = _shift(z, normal)
    steps = [power(start + i, S.One if n > 0 else S.NegativeOne) for i in range(min(n, 0), max(n, 0))]
    return multiplied([factor(gamma(start)), *map(normal.product, steps)])


def _shifted_polygamma(order: Expr, z: Expr, *, normal: "Normaliser") -> Product:
    start, n = _shift(z, normal) if order.is_Integer else (z, 0)
    weight = (-1) ** order * sp.factorial(order) * sp.sign(n) if n else S.Zero
    steps = [times(weight, power(start + i, -order - 1)) for i in range(min(n, 0), max(n, 0))]
    return normal.added([factor(call(sp.polygamma, order, start)), *map(normal.product, steps)])


def _incomplete_gamma(s: Expr, z: Expr, *, upper: bool) -> Expr | None:
    """The elementary forms at small whole and half orders, and the values at the ends."""
    if z is S.Zero or z is S.Infinity:
        return gamma(s) if upper == (z is S.Zero) else S.Zero
    if not (s.is_Rational and s.q <= 2 and abs(s) <= LONGEST_SHIFT):
        return None
    decay, direction = call(sp.exp, -z), sp.Integer(1 if upper else -1)
    if s is S.One:
        return decay if upper else minus(S.One, decay)
    if s is S.Half:
        root = power(2 * z, S.Half)
        share = call(Phi, times(S.NegativeOne, root)) if upper else plus(call(Phi, root), -S.Half)
        return times(sp.Integer(2), sp.sqrt(sp.pi), share)
    if s is S.Zero:
        return -call(sp.Ei, -z) if upper else S.Infinity
    function = sp.uppergamma if upper else sp.lowergamma
    if s > 1:
        return plus(times(s - 1, call(function, s - 1, z)), times(direction, power(z, s - 1), decay))
    return over(minus(call(function, s + 1, z), times(direction, power(z, s), decay)), s)


_DEFINITIONS: dict[type, Callable[..., Expr | None]] = {
    sp.lowergamma: partial(_incomplete_gamma, upper=False),
    sp.uppergamma: partial(_incomplete_gamma, upper=True),
    sp.betainc: _incomplete_beta,
    sp.besseli: _bessel_i,
    sp.erf: lambda z: 2 * Phi(sp.sqrt(2) * z) - 1,
    sp.erfc: lambda z: 2 * Phi(-sp.sqrt(2) * z),
    sp.erfi: lambda z: 2 * sp.exp(z**2) * Dawson(z) / sp.sqrt(sp.pi),
    sp.factorial: lambda n: gamma(n + 1),
    sp.binomial: lambda n, k: over(gamma(n + 1), gamma(k + 1), gamma(n - k + 1)),
    sp.beta: lambda a, b=None: over(times(gamma(a), gamma(b or a)), gamma(a + (b or a))),
    sp.RisingFactorial: lambda a, n: over(gamma(a + n), gamma(a)),
    sp.loggamma: lambda z: call(sp.log, gamma(z)),
    sp.atanh: lambda z: times(S.Half, call(sp.log, over(1 + z, 1 - z))),
    sp.Heaviside: lambda z, _: (1 + call(sp.sign, z)) / 2,
}
