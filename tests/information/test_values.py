"""The criteria as numbers, against their definitions worked by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

import symbolic_ibf as ibf
from symbolic_ibf.information.codelength import codelength_size
from symbolic_ibf.information.robust import penalty
from symbolic_ibf.information.spectrum import principal_axes

CASES = Path(__file__).parent / "cases"
RANDOM = np.random.default_rng(11)
X, Z = RANDOM.normal(size=(2, 50))
NOISE = RANDOM.normal(size=50)
TIMES = RANDOM.gamma(3, np.exp(0.4 * X))
OUTCOMES = (RANDOM.random(50) < special.expit(X - Z)).astype(float)
GROUP = (np.arange(50) < 12).astype(float)
DESIGN = np.column_stack([np.ones(50), X, Z])


def criteria(M0, M1, y, **covariates):
    M0, M1 = (ibf.Model(model) if isinstance(model, str) else model for model in (M0, M1))
    return ibf.criteria(
        ibf.Problem(M0, M1, observed="y", covariates=list(covariates)), {"y": y, **covariates}
    )


def by_hand(loglik, start, rows, tested, null=0):
    """Criteria from numerical derivatives. `rows` gives each row's expected information."""
    theta = optimize.minimize(lambda t: -loglik(t), start, method="BFGS", jac="3-point", tol=1e-9).x
    h = 1e-4 * np.eye(len(theta))
    J = (
        np.array(
            [
                [
                    loglik(theta + a - b)
                    + loglik(theta - a + b)
                    - loglik(theta + a + b)
                    - loglik(theta - a - b)
                    for a in h
                ]
                for b in h
            ]
        )
        / 4e-8
    )
    common = [j for j in range(len(theta)) if j not in tested]
    d, o = (part[..., ::-1] for part in np.linalg.eigh(np.linalg.inv(J)[np.ix_(tested, tested)]))
    each = rows(theta)
    total, u = each.sum(axis=0), np.zeros((len(theta), len(tested)))
    u[tested], u[common] = (
        o,
        -np.linalg.solve(total[np.ix_(common, common)], total[np.ix_(common, tested)] @ o),
    )
    a = np.einsum("jd,ijk,kd->id", u, each, u)
    size = a.sum(axis=0) ** 2 / (a**2).sum(axis=0)
    v = ((theta[tested] - null) @ o) ** 2 / (d * (1 + size))
    charge = np.log(1 + size) - 2 * np.log((1 - np.exp(-v)) / (np.sqrt(2) * v))
    return {
        "loglik": loglik(theta),
        "s": np.linalg.det(J / len(each)) ** (1 / len(theta)),
        "n_effective": list(size),
        "bic_tess": -2 * loglik(theta) + np.log(size).sum() + len(common) * np.log(len(each)),
        "pbic": -2 * loglik(theta) + np.linalg.slogdet(J[np.ix_(common, common)])[1] + charge.sum(),
    }


def assert_agrees(found, expected, tolerance=1e-5):
    for key, value in expected.items():
        assert found[key] == (value and pytest.approx(value, rel=tolerance)), key


def outer(weights, design=DESIGN):
    return np.einsum("i,ij,ik->ijk", weights, design, design)


@pytest.mark.parametrize(("name", "expected"), json.loads((CASES / "expected.json").read_text()).items())
def test_reference_cases(name, expected):
    found = ibf.criteria(CASES / f"{name}.toml", CASES / f"{name}.csv")
    assert found["n"] == expected["n"]
    for model in ("M0", "M1"):
        assert_agrees(found[model], expected[model], 1e-9)
    assert found["M1"]["exact"] == pytest.approx(found["M1"]["laplace"], abs=0.5)
    assert found["notes"] == []


@pytest.mark.parametrize(
    ("link", "law"),
    [("1/(1 + exp(-({})))", stats.logistic), ("Phi({})", stats.norm), ("1 - exp(-exp({}))", stats.gumbel_l)],
)
def test_binary_regressions(link, law):
    def rows(t):
        return outer(law.pdf(DESIGN @ t) ** 2 / (law.cdf(DESIGN @ t) * law.sf(DESIGN @ t)))

    expected = by_hand(
        lambda t: np.where(OUTCOMES, law.logcdf(DESIGN @ t), law.logsf(DESIGN @ t)).sum(),
        [0, 0, 0],
        rows,
        [1, 2],
    )
    M0, M1 = (f"Bernoulli({link.format(predictor)})" for predictor in ("a", "a + b*x + c*z"))
    assert_agrees(criteria(M0, M1, OUTCOMES, x=X, z=Z)["M1"], expected)


