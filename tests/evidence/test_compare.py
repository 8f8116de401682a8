"""Bayes factors on simulated data, against formulas worked out apart from the package."""

from itertools import combinations

import numpy as np
import pytest
from scipy import integrate, special, stats

import symbolic_ibf as ibf
from symbolic_ibf.evidence.simulation import log_mean

GENERATOR = np.random.default_rng(11)
X = GENERATOR.normal(0.9, 1.2, 14).round(1)
X[5] = X[2]
AVERAGES = ("arithmetic", "geometric", "median")


@pytest.fixture(scope="module")
def example_2():
    return ibf.compare("paper-example-2", X)


def by_definition(log_m0, log_m1, n, size):
    """The marginals take row numbers and the power of the likelihood."""

    def log_B01(rows, power=1.0):
        return log_m0(np.array(rows), power) - log_m1(np.array(rows), power)

    with np.errstate(all="ignore"):
        logs = np.array([log_B01(rows) for rows in combinations(range(n), size)])
    logs, start = logs[np.isfinite(logs)], -log_B01(range(n))
    scaled = np.exp(logs - logs.max())
    corrections = {
        "uncorrected": 0.0,
        "arithmetic": logs.max() + np.log(scaled.mean()),
        "geometric": logs.mean(),
        "median": logs.max() + np.log(np.median(scaled)),
        "fractional": log_B01(range(n), size / n),
    }
    return {name: start + value for name, value in corrections.items()}, logs.size


def assert_agrees(found, log_m0, log_m1, size, tolerance=1e-7):
    wanted, used = by_definition(log_m0, log_m1, found.n, size)
    assert {name: found.log_B10[name] for name in wanted} == pytest.approx(wanted, abs=tolerance)
    assert found.as_dict()["training"]["used"] == used


def linear_model(y, *columns):
    """Under the prior 1/sigma."""

    def log_m(rows, power):
        design = np.column_stack([np.empty((y.size, 0)), *columns])[rows]
        residual = y[rows] - design @ np.linalg.lstsq(design, y[rows])[0]
        if columns and np.linalg.matrix_rank(design) < len(columns):
            return np.inf
        half = (power * len(rows) - len(columns)) / 2
        squares = power * (residual @ residual) * (abs(residual).max() > 1e-9)
        determinant = np.linalg.slogdet(power * design.T @ design)[1]
        return special.gammaln(half) - half * np.log(np.pi * squares) - determinant / 2 - np.log(2)

    return log_m


def with_covariates(M0, M1, prior0, prior1, *covariates, **more):
    models = ibf.Model(M0, prior=prior0), ibf.Model(M1, prior=prior1)
    return ibf.Problem(*models, observed="y", covariates=covariates, **more)


def test_example_2_with_a_tie(example_2):
    assert_agrees(example_2, linear_model(X), linear_model(X, np.ones(14)), 2)
    assert (example_2.k, example_2.details.training.total) == (2, 91)
    assert example_2.details.training.left_out > 0


def test_the_expected_and_the_intrinsic_priors_factors(example_2):
    def H(mu, sigma):
        return 2 * special.dawsn(mu / sigma) / (np.pi**1.5 * mu)

    def integrand(mu, sigma):
        return np.exp(-((X - mu) ** 2).sum() / (2 * sigma**2) - 14 * np.log(np.sqrt(2 * np.pi) * sigma))

    m1 = integrate.dblquad(lambda m, s: integrand(m, s) * H(m, s) / s, 0.2, 12, -5.01, 7, epsabs=0)[0]
    logs = example_2.log_B10
    assert logs["expected"] == pytest.approx(logs["uncorrected"] + np.log(H(X.mean(), X.std())))
    assert logs["intrinsic_prior"] == pytest.approx(np.log(m1) - linear_model(X)(np.arange(14), 1), abs=1e-6)


def test_a_standard_error_is_withheld_where_the_variance_is_infinite(example_2):
    found = example_2.as_dict()
    assert found["infinite_variance"] == ["arithmetic"]
    assert found["standard_error"]["arithmetic"] is None
    assert found["standard_error"]["geometric"] > 0
    assert "does not exist" in repr(example_2)


