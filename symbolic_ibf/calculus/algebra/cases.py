"""Bring the cases of a formula to the top, and write them without cases where that is possible."""

from collections.abc import Callable

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.algebra.zero import is_zero
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import negated
from symbolic_ibf.core.signs import NEGATIVE, POSITIVE, ZERO
from symbolic_ibf.core.trees import (
    call,
    is_finite_throughout,
    minus,
    over,
    parts_of,
    piecewise,
    substituted,
    times,
)

Pieces = list[tuple[Expr, Basic]]
Operation = Callable[[Expr, Normaliser], Expr]


def by_cases(expr: Expr, normal: Normaliser, finish: Operation, respell: Operation | None = None) -> Expr:
    """`finish` applied to each case of the formula, under that case's condition.

    Finished cases that merge are finished again, or given to `respell` if `finish` changes a value.
    """
    pieces = _pieces(expr, normal, finish, respell or finish)
    return pieces[0][0] if len(pieces) == 1 else piecewise(*pieces)


def _pieces(expr: Expr, normal: Normaliser, finish: Operation, respell: Operation) -> Pieces:
    if parts_of(expr, sp.Piecewise):
        expr = normal(expr)
    found = parts_of(expr, sp.Piecewise)
    if not found:
        return [(finish(expr, normal), S.true)]
    question = next(sp.ordered(parts_of(found[0].args[0].cond, Relational)))
    sides = []
    for condition, answer in ((question, S.true), (negated(question), S.false)):
        answered = substituted(expr, {question: answer})
        sides.append(_pieces(answered, normal.under(normal.facts.given(condition)), finish, respell))
    yes, no = sides
    if len(yes) == len(no) == 1:
        merged = _merged(normal(yes[0][0]), normal(no[0][0]), question, normal.facts)
        if merged is not None:
            return [(respell(merged, normal), S.true)]
    if yes == no:
        return yes
    for edge, rest, condition in ((yes, no, question), (no, yes, negated(question))):
        if len(edge) == 1 and _is_covered(edge[0][0], rest, condition, normal):
            return rest
    if _rank(no) < _rank(yes):
        yes, no, question = no, yes, negated(question)
    return _joined([(value, _both(question, condition, normal.facts)) for value, condition in yes] + no)


def _is_covered(value: Expr, pieces: Pieces, condition: Relational, normal: Normaliser) -> bool:
    """Whether the condition leaves only an edge, on which the other pieces have this value or its limit."""
    gap = condition.lhs - condition.rhs
    if normal.facts.given(condition).signs(gap) != ZERO or any(s.is_integer for s in gap.free_symbols):
        return False
    for atom, offset, multiple in _linear_atoms(gap):
        other, own = (normal(substituted(v, {atom: -offset / multiple})) for v in (piecewise(*pieces), value))
        singular = len(pieces) == 1 and not pieces[0][0].is_Number and not is_finite_throughout(other)
        return other == own or singular or is_zero(minus(other, own), normal.facts)
    return False


def _linear_atoms(gap: Expr) -> list[tuple[Expr, Expr, Expr]]:
    """Each (atom, offset, multiple) for which gap = offset + multiple·atom."""
    terms = [(term, *term.as_coeff_Mul()) for term in sp.ordered(sp.Add.make_args(gap))]
    return [
        (atom, gap - term, multiple)
        for term, multiple, atom in terms
        if (atom.is_Symbol or isinstance(atom, sp.log)) and not atom.is_number and not (gap - term).has(atom)
    ]


def _rank(pieces: Pieces) -> tuple[bool, int]:
    """Infinite and zero cases read best as the "otherwise", and simple ones first."""
    return all(value.is_Number and not (value.is_Rational and value != 0) for value, _ in pieces), len(pieces)


def _both(first: Basic, second: Basic, facts: Facts) -> Basic:
    return second if facts.given(second).holds(first) else sp.And(first, second)


def _joined(pieces: Pieces) -> Pieces:
    joined = pieces[:1]
    for value, condition in pieces[1:]:
        if value == joined[-1][0]:
            joined[-1] = value, sp.Or(joined[-1][1], condition)
        else:
            joined.append((value, condition))
    while len(joined) > 2 and joined[-3][0] == joined[-1][0]:
        (_, first), (value, second), last = joined[-3:]
        joined[-3:] = [(value, sp.And(sp.to_nnf(sp.Not(first), simplify=False), second)), last]
    return joined


def _merged(yes: Expr, no: Expr, question: Relational, facts: Facts) -> Expr | None:
    """One formula for both cases: the same one, or one in |g|, or one in a minimum and a maximum."""
    if yes == no:
        return yes
    if question.rel_op in ("==", "!=") or any(v.is_Number and not v.is_Rational for v in (yes, no)):
        return None
    larger, smaller = question.gts, question.lts
    otherwise = facts.given(negated(question))
    for candidate in _candidates(yes, no, larger, smaller, facts):
        if is_zero(minus(candidate, no), otherwise) and is_zero(minus(candidate, yes), facts.given(question)):
            return candidate
    return None


def _candidates(yes: Expr, no: Expr, larger: Expr, smaller: Expr, facts: Facts) -> list[Expr]:
    gap = larger - smaller
    candidates = [yes] if yes.free_symbols == no.free_symbols else []
    for atom, offset, multiple in _linear_atoms(gap):
        candidates.append(substituted(yes, {atom: over(minus(call(sp.Abs, gap), offset), multiple)}))
    if yes.has(sp.Add):
        candidates.append(times(yes, over(call(sp.Abs, gap), gap)))
    extremes = {larger: call(sp.Max, larger, smaller), smaller: call(sp.Min, larger, smaller)}
    for value, ends in ((yes, extremes), (no, dict(zip((smaller, larger), extremes.values(), strict=True)))):
        named = {old: new for old, new in ends.items() if old.is_Symbol}
        if S.Zero in (yes, no) and any(len(part.args) > 2 for part in parts_of(value, sp.Add)):
            continue  # terms that cancel would hide the 0 from a reader, and from floating point
        if named and facts.signs(gap) | ZERO == NEGATIVE | ZERO | POSITIVE and value.free_symbols:
            candidates.append(substituted(value, named))
    return candidates
