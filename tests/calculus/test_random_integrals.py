"""Random products of factors, unchecked, against quadrature. Set IBF_RANDOM_INTEGRALS for a longer sweep."""

import os
import random

import pytest

import symbolic_ibf as ibf

ANYWHERE = [
    *(
        "exp(-(x - m)^2/2)",
        "exp(-a*x^2)",
        "exp(-abs(x - m))",
        "1/(1 + x^2)",
        "1/(a + (x - m)^2)^2",
        "Phi(m - a*x)",
    ),
    *("x", "(x - m)^2", "abs(x)", "log(a + x^2)", "atan(x)", "exp(m*x)", "1/(1 + exp(-x))", "exp(-exp(-x))"),
    *("min(x, m)", "cases(1 if x > m, a otherwise)", "log(abs(x))", "log(1 + exp(x))"),
    *("(a + (x - m)^2)^(-3/2)", "(1 + x^2)^(-b - 1)", "Phi(x)"),
]
POSITIVE = [
    *(
        "x^(a - 1)",
        "exp(-a*x)",
        "exp(-x)",
        "exp(-b/x)",
        "log(x)",
        "log(1 + b*x)",
        "(1 + x)^(-b)",
        "1/(x + a)",
    ),
    *(
        "sqrt(x)",
        "exp(-sqrt(x))",
        "(1 - exp(-b*x))",
        "exp(-log(x)^2/2)",
        "lowergamma(b, x)",
        "1/x",
        "abs(log(x))",
    ),
    *("besselk(0, b*x)", "x^(-3/2)", "1/(x + 1)^2"),
]
UNIT = ["(1 - x)^(b - 1)", "log(1 - x)", "(1 - x^2)^(-1/2)", "(-log(x))^b", "1/(2 - x)"]
TERMS = [
    *("p^j", "a^j/factorial(j)", "(j + b)", "1/(j + 1)", "Gamma(j + b)/factorial(j)", "1/Gamma(j + 1/2)"),
    *("(-1)^j", "j^2", "exp(-a*j)", "cases(1 if j >= 2, 0 otherwise)", "1/(2*j + 1)^2", "(1/2 - p)^j"),
]
RANGES = [
    (("x", "-oo", "oo"), ANYWHERE),
    (("x", "-oo", "m"), ANYWHERE),
    (("x", 0, "oo"), ANYWHERE + 2 * POSITIVE),
    (("x", "b", "oo"), ANYWHERE + 2 * POSITIVE),
    (("x", 0, "b"), ANYWHERE + 2 * POSITIVE),
    (("x", "b", "b + a"), ANYWHERE + 2 * POSITIVE),
    (("x", 0, 1), POSITIVE + 2 * UNIT),
    (("j", 0, "oo"), TERMS),
]
CONDITIONS = {"a": "a > 0", "b": "b > 0", "p": "0 < p < 1"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("IBF_RANDOM_INTEGRALS", "20"))))
def test_nothing_found_fails_its_check(seed):
    draw = random.Random(seed)
    limit, pool = draw.choice(RANGES)
    integrand = "*".join(draw.sample(pool, draw.choice((2, 2, 3))))
    total = ibf.summation if limit[0] == "j" else ibf.integrate
    found = total(integrand, limit, where=list(CONDITIONS.values()), time_limit=60)
    assert not found.quantity.notes, (integrand, limit)
