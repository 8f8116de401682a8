"""Infinite marginals of regressions, against linear programming; finite ones, against Fourier's formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, linalg, optimize

import symbolic_ibf as ibf
from symbolic_ibf.marginals import sample_marginal
from symbolic_ibf.marginals.cubature import Effort

EFFORT = Effort(1e-7, 400_000)


def integrand_of(model, prior="1", where=None):
    other = ibf.Model("Cauchy(g + z, 1)" if "=" in model else "Poisson(exp(g + z))")
    problem = ibf.Problem(other, ibf.Model(model, prior=prior, where=where), covariates=["g", "z"])
    return sample_marginal(problem.M1).solved


def columns_of(integrand, **data):
    return {symbol: np.array(data[symbol.name], float) for symbol in integrand.row}


def balances(vectors):
    width = vectors.shape[1]
    return (
        len(vectors) > width
        and np.linalg.matrix_rank(vectors) == width
        and optimize.linprog(
            np.zeros(len(vectors)), A_eq=vectors.T, b_eq=[0] * width, bounds=(1, None)
        ).success
    )


@pytest.mark.parametrize(
    ("model", "prior", "where", "least", "most"),
    [
        ("Poisson(exp(a + b*g + c*z))", "1", None, 0, np.inf),
        ("Poisson(a * b^g * exp(c*z))", "1/(a*b)", "a > 0, b > 0", 0, np.inf),
        ("Binomial(2, 1/(1 + exp(-a - b*g - c*z)))", "1", None, 0, 2),
        ("Binomial(2, 1 - exp(-exp(a + b*g + c*z)))", "1", None, 0, 2),
        ("Binomial(2, Phi(a + b*g + c*z))", "1", "c > 0", 0, 2),
        ("Gamma(shape=3, rate=exp(a + b*g + c*z))", "1", None, 1, np.inf),
    ],
)
def test_singular_and_separated_samples_are_exactly_the_infinite_ones(model, prior, where, least, most):
    generator = np.random.default_rng(0)
    x, g, z = generator.integers(least, 3, (4, 40)), *generator.choice([0.1, 0.2, 0.3], (2, 4, 40))
    walls = np.eye(3)[2:] if where == "c > 0" else np.empty((0, 3))
    designs = np.stack([np.ones((4, 40)), g, z]).T
    finite = [balances(np.vstack([d[y > 0], -d[y < most], walls])) for d, y in zip(designs, x.T, strict=True)]
    integrand = integrand_of(model, prior, where)
    verdicts = integrand.ridges().judge(columns_of(integrand, x=x, g=g, z=z))
    assert 0 < sum(finite) < 40
    assert verdicts.is_finite.tolist() == (~verdicts.is_infinite).tolist() == finite


def test_a_heavy_tail_that_rounds_to_a_level_is_no_ridge():
    integrand = integrand_of("Bernoulli(1/2 + atan(a + b*g)/pi)")
    columns = columns_of(integrand, x=[[0], [1]] * 4, g=np.arange(8)[:, None], z=np.zeros((8, 1)))
    assert not integrand.ridges().judge(columns).is_infinite[0]


def test_a_proper_prior_closes_a_ridge():
    integrand = integrand_of("Poisson(exp(a + b*g))", "exp(-b^2)")
    columns = columns_of(integrand, x=[[3, 0]], g=[[1, 1]], z=[[0, 0]])
    assert integrand.integrate(columns, EFFORT).log == pytest.approx([np.log(np.sqrt(np.pi) / 3), np.inf])


def test_quadrature_alone_takes_no_ridge_for_a_peak():
    generator = np.random.default_rng(0)
    integrand = replace(integrand_of("Poisson(z*exp(a + b*g))"), ridges=lambda: None)
    x, z = generator.integers(1, 60, (1, 500)), generator.uniform(2e3, 2e4, (1, 500))
    log, error = integrand.integrate(columns_of(integrand, x=x, g=np.ones((1, 500)), z=z), EFFORT)
    assert not (np.isfinite(log) & (error < 0.05)).any()


def test_a_nearly_separated_logistic_sample():
    x, g, z = np.array([1, 1, 1, 0]), np.array([0, 1, 0, 1e-3]), np.array([0, 0, 1, 2e-4])
    signed = np.column_stack([np.ones(4), g, z]) * (2 * x[:, None] - 1)
    c = abs(linalg.null_space(signed.T)[:, 0])
    transform = integrate.quad(
        lambda t: np.prod(np.pi / np.sin(np.pi * c / c[3] * (0.5 + 1j * t))).real, 0, 20
    )
    integrand = integrand_of("Bernoulli(1/(1 + exp(-a - b*g - c*z)))")
    found = integrand.integrate(columns_of(integrand, x=x[:, None], g=g[:, None], z=z[:, None]), EFFORT)
    assert found.log[0] == pytest.approx(np.log(transform[0] / np.pi), abs=1e-5)
    assert found.error[0] < 1e-3


@pytest.mark.parametrize(("count", "is_infinite"), [(0, True), (1, False)])
def test_one_row_among_thousands_can_decide(count, is_infinite):
    integrand = integrand_of("Poisson(exp(a + b*g + c*z))")
    g, z, x = np.zeros((3000, 1)), np.linspace(0, 1, 3000)[:, None], np.ones((3000, 1))
    g[1], x[1] = 1, count
    verdicts = integrand.ridges().judge(columns_of(integrand, g=g, z=z, x=x))
    assert verdicts.is_infinite.tolist() == [is_infinite]
