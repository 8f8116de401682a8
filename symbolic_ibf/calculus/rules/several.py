"""Changes of several variables that undo what couples them."""

from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus.algebra.functions import gamma
from symbolic_ibf.calculus.rules.structure import coupling, is_symmetric, own_kinks
from symbolic_ibf.calculus.rules.substitutions import change
from symbolic_ibf.calculus.shape import coefficients, degree
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, exponential
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import call, depends, minus, over, parts_of, plus, power, substituted, times

_LINE = (S.NegativeInfinity, S.Infinity)
_HALF_LINE = (S.Zero, S.Infinity)


def _coupled(task: Task) -> list[Limit]:
    held = {x for part in coupling(task) for x in symbols_of(part)}
    return [limit for limit in task.limits if limit.variable in held]


def _coupled_sums(task: Task) -> list[Expr]:
    sums = [s for part in coupling(task) for s in parts_of(part, sp.Add)]
    return [s for s in dict.fromkeys(sums) if len(symbols_of(s).intersection(task.variables)) > 1]


def _all_symmetric(task: Task, limits: list[Limit]) -> bool:
    return len(limits) > 1 and all(is_symmetric(task, a, b) for a, b in pairwise(limits))


def _replaced(task: Task, old: dict[Symbol, Expr], jacobian: Expr, *new: Limit) -> Task:
    return task.changed(old, jacobian, *new, *(limit for limit in task.limits if limit.variable not in old))


def _fresh(task: Task, *names: str) -> list[Symbol]:
    found: list[Symbol] = []
    for name in names:
        found.append(task.fresh(name, besides=found))
    return found


def by_the_extreme(task: Task) -> Iterator[Move]:
    """Of k exchangeable variables, each is the least, or the greatest, equally often."""
    for extreme in (e for part in coupling(task) for e in parts_of(part, (sp.Min, sp.Max))):
        limits = [limit for limit in task.limits if depends(extreme, [limit.variable])]
        if _all_symmetric(task, limits) and not extreme.has(sp.Abs):
            x, low, high = chosen = limits[0]
            side = (x, high) if isinstance(extreme, sp.Min) else (low, x)
            others = [Limit(limit.variable, *side) for limit in limits[1:]]
            rest = [limit for limit in task.limits if limit not in limits]
            yield becomes(task.over(times(sp.Integer(len(limits)), task.integrand), *others, chosen, *rest))
            return


def without_the_absent(task: Task) -> Iterator[Move]:
    """A variable that occurs nowhere, as those between the extremes, gives the length of its range."""
    for limit in task.limits:
        rest = [other for other in task.limits if other != limit]
        is_bounded = {limit.low, limit.high}.isdisjoint(_LINE)
        if is_bounded and not depends(sp.Tuple(task.integrand, *rest), limit[:1]):
            yield becomes(task.over(times(minus(limit.high, limit.low), task.integrand), *rest))


def to_the_gap(task: Task) -> Iterator[Move]:
    """Two variables on one interval that occur only through their difference, whose law is triangular."""
    if len(task.limits) != 2:
        return
    (x, *own), (y, low, high) = task.limits
    if low is _LINE[0] or high is _LINE[1] or own[0] not in (low, y) or own[1] not in (high, y):
        return
    (z,) = _fresh(task, "z")
    gaps = Limit(z, S.Zero if own[0] == y else low - high, S.Zero if own[1] == y else high - low)
    line = task.changed({x: y + z}, S.One, Limit(z, *_LINE), Limit(y, *_LINE))
    if depends(line.integrand, [z]) and not depends(line.integrand, [y]):
        weight = minus(high - low, call(sp.Abs, z))
        yield becomes(task.over(times(weight, line.integrand), gaps), (z, x - y))


def free_the_limits(task: Task) -> Iterator[Move]:
    """A variable that starts or ends at another, as its distance from that one or its ratio to it."""
    for x, low, high in _coupled(task):
        (u,) = _fresh(task, "z")
        if any(depends(end, [x]) for limit in task.limits for end in limit[1:]):
            continue
        by_ratio = any(f.args[0] == x for part in coupling(task) for f in parts_of(part, sp.log))
        if high is S.Infinity and low in task.variables:
            ratio = by_ratio and task.inside.facts.is_positive(low)
            old, jacobian = (low * exponential(u),) * 2 if ratio else (low + u, S.One)
            yield becomes(_replaced(task, {x: old}, jacobian, Limit(u, *_HALF_LINE)), (x, old))
        elif high in task.variables and low is S.NegativeInfinity:
            yield becomes(_replaced(task, {x: high - u}, S.One, Limit(u, *_HALF_LINE)), (x, high - u))
        elif high in task.variables and not depends(low, task.variables):
            old = low + (high - low) * u
            yield becomes(_replaced(task, {x: old}, high - low, Limit(u, S.Zero, S.One)), (x, old))


