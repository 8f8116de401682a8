import pytest
import sympy as sp
from sympy import Abs, Integral, Max, Min, Piecewise, Rational, exp, factorial, nan, oo, pi, sqrt

from symbolic_ibf.checking import check_projection
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import Limit, symbol

x, mu, sigma, m, s, t, z = map(symbol, ["x", "mu", "sigma", "m", "s", "t", "z"])
k = symbol("k", integer=True)
LINE = [(Limit(x, -oo, oo),)]
SCALE = Region(sigma > 0)


def normal(mean, sd, value=x):
    return exp(-((value - mean) ** 2) / (2 * sd**2)) / (sqrt(2 * pi) * sd)


def cauchy(centre, scale):
    return scale / (pi * (scale**2 + (x - centre) ** 2))


CAUCHY_SCALE = Root(Integral(normal(0, 1, z) * (z**2 - t**2) / (z**2 + t**2), (z, -oo, oo)), t, 0, oo)
# name: (the projection, a wrong one, source, its boxes, target, its space)
CASES = {
    "interior": ({s: sqrt(mu**2 + sigma**2)}, {s: sigma}, normal(mu, sigma), LINE, normal(0, s), s > 0),
    "boundary": (
        {m: Min(mu, 0), s: sqrt(sigma**2 + Max(mu, 0) ** 2)},
        {m: mu, s: sigma},
        normal(mu, sigma),
        LINE,
        normal(m, s),
        (s > 0) & (m < 0),
    ),
    "local maximum": (
        {m: sp.sign(mu) * Max(1, Abs(mu))},
        {m: Max(1, mu)},
        normal(mu, sigma),
        LINE,
        normal(m, 1),
        (m > 1) | (m < -1),
    ),
    "moving support": (
        {s: sigma},
        {s: sigma * Rational(999, 1000)},
        1 / sigma,
        [(Limit(x, sp.S.Zero, sigma),)],
        Piecewise((1 / s, (x > 0) & (x < s)), (0, True)),
        s > 0,
    ),
    "root": (
        {m: mu, s: sigma * CAUCHY_SCALE},
        {m: mu, s: sigma * Rational(6119, 10_000)},
        normal(mu, sigma),
        LINE,
        cauchy(m, s),
        s > 0,
    ),
    "counts": (
        {s: 1 / (1 + sigma)},
        {s: sigma / (1 + sigma)},
        sigma**k * exp(-sigma) / factorial(k),
        [(Limit(k, sp.S.Zero, oo),)],
        s * (1 - s) ** k,
        (s > 0) & (s < 1),
    ),
    "missing": ({m: nan, s: nan}, None, cauchy(mu, sigma), LINE, normal(m, s), s > 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_maximum_passes_and_a_rival_fails(name):
    right, wrong, source, boxes, target, space = CASES[name]
    assert check_projection(right, source, boxes, target, Region(space), SCALE).status == "passed"
    if wrong:
        assert check_projection(wrong, source, boxes, target, Region(space), SCALE).status == "failed"


def test_a_finite_expectation_does_not_confirm_a_missing_maximum():
    check = check_projection({s: nan}, normal(mu, sigma), LINE, normal(0, s), Region(s > 0), SCALE)
    assert check.status == "inconclusive"
