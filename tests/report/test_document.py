import html
import re

import pytest
import sympy as sp
from markdown_it import MarkdownIt

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.resources import TEMPLATES
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.report import prose
from symbolic_ibf.report.document import FORMATS, Report, render
from symbolic_ibf.report.escaping import escape_latex
from symbolic_ibf.report.notation import Tex, number
from symbolic_ibf.report.pdf import compile_pdf

AWKWARD = r"50% a_b \input{secret} <script>x</script> *c* [d](e) $f$ #1 & g|h ~^ {{ 7*7 }} `i`"
EVERYWHERE = """
{{ section(words) }}
Before {{ words }} and {{ "it's & " ~ strong(words) }} and {{ code(words) }}.

{{ items([words]) }}
{{ table([words, "n"], [[words, 1]], "pr") }}
"""


@pytest.fixture
def rendered(tmp_path, monkeypatch):
    monkeypatch.setattr(prose, "TEMPLATES", [tmp_path, TEMPLATES])

    def document(source, format, title="Title", **values):
        (tmp_path / "test.j2").write_text(source, "utf-8")
        return render(Report("test.j2", title, values), format)

    return document


def visible(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


def test_users_words_stay_text_in_html(rendered):
    page = rendered(EVERYWHERE, "html", AWKWARD, words=AWKWARD).text
    assert "<script" not in page
    assert visible(page).count(AWKWARD) == 9


def test_users_words_stay_text_in_markdown(rendered):
    source = rendered(EVERYWHERE, "markdown", AWKWARD, words=AWKWARD).text
    page = MarkdownIt().enable("table").render(source)
    assert "<script" not in page
    assert visible(page).count(AWKWARD) == 8


@pytest.mark.needs("latexmk", "pdftotext")
def test_users_words_stay_text_in_a_pdf(rendered, tmp_path, pdf_text):
    words = f"{AWKWARD} Dvořák Łódź ß σ²Ω ≤ 中"
    (tmp_path / "r.pdf").write_bytes(compile_pdf(rendered(EVERYWHERE, "latex", words, words=words)))
    text = pdf_text(tmp_path / "r.pdf")
    assert text.count(r"50% a_b \input{secret} <script>x</script>") >= 5
    assert "Dvořák Łódź ß σ" in text
    assert "[U+4E2D]" in text
    assert "it’s &" in text


def test_every_character_becomes_ascii_for_tex():
    assert escape_latex("".join(map(chr, range(0x20, 0x3000)))).isascii()


@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_start_no_paragraph_or_escape_code(rendered, format):
    assert "a b c d" in rendered("{{ words }}", format, words="a\n\nb\x1bc\x02d").text


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("latex", "100\\% of $H_1(\\mu) \\le 2$, so\n\\[ B_{01} = \\frac{1}{\\mu}. \\]"),
        ("markdown", "100% of $H_1(\\mu) \\le 2$, so\n\n$$\nB_{01} = \\frac{1}{\\mu}.\n$$"),
        ("text", "100% of H1(mu) <= 2, so\n    B01 = 1/mu"),
        ("html", "<mfrac><mn>1</mn><mi>μ</mi></mfrac>"),
    ],
)
def test_one_prose_serves_every_format(rendered, format, expected):
    source = "100% of $H_1({{ mu }})\n\\le 2$, so\n$$ B_{01} = {{ 1 / mu }}. $$"
    assert expected in rendered(source, format, mu=symbol("mu")).text


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_the_row_spacing_of_cases_is_for_tex_alone(rendered, format):
    x = symbol("x")
    cases = sp.Piecewise((sp.Integral(1 / (1 + x**2), (x, 0, 1)), x > 0), (0, True))
    assert "ex]" in rendered("$$ {{ cases }} $$", "latex", cases=cases).text
    assert "ex]" not in rendered("$$ {{ cases }} $$", format, cases=cases).text


def test_a_displayed_matrix_has_a_line_for_each_row_in_plain_text(rendered):
    page = rendered(r"$$ I = \begin{pmatrix} 1 & 0 \\ 0 & \mu \end{pmatrix}. $$", "text").text
    assert "    I = [1, 0;\n         0, mu]" in page


def test_bars_in_a_formula_do_not_split_a_markdown_table(rendered):
    source = rendered('{{ table(["a"], [[value]]) }}', "markdown", value=sp.Abs(symbol("x"))).text
    assert source.splitlines()[-1].count("|") == 2


def test_a_figure_that_cannot_be_computed_is_left_out_with_a_note(rendered, caplog):
    def draw(figure):
        raise NumericalError("no value")

    page = rendered('Words.\n{% call figure("f", draw) %}Caption{% endcall %}', "html", draw=draw).text
    assert "Words." in page
    assert "Caption" not in page
    assert "left out: no value" in caplog.text


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (Tex(r"\frac{\partial \ell}{\partial \mu}"), "(∂ l)/(∂ mu)"),
        (Tex(r"\pi_1^{\mathrm{A}}(\hat\theta) \ge \sqrt{n}"), "pi1^A(theta_hat) >= sqrt(n)"),
        (Tex(r"I^{*} = \begin{pmatrix} 1 & 0 \\ 0 & \mu \end{pmatrix}"), "I* = [1, 0; 0, mu]"),
        (number(-1.5e-9), "-1.5 × 10^-9"),
        (number(float("inf")), "oo"),
        (number(1234567), "1,234,567"),
    ],
)
def test_notation_reads_as_plain_text(formula, text):
    assert formula.text == text
