"""Integrals, sums and roots with known values, by mpmath and in double precision."""

from contextlib import suppress

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Abs, Integral, Max, Min, Piecewise, Rational, Sum, exp, factorial, gamma, log, oo, pi, sqrt

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Phi, Root
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import estimate, evaluate, vectorise, vectorise_log
from symbolic_ibf.numeric.evaluation import _from_hardware
from symbolic_ibf.numeric.landmarks import nested

x, y, a = symbol("x"), symbol("y"), symbol("a")
k, j = symbol("k", integer=True), symbol("j", integer=True)
LINE, HALF, UNIT = (x, -oo, oo), (x, 0, oo), (x, 0, 1)
BIG, SMALL, THIRD = sp.Integer(10**8), Rational(1, 10**8), Rational(1, 3)


def normal(z, mean=0, sd=1):
    return exp(-((z - mean) ** 2) / (2 * sp.S(sd) ** 2)) / (sqrt(2 * pi) * sd)


def poisson(mean):
    return sp.Pow(mean, k) * exp(-mean) / factorial(k)


# name: (formula, the value of a, exact value)
KNOWN = {
    "distant peak": (Integral(normal(x, a, Rational(381, 100)), HALF), 116, 1),
    "very distant peak": (Integral(normal(x, a), LINE), BIG, 1),
    "narrow peak": (Integral(normal(x, 3, a), LINE), SMALL, 1),
    "narrow and distant peak": (Integral(normal(x, a, 1 / a), LINE), BIG, 1),
    "wide peak": (Integral(x**2 * normal(x, 0, a), LINE), BIG, a**2),
    "peak between landmarks": (Integral(normal(x) * normal(x, a), LINE), 2000, normal(a, 0, sqrt(2))),
    "peak with no landmark": (Integral(x ** (a - 1) * exp(-x) / gamma(a), HALF), BIG, 1),
    "two far peaks": (Integral(normal(x) + normal(x, a), LINE), 10**6, 2),
    "spike on a heavy tail": (Integral(1 / (1 + x**2) + normal(x, a, THIRD), LINE), 10**4, pi + 1),
    "two scales": (Integral(exp(-x) + x**49 * exp(-x / a) / a**50 / gamma(50), HALF), BIG, 2),
    "sharp step": (Integral(Phi(a * (x - 1)) * normal(x), LINE), 10**4, Phi(-a / sqrt(1 + a**2))),
    "tiny value": (Integral(normal(x), (x, a, oo)), 118, Phi(-a)),
    "singular at zero": (Integral(x ** (a - 1) * exp(-x), HALF), SMALL, gamma(a)),
    "singular at one": (Integral((1 - x) ** (a - 1), UNIT), Rational(1, 20), 1 / a),
    "very singular at one": (Integral(x * (1 - x) ** (a - 1), UNIT), SMALL, 1 / (a * (a + 1))),
    "logarithm at one": (Integral(sqrt(1 - x) * log(1 - x), UNIT), 0, -Rational(4, 9)),
    "singular inside": (Integral(1 / sqrt(Abs(x - a)), UNIT), THIRD, 2 * sqrt(a) + 2 * sqrt(1 - a)),
    "heavy tail": (Integral((1 + x) ** (-1 - a), HALF), Rational(1, 1000), 1 / a),
    "logarithmic tail": (Integral(1 / (x * log(x) ** 2), (x, 2, oo)), 0, 1 / log(2)),
    "long rise": (Integral(log(x) * x ** (-1 - a), (x, 1, oo)), SMALL, 1 / a**2),
    "lognormal mean": (Integral(normal(log(x), 0, a), HALF), 40, exp(a**2 / 2)),
    "cancelling near zero": (Integral((1 - exp(-x)) / x ** (1 + a), HALF), THIRD, gamma(1 - a) / a),
    "kink": (Integral(exp(-Abs(x) - Abs(x - a)), LINE), 5, (1 + a) * exp(-a)),
    "kink of a minimum": (Integral(Min(x**2, a) * exp(-x), HALF), 4, 2 - 6 * exp(-2)),
    "kink with no formula": (
        Integral(Max(x, exp(-x)), UNIT),
        0,
        Rational(3, 2) - sp.LambertW(1) * (1 + sp.LambertW(1) / 2),
    ),
    "narrow support": (Integral(Piecewise((x, (x > a) & (x < a + 1)), (0, True)), LINE), 1000, a + sp.S.Half),
    "reversed limits": (Integral(x, (x, a, 0)), 2, -2),
    "ratio of tails": (
        Integral(normal(x, a) * log(Phi(-x)) + normal(x, -a) * (1 - log(Phi(x))), LINE),
        12,
        1,
    ),
    "damped wave": (Integral(exp(-x) * sp.cos(a * x), HALF), 3, 1 / (1 + a**2)),
    "nearly cancelling": (Integral(x * normal(x, a), LINE), SMALL, a),
    "poisson": (Sum(k * poisson(a), (k, 0, oo)), 3, a),
    "distant poisson": (Sum(k * poisson(a), (k, 0, oo)), BIG, a),
    "slow geometric": (Sum(a * (1 - a) ** k, (k, 0, oo)), SMALL, 1),
    "slow series": (Sum(k ** (-a), (k, 1, oo)), Rational(11, 10), sp.zeta(a)),
    "series with logarithms": (Sum(1 / k - log(1 + 1 / k), (k, 1, oo)), 0, sp.EulerGamma),
    "alternating series": (Sum((-1) ** k / (2 * k + 1), (k, 0, oo)), 0, pi / 4),
    "long binomial": (Sum(sp.binomial(a, k) * THIRD**k * (1 - THIRD) ** (a - k), (k, 0, a)), 10**5, 1),
    "negative ratio": (Sum(a**k, (k, 0, oo)), -THIRD, 1 / (1 - a)),
    "terms that end": (Sum(sp.binomial(a, k), (k, 0, oo)), 4, 16),
    "two-sided series": (Sum(exp(-Abs(k - a)), (k, -oo, oo)), 500, sp.coth(sp.S.Half)),
    "narrow far term": (
        Sum(exp(-9 * (k - a) ** 2), (k, 0, oo)),
        5000,
        sum(exp(-9 * i**2) for i in range(-4, 5)),
    ),
    "root": (Root(x * exp(x) - a, x, 0, oo), 5, sp.LambertW(a)),
    "distant root": (Root(log(x) - a, x, 0, oo), 100, exp(a)),
    "root of an integral": (Root(Integral(exp(-x * y), (y, 0, oo)) - a, x, 0, oo), 7, 1 / a),
}
NESTED = {
    "diagonal kink": (
        Integral(Abs(x - y) * normal(x, a) * normal(y, a), LINE, (y, -oo, oo)),
        3,
        2 / sqrt(pi),
    ),
    "gamma functions": (
        Integral((x * y) ** (a - 1) * exp(-x - y) / gamma(a) ** 2, HALF, (y, 0, oo)),
        Rational(7, 3),
        1,
    ),
    "dependent limits": (Integral(log(x - y) * exp(-x), (y, 0, x), HALF), 0, -sp.EulerGamma),
    "reciprocal": (Integral(exp(-x) / Integral(y * exp(-x * y), (y, 0, oo)), HALF), 0, 2),
    "logarithm": (Integral(exp(-x) * log(Integral(exp(-x * y), (y, 0, oo))), HALF), 0, sp.EulerGamma),
    "kinked double sum": (
        Sum(Abs(j - k) * (1 - a) ** 2 * a ** (j + k), (j, 0, oo), (k, 0, oo)),
        Rational(3, 5),
        2 * a / (1 - a**2),
    ),
    "inner mixture": (Integral(exp(-y) * (normal(x) + normal(x, a + y)), LINE, (y, 0, oo)), 10**4, 2),
    "double sum": (
        Sum(Min(j, k) * a ** (j + k), (j, 0, oo), (k, 0, oo)),
        THIRD,
        a**2 / (1 - a) ** 2 / (1 - a**2),
    ),
}
DIVERGENT = {
    "pole at zero": (Integral(1 / x, UNIT), oo),
    "pole at one": (Integral(1 / (x - 1), UNIT), -oo),
    "pole inside": (Integral(1 / (x - THIRD) ** 2, UNIT), oo),
    "slow tail": (Integral(1 / (1 + x), HALF), oo),
    "slowest tail": (Integral(1 / (x * log(x)), (x, 2, oo)), oo),
    "growing logarithm": (Integral(log(x) / x, (x, 1, oo)), oo),
    "logarithm at a pole": (Integral(log(1 - x) / (1 - x) ** 2, UNIT), -oo),
    "growth far out": (Integral(exp(-x + x**2 / BIG), HALF), oo),
    "faint tail": (Integral(exp(-x) + SMALL**5 / (1 + x), HALF), oo),
    "ratio of normal tails": (Integral(normal(x) * Phi(-x) / Phi(x), LINE), oo),
    "double exponential": (Integral(exp(exp(x)), HALF), oo),
    "log of zero": (nested(Integral, exp(-x) * log(Piecewise((x, x < 2), (0, True))), [HALF]), -oo),
    "harmonic series": (Sum(1 / k, (k, 1, oo)), oo),
    "growing series": (Sum(factorial(k) / 1000**k, (k, 0, oo)), oo),
}
WITHOUT_A_VALUE = {
    "mean of a cauchy": Integral(x / (1 + x**2), LINE),
    "principal value": Integral(1 / x, (x, -1, 2)),
    "not real": Integral(sqrt(1 - x), (x, 0, 2)),
    "endless wave": Integral(sp.sin(x), HALF),
    "bouncing series": Sum((-1) ** k, (k, 0, oo)),
    "pole with no formula": Integral(1 / Abs(x - sp.cos(x)), UNIT),
}


