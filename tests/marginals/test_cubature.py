import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import gammaln

from symbolic_ibf.marginals.cubature import Effort, integrate_logs, integrate_product
from symbolic_ibf.marginals.least_squares import orthogonalise

EFFORT = Effort(1e-8, 10**6)


def integral(log_f, *starts):
    found = integrate_logs(lambda _, u: log_f(*np.moveaxis(u, 2, 0)), np.array([starts], float), EFFORT)
    return found.log[0], found.error[0]


@pytest.mark.parametrize(
    ("n", "mean", "squares"), [(2, 0.3, 1), (10, 1e8, 3), (1e6, 50, 1e6), (800, 1e-6, 1e-12)]
)
def test_a_funnel_at_any_place_and_scale(n, mean, squares):
    log, error = integral(
        lambda t, mu: -n * t - (squares + n * (mu - mean) ** 2) * np.exp(-2 * t) / 2, [0, 0]
    )
    exact = np.log(2 * np.pi / n) / 2 + gammaln((n - 1) / 2) - np.log(2) - (n - 1) / 2 * np.log(squares / 2)
    assert log == pytest.approx(exact, abs=1e-7)
    assert error < 1e-7


def test_a_costly_factor_is_needed_at_few_points():
    counts = []

    def cheap(_, u):
        return -abs(u[..., 0] - 3) - u[..., 1] ** 2 / 2

    def whole(owner, u):
        counts.append(u.shape[1])
        return cheap(owner, u) + u.sum(axis=2) / 5

    log, error = integrate_product(cheap, whole, np.zeros((1, 1, 2)), Effort(1e-6, 20_000))
    assert abs(log[0] - (0.62 + np.log(2 / 0.96 * np.sqrt(2 * np.pi)))) < error[0] < 0.02
    assert sum(counts) <= 600


def test_kinks():
    log, _ = integral(lambda u: -2 * np.log(abs(u - 1) + abs(u - 3.3)), [0])
    assert log == pytest.approx(np.log(2 / 2.3), abs=1e-7)


def test_a_second_peak_far_from_the_first():
    log, _ = integral(lambda u: np.logaddexp(-((u - 500) ** 2) / 2, -((u + 500) ** 2) / 2), [-499], [501])
    assert log == pytest.approx(np.log(2 * np.sqrt(2 * np.pi)), abs=1e-7)


def test_many_dimensions_come_with_an_honest_error():
    log, error = integral(lambda *u: -50 * (np.cumsum(np.array(u) - 3, axis=0) ** 2).sum(axis=0), [0] * 7)
    assert abs(log - 3.5 * np.log(2 * np.pi / 100)) < error < 0.005


@pytest.mark.parametrize(
    "log_f",
    [lambda u: -np.logaddexp(0, u), lambda u: -2 * np.log(abs(u - 1.1)), lambda u: -np.log1p(u * u) / 2],
    ids=["plateau", "pole", "tail"],
)
def test_divergence(log_f):
    assert integral(log_f, [0])[0] == np.inf


def test_a_divergent_funnel_gets_no_number():
    assert not np.isfinite(integral(lambda t, mu: -t - (1 + mu**2) * np.exp(-2 * t) / 2, [0, 0])[0])


def test_separated_logistic_samples_are_exactly_the_infinite_ones():
    generator = np.random.default_rng(0)
    designs = np.stack([np.ones((80, 3)), generator.normal(size=(80, 3)).round(1)], axis=2)
    signed = designs * generator.choice([-1, 1], (80, 3, 1))
    found = integrate_logs(
        lambda owner, u: -np.logaddexp(0, -np.einsum("bkp,bmp->kbm", signed[owner], u)).sum(axis=0),
        np.zeros((80, 1, 2)),
        Effort(1e-6, 400_000),
    )
    overlap = [
        np.linalg.matrix_rank(a) == 2
        and linprog(np.zeros(3), A_eq=a.T, b_eq=[0, 0], bounds=(1, None)).success
        for a in signed
    ]
    assert (found.log != np.inf).tolist() == overlap
    assert np.isfinite(found.log[overlap]).all()


def test_rounding_hides_no_exact_fit_and_makes_none():
    x = np.array([1000.1, 1000.2, 1000.3, 1000.7])
    exact = np.array([0.3, 0.6, 0.9, 2.1])
    responses = np.column_stack([exact, exact + np.array([0, 1e-8, 0, 0])])
    squares, _ = orthogonalise([np.ones((4, 1)), x[:, None], responses])
    assert squares[-1][0] == 0
    assert squares[-1][1] > 1e-17
