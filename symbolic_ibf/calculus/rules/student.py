"""A polynomial times a power of a positive quadratic, as under Student's law, over any range."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.hypergeometric import beta, either_root
from symbolic_ibf.calculus.rules.rational import completed
from symbolic_ibf.calculus.shape import shifted_polynomial
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, result
from symbolic_ibf.core.trees import at_zero, call, is_finite_throughout, minus, over, plus, power, times

_HIGHEST_HALF_POWER = 12
_TWO = sp.Integer(2)


@dataclass(frozen=True)
class _End:
    """Antiderivatives in y, where Q = y² + gap, at one end of a range. At infinity they must converge."""

    y: Expr
    gap: Expr
    root: Expr
    """Of the gap."""

    @property
    def is_infinite(self) -> bool:
        return self.y in (S.Infinity, S.NegativeInfinity)

    @property
    def quadratic(self) -> Expr:
        return plus(power(self.y, _TWO), self.gap)

    def odd(self, p: Expr) -> Expr:
        """Of y/Q^p."""
        return S.Zero if self.is_infinite else over(power(self.quadratic, 1 - p), 2 - 2 * p)

    def even(self, p: Expr) -> Expr:
        """Of 1/Q^p."""
        if self.is_infinite:
            return times(sp.sign(self.y) / 2, power(self.gap, S.Half - p), beta(S.Half, p - S.Half))
        if not _is_half_integer(p):
            area = call(sp.betainc, S.Half, p - S.Half, S.Zero, over(power(self.y, _TWO), self.quadratic))
            return times(S.Half, call(sp.sign, self.y), power(self.gap, S.Half - p), area)
        if p == S.Half:
            return call(sp.asinh, over(self.y, self.root))
        if p < 0:
            edge = times(self.y, power(self.quadratic, -p))
            return over(minus(times(2 * p, self.gap, self.even(p + 1)), edge), 2 * p - 1)
        edge = times(self.y, power(self.quadratic, 1 - p))
        return over(plus(edge, times(2 * p - 3, self.even(p - 1))), 2 * p - 2, self.gap)


def _is_half_integer(p: Expr) -> bool:
    return bool(p.is_Rational and p.q == 2 and abs(p) < _HIGHEST_HALF_POWER)


def student_kernel(task: Task) -> Iterator[Move]:
    """With y measured from the centre, y² is Q - gap, which leaves only 1/Q^p and y/Q^p."""
    (x, low, high), shape, facts = task.limits[0], task.shape, task.facts
    bases = [base for base, e in shape.powers.items() if not e.is_Integer]
    parts = completed(bases[0], task) if len(bases) == 1 and not shape.exponent else None
    if parts is None or parts[2] is None or not all(map(facts.is_nonnegative, (parts[0], parts[2]))):
        return
    lead, centre, gap, p = parts[0], parts[1], parts[2], -shape.powers[bases[0]]
    polynomial = shape.polynomial(x, task.inside, besides=bases)
    if polynomial is None or at_zero(p) != p:
        return
    converges = facts.is_positive(2 * p - len(polynomial))
    if not (converges or (_is_half_integer(p) and not task.is_unbounded)):
        return

    def at(end: Expr) -> Expr:
        y = end if end in (S.Infinity, S.NegativeInfinity) else task.outside(minus(end, centre))
        there = _End(y, gap, call(sp.Abs, either_root(gap, task.outside)))
        return plus(*(
            times(a, sp.Integer(comb(n // 2, j)), power(-gap, sp.Integer(n // 2 - j)), part(p - j))
            for n, a in enumerate(shifted_polynomial(polynomial, centre))
            for part in [there.odd if n % 2 else there.even]
            for j in range(n // 2 + 1)
        ))  # fmt: skip

    value = task.outside(times(shape.constant, power(lead, -p), minus(at(high), at(low))))
    if is_finite_throughout(value):
        yield result(value)


RULES = (Rule("the integral of Student's density", student_kernel, Role.CLOSING),)
