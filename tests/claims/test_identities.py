"""Free claims: equations, inequalities, divergence, constants and limits."""

import mpmath
import pytest

from symbolic_ibf.claims import equality
from symbolic_ibf.syntax import parse_condition, parse_formula


@pytest.mark.parametrize(
    ("left", "right", "where", "verdict"),
    [
        ("Phi(x) + Phi(-x)", "1", None, "true"),
        ("Gamma(2*a)", "2^(2*a - 1)*Gamma(a)*Gamma(a + 1/2)/sqrt(pi)", "a > 0", "true"),
        ("sin(x)^2 + cos(x)^2 - 1", "0", None, "true"),
        ("sqrt(x^2)", "x", "x > 0", "true"),
        ("sqrt(x^2)", "x", None, "false"),
        ("atan(x) + atan(1/x)", "pi/2", None, "false"),
        ("log(x^2)", "2*log(x)", None, "false"),
        ("min(x, 10^6)", "x", None, "false"),
        ("asin(sin(x))", "x", "0 < x < 1.6", "false"),
        ("cases(1 if x > 2, 0 otherwise)", "cases(1 if x >= 2, 0 otherwise)", None, "false"),
        ("cases(1 if x > 2, 0 otherwise)", "cases(1 if x > 2.000001, 0 otherwise)", None, "false"),
        ("sign(x)", "x/abs(x)", None, "true"),
        ("x*y", "x^2", "x = y", "true"),
        ("integral(sqrt(1 - x)*log(1 - x), x, 0, 1)", "-4/9", None, "true"),
        ("integral(1/x, x, 0, 1)", "44.09", None, "false"),
        ("integral(1/x, x, 0, 1)", "oo", None, "true"),
        ("integral(exp(-(x - 116)^2/(2*3.81^2)), x, 0, oo)", "0", None, "false"),
        ("integral(x^(a - 1)*exp(-x), x, 0, oo)", "Gamma(a)", "a > 0", "true"),
        ("integral(x^(a - 1)*exp(-x), x, 0, oo)", "Gamma(a)", "a > -0.001", "false"),
        ("integral(x^(a - 1)*exp(-x), x, 0, oo)", "Gamma(a + 1)/max(a, 1e-30)", "a >= 0", "false"),
        ("integral(x^-x, x, 0, 1)", "sum(j^-j, j, 1, oo)", None, "true"),
        ("integral(exp(-x), x, 0, oo)*x", "x", "x < 0", "true"),
        ("sum(j, j, 1, n)", "n*(n + 1)/2", None, "true"),
        ("sum(binomial(n, j)*p^j*(1 - p)^(n - j), j, 0, n)", "1", "0 < p < 1", "true"),
        ("sum(q^j, j, 0, oo)", "1/(1 - q)", "q > 0", "false"),
    ],
)
def test_equations(finding, left, right, where, verdict):
    assert finding(left=left, right=right, **({"where": where} if where else {})).verdict == verdict


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("exp(pi*sqrt(163))", "262537412640768744"),
        ("pi", "3.14159265358979323846264338327950288419716939937510582097494459230781640628620899"),
        ("Phi(x) + Phi(-x)", "1 + exp(-500)"),
        ("Phi(30)", "1"),
        ("Phi(100 + x^2)", "1"),
        ("integral(x^-x, x, 0, 1)", "1.29128599706266354040728259059560054"),
        ("integral(exp(-x^2), x, 0, 10)", "sqrt(pi)/2"),
    ],
)
def test_a_near_miss_is_false(finding, left, right):
    found = finding(left=left, right=right)
    assert found.verdict == "false"
    assert found.counterexample.gap != 0


def test_closed_sides_that_are_not_proved_equal_agree_to_fifty_digits(finding):
    found = finding(left="digamma(1 - a) - digamma(a)", right="pi/tan(pi*a)", where="0 < a < 1")
    assert (found.verdict, found.basis) == ("true", "agreement")
    assert found.digits >= 50
    assert found.points >= 12


def test_a_numerical_failure_is_undecided(finding, monkeypatch):
    monkeypatch.setattr(equality.Side, "at", lambda *_: None)
    found = finding(left="sin(x)", right="x")
    assert found.verdict == "undecided"
    assert "could not be computed" in found.reason


