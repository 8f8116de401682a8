"""The symmetry x → c²/x of exp(-ax - b/x), where c = √(b/a): the kernel of the inverse Gaussian law."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.rules.kernels import exponent_powers
from symbolic_ibf.calculus.shape import coefficients
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, exponential
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import call, depends, parts_of, plus, power, substituted, times

_HIGHEST_ORDER = 9


def schlomilch(task: Task) -> Iterator[Move]:
    """|x - c| = y√(cx) makes ax + b/x equal to ac(y² + 2). Each y > 0 comes from two values of x."""
    x, rates = task.variables[0], exponent_powers(task)
    if not task.is_half_line or not rates or rates.keys() != {1, -1}:
        return
    a, b = rates[S.One], rates[S.NegativeOne]
    if not (task.facts.is_positive(a) and task.facts.is_positive(b)):
        return
    c, y = task.outside(power(b / a, S.Half)), task.fresh("y")
    distances = {}
    for bars in parts_of(task.integrand, sp.Abs):
        line = coefficients(bars.args[0], x, task.inside, most=1) if depends(bars, [x]) else None
        if line and task.outside(line[0] + line[1] * c) is S.Zero:
            distances[bars] = times(call(sp.Abs, line[1]), y, power(c * x, S.Half))
    if not distances:
        return
    along = Limit(y, S.Zero, S.Infinity)
    factors = times(*(power(base, e) for base, e in task.shape.powers.items()))
    both, parts = task.over(S.One, *task.limits, along), []
    for part, weight in both.collected(substituted(factors, distances)).items():
        if not depends(part, [y]):
            parts.append(task.of(times(task.shape.without(*task.shape.powers), weight, part)))
            continue
        s = both.inside.product(part).powers.get(x, S.Zero)
        rest, pair = both.inside(times(part, power(x, -s))), _both_weights(2 * s + 2, y)
        if pair is None or depends(rest, [x]):
            return
        kernel = times(power(c, s + 1), pair, exponential(-a * c * (y**2 + 2)))
        parts.append(task.over(times(task.shape.constant, weight, rest, kernel), along))
    yield Move(plus, parts, substitutions=[(y, abs(x - c) / sp.sqrt(c * x))])


def _both_weights(n: Expr, y: Expr) -> Expr | None:
    """2(wⁿ + w⁻ⁿ)/(w + 1/w) where y = w - 1/w, which for odd n is a polynomial."""
    if not (n.is_Integer and n.p % 2 and abs(n) <= _HIGHEST_ORDER):
        return None
    before = now = sp.Integer(2)
    for _ in range(abs(n.p) // 2):
        before, now = now, (y**2 + 2) * now - before
    return now


RULES = (Rule("the Cauchy–Schlömilch substitution", schlomilch, Role.CLOSING),)
