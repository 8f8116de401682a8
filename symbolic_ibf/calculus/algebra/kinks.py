"""Among the ways to write a formula with absolute values, minima and maxima, the shortest."""

from collections.abc import Callable, Iterator

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.algebra.zero import is_zero
from symbolic_ibf.core.functions import Dawson, Phi
from symbolic_ibf.core.trees import call, minus, parts_of, plus, size, substituted, times


def with_fewest_kinks(expr: Expr, normal: Normaliser) -> Expr:
    value = _with_bars_throughout(_without_bars(normal(expr), normal), normal)
    for pair in dict.fromkeys(
        frozenset(e.args) for e in parts_of(value, (sp.Min, sp.Max)) if len(e.args) == 2
    ):
        value = min(
            [value, *(normal(substituted(value, way)) for way in _by_distance(pair, normal))], key=size
        )
    pairs = [frozenset(e.args) for e in parts_of(value, (sp.Min, sp.Max)) if len(e.args) == 2]
    if len(set(pairs)) > 1:  # min(x + 1, y + 1) - max(x - 1, y - 1) is shorter only with both changed
        ways = {old: new for pair in pairs for old, new in next(_by_distance(pair, normal)).items()}
        value = min(value, normal(substituted(value, ways)), key=size)
    return value


def _without_bars(value: Expr, normal: Normaliser) -> Expr:
    """A formula that is even in b, as D(b)/b is, needs no bars around b."""
    functions = parts_of(value, (Phi, Dawson, sp.atan))
    for bars in dict.fromkeys(part for function in functions for part in parts_of(function, sp.Abs)):
        plain, mirrored = (substituted(value, {bars: sign * bars.args[0]}) for sign in (1, -1))
        if is_zero(minus(plain, mirrored), normal.facts, kinks=0):
            value = normal(plain)
    return value


def _with_bars_throughout(value: Expr, normal: Normaliser) -> Expr:
    """f(b)·|b|/b is f(|b|) for an odd f."""
    powers = normal.product(value).powers
    for bars in (base for base in powers if isinstance(base, sp.Abs) and base.args[0] in powers):
        barred = normal(substituted(value, {bars.args[0]: bars}))
        if size(barred) < size(value) and is_zero(minus(barred, value), normal.facts):
            value = barred
    return value


def _by_distance(pair: frozenset[Expr], normal: Normaliser) -> Iterator[dict[Expr, Expr]]:
    """A minimum and a maximum as the midpoint and half the distance, also on the scale of logarithms."""
    a, b = sp.ordered(pair)
    scales: list[tuple[Expr, Expr, Callable[[Expr], Expr]]] = [(a, b, lambda z: z)]
    # Given exp(|x² - n log 2|/n), SymPy computes 2^n, however large.
    plain = not (a.has(sp.exp) or b.has(sp.exp))
    if plain and normal.facts.is_positive(a) and normal.facts.is_positive(b):
        scales.append((call(sp.log, a), call(sp.log, b), lambda z: call(sp.exp, z)))
    for first, second, back in scales:
        distance = call(sp.Abs, minus(first, second))
        ends = {sp.Min: minus(plus(first, second), distance), sp.Max: plus(first, second, distance)}
        yield {call(kind, a, b): back(times(S.Half, end)) for kind, end in ends.items()}
