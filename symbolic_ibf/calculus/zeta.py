"""The alternating Hurwitz zeta function η(s, a) = Σ (-1)^j/(j + a)^s, and its expansion near whole s."""

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.core.trees import at_zero


def alternating_zeta(s: Expr, a: Expr) -> Expr | None:
    """For s infinitely near a whole number, the expansion to first order, with a remainder nobody knows."""
    nearest = at_zero(s)
    if nearest == s:
        return _value(s, a)
    slope = _slope(nearest, a)
    if slope is None:
        return None
    return _value(nearest, a) + (s - nearest) * slope + (s - nearest) ** 2 * sp.Dummy("remainder", real=True)


def whole_zeta(s: Expr, a: Expr) -> Expr:
    """Σ 1/(j + a)^s for a whole s; for s = 1, less an infinity that is the same for every a."""
    return (-1) ** s * sp.polygamma(s - 1, a) / sp.factorial(s - 1)


def _value(s: Expr, a: Expr) -> Expr:
    halves = (a / 2, (a + 1) / 2)
    if not s.is_Integer:
        return (sp.zeta(s, halves[0]) - sp.zeta(s, halves[1])) / 2**s
    if s <= 0:
        return sp.euler(-s, a) / 2
    first, second = (sp.expand_func(sp.polygamma(s - 1, half)) for half in halves)
    return (-1) ** s * (first - second) / (2**s * sp.factorial(s - 1))


def _slope(s: Expr, a: Expr) -> Expr | None:
    if s == 0:
        return sp.log(sp.gamma(a / 2) / sp.gamma((a + 1) / 2)) - sp.log(2) / 2
    if not (a.is_Integer and s.is_Integer):
        return None
    if s == 1:
        from_one = S.EulerGamma * sp.log(2) - sp.log(2) ** 2 / 2
    elif s < 0 and s.is_even:
        n = -s / 2
        from_one = (
            (1 - 2 ** (1 - s)) * (-1) ** n * sp.factorial(-s) * sp.zeta(1 - s) / (2 * (2 * sp.pi) ** -s)
        )
    else:
        return None
    head = sp.Add(*((-1) ** j * sp.log(j) / sp.Integer(j) ** s for j in range(1, a.p)))
    return (-1) ** (a - 1) * (from_one - head)
