"""Sines and cosines, from the characteristic functions of the normal, gamma and Cauchy laws."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.rules.gaussian import normal_part
from symbolic_ibf.calculus.rules.rational import completed
from symbolic_ibf.calculus.shape import coefficients
from symbolic_ibf.calculus.task import Move, Rule, Task, exponential, result
from symbolic_ibf.core.trees import call, over, plus, power, times

_TWO = sp.Integer(2)


def _transform(task: Task, t: Expr) -> tuple[Expr, Expr] | None:
    """The modulus and the argument of ∫ f(x) exp(itx) dx, where f is the task's integrand."""
    x, shape, facts = task.variables[0], task.shape, task.facts
    law = normal_part(task)
    if law and task.is_whole_line and not shape.powers and facts.is_positive(law.precision):
        return times(law.mass, exponential(over(times(-S.Half, t, t), law.precision))), times(t, law.mean)
    if task.is_half_line and shape.powers.keys() <= {x} and shape.exponent.keys() == {x}:
        s, rate = shape.powers.get(x, S.Zero) + 1, -shape.exponent[x]
        if facts.is_positive(s) and facts.is_positive(rate):
            modulus = times(gamma(s), power(plus(power(rate, _TWO), power(t, _TWO)), -s / 2))
            return times(shape.constant, modulus), times(s, call(sp.atan, over(t, rate)))
    if task.is_whole_line and not shape.exponent and list(shape.powers.values()) == [-1]:
        lead, centre, gap = completed(next(iter(shape.powers)), task) or (S.One, S.Zero, None)
        if gap is not None and facts.is_positive(gap):
            scale = power(gap, S.Half)
            decay = exponential(times(S.NegativeOne, scale, call(sp.Abs, t)))
            return over(times(shape.constant, sp.pi, decay), lead, scale), times(t, centre)
    return None


def characteristic_function(task: Task) -> Iterator[Move]:
    for wave, exponent in task.shape.powers.items():
        if isinstance(wave, (sp.sin, sp.cos)) and exponent is S.One:
            line = coefficients(wave.args[0], task.variables[0], task.inside, most=1)
            found = _transform(task.of(task.shape.without(wave)), line[1]) if line else None
            if line and found:
                yield result(
                    times(found[0], sp.expand_trig(wave.func(task.outside(plus(found[1], line[0])))))
                )


RULES = (Rule("the characteristic function", characteristic_function),)
