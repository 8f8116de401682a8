"""Whatever is typed, the readers give an expression or an InputError."""

import random
import re

import pytest
import sympy as sp

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.syntax import parse_call, parse_condition, parse_constants, parse_formula, to_latex, to_text

PLAIN = [
    "exp(-(x - mu)^2/(2*σ²))/sqrt(2*pi) + |x|! - 1e-3",
    "cases(Gamma(a, 3) if 0 < x <= 1 or x = 2, oo otherwise)",
    "integral(sum(binomial(9, j)*x^j, j, 0, 9), x, 0, 1)*root(log(t) - 2, t, 0, oo)",
    "hyper([1, 2], [3], min(x, 0))*zeta(2)^polygamma(1, 2)",
    "Normal(0, sd=2^9)",
    "a, 0 < b < 1 and (c != 2 or c >= -oo)",
]
LATEX = [
    r"\frac{|x_1-x_2|}{\sqrt[3]{\pi}\left(x_1^2+\hat{\sigma}^2_0\right)} e^{-\log^2 x}",
    r"\begin{cases} \Phi(-\theta/2) & \text{if } \theta \in (0, 1] \\ \infty & \text{otherwise} \end{cases}",
    r"\int_0^\infty \sum_{j=0}^{n} \binom{n}{j} \psi'(j) \, dx + \int_0^1 \frac{x\,\mathrm{d}x}{2}",
    r"{}_2F_1(1, 2; 3; x) \operatorname{K}_{0}(x) \log\Gamma(x) + {1 \over 2} \min\{a, 0\}",
    r"\underset{0 < t < 1}{\operatorname{root}}\{\psi^{(3)}(t) = \gamma(a, t)\} + \mathbb{E}[u(x)]",
]
STRAYS = ["0", "-1", "999", "oo", "undefined", "é", "²", "½", "٣", "ⅷ", "\\", "$", "\n", "'", "_", "^"]


def mutants(samples, seed, count):
    rng = random.Random(seed)
    pieces = [re.findall(r"\\(?:begin|end)\{\w+\}|\\?[a-zA-Z]+|\\?.", sample) for sample in samples]
    pool = [piece for sample in pieces for piece in sample] + STRAYS * 2
    for _ in range(count):
        text = list(rng.choice(pieces))
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text) + 1)
            text[start : start + rng.choice([0, 1, 1, 1, 2, 99])] = rng.choices(pool, k=rng.randint(0, 2))
        yield "".join(text)


def outcome(parse, text):
    try:
        result = parse(text)
    except InputError:
        return "refused"
    if isinstance(result, sp.Basic):
        assert to_latex(result)
        assert to_text(result)
    return "read"


@pytest.mark.parametrize(("samples", "template"), [(PLAIN, "{}"), (LATEX, "${}$")], ids=["plain", "latex"])
def test_damaged_formulas_are_read_or_refused(samples, template):
    parsers = [lambda text: parse_formula(text, ["u", "E"]), parse_condition, parse_constants, parse_call]
    seen = {outcome(parse, template.format(text)) for text in mutants(samples, 0, 400) for parse in parsers}
    assert seen == {"read", "refused"}


@pytest.mark.parametrize(
    "unit",
    ["(", "-(", "x^", "√", "|", "exp(", r"\sqrt", r"\log ", r"\frac{", "{", r"\int_0^1 ", r"\sum_{j=0}^1 "],
)
@pytest.mark.parametrize("template", ["{}", "${}$"])
def test_deep_nesting_is_refused_before_python_runs_out_of_stack(unit, template):
    for parse in (parse_formula, parse_condition):
        assert outcome(parse, template.format(unit * 700 + "x")) == "refused"
