"""Many exchangeable variables that are coupled only through totals, whose law is known."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import comb, inf
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.shape import degree
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, exponential
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import call, depends, over, parts_of, plus, power, substituted, times

Powers = Mapping[Expr, Expr]
_LINE = (S.NegativeInfinity, S.Infinity)
_FEWEST_COUNTS, _FEWEST_REALS = 3, 4
"""Fewer go first to the rules that take them one or two at a time."""


class _Law(NamedTuple):
    """New variables, with their density, and in their terms the total of each kind of summand."""

    limits: tuple[Limit, ...]
    weight: Expr
    totals: Mapping[Expr, Expr]
    meanings: tuple[tuple[Expr, Expr], ...]


class _Totals:
    """Writes symmetric sums through a symbol for each kind of summand, such as x₁² or x₁x₂."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.symbols: dict[Expr, Symbol] = {}

    def written(self, expr: Expr) -> Expr:
        """What is not symmetric keeps its variables."""
        variables = self._task.variables
        if not expr.args or not depends(expr, variables):
            return expr
        if not expr.is_Add:
            return substituted(expr, {part: self.written(part) for part in expr.args})
        simple, others = sp.sift(expr.args, self._is_simple, binary=True)
        groups: dict[Expr, dict[Expr, Expr]] = {}
        for part, coefficient in self._task.collected(plus(*simple)).items():
            held = [x for x in variables if x in symbols_of(part)]
            groups.setdefault(part.xreplace(dict(zip(held, variables, strict=False))), {})[part] = coefficient
        return plus(*map(self.written, others), *(self._total(*group) for group in groups.items()))

    def over_the_product(self, expr: Expr) -> Expr | None:
        """The sum over x₁x₂..., if that undoes a common denominator of terms such as 1/x₁ + 1/x₂ + ..."""
        variables = self._task.variables
        if not expr.is_Add or all(map(self._is_simple, expr.args)):
            return None
        logs = {
            log: plus(call(sp.log, inner), *(call(sp.log, x) for x in variables))
            for log in parts_of(expr, sp.log)
            if (inner := self.over_the_product(log.args[0])) is not None
        }
        terms = self._task.collected(over(substituted(expr, logs), *variables))
        if any(len(symbols_of(part).intersection(variables)) > 1 for part in terms):
            return None
        return self.written(plus(*(times(*term) for term in terms.items())))

    def _is_simple(self, term: Expr) -> bool:
        held = symbols_of(term).intersection(self._task.variables)
        return len(held) < 2 or _polynomial_degree(term, held) <= 2

    def _total(self, kind: Expr, terms: Powers) -> Expr:
        count = len(symbols_of(kind).intersection(self._task.variables))
        if not count or len(terms) != comb(len(self._task.limits), count) or len(set(terms.values())) > 1:
            return plus(*(times(*term) for term in terms.items()))
        return times(terms[kind], self.symbols.setdefault(kind, sp.Dummy(real=True)))


def _polynomial_degree(expr: Expr, variables: frozenset[Symbol]) -> float:
    if not depends(expr, variables) or expr.is_Symbol:
        return float(expr in variables)
    if expr.is_Add or expr.is_Mul:
        degrees = [_polynomial_degree(part, variables) for part in expr.args]
        return max(degrees) if expr.is_Add else sum(degrees)
    whole = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    return int(expr.exp) * _polynomial_degree(expr.base, variables) if whole else inf


def _of_counts(task: Task, own: Powers, kinds: set[Expr]) -> _Law | None:
    (x, low, high), n, s = task.limits[0], S(len(task.limits)), task.fresh("s", "t", integer=True)
    weight = _count_weight(task, own, s) if low is S.Zero and kinds == {x} else None
    if weight is None:
        return None
    return _Law((Limit(s, low, n * high),), weight, {x: s}, ((s, sp.Add(*task.variables)),))


