"""The bundled problems against reference values that were found by two other routes."""

import json
from pathlib import Path

import mpmath
import pytest

REFERENCE = json.loads((Path(__file__).parent / "reference.json").read_text(encoding="utf-8"))


def assert_value(quantity, at, wanted, digits):
    found = quantity.evaluate(at, digits=digits + 1)
    if wanted == "undefined":
        assert mpmath.isnan(found), (quantity.name, at)
    else:
        assert float(found) == pytest.approx(float(wanted), rel=10.0 ** (1 - digits), abs=0), (
            quantity.name,
            at,
        )


@pytest.mark.parametrize("name", REFERENCE)
def test_a_bundled_problem(bundled, name):
    deriver, wanted = bundled(name), REFERENCE[name]
    assert (deriver.training.k, deriver.problem.nesting.nested) == (wanted["k"], wanted["nested"])
    assert {average: deriver.solution(average).status for average in wanted["solution"]} == wanted["solution"]
    for key, reference in wanted["quantities"].items():
        quantity = deriver.quantity(key)
        assert quantity.form in {reference["form"], "closed" if reference["form"] == "numeric" else None}, key
        closed = quantity.form != "numeric"
        for point in reference["values"][: None if closed else 1]:
            assert_value(quantity, point["at"], point["value"], 13 if closed else 7)
    for average, ratios in wanted["prior_ratios"].items():
        pi0, pi1 = (deriver.quantity(f"{pi}.{average}") for pi in ("pi0", "pi1"))
        for ratio in ratios[-1:]:
            found = pi1.evaluate(ratio["pi1"], digits=8) / pi0.evaluate(ratio["pi0"], digits=8)
            assert float(found) == pytest.approx(float(ratio["ratio"]), rel=1e-6)
