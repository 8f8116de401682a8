"""Solutions of u(t) = u(T t) R(t), put back into the equation."""

import pytest
import sympy as sp

from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import form_of
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.intrinsic.functional import solve_in_one_coordinate
from symbolic_ibf.numeric import evaluate, sample_points
from symbolic_ibf.syntax import parse_condition, parse_formula

t, a = symbol("t"), symbol("a")


def solved(T, R, where):
    region = Region(parse_condition(where) if where else sp.true)
    T = {symbol(name): parse_formula(image) for name, image in T.items()}
    return solve_in_one_coordinate(T, parse_formula(R), region), T, region


@pytest.mark.parametrize(
    ("T", "R", "where", "form"),
    [
        ({"t": "t + 2"}, "3", None, "closed"),
        ({"t": "t - 1/2"}, "exp(t^2 - t)", None, "closed"),
        ({"t": "t + 1"}, "exp(exp(t))", None, "closed"),
        ({"t": "t + 2"}, "(t + 1)/(t + 3/2)", "t > 0", "closed"),
        ({"t": "2*t"}, "3", "t > 0", "closed"),
        ({"t": "t/3"}, "2*sqrt(t)", "t > 0", "closed"),
        ({"t": "2*t/(1 + t)"}, "5", "0 < t < 1", "closed"),
        ({"t": "t/2"}, "exp(-3*t^2/8)", None, "closed"),
        ({"t": "2*t"}, "3", "t >= 1", "closed"),
        ({"t": "2*t + 1"}, "3", "t > 0", "closed"),
        ({"t": "3*t - 2"}, "exp(t - 1)", None, "closed"),
        ({"t": "sqrt(t)"}, "t", "t > 0", "closed"),
        ({"m": "m + t", "t": "2*t"}, "3", "t > 0", "closed"),
        ({"a": "a", "t": "t*(1 + a)"}, "a", "t > 0, a > 0", "closed"),
        ({"t": "t/2"}, "1/(1 + t^2)", None, "numeric"),
        ({"t": "2*t"}, "1/(1 + t^2)", None, "numeric"),
        ({"t": "t + 1/2"}, "1 + t^2", None, "numeric"),
        ({"t": "3*t/2"}, "1 + sqrt(t - 2)", "t >= 2", "numeric"),
    ],
)
def test_the_solution_satisfies_the_equation(T, R, where, form):
    found, T, region = solved(T, R, where)
    assert form_of(found.u) == form
    for point in sample_points(region, list(T), 4):
        image = {s: value.xreplace(point) for s, value in T.items()}
        ratio = evaluate(found.u, point, 12) / evaluate(found.u, image, 12)
        assert float(ratio) == pytest.approx(float(parse_formula(R).xreplace(point)), rel=1e-10)


def test_a_scaling_with_constant_R_gives_a_power():
    assert solved({"t": "2*t"}, "3", "t > 0")[0].u == t ** (-sp.log(3) / sp.log(2))


def test_a_contraction_gives_the_solution_that_is_continuous_at_its_fixed_point():
    assert solved({"t": "a*t"}, "exp(-t^2*(1 - a^2)/2)", "0 < a < 1")[0].u == sp.exp(-(t**2) / 2)


@pytest.mark.parametrize(
    ("T", "R"), [({"t": "t/2"}, "2"), ({"t": "t + exp(t)"}, "2"), ({"t": "-t"}, "1 + t^2")]
)
def test_no_solution_is_claimed_without_grounds(T, R):
    assert solved(T, R, None)[0] is None
