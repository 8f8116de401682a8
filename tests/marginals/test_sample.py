"""Whole-sample marginals against textbook formulas and SciPy's quadrature."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, special, stats

import symbolic_ibf as ibf
from symbolic_ibf.core.steps import CheckStatus
from symbolic_ibf.marginals import sample_marginal, solving, sufficiency
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.tables import read_table

GENERATOR = np.random.default_rng(7)
REALS = GENERATOR.normal(0.7, 1.3, 14)
POSITIVES = GENERATOR.gamma(2, 1, 14)
COUNTS = GENERATOR.poisson(2, 14).astype(float)


def marginal_of(model, covariates=(), constants=None):
    discrete = (model.model or "").startswith(("Poisson", "Geometric", "Bernoulli", "Negative"))
    other = ibf.Model("Poisson(7)" if discrete else "Cauchy(7, 7)")
    return sample_marginal(ibf.Problem(other, model, covariates=covariates, constants=constants).M1)


def table_of(x, **covariates):
    return read_table({"x": x, **covariates}, "x", list(covariates), None)


def log_quad(log_f, low, high, points=None):
    return np.log(
        integrate.quad(lambda t: np.exp(log_f(t)), low, high, points=points, epsabs=0, limit=300)[0]
    )


def normal(x, b):
    n, squares = b * x.size, b * x.size * x.var()
    return special.gammaln((n - 1) / 2) - (n - 1) / 2 * np.log(np.pi * squares) - np.log(2 * np.sqrt(n))


def laplace(x, b):
    n = b * x.size

    def over_the_scale(m):
        return special.gammaln(n) - n * np.log(2 * b * abs(x - m).sum())

    edges = [-np.inf, *np.sort(x), np.inf]
    return special.logsumexp([log_quad(over_the_scale, *edges[i : i + 2]) for i in range(x.size + 1)])


def weibull(x, b):
    n = b * x.size
    return special.gammaln(n) + log_quad(
        lambda c: (n - 2) * np.log(c) + b * (c - 1) * np.log(x).sum() - n * np.log(b * (x**c).sum()), 0, 80
    )


CASES = {
    "normal": (ibf.Model("Normal(mu, sigma)", prior="1/sigma"), REALS, 0, normal),
    "precision": (ibf.Model("Normal(mu, var=1/tau)", prior="1/(2*tau)"), REALS, 0, normal),
    "far from zero": (ibf.Model("Normal(mu, sigma)", prior="1/sigma"), REALS + 1e6, 0, normal),
    "lognormal": (
        ibf.Model("LogNormal(mu, sigma)", prior="1/sigma"),
        POSITIVES,
        0,
        lambda x, b: normal(np.log(x), b) - b * np.log(x).sum(),
    ),
    "far tail": (
        ibf.Model("Normal(theta, 1)", where="theta <= 0", prior="1"),
        REALS + 60,
        0,
        lambda x, b: (
            b * stats.norm.logpdf(x, x.mean()).sum()
            + np.log(2 * np.pi / (b * x.size)) / 2
            + special.log_ndtr(-x.mean() * np.sqrt(b * x.size))
        ),
    ),
    "geometric": (
        ibf.Model("Geometric(p)", prior="1/(p*sqrt(1-p))"),
        COUNTS,
        0,
        lambda x, b: special.betaln(b * x.size, b * x.sum() + 0.5),
    ),
    "all zeros": (
        ibf.Model("Poisson(lambda)", prior="lambda^(-1/2)"),
        np.zeros(14),
        0,
        lambda x, b: np.log(np.pi / (b * x.size)) / 2,
    ),
    "moving support": (
        ibf.Model("Uniform(a, c)", prior="1/(c - a)"),
        REALS,
        0,
        lambda x, b: -np.log(b * x.size * (b * x.size - 1)) - (b * x.size - 1) * np.log(np.ptp(x)),
    ),
    "laplace": (ibf.Model("Laplace(nu, s)", prior="1/s"), REALS, 1, laplace),
    "weibull": (ibf.Model("Weibull(shape=c, scale=s)", prior="1/(c*s)"), POSITIVES, 1, weibull),
    "two clusters": (
        ibf.Model("Cauchy(theta, 1)", prior="1"),
        np.array([-40.0] * 7 + [40.0] * 7),
        1,
        lambda x, b: (
            np.log(2) + log_quad(lambda t: b * stats.cauchy.logpdf(x, t).sum(), 0, 1e4, [39, 41, 99])
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_marginal_with_the_likelihood_to_a_power(name):
    model, x, dimension, exact = CASES[name]
    marginal = marginal_of(model)
    for power in (1.0, 3 / 14):
        found = marginal.log_value(table_of(x), power)
        assert found.log == pytest.approx(exact(x, power), abs=2e-7)
        assert found.dimension == dimension
        assert all(check.status is CheckStatus.PASSED for check in found.checks)


def test_the_formula_holds_for_a_general_n_and_a_symbolic_constant():
    marginal = marginal_of(ibf.Model("Exponential(rate=lambda)", prior="exp(-c*lambda)"), constants="c > 0")
    (total,) = marginal.statistics
    at = {s: {"n": 7, "c": 2, total.symbol.name: 3}[s.name] for s in marginal.formula.free_symbols}
    assert (total.kind, total.term.name) == ("sum", "x")
    assert float(evaluate(marginal.formula, at)) == pytest.approx(special.factorial(7) / 5**8)


@pytest.mark.parametrize("columns", [1, 12])
def test_a_regression_with_conjugate_priors_is_a_multivariate_t(columns):
    design = np.column_stack([np.ones(30), GENERATOR.normal(size=(30, columns))])
    y = design.sum(axis=1) + GENERATOR.normal(size=30)
    covariates = {f"z{i}": design[:, i] for i in range(1, columns + 1)}
    mean = "b0 + " + " + ".join(f"b{name[1:]}*{name}" for name in covariates)
    squares = " + ".join(f"(b{i} - 1)^2" for i in range(columns + 1))
    prior = f"exp(-1/v)/v^3 * exp(-({squares})/(8*v))/(8*pi*v)^({columns + 1}/2)"
    marginal = marginal_of(ibf.Model(f"Normal({mean}, var=v)", prior=prior), list(covariates))
    found = marginal.log_value(table_of(y, **covariates))
    law = stats.multivariate_t(design.sum(axis=1), (np.eye(30) + 4 * design @ design.T) / 2, df=4)
    assert (found.log, found.dimension) == (pytest.approx(law.logpdf(y)), 0)


def test_groups_may_be_typed_as_cases_or_through_an_indicator():
    group = np.arange(14) % 2
    for mean in ("a + d*g", "a*(1 - g) + d*g", "cases(a if g < 1/2, d otherwise)"):
        marginal = marginal_of(ibf.Model(f"Normal({mean}, 1)", prior="1"), ["g"])
        halves = [REALS[group == side] for side in (0, 1)]
        exact = sum(stats.norm.logpdf(x, x.mean()).sum() + np.log(2 * np.pi / 7) / 2 for x in halves)
        assert marginal.log_value(table_of(REALS, g=group)).log == pytest.approx(exact)


def test_impossible_and_degenerate_samples():
    narrow = marginal_of(ibf.Model("Uniform(t - 1, t + 1)", prior="1"))
    assert narrow.log_value(table_of([0.0, 2.5])).log == -np.inf
    assert marginal_of(CASES["normal"][0]).log_value(table_of([0.1] * 7)).log == np.inf


def test_a_wrong_closed_form_gives_way_to_quadrature(monkeypatch):
    def doubled(*arguments, engine=solving.integrate):
        outcome = engine(*arguments)
        return replace(outcome, value=2 * outcome.value)

    monkeypatch.setattr(solving, "integrate", doubled)
    found = marginal_of(CASES["normal"][0]).log_value(table_of(REALS))
    assert (found.log, found.is_from_formula) == (pytest.approx(normal(REALS, 1)), False)


def test_wrong_statistics_give_way_to_the_plain_product(monkeypatch):
    monkeypatch.setattr(sufficiency, "_exp", lambda log, right=sufficiency._exp: 2 * right(log))
    found = marginal_of(CASES["normal"][0]).log_value(table_of(REALS))
    assert (found.log, found.is_from_formula) == (pytest.approx(normal(REALS, 1)), False)


def test_too_much_quadrature_is_refused():
    names = [f"z{i}" for i in range(22)]
    model = ibf.Model("Poisson(exp(" + " + ".join(f"b{name}*{name}" for name in names) + "))", prior="1")
    with pytest.raises(ibf.NumericalError, match="22 parameters"):
        marginal_of(model, names).log_value(table_of(COUNTS, **dict.fromkeys(names, REALS)))


@pytest.mark.parametrize(
    ("model", "prior", "data", "log_density"),
    [
        (
            "NegativeBinomial(k, k/(k + m))",
            "1/(m*(1 + k)^2)",
            COUNTS,
            lambda x, k, u: stats.nbinom.logpmf(x, k, k / (k + np.exp(u))),
        ),
        ("StudentT(k, m, 1)", "1/(1 + k)^2", REALS, stats.t.logpdf),
    ],
    ids=["negative binomial", "t"],
)
def test_a_shape_that_may_grow_without_limit(model, prior, data, log_density):
    t, u = np.meshgrid(np.arange(-8, 17, 0.25), np.arange(-3, 4, 0.1))
    logs = log_density(data[:, None, None], np.exp(t), u).sum(axis=0) + t - 2 * np.logaddexp(0, t)
    found = marginal_of(ibf.Model(model, prior=prior)).log_value(table_of(data))
    assert found.log == pytest.approx(special.logsumexp(logs) + np.log(0.025), abs=1e-5)


def test_a_saturating_mean_with_a_bounded_height():
    dose = POSITIVES[:5]
    x = 3 * dose / (0.5 + dose) + REALS[:5] / 10

    def log_f(K):
        column = dose / (K + dose)
        length, height = column @ column, column @ x / (column @ column)
        squares = ((x - height * column) ** 2).sum()
        share = stats.t.cdf(height * np.sqrt(4 * length / squares), 4)
        return np.log(share / (2 * (np.pi * squares) ** 2 * np.sqrt(length)))

    model = ibf.Model("Normal(V*d/(K + d), s)", prior="1/s", where="0 < K < 10, V > 0")
    found = marginal_of(model, ["d"]).log_value(table_of(x, d=dose))
    assert (found.log, found.dimension) == (pytest.approx(log_quad(log_f, 0, 10, [0.5]), abs=1e-6), 1)


def test_a_thin_ridge_along_a_wall_is_followed_out():
    x = np.array([10.4, 11.9, 9.1, 10.8, 8.9, 11.2, 10.1, 12.3, 9.7, 10.9, 11.5, 9.4, 10.6, 10.2])

    def without_the_mean(s):
        log = -x.size * (x.var() / (2 * s**2) + np.log(s)) - (x.size - 1) / 2 * np.log(2 * np.pi)
        return log + stats.norm.logcdf(np.sqrt(x.size) * (x.mean() / s - 5)) - np.log(x.size) / 2

    marginal = marginal_of(ibf.Model("Normal(m, s)", prior="1/s", where="s < m/5"))
    found = marginal.log_value_by_quadrature(table_of(x))
    assert found.log == pytest.approx(log_quad(without_the_mean, 0.1, 10), abs=1e-7)
