"""A derivation as a value: forms, steps and checks, with no presentation in them."""

from dataclasses import dataclass
from enum import StrEnum

from sympy import Basic, Expr, Integral, S, Sum

from symbolic_ibf.core.functions import Root


class Form(StrEnum):
    CLOSED = "closed"
    NUMERIC = "numeric"
    INFINITE = "infinite"
    UNDEFINED = "undefined"


def form_of(expr: Expr) -> Form:
    """A closed or numeric formula may still be infinite or undefined on some of its pieces."""
    if expr is S.NaN:
        return Form.UNDEFINED
    if expr in (S.Infinity, S.NegativeInfinity):
        return Form.INFINITE
    return Form.NUMERIC if expr.has(Integral, Sum, Root) else Form.CLOSED


@dataclass(frozen=True)
class Step:
    """One move, `before = after`. The children work out what `after` leaves unevaluated."""

    rule: str
    """A noun phrase that completes "By ...", such as "the gamma integral"."""
    before: Basic
    after: Basic
    conditions: tuple[Basic, ...] = ()
    substitutions: tuple[tuple[Expr, Expr], ...] = ()
    """Pairs (left, right), read as "with left = right"."""
    children: tuple["Step", ...] = ()
    value: Basic | None = None
    """What `before` comes to once the children are worked out."""


@dataclass(frozen=True)
class Outcome:
    """What the engine found: a closed form, a reduced integral or sum, or an infinity."""

    value: Expr
    steps: tuple[Step, ...] = ()

    @property
    def form(self) -> Form:
        return form_of(self.value)


class CheckStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Check:
    """How a formula fared against numerical work from the definitions."""

    status: CheckStatus
    method: str
    """A noun phrase, such as "quadrature of the defining integral"."""
    points: int = 0
    digits: int = 0
    """The fewest significant digits of agreement over the points."""
    detail: str = ""
    """For a failure, the point and both values; otherwise why nothing could be concluded."""
