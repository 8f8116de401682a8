"""Chooses what a reader sees of the engine's steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sympy import Basic, Expr

from symbolic_ibf.core.steps import Step
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.widths import width

_MOST_DISPLAYS = 6
_LONGEST_STEP = 2.5 * LINE


@dataclass(frozen=True)
class Move:
    """A step as it is told."""

    step: Step
    continues: bool
    """Whether it starts from the formula that was displayed last."""
    displayed: bool


@dataclass
class Narrator:
    """Remembers the steps that a report has shown, so that none is shown twice."""

    shown: set[tuple[Basic, Basic]] = field(default_factory=set)

    def moves(self, steps: Sequence[Step]) -> list[Move]:
        """The steps in reading order. Those that are long, or deep in a long tree, are only named."""
        found = list({(s.before, s.after): (depth, s) for depth, s in self._new(steps, 0)}.values())
        readable = [(depth, s) for depth, s in found if _is_readable(s)]
        chosen = [step for _, step in sorted(readable, key=lambda pair: pair[0])[:_MOST_DISPLAYS]]
        self.shown |= {(step.before, step.after) for step in chosen}
        moves: list[Move] = []
        last: Expr | None = None
        for _, step in found:
            displayed = step in chosen
            if displayed or all(move.step.rule != step.rule for move in moves):
                moves.append(Move(step, step.before == last, displayed))
                last = step.after if displayed else None
        return moves

    def _new(self, steps: Sequence[Step], depth: int) -> Iterator[tuple[int, Step]]:
        for step in steps:
            if (step.before, step.after) not in self.shown:
                if step.before != step.after:
                    yield depth, step
                yield from self._new(step.children, depth + 1)


def _is_readable(step: Step) -> bool:
    return all(width(Tex(side).latex) <= _LONGEST_STEP for side in (step.before, step.after))
