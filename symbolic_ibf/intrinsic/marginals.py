"""Marginals of a training sample, and their ratio B01."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, permutations, product

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError
from symbolic_ibf.core.region import Box, Region
from symbolic_ibf.core.steps import Form
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.intrinsic.checked import Total, checked_tidy
from symbolic_ibf.models import Hypothesis, Problem
from symbolic_ibf.models.pieces import bound_apart, branches, shortened
from symbolic_ibf.models.probing import at_most, has_room, interior
from symbolic_ibf.numeric import Quantity

_MOST_ORDERS = 24


def likelihood(model: Hypothesis, sample: Sequence[Symbol]) -> Expr:
    return sp.Mul(*(model.density.xreplace({model.observation: x}) for x in sample))


def for_each(region: Region, observation: Symbol, sample: Sequence[Symbol]) -> Region:
    return Region(sp.And(*(region.renamed({observation: x}).condition for x in sample)))


def sample_boxes(model: Hypothesis, sample: Sequence[Symbol]) -> list[Box]:
    """The support of the sample, at given values of the parameters."""
    ranges = [[Limit(x, low, high) for ((_, low, high),) in model.boxes] for x in sample]
    return list(product(*ranges))


def parameter_boxes(
    model: Hypothesis, region: Region, variables: Sequence[Symbol], facts: Facts
) -> list[Box]:
    """Limits for a region of parameters, in the first order of the variables that allows them."""
    for order in islice(permutations(variables), _MOST_ORDERS):
        try:
            return region.boxes(order, facts)
        except CannotIsolateError:
            continue
    raise InputError(
        "its conditions cannot be solved for limits of integration; state them as bounds", model.name
    )


def reach(model: Hypothesis, ranges: Region) -> Region:
    """The values that an observation can take under some law of the model."""
    x = model.observation
    if not model.support_moves:
        return model.support
    try:
        boxes = (model.space & model.support).boxes([*model.parameters, x], ranges.facts)
    except CannotIsolateError:
        return Region()
    spans = (box[-1] for box in boxes)
    return Region(sp.Or(*(at_most(low, x) & at_most(x, high) for _, low, high in spans)))


def sample_space(problem: Problem, sample: Sequence[Symbol]) -> Region:
    """The samples that either model can give, and the ranges of the constants."""
    first, second = (reach(model, problem.ranges) for model in problem.models)
    facts = problem.ranges.facts
    either = Region(first.condition | second.condition)
    for large, small in ((second, first), (first, second)):
        if all(facts.given(*map(interior, cell)).holds(large.condition) for cell in small.cells):
            either = large
    return Region(interior(for_each(either, problem.observation, sample).condition)) & problem.ranges


@dataclass(frozen=True)
class Marginal:
    """The likelihood of a sample, integrated against the starting prior."""

    problem: Problem
    model: Hypothesis
    size: int

    @cached_property
    def sample(self) -> tuple[Symbol, ...]:
        return self.problem.sample(self.size)

    @cached_property
    def space(self) -> Region:
        return sample_space(self.problem, self.sample)

    @property
    def positive(self) -> Basic:
        """The condition on the sample outside which the marginal is 0."""
        return self._limits[1]

    @cached_property
    def total(self) -> Total:
        """The marginal where it is positive."""
        region = self.space & Region(interior(self.positive))
        return Total(likelihood(self.model, self.sample) * self.model.prior, self._limits[0], region)

    def where_positive(self, *, check: bool) -> Quantity:
        name, problem = self.model.name.lower(), self.problem
        found = self.total.quantity(name, (*self.sample, *problem.constants), check=check)
        value = found.expr
        if found.form is Form.NUMERIC:
            # An integral says by itself where it diverges, so a case of probability 0, such as a tie, can go.
            pieces = branches(value, found.region.facts)
            likely = [
                formula for where, formula in pieces if len(pieces) == 1 or has_room(where, found.region)
            ]
            value = likely[0] if len(likely) == 1 else value
        return replace(found, expr=bound_apart(value, (*problem.symbols, *self.sample)))

    def quantity(self, *, check: bool) -> Quantity:
        found = self.where_positive(check=check)
        return replace(found, expr=sp.Piecewise((found.expr, self.positive), (0, True)), region=self.space)

    @cached_property
    def _limits(self) -> tuple[list[Box], Basic]:
        model, x = self.model, self.model.observation
        possible = for_each(reach(model, self.problem.ranges), x, self.sample).condition
        facts = self.space.facts.given(interior(possible))
        region = model.space & for_each(model.support, x, self.sample) if model.support_moves else model.space
        boxes = parameter_boxes(model, region, model.parameters, facts)
        rooms = [_room(box, model, self.sample, facts) for box in boxes]
        if len(set(rooms)) > 1:
            widened = [tuple(Limit(v, low, sp.Max(low, high)) for v, low, high in box) for box in boxes]
            boxes = [
                box if room is S.true else wide for box, wide, room in zip(boxes, widened, rooms, strict=True)
            ]
        return boxes, shortened(sp.And(possible, sp.Or(*rooms)), self.space.facts)


def _room(box: Box, model: Hypothesis, sample: Sequence[Symbol], facts: Facts) -> Basic:
    """The condition on the sample for limits that depend on it to enclose anything."""
    gaps = []
    for _, low, high in box:
        lows = low.args if isinstance(low, sp.Max) else [low]
        highs = high.args if isinstance(high, sp.Min) else [high]
        gaps += [at_most(a, b) for a in lows for b in highs]
    return facts.reduce(sp.And(*(gap for gap in gaps if gap.has(*sample) and not gap.has(*model.parameters))))


def bayes_factor(first: Marginal, second: Marginal, *, check: bool) -> Quantity:
    """B01, which is 0 where only m0 is 0, and infinite where only m1 is."""
    m0, m1 = first.where_positive(check=check), second.where_positive(check=check)
    both = m0.region & m1.region
    if both.is_empty:
        raise InputError("no sample is possible under both models, so the data decide without a Bayes factor")
    ratio = checked_tidy("B01", m0.expr / m1.expr, m0.arguments, both, check=check)
    if second.positive is S.true:
        expr = sp.Piecewise((ratio.expr, first.positive), (0, True))
    elif first.positive is S.true:
        expr = sp.Piecewise((ratio.expr, second.positive), (S.Infinity, True))
    else:
        expr = sp.Piecewise(
            (ratio.expr, first.positive & second.positive), (0, second.positive), (S.Infinity, True)
        )
    return replace(ratio, expr=expr, region=first.space)
