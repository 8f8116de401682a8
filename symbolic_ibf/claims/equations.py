"""Claims about the intrinsic equations: that they can be solved, and that two given priors solve them."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr

from symbolic_ibf.claims.equality import Comparison
from symbolic_ibf.claims.findings import Basis, Finding, undecided
from symbolic_ibf.claims.scope import ProblemScope
from symbolic_ibf.claims.sides import UNCONFIRMED, Side
from symbolic_ibf.claims.statements import Priors, Solvability, Verdict
from symbolic_ibf.core.errors import InputError, NumericalError, located
from symbolic_ibf.core.inert import inert
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.intrinsic.results import ProjectionKind, Status
from symbolic_ibf.models.pieces import substituted


def judge_solvability(claim: Solvability, scope: ProblemScope) -> Finding:
    solution = scope.deriver.solution(scope.claim.average)
    if solution.status is Status.UNSOLVED:
        return undecided("the equations were neither solved nor shown to have no solution")
    is_right = (solution.status is Status.EXISTS) == claim.solvable
    return Finding(Verdict.TRUE if is_right else Verdict.FALSE, Basis.DERIVATION, solution=solution)


def bound_priors(claim: Priors, scope: ProblemScope) -> list[tuple[Expr, Region]]:
    """Each prior with the region of its model's parameters."""
    found = []
    for key, prior, model in zip(("pi0", "pi1"), (claim.pi0, claim.pi1), scope.problem.models, strict=True):
        with located(key):
            (formula,), region = ProblemScope(replace(scope.claim, under=model.name), scope.deriver).bind(
                prior
            )
            allowed = (*model.parameters, *scope.constants, symbol("u"))
            if strays := [s.name for s in sorted_symbols(formula) if s not in allowed]:
                raise InputError(f"{strays[0]} is not a parameter of {model.name}")
        found.append((formula, region))
    return found


def equations(claim: Priors, scope: ProblemScope) -> Iterator[tuple[str, Comparison]]:
    """For each prior, what its equation asks it to be given the other prior, beside what it is."""
    (pi0, null), (pi1, alternative) = bound_priors(claim, scope)
    M0, M1 = scope.problem.models

    def projected(name: str, relative: Expr) -> Expr:
        projection = scope.deriver.projection(name)
        if projection.kind is ProjectionKind.UNSOLVED and relative.has(*projection.onto.parameters):
            raise NumericalError(f"the projection {name} was not found")
        return substituted(relative, projection.point)

    wanted = M1.prior * projected("P0", pi0 / M0.prior) * inert(scope.quantity("H1").expr)
    yield "pi1", _compared(wanted, pi1, alternative)
    # Between nested models the second equation is the first, restricted to the null.
    if not scope.problem.nesting.nested:
        wanted = M0.prior * projected("P1", pi1 / M1.prior) / inert(scope.quantity("H0").expr)
        yield "pi0", _compared(wanted, pi0, null)


def _compared(wanted: Expr, prior: Expr, region: Region) -> Comparison:
    return Comparison(Side.of(wanted, region, UNCONFIRMED), Side.of(prior, region), region)
