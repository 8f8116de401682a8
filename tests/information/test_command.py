import json
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
NORMAL = CASES / "normal_mean.toml"


def test_the_summary_says_what_was_read_and_tested(ibf):
    done = ibf("criteria", NORMAL, CASES / "normal_mean.csv")
    words = " ".join(done.stdout.split())
    assert done.exit_code == 0
    for phrase in ("20 rows of", "mu = 0", "PBIC 73.849 71.897", "codelength sample size is 5"):
        assert phrase in words


@pytest.mark.parametrize("command", ["criteria", "compare"])
def test_data_named_from_the_home_folder_are_not_overwritten(ibf, command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    data = tmp_path / "data.txt"
    data.write_text("1.5\n0.25\n")
    done = ibf(command, "exponential-rate", "~/data.txt", "--set", "lambda0=1", "-o", data)
    assert (done.exit_code, data.read_text()) == (2, "1.5\n0.25\n")
    assert "is an input" in done.stderr


def test_a_name_may_begin_with_a_tilde(ibf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CASES / "normal_mean.csv", "~copy.csv")
    assert ibf("criteria", NORMAL, "~copy.csv", "-o", "~copy.json").exit_code == 0
    assert json.loads(Path("~copy.json").read_text())["n"] == 20


def test_options_reach_the_result_and_notes_go_to_standard_error(ibf, tmp_path):
    (tmp_path / "p.toml").write_text(
        'constants = "c"\n[M0]\nmodel = "Normal(c, 1)"\n[M1]\nmodel = "Normal(mu, 1)"'
    )
    (tmp_path / "d.csv").write_text("a;b\n1;2,5\n\n2;3,5\n3;6\n")
    options = "--column", "b", "--set", "c=2", "--distortion", "50", "--json"
    done = ibf("criteria", tmp_path / "p.toml", tmp_path / "d.csv", *options)
    found = json.loads(done.stdout)
    assert (found["tested"], found["M1"]["estimates"], found["codelength"]["size"]) == (
        {"mu": "2"},
        {"mu": 4},
        1,
    )
    assert "at row 3" in done.stderr


def test_the_data_file_is_never_overwritten(ibf, tmp_path):
    data = shutil.copy(CASES / "normal_mean.csv", tmp_path / "data.txt")
    assert ibf("criteria", NORMAL, data, "-o", data).exit_code == 2
    assert data.read_bytes() == (CASES / "normal_mean.csv").read_bytes()


def test_column_names_stay_text(ibf, tmp_path):
    (tmp_path / "d.csv").write_text("mass <script>_%\n1\n2\n4\n")
    ibf("criteria", NORMAL, tmp_path / "d.csv", "-o", tmp_path / "r.html", "-o", tmp_path / "r.md")
    assert "mass &lt;script&gt;_%" in (tmp_path / "r.html").read_text()
    assert (tmp_path / "r-distortion.svg").exists()


@pytest.mark.needs("latexmk", "pdftotext")
@pytest.mark.parametrize(
    ("data", "phrase"), [([], "reject a true null"), ([CASES / "simple_regression.csv"], "6.96753")]
)
def test_both_reports_compile(ibf, pdf_text, tmp_path, data, phrase):
    outputs = "-o", tmp_path / "r.pdf", "-o", tmp_path / "r.html"
    assert ibf("criteria", CASES / "simple_regression.toml", *data, *outputs).exit_code == 0
    assert phrase in pdf_text(tmp_path / "r.pdf")
