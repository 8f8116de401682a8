"""Symbols and limits. A symbol is real or an integer; all else known of it lives in Facts."""

from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

from sympy import Basic, Dummy, Expr, Symbol


class Limit(NamedTuple):
    """The range of one variable of an integral or a sum. Lists of them run innermost first."""

    variable: Symbol
    low: Expr
    high: Expr


class Infinitesimal(Dummy):  # type: ignore[misc]
    """A symbol that tends to 0 from above, so that it never changes the strict sign of a sum."""


def symbol(name: str, *, integer: bool = False) -> Symbol:
    return Symbol(name, integer=True) if integer else Symbol(name, real=True)


def sorted_symbols(*expressions: Basic) -> list[Symbol]:
    """The free symbols, in an order that does not change from run to run."""
    return sorted({s for e in expressions for s in e.free_symbols}, key=lambda s: s.name)


def fresh_symbol(preferred: Iterable[str], taken: Iterable[Symbol], *, integer: bool = False) -> Symbol:
    """A symbol with the first of the preferred names that is free, else that name numbered."""
    names = list(preferred)
    used = {s.name for s in taken}
    candidates = chain(names, (f"{names[0]}{i}" for i in count(1)))
    return symbol(next(name for name in candidates if name not in used), integer=integer)
