"""Large training samples, constants far from 1 and awkward regions, against model-derived formulas."""

import mpmath
import pytest
import sympy as sp

import symbolic_ibf as ibf
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import Model, Problem
from symbolic_ibf.models.equations import roots
from symbolic_ibf.numeric import evaluate, sample_points
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.syntax import parse_formula

A, G = "H1.arithmetic", "H1.geometric"


def problem(null, alternative, **options):
    """Each model is a family, and then any prior and conditions."""
    models = (
        Model(**dict(zip(("model", "prior", "where"), m.split("; "), strict=False)))
        for m in (null, alternative)
    )
    return Problem(*models, **options)


KNOWN = [
    ("Exponential(rate=1)", "Exponential(rate=r); 1/r", 10, A, "Gamma(20)/Gamma(10)^2*r^10/(1 + r)^20"),
    ("Exponential(rate=1)", "Exponential(rate=r); 1/r", 10, G, "exp(10*digamma(10) - 10/r)/(Gamma(10)*r^10)"),
    ("Normal(100, 15)", "Normal(m, 15); flat", 6, A, "exp(-(m - 100)^2/150)/sqrt(150*pi)"),
    ("Normal(0, 1)", "Normal(0, s); 1/s", 12, A, "2*Gamma(12)/Gamma(6)^2*s^12/(1 + s^2)^12"),
    ("Laplace(0, 1)", "Laplace(0, s); 1/s", 6, A, "Gamma(12)/Gamma(6)^2*s^6/(1 + s)^12"),
    ("Poisson(3)", "Poisson(m); 1/sqrt(m)", 8, A, "sqrt(8/pi)*exp(-24 - 8*m)*cosh(2*sqrt(192*m))"),
    (
        "Bernoulli(1/2)",
        "Bernoulli(p); flat",
        10,
        A,
        "11/1024*sum(binomial(10, j)^2*p^j*(1 - p)^(10 - j), j, 0, 10)",
    ),
    (
        "Normal(0, s); 1/s",
        "Normal(m, s); 1/s",
        5,
        A,
        "12*sqrt(10)/(35*sqrt(pi)*s)*hyper([5/2], [9/2], -5*m^2/(2*s^2))",
    ),
    (
        "LogNormal(log(50), s); 1/s",
        "LogNormal(m, s); 1/s",
        2,
        G,
        "s*exp(Ei(-(m - log(50))^2/s^2) + digamma(1)/2)/(2*pi*(m - log(50))^2)",
    ),
    (
        "Uniform(m - 1, m + 1); flat",
        "Uniform(m - s, m + s); 1/s",
        2,
        A,
        "cases((2*s - 1)/(3*s^2) if s > 1, s*(2 - s)/3 otherwise)",
    ),
    ("Normal(0, s); 1/s", "Laplace(0, b); 1/b", 2, G, "2*exp(2 - pi/2)/pi"),
    ("Pareto(shape=2, minimum=1)", "Pareto(shape=a, minimum=1); 1/a", 6, A, "2772*(2*a)^6/(a + 2)^12"),
    ("Beta(1, 1)", "Beta(a, 1); 1/a", 4, A, "140*a^4/(a + 1)^8"),
    ("LogNormal(0, 1)", "LogNormal(m, 1); flat", 5, G, "sqrt(5/(2*pi))*exp(-(5*m^2 + 1)/2)"),
    ("Uniform(-1, 1)", "Uniform(-t, t); 1/t", 3, A, "3*min(t, 1/t)^3/2"),
    ("InverseGaussian(2, shape=1)", "InverseGaussian(2, shape=s); 1/s", 3, A, "8*s^(3/2)/(pi*(s + 1)^3)"),
    ("Normal(m, 1); flat", "Normal(m, exp(h)); flat", 3, G, "2*exp(2*h - exp(2*h) + digamma(1))"),
    ("Gumbel(t, 0.0002); flat; t <= 0", "Gumbel(t, 0.0002); flat", 1, "B01", "1 - exp(-exp(-5000*x1))"),
]


@pytest.mark.parametrize(("null", "alternative", "size", "name", "formula"), KNOWN)
def test_closed_forms(null, alternative, size, name, formula):
    found = Deriver(problem(null, alternative, training_size=size)).quantity(name)
    truth = parse_formula(formula)
    assert found.form == "closed"
    assert [check.status for check in found.checks] == ["passed"] * len(found.checks)
    for point in sample_points(found.region, found.arguments, 3, suiting=[truth]):
        assert mpmath.almosteq(evaluate(found.expr, point), evaluate(truth, point), 1e-12, 0)


