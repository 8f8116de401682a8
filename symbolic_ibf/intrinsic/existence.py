"""The intrinsic equations can be written only with both projections and a finite H."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import mpmath
import sympy as sp
from sympy import Basic, S, Symbol

from symbolic_ibf.core.steps import Form
from symbolic_ibf.intrinsic.results import Projection, ProjectionKind, Solution, Status
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.pieces import KINKS, branches, substituted
from symbolic_ibf.models.probing import Point, has_room, moved, value_at
from symbolic_ibf.numeric import Quantity, sample_points

_DIGITS = 4
_POINTS = 2


@dataclass(frozen=True)
class Side:
    """A model's H, and the projection onto that model, at whose values the equations need H."""

    H: Quantity
    projection: Projection
    constants: tuple[Symbol, ...]
    zero_is_allowed: bool = False
    bounded: bool = False
    """Whether B01 is known to be bounded, which spares evaluating H to see that it is finite."""

    @cached_property
    def degenerate(self) -> Basic:
        """Where the formula for H says that it is infinite, undefined, or 0 if that is not allowed."""
        pieces = branches(self.H.expr, self.H.region.facts)
        bad = [where for where, H in pieces if not is_finite(H) or (H == 0 and not self.zero_is_allowed)]
        return S.true if len(bad) == len(pieces) else sp.Or(*bad)

    def faults(self) -> Iterator[str]:
        name, failure = self.H.name, "infinite" if self.zero_is_allowed else "0 or infinite"
        if self.bounded and self.zero_is_allowed:
            return
        if self._fails_widely():
            yield f"{name} is {failure} on more than isolated points, or on a whole model."
        elif self._fails_at_images():
            yield f"{name} is {failure} at the projections of a whole region."

    def _matters(self, where: Basic) -> bool:
        """A failure for some values of the constants alone leaves the solution for the others."""
        return where is S.true or not where.free_symbols <= set(self.constants)

    def _fails_at(self, point: Point) -> bool:
        value = value_at(self.H.expr, point, _DIGITS, self.H.region)
        return bool(value == mpmath.inf or (value == 0 and not self.zero_is_allowed))

    def _fails_widely(self) -> bool:
        if self.degenerate is not S.false:
            return self._matters(self.degenerate) and has_room(self.degenerate, self.H.region)
        H = self.H
        return H.form is Form.NUMERIC and any(
            map(self._fails_at, sample_points(H.region, H.arguments, _POINTS, suiting=[H.expr]))
        )

    def _fails_at_images(self) -> bool:
        if self.projection.kind is ProjectionKind.UNSOLVED:
            return False
        source, point = self.projection.source, self.projection.point
        if self.degenerate is S.false:
            starts = sample_points(
                source.valid, [*source.parameters, *self.constants], 1, suiting=[source.density]
            )
            images = [start | image for start in starts if (image := moved(point, start)) is not None]
            return any(map(self._fails_at, images))
        failures = (
            where & substituted(self.degenerate, dict(zip(point, values, strict=True)))
            for where, values in branches(sp.Tuple(*point.values()), source.valid.facts, KINKS)
            if is_finite(values)
        )
        return any(self._matters(where) and has_room(where, source.valid) for where in failures)


def is_almost_zero(quantity: Quantity) -> bool:
    """Whether it is 0 but for isolated points, such as the one law that has the support of M0."""
    pieces = branches(quantity.expr, quantity.region.facts) if quantity.expr.has(sp.Piecewise) else []
    others = [where for where, value in pieces if value != 0]
    return quantity.expr == 0 or (len(others) < len(pieces) and not has_room(sp.Or(*others), quantity.region))


def undefined(average: str, projections: Sequence[Projection], sides: Sequence[Side]) -> Solution | None:
    """The verdict if something is missing on more than isolated points, naming what it is."""
    reasons, names = [], list[str]()
    for projection in projections:
        if projection.kind in (ProjectionKind.MISSING, ProjectionKind.TIED):
            failure = "does not exist" if projection.kind is ProjectionKind.MISSING else "is not unique"
            reasons.append(
                f"The projection onto {projection.onto.name} {failure}, on more than isolated points."
            )
            names += [quantity.name for quantity in projection.coordinates.values()]
    for side in () if reasons else sides:
        for fault in side.faults():
            reasons.append(fault)
            names.append(side.H.name)
    return Solution(average, Status.UNDEFINED, " ".join(reasons), tuple(names)) if reasons else None


def exceptions(projections: Sequence[Projection], sides: Sequence[Side]) -> tuple[str, ...]:
    """Notes on failures too small to stop the solution."""
    ties = [
        f"The projection onto {projection.onto.name} is not unique at isolated points. The solution holds "
        "off them, and is continuous across them only if u or v is the same at the points that tie."
        for projection in projections
        if projection.ties is not S.false
    ]
    poles = [
        f"{side.H.name} is degenerate at isolated points, or for some values of the constants."
        for side in sides
        if side.degenerate is not S.false
    ]
    return (*ties, *poles)
