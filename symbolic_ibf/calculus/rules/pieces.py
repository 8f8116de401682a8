"""Cut the range where the integrand changes its formula or its sign."""

from collections.abc import Iterator

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.calculus.algebra.zero import pieces_of
from symbolic_ibf.calculus.rules.structure import own_kinks
from symbolic_ibf.calculus.rules.symmetry import folded
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, cases
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.inequalities import isolate, relation
from symbolic_ibf.core.signs import NONZERO
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import (
    depends,
    is_finite_throughout,
    is_whole,
    minus,
    parts_of,
    piecewise,
    plus,
    substituted,
    total,
)

_ENTIRE = (sp.exp, Phi)


def at_cases(task: Task) -> Iterator[Move]:
    yield from _at_kinks(task, (sp.Piecewise, sp.Min, sp.Max))


def at_own_cases(task: Task) -> Iterator[Move]:
    """Among several variables, at a condition on one of them alone."""
    conditions = [piece.cond for kink in parts_of(task.integrand, sp.Piecewise) for piece in kink.args]
    for bound in sp.ordered(part for condition in conditions for part in parts_of(condition, sp.Rel)):
        held = [limit for limit in task.limits if depends(bound, limit[:1])]
        if len(held) == 1 and task.is_box and not parts_of(bound, (sp.Piecewise, sp.Min, sp.Max)):
            solved = task.inside.condition(isolate(bound, held[0].variable, task.inside.facts))
            first = task.over(task.integrand, *held, *(limit for limit in task.limits if limit not in held))
            yield from _cut(first, substituted(task.integrand, {bound: solved}), solved)


def at_own_signs(task: Task) -> Iterator[Move]:
    """Among several variables, at the zero of an absolute value in one of them alone."""
    for kink in own_kinks(task)[:1]:
        (inside,) = kink.args
        signed = piecewise((inside, relation(inside, ">", S.Zero)), (-inside, S.true))
        yield from at_own_cases(task.of(substituted(task.integrand, {kink: signed})))


def at_signs(task: Task) -> Iterator[Move]:
    """At the zeros of absolute values, and of bases that have a pole there."""
    yield from _at_kinks(task, (sp.Abs, sp.sign))
    x = task.variables[0]
    for base, exponent in task.shape.powers.items():
        if (
            exponent.is_Integer
            and exponent.p < 0
            and task.inside.facts.signs(base) & NONZERO == NONZERO
            and base.is_polynomial(x)
        ):
            yield from _cut(task, task.integrand, isolate(relation(base, ">", S.Zero), x, task.inside.facts))
            return


def _at_kinks(task: Task, kinds: tuple[type, ...]) -> Iterator[Move]:
    x = task.variables[0]
    kinks = [kink for kink in parts_of(task.integrand, kinds) if depends(kink, [x])]
    if not kinks:
        return
    kink = kinks[0]
    # Conditions must be smooth before they can be solved for x.
    while inner := [
        k
        for _, c in pieces_of(kink)
        for k in parts_of(c, (sp.Piecewise, sp.Min, sp.Max, sp.Abs))
        if depends(k, [x])
    ]:
        kink = inner[0]
    pieces = [
        (value, task.inside.condition(isolate(c, x, task.inside.facts))) for value, c in pieces_of(kink)
    ]
    solved = substituted(task.integrand, {kink: piecewise(*pieces[:-1], (pieces[-1][0], S.true))})
    undecided = next((condition for _, condition in pieces[:-1] if not condition.is_Atom), None)
    if undecided is None:
        yield becomes(task.of(solved))
    else:
        yield from _cut(task, solved, undecided)


def _cut(task: Task, integrand: Expr, condition: Basic) -> Iterator[Move]:
    """One cut, or one question about the free symbols, towards deciding a condition solved for x."""
    x, low, high = task.limits[0]
    bounds = list(sp.ordered(parts_of(task.inside.condition(condition), sp.Rel)))
    if not bounds:
        return
    bound = min(bounds, key=lambda b: depends(b, [x]))
    if not depends(bound, [x]):
        yield cases(task.of(integrand), bound)
        return
    holds_below = bound.rel_op.startswith("<")
    below, above = (
        substituted(integrand, {bound: sp.sympify(truth)}) for truth in (holds_below, not holds_below)
    )
    point = last = bound.rhs
    if task.is_sum:
        if not (point.is_number or is_whole(point)):
            return
        point = sp.floor(point) + 1 if bound.rel_op in (">", "<=") else sp.ceiling(point)
        last = point - 1
    for smaller, larger, otherwise in ((low, point, above), (last, high, below)):
        if smaller is not S.NegativeInfinity and larger is not S.Infinity:
            inside = relation(smaller, "<", larger)
            verdict = task.facts.holds(inside)
            if verdict is None and (task.is_sum or not task.facts.is_nonnegative(larger - smaller)):
                yield cases(task.of(integrand), inside)
                return
            if verdict is False:
                if otherwise != integrand:
                    yield becomes(task.of(otherwise))
                return
    if low is S.NegativeInfinity and high is S.Infinity and not task.is_sum and len(task.limits) == 1:
        yield from folded(task, integrand, point)
    sides = ((below, Limit(x, low, last)), (above, Limit(x, point, high)))
    parts = [task.over(side, limit, *task.limits[1:]) for side, limit in sides]
    yield Move(plus, parts)


def as_a_difference(task: Task) -> Iterator[Move]:
    """A bounded range as the difference of two that reach 0 or infinity, where the kernels are known."""
    x, low, high = task.limits[0]
    if task.is_unbounded or parts_of(task.integrand, (sp.Abs, sp.sign)) or not task.shape.powers:
        return
    from_zero = task.facts.is_positive(low) and not task.shape.exponent
    wide, excess = (
        (Limit(x, S.Zero, high), Limit(x, S.Zero, low))
        if from_zero
        else (Limit(x, low, S.Infinity), Limit(x, high, S.Infinity))
    )
    whole = task.over(task.integrand, wide)
    bases = [base for base, e in task.shape.powers.items() if not (e.is_Integer and e.p > 0)]
    inner = [f.args[-1] for f in parts_of(task.integrand, sp.Function) if not isinstance(f, _ENTIRE)]
    inner += [p.base for p in parts_of(task.integrand, sp.Pow) if not p.exp.is_Integer]
    is_real = all(whole.inside.facts.is_nonnegative(part) for part in (*bases, *inner) if depends(part, [x]))
    if is_real and (from_zero or task.shape.exponent):
        yield Move(
            lambda a, b: minus(a, b) if is_finite_throughout(a) and is_finite_throughout(b) else None,
            [whole, task.over(task.integrand, excess)],
            shown=minus(whole.expr, total(task.integrand, [excess])),
            plain_parts=True,
        )


FORCED = (Rule("splitting the range", at_cases),)
OPTIONAL = (Rule("splitting the range", at_signs, Role.REDUCING),)
SEVERAL_VARIABLES = (Rule("splitting the range", at_own_cases),)
OWN_SIGNS = (Rule("splitting the range", at_own_signs, Role.REDUCING),)
IF_CLOSING = (Rule("splitting the range", at_signs, Role.CLOSING),)
DIFFERENCE = (Rule("taking a difference of two ranges", as_a_difference, Role.CLOSING),)
