"""Other spellings of a product, mostly with the powers that the normal form took apart joined again."""

from collections.abc import Iterator
from itertools import combinations

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.algebra.polynomials import rational_gcd
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.core.trees import call, is_whole, over, parts_of, power, substituted, times

Powers = dict[Expr, Expr]

_MOST_BITS = 40
_MOST_TRIALS = 2000


def with_numbers_joined(product: Product) -> Product:
    """3^(2x)/(2^x 5^x) as (9/10)^x."""
    groups: dict[Expr, Powers] = {}
    for base, exponent in product.powers.items():
        if base.is_Integer and base > 0 and not exponent.is_Rational:
            multiple, unit = exponent.as_coeff_Add()[1].primitive()
            sign = -1 if unit.could_extract_minus_sign() else 1
            groups.setdefault(sign * unit, {})[base] = sign * multiple
    powers = dict(product.powers)
    for unit, multiples in groups.items():
        steps = (sp.Rational(rational_gcd([*more, *multiples.values()])) for more in ([1], []))
        bits = sum(abs(m) * prime.p.bit_length() for prime, m in multiples.items())
        if (step := next((s for s in steps if bits / s <= _MOST_BITS), None)) is None:
            continue
        base = sp.Mul(*(prime ** (m / step) for prime, m in multiples.items()))
        base, exponent = (1 / base, -step * unit) if base.p == 1 else (base, step * unit)
        if len(multiples) > 1 and base not in powers:
            powers |= {prime: powers[prime].as_coeff_Add()[0] for prime in multiples} | {base: exponent}
    return Product(product.coefficient, {base: e for base, e in powers.items() if e is not S.Zero})


def with_binomials(product: Product) -> Product:
    """Γ(n + 1)/(Γ(j + 1) Γ(n - j + 1)) as a binomial coefficient. The number in front holds n!."""
    gammas = [b for b, e in product.powers.items() if isinstance(b, sp.gamma) and e.is_Integer and e < 0]
    for first, second in combinations(sp.ordered(gammas), 2):
        j, n = first.args[0] - 1, first.args[0] + second.args[0] - 2
        count = -max(product.powers[first], product.powers[second])
        if n.is_Integer and 1 < n <= _MOST_TRIALS and is_whole(j):
            j = min(j, n - j, key=sp.count_ops)
            parts = [factor(part, count) for part in (first, second, call(sp.binomial, n, j))]
            joined = multiplied([product, Product(sp.factorial(n) ** -count), *parts])
            if _digits(joined.coefficient) < _digits(product.coefficient):
                return with_binomials(joined)
    return product


def _digits(number: Expr) -> int:
    return int(number.p * number.q).bit_length()


def rationalised(value: Expr, normal: Normaliser) -> Iterator[Expr]:
    """With a + b√q moved above the line, where a² - b²q cancels against another factor."""
    product = normal.product(value)
    for base, exponent in product.powers.items():
        roots = (
            {p for p in parts_of(base, sp.Pow) if p.exp == S.Half and p.base.is_Add}
            if exponent == -1
            else set()
        )
        if base.is_Add and len(roots) == 1 and len(parts_of(base, sp.Function)) == 0:
            conjugate = substituted(base, {root: -root for root in roots})
            norm = normal.added([normal.product(times(a, b)) for a in base.args for b in conjugate.args])
            if norm.powers and all(factor in product.powers for factor in norm.powers):
                yield normal(over(times(product.without(base).expr, conjugate), norm.expr))


def cancelled(value: Expr, normal: Normaliser) -> Iterator[Expr]:
    """(b² - a²)/(b - a) as a + b. The normal form leaves a difference of powers whole."""
    sums = {base: e for base, e in normal.product(value).powers.items() if base.is_Add and e.is_Integer}
    pairs = [base for base in sums if len(base.args) == 2 and base.is_polynomial()]
    if any(base.has(sp.Pow) and sums[base] * sums[other] < 0 for base in pairs for other in pairs):
        yield Normaliser(normal.facts, thorough=True)(value)


def assembled(coefficient: Expr, powers: Powers) -> Expr:
    # A written base may have become a product, which SymPy must flatten.
    nested = [base**e for base, e in powers.items() if base.is_Mul or base.is_Pow or base.is_Rational]
    simple = {b: e for b, e in powers.items() if not (b.is_Mul or b.is_Pow or b.is_Rational)}
    if all(base.is_Rational or base in simple for base in powers):
        return Product(coefficient, powers).expr
    return sp.Mul(Product(coefficient, simple).expr, *nested)


def with_shared_exponents(coefficient: Expr, powers: Powers) -> Iterator[Expr]:
    """x^a/y^a as (x/y)^a, and x^a/1000^a as (x/1000)^a."""
    for first, exponent in powers.items():
        if first is S.Exp1 or first.is_number or exponent.is_Integer:
            continue
        members = {
            base: 1 if e == exponent else -1
            for base, e in powers.items()
            if e in (exponent, -exponent) and base is not S.Exp1
            if not base.is_number or (base.is_Rational and base > 0 and not e.is_Rational)
        }
        if len(members) > 1:
            if exponent.could_extract_minus_sign():
                exponent, members = -exponent, {b: -n for b, n in members.items()}
            joined = power(sp.Mul(*(b**n for b, n in members.items())), exponent)
            yield Product(
                coefficient, {b: e for b, e in powers.items() if b not in members} | {joined: S.One}
            ).expr
            return