def _inverse(part: Expr, x: Symbol, u: Symbol, task: Task) -> Expr | None:
    """x in terms of u = part, if that is a power, the logarithm or an exponential of x."""
    if (p := degree(part, x)) is not None:
        return power(u, 1 / p) if task.inside.facts.is_positive(x) else None
    if isinstance(part, sp.log) and (line := coefficients(part.args[0], x, task.inside, most=1)):
        return over(minus(exponential(u), line[0]), line[1])
    if isinstance(part, sp.exp) and (line := coefficients(part.args[0], x, task.inside, most=1)):
        return over(minus(call(sp.log, u), line[0]), line[1])
    return None


def to_the_summands(task: Task) -> Iterator[Move]:
    """Where the coupling is through h(x₁) + h(x₂) + ..., take each h(xᵢ) as a variable, starting from 0."""
    if not task.is_box:
        return
    sums = [task.collected(s) for s in _coupled_sums(task)]
    summands = {
        limit: {p for terms in sums for p in terms if depends(p, limit[:1])} for limit in _coupled(task)
    }
    for parts in summands.values():  # (log x - c)² is a function of log x
        parts -= {part**2 for part in parts if isinstance(part, sp.log)}
    for parts in summands.values():
        held = {x for part in parts for x in symbols_of(part)}.intersection(task.variables)
        if len(parts) != 1 or len(held) > 1:
            return
    if any(limit[1:] == _LINE and parts == {limit.variable**2} for limit, parts in summands.items()):
        summands = {limit: parts for limit, parts in summands.items() if any(p.has(sp.log) for p in parts)}
    for limit, (part,) in summands.items():
        x, low, high = limit
        u = task.fresh("y")
        if part == x:
            if (low, high) in (_LINE, _HALF_LINE) or not (low is _LINE[0] or high is _LINE[1]):
                continue
            new, old = (x - low, u + low) if high is S.Infinity else (high - x, high - u)
        else:
            new, old = part, _inverse(part, x, u, task)
        alone = Task(S.One, [limit], task.outside)
        for move in change(alone, u, new, old) if old is not None else ():
            (single,) = move.parts
            yield becomes(_replaced(task, {x: old}, single.integrand, *single.limits), *move.substitutions)


def radial(task: Task) -> Iterator[Move]:
    """Variables on the whole line that occur only through a sum of squares q give q^(d/2-1) dq."""
    lines = [limit.variable for limit in _coupled(task) if limit[1:] == _LINE]
    for quadratic in _coupled_sums(task) if task.is_box else ():
        terms = task.collected(quadratic)
        squares = {x: terms[x**2] for x in lines if x**2 in terms}
        if any(depends(part, squares) and part.as_base_exp()[0] not in squares for part in terms):
            continue
        centres = {x: task.outside(over(-terms.get(x, S.Zero), 2 * c)) for x, c in squares.items()}
        even = [x for x in squares if _is_even(task, x, centres[x])]
        weights = [task.outside(over(squares[x], squares[even[0]])) for x in even]
        if len(even) < 2 or not all(map(task.facts.is_positive, weights)):
            continue
        (q,), half = _fresh(task, "q"), sp.Rational(len(even), 2)
        shares = [
            times(w, power(minus(x, centres[x]), sp.Integer(2))) for w, x in zip(weights, even, strict=True)
        ]
        first = plus(centres[even[0]], power(minus(q, plus(*shares[1:])), S.Half))
        probe = task.changed(
            {even[0]: first},
            S.One,
            Limit(q, plus(*shares[1:]), S.Infinity),
            *(lim for lim in task.limits if lim.variable != even[0]),
        )
        if not depends(probe.shape.without(), even):
            jacobian = over(
                times(sp.pi**half, power(q, half - 1)), gamma(half), power(times(*weights), S.Half)
            )
            rest = [limit for limit in task.limits if limit.variable not in even]
            reduced = task.over(times(probe.shape.without(), jacobian), Limit(q, *_HALF_LINE), *rest)
            yield becomes(reduced, (q, task.inside(plus(*shares))))


def _is_even(task: Task, x: Symbol, centre: Expr) -> bool:
    return task.changed({x: minus(2 * centre, x)}, S.One, *task.limits).shape.agrees(task.shape, task.inside)


