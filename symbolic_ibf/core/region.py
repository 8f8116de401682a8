"""Regions: parameter spaces, supports and the ranges of constants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError, isolate, negated, relation
from symbolic_ibf.core.symbols import Limit

Box = tuple[Limit, ...]


@dataclass(frozen=True)
class Region:
    """The points at which a condition, made of inequalities, `And` and `Or`, is true."""

    condition: Basic = S.true

    def __and__(self, other: "Region") -> "Region":
        return Region(sp.And(self.condition, other.condition))

    @cached_property
    def cells(self) -> tuple[tuple[Basic, ...], ...]:
        """The region as a union of intersections, without those shown to be empty."""
        alternatives = sp.ordered(sp.Or.make_args(sp.to_dnf(self.condition)))
        cells = [tuple(sp.ordered(set(sp.And.make_args(cell)) - {S.true})) for cell in alternatives]
        return tuple(cell for cell in cells if can_hold(cell, Facts()))

    @cached_property
    def facts(self) -> Facts:
        """What holds in every cell."""
        each = [Facts().given(*cell) for cell in self.cells]
        if len(each) == 1:
            return each[0]
        stated = dict.fromkeys(part for cell in self.cells for part in cell)
        return Facts().given(*(part for part in stated if all(facts.holds(part) for facts in each)))

    @property
    def is_empty(self) -> bool:
        """True only if that could be shown."""
        return not self.cells

    def closure(self) -> "Region":
        strict = self.condition.atoms(sp.StrictLessThan, sp.StrictGreaterThan)
        weakened = {r: relation(r.lhs, r.rel_op + "=", r.rhs) for r in strict}
        return Region(self.condition.xreplace(weakened | dict.fromkeys(self.condition.atoms(sp.Ne), S.true)))

    def renamed(self, replacements: Mapping[Symbol, Expr]) -> "Region":
        return Region(sp.sympify(self.condition.xreplace(dict(replacements)), strict=True))

    def boxes(self, variables: Sequence[Symbol], facts: Facts | None = None) -> list[Box]:
        """Disjoint sets of limits, innermost first, that cover the region but for its boundary.

        The limits of an integer variable are its first and last values. A condition on other symbols alone
        is taken as met. Raises CannotIsolateError if the region cannot be written so.
        """
        facts = facts or Facts()
        disjoint: list[tuple[Basic, ...]] = []
        cells = self._bound_cells(self.condition, variables, facts)
        for index, cell in enumerate(cells):
            parts = [cell]
            for earlier in cells[:index]:
                parts = [piece for part in parts for piece in _without(part, earlier, facts)]
            disjoint += parts
        return [box for cell in disjoint for box in _boxes_of_cell(cell, variables, facts)]

    @staticmethod
    def _bound_cells(condition: Basic, variables: Sequence[Symbol], facts: Facts) -> list[tuple[Basic, ...]]:
        """The cells, with each inequality solved for its innermost variable."""
        solved = []
        for cell in Region(condition).cells:
            parts = []
            for part in cell:
                variable = next((v for v in variables if part.has(v)), None)
                simpler = [p for p in cell if p != part and (p.lhs.is_Symbol or p.rhs.is_Symbol)]
                if variable is None or (isinstance(part, sp.Ne) and not variable.is_integer):
                    continue
                plain = variable in part.args and not all(side.has(variable) for side in part.args)
                parts.append(isolate(part, variable, facts if plain else facts.given(*simpler)))
            solved.append(sp.And(*parts))
        return [cell for cell in Region(sp.Or(*solved)).cells if can_hold(cell, facts)]


def can_hold(cell: Sequence[Basic], facts: Facts) -> bool:
    for part in cell:
        if facts.holds(part) is False:
            return False
        facts = facts.given(part)
    return True


def _without(cell: tuple[Basic, ...], other: tuple[Basic, ...], facts: Facts) -> list[tuple[Basic, ...]]:
    """The cell outside another, in disjoint parts: by the first of the other's inequalities that fails."""
    if not can_hold((*cell, *other), facts):
        return [cell]
    parts = [(*cell, *other[:index], negated(broken)) for index, broken in enumerate(other)]
    return [part for part in parts if can_hold(part, facts)]


def _boxes_of_cell(cell: Sequence[Basic], variables: Sequence[Symbol], facts: Facts) -> list[Box]:
    if not variables:
        return [()]
    variable, outer = variables[0], variables[1:]
    others = [part for part in cell if not part.has(variable)]
    around = facts.given(*others)
    bounds = [_bound(part, variable) for part in cell if part.has(variable)]
    low = _extreme([value for is_lower, value in bounds if is_lower], around, lower=True)
    high = _extreme([value for is_lower, value in bounds if not is_lower], around, lower=False)
    if low.is_finite is not False and high.is_finite is not False:
        room = around.reduce(relation(low, "<=" if variable.is_integer else "<", high))
        if room is S.false:
            return []
        others.append(room)
    inner = Limit(variable, low, high)
    return [(inner, *box) for box in Region(sp.And(*others)).boxes(outer, facts)] if outer else [(inner,)]


def _bound(part: Relational, variable: Symbol) -> tuple[bool, Expr]:
    part = part if part.lhs == variable else part.reversed
    if part.lhs != variable or part.rhs.has(variable):
        raise CannotIsolateError(part)
    is_lower, strict, value = part.rel_op.startswith(">"), len(part.rel_op) == 1, part.rhs
    if variable.is_integer and strict:
        value = sp.floor(value) + 1 if is_lower else sp.ceiling(value) - 1
    elif variable.is_integer and value.is_number:
        value = sp.ceiling(value) if is_lower else sp.floor(value)
    return is_lower, value


def _extreme(values: list[Expr], facts: Facts, *, lower: bool) -> Expr:
    """The tightest of several bounds."""
    kept: list[Expr] = []
    direction = 1 if lower else -1
    for value in values:
        if not any(facts.is_nonnegative(direction * (other - value)) for other in kept):
            kept = [other for other in kept if not facts.is_nonnegative(direction * (value - other))]
            kept.append(value)
    if not kept:
        return -direction * S.Infinity
    return (sp.Max if lower else sp.Min)(*kept)
