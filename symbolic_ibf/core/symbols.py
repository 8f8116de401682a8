"""Symbols and limits. A symbol is real or an integer; all else known of it lives in Facts."""

from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

from sympy import Basic, Dummy, Expr, Integral, Sum, Symbol
from sympy.core.cache import cacheit


class Limit(NamedTuple):
    """The range of one variable of an integral or a sum. Lists of them run innermost first."""

    variable: Symbol
    low: Expr
    high: Expr


class Infinitesimal(Dummy):  # type: ignore[misc]
    """A symbol that tends to 0 from above, so that it never changes the strict sign of a sum."""


def symbol(name: str, *, integer: bool = False) -> Symbol:
    return Symbol(name, integer=True) if integer else Symbol(name, real=True)


@cacheit  # type: ignore[untyped-decorator]
def symbols_of(expr: Basic) -> frozenset[Symbol]:
    """SymPy's `free_symbols`, remembered, and without rebuilding an integrand to find them."""
    if isinstance(expr, (Integral, Sum)) and all(len(limit) == 3 for limit in expr.limits):
        found: frozenset[Symbol] = symbols_of(expr.function)
        for variable, low, high in expr.limits:
            found = (found - {variable}) | symbols_of(low) | symbols_of(high)
        return found
    if expr.is_Symbol or hasattr(expr, "bound_symbols"):
        return frozenset(expr.free_symbols)
    return frozenset().union(*map(symbols_of, expr.args))


def sorted_symbols(*expressions: Basic) -> list[Symbol]:
    """The free symbols, in an order that does not change from run to run."""
    return sorted({s for e in expressions for s in symbols_of(e)}, key=lambda s: s.name)


def fresh_symbol(preferred: Iterable[str], taken: Iterable[Symbol], *, integer: bool = False) -> Symbol:
    """A symbol with the first of the preferred names that is free, else that name numbered."""
    names = list(preferred)
    used = {s.name for s in taken}
    candidates = chain(names, (f"{names[0]}{i}" for i in count(1)))
    return symbol(next(name for name in candidates if name not in used), integer=integer)
