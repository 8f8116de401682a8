"""Logarithms and angles, weighted by a Cauchy density or a power of one."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.rules.rational import completed
from symbolic_ibf.calculus.task import Move, Rule, Task, result
from symbolic_ibf.core.trees import call, derivative, minus, over, plus, power, substituted, times

_HIGHEST_POWER = 4
_TWO = sp.Integer(2)


def poisson_integral(task: Task) -> Iterator[Move]:
    """The mean of a harmonic function under a Cauchy law is its value at location + i·scale.

    So E log((X - m)² + h²) = log((μ - m)² + (σ + h)²), and E atan((X - m)/h) = atan((μ - m)/(σ + h)).
    Derivatives in σ² give Student's laws of odd degrees.
    """
    powers = task.shape.powers
    if not task.is_whole_line or task.shape.exponent or len(powers) != 2:
        return
    function, denominator = sorted(powers, key=lambda base: powers[base] != 1)
    order = -powers[denominator]
    if powers[function] != 1 or not order.is_Integer or not 0 < order <= _HIGHEST_POWER:
        return
    if not isinstance(function, (sp.log, sp.atan)):
        return
    law, inner = completed(denominator, task), completed(_unbarred(function), task)
    if law is None or inner is None or law[2] is None or not task.facts.is_nonnegative(law[2]):
        return
    square = sp.Dummy("square", real=True)
    (lead, centre, gap), scale = inner, power(square, S.Half)
    offset, steepness = minus(law[1], centre), call(sp.Abs, lead)
    if isinstance(function, sp.atan) and gap is None:
        mean = call(sp.atan, over(times(lead, offset), plus(S.One, times(steepness, scale))))
    elif isinstance(function, sp.log) and (gap is None or task.facts.is_nonnegative(gap)):
        height = scale if gap is None else plus(scale, power(gap, S.Half))
        distance = call(sp.log, plus(power(offset, _TWO), power(height, _TWO)))
        mean = plus(call(sp.log, steepness), times(S.Half if gap is None else S.One, distance))
    else:
        return
    value = over(times(sp.pi, mean), scale)
    for n in range(1, order.p):
        value = over(derivative(value, square), sp.Integer(-n))
    yield result(times(task.shape.constant, power(law[0], -order), substituted(value, {square: law[2]})))


def _log_sine(angle: Expr) -> Expr | None:
    """∫ log|sin| from 0, at the multiples of π/4, where Clausen's function is 0 or Catalan's constant."""
    quarters = 4 * angle / sp.pi
    return -angle * sp.log(2) - S.Catalan * sp.sin(2 * angle) / 2 if quarters.is_Integer else None


def catalan_integral(task: Task) -> Iterator[Move]:
    """With y = tan θ, dy/(1 + y²) is dθ, and the logarithm of 1 + y² or of a line is that of sines."""
    powers = task.shape.powers
    if task.shape.exponent or sorted(powers.values(), key=str) != [-1, 1]:
        return
    denominator, function = sorted(powers, key=powers.__getitem__)
    if not isinstance(function, sp.log):
        return
    law, inner = completed(denominator, task), completed(_unbarred(function), task)
    if law is None or inner is None or law[2] is None or not task.facts.is_positive(law[2]):
        return
    scale = task.outside(power(law[2], S.Half))
    low, high, root = (
        sp.atan(task.outside(over(minus(x, law[1]), scale))) for x in (*task.limits[0][1:], inner[1])
    )
    if inner[2] is None:
        level, sines = over(scale, sp.cos(root)), [(S.One, root), (S.NegativeOne, sp.pi / 2)]
    elif inner[1:] == law[1:]:
        level, sines = law[2], [(sp.Integer(-2), sp.pi / 2)]
    else:
        return
    ends = [
        (sign * weight, _log_sine(end - zero))
        for weight, zero in sines
        for sign, end in ((1, high), (-1, low))
    ]
    if all(value is not None for _, value in ends):
        flat = times(high - low, call(sp.log, call(sp.Abs, times(inner[0], level))))
        yield result(
            over(times(task.shape.constant, plus(flat, *(w * value for w, value in ends))), law[0], scale)
        )


def _unbarred(function: Expr) -> Expr:
    inner = function.args[0]
    return inner.args[0] if isinstance(function, sp.log) and isinstance(inner, sp.Abs) else inner


RULES = (
    Rule("Poisson's integral formula", poisson_integral),
    Rule("the integral of the logarithm of a sine", catalan_integral),
)
