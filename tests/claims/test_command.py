import json

import pytest

import symbolic_ibf
from symbolic_ibf.claims import Judge
from symbolic_ibf.core.deadline import TimeLimitError

TRUE = {"label": "Square", "left": "(x + 1)^2", "right": "x^2 + 2*x + 1"}
DOUBLED = {
    "label": r"50% <script> \input{x}",
    "problem": "normal-mean-jeffreys",
    "quantity": "B01",
    "formula": r"$\frac{(x_1-x_2)^2}{\sqrt{\pi}(x_1^2+x_2^2)}$",
}


def test_json_and_the_exit_status(ibf, claims_file):
    done = ibf("verify", claims_file(TRUE, DOUBLED), "--json")
    true, false = json.loads(done.stdout)["claims"]
    assert done.exit_code == 1
    assert (true["label"], true["verdict"], "factor" in true) == ("Square", "true", False)
    assert (false["verdict"], false["factor"]) == ("false", 2)
    assert false["read_as"]["right"] == "(x1 - x2)^2/(sqrt(pi)*(x1^2 + x2^2))"
    assert ibf("verify", claims_file(TRUE, DOUBLED | {"expect": "false"})).exit_code == 0


def test_the_summary_shows_the_reading_the_counterexample_and_the_right_formula(ibf, claims_file):
    words = " ".join(ibf("verify", claims_file(DOUBLED)).stdout.split())
    assert "B01 = (x1 - x2)^2/(sqrt(pi)*(x1^2 + x2^2))" in words
    assert "the derived value is" in words
    assert "off by a factor of 2" in words
    assert "B01 = (x1 - x2)^2/(2*sqrt(pi)*(x1^2 + x2^2))" in words


def test_a_label_stays_text(claims_file):
    result = symbolic_ibf.verify(claims_file(TRUE, DOUBLED))
    assert result[DOUBLED["label"]].factor == 2
    assert "<script>" not in result.render("html")
    assert r"\input" not in result.render("latex")


def test_a_problem_is_found_beside_its_claims(ibf, claims_file, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'constants = "mu_0"\n[M0]\nmodel = "Normal(mu_0, 1)"\n[M1]\nmodel = "Normal(mu, 1)"\nprior = "1"\n'
    )
    claim = {"problem": "mine.toml", "quantity": "B01", "formula": r"$e^{-(x - \mu_0)^2/2}/\sqrt{2\pi}$"}
    assert ibf("verify", claims_file(claim)).exit_code == 0


@pytest.mark.parametrize(
    ("claim", "says"),
    [
        ({"left": "x"}, "claim 2: 'right' is missing"),
        ({"left": "x", "rigth": "x"}, "did you mean 'right'"),
        ({"left": "x", "right": r"$1/2\sigma$"}, "claim 2: right: a/bc has two readings"),
        ({"left": "x", "right": "x", "formula": "x"}, "formula: this key does not go"),
        ({"left": "x", "right": "x", "error": "o(1)"}, "error: this key does not go"),
        ({"left": "x", "right": "x", "where": "x > 1, x < 0"}, "where: no value"),
        ({"left": "x", "right": "x", "grows": "n"}, "grows: the formulas do not hold n"),
        ({"left": "x", "right": "x", "expect": "maybe"}, "expect"),
        ({"left": "x", "right": "x", "setting": "s"}, "no [setting.s]"),
        ({"quantity": "B01", "formula": "1"}, "quantity: this needs a problem"),
        ({"problem": "paper-exampel-1", "solvable": True}, "did you mean paper-example-1"),
        ({"problem": "paper-example-1", "quantity": "H2", "formula": "1"}, "no quantity H2"),
        ({"problem": "paper-example-1", "quantity": "B01", "formula": "mu"}, "has no symbol mu"),
        (
            {"problem": "paper-example-1", "quantity": "B01", "formula": "mu", "where": "mu > 0"},
            "no symbol mu",
        ),
        ({"problem": "paper-example-2", "pi0": "mu", "pi1": "1"}, "pi0: mu is not a parameter of M0"),
        ({"problem": "paper-example-2", "quantity": "P0.sigma", "simulate": {"mu": 1}}, "mu, sigma"),
    ],
)
def test_bad_claims_are_bad_input(ibf, claims_file, claim, says):
    done = ibf("verify", claims_file(TRUE, claim))
    assert done.exit_code == 2
    assert says in done.stderr


def test_at_the_time_limit_the_verdicts_so_far_are_reported(ibf, claims_file, monkeypatch):
    judged = Judge.finding

    def finding(self, claim):
        if claim.problem:
            raise TimeLimitError
        return judged(self, claim)

    monkeypatch.setattr(Judge, "finding", finding)
    done = ibf("verify", claims_file(TRUE, DOUBLED), "--json")
    assert done.exit_code == 3
    assert [claim["verdict"] for claim in json.loads(done.stdout)["claims"]] == ["true", "undecided"]