def test_gamma_regression_with_a_nonzero_null():
    def rows(t):
        each = np.zeros((50, 3, 3))
        each[:, :2, :2] = outer(np.full(50, t[2]), DESIGN[:, :2])
        each[:, 2, 2] = special.polygamma(1, t[2]) - 1 / t[2]
        return each

    def loglik(t):
        return stats.gamma.logpdf(TIMES, t[2], scale=np.exp(t[0] + t[1] * X) / t[2]).sum()

    M0, M1 = (f"Gamma(shape=k, scale=exp(a + {slope}*x)/k)" for slope in ("0.25", "b"))
    found = criteria(M0, M1, TIMES, x=X)
    assert found["tested"] == {"b": "1/4"}
    assert_agrees(found["M1"], by_hand(loglik, [1, 0, 3], rows, [1], null=0.25))


def test_the_shape_of_a_weibull_regression():
    def rows(t):
        each, k, g = np.zeros((50, 3, 3)), t[2], 1 - np.euler_gamma
        each[:, :2, :2] = outer(np.full(50, k**2), DESIGN[:, :2])
        each[:, :2, 2] = each[:, 2, :2] = -g * DESIGN[:, :2]
        each[:, 2, 2] = (np.pi**2 / 6 + g**2) / k**2
        return each

    def loglik(t):
        return stats.weibull_min.logpdf(TIMES, t[2], scale=np.exp(t[0] + t[1] * X)).sum()

    found = criteria("Exponential(mean=exp(a + b*x))", "Weibull(shape=k, scale=exp(a + b*x))", TIMES, x=X)
    assert_agrees(found["M1"], by_hand(loglik, [1, 0, 2], rows, [2], null=1))


@pytest.mark.parametrize(
    "mean", ["mu + delta*g", "cases(mu1 if g < 1, mu2 otherwise)", "mu1*(1 - g) + mu2*g"]
)
def test_the_difference_of_two_group_means(mean):
    y = NOISE + GROUP
    found = criteria("Normal(mu, sigma)", f"Normal({mean}, sigma)", y, g=GROUP)["M1"]
    difference, variance = y[:12].mean() - y[12:].mean(), (12 * y[:12].var() + 38 * y[12:].var()) / 50
    charge = penalty(difference**2 / (variance * (1 / 12 + 1 / 38)), 50 * 12 / 38)
    assert found["tess"] == pytest.approx([50 * 12 / 38])
    assert found["pbic"] == pytest.approx(-2 * found["loglik"] + np.log(2 * 50**2 / variance**2) + charge)


def test_a_group_mean_has_its_own_count_as_both_sizes():
    found = criteria("Normal(0, 1)", "Normal(cases(a if g < 1, b otherwise), 1)", NOISE, g=GROUP)["M1"]
    assert found["tess"] == found["n_effective"] == pytest.approx([12, 38])


def test_tess_of_two_slopes_is_raised_to_one_inside_the_criteria():
    covariates = np.column_stack([X, X + Z / 100])
    found = criteria("Normal(a, 1)", "Normal(a + b*x + c*z, 1)", NOISE, x=X, z=covariates[:, 1])
    centred = covariates - covariates.mean(axis=0)
    covariance, largest = np.linalg.inv(centred.T @ centred), np.abs(centred).max(axis=0)
    axes = np.linalg.eigh(covariance)[1].T[::-1] * largest
    assert found["M1"]["tess"] == pytest.approx([1 / (o @ covariance @ o) for o in axes])
    assert "below 1 counts as 1" in " ".join(found["notes"])


def test_the_spelling_of_a_model_changes_nothing():
    plain = criteria("Exponential(mean=s)", "Gamma(shape=k, scale=s)", TIMES)
    typed = ibf.Model(density="y^(k - 1)*exp(-y/s)/(Gamma(k)*s^k)", support="y > 0", where="k > 0, s > 0")
    assert_agrees(criteria("Exponential(rate=r)", typed, TIMES)["log_B10"], plain["log_B10"], 1e-8)
    swapped = criteria("Gamma(shape=k, scale=s)", "Exponential(mean=s)", TIMES)
    assert swapped["log_B10"]["pbic"] == pytest.approx(-plain["log_B10"]["pbic"])


def test_non_nested_models_get_the_criteria_that_apply():
    M0, M1 = ibf.Model("Exponential(rate=r)", prior="1/r"), ibf.Model("LogNormal(m, s)", prior="1/s")
    found = criteria(M0, M1, TIMES)
    assert [name for name, value in found["log_B10"].items() if value is not None] == [
        "bic",
        "laplace",
        "exact",
    ]
    assert found["M0"]["exact"] == pytest.approx(-2 * (special.gammaln(50) - 50 * np.log(TIMES.sum())))
    assert "not nested" in found["notes"][0]
    assert "arbitrary constant" in found["notes"][-1]


