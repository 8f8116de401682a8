"""Random nulls inside the normal family with both parameters unknown, against sums over grids."""

import os
import random

import numpy as np
import pytest
from scipy import stats

import symbolic_ibf as ibf

from .brute_force import rule

MEANS = ("free", "point", "below")
SPREADS = ("free", "point", "below")


def null_model(mean, spread, a, b, prior):
    bounds = [bound for kind, bound in ((mean, f"m <= {a}"), (spread, f"s <= {b}")) if kind == "below"]
    text = f"Normal({a if mean == 'point' else 'm'}, {b if spread == 'point' else 's'})"
    if spread == "point":
        prior = None if mean == "point" else "1"
    return ibf.Model(text, prior=prior, where=", ".join(bounds) or None)


def marginal(mean, spread, a, b, power, centre, gap):
    """Of two observations, given as their mean and their distance, which are independent."""
    if spread == "point":
        s, weights = np.array([b]), np.ones(1)
    else:
        logs, weights = rule(np.linspace(-22, np.log(b) if spread == "below" else 22, 100))
        s = np.exp(logs)
        weights = weights * s ** (1 - power)
    of_centre = {
        "free": lambda *_: np.ones((centre.size, s.size)),
        "point": stats.norm.pdf,
        "below": stats.norm.cdf,
    }
    centres = of_centre[mean](a, centre[:, None], s / np.sqrt(2))
    return (centres * weights) @ stats.norm.pdf(gap, 0, np.sqrt(2) * s[:, None])


@pytest.mark.parametrize("seed", range(int(os.environ.get("IBF_RANDOM_PROBLEMS", "20")) // 10))
def test_random_normal_problem(seed):
    draw = random.Random(seed)
    mean, spread = draw.choice([(m, s) for m in MEANS for s in SPREADS if (m, s) != ("free", "free")])
    a, b, power = draw.choice((-1.5, 0, 0.5)), draw.choice((0.8, 1, 2)), draw.choice((1, 2))
    m, s = round(a + draw.uniform(-0.7, 0.7), 2), round(b * draw.uniform(0.6, 1.3), 2)
    prior = f"s^(-{power})"
    problem = ibf.Problem(null_model(mean, spread, a, b, prior), ibf.Model("Normal(m, s)", prior=prior))
    derived = ibf.derive(problem, time_limit=90)
    assert (derived.k, derived.nested, derived.timed_out) == (2, True, False)

    near = np.geomspace(1e-6, 7, 40)
    centre, by_centre = rule(a + s * np.concatenate([-near[::-1], near]))
    gap, by_gap = rule(s * np.geomspace(1e-8, 9, 60))
    weights = np.outer(
        by_centre * stats.norm.pdf(centre, m, s / np.sqrt(2)),
        by_gap * stats.halfnorm.pdf(gap, 0, np.sqrt(2) * s),
    )
    m0, m1 = (marginal(*kinds, a, b, power, centre, gap) for kinds in ((mean, spread), ("free", "free")))
    expected = {
        "arithmetic": (weights * m0 / m1).sum(),
        "geometric": np.exp((weights * np.log(m0 / m1)).sum()),
    }
    for average, H in expected.items():
        assert derived.solution[average].status == "exists"
        ours = derived[f"H1.{average}"].evaluate({"m": str(m), "s": str(s)}, digits=6)
        assert float(ours) == pytest.approx(H, rel=1e-4), average
