"""The raw integrals of the bundled problems, as a user would type them."""

import json
from pathlib import Path

import pytest
import sympy as sp

import symbolic_ibf as ibf

ROWS = json.loads(Path(__file__).with_name("integrals.json").read_text())


@pytest.mark.parametrize("row", [row for row in ROWS if row["closed"]], ids=lambda row: row["id"])
def test_known_closed_form(row):
    names = {*row["at"], *(limit[0] for limit in row["over"])}
    symbols = {name: sp.Symbol(name, positive=True if name in row["positive"] else None) for name in names}
    integrand, limits, where = sp.sympify([row["integrand"], row["over"], row.get("assume", [])], symbols)
    found = (ibf.summation if row["sum"] else ibf.integrate)(integrand, *limits, where=where, check=False)
    assert found.form == "closed"
    at = {argument.name: row["at"][argument.name] for argument in found.arguments}
    assert float(found.evaluate(at)) == pytest.approx(float(row["value"]), rel=1e-12)
