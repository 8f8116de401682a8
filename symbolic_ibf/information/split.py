"""The tested and the common parameters, from how the smaller model sits in the larger."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models import Hypothesis, Problem, Relation
from symbolic_ibf.models.nesting import Nesting


class NoSplitError(ValueError):
    """The smaller model does not fix any parameter of the larger. The message is a clause that says why."""

    @property
    def note(self) -> str:
        return (
            f"There are no tested parameters, and so no effective sample sizes, BIC_TESS or PBIC, as {self}."
        )


@dataclass(frozen=True)
class Contrast:
    """A tested parameter, less whatever function of the common ones the smaller model makes it."""

    parameter: Symbol
    expr: Expr
    null: Expr


@dataclass(frozen=True)
class Split:
    smaller: Hypothesis
    larger: Hypothesis
    tested: tuple[Contrast, ...]
    common: Mapping[Symbol, Expr]
    """The larger model's other parameters, each as a function of the smaller model's."""
    null_on_boundary: bool

    @property
    def axes(self) -> sp.Matrix:
        """The change in the parameters for a unit of each contrast, and then of each common parameter."""
        parameters = self.larger.parameters
        order = [*(contrast.parameter for contrast in self.tested), *self.common]
        axes = sp.zeros(len(parameters))
        for column, parameter in enumerate(order):
            axes[parameters.index(parameter), column] = 1
        for contrast in self.tested:
            for parameter in contrast.expr.free_symbols & set(self.common):
                axes[parameters.index(contrast.parameter), order.index(parameter)] = -contrast.expr.diff(
                    parameter
                )
        return axes

    @property
    def is_renamed(self) -> bool:
        """Whether the smaller model is written in other parameters than the common ones."""
        return not all(image.is_Symbol for image in self.common.values())


def find_split(problem: Problem, on_data: Nesting | None = None) -> Split:
    nesting = on_data or problem.nesting
    relation, embedding = nesting.relation, nesting.embedding
    if relation is Relation.NON_NESTED:
        raise NoSplitError("the models are not nested")
    smaller, larger = (problem.M1, problem.M0) if relation is Relation.REVERSED else problem.models
    if len(smaller.parameters) >= len(larger.parameters) or set(embedding) != set(larger.parameters):
        raise NoSplitError(f"{smaller.name} restricts the range of {larger.name}'s parameters but fixes none")
    common = _common(larger.parameters, smaller.parameters, embedding)
    tested = tuple(
        _contrast(parameter, embedding[parameter], common, smaller.parameters)
        for parameter in larger.parameters
        if parameter not in common
    )
    for contrast in tested:
        free = sp.Dummy(real=True)
        if not larger.density.xreplace({**embedding, contrast.parameter: free}).has(free):
            raise NoSplitError(
                f"{contrast.parameter} has no effect under {smaller.name}, and so no null value"
            )
    return Split(smaller, larger, tested, common, _touches_boundary(smaller, larger, embedding))


def _common(
    parameters: tuple[Symbol, ...], own: tuple[Symbol, ...], embedding: Mapping[Symbol, Expr]
) -> dict[Symbol, Expr]:
    """As many parameters as the smaller model has, the plainest first, which together determine its own."""
    chosen: list[Symbol] = []
    for parameter in sorted(parameters, key=lambda p: (embedding[p] != p, sp.count_ops(embedding[p]))):
        images = [embedding[p] for p in (*chosen, parameter)]
        if all(image.is_Symbol for image in images):
            is_new = images[-1] in own and images[-1] not in images[:-1]
        else:
            is_new = images[-1].has(*own) and sp.Matrix(images).jacobian(own).rank() == len(images)
        chosen += [parameter] if is_new else []
    if len(chosen) < len(own):
        raise NoSplitError("the parameters of the smaller model are not all identified")
    return {parameter: embedding[parameter] for parameter in parameters if parameter in chosen}


def _contrast(
    parameter: Symbol, image: Expr, common: Mapping[Symbol, Expr], own: tuple[Symbol, ...]
) -> Contrast:
    null, moving = image.as_independent(*own, as_Add=True) if own else (image, S.Zero)
    if moving == 0:
        return Contrast(parameter, parameter, null)
    inverse = {value: name for name, value in common.items() if value.is_Symbol}
    if any(symbol in own and symbol not in inverse for symbol in sorted_symbols(moving)):
        apart = {name: sp.Dummy(real=True) for name in common}
        solutions = sp.solve([apart[name] - value for name, value in common.items()], own, dict=True)
        if len(solutions) != 1:
            raise NoSplitError(f"the null value of {parameter} could not be written in the common parameters")
        back = {dummy: name for name, dummy in apart.items()}
        inverse = {symbol: value.xreplace(back) for symbol, value in solutions[0].items()}
    return Contrast(parameter, parameter - moving.xreplace(inverse), null)


def _touches_boundary(smaller: Hypothesis, larger: Hypothesis, embedding: Mapping[Symbol, Expr]) -> bool:
    edges = larger.space.condition.atoms(sp.core.relational.Relational)
    gaps = [(edge.lhs - edge.rhs).xreplace(dict(embedding)) for edge in edges if not isinstance(edge, sp.Ne)]
    return any(smaller.facts.holds(sp.Eq(gap, 0, evaluate=False)) for gap in gaps)
