from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from symbolic_ibf.fitting import quantiles
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import load
from symbolic_ibf.syntax import parse_condition, parse_formula

ONE, TWO, THREE = (f"paper-example-{number}" for number in (1, 2, 3))
OUTWARDS = "sign(theta)*max(abs(theta), 1)"


def test_a_projection_that_is_right_on_one_piece(finding):
    found = finding(problem=ONE, quantity="P0.theta", formula="theta")
    assert found.diagnosis.valid_where.canonical == parse_condition("theta <= 0")
    assert found.truth == parse_formula("min(theta, 0)")


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"problem": TWO, "quantity": "k", "formula": 1}, "false"),
        ({"problem": TWO, "quantity": "m1", "formula": "1/(2*(x1 - x2))"}, "false"),
        ({"problem": TWO, "quantity": "m1", "formula": "1/abs(x1 - x2)", "up_to": "factor"}, "true"),
        ({"problem": TWO, "left": "E(X1*X2 + X1^2)", "right": "2*mu^2 + sigma^2"}, "true"),
        ({"problem": TWO, "left": "expectation(x1^2)", "right": "sigma^2", "under": "M0"}, "true"),
        ({"problem": ONE, "quantity": "H1.arithmetic", "relation": "<", "formula": 1}, "true"),
        ({"problem": ONE, "quantity": "pi1.arithmetic.general", "formula": "u(min(theta, 0))*H1"}, "true"),
        ({"problem": ONE, "quantity": "pi1.arithmetic.general", "formula": "u(-abs(theta))*H1"}, "false"),
        ({"problem": THREE, "quantity": "H0.arithmetic", "diverges": True}, "true"),
        ({"problem": THREE, "quantity": "H1.arithmetic", "diverges": True}, "false"),
        ({"problem": "normal-outside-interval", "quantity": "P0.theta", "formula": OUTWARDS}, "true"),
        ({"problem": ONE, "solvable": False}, "false"),
    ],
)
def test_claims_about_a_problem(finding, keys, verdict):
    assert finding(**keys).verdict == verdict


@pytest.mark.parametrize(
    ("problem", "pi0", "pi1", "verdict"),
    [
        (ONE, "exp(theta)", "exp(min(theta, 0))*Phi(-theta/sqrt(2))", "true"),
        (ONE, "exp(theta)", "exp(theta)*Phi(-theta/sqrt(2))", "false"),
        (ONE, "1", "2*Phi(-theta/sqrt(2))", "false"),
        (ONE, "-1", "-Phi(-theta/sqrt(2))", "false"),
        (THREE, "0", "0", "false"),
    ],
)
def test_priors_are_tried_against_the_equations_and_not_against_our_choice_of_u(
    finding, problem, pi0, pi1, verdict
):
    assert finding(problem=problem, pi0=pi0, pi1=pi1).verdict == verdict


def test_priors_for_models_that_are_not_nested_must_solve_the_second_equation_too(finding):
    found = finding(problem=THREE, average="geometric", pi0=1, pi1="H1")
    assert (found.verdict, found.subject) == ("false", "pi0")


def test_a_simulation_without_a_finite_limit_is_undecided(finding):
    assert finding(problem=THREE, quantity="H0.arithmetic", simulate={"theta": -1}).verdict == "undecided"


@pytest.mark.parametrize(
    ("problem", "values", "reference"),
    [
        (TWO, {"mu": 1, "sigma": 2}, stats.norm(1, 2)),
        ("exponential-rate", {"lambda": 3}, stats.expon(scale=1 / 3)),
        ("power-density", {"a": 0.5}, stats.beta(0.5, 1)),
        ("poisson-mean", {"lambda": 4}, stats.poisson(4)),
    ],
)
def test_simulated_data_follow_the_model(problem, values, reference):
    law = load(problem).M1.renamed({parse_formula(name): parse_formula(v) for name, v in values.items()})
    levels = np.linspace(0.01, 0.99, 15)
    np.testing.assert_allclose(quantiles(law, levels), reference.ppf(levels), atol=1e-4)


def test_a_derived_formula_without_a_value_refutes_nothing_that_its_definition_does_not(finding, monkeypatch):
    derived = Deriver.quantity

    def faulty(deriver, name):
        found = derived(deriver, name)
        return replace(found, expr=sp.log(-1 - found.expr)) if name.startswith("H1") else found

    monkeypatch.setattr(Deriver, "quantity", faulty)
    about = {"problem": "exponential-rate", "quantity": "H1.arithmetic"}
    for keys in ({"formula": 1}, {"formula": 9, "relation": "<"}, {"diverges": True}, {"diverges": False}):
        assert finding(**about, **keys).verdict == "undecided"


def test_a_mean_that_does_not_exist_refutes(finding):
    assert finding(problem="cauchy-location", left="E(x1)", right=0).verdict == "false"