@pytest.mark.parametrize(
    ("M0", "M1", "y", "covariates", "says"),
    [
        ("Normal(3, 1)", ibf.Model("Normal(mu, 1)", where="mu >= 3"), NOISE, {}, "on the boundary"),
        ("Bernoulli(p)", "Bernoulli(1/(1 + exp(-a - b*x)))", X > 0, {"x": X}, "separation"),
        ("Normal(a, 1)", "Normal(a + b*x + c*z, 1)", NOISE, {"x": X, "z": 2 * X}, "do not determine b, c"),
        ("Laplace(0, s)", "Laplace(m, s)", NOISE, {}, "not smooth"),
    ],
)
def test_an_irregular_fit_gives_a_message_and_no_number(M0, M1, y, covariates, says):
    found = criteria(M0, M1, y, **covariates)
    assert set(found["log_B10"].values()) == {found["M1"]["bic"], found["M1"]["pbic"]} == {None}
    assert says in " ".join(found["notes"])
    assert "No criterion can compare" in found.render()


def test_a_parameter_that_vanishes_under_the_null_gives_no_pbic():
    found = criteria("Normal(0, 1)", "Normal(a*exp(b*x), 1)", NOISE + np.exp(X), x=X)
    assert found["M1"]["pbic"] is None
    assert found["M1"]["bic"] > 0


def test_the_prior_terms():
    assert penalty([0, 2, 10], 1) - np.log(2) == pytest.approx([np.log(2), 1.6105, 3.926], abs=1e-3)
    assert penalty([2, 10], 1, star=True) - np.log(2) == pytest.approx([1.6105, 3.201], abs=1e-3)


def test_tied_directions_follow_the_coordinate_axes():
    variances, vectors = principal_axes(np.eye(3) + np.ones((3, 3)))
    assert variances == pytest.approx([4, 1, 1])
    expected = np.array([[1, 1, 1], [2, -1, -1], [0, 1, -1]]) / np.sqrt([[3], [6], [2]])
    assert pytest.approx(expected, abs=1e-12) == vectors.T


def test_a_tiny_variance_keeps_its_digits():
    units = np.array([1e-9, 1e9])
    variances, _ = principal_axes(np.array([[1, 0.6], [0.6, 1]]) * np.outer(units, units))
    assert variances == pytest.approx([1e18, 0.64e-18], rel=1e-12, abs=0)


@pytest.mark.parametrize(("name", "size"), [("normal_mean", 5), ("exponential_rate", 11)])
def test_codelength_of_the_reference_samples(name, size):
    sample = np.loadtxt(CASES / f"{name}.csv", skiprows=1)
    assert codelength_size(sample).size == codelength_size(7 - 1e6 * sample).size == size


@pytest.mark.parametrize("sample", [NOISE, TIMES, NOISE / X, OUTCOMES])
def test_codelength_against_its_definition(sample):
    found = codelength_size(sample)
    b = found.bandwidth
    grid = np.arange(sample.min() - 8 * b, sample.max() + 8 * b, b / 16)

    def log_estimate(m):
        points = np.quantile(sample, (np.arange(m) + 0.5) / m, method="hazen")
        return special.logsumexp(stats.norm.logpdf(grid[:, None], points, b), axis=1) - np.log(m)

    whole = log_estimate(50)
    bits = [np.exp(whole) @ (whole - log_estimate(m)) * b / 16 / np.log(2) for m in range(1, found.size + 1)]
    assert min(bits[:-1]) > 0.01 >= bits[-1]
    assert found.curve[found.size] == pytest.approx(bits[-1], abs=1e-10)


def test_constant_data_have_a_codelength_size_of_one():
    assert codelength_size(np.ones(5)).size == 1


def test_cell_means_are_nested_where_the_indicators_sum_to_one():
    cells = {f"g{j}": 1.0 * (np.arange(50) % 3 == j) for j in range(3)}
    found = criteria("Normal(m, s)", "Normal(a*g0 + b*g1 + c*g2, s)", NOISE, **cells)
    contrasts = criteria("Normal(m, s)", "Normal(m + b*g1 + c*g2, s)", NOISE, **cells)
    assert found["log_B10"]["pbic"] == pytest.approx(contrasts["log_B10"]["pbic"])
    assert found["M1"]["tess"] == pytest.approx(contrasts["M1"]["tess"])
    assert "g2 = 1 - g0 - g1" in found["notes"][-1]
    cells["g2"][2] = 0.999
    assert not criteria("Normal(m, s)", "Normal(a*g0 + b*g1 + c*g2, s)", NOISE, **cells)["tested"]


def test_a_cubic_in_the_calendar_year_has_a_bic():
    t = np.arange(50) % 14
    found = criteria("Normal(a + b*t, s)", "Normal(a + b*t + c*t^2 + d*t^3, s)", NOISE, t=t + 2001)["M1"]
    residuals = NOISE - np.polyval(np.polyfit(t, NOISE, 3), t)
    deviance = -2 * stats.norm.logpdf(residuals, scale=residuals.std()).sum()
    assert (found["bic"], found["pbic"]) == (pytest.approx(deviance + 5 * np.log(50)), None)
