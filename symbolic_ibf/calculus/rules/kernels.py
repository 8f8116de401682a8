"""Integrands that are, but for a constant, the density of a known law."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import LONGEST_SHIFT, gamma
from symbolic_ibf.calculus.hypergeometric import bessel_k, beta, hypergeometric, tricomi
from symbolic_ibf.calculus.shape import binomial, degree
from symbolic_ibf.calculus.task import Move, Rule, Task, exponential, result
from symbolic_ibf.core.signs import NEGATIVE, NONZERO, POSITIVE
from symbolic_ibf.core.symbols import symbols_of
from symbolic_ibf.core.trees import call, minus, over, plus, power, substituted, times


def _power_of_variable(task: Task) -> Expr | None:
    """s, if x is positive and x^(s - 1) is the only factor outside the exponential."""
    x, low, _ = task.limits[0]
    if task.shape.powers.keys() <= {x} and low is not S.NegativeInfinity and task.facts.is_nonnegative(low):
        return task.shape.powers.get(x, S.Zero) + 1
    return None


def exponent_powers(task: Task) -> dict[Expr, Expr] | None:
    """{p: c}, if the exponential is exp(-Σ c·x^p)."""
    found = {degree(part, task.variables[0]): -c for part, c in task.shape.exponent.items()}
    return None if None in found else found


def power_law(task: Task) -> Iterator[Move]:
    """∫ x^(s-1) dx = x^s/s, or log x."""
    _, low, high = task.limits[0]
    s = _power_of_variable(task)
    if s is None or task.shape.exponent:
        return
    needed = [s] * (low is S.Zero) + [-s] * (high is S.Infinity)
    if len(needed) == 2:
        needed = [S.Zero]
    ends = [S.Zero if end in (S.Zero, S.Infinity) else power(end, s) for end in (high, low)]
    value = call(sp.log, over(high, low)) if s is S.Zero else over(minus(*ends), s)
    yield result(times(task.shape.constant, value), *needed)


def gamma_kernel(task: Task) -> Iterator[Move]:
    """∫ x^(s-1) exp(-c·x^p) dx is Γ(s/p)/(|p| c^(s/p)) over x > 0, and an incomplete one over less."""
    _, low, high = task.limits[0]
    s, rates = _power_of_variable(task), exponent_powers(task)
    if s is None or not rates or len(rates) > 1:
        return
    ((p, c),) = rates.items()
    direction = task.facts.signs(p) & NONZERO
    if direction == NONZERO:
        yield task.by_sign(p)
        return
    order, ends = task.outside.argument(over(s, p)), (low, high) if direction == POSITIVE else (high, low)
    near, far = (task.outside(power(end, p)) for end in ends)
    needed = [order] * (near is S.Zero) + [c] * (far is S.Infinity)
    lower, upper = (call(f, order, times(c, end)) for f, end in ((sp.lowergamma, far), (sp.uppergamma, near)))
    if near is S.Zero:
        area = gamma(order) if far is S.Infinity else lower
    elif far is S.Infinity:
        area = upper
        if not (task.facts.is_nonnegative(c) or task.facts.is_nonnegative(order)):
            return
    elif any(n.is_integer for n in symbols_of(order)) and all(map(task.facts.is_positive, (order, c))):
        area = minus(lower, call(sp.lowergamma, order, times(c, near)))  # upper ones cancel at large counts
    else:
        area = minus(upper, call(sp.uppergamma, order, times(c, far)))
    value, is_small_whole = times(area, power(c, -order)), order.is_Integer and abs(order) <= LONGEST_SHIFT
    # At whole orders the difference of two upper functions is real, and right, for either sign of c.
    if far is not S.Infinity and task.facts.signs(c) & NEGATIVE and (near is S.Zero or not is_small_whole):
        if near is not S.Zero and not task.facts.is_positive(order):
            return
        rising = [
            times(power(e, order), hypergeometric([order], [order + 1], -c * e, task.outside))
            for e in (far, near)
        ]
        value = over(rising[0] if near is S.Zero else minus(*rising), order)
    yield result(over(times(task.shape.constant, value), p if direction == POSITIVE else -p), *needed)


def polynomial_exponential(task: Task) -> Iterator[Move]:
    """∫ P(x) exp(cx) dx = exp(cx) Σ (-1)^n P⁽ⁿ⁾(x)/c^(n+1); for c = 0, the antiderivative of P."""
    x, low, high = task.limits[0]
    polynomial = task.shape.polynomial(x, task.inside)
    if polynomial is None or not task.shape.exponent.keys() <= {x}:
        return
    c = task.shape.exponent.get(x, S.Zero)
    needed = [c] * (low is S.NegativeInfinity) + [-c] * (high is S.Infinity)
    if len(polynomial) > 1 and not all(map(task.facts.is_positive, needed)):
        return
    if c is S.Zero:
        primitive = plus(*(times(a / (n + 1), power(x, sp.Integer(n + 1))) for n, a in enumerate(polynomial)))
    else:
        terms = [
            times(a, (-1) ** k * sp.ff(n, k), power(x, sp.Integer(n - k)), power(c, sp.Integer(-k - 1)))
            for n, a in enumerate(polynomial)
            for k in range(n + 1)
        ]
        primitive = times(exponential(times(c, x)), plus(*terms))
    ends = [
        S.Zero if end.is_Number and not end.is_Rational else substituted(primitive, {x: end})
        for end in (high, low)
    ]
    yield result(times(task.shape.constant, minus(*ends)), *([S.Zero] if len(needed) == 2 else needed))


def bessel_kernel(task: Task) -> Iterator[Move]:
    """∫ x^(s-1) exp(-a·x^p - b·x^-p) dx = 2 (b/a)^(ν/2) K_ν(2√(ab))/p over x > 0, where ν = s/p."""
    s, rates = _power_of_variable(task), exponent_powers(task)
    if s is None or not rates or len(rates) != 2 or sp.Add(*rates) != 0 or not task.is_half_line:
        return
    for p in filter(task.facts.is_positive, rates):
        a, b, order = rates[p], rates[-p], task.outside.argument(over(s, p))
        if task.facts.is_nonnegative(a) and task.facts.is_nonnegative(b):
            z = task.outside(times(sp.Integer(2), power(times(a, b), S.Half)))
            value = times(2 / p, power(over(b, a), order / 2), bessel_k(order, z))
            yield result(times(task.shape.constant, value), a, b)


def _binomials(task: Task) -> tuple[Expr, Expr, list[tuple[Expr, Expr, Expr]], Expr] | None:
    """(p, s, [(a, b, e), ...], c), if in u = x^p the integrand is u^(s-1) Π (a + b·u)^e exp(-c·u) du/|p|."""
    x = task.variables[0]
    rates, found = exponent_powers(task), []
    if rates is None:
        return None
    steps = set(rates)
    for base, exponent in task.shape.powers.items():
        if base != x:
            parts = binomial(base, x, task.inside) if base.is_Add else None
            if parts is None or not task.inside.facts.is_nonnegative(base):
                return None
            steps.add(parts[2])
            found.append((*parts[:2], exponent))
    if len(steps) != 1 or not found:
        return None
    (p,) = steps
    s = task.outside.argument(over(task.shape.powers.get(x, S.Zero) + 1, p))
    return (p, s, found, rates.get(p, S.Zero)) if task.facts.is_positive(p) else None


def _is_rational(p: Expr, s: Expr, factors: list[tuple[Expr, Expr, Expr]]) -> bool:
    return bool(p == 1 and s.is_Integer and all(e.is_Integer for _, _, e in factors))


def beta_prime_kernel(task: Task) -> Iterator[Move]:
    """∫ u^(s-1) (1 + u)^e du = B(s, -e - s) over u > 0. A further factor gives ₂F₁, or Tricomi's U."""
    found = _binomials(task) if task.is_half_line else None
    if found is None:
        return
    p, s, factors, c = found
    (a, b, e), *others = factors
    if not all(task.facts.is_nonnegative(k) for row in factors for k in row[:2]):
        return
    scale = over(times(task.shape.constant, power(a, e), power(over(a, b), s)), p)
    if c is not S.Zero:
        if not others and task.facts.is_nonnegative(c) and not (e.is_Integer and e > 0):
            yield result(times(scale, gamma(s), tricomi(s, s + e + 1, task.outside(c * a / b))), s)
    elif not others:
        yield result(times(scale, beta(s, -e - s)), s, -e - s)
    elif len(others) == 1 and not _is_rational(p, s, factors):
        a2, b2, e2 = others[0]
        series = hypergeometric([-e2, s], [-e - e2], minus(S.One, over(times(b2, a), a2, b)), task.outside)
        yield result(times(scale, power(a2, e2), beta(s, -e - e2 - s), series), s, -e - e2 - s)


