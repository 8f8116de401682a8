import json
import math
import os
import re
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from symbolic_ibf.cli import progress
from symbolic_ibf.core.deadline import TimeLimitError
from symbolic_ibf.intrinsic import deriver

COMMAND = [sys.executable, "-m", "symbolic_ibf"]
QUICK = "exponential-rate"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stalled(monkeypatch):
    """The derivation never gets past the training-sample factor."""

    def stall(*arguments, **options):
        while True:
            time.sleep(0.01)

    monkeypatch.setattr(deriver, "mean_of", stall)


def test_help_imports_no_mathematics():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "derive" in done.stdout
    assert not {"sympy", "numpy", "jinja2"} & {
        line.split("|")[-1].strip() for line in done.stderr.splitlines()
    }


def test_json_is_all_that_is_printed(ibf):
    done = ibf("derive", "paper-example-3", "--json", "-o", "report.txt")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["k"], found["nested"]) == (0, 1, False)
    assert found["quantities"]["H0.arithmetic"]["form"] == "infinite"
    assert found["solution"]["geometric"]["status"] == "none"
    report = Path("report.txt").read_text("utf-8")
    assert all(words in report for words in ("have no solution", "0.2917812087", "3.427225504"))


def test_eval_gives_the_digits_asked_for(ibf):
    at = ["--at", "λ=1/2", "--at", "lambda0 = 1"]
    done = ibf("eval", QUICK, "H1.arithmetic", *at, "--digits", 30, "--json")
    assert json.loads(done.stdout)["value"] == "0." + "2" * 30
    assert ibf("eval", QUICK, "H1.arithmetic", *at).stdout.split()[-1] == "0." + "2" * 15


def test_eval_takes_the_relative_prior(ibf):
    done = ibf(
        "eval", "paper-example-1", "pi1.arithmetic", "--at=theta=1", "--u=1/Phi(-theta/sqrt(2))", "--json"
    )
    assert float(json.loads(done.stdout)["value"]) == pytest.approx(math.erfc(0.5))


def test_project_takes_a_typed_density(ibf):
    done = ibf("project", "2*x", "--support", "0 < x < 1", "--onto", "Exponential(mean=m)", "--json")
    assert json.loads(done.stdout)["coordinates"]["m"]["formula"] == "2/3"


def test_one_formula_is_written_bare(ibf):
    ibf("derive", "paper-example-2", "--formula", "P0.sigma", "-o", "p.tex")
    assert Path("p.tex").read_text() == "\\sqrt{\\mu^2 + \\sigma^2}%\n"


def test_an_example_is_listed_copied_and_never_overwritten(ibf):
    assert json.loads(ibf("examples", "--json").stdout)[QUICK]["kind"] == "problem"
    assert QUICK in ibf("examples").stdout
    assert ibf("examples", QUICK).exit_code == 0
    assert "[M1]" in Path(f"{QUICK}.toml").read_text()
    assert ibf("examples", QUICK).exit_code == 2


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["derive", "paper-exampel-2"], "did you mean paper-example-2"),
        (["derive", QUICK, "-o", "report.docx"], "must end in one of"),
        (["derive", QUICK, "-o", "missing/report.md"], "there is no folder"),
        (["derive", QUICK, "--time-limit", "nan"], "positive number"),
        (["derive", "paper-example-3", "-o", "prior.R"], "no intrinsic prior"),
        (["eval", QUICK, "H2"], "there is no quantity"),
        (["eval", QUICK, "H1.arithmetic", "--at", "lambda=1,5"], "NAME=VALUE"),
        (["eval", QUICK, "H1.arithmetic", "--at", "lambda=1"], "lambda0"),
        (["eval", QUICK, "H1.arithmetic", "--at", "lambda=-1,lambda0=1"], "outside"),
        (["examples", "nothing"], "no such example"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(ibf, words, says):
    done = ibf(*words)
    assert done.exit_code == 2
    assert says in done.stderr
    assert os.listdir() == []


def test_the_problem_file_is_not_overwritten(ibf):
    ibf("examples", QUICK)
    source = Path(f"{QUICK}.toml").rename("problem.txt")
    before = source.read_text()
    for words in (["derive", source], ["derive", source, "--formula", "B01"]):
        assert ibf(*words, "-o", source).exit_code == 2
    assert source.read_text() == before


def test_a_title_stays_a_comment_in_exported_code(ibf):
    Path("p.toml").write_text(
        "title = '''coding: nonsense \\u2028 é \\\nraise SystemExit'''\n"
        '[M0]\nmodel = "Exponential(rate=1)"\n[M1]\nmodel = "Exponential(rate=np)"\nprior = "1/np"\n',
        "utf-8",
    )
    assert ibf("derive", "p.toml", "-o", "prior.py").exit_code == 0
    assert runpy.run_path("prior.py")["log_prior"](3) == pytest.approx(math.log(1 / 16))


def test_without_tex_the_source_is_left_but_replaces_nothing(ibf, monkeypatch):
    monkeypatch.setenv("PATH", "")
    done = ibf("derive", QUICK, "-o", "report.pdf")
    assert done.exit_code == 2
    assert "needs latexmk" in done.stderr
    assert Path("report.tex").read_text().startswith(r"\documentclass")
    Path("report.tex").write_text("mine")
    assert ibf("derive", QUICK, "-o", "report.pdf").exit_code == 2
    assert Path("report.tex").read_text() == "mine"


def test_at_the_time_limit_what_was_derived_is_reported(ibf, stalled, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.1)
    ibf("eval", QUICK, "m0")  # so that no import falls within the limit
    done = ibf("derive", QUICK, "--time-limit", 3, "--json", "-o", "report.md")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["timed_out"], list(found["quantities"])) == (3, True, ["m0", "m1", "B01"])
    assert "The time limit ran out" in Path("report.md").read_text("utf-8")
    assert "s] deriving H1.arithmetic" in done.stderr


