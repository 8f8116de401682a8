"""One side of a claim: worked out by the engine where it can be, and evaluated."""

from dataclasses import dataclass
from functools import lru_cache

import mpmath
import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.checking.readings import fast_readings
from symbolic_ibf.claims.findings import Point
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import CheckStatus, Form, form_of
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.models.pieces import bound_apart
from symbolic_ibf.models.probing import value_at
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.values import Mpf

_DIGITS = ((60,), (25, 8), (8,))
"""The precisions to try in turn, by the number of integrals, sums and roots that lie one inside another."""
_SECOND_OPINION_DIGITS = 8
_DIGITS_TO_SEE_DIVERGENCE = 3


@dataclass(frozen=True)
class Side:
    stated: Expr
    worked: Expr
    """With each integral and sum in closed form, if the engine found one and it passed its check."""

    @classmethod
    def of(cls, formula: Expr, region: Region) -> "Side":
        return cls(formula, _worked(formula, region))

    def at(self, point: Point, digits: int) -> Mpf | None:
        return value(self.worked, point, digits)

    def as_stated_at(self, point: Point) -> Mpf | None:
        """A second opinion, which owes nothing to the engine."""
        return value(self.stated, point, _SECOND_OPINION_DIGITS)


def affordable_digits(*formulas: Expr) -> tuple[int, ...]:
    return _DIGITS[min(max(map(depth, formulas)), len(_DIGITS) - 1)]


def value(formula: Expr, point: Point, digits: int) -> Mpf | None:
    """None if it could not be computed."""
    return _value(formula, tuple(item for item in point.items() if formula.has(item[0])), digits)


@lru_cache(maxsize=4096)
def _value(formula: Expr, point: tuple[tuple[Symbol, Expr], ...], digits: int) -> Mpf | None:
    if depth(formula) < 2:
        return value_at(formula, dict(point), digits)
    # Nested integrals get double precision or nothing: mpmath would take minutes for each point.
    tolerance = max(10.0**-digits, 1e-13)
    (reading,) = fast_readings(formula, [dict(point)], tolerance / 4)
    if mpmath.isfinite(reading.value):
        return reading.value if reading.error <= mpmath.mpf(10) ** -digits * abs(reading.value) else None
    rough = value_at(formula, dict(point), _DIGITS_TO_SEE_DIVERGENCE) if mpmath.isinf(reading.value) else None
    return rough if rough == reading.value else None


def _worked(formula: Basic, region: Region) -> Basic:
    if isinstance(formula, (sp.Integral, sp.Sum)):
        return _closed_form(formula, region)
    if not formula.has(sp.Integral, sp.Sum) or hasattr(formula, "bound_symbols"):
        return formula
    return formula.func(*(_worked(part, region) for part in formula.args))


@lru_cache(maxsize=256)
def _closed_form(total: Expr, region: Region) -> Expr:
    if set(total.variables) & total.free_symbols:
        return total
    # A condition on a free symbol says nothing of a variable of integration that has the same name.
    total = bound_apart(total, region.condition.free_symbols)
    limits = tuple(Limit(*limit) for limit in total.limits)
    found = Total(total.function, [limits], region)
    is_closed = form_of(found.outcome.value) is not Form.NUMERIC
    return found.outcome.value if is_closed and found.check.status is CheckStatus.PASSED else total