@pytest.mark.parametrize(
    ("null", "alternative", "name", "formula"),
    [
        ("Geometric(1/10)", "Geometric(p); 1/p", "B01", "(x1 + 1)*(9/10)^x1/10"),
        ("Normal(100, 15)", "Normal(m, 15); flat", G, "exp(-(m - 100)^2/450 - 1/2)/(15*sqrt(2*pi))"),
        ("Binomial(12, 1/2)", "Binomial(12, p); flat", "B01", "13*binomial(12, x1)/4096"),
    ],
)
def test_numbers_do_not_make_a_formula_longer(null, alternative, name, formula):
    found = Deriver(problem(null, alternative, training_size=1), check=False).quantity(name)
    assert sp.count_ops(found.expr) <= sp.count_ops(parse_formula(formula))


def test_a_factor_that_removes_a_pole_is_not_split_from_it():
    found = Deriver(problem("Normal(m, 15); flat", "Normal(m, s); 1/s; s >= 15"))
    mean = "integral(u*exp(-u^2*625/(900*400))/erf(u/30), u, 0, oo)/(300*pi)"
    assert found.quantity(A).evaluate({"m": 100, "s": 20}) == pytest.approx(evaluate(parse_formula(mean)))
    assert [check.status for check in found.quantity(G).checks] == ["passed"]


def test_the_one_sided_t_test_with_jeffreys_prior():
    found = Deriver(problem("Normal(m, s); 1/s^2; m <= 0", "Normal(m, s); 1/s^2"))
    assert found.quantity(A).form == "closed"
    assert depth(found.quantity(G).expr) == 1
    # At m = 0, B01 is (1 - cos t)/2 for a uniform angle t.
    values = [found.quantity(name).evaluate({"m": 0, "s": 3}, digits=10) for name in (A, G)]
    assert values == pytest.approx([1 / 2, 1 / 4])


def test_an_interval_against_its_complement():
    found = ibf.derive(problem("Normal(m, 1); flat; -1 <= m <= 1", "Normal(m, 1); flat; m < -1 or m > 1"))
    assert found.solution["arithmetic"].status == "exists"
    assert found["pi0.arithmetic"].evaluate({"m": 1}) == pytest.approx(1)


def test_a_symmetric_prior_on_the_skewness_leaves_the_marginal_normal():
    skew = Model(density="2*exp(-x^2/2)/sqrt(2*pi)*Phi(a*x)", prior="1/(pi*(1 + a^2))")
    assert Deriver(Problem(Model("Normal(0, 1)"), skew, training_size=1)).quantity("B01").expr == 1


def test_a_solution_that_is_zero_everywhere_is_not_called_an_improper_prior():
    solution = ibf.derive(problem("Uniform(-1/2, 1/2)", "Uniform(t - 1/2, t + 1/2); flat")).solution[
        "geometric"
    ]
    assert solution.propriety is None
    assert "cannot serve as a prior" in solution.notes[0]


def test_the_one_law_with_the_support_of_the_null_keeps_its_geometric_mean():
    assert Deriver(problem("Uniform(0, 1)", "Uniform(t, t + 1); flat")).quantity(G).evaluate({"t": 0}) == 1


def test_an_interval_null_for_counts_has_a_positive_geometric_mean():
    counts = problem("Poisson(m); flat; 1 <= m <= 2", "Poisson(m); flat", training_size=2)
    found = Deriver(counts, check=False).quantity(G).evaluate({"m": 1}, digits=6)
    terms = [
        mpmath.log(mpmath.quad(lambda t, s=s: t**s * mpmath.exp(-t), [2, 4]) / mpmath.fac(s))
        * 2**s
        / mpmath.fac(s)
        for s in range(20)
    ]
    assert mpmath.log(found) == pytest.approx(sum(terms) * mpmath.exp(-2))


def test_a_law_with_numbers_projects_onto_its_centre():
    found = ibf.project("Normal(100, 15)", onto="Laplace(m, b)")
    assert [q.expr for q in found.coordinates.values()] == [100, 15 * sp.sqrt(2) / sp.sqrt(sp.pi)]


def test_a_projection_that_exists_for_some_laws_is_shown_for_them():
    text = str(ibf.project("Pareto(shape=a, minimum=1)", onto="Exponential(mean=m)"))
    assert "For some of these laws" in text
    assert "a/(a - 1) if a > 1" in text


def test_a_zero_of_one_term_of_a_score_is_no_root():
    t = parse_formula("t")
    assert roots(parse_formula("2*(a + t)/(4 + (a - t)^2) - 4*t/(4 + (a - t)^2)"), t, Facts()) == [
        parse_formula("a")
    ]
    assert set(roots(t**2 * sp.exp(t) - t * sp.exp(t), t, Facts())) == {0, 1}
    nearest = ibf.project("Cauchy(a, 1)", onto="Cauchy(t, 1)", where="t <= -3/2")["t"]
    assert nearest.expr == parse_formula("min(a, -3/2)")


def test_a_formula_shows_that_H_diverges_on_a_closed_boundary():
    H = Deriver(ibf.load("paper-example-3")).quantity(A)
    assert H.expr.subs(dict.fromkeys(H.expr.free_symbols, 1)) == sp.oo
