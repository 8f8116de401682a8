"""Tests that a typed density is one, and that a prior is not negative."""

import mpmath
from sympy import Expr, S

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.model import Hypothesis
from symbolic_ibf.models.probing import Point, described, interior, value_at
from symbolic_ibf.models.totals import definition, total
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.syntax import to_text

_POINTS_FOR_SIGN = 40
_POINTS_FOR_MASS = 6
_DIGITS_OF_MASS = 11
_NARROW = "; if that is outside the range meant, narrow it with `where`"


def validate(model: Hypothesis) -> None:
    if model.member is None:
        with located(f"{model.name}.{'pmf' if model.discrete else 'density'}"):
            require_nonnegative(model.density, model.valid & model.support)
            _require_mass_one(model)
    if isinstance(model.stated_prior, Expr):
        with located(f"{model.name}.prior"):
            require_nonnegative(model.stated_prior, model.valid)


def require_nonnegative(density: Expr, region: Region) -> None:
    if density == 0 or not is_finite(density):
        raise InputError(f"a density must be positive and finite, and this is {to_text(density)}")
    inside = Region(interior(region.condition))
    symbols = sorted_symbols(density)
    # A proof of sign holds only where the formula is real, so a few points are tried even then.
    for point in sample_points(
        inside, symbols, 4 if inside.facts.is_nonnegative(density) else _POINTS_FOR_SIGN
    ):
        value = value_at(density, point, 3)
        if value is not None and not value >= 0:
            fault = "negative" if value < 0 else "not a real number"
            raise InputError(f"it is {fault}{described(point, symbols)}{_NARROW if symbols else ''}")


def _require_mass_one(model: Hypothesis) -> None:
    mass = definition(model.density, model.boxes)
    symbols = sorted_symbols(mass)
    inside = Region(interior(model.valid.condition))
    for point in sample_points(inside, symbols, _POINTS_FOR_MASS if len(symbols) < 6 else 2):
        value = value_at(mass, point, _DIGITS_OF_MASS)
        if value is not None and not abs(value - 1) < 10.0 ** (1 - _DIGITS_OF_MASS):
            raise InputError(_wrong_mass(model, value, point))


def _wrong_mass(model: Hypothesis, value: mpmath.mpf, point: Point) -> str:
    verb = "sum" if model.discrete else "integrate"
    facts = model.valid.facts
    exact = tidy(total(model.density, model.boxes, facts).value, facts)
    if mpmath.isfinite(value) and form_of(exact) is Form.CLOSED and not is_zero(exact - S.One, facts):
        return f"it must {verb} to 1 over the support, but its mass is {to_text(exact)}"
    size = mpmath.nstr(value, 10) if mpmath.isfinite(value) else "infinite"
    place = described(point, sorted_symbols(definition(model.density, model.boxes)))
    return f"it must {verb} to 1 over the support, but its mass is {size}{place}{_NARROW if place else ''}"
