import math

import pytest
import sympy as sp

import symbolic_ibf as ibf

x, y, j = sp.symbols("x y j")


def test_the_result_is_in_the_callers_symbols_and_uses_their_assumptions():
    a = sp.Symbol("a", positive=True)
    found = ibf.integrate(x * sp.exp(-a * x), (x, 0, sp.oo))
    assert (found.form, found.expr, found.arguments) == ("closed", a**-2, (a,))
    assert found.evaluate({a: 4}) == 1 / 16
    with pytest.raises(ibf.InputError, match="outside"):
        found.evaluate({a: -1})


def test_without_an_assumption_divergence_is_part_of_the_answer():
    found = ibf.integrate(sp.exp(-y * x), (x, 0, math.inf))
    assert (found.expr.subs(y, 2), found.expr.subs(y, -2)) == (sp.S.Half, sp.oo)


def test_text_serves_as_well():
    found = ibf.integrate("x^(-p)*y", ("x", 0, 1), ("y", 0, "2"), where="p < 1")
    assert found.evaluate({"p": "0.5"}) == 4
    assert [check.status for check in found.checks] == ["passed"]
    assert ibf.integrate("x", ("x", 0, 1), check=False).checks == ()


def test_inner_limits_come_first():
    assert ibf.integrate(x, (x, 0, y), (y, 0, 1)).expr == sp.Rational(1, 6)


@pytest.mark.parametrize("end", [-3, 2])
def test_limits_in_either_order_mean_what_they_do_in_sympy(end):
    assert ibf.integrate(abs(x), (x, 1, end)).expr == (sp.Integer(end) * abs(end) - 1) / 2
    assert ibf.integrate(abs(x), (x, 1, y)).evaluate({y: end}) == (end * abs(end) - 1) / 2


def test_a_sum_up_to_a_symbol():
    n, rate = sp.Symbol("n", integer=True, positive=True), sp.Symbol("lambda", positive=True)
    assert ibf.summation(rate**j / sp.factorial(j), (j, 0, sp.oo)).expr == sp.exp(rate)
    assert ibf.summation(sp.binomial(n, j), (j, 0, n)).evaluate({n: 10}) == 1024


@pytest.mark.parametrize(
    ("arguments", "where", "says"),
    [
        ((x, x), None, "both ends"),
        ((x, (x + 1, 0, 1)), None, "not a variable"),
        ((x, (y, 0, 1), (x, 0, y)), None, "later variables"),
        ((x, (x, 0, 1)), "x > 0", "goes in its limits"),
        ((x * y, (x, 0, 1)), "y > 1, y < 0", "contradict"),
        ((x, (sp.Symbol("x", positive=True), 0, 1)), None, "two different symbols"),
    ],
)
def test_a_mistake_is_named(arguments, where, says):
    with pytest.raises(ibf.InputError, match=says):
        ibf.integrate(*arguments, where=where)


def test_a_formula_shows_itself_and_its_steps():
    found = ibf.integrate("x^2*exp(-x)", ("x", 0, "oo"))
    assert "integral(x^2*exp(-x), x, 0, oo) = 2" in repr(found)
    assert found.steps[0].rule in found.render("text")
    assert "<math" in found._repr_html_()


def test_a_complex_integrand_is_refused():
    x = sp.Symbol("x")
    with pytest.raises(ibf.InputError, match="must be real"):
        ibf.integrate(sp.exp(sp.I * x), (x, 0, 1))
