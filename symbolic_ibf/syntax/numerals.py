"""The shortest way to write a rational number exactly."""

import math
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

import sympy as sp
from sympy import Expr, S

Sides = tuple[list[Expr], list[Expr]]
"""The factors above and below the line."""
Product = tuple[Expr, list[tuple[Expr, int]]]
"""A rational number times powers."""

_SMALLEST_DECIMAL = sp.Rational(1, 1000)
_MOST_ZEROS = 6
_LONG = 10**18
_TOO_LONG_TO_FACTOR = 10**6000
_HIGH_POWER = 10**6
_LARGEST_FACTORIAL = 1000
_SMALL_PRIMES = tuple(sp.primerange(_LARGEST_FACTORIAL))


def numerals(size: Expr) -> Sides:
    """`3.81` and not `381/100`, `10^8` without its zeros, and `101*(19/20)^100` without its 260 digits."""
    rest, powers = _shortest(size) if _LONG < max(size.p, size.q) < _TOO_LONG_TO_FACTOR else (size, [])
    places = max(sp.multiplicity(2, size.q), sp.multiplicity(5, size.q)) if size.q % 50 == 0 else 0
    if not powers and places and 10**places % size.q == 0 and size.p > 10 and size > _SMALLEST_DECIMAL:
        return [sp.Float(size, sp.num_digits(size.p * 10**places // size.q))], []
    sides = _without_zeros(rest.p), _without_zeros(rest.q)
    for base, exponent in powers:
        sides[exponent < 0].append(
            base if abs(exponent) == 1 else sp.Pow(base, abs(exponent), evaluate=False)
        )
    return sides


def digits(whole: Expr) -> str:
    return str(Decimal(whole.p))  # an int refuses to give more than 4,300


def _without_zeros(whole: int) -> list[Expr]:
    zeros = sp.multiplicity(10, whole) if whole else 0
    if zeros < _MOST_ZEROS or whole > 10**zeros * _LONG:
        return [S(whole)] * (whole != 1)
    return [*_without_zeros(whole // 10**zeros), sp.Pow(10, zeros, evaluate=False)]


@lru_cache(maxsize=256)
def _shortest(size: Expr) -> Product:
    """The number itself, unless powers and a factorial leave a short factor and are not just its zeros."""
    products = list(_with_powers(size))
    for sign, whole in ((1, size.p), (-1, size.q)):
        # The largest primes of n! are the last two up to n.
        largest = [p for p in _SMALL_PRIMES if whole % p == 0][-2:]
        for n in (n for p in largest for n in range(p, min(sp.nextprime(p), _LARGEST_FACTORIAL + 1))):
            if (factorial := sp.factorial(n)) > _LONG:
                power = (sp.factorial(n, evaluate=False), sign)
                products += [
                    (rest, [*powers, power]) for rest, powers in _with_powers(size / factorial**sign)
                ]
    rest, powers = min(products, key=_length)
    is_plain = max(rest.p, rest.q) > _LONG**2 or all(base == 10 for base, _ in powers)
    return (size, []) if is_plain else (rest, powers)


def _with_powers(size: Expr) -> Iterator[Product]:
    """With the high powers of primes apart, or gathered under one exponent."""
    cubes = (p for p in _SMALL_PRIMES if size.p % p**3 == 0 or size.q % p**3 == 0)
    exponents = {p: sp.multiplicity(p, size.p) - sp.multiplicity(p, size.q) for p in cubes}
    high = {S(p): k for p, k in exponents.items() if p ** abs(k) > _HIGH_POWER}
    for shared in sorted({math.gcd(*high.values()), *map(abs, high.values())} - {0, 1}):
        base = sp.Mul(*(p ** round(k / shared) for p, k in high.items()))
        yield size / base**shared, [(1 / base, -shared) if base.p == 1 else (base, shared)]
    yield size / sp.Mul(*(p**k for p, k in high.items())), [*high.items()]


def _length(product: Product) -> float:
    numbers = [product[0], *(n for power in product[1] for n in sp.Tuple(*power).atoms(sp.Rational))]
    return sum(1 + math.log10(abs(number.p) * number.q) for number in numbers)
