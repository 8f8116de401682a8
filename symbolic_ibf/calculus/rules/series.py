"""Sums of hypergeometric terms, which cover the discrete families."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, S
from sympy.functions.combinatorial.numbers import stirling

from symbolic_ibf.calculus.algebra.functions import gamma, rising
from symbolic_ibf.calculus.hypergeometric import hypergeometric
from symbolic_ibf.calculus.rules.structure import coupling
from symbolic_ibf.calculus.shape import coefficients
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, cases, exponential, result
from symbolic_ibf.core.inequalities import positivity
from symbolic_ibf.core.signs import POSITIVE, ZERO
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import (
    depends,
    is_finite_throughout,
    minus,
    over,
    parts_of,
    plus,
    power,
    substituted,
    times,
)

_FEW_TERMS = 3
_MOST_TERMS = 60
_LARGEST_MULTIPLE = 6


@dataclass
class _Series:
    """first · P(j) · z^j · Π (upper)_j / (j! Π (lower)_j), for j = 0, 1, ..."""

    first: list[Expr]
    z: list[Expr]
    upper: list[Expr] = field(default_factory=lambda: [S.One])
    lower: list[Expr] = field(default_factory=list)

    def include(self, parameters: list[Expr], times_over: int) -> None:
        (self.upper if times_over > 0 else self.lower).extend(parameters * abs(times_over))

    def include_gamma(self, offset: Expr, slope: int, exponent: int) -> None:
        """Γ(offset + slope·j), by Gauss's multiplication formula, after a reflection if it falls."""
        self.first.append(power(gamma(offset), sp.Integer(exponent)))
        count = abs(slope)
        start, sign = (offset, 1) if slope > 0 else (1 - offset, -1)
        self.include([(start + i) / count for i in range(count)], sign * exponent)
        self.z.append(sp.Integer(slope) ** (slope * exponent))


def _as_series(task: Task) -> tuple[_Series, list[Expr]] | None:
    j, shape = task.variables[0], task.shape
    if not shape.exponent.keys() <= {j}:
        return None
    series, used = _Series([shape.constant], [exponential(shape.exponent.get(j, S.Zero))]), []
    for base, exponent in shape.powers.items():
        alternating = base.is_Pow and not depends(base.base, [j])
        inner = base.exp if alternating else base.args[0] if isinstance(base, sp.gamma) else base
        line = coefficients(inner, j, task.inside, most=1) if exponent.is_Integer else None
        if line is None or (inner is base and exponent.p > 0):
            continue
        offset, slope = line
        if inner is base:
            if task.facts.signs(offset) & ZERO:
                return None
            series.first.append(power(offset, exponent))
            series.include([offset / slope + 1], exponent.p)
            series.include([offset / slope], -exponent.p)
        elif not slope.is_Integer or abs(slope) > _LARGEST_MULTIPLE:
            return None
        elif alternating:
            series.first.append(power(base.base, offset * exponent))
            series.z.append(power(base.base, slope * exponent))
        elif task.facts.is_positive(offset):
            series.include_gamma(offset, slope.p, exponent.p)
        else:
            return None
        used.append(base)
    polynomial = shape.polynomial(j, task.inside, besides=used)
    return None if polynomial is None else (series, polynomial)


def _in_falling_powers(polynomial: list[Expr]) -> list[Expr]:
    return [
        plus(*(times(stirling(n, m), a) for n, a in enumerate(polynomial))) for m in range(len(polynomial))
    ]


def _summed(series: _Series, polynomial: list[Expr], task: Task) -> Expr:
    z, terms = task.outside(times(*series.z)), []
    for m, weight in enumerate(_in_falling_powers(polynomial)):
        if task.outside(weight) is not S.Zero:
            ratio = over(times(*(rising(a, m) for a in series.upper)), *(rising(b, m) for b in series.lower))
            tail = hypergeometric(
                [a + m for a in series.upper], [b + m for b in series.lower], z, task.outside
            )
            terms.append(times(weight, power(z, sp.Integer(m)), ratio, tail))
    return times(*series.first, plus(*terms))


def _room(series: _Series, polynomial: list[Expr]) -> Expr:
    """At |z| = 1 the terms shrink like j^(-1 - room)."""
    return sp.Add(*series.lower) - sp.Add(*series.upper) - len(polynomial) + 1


def _converges(series: _Series, polynomial: list[Expr], task: Task) -> bool:
    excess, z = len(series.upper) - len(series.lower) - 1, task.outside(times(*series.z))
    if excess:
        return excess < 0
    if z in (S.One, S.NegativeOne):
        return task.facts.is_positive(_room(series, polynomial) + (1 if z == -1 else 0))
    return all(task.outside.signs(plus(S.One, side)) == POSITIVE for side in (z, -z))


