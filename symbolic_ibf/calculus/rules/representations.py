"""Write an awkward factor as an integral, and exchange the order."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.algebra.normal import facts_inside
from symbolic_ibf.calculus.rules.logarithms import as_derivative
from symbolic_ibf.calculus.rules.rational import SEPARATION
from symbolic_ibf.calculus.rules.structure import coupling
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, exponential
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import (
    call,
    depends,
    derivative,
    is_finite_throughout,
    minus,
    over,
    parts_of,
    plus,
    power,
    substituted,
    times,
    total,
)

_INTEGRALS = (Phi, sp.atan, sp.asin, sp.log, sp.lowergamma, sp.uppergamma, sp.Ei, sp.betainc)


def _exchanged(
    task: Task, integrand: Expr, limit: Limit, *, start: Task | None = None, inner: Limit | None = None
) -> Move:
    """The move to `start` + ∫ (the task's own integral of `integrand`) over `limit`."""
    around = task.outside.under(facts_inside(task.facts, [limit]))
    first = Task(integrand, [inner] if inner else task.limits, around)

    def combine(value: Expr, known: Expr = S.Zero) -> Task | None:
        if inner and any(
            depends(f, limit[:1]) and f.args[0] != limit[0] for f in parts_of(value, (sp.log, sp.atan))
        ):
            return None  # by parts, one such function for another is no advance
        if not (is_finite_throughout(known) and is_finite_throughout(value)):
            return None  # the order may be exchanged only if nothing is infinite
        return Task(value, [limit], task.outside, around, added=known)

    shown = plus(*([start.expr] if start else []), total(first.expr, [limit]))
    return Move(combine, [first, start] if start else [first], shown=shown, plain_parts=True)


def _special_factors(task: Task) -> list[Expr]:
    """The factors, to the first power, whose derivative is simpler than they are."""
    return [
        base
        for base, exponent in task.shape.powers.items()
        if exponent is S.One
        and isinstance(base, _INTEGRALS)
        and not parts_of(base.args[-1], _INTEGRALS[:3] + _INTEGRALS[4:])
    ]


def by_parts(task: Task) -> Iterator[Move]:
    """F(x) = F(a) + ∫ F'(t) dt from the end a to x."""
    x, low, high = task.limits[0]
    curved = not task.shape.exponent.keys() <= {x}  # then the rest has no simple antiderivative
    for function in () if curved else _special_factors(task)[:1]:
        t, rest = task.fresh("t"), task.shape.without(function)
        slope = substituted(derivative(function, x), {x: t})
        ends = [
            (task.at(low, function), slope, Limit(x, t, high)),
            (task.at(high, function), -slope, Limit(x, low, t)),
        ]
        for value, weight, inner in sorted(ends, key=lambda end: end[0] is not S.Zero):
            if is_finite_throughout(value):
                start = None if value is S.Zero else task.of(times(rest, value))
                yield _exchanged(task, times(rest, weight), Limit(t, low, high), start=start, inner=inner)
                break


def rational_by_parts(task: Task) -> Iterator[Move]:
    """Tried before linearity, which would break up a factor whose antiderivative is rational."""
    quadratic = any(
        e.is_Integer and e.p < 0 and b.has(task.variables[0] ** 2) for b, e in task.shape.powers.items()
    )
    if quadratic and not task.shape.exponent:
        yield from by_parts(task)


def by_scaling(task: Task) -> Iterator[Move]:
    """F(g) = F(0) + ∫ g F'(tg) dt over 0 < t < 1, or -∫ g F'(tg) dt over t > 1 if F vanishes at infinity."""
    decays = [
        b for b, e in task.shape.powers.items() if e is S.One and b.is_Add and len(parts_of(b, sp.exp)) == 1
    ]
    for function in [*_special_factors(task), *decays][:1]:
        t = task.fresh("t")
        inner = parts_of(function, sp.exp)[0].args[0] if function.is_Add else function.args[-1]
        if isinstance(function, sp.log):
            constant = task.collected(inner).get(S.One)
            if constant is None or not task.facts.is_positive(constant):
                continue
            stretched = call(sp.log, plus(constant, times(t, minus(inner, constant))))
        elif function.is_Add:
            stretched = substituted(function, {parts_of(function, sp.exp)[0]: exponential(times(t, inner))})
        else:
            stretched = call(function.func, *function.args[:-1], times(t, inner))
        rest = task.shape.without(function)
        slope = times(rest, derivative(stretched, t))
        if isinstance(function, sp.uppergamma) or (
            isinstance(function, sp.Ei) and task.inside.facts.is_negative(inner)
        ):
            yield _exchanged(task, times(S.NegativeOne, slope), Limit(t, S.One, S.Infinity))
        elif not isinstance(function, sp.Ei):
            start = task.of(times(rest, substituted(stretched, {t: S.Zero})))
            yield _exchanged(
                task, slope, Limit(t, S.Zero, S.One), start=None if start.integrand == 0 else start
            )


def _as_exponent(base: Expr, task: Task) -> Expr | None:
    """A monomial m for which base/m has only such terms as the exponent has."""
    exponent = task.shape.exponent
    divisors = [x for x in task.variables if 1 / x in exponent and depends(base, [x])]
    for divisor in dict.fromkeys([S.One, sp.Mul(*divisors)]):
        parts = task.collected(over(base, divisor)).keys() - {S.One, *exponent}
        if all(f.is_Symbol and f**2 in exponent for part in parts for f in sp.Mul.make_args(part)):
            return divisor
    return None


def power_as_laplace_transform(task: Task) -> Iterator[Move]:
    """S^(-p) = ∫ t^(p-1) exp(-tS) dt/Γ(p) over t > 0."""
    for base in coupling(task):
        p = -task.shape.powers.get(base, S.One)
        usable = base.is_Add and task.facts.is_positive(p) and task.inside.facts.is_nonnegative(base)
        if usable and (divisor := _as_exponent(base, task)) is not None:
            t = task.fresh("t")
            kernel = times(power(t, p - 1), exponential(over(times(-t, base), divisor)), power(divisor, -p))
            integrand = over(times(task.shape.without(base), kernel), gamma(p))
            yield _exchanged(task, integrand, Limit(t, S.Zero, S.Infinity))


def logarithm_of_sum(task: Task) -> Iterator[Move]:
    """A logarithm of such a sum, from its power."""
    for part in coupling(task):
        summed = isinstance(part, sp.log) and part.args[0].is_Add and task.shape.powers.get(part) == 1
        if summed and (divisor := _as_exponent(part.args[0], task)) is not None:
            weight = task.shape.without(part)
            rest = [] if divisor is S.One else [task.of(times(weight, call(sp.log, divisor)))]
            yield as_derivative(task, weight, over(part.args[0], divisor), 1, *rest)


def along_the_mean(task: Task) -> Iterator[Move]:
    """E g(X) = E g(X - m) + ∫ m E g'(X - m + tm) dt over 0 < t < 1, for a normal X with mean m."""
    angles = [
        base for base in coupling(task) if isinstance(base, sp.atan) and task.shape.powers.get(base) == 1
    ]
    exponent = task.shape.exponent
    for x, low, high in task.limits if angles else ():
        alone = [part for part in exponent if depends(part, [x])]
        others = [base for base in task.shape.powers if depends(base, [x])]
        if set(alone) == {x, x**2} and others == angles and (low, high) == (-sp.oo, sp.oo):
            t, mean = task.fresh("t"), task.outside(over(-exponent[x], 2 * exponent[x**2]))
            moved = substituted(task.shape.without(*angles), {x: plus(x, times(1 - t, mean))})
            start = task.of(times(substituted(moved, {t: S.Zero}), angles[0]))
            slope = times(mean, moved, derivative(angles[0], x))
            yield _exchanged(task, slope, Limit(t, S.Zero, S.One), start=start)


_BY_SCALING = Rule("writing a factor as an integral", by_scaling, Role.SPECULATIVE)
ONE_VARIABLE = (SEPARATION, Rule("integration by parts", by_parts, Role.SPECULATIVE), _BY_SCALING)
RATIONAL_BY_PARTS = (Rule("integration by parts", rational_by_parts, Role.CLOSING),)
OF_SUMS = (_BY_SCALING,)
SEVERAL_VARIABLES = (
    Rule("writing the power as a Laplace transform", power_as_laplace_transform, Role.REDUCING),
    Rule("differentiating a power in its exponent", logarithm_of_sum, Role.CLOSING),
    Rule("differentiating in the mean", along_the_mean, Role.SPECULATIVE),
)
