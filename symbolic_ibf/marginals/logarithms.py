"""Parameters that quadrature must handle through their logarithms alone.

In (x/s)^c the mass spreads over log s ~ 1/c, so for small c it reaches far beyond any s that a double holds.
"""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.statistics import Reduction, Summary


def in_logarithms(
    pieces: Sequence[Piece], summaries: Sequence[Summary]
) -> tuple[tuple[Piece, ...], tuple[Summary, ...]]:
    """The same integrand, in which each such parameter's symbol stands for its logarithm."""
    logs = {variable: sp.exp(variable) for variable in _raised_to_parameters(pieces, summaries)}
    return tuple(_changed(piece, logs) for piece in pieces), tuple(
        s if s.inputs.isdisjoint(logs) else s.rewritten(lambda expr: expr.xreplace(logs)) for s in summaries
    )


def _raised_to_parameters(pieces: Sequence[Piece], summaries: Sequence[Summary]) -> list[Symbol]:
    limits = [limit for piece in pieces for limit in piece.box]
    variables = {limit.variable for limit in limits}
    terms = [summary.statistic.term for summary in summaries if isinstance(summary, Reduction)]
    powers = sp.Tuple(*terms, *(piece.density for piece in pieces)).atoms(sp.Pow)
    bases = sp.Tuple(*(power.base for power in powers if power.exp.has(*variables))).free_symbols
    others = {s for summary in summaries if not isinstance(summary, Reduction) for s in summary.inputs}
    unsuited = {variable for variable, low, _ in limits if low != 0}
    return sorted((variables & bases) - others - unsuited, key=str)


def _changed(piece: Piece, logs: dict[Symbol, Expr]) -> Piece:
    density, box = piece.density.xreplace(logs), []
    for variable, low, high in piece.box:
        low, high = low.xreplace(logs), high.xreplace(logs)
        if variable in logs:
            density, low, high = density * logs[variable], S.NegativeInfinity, sp.log(high)
        box.append(Limit(variable, low, high))
    return Piece(density, tuple(box), piece.condition)
