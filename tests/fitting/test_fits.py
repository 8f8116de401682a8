import numpy as np
import pytest
from scipy import optimize, special, stats

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.fitting import Kind, bind, fit
from symbolic_ibf.models import Model, Problem

RANDOM = np.random.default_rng(5)
X = RANDOM.normal(size=60)
POSITIVE = RANDOM.gamma(2.5, 3, size=60)
COUNTS = RANDOM.poisson(np.exp(1 + X / 2))
OUTCOMES = RANDOM.random(60) < special.expit(X)
LOGISTIC = "Bernoulli(1/(1 + exp(-(a + b*x))))"


def fitted(model, y, **covariates):
    model = Model(model) if isinstance(model, str) else model
    counts = model.pmf or (model.model or "").startswith(
        ("Bernoulli", "Binomial", "Poisson", "Geometric", "Negative")
    )
    other = Model("Poisson(7)" if counts else "Normal(7, 7)")
    problem = Problem(other, model, observed="y", covariates=list(covariates))
    bound = bind(problem, {"y": y, **covariates})
    return fit(bound.problem.M1, bound.table)


def estimates(found):
    return {parameter.name: value for parameter, value in found.estimates.items()}


@pytest.mark.parametrize(
    ("model", "y", "expected"),
    [
        ("Normal(mu, sigma)", X + 1e7, {"mu": X.mean() + 1e7, "sigma": X.std()}),
        ("Normal(mu, exp(t))", X * 1e-9, {"mu": X.mean() * 1e-9, "t": np.log(X.std() * 1e-9)}),
        ("LogNormal(m, s)", POSITIVE, {"m": np.log(POSITIVE).mean(), "s": np.log(POSITIVE).std()}),
        ("Exponential(rate=r)", POSITIVE, {"r": 1 / POSITIVE.mean()}),
        ("Geometric(p)", COUNTS, {"p": 1 / (1 + COUNTS.mean())}),
        ("Bernoulli(1/(1 + exp(-t)))", OUTCOMES, {"t": special.logit(OUTCOMES.mean())}),
    ],
)
def test_closed_forms(model, y, expected):
    found = fitted(model, y)
    assert found.is_closed_form
    assert estimates(found) == pytest.approx(expected, rel=1e-8, abs=0)


def test_weighted_least_squares_is_closed():
    found = fitted("Normal(a + b*x, sigma*w)", POSITIVE, x=X, w=1 + COUNTS)
    slope, intercept = np.polyfit(X, POSITIVE, 1, w=1 / (1 + COUNTS))
    sigma = np.sqrt(np.mean(((POSITIVE - intercept - slope * X) / (1 + COUNTS)) ** 2))
    assert found.is_closed_form
    assert estimates(found) == pytest.approx({"a": intercept, "b": slope, "sigma": sigma})


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_the_search_does_not_depend_on_units(unit):
    shape, _, scale = stats.gamma.fit(POSITIVE, floc=0)
    found = fitted("Gamma(shape=k, scale=s)", POSITIVE * unit)
    assert estimates(found) == pytest.approx({"k": shape, "s": scale * unit}, rel=1e-8, abs=0)
    assert found.loglik == pytest.approx(stats.gamma.logpdf(POSITIVE * unit, shape, scale=scale * unit).sum())


@pytest.mark.parametrize("copies", [1, 400])
def test_a_logistic_regression_solves_its_score_equations(copies):
    x, y = np.tile(2000 + 10 * X, copies), np.tile(OUTCOMES, copies)
    found = fitted(LOGISTIC, y, x=x)
    design = np.column_stack([np.ones_like(x), x])
    p = special.expit(design @ found.theta)
    assert design.T @ (y - p) == pytest.approx(0, abs=1e-6 * copies)
    assert found.information == pytest.approx(design.T * p * (1 - p) @ design)