def truth(exact, value):
    return sp.N(sp.sympify(exact).subs(a, value), 60)._to_mpmath(200)


@pytest.mark.parametrize("name", KNOWN)
def test_known_values_lie_within_the_error_bound(name):
    formula, value, exact = KNOWN[name]
    found = estimate(formula, {a: value}, 20)
    with mpmath.workdps(60):
        assert abs(found.value - truth(exact, value)) <= found.error <= abs(found.value) * 1e-20


@pytest.mark.parametrize("name", KNOWN | NESTED)
def test_known_values_in_double_precision(name):
    formula, value, exact = (KNOWN | NESTED)[name]
    sign = mpmath.sign(truth(exact, value))
    found = vectorise_log(int(sign) * formula, [a])(float(value))
    assert found == pytest.approx(float(mpmath.log(sign * truth(exact, value))), rel=1e-8, abs=1e-7)


@pytest.mark.parametrize("name", NESTED)
def test_nested_totals(name):
    formula, value, exact = NESTED[name]
    with mpmath.workdps(30):
        assert abs(evaluate(formula, {a: value}, 15) / truth(exact, value) - 1) < 1e-15


def test_nested_integrals_beyond_machine_precision():
    formula, _, exact = NESTED["logarithm"]
    with mpmath.workdps(30):
        assert abs(evaluate(formula, {}, 17) - truth(exact, 0)) < 1e-17


