"""The normal form: any expression as a product of powers of irreducible bases, given the facts."""

from collections.abc import Sequence
from functools import cache
from math import prod

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.calculus.algebra.functions import rewritten
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied, scaled
from symbolic_ibf.calculus.algebra.sums import SumFactoriser
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Re, Root
from symbolic_ibf.core.inequalities import positivity, relation
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE, ZERO
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import (
    call,
    depends,
    is_finite_throughout,
    is_whole,
    parts_of,
    piecewise,
    plus,
    size,
    substituted,
    times,
    total,
)

_UNDEFINED = Product(S.NaN)
_LARGEST_TRIAL_DIVISOR = 1000
_LARGEST_TESTED = 10**300


@cache
def _primes(number: int) -> tuple[tuple[Expr, Expr], ...]:
    if number > _LARGEST_TESTED:
        found = _small_primes(number)
    else:
        found = sp.factorint(number, _LARGEST_TRIAL_DIVISOR, use_rho=False, use_pm1=False, use_ecm=False)
    return tuple((sp.Integer(prime), sp.Integer(count)) for prime, count in found.items() if count)


def _small_primes(number: int) -> dict[int, int]:
    """A long remainder borrows a 2, or SymPy may spend minutes on whether it is a prime."""
    found = {p: sp.multiplicity(p, number) for p in sp.primerange(_LARGEST_TRIAL_DIVISOR)}
    rest = number // prod(p**count for p, count in found.items())
    return found | (
        {2 * rest: 1, 2: found[2] - 1} if rest > _LARGEST_TESTED else {p.p: k.p for p, k in _primes(rest)}
    )


def _prime_powers(rational: Expr) -> list[tuple[Expr, Expr]]:
    return [*_primes(abs(rational.p)), *((prime, -count) for prime, count in _primes(rational.q))]


