"""One side of a claim: worked out by the engine where it can be, and evaluated."""

from dataclasses import dataclass
from functools import lru_cache

import mpmath
import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.checking.readings import fast_readings
from symbolic_ibf.claims.findings import Point
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import CheckStatus, Form, form_of
from symbolic_ibf.core.symbols import Limit
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.models.pieces import bound_apart, substituted
from symbolic_ibf.models.probing import value_at
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.numeric.growth import GAMMAS
from symbolic_ibf.numeric.landmarks import depth, nested
from symbolic_ibf.numeric.precise.values import Mpf

_DIGITS = ((60,), (25, 8), (8,))
"""The precisions to try in turn, by the number of integrals, sums and roots that lie one inside another."""
_SECOND_OPINION_DIGITS = 8
_DIGITS_TO_SEE_DIVERGENCE = 3
_LARGEST_EXACT_POWER = 2000
_INNER_POINTS = 8
_WELL_CONDITIONED = 1e-4
_LARGEST_PLAIN_ARGUMENT = 100
_ELEMENTARY = (sp.exp, sp.log, sp.Abs, sp.sign, sp.Piecewise, sp.sin, sp.cos, sp.tan, sp.atan, sp.floor)
UNCONFIRMED = sp.Dummy("derived", real=True)
"""Stands for a derived quantity that has no definition to evaluate."""


@dataclass(frozen=True)
class Side:
    stated: Expr
    worked: Expr
    """With each integral and sum in closed form, if the engine found one and it passed its check."""
    defined: Expr | None = None
    """If it holds quantities that were derived, with their definitions in their place."""

    @classmethod
    def of(cls, formula: Expr, region: Region, defined: Expr | None = None) -> "Side":
        return cls(formula, _worked(formula, region), defined)

    def at(self, point: Point, digits: int) -> Mpf | None:
        return value(self.worked, point, digits)

    def as_stated_at(self, point: Point) -> Mpf | None:
        """A second opinion, which owes nothing to the engine."""
        return value(self.stated, point, _SECOND_OPINION_DIGITS)

    def is_in_doubt(self, point: Point, found: Mpf) -> bool:
        """Whether it has no value, and that may be the fault of a derivation or a quadrature."""
        if not mpmath.isnan(found) or self.stated is sp.nan:
            return False
        source = self.stated if self.defined is None else self.defined
        if not source.free_symbols <= set(point):
            return True
        second = value(source, point, _DIGITS_TO_SEE_DIVERGENCE)
        if second is None or mpmath.isfinite(second):
            return True
        totals = [total for total in source.atoms(sp.Integral, sp.Sum) if total.free_symbols <= set(point)]
        return self.worked == self.stated and not all(_is_accounted_for(total, point) for total in totals)


def _is_accounted_for(total: Expr, point: Point) -> bool:
    """It has a value, or else diverges absolutely, or its integrand has none on some part of its range."""
    found = value(total, point, _DIGITS_TO_SEE_DIVERGENCE)
    if found is not None and not mpmath.isnan(found):
        return True
    absolute = nested(total.func, sp.Abs(total.function, evaluate=False), total.limits)
    if value(absolute, point, _DIGITS_TO_SEE_DIVERGENCE) == mpmath.inf:
        return True
    total = substituted(total, point)
    ends = [(x, *pair) for x, *both in total.limits for pair in zip((">=", "<="), both, strict=True)]
    inside = Region(sp.And(*(relation(x, side, end) for x, side, end in ends if not end.is_infinite)))
    values = (value(total.function, p, 3) for p in sample_points(inside, total.variables, _INNER_POINTS))
    return any(v is not None and mpmath.isnan(v) for v in values)


def affordable_digits(*formulas: Expr) -> tuple[int, ...]:
    return _DIGITS[min(max(map(depth, formulas)), len(_DIGITS) - 1)]


def value(formula: Expr, point: Point, digits: int) -> Mpf | None:
    """None if it could not be computed."""
    return _value(formula, tuple(item for item in point.items() if formula.has(item[0])), digits)


def special_functions(formula: Expr) -> list[Expr]:
    return [call for call in formula.atoms(sp.Function) if not isinstance(call, _ELEMENTARY)]


def is_affordable(formula: Expr, point: Point) -> bool:
    """Far out, special functions cancel to thousands of digits, and a single value takes minutes."""
    special = special_functions(formula)
    if depth(formula) or not special or not formula.free_symbols:
        return True
    is_plain = all(abs(point[s]) < _LARGEST_PLAIN_ARGUMENT for s in sp.Tuple(*special).free_symbols)
    if formula.has(sp.hyper):  # slow in doubles too
        return is_plain
    (reading,) = fast_readings(formula, [dict(point)], _WELL_CONDITIONED)
    if not mpmath.isfinite(reading.value):
        return is_plain
    return bool(reading.error <= _WELL_CONDITIONED * abs(reading.value))


def exactly(formula: Expr, point: Point) -> Expr | None:
    """With the point put in; None if that would take a huge power or factorial."""
    sizes = [power.exp for power in formula.atoms(sp.Pow, sp.exp)]
    sizes += [size for call in formula.atoms(sp.Function) if _counts(call) for size in call.args]
    values = (value(size, point, 3) for size in sizes if size.free_symbols <= set(point))
    is_cheap = all(v is not None and abs(v) <= _LARGEST_EXACT_POWER for v in values)
    return substituted(formula, point) if is_cheap else None


def _counts(call: Expr) -> bool:
    """Whether SymPy works it out step by step for whole arguments."""
    special = (sp.loggamma, sp.polygamma, sp.harmonic, sp.lowergamma, sp.uppergamma, sp.zeta, sp.expint)
    return isinstance(call, (*GAMMAS, *special))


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
