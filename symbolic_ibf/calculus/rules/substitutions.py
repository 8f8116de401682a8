"""Changes of one variable."""

from collections.abc import Callable, Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.polynomials import rational_gcd
from symbolic_ibf.calculus.rules.gaussian import normal_part
from symbolic_ibf.calculus.rules.symmetry import folded
from symbolic_ibf.calculus.shape import Shape, binomial, coefficients, degree
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, becomes, exponential
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.signs import NONZERO, POSITIVE
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.core.trees import (
    call,
    depends,
    derivative,
    minus,
    over,
    parts_of,
    plus,
    power,
    substituted,
    times,
)


def change(
    task: Task, u: sp.Symbol, new: Expr, old: Expr, *, ends: tuple[Expr, Expr] | None = None
) -> Iterator[Move]:
    """The move to u = new(x), where x = old(u), if that is known to be monotone."""
    x, low, high = task.limits[0]
    direction = task.inside.signs(derivative(new, x)) & NONZERO
    if direction == NONZERO or not direction:
        return
    first, last = ends or (task.at(low, new), task.at(high, new))
    limit = Limit(u, first, last) if direction == POSITIVE else Limit(u, last, first)
    if S.NaN not in limit:
        jacobian = times(S.One if direction == POSITIVE else S.NegativeOne, derivative(old, u))
        yield becomes(task.changed({x: old}, jacobian, limit), (u, task.inside.argument(new)))


def _inner_parts(task: Task) -> list[Expr]:
    """The factors other than a plain power of x, and the terms of the exponent."""
    x = task.variables[0]
    return [
        part
        for part in (*task.shape.powers, *task.shape.exponent)
        if part != x or part in task.shape.exponent
    ]


def _lines(task: Task) -> list[tuple[Expr, Expr, Expr]]:
    """(a + b·x, a, b) for each line that occurs as a base, or under a logarithm, other than x itself."""
    x = task.variables[0]
    logged = [f.args[0] for part in _inner_parts(task) for f in parts_of(part, sp.log)]
    rooted = [p.base for part in task.shape.exponent for p in parts_of(part, sp.Pow)]
    bases = [base for base, e in task.shape.powers.items() if not (e.is_Integer and e.p > 0)]
    found = []
    for base in dict.fromkeys([*logged, *rooted, *bases]):
        line = (
            coefficients(base, x, task.inside, most=1)
            if (base.is_Add or base == -x) and depends(base, [x])
            else None
        )
        if line:
            found.append((base, *line))
    return found


def to_the_line(task: Task) -> Iterator[Move]:
    """u = a + bx, if that is the only base that is not a polynomial factor."""
    x, lines = task.variables[0], _lines(task)
    plain = task.shape.powers.get(x, S.One)
    if len(lines) == 1 and plain.is_Integer and plain.p > 0 and not task.integrand.has(call(sp.log, x)):
        line, a, b = lines[0]
        u = task.fresh("u")
        yield from change(task, u, line, over(minus(u, a), b))


def to_standard_range(task: Task) -> Iterator[Move]:
    """Move and stretch the range to (0, 1) or to (0, ∞)."""
    x, low, high = task.limits[0]
    u = task.fresh("u")
    if task.is_whole_line or task.is_half_line or (low, high) == (0, 1):
        return
    if low is S.NegativeInfinity:
        yield from change(task, u, minus(high, x), minus(high, u))
    elif high is S.Infinity:
        algebraic = x in task.shape.powers and not task.shape.exponent
        if task.facts.is_positive(low) and (algebraic or task.integrand.has(sp.log)):
            yield from change(task, u, over(low, x), over(low, u))
        yield from change(task, u, minus(x, low), u + low)
    else:
        # The kernels know a singular end best at 0.
        roots = {task.outside(over(-a, b)) for _, a, b in _lines(task)} | {S.Zero}
        start, stop = (high, low) if task.outside(high) in roots and low not in roots else (low, high)
        changed = task.changed({x: start + minus(stop, start) * u}, minus(high, low), Limit(u, S.Zero, S.One))
        yield becomes(changed, (u, (x - start) / (stop - start)))


