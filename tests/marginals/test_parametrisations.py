"""One model of two groups, typed in many ways, against the product of the groups' own closed forms."""

import numpy as np
import pytest
from scipy import integrate, special

import symbolic_ibf as ibf
from symbolic_ibf.marginals import sample_marginal
from symbolic_ibf.marginals.cubature import Effort

COUNTS = np.array([[2, 2, 0, 1, 2, 3], [3, 5, 4, 3, 1, 4]], float)
GROUPS = np.array([[0, 0, 0, 0, 0, 1], [1, 1, 1, 1, 0, 1]], float)
ODDS_RATIO = "Binomial(5, p*exp(2*d*g)/(1 - p + p*exp(2*d*g)))"


def logs(model, prior, where, x=COUNTS, g=GROUPS):
    """nan where undecided."""
    problem = ibf.Problem(
        ibf.Model("Cauchy(g + z, 1)" if "=" in model else "Poisson(exp(g + z))"),
        ibf.Model(model, prior=prior, where=where),
        covariates=["g"],
    )
    integrand = sample_marginal(problem.M1).solved
    columns = {symbol: {"x": x, "g": g}[symbol.name] for symbol in integrand.row}
    log, error = integrand.integrate(columns, Effort(1e-7, 400_000))
    return np.where(error < 1e-3, log, np.nan)


def by_groups(log_marginal):
    return [sum(log_marginal(x[g == i]) for i in (0, 1)) for x, g in zip(COUNTS.T, GROUPS.T, strict=True)]


def beta_binomial(x, shape=0):
    a, b = shape + x.sum(), shape + (5 - x).sum()
    return special.betaln(a, b) + np.log(special.comb(5, x)).sum() if a and b else np.inf


@pytest.mark.parametrize(
    ("model", "prior", "where"),
    [
        ("Binomial(5, w*r^g/(1 + w*r^g))", "1/(w*r)", "w > 0, r > 0"),
        ("Binomial(5, (w - 1)*r^g/(1 + (w - 1)*r^g))", "1/((w - 1)*r)", "w > 1, r > 0"),
        (ODDS_RATIO, "2/(p*(1 - p))", "0 < p < 1"),
    ],
)
def test_neither_rounding_nor_clipping_ends_a_ridge(model, prior, where):
    assert logs(model, prior, where) == pytest.approx(by_groups(beta_binomial), abs=1e-5)


def test_a_slowly_sinking_ridge_is_right_or_undecided():
    prior = "2*(p^2*(1 - p)^2*exp(2*d)/(1 - p + p*exp(2*d))^2)^(1/10)/(p*(1 - p))"
    found, right = logs(ODDS_RATIO, prior, "0 < p < 1"), by_groups(lambda x: beta_binomial(x, 0.1))
    assert np.isfinite(found[0])
    assert not (abs(found - right) > 1e-3).any()


def test_a_rate_that_no_row_holds():
    def gamma_poisson(x):
        shape = x.sum() + 0.5
        return special.gammaln(shape) - shape * np.log(x.size) - special.gammaln(x + 1).sum()

    right = by_groups(lambda x: gamma_poisson(x) if x.size else np.inf)
    assert logs("Poisson(u*(1 - g) + v*g)", "1/sqrt(u*v)", "u > 0, v > 0") == pytest.approx(right, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "prior", "where"),
    [
        ("Uniform(low=0, high=t*r^g)", "1/(t*r)", "t > 0, r > 0"),
        ("Uniform(low=0, high=a*(1 - g) + b*g)", "1/(a*b)", "a > 0, b > 0"),
        ("Uniform(low=0, high=a + d*g)", "1/(a*(a + d))", "a > 0, a + d > 0"),
        ("Exponential(mean=a + d*(2*g - 1))", "2/((a - d)*(a + d))", "abs(d) < a"),
        ("Exponential(mean=a + d*g)", "1/(a*(a + d))", "a > 0, a + d > 0"),
    ],
)
def test_bounds_that_slant(model, prior, where):
    x = COUNTS + 0.5
    right = np.where(GROUPS[0] == GROUPS[1], np.inf, -np.log(x).sum(axis=0))
    assert logs(model, prior, where, x) == pytest.approx(right, abs=1e-6)


def test_large_units_make_no_marginal_infinite():
    x = 1e7 * (COUNTS[:, :4] + 0.5)
    found = logs("Exponential(mean=a*(1 + d*g))", "1/(a*(1 + d))", "a > 0, d > -1", x, GROUPS[:, :4])
    assert found == pytest.approx(-np.log(x).sum(axis=0), abs=1e-6)


def test_a_support_that_moves_with_a_covariate():
    z = np.linspace(-1, 2, 14)
    x = np.exp(z / 2) * np.random.default_rng(0).uniform(size=z.size)
    b = np.linspace(-3, 3, 60_001)
    without_a = np.exp(-z.size * (np.log(x) - np.outer(b, z)).max(axis=1) - b * z.sum()) / z.size
    found = logs("Uniform(low=0, high=exp(a + b*g))", "flat", None, x[:, None], z[:, None])
    assert found[0] == pytest.approx(np.log(integrate.trapezoid(without_a, b)), abs=1e-6)


def test_the_error_covers_a_jump_at_a_curved_bound():
    model = ibf.Model("Uniform(0, t*(1 + d*g))", prior="1/(t*(1 + d))", where="t > 0, d > -1")
    problem = ibf.Problem(ibf.Model("Cauchy(g + z, 1)"), model, covariates=["g"])
    integrand, x = sample_marginal(problem.M1).solved, COUNTS[:, :4] + 0.5
    log, error = integrand.integrate(
        dict(zip(integrand.row, (x, GROUPS[:, :4]), strict=True)), Effort(1e-7, 50_000)
    )
    assert (abs(log + np.log(x).sum(axis=0)) < error).all()


@pytest.mark.parametrize(("mean", "prior", "where"), [("m", "1/(k*m)", "m > 0"), ("exp(m)", "1/k", None)])
def test_a_gamma_law_by_its_mean(mean, prior, where):
    x = np.array([5.64, 6.09, 3.66, 2.67])

    def without_the_rate(k):
        log = special.gammaln(4 * k) - 4 * special.gammaln(k) - 4 * k * np.log(x.sum())
        return np.exp(log + (k - 1) * np.log(x).sum()) / k

    found = logs(f"Gamma(shape=k, rate=k/{mean})", prior, where, x[:, None], np.zeros((4, 1)))
    assert found[0] == pytest.approx(np.log(integrate.quad(without_the_rate, 0, 500)[0]), abs=1e-6)