def helmert(task: Task) -> Iterator[Move]:
    """Exchangeable variables on the whole line, as their mean and Helmert's contrasts."""
    limits = _coupled(task)
    if any(limit[1:] != _LINE for limit in limits) or parts_of(sp.Tuple(*coupling(task)), (sp.Min, sp.Max)):
        return
    if own_kinks(task):
        return
    k, xs = len(limits), [limit.variable for limit in limits]
    if not any(
        not part.is_Pow or part.exp != 2
        for s in _coupled_sums(task)
        for part in task.collected(s)
        if part != 1
    ):
        return
    if not _all_symmetric(task, limits):
        return
    mean, *contrasts = _fresh(task, "m", *(["z"] if k == 2 else [f"z{j}" for j in range(1, k)]))
    old = {
        x: sp.Add(
            mean, *(d / (j + 1) if i < j else -j * d / (j + 1) for j, d in enumerate(contrasts, 1) if i <= j)
        )
        for i, x in enumerate(xs)
    }
    meanings = [(d, sp.Add(*xs[:j]) / j - xs[j]) for j, d in enumerate(contrasts, 1)]
    changed = _replaced(task, old, S.One, *(Limit(y, *_LINE) for y in (mean, *contrasts)))
    yield becomes(changed, (mean, sp.Add(*xs) / k), *meanings)


def fold(task: Task) -> Iterator[Move]:
    """A variable on a range about 0 that stands in an absolute value, if the integrand is even in it."""
    sizes = [a.args[0] for a in parts_of(task.integrand, sp.Abs)] if coupling(task) else []
    for limit in task.limits:
        x = limit.variable
        if x in sizes and limit.low == -limit.high and task.is_box and _is_even(task, x, S.Zero):
            yield becomes(_replaced(task, {x: x}, sp.Integer(2), Limit(x, S.Zero, limit.high)))


def to_the_origin(task: Task) -> Iterator[Move]:
    """A variable on the whole line that is coupled only through x - c, as that difference."""
    for x in [limit.variable for limit in _coupled(task) if limit[1:] == _LINE and task.is_box]:
        sums = {s for part in coupling(task) for s in parts_of(part, sp.Add) if x in symbols_of(s)}
        alone = [s for s in sums if symbols_of(s).intersection(task.variables) == {x}]
        line = coefficients(alone[0], x, task.inside, most=1) if len(alone) == 1 else None
        if line and not any(depends(substituted(part, {alone[0]: S.One}), [x]) for part in coupling(task)):
            (y,), centre = _fresh(task, "y"), task.outside(over(-line[0], line[1]))
            yield becomes(_replaced(task, {x: y + centre}, S.One, Limit(y, *_LINE)), (y, x - centre))


def _fewer_couplings(changed: Task, task: Task) -> bool:
    """Whether the factors outside the exponential hold fewer variables together than they did."""

    def held(t: Task) -> int:
        outside = [part for part in coupling(t) if part not in t.shape.exponent or part.has(sp.Add)]
        return len({x for part in outside for x in symbols_of(part)}.intersection(t.variables))

    return held(changed) < held(task)


def to_ratios(task: Task) -> Iterator[Move]:
    """Where the coupling is homogeneous, measure the others in units of one variable."""
    limits = _coupled(task)
    if not task.is_box or any(limit[1:] not in (_LINE, _HALF_LINE) for limit in limits):
        return
    units = [limit for limit in limits if limit[1:] == _HALF_LINE] or (limits if own_kinks(task) else [])
    for unit, _, _ in units[:1]:
        others = [limit for limit in limits if limit.variable != unit]
        ratios = _fresh(task, *(["r"] if len(others) == 1 else [f"r{j + 1}" for j in range(len(others))]))
        old = {limit.variable: r * unit for limit, r in zip(others, ratios, strict=True)}
        new = [Limit(r, *limit[1:]) for limit, r in zip(others, ratios, strict=True)]
        kept = [limit for limit in task.limits if limit.variable not in old]
        changed = task.changed(old, power(call(sp.Abs, unit), S(len(old))), *kept, *new)
        if _fewer_couplings(changed, task):
            yield becomes(changed, *((r, x / unit) for x, r in zip(old, ratios, strict=True)))


def to_a_half_plane(task: Task) -> Iterator[Move]:
    """Under the root of a sum of squares, centre one variable and fold the other, so that ratios apply."""
    roots = [p.base for part in coupling(task) for p in parts_of(part, sp.Pow) if p.exp == S.Half]
    if len(task.limits) != 2 or any(limit[1:] != _LINE for limit in task.limits) or not roots:
        return
    for x, z in permutations(task.variables):
        terms = task.collected(roots[0])
        if x**2 in terms and _is_even(task, z, S.Zero):
            (y,), centre = _fresh(task, "y"), task.outside(over(-terms.get(x, S.Zero), 2 * terms[x**2]))
            half = task.changed({x: y + centre}, S(2), Limit(z, *_HALF_LINE), Limit(y, *_LINE))
            yield becomes(half, (y, x - centre))
            return


