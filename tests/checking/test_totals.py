"""True formulas pass, and formulas with a slip in them fail."""

import pytest
import sympy as sp
from sympy import Abs, Integral, Max, Min, Piecewise, Rational, exp, factorial, gamma, log, nan, oo, pi, sqrt

from symbolic_ibf.checking import check_equal, check_total
from symbolic_ibf.core.functions import Dawson, Phi
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import Limit, symbol

x, y, z, w, a, b, mu, sigma = map(symbol, ["x", "y", "z", "w", "a", "b", "mu", "sigma"])
k, j = symbol("k", integer=True), symbol("j", integer=True)
POSITIVE = Region((a > 0) & (b > 0))
SCALE = Region(sigma > 0)


def box(*limits):
    return [tuple(Limit(*sp.sympify(limit)) for limit in limits)]


def lines(*variables):
    return box(*((v, -oo, oo) for v in variables))


def normal(value, mean=mu, sd=sigma):
    return exp(-((value - mean) ** 2) / (2 * sd**2)) / (sqrt(2 * pi) * sd)


HALF = box((x, 0, oo))
# name: (claim, integrand, boxes, region)
TRUE = {
    "gamma": (gamma(a) / b**a, x ** (a - 1) * exp(-b * x), HALF, POSITIVE),
    "beta": (sp.beta(a, b), x ** (a - 1) * (1 - x) ** (b - 1), box((x, 0, 1)), POSITIVE),
    "two pieces": (
        Phi(-1 - mu) + Phi(mu - 1),
        normal(x, sd=1),
        box((x, -oo, -1)) + box((x, 1, oo)),
        Region(),
    ),
    "moving support": (Min(a, b) ** 2 / 2, Piecewise((x, x < b), (0, True)), box((x, 0, a)), POSITIVE),
    "divergent in part": (Piecewise((1 / (a - 1), a > 1), (oo, True)), x**-a, box((x, 1, oo)), POSITIVE),
    "series": (exp(a), a**k / factorial(k), box((k, 0, oo)), POSITIVE),
    "double series": (
        exp(a + b),
        a**k * b**j / factorial(k) / factorial(j),
        box((k, 0, oo), (j, 0, oo)),
        POSITIVE,
    ),
    "marginal": (
        1 / (2 * Abs(x - y)),
        normal(x) * normal(y) / sigma,
        box((mu, -oo, oo), (sigma, 0, oo)),
        Region(),
    ),
    "two narrow peaks": (
        1 / (2 * Abs(x - y)),
        sigma / (pi**2 * (sigma**2 + (x - mu) ** 2) * (sigma**2 + (y - mu) ** 2)),
        box((mu, -oo, oo), (sigma, 0, oo)),
        Region(),
    ),
    "singular at the origin": (
        2 * Dawson(mu / sigma) / (pi ** Rational(3, 2) * mu),
        Abs(x - y) / (pi * (x**2 + y**2)) * normal(x) * normal(y),
        lines(x, y),
        SCALE,
    ),
    "largest of two": (
        3 / (2 * a),
        Max(x, y) * a**2 * exp(-a * (x + y)),
        box((x, 0, oo), (y, 0, oo)),
        POSITIVE,
    ),
    "dependent limits": (a**4 / 8, x * y, box((x, 0, y), (y, 0, a)), POSITIVE),
    "reduced integral": (
        Integral(2 * Abs(z) * normal(z, 0) / sqrt(2), (z, -oo, oo)),
        Abs(x - y) * normal(x) * normal(y),
        lines(x, y),
        SCALE,
    ),
}
SAMPLED = {
    "three": (sigma**2 + mu**2, x**2 * normal(x) * normal(y) * normal(z), lines(x, y, z), SCALE),
    "four": (
        Rational(25, 12) / a,
        Max(x, y, z, w) * a**4 * exp(-a * (x + y + z + w)),
        box(*((v, 0, oo) for v in (x, y, z, w))),
        POSITIVE,
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_formula_passes(name):
    check = check_total(*TRUE[name])
    assert check.status == "passed"
    assert check.points >= 4
    assert check.digits >= 6


@pytest.mark.parametrize("factor", [Rational(10_001, 10_000), -1])
@pytest.mark.parametrize("name", TRUE)
def test_a_changed_formula_fails(name, factor):
    claim, *rest = TRUE[name]
    check = check_total(factor * claim, *rest)
    assert check.status == "failed"
    assert "the formula gives" in check.detail


@pytest.mark.parametrize("name", SAMPLED)
def test_many_dimensions_get_a_weaker_test(name):
    claim, *rest = SAMPLED[name]
    check = check_total(claim, *rest)
    assert (check.status, check.method) == ("passed", "quasi-Monte Carlo integration of the definition")
    assert check == check_total(claim, *rest)
    assert check_total(claim * Rational(11, 10), *rest).status == "failed"


@pytest.mark.parametrize(
    ("claim", "integrand", "boxes", "region"),
    [
        (1 / (a - 1), x**-a, box((x, 1, oo)), POSITIVE),
        (Piecewise((1 / (a - 1), a > 2), (oo, True)), x**-a, box((x, 1, oo)), POSITIVE),
        (Piecewise((1 / (a - 1), a > 1), (oo, True)), x ** (-a - Rational(1, 5)), box((x, 1, oo)), POSITIVE),
        (Piecewise((1 / (1 + a), a < 1000), (0, True)), x**a, box((x, 0, 1)), POSITIVE),
        (Piecewise((1, sp.Eq(a, b)), (1 / (a + b), True)), exp(-(a + b) * x), HALF, POSITIVE),
        (pi / (2 * mu), 1 / (mu**2 + x**2), HALF, Region()),
        (nan, exp(-x), HALF, Region()),
        (oo, normal(x) * normal(y) / sigma, box((mu, -oo, oo), (sigma, 0, oo)), Region()),
        (sp.S.One, normal(x) / sigma, box((mu, -oo, oo), (sigma, 0, oo)), Region()),
    ],
    ids=str,
)
def test_wrong_conditions_fail(claim, integrand, boxes, region):
    assert check_total(claim, integrand, boxes, region).status == "failed"


def test_a_slip_in_the_condition_of_convergence_fails():
    claim = Piecewise((1 / (a - 1), a > Rational(9, 10)), (oo, True))
    assert check_total(claim, x**-a, box((x, 1, oo)), POSITIVE).status == "failed"


def test_divergence_is_confirmed_in_two_dimensions():
    assert check_total(oo, normal(x) / sigma, box((mu, -oo, oo), (sigma, 0, oo)), Region()).status == "passed"


def test_a_geometric_mean_may_be_zero():
    integrand = log(Piecewise((x / b, x <= b), (0, True))) / a
    claim = Piecewise((a / (sp.E * b), a <= b), (0, True))
    assert check_total(claim, integrand, box((x, 0, a)), POSITIVE, logarithm=True).status == "passed"
    assert check_total(a / (sp.E * b), integrand, box((x, 0, a)), POSITIVE, logarithm=True).status == "failed"


def test_numerical_trouble_is_not_a_failure():
    assert check_total(pi / 2, sp.sin(x) / x, HALF, Region()).status == "inconclusive"


def test_equal_formulas():
    assert check_equal(sqrt(a**2 * b), a * sqrt(b), POSITIVE).status == "passed"
    assert check_equal(sqrt(mu**2), mu, Region()).status == "failed"
    assert check_equal(Integral(exp(-a * x), (x, 0, oo)), 1 / a, POSITIVE).status == "passed"


def test_extreme_constants_do_not_convict_a_true_formula():
    c = sp.Integer(10**8)
    gumbel = sp.Mul(*(exp((mu - v / c) / sigma - exp((mu - v / c) / sigma)) / sigma for v in (x, y)))
    scales = box((mu, -oo, oo), (sigma, 0, oo))
    assert check_total(c / (2 * Abs(x - y)), gumbel / sigma, scales, Region()).status == "passed"
    counts = (k - j) ** 2 * (c * a) ** (k + j) * exp(-2 * c * a) / factorial(k) / factorial(j)
    assert check_total(2 * c * a, counts, box((k, 0, oo), (j, 0, oo)), POSITIVE).status != "failed"
    faint = normal(x, sd=sigma / 1000) * normal(y, sd=sigma / 1000) / (x**2 + y**2)
    assert check_total(oo, faint, lines(x, y), SCALE).status != "failed"


def test_divergence_is_confirmed_when_rounding_ends_the_tail():
    integrand = b ** (a - 1) * x ** (a - 1) * exp(-b * x) / (a * gamma(a))
    assert check_total(oo, integrand, box((b, 0, oo), (a, 0, oo)), Region(x > 0)).status == "passed"
