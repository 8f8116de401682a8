"""Claims with constants from 1e-8 to 1e8, in pairs: one just true and one just false.

Each bound is a maximum known from calculus. With IBF_SWEEP_SEEDS=10, every claim is tried with ten seeds.
"""

import os
import random

import mpmath
import pytest

SEEDS = int(os.environ.get("IBF_SWEEP_SEEDS", 0))
QUICK = ("bump", "gamma", "binomial", "count", "ridge", "touching", "kink", "root", "finite", "limit", "slow")


def claims(seed):
    generator = random.Random(seed)

    def size(low=-8, high=8):
        return float(f"{10 ** generator.uniform(low, high):.3g}")

    c, d, rate = size(), size(), size()
    s, t = (float(f"{centre * size(-5, -1):.2g}") for centre in (c, d))
    k, n = int(size(0.5, 2.5)), int(size(4.1, 8))
    u, v = f"((x - {c})/{s})", f"((y - {d})/{t})"
    bump = f"exp(-{u}^2/2)"
    poisson = mpmath.exp(-k) * mpmath.mpf(k) ** k / mpmath.factorial(k)
    binomial = mpmath.binomial(n, k) * (mpmath.mpf(k) / n) ** k * (1 - mpmath.mpf(k) / n) ** (n - k)
    mode = (c + (c**2 + 4 * s**2) ** 0.5) / 2
    maxima = {
        "bump": (bump, 1, {}),
        "poisson": (f"exp(-x)*x^{k}/gamma({k + 1})", poisson, {"where": "x > 0"}),
        "gamma": (f"exp({k}*log({rate}*x) - {rate}*x)/gamma({k + 1})", poisson, {"where": "x > 0"}),
        "binomial": (f"binomial({n}, {k})*x^{k}*(1 - x)^{n - k}", binomial, {"where": "0 < x < 1"}),
        "near one": (f"binomial({n}, {k})*(1 - x)^{k}*x^{n - k}", binomial, {"where": "0 < x < 1"}),
        "count": (f"exp(-{k})*{k}^j/j!", poisson, {"where": "j >= 0", "integers": "j"}),
        "cauchy": (f"1/(1 + {u}^2)", 1, {}),
        "lognormal": (f"exp(-1000*log(x/{c})^2)", 1, {"where": "x > 0"}),
        "mixture": (f"exp(-(x + 1)^2/{s}^2)/2 + {bump}", 1, {}),
        "nested": (f"log(1 + {bump})", mpmath.log(2), {}),
        "window": (f"Phi({u} + 1) - Phi({u} - 1)", mpmath.erf(0.5**0.5), {}),
        "logistic": (f"exp({u})/(1 + exp({u}))^2", 0.25, {}),
        "slope": (f"{u}*{bump}", mpmath.exp(-0.5), {}),
        "two": (f"exp(-{u}^2 - {v}^2)", 1, {}),
        "ridge": (f"exp(-({u}^2 - 1.98*{u}*{v} + {v}^2))", 1, {}),
        "likelihood": (f"({s}/y)^{k}*exp(-{k}*((x - {c})^2 + {s}^2)/(2*y^2) + {k}/2)", 1, {"where": "y > 0"}),
        "valley": (
            f"x*y*exp(-(x + y - {c})^2/{s}^2)/{c}^2",
            (mode / c) ** 2 / 4 * mpmath.exp(-(((mode - c) / s) ** 2)),
            {"where": "x > 0, y > 0"},
        ),
        "line": (bump, 1, {"where": "x + y = 1"}),
        "three": (f"exp(-{u}^2 - ({v} - {u})^2 - log(z/{rate})^2)", 1, {"where": "z > 0"}),
        "integral": (f"integral(exp(-w^2 - ({u} - w)^2), w, -oo, oo)", mpmath.sqrt(mpmath.pi / 2), {}),
    }
    for name, (left, top, keys) in maxima.items():
        for expect, factor in ((True, 1.001), (False, 0.999)):
            right = mpmath.nstr(mpmath.mpf(top) * factor, 8)
            yield name, expect, {"left": left, "right": right, "relation": "<", **keys}
    growing = {"grows": "n"}
    pairs = {
        "touching": ({"left": bump, "right": 1}, {"relation": "<="}, {"relation": "<"}),
        "tail": ({"left": f"Phi({u})", "relation": "<"}, {"right": 1}, {"right": f"1 - {bump}/100"}),
        "far": (
            {"left": f"log(1 + x/{c})", "relation": "<", "where": "x > 0"},
            {"right": f"x/{c}"},
            {"right": 30},
        ),
        "kink": (
            {"left": f"abs({bump} - a)", "right": f"a - {bump}"},
            {"where": "a > 1"},
            {"where": "a > 0.9"},
        ),
        "cap": ({"right": bump}, {"left": f"min({bump}, 1.1)"}, {"left": f"min({bump}, 0.9)"}),
        "root": ({"right": f"{u}^2 - 1"}, {"left": f"({u} - 1)*({u} + 1)"}, {"left": f"abs({u}^2 - 1)"}),
        "branch": (
            {"left": f"atan({u}) + atan(1/{u})", "right": "-pi/2"},
            {"where": f"x < {c}"},
            {"where": f"x < {c} + {s}"},
        ),
        "factor": (
            {"right": 1, "up_to": "factor"},
            {"left": f"max({bump}, 1.1)"},
            {"left": f"max({bump}, 0.9)"},
        ),
        "finite": ({"diverges": False}, {"left": f"log(1.1 - {bump})"}, {"left": f"log(0.9 - {bump})"}),
        "pole": ({"diverges": False}, {"left": f"1/({u}^2 + 1)"}, {"left": f"1/{u}^2"}),
        "limit": ({"left": f"{bump} + 1/n", **growing}, {"right": f"{bump} + 1/n^2"}, {"right": 0}),
        "slow": ({"left": f"exp(-n*{bump})", **growing}, {"right": 0}, {"right": 1}),
        "rate": (
            {"left": f"(1 + {rate}/n)^n", "right": f"exp({rate})", "relation": "~", **growing},
            {"error": "O(1/n)"},
            {"error": "o(1/n)"},
        ),
    }
    for name, (common, true, false) in pairs.items():
        yield name, True, common | true
        yield name, False, common | false


@pytest.mark.parametrize(
    ("expected", "keys"),
    [
        pytest.param(expected, keys, id=f"{name}-{expected}-{seed}")
        for seed in range(SEEDS or 1)
        for name, expected, keys in claims(seed)
        if SEEDS or name in QUICK
    ],
)
def test_verdict(finding, expected, keys):
    found = finding(**keys)
    assert found.verdict == str(expected).lower(), (keys, found.reason, found.counterexample)


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"left": "1e8 + 1e-8*log(n)", "error": "O(1)"}, "undecided"),
        ({"left": "n^0.1/(1e8 + n^0.1)", "error": "O(1)"}, "undecided"),
        ({"left": "n*(log(n + 1e6) - log(n)) - 1e6"}, "true"),
        ({"left": "n*log(1 + 1e6/n) - 1e6 + 1e-8"}, "false"),
        ({"left": "x^n", "where": "0 < x <= 1"}, "false"),
        ({"left": "Phi(sqrt(n)*(m - 1e6))", "where": "m > 0"}, "false"),
    ],
)
def test_limits_that_show_only_far_out(finding, keys, verdict):
    assert finding(**keys, right=0, grows="n").verdict == verdict
