"""Expectations under a normal law."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.hypergeometric import hypergeometric
from symbolic_ibf.calculus.rules.rational import completed
from symbolic_ibf.calculus.shape import coefficients, shifted_polynomial
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, exponential, result
from symbolic_ibf.core.functions import Dawson, OwenT, Phi, Re
from symbolic_ibf.core.trees import call, derivative, minus, over, plus, power, times

_TWO = sp.Integer(2)


@dataclass(frozen=True)
class Normal:
    """The constant and the exponential of an integrand, as mass times the density of N(mean, sd²)."""

    precision: Expr
    mean: Expr
    sd: Expr
    mass: Expr

    def standardised(self, point: Expr) -> Expr:
        return over(minus(point, self.mean), self.sd)


def normal_part(task: Task) -> Normal | None:
    x, exponent = task.variables[0], task.shape.exponent
    square = power(x, _TWO)
    if square not in exponent or not exponent.keys() <= {x, square}:
        return None
    precision, slope = task.outside(-2 * exponent[square]), exponent.get(x, S.Zero)
    mean, sd = task.outside(over(slope, precision)), power(precision, -S.Half)
    height = task.outside.gathered(times(task.shape.constant, exponential(times(S.Half, slope, mean))))
    return Normal(precision, mean, sd, times(height, sd, sp.sqrt(2 * sp.pi)))


def _density(z: Expr) -> Expr:
    return over(exponential(times(-S.Half, power(z, _TWO))), sp.sqrt(2 * sp.pi))


def _by_stein(polynomial: list[Expr]) -> tuple[Expr, list[Expr]]:
    """E P(Z), and the coefficients of the Q for which P(z)φ(z) = E P(Z)·φ(z) - (Q(z)φ(z))'."""
    q = [S.Zero] * (len(polynomial) + 1)
    for n in range(len(polynomial) - 1, 0, -1):
        q[n - 1] = plus(polynomial[n], times(sp.Integer(n + 1), q[n + 1]))
    return plus(polynomial[0], q[1]), q[:-2]


def _at(polynomial: list[Expr], z: Expr) -> Expr:
    return plus(*(times(a, power(z, sp.Integer(n))) for n, a in enumerate(polynomial)))


def gaussian_kernel(task: Task) -> Iterator[Move]:
    """A polynomial times a normal density, over any range."""
    x, low, high = task.limits[0]
    law = normal_part(task)
    polynomial = task.shape.polynomial(x, task.inside) if law else None
    if law is None or polynomial is None:
        return
    finite = [end is not infinity for end, infinity in ((low, S.NegativeInfinity), (high, S.Infinity))]
    if not task.facts.is_nonnegative(law.precision) and (all(finite) or len(polynomial) > 1):
        return
    mean, q = _by_stein(shifted_polynomial(polynomial, law.mean, law.sd))
    a, b = law.standardised(low), law.standardised(high)
    if finite[1]:
        share = minus(call(Phi, b), call(Phi, a) if finite[0] else S.Zero)
    else:
        share = call(Phi, minus(S.Zero, a)) if finite[0] else S.One
    edges = [
        times(_at(q, z), _density(z)) if q and present else S.Zero
        for z, present in zip((a, b), finite, strict=True)
    ]
    yield result(times(law.mass, plus(times(mean, share), minus(*edges))), law.precision)


def rising_gaussian(task: Task) -> Iterator[Move]:
    """∫ exp(a(x - m)²) dx = exp(a(x - m)²) D(√a (x - m))/√a, with Dawson's D."""
    x, low, high = task.limits[0]
    law = normal_part(task)
    if law and not task.shape.powers and task.facts.is_negative(law.precision) and not task.is_unbounded:
        root = power(-law.precision / 2, S.Half)
        ends = [
            task.at(end, times(task.integrand, call(Dawson, times(root, x - law.mean))))
            for end in (high, low)
        ]
        yield result(over(minus(*ends), root))


def gaussian_power(task: Task) -> Iterator[Move]:
    """∫ x^(s-1) exp(-ax² + bx) dx over x > 0, from the even and the odd terms of exp(bx)."""
    x, law = task.variables[0], normal_part(task)
    if (
        law
        and task.is_half_line
        and task.shape.powers.keys() == {x}
        and task.facts.is_positive(law.precision)
    ):
        s, a, b = task.shape.powers[x] + 1, law.precision / 2, task.shape.exponent.get(x, S.Zero)
        z = over(times(b, b), 4 * a)
        halves = [
            times(weight, gamma(order), power(a, -order), hypergeometric([order], [lower], z, task.outside))
            for weight, order, lower in ((S.One, s / 2, S.Half), (b, (s + 1) / 2, sp.Rational(3, 2)))
        ]
        yield result(times(S.Half, task.shape.constant, plus(*halves)), s)


def _linear_cdfs(task: Task, law: Normal) -> list[tuple[Expr, Expr, Expr]]:
    """(Φ(αz + β), α, β) for each such factor, as often as it occurs, where z is x standardised."""
    found = []
    for base, exponent in task.shape.powers.items():
        line = (
            coefficients(base.args[0], task.variables[0], task.inside, most=1)
            if isinstance(base, Phi)
            else None
        )
        if line and exponent in (1, 2):
            found += [(base, times(line[1], law.sd), plus(line[0], times(line[1], law.mean)))] * int(exponent)
    return found


def _spread(slope: Expr) -> Expr:
    return power(plus(S.One, power(slope, _TWO)), S.Half)


