"""How a statistician arranges a formula, whatever it is then printed in."""

import math
import re
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.core.functions import Root
from symbolic_ibf.syntax.numerals import numerals

BIG_OPERATORS = (sp.Integral, sp.Sum, Root)


class Quotient(NamedTuple):
    negative: bool
    above: list[Expr]
    below: list[Expr]


def is_negative_term(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


def ordered_terms(total: Expr) -> list[Expr]:
    """Positive terms first, so `1 - p` and `x_1 - x_2`; a 1 leads what is not a polynomial: `1 + e^x`."""
    terms = sorted(total.args, key=_term_key)
    if S.One in terms and not all(_is_monomial(term, 1) for term in terms):
        terms.sort(key=lambda term: term is not S.One)
    return sorted(terms, key=is_negative_term)


def _name_key(symbol: sp.Symbol) -> str:
    """x2 before x10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), symbol.name)


def _term_key(term: Expr) -> tuple[object, ...]:
    rest = term.as_coeff_Mul()[1]
    names = sorted(map(_name_key, term.free_symbols))
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    degree = sum(exponent for base, exponent in powers if base.is_Symbol and exponent.is_Rational)
    kind = (term.has(*BIG_OPERATORS), not names, not _is_monomial(term, math.inf))
    return (*kind, -degree, names, term.is_Rational, sp.default_sort_key(rest))


def _is_monomial(term: Expr, highest: float) -> bool:
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_number]
    return all(base.is_Symbol and power.is_Integer and 0 < int(power) <= highest for base, power in powers)


def with_common_divisor(total: Expr) -> Expr:
    """`a/2 - b/2` as `(a - b)/2`. Any other sum is left as it is."""
    pairs = [term.as_independent(sp.Symbol, as_Add=False) for term in total.args]
    sizes = {-number if is_negative_term(number) else number for number, _ in pairs}
    size = sizes.pop()
    if sizes or not (size**2).is_Rational or (size**2).q == 1:
        return total
    if not all(_is_monomial(rest, math.inf) for _, rest in pairs):
        return total
    size = -size if all(is_negative_term(number) for number, _ in pairs) else size
    return sp.Mul(size, sp.Add(*(number / size * rest for number, rest in pairs)), evaluate=False)


def as_quotient(expr: Expr) -> Quotient:
    """The factors above and below the line."""
    constant, above, below = S.One, [], []
    for factor in _factors(expr):
        if factor.is_Rational or (factor.is_Pow and factor.exp.is_Rational and _is_gathered(*factor.args)):
            constant *= factor
        elif factor is S.NegativeInfinity:
            constant = -constant
            above.append(S.Infinity)
        elif factor.is_Pow and _goes_below(factor):
            below.append(
                factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False)
            )
        else:
            above.append(factor)
    coefficient, top, bottom = _gathered_roots(constant)
    numerator, denominator = numerals(abs(coefficient))
    above, below = (sorted(side, key=_factor_key) for side in (above + top, below + bottom))
    return Quotient(coefficient.p < 0, numerator + above, denominator + below)


def _is_gathered(base: Expr, exponent: Expr) -> bool:
    return bool(exponent.q == 2 and (base is S.Pi or (base.is_Integer and base > 0 and exponent is S.Half)))


def _gathered_roots(constant: Expr) -> tuple[Expr, list[Expr], list[Expr]]:
    """A rational, and the roots above and below the line. SymPy's `√2/(2√π)` is `1/√(2π)` again."""
    if constant.is_Rational:
        return constant, [], []
    rest, power = constant.as_coeff_exponent(S.Pi)
    coefficient, root = rest.as_coeff_Mul()
    sides: tuple[list[Expr], list[Expr]] = ([], [])
    if abs(power) > 1:
        of_two_pi = rest / 2**power
        if of_two_pi.is_Rational and of_two_pi.p * of_two_pi.q % 2:
            sides[int(bool(power < 0))].append(sp.Pow(2 * S.Pi, abs(power), evaluate=False))
            return of_two_pi, *sides
        sides[int(bool(power < 0))].append(S.Pi ** abs(power))
        power = S.Zero
    shared = math.gcd(int(root**2), coefficient.q)
    radicand = root**2 / shared**2 * S.Pi ** (2 * power)
    if radicand != 1:
        is_below = sp.numer(radicand) == 1
        sides[is_below].append(sp.Pow(1 / radicand if is_below else radicand, S.Half, evaluate=False))
    return coefficient * shared, *sides


def _goes_below(power: Expr) -> bool:
    return bool(power.exp.is_Rational and power.exp < 0)


def _factors(expr: Expr) -> list[Expr]:
    return [part for factor in expr.args for part in _factors(factor)] if expr.is_Mul else [expr]


def _factor_key(factor: Expr) -> tuple[object, ...]:
    base = factor.base if factor.is_Pow else factor
    kinds = (
        base.is_number and not base.is_Function and not base.is_Add,
        base.is_Symbol,
        base.is_Add or base.is_Mul,
        isinstance(base, sp.Abs),
        isinstance(base, sp.exp),
        not isinstance(base, (sp.log, sp.loggamma, sp.Piecewise, *BIG_OPERATORS)),
        isinstance(base, (sp.log, sp.loggamma)),
        True,
    )
    is_root = factor.is_Pow and factor.exp is S.Half
    return (
        factor.has(*BIG_OPERATORS),
        kinds.index(True),
        is_root and not base.is_number,
        _name_key(base) if base.is_Symbol else "",
        sp.default_sort_key(base),
    )


def as_chains(condition: Basic) -> list[Basic | tuple[Expr, str, Expr, str, Expr]]:
    """The parts of a conjunction, with two bounds on one quantity joined as in `0 < p < 1`."""
    parts = sorted(sp.And.make_args(condition), key=sp.default_sort_key)
    rising = {p: p.reversed if p.rel_op[0] == ">" else p for p in parts if _is_inequality(p)}
    chains: list[Basic | tuple[Expr, str, Expr, str, Expr]] = []
    while parts:
        part = parts.pop(0)
        pairs = [(a, b) for other in parts for a, b in ((part, other), (other, part))]
        for a, b in pairs:
            if a in rising and b in rising and rising[a].rhs == rising[b].lhs and not rising[a].rhs.is_number:
                lower, upper = rising[a], rising[b]
                is_point = lower.lhs == upper.rhs and lower.rel_op == upper.rel_op == "<="
                chain = (lower.lhs, lower.rel_op, lower.rhs, upper.rel_op, upper.rhs)
                chains.append(sp.Eq(lower.rhs, lower.lhs, evaluate=False) if is_point else chain)
                parts.remove(b if a is part else a)
                break
        else:
            chains.append(part)
    return chains


def ordered_alternatives(condition: Basic) -> list[Basic]:
    """From left to right along the line: `x < -1 or 0 < x < 1 or x > 2`."""

    def position(part: Basic) -> int:
        return {"<": 0, ">": 2}[part.canonical.rel_op[0]] if _is_inequality(part) else 1

    return sorted(sp.ordered(condition.args), key=position)


def _is_inequality(part: Basic) -> bool:
    return isinstance(part, Relational) and part.rel_op[0] in "<>"
