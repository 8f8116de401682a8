import pytest
from sympy import Rational

from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.numeric.units import is_moderate, natural_units
from symbolic_ibf.syntax import parse_condition, parse_formula

x = symbol("x")


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("exp(-(x - m)^2/2)/12", {}),
        ("exp(-1000*x)", {"x": Rational(1, 1000)}),
        ("exp(-x^2/10^8 - abs(x)/t)", {"x": 10**4, "t": 10**4}),
        ("1/(10^12 + (x - m)^2)", {"x": 10**6, "m": 10**6}),
        ("integral(exp(-x/t)/t^2, t, 0, 10^5)", {"x": 10**5, "t": 10**5}),
        ("10^9*x^a*exp(-x/t)", {}),
    ],
)
def test_units(text, units):
    assert {s.name: unit.length for s, unit in natural_units(parse_formula(text)).items()} == units


def test_points_lie_about_the_centre_of_the_formula():
    density = parse_formula("exp(-(x - 10^6)^2/450 - (x - m)^2/450)")
    points = sample_points(Region(), [x, symbol("m")], 5, suiting=[density])
    assert all(3 <= abs(value - 10**6) < 40 for point in points for value in point.values())


def test_points_keep_their_distance_from_a_boundary_in_natural_units():
    region, density = Region(parse_condition("x > 10^7")), parse_formula("exp(-x/10^7)")
    assert all(1.2e7 < p[x] < 5e7 for p in sample_points(region, [x], 5, suiting=[density]))


@pytest.mark.parametrize(
    ("text", "value", "verdict"),
    [
        ("integral(exp(-(t - x)^2*10^12), t, 0, oo)", Rational(2, 10**6), True),
        ("integral(exp(-(t - x)^2*10^12), t, 0, oo)", Rational(2), False),
        ("integral(t^x*exp(-t), t, 0, oo)", Rational(10**6), False),
        ("integral(exp(-t) + exp(-t/x), t, 0, oo)", Rational(10**8), False),
    ],
)
def test_large_numbers_are_moderate_only_if_a_change_of_units_removes_them(text, value, verdict):
    assert is_moderate(parse_formula(text), {x: value}) is verdict