def to_the_centre(task: Task) -> Iterator[Move]:
    """Fold the line at the centre of a quadratic, if the integrand is even or odd there."""
    x = task.variables[0]
    if not task.is_whole_line:
        return
    sums = [s for part in task.shape.powers for s in parts_of(part, sp.Add) if depends(s, [x])]
    quadratics = [q for s in sums if (q := coefficients(s, x, task.inside, most=2)) and q[2] is not S.Zero]
    law = normal_part(task)
    centre = (
        law.mean
        if law
        else task.outside(over(-quadratics[0][1], 2 * quadratics[0][2]))
        if quadratics
        else S.Zero
    )
    if not any(depends(f, [x]) for part in _inner_parts(task) for f in parts_of(part, sp.exp)):
        yield from folded(task, task.integrand, centre)


def _common_step(steps: list[Expr], task: Task) -> Expr | None:
    """The largest step of which all are whole multiples, with the sign of the first."""
    ratios = [task.outside(over(step, steps[0])) for step in steps]
    if not steps or not all(ratio.is_Rational for ratio in ratios):
        return None
    return task.outside(times(steps[0], sp.Rational(rational_gcd(ratios))))


def _powers_of(expr: Expr, task: Task) -> list[Expr]:
    x = task.variables[0]
    if not depends(expr, [x]) or (isinstance(expr, sp.log) and expr.args[0] == x):
        return []
    if (p := degree(expr, x)) is not None:
        return [p]
    inner = task.collected(expr.args[0]) if isinstance(expr, Phi) else expr.args
    return [p for part in inner for p in _powers_of(part, task)]


def to_a_power(task: Task) -> Iterator[Move]:
    """u = x^p, if x occurs through x^p alone."""
    x = task.variables[0]
    parts = sorted(_inner_parts(task), key=lambda part: part not in task.shape.exponent)  # they give the sign
    step = _common_step([p for part in parts for p in _powers_of(part, task)], task)
    if step is not None and step != 1 and task.inside.facts.is_positive(x):
        u = task.fresh("u")
        yield from change(task, u, power(x, step), power(u, task.outside(1 / step)))


def to_an_odd_power(task: Task) -> Iterator[Move]:
    """u = x^n for an odd n, which is monotone on the whole line, if the integrand is x^(n-1) g(x^n)."""
    x, low, high = task.limits[0]
    orders = {p for part in _inner_parts(task) for p in _powers_of(part, task)}
    n = _common_step(list(sp.ordered(orders)), task)
    if n is None or not (n.is_Integer and n.p > 1 and n.p % 2) or task.inside.facts.is_positive(x):
        return
    u, own = task.fresh("u"), (task.shape.powers.get(x, S.Zero) + 1) / n - 1
    rest = substituted(task.shape.without(x), {x**p: u ** (p / n) for p in orders})
    if own.is_Integer and not depends(rest, [x]):
        yield becomes(task.over(times(rest, u**own / n), Limit(u, low**n, high**n)), (u, x**n))


def to_a_logarithm(task: Task) -> Iterator[Move]:
    """u = ±log x, if that occurs in the exponent, under another function or to an awkward power."""
    x = task.variables[0]
    logarithm = call(sp.log, x)
    exponent = task.shape.powers.get(logarithm, S.One)
    inside = any(part != logarithm and part.has(logarithm) for part in task.shape.powers)
    if (
        inside
        or any(part.has(logarithm) for part in task.shape.exponent)
        or not (exponent.is_Integer and exponent.p > 0)
    ):
        u = task.fresh("y")
        sign = S.NegativeOne if task.inside.facts.is_negative(logarithm) else S.One
        yield from change(task, u, sign * logarithm, exponential(sign * u))


def _rate(part: Expr, task: Task) -> Expr | None:
    """c, if the part is exp(cx) or b^(cx/log b), or 1."""
    shape = Shape.of(task.inside.product(part), task.variables, task.inside)
    x = task.variables[0]
    return shape.exponent.get(x, S.Zero) if not shape.powers and shape.exponent.keys() <= {x} else None


def _exponential_sum(base: Expr, task: Task) -> list[tuple[Expr, Expr]] | None:
    """The (a, c) of a sum of terms a·exp(cx)."""
    terms = [(a, _rate(part, task)) for part, a in task.collected(base).items()] if base.is_Add else []
    return (
        sorted(terms, key=lambda term: term[1] != 0)
        if terms and all(c is not None for _, c in terms)
        else None
    )