def mean_of_cdf(task: Task) -> Iterator[Move]:
    """E Φ(αZ + β) = P(Z' - αZ < β) = Φ(β/√(1 + α²))."""
    law = normal_part(task)
    cdfs = _linear_cdfs(task, law) if law and task.is_whole_line else []
    if law and len(cdfs) == len(task.shape.powers) == 1 and task.facts.is_nonnegative(law.precision):
        ((_, slope, offset),) = cdfs
        yield result(times(law.mass, call(Phi, over(offset, _spread(slope)))))


def polynomial_beside_cdfs(task: Task) -> Iterator[Move]:
    """By parts, Stein's identity trades the polynomial for the derivative of the distribution functions."""
    (x, low, high), law = task.limits[0], normal_part(task)
    cdfs = [cdf for cdf, _, _ in _linear_cdfs(task, law)] if law else []
    polynomial = task.shape.polynomial(x, task.inside, besides=cdfs) if cdfs else None
    if (
        law is None
        or polynomial is None
        or len(polynomial) < 2
        or not task.facts.is_nonnegative(law.precision)
    ):
        return
    mean, q = _by_stein(shifted_polynomial(polynomial, law.mean, law.sd))
    z, product = law.standardised(x), times(*cdfs)
    primitive = times(law.mass, _at(q, z), _density(z))
    edges = [
        S.Zero if end in (S.Infinity, S.NegativeInfinity) else task.at(end, times(primitive, product))
        for end in (low, high)
    ]
    plain = task.of(times(mean, task.shape.without(*task.shape.powers), product))
    yield Move(
        lambda *values: plus(minus(*edges), *values),
        [plain, task.of(times(primitive, derivative(product, x)))],
    )


def bivariate_probability(task: Task) -> Iterator[Move]:
    """E Φ(αZ + β)Φ(α'Z + β'), and E Φ(αZ + β) over a half line, are bivariate normal probabilities."""
    _, low, high = task.limits[0]
    law = normal_part(task)
    cdfs = _linear_cdfs(task, law) if law and task.is_unbounded else []
    if (
        law is None
        or task.shape.powers.keys() != {row[0] for row in cdfs}
        or not task.facts.is_nonnegative(law.precision)
    ):
        return
    events = [(over(offset, _spread(slope)), over(slope, _spread(slope))) for _, slope, offset in cdfs]
    events += [(minus(S.Zero, law.standardised(low)), S.One)] if low is not S.NegativeInfinity else []
    events += [(law.standardised(high), S.NegativeOne)] if high is not S.Infinity else []
    if len(events) == 2:
        (h, first), (k, second) = events
        h, k, rho = map(task.outside, (h, k, times(first, second)))
        yield result(times(law.mass, _bivariate(h, k, rho)))


def _bivariate(h: Expr, k: Expr, rho: Expr) -> Expr:
    """Owen's formula for P(X < h, Y < k) at correlation ρ."""
    spread = power(minus(S.One, power(rho, _TWO)), S.Half)
    if h is S.Zero or k is S.Zero:
        return plus(times(S.Half, call(Phi, h + k)), call(OwenT, h + k, over(rho, spread)))
    corners = [call(OwenT, a, over(minus(b, times(rho, a)), a, spread)) for a, b in ((h, k), (k, h))]
    opposite = S.Zero if h == k else times(sp.Rational(1, 4), minus(S.One, call(sp.sign, times(h, k))))
    return minus(times(S.Half, plus(call(Phi, h), call(Phi, k))), plus(*corners, opposite))


def _mean_log_quadratic(task: Task) -> tuple[Expr, Expr, Expr] | None:
    """(a, b, w): a normal mean of log((X - m)² + h²) is a + b·Re g(w) at w = (h + i(μ - m))/(σ√2)."""
    function = next(iter(task.shape.powers), None)
    if task.shape.powers != {function: 1} or not isinstance(function, sp.log) or not task.is_whole_line:
        return None
    law, quadratic = normal_part(task), completed(function.args[0], task)
    if law is None or quadratic is None:
        return None
    lead, centre, gap = quadratic
    if gap is None or not all(map(task.facts.is_positive, (gap, lead, law.precision))):
        return None
    height, offset = (
        task.outside(over(part, law.sd, sp.sqrt(2))) for part in (power(gap, S.Half), minus(law.mean, centre))
    )
    level = plus(call(sp.log, over(lead, _TWO, law.precision)), -S.EulerGamma)
    return times(law.mass, level), law.mass, height + sp.I * offset


def _log_moment(w: Expr) -> Expr:
    """g(w) = 2√π ∫ exp(t²) erfc(t) dt from 0 to w."""
    return sp.pi * sp.erfi(w, evaluate=False) - 2 * w**2 * sp.hyper([1, 1], [sp.Rational(3, 2), 2], w**2)


def log_of_centred_quadratic(task: Task) -> Iterator[Move]:
    if (found := _mean_log_quadratic(task)) and not found[2].has(sp.I):
        yield result(plus(found[0], times(found[1], _log_moment(found[2]))))


def log_of_quadratic(task: Task) -> Iterator[Move]:
    if found := _mean_log_quadratic(task):
        yield result(plus(found[0], times(found[1], call(Re, _log_moment(found[2])))))


COMPLEX_RULES = (Rule("the Hilbert transform of the normal density", log_of_quadratic, Role.CLOSING),)
RULES = (
    Rule("the Hilbert transform of the normal density", log_of_centred_quadratic),
    Rule("the Gaussian integral", gaussian_kernel),
    Rule("the definition of Dawson's function", rising_gaussian),
    Rule("the Gaussian integral of a power", gaussian_power),
    Rule("reading the distribution function as a probability", mean_of_cdf),
    Rule("Stein's identity", polynomial_beside_cdfs, Role.CLOSING),
    Rule("Owen's formula for a bivariate normal probability", bivariate_probability),
)