def test_fifty_digits():
    with mpmath.workdps(15):
        found = evaluate(Integral(normal(x) * log(Phi(x)), LINE), {}, 50)
    with mpmath.workdps(60):
        assert abs(found + 1) < 1e-50


@pytest.mark.parametrize("name", DIVERGENT)
def test_divergence_is_infinite(name):
    formula, value = DIVERGENT[name]
    assert evaluate(formula) == evaluate(formula, digits=6) == float(value)
    assert vectorise(formula, [])() == float(value)


@pytest.mark.parametrize("name", WITHOUT_A_VALUE)
def test_no_number_is_given_where_there_is_none(name):
    assert not np.isfinite(vectorise(WITHOUT_A_VALUE[name], [], careful=False)())
    try:
        value = evaluate(WITHOUT_A_VALUE[name], {}, 8)
    except NumericalError:
        value = mpmath.nan
    assert not mpmath.isfinite(value)


def test_an_odd_integrand_gives_zero_with_a_bound():
    found = estimate(Integral((x - 2) * normal(x, 2), LINE))
    assert found.value == 0
    assert 0 < found.error < 1e-25


def test_a_curve_of_integrals():
    means = np.linspace(-30, 30, 200)
    curve = vectorise(Integral(Phi(-x) * normal(x, a), LINE), [a])(means)
    assert curve == pytest.approx([float(mpmath.ncdf(-m / 2**0.5)) for m in means], rel=1e-9, abs=0)


@pytest.mark.parametrize("name", [name for name, case in KNOWN.items() if SMALL < abs(case[1]) < 1000])
def test_few_digits_are_right_too(name):
    formula, value, exact = KNOWN[name]
    found = estimate(formula, {a: value}, 8)
    assert abs(found.value - truth(exact, value)) <= found.error


@pytest.mark.parametrize(
    ("total", "size"),
    [
        (Integral(exp(-exp(x)), (x, 296, 297)), -mpmath.exp(296)),
        (Integral(1 / (x + exp(x - 900)), UNIT), mpmath.log(900)),
        (Integral(1 / (x + Phi(x - 60)), UNIT), mpmath.log(1805)),
        (Integral(exp(-x * exp(-900)) / (1 + x), HALF), mpmath.log(899.4)),
    ],
)
def test_an_integrand_that_turns_very_late_is_not_taken_to_diverge(total, size):
    with suppress(NumericalError):
        assert mpmath.log(evaluate(total, digits=12)) == pytest.approx(size, rel=1e-3)


def test_a_point_without_a_value_does_not_end_an_inner_integral():
    # The surveys of both integrals try the same points, so x meets y.
    ratio = (x - y + (x - y) ** 3) / sp.sin(sp.atan(x - y)) / (1 + (x - y) ** 2) ** Rational(3, 2)
    total = Integral(normal(x, 0, 20) * normal(y, 0, 20) * log(2 * ratio), LINE, (y, -oo, oo))
    assert vectorise(total, [], careful=False)() == pytest.approx(mpmath.log(2), rel=1e-6)


