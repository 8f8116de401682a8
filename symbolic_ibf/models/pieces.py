"""Formulas in cases, and formulas with bound variables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, permutations
from typing import TypeVar

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.inert import inert
from symbolic_ibf.core.region import Region, can_hold
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.core.trees import BINDERS, piecewise
from symbolic_ibf.models.probing import negation

Formula = TypeVar("Formula", bound=Basic)

KINKS = (sp.Piecewise, sp.Min, sp.Max)


def branches(
    expr: Basic, facts: Facts, kinds: tuple[type, ...] = (sp.Piecewise,)
) -> list[tuple[Basic, Basic]]:
    """Disjoint conditions, each with the formula that holds there. `kinds` may be KINKS."""
    choice = _first_choice(expr, kinds)
    if choice is None:
        return [(S.true, expr)]
    found, rest = [], S.true
    for value, condition in _cases(choice):
        here = facts.reduce(sp.And(rest, condition))
        if is_possible(here, facts):
            chosen = _undefined_at(expr, choice) if value is S.NaN else expr.xreplace({choice: value})
            inner = branches(chosen, facts.given(here), kinds)
            found += [(sp.And(here, further), formula) for further, formula in inner]
        rest = sp.And(rest, negation(condition))
    return found


def is_possible(condition: Basic, facts: Facts) -> bool:
    """False only if the condition could be shown to contradict the facts."""
    return any(can_hold(cell, facts) for cell in Region(condition).cells)


def in_cases(pieces: Sequence[tuple[Basic, Expr]], facts: Facts) -> Expr:
    """One formula from disjoint pieces that cover the range: a minimum or maximum if it is one."""
    values = sorted(dict.fromkeys(value for _, value in pieces), key=lambda value: value is S.NaN)
    if len(values) == 1:
        return values[0]
    if S.NaN not in values and len(values) <= 3:
        for formula, order in _extremes(values):
            if all(_selects(formula, value, facts.given(condition)) for condition, value in pieces):
                return order
    cases = []
    for value in values[:-1]:
        condition = sp.Or(*(shortened(c, facts) for c, v in pieces if v == value))
        cases.append((value, condition))
        facts = facts.given(negation(condition))
    return sp.Piecewise(*cases, (values[-1], True))


def domain(expr: Basic, *, closed: bool = False) -> list[Basic]:
    """The conditions for the roots and logarithms in a formula to be real, innermost first."""
    if isinstance(expr, (*BINDERS, sp.Piecewise)):
        return []
    found = [condition for argument in expr.args for condition in domain(argument, closed=closed)]
    is_root = expr.is_Pow and not expr.exp.is_integer
    if is_root or isinstance(expr, sp.log):
        found.append(relation(expr.args[0], ">=" if closed and is_root else ">", S.Zero))
    return found


def substituted(expr: Formula, values: Mapping[Symbol, Expr]) -> Formula:
    """All at once, and without capture by a variable of integration."""
    taken = {*values, *(s for value in values.values() for s in value.atoms(Symbol))}
    return inert(bound_apart(expr, taken)).xreplace(dict(values))  # type: ignore[no-any-return]


def bound_apart(expr: Formula, taken: Iterable[Symbol]) -> Formula:
    """With new names for those variables of integrals, sums and roots that have one of the names taken."""
    if not expr.has(*BINDERS):
        return expr
    taken = set(taken)
    expr = expr.func(*(bound_apart(argument, taken) for argument in expr.args))
    if isinstance(expr, BINDERS):
        for variable in expr.bound_symbols:
            if variable.name in {s.name for s in taken}:
                names = "jilm" if variable.is_integer else "twvzy"
                fresh = fresh_symbol(names, taken | expr.atoms(Symbol), integer=bool(variable.is_integer))
                expr = expr.xreplace({variable: fresh})
    return expr


def _first_choice(expr: Basic, kinds: tuple[type, ...]) -> Basic | None:
    """An outer Piecewise first, as it may rule out those inside it; but an inner minimum or maximum."""
    if isinstance(expr, sp.Piecewise) and sp.Piecewise in kinds:
        return expr
    inner = () if isinstance(expr, BINDERS) else (_first_choice(part, kinds) for part in expr.args)
    return next((found for found in inner if found is not None), expr if isinstance(expr, kinds) else None)


def _undefined_at(expr: Basic, part: Basic) -> Basic:
    """With nan for the part and whatever needs its value. SymPy refuses nan in a minimum or a comparison."""
    if not expr.has(part):
        return expr
    if isinstance(expr, sp.Tuple):
        return sp.Tuple(*(_undefined_at(item, part) for item in expr))
    if expr != part and isinstance(expr, sp.Piecewise) and not any(case.cond.has(part) for case in expr.args):
        return piecewise(*((_undefined_at(value, part), condition) for value, condition in expr.args))
    return S.NaN


def _cases(choice: Basic) -> list[tuple[Expr, Basic]]:
    if isinstance(choice, sp.Piecewise):
        return [*((value, condition) for value, condition in choice.args), (S.NaN, S.true)]
    first, rest = choice.args[0], choice.func(*choice.args[1:])
    return [(first, relation(first, "<=" if isinstance(choice, sp.Min) else ">=", rest)), (rest, S.true)]


def _extremes(values: list[Expr]) -> list[tuple[tuple[Expr, ...], Expr]]:
    """Ways to clamp one of the values by the others, as (low, value, high) and as a formula."""
    if len(values) == 2:
        a, b = values
        return [
            ((-S.Infinity, a, b), sp.Min(a, b, evaluate=False)),
            ((b, a, S.Infinity), sp.Max(a, b, evaluate=False)),
        ]
    return [
        ((low, value, high), sp.Max(low, sp.Min(value, high, evaluate=False), evaluate=False))
        for low, value, high in permutations(values)
    ]


def _selects(clamp: tuple[Expr, ...], chosen: Expr, facts: Facts) -> bool:
    low, value, high = clamp
    chain = (
        [value, low, high] if chosen == low else [low, high, value] if chosen == high else [low, value, high]
    )
    return all(
        a is S.NegativeInfinity or b is S.Infinity or facts.is_nonnegative(b - a) for a, b in pairwise(chain)
    )


def shortened(condition: Basic, facts: Facts) -> Basic:
    """A conjunction without the parts that follow from the facts and its other parts."""
    kept = list(sp.ordered(sp.And.make_args(facts.reduce(condition))))
    for part in list(kept):
        if facts.given(*(other for other in kept if other != part)).holds(part):
            kept.remove(part)
    return sp.And(*kept)
