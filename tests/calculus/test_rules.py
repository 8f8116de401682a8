"""A table of integrals and sums: each must come out in the stated form and agree with quadrature."""

import mpmath
import pytest
import sympy as sp

from symbolic_ibf.calculus import integrate
from symbolic_ibf.checking import check_total
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import Limit, symbol
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.syntax import parse_condition, parse_formula

COUNTS = {symbol(name): symbol(name, integer=True) for name in "ijn"}
LINE, HALF, UNIT, ALL = "x, -oo, oo", "x, 0, oo", "x, 0, 1", "j, 0, oo"
PLANE, QUADRANT = f"{LINE}; y, -oo, oo", f"{HALF}; y, 0, oo"

CLOSED = [
    # Kernels, whole and truncated.
    ("x^(a - 1)*exp(-b*x^c)", HALF, "a > 0, b > 0, c > 0"),
    ("x^(a - 1)*exp(-b/x)", "x, 0, c", "b > 0, c > 0"),
    ("x^(a - 1)*exp(x)", UNIT, "a > 0"),
    ("exp(-x)/x", "x, a, oo", "a > 0"),
    ("x^3*exp(a*x)", "x, -1, 2", ""),
    ("x^a", "x, 1, oo", ""),
    ("x^2", "x, a, b", ""),
    ("exp(-a*x)", HALF, ""),
    ("x^(a - 1)*exp(-b*x - c/x)", HALF, "b > 0, c > 0"),
    ("x^(a - 1)*(1 - x)^(b - 1)", "x, 0, c", "a > 0, b > 0, 0 < c < 1"),
    ("x^(a - 1)*(1 - x)^(b - 1)", "x, c, 1", "a > 0, b > 0, 0 < c < 1"),
    ("x^(5/2)*(1 - x)^(3/2)", "x, 1/4, 1", ""),
    ("x^(a - 1)*(1 - x)^(b - 1)*exp(c*x)", UNIT, "a > 0, b > 0"),
    ("x^(a - 1)/(1 + x)^b", HALF, "a > 0"),
    ("x^(a - 1)/((1 + x)^a*(1 + c*x)^2)", HALF, "a > 0, c > 0"),
    ("x^(a - 1)*exp(-x)/(1 + x)^b", HALF, "a > 0, b > 0"),
    ("1/(1 + x^4)", LINE, ""),
    ("(1 + (x - m)^2/a)^(-(a + 1)/2)", LINE, "a > 0"),
    ("sqrt(1 - x^2)", "x, -1, 1", ""),
    ("1/sqrt(1 + x^2)", "x, 0, a", "a > 0"),
    ("1/cosh(x)^2", LINE, ""),
    ("exp(a*x)/cosh(x)", LINE, "-1 < a < 1"),
    # Normal expectations.
    ("x^4*exp(-(x - m)^2/2)", "x, a, b", "a < b"),
    ("abs(x)^a*exp(-(x - m)^2/2)", LINE, "a > 0"),
    ("exp(x^2)", "x, 0, a", "a > 0"),
    ("x^2*Phi(a*x + b)*exp(-x^2/2)", LINE, ""),
    ("Phi(x + b)*exp(-x^2/2)", "x, a, oo", ""),
    ("Phi(a*x)*Phi(b*x)*exp(-x^2/2)", LINE, ""),
    ("Phi(x)^2*exp(-(x - m)^2/2)", LINE, ""),
    ("Phi(-x)*exp(-a*x)", HALF, "a > 0"),
    ("exp(-1/x^2)*Phi((a + b - 2*x)/(2*x))/x^2", HALF, ""),
    ("exp(-(a - b)^2*x^2)*Phi(1 - x)", HALF, ""),
    ("x*Phi(-x)", HALF, ""),
    ("log(Phi(x))*exp(-x^2/2)", LINE, ""),
    ("log(abs(x))*exp(-(x - m)^2/2)", LINE, ""),
    ("log(b^2 + x^2)*exp(-x^2/2)", LINE, "b > 0"),
    ("exp(-x^2)/(1 + x^2)", LINE, ""),
    # Rational functions and logarithms.
    ("1/((x + a)*(x + b)*(x + 1)^2)", HALF, "a > 0, b > 0"),
    ("x^3/(1 + x + x^2)", UNIT, ""),
    ("1/((a^2 + x^2)*(b^2 + (x - m)^2)^2)", LINE, "a > 0, b > 0"),
    ("1/(x^2 - 2)", "x, 2, oo", ""),
    ("atan(a*x + b)/(1 + x^2)", LINE, ""),
    ("log(abs(x))/(b^2 + (x - m)^2)", LINE, "b > 0"),
    ("log(1 + x^2)/(3 + (x - m)^2)^2", LINE, ""),
    ("log(2*x^2 - 2*x + 1)/(2*x^2 - 2*x + 1)", UNIT, ""),
    ("x*(1 - x)*log(2*x^2 - 2*x + 1)/(2*x^2 - 2*x + 1)^2", UNIT, ""),
    ("x*log(1 + x^2)/(1 + x^2)", "x, 0, a", "a > 0"),
    ("x^2*atan(x)/(1 + x^2)^2", HALF, ""),
    ("log(a + x)/(a^2 + x^2)", HALF, "a > 0"),
    ("log(abs(1 - x))/(1 + x^2)", "x, -1, oo", ""),
    ("sqrt(1 - x)*log(1 - x)", UNIT, ""),
    ("log(x)^2*exp(-a*x)", HALF, "a > 0"),
    ("log(x)*log(1 - x)", UNIT, ""),
    ("log(1 + x)/x", UNIT, ""),
    ("log(x)*exp(-x)", "x, a, oo", "a > 0"),
    ("log(x)*exp(-abs(x - m))", "x, b, oo", "b > 0"),
    ("exp(a*x)/x^2", "x, 1, 2", ""),
    ("log(1 + a*x)*exp(-x)", HALF, "a > 0"),
    ("log(x)*exp(-(x - 1)^2/(a*x))/x^(3/2)", HALF, "a > 0"),
    ("abs(x - m)*exp(-a*(x - m)^2/x)/x^2", HALF, "a > 0, m > 0"),
    ("x*abs(x - 1)*exp(-x - 1/x)", HALF, ""),
    ("log(abs(x - 1))*exp(-a*(x - 1)^2/x)/x^(3/2)", HALF, "a > 0"),
    ("x^2*exp(-x)/(1 + exp(-x))^2", LINE, ""),
    ("x^3/(exp(x) - 1)", HALF, ""),
    ("log(1 - exp(-exp(-x)))*exp(m - x - exp(m - x))", LINE, ""),
    ("(1 - exp(-x^2))/x^2", LINE, ""),
    ("(exp(-a*x) - exp(-b*x))/x", HALF, "a > 0, b > 0"),
    ("Dawson(x)/x", LINE, ""),
    ("exp(-a*x^2)*cos(b*x)", LINE, "a > 0"),
    ("x*exp(-a*x)*sin(b*x)", HALF, "a > 0"),
    ("x^2*exp(a*x)*sin(b*x + 1)", "x, 0, 2", ""),
    ("cos(x)^2*sin(3*x)", "x, 0, a", ""),
    ("cos(b*x)/(1 + x^2)", LINE, ""),
    # Pieces.
    ("exp(-abs(x - a) - abs(x - b))", LINE, ""),
    ("exp(-abs(x - a))*log(cases(1 - exp(x)/2 if x < 0, exp(-x)/2 otherwise))", LINE, ""),
    ("exp(-abs(x - a))*log(2*exp(max(x, -1/2)) - exp(-1/2))", LINE, "a >= -1/2"),
    ("min(x, a)*exp(-x)", HALF, ""),
    ("cases(x if x^2 < a, 0 otherwise)", "x, 0, 2", ""),
    ("x^-4", "x, max(a,b,c), oo", "a > 0, b > 0, c > 0"),
    # Several variables.
    ("exp(-x^2 - y^2 - x*y + a*x)", PLANE, ""),
    ("abs(x - 2*y)*exp(-(x - m)^2/2 - y^2/2)", PLANE, ""),
    ("sqrt(x^2 + y^2)*exp(-a*(x^2 + y^2))", PLANE, "a > 0"),
    ("log(x + y)*x^(a - 1)*exp(-x - y)", QUADRANT, "a > 0"),
    ("x/(x + y)*exp(-x - a*y)", QUADRANT, "a > 0"),
    ("atan((x + y - 2)/abs(x - y))*exp(-(x - m)^2/2 - (y - m)^2/2)", PLANE, ""),
    ("(pi - 2*atan((x + y + 3)/abs(x - y)))*exp(-((x - m)^2 + (y - m)^2)/a)", PLANE, "a > 0"),
    ("max(x, y)^2", f"{UNIT}; y, 0, 1", ""),
    ("1/(1 - y + x)", "z, x, y; x, a, y; y, a, 1", "0 < a < 1"),
    ("1/(1 - x + y)", "x, y, 1; y, a, 1", "0 < a < 1"),
    ("min(x, y)*exp(-a*(x + y))", QUADRANT, "a > 0"),
    ("abs(y)*exp(x)", "x, 0, y; y, -1, 2", ""),
    ("a", HALF, ""),
    ("min(x, m)/(1 + exp(-x))", LINE, ""),
    ("x*y", "x, 0, y; y, 0, a", "a > 0"),
    ("1/(y^3*cosh((a - x)/y)*cosh((b - x)/y))", f"{LINE}; y, 0, oo", ""),
    # Sums.
    ("j^2*p^j", ALL, "0 < p < 1"),
    ("p^j", ALL, "p > 0"),
    ("j*(1 - p)^j*Gamma(j + 1/2)/factorial(j)", ALL, "0 < p < 2"),
    ("j*a^j", ALL, "-1 < a < 0"),
    ("p^j/j", "j, 1, oo", "0 < p < 1"),
    ("1/j^2", "j, 1, oo", ""),
    ("1/j^3", "j, 1, oo", ""),
    ("1/(j*(j + 1))", "j, 1, oo", ""),
    ("(-1)^j/(2*j + 1)", ALL, ""),
    ("a^j/factorial(j)^2", ALL, "a > 0"),
    ("a^j/factorial(j)", "j, n, oo", "a > 0, n >= 0"),
    ("Gamma(j + a)*p^j/factorial(j)", ALL, "a > 0, 0 < p < 1"),
    ("j*binomial(n, j)*p^j*(1 - p)^(n - j)", "j, 0, n", "n >= 1, 0 < p < 1"),
    ("j^2", "j, 1, n", "n >= 1"),
    ("j*p^j", "j, 0, n", "n >= 1, 0 < p < 1"),
    ("cases(a^j/factorial(j) if j > 2, 0 otherwise)", ALL, "a > 0"),
    ("lowergamma(j + 1/2, 2)*a^j/(Gamma(j + 1/2)*factorial(j))", ALL, "a > 0"),
    ("a^(i + j)/(factorial(i)*factorial(j)*(i + j + 1))", f"i, 0, oo; {ALL}", "a > 0"),
    ("x^n/(exp(x) - 1)", HALF, "n >= 1"),
    ("log(abs(x - y))", "x, a, a + 2; y, a, a + 2", ""),
    ("p^(i + j + n)/(i + j + n + 1)", f"i, 0, oo; {ALL}; n, 0, oo", "0 < p < 1/2"),
    ("(i + 1)*(j + 1)*(n + 1)*p^(i + j + n)/(i + j + n + 5)", f"i, 0, oo; {ALL}; n, 0, oo", "0 < p < 1/2"),
    ("1/(j + a)^2", ALL, "a > 0"),
    ("(-1)^j/(j + a)^3", ALL, "a > 0"),
    ("1/((j + a)*(j + b))", ALL, "a > 0, b > 0"),
    ("x^5*exp(-(x^3 - m)^2)", LINE, ""),
    # Parts of a range, dilogarithms, Bessel functions, and polynomials beside Φ.
    ("exp(-abs(x - m)/b)*log(abs(x))", LINE, "b > 0"),
    ("exp(-b*x)*log(x)", "x, 0, c", "c > 0, b > 0"),
    ("x^2*exp(b*x)*log(x)", "x, 0, c", "c > 0"),
    ("x^2*exp(-b*x)*log(x)", "x, c, oo", "c > 0, b > 0"),
    ("x*exp(-b*x)*log(abs(x - c))", HALF, "c > 0, b > 0"),
    ("exp(-x - exp(-x))*abs(x - m)", LINE, ""),
    ("exp(-x - exp(-x))*log(1 + exp(-x - m))", LINE, ""),
    ("log(1 + x)/(x*(x + a))", HALF, "a > 0"),
    ("log(1 + x)/(x + a)", UNIT, "a > 1"),
    ("log(2 - 3*x)/((x - a)*(x - 4)^2)", "x, -oo, 0", "a > 1"),
    ("log(x)/(1 - x)", UNIT, ""),
    ("log(x)/(x^2 - 1)", HALF, ""),
    ("log(x)/(x - 1)", "x, 0, 3", ""),
    ("x*log(1 + x)/(x + 2)^2", "x, 0, a", "a > 0"),
    ("log(x + b)/(x*(x + 1))", "x, 1, oo", "b > 2"),
    ("x^(3/2)*exp(-a*x - b/x)", "x, c, d", "a > 0, b > 0, 0 < c < d"),
    ("x^(-7/2)*exp(-a*x - b/x)", "x, 0, d", "a > 0, b > 0, 0 < d"),
    ("exp(-a*x^2 - b/x^2)", "x, 1, oo", "a > 0, b > 0"),
    ("x^3*(2 + 3*(x - a)^2)^(1/2)", "x, -1, b", ""),
    ("x^4*(2 + 3*(x - a)^2)^(-p)", "x, -oo, b", "p > 3"),
    ("x^(a - 1)*exp(-b*x)*besselk(1/3,2*x)", HALF, "a > 1, b > 0"),
    ("x^(a - 1)*besselk(1,x)", HALF, "a > 0"),
    ("x^2*Phi(x)^2*exp(-(x - m)^2)", LINE, ""),
    ("x*Phi(x - a)*Phi(b - x)*exp(-x^2)", LINE, ""),
    ("((t - a)^2 + (t - b)^2)^(-3/2)", "t, -oo, 0", ""),
    ("t^2*(c + (t - a)^2)^(-5/2)", "t, 0, b", "c > 0, b > 0"),
    ("(c + (t - a)^2)^(-1/2)", "t, -1, 1", "c > 0"),
    ("(c + t^2)^(-p)", "t, a, oo", "c > 0, p > 1/2"),
    ("u^2*exp(-a*u^2)*Phi(c*u)", "u, 1, oo", "a > 0"),
    ("u*exp(-u^2/2)*Phi(c*u + b)", "u, 0, 1", ""),
    ("exp(-u^2/2)*Phi(c*u + b)", "u, 0, 1", ""),
    ("p^(a - 1)*(1 - p)^(b - 1)", "p, 1/4, 3/4", "a > 0, b > 0"),
    ("exp(-a*x)*besselk(0,x)", HALF, "0 < a < 1"),
    ("exp(-a*x)*besseli(0,x)", HALF, "a > 1"),
    ("log(x)/((x + a)*(x + b))", HALF, "a > 0, b > 0"),
    ("exp(a*sqrt(x) - x)/sqrt(x)", UNIT, ""),
]

