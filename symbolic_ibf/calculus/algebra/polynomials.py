"""Sparse polynomials with rational exponents in arbitrary generators, and their factors."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cache
from math import gcd, lcm

from sympy import ZZ
from sympy.polys.rings import PolyElement, PolyRing

Number = int | Fraction
Monomial = frozenset[tuple[Hashable, Number]]
Polynomial = dict[Monomial, Number]

_MOST_TERMS = 2000
_MOST_TERMS_TO_FACTOR = 40
_MOST_DEGREE_TO_FACTOR = 24


class TooLargeError(ArithmeticError):
    """An expansion that would take longer than it is worth."""


def monomial_product(left: Monomial, right: Iterable[tuple[Hashable, Number]]) -> Monomial:
    exponents = dict(left)
    for generator, exponent in right:
        exponents[generator] = exponents.get(generator, 0) + exponent
    return frozenset(item for item in exponents.items() if item[1])


def add(polynomials: Iterable[Polynomial]) -> Polynomial:
    result: Polynomial = {}
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            result[monomial] = result.get(monomial, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}


def multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > _MOST_TERMS:
        raise TooLargeError
    return add({monomial_product(m, n): a * b for n, b in right.items()} for m, a in left.items())


def lowest_powers(monomials: Iterable[Monomial]) -> Monomial:
    rows = [dict(monomial) for monomial in monomials]
    lowest = ((g, min(row.get(g, 0) for row in rows)) for g in {g for row in rows for g in row})
    return frozenset(item for item in lowest if item[1])


def divided(monomial: Monomial, divisor: Monomial) -> Monomial:
    return monomial_product(monomial, ((g, -e) for g, e in divisor)) if divisor else monomial


def rational_gcd(numbers: Iterable[Number]) -> Number:
    listed = list(numbers)
    numerator, denominator = gcd(*(n.numerator for n in listed)), lcm(*(n.denominator for n in listed))
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def primitive(polynomial: Polynomial) -> tuple[Number, Monomial, Polynomial]:
    """The positive content, the common monomial, and what is left."""
    content, common = rational_gcd(polynomial.values()), lowest_powers(polynomial)
    return content, common, {divided(m, common): c // content for m, c in polynomial.items()}


def factors(polynomial: Polynomial, *, binomials: bool) -> tuple[int, list[tuple[Polynomial, int]]]:
    """The sign and the factors of a primitive polynomial. 1 - x³ stays whole unless `binomials` is set."""
    whole = 1, [(polynomial, 1)]
    if len(polynomial) == 2 and not binomials:
        return whole
    rows = [dict(monomial) for monomial in polynomial]
    columns = {g: [row.get(g, 0) for row in rows] for row in rows for g in row}
    steps = {g: rational_gcd([1, *column] if binomials else column) for g, column in columns.items()}
    degrees = {g: [e // steps[g] for e in column] for g, column in columns.items()}
    linear = [column for column in degrees.values() if max(column) == 1]
    if any(sum(column) in (1, len(rows) - 1) for column in linear):
        return whole  # in A·g + B, one of A and B is a monomial, so they share no factor
    if not linear and max(max(column) for column in degrees.values()) > _MOST_DEGREE_TO_FACTOR:
        return whole
    if len(rows) > _MOST_TERMS_TO_FACTOR * (8 if linear else 1):
        return _as_square(polynomial) or whole
    ring = _ring(len(degrees))
    element = ring.from_dict(dict(zip(zip(*degrees.values(), strict=True), polynomial.values(), strict=True)))
    sign, found = _ring_factors(element)

    def converted(factor: PolyElement) -> Polynomial:
        return {
            frozenset((g, e * steps[g]) for g, e in zip(degrees, powers, strict=True) if e): int(c)
            for powers, c in factor.items()
        }

    return sign, [(converted(factor), multiplicity) for factor, multiplicity in found]


def _as_square(polynomial: Polynomial) -> tuple[int, list[tuple[Polynomial, int]]] | None:
    """If ag² + bg + c is a square, its root is a multiple of the derivative 2ag + b."""
    squares = (g for monomial in polynomial for g, e in monomial if e == 2 and len(monomial) == 1)
    g = min(squares, key=str, default=None)
    slope = {divided(m, frozenset({(g, 1)})): c * e for m, c in polynomial.items() for h, e in m if h == g}
    if not slope or len(slope) ** 2 > _MOST_TERMS:
        return None
    root = primitive(slope)[2]
    square = multiply(root, root)
    return next(
        ((s, [(root, 2)]) for s in (1, -1) if polynomial == {m: s * c for m, c in square.items()}), None
    )


@cache
def _ring(generators: int) -> PolyRing:
    return PolyRing([f"g{i}" for i in range(generators)], ZZ)


def _ring_factors(element: PolyElement) -> tuple[int, list[tuple[PolyElement, int]]]:
    if element.is_ground:
        return int(element.LC), []
    degrees = element.degrees()
    if 1 not in degrees:
        sign, found = element.factor_list()
        return int(sign), found
    index = degrees.index(1)
    shared = element.coeff_wrt(index, 1).gcd(element.coeff_wrt(index, 0))
    sign, found = _ring_factors(shared)
    return sign, [*found, (element.exquo(shared), 1)]