def _count_weight(task: Task, own: Powers, s: Symbol) -> Expr | None:
    """The coefficient of z^s in the n-th power of Σ own(x) z^x: binomial, Poisson or negative binomial."""
    (x, _, high), n = task.limits[0], S(len(task.limits))
    factorial = gamma(x + 1)
    if high is not S.Infinity:
        binomial = task.inside.product(over(S.One, factorial, gamma(high - x + 1))).powers
        if own != ({} if high == 1 and not own else binomial):
            return None
        return over(gamma(n * high + 1), power(gamma(high + 1), n), gamma(s + 1), gamma(n * high - s + 1))
    if own == {factorial: -1}:
        return over(power(n, s), gamma(s + 1))
    product = times(factorial, *(power(base, e) for base, e in own.items()))
    r = task.outside(over(substituted(product, {x: S.One}), substituted(product, {x: S.Zero})))
    if not task.facts.is_positive(r) or depends(first := task.inside(over(product, gamma(x + r))), [x]):
        return None
    return over(times(power(times(first, gamma(r)), n), gamma(s + n * r)), gamma(n * r), gamma(s + 1))


def _of_sizes(task: Task, own: Powers, kinds: set[Expr]) -> _Law | None:
    """Dirichlet's integral of Π |x|^(a - 1) over the points at which Σ |x|^p is s."""
    (x, low, high), n, s = task.limits[0], S(len(task.limits)), task.fresh("s", "t")
    size = call(sp.Abs, x) if (low, high) == _LINE else x

    def order(part: Expr) -> Expr | None:
        is_even = part.is_Pow and part.base == x and part.exp.is_even
        return part.exp if is_even else degree(part, size)

    orders = [order(power(base, e)) for base, e in own.items()]
    if len(kinds) != 1 or None in orders or high is not S.Infinity or low not in (S.Zero, _LINE[0]):
        return None
    (kind,) = kinds
    p = order(kind)
    if p is None or not task.facts.is_positive(a := task.outside(over(plus(S.One, *orders), p))):
        return None
    each = over(times(S(1 if low is S.Zero else 2), gamma(a)), call(sp.Abs, p))
    weight = over(times(power(each, n), power(s, n * a - 1)), gamma(n * a))
    meaning = sp.Add(*(kind.xreplace({x: y}) for y in task.variables))
    return _Law((Limit(s, S.Zero, high),), weight, {kind: s}, ((s, meaning),))


def _of_normals(task: Task, own: Powers, kinds: set[Expr]) -> _Law | None:
    """The mean m, and the sum q of the squares about it, which is a squared radius in n - 1 dimensions."""
    (x, y, *_), n, m = task.variables, S(len(task.limits)), task.fresh("m")
    q, half = task.fresh("q", besides=[m]), (n - 1) / 2
    totals = {x: n * m, x**2: q + n * m**2, x * y: (n * (n - 1) * m**2 - q) / 2}
    if own or task.limits[0][1:] != _LINE or not kinds <= totals.keys():
        return None
    weight = over(times(sp.sqrt(n), sp.pi**half, power(q, half - 1)), gamma(half))
    meanings = (m, sp.Add(*task.variables) / n), (q, sp.Add(*((z - m) ** 2 for z in task.variables)))
    return _Law((Limit(m, *_LINE), Limit(q, S.Zero, S.Infinity)), weight, totals, meanings)


def _of_inverse_gaussians(task: Task, own: Powers, kinds: set[Expr]) -> _Law | None:
    """The total t, and q = Σ 1/x - n²/t, which is a squared radius in n - 1 dimensions."""
    x, n, t = task.variables[0], S(len(task.limits)), task.fresh("t")
    q, half = task.fresh("q", besides=[t]), (n - 1) / 2
    if own != {x: -S(3) / 2} or not task.is_half_line or kinds != {x, 1 / x}:
        return None
    weight = over(times(n, power(t, own[x]), sp.pi**half, power(q, half - 1)), gamma(half))
    total = sp.Add(*task.variables)
    meanings = (t, total), (q, sp.Add(*(1 / y for y in task.variables)) - n**2 / total)
    limits = tuple(Limit(y, S.Zero, S.Infinity) for y in (q, t))
    return _Law(limits, weight, {x: t, 1 / x: q + n**2 / t}, meanings)


def _of_deviances(task: Task, own: Powers, kinds: set[Expr]) -> _Law | None:
    """For inverse Gaussians of mean c, s = Σ (x - c)²/x is a squared radius. The total x must cancel."""
    x, n, s, rates = task.variables[0], S(len(task.limits)), task.fresh("s", "t"), task.shape.exponent
    if not (_of_inverse_gaussians(task, own, kinds) and kinds <= rates.keys()):
        return None
    if not task.facts.is_positive(square := task.outside(over(rates[1 / x], rates[x]))):
        return None
    c = task.outside(power(square, S.Half))
    weight = over(times(sp.pi ** (n / 2), power(s, n / 2 - 1)), power(c, n), gamma(n / 2))
    meaning = sp.Add(*((y - c) ** 2 / y for y in task.variables))
    return _Law(
        (Limit(s, S.Zero, S.Infinity),), weight, {x: x, 1 / x: (s + 2 * n * c - x) / square}, ((s, meaning),)
    )