def test_figures_that_pass_the_time_limit_are_left_out(ibf, monkeypatch):
    def endless(draw, kind):
        while True:
            time.sleep(0.01)

    monkeypatch.setattr("symbolic_ibf.report.document.picture", endless)
    ibf("derive", QUICK)  # so that no import falls within the limit
    done = ibf("derive", QUICK, "--time-limit", 3, "-o", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert (done.exit_code, "<h2>Checks</h2>" in page, "<figure>" in page) == (3, True, False)
    assert "figures may be missing" in done.stderr


def test_eval_at_the_time_limit_prints_no_value(ibf, stalled):
    done = ibf("eval", QUICK, "H1.arithmetic", "--time-limit", 0.2)
    assert (done.exit_code, done.stdout) == (3, "")


def test_a_fault_of_our_own_is_not_taken_for_a_verdict(ibf, monkeypatch):
    monkeypatch.delenv("IBF_TRACEBACK")
    monkeypatch.setattr(deriver, "find_training", lambda *arguments, **options: 1 / 0)
    done = ibf("derive", QUICK)
    assert (done.exit_code, done.stdout) == (70, "")
    assert "ZeroDivisionError" in done.stderr


@pytest.mark.needs("latexmk", "ps")
@pytest.mark.skipif(os.name == "nt", reason="the stand-in for TeX is a shell script")
def test_an_interruption_leaves_no_process_and_no_file(tmp_path):
    tools, scratch, mark = tmp_path / "bin", tmp_path / "scratch", tmp_path / "bin" / "pid"
    tools.mkdir(), scratch.mkdir()
    (tools / "pdflatex").write_text(
        f'#!/bin/sh\necho $$ > "{mark}.new"\nmv "{mark}.new" "{mark}"\nexec sleep 100\n'
    )
    (tools / "pdflatex").chmod(0o755)
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(scratch)}
    words = [*COMMAND, "derive", QUICK, "--formula", "m0", "-o", "r.pdf"]
    with subprocess.Popen(
        words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        while not mark.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.communicate()[1].endswith(b"ibf: interrupted\n")
    assert (process.returncode, sorted(os.listdir()), os.listdir(scratch)) == (130, ["bin", "scratch"], [])
    state = subprocess.run(["ps", "-o", "stat=", "-p", mark.read_text().strip()], capture_output=True).stdout
    assert state.strip()[:1] in (b"", b"Z")  # an orphan that has ended may still wait to be collected


@pytest.mark.needs("latexmk", "pdftotext")
def test_the_same_input_gives_the_same_bytes(tmp_path, pdf_text):
    runs = []
    for seed in "12":
        (folder := tmp_path / seed).mkdir()
        outputs = [f"-oreport.{suffix}" for suffix in ("pdf", "html", "json", "py", "R")]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(
            [*COMMAND, "derive", "paper-example-1", *outputs], cwd=folder, env=environment, check=True
        )
        runs.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert [name for name in runs[0] if runs[0][name] != runs[1][name]] == []
    assert "Figure 3" in pdf_text(tmp_path / "1" / "report.pdf")


def test_version(ibf):
    assert re.fullmatch(r"ibf \d+\.\d+\S*\n", ibf("--version").stdout)


def test_the_summary_suggests_a_weak_bound_and_keeps_to_the_time_limit(ibf, monkeypatch):
    Path("open.toml").write_text(
        '[M0]\nmodel = "Exponential(rate=2)"\n[M1]\nmodel = "Exponential(rate=r)"\n'
        'prior = "1/r"\nwhere = "r > 2"'
    )

    def out_of_time(expr):
        raise TimeLimitError

    monkeypatch.setattr("symbolic_ibf.report.derivation.rounded", out_of_time)
    done = ibf("derive", "open.toml")
    assert (done.exit_code, "r >= 2" in done.stdout, "pi1^A(r) =" in done.stdout) == (3, True, True)
