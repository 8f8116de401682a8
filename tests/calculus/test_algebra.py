import pytest
import sympy as sp

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.syntax import parse_condition, parse_formula

FACTS = Facts().given(parse_condition("a > 0, b > 0, 0 < p < 1"))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("((x - y)^2)^(-1/2)", "1/abs(x - y)"),
        ("sqrt(a^2*x^2)", "a*abs(x)"),
        ("1 - Phi(x)", "Phi(-x)"),
        ("erfc(x/sqrt(2))/2", "Phi(-x)"),
        ("Gamma(a + 3/2)/Gamma(a + 1/2)", "a + 1/2"),
        ("exp(a*log(b) - log(a))", "b^a/a"),
        ("digamma(a) + 1/a", "digamma(a + 1)"),
        ("max(x, y) - min(x, y)", "abs(x - y)"),
        ("x + y - 2*min(x, y)", "abs(x - y)"),
        ("log(a*b/min(a, b)^2)", "abs(log(a/b))"),
        ("cases(x if x > 0, -x otherwise)", "abs(x)"),
        ("cases(1 if p < 2, 0 otherwise)", "1"),
        ("log(a)*Ei(-log(a)) + log(b) - log(p)", "log(a)*Ei(-log(a)) + log(b/p)"),
        ("log(a) - log(b)", "log(a/b)"),
    ],
)
def test_tidy(written, expected):
    assert tidy(parse_formula(written), FACTS) == parse_formula(expected)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("Phi(x) + Phi(-x) - 1", True),
        ("exp(-(x - y)^2) - exp(2*x*y)*exp(-x^2 - y^2)", True),
        ("max(x, y) + min(x, y) - x - y", True),
        ("log(a*b) - log(a) - log(b)", True),
        ("sqrt(x^2) - x", False),
        ("log(x^2) - 2*log(abs(x)) + 1/10^30", False),
    ],
)
def test_is_zero(formula, verdict):
    assert is_zero(parse_formula(formula), FACTS) is verdict


def test_a_ratio_of_infinities_has_no_value():
    x = parse_formula("x")
    with sp.evaluate(False):
        ratio = sp.oo * sp.Pow(sp.oo + x, -1)
    assert tidy(ratio, FACTS) is sp.nan
