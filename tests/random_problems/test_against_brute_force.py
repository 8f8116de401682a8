"""Set IBF_RANDOM_PROBLEMS=300 for the full sweep."""

import os

import mpmath
import numpy as np
import pytest

import symbolic_ibf as ibf

from . import brute_force
from .problems import random_case

TOLERANCE = 1e-4  # of the brute force


def value(quantity, **at):
    return quantity.evaluate({name: repr(float(v)) for name, v in at.items()}, digits=8)


def log_of(number):
    return float(mpmath.log(number))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("IBF_RANDOM_PROBLEMS", "8"))))
def test_random_problem(seed):
    case = random_case(seed)
    derived, t = ibf.derive(case.problem(), time_limit=90), case.inside
    assert not derived.timed_out
    assert not [
        note for found in derived.quantities.values() for note in found.quantity.notes if "failed" in note
    ]
    assert derived.k == (0 if case.M0.is_proper and case.M1.is_proper else 1)

    law = case.M1.law(t)
    kinks = [
        0,
        1,
        *(float(end) for side in (case.M0, case.M1) for end in (side.low, side.high) if end is not None),
        t,
    ]
    x, weights = brute_force.observations(law, kinks)
    typical = law.ppf([0.3, 0.9])
    for name, side in (("m0", case.M0), ("m1", case.M1)):
        ours = [log_of(value(derived[name], x1=point)) for point in typical]
        assert ours == pytest.approx(brute_force.log_marginal(side, typical, case.unit), abs=TOLERANCE), name

    logs = brute_force.log_marginal(case.M0, x, case.unit) - brute_force.log_marginal(case.M1, x, case.unit)
    for average, terms in (("geometric", weights * logs), ("arithmetic", weights * np.exp(logs))):
        ours = value(derived[f"H1.{average}"], t=t)
        ours = log_of(ours) if average == "geometric" else float(ours)
        total = np.nansum(terms)
        if average == "arithmetic" and brute_force.has_pole(terms, weights):
            assert ours == np.inf
        elif brute_force.has_died_out(terms, law) or np.isinf(total):
            slack = TOLERANCE * (average == "geometric")
            assert ours == pytest.approx(total, rel=TOLERANCE, abs=slack), average
        elif average == "arithmetic":  # the grid ends before the tail does, so it gives only a lower bound
            assert ours >= total * (1 - TOLERANCE)

    if not case.M0.is_point and not mpmath.isnan(nearest := value(derived["P0.t"], t=t)):
        x, weights = brute_force.observations(law, [*kinks, float(nearest)])  # a median needs a fine grid
        expected = brute_force.projection(case.M0, x, weights, case.unit)
        assert float(nearest) == pytest.approx(expected, rel=TOLERANCE, abs=TOLERANCE * case.unit)
