"""Chooses what a reader sees of the engine's steps, and in what order.

A step with all that lies below it can be told as one equation. From the top down, such equations are
opened into their parts for as long as the account stays short, so that it is never left with a gap.
"""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Basic, Expr

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Step
from symbolic_ibf.core.symbols import Infinitesimal
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.widths import width
from symbolic_ibf.syntax import to_latex

_MOST_DISPLAYS = 8
_LONGEST_SIDE = 2 * LINE


@dataclass(frozen=True)
class Move:
    """One equation, with the rules that give it."""

    rules: tuple[str, ...]
    before: Basic
    after: Basic
    conditions: tuple[Basic, ...] = ()
    substitutions: tuple[tuple[Expr, Expr], ...] = ()
    concludes: bool = False
    """Whether it rests on the equations just before it."""
    announces: bool = False
    """Whether the equations after it work it out. Then it is mentioned even if it is too long to display."""

    @property
    def small(self) -> list[Basic]:
        """The symbols that it needs to be small and positive."""
        return sorted(self.before.atoms(Infinitesimal), key=str)

    @property
    def is_readable(self) -> bool:
        return all(_printed(side)[1] <= _LONGEST_SIDE for side in (self.before, self.after))


@dataclass(frozen=True, eq=False)
class _Node:
    step: Step
    facts: Facts
    """What goes without saying here: the ranges of the parameters and of the enclosing integrals."""

    @cached_property
    def children(self) -> list["_Node"]:
        facts = self.facts.given(*self.step.conditions)
        for total in (self.step.before, self.step.after):
            for variable, low, high in total.limits if isinstance(total, sp.Integral | sp.Sum) else ():
                facts = facts.without(variable).between(variable, low, high, closed=variable.is_integer)
        return [_Node(child, facts) for child in self.step.children]

    @property
    def leaves_work(self) -> bool:
        return not reads_as(self.step.after, self.result)

    @property
    def result(self) -> Basic:
        return self.step.after if self.step.value is None else self.step.value

    @cached_property
    def rules(self) -> tuple[str, ...]:
        own = () if reads_as(self.step.before, self.step.after) else (self.step.rule,)
        return tuple(dict.fromkeys(own + tuple(rule for child in self.children for rule in child.rules)))

    @cached_property
    def conditions(self) -> tuple[Basic, ...]:
        stated = (c for c in self.step.conditions if not c.has(Infinitesimal))
        return tuple(c for c in stated if not self.facts.holds(Region(c).closure().condition))

    def moves(self, opened: Collection["_Node"]) -> list[Move]:
        """A step that leaves work for its children comes before them; one that uses their results, after."""
        step = self.step
        if self.children and self not in opened:
            return [Move(self.rules, step.before, self.result, self.conditions)]
        below = [
            replace(move, conditions=self.conditions + move.conditions)
            for child in self.children
            for move in child.moves(opened)
        ]
        own = Move((step.rule,), step.before, step.after, self.conditions, step.substitutions)
        if len(self.children) == 1 and reads_as(self.children[0].result, self.result):
            # It only turns one problem into another, so the reader follows a chain of equalities.
            return [replace(own, after=step.children[0].before), *below]
        if self.leaves_work:
            return [replace(own, announces=True), *below]
        return [*below, replace(own, concludes=bool(below))]


@dataclass
class Narrator:
    """Remembers what a report has shown, so that nothing is shown twice."""

    shown: set[tuple[Basic, ...]] = field(default_factory=set)
    said: set[str] = field(default_factory=set)

    def tell(self, steps: Sequence[Step], region: Region | None = None) -> tuple[list[Move], list[str]]:
        """The equations to display, and the rules of those that are too long to read."""
        roots = [_Node(step, (region or Region()).facts) for step in steps]
        opened: set[_Node] = set()
        waiting = deque(roots)
        while waiting:
            node = waiting.popleft()
            if sum(move.is_readable for move in self._displayed(roots, opened | {node})) <= _MOST_DISPLAYS:
                opened.add(node)
                waiting += node.children
        moves = self._displayed(roots, opened)
        self.shown.update(map(_key, moves))
        used = {rule for move in moves for rule in move.rules}
        others = dict.fromkeys(rule for root in roots for rule in root.rules if rule not in used)
        return [_polished(move) if move.is_readable else move for move in moves], list(others)

    def unsaid(self, sentences: Iterable[str]) -> list[str]:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.said]
        self.said.update(new)
        return new

    def _displayed(self, roots: Sequence[_Node], opened: Collection[_Node]) -> list[Move]:
        moves = {_key(move): move for root in roots for move in root.moves(opened)}
        return [
            move
            for key, move in moves.items()
            if key not in self.shown
            and (move.is_readable or move.announces)
            and not reads_as(move.before, move.after)
        ]


def reads_as(first: Basic, second: Basic) -> bool:
    """Whether a reader would see the same formula."""
    return _printed(first) == _printed(second)


def _key(move: Move) -> tuple[Basic, ...]:
    return move.before, move.after, *move.conditions


@lru_cache(maxsize=512)
def _printed(expr: Basic) -> tuple[str, float]:
    latex = to_latex(expr)
    return latex, width(latex)


def _polished(move: Move) -> Move:
    return replace(move, before=_shortest(move.before), after=_shortest(move.after))


def _shortest(expr: Basic) -> Basic:
    """With its exponents as short as `tidy` makes them."""

    def with_short_exponent(power: Expr) -> Expr:
        exponents = [power.args[0], tidy(power.args[0], Facts())]
        return sp.exp(min(exponents, key=lambda exponent: _printed(exponent)[1]))

    return expr.xreplace({power: with_short_exponent(power) for power in expr.atoms(sp.exp)})
