import json
import re
import runpy
import subprocess

import numpy as np
import pytest
import sympy as sp

import symbolic_ibf as ibf


@pytest.fixture(scope="module")
def example():
    return ibf.derive("paper-example-2")


def test_every_exported_name_exists():
    assert all(getattr(ibf, name).__name__ == name for name in ibf.__all__)


def test_quantities_are_found_by_name(example):
    assert (example.k, example.nested, example.solution["arithmetic"].status) == (2, True, "exists")
    assert list(example)[:3] == ["m0", "m1", "B01"]
    limit = example["H1.arithmetic"]
    assert limit.form == "closed"
    assert float(limit.evaluate({"mu": 0, "sigma": 2})) == pytest.approx(np.pi**-1.5)
    assert limit.to_numpy()(np.array([0.0, 1.0]), 1.0) == pytest.approx([0.359174, 0.193264], abs=1e-6)
    assert json.loads(example.to_json())["quantities"]["H1.arithmetic"]["latex"] == limit.latex
    with pytest.raises(ibf.InputError, match=r"did you mean H1\.arithmetic"):
        example["H1.arithmetc"]


def test_models_may_be_sympy_expressions_with_assumptions():
    x, a = sp.Symbol("x", positive=True), sp.Symbol("a", positive=True)
    problem = ibf.Problem(ibf.Model(density=sp.exp(-x)), ibf.Model(density=a * sp.exp(-a * x), prior=1 / a))
    assert float(ibf.evaluate(problem, "H1.arithmetic", {a: 3}).value) == pytest.approx(3 / 16)


def test_the_report_gives_the_reading_then_the_result_then_the_working(example):
    text = example.render("text")
    parts = [
        "starting prior",
        "minimal training size is k = 2",
        "Dawson's function",
        "Derivation",
        "agrees to",
    ]
    places = [" ".join(text.split()).index(part) for part in parts]
    assert places == sorted(places)
    assert "Derivation" not in repr(example)


def test_the_page_is_self_contained(example, tmp_path):
    example.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 3
    assert "<script" not in page
    assert page.count("<math") > 30


@pytest.mark.needs("pdflatex", "pdftotext")
def test_the_body_and_one_formula_go_into_a_paper(example, tmp_path, pdf_text):
    example.save(tmp_path / "my section.tex", body=True)
    example["H1.arithmetic"].save(tmp_path / "h.tex", body=True)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx,array,booktabs,longtable}"
        r"\begin{document}Mine: $H = \input{h}$. \input{my section}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0
    assert not re.search(rb"Overfull \\hbox \(\d\d", done.stdout)
    text = pdf_text(tmp_path / "paper.pdf")
    assert "Mine: H =" in text
    assert "Figure 3" in text


def test_the_exported_prior_is_the_derived_one(example, tmp_path):
    example.save(tmp_path / "prior.py")
    module = runpy.run_path(str(tmp_path / "prior.py"))
    mu, sigma = [0, 1.5, -1e6], [1, 2, 0.01]
    for average in ("arithmetic", "geometric"):
        exact = [
            example[f"pi1.{average}"].evaluate({"mu": m, "sigma": s}) for m, s in zip(mu, sigma, strict=True)
        ]
        assert np.exp(module[f"log_pi1_{average}"](mu, sigma)) == pytest.approx(
            list(map(float, exact)), rel=1e-9
        )


def test_a_projection_gives_its_coordinates_and_the_divergence():
    found = ibf.project("Laplace(0, b)", onto="Normal(mu, sigma)")
    assert (found["mu"].expr, float(found["sigma"].evaluate({"b": 3}))) == (0, pytest.approx(18**0.5))
    assert float(found.divergence.evaluate({"b": 3})) == pytest.approx((np.log(np.pi) - 1) / 2)
    assert "The least divergence" in found.render("markdown")


@pytest.mark.parametrize(
    ("family", "values"),
    [
        ("Bernoulli({})", "x = 0, 1."),
        ("Binomial(7, {})", r"x = 0, 1, \dots, 7."),
        ("Geometric({})", r"x = 0, 1, \dots."),
    ],
)
def test_the_support_of_a_mass_function_is_listed(family, values):
    problem = ibf.Problem(ibf.Model(family.format("1/2")), ibf.Model(family.format("p"), prior="flat"))
    assert values in ibf.derive(problem, check=False).render("latex")