def test_factors_beyond_the_range_of_a_double(example_2):
    x = GENERATOR.normal(1e4, 1, 120)
    found = example_2.on(x)
    assert_agrees(found, linear_model(x), linear_model(x, np.ones(120)), 2)
    assert (found.B10["arithmetic"], found.posterior_M1["arithmetic"]) == (np.inf, 1)
    assert found.log_B10["intrinsic_prior"] == pytest.approx(found.log_B10["expected"], abs=0.02)
    assert "10^4" in found.render("text")


def test_a_larger_training_size_where_formulas_would_cancel():
    x = GENERATOR.normal(1000, 0.1, 13).round(1)
    models = ibf.Model("Normal(m, s)", prior="1/s"), ibf.Model("LogNormal(m, s)", prior="1/s")
    found = ibf.compare(ibf.Problem(*models, training_size=3), x)
    of_logs = linear_model(np.log(x / 1000), np.ones(13))
    assert_agrees(
        found, linear_model(x, np.ones(13)), lambda rows, b: of_logs(rows, b) - b * np.log(x[rows]).sum(), 3
    )
    assert found.k == 2


def test_a_one_sided_null_far_in_the_tail_and_a_chosen_u():
    x = X + 45

    def log_m0(rows, power):
        return special.log_ndtr(-x[rows].mean() * np.sqrt(power * rows.size))

    found = ibf.compare("paper-example-1", x, u="1/Phi(-theta/sqrt(2))")
    assert_agrees(found, log_m0, lambda rows, power: 0.0, 1)

    def log_integral(log_prior, peak, low, high):
        def log_f(t):
            return stats.norm.logpdf(x, t).sum() + log_prior(t)

        return log_f(peak) + np.log(integrate.quad(lambda t: np.exp(log_f(t) - log_f(peak)), low, high)[0])

    m0 = log_integral(lambda t: -special.log_ndtr(-t / np.sqrt(2)), 0, -0.1, 0)
    m1 = log_integral(lambda t: np.log(2) + special.log_ndtr(-t / np.sqrt(2)), 44, 40, 49)
    assert found.log_B10["intrinsic_prior"] == pytest.approx(m1 - m0, abs=1e-6)


def test_a_moving_support_and_data_that_the_null_excludes():
    x = GENERATOR.uniform(0, 1.5, 9)
    found = ibf.compare("uniform-endpoint", x, constants={"theta0": 2})
    assert_agrees(
        found,
        lambda rows, b: -b * rows.size * np.log(2),
        lambda rows, b: -b * rows.size * np.log(x[rows].max()) - np.log(b * rows.size),
        1,
    )
    bounded = ibf.Model("Uniform(0, t)", where="0 < t <= 2", prior="1")
    excluded = ibf.compare(ibf.Problem(bounded, ibf.Model("Uniform(0, t)", prior="1/t")), [*x, 2.5])
    assert set(excluded.log_B10.values()) == {np.inf}
    assert "impossible under" in repr(excluded)


def test_with_proper_priors_every_factor_is_the_bayes_factor():
    found = ibf.compare("bernoulli-proper-prior", [1] * 9 + [0] * 3, prior_odds="1/4")
    exact = special.beta(9.5, 3.5) / np.pi * 2**12
    assert found.k == 0
    assert list(found.B10.values()) == pytest.approx([exact] * 7)
    assert found.posterior_M1["median"] == pytest.approx(exact / (exact + 4))


def test_training_marginals_by_quadrature():
    x = np.array([0.4, 1.1, 1.1, 2.3, 0.7, 3.9, 1.6])

    def log_m0(rows, b):
        return special.gammaln(b * rows.size) - b * rows.size * np.log(b * x[rows].sum())

    def log_m1(rows, b):
        n, logs, total = b * rows.size, b * np.log(x[rows]).sum(), b * x[rows].sum()

        def density(a):
            gammas = special.gammaln(n * a) - n * special.gammaln(a)
            return np.exp(gammas + (a - 1) * logs - n * a * np.log(total)) / a

        return np.log(integrate.quad(density, 0, np.inf, epsabs=0)[0]) if np.ptp(x[rows]) else np.inf

    problem = ibf.Problem(
        ibf.Model("Exponential(rate=l)", prior="1/l"),
        ibf.Model("Gamma(shape=a, rate=b*z)", prior="1/(a*b)", where="b > 0"),
        covariates=["z"],
    )
    assert_agrees(ibf.compare(problem, {"x": x, "z": np.ones(7)}), log_m0, log_m1, 2, 1e-6)


