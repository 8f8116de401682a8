"""The criteria as formulas, against textbook results and against the numerical route."""

import numpy as np
import pytest
import sympy as sp

import symbolic_ibf as ibf
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.fitting import Average
from symbolic_ibf.information.consistency import study_consistency
from symbolic_ibf.information.designs import Greatest
from symbolic_ibf.information.formulas import model_formulas
from symbolic_ibf.information.robust import derive_prior_term, penalty
from symbolic_ibf.information.size_formulas import size_formulas
from symbolic_ibf.information.split import find_split
from symbolic_ibf.syntax import parse_formula

N = symbol("n")
RANDOM = np.random.default_rng(3)
COLUMNS = {"x": RANDOM.normal(size=20), "w": RANDOM.uniform(1, 3, 20), "y": 1.0 + RANDOM.poisson(3, 20)}


def problem(M0, M1, covariates=()):
    return ibf.Problem(ibf.Model(M0), ibf.Model(M1), observed="y", covariates=covariates)


def sizes(stated):
    return size_formulas(find_split(stated), model_formulas(stated.M1, N))


def on_data(expr, estimates):
    values = {symbol(name): value for name, value in (COLUMNS | estimates | {"n": 20}).items()}
    modules = [{"Average": np.mean, "Greatest": np.max}, "scipy"]
    return sp.lambdify(list(values), expr, modules)(*values.values())


@pytest.mark.parametrize(
    ("model", "information", "s"),
    [
        ("Normal(mu, sigma)", [["1/sigma^2", "0"], ["0", "2/sigma^2"]], "sqrt(2)/sigma^2"),
        ("Poisson(mu)", [["1/mu"]], "1/mu"),
        ("Cauchy(mu, 1)", [["1/2"]], "1/2"),
        ("Gamma(shape=a, rate=b)", [["trigamma(a)", "-1/b"], ["-1/b", "a/b^2"]], "sqrt(a*trigamma(a) - 1)/b"),
    ],
)
def test_information_and_its_diagonalisation(model, information, s):
    found = model_formulas(problem("Poisson(1)" if "Poisson" in model else "Normal(7, 7)", model).M1, N)
    at = dict(zip(found.model.parameters, (1.3, 0.7), strict=False))
    matrix = np.array([[float(parse_formula(entry).subs(at)) for entry in row] for row in information])
    values, vectors = (
        np.array(sp.Matrix(found.eigenvalues).subs(at), float),
        np.array(found.eigenvectors.subs(at), float),
    )
    assert np.array(found.information.subs(at), float) == pytest.approx(matrix)
    assert matrix @ vectors == pytest.approx(vectors * values.T)
    assert float(found.s.subs(at)) == pytest.approx(float(parse_formula(s).subs(at)))
    assert [check.status for check in found.checks] == ["passed"]


def test_the_sizes_of_identical_rows_are_n():
    (found,) = sizes(problem("Normal(0, sigma)", "Normal(mu, sigma)"))
    assert found.general == found.tess == (N,)


def test_the_sizes_of_a_slope_and_of_two_groups():
    slope, groups = sizes(problem("Normal(a, sigma)", "Normal(a + b*x, sigma)", ["x"]))
    square = (symbol("x") - Average(symbol("x"))) ** 2
    assert slope.general == (N * Average(square) ** 2 / Average(square**2),)
    assert slope.tess == (N * Average(square) / Greatest(square),)
    assert groups.tess[0].subs({symbol("n1"): 12, symbol("n2"): 38}) == sp.Rational(50 * 12, 38)


def test_the_sizes_of_group_means_are_their_counts():
    (found,) = sizes(problem("Normal(0, 1)", "Normal(cases(a if x < 1, b otherwise), 1)", ["x"]))
    assert found.general == found.tess == (symbol("n1"), symbol("n2"))


@pytest.mark.parametrize(
    ("M0", "M1", "covariates"),
    [
        ("Normal(0, w)", "Normal(mu, w)", ["w"]),
        ("Normal(a, w)", "Normal(a + b*x, w)", ["x", "w"]),
        ("Normal(0, sigma)", "Normal(b*x, sigma)", ["x"]),
        ("Poisson(exp(a))", "Poisson(exp(a + b*x))", ["x"]),
    ],
)
def test_the_formulas_agree_with_the_numbers(M0, M1, covariates):
    stated = problem(M0, M1, covariates)
    numbers, found, larger = (
        ibf.criteria(stated, COLUMNS)["M1"],
        sizes(stated)[0],
        model_formulas(stated.M1, N),
    )
    formulas = [f.xreplace(larger.weights) for f in (*found.general, *found.tess, *found.variances, larger.s)]
    expected = [*numbers["n_effective"], *(numbers["tess"] or []), *numbers["variances"], numbers["s"]]
    assert [on_data(formula, numbers["estimates"]) for formula in formulas] == pytest.approx(expected)


def test_a_sum_inside_a_family_is_no_predictor():
    a, b = symbol("a"), symbol("b")
    assert model_formulas(problem("Beta(1, 1)", "Beta(a, b)").M1, N).information[0, 1] == -sp.polygamma(
        1, a + b
    )


def test_parameters_that_no_data_determine_get_a_message():
    found = ibf.criteria(problem("Normal(0, 1)", "Normal(a + b, 1)"))
    assert (found["M1"]["s"], found["prior_term"]) == (None, None)
    assert "singular" in found["notes"][0]


@pytest.mark.parametrize("v", [0.01, 1, 5])
def test_the_derived_prior_term_is_the_one_that_is_used(v):
    derived = derive_prior_term()
    at = {symbol("v"): v, symbol("w"): min(v, 1.3)}
    assert float(derived.term.subs(at)) == pytest.approx(penalty(2 * v, 1) - np.log(2))
    assert float(derived.star_term.subs(at)) == pytest.approx(penalty(2 * v, 1, star=True) - np.log(2))
    assert derived.peak == pytest.approx(1.25643120863)
    assert derived.density.form == "closed"


def test_the_errors_of_the_approximations_have_their_limits():
    M1 = ibf.Model("Exponential(rate=r)", prior="exp(-r)")
    found = ibf.criteria(ibf.Problem(ibf.Model("Exponential(rate=r0)"), M1, constants="r0 > 0"))["M1"]
    constant = float(parse_formula(found["constant"]).subs(symbol("r"), 0.5))
    assert constant == pytest.approx(np.log(4) - np.log(2 * np.pi) + 1)
    assert found["errors"][-1]["bic"] == pytest.approx(-constant, abs=1e-2)
    assert found["errors"][-2]["laplace"] / found["errors"][-1]["laplace"] == pytest.approx(10, rel=0.05)


def test_six_is_inconsistent_for_small_groups_and_pbic_is_not():
    null = {(o.criterion, o.replicates): o for o in study_consistency() if o.signal == 0}
    assert [null["bic_tess", r].limit for r in (1, 2, 3)] == pytest.approx(np.log([1, 2, 3]) - 1)
    assert [null["pbic", r].limit for r in (1, 2, 3)] == pytest.approx([0.827, 1.098, 1.314], abs=1e-3)
    assert [null[name, 2].right[-1] for name in ("bic_tess", "pbic")] == [0, 1]
    assert all(o.simulated == pytest.approx(o.limit, abs=0.03) for o in study_consistency())
