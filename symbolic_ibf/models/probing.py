"""Questions about formulas that algebra leaves open, answered at seeded points of a region."""

from collections.abc import Mapping, Sequence

import mpmath
import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import evaluate, exact_number, holds, sample_points
from symbolic_ibf.numeric.evaluation import EVERYWHERE

Point = dict[Symbol, Expr]

_DIGITS_OF_AN_IMAGE = 12
_POINTS_FOR_EQUALITY = 4
_POINTS_FOR_A_CONDITION = 12


def value_at(expr: Expr, point: Point, digits: int = 8, region: Region = EVERYWHERE) -> mpmath.mpf | None:
    """None if it cannot be computed. A limit is taken from within the region."""
    try:
        return evaluate(expr, point, digits, region)
    except NumericalError:
        return None


def moved(mapping: Mapping[Symbol, Expr], point: Point) -> Point | None:
    """The image of a point, in rational numbers, or None if it has none."""
    image = {}
    for symbol, expr in mapping.items():
        image[symbol] = expr.xreplace(point) if form_of(expr) is Form.CLOSED else expr
        if not image[symbol].is_Rational:
            value = value_at(expr, point, _DIGITS_OF_AN_IMAGE)
            if value is None or not mpmath.isfinite(value):
                return None
            image[symbol] = exact_number(mpmath.nstr(value, _DIGITS_OF_AN_IMAGE))
    return image


def agree(left: Expr, right: Expr, region: Region) -> bool:
    """Whether two formulas have the same values: to 25 digits if both are closed, else to 8."""
    if left == right:
        return True
    points = sample_points(region, sorted_symbols(left, right), _POINTS_FOR_EQUALITY, suiting=[left, right])
    if Form.NUMERIC not in (form_of(left), form_of(right)):
        return bool(points) and all(_agree_at(left, right, point, 25) for point in points)
    # Most formulas differ, which a rough value shows at a small part of the cost.
    tests = [(point, 2) for point in points[:1]] + [(point, 8) for point in points]
    return bool(points) and all(_agree_at(left, right, *test) for test in tests)


def _agree_at(left: Expr, right: Expr, point: Point, digits: int) -> bool:
    a, b = value_at(left, point, digits + 2), value_at(right, point, digits + 2)
    if a is None or b is None:
        return False
    return bool(a == b or abs(a - b) <= 10.0**-digits * (min(abs(a), abs(b)) or 1))


def counterexample(condition: Basic, region: Region) -> Point | None:
    """A point of the region at which the condition is false, if one is found."""
    if all(region.facts.given(*cell).holds(condition) for cell in region.cells):
        return None
    symbols = sorted_symbols(condition)
    if form_of(condition) is Form.NUMERIC:
        tried = sample_points(region, symbols, 2)
    elif all(part.lhs.is_polynomial() and part.rhs.is_polynomial() for part in condition.atoms(Relational)):
        tried = sample_points(region & Region(negation(condition)), symbols, 1)
    else:
        tried = sample_points(region, symbols, _POINTS_FOR_A_CONDITION)
    return next((point for point in tried if not holds(condition, point)), None)


def holds_throughout(condition: Basic, region: Region) -> bool:
    return all(counterexample(part, region) is None for part in sp.And.make_args(condition))


def has_room(condition: Basic, region: Region) -> bool:
    """Whether the condition holds on a part of the region that has positive measure."""
    room = Region(interior(condition)) & Region(interior(region.condition))
    return not room.is_empty and bool(sample_points(room, (), 1))


def at_most(left: Expr, right: Expr) -> Basic:
    """`left <= right`, where either may be infinite, and with a number on the right."""
    if left is S.NegativeInfinity or right is S.Infinity:
        return S.true
    if left is S.Infinity or right is S.NegativeInfinity:
        return S.false
    return relation(right, ">=", left) if left.is_number else relation(left, "<=", right)


def negation(condition: Basic) -> Basic:
    return sp.to_nnf(sp.Not(condition), simplify=False)


def interior(condition: Basic) -> Basic:
    """Without its boundary, which has probability 0 unless only whole numbers are compared."""
    condition = sp.to_nnf(condition, simplify=False)
    weak = [r for r in condition.atoms(sp.Le, sp.Ge, sp.Eq) if not all(s.is_integer for s in r.free_symbols)]
    strict = {r: S.false if r.rel_op == "==" else relation(r.lhs, r.rel_op[0], r.rhs) for r in weak}
    return sp.sympify(condition.xreplace(strict))


def described(point: Point, symbols: Sequence[Symbol]) -> str:
    """For a message: " at a = 0.5, b = 2", or nothing."""
    values = ", ".join(f"{s.name} = {float(point[s]):.4g}" for s in symbols)
    return f" at {values}" if values else ""
