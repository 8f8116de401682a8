"""Sines and cosines: antiderivatives, and the characteristic functions of normal, gamma and Cauchy laws."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S
from sympy.simplify.fu import TR8

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.rules.gaussian import normal_part
from symbolic_ibf.calculus.rules.rational import completed
from symbolic_ibf.calculus.shape import coefficients
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, exponential, result
from symbolic_ibf.core.trees import call, derivative, minus, over, plus, power, times

_MOST_WAVES = 6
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


def wave_antiderivative(task: Task) -> Iterator[Move]:
    """A polynomial times exp(cx) times a sine or a cosine, by parts until the polynomial is gone."""
    (x, low, high), shape = task.limits[0], task.shape
    waves = [base for base, e in shape.powers.items() if isinstance(base, (sp.sin, sp.cos)) and e is S.One]
    if len(waves) != 1 or task.is_unbounded or not shape.exponent.keys() <= {x}:
        return
    angle, c = waves[0].args[0], shape.exponent.get(x, S.Zero)
    line, polynomial = coefficients(angle, x, task.inside, most=1), shape.polynomial(x, task.inside, waves)
    if line is None or polynomial is None:
        return
    b, terms = line[1], []
    cosine, sine = (S.One, S.Zero) if isinstance(waves[0], sp.cos) else (S.Zero, S.One)
    weight = plus(*(times(a, power(x, sp.Integer(n))) for n, a in enumerate(polynomial)))
    for _ in polynomial:
        cosine, sine = (
            task.outside(part / (b**2 + c**2)) for part in (c * cosine - b * sine, b * cosine + c * sine)
        )
        terms.append(
            times(weight, plus(times(cosine, call(sp.cos, angle)), times(sine, call(sp.sin, angle))))
        )
        weight = times(S.NegativeOne, derivative(weight, x))
    primitive = times(shape.constant, exponential(c * x), plus(*terms))
    yield result(minus(task.at(high, primitive), task.at(low, primitive)))


def products_of_waves(task: Task) -> Iterator[Move]:
    waves = {b: e for b, e in task.shape.powers.items() if isinstance(b, (sp.sin, sp.cos)) and e.is_Integer}
    if all(e > 0 for e in waves.values()) and 1 < sum(waves.values()) <= _MOST_WAVES:
        yield becomes(task.of(times(task.without(*waves), TR8(sp.Mul(*(b**e for b, e in waves.items()))))))


RULES = (
    Rule("the characteristic function", characteristic_function),
    Rule("the antiderivative", wave_antiderivative),
    Rule("writing products of sines and cosines as sums", products_of_waves, Role.CLOSING),
)