def _factors(task: Task, totals: _Totals) -> tuple[Powers, list[Expr]] | None:
    """The powers that the first variable has to itself, if each has the same, and the other factors."""
    own: dict[Symbol, dict[Expr, Expr]] = {x: {} for x in task.variables}
    shared = [exponential(plus(*(times(*term) for term in task.shape.exponent.items())))]
    lead, gained = task.variables[0], S.Zero
    for base, exponent in task.shape.powers.items():
        x, *others = symbols_of(base).intersection(own)
        if not others:
            own[x][substituted(base, {x: lead})] = exponent
        elif _has_reciprocals(task) and (quotient := totals.over_the_product(base)) is not None:
            shared.append(power(quotient, exponent))
            gained += exponent
        else:
            shared.append(power(base, exponent))
    first = own[lead]
    if any(powers != first for powers in own.values()):
        return None
    return (
        first | {lead: task.outside.argument(first.get(lead, S.Zero) + gained)} if gained else first
    ), shared


def _are_alike(task: Task) -> bool:
    return task.is_box and len({(bool(x.is_integer), low, high) for x, low, high in task.limits}) == 1


def _are_many(task: Task) -> bool:
    return len(task.limits) >= (_FEWEST_COUNTS if task.is_sum or _has_reciprocals(task) else _FEWEST_REALS)


def _has_reciprocals(task: Task) -> bool:
    return task.is_half_line and 1 / task.variables[0] in task.shape.exponent


def to_logarithms(task: Task) -> Iterator[Move]:
    """All at once, if but for their own powers the variables occur only through their logarithms."""
    logs = {call(sp.log, x): S.One for x in task.variables}
    parts = [*(base for base in task.shape.powers if base not in task.variables), *task.shape.exponent]
    if (
        task.is_sum
        or not (_are_alike(task) and _are_many(task))
        or not all(task.integrand.has(log) for log in logs)
    ):
        return
    if any(depends(substituted(part, logs), task.variables) for part in parts):
        return
    x, low, high = task.limits[0]
    sign = -1 if task.inside.facts.is_negative(call(sp.log, x)) else 1
    ends = [task.outside(sign * sp.log(end) if end != 0 else -sign * S.Infinity) for end in (low, high)][
        ::sign
    ]
    new: list[Symbol] = []
    for i in range(len(task.limits)):
        new.append(task.fresh(f"y{i + 1}", besides=new))
    old = {x: exponential(sign * y) for x, y in zip(task.variables, new, strict=True)}
    changed = task.changed(old, times(*old.values()), *(Limit(y, *ends) for y in new))
    yield becomes(changed, *((y, sign * log) for y, log in zip(new, logs, strict=True)))


def to_the_totals(task: Task, *, few: bool = False) -> Iterator[Move]:
    totals = _Totals(task)
    if not _are_alike(task) or _are_many(task) == few or (factors := _factors(task, totals)) is None:
        return
    own, rest = factors[0], totals.written(times(*factors[1]))
    laws = (_of_counts,) if task.is_sum else (_of_sizes, _of_normals, _of_deviances, _of_inverse_gaussians)
    for of_totals in () if depends(rest, task.variables) else laws:
        if law := of_totals(task, own, set(totals.symbols)):
            inside = substituted(rest, {symbol: law.totals[kind] for kind, symbol in totals.symbols.items()})
            if depends(inside, task.variables):
                inside = task.over(inside, *law.limits, task.limits[0]).shape.without()
            if not depends(inside, task.variables):
                reduced = task.over(times(task.shape.constant, law.weight, inside), *law.limits)
                yield becomes(reduced, *law.meanings)


RULES = (
    Rule("passing to logarithms", to_logarithms),
    Rule("passing to the totals of the sample", to_the_totals),
)
FEW = (Rule("passing to the totals of the sample", partial(to_the_totals, few=True), Role.REDUCING),)
