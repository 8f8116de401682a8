"""Families whose density holds the factorial of a large number."""

import math

import pytest
from scipy import special, stats

import symbolic_ibf as ibf


def binomial(trials, **options):
    null, full = f"Binomial({trials}, 0.3)", f"Binomial({trials}, p)"
    return ibf.Problem(ibf.Model(null), ibf.Model(full, prior="flat"), **options)


def test_ten_thousand_trials_are_compared():
    found = ibf.compare(binomial(10_000), [3100])
    assert found.log_B10["arithmetic"] == pytest.approx(
        -math.log(10_001) - stats.binom.logpmf(3100, 10_000, 0.3)
    )


def test_more_trials_are_refused_as_a_number_and_taken_as_a_column():
    with pytest.raises(ibf.InputError, match=r"trials above 10,000 .* covariates"):
        binomial(10**8)
    found = ibf.compare(binomial("N", covariates=["N"]), {"x": [30_010_000], "N": [10**8]})
    expected = -math.log(10**8 + 1) - stats.binom.logpmf(30_010_000, 10**8, 0.3)
    assert found.log_B10["arithmetic"] == pytest.approx(expected, abs=1e-5)


def test_a_shape_of_ten_thousand_has_its_closed_prior():
    null, full = "Gamma(shape=10000, rate=3)", "Gamma(shape=10000, rate=b)"
    problem = ibf.Problem(ibf.Model(null), ibf.Model(full, prior="1/b"))
    log = 10_000 * math.log(3 * 3.05 / 6.05**2) - special.betaln(10_000, 10_000)
    assert float(ibf.evaluate(problem, "H1.arithmetic", {"b": "3.05"}).value) == pytest.approx(math.exp(log))
