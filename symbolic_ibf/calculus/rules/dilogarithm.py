"""A logarithm over a simple pole, whose antiderivative holds a dilogarithm."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.rules.rational import completed, simple_poles
from symbolic_ibf.calculus.task import Move, Role, Rule, Task
from symbolic_ibf.core.signs import NONZERO, POSITIVE
from symbolic_ibf.core.trees import call, is_finite_throughout, minus, over, plus, power, times

_TWO = sp.Integer(2)


def _log(z: Expr) -> Expr:
    return call(sp.log, z)


def _over_pole(u: Expr, pole: Expr, side: int) -> Expr:
    """An antiderivative of log u/(u - pole). At infinity it lacks (log u)²/2, which cancels in all."""
    if pole is S.Zero:
        return S.Zero if u is S.Infinity else times(S.Half, power(_log(u), _TWO))
    size = _log(times(sp.Integer(side), pole))
    if u is S.Infinity:
        return times(sp.Integer(side), plus(times(S.Half, power(size, _TWO)), sp.pi**2 / 6))
    rest = minus(S.One, over(u, pole))
    if side > 0:
        distance = S.Zero if pole == 1 else times(size, _log(call(sp.Abs, minus(u, pole))))
        return minus(distance, call(sp.polylog, _TWO, rest))
    return S.Zero if u is S.Zero else plus(times(_log(u), _log(rest)), call(sp.polylog, _TWO, over(u, pole)))


def dilogarithm(task: Task) -> Iterator[Move]:
    """The logarithm of a line times a rational function. Only its simple poles need more than parts."""
    (_, low, high), shape = task.limits[0], task.shape
    logs = [base for base, e in shape.powers.items() if isinstance(base, sp.log) and e is S.One]
    line = completed(logs[0].args[0], task) if len(logs) == 1 and not shape.exponent else None
    if line is None or line[2] is not None or not task.inside.facts.is_positive(logs[0].args[0]):
        return
    residues = simple_poles(task, logs[0])
    if not residues or (task.is_unbounded and task.outside(plus(*residues.values())) is not S.Zero):
        return
    slope, zero, _ = line
    ends = [
        S.Infinity
        if end in (S.Infinity, S.NegativeInfinity)
        else task.outside(times(slope, minus(end, zero)))
        for end in (high, low)
    ]
    values = []
    for centre, residue in residues.items():
        pole = task.outside(times(slope, minus(centre, zero)))
        signs = task.facts.signs(pole) & NONZERO
        if signs == NONZERO:
            yield task.by_sign(pole)
            return
        sides = [_over_pole(u, pole, 1 if signs == POSITIVE else -1) for u in ends]
        values.append(times(residue, minus(*sides)))
    known = task.outside(times(shape.constant, plus(*values)))
    x = task.variables[0]
    simple = plus(*(over(residue, minus(x, centre)) for centre, residue in residues.items()))
    rest = task.of(minus(task.integrand, times(shape.constant, logs[0], simple)))
    if is_finite_throughout(known):
        yield Move(lambda value: plus(known, value), [rest])


RULES = (Rule("the definition of the dilogarithm", dilogarithm, Role.CLOSING),)
