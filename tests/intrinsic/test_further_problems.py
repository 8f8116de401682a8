"""Problems outside derivations/, against formulas worked out on paper by the models that wrote the code."""

import mpmath
import pytest

from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import Model, Problem
from symbolic_ibf.numeric import evaluate, sample_points
from symbolic_ibf.syntax import parse_formula

A, G = "H1.arithmetic", "H1.geometric"
EULER = "(-digamma(1))"


def family(model, prior=None, where=None):
    return Model(model, prior=prior, where=where)


def typed(density, support, prior=None, where=None):
    return Model(density=density, support=support, prior=prior, where=where)


def case(m0, m1, known, *, k=1, status=("exists", "exists"), **options):
    return lambda: Problem(m0, m1, **options), k, status, known


FRECHET = "2*s^2*exp(-s^2/x^2)/x^3"
PARETO = "Pareto(shape=a, minimum=1)"
NONCENTRALITY = "(3*mu^2/(2*sigma^2))"
CASES = {
    "half-normal-scale-2": case(
        family("HalfNormal(1)"),
        family("HalfNormal(s)", "1/s"),
        {A: "2*s^2/(1 + s^2)^2", G: f"2*s^2*exp(-{EULER} - s^2)"},
        training_size=2,
    ),
    "lomax-shape": case(
        typed("2/(1 + x)^3", "x > 0"),
        typed("a/(1 + x)^(a + 1)", "x > 0", "1/a", "a > 0"),
        {A: "2*a/(a + 2)^2", G: f"2*exp(-{EULER} - 2/a)/a"},
    ),
    "kumaraswamy": case(
        typed("2*x", "0 < x < 1"),
        typed("2*b*x*(1 - x^2)^(b - 1)", "0 < x < 1", "1/b", "b > 0"),
        {A: "b/(1 + b)^2", G: f"exp(-{EULER} - 1/b)/b"},
    ),
    "maxwell": case(
        typed("sqrt(2/pi)*x^2*exp(-x^2/2)", "x > 0"),
        typed("sqrt(2/pi)*x^2*exp(-x^2/(2*s^2))/s^3", "x > 0", "1/s", "s > 0"),
        {A: "16*s^3/(pi*(1 + s^2)^3)", G: "2*s^3*exp(3*(digamma(3/2) - s^2)/2)/Gamma(3/2)"},
    ),
    "gumbel-location-2": case(
        family("Gumbel(0, 1)"),
        family("Gumbel(m, 1)", "flat"),
        {A: "6*exp(2*m)/(1 + exp(m))^4", G: f"exp(2*(1 - {EULER} - m - exp(-m)))"},
        training_size=2,
    ),
    "frechet-one-sided": case(
        typed(FRECHET, "x > 0", "1/s", "0 < s <= 1"),
        typed(FRECHET, "x > 0", "1/s", "s > 0"),
        {A: "1/(1 + s^2)", G: f"exp(-{EULER} - digamma(1 + s^2))", "P0.s": "min(s, 1)"},
    ),
    "exponential-one-sided-2": case(
        family("Exponential(rate=r)", "1/r", "r >= 1"),
        family("Exponential(rate=r)", "1/r"),
        {A: "r^2*(3 + r)/(1 + r)^3", G: "exp(1 - (1 - r)*exp(r)*Ei(-r) - 2/r)", "P0.r": "max(r, 1)"},
        training_size=2,
    ),
    "gamma-one-sided": case(
        family("Gamma(shape=a, rate=b)", "1/b", "b <= 1"),
        family("Gamma(shape=a, rate=b)", "1/b"),
        {A: "integral((t*(1 - t))^(a - 1), t, 0, 1/(1 + b))*Gamma(2*a)/Gamma(a)^2", "P0.b": "min(b, 1)"},
        constants="a > 0",
    ),
    "pareto-separated": case(
        family(PARETO, "1/a", "a <= 1"),
        family(PARETO, "1/a", "a >= 3"),
        {A: "cases(a/((a - 3)*(a - 2)) if a > 3, oo otherwise)", G: f"exp(3/a - {EULER} - digamma(1 + a))"},
        status=("undefined", "none"),
    ),
    "rayleigh-side": case(
        family("Rayleigh(s)", "1/s", "s <= 1"),
        family("Rayleigh(s)", "1/s", "s >= 1"),
        {G: f"exp({EULER} + digamma(1 + 1/s^2) - s^2)", "B01": "1/(exp(x1^2/2) - 1)"},
        status=("undefined", "exists"),
    ),
    "normal-one-sided-4": case(
        family("Normal(t, 2)", "flat", "t <= 0"),
        family("Normal(t, 2)", "flat"),
        {A: "Phi(-t/sqrt(2))"},
        training_size=4,
    ),
    "normal-mean-3": case(
        family("Normal(0, sigma)", "1/sigma"),
        family("Normal(mu, sigma)", "1/sigma"),
        {
            A: f"sqrt(2/(3*pi))*hyper([3/2], [5/2], -{NONCENTRALITY})/sigma",
            G: f"sqrt(3/8)*exp(-{EULER} - 3*digamma(3/2)/2"
            f" - {NONCENTRALITY}*hyper([1, 1], [2, 5/2], -{NONCENTRALITY}))/sigma",
        },
        k=2,
        training_size=3,
    ),
    "normal-precision-3": case(
        family("Normal(mu, 1)", "flat"),
        family("Normal(mean=mu, var=1/tau)", "1/tau"),
        {A: "tau/(1 + tau)^2", G: f"exp(-{EULER} - 1/tau)/tau"},
        k=2,
        training_size=3,
    ),
    "poisson-flat-3": case(
        family("Poisson(2)"),
        family("Poisson(m)", "flat"),
        {A: "3*exp(-6 - 3*m)*besseli(0, 2*sqrt(18*m))"},
        training_size=3,
    ),
    "geometric-one-sided": case(
        family("Geometric(p)", "jeffreys", "p >= 1/2"),
        family("Geometric(p)", "jeffreys"),
        {A: "sqrt(2)*p/(1 + p)", G: "2^(1/2 - 1/p)", "P0.p": "max(p, 1/2)"},
    ),
    "geometric-2": case(
        family("Geometric(1/2)"),
        family("Geometric(p)", "1/p"),
        {A: "8*p^2*(2 - p)/(1 + p)^4"},
        training_size=2,
    ),
    "trials-to-success": case(
        Model(pmf="(2/3)^(x - 1)/3", support="x >= 1"),
        Model(pmf="p*(1 - p)^(x - 1)", support="x >= 1", where="0 < p < 1", prior="1/p"),
        {A: "3*p/(1 + 2*p)^2"},
    ),
    "uniform-3": case(
        family("Uniform(0, 1)"),
        family("Uniform(0, t)", "1/t"),
        {A: "3*min(t^3, t^-3)/2", G: "cases(3*t^3*exp(-1) if t <= 1, 0 otherwise)"},
        training_size=3,
    ),
    "laplace-scale-one-sided": case(
        family("Laplace(0, b)", "1/b", "b >= 1"),
        family("Laplace(0, b)", "1/b"),
        {A: "b/(1 + b)", G: f"exp(-{EULER} - digamma(1 + 1/b))"},
    ),
    "levy": case(
        typed("exp(-1/(2*x))/sqrt(2*pi*x^3)", "x > 0"),
        typed("sqrt(c/(2*pi*x^3))*exp(-c/(2*x))", "x > 0", "1/c", "c > 0"),
        {A: "sqrt(c)/(pi*(1 + c))", G: "exp(digamma(1/2)/2 - 1/(2*c))/sqrt(pi*c)"},
    ),
    "log-logistic": case(
        typed("1/(1 + x)^2", "x > 0"),
        typed("s/(s + x)^2", "x > 0", "1/s", "s > 0"),
        {A: "s*((s + 1)*log(s) - 2*(s - 1))/(s - 1)^3", G: "s^((1 + s)/(1 - s))"},
    ),
    "lognormal-interval-2": case(
        family("LogNormal(m, 1)", "flat", "-1 <= m <= 1"),
        family("LogNormal(m, 1)", "flat"),
        {A: "Phi(1 - m) - Phi(-1 - m)"},
        training_size=2,
    ),
    "exponential-vs-inverse-gamma": case(
        family("Exponential(mean=m)", "1/m"),
        family("InverseGamma(shape=3, scale=s)", "1/s"),
        {"B01": "1", "P0.m": "s/2"},
        status=("undefined", "undefined"),
    ),
    "weibull-2-vs-gamma-2": case(
        family("Weibull(shape=2, scale=s)", "1/s"),
        family("Gamma(shape=2, scale=t)", "1/t"),
        {"B01": "1", "P0.s": "sqrt(6)*t", "P1.t": "sqrt(pi)*s/4"},
    ),
    "inverse-gaussian-shape-2": case(
        family("InverseGaussian(mean=1, shape=2)"),
        family("InverseGaussian(mean=1, shape=c)", "1/c"),
        {A: "2*c/(c + 2)^2", G: f"2*exp(-{EULER} - 2/c)/c"},
        training_size=2,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_known_closed_forms(name):
    make, k, status, known = CASES[name]
    deriver = Deriver(make(), check=False)
    assert deriver.training.k == k
    for label, formula in known.items():
        found, truth = deriver.quantity(label), parse_formula(formula)
        assert found.form == "closed", label
        for point in sample_points(found.region, found.arguments, 3):
            assert mpmath.almosteq(evaluate(found.expr, point), evaluate(truth, point), 1e-12, 0), label
    if not deriver.problem.nesting.nested:
        assert tuple(deriver.solution(average).status for average in ("arithmetic", "geometric")) == status
