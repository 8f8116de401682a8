"""What the printers write, the readers read back as the same expression."""

import random
import re

import pytest
import sympy as sp
from math_core import LatexToMathML

from symbolic_ibf.core.functions import Dawson, OwenT, Phi, Root, TricomiU
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.syntax import parse_formula, to_latex, to_text

NAMES = (
    "x x1 x12 mu sigma0 lambda gamma psi zeta d e f D E B dose theta_null theta_hat x_bar n_e Gamma t_star"
)
SYMBOLS = [symbol(name) for name in NAMES.split()]
NUMBERS = [*map(sp.S, (1, 2, 3, 10, -1, -2)), sp.S.Half, sp.Rational(-3, 4), sp.sqrt(2), sp.sqrt(6) / 4]
NUMBERS += [sp.Rational(381, 100), sp.Rational(3, 10**8), (2 * sp.pi) ** sp.Rational(-3, 2)]
CONSTANTS = [sp.pi, sp.sqrt(sp.pi), 1 / sp.sqrt(2 * sp.pi), sp.E, sp.EulerGamma, sp.Catalan, sp.log(2)]
UNARY = [sp.exp, sp.log, sp.sqrt, sp.Abs, Phi, Dawson, sp.gamma, sp.loggamma, sp.factorial, sp.floor, sp.sign]
UNARY += [sp.sin, sp.tanh, sp.atan, sp.asinh, sp.erf, sp.Ei, sp.zeta, sp.LambertW, sp.Function("u")]
UNARY += [lambda a, n=n: sp.polygamma(n, a) for n in (0, 1, 3)]
BINARY = [sp.beta, sp.binomial, sp.lowergamma, sp.uppergamma, sp.besselk, sp.expint, OwenT]
BINARY += [lambda a, b: sp.hyper([a, 1], [3], b), lambda a, b: TricomiU(a, 2, b)]
BINARY += [lambda a, b: sp.betainc(a, 2, 0, b)]


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(rng.choice([SYMBOLS, SYMBOLS, SYMBOLS, NUMBERS, CONSTANTS]))

    def part():
        return random_formula(rng, rng.randrange(depth))

    def variable():
        return part() + rng.choice(SYMBOLS) if rng.random() < 0.5 else rng.choice(SYMBOLS)

    a, b = rng.sample(SYMBOLS, 2)
    t, j = symbol("s"), symbol("j", integer=True)
    shapes = [
        lambda: part() + part() - part(),
        lambda: part() * part(),
        lambda: part() * part() * part(),
        lambda: part() / variable(),
        lambda: variable() ** rng.choice([2, -1, -2, sp.Rational(3, 2), -sp.S.Half, part()]),
        lambda: rng.choice(UNARY)(variable()),
        lambda: rng.choice(UNARY[:5])(variable()),
        lambda: rng.choice(BINARY)(variable(), variable()),
        lambda: rng.choice([sp.Min, sp.Max])(a, b, 0),
        lambda: sp.Piecewise((part(), (a > 0) & (a < 1)), (sp.oo, (a >= 2) | (b < a)), (part(), True)),
        lambda: sp.Integral(part() * sp.exp(-t) + rng.choice([0, t]), (t, 0, rng.choice([sp.oo, a / 2]))),
        lambda: sp.Sum(part() * a**j / sp.factorial(j), (j, 0, sp.oo)),
        lambda: Root(sp.log(t) - part(), t, 0, sp.oo),
    ]
    return rng.choice(shapes)()


def formulas(seed, count=50):
    rng = random.Random(seed)
    while count:
        formula = random_formula(rng, 3)
        if not formula.has(sp.I, sp.zoo, sp.nan, sp.re, sp.im, sp.arg):
            count -= 1
            yield formula


def settled(expr):
    """SymPy spreads a number over a sum or not, depending on the order in which a product was built."""
    spread = sp.bottom_up(expr, lambda e: sp.expand_mul(e, deep=False) if e.is_Mul else e)
    return spread.replace(lambda e: e.is_Relational, lambda e: e.canonical)


@pytest.mark.parametrize("seed", range(6))
def test_both_printers_are_read_back(seed):
    converter = LatexToMathML()
    for formula in formulas(seed):
        latex = to_latex(formula)
        for printed in (to_text(formula), f"${latex}$"):
            read = parse_formula(printed, functions=["u"])
            assert read == formula or settled(read) == settled(formula), printed
        assert "<math" in converter.convert_with_local_state(latex, displaystyle=True)
        assert not re.search(r"erfc|\+ -|- -", latex)