def test_the_highest_of_several_peaks_is_found():
    y = np.array([-30, -29, 0, 40, 40.2, 40.3, 41])
    grid = np.linspace(-50, 50, 100_001)
    best = grid[stats.cauchy.logpdf(y[:, None], grid).sum(axis=0).argmax()]
    assert estimates(fitted("Cauchy(m, 1)", y))["m"] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "y", "kind", "expected"),
    [
        (
            Model("Normal(mu, sigma)", where="mu >= 5"),
            X,
            Kind.BOUNDARY,
            {"mu": 5, "sigma": np.hypot(X.std(), 5 - X.mean())},
        ),
        (Model("Normal(mu, 1)", where="mu < -3 or mu > 1"), X, Kind.BOUNDARY, {"mu": 1}),
        (Model("Normal(mu, sigma)", where="mu > sigma"), [-1.0, 1], Kind.BOUNDARY, {"mu": 1, "sigma": 1}),
        ("Poisson(m)", [0, 0, 0], Kind.BOUNDARY, {"m": 0}),
        ("Bernoulli(p)", [1, 1, 1], Kind.BOUNDARY, {"p": 1}),
        ("Uniform(a, b)", X, Kind.NON_SMOOTH, {"a": X.min(), "b": X.max()}),
        ("Laplace(m, s)", [1, 2, 4, 8, 9], Kind.NON_SMOOTH, {"m": 4, "s": 2.8}),
    ],
)
def test_an_irregular_maximum_is_found_and_named(model, y, kind, expected):
    found = fitted(model, y)
    assert (found.irregularity.kind, found.information) == (kind, None)
    assert estimates(found) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("model", "y", "x", "kind"),
    [
        (LOGISTIC, X > 0, X, Kind.SEPARATION),
        (LOGISTIC, OUTCOMES | (X > 1), X > 1, Kind.SEPARATION),
        ("Bernoulli(Phi(a + b*x))", X > 0, X, Kind.SEPARATION),
        ("Poisson(exp(a + b*x))", COUNTS * (X < 1), X >= 1, Kind.SEPARATION),
        ("Poisson(exp(a + b*x))", COUNTS, np.full(60, 2), Kind.SINGULAR),
        ("Normal(a*b*x, 1)", POSITIVE, X, Kind.SINGULAR),
        ("Normal(a + b*x, sigma)", 0.1 + 0.3 * X, X, Kind.UNBOUNDED),
        ("Normal(a + b*x, sigma)", [1, 2], [0, 1], Kind.UNBOUNDED),
    ],
)
def test_no_information_is_given_without_a_regular_maximum(model, y, x, kind):
    found = fitted(model, y, x=x)
    assert (found.irregularity.kind, found.information) == (kind, None)
    assert (found.loglik is None) == (kind is not Kind.SINGULAR)


