"""Shapes that may grow without limit, as a negative binomial's size or a t's degrees of freedom do.

The law then tends to a simpler one, while the terms of its log density grow like t log t. They are cancelled
here by algebra, since in doubles their rounding errors would look like a divergence.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import expand_logs
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.statistics import Kind, Reduction, Summary
from symbolic_ibf.numeric.stable import LogScaledGamma


def without_growth(
    pieces: Sequence[Piece], summaries: Sequence[Summary], size: Symbol, row: Sequence[Symbol]
) -> tuple[Sequence[Piece], Sequence[Summary]]:
    """The same integrand, in which the sums over the rows have handed their growing terms to the density."""
    sums = [
        s for s in summaries if isinstance(s, Reduction) and s.statistic.kind is Kind.SUM and not s.in_logs
    ]
    limits = [limit for piece in pieces for limit in piece.box]
    variables = frozenset(limit.variable for limit in limits)
    gammas = sp.Tuple(*(s.statistic.term for s in sums), *(p.density for p in pieces)).atoms(sp.gamma)
    counts = Counter(_parted(gamma.args[0], variables)[1] for gamma in gammas)
    unsigned = {variable for variable, low, _ in limits if not low.is_nonnegative}
    shapes = frozenset(u for u, count in counts.items() if count > 1 and u != 0 and not u.has(*row))
    if not shapes:
        return pieces, summaries
    splitter = _Splitter(shapes, variables, tuple(row), Facts().given(*(v > 0 for v in variables - unsigned)))
    changed, totals = {}, {}
    for summary in sums:
        growing, rest = splitter.split(summary.statistic.term)
        changed[id(summary)] = replace(summary, statistic=replace(summary.statistic, term=rest))
        totals[summary.statistic.symbol] = summary.statistic.symbol + size * growing
    return (
        [replace(piece, density=splitter.cancelled(piece.density.xreplace(totals))) for piece in pieces],
        [changed.get(id(summary), summary) for summary in summaries],
    )


def _parted(argument: Expr, variables: frozenset[Symbol]) -> tuple[Expr, Expr]:
    shift, moving = argument.as_independent(*variables, as_Add=True)
    return shift, moving


@dataclass(frozen=True)
class _Splitter:
    shapes: frozenset[Expr]
    """What two gamma functions have in common: the u of Γ(u + x)/Γ(u)."""
    variables: frozenset[Symbol]
    row: tuple[Symbol, ...]
    facts: Facts

    def split(self, total: Expr) -> tuple[Expr, Expr]:
        """A sum of multiples of logs, as its growing part, which is the same in every row, and the rest."""
        growing, rest = S.Zero, S.Zero
        for term in sp.Add.make_args(total):
            multiple, log = term.as_coeff_Mul()
            parts = self._of_log(log.args[0]) if isinstance(log, sp.log) else None
            large, small = parts or (S.Zero, log)
            growing, rest = growing + multiple * large, rest + multiple * small
        return growing, rest

    def cancelled(self, density: Expr) -> Expr:
        log, others = S.Zero, S.One
        for factor in sp.Mul.make_args(density):
            base, exponent = factor.as_base_exp()
            if parts := self._of_log(base):
                log += exponent * sp.Add(*parts)
            elif base is S.Exp1 or self.facts.is_positive(base):
                log += exponent * sp.log(base)
            else:
                others *= factor
        return others * sp.exp(sp.expand_mul(log), evaluate=False)

    def _of_log(self, argument: Expr) -> tuple[Expr, Expr] | None:
        if isinstance(argument, sp.gamma):
            shift, u = _parted(argument.args[0], self.variables)
            if u not in self.shapes:
                return None
            return u * expand_logs(sp.log(u), self.facts) - u, LogScaledGamma(u, shift)
        growing = [shape.as_independent(*self.variables, as_Add=False)[1] for shape in self.shapes]
        large = sp.Add(*(term for term in sp.Add.make_args(argument) if term.has(*growing)))
        rest = argument - large
        if rest == 0 or large.has(*self.row) or not self.facts.is_positive(large):
            return None
        return expand_logs(sp.log(large), self.facts), sp.log(1 + rest / large)