def test_a_counterexample_has_both_values_and_the_right_formula(finding):
    found = finding(left="integral(x*exp(-b*x), x, 0, oo)", right="1/(b + b^3)", where="b > 0")
    (b,) = found.counterexample.point.values()
    assert mpmath.almosteq(found.counterexample.left, float(1 / b**2))
    assert mpmath.almosteq(found.counterexample.right, float(1 / (b + b**3)))
    assert found.truth == parse_formula("1/b^2")


@pytest.mark.parametrize(
    ("left", "right", "part", "expected"),
    [
        ("integral(exp(-a^2*x^2/2), x, -oo, oo)", "1/abs(a)", "factor", "1/sqrt(2*pi)"),
        ("exp(-x^2/s^2)/s^2", "exp(-x^2/s^2)/s^4", "factor", "1/s^2"),
        ("log(2*exp(x))", "x", "term", "-log(2)"),
        ("(a - b)^2", "a^2 + 2*a*b + b^2", "mended", "a^2 - 2*a*b + b^2"),
    ],
)
def test_diagnoses(finding, left, right, part, expected):
    assert getattr(finding(left=left, right=right).diagnosis, part) == parse_formula(expected)


def test_a_formula_that_is_right_on_part_of_the_domain(finding):
    assert finding(left="abs(x - 1)", right="x - 1").diagnosis.valid_where == parse_condition("x - 1 >= 0")


@pytest.mark.parametrize(
    ("left", "relation", "right", "where", "verdict"),
    [
        ("exp(x)", ">=", "1 + x", None, "true"),
        ("exp(x)", ">", "1 + x", None, "false"),
        ("exp(x - 7/3)", ">=", "x - 4/3 + 1e-9", None, "false"),
        ("(x - pi)^2", ">", "0", None, "false"),
        ("(exp(x) - 3*x)^2", ">", "0", None, "undecided"),
        ("Phi(-x)", "<", "exp(-x^2/2)/(x*sqrt(2*pi))", "x > 0", "true"),
        ("Phi(x)", "<", "1", None, "true"),
        ("log(x)", "<", "x^0.1", "x > 4", "false"),
        ("x^2", "<", "exp(x/100) + 10^5", "x > 0", "false"),
    ],
)
def test_inequalities(finding, left, relation, right, where, verdict):
    keys = {"where": where} if where else {}
    assert finding(left=left, relation=relation, right=right, **keys).verdict == verdict


@pytest.mark.parametrize(
    ("where", "diverges", "verdict"),
    [
        ("a <= 1", True, "true"),
        ("a < 1.01", True, "false"),
        ("a > 1", False, "true"),
        ("a >= 1", False, "false"),
    ],
)
def test_divergence(finding, where, diverges, verdict):
    assert finding(left="integral(x^-a, x, 1, oo)", where=where, diverges=diverges).verdict == verdict


@pytest.mark.parametrize(
    ("right", "keys", "verdict"),
    [
        ("exp(-x^2)", {"up_to": "factor", "varying": "x"}, "true"),
        ("exp(-x^2)", {"up_to": "factor"}, "false"),
        ("exp(-x^2/2)", {"up_to": "factor", "varying": "x"}, "false"),
        ("a*exp(-x^2) - 3", {"up_to": "term"}, "true"),
        ("0", {"up_to": "factor"}, "false"),
    ],
)
def test_equality_up_to_a_constant(finding, right, keys, verdict):
    assert finding(left="a*exp(-x^2)", right=right, **keys).verdict == verdict


STIRLING = "(n - 1/2)*log(n) - n + log(2*pi)/2"


@pytest.mark.parametrize(
    ("left", "right", "keys", "verdict"),
    [
        ("loggamma(n)", STIRLING, {}, "true"),
        ("loggamma(n)", STIRLING, {"error": "O(1/n)"}, "true"),
        ("loggamma(n)", STIRLING, {"error": "o(1/n)"}, "false"),
        ("loggamma(n)", STIRLING + " + 1e-20", {}, "false"),
        ("loggamma(n)", "n*log(n) - n", {"error": "O(1)"}, "false"),
        ("loggamma(n)", "n*log(n)", {"relation": "~"}, "undecided"),
        ("(1 + x/n)^n", "exp(x)", {"relation": "~"}, "true"),
        ("(-1)^n", "1", {"integers": "n"}, "undecided"),
        ("log(log(n))", "0", {"error": "O(1)"}, "undecided"),
        ("1/log(n) + 1/1000", "0", {}, "undecided"),
    ],
)
def test_claims_about_a_growing_symbol(finding, left, right, keys, verdict):
    assert finding(left=left, right=right, grows="n", **keys).verdict == verdict
