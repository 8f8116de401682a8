"""Chooses what a reader sees of the engine's steps, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy import Basic

from symbolic_ibf.core.steps import Step
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.widths import width

_MOST_DISPLAYS = 7
_LONGEST_SIDE = 2 * LINE


@dataclass(frozen=True)
class Move:
    """A step that is displayed."""

    step: Step
    continues: bool
    """Whether it starts from the formula that was displayed last."""
    concludes: bool
    """Whether it rests on the steps that were just displayed."""


@dataclass
class Narrator:
    """Remembers what a report has shown, so that nothing is shown twice."""

    shown: set[tuple[Basic, Basic]] = field(default_factory=set)
    said: set[str] = field(default_factory=set)

    def tell(self, steps: Sequence[Step]) -> tuple[list[Move], list[str]]:
        """The steps to display, and the rules of those that are too long or lie too deep."""
        found = list({(s.before, s.after): (depth, s) for depth, s in self._in_order(steps, 0)}.values())
        readable = sorted((pair for pair in found if _is_readable(pair[1])), key=lambda pair: pair[0])
        chosen = {step for _, step in readable[:_MOST_DISPLAYS]}
        moves: list[Move] = []
        for _, step in found:
            if step in chosen:
                last = moves[-1].step if moves else None
                moves.append(
                    Move(step, last is not None and step.before == last.after, last in step.children)
                )
                self.shown.add((step.before, step.after))
        displayed = {step.rule for step in chosen}
        return moves, list(dict.fromkeys(step.rule for _, step in found if step.rule not in displayed))

    def unsaid(self, sentences: Iterable[str]) -> list[str]:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.said]
        self.said.update(new)
        return new

    def _in_order(self, steps: Sequence[Step], depth: int) -> Iterator[tuple[int, Step]]:
        """A step that leaves work for its children comes before them; one that uses their results, after."""
        for step in steps:
            if (step.before, step.after) not in self.shown:
                own = [(depth, step)] if step.before != step.after else []
                children = list(self._in_order(step.children, depth + 1))
                yield from own + children if step.after.has(sp.Integral, sp.Sum) else children + own


def _is_readable(step: Step) -> bool:
    return all(width(Tex(side).latex) <= _LONGEST_SIDE for side in (step.before, step.after))
