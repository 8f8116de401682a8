"""Whether an intrinsic prior is proper, its mass, and its name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import mpmath
import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic.checked import Total, checked_tidy
from symbolic_ibf.intrinsic.marginals import parameter_boxes
from symbolic_ibf.intrinsic.results import NamedLaw, Propriety
from symbolic_ibf.models import Law, Problem
from symbolic_ibf.models.equations import UnsolvedError, is_finite, solutions
from symbolic_ibf.models.naming import recognise
from symbolic_ibf.models.pieces import branches, substituted
from symbolic_ibf.models.probing import value_at
from symbolic_ibf.numeric import Quantity, sample_points


def find_propriety(
    problem: Problem, average: str, pi0: Quantity, pi1: Quantity, *, check: bool
) -> Propriety | None:
    """Of pi1, or of its conditional part if M0 fixes some parameters of M1 and leaves the others free."""
    model = problem.M1
    if not model.parameters:
        return None
    given, below = _common(problem, pi0.expr)
    over = tuple(p for p in model.parameters if p not in given)
    arguments = (*given, *problem.constants)
    density = (
        checked_tidy("density", pi1.expr / below, model.parameters, pi1.region, check=check).expr
        if given
        else pi1.expr
    )
    outer = [part for part in sp.And.make_args(model.space.condition) if not part.has(*over)]
    region = Region(sp.And(*outer)) & problem.ranges
    wanted = Total(density, parameter_boxes(model, model.space, over, region.facts), region)
    name = f"mass.{average}"
    if problem.nesting.nested and not given and (average == "arithmetic" or form_of(density) is Form.NUMERIC):
        mass, proper = _by_fubini(problem, average, pi0, wanted, check)
    else:
        mass, proper = None, None
    if mass is None and form_of(density) is Form.CLOSED:
        mass = wanted.quantity(name, arguments, check=check)
        proper = _is_finite(mass)
    elif mass is None:
        mass = Quantity(name, wanted.definition, arguments, region)
    law = (
        _name(density, mass, over, model.space, region)
        if proper and form_of(density) is Form.CLOSED
        else None
    )
    return Propriety(over, given, density, proper, replace(mass, name=name, arguments=arguments), law)


def _common(problem: Problem, pi0: Expr) -> tuple[tuple[Symbol, ...], Expr]:
    """The parameters of M1 that stay free in M0, and pi0 as a density in them."""
    embedding, own = problem.nesting.embedding, problem.M0.parameters
    common = tuple(p for p in problem.M1.parameters if problem.nesting.nested and embedding[p].has(*own))
    if not common or len(common) != len(own) or len(common) == len(problem.M1.parameters):
        return (), S.One
    apart = {t: sp.Dummy(t.name, real=True) for t in own}
    facts = (problem.M1.valid & problem.M0.valid.renamed(apart)).facts
    with suppress(UnsolvedError):
        inverses = list(
            solutions([embedding[p].xreplace(apart) - p for p in common], list(apart.values()), facts)
        )
        if (
            len(inverses) == 1
            and len(inverses[0]) == len(own)
            and problem.M0.space.renamed(apart).renamed(inverses[0]).condition is not S.false
        ):
            inverse = {t: inverses[0][apart[t]] for t in own}
            stretch = sp.Matrix(list(inverse.values())).jacobian(common).det()
            return common, substituted(pi0, inverse) * tidy(sp.Abs(stretch), facts)
    return (), S.One


def _by_fubini(
    problem: Problem, average: str, pi0: Quantity, wanted: Total, check: bool
) -> tuple[Quantity | None, bool | None]:
    """For a constant u the arithmetic pi1 has the mass of pi0; by Jensen, the geometric has no more."""
    smaller = problem.M0
    if tidy(pi0.expr / smaller.prior, pi0.region.facts).has(*smaller.parameters):
        return None, None
    boxes = parameter_boxes(smaller, smaller.space, smaller.parameters, problem.ranges.facts)
    mass = Total(pi0.expr, boxes, problem.ranges).quantity("mass", problem.constants, check=check)
    if average == "arithmetic":
        note = (
            "Integrating H1 against the starting prior gives the integral of m0, so this is the mass of pi0."
        )
        return replace(mass, steps=(), notes=(*mass.notes, note)), _is_finite(mass)
    return None, _is_finite(mass) or None


def _is_finite(mass: Quantity) -> bool | None:
    pieces = branches(mass.expr, mass.region.facts)
    verdicts = {is_finite(value) for _, value in pieces}
    if verdicts == {True} and mass.form is Form.NUMERIC:
        values = [value_at(mass.expr, p, 4) for p in sample_points(mass.region, sorted_symbols(mass.expr), 2)]
        if any(value is None or mpmath.isnan(value) for value in values):
            return None
        verdicts = {bool(mpmath.isfinite(value)) for value in values}
    return verdicts.pop() if len(verdicts) == 1 else None


def _name(
    density: Expr, mass: Quantity, over: Sequence[Symbol], space: Region, region: Region
) -> NamedLaw | None:
    if len(over) != 1 or mass.form is not Form.CLOSED or mass.expr == 0:
        return None
    support = Region(sp.And(*(part for part in sp.And.make_args(space.condition) if part.has(*over))))
    member = recognise(Law(over[0], density / mass.expr, support, region))
    return NamedLaw(over[0], member.family.name, member.by_keyword) if member else None
