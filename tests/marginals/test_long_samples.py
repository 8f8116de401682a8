"""Samples so long that their peaks are first sought on some of their quantiles."""

import numpy as np
import pytest
from scipy import special, stats

import symbolic_ibf as ibf
from symbolic_ibf.marginals import sample, sample_marginal
from symbolic_ibf.tables import read_table


def marginal(model, prior):
    return sample_marginal(ibf.Problem(ibf.Model("Normal(0, 1)"), ibf.Model(model, prior=prior)).M1)


def test_both_peaks_of_a_cauchy_location_count():
    cluster = np.random.default_rng(5).normal(1.2, 0.1, 2500)
    x = np.concatenate([cluster, -cluster])
    m = np.arange(-1.2, 1.2, 0.004)
    expected = special.logsumexp(stats.cauchy.logpdf(x[:, None], m).sum(axis=0)) + np.log(0.004)
    found = marginal("Cauchy(m, 1)", "flat").log_value(read_table(x, "x", [], None))
    assert found.log == pytest.approx(expected, abs=1e-6)


def test_a_marginal_gets_more_than_the_usual_work_if_it_needs_that(monkeypatch):
    table = read_table(np.random.default_rng(6).normal(size=20), "x", [], None)
    cauchy = marginal("Cauchy(m, s)", "1/s")
    expected = cauchy.log_value_by_quadrature(table, 0.1).log
    monkeypatch.setattr(sample, "_VALUE", sample._VALUE._replace(usual_terms=1))
    assert cauchy.log_value_by_quadrature(table, 0.1).log == pytest.approx(expected, abs=1e-6)