REDUCED = [
    ("log(Phi(x))*exp(-(x - m)^2/2)", LINE, ""),
    ("Phi(-x)/Phi(x - 1)*exp(-(x - m)^2/2)", LINE, ""),
    ("exp(-x)/(2*exp(1000000*x) - x)", HALF, ""),
    ("min(x, m)*log(1 + exp(x))", LINE, ""),
    ("x^x", UNIT, ""),
    ("log(j + 1/2)*p^j", ALL, "0 < p < 1"),
    ("log(pi - 2*atan((x + y - a)/abs(x - y)))*exp(-(x - m)^2/2 - (y - m)^2/2)", PLANE, ""),
]

DIVERGENT = [
    ("1/x", UNIT, "", sp.oo),
    ("1/(x*log(x))", "x, 2, oo", "", sp.oo),
    ("1/x^2", "x, -1, 1", "", sp.oo),
    ("1/x", "x, -1, 1", "", sp.nan),
    ("x/(1 + x^2)", LINE, "", sp.nan),
    ("-(x - m)^2/(1 + x^2)", LINE, "", -sp.oo),
    ("x^5/(1 + x^3)^2", HALF, "", sp.oo),
    ("log(x)/x", UNIT, "", -sp.oo),
    ("exp(-x^2/2)/Phi(x)", LINE, "", sp.oo),
    ("exp(-x^2/2)/(2*Phi(x) - 1)", HALF, "", sp.oo),
    ("exp(-(a - x)^2/y^2)/y^2", f"{LINE}; y, 0, oo", "", sp.oo),
    ("exp(-x^2)/(2*Phi(abs(x)) - 1)", LINE, "", sp.oo),
    ("exp(-(x - m)^2 - (y - m)^2)/(pi + 2*atan((x + y)/abs(x - y)))", PLANE, "", sp.oo),
    ("(-2)^j", ALL, "", sp.nan),
    ("1/j", "j, 1, oo", "", sp.oo),
    ("Gamma(j + 1/2)/factorial(j)", ALL, "", sp.oo),
    ("a^j*Gamma(j + 1/2)/(factorial(j)*lowergamma(j + 1/2, 1))", ALL, "a > 1", sp.oo),
]


