import numpy as np
import pytest
import sympy as sp

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.syntax import (
    parse_call,
    parse_condition,
    parse_constants,
    parse_formula,
    stated_assumptions,
)

a, b, x, sigma, sigma0 = map(symbol, ["a", "b", "x", "sigma", "sigma0"])
j = symbol("j", integer=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -(x**2)),
        ("2^-x", 2**-x),
        ("a^b^x", a ** (b**x)),
        ("a/b/x", a / (b * x)),
        ("a/b*x", a * x / b),
        ("a - b - x", a - b - x),
        ("x**2", x**2),
        ("0.1 + 1e-8", sp.Rational(10000001, 10**8)),
        ("σ² − σ₀⁻¹", sigma**2 - 1 / sigma0),
        ("a\u00a0×\u200b b", a * b),
        ("√(2*π)", sp.sqrt(2 * sp.pi)),
        ("|a - |b||", abs(a - abs(b))),
        ("x!", sp.factorial(x)),
        ("Phi(-x)*Gamma(a)*Gamma(a, x)", Phi(-x) * sp.gamma(a) * sp.uppergamma(a, x)),
        ("cases(a if x < 0, b otherwise)", sp.Piecewise((a, x < 0), (b, True))),
        ("integral(x^a, x, 0, oo)", sp.Integral(x**a, (x, 0, sp.oo))),
        ("sum(a^j, j, 0, oo)", sp.Sum(a**j, (j, 0, sp.oo))),
        ("product(x + j, j, 0, 2)", x * (x + 1) * (x + 2)),
        (r"2*$\frac{a}{b}$", 2 * a / b),
        (0.1, sp.Rational(1, 10)),
        (np.int64(3), 3),
        (-np.inf, -sp.oo),
    ],
)
def test_formulas(text, expected):
    assert parse_formula(text) == expected


@pytest.mark.parametrize("name", ["lambda", "gamma", "beta", "E", "I", "N", "S", "e", "größe", "x_1"])
def test_names_that_python_or_sympy_reserve_are_plain_symbols(name):
    assert parse_formula(name) == symbol(name)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("__import__('os').getcwd()", "character 1"),
        ("x.real", "character 2"),
        ("2x", r"write \*"),
        ("πσ", r"write \*"),
        ("theta(1 - theta)", r"write theta\*"),
        ("sqr(x)", "did you mean sqrt"),
        ("(x", r"expected '\)'"),
        ("1,5", "found ','"),
        ("B01 = 1/x", "give only the formula on one side"),
        ("", "empty"),
        (r"\theta", r"between \$ signs"),
        ("$\theta$", "single quotes"),
        ("Phi(a, b)", "takes 1 argument, not 2"),
        ("integral(x, 0, 1)", "variable, from, to"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "no real value"),
        ("log(0)", "no real value"),
        ("oo - oo", "no real value"),
        ("9^9^9^9", "digits"),
        ("(2*x)^(10^9)", "digits"),
        ("exp(10^9*log(2))", "digits"),
        ("1e999999999", "digits"),
        ("exp(exp(exp(100)))", "larger than"),
        ("Gamma(10^9)", "larger than"),
        ("binomial(x, 10^9)", "larger than"),
        ("sin(exp(10^11))", "larger than"),
        ("product(j, j, 1, n)", "numbers as its limits"),
        ("product(j^j^j, j, 9, 9)", "digits"),
        ("x^x^x^x^x^x", "stacked"),
        ("(" * 1000 + "x" + ")" * 1000, "nested"),
        ("x+" * 9000 + "x", "longer"),
        (None, "expected a formula"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(text, says):
    with pytest.raises(InputError, match=says):
        parse_formula(text)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("0 < x ≤ 1", [1], [0, 2]),
        ("x > 0, x != 2", [1, 3], [0, 2]),
        ("x <= -1 or x >= 1, x < 5", [-1, 1], [0, 6]),
        ("x < -1 or x > 1 and x < 5", [-9, 2], [0, 6]),
        ("(x + 1)/2 > 1 and (x < 3 or x > 4)", [2, 5], [1, 4]),
        ("0 < x < oo", [1], [0]),
        (r"$x \in [0, 1) \text{ or } x \geq 3$", [0, 3], [1, -1]),
    ],
)
def test_conditions(text, inside, outside):
    condition = parse_condition(text)
    assert all(condition.subs(x, value) for value in inside)
    assert not any(condition.subs(x, value) for value in outside)


@pytest.mark.parametrize("text", ["x, σ₀ > 0, a", r"$x, \sigma_0 > 0, a$"])
def test_constants_keep_their_order_and_a_bare_name_is_any_real(text):
    assert parse_constants(text) == ((x, sigma0, a), sigma0 > 0)


@pytest.mark.parametrize("text", ["Gamma(a, rate=1/σ)", r"$\mathrm{Gamma}(a, \text{rate}=1/\sigma)$"])
def test_families(text):
    assert parse_call(text) == ("Gamma", [a], {"rate": 1 / sigma})


@pytest.mark.parametrize("text", ["Normal", "Normal(sd=1, 0)", "Normal(sd=1, sd=2)", "Normal(0, 1) + 1"])
def test_malformed_families(text):
    with pytest.raises(InputError, match="character"):
        parse_call(text)


def test_an_integral_without_symbols_is_read_without_a_quadrature(monkeypatch):
    monkeypatch.setitem(sp.core.evalf.evalf_table, sp.Integral, lambda *_: pytest.fail("it was evaluated"))
    peak = "integral(exp(-(x - 116)^2), x, 0, oo)"
    assert isinstance(parse_formula(f"abs({peak} - 1)"), sp.Abs)
    assert parse_formula(peak) == sp.Integral(sp.exp(-((x - 116) ** 2)), (x, 0, sp.oo))


def test_a_sympy_expression_equals_the_same_formula_typed():
    p, q = sp.Symbol("a", positive=True), sp.Symbol("x")
    theirs = q ** (p - 1) * sp.exp(-q / p) / sp.gamma(p) + sp.Max(p, q) - sp.log(1 + q)
    assert parse_formula(theirs) == parse_formula("x^(a - 1)*exp(-x/a)/Gamma(a) + max(a, x) - log(1 + x)")


def test_a_users_symbols_become_ours_and_their_assumptions_a_condition():
    theirs = 0.1 * sp.Symbol("σ", positive=True) + sp.Symbol("x")
    assert parse_formula(theirs) == sigma / 10 + x
    assert stated_assumptions(theirs) == (sigma > 0)
