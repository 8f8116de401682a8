"""Bounds on several parameters together, as x < a + b·z in every row, as limits of integration.

A grid converges slowly and erratically across the jump at such a bound. If all bounds are linear in the
parameters or their logs, the region is a polyhedron, and the integrand is smooth in each of its cells.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.marginals.arrays import Indices
from symbolic_ibf.marginals.pieces import Piece
from symbolic_ibf.marginals.polyhedra import Cell, cells
from symbolic_ibf.marginals.statistics import Formula, Summary, Values

Shape = tuple[bool, ...]
"""Which of a cell's limits are finite."""

_MOST_CELLS = 100


class TooManyCellsError(Exception):
    """Quadrature in each would take too long."""


@dataclass(frozen=True)
class Walls:
    piece: Piece
    variables: tuple[Symbol, ...]
    """Innermost first."""
    logs: dict[Symbol, Expr]
    """What each variable becomes that is to stand for its logarithm."""
    margins: tuple[tuple[Formula, ...], ...]
    """The slopes and the constant of each, in terms of a row and of statistics."""

    def cut(self, values: Values, count: int) -> Iterator[tuple[Shape, Indices, Values]]:
        """For each shape, the sample that each such cell belongs to, and the numbers in its limits."""
        entries = [
            np.broadcast_arrays(np.empty((1, count, 1)), *(f(values) for f in m))[1:] for m in self.margins
        ]
        shapes: dict[Shape, list[tuple[int, Cell]]] = defaultdict(list)
        for sample, margins in enumerate(np.concatenate(entries, axis=1)[..., 0].T):
            if (margins[:, -1] > -np.inf).all():
                can_fail = (margins[:, -1] < np.inf) & margins.any(axis=1)
                for number, cell in enumerate(cells(margins[can_fail])):
                    if number == _MOST_CELLS:
                        raise TooManyCellsError
                    shapes[tuple(limit is not None for limit in cell)].append((sample, cell))
        for shape, found in shapes.items():
            numbers = {
                _coefficient(end, place): column[:, None]
                for end in np.flatnonzero(shape).tolist()
                for place, column in enumerate(np.array([cell[end] for _, cell in found]).T)
            }
            yield shape, np.array([sample for sample, _ in found]), numbers

    def within(self, shape: Shape, summaries: Sequence[Summary]) -> tuple[Piece, tuple[Summary, ...]]:
        """The integrand in such a cell, where each variable stands for its distance from a wall.

        Far along the wall a + d > 0, the sum a + d would otherwise be rounding alone.
        """
        shifts: dict[Symbol, Expr] = {}

        def collected(total: Expr) -> Expr:
            return _affine(_slopes_and_constant(total, self.variables), self.variables)

        def shifted(expr: Expr) -> Expr:
            return expr.xreplace(shifts).replace(
                lambda e: e.is_Add and e.has(*self.variables) and _is_linear(e, self.variables), collected
            )

        def changed(expr: Expr) -> Expr:
            return shifted(sp.powsimp(expr.xreplace(self.logs), deep=True) if self.logs else expr)

        box: list[Limit] = []
        for index, variable in reversed(list(enumerate(self.variables))):
            outer = self.variables[index + 1 :]
            low, high = (
                _affine([_coefficient(end, place) for place in range(len(outer) + 1)], outer)
                for end in (2 * index, 2 * index + 1)
            )
            has_low, has_high = shape[2 * index : 2 * index + 2]
            width = shifted(high - low) if has_low and has_high else S.Infinity
            if has_low or has_high:
                shifts[variable] = shifted(low) + variable if has_low else shifted(high) - variable
            box.insert(0, Limit(variable, S.Zero if variable in shifts else S.NegativeInfinity, width))
        density = changed(self.piece.density * sp.Mul(*self.logs))
        return Piece(density, tuple(box), self.piece.condition), tuple(
            s.rewritten(changed) for s in summaries
        )


def find_walls(piece: Piece, margins: Sequence[Expr]) -> Walls | None:
    """None unless the margins, which must be positive in every row, and the piece's limits are linear."""
    variables, gaps = [limit.variable for limit in piece.box], list(margins)
    for v, low, high in piece.box:
        gaps += [side * (v - end) for side, end in ((1, low), (-1, high)) if not end.is_infinite]
    curved = [m.as_independent(*variables, as_Add=True)[1] for m in margins if not _is_linear(m, variables)]
    logs = {
        v: sp.exp(v)
        for v, low, _ in piece.box
        if low.is_nonnegative and any(c.has(v) and not (v * c.diff(v) / c).has(*variables) for c in curved)
    }
    # An intercept or a width has one slope in all rows, and so makes the fewest cells if it is innermost.
    slopes = {v: sp.Tuple(*(margin.diff(v) for margin in margins)) for v in variables}
    variables.sort(key=lambda v: (len(slopes[v].free_symbols), len(set(slopes[v]))))
    compiled = []
    for gap in (part for whole in gaps for part in _without_kinks(whole)):
        linear = _linearised(gap.xreplace(logs), variables)
        if linear is None:
            return None
        compiled.append(tuple(map(Formula, linear)))
    return Walls(piece, tuple(variables), logs, tuple(compiled))


def _without_kinks(margin: Expr) -> list[Expr]:
    """a - |d| is positive where both a - d and a + d are."""
    for term in sp.Add.make_args(margin):
        multiple, kink = term.as_coeff_Mul()
        if isinstance(kink, (sp.Max, sp.Abs) if multiple < 0 else sp.Min):
            choices = (kink.args[0], -kink.args[0]) if isinstance(kink, sp.Abs) else kink.args
            return [part for choice in choices for part in _without_kinks(margin - term + multiple * choice)]
    return [margin]


def _linearised(margin: Expr, variables: Sequence[Symbol]) -> list[Expr] | None:
    """The slopes and the constant of an affine function with the margin's sign."""
    if _is_linear(margin, variables):
        return _slopes_and_constant(margin, variables)
    fixed, moving = margin.as_independent(*variables, as_Add=True)
    factor, power = sp.powsimp(moving).as_independent(*variables, as_Add=False)
    base, exponent = power.as_base_exp()
    if not (base.is_number and base.is_positive and _is_linear(exponent, variables)):
        return None
    *slopes, constant = _slopes_and_constant(exponent * sp.log(base), variables)
    side, level = sp.sign(factor), -fixed / factor
    height = sp.Piecewise(
        (fixed, sp.Eq(factor, 0)), (side * (constant - sp.log(level)), level > 0), (side * sp.oo, True)
    )
    return [*(side * slope for slope in slopes), height]


def _slopes_and_constant(linear: Expr, variables: Sequence[Symbol]) -> list[Expr]:
    return [*(linear.diff(v) for v in variables), linear.xreplace(dict.fromkeys(variables, S.Zero))]


def _affine(coefficients: Sequence[Expr], variables: Sequence[Symbol]) -> Expr:
    return sp.Add(*(c * term for c, term in zip(coefficients, (*variables, S.One), strict=True)))


def _is_linear(expr: Expr, variables: Sequence[Symbol]) -> bool:
    choices = [case.cond for cases in expr.atoms(sp.Piecewise) for case in cases.args]
    return not sp.Tuple(*choices, *(expr.diff(v) for v in variables)).has(*variables)


@cache
def _coefficient(end: int, place: int) -> Symbol:
    return sp.Dummy(f"c{end}_{place}", real=True)
