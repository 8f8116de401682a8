"""Files in each released format must keep opening, whole. Add to these folders, but never edit them."""

import json
from pathlib import Path

import symbolic_ibf

FORMAT_1 = Path(__file__).with_name("format_1")


def test_problem_files():
    continuous, counts = (symbolic_ibf.load(FORMAT_1 / name) for name in ("continuous.toml", "counts.toml"))
    assert (continuous.title, continuous.training_size) == ("Every key of a continuous problem", 2)
    assert (continuous.observation.name, [c.name for c in continuous.constants]) == ("y", ["lambda0"])
    assert continuous.M0.prior == continuous.M1.prior
    assert counts.M1.discrete
    assert [s.name for s in (*counts.covariates, *counts.M1.parameters)] == ["dose", "a", "b"]


def test_claims_files(ibf):
    done = ibf("verify", FORMAT_1 / "claims.toml", "--json")
    assert [claim["verdict"] for claim in json.loads(done.stdout)["claims"]] == ["false", *["true"] * 8]
    assert done.exit_code == 0