def solved(integrand, limits, where):
    def read(text):
        return parse_formula(text).xreplace(COUNTS)

    box = tuple(Limit(*map(read, limit.split(", "))) for limit in limits.split("; "))
    region = Region(parse_condition(where).xreplace(COUNTS) if where else sp.true)
    return integrate(read(integrand), box, region.facts), read(integrand), box, region


@pytest.mark.parametrize(
    ("row", "form"), [*((row, "closed") for row in CLOSED), *((row, "numeric") for row in REDUCED)], ids=str
)
def test_value_and_form(row, form):
    outcome, integrand, box, region = solved(*row)
    assert outcome.form == form
    assert all(len(total.limits) == 1 for total in outcome.value.atoms(sp.Integral))
    check = check_total(outcome.value, integrand, [box], region)
    assert check.status == "passed", (outcome.value, check.detail)


@pytest.mark.parametrize(("integrand", "limits", "where", "value"), DIVERGENT)
def test_divergence(integrand, limits, where, value):
    assert solved(integrand, limits, where)[0].value is value


def test_a_closed_form_carries_its_condition():
    value = solved("x^(a - 1)*exp(-x)", HALF, "")[0].value
    a = symbol("a")
    assert evaluate(value, {a: sp.Rational(-1, 2)}) == mpmath.inf
    assert evaluate(value, {a: sp.Integer(4)}) == 6


