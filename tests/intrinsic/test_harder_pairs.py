"""Pairs whose answers need more than the engine's formulas."""

import mpmath
import pytest

from symbolic_ibf.intrinsic import Deriver, derive, project
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.syntax import parse_formula

LOGNORMAL, EXPONENTIAL = ("LogNormal(m, s)", "1/s"), ("Exponential(rate=l)", "1/l")


def test_exchanging_the_models_exchanges_the_geometric_priors(pair):
    one, other = (Deriver(pair(*models)) for models in ((LOGNORMAL, EXPONENTIAL), (EXPONENTIAL, LOGNORMAL)))
    assert one.solution("geometric").status == "exists"
    ratios = [
        one.quantity(f"{own}.geometric").evaluate(at, 10)
        / other.quantity(f"{twin}.geometric").evaluate(at, 10)
        for own, twin, at in (("pi0", "pi1", {"m": 1, "s": 2}), ("pi1", "pi0", {"l": 3}))
    ]
    assert ratios[0] == pytest.approx(ratios[1], rel=1e-8)


def test_a_mean_that_diverges_at_a_tie_is_infinite(pair):
    problem = pair(("Normal(m, s)", "1/s", "s <= 1"), ("Normal(m, s)", "1/s", "s >= 1"))
    assert Deriver(problem, check=False).quantity("H1.arithmetic").form == "infinite"


@pytest.mark.parametrize(
    "integral",
    ["integral(exp(-x)/(2*Phi(x) - 1), x, 0, oo)", "integral(1/((1 + x^2)*(pi - 2*atan(x))), x, 0, oo)"],
)
def test_a_divergence_behind_cancellation_is_seen(integral):
    assert evaluate(parse_formula(integral), digits=15) == mpmath.inf


def test_a_simple_root_is_given_in_closed_form():
    _, scale = project("Logistic(m, s)", onto="Gumbel(n, b)").point.values()
    assert str(scale) == "2*s"


def test_a_small_scale_does_not_become_a_high_degree(pair):
    problem = pair(("Logistic(t, 0.0005)", "1", "t <= 0"), ("Logistic(t, 0.0005)", "1", "t >= 0.001"))
    assert Deriver(problem, check=False).quantity("P0.t").expr == 0


@pytest.mark.parametrize(
    ("null", "alternative", "status"),
    [
        (("Logistic(m, s)", "1/s"), ("Gumbel(m, s)", "1/s"), "exists"),
        (("Normal(t^2, 1)", "abs(t)"), ("Normal(m, 1)", "1"), "unsolved"),
    ],
)
def test_an_unsolved_projection_counts_only_if_numbers_show_one_maximum(pair, null, alternative, status):
    deriver = Deriver(pair(null, alternative), check=False)
    assert deriver.projection("P0").kind == "unsolved"
    assert deriver.solution("arithmetic").status == status


@pytest.mark.parametrize(
    ("null", "alternative", "proper"),
    [
        (("Normal(0, s)", "1/s"), ("Normal(m, s)", "1/s"), True),
        (("Gumbel(t, 1)", "1", "t <= 0"), ("Gumbel(t, 1)", "1"), False),
    ],
)
def test_propriety_is_decided_without_a_closed_mass(pair, null, alternative, proper):
    assert derive(pair(null, alternative), check=False).solution["geometric"].propriety.proper is proper