def hypergeometric_series(task: Task) -> Iterator[Move]:
    """A term whose ratio to the next is rational in j, summed from 0 to infinity or to where it vanishes."""
    _, low, high = task.limits[0]
    found = _as_series(task) if low is S.Zero else None
    if found is None:
        return
    series, polynomial = found
    ends = high is not S.Infinity and any(task.outside(a + high) is S.Zero for a in series.upper)
    if ends or (high is S.Infinity and _converges(series, polynomial, task)):
        value = task.outside(_summed(series, polynomial, task))
        if is_finite_throughout(value):
            yield result(value)
    elif high is S.Infinity and len(series.upper) == len(series.lower) + 1:
        z = task.outside(times(*series.z))
        if task.facts.is_negative(1 + z) or (
            task.facts.is_nonpositive(1 + z) and task.facts.is_nonpositive(_room(series, polynomial) + 1)
        ):
            yield result(S.NaN)  # the terms alternate and do not shrink
        questions = [positivity(task.outside.argument(plus(S.One, side))) for side in (-z, z)]
        if not task.facts.is_nonnegative(z) and all(task.facts.holds(q) is not False for q in questions):
            yield from (cases(task, q) for q in questions if task.facts.holds(q) is None)


def geometric_progression(task: Task) -> Iterator[Move]:
    """Σ P(j) z^j over finitely many j."""
    j, low, high = task.limits[0]
    found = _as_series(task) if low is S.Zero and high is not S.Infinity else None
    if found is None or found[0].upper != [1] or found[0].lower:
        return
    series, polynomial = found
    if task.outside(times(*series.z)) is S.One:
        weights = enumerate(_in_falling_powers(polynomial), start=1)
        yield result(
            times(*series.first, plus(*(times(w, rising(high + 2 - m, m), S.One / m) for m, w in weights)))
        )
    elif beyond := _as_series(task.changed({j: j + high + 1}, S.One, Limit(j, S.Zero, S.Infinity))):
        yield result(minus(_summed(series, polynomial, task), _summed(*beyond, task)))


def _term_by_term(task: Task, most: int) -> Iterator[Move]:
    _, low, high = task.limits[0]
    if low.is_Integer and high.is_Integer and high - low < most:
        yield result(plus(*(task.at(sp.Integer(n), task.integrand) for n in range(low.p, high.p + 1))))


def few_terms(task: Task) -> Iterator[Move]:
    yield from _term_by_term(task, _FEW_TERMS)


def many_terms(task: Task) -> Iterator[Move]:
    yield from _term_by_term(task, _MOST_TERMS)


def from_zero(task: Task) -> Iterator[Move]:
    """Count from the first term, or from the last if there is no first."""
    j, low, high = task.limits[0]
    if low is S.NegativeInfinity and high is S.Infinity:
        yield Move(
            plus, [task.over(task.integrand, Limit(j, *ends)) for ends in ((low, -S.One), (S.Zero, high))]
        )
    elif low is not S.Zero:
        i = task.fresh("i", "j", "l", integer=True)
        old, last = (high - i, S.Infinity) if low is S.NegativeInfinity else (low + i, high - low)
        yield becomes(task.changed({j: old}, S.One, Limit(i, S.Zero, last)), (j, old))


def by_the_total(task: Task) -> Iterator[Move]:
    """Two counts that are coupled through their sum, as that sum and one of them."""
    counts = [x for x, low, high in task.limits if x.is_integer and low.is_Integer and high is S.Infinity]
    for inner in (s for part in coupling(task) for s in parts_of(part, sp.Add)):
        terms = task.collected(inner)
        pair = [limit for limit in task.limits if limit.variable in counts and limit.variable in terms][:2]
        if len(pair) == 2 and terms[pair[0].variable] == terms[pair[1].variable]:
            (i, first, _), (j, second, _) = pair
            s = task.fresh("s", "t", integer=True)
            rest = [limit for limit in task.limits if limit not in pair]
            if not any(symbols_of(end) & {i, j} for limit in rest for end in limit[1:]):
                limits = Limit(i, first, s - second), Limit(s, first + second, S.Infinity), *rest
                yield becomes(task.over(substituted(task.integrand, {j: s - i}), *limits), (s, i + j))
            return


RULES = (
    Rule("adding the terms", few_terms),
    Rule("the hypergeometric series", hypergeometric_series),
    Rule("the geometric progression", geometric_progression),
    Rule("adding the terms", many_terms),
    Rule("counting from zero", from_zero, Role.CLOSING),
)
SEVERAL_VARIABLES = (Rule("passing to the total count", by_the_total, Role.REDUCING),)
