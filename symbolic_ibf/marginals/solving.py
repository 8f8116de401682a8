"""Let the engine do those integrals of a marginal that it can do in closed form, for a general n."""

from dataclasses import replace

import sympy as sp
from sympy import Symbol
from sympy.core.relational import Relational

from symbolic_ibf.calculus import integrate
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import isolate
from symbolic_ibf.core.region import Box
from symbolic_ibf.core.steps import Form, Step
from symbolic_ibf.marginals.integrand import Integrand
from symbolic_ibf.marginals.pieces import Piece


def solve(integrand: Integrand, facts: Facts, awkward: set[Symbol]) -> tuple[Integrand, tuple[Step, ...]]:
    """All the parameters that the statistics do not hold at once, or failing that one at a time."""
    moving = {statistic.symbol for summary in integrand.moving for statistic in summary.statistics}
    pieces = []
    steps: list[Step] = []
    for piece in integrand.pieces:
        free = [v for v, _, _ in piece.box if v not in integrand.entangled | awkward]
        attempts = [free, *([variable] for variable in free)] if len(free) > 1 else [free]
        done, taken = _in_turn(piece, attempts, facts, moving)
        if len(piece.box) - len(free) < len(done.box) < len(piece.box):
            # One integral can spoil the next: a bounded mean must come after its scale.
            other = _in_turn(piece, attempts[:0:-1], facts, moving)
            done, taken = min((done, taken), other, key=lambda found: len(found[0].box))
        pieces.append(done)
        steps += taken
    return replace(integrand, pieces=tuple(pieces)), tuple(steps)


def _in_turn(
    piece: Piece, attempts: list[list[Symbol]], facts: Facts, moving: set[Symbol]
) -> tuple[Piece, tuple[Step, ...]]:
    steps: tuple[Step, ...] = ()
    for variables in attempts:
        if found := _integrated(piece, variables, facts, moving):
            piece, steps = found[0], steps + found[1]
    return piece, steps


def _with_plain_bounds(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """n/2 > 1/2 becomes n > 1."""
    linear = [r for r in formula.atoms(Relational) if len(r.free_symbols) == 1 and _is_linear_inequality(r)]
    return formula.xreplace({r: isolate(r, x, facts) for r in linear for x in r.free_symbols})


def _is_linear_inequality(condition: Relational) -> bool:
    slope = (condition.lhs - condition.rhs).diff(*condition.free_symbols)
    return condition.rel_op not in ("==", "!=") and bool(slope.is_Rational) and slope != 0


def is_slow(formula: sp.Expr) -> bool:
    """Whether it holds a function that is evaluated a point at a time, and so is slower than quadrature."""
    return bool(formula.has(sp.hyper, sp.lerchphi, sp.polylog, sp.zeta))


def _integrated(
    piece: Piece, variables: list[Symbol], facts: Facts, moving: set[Symbol]
) -> tuple[Piece, tuple[Step, ...]] | None:
    inner = [limit for limit in piece.box if limit.variable in variables]
    outer: Box = tuple(limit for limit in piece.box if limit.variable not in variables)
    if not inner or any(sp.Tuple(low, high).has(*variables) for _, low, high in outer):
        return None
    facts = facts.given(piece.condition)
    for limit in reversed(outer):
        facts = facts.between(*limit)
    outcome = integrate(piece.density, inner, facts)
    # Quadrature cannot tell a region where the integrand is infinite from one where it overflows.
    conditions = [condition for cases in outcome.value.atoms(sp.Piecewise) for _, condition in cases.args]
    diverges_in_part = outcome.value.has(sp.oo) and sp.Tuple(*conditions).has(
        *moving, *(v for v, _, _ in outer)
    )
    if (
        outcome.form not in (Form.CLOSED, Form.INFINITE)
        or diverges_in_part
        or (outer and is_slow(outcome.value))
    ):
        return None
    return Piece(_with_plain_bounds(outcome.value, facts), outer, piece.condition), outcome.steps
