"""Signs of rational functions, from coordinates in which the stated inequalities are only signs.

Each inequality that is linear in some symbol is used to write that symbol through positive coordinates
(0 < p < 1 becomes p = 1/(1 + w)), after which a polynomial's sign can usually be read off its coefficients.
"""

import math
import random
from collections.abc import Iterable, Mapping

import sympy as sp
from mpmath.libmp import NoConvergence
from sympy import Dummy, Expr

from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.signs import (
    ABSOLUTE,
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    PLUS,
    POSITIVE,
    TIMES,
    ZERO,
    of_number,
)
from symbolic_ibf.core.symbols import symbols_of
from symbolic_ibf.core.trees import BINDERS, size

_MOST_SYMBOLS = 8
_LARGEST = 300  # expanding anything larger costs more than its sign is worth
_MOST_TERMS = 400
_MOST_TERMS_TO_FACTOR = 24
_MOST_TERMS_TO_SOLVE = 100
_HIGHEST_DEGREE = 8
_TRIAL_SPREADS = (2, 5) * 7
_draws = random.Random(0)
_TRIAL_VALUES = [
    [_draws.choice((-1, 1)) * math.exp(_draws.gauss(0, spread)) for _ in range(61)]
    for spread in _TRIAL_SPREADS
]

Signs = Mapping[Expr, int]


class Coordinates:
    """Writes the constrained symbols as rational functions of coordinates with only a sign to obey."""

    def __init__(self, known: Iterable[tuple[Expr, int]]) -> None:
        self.images: dict[Expr, Expr] = {}
        self.signs: dict[Expr, int] = {}
        for expr, signs in sorted(known, key=lambda fact: len(symbols_of(fact[0]))):
            if signs in (POSITIVE, NONNEGATIVE):
                self._restrict(expr, strict=signs == POSITIVE)
            elif signs in (NEGATIVE, NONPOSITIVE):
                self._restrict(-expr, strict=signs == NEGATIVE)

    def signs_of(self, expr: Expr, stand_ins: Mapping[Expr, Expr], stand_in_signs: Signs) -> int:
        """Of a rational function of the symbols, and of parts that are functions of further coordinates."""
        images, stated = {**self.images, **stand_ins}, {**self.signs, **stand_in_signs}
        if _takes_both_signs(expr, images, stated):
            return ANY
        image = expr.xreplace(images)
        return ANY if size(image) > _LARGEST else _of_rational_function(image, stated)

    def _restrict(self, expr: Expr, *, strict: bool) -> None:
        """Use `expr > 0` if it is linear in a coordinate. Leaving it out only loses knowledge."""
        if expr.is_Symbol and expr not in self.images and expr not in self.signs:
            self.signs[expr] = POSITIVE if strict else NONNEGATIVE
            return
        if any(part.free_symbols for part in opaque_parts(expr)):
            return
        numerator, denominator = expr.xreplace(self.images).as_numer_denom()
        if _terms(numerator) > _MOST_TERMS_TO_SOLVE:
            return
        below = _of_rational_function(denominator, self.signs) & NONZERO
        if below == NONZERO:
            return
        numerator = sp.expand(numerator if below == POSITIVE else -numerator)
        for old in sorted(numerator.free_symbols, key=lambda s: (s in self.signs, s.sort_key())):
            offset, rest = numerator.as_independent(old, as_Add=True)
            slope = sp.expand(rest / old)
            image = None if slope.has(old) else self._solved(old, slope, offset, strict)
            if image is not None:
                self.images = {s: value.xreplace({old: image}) for s, value in self.images.items()}
                self.images[old] = image
                return

    def _solved(self, old: Expr, slope: Expr, offset: Expr, strict: bool) -> Expr | None:
        rising, start = (
            ANY if _takes_both_signs(part, {}, self.signs) else _of_rational_function(part, self.signs)
            for part in (slope, offset)
        )
        w, bound = Dummy("w"), self.signs.get(old, ANY)
        self.signs[w] = POSITIVE if strict else NONNEGATIVE
        if rising not in (POSITIVE, NEGATIVE):
            return None
        if bound == ANY or (rising == POSITIVE and start == NEGATIVE):
            return (w - offset) / slope
        if rising == POSITIVE and start in (ZERO, NONPOSITIVE) and strict:
            return (w - offset) / slope
        if rising == POSITIVE or start != POSITIVE:
            return None
        if bound == POSITIVE:
            return -offset / slope / (1 + w)
        other = Dummy("w")
        self.signs[other] = NONNEGATIVE
        return -offset / slope * other / (other + w)


