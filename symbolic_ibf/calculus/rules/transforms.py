"""Integrals found by summing a series term by term."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.hypergeometric import hypergeometric
from symbolic_ibf.calculus.rules.kernels import exponent_powers
from symbolic_ibf.calculus.shape import binomial, degree
from symbolic_ibf.calculus.task import Move, Rule, Task, result
from symbolic_ibf.calculus.zeta import alternating_zeta, whole_zeta
from symbolic_ibf.core.functions import Dawson
from symbolic_ibf.core.trees import at_zero, call, depends, is_whole, minus, over, plus, power, times

_HIGHEST_POLE = 8


def _as_series(function: Expr) -> tuple[Expr, list[Expr], list[Expr], Expr] | None:
    """(front, upper, lower, z), if the function is front·pFq(upper; lower; z)."""
    z = function.args[-1] if function.args else S.Zero
    three_halves = sp.Rational(3, 2)
    if isinstance(function, sp.hyper):
        return S.One, list(function.ap), list(function.bq), z
    if isinstance(function, Dawson):
        return z, [S.One], [three_halves], -(z**2)
    if isinstance(function, sp.besseli):
        order = function.args[0]
        return over(power(z / 2, order), gamma(order + 1)), [], [order + 1], z**2 / 4
    if isinstance(function, sp.atan):
        return z, [S.Half, S.One], [three_halves], -(z**2)
    return None


def hypergeometric_kernel(task: Task) -> Iterator[Move]:
    """x^(s-1)·pFq(z·x^p) over (0, 1), over x > 0, or against exp(-c·x^p), adds a parameter or two."""
    x, facts = task.variables[0], task.facts
    others = [base for base in task.shape.powers if base != x]
    series = _as_series(others[0]) if len(others) == 1 and task.shape.powers[others[0]] == 1 else None
    if series is None or task.limits[0].low is not S.Zero:
        return
    front, upper, lower, argument = series
    rest, terms = task.of(times(task.shape.without(*others), front)), task.collected(argument)
    rates = exponent_powers(rest)
    if (
        rates is None
        or len(terms) != 1
        or not rest.shape.powers.keys() <= {x}
        or depends(sp.Tuple(*upper, *lower), [x])
    ):
        return
    ((part, z),) = terms.items()
    p = degree(part, x)
    if p is None or not facts.is_positive(p) or not rates.keys() <= {p}:
        return
    s, scale = (
        task.outside.argument(over(rest.shape.powers.get(x, S.Zero) + 1, p)),
        over(rest.shape.constant, p),
    )
    high, c = task.limits[0].high, rates.get(p)
    if not facts.is_positive(s):
        return
    if high is not S.Infinity and c is None:
        end = power(high, p)
        value = hypergeometric([*upper, s], [*lower, s + 1], times(z, end), task.outside)
        yield result(times(scale, over(power(end, s), s), value))
    elif high is S.Infinity and c is not None and facts.is_positive(c):
        if len(upper) < len(lower) or (len(upper) == len(lower) and facts.is_positive(c - z)):
            value = hypergeometric([*upper, s], lower, over(z, c), task.outside)
            yield result(times(scale, gamma(s), power(c, -s), value))
    elif high is S.Infinity and c is None and len(upper) == len(lower) == 1 and facts.is_nonpositive(z):
        (a,), (b,) = upper, lower
        if facts.is_positive(a - s):
            yield result(
                over(times(scale, power(-z, -s), gamma(s), gamma(a - s), gamma(b)), gamma(a), gamma(b - s))
            )


def zeta_kernel(task: Task) -> Iterator[Move]:
    """∫ x^(a-1) (-log x)^(s-1)/(1 + zx)^n dx over (0, 1) is Γ(s) Σ binomial(-n, j) z^j/(j + a)^s."""
    x, powers = task.variables[0], dict(task.shape.powers)
    if task.limits[0][1:] != (0, 1) or task.shape.exponent:
        return
    logarithm = call(sp.log, x)
    whole, fractional = powers.pop(logarithm, S.Zero), powers.pop(-logarithm, S.Zero)
    a, s = powers.pop(x, S.Zero) + 1, whole + fractional + 1
    if len(powers) != 1 or s == 1 or not is_whole(whole):
        return
    ((base, exponent),) = powers.items()
    parts = binomial(base, x, task.inside) if base.is_Add else None
    if parts is None or parts[2] != 1 or not exponent.is_Integer or not 0 < -exponent <= _HIGHEST_POLE:
        return
    n, z = int(-exponent), task.outside(over(-parts[1], parts[0]))
    if not (task.facts.is_positive(a) and task.facts.is_positive(s - n if z == 1 else s)):
        return
    # binomial(n + j - 1, j) as a polynomial in j + a.
    shifted = sp.Dummy("k")
    weights = sp.Poly(
        sp.rf(shifted - a + 1, n - 1).expand(func=True) / sp.factorial(n - 1), shifted
    ).all_coeffs()
    sums = [_lerch(z, s - i, a, task) for i in range(n)]
    if None not in sums:
        series = plus(*(times(w, value) for w, value in zip(reversed(weights), sums, strict=True)))
        yield result(
            times(
                task.shape.constant, power(S.NegativeOne, whole), power(parts[0], exponent), gamma(s), series
            )
        )


def _lerch(z: Expr, s: Expr, a: Expr, task: Task) -> Expr | None:
    """Σ z^j/(j + a)^s over j ≥ 0."""
    if z == -1:
        return alternating_zeta(s, a)
    if z == 1:
        return call(sp.zeta, s, a) if not s.is_Integer else whole_zeta(s, a)
    if (
        a.is_Integer
        and a <= _HIGHEST_POLE
        and s.is_Integer
        and at_zero(s) == s
        and task.facts.is_positive(1 - z)
    ):
        head = plus(*(times(power(z, sp.Integer(j)), sp.Integer(j) ** -s) for j in range(1, a.p)))
        return over(minus(sp.expand_func(sp.polylog(s, z)), head), power(z, a))
    return None


RULES = (
    Rule("integrating the hypergeometric series term by term", hypergeometric_kernel),
    Rule("expanding the denominator in a geometric series", zeta_kernel),
)
