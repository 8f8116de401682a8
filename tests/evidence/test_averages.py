import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from scipy.special import logsumexp

from symbolic_ibf.evidence import averages, ranks
from symbolic_ibf.evidence.averages import Budget, average_over_subsets

EVERYTHING = Budget(most=10**9, draws=1)


def normal_mean_marginals(x, shift=0.0):
    def marginals(block):
        a, b = (x[rows] for rows in block.members)
        with np.errstate(divide="ignore"):
            return shift - np.log(2 * np.pi * (a * a + b * b)), -np.log(2 * abs(a - b))

    return marginals


def plain_logs(x):
    a, b = np.array([pair for pair in combinations(x, 2) if pair[0] != pair[1]]).T
    return np.log(abs(a - b) / (np.pi * (a * a + b * b)))


def plain_averages(x):
    logs = plain_logs(x)
    return [logsumexp(logs) - np.log(logs.size), logs.mean(), np.log(np.median(np.exp(logs)))]


@pytest.mark.parametrize(("n", "decimals"), [(9, 9), (10, 9), (400, 9), (400, 1), (401, 0)])
@pytest.mark.parametrize("capacity", [2**21, 300])
def test_the_three_averages_are_exact_also_when_the_median_needs_more_passes(
    monkeypatch, n, decimals, capacity
):
    monkeypatch.setattr(ranks, "CAPACITY", capacity)
    monkeypatch.setattr(averages, "CAPACITY", capacity)
    monkeypatch.setattr(averages, "_PILOT_SIZE", 500)
    x = np.random.default_rng(n).normal(0.4, 1, n).round(decimals)
    found = average_over_subsets(normal_mean_marginals(x), n, 2, EVERYTHING)
    assert [c.log for c in found.corrections.values()] == pytest.approx(plain_averages(x), abs=1e-12)
    assert (found.used, found.used + found.left_out) == (plain_logs(x).size, n * (n - 1) // 2)


@pytest.mark.parametrize(("low", "high"), [(-9.0, -3.0), (2.5, 9.0), (0.0, 0.0)])
def test_a_window_that_misses_says_where_to_look(low, high):
    values = np.random.default_rng(0).normal(size=1001)
    found = ranks.Window(low, high)
    while isinstance(found, ranks.Window):
        found.add(values)
        found = found.select([500])
    assert found == [np.median(values)]


@pytest.mark.parametrize("shift", [-5000.0, 5000.0])
def test_factors_beyond_the_range_of_a_double(shift):
    x = np.random.default_rng(1).normal(size=30)
    found = average_over_subsets(normal_mean_marginals(x, shift), 30, 2, EVERYTHING)
    assert [c.log - shift for c in found.corrections.values()] == pytest.approx(plain_averages(x), abs=1e-9)


def test_standard_errors_are_those_of_leaving_out_each_row():
    x = np.random.default_rng(2).normal(1, 1, 25).round(1)
    found = average_over_subsets(normal_mean_marginals(x), 25, 2, EVERYTHING).corrections
    without = np.array([plain_averages(np.delete(x, row)) for row in range(25)])
    arithmetic = np.sqrt(24 * np.exp(without[:, 0]).var()) / np.exp(found["arithmetic"].log)
    assert found["arithmetic"].standard_error == pytest.approx(arithmetic)
    assert found["geometric"].standard_error == pytest.approx(np.sqrt(24 * without[:, 1].var()))


def test_the_errors_of_a_selection_describe_its_scatter():
    x = np.random.default_rng(3).normal(3, 1, 300)
    marginals = normal_mean_marginals(x)
    exact = average_over_subsets(marginals, 300, 2, EVERYTHING).corrections
    runs = [
        average_over_subsets(marginals, 300, 2, Budget(4000, 4000, seed)).corrections for seed in range(60)
    ]
    for name, truth in exact.items():
        scores = [(run[name].log - truth.log) / run[name].monte_carlo_error for run in runs]
        assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.35
    errors = [run["geometric"].standard_error for run in runs]
    assert np.mean(errors) == pytest.approx(exact["geometric"].standard_error, rel=0.1)


@pytest.mark.parametrize("budget", [EVERYTHING, Budget(10**5, 10**5)])
def test_plain_factors_change_nothing_even_where_some_blocks_cannot_use_them(budget):
    x = np.random.default_rng(5).normal(size=900)
    x[1] = x[0]
    marginals = normal_mean_marginals(x)
    wanted = average_over_subsets(marginals, 900, 2, budget)
    found = average_over_subsets(
        marginals, 900, 2, budget, lambda block: np.exp(np.subtract(*marginals(block)))
    )
    assert found.left_out == wanted.left_out
    for name, correction in found.corrections.items():
        assert vars(correction) == pytest.approx(vars(wanted.corrections[name]))


def test_undecided_samples_are_counted_apart_from_those_left_out():
    m0 = np.array([0.0, np.inf, np.nan, -np.inf, np.nan, 1.0])
    m1 = np.array([0.0, np.inf, 0.0, 0.0, np.inf, 0.0])
    found = average_over_subsets(lambda block: (m0[block.members[0]], m1[block.members[0]]), 6, 1, EVERYTHING)
    assert (found.used, found.left_out, found.undecided, found.is_reliable) == (2, 3, 1, False)


def test_memory_does_not_grow_with_the_number_of_samples():
    x = np.random.default_rng(4).normal(size=7000)
    tracemalloc.start()
    found = average_over_subsets(normal_mean_marginals(x), x.size, 2, EVERYTHING)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.used == 24_496_500
    assert peak < 20e6


def test_sorted_rows_give_the_same_median_though_most_blocks_are_only_counted():
    x = np.sort(np.random.default_rng(6).normal(size=2100))
    marginals = normal_mean_marginals(x)
    found = average_over_subsets(
        marginals, x.size, 2, EVERYTHING, lambda b: np.exp(np.subtract(*marginals(b)))
    )
    a, b = x[np.array(np.triu_indices(x.size, 1))]
    median = np.median(abs(a - b) / (np.pi * (a * a + b * b)))
    assert found.corrections["median"].log == pytest.approx(np.log(median), abs=1e-12)


def median_of(x):
    return average_over_subsets(normal_mean_marginals(x), x.size, 2, EVERYTHING).corrections["median"]


def test_the_standard_error_of_the_median_is_its_spread_over_samples(monkeypatch):
    samples = np.random.default_rng(0).normal(0.7, 1, (200, 80))
    spread = np.std([np.median(plain_logs(x)) for x in samples[:, :40]]) / np.sqrt(2)
    errors = [median_of(x).standard_error for x in samples[:30]]
    assert np.mean(errors) == pytest.approx(spread, rel=0.15)
    monkeypatch.setattr(averages, "CAPACITY", 300)
    assert median_of(samples[0]).standard_error == pytest.approx(errors[0], rel=0.1)


def test_a_median_among_ties_has_no_standard_error():
    assert median_of(np.random.default_rng(0).poisson(1, 200) + 0.0).standard_error is None
