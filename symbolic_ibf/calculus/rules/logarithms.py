"""Logarithms, by differentiating a power in its exponent."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.cases import by_cases
from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.hypergeometric import bessel_k, hypergeometric
from symbolic_ibf.calculus.task import Move, Role, Rule, Task
from symbolic_ibf.core.symbols import Infinitesimal, symbols_of
from symbolic_ibf.core.trees import (
    NotDifferentiableError,
    call,
    depends,
    derivative,
    is_finite_throughout,
    over,
    parts_of,
    plus,
    power,
    substituted,
    times,
)

_HIGHEST_POWER = 4
_HIGHEST_ORDER = 6


def logarithm(task: Task) -> Iterator[Move]:
    """∫ f·(log b)^n = (-d/dε)^n ∫ f·b^(-ε) at ε = 0."""
    for base, n in task.shape.powers.items():
        if (
            isinstance(base, sp.log)
            and n.is_Integer
            and 0 < n.p <= _HIGHEST_POWER
            and _is_simple(base.args[0])
        ):
            yield as_derivative(task, task.shape.without(base), base.args[0], n.p)
            return


def as_derivative(task: Task, weight: Expr, base: Expr, order: int, *rest: Task) -> Move:
    """The move to ∫ weight·(log base)^order, plus the integrals in `rest`."""
    depth = sum(isinstance(s, Infinitesimal) for s in symbols_of(task.integrand))
    small = Infinitesimal("epsilon" + str(depth or ""), real=True)
    powered = task.of(times(weight, power(base, -small)))
    return Move(
        lambda value, *others: plus(_differentiated(value, small, order, task), *others), [powered, *rest]
    )


def _is_simple(base: Expr) -> bool:
    return all(isinstance(f, (sp.Abs, sp.log, sp.exp)) for f in parts_of(base, sp.Function))


def _differentiated(value: Expr, small: Expr, order: int, task: Task) -> Expr:
    def at_zero(case: Expr, normal: Normaliser) -> Expr:
        special = [
            f
            for f in parts_of(case, (sp.hyper, sp.besselk, sp.uppergamma, sp.lowergamma))
            if depends(sp.Tuple(*f.args[:-1]), [small])
        ]
        case = substituted(case, {f: _to_first_order(f, small, normal) for f in special})
        if special:
            case = normal(case)
        for _ in range(order):
            case = times(S.NegativeOne, derivative(case, small))
        found = normal(substituted(case, {small: S.Zero}))
        unknown = symbols_of(found) - symbols_of(task.expr) - task.facts.symbols
        if unknown or not is_finite_throughout(found) or not is_finite_throughout(value):
            raise NotDifferentiableError(value)
        return found

    if any(depends(condition, [small]) for condition in parts_of(value, sp.Rel)) or value.has(
        S.Infinity, S.NegativeInfinity
    ):
        raise NotDifferentiableError(value)
    return by_cases(value, task.outside, at_zero, lambda merged, normal: normal(merged))


def _to_first_order(function: Expr, small: Expr, normal: Normaliser) -> Expr:
    """The expansion in a parameter, where it is known, with a remainder that must not survive."""
    z, remainder = function.args[-1], times(small, small, sp.Dummy("remainder", real=True))
    if isinstance(function, sp.hyper):
        upper, lower = ([a.xreplace({small: S.Zero}) for a in row] for row in (function.ap, function.bq))
        if S.Zero in upper:
            vanishing = function.ap[upper.index(S.Zero)]
            upper.remove(S.Zero)
            series = hypergeometric(
                [S.One, S.One, *(a + 1 for a in upper)], [sp.Integer(2), *(b + 1 for b in lower)], z, normal
            )
            return plus(S.One, over(times(vanishing, z, *upper, series), *lower), remainder)
        if len(upper) == len(lower) == 1 and function.bq[0] - function.ap[0] == 1 and _is_count(upper[0]):
            return times(function.ap[0], _exponential_moment(function.ap[0], upper[0], z, remainder, normal))
    elif isinstance(function, sp.besselk):
        order = function.args[0]
        if order.xreplace({small: S.Zero}) == S.Half:
            slope = times(S.NegativeOne, call(sp.exp, 2 * z), call(sp.Ei, -2 * z))
            return times(bessel_k(S.Half, z), plus(S.One, times(order - S.Half, slope), remainder))
    elif _is_count(n := function.args[0].xreplace({small: S.Zero})):
        a, decay = function.args[0], call(sp.exp, -z)
        if isinstance(function, sp.lowergamma):
            return times(power(z, a), _exponential_moment(a, n, -z, remainder, normal))
        if n > 1:
            lower_order = _to_first_order(call(sp.uppergamma, a - 1, z), small, normal)
            return plus(times(a - 1, lower_order), times(power(z, a - 1), decay))
        return plus(decay, times(a - 1, plus(times(decay, call(sp.log, z)), -call(sp.Ei, -z))), remainder)
    raise NotDifferentiableError(function)


def _is_count(n: Expr) -> bool:
    return bool(n.is_Integer and 0 < n.p <= _HIGHEST_ORDER)


def _exponential_moment(a: Expr, n: Expr, z: Expr, remainder: Expr, normal: Normaliser) -> Expr:
    """∫ t^(a-1) exp(zt) dt over (0, 1), to first order about a = n. The slope comes by parts."""
    moments = [over(hypergeometric([S(j)], [S(j + 1)], z, normal), S(j)) for j in range(1, n.p + 1)]
    slope = -hypergeometric([S.One] * 2, [S(2)] * 2, z, normal)
    for j, moment in enumerate(moments[:-1], start=1):
        slope = over(plus(times(S(j), slope), moment), -z)
    return plus(moments[-1], times(a - n, slope), remainder)


RULES = (Rule("differentiating a power in its exponent", logarithm, Role.CLOSING),)
