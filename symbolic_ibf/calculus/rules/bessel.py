"""Bessel functions against a gamma density, and parts of the integral that defines K."""

from collections.abc import Iterator
from functools import cache

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.hypergeometric import hypergeometric
from symbolic_ibf.calculus.rules.kernels import exponent_powers
from symbolic_ibf.calculus.task import Move, Rule, Task, exponential, result
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.trees import call, minus, over, plus, power, times

_HIGHEST_ORDER = 6
_TWO = sp.Integer(2)


def laplace_transform(task: Task) -> Iterator[Move]:
    """∫ x^(s-1) exp(-ax) K_v(cx) dx over x > 0, and the same with I_v."""
    x, shape, facts = task.variables[0], task.shape, task.facts
    others = [base for base in shape.powers if base != x]
    if len(others) != 1 or not isinstance(others[0], (sp.besselk, sp.besseli)) or not task.is_half_line:
        return
    (v, argument), s = others[0].args, shape.powers.get(x, S.Zero) + 1
    terms, a = task.collected(argument), -shape.exponent.get(x, S.Zero)
    if shape.powers[others[0]] != 1 or terms.keys() != {x} or not shape.exponent.keys() <= {x} or v.has(x):
        return
    c = terms[x]
    if not (facts.is_positive(c) and facts.is_positive(s + v)):
        return
    if isinstance(others[0], sp.besseli):
        if facts.is_positive(a - c):
            series = hypergeometric([(s + v) / 2, (s + v + 1) / 2], [v + 1], (c / a) ** 2, task.outside)
            front = over(times(power(c / 2, v), gamma(s + v)), power(a, s + v), gamma(v + 1))
            yield result(times(shape.constant, front, series))
    elif a is S.Zero:
        gammas = times(gamma((s - v) / 2), gamma((s + v) / 2))
        yield result(times(shape.constant, power(_TWO, s - 2), power(c, -s), gammas), s - v)
    elif facts.is_positive(a + c):
        series = hypergeometric([s + v, v + S.Half], [s + S.Half], (a - c) / (a + c), task.outside)
        front = times(sp.sqrt(sp.pi), power(2 * c, v), power(a + c, -s - v), gamma(s + v), gamma(s - v))
        yield result(over(times(shape.constant, front, series), gamma(s + S.Half)), s - v)


def inverse_gaussian_distribution(task: Task) -> Iterator[Move]:
    """exp(±2√(ab)) Φ(√(2ax) ± √(2b/x)) has the derivative (√a x^(-1/2) ∓ √b x^(-3/2)) exp(-ax - b/x)/(2√π).

    Other half powers of x follow from the derivative of x^e exp(-ax - b/x).
    """
    (x, low, high), rates = task.limits[0], exponent_powers(task)
    exponent = task.shape.powers.get(x, S.Zero)
    if not rates or rates.keys() != {1, -1} or task.shape.powers.keys() != {x}:
        return
    a, b = rates[S.One], rates[S.NegativeOne]
    is_half = exponent.is_Rational and exponent.q == 2 and abs(exponent) < _HIGHEST_ORDER
    if not (is_half and all(map(task.facts.is_positive, (a, b))) and task.facts.is_nonnegative(low)):
        return

    def tail(end: Expr, side: int) -> Expr:
        """Less its value at infinity."""
        if end is S.Zero or end is S.Infinity:
            share = sp.Integer(end is S.Zero and side < 0)
        else:
            z = plus(power(2 * a * end, S.Half), side * power(2 * b / end, S.Half))
            share = call(Phi, minus(S.Zero, z))
        return times(S.NegativeOne, exponential(2 * side * power(a * b, S.Half)), share)

    def edge(end: Expr, e: Expr) -> Expr:
        return (
            S.Zero if end in (S.Zero, S.Infinity) else times(power(end, e), exponential(-a * end - b / end))
        )

    @cache
    def at(end: Expr, e: Expr) -> Expr:
        if e > 0:
            return over(minus(plus(times(e, at(end, e - 1)), times(b, at(end, e - 2))), edge(end, e)), a)
        if e < -2:
            return over(plus(edge(end, e + 2), times(-e - 2, at(end, e + 1)), times(a, at(end, e + 2))), b)
        rate, join = (a, plus) if e == -S.Half else (b, minus)
        return times(power(sp.pi / rate, S.Half), join(tail(end, -1), tail(end, 1)))

    yield result(times(task.shape.constant, minus(at(high, exponent), at(low, exponent))))


RULES = (
    Rule("the Laplace transform of a Bessel function", laplace_transform),
    Rule("the distribution function of the inverse Gaussian law", inverse_gaussian_distribution),
)
