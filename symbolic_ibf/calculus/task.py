"""What a rule is given, and what it answers."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symbolic_ibf.calculus.algebra.normal import Normaliser, facts_inside
from symbolic_ibf.calculus.algebra.products import Product, factor, multiplied
from symbolic_ibf.calculus.shape import Shape, collected
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import negated, positivity
from symbolic_ibf.core.signs import ANY, NONZERO
from symbolic_ibf.core.symbols import Limit, fresh_symbol, symbols_of
from symbolic_ibf.core.trees import call, depends, parts_of, piecewise, power, substituted, times, total


class Task:
    """An integral, or a sum if its variables are integers, with its integrand in normal form."""

    def __init__(
        self,
        integrand: Expr,
        limits: Iterable[Limit],
        outside: Normaliser,
        inside: Normaliser | None = None,
        *,
        added: Expr = S.Zero,
        signs: int = ANY,
    ) -> None:
        self.written = integrand
        self._signs = signs
        self.added = added
        """A term that the move which led here has already found."""
        self.outside = outside
        self.limits = tuple(
            Limit(x, outside.argument(low), outside.argument(high)) for x, low, high in limits
        )
        self.variables = tuple(limit.variable for limit in self.limits)
        self.inside = inside or outside.under(facts_inside(outside.facts, self.limits))
        hyperbolic = [h for h in parts_of(integrand, HyperbolicFunction) if depends(h, self.variables)]
        if hyperbolic:
            integrand = substituted(integrand, {h: h.rewrite(sp.exp) for h in hyperbolic})
        self._integrand = integrand

    @cached_property
    def product(self) -> Product:
        return self.inside.product(self._integrand)

    @property
    def facts(self) -> Facts:
        return self.outside.facts

    @property
    def integrand(self) -> Expr:
        return self.product.expr

    @property
    def signs(self) -> int:
        """Of the integrand, with what was known of an earlier one that it is the integral of."""
        return self._signs & self.inside.facts.signs(self.integrand) & NONZERO

    @property
    def is_sum(self) -> bool:
        return bool(self.variables[0].is_integer)

    @property
    def is_whole_line(self) -> bool:
        return self.limits[0].low is S.NegativeInfinity and self.limits[0].high is S.Infinity

    @property
    def is_half_line(self) -> bool:
        return self.limits[0].low is S.Zero and self.limits[0].high is S.Infinity

    @property
    def is_box(self) -> bool:
        return not any(depends(end, self.variables) for limit in self.limits for end in limit[1:])

    @property
    def is_unbounded(self) -> bool:
        return self.limits[0].low is S.NegativeInfinity or self.limits[0].high is S.Infinity

    @property
    def parameters(self) -> frozenset[Symbol]:
        """The free symbols that do not just stand in a constant factor."""
        factors = [*self.shape.powers.items(), *self.shape.exponent.items()]
        return frozenset(s for pair in factors for part in pair for s in symbols_of(part)) - set(
            self.variables
        )

    @cached_property
    def signature(self) -> Hashable:
        """Equal for tasks that differ only by a constant factor and the names of their variables."""
        names = {x: sp.Symbol(f"#{i}") for i, x in enumerate(self.variables)}
        parts = (
            frozenset((substituted(k, names), v) for k, v in d.items())
            for d in (self.shape.powers, self.shape.exponent)
        )
        return *parts, substituted(sp.Tuple(*self.limits), names), self.facts.known

    @cached_property
    def expr(self) -> Expr:
        return total(self.integrand, self.limits)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.product, self.variables, self.inside)

    def fresh(self, *names: str, besides: Iterable[Symbol] = (), integer: bool = False) -> Symbol:
        """A variable whose name is used nowhere in the task, not even by an inner integral or a fact."""
        taken = self.expr.atoms(Symbol).union(besides, *(symbols_of(expr) for expr, _ in self.facts.known))
        return fresh_symbol([*names, "u", "v", "w", "z", "y"], taken, integer=integer)

    def of(self, integrand: Expr) -> "Task":
        """Another integrand over the same range."""
        return Task(integrand, self.limits, self.outside, self.inside)

    def without(self, *bases: Expr) -> Expr:
        """The integrand as it was written, less these powers of its shape."""
        return times(self.integrand, *(power(base, -self.shape.powers[base]) for base in bases))

    def over(self, integrand: Expr, *limits: Limit) -> "Task":
        return Task(integrand, limits, self.outside)

    def given(self, *conditions: Basic) -> "Task":
        return Task(self.written, self.limits, self.outside.under(self.facts.given(*conditions)))

    def by_sign(self, expr: Expr) -> "Move":
        """Cases by the sign of an expression, or rather of its first factor whose sign is not known."""
        factors = self.outside.product(expr).powers
        doubtful = next(base for base in factors if self.facts.signs(base) & NONZERO == NONZERO)
        return cases(self, positivity(doubtful))

    def at(self, point: Expr, expr: Expr) -> Expr:
        """An expression in the first variable at a point, or nan if that takes more than substitution."""
        return self.outside(substituted(expr, {self.variables[0]: point}))

    def collected(self, expr: Expr) -> dict[Expr, Expr]:
        return collected(expr, self.variables, self.inside)

    def changed(self, old: Mapping[Symbol, Expr], jacobian: Expr, *limits: Limit) -> "Task":
        """The task in new variables, given each old one in terms of them."""
        return self.over(times(substituted(self.integrand, old), jacobian), *limits)


class Role(Enum):
    """How the search treats a rule's moves."""

    FINAL = auto()
    """Always an advance: nothing else is tried."""
    REDUCING = auto()
    """Kept if it ends in a closed form, or in a smaller integral than any other move does."""
    CLOSING = auto()
    """Kept only if it ends in a closed form."""
    SPECULATIVE = auto()
    """Like CLOSING, but it makes the task larger first, so few such moves may follow one another."""


