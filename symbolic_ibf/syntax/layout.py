"""How a statistician arranges a formula, whatever it is then printed in."""

import math
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.core.functions import Root

BIG_OPERATORS = (sp.Integral, sp.Sum, sp.Product, Root)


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


def _term_key(term: Expr) -> tuple[object, ...]:
    rest = term.as_coeff_Mul()[1]
    names = sorted(s.name for s in term.free_symbols)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    degree = sum(exponent for base, exponent in powers if base.is_Symbol and exponent.is_Rational)
    kind = (term.has(*BIG_OPERATORS), not names, not _is_monomial(term, math.inf))
    return (*kind, -degree, names, term.is_Rational, sp.default_sort_key(rest))


def _is_monomial(term: Expr, highest: float) -> bool:
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_number]
    return all(base.is_Symbol and power.is_Integer and 0 < int(power) <= highest for base, power in powers)


def as_quotient(expr: Expr) -> Quotient:
    """The factors above and below the line, with `√2/(2√π)` put back together as `1/√(2π)`."""
    coefficient, above, below = S.One, [], []
    radicands = [1, 1]
    with_pi = [S.One, S.One]
    for factor in _factors(expr):
        if factor.is_Rational:
            coefficient *= factor
        elif factor is S.NegativeInfinity:
            coefficient = -coefficient
            above.append(S.Infinity)
        elif factor.is_Pow and factor.base.is_Integer and factor.base > 0 and factor.exp is S.Half:
            radicands[0] *= int(factor.base)
        elif factor.is_Pow and factor.base is S.Pi and factor.exp in (S.Half, -S.Half):
            with_pi[factor.exp is not S.Half] *= S.Pi
        elif factor.is_Pow and _goes_below(factor):
            below.append(
                factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False)
            )
        else:
            above.append(factor)
    radicands[1] = math.gcd(radicands[0], coefficient.q)
    top, bottom = radicands[0] // radicands[1] * with_pi[0], radicands[1] * with_pi[1]
    if top != 1:
        above.append(sp.Pow(top / bottom, S.Half, evaluate=False))
    elif bottom != 1:
        below.append(sp.Pow(bottom, S.Half, evaluate=False))
    numerator, denominator = abs(coefficient.p), coefficient.q // radicands[1]
    return Quotient(coefficient.p < 0, _ordered(numerator, above), _ordered(denominator, below))


def _goes_below(power: Expr) -> bool:
    return bool(power.exp.is_Rational and power.exp < 0)


def _factors(expr: Expr) -> list[Expr]:
    return [part for factor in expr.args for part in _factors(factor)] if expr.is_Mul else [expr]


def _ordered(coefficient: int, factors: list[Expr]) -> list[Expr]:
    return [S(coefficient)] * (coefficient != 1) + sorted(factors, key=_factor_key)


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
    return (factor.has(*BIG_OPERATORS), kinds.index(True), is_root, sp.default_sort_key(base))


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
                chains.append((lower.lhs, lower.rel_op, lower.rhs, upper.rel_op, upper.rhs))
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
