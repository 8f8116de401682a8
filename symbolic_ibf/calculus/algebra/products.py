"""A product of powers: the normal form of every expression."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp
from sympy import Expr, S
from sympy.core.mul import _mulsort

from symbolic_ibf.core.trees import is_whole, power, times


@dataclass(frozen=True)
class Product:
    """coefficient · Π base^exponent. The base E holds the exponential; no base is itself a product."""

    coefficient: Expr = S.One
    """A rational number, an infinity or nan."""
    powers: Mapping[Expr, Expr] = field(default_factory=dict)

    @cached_property
    def expr(self) -> Expr:
        numbers = [base**e for base, e in self.powers.items() if base.is_Integer and e.is_Rational]
        others = [
            power(base, e) for base, e in self.powers.items() if not (base.is_Integer and e.is_Rational)
        ]
        coefficient, radical = sp.Mul(self.coefficient, *numbers).as_coeff_Mul()
        if radical is not S.One:
            others += sp.Mul.make_args(radical)
        if len(others) == 1 and others[0].is_Add:
            return coefficient * others[0]
        _mulsort(others)
        return times(*others) if coefficient is S.One else times(coefficient, *others)

    @property
    def is_finite(self) -> bool:
        return bool(self.coefficient.is_Rational)

    def without(self, *bases: Expr) -> "Product":
        return Product(self.coefficient, {b: e for b, e in self.powers.items() if b not in bases})


def factor(base: Expr, exponent: Expr = S.One) -> Product:
    return Product(S.One, {base: exponent})


def scaled(exponent: Expr, multiple: Expr) -> Expr:
    """The product of two exponents, kept as a sum of terms so that like terms cancel."""
    if multiple.is_Rational or exponent.is_Rational:
        return exponent * multiple
    return sp.Add(*(a * b for a in sp.Add.make_args(exponent) for b in sp.Add.make_args(multiple)))


def multiplied(products: Iterable[Product]) -> Product:
    coefficient = S.One
    powers: dict[Expr, Expr] = {}
    for product in products:
        if product.coefficient is not S.One:
            coefficient *= product.coefficient
        for base, exponent in product.powers.items():
            powers[base] = powers[base] + exponent if base in powers else exponent
    if coefficient is S.Zero or coefficient is S.NaN:
        return Product(coefficient)
    for base in [b for b in powers if isinstance(b, sp.Abs)]:
        _merge_absolute(base, powers)
    if S.NegativeOne in powers:
        terms = sp.Add.make_args(powers[S.NegativeOne])
        powers[S.NegativeOne] = sp.Add(*(term for term in terms if not is_whole(term / 2)))
    for base in [b for b in powers if b.is_Integer]:
        constant = powers[base].as_coeff_Add()[0]
        whole = sp.Integer(constant.p // constant.q)
        coefficient, powers[base] = coefficient * base**whole, powers[base] - whole
    return Product(coefficient, {base: e for base, e in powers.items() if e is not S.Zero})


def _merge_absolute(absolute: Expr, powers: dict[Expr, Expr]) -> None:
    """b²·|b| is |b|³, and |b|² is b²."""
    inner = absolute.args[0]
    plain = powers.get(inner, S.Zero)
    if plain.is_Integer and plain.p % 2 == 0:
        powers[absolute], powers[inner] = powers[absolute] + plain, S.Zero
    if powers[absolute].is_Integer and powers[absolute].p % 2 == 0:
        powers[inner], powers[absolute] = powers.get(inner, S.Zero) + powers[absolute], S.Zero
