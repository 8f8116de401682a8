import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Piecewise, Rational, exp, gamma, log, nan, oo, pi, sqrt

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.functions import Dawson, OwenT, Phi, TricomiU
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import evaluate, vectorise, vectorise_log

x, y = symbol("x"), symbol("y")
TINY = Rational(1, 10**200)
HALF = sp.S.Half

# (formula, x, value)
DELICATE = [
    ((1 - exp(-x)) / x, TINY, 1),
    (1 + (exp(x) - 1) / x, TINY, 2),
    ((sqrt(1 + x) - 1 - x / 2) / x**2, Rational(1, 10**60), -Rational(1, 8)),
    (log(1 + x) / x, TINY, 1),
    (log(sp.cos(x)) / x**2, Rational(1, 10**40), -HALF),
    (1 - Phi(x), 500, Phi(-500)),
    (log(Phi(x)), 30, -Phi(-30)),
    (sp.erf(x + 1) - sp.erf(x), 100, sp.erfc(100)),
    (sp.erfc(-x), -40, sp.erfc(40)),
    (1 - sp.tanh(x), 200, 2 * exp(-400)),
    (gamma(x + 1) / gamma(x), 10**8, 10**8),
    (exp(-(x**2)) * sp.erfi(x), 50, 2 * Dawson(50) / sqrt(pi)),
    (sp.floor(3 * x), Rational(1, 3), 1),
    ((1 - exp(-(x**2))) / x**2, 0, 1),
    (Dawson(x) / x, 0, 1),
    (exp(sp.Ei(-(x**2)) - sp.EulerGamma) / x**2, 0, 1),
    ((x - 3) / (log(2 * x) - log(6)), 3, 3),
    (x * gamma(x), 0, 1),
    ((1 + x) ** (1 / x), 0, sp.E),
    (x / (1 + x), oo, 1),
]
EXACT = [
    (log(4 * x) - 2 * log(2) - log(x), 7, 0),
    (sp.sin(pi * x), 1, 0),
    (log(3 * x), Rational(1, 3), 0),
    (x * log(x), 0, 0),
    (exp(-1 / x**2), 0, 0),
    (exp(Piecewise((-oo, x > 1), (x, True)), evaluate=False), 2, 0),
    (1 / x**2, 0, oo),
    (log(x), 0, -oo),
    (gamma(x) ** 2, 0, oo),
    (Piecewise((oo, x <= 0), (1 / x, True)), 0, oo),
]
FUNCTIONS = [
    *(f(x) for f in (sp.sin, sp.tan, sp.cot, sp.atan, sp.asin, sp.acos, sp.sinh, sp.cosh, sp.tanh, sp.atanh)),
    *(f(x) for f in (gamma, sp.loggamma, sp.factorial, sp.digamma, sp.trigamma, sp.Ei, sp.LambertW, sp.zeta)),
    *(f(x) for f in (sp.erf, sp.erfc, sp.erfi, Phi, Dawson, sp.sign, sp.ceiling, sp.coth, sp.sech, sp.acot)),
    *(f(x + 1, x) for f in (sp.beta, sp.binomial, sp.lowergamma, sp.uppergamma, sp.expint, sp.besseli)),
    *(f(x + 1, x) for f in (sp.besselk, sp.polylog, OwenT, sp.RisingFactorial, sp.atan2, sp.Max)),
    gamma(-x),
    sp.zeta(2, x),
    sp.uppergamma(-x, x),
    sp.betainc(x, 2, 0, x),
    sp.hyper((HALF, 1), (x, 3), -x),
    sp.lerchphi(x, 2, x),
    TricomiU(x, 2 * x, 3),
    sp.Catalan * x,
]


def truth(exact):
    return sp.N(exact, 50)._to_mpmath(170)


@pytest.mark.parametrize(("formula", "at", "exact"), DELICATE, ids=str)
def test_cancellation_and_removable_singularities(formula, at, exact):
    with mpmath.workdps(5):
        found = evaluate(formula, {x: at}, 30)
    with mpmath.workdps(50):
        assert abs(found / truth(exact) - 1) < 1e-30