@pytest.mark.parametrize("z", [Rational(1, 10**200), Rational(1, 3), -5, 30])
def test_an_odd_sum_of_a_distribution_function_keeps_its_digits(z):
    exact = mpmath.erf(mpmath.mpf(z) / mpmath.sqrt(2))
    assert evaluate(2 * Phi(x) - 1, {x: z}) == pytest.approx(exact, rel=1e-14, abs=0)
    assert vectorise(2 * Phi(x) - 1, [x], careful=False)(float(z)) == pytest.approx(exact, rel=1e-12, abs=0)


@pytest.mark.parametrize("b", [Rational(3, 2), 3, Rational(29, 4)])
def test_the_mean_log_of_a_noncentral_chi_square_far_out(b):
    with mpmath.workdps(40):
        exact = mpmath.hyper([1, 1], [2, b], -900)
        assert abs(evaluate(sp.hyper([1, 1], [2, b], -x), {x: 900}, 30) / exact - 1) < 1e-30


@pytest.mark.parametrize(
    ("angle", "size"),
    [
        (sp.atan(3 * x) - sp.atan(x), 2 / 3),
        (pi - 2 * sp.atan(x), 2),
        (-sp.atan(x) - sp.atan(1 - 2 * x), 1 / 2),
    ],
)
def test_angles_that_cancel_far_out(angle, size):
    function = vectorise(angle, [x], careful=False)
    assert function(1e20) == pytest.approx(size * 1e-20, rel=1e-12, abs=0)
    for value in (-3, Rational(1, 5), 2):
        assert function(float(value)) == pytest.approx(evaluate(angle, {x: value}))


def test_a_long_sum_of_exponentials():
    total = sp.Add(*(exp(-i * x) for i in range(400)))
    assert vectorise_log(total, [x])(0.1) == pytest.approx(-np.log(-np.expm1(-0.1)))


def test_a_removable_singularity_beside_a_double_integral_needs_no_mpmath():
    plane = Integral(normal(x, a) * normal(y, x) * y**2, LINE, (y, -oo, oo))
    at_zero = _from_hardware(exp(sp.Ei(-(a**2)) / 2 + plane) / Abs(a), {a: sp.S.Zero}, 10)
    assert at_zero.value == pytest.approx(mpmath.exp(mpmath.euler / 2 + 2), rel=1e-10)


@pytest.mark.parametrize("value", [-1e9, -2, 0, 1e9])
def test_a_root_that_cancels_against_a_line(value):
    found = vectorise(log(sqrt(4 * x**2 + 1) - 2 * x), [x], careful=False)(value)
    assert found == pytest.approx(-np.arcsinh(2 * value), rel=1e-13)


def test_an_overflow_is_not_taken_for_a_zero():
    assert vectorise_log(1 / (x**2 + 12), [x])(1e200) == pytest.approx(-400 * np.log(10))


def test_incomplete_gamma_functions_of_high_order_do_not_overflow():
    j = sp.Symbol("j", integer=True)
    term = a**j * sp.exp(-a) * sp.log(sp.lowergamma(j + 1, 2) / sp.factorial(j)) / sp.factorial(j)
    found = vectorise_log(sp.exp(sp.Sum(term, (j, 0, sp.oo))), [a], careful=False)(300)
    shares = {n: mpmath.gammainc(n + 1, 0, 2, regularized=True) for n in range(170, 450)}
    mean = sum(mpmath.log(share) * 300**n / mpmath.fac(n) for n, share in shares.items()) * mpmath.exp(-300)
    assert found == pytest.approx(mean)


def test_the_logarithm_of_a_gamma_share_near_one_is_summed():
    j = sp.Symbol("j", integer=True)
    series = sp.Sum(sp.log(sp.factorial(j) / sp.uppergamma(j + 1, 2)) / sp.factorial(j), (j, 0, sp.oo))
    exact = -sum(mpmath.log(mpmath.gammainc(n + 1, 2, regularized=True)) / mpmath.fac(n) for n in range(20))
    assert evaluate(series) == pytest.approx(exact, rel=1e-12)


def test_nested_integrals_reach_a_steep_singularity_at_one():
    y = sp.Symbol("y", real=True)
    inner = Integral(sp.exp(-y * (1 + x)), (y, 0, sp.oo))
    found = vectorise(Integral((1 - x) ** (a - 1) * sp.log(inner), (x, 0, 1)), [a])(0.05)
    exact = -20 * mpmath.quad(lambda u: mpmath.log(2 - u**20), [0, 0.8, 1])
    assert found == pytest.approx(exact, rel=1e-6)