def test_nested_regressions_leave_out_singular_designs_and_exact_fits():
    dose = np.array([0.1, 0.2, 0.3, 0.3, 0.4, 0.7, 0.9, 1.1, 1.3]) + 100
    group = np.array([0, 0, 0, 1, 0, 1, 1, 0, 1.0])
    y = np.array([0.3, 0.6, 0.9, 2.2, 1.2, 2.9, 3.1, 3.0, 4.7])
    problem = with_covariates("Normal(a + b*d, s)", "Normal(a + b*d + c*g, s)", "1/s", "1/s", "d", "g")
    found = ibf.compare(problem, {"y": y, "d": dose, "g": group})
    assert found.k == 4
    assert_agrees(
        found, linear_model(y, np.ones(9), dose - 100), linear_model(y, np.ones(9), dose - 100, group), 4
    )
    assert "expected" not in found.log_B10


@pytest.mark.parametrize(("size", "infinite"), [(3, ["arithmetic"]), (4, [])])
def test_two_groups_have_a_standard_error_only_beyond_the_minimal_size(size, infinite):
    problem = with_covariates("Normal(a, s)", "Normal(a + b*g, s)", "1/s", "1/s", "g", training_size=size)
    found = ibf.compare(problem, {"y": X, "g": np.arange(14) % 2})
    assert (found.as_dict()["infinite_variance"], found.details.variance_unknown) == (infinite, [])


def test_unequal_variances_need_two_rows_of_each_group():
    problem = with_covariates("Normal(a + d*g, s)", "Normal(a + d*g, s*r^g)", "1/s", "1/(s*r)", "g")
    y, group = X[6:] + np.arange(8) / 97, np.arange(8) % 2
    one_group = linear_model(y, np.ones(8))

    def log_m1(rows, power):
        halves = [rows[group[rows] == side] for side in (0, 1)]
        return sum(one_group(half, power) if half.size > 1 else np.inf for half in halves)

    found = ibf.compare(problem, {"y": y, "g": group})
    assert found.k == 4
    assert_agrees(found, linear_model(y, np.ones(8), group), log_m1, 4, 1e-6)


def test_a_rare_group_does_not_hide_the_minimal_size():
    problem = with_covariates("Normal(a, s)", "Normal(a + b*g, s)", "1/s", "1/s", "g")
    data = {"y": GENERATOR.normal(size=20_000), "g": 1.0 * (np.arange(20_000) == 7)}
    found = ibf.compare(problem, data, max_training=10)
    assert (found.k, found.log_B10["arithmetic"]) == (3, None)
    assert "no set of 3 rows" in found.as_dict()["missing"]["median"]


def test_poisson_regression_with_flat_priors():
    y, z = np.array([0, 2, 1, 4, 0, 6, 3.0]), np.array([-1.2, -0.3, 0.1, 0.8, 0.1, 1.5, 0.6])

    def log_m0(rows, b):
        return special.gammaln(b * y[rows].sum()) - b * y[rows].sum() * np.log(b * rows.size)

    def log_m1(rows, b):
        if rows.size == 2:
            return special.gammaln(y[rows]).sum() - np.log(np.ptp(z[rows]))

        def log_f(t):
            return b * (t * y @ z - y.sum() * (np.log(b) + special.logsumexp(t * z)))

        return special.gammaln(b * y.sum()) + np.log(
            integrate.quad(lambda t: np.exp(log_f(t)), -40, 40, epsabs=0)[0]
        )

    problem = with_covariates("Poisson(exp(a))", "Poisson(exp(a + b*z))", "1", "1", "z")
    assert_agrees(ibf.compare(problem, {"y": y, "z": z}), log_m0, log_m1, 2, 1e-6)


def test_over_a_million_pairs(example_2):
    x = np.random.default_rng(0).normal(0.1, 1, 1500)
    a, b = (x[rows] for rows in np.triu_indices(1500, 1))
    B01, logs = abs(a - b) / (np.pi * (a * a + b * b)), example_2.on(x).log_B10
    wanted = [np.log(B01.mean()), np.log(B01).mean(), np.log(np.median(B01))]
    assert [logs[name] - logs["uncorrected"] for name in AVERAGES] == pytest.approx(wanted, abs=1e-10)