def beta_kernel(task: Task) -> Iterator[Move]:
    """∫ u^(s-1) (1 - u)^(t-1) du = B(s, t) over 0 < u < 1. A further factor gives ₂F₁ or ₁F₁."""
    found = _binomials(task) if task.limits[0][1:] == (0, 1) else None
    if found is None:
        return
    p, s, factors, c = found
    t = sp.Add(1, *(e for a, b, e in factors if a + b == 0))
    others = [(a, b, e) for a, b, e in factors if a + b != 0]
    if len(others) + (c is not S.Zero) > 1 or (others and _is_rational(p, s, factors)):
        return
    if not all(task.facts.is_positive(a) for a, _, _ in factors):
        return
    if not all(map(task.facts.is_nonnegative, (s, t))):
        series = S.One  # never used: the conditions below fail, or are settled first
    elif others:
        a, b, e = others[0]
        series = hypergeometric([-e, s], [s + t], over(-b, a), task.outside)
    else:
        series = hypergeometric([s], [s + t], -c, task.outside)
    scale = over(times(task.shape.constant, *(power(a, e) for a, _, e in factors)), p)
    yield result(times(scale, beta(s, t), series), s, t)


RULES = (
    Rule("the integral of a power", power_law),
    Rule("the gamma integral", gamma_kernel),
    Rule("the antiderivative", polynomial_exponential),
    Rule("the Bessel integral", bessel_kernel),
    Rule("the beta integral", beta_prime_kernel),
    Rule("the beta integral", beta_kernel),
)