@pytest.mark.parametrize(("formula", "at", "exact"), DELICATE, ids=str)
def test_arrays_agree(formula, at, exact):
    if not formula.has(sp.floor):
        assert vectorise(formula, [x])([float(at)] * 2) == pytest.approx(
            [float(truth(exact))] * 2, rel=1e-10, abs=0
        )


@pytest.mark.parametrize(("formula", "at", "exact"), EXACT, ids=str)
def test_zeros_and_infinities_are_exact(formula, at, exact):
    assert evaluate(formula, {x: at}) == float(exact)


@pytest.mark.parametrize("formula", FUNCTIONS, ids=str)
def test_every_function(formula):
    expected = complex(formula.subs(x, Rational(3, 8)).evalf(20)).real
    assert float(evaluate(formula, {x: Rational(3, 8)})) == pytest.approx(expected, rel=1e-14)
    assert vectorise(formula, [x])(0.375) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "formula", [sqrt(x - 1), 1 / x, x * y / (x**2 + y**2), Piecewise((nan, sp.Eq(x, 0)), (1, True))], ids=str
)
def test_undefined_values_are_nan(formula):
    assert mpmath.isnan(evaluate(formula, {x: 0, y: 0}))


def test_a_limit_is_taken_from_inside_the_region():
    assert evaluate(1 / x, {x: 0}, region=Region(x > 0)) == mpmath.inf


def test_a_difference_too_small_to_find_is_not_called_zero():
    with pytest.raises(NumericalError, match="cancel"):
        evaluate(1 - sp.tanh(x), {x: 10**6})


@pytest.mark.parametrize(
    ("formula", "at", "expected"),
    [
        (1 + exp(x), 800, 800),
        (1 - 1 / (1 + exp(-x)), 800, -800),
        (1 - 1 / (1 + exp(-x)), 30, -30 - np.exp(-30)),
        (1 - exp(-x), 1e-200, np.log(1e-200)),
        (1 - Phi(x), 100, -5005.524208694205),
        (Phi(x + 1) - Phi(x), 100, -5005.524208694205),
        (sp.erfc(-x / sqrt(2)) / 2, -100, -5005.524208694205),
        (sp.cosh(x) * exp(-x), 1000, -np.log(2)),
        (sp.besseli(0, x), 1e10, 1e10 - np.log(2e10 * np.pi) / 2),
        (x**1000 / sp.factorial(1000), 1000, 995.6271004939739),
        (Piecewise((x, x < 1), (0, True)), 2, -np.inf),
    ],
    ids=str,
)
def test_logarithms_in_the_tails_need_no_mending(formula, at, expected):
    assert vectorise_log(formula, [x], careful=False)(at) == pytest.approx(expected, rel=1e-13)


def test_names_are_only_names():
    names = [symbol(name) for name in ("gamma", "exp", "lambda", "np")]
    function = vectorise(gamma(names[0]) * exp(names[1]) + names[2] * names[3], names)
    assert function(4, 0, np=5, **{"lambda": 2}) == pytest.approx(16)


def test_arrays_broadcast():
    assert vectorise(x + 0 * y, [x, y])(np.ones((3, 1)), np.ones(20_000)).shape == (3, 20_000)
    assert vectorise(sp.Integer(2), [x])([]).shape == (0,)


def test_bad_requests():
    with pytest.raises(InputError, match="no value is given for y"):
        evaluate(x + y, {x: 1})
    with pytest.raises(InputError, match="digits"):
        evaluate(x, {x: 1}, digits=0)
    with pytest.raises(InputError, match="takes x, y"):
        vectorise(x + y, [x, y])(1)


def test_polygamma_far_below_zero():
    assert vectorise(sp.polygamma(1, x), [x])(-1e12 - 0.5) == pytest.approx(np.pi**2)