class Normaliser:
    """Calling it gives the normal form as an expression. Equalities hold almost everywhere."""

    def __init__(self, facts: Facts, *, thorough: bool = False) -> None:
        self.facts = facts
        self.sums = SumFactoriser(self, thorough=thorough)
        self._products: dict[Expr, Product] = {}

    def __call__(self, expr: Expr) -> Expr:
        return expr if expr.is_Atom else self.product(expr).expr

    def under(self, facts: Facts) -> "Normaliser":
        return self if facts is self.facts else Normaliser(facts)

    def product(self, expr: Expr) -> Product:
        product = self._products.get(expr)
        if product is None:
            product = self._products[expr] = self._convert(expr)
        return product

    def gathered(self, expr: Expr) -> Expr:
        """The normal form, with the terms of its exponential over one denominator if that is shorter."""
        product = self.product(expr)
        exponent = product.powers.get(S.Exp1, S.Zero)
        if exponent.is_Add and any(parts_of(term, sp.Add) for term in exponent.args):
            whole = self(exponent)
            if size(whole) < size(exponent):
                return self(times(product.without(S.Exp1).expr, call(sp.exp, whole)))
        return product.expr

    def signs(self, expr: Expr) -> int:
        return self.facts.signs(self(expr))

    def terms(self, expr: Expr) -> list[Expr]:
        """The normal form of each term, with a lone sum among a term's factors multiplied out."""
        if expr.is_Add:
            return [term for part in expr.args for term in self.terms(part)]
        product = self.product(expr)
        sums = [base for base, e in product.powers.items() if base.is_Add and e.is_Integer and e.p > 0]
        if len(sums) != 1 or product.powers[sums[0]] is not S.One:
            return [product.expr]
        rest = product.without(sums[0])
        return [multiplied([rest, self.product(term)]).expr for term in sums[0].args]

    def argument(self, expr: Expr) -> Expr:
        """The normal form, as a sum if that is no longer: 1 + 1/c, not (1 + c)/c."""
        whole = self(expr)
        if not whole.is_Mul:
            return whole
        spread = sp.Add(*self.terms(whole))
        return spread if size(spread) < size(whole) else whole

    def exponent(self, expr: Expr) -> Expr:
        return expr if expr.is_Atom else sp.Add(*self.terms(expr))

    def condition(self, condition: Basic) -> Basic:
        if isinstance(condition, Relational):
            left, right = self.argument(condition.lhs), self.argument(condition.rhs)
            if S.NaN in (left, right):
                return S.false
            return self.facts.reduce(_solved(relation(left, condition.rel_op, right)))
        if isinstance(condition, (sp.And, sp.Or)):
            return condition.func(*map(self.condition, condition.args))
        return condition if condition.is_Atom else self.condition(sp.to_nnf(condition, simplify=False))

    def _convert(self, expr: Expr) -> Product:
        if expr.is_Number:
            return Product(expr)
        if expr is S.ComplexInfinity:
            return _UNDEFINED
        if expr.is_Atom:
            return factor(expr)
        if expr.is_Mul:
            return self._of_factors(expr.args)
        if expr.is_Add:
            return self.added([self.product(term) for term in expr.args])
        if expr.is_Pow:
            return self.raised(self.product(expr.base), self.exponent(expr.exp))
        if isinstance(expr, sp.exp):
            return self._exponential(self.exponent(expr.args[0]))
        if isinstance(expr, sp.log):
            return self.product(self.logarithm(expr.args[0]))
        if isinstance(expr, sp.Abs):
            return self.absolute(self.product(expr.args[0]))
        if isinstance(expr, sp.Piecewise):
            return self._of_pieces(expr.args)
        if isinstance(expr, (sp.Integral, sp.Sum)):
            return self._of_total(expr)
        if isinstance(expr, (Root, Re)) or not isinstance(expr, (sp.Function, sp.Min, sp.Max)):
            return factor(expr)
        return rewritten(expr, self)

    def _of_factors(self, factors: Sequence[Expr]) -> Product:
        products = [self.product(part) for part in factors]
        pairs = list(zip(factors, products, strict=True))
        zeros = [part for part, p in pairs if p.coefficient is S.Zero]
        if zeros:
            # A weight of 0 outweighs an infinite logarithm, but 0/0 and ∞/∞ have no value.
            infinite = [part for part, p in pairs if not p.is_finite]
            poles = any(part.is_Pow or isinstance(part, sp.gamma) for part in infinite)
            limits = infinite and all(part.has(S.Infinity, S.NegativeInfinity) for part in zeros)
            return _UNDEFINED if poles or limits else Product(S.Zero)
        product = multiplied(products)
        return product if product.is_finite else self._infinite(product)

    def _infinite(self, product: Product) -> Product:
        unsigned = {
            b: e for b, e in product.powers.items() if self.facts.signs(b) & NEGATIVE and not e.is_even
        }
        sign = sp.Mul(*(-1 for b in unsigned if self.facts.is_nonpositive(b)))
        rest = {b: e for b, e in unsigned.items() if not self.facts.is_nonpositive(b)}
        infinity, weight = product.coefficient * sign, Product(S.One, rest).expr
        if not rest:
            return Product(infinity)
        sides = (infinity, positivity(weight)), (-infinity, positivity(weight, "<"))
        return factor(piecewise(*sides, (S.Zero, S.true)))

    def added(self, products: Sequence[Product]) -> Product:
        terms = [p for p in products if p.coefficient is not S.Zero]
        infinite = [p for p in terms if not p.is_finite]
        if infinite:
            return infinite[0] if all(p == infinite[0] for p in infinite) else _UNDEFINED
        if len(terms) < 2:
            return terms[0] if terms else Product(S.Zero)
        for cases in (b for term in terms for b in term.powers if isinstance(b, sp.Piecewise)):
            if not is_finite_throughout(cases):  # a common denominator could multiply the infinity by 0
                whole = plus(*(term.expr for term in terms))
                return self.product(piecewise(*((substituted(whole, {cases: v}), c) for v, c in cases.args)))
        return self.sums.product(terms)

    def raised(self, product: Product, exponent: Expr) -> Product:
        coefficient = product.coefficient
        if exponent is S.One or (coefficient is S.One and not product.powers):
            return product
        if exponent is S.Zero:
            return Product()
        if exponent is S.NaN or coefficient is S.NaN:
            return _UNDEFINED
        if not product.is_finite or coefficient is S.Zero:
            return self._extreme_power(coefficient, exponent)
        if exponent in (S.Infinity, S.NegativeInfinity):
            return self._exponential(self(times(exponent, self.logarithm(product.expr))))
        if exponent.is_Integer:
            powers = [factor(base, e * exponent) for base, e in product.powers.items()]
            return multiplied([Product(coefficient**exponent), *powers])
        if is_whole(exponent):
            sign = [(S.NegativeOne, S.One)] if coefficient.p < 0 else []
            bases = [*sign, *_prime_powers(coefficient), *product.powers.items()]
        else:
            bases = self._positive_bases(product)
        return multiplied(self._power_of(base, scaled(e, exponent)) for base, e in bases)

    def _power_of(self, base: Expr, exponent: Expr) -> Product:
        if base is S.Exp1:
            return self._exponential(exponent)
        if base.is_number or not any(isinstance(f.as_base_exp()[0], sp.log) for f in exponent.args):
            return factor(base, exponent)
        return factor(base, self.exponent(exponent))

    def _extreme_power(self, base: Expr, exponent: Expr) -> Product:
        signs = self.facts.signs(exponent) & ~ZERO
        if signs not in (POSITIVE, NEGATIVE):
            return _UNDEFINED
        if (signs == POSITIVE) == (base is S.Zero):
            return Product(S.Zero)
        return Product(base if exponent.is_odd and base is not S.Zero else S.Infinity)

    def _positive_bases(self, product: Product) -> list[tuple[Expr, Expr]]:
        """A product that is positive, as under a root or a logarithm, as powers of bases that are so too."""
        odd = [
            b for b, e in product.powers.items() if is_whole(e) and not e.is_even and self._may_be_negative(b)
        ]
        bases = _prime_powers(product.coefficient)
        for base, exponent in product.powers.items():
            if odd == [base]:
                bases.append((base if product.coefficient.p > 0 else -base, exponent))
            elif base is not S.NegativeOne:
                bases.append((self._size_of(base) if is_whole(exponent) else base, exponent))
        return bases

    def _may_be_negative(self, base: Expr) -> bool:
        return bool(self.facts.signs(base) & NEGATIVE)

    def _size_of(self, base: Expr) -> Expr:
        if not self._may_be_negative(base):
            return base
        return call(sp.Abs, base) if self.facts.signs(base) & POSITIVE else -base

    def absolute(self, product: Product) -> Product:
        parts = [Product(abs(product.coefficient))]
        for base, exponent in product.powers.items():
            unsigned = self._size_of(base) if is_whole(exponent) else base
            if exponent.is_Integer and unsigned.is_Mul:
                parts.append(Product(S.NegativeOne**exponent, {base: exponent}))
            elif base is not S.NegativeOne:
                parts.append(factor(unsigned, exponent))
        return multiplied(parts)

    def logarithm(self, expr: Expr) -> Expr:
        """log(expr) as a sum of logarithms of irreducible bases."""
        product = self.product(expr)
        if product.coefficient is S.Zero:
            return S.NegativeInfinity
        if not product.is_finite:
            return S.Infinity if product.coefficient is S.Infinity else S.NaN
        if product.coefficient.p < 0 and not self.facts.signs(product.expr) & POSITIVE:
            return S.NaN
        terms = []
        for base, exponent in self._positive_bases(product):
            logarithm = call(sp.log, base)
            self._products[logarithm] = factor(logarithm)
            terms.append(exponent if base is S.Exp1 else times(exponent, logarithm))
        return plus(*terms)

    def _exponential(self, exponent: Expr) -> Product:
        if exponent.is_Number and not exponent.is_Rational:
            return Product(sp.exp(exponent))
        parts, kept = [], []
        for term in sp.Add.make_args(exponent):
            product = self.product(term)
            logs = [base for base in product.powers if isinstance(base, sp.log)]
            if len(logs) == 1 and product.powers[logs[0]] is S.One and product.is_finite:
                parts.append(self.raised(self.product(logs[0].args[0]), product.without(logs[0]).expr))
            else:
                kept.append(term)
        return multiplied([*parts, factor(S.Exp1, sp.Add(*kept))])

    def _of_pieces(self, pieces: Sequence[Basic]) -> Product:
        kept: list[tuple[Expr, Basic]] = []
        rest = self
        for value, written in (piece.args for piece in pieces):
            condition = rest.condition(written)
            if condition is S.true and not kept:
                return self.product(value)
            if condition is not S.false:
                kept.append((rest.under(rest.facts.given(condition))(value), condition))
                if condition is S.true:
                    break
                rest = rest.under(rest.facts.given(sp.to_nnf(sp.Not(condition), simplify=False)))
        if not kept:
            return _UNDEFINED
        return factor(piecewise(*kept) if kept[-1][1] is S.true else piecewise(*kept, (S.NaN, S.true)))

    def _of_total(self, expr: Expr) -> Product:
        limits = [Limit(x, self.argument(low), self.argument(high)) for x, low, high in expr.limits]
        product = self.under(facts_inside(self.facts, limits)).product(expr.function)
        variables = {limit.variable for limit in limits}
        if not product.is_finite or product.coefficient is S.Zero:
            return product
        outer = [Product(product.coefficient)]
        inner: list[Product] = []
        for base, exponent in product.powers.items():
            for term in sp.Add.make_args(exponent):
                (inner if depends(base, variables) or depends(term, variables) else outer).append(
                    factor(base, term)
                )
        return multiplied([*outer, factor(total(multiplied(inner).expr, limits))])


def _solved(condition: Basic) -> Basic:
    """m - s + 2 < m + s as s > 1, so that equal conditions on one symbol are spelt alike."""
    if not isinstance(condition, Relational):
        return condition
    constant, rest = (condition.lhs - condition.rhs).as_coeff_Add()
    slope, x = rest.as_coeff_Mul()
    if not (x.is_Symbol and constant.is_Rational and slope.is_Rational):
        return condition
    return relation(x, (condition if slope > 0 else condition.reversed).rel_op, -constant / slope)


def facts_inside(facts: Facts, limits: Sequence[Limit]) -> Facts:
    facts = facts.without(*(limit.variable for limit in limits))
    for variable, low, high in reversed(limits):
        facts = facts.between(variable, low, high, closed=bool(variable.is_integer))
    return facts
