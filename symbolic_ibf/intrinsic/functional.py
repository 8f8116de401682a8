"""Solve u(t) = u(T t) R(t) when, on a suitable scale y, T is y -> slope*y + offset.

In logarithms the equation is f(y) - f(slope*y + offset) = r(y), which is linear.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import expand_logs, is_zero, tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError, relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.core.trees import BINDERS, parts_of
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.models.probing import agree, holds_throughout
from symbolic_ibf.models.terms import separate

_PERIODIC = (
    "Any positive function that T leaves unchanged, such as a periodic one on this scale, may multiply u. "
    "The solution given has no such factor."
)
_UNIQUE = (
    "Up to a factor that T leaves unchanged, it is the only solution that is continuous at the fixed point."
)


@dataclass(frozen=True)
class RelativePrior:
    u: Expr
    reason: str
    freedom: str


@dataclass(frozen=True)
class _Chart:
    """The scale y = to(t), with t = back(y), on which T is affine."""

    y: Symbol
    to: Expr
    slope: Expr
    offset: Expr
    r: Expr
    facts: Facts
    anchor: Expr
    """The end of the range of y, or 0 if it has none."""


def solve_in_one_coordinate(T: Mapping[Symbol, Expr], R: Expr, region: Region) -> RelativePrior | None:
    """In a coordinate that T moves by itself, if R depends on no other that moves."""
    moving = [t for t in T if not agree(T[t], t, region)]
    for t in moving:
        others = [other for other in moving if other != t]
        if others and (T[t].has(*others) or R.has(*others)):
            continue
        for chart in _charts(t, T[t], R, region):
            solve = _shifted if is_zero(chart.slope - 1, chart.facts) else _centred
            if found := solve(chart, region):
                u = _exponential(substituted(found.u, {chart.y: chart.to}), region.facts)
                return replace(found, u=tidy(u, region.facts) if form_of(u) is Form.CLOSED else u)
    return None


def _charts(t: Symbol, image: Expr, R: Expr, region: Region) -> Iterator[_Chart]:
    y, low, high = sp.Dummy("y", real=True), -S.Infinity, S.Infinity
    with suppress(CannotIsolateError, ValueError):
        own = Region(sp.And(*(part for part in sp.And.make_args(region.condition) if part.has(t))))
        (((_, low, high),),) = own.boxes([t])
    for to, back in _scales(t, image, y, (low, high), region.facts):
        around = Facts((expr.xreplace({t: back}), signs) for expr, signs in region.facts.known)
        after = _logs_expanded(substituted(to.xreplace({t: image}), {t: back}), around)
        terms = separate(after, [y], around)
        if y in terms and set(terms) <= {y, S.One}:
            r = _logs_expanded(sp.log(substituted(R, {t: back})), around)
            anchor = next(filter(is_finite, (to.xreplace({t: end}) for end in (low, high))), S.Zero)
            yield _Chart(y, to, terms[y], terms.get(S.One, S.Zero), r, around, anchor)


def _scales(
    t: Symbol, image: Expr, y: Symbol, ends: tuple[Expr, Expr], facts: Facts
) -> Iterator[tuple[Expr, Expr]]:
    """y in terms of t, and t in terms of y."""
    low, high = ends
    centres = [(end, side) for end, side in ((low, 1), (high, -1)) if not end.is_infinite]
    if len(centres) == 2:
        yield sp.log((t - low) / (high - t)), (low + high * sp.exp(y)) / (1 + sp.exp(y))
    terms = separate(image, [t], facts)
    if set(terms) - {S.One} == {t} and terms[t] != 1:
        fixed = terms.get(S.One, S.Zero) / (1 - terms[t])
        centres += [(fixed, side) for side in (1, -1) if facts.is_positive(side * (t - fixed))]
    for centre, side in dict.fromkeys(centres):
        yield sp.log(side * (t - centre)), centre + side * sp.exp(y)
    yield t, y


def _shifted(chart: _Chart, region: Region) -> RelativePrior | None:
    y, step = chart.y, chart.offset
    parts = [
        _antidifference(function, y, step, chart.facts) for function in separate(chart.r, [y], chart.facts)
    ]
    if None not in parts:
        f = sp.Add(
            *(c * part for c, part in zip(separate(chart.r, [y], chart.facts).values(), parts, strict=True))
        )
        return RelativePrior(
            f, "T is a shift or a scaling with no fixed point, so there is no condition to meet.", _PERIODIC
        )
    j, position = fresh_symbol("jil", chart.r.atoms(Symbol), integer=True), (y - chart.anchor) / step
    whole = sp.floor(position)
    back = sp.Sum(substituted(chart.r, {y: y - j * step}), (j, 1, whole))
    forth = sp.Sum(substituted(chart.r, {y: y + j * step}), (j, 0, -whole - 1))
    start = (whole - position) * substituted(chart.r, {y: chart.anchor})
    return RelativePrior(
        start + sp.Piecewise((-back, whole >= 1), (forth, whole <= -1), (0, True)),
        "T is a shift or a scaling with no fixed point, so u is chosen over one step and carried on.",
        "Any other choice over that step, continuous at its ends, gives a solution too.",
    )


def _antidifference(function: Expr, y: Symbol, step: Expr, facts: Facts) -> Expr | None:
    """An f with f(y) - f(y + step) = function(y), for a power, an exponential or the logarithm of y + a."""
    if function.is_polynomial(y):
        order = sp.degree(function, y) + 1
        return -(step ** (order - 1)) * (sp.bernoulli(order, y / step) - sp.bernoulli(order, S.Zero)) / order
    if isinstance(function, sp.exp) and not (rate := function.exp.diff(y)).has(y):
        return function / (1 - sp.exp(rate * step))
    if isinstance(function, sp.log) and not (rate := function.args[0].diff(y)).has(y):
        jump = rate * step
        if facts.is_positive(jump):
            return -sp.loggamma(function.args[0] / jump) - y * sp.log(jump) / step
        if facts.is_negative(jump):
            return sp.loggamma(1 - function.args[0] / jump) - y * sp.log(-jump) / step
    return None


def _centred(chart: _Chart, region: Region) -> RelativePrior | None:
    """About a fixed point, at which r is 0, f is the sum of r along the orbit that leads to it."""
    y, slope = chart.y, chart.slope
    fixed, z = chart.offset / (1 - slope), sp.Dummy("z", real=True)
    r = substituted(chart.r, {y: fixed + z})
    if not agree(sp.exp(substituted(r, {z: S.Zero})), S.One, region):
        return None
    terms = {function: c for function, c in separate(r, [z], chart.facts).items() if function != 1}
    factors = [tidy(function.xreplace({z: slope * z}) / function, chart.facts) for function in terms]
    if all(not factor.has(z) and factor != 1 for factor in factors):
        f = sp.Add(*(c * function / (1 - k) for (function, c), k in zip(terms.items(), factors, strict=True)))
    else:
        j = fresh_symbol("jil", r.atoms(Symbol), integer=True)
        if holds_throughout(relation(slope**2, "<", S.One), region):
            f = sp.Sum(substituted(r, {z: slope**j * z}), (j, 0, S.Infinity))
        elif holds_throughout(relation(slope**2, ">", S.One), region):
            f = -sp.Sum(substituted(r, {z: z / slope**j}), (j, 1, S.Infinity))
        else:
            return None
    reason = "R is 1 at the fixed point of T, so u is the product of R along the orbit that joins it."
    return RelativePrior(substituted(f, {z: y - fixed}), reason, _UNIQUE)


def _logs_expanded(expr: Expr, facts: Facts) -> Expr:
    """Integrals, sums and roots are carried through as positive symbols."""
    masks = {part: sp.Dummy(real=True) for part in parts_of(expr, BINDERS)}
    positive = facts.given(
        *(relation(mask, ">", S.Zero) for part, mask in masks.items() if facts.is_positive(part))
    )
    return expand_logs(expr.xreplace(masks), positive).xreplace({mask: part for part, mask in masks.items()})


def _exponential(f: Expr, facts: Facts) -> Expr:
    """exp(f), with a power for each term that is a multiple of the logarithm of a parameter."""
    if f.has(sp.Piecewise):
        return sp.exp(f)
    logs = [log for log in sp.ordered(f.atoms(sp.log)) if log.free_symbols and form_of(log) is Form.CLOSED]
    powers = []
    for log in logs:
        marker = sp.Dummy(real=True)
        terms = separate(f.xreplace({log: marker}), [marker], facts)
        if set(terms) <= {marker, S.One} and marker in terms and not terms[marker].has(*log.free_symbols):
            powers.append(log.args[0] ** terms[marker])
            f = terms.get(S.One, S.Zero)
    return sp.Mul(*powers) * sp.exp(f)