@pytest.mark.parametrize(
    ("model", "where", "y"),
    [
        ("Binomial(5, 1/(1 + exp(-m - d*x)))", None, [1, 2, 1, 5, 5, 5]),
        ("Binomial(5, w*r^x/(1 + w*r^x))", "w > 0, r > 0", [1, 2, 1, 5, 5, 5]),
        ("Binomial(5, p*exp(d*x)/(1 - p + p*exp(d*x)))", "0 < p < 1", [1, 2, 1, 0, 0, 0]),
        ("Binomial(5, p*exp(d*x)/(1 - p + p*exp(d*x)))", "0 < p < 1", [0, 0, 0, 1, 2, 3]),
        ("Binomial(5, Phi(m + d*x))", None, [1, 2, 1, 5, 5, 5]),
        ("Poisson(l/r^x)", "l > 0, r > 0", [1, 2, 1, 0, 0, 0]),
        ("NegativeBinomial(k, k/(k + m))", "m > 0", [2, 3, 2, 3, 1, 2, 3, 2]),
    ],
)
def test_a_point_on_an_endless_rise_is_no_estimate(model, where, y):
    found = fitted(Model(model, where=where), y, x=np.arange(len(y)) // 3)
    assert (found.loglik, found.estimates, found.information) == (None, {}, None)


def test_rounding_near_a_limiting_law_hides_no_maximum():
    y = np.array([4, 9, 15, 7, 12, 16, 8, 10])
    sizes = np.geomspace(5, 500, 2000)[:, None]
    profile = stats.nbinom.logpmf(y, sizes, sizes / (sizes + y.mean())).sum(axis=1)
    found = fitted(Model("NegativeBinomial(exp(k), exp(k)/(exp(k) + m))", where="m > 0"), y)
    assert found.loglik == pytest.approx(profile.max(), abs=1e-6)


@pytest.mark.parametrize(
    ("model", "y", "covariates", "says"),
    [
        ("Exponential(rate=r)", [1, -2], {}, "row 2, column 'y': -2 is outside the support of M1"),
        ("Pareto(shape=a, minimum=m)", [1, -2], {}, "row 2, column 'y': -2 is outside the support of M1"),
        ("Poisson(m)", [1, 2.5], {}, "row 2, column 'y': 2.5 is not a whole number"),
        ("Normal(mu, s)", [1, 2], {"s": [1, 0]}, "row 2, column 's': 0 breaks the condition s > 0"),
        ("Normal(a + b*log(x), 1)", [1, 2], {"x": [1, -1]}, "row 2, column 'x': -1"),
    ],
)
def test_impossible_rows_are_named(model, y, covariates, says):
    with pytest.raises(InputError, match=says):
        fitted(model, y, **covariates)


def test_an_order_restriction_pools_the_groups():
    model = Model("Normal(cases(a if x < 0, b otherwise), 1)", where="a <= b")
    found = fitted(model, -X, x=X)
    assert found.irregularity.kind is Kind.BOUNDARY
    assert found.loglik == pytest.approx(stats.norm.logpdf(X, X.mean()).sum(), abs=1e-7)


@pytest.mark.parametrize("unit", [1e-9, 1e8])
def test_a_maximum_on_an_edge_does_not_depend_on_units(unit):
    y = (5 - X) * unit
    for model, where in [
        ("Normal(a + b*x, s)", "b >= 0"),
        ("Normal(cases(a if x < 0, b otherwise), s)", "a <= b"),
    ]:
        found = fitted(Model(model, where=where), y, x=X + np.cos(np.arange(60)))
        assert found.irregularity.kind is Kind.BOUNDARY
        assert found.loglik == pytest.approx(stats.norm.logpdf(y, y.mean(), y.std()).sum(), abs=1e-7)


def test_a_peak_on_a_curved_ridge():
    y = np.array([86, 93, 99, 101, 107, 114, 85, 115])
    sizes = np.geomspace(100, 1e5, 2000)[:, None]
    profile = stats.nbinom.logpmf(y, sizes, sizes / (sizes + y.mean())).sum(axis=1)
    found = fitted("NegativeBinomial(k, p)", y)
    assert found.irregularity is None
    assert found.loglik == pytest.approx(profile.max(), abs=1e-6)


def test_every_place_of_a_change_point_is_tried():
    x = np.arange(40.0)
    y = np.random.default_rng(0).normal(x > 25)
    residuals = (np.r_[y[:k] - y[:k].mean(), y[k:] - y[k:].mean()] for k in range(1, 40))
    best = max(stats.norm.logpdf(each, 0, each.std()).sum() for each in residuals)
    found = fitted(Model("Normal(cases(a if x < t, b otherwise), s)", where="0 < t < 39"), y, x=x)
    assert found.loglik == pytest.approx(best, abs=1e-7)


def test_a_maximum_where_several_rows_touch_the_support():
    x = np.arange(40.0)
    y = np.random.default_rng(0).uniform(0, 1e5 * np.exp(x / 10))
    design = np.column_stack([np.ones(40), x])
    best = optimize.linprog(design.sum(axis=0), -design, -np.log(y), bounds=(None, None))
    model = Model(density="exp(-a - b*x)", support="0 < y < exp(a + b*x)")
    assert fitted(model, y, x=x).loglik == pytest.approx(-best.fun, abs=1e-6)


def test_constants_need_values():
    problem = Problem(Model("Normal(c, 1)"), Model("Normal(mu, 1)"), constants="c")
    with pytest.raises(InputError, match="--set c=1"):
        bind(problem, [1, 2])
    bound = bind(problem, [1, 2], constants={"c": "1.5"})
    assert fit(bound.problem.M0, bound.table).loglik == pytest.approx(stats.norm.logpdf([1, 2], 1.5).sum())
