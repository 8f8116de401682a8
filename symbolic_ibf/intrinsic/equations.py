"""The intrinsic equations v(s) = u(P0 s) H1(s) and u(t) = v(P1 t)/H0(t), for the relative priors u and v."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import mpmath
import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Check, CheckStatus, Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic.results import Projection, ProjectionKind, Solution, Status
from symbolic_ibf.models import Problem
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.pieces import branches, substituted
from symbolic_ibf.models.probing import Point, described, has_room, value_at
from symbolic_ibf.numeric import Quantity, exact_number, sample_points

DIGITS = 10
TOLERANCE = 1e-8
KINKS = (sp.Piecewise, sp.Min, sp.Max)
_METHOD = "both equations, with the priors put back"


@dataclass(frozen=True)
class Fault:
    """A quantity that is missing, 0 or infinite on a set that matters."""

    name: str
    sentence: str


@dataclass(frozen=True)
class Equations:
    problem: Problem
    average: str
    P0: Projection
    P1: Projection
    H1: Quantity
    H0: Quantity

    @cached_property
    def regions(self) -> tuple[Region, Region]:
        """Of t and of s, with the constants."""
        return (
            self.problem.M0.closed_space & self.problem.ranges,
            self.problem.M1.closed_space & self.problem.ranges,
        )

    def after_P0(self, expr: Expr) -> Expr:
        return substituted(expr, self.P0.point)

    def after_P1(self, expr: Expr) -> Expr:
        return substituted(expr, self.P1.point)

    def undefined(self, *, zero_is_allowed: bool) -> Solution | None:
        """Step 0: the equations cannot be written without both projections and a finite, positive H."""
        faults = [*self._projection_faults()] or [*self._limit_faults(zero_is_allowed)]
        if not faults:
            return None
        reason = " ".join(dict.fromkeys(fault.sentence for fault in faults))
        return Solution(self.average, Status.UNDEFINED, reason, tuple(dict.fromkeys(f.name for f in faults)))

    def exceptions(self) -> tuple[str, ...]:
        """Notes on failures too small to stop the solution."""
        notes = []
        for name, projection in (("P0", self.P0), ("P1", self.P1)):
            if projection.ties is not S.false:
                notes.append(
                    f"{name} is not unique at isolated points. The solution holds off them, and is continuous "
                    "across them only if u is the same at the points that tie."
                )
        for H in (self.H1, self.H0):
            if _degenerate(H.expr, H.region, zero_is_allowed=True) is not S.false:
                notes.append(f"{H.name} is infinite at isolated points, or for some values of the constants.")
        return tuple(notes)

    def check(self, u: Expr, v: Expr) -> Check:
        """Put u and v into both equations. Each quantity is evaluated by itself, at the projected point."""
        worst, count = mpmath.mpf(0), 0
        sides = (
            (self.problem.M1, self.regions[1], v, u, self.P0, self.H1.expr),
            (self.problem.M0, self.regions[0], u, v, self.P1, 1 / self.H0.expr),
        )
        for model, region, own, other, projection, factor in sides:
            symbols = [*model.parameters, *self.problem.constants]
            for point in sample_points(region, symbols, 2, seed=1):
                image = moved(projection.point, point)
                values = [value_at(own, point, DIGITS), value_at(factor, point, DIGITS)]
                values.append(None if image is None else value_at(other, point | image, DIGITS))
                if any(value is None or not mpmath.isfinite(value) or not value for value in values):
                    continue
                residual, count = abs(values[1] * values[2] / values[0] - 1), count + 1  # type: ignore[operator]
                if residual > TOLERANCE:
                    detail = f"the two sides differ by a relative {mpmath.nstr(residual, 3)}{described(point, symbols)}"
                    return Check(CheckStatus.FAILED, _METHOD, count, detail=detail)
                worst = max(worst, residual)
        if not count:
            return Check(CheckStatus.INCONCLUSIVE, _METHOD, detail="the priors could not be evaluated")
        return Check(CheckStatus.PASSED, _METHOD, count, min(DIGITS, int(-mpmath.log10(worst + 1e-99))))

    def _projection_faults(self) -> Iterator[Fault]:
        for name, projection in (("P0", self.P0), ("P1", self.P1)):
            if projection.kind in (ProjectionKind.MISSING, ProjectionKind.TIED):
                failure = "does not exist" if projection.kind is ProjectionKind.MISSING else "is not unique"
                sentence = f"The projection {name} {failure}, on more than isolated points."
                yield from (Fault(quantity.name, sentence) for quantity in projection.coordinates.values())

    def _limit_faults(self, zero_is_allowed: bool) -> Iterator[Fault]:
        sides = ((self.H0, self.P0, *self.regions), (self.H1, self.P1, *reversed(self.regions)))
        failure = "infinite" if zero_is_allowed else "0 or infinite"
        for H, projection, own, other in sides[::-1] if zero_is_allowed else sides:
            if self._fails_widely(H.expr, own, zero_is_allowed):
                yield Fault(
                    H.name, f"{H.name} is {failure} on a set of positive measure, or on a whole model."
                )
            elif projection.kind is not ProjectionKind.UNSOLVED and not zero_is_allowed:
                if self._fails_widely(substituted(H.expr, projection.point), other, zero_is_allowed):
                    yield Fault(
                        H.name, f"{H.name} is {failure} at a point to which a whole region is projected."
                    )

    def _fails_widely(self, H: Expr, region: Region, zero_is_allowed: bool) -> bool:
        """On positive measure, and not just for some values of the constants."""
        where = _degenerate(H, region, zero_is_allowed)
        if where is not S.false and (
            where is S.true or not where.free_symbols <= set(self.problem.constants)
        ):
            if has_room(where, region):
                return True
        if form_of(H) is not Form.NUMERIC or where is not S.false:
            return False
        return any(
            value_at(H, point, 4) == mpmath.inf for point in sample_points(region, sorted_symbols(H), 2)
        )


def moved(mapping: Mapping[Symbol, Expr], point: Point) -> Point | None:
    """The image of a point, as rational numbers, or None if it has none."""
    values = {}
    for symbol, expr in mapping.items():
        exact = expr.xreplace(point) if form_of(expr) is Form.CLOSED else expr
        value = exact if exact.is_Rational else value_at(expr, point, DIGITS + 4)
        if value is None or not (exact.is_Rational or mpmath.isfinite(value)):
            return None
        values[symbol] = exact if exact.is_Rational else exact_number(mpmath.nstr(value, DIGITS + 4))
    return values


def _degenerate(H: Expr, region: Region, zero_is_allowed: bool) -> Basic:
    pieces = branches(H, region.facts, KINKS if H.has(sp.Piecewise) else ())
    bad = [where for where, value in pieces if not is_finite(value) or (value == 0 and not zero_is_allowed)]
    return S.true if len(bad) == len(pieces) else sp.Or(*bad)


def solve_nested(equations: Equations, u: Expr) -> Solution:
    """P1 is the inclusion and H0 is H1 on M0, so the second equation follows from the first, for any u."""
    if undefined := equations.undefined(zero_is_allowed=True):
        return undefined
    average, notes = equations.average, list(equations.exceptions())
    if equations.P0.kind is ProjectionKind.UNSOLVED:
        if u.has(*equations.problem.M0.parameters):
            return Solution(average, Status.UNSOLVED, "The projection P0 was not found, and this u needs it.")
        notes.append(
            "The projection P0 was not found. A constant u needs only that it exists, which is assumed."
        )
    pieces = branches(equations.H1.expr, equations.regions[1].facts)
    if any(value == 0 for _, value in pieces):
        notes.append(
            f"{equations.H1.name} is 0 on part of the space, and so is the prior. "
            "The assumption that intrinsic priors are positive and continuous fails there."
        )
    return Solution(
        average,
        Status.EXISTS,
        "The models are nested, so the second equation follows from the first, which gives pi1 for any u.",
        u=u,
        v=equations.after_P0(u) * equations.H1.expr,
        freedom="Any positive, continuous u gives a solution, provided that the marginals stay finite.",
        notes=tuple(notes),
    )
