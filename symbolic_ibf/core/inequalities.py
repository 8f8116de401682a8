"""Rewrite a condition as bounds on one variable."""

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.coordinates import opaque_parts
from symbolic_ibf.core.facts import Facts, exponential_of
from symbolic_ibf.core.signs import NEGATIVE, NONZERO, POSITIVE

_REVERSED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
_INVERSES = {sp.log: sp.exp, sp.sinh: sp.asinh, sp.asinh: sp.sinh}


class CannotIsolateError(ValueError):
    """The condition is beyond the forms that `isolate` knows."""


def isolate(condition: Basic, x: Symbol, facts: Facts) -> Basic:
    """An equivalent condition in which x stands only alone, on the left of an inequality."""
    if not condition.has(x):
        return condition
    if isinstance(condition, (sp.And, sp.Or)):
        return condition.func(*(isolate(part, x, facts) for part in condition.args))
    if not isinstance(condition, Relational):
        return isolate(sp.to_nnf(condition, simplify=False), x, facts)
    difference = condition.lhs - condition.rhs
    if condition.rel_op in ("==", "!="):
        below, above = ("<=", ">=") if condition.rel_op == "==" else ("<", ">")
        join = sp.And if condition.rel_op == "==" else sp.Or
        return join(_peel(difference, below, S.Zero, x, facts), _peel(difference, above, S.Zero, x, facts))
    return _peel(difference, condition.rel_op, S.Zero, x, facts)


def relation(left: Expr, operator: str, right: Expr) -> Basic:
    """`left operator right` as written, which also spares SymPy's slow attempt to decide it."""
    return Relational(left, right, operator, evaluate=left.is_number and right.is_number)


def negated(condition: Relational) -> Basic:
    return relation(condition.lhs, _OPPOSITE[condition.rel_op], condition.rhs)


def positivity(expr: Expr, operator: str = ">") -> Basic:
    """`expr > 0` with the subtracted terms on the other side: θ - 1 > 0 is θ > 1."""
    taken = sp.Add(*(-term for term in sp.Add.make_args(expr) if term.could_extract_minus_sign()))
    kept = expr + taken
    return relation(taken, _REVERSED[operator], kept) if kept.is_number else relation(kept, operator, taken)


def _peel(left: Expr, operator: str, right: Expr, x: Symbol, facts: Facts) -> Basic:
    if left == x:
        return relation(x, operator, right)
    decided = facts.reduce(relation(left, operator, right))
    if decided in (S.true, S.false) or not left.has(x):
        return decided
    if left.is_Add:
        constant, rest = left.as_independent(x, as_Add=True)
        if not rest.is_Add:
            return _peel(rest, operator, right - constant, x, facts)
    elif left.is_Mul:
        constant, rest = left.as_independent(x, as_Add=False)
        if constant != 1:
            return _divided(constant, rest, operator, right, x, facts)
    elif left.func in _INVERSES:
        return _peel(left.args[0], operator, _INVERSES[left.func](right), x, facts)
    elif isinstance(left, (sp.Min, sp.Max)):
        join = sp.And if isinstance(left, sp.Min) == operator.startswith(">") else sp.Or
        return join(*(_peel(argument, operator, right, x, facts) for argument in left.args))
    elif isinstance(left, (sp.Abs, sp.exp, sp.Pow)) and facts.is_nonnegative(left) and right != 0:
        return _of_nonnegative(left, operator, right, x, facts)
    elif isinstance(left, sp.Abs):
        return _of_size(left.args[0], operator, right, x, facts)
    return _by_factors(left - right, operator, x, facts)


def _divided(constant: Expr, rest: Expr, operator: str, right: Expr, x: Symbol, facts: Facts) -> Basic:
    signs = facts.signs(constant) & NONZERO
    cases = []
    for sign, side, turned in ((POSITIVE, ">", operator), (NEGATIVE, "<", _REVERSED[operator])):
        if signs & sign:
            guard = relation(constant, side, S.Zero) if signs == NONZERO else S.true
            cases.append(sp.And(guard, _peel(rest, turned, right / constant, x, facts.given(guard))))
    return sp.Or(*cases)


