"""The intrinsic equations for nested models."""

from sympy import Expr

from symbolic_ibf.intrinsic.existence import Side, exceptions, is_almost_zero, undefined
from symbolic_ibf.intrinsic.results import Projection, ProjectionKind, Solution, Status
from symbolic_ibf.models import Problem
from symbolic_ibf.models.pieces import branches, substituted
from symbolic_ibf.numeric import Quantity


def solve_nested(
    problem: Problem, average: str, P0: Projection, P1: Projection, H1: Quantity, u: Expr
) -> Solution:
    """P1 is the inclusion and H0 is H1 on M0, so the second equation follows from the first, for any u."""
    M0, M1 = problem.models
    # If M0 only narrows the space, m0 is a part of the integral m1.
    narrowed = (M0.density, M0.prior, M0.parameters) == (M1.density, M1.prior, M1.parameters)
    narrowed = narrowed and all(value == p for p, value in problem.nesting.embedding.items())
    sides = [Side(H1, P1, problem.constants, zero_is_allowed=True, bounded=narrowed)]
    if failure := undefined(average, [P0], sides):
        return failure
    notes = list(exceptions([P0], sides))
    if P0.kind is ProjectionKind.UNSOLVED:
        if P0.in_doubt:
            return Solution(average, Status.UNSOLVED, "The projection P0 was not found, and may not exist.")
        if u.has(*problem.M0.parameters):
            return Solution(average, Status.UNSOLVED, "The projection P0 was not found, and this u needs it.")
        notes.append("P0 was not found. A constant u needs only that it exists, which numbers confirm.")
    if is_almost_zero(H1):
        notes.append(
            f"{H1.name} is 0 almost everywhere, so the only solution is 0, which cannot serve as a prior. "
            "The paper's assumptions, that intrinsic priors are positive and continuous, fail."
        )
    elif any(value == 0 for _, value in branches(H1.expr, H1.region.facts)):
        notes.append(
            f"{H1.name} is 0 on part of the space, and so is the prior. "
            "The paper's assumptions, that intrinsic priors are positive and continuous, fail there."
        )
    return Solution(
        average,
        Status.EXISTS,
        "The models are nested, so the second equation follows from the first, which gives pi1 for any u.",
        u=u,
        v=substituted(u, P0.point) * H1.expr,
        freedom="Any positive, continuous u gives a solution, provided that the marginals stay finite.",
        notes=tuple(notes),
    )
