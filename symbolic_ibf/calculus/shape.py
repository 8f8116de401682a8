"""An integrand taken apart: a constant, powers of bases, and the terms of one exponent."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import comb

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.algebra.polynomials import TooLargeError
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.core.signs import NEGATIVE
from symbolic_ibf.core.trees import call, depends, is_whole, over, plus, power, times

_MOST_TERMS = 400
_HIGHEST_DEGREE = 24


@dataclass(frozen=True)
class Shape:
    """constant · Π base^power · exp(Σ coefficient·part), where only bases and parts hold the variables."""

    constant: Expr
    powers: Mapping[Expr, Expr]
    exponent: Mapping[Expr, Expr]

    @staticmethod
    def of(product: Product, variables: Collection[Symbol], normal: Normaliser) -> "Shape":
        constants, exponents = [product.coefficient], []
        powers: dict[Expr, Expr] = {}
        for base, exponent in product.powers.items():
            if depends(exponent, variables) and is_whole(exponent) and normal.facts.signs(base) & NEGATIVE:
                # Only the size of a base has a logarithm; its sign stays a factor.
                modulus = normal(call(sp.Abs, base))
                sign = power(normal(over(base, modulus)), exponent)
                powers[sign] = powers.get(sign, S.Zero) + 1
                base = modulus
            if depends(exponent, variables):
                terms = sp.Add.make_args(exponent)
                moving = plus(*(term for term in terms if depends(term, variables)))
                exponents.append(moving if base is S.Exp1 else times(moving, normal.logarithm(base)))
                exponent = sp.Add(*(term for term in terms if not depends(term, variables)))
            if not depends(base, variables):
                constants.append(power(base, exponent))
            elif exponent is not S.Zero:
                powers[base] = exponent
        parts = collected(plus(*exponents), variables, normal)
        constants.append(power(S.Exp1, parts.pop(S.One, S.Zero)))
        return Shape(times(*constants), powers, parts)

    def without(self, *bases: Expr) -> Expr:
        """The integrand with these bases left out."""
        exponent = plus(*(times(coefficient, part) for part, coefficient in self.exponent.items()))
        powers = (power(base, e) for base, e in self.powers.items() if base not in bases)
        return times(self.constant, *powers, power(S.Exp1, exponent))

    def polynomial(self, x: Symbol, normal: Normaliser, besides: Collection[Expr] = ()) -> list[Expr] | None:
        """The coefficients, lowest first, of the product of the other powers, if that is a polynomial."""
        powers = {base: e for base, e in self.powers.items() if base not in besides}
        if not all((base == x or base.is_Add) and e.is_Integer and e.p > 0 for base, e in powers.items()):
            return None
        if sum(e.p for e in powers.values()) > _HIGHEST_DEGREE:
            return None
        found = coefficients(
            times(*(power(b, e) for b, e in powers.items())), x, normal, most=_HIGHEST_DEGREE
        )
        while found and len(found) > 1 and found[-1] is S.Zero:
            found.pop()
        return found

    def agrees(self, other: "Shape", normal: Normaliser) -> bool:
        return (
            self.powers == other.powers
            and self.exponent == other.exponent
            and normal.gathered(over(self.constant, other.constant)) is S.One
        )


def collected(expr: Expr, variables: Collection[Symbol], normal: Normaliser) -> dict[Expr, Expr]:
    """The expression as Σ coefficient·part, multiplied out in the variables alone. The constant part is 1."""
    groups: dict[Expr, list[Product]] = {}
    for constant, part in _terms(expr, variables, normal):
        groups.setdefault(part.expr, []).append(constant)
    sums = {part: normal.added(constants).expr for part, constants in groups.items()}
    return {part: coefficient for part, coefficient in sums.items() if coefficient is not S.Zero}


def _terms(expr: Expr, variables: Collection[Symbol], normal: Normaliser) -> list[tuple[Product, Product]]:
    if not depends(expr, variables):
        return [(normal.product(expr), Product())]
    if expr.is_Add:
        return [pair for term in expr.args for pair in _terms(term, variables, normal)]
    product = normal.product(expr)
    constants, sums = [Product(product.coefficient)], []
    parts: list[Product] = []
    for base, exponent in product.powers.items():
        if depends(exponent, variables):
            for term in sp.Add.make_args(exponent):
                (parts if depends(term, variables) or depends(base, variables) else constants).append(
                    factor(base, term)
                )
        elif not depends(base, variables):
            constants.append(factor(base, exponent))
        elif base.is_Add and exponent.is_Integer and 0 < exponent.p < _MOST_TERMS:
            sums += [base] * exponent.p
        else:
            parts.append(factor(base, exponent))
    pairs = [(multiplied(constants), multiplied(parts))]
    for base in sums:
        others = _terms(base, variables, normal)
        if len(pairs) * len(others) > _MOST_TERMS:
            pairs = _merged(pairs, normal)
        pairs = [(multiplied([a, b]), multiplied([f, g])) for a, f in pairs for b, g in others]
    return pairs


def _merged(pairs: list[tuple[Product, Product]], normal: Normaliser) -> list[tuple[Product, Product]]:
    groups: dict[Expr, list[Product]] = {}
    for constant, part in pairs:
        groups.setdefault(part.expr, []).append(constant)
    if len(groups) > _MOST_TERMS:
        raise TooLargeError
    return [(normal.added(constants), normal.product(part)) for part, constants in groups.items()]


def degree(part: Expr, x: Symbol) -> Expr | None:
    """p, if the part is x^p."""
    if part is S.One:
        return S.Zero
    base, exponent = part.args if part.is_Pow else (part, S.One)
    return exponent if base == x and not depends(exponent, [x]) else None


def coefficients(expr: Expr, x: Symbol, normal: Normaliser, *, most: int) -> list[Expr] | None:
    """The coefficients of x⁰, ..., x^most, if the expression is such a polynomial."""
    found = [S.Zero] * (most + 1)
    for part, coefficient in collected(expr, [x], normal).items():
        n = degree(part, x)
        if n is None or not n.is_Integer or not 0 <= n.p <= most:
            return None
        found[n.p] = coefficient
    return found


def shifted_polynomial(polynomial: list[Expr], origin: Expr, unit: Expr = S.One) -> list[Expr]:
    """The coefficients of P(origin + unit·z)."""
    return [
        plus(*(
            times(sp.Integer(comb(n, k)), a, power(origin, sp.Integer(n - k)), power(unit, sp.Integer(k)))
            for n, a in enumerate(polynomial[k:], start=k)
        ))
        for k in range(len(polynomial))
    ]  # fmt: skip


def binomial(base: Expr, x: Symbol, normal: Normaliser) -> tuple[Expr, Expr, Expr] | None:
    """(a, b, p), if the base is a + b·x^p."""
    parts = collected(base, [x], normal)
    constant = parts.pop(S.One, None)
    if constant is None or len(parts) != 1:
        return None
    ((part, coefficient),) = parts.items()
    exponent = degree(part, x)
    return None if exponent is None else (constant, coefficient, exponent)