def _of_nonnegative(left: Expr, operator: str, right: Expr, x: Symbol, facts: Facts) -> Basic:
    reachable = facts.reduce(relation(right, ">", S.Zero))
    facts = facts.given(reachable)
    if isinstance(left, sp.Abs):
        solved = _of_size(left.args[0], operator, right, x, facts)
    elif isinstance(left, sp.exp):
        solved = _peel(left.args[0], operator, sp.log(right), x, facts)
    elif not left.base.has(x):
        solved = _peel(left.exp * sp.log(left.base), operator, sp.log(right), x, facts)
    elif not left.exp.has(x) and facts.signs(left.exp) in (POSITIVE, NEGATIVE):
        turned = operator if facts.is_positive(left.exp) else _REVERSED[operator]
        peel = _of_size if left.exp.is_even and not facts.is_nonnegative(left.base) else _peel
        solved = peel(left.base, turned, right ** (1 / left.exp), x, facts)
    else:
        raise CannotIsolateError(left)
    return sp.Or(sp.Not(reachable), solved) if operator.startswith(">") else sp.And(reachable, solved)


def _of_size(inner: Expr, operator: str, right: Expr, x: Symbol, facts: Facts) -> Basic:
    join = sp.Or if operator.startswith(">") else sp.And
    return join(_peel(inner, operator, right, x, facts), _peel(inner, _REVERSED[operator], -right, x, facts))


def factored(expr: Expr) -> Expr:
    """SymPy would take exp(1000000·x) for a power of exp(x), and try to factorise in that."""
    masks = {part: sp.Dummy() for part in opaque_parts(expr)}
    return sp.factor(expr.xreplace(masks)).xreplace({mask: part for part, mask in masks.items()})


def _by_factors(expr: Expr, operator: str, x: Symbol, facts: Facts) -> Basic:
    """`expr operator 0` from the signs of its factors."""
    factors = sp.Mul.make_args(expr if expr.is_Mul or expr.is_Pow else factored(expr))
    varying = [f for f in factors if f.has(x) and facts.signs(f) not in (POSITIVE, NEGATIVE)]
    fixed = sp.Mul(*(f for f in factors if f not in varying))
    if fixed != 1:
        # A factor with x must not enter the cases on the sign of the rest.
        signed = [-1 if facts.is_negative(f) else 1 for f in factors if f.has(x) and f not in varying]
        fixed = sp.Mul(*signed, *(f for f in factors if not f.has(x)))
        return _divided(fixed, sp.Mul(*varying), operator, S.Zero, x, facts)
    first, rest = varying[0], sp.Mul(*varying[1:])
    if rest != 1:
        up, down = (">=", "<=") if operator.endswith("=") else (">", "<")
        return sp.Or(
            sp.And(_peel(first, up, S.Zero, x, facts), _peel(rest, operator, S.Zero, x, facts)),
            sp.And(_peel(first, down, S.Zero, x, facts), _peel(rest, _REVERSED[operator], S.Zero, x, facts)),
        )
    if first.is_Pow and not first.exp.has(x):
        peel = _of_size if first.exp.is_even else _peel
        return peel(first.base, operator[0] if facts.is_negative(first.exp) else operator, S.Zero, x, facts)
    if first.is_polynomial(x):
        coefficients = sp.Poly(first, x).all_coeffs()
        if len(coefficients) == 2:
            return _divided(coefficients[0], x, operator, -coefficients[1], x, facts)
        if len(coefficients) == 3:
            a, b, c = coefficients
            square = sp.Pow(x + b / (2 * a), 2)
            return _divided(a, square, operator, factored(b**2 / (4 * a) - c), x, facts)
    if (ratio := exponential_of(first)) is not None:
        return _peel(ratio, operator, S.One, x, facts)
    if first.is_Add and first != expr and not first.as_independent(x, as_Add=True)[1].is_Add:
        return _peel(first, operator, S.Zero, x, facts)
    raise CannotIsolateError(expr)
