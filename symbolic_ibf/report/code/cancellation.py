"""Finds the sums that exported code must watch, since rounding can leave nothing of them."""

from collections.abc import Iterator

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.functions import Root
from symbolic_ibf.numeric.cancelling import plus, times
from symbolic_ibf.numeric.stable import TOTALS, Log1p, LogPhi, LogSum, is_logarithmic

_LOGARITHMS = (sp.log, sp.loggamma, Log1p, LogPhi, LogSum)


def terms_of(expr: Expr) -> list[Expr]:
    return [part for term in expr.args for part in terms_of(term)] if expr.is_Add else [expr]


def delicate_sums(
    stable: Basic, *, is_log: bool = True, in_series: bool = False
) -> Iterator[tuple[Expr, ...]]:
    """The terms of each sum that stands under a logarithm or over a divisor, or is itself a logarithm."""
    if isinstance(stable, sp.Piecewise):
        earlier: list[tuple[Expr, Basic]] = []
        for value, condition in stable.args:
            for terms in delicate_sums(value, is_log=is_log, in_series=in_series):
                yield tuple(sp.Piecewise(*earlier, (t, condition), (1, True), evaluate=False) for t in terms)
            earlier.append((S.One, condition))
    elif not isinstance(stable, (*TOTALS, Root)):
        # A series of logarithms is an exponent, which may well be lost in rounding where it is near 0.
        if not (in_series and isinstance(stable, sp.log) and stable.args[0].has(*_LOGARITHMS)):
            yield from (tuple(terms) for terms in _own_sums(stable) if not _is_exact(terms))
        if is_log and stable.is_Add and not in_series:
            yield from _against_one(terms_of(stable))
        for argument in terms_of(stable) if stable.is_Add else stable.args:
            holds_log = (is_log and stable.is_Add) or isinstance(stable, (sp.exp, LogSum))
            yield from delicate_sums(argument, is_log=holds_log, in_series=in_series)


def _against_one(terms: list[Expr]) -> Iterator[tuple[Expr, ...]]:
    """Terms that keep as much as this sum does if only its absolute error counts, as in a logarithm."""
    large = [term for term in terms if not is_logarithmic(term)]
    if len(large) > 1:
        size = plus(*(sp.Abs(term, evaluate=False) for term in large))
        yield size, times(S.NegativeOne, size), plus(S.One, sp.Abs(plus(*terms), evaluate=False))


def _own_sums(node: Basic) -> list[list[Expr]]:
    if isinstance(node, Log1p):
        return [[S.One, *terms_of(node.args[0])]]
    if isinstance(node, LogSum) and node.args[2] != 1:
        first, second, sign = node.args
        # The last term is 0 in a difference, and keeps a sum from seeming to cancel.
        unless_added = sp.Mul(sp.Add(1, sign, evaluate=False), second, evaluate=False)
        return [[first, sp.Mul(-1, second, evaluate=False), unless_added]]
    if isinstance(node, sp.log):
        parts = node.args[0].args if isinstance(node.args[0], sp.Abs) else node.args
    else:
        divides = node.is_Mul and any(f.is_Pow and f.exp.is_negative and f.free_symbols for f in node.args)
        parts = node.args if divides else ()
    return [terms_of(part) for part in parts if part.is_Add]


def _is_exact(terms: list[Expr]) -> bool:
    """A sum of signs loses nothing, nor does the difference of two arguments, however close they are."""
    cores = [term.as_coeff_Mul()[1] for term in terms]
    if len(cores) == 2 and all(core.is_Atom for core in cores):
        return True
    return all(core is S.One or isinstance(core, sp.sign) for core in cores)