def test_steps_name_their_rule_and_conditions():
    (step,) = solved("x^(a - 1)*exp(-x)", HALF, "a > 0")[0].steps
    assert (step.rule, step.after, step.conditions) == (
        "the gamma integral",
        sp.gamma(symbol("a")),
        (symbol("a") > 0,),
    )


def test_only_the_unsolved_terms_stay_in_the_sum():
    value = solved("(j + 1)*p^j*log(a^j*(2*j + 1)*(2*j + 3))", ALL, "0 < p < 1, a > 0")[0].value
    (rest,) = value.atoms(sp.Sum)
    assert not rest.has(symbol("a"))


def test_an_alternating_series_is_not_judged_by_the_size_of_its_terms():
    value = solved("(-1)^j*Gamma(j + b)/factorial(j)", ALL, "b > 0")[0].value
    assert mpmath.almosteq(evaluate(value, {symbol("b"): sp.S.Half}), mpmath.sqrt(mpmath.pi / 2), 1e-12)


def test_an_infinite_part_stays_infinite_where_a_finite_one_is_singular():
    value = solved("x*(1 + x)^(-b)*cases(1 if x > 3, 2 otherwise)", "x, 1, oo", "b > 0")[0].value
    assert evaluate(value, {symbol("b"): sp.S.One}) == mpmath.inf
