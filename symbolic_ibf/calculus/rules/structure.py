"""Rules that hold whatever the integrand is: ranges, linearity, iteration and divergence."""

from collections.abc import Iterator
from itertools import compress

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.normal import facts_inside
from symbolic_ibf.calculus.tails import Divergence, divergence
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, cases, result
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.signs import NEGATIVE, NONZERO, POSITIVE
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import (
    depends,
    infinite_cases,
    minus,
    parts_of,
    plus,
    power,
    substituted,
    times,
    total,
)

_MOST_PARTS = 40


def settle_limits(task: Task) -> Iterator[Move]:
    """Take cases until each lower limit is known to lie below its upper one."""
    for x, low, high in task.limits:
        if depends(low, task.variables) or depends(high, task.variables):
            continue
        yield from _by_kink(task, parts_of(sp.Tuple(low, high), sp.Piecewise))
        if low is S.NegativeInfinity or high is S.Infinity:
            if low == high:
                yield result(S.Zero)
            continue
        past = high + 1 if x.is_integer else high
        signs = task.outside.signs(minus(past, low))
        if not signs & (NEGATIVE | POSITIVE):
            yield result(S.Zero)
        elif not signs & POSITIVE:
            turned = Limit(x, past, low - 1) if x.is_integer else Limit(x, high, low)
            limits = [turned if limit.variable == x else limit for limit in task.limits]
            yield Move(lambda value: -value, [task.over(task.written, *limits)], name="exchanging the limits")
        elif signs & NEGATIVE:
            yield cases(task, relation(low, "<=", past))


def settle_extremes(task: Task) -> Iterator[Move]:
    """Take cases on which argument of a minimum or a maximum a limit is."""
    extremes = parts_of(sp.Tuple(*task.limits), (sp.Min, sp.Max))
    yield from _by_kink(task, [kink for kink in extremes if not depends(kink, task.variables)])


def _by_kink(task: Task, kinks: list[Expr]) -> Iterator[Move]:
    for kink in kinks[:1]:
        if isinstance(kink, sp.Piecewise):
            yield cases(task, next(sp.ordered(parts_of(kink.args[0].cond, sp.Rel))))
        else:
            yield cases(task, relation(kink.args[0], "<=", kink.args[1]))


def constant(task: Task) -> Iterator[Move]:
    """0 is its own integral. So are an infinity and nan, unless a range shrinks to a point."""
    if task.integrand is S.Zero:
        yield result(S.Zero)
    elif not task.product.is_finite and not depends(task.integrand, task.variables):
        for x, low, high in task.limits if task.is_box else ():
            is_bounded = low is not S.NegativeInfinity and high is not S.Infinity
            if is_bounded and not x.is_integer and task.outside.signs(minus(high, low)) != POSITIVE:
                yield cases(task, relation(low, "<", high))
        yield result(task.integrand)


def linearity(task: Task) -> Iterator[Move]:
    """∫ w·(a + b) = ∫ w·a + ∫ w·b, unless the parts are infinite in ways that might cancel."""
    powers = task.shape.powers
    sums = [base for base, e in powers.items() if base.is_Add and e.is_Integer and e.p > 0]
    terms = task.collected(times(*(power(base, powers[base]) for base in sums))) if sums else {}
    if 1 < len(terms) <= _MOST_PARTS:
        yield weighted_sum(task, task.without(*sums), terms)


def weighted_sum(task: Task, shared: Expr, terms: dict[Expr, Expr]) -> Move:
    """The move from ∫ shared·Σ coefficient·part to the sum of the integrals, the unsolved ones as one."""

    def combine(*values: Expr) -> Expr | Task | None:
        weighted = [task.outside(times(c, value)) for c, value in zip(terms.values(), values, strict=True)]
        ends = {end for value in weighted for end in infinite_cases(value)}
        unsolved = [value.has(sp.Integral, sp.Sum) for value in values]
        if ends and (any(unsolved) or len(ends) > 1 or S.NaN in ends):
            return None
        # Across a pole that the sum removes, parts may diverge unseen.
        if sum(unsolved) < 2 or (len(task.limits) > 1 and not has_inner_pole(task)):
            return plus(*weighted)
        if all(unsolved) or len(task.limits) > 1:
            return None
        left = plus(*(times(*term) for term in compress(terms.items(), unsolved)))
        found = plus(*(value for value, is_open in zip(weighted, unsolved, strict=True) if not is_open))
        return Task(times(shared, left), task.limits, task.outside, task.inside, added=found)

    parts = [task.of(times(shared, part)) for part in terms]
    shown = plus(*(task.outside(times(c, part.expr)) for c, part in zip(terms.values(), parts, strict=True)))
    return Move(combine, parts, shown=shown)


