import pytest
import sympy as sp

from symbolic_ibf.syntax import as_written, parse_formula, to_latex, to_text


@pytest.mark.parametrize("text", ["101*(19/20)^100", "x/factorial(240)", "3*7^50", "x/2^200", "3/10^40"])
def test_a_long_number_is_printed_by_its_powers_and_factorials(text):
    assert to_text(parse_formula(text)) == text


@pytest.mark.parametrize("text", ["n*x/n", "exp(log(x)/3)", "binomial(10, 3)", "x - x", "sqrt(x^2)"])
def test_a_formula_can_be_shown_as_it_was_written(text):
    assert to_text(as_written(text)) == text


def test_numbered_symbols_come_in_order():
    assert to_text(parse_formula("x10 + x2 + x1*x11*x3")) == "x1*x3*x11 + x2 + x10"


@pytest.mark.parametrize("printer", [to_text, to_latex])
def test_a_number_of_any_length_is_printed(printer):
    assert printer(sp.Integer(10**7000 + 1)) == "1" + "0" * 6999 + "1"


@pytest.mark.parametrize("printer", [to_text, to_latex])
def test_a_decimal_of_any_length_is_printed(printer):
    assert printer(1 + sp.Rational(1, 10**7000)) == "1." + "0" * 6999 + "1"


def test_bounds_that_meet_are_printed_as_an_equation():
    t = parse_formula("t")
    assert to_text(sp.And(t >= 2, t <= 2)) == "t = 2"
