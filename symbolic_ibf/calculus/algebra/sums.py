"""Turn a sum of products into a product: a common denominator, expansion, then factors."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import floor
from typing import TYPE_CHECKING, cast

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra import polynomials
from symbolic_ibf.calculus.algebra.polynomials import Monomial, Number, Polynomial, TooLargeError
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE
from symbolic_ibf.core.trees import size

if TYPE_CHECKING:
    from symbolic_ibf.calculus.algebra.normal import Normaliser

Generator = tuple[Expr, Expr]
"""(base, unit) stands for base^unit: x^(2c - 1) is the monomial (x, c)² (x, 1)⁻¹."""

_HIGHEST_POWER = 40


def _number(rational: Expr) -> Number:
    return int(rational.p) if rational.q == 1 else Fraction(rational.p, rational.q)


def _rational(number: Number) -> Expr:
    return sp.Rational(number.numerator, number.denominator)


class SumFactoriser:
    def __init__(self, normal: "Normaliser", *, thorough: bool = False) -> None:
        self._normal = normal
        self._thorough = thorough
        """Factorise binomials too, and leave 1 - Φ(z) alone: good for cancelling, bad for integrating."""
        self._expansions: dict[Expr, Polynomial] = {}
        self._spellings: dict[frozenset[tuple[Monomial, Number]], Product] = {}

    def product(self, terms: Sequence[Product]) -> Product:
        monomials = [self._monomial(term) for term in terms]
        common = polynomials.lowest_powers(monomials)
        written = polynomials.add(
            {polynomials.divided(monomial, common): _number(term.coefficient)}
            for term, monomial in zip(terms, monomials, strict=True)
        )
        try:
            expanded = self._expanded(written)
        except TooLargeError:
            expanded = written
        if not expanded:
            return Product(S.Zero)
        content, shared, rest = polynomials.primitive(expanded)
        outside = self._product(polynomials.monomial_product(common, shared), content)
        if len(rest) == 1:
            return multiplied([outside, Product(_rational(*rest.values()))])
        sign, found = polynomials.factors(rest, binomials=self._thorough)
        if [multiplicity for _, multiplicity in found] == [1]:
            spelling: Polynomial | None = (
                None if shared else {m: Fraction(c) / content for m, c in written.items()}
            )
            return multiplied([outside, self._base(rest, spelling)])
        bases = [self._normal.raised(self._base(f, None), sp.Integer(n)) for f, n in found]
        return multiplied([outside, Product(sp.Integer(sign)), *bases])

    def terms(self, expr: Expr) -> list[Product]:
        """The terms of a sum in normal form, with every whole power of a sum multiplied out."""
        return [self._product(m, c) for m, c in self._expansion(expr).items()]

    def _monomial(self, product: Product) -> Monomial:
        items: list[tuple[Hashable, Number]] = []
        for base, exponent in product.powers.items():
            for term in sp.Add.make_args(exponent):
                multiple, unit = term.as_coeff_Mul()
                # A decaying exponential makes the better generator: 1 - exp(-x), not exp(x) - 1.
                if base is S.Exp1 and self._normal.facts.is_nonnegative(unit):
                    multiple, unit = -multiple, -unit
                items.append(((base, unit), _number(multiple)))
        return frozenset(items)

    def _product(self, monomial: Monomial, coefficient: Number) -> Product:
        items = cast(frozenset[tuple[Generator, Number]], monomial)
        powers = [factor(base, unit * _rational(e)) for (base, unit), e in items]
        return multiplied([Product(_rational(coefficient)), *powers])

    def _expanded(self, polynomial: Polynomial) -> Polynomial:
        results = []
        for monomial, coefficient in polynomial.items():
            items = cast(frozenset[tuple[Generator, Number]], monomial)
            wholes = [
                ((base, unit), floor(e))
                for (base, unit), e in items
                if unit is S.One and (base.is_Add or base.is_Integer) and e >= 1
            ]
            result = {polynomials.divided(monomial, frozenset(wholes)): coefficient}
            for (base, _), count in wholes:
                if count > _HIGHEST_POWER:
                    raise TooLargeError
                for _ in range(count):
                    result = polynomials.multiply(result, self._expansion(base))
            results.append(result)
        return polynomials.add(results)

    def _expansion(self, expr: Expr) -> Polynomial:
        if expr not in self._expansions:
            terms = [self._normal.product(term) for term in sp.Add.make_args(expr)]
            written = polynomials.add({self._monomial(t): _number(t.coefficient)} for t in terms)
            self._expansions[expr] = self._expanded(written)
        return self._expansions[expr]

    def _base(self, polynomial: Polynomial, spelling: Polynomial | None) -> Product:
        """An irreducible sum, positive if its sign is known, and spelt the same way each time it is met."""
        key = frozenset(polynomial.items())
        if key not in self._spellings:
            candidates = (
                [polynomial] if spelling is None or spelling == polynomial else [polynomial, spelling]
            )
            sums = [sp.Add(*(self._product(m, c).expr for m, c in p.items())) for p in candidates]
            found = self._oriented(min(sums, key=size) if len(sums) > 1 else sums[0])
            self._spellings[key] = found
            opposite = frozenset((monomial, -c) for monomial, c in key)
            self._spellings[opposite] = Product(-found.coefficient, found.powers)
        return self._spellings[key]

    def _oriented(self, expr: Expr) -> Product:
        if not expr.is_Add:
            return self._normal.product(expr)
        constant, rest = expr.as_coeff_Add()
        for term in sp.Add.make_args(rest):
            multiple, function = term.as_coeff_Mul()
            if isinstance(function, Phi) and multiple == -constant and not self._thorough:
                return self._normal.product(rest - term + constant * Phi(-function.args[0]))
        is_odd = isinstance(function, Phi) and rest == -2 * constant * function  # as erf is
        if is_odd and self._normal.product(function.args[0]).coefficient < 0:
            return self._normal.product(constant * (2 * Phi(-function.args[0]) - 1))
        signs = self._normal.facts.signs(expr)
        if signs & NEGATIVE and (not signs & POSITIVE or expr.could_extract_minus_sign()):
            return Product(S.NegativeOne, {-expr: S.One})
        return factor(expr)
