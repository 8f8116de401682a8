import subprocess
from itertools import pairwise

import pytest
import sympy as sp

from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.report.figures import picture
from symbolic_ibf.report.layout import LINE, fitted
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.syntax import parse_formula

x, a = symbol("x"), symbol("a")
LONG_SUM = sp.Add(*(sp.log(a + j) * x**j for j in range(1, 13)))
FIRST, SECOND = (sp.Add(*(sp.atan(a + j) * x**j for j in range(start, start + 3))) for start in (1, 5))
LONG_FRACTION = sp.sqrt(FIRST) * sp.log(SECOND) / (1 + FIRST * SECOND)


def test_a_short_formula_is_left_alone():
    assert [display.latex for display in fitted(Tex("H = ", x / a))] == [r"H = \frac{x}{a}"]


def test_a_long_sum_is_broken_between_its_terms_and_loses_none():
    (display,) = fitted(Tex("H = ", LONG_SUM))
    assert display.width <= LINE
    joined = display.latex.removeprefix(r"\begin{aligned} &H = ").removesuffix(r"\end{aligned}")
    assert parse_formula("$" + joined.replace(r"\\ &\quad {}", "") + "$") == LONG_SUM


def test_parts_of_a_long_fraction_are_named_and_give_it_back():
    whole, *definitions = fitted(Tex("H = ", LONG_FRACTION))
    assert max(display.width for display in (whole, *definitions)) <= LINE
    formula = parse_formula(f"${whole.latex.removeprefix('H = ').rstrip(',')}$")
    for definition in definitions:
        name, value = definition.latex.rstrip(",").removeprefix(r"\text{where}\quad ").split(" = ")
        formula = formula.subs(parse_formula(f"${name}$"), parse_formula(f"${value}$"))
    assert formula == LONG_FRACTION


def test_a_named_part_of_an_integrand_keeps_its_variable():
    whole, definition, *_ = fitted(Tex("H = ", sp.Integral(LONG_FRACTION, (x, 0, 1))))
    assert "G_1(x)" in whole.latex
    assert "(x) = " in definition.latex


@pytest.mark.needs("pdflatex")
def test_estimated_widths_agree_with_tex(tmp_path):
    formulas = [LONG_SUM, LONG_FRACTION, sp.Integral(sp.exp(-((x - a) ** 2) / 2) * FIRST, (x, -sp.oo, a))]
    displays = [display for formula in formulas for display in fitted(Tex("H = ", formula))]
    boxes = "".join(rf"\sbox0{{$\displaystyle {d.latex}$}}\typeout{{WIDTH \the\wd0}}" for d in displays)
    source = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{boxes}\end{{document}}"
    (tmp_path / "w.tex").write_text(source)
    log = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "w"], cwd=tmp_path, capture_output=True, text=True
    )
    ems = [float(line[6:-2]) / 10 for line in log.stdout.splitlines() if line.startswith("WIDTH ")]
    assert [display.width for display in displays] == pytest.approx(ems, rel=0.2)


def test_a_line_is_not_broken_between_the_bars_of_an_absolute_value():
    (display,) = fitted(Tex("H = ", sp.Add(*(x**j * sp.Abs(a - x - j) for j in range(1, 13)))))
    rows = display.latex.split(r"\\")
    assert len(rows) > 1
    assert [row.count("|") % 2 for row in rows] == [0] * len(rows)


@pytest.mark.parametrize(
    "formula",
    [
        sp.Add(*(j * x**j for j in range(1, 60))) / (1 + a),
        sp.Mul(*(x + j for j in range(30))),
        sp.Mul(*(symbol(f"a{j}") for j in range(70))),
        (10**300 + 7) * x + sp.Rational(10**200 + 1, 10**100),
    ],
)
def test_any_long_formula_fits_without_shrinking(formula):
    assert all(display.width <= LINE for display in fitted(Tex("H = ", formula)))


def test_a_long_number_is_given_by_its_first_digits():
    assert Tex(sp.Integer(123456789 * 10**40 + 7)).latex == r"(1.2345678\ldots \times 10^{48})"


@pytest.mark.parametrize("ends", [(0, 0.002), (249_990, 250_010), (1e-8, 9e-8), (1e8, 1e8 + 4)])
def test_tick_labels_do_not_overlap(ends):
    figures = []

    def draw(figure):
        figures.append(figure)
        figure.subplots(1, 3)[1].set_xlim(*ends)

    picture(draw, "svg")
    boxes = [label.get_window_extent() for label in figures[0].axes[1].get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
