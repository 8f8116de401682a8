"""The intrinsic equations v(s) = u(P0 s) H1(s) and u(t) = v(P1 t)/H0(t), for the relative priors u and v."""

from dataclasses import dataclass, replace

import mpmath
from sympy import Expr

from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Check, CheckStatus
from symbolic_ibf.intrinsic.results import Projection
from symbolic_ibf.models import Problem
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.models.probing import Point, described, moved, value_at
from symbolic_ibf.numeric import Quantity, sample_points

DIGITS = 10
TOLERANCE = 1e-8
_POINTS = 2
_METHOD = "both equations, with the priors put back"


@dataclass(frozen=True)
class Equations:
    problem: Problem
    average: str
    P0: Projection
    P1: Projection
    H1: Quantity
    H0: Quantity

    def v(self, u: Expr) -> Expr:
        """What the first equation makes of u."""
        return substituted(u, self.P0.point) * self.H1.expr

    def exchanged(self) -> "Equations":
        """The same equations with the models in each other's place, so that u and v change places too."""
        H1, H0 = (replace(H, expr=1 / H.expr) for H in (self.H0, self.H1))
        return Equations(self.problem, self.average, self.P1, self.P0, H1, H0)

    def check(self, u: Expr, v: Expr) -> Check:
        """Put u and v into both equations. Each quantity is evaluated by itself, at the projected point."""
        residuals = []
        sides = (self.H1, v, self.H0, u, self.P0, 1), (self.H0, u, self.H1, v, self.P1, -1)
        for H, own, opposite, other, projection, power in sides:
            for point in sample_points(H.region, H.arguments, _POINTS, seed=1, suiting=[H.expr]):
                image = moved(projection.point, point)
                if image is None:
                    continue
                here = positive_values(H.region, (own, point), (H.expr, point))
                there = here and positive_values(opposite.region, (other, point | image))
                if here and there:
                    residuals.append(abs(here[1] ** power * there[0] / here[0] - 1))
                    if residuals[-1] > TOLERANCE:
                        gap = f"the sides differ by a relative {mpmath.nstr(residuals[-1], 3)}"
                        detail = gap + described(point, H.arguments)
                        return Check(CheckStatus.FAILED, _METHOD, len(residuals), detail=detail)
        if not residuals:
            return Check(CheckStatus.INCONCLUSIVE, _METHOD, detail="the priors could not be evaluated")
        digits = int(-mpmath.log10(max(*residuals, 10.0**-DIGITS)))
        return Check(CheckStatus.PASSED, _METHOD, len(residuals), digits)


def positive_values(region: Region, *pairs: tuple[Expr, Point]) -> list[mpmath.mpf] | None:
    """Each formula at its point of the region, unless one of them is not a positive number."""
    values = []
    for expr, point in pairs:
        value = value_at(expr, point, DIGITS + 1, region)
        if value is None or not 0 < value < mpmath.inf:
            return None
        values.append(value)
    return values
