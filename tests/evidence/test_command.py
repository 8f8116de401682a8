import json

import pytest

from symbolic_ibf import TimeLimitError, compare

WAITS = [0.21, 1.3, 0.05, 0.44, 0.9, 0.17, 0.62, 0.3]
RATE = ("exponential-rate", "--set", "lambda0=1")


@pytest.fixture
def waits(tmp_path):
    path = tmp_path / "waits.csv"
    path.write_text("id,<b>wait_%\n" + "".join(f"{i},{wait}\n" for i, wait in enumerate(WAITS)))
    return path, "--column", "<b>wait_%"


@pytest.fixture(scope="module")
def comparison():
    return compare("exponential-rate", {"<b>wait_%": WAITS}, constants={"lambda0": 1})


def test_json(ibf, waits, comparison):
    found = json.loads(ibf("compare", *RATE, *waits, "--prior-odds", "3", "--json").stdout)
    assert (found["n"], found["k"], found["training"]["total"], found["training"]["used"]) == (8, 1, 8, 8)
    assert found["log_B10"] == comparison.log_B10
    odds = 3 * found["B10"]["arithmetic"]
    assert found["posterior_M1"]["arithmetic"] == pytest.approx(odds / (1 + odds))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (RATE[:1], "--set lambda0"),
        ((*RATE, "--prior-odds", "0"), "prior odds: expected a positive number"),
        ((*RATE, "--max-training", "0"), "max training"),
        ((*RATE, "--seed", "-1"), "seed"),
        ((*RATE, "--u", "lambda"), "lambda"),
    ],
)
def test_bad_options(ibf, waits, words, cause):
    done = ibf("compare", *words, *waits)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_the_data_are_never_overwritten(ibf, tmp_path):
    path = tmp_path / "waits.txt"
    path.write_text("1.5\n0.2\n")
    assert ibf("compare", *RATE, path, "-o", path).exit_code == 2
    assert path.read_text() == "1.5\n0.2\n"


def test_the_time_limit_leaves_the_factors_found_so_far(ibf, waits, monkeypatch):
    def endless(*_):
        raise TimeLimitError("the time limit ran out")

    monkeypatch.setattr("symbolic_ibf.evidence.factors.training_samples", endless)
    done = ibf("compare", *RATE, *waits)
    assert done.exit_code == 3
    assert "fractional " in done.stdout
    assert "intrinsic prior factor: the time limit ran out" in " ".join(done.stdout.split())


def test_the_html_report_has_its_figures_and_keeps_names_as_text(comparison):
    page = comparison.render("html")
    assert page.count("<figure") == 3
    assert "uncorrected (arbitrary)" in page
    assert "&lt;b&gt;wait_%" in page


def test_markdown_refers_to_its_figures(comparison, tmp_path):
    comparison.save(tmp_path / "report.md")
    figures = sorted(path.name for path in tmp_path.glob("*.svg"))
    assert figures == ["report-growth.svg", "report-sensitivity.svg", "report-spread.svg"]
    assert all(name in (tmp_path / "report.md").read_text("utf-8") for name in figures)


@pytest.mark.needs("latexmk", "pdftotext")
def test_the_pdf_compiles(comparison, tmp_path, pdf_text):
    comparison.save(tmp_path / "report.pdf")
    assert "Marginals of the whole sample" in pdf_text(tmp_path / "report.pdf")
