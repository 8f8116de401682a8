"""Write an expression as a sum of functions of some variables, with coefficients free of them."""

from collections.abc import Sequence
from functools import reduce

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE

Terms = dict[Expr, Expr]
"""Each function with its coefficient. The constant term has the function 1."""

_HIGHEST_POWER = 8


def separate(expr: Expr, variables: Sequence[Symbol], facts: Facts) -> Terms:
    """Multiply out only what holds the variables, so that a long linear predictor stays in one piece."""
    if not expr.has(*variables):
        return {S.One: expr} if expr != 0 else {}
    if expr.is_Add:
        return _sum([separate(term, variables, facts) for term in expr.args])
    if expr.is_Mul:
        return reduce(_product, (separate(factor, variables, facts) for factor in expr.args))
    if isinstance(expr, sp.exp):
        return _exponential(separate(expr.exp, variables, facts))
    if expr.is_Pow:
        return _power(expr, variables, facts)
    if isinstance(expr, sp.Abs):
        return _absolute(expr.args[0], variables, facts)
    return {expr: S.One}


def joined(terms: Terms) -> Expr:
    return sp.Add(*(coefficient * function for function, coefficient in terms.items()))


def merged_powers(product: Expr) -> Expr:
    """x**a*x**b as x**(a + b), and likewise for exp."""
    exponents: dict[Expr, Expr] = {}
    for factor in sp.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        exponents[base] = exponents.get(base, S.Zero) + exponent
    return sp.Mul(*(base**exponent for base, exponent in exponents.items()))


def _sum(summands: Sequence[Terms]) -> Terms:
    gathered: dict[Expr, list[Expr]] = {}
    for terms in summands:
        for function, coefficient in terms.items():
            gathered.setdefault(function, []).append(coefficient)
    totals = {function: sp.Add(*coefficients) for function, coefficients in gathered.items()}
    return {function: total for function, total in totals.items() if total != 0}


def _product(left: Terms, right: Terms) -> Terms:
    return _sum([{merged_powers(f * g): a * b} for f, a in left.items() for g, b in right.items()])


def _exponential(exponent: Terms) -> Terms:
    constant = exponent.pop(S.One, S.Zero)
    powers = [f.args[0] ** exponent.pop(f) for f in list(exponent) if isinstance(f, sp.log)]
    return {sp.Mul(*powers, sp.exp(joined(exponent))): sp.exp(constant)}


def _absolute(inner: Expr, variables: Sequence[Symbol], facts: Facts) -> Terms:
    terms = separate(inner, variables, facts)
    slopes = [coefficient for function, coefficient in terms.items() if function != 1]
    if len(slopes) != 1 or facts.signs(slopes[0]) not in (POSITIVE, NEGATIVE):
        return {sp.Abs(inner): S.One}
    size = slopes[0] if facts.is_positive(slopes[0]) else -slopes[0]
    return {sp.Abs(joined({function: sp.expand(c / size) for function, c in terms.items()})): size}


def _power(power: Expr, variables: Sequence[Symbol], facts: Facts) -> Terms:
    base, exponent = power.args
    if not base.has(*variables) and facts.is_positive(base):
        constant, rest = exponent.as_independent(*variables, as_Add=True)
        return {base**rest: base**constant}
    if exponent.is_Integer and 0 < exponent <= _HIGHEST_POWER:
        return reduce(_product, [separate(base, variables, facts)] * int(exponent))
    if base.is_Mul and all(facts.is_nonnegative(factor) for factor in base.args):
        return separate(sp.Mul(*(factor**exponent for factor in base.args)), variables, facts)
    if base.is_Pow and facts.is_nonnegative(base.base):
        return separate(base.base ** (base.exp * exponent), variables, facts)
    return {power: S.One}
