import pytest

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.syntax import parse_formula

READINGS = [
    (r"\Phi(-\theta/\sqrt{2})", "Phi(-theta/sqrt(2))"),
    (r"\frac{(x_1-x_2)^2}{\sqrt{\pi}(x_1^2+x_2^2)}", "(x1 - x2)^2/(sqrt(pi)*(x1^2 + x2^2))"),
    (r"E\{(X_1 - X_2)^2 / [\sqrt{\pi}(X_1^2 + X_2^2)]\}", "E((X1 - X2)^2/(sqrt(pi)*(X1^2 + X2^2)))"),
    (r"\exp\{\mathbb{E} \log[\Phi(-X)/\Phi(X-1)]\}", "exp(E(log(Phi(-X)/Phi(X - 1))))"),
    (r"u(0)\Phi(-\theta)", "u(0)*Phi(-theta)"),
    (r"\theta\left(1-\theta\right)", "theta*(1 - theta)"),
    (r"\pi(1+x^2)", "pi*(1 + x^2)"),
    (r"\psi(1-\psi)", "psi*(1 - psi)"),
    (r"\psi(a) + \psi'(a) + \gamma", "digamma(a) + trigamma(a) + gamma"),
    (r"\gamma(a, x) \Gamma(a, x) B(a, b)", "lowergamma(a, x)*uppergamma(a, x)*Beta(a, b)"),
    (r"\tfrac12 x^2y", "x^2*y/2"),
    (r"{a + 1 \over b} {n \choose k}", "(a + 1)/b*binomial(n, k)"),
    (r"\sqrt[3]{x} \sqrt 2", "x^(1/3)*sqrt(2)"),
    (r"\sigma^2_0 + \sigma_{0}^{2}", "2*sigma0^2"),
    (r"\hat\theta_1 + \hat{\theta_1} + \bar{x} + \theta^*", "2*theta1_hat + x_bar + theta_star"),
    (r"\theta_{\text{null}} n_i", "theta_null*n_i"),
    (r"e^{-\lambda}\lambda^x/x!", "exp(-lambda)*lambda^x/factorial(x)"),
    (r"2\pi e", "2*pi*exp(1)"),
    (r"-2\ell + p \log n - p \log 2\pi", "-2*ell + p*log(n) - p*log(2*pi)"),
    (r"\log\log n \log^2 x", "log(log(n))*log(x)^2"),
    (r"\log x^2 + \log_2 y", "log(x^2) + log(y)/log(2)"),
    (r"\log{\left(x \right)} y", "y*log(x)"),
    (r"\Gamma(a)^2", "Gamma(a)^2"),
    (r"|a||b| + \left|x - |y|\right| + \lvert z \rvert", "abs(a)*abs(b) + abs(x - abs(y)) + abs(z)"),
    (r"\min\{\theta, 0\}", "min(theta, 0)"),
    (r"\bigl(a + b\bigr)\,c \quad \cdot 2.5 \times 10^{-3}.", "(a + b)*c*0.0025"),
    (r"σ² − μ", "sigma^2 - mu"),
    (r"\int_0^\infty x e^{-x}\,dx + 1", "integral(x*exp(-x), x, 0, oo) + 1"),
    (r"\int_0^1 \frac{dx}{1+x} + 3", "integral(1/(1 + x), x, 0, 1) + 3"),
    (r"\int_0^1\int_0^y \log x \,dx\,dy", "integral(integral(log(x), x, 0, y), y, 0, 1)"),
    (r"\int_{\mathbb{R}} d x \,\mathrm{d}x", "integral(d*x, x, -oo, oo)"),
    (r"\sum\limits_{j=0}^{\infty} a^j b + 1", "sum(a^j*b, j, 0, oo) + 1"),
    (
        r"\begin{cases} \theta, & \text{if } \theta \le 0; \\ 0 & \text{otherwise.} \end{cases}",
        "cases(theta if theta <= 0, 0 otherwise)",
    ),
    (
        r"\left\{\begin{array}{ll} 1 & x \in (0, 1] \\[2pt] 0 & \mbox{else} \\ \end{array}\right.",
        "cases(1 if 0 < x <= 1, 0 otherwise)",
    ),
]


@pytest.mark.parametrize(("latex", "plain"), READINGS)
def test_readings(latex, plain):
    assert parse_formula(f"${latex}$", ["u", "E"]) == parse_formula(plain, ["u", "E"])


@pytest.mark.parametrize(
    ("latex", "at", "says"),
    [
        (r"(1 - e^{v})/\sqrt{2}v", "v$", "two readings"),
        (r"1/2\sigma", r"\sigma", "two readings"),
        (r"\frac{p}{2}\log ns", "s$", "where the argument"),
        (r"\log x/2", "/2", "where the argument"),
        (r"\log(1+x)^2", "^2", "add brackets"),
        (r"\Phi^{-1}(p)", r"\Phi", "whole positive power"),
        (r"f(1 + x)", "f(", "function or a product"),
        (r"2\pi(\hat\theta)", r"\pi", "function or a product"),
        (r"\phi(x - \mu)", r"\phi", "function or a product"),
        (r"K_0(2x)", "K_0", r"operatorname\{K\}"),
        (r"x^23", "23", "first digit"),
        (r"x_12", "12", "first digit"),
        (r"x1", "1$", "subscript"),
        (r"1\,000", "000", "cannot follow"),
        (r"1e-5", "e-5", "power of ten"),
        (r"2\frac{1}{2}", r"\frac", "mixed number"),
        (r"a^b^c", "^c", "add brackets"),
        (r"n!!", "!$", "add brackets"),
        (r"n_i^e", "e$", "label"),
        (r"{a+b}c", "{a", "braces"),
        (r"2 exp(x)", "exp", "backslash"),
        (r"a \pm b", r"\pm", "not a command"),
        (r"a \text{ (say)}", r"\text", "not a command"),
        (r"\mathbf{x}", r"\mathbf", "not a command"),
        (r"a % b", "%", "no meaning"),
        (r"\frac{d}{dx} x^2", r"\frac", "derivatives"),
        (r"\int x\,dx", r"\int", "limit"),
        (r"\int_0^1 x", "$", "differential"),
        (r"\int_0^1 dx\, x", "x$", "in front of"),
        (r"\int_0^1 a\,d x\,dx", "dx$", "no integral"),
        (r"\sum_{i=1}^n x_i", "i$", "depend on the index"),
        (r"\sum_{j=1}^n 1 + j", "$", "outside its sum"),
        (r"x_{i+1}", "+1", "subscript"),
        (r"\frac{a}{b", "$", "expected '}'"),
        (r"(a]", "]", r"expected '\)'"),
    ],
)
def test_what_has_two_readings_or_none_is_refused_at_its_position(latex, at, says):
    with pytest.raises(InputError, match=says) as refusal:
        parse_formula(f"${latex}$")
    assert f"▸{at}" in str(refusal.value)