def coupling(task: Task) -> list[Expr]:
    """The factors that hold several variables at once, but for the cross terms of a quadratic form."""
    parts = [part for part in task.shape.exponent if not _is_cross_term(part)]
    for base, exponent in task.shape.powers.items():
        multiplies_out = base.is_Add and exponent.is_Integer and exponent.p > 0
        parts += [f for term in base.args for f in sp.Mul.make_args(term)] if multiplies_out else [base]
    return [part for part in parts if len(symbols_of(part).intersection(task.variables)) > 1]


def own_kinks(task: Task) -> list[Expr]:
    """The absolute values in a single variable that are added or compared in a coupling, as in |x| + |y|."""
    joins = [join for part in coupling(task) for join in parts_of(part, (sp.Add, sp.Min, sp.Max))]
    kinks = [
        f for join in joins for term in join.args for f in sp.Mul.make_args(term) if isinstance(f, sp.Abs)
    ]
    return [kink for kink in kinks if len(symbols_of(kink).intersection(task.variables)) == 1]


def _is_cross_term(part: Expr) -> bool:
    return bool(part.is_Mul and len(part.args) == 2 and all(f.is_Symbol for f in part.args))


def linearity_of_coupled(task: Task) -> Iterator[Move]:
    if coupling(task):
        yield from linearity(task)


def linearity_of_many(task: Task) -> Iterator[Move]:
    """One variable at a time would bury the total of a sample in ever larger sums."""
    if len(task.limits) > (2 if task.is_sum else 3):
        yield from linearity_of_coupled(task)


def is_symmetric(task: Task, first: Limit, second: Limit) -> bool:
    if first[1:] != second[1:] or any(
        depends(sp.Tuple(*limit[1:]), [first[0], second[0]]) for limit in task.limits
    ):
        return False
    swapped = task.of(substituted(task.integrand, {first[0]: second[0], second[0]: first[0]}))
    return swapped.shape.agrees(task.shape, task.inside)


def iteration(task: Task) -> Iterator[Move]:
    """Fubini: one variable at a time, each in turn as the first."""
    tried: list[Limit] = []
    for limit in task.limits:
        rest = [other for other in task.limits if other != limit]
        if any(depends(end, [limit.variable]) for other in rest for end in other[1:]):
            continue
        if not any(is_symmetric(task, limit, earlier) for earlier in tried):
            tried.append(limit)
            around = task.outside.under(facts_inside(task.facts, rest))
            yield inner_first(task, Task(task.integrand, [limit], around, task.inside), rest)


def inner_first(task: Task, inner: Task, rest: list[Limit]) -> Move:
    """The move that solves `inner`, then integrates its value over the rest."""
    outer = [limit.variable for limit in rest]
    given = set(parts_of(task.integrand, (sp.Integral, sp.Sum)))

    def combine(value: Expr) -> Task | None:
        left = [part for part in parts_of(value, (sp.Integral, sp.Sum)) if depends(part, outer)]
        if len(left) > len(given) or any(x in part.bound_symbols for part in left for x in inner.variables):
            return None
        return Task(value, rest, task.outside, inner.outside, signs=task.signs)

    return Move(combine, [inner], shown=total(inner.expr, rest), plain_parts=True)


def diverges(task: Task) -> Iterator[Move]:
    """Compare the integrand with t⁻¹(log t)⁻¹ at each end."""
    ends = [divergence(task, upper=upper) for upper in (False, True)]
    found = [end for end in ends if isinstance(end, Divergence)]
    for end in found:
        if end.question is not None and (len(found) == 1 or found[0].sign != found[1].sign):
            yield cases(task, end.question)
    certain = [end for end in found if end.question is None]
    if certain and (task.signs != NONZERO or (None not in ends and not has_inner_pole(task))):
        yield result(plus(*(end.sign * S.Infinity for end in certain)))
    elif found and not certain:
        yield cases(task, found[0].question)


def has_inner_pole(task: Task) -> bool:
    return any(
        task.inside.facts.signs(base) != POSITIVE and not task.facts.is_nonnegative(exponent)
        for base, exponent in task.shape.powers.items()
    )


RANGES = (Rule("taking cases", settle_limits), Rule("integrating a constant", constant))
EXTREMES = (Rule("taking cases", settle_extremes, Role.CLOSING),)
LINEARITY = (Rule("linearity", linearity, Role.REDUCING),)
LINEARITY_OF_COUPLED = (Rule("linearity", linearity_of_coupled, Role.REDUCING),)
LINEARITY_OF_MANY = (Rule("linearity", linearity_of_many, Role.REDUCING),)
ITERATION = (Rule("taking one variable at a time", iteration, Role.REDUCING),)
DIVERGENCE = (Rule("the behaviour at the ends of the range", diverges),)
