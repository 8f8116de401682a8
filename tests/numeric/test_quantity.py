from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.functions import Dawson
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import Quantity, holds, sample_points

mu, sigma, c, p = map(symbol, ["mu", "sigma", "c", "p"])
n = symbol("n", integer=True)
H = Quantity("H", Dawson(mu / sigma) / mu, (mu, sigma), Region(sigma > 0), accepted=(c, n))


@pytest.mark.parametrize(
    "value", ["0.1", "1/10", " 1e-1", 0.1, np.float64(0.1), Fraction(1, 10), sp.Float(0.1)]
)
def test_a_decimal_is_exact_however_it_is_given(value):
    assert Quantity("q", 10 * c - 1).evaluate({"c": value}) == 0


def test_values_by_name_symbol_or_greek_letter():
    assert H.evaluate({"μ": 0, sigma: "sqrt(4)", "c": 3}) == 0.5
    assert (H.form, H.symbols) == ("closed", (mu, sigma))


def test_the_boundary_gives_the_limit():
    assert H.evaluate({"mu": 1, "sigma": 0}) == 0


def test_digits_outlast_the_ambient_precision():
    third = Quantity("q", 1 / c).evaluate({"c": 3}, digits=40)
    assert mpmath.nstr(third, 40) == "0." + "3" * 40


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ({"mu": 1}, "no value is given for sigma"),
        ({"mu": 1, "sigma": 1, "tau": 1}, "tau is not one of its symbols"),
        ({"mu": 1, "sigma": -1}, "outside the range"),
        ({"mu": "one", "sigma": 1}, "mu: one is not a real number"),
        ({"mu": float("nan"), "sigma": 1}, "not a number"),
        ({"mu": None, "sigma": 1}, "not a number"),
        ({"mu": 1, "sigma": 1, "n": 0.5}, "not a whole number"),
    ],
)
def test_bad_points(at, message):
    with pytest.raises(InputError, match=message):
        H.evaluate(at)


def test_numpy_functions():
    assert H.to_numpy()([0, 1e-9], sigma=2) == pytest.approx([0.5, 0.5])
    assert H.to_numpy(log=True)(1e200, 1) == pytest.approx(-np.log(2) - 400 * np.log(10))


@pytest.mark.parametrize(
    "condition",
    [
        (p > 0) & (p < sp.Rational(1, 10**8)),
        (mu > 10**8) & (sigma > mu),
        (mu**2 + sigma**2 < 1) & (sigma > 0),
        (sp.exp(mu) + mu < -20),
        (n > 2) & (p > 0) & (p < 1 / n),
        sp.Eq(mu + sigma, 1) & (sigma > 0),
        sp.Abs(mu - c) > 5,
    ],
    ids=str,
)
def test_points_are_exact_and_inside(condition):
    points = sample_points(Region(condition), [mu], 4)
    assert len(points) == 4
    assert all(holds(condition, point) for point in points)
    assert all(v.is_Integer if s.is_integer else v.is_Rational for point in points for s, v in point.items())
    assert points == sample_points(Region(condition), [mu], 4)


def test_points_reach_every_cell():
    points = sample_points(Region((mu < -100) | ((mu > 0) & (mu < 1)) | (mu > 100)), [mu], 3)
    assert sorted(int(point[mu] / 100) for point in points) == [-1, 0, 1]


def test_regions_with_few_points():
    assert sample_points(Region(), [], 3) == [{}]
    assert sample_points(Region(sp.false), [], 3) == []
    assert sample_points(Region((mu > 1) & (mu < 0)), [mu], 3) == []
    assert sorted(point[n] for point in sample_points(Region((n >= 0) & (n <= 1)), [n], 5)) == [0, 1]


def test_no_plausible_number_outside_the_region():
    assert np.isnan(H.to_numpy()(1, [1, -1])).tolist() == [False, True]
