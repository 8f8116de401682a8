import pytest

from symbolic_ibf.syntax import latex_name, parse_condition, parse_formula, to_latex, to_text


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("Phi(-theta/sqrt(2))", r"\Phi(-\theta/\sqrt{2})"),
        ("abs(x1 - x2)/(pi*(x1^2 + x2^2))", r"\frac{|x_1 - x_2|}{\pi(x_1^2 + x_2^2)}"),
        ("exp(-x^2/2)/sqrt(2*pi)", r"\frac{e^{-x^2/2}}{\sqrt{2\pi}}"),
        ("exp(-(x - mu)^2/(2*s^2))", r"\exp\left\{-\frac{(x - \mu)^2}{2s^2}\right\}"),
        ("Phi(a/sqrt(2) - b/sqrt(2))", r"\Phi\!\left(\frac{a - b}{\sqrt{2}}\right)"),
        ("exp(-x1^2/2 - x2^2/2)/(2*pi)^(3/2)", r"\frac{e^{-(x_1^2 + x_2^2)/2}}{(2\pi)^{3/2}}"),
        ("3.81*x + 2e8*y", r"3.81 x + 2 \cdot 10^8 y"),
        ("-lambda0 + 1", r"1 - \lambda_0"),
        ("gamma - EulerGamma", r"\gamma - \gamma_{\mathrm{E}}"),
        ("digamma(a) - log(b)", r"\psi(a) - \log b"),
        ("psi*digamma(psi)", r"\psi \operatorname{polygamma}(0, \psi)"),
        ("Dawson(t)", r"\operatorname{D}(t)"),
        ("integral(x, x, 0, 1)", r"\int_{0}^{1} x\,dx"),
        ("integral(d*x, x, 0, 1)", r"\int_{0}^{1} d x\,\mathrm{d}x"),
        (
            "cases(p if 0 < p < 1, oo otherwise)",
            r"\begin{cases} p & \text{if } 0 < p < 1 \\ \infty & \text{otherwise} \end{cases}",
        ),
    ],
)
def test_latex(formula, latex):
    assert to_latex(parse_formula(formula)) == latex


@pytest.mark.parametrize(
    "text", ["1/sqrt(2*pi)", "sqrt(pi/2)*x", "2*(a + b)/c", "x^2 + 2*x - 1", "x^(a - 1)"]
)
def test_text_is_printed_as_it_is_usually_typed(text):
    assert to_text(parse_formula(text)) == text


@pytest.mark.parametrize("text", ["0 < p < 1", "sigma > 0", "theta <= -1 or theta >= 1", "-d <= t <= d"])
def test_conditions_are_printed_as_they_are_usually_typed(text):
    assert to_text(parse_condition(text)) == text


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("lambda0", r"\lambda_0"),
        ("x_12", "x_{12}"),
        ("log_dose", r"\mathrm{log}_{\mathrm{dose}}"),
        ("theta1_hat", r"\hat{\theta}_1"),
        ("größe", r"\text{größe}"),
        (r"\input{a}%", r"\text{\_input\_a\_\_}"),
    ],
)
def test_names_are_safe_in_latex(name, latex):
    assert latex_name(name) == latex
