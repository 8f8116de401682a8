"""Integrands that are even or odd about a centre."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.rules.structure import has_inner_pole
from symbolic_ibf.calculus.tails import divergence
from symbolic_ibf.calculus.task import Move, Rule, Task, becomes, result
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.signs import NONZERO
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import (
    minus,
    plus,
    substituted,
    times,
)


def folded(task: Task, integrand: Expr, centre: Expr) -> Iterator[Move]:
    """An integral over the line of a function that is even or odd about the centre."""
    x = task.variables[0]
    u = x if centre is S.Zero else task.fresh("u")
    right, left = (
        task.over(substituted(integrand, {x: at}), Limit(u, S.Zero, S.Infinity))
        for at in (centre + u, minus(centre, u))
    )
    if right.shape.agrees(left.shape, right.inside):
        shift = [] if u == x else [(u, x - centre)]
        yield Move(lambda value: times(sp.Integer(2), value), [right], substitutions=shift, name="symmetry")
    elif right.shape.agrees(right.of(-left.integrand).shape, right.inside) and _converges(right):
        yield Move(result(S.Zero).combine, name="antisymmetry")


def halved_by_symmetry(task: Task) -> Iterator[Move]:
    """Φ(z) + Φ(-z) is 1, so beside an even factor of one sign, Φ of an odd function counts as 1/2."""
    x, low, high = task.limits[0]
    cdfs = [base for base, e in task.shape.powers.items() if isinstance(base, Phi) and e is S.One]
    for cdf in cdfs if low == -high and task.signs != NONZERO else ():
        rest, z = task.of(times(S.Half, task.without(cdf))), cdf.args[0]
        if task.inside(plus(z, substituted(z, {x: -x}))) is S.Zero:
            mirrored = task.of(substituted(rest.integrand, {x: -x}))
            if rest.shape.agrees(mirrored.shape, task.inside):
                yield becomes(rest)


def _converges(task: Task) -> bool:
    return not has_inner_pole(task) and all(divergence(task, upper=upper) is False for upper in (False, True))


RULES = (Rule("symmetry", halved_by_symmetry),)
