"""By the duplication formula, RATIO is 2^(2t + 1)/√π, so these integrals are known."""

import mpmath
import numpy as np
import pytest
from sympy import Integral, Rational, beta, exp, gamma, log, oo, pi, sqrt

from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.numeric.evaluation import _from_hardware
from symbolic_ibf.numeric.growth import balanced_growth
from symbolic_ibf.numeric.landmarks import landmarks

t, w, a = symbol("t"), symbol("w"), symbol("a")
RATIO = gamma(2 * t + 2) / (gamma(t + 1) * gamma(t + Rational(3, 2)))
INNER = Integral((w * (1 - w)) ** t * RATIO * sqrt(pi) / 2, (t, 0, oo))


def test_a_tail_that_reaches_very_far_keeps_its_digits_in_doubles():
    gaps = 2.0 ** np.array([-2, -10, -30, -45])
    found = vectorise(INNER, [w], careful=False)(0.5 + gaps)
    np.testing.assert_allclose(found, -1 / np.log1p(-4 * gaps**2), rtol=1e-9)


def test_the_same_on_the_scale_of_logits():
    inner = Integral(exp(t * w) / (1 + exp(w)) ** (2 * t) * RATIO * sqrt(pi) / 2, (t, 0, oo))
    logits = np.array([-3, 1e-4, 1e-12])
    exact = 1 / np.log1p(np.sinh(logits / 2) ** 2)
    np.testing.assert_allclose(vectorise(inner, [w], careful=False)(logits), exact, rtol=1e-9)


def test_a_beta_function_whose_other_argument_stays_small():
    mean = Integral(beta(t + 1, a + 1) * (t + a + 2) * (t + a + 1) / (t + 1) ** 3, (t, 0, oo))
    assert vectorise(mean, [a], careful=False)(1.0) == pytest.approx(1 / 2 + 2 / 3, rel=1e-9)


def test_the_outer_integral_is_cut_where_the_inner_one_diverges():
    assert Rational(1, 2) in landmarks(1 / INNER, w).breaks


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="needs numbers wider than doubles")
@pytest.mark.parametrize("shape", [Rational(1, 20), Rational(5, 2)])
def test_fifteen_digits_of_the_double_integral_need_no_mpmath(shape):
    mean = Integral((w * (1 - w)) ** (a - 1) / INNER, (w, 0, 1)) / beta(a, a) + log(4)
    with mpmath.workdps(30):
        exact = 2 * (mpmath.digamma(2 * mpmath.mpf(shape)) - mpmath.digamma(mpmath.mpf(shape)))
        assert abs(_from_hardware(mean, {a: shape}, 15).value / exact - 1) < 1e-15


@pytest.mark.parametrize(
    "product", [w**t / gamma(t), gamma(t**2) / gamma(t), gamma(2 - t) * gamma(t), w**t * t]
)
def test_other_products_are_left_alone(product):
    assert balanced_growth(product, t) is None
