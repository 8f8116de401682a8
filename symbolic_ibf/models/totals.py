"""Integrals and sums over boxes, and expectations under a law."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import integrate, tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.inert import Integral, Sum, inert
from symbolic_ibf.core.region import Box
from symbolic_ibf.core.steps import Outcome, Step
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.pieces import bound_apart, branches, in_cases, substituted
from symbolic_ibf.models.probing import interior
from symbolic_ibf.models.terms import separate


def definition(integrand: Expr, boxes: Sequence[Box]) -> Expr:
    """The integral, or for integer variables the sum, left unevaluated."""
    return sp.Add(
        *((Sum if _counts(box) else Integral)(integrand, *box) if box else integrand for box in boxes)
    )


def total(integrand: Expr, boxes: Sequence[Box], facts: Facts) -> Outcome:
    """What the engine makes of `definition`. It is not checked."""
    variables = {limit[0] for box in boxes for limit in box}
    for root in sp.ordered(integrand.atoms(Root)):
        if root.free_symbols <= integrand.free_symbols - variables:
            return _with_root_named(root, integrand, boxes, facts)
    parts = [integrate(integrand, box, facts) if box else Outcome(integrand) for box in boxes]
    parts = [replace(part, value=inert(part.value)) for part in parts]
    if len(parts) == 1:
        return parts[0]
    sums = branches(sp.Tuple(*(part.value for part in parts)), facts)
    value = in_cases([(where, tidy(added(values), facts.given(where))) for where, values in sums], facts)
    children = tuple(step for part in parts for step in part.steps)
    return Outcome(
        value, (Step("splitting the region", definition(integrand, boxes), value, children=children),)
    )


def _with_root_named(root: Root, integrand: Expr, boxes: Sequence[Box], facts: Facts) -> Outcome:
    """To the engine, a root that is free of the variables is one more constant."""
    before = definition(integrand, boxes)
    name = fresh_symbol(
        "rqc", {*before.atoms(Symbol), *(s for fact, _ in facts.known for s in fact.free_symbols)}
    )
    found = total(integrand.xreplace({root: name}), boxes, facts.with_signs((name, facts.signs(root))))
    value = substituted(found.value, {name: root})
    return Outcome(value, (Step("naming the root", before, value, (), ((name, root),), found.steps),))


def added(values: Iterable[Expr]) -> Expr:
    """The sum, in which an infinite term swallows the finite ones."""
    values = list(values)
    return sp.Add(*([value for value in values if value.is_Number and not value.is_finite] or values))


def expected_terms(
    expr: Expr, law: Law, facts: Facts, leave: Callable[[Expr], bool] = lambda _: False
) -> list[tuple[Expr, Outcome]]:
    """Coefficients, and the means that they multiply. `facts` are about all but the observation.

    The means of the functions that `leave` picks stay unevaluated.
    """
    inside = facts.given(interior(law.support.condition))
    taken = sp.Tuple(expr, law.density, law.support.condition, law.observation).free_symbols
    found = []
    for function, coefficient in separate(expr, [law.observation], inside).items():
        if function == 1:
            mean = Outcome(S.One)
        elif leave(function):
            mean = Outcome(definition(function * law.density, law.boxes))
        else:
            mean = _mean(function * law.density, tuple(law.boxes), _relevant(function, law, facts))
        found.append((coefficient, replace(mean, value=bound_apart(mean.value, taken))))
    return found


def expectation(expr: Expr, law: Law, facts: Facts) -> Expr:
    """The mean of a function of one observation, term by term. It is not checked."""
    return sp.Add(*(coefficient * mean.value for coefficient, mean in expected_terms(expr, law, facts)))


def _counts(box: Box) -> bool:
    return bool(box and box[0][0].is_integer)


def _relevant(function: Expr, law: Law, facts: Facts) -> tuple[tuple[Expr, int], ...]:
    """The facts that can bear on a mean, so that it is found once for all its uses."""
    symbols = function.free_symbols | law.density.free_symbols | law.support.condition.free_symbols
    return tuple(fact for fact in facts.known if not symbols.isdisjoint(fact[0].free_symbols))


@lru_cache(maxsize=256)
def _mean(integrand: Expr, boxes: tuple[Box, ...], known: tuple[tuple[Expr, int], ...]) -> Outcome:
    return total(integrand, boxes, Facts(known))
