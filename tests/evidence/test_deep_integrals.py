"""Problems that strain quadrature: marginals or an H1 that stay multiple integrals, and undecided sets."""

import numpy as np
import pytest
from scipy import special, stats

import symbolic_ibf as ibf
from symbolic_ibf.evidence import training


def test_both_shapes_of_a_beta_law_need_two_rows():
    x = np.array([0.21, 0.48, 0.9])
    problem = ibf.Problem(ibf.Model("Uniform(0, 1)"), ibf.Model("Beta(a, b)", prior="1/(a*b)"))
    found = ibf.compare(problem, x)

    logs = np.arange(-25, 9, 0.05)
    a, b = np.exp(logs)[:, None], np.exp(logs)
    rows = [(a - 1) * np.log(v) + (b - 1) * np.log1p(-v) - special.betaln(a, b) for v in x]
    whole, *pairs = (np.exp(sum(rows) - left_out).sum() * 0.05**2 for left_out in [0, *rows])
    assert found.k == 2
    assert found.B10["arithmetic"] == pytest.approx(whole * np.mean(1 / np.array(pairs)), rel=1e-5)
    assert "double integrals" in found.as_dict()["missing"]["expected"]


def test_a_triple_integral_H1_is_simulated():
    x = np.array([0.3, 1.9, 1.1, 2.8, 0.7])
    problem = ibf.Problem(ibf.Model("Gumbel(0, s)", prior="1/s"), ibf.Model("Gumbel(m, s)", prior="1/s"))
    found = ibf.compare(problem, x)

    # In polar coordinates m1 is 1/(2 r |cos - sin|), and m0 is a function of the angle over r².
    angles, r = (np.arange(720)[:, None] + 0.5) * np.pi / 360, (np.arange(1500) + 0.5) * 0.02
    null, fitted = stats.gumbel_r(), stats.gumbel_r(*stats.gumbel_r.fit(x))
    cos, sin = np.cos(angles), np.sin(angles)
    m0 = (r * null.pdf(r * cos) * null.pdf(r * sin)).sum(axis=1, keepdims=True) * 0.02
    H1 = (2 * abs(cos - sin) * m0 * fitted.pdf(r * cos) * fitted.pdf(r * sin)).sum() * 0.02 * np.pi / 360
    error = found.as_dict()["quadrature_error"]["expected"]
    assert found.log_B10["expected"] - found.log_B10["uncorrected"] == pytest.approx(np.log(H1), abs=error)
    assert found.log_B10["intrinsic_prior"] is None


def test_sets_that_quadrature_cannot_judge_leave_k_undecided(monkeypatch):
    judged = training._logs

    def blind_below_six(integrand, columns, accuracy, block):
        return judged(integrand, columns, accuracy, block) * (np.nan if len(block.members) < 6 else 1)

    monkeypatch.setattr(training, "_logs", blind_below_six)
    models = ibf.Model("Normal(m, 1)", prior="flat"), ibf.Model("Normal(m + d*g, 1)", prior="flat")
    data = {"x": [0.1, 0.5, -0.3, 1.2, 1.9, 0.8, 1.1], "g": [0, 0, 0, 1, 1, 1, 1]}
    found = ibf.compare(ibf.Problem(*models, covariates=["g"]), data)
    assert (found.k, found.log_B10["fractional"]) == (None, None)
    assert "state a training_size" in found.as_dict()["missing"]["arithmetic"]

    stated = ibf.compare(ibf.Problem(*models, covariates=["g"], training_size=6), data)
    assert (stated.k, stated.as_dict()["training"]["used"]) == (None, 7)
    assert "size is undecided" in stated.render("markdown")