def to_sum_and_share(task: Task) -> Iterator[Move]:
    """Two positive variables that occur in a sum, as that sum and the first one's share of it."""
    halves = [limit.variable for limit in _coupled(task) if limit[1:] == _HALF_LINE] if task.is_box else []
    for terms in map(task.collected, _coupled_sums(task)):
        for x, y in combinations([x for x in halves if x in terms], 2):
            weight = task.outside(over(terms[y], terms[x]))
            if task.facts.is_positive(weight):
                s, w = _fresh(task, "s", "w")
                old = {x: s * w, y: s * (1 - w) / weight}
                changed = _replaced(task, old, s / weight, Limit(w, S.Zero, S.One), Limit(s, *_HALF_LINE))
                if _fewer_couplings(changed, task):
                    yield becomes(changed, (s, x + weight * y), (w, x / s))
                return


def to_a_linear_form(task: Task) -> Iterator[Move]:
    """A linear form that couples variables replaces one of them that runs over the whole line."""
    lines = [limit.variable for limit in task.limits if limit[1:] == _LINE] if task.is_box else []
    for form in _coupled_sums(task):
        terms = task.collected(form)
        x = next((x for x in lines if x in terms), None)
        if x is not None and all(part is S.One or part in task.variables for part in terms):
            (u,) = _fresh(task, "u")
            rest = plus(*(times(c, part) for part, c in terms.items() if part not in (x, S.One)))
            changed = _replaced(task, {x: minus(u, over(rest, terms[x]))}, S.One, Limit(u, *_LINE))
            if len(_coupled_sums(changed)) < len(_coupled_sums(task)):
                yield becomes(changed, (u, task.inside.argument(plus(x, over(rest, terms[x])))))
                return


def to_pivots(task: Task) -> Iterator[Move]:
    """A location μ and a scale σ, as two standardised observations u = (a - μ)/σ and v = (b - μ)/σ.

    The Jacobian is σ³/|b - a|. The range is half of the plane, and either half if the integrand is symmetric.
    """
    for location, scale in permutations(task.limits, 2) if len(task.limits) == 2 else ():
        mu = location.variable
        if (location[1:], scale[1:]) != (_LINE, _HALF_LINE) or any(p.has(mu**2) for p in task.shape.exponent):
            continue
        for a, b in combinations(sorted(task.parameters, key=lambda s: s.name), 2):
            gap = sp.Dummy("gap", real=True)
            apart = task.given(gap > 0)
            moved = apart.changed({mu: mu + a, b: a + gap}, S.One, *task.limits)
            if a not in moved.parameters and not depends(task.outside(moved.shape.constant), [a]):
                yield from _standardised_pair(task, moved, (mu, scale.variable), (a, b), gap)


def _standardised_pair(
    task: Task, moved: Task, variables: tuple[Symbol, Symbol], points: tuple[Symbol, Symbol], gap: Symbol
) -> Iterator[Move]:
    """`moved` is the task with its first observation at 0 and its second at `gap`."""
    (mu, scale), (u, v) = variables, _fresh(task, "u", "v")
    sd = over(gap, minus(v, u))
    for exponent in map(sp.Integer, (1, 2, -1, -2)):  # the scale may be a variance, a rate or a precision
        old = {mu: times(-u, sd), scale: power(sd, exponent)}
        jacobian = over(times(abs(exponent), power(sd, exponent + 2)), gap)
        half = moved.changed(old, jacobian, Limit(v, u, S.Infinity), Limit(u, *_LINE))
        if coupling(half) or gap in half.parameters:
            continue
        integrand = substituted(half.shape.without(), {gap: call(sp.Abs, points[1] - points[0])})
        plane = task.over(times(S.Half, integrand), Limit(u, *_LINE), Limit(v, *_LINE))
        if is_symmetric(plane, *plane.limits) and _is_exchangeable(task, *points):
            yield becomes(
                plane, *((z, (x - mu) / scale ** (1 / exponent)) for z, x in zip((u, v), points, strict=True))
            )


def _is_exchangeable(task: Task, a: Symbol, b: Symbol) -> bool:
    return task.of(substituted(task.integrand, {a: b, b: a})).shape.agrees(task.shape, task.inside)


CHANGES = (
    Rule("integrating a constant", without_the_absent),
    Rule("passing to the difference", to_the_gap),
    Rule("symmetry in the observations", by_the_extreme),
    Rule("a change of variable", free_the_limits),
    Rule("passing to a sum of squares", radial),
    Rule("passing to the mean and the differences", helmert),
    Rule("symmetry", fold),
    Rule("a change of variable", to_the_origin),
    Rule("a change of variable", to_the_summands),
)
SUMS = (Rule("passing to a sum and a share", to_sum_and_share),)
SEPARATING = (
    Rule("passing to ratios", to_ratios, Role.REDUCING),
    Rule("symmetry", to_a_half_plane, Role.REDUCING),
    Rule("a linear change of variables", to_a_linear_form, Role.REDUCING),
)
PIVOTS = (Rule("standardising both observations", to_pivots, Role.CLOSING),)
