"""Whether an intrinsic prior is proper, its mass, and its name."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic.checked import Total, checked_tidy
from symbolic_ibf.intrinsic.existence import is_almost_zero
from symbolic_ibf.intrinsic.marginals import parameter_boxes
from symbolic_ibf.intrinsic.results import NamedLaw, Propriety
from symbolic_ibf.models import Law, Problem, Relation
from symbolic_ibf.models.equations import UnsolvedError, is_finite, solutions
from symbolic_ibf.models.naming import recognise
from symbolic_ibf.models.nesting import renamed_apart
from symbolic_ibf.models.pieces import branches, substituted
from symbolic_ibf.models.probing import value_at
from symbolic_ibf.numeric import Quantity, sample_points
from symbolic_ibf.numeric.landmarks import depth

_DIGITS = 4
_FUBINI = "Integrating H1 against the starting prior gives the integral of m0, so this is the mass of pi0."


def find_propriety(
    problem: Problem, average: str, pi0: Quantity, pi1: Quantity, *, check: bool
) -> Propriety | None:
    """Of pi1, or of its conditional part if M0 fixes some parameters of M1 and leaves the others free."""
    model = problem.M1
    if not model.parameters or is_almost_zero(pi1):
        return None
    given, density = _common(problem, pi0.expr), pi1.expr
    if given:
        quotient = pi1.expr / given.pi0
        density = checked_tidy("density", quotient, pi1.arguments, pi1.region, check=check).expr
    held = given.parameters if given else ()
    over = tuple(p for p in model.parameters if p not in held)
    inner, outer = sp.sift(sp.And.make_args(model.space.condition), lambda c: c.has(*over), binary=True)
    region = Region(sp.And(*outer)) & problem.ranges
    wanted = Total(density, parameter_boxes(model, model.space, over, region.facts), region)
    bound = None if given else _mass_of_pi0(problem, pi0, check)
    name, arguments = f"mass.{average}", (*held, *problem.constants)
    if bound and average == "arithmetic":
        mass = replace(bound, name=name, steps=(), notes=(*bound.notes, _FUBINI))
    elif _is_promising(density, over, average) and wanted.outcome.form is not Form.NUMERIC:
        mass = wanted.quantity(name, arguments, check=check)
    else:
        mass = Quantity(name, wanted.definition, arguments, region)
    proper = mass.expr != 0 and (True if bound and _is_finite(bound) else _is_finite(mass))
    law = (
        _name(Law(over[0], density / mass.expr, Region(sp.And(*inner)), region))
        if proper and len(over) == 1
        else None
    )
    return Propriety(over, held, density, proper, mass, law)


class _Common(NamedTuple):
    parameters: tuple[Symbol, ...]
    """Those of M1 that stay free in M0."""
    pi0: Expr
    """As a density in them."""


def _common(problem: Problem, pi0: Expr) -> _Common | None:
    embedding, own = problem.nesting.embedding, problem.M0.parameters
    common = tuple(p for p in problem.M1.parameters if problem.nesting.nested and embedding[p].has(*own))
    if not 0 < len(common) == len(own) < len(problem.M1.parameters):
        return None
    apart = renamed_apart(own)
    facts = (problem.M1.valid & problem.M0.valid.renamed(apart)).facts
    gaps = [embedding[p].xreplace(apart) - p for p in common]
    with suppress(UnsolvedError):
        for found in solutions(gaps, list(apart.values()), facts):
            if len(found) == len(own):
                inverse = {t: found[apart[t]] for t in own}
                stretch = sp.Matrix(list(inverse.values())).jacobian(common).det()
                return _Common(common, substituted(pi0, inverse) * tidy(sp.Abs(stretch), facts))
    return None


def _is_promising(density: Expr, over: tuple[Symbol, ...], average: str) -> bool:
    """The search for a closed mass is long and vain where a geometric mean left special functions."""
    functions = [part for part in density.atoms(sp.Function) if part.has(*over)]
    elementary = all(isinstance(part, (sp.exp, sp.log, sp.Abs, sp.Piecewise)) for part in functions)
    return form_of(density) is Form.CLOSED and (elementary or average == "arithmetic")


def _mass_of_pi0(problem: Problem, pi0: Quantity, check: bool) -> Quantity | None:
    """If the models are nested and u is constant: the mass of the arithmetic pi1, a bound for the other."""
    null = problem.M0
    inside = problem.nesting.relation in (Relation.NESTED, Relation.BOUNDARY)
    if not inside or tidy(pi0.expr / null.prior, pi0.region.facts).has(*null.parameters):
        return None
    boxes = parameter_boxes(null, null.space, null.parameters, problem.ranges.facts)
    return Total(pi0.expr, boxes, problem.ranges).quantity("mass", problem.constants, check=check)


def _is_finite(mass: Quantity) -> bool | None:
    pieces = branches(mass.expr, mass.region.facts)
    verdicts = {is_finite(value) for _, value in pieces}
    if verdicts == {True} and mass.form is Form.NUMERIC:
        if depth(mass.expr) > 1:
            return None
        points = sample_points(mass.region, sorted_symbols(mass.expr), 2, suiting=[mass.expr])
        values = [value_at(mass.expr, point, _DIGITS) for point in points]
        if any(value is None or mpmath.isnan(value) for value in values):
            return None
        verdicts = set(map(mpmath.isfinite, values))
    return verdicts.pop() if len(verdicts) == 1 else None


def _name(law: Law) -> NamedLaw | None:
    member = recognise(law) if form_of(law.density) is Form.CLOSED and is_finite(law.density) else None
    return NamedLaw(law.observation, member.family.name, member.by_keyword) if member else None