def _takes_both_signs(expr: Expr, images: Mapping[Expr, Expr], stated: Signs) -> bool:
    """Whether a few trials show that no proof of a sign can succeed, which spares the attempt."""
    seen, places = 0, dict[Expr, int]()

    def value(part: Expr, draws: list[float]) -> float:
        if part in images:
            return value(images[part], draws)
        if part.is_Symbol:
            draw, signs = draws[places.setdefault(part, len(places)) % len(draws)], stated.get(part, ANY)
            return (
                draw
                if signs & NONZERO == NONZERO
                else abs(draw) * (bool(signs & POSITIVE) - (signs & NEGATIVE))
            )
        if part.is_Add or part.is_Mul:
            return (sum if part.is_Add else math.prod)([value(argument, draws) for argument in part.args])
        if part.is_Pow and part.exp.is_Integer:
            return float(value(part.base, draws) ** part.exp.p)
        return float(part.p / part.q) if part.is_Rational else float(part)

    try:
        for draws in _TRIAL_VALUES:
            terms = [value(term, draws) for term in sp.Add.make_args(expr)]
            if abs(sum(terms)) > 1e-9 * sum(map(abs, terms)):
                seen |= of_number(sum(terms))
            if seen == NONZERO:
                return True
    except (ArithmeticError, TypeError):
        pass
    return False


def opaque_parts(expr: Expr) -> list[Expr]:
    """The largest parts, other than symbols and constants, of which the expression is a rational function."""
    if expr.is_Add or expr.is_Mul:
        return [part for argument in expr.args for part in opaque_parts(argument)]
    if expr.is_Pow and expr.exp.is_Integer:
        return opaque_parts(expr.base)
    return [expr] if not expr.is_Atom and (symbols_of(expr) or expr.has(sp.hyper, *BINDERS)) else []


def of_constant(expr: Expr) -> int:
    if not expr.is_number or expr.has(sp.Integral, sp.Sum, Root):
        return ANY
    try:
        value = expr.evalf(15)
    except (ValueError, NoConvergence):  # how mpmath gives up
        return ANY
    return of_number(value) if value.is_Float and value._prec > 20 else ANY


def _of_rational_function(expr: Expr, stated: Signs) -> int:
    numerator, denominator = expr.as_numer_denom()
    return TIMES[_of_polynomial(numerator, stated)][_of_polynomial(denominator, stated) & NONZERO or ANY]


def _of_polynomial(expr: Expr, stated: Signs, *, expanded: bool = False) -> int:
    if expr.is_Rational:
        return of_number(expr.p)
    if expr.is_Symbol:
        return stated.get(expr, ANY)
    if expr.is_number:
        return of_constant(expr)
    if expr.is_Pow:
        signs = _of_polynomial(expr.base, stated)
        return signs if expr.exp.is_odd else ABSOLUTE[signs]
    table, signs = (TIMES, POSITIVE) if expr.is_Mul else (PLUS, ZERO)
    for argument in expr.args:
        signs = table[signs][_of_polynomial(argument, stated)]
    if signs != ANY or expr.is_Mul:
        return signs
    if not expanded:
        return ANY if _terms(expr) > _MOST_TERMS else _of_polynomial(sp.expand(expr), stated, expanded=True)
    return _of_factors_or_squares(expr, stated)


def _terms(expr: Expr) -> int:
    """At most how many terms a polynomial has when multiplied out."""
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else math.prod)([_terms(argument) for argument in expr.args])
    if expr.is_Pow and expr.exp.is_Integer and expr.exp.p > 0:
        return math.comb(_terms(expr.base) + expr.exp.p - 1, expr.exp.p)
    return 1


def _of_factors_or_squares(expr: Expr, stated: Signs) -> int:
    """For an expanded polynomial with terms of both signs."""
    symbols = sorted(expr.free_symbols, key=lambda s: s.sort_key())
    if len(symbols) > _MOST_SYMBOLS or len(expr.args) > _MOST_TERMS_TO_FACTOR:
        return ANY
    polynomial = sp.Poly(expr, *symbols)
    if any(polynomial.degree(s) % 2 and s not in stated for s in symbols):
        return ANY  # it changes sign with that symbol
    if polynomial.total_degree() > _HIGHEST_DEGREE:
        return ANY
    if polynomial.total_degree() < 2:
        signs = _of_polynomial(polynomial.coeff_monomial(1), stated)
        for variable in symbols:
            slope = _of_polynomial(polynomial.coeff_monomial(variable), stated)
            signs = PLUS[signs][TIMES[slope][stated[variable]]]
        return signs
    if polynomial.domain.is_ZZ or polynomial.domain.is_QQ:
        factored = sp.factor(expr)
        if sum(1 for f in sp.Mul.make_args(factored) if not f.is_number) > 1 or any(
            f.is_Pow for f in sp.Mul.make_args(factored)
        ):
            return _of_polynomial(factored, stated)
    for variable in symbols:
        if polynomial.degree(variable) == 2:
            a, b, c = sp.Poly(expr, variable).all_coeffs()
            leading = _of_polynomial(a, stated)
            if leading in (POSITIVE, NEGATIVE):
                excess = _of_polynomial(sp.expand(4 * a * c - b**2), stated, expanded=True)
                if not excess & NEGATIVE:
                    return TIMES[leading][PLUS[NONNEGATIVE][excess]]
                break
    return ANY