@dataclass(frozen=True)
class Move:
    """The task's value is `combine` of the values of `parts`.

    `combine` may instead answer with the next task, or decline with None.
    """

    combine: Callable[..., "Expr | Task | None"]
    parts: Sequence[Task] = ()
    positive: Sequence[Expr] = ()
    """The integrand has one sign, and the integral is finite just when these are all positive."""
    substitutions: Sequence[tuple[Expr, Expr]] = ()
    shown: Expr | None = None
    """The right side for a reader, if `combine` cannot take unevaluated integrals."""
    premises: Sequence[Basic] = ()
    """The condition under which each part is taken, if the parts are cases."""
    name: str = ""
    """In place of the rule's name."""
    plain_parts: bool = False
    """The parts are only a means, and not worth speculative moves."""


@dataclass(frozen=True)
class Rule:
    name: str
    """Completes the sentence "By ..."."""
    moves: Callable[[Task], Iterator[Move]]
    role: Role = Role.FINAL


def result(value: Expr, *positive: Expr) -> Move:
    return Move(lambda: value, positive=positive)


def becomes(task: Task, *substitutions: tuple[Expr, Expr]) -> Move:
    return Move(lambda value: value, [task], substitutions=substitutions)


def cases(task: Task, question: Relational) -> Move:
    """The task under a condition on its free symbols, and under the opposite."""
    return Move(
        lambda yes, no: piecewise((yes, question), (no, S.true)),
        [task.given(question), task.given(negated(question))],
        name="taking cases",
        premises=(question, negated(question)),
    )


def exponential(exponent: Expr) -> Expr:
    return call(sp.exp, exponent)


def varying(product: Product, variables: Collection[Symbol]) -> Product:
    """The factors that depend on the variables."""
    return multiplied(
        factor(base, e)
        for base, e in product.powers.items()
        if depends(base, variables) or depends(e, variables)
    )