def to_an_exponential(task: Task) -> Iterator[Move]:
    """u = exp(cx), if x occurs through such exponentials once the first term of each sum is taken out."""
    x, shape = task.variables[0], task.shape
    sums = {base: terms for base in shape.powers if (terms := _exponential_sum(base, task))}
    nested = [
        _rate(growth, task)
        for part in _inner_parts(task)
        if part not in sums
        for growth in parts_of(part, (sp.exp, sp.Pow))
        if depends(growth.args[-1], [x]) and not parts_of(growth.args[-1], sp.exp)
    ]
    gaps = [task.outside(minus(c, terms[0][1])) for terms in sums.values() for _, c in terms[1:]]
    if not (gaps or nested) or None in nested or x**2 in shape.exponent:
        return
    rate = _common_step([*gaps, *nested], task)
    if rate is None:
        return
    if task.facts.signs(rate) & NONZERO == NONZERO:
        yield task.by_sign(rate)
        return
    u, sign = task.fresh("u"), S.One if task.facts.is_nonnegative(rate) else S.NegativeOne

    def growing(c: Expr) -> Expr:
        return power(u, task.outside(over(c, rate)))

    rest = Shape(shape.constant, shape.powers, {p: c for p, c in shape.exponent.items() if p != x}).without(
        *sums
    )
    slope = plus(
        shape.exponent.get(x, S.Zero), *(times(shape.powers[b], terms[0][1]) for b, terms in sums.items())
    )
    bases = [
        power(plus(*(times(a, growing(minus(c, terms[0][1]))) for a, c in terms)), shape.powers[base])
        for base, terms in sums.items()
    ]
    integrand = times(
        substituted(rest, {x: over(call(sp.log, u), rate)}), growing(slope), *bases, over(sign, rate, u)
    )
    ends = [task.outside(exponential(times(rate, end))) for end in task.limits[0][1:]]
    yield becomes(
        task.over(integrand, Limit(u, *ends[:: int(sign)])), (u, task.inside(exponential(times(rate, x))))
    )


def to_a_fraction(task: Task) -> Iterator[Move]:
    """u = bx/(a + bx) over x > 0, if the exponent has a pole at -a/b."""
    x = task.variables[0]
    poles = [
        p.base
        for part in task.shape.exponent
        for p in parts_of(part, sp.Pow)
        if p.base.is_Add and p.exp == -1
    ]
    line = binomial(poles[0], x, task.inside) if poles and task.is_half_line else None
    if line and line[2] == 1 and all(map(task.facts.is_positive, line[:2])):
        a, b, u = *line[:2], task.fresh("w")
        yield from change(
            task, u, over(times(b, x), poles[0]), over(times(a, u), b, 1 - u), ends=(S.Zero, S.One)
        )


def to_a_distribution_function(task: Task) -> Iterator[Move]:
    """u = F(x), if the integrand is a function of F(x) times its derivative."""
    x, low, high = task.limits[0]
    functions = [
        f for part in _inner_parts(task) for f in parts_of(part, (Phi, sp.atan, sp.log)) if depends(f, [x])
    ]
    for function in dict.fromkeys(functions):
        u = task.fresh("u")
        rest = task.of(substituted(over(task.integrand, derivative(function, x)), {function: u}))
        limit = Limit(u, task.at(low, function), task.at(high, function))
        if not rest.shape.powers and not rest.shape.exponent and S.NaN not in limit:
            yield becomes(task.over(rest.shape.constant, limit), (u, function))


def standardise(task: Task) -> Iterator[Move]:
    """Measure x in the units of its own law, if a parameter then drops out."""
    x, low, high = task.limits[0]
    law, u = normal_part(task), task.fresh("z")
    if law and task.is_whole_line and task.facts.is_positive(law.precision):
        new, old = law.standardised(x), law.mean + law.sd * u
    elif task.is_half_line and task.facts.is_negative(rate := task.shape.exponent.get(x, S.Zero)):
        new, old = -rate * x, -u / rate
    else:
        return
    for move in change(task, u, new, old, ends=(low, high)):
        if move.parts[0].parameters < task.parameters:
            yield move


def _rules(*changes: Callable[[Task], Iterator[Move]]) -> tuple[Rule, ...]:
    return tuple(Rule("a change of variable", moves, Role.REDUCING) for moves in changes)


FOR_ANY_FUNCTION = _rules(to_a_logarithm, to_a_distribution_function, standardise)
RULES = _rules(
    to_a_fraction,
    to_a_logarithm,
    to_an_exponential,
    to_the_line,
    to_the_centre,
    to_a_power,
    to_an_odd_power,
    to_standard_range,
    to_a_distribution_function,
    standardise,
)
