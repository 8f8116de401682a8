"""Chooses what a reader sees of the engine's steps, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Basic, Expr

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Step
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.widths import width
from symbolic_ibf.syntax import to_latex

_MOST_DISPLAYS = 8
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
        shown = [step for _, step in found if step in chosen]
        self.shown.update((step.before, step.after) for step in shown)
        moves = [
            Move(_polished(step), last is not None and step.before == last.after, last in step.children)
            for last, step in zip([None, *shown], shown, strict=False)
        ]
        displayed = {step.rule for step in chosen}
        return moves, list(dict.fromkeys(step.rule for _, step in found if step.rule not in displayed))

    def unsaid(self, sentences: Iterable[str]) -> list[str]:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.said]
        self.said.update(new)
        return new

    def _in_order(self, steps: Sequence[Step], depth: int) -> Iterator[tuple[int, Step]]:
        """A step that leaves work for its children comes before them; one that uses their results, after."""
        for step in steps:
            if (step.before, step.after) in self.shown:
                continue
            if len(step.children) == 1 and _last_value(step.children[0]) == step.after:
                # It only turns one problem into another, so the reader follows a chain of equalities.
                step = replace(step, after=step.children[0].before)
            own = [(depth, step)] if to_latex(step.before) != to_latex(step.after) else []
            is_link = len(step.children) == 1 and step.children[0].before == step.after
            # Without its case, a step that holds in only one of them would be a false statement.
            parts = [child for child in step.children if child.conditions or not step.after.has(sp.Piecewise)]
            children = list(self._in_order(parts, depth + (bool(own) and not is_link)))
            yield from own + children if _leaves_work(step) else children + own


def _leaves_work(step: Step) -> bool:
    return bool(step.children and step.after.has(sp.Integral, sp.Sum))


def _last_value(step: Step) -> Basic:
    return _last_value(step.children[-1]) if _leaves_work(step) else step.after


def _is_readable(step: Step) -> bool:
    return all(width(to_latex(side)) <= _LONGEST_SIDE for side in (step.before, step.after))


def _polished(step: Step) -> Step:
    """With its exponents as short as `tidy` makes them, and without conditions such as 1/s² > 0."""
    conditions = tuple(c for c in step.conditions if not Facts().holds(Region(c).closure().condition))
    return replace(step, before=_shortest(step.before), after=_shortest(step.after), conditions=conditions)


def _shortest(expr: Basic) -> Basic:
    def with_short_exponent(power: Expr) -> Expr:
        exponents = [power.args[0], tidy(power.args[0], Facts())]
        return sp.exp(min(exponents, key=lambda exponent: width(to_latex(exponent))))

    return expr.xreplace({power: with_short_exponent(power) for power in expr.atoms(sp.exp)})