def test_a_selection_is_seeded_and_near_the_whole(example_2):
    x = GENERATOR.normal(3, 1, 200)
    whole = example_2.on(x)
    selecting = ibf.compare("paper-example-2", x, max_training=3000, seed=5)
    errors = selecting.as_dict()["monte_carlo_error"]
    assert all(0 < abs(selecting.log_B10[a] - whole.log_B10[a]) < 4 * errors[a] for a in AVERAGES)
    assert selecting.on(x).to_json() == selecting.to_json()
    assert "3000 were drawn at random, with the seed 5" in " ".join(repr(selecting).split())


def test_disagreement_is_said(example_2):
    shifted = (example_2.on(X - shift) for shift in np.arange(0, 0.9, 0.03))
    found = next(each for each in shifted if each.favoured != "M1")
    assert min(found.log_B10[a] for a in AVERAGES) < 0
    assert "The methods disagree" in repr(found)
    assert "The data favour M0" in repr(example_2.on(X - X.mean()))


def test_the_arithmetic_factor_approaches_the_intrinsic_priors(example_2):
    found = example_2.on(GENERATOR.normal(3, 1, 400))
    size, logs = found.growth[-1]
    assert size == 400
    assert logs == pytest.approx({name: found.log_B10[name] for name in logs}, abs=1e-3)
    assert abs(logs["arithmetic"] - logs["intrinsic_prior"]) < 0.1
    assert [point.size for point in example_2.sensitivity[:2]] == [2, 3]
    wanted, _ = by_definition(linear_model(X), linear_model(X, np.ones(14)), 14, 3)
    assert example_2.sensitivity[1].log_B10 == pytest.approx({name: wanted[name] for name in AVERAGES})


@pytest.mark.parametrize(("data", "cause"), [([1.5], "needs 2 rows"), ([1.5] * 6, "M1 is infinite")])
def test_data_without_a_training_sample(example_2, data, cause):
    with pytest.raises(ibf.InputError, match=cause):
        example_2.on(data)


def test_two_poisson_rates_need_a_count_above_zero_in_each_group():
    y, group = np.array([29, 47, 32, 52, 6, 32, 0, 9.0]), np.arange(8) % 2
    time = np.array([132, 160, 130, 185, 27, 115, 103, 31.0]) * 100

    def log_m0(rows, b):
        return special.gammaln(b * y[rows].sum()) - b * y[rows].sum() * np.log(b * time[rows].sum())

    def log_m1(rows, b):
        return sum(log_m0(rows[group[rows] == side], b) for side in (0, 1))

    problem = with_covariates("Poisson(T*exp(a))", "Poisson(T*exp(a + b*g))", "1", "1", "g", "T")
    found = ibf.compare(problem, {"y": y, "g": group, "T": time})
    assert (found.k, found.details.training.undecided) == (2, 0)
    assert_agrees(found, log_m0, log_m1, 2)


def test_a_null_on_an_open_boundary_has_every_factor():
    models = ibf.Model("Normal(0, 1)"), ibf.Model("Normal(m, 1)", prior="1", where="m > 0")
    logs = ibf.compare(ibf.Problem(*models), X).log_B10

    def H(m):
        z = np.linspace(-12, 12, 241)
        return 0.1 * (stats.norm.pdf(z - m) * stats.norm.pdf(z) / stats.norm.cdf(z)).sum()

    m1 = integrate.quad(lambda m: np.exp(m * X.sum() - 7 * m * m) * H(m), 0, 5)[0]
    assert logs["expected"] == pytest.approx(logs["uncorrected"] + np.log(H(X.mean())))
    assert logs["intrinsic_prior"] == pytest.approx(np.log(m1))


@pytest.mark.parametrize(("scale", "size"), [(5e307, "large"), (1e-200, "small")])
def test_numbers_at_the_ends_of_double_precision(example_2, scale, size):
    with pytest.raises(ibf.InputError, match=f"too {size} .* rescale"):
        example_2.on(np.array([1, 2, 1.5, 3]) * scale)


def test_a_mean_by_simulation_far_from_the_origin():
    problem = ibf.Problem(ibf.Model("Normal(0, 1)"), ibf.Model("Normal(m, s)", prior="1/s"))
    a, b = problem.sample(2)
    found = log_mean(abs(a - b), (a, b), problem.M1, {"m": 3e5, "s": 2}, 3e5 + X)
    assert abs(found.log - np.log(4 / np.sqrt(np.pi))) < found.error < 1e-3
