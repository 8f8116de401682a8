"""The parts into which a parameter space is cut for integration."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, permutations, product

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError, relation
from symbolic_ibf.core.region import Box, Region

_MOST_KINKS = 3
_MOST_ORDERS = 24


@dataclass(frozen=True)
class Piece:
    """A density over a box of parameters. It counts only for samples whose statistics meet `condition`."""

    density: Expr
    box: Box
    condition: Basic


def cut(density: Expr, prior: Expr, region: Region, variables: Sequence[Symbol], facts: Facts) -> list[Piece]:
    """Cut also at the kinks of the prior, if that can be done, since a grid converges slowly across them.

    Raises CannotIsolateError if the region has no limits.
    """
    try:
        boxes = [
            box for cell in _smooth_cells(prior, variables) for box in _boxes(region & cell, variables, facts)
        ]
    except CannotIsolateError:
        boxes = _boxes(region, variables, facts)
    return [Piece(density, box, _room(box, variables, facts)) for box in boxes]


def _boxes(region: Region, variables: Sequence[Symbol], facts: Facts) -> list[Box]:
    if not variables:
        return [()]
    for order in islice(permutations(variables), _MOST_ORDERS):
        try:
            return region.boxes(order, facts)
        except CannotIsolateError:
            continue
    raise CannotIsolateError(region.condition)


def _room(box: Box, variables: Sequence[Symbol], facts: Facts) -> Basic:
    """The condition on the statistics under which the box is not empty."""
    ends = [(low, high) for _, low, high in box if not (low.is_infinite or high.is_infinite)]
    return facts.reduce(sp.And(*(relation(a, "<", b) for a, b in ends if not sp.Tuple(a, b).has(*variables))))


def _smooth_cells(prior: Expr, variables: Sequence[Symbol]) -> list[Region]:
    gaps = [kink.args[0] for kink in prior.atoms(sp.Abs, sp.sign)]
    gaps += [k.args[0] - k.args[1] for k in prior.atoms(sp.Min, sp.Max, Relational) if not k.is_Equality]
    own = [gap for gap in gaps if gap.has(*variables) and gap.free_symbols <= prior.free_symbols]
    distinct = sp.ordered({-gap if gap.could_extract_minus_sign() else gap for gap in own})
    sides = product(
        *([relation(gap, side, S.Zero) for side in "<>"] for gap in islice(distinct, _MOST_KINKS))
    )
    return [Region(sp.And(*cell)) for cell in sides]
