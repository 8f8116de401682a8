"""The Fisher information, and Jeffreys' prior."""

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.checking import check_total
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import CheckStatus, Form, form_of
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.totals import definition, expectation, total

_KINKS = (sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise)


def fisher_information(law: Law, parameters: Sequence[Symbol], member: Member | None) -> sp.ImmutableMatrix:
    """For a family, found in its own few arguments and carried to the parameters by the chain rule."""
    if member is None or not parameters:
        return _information(law, parameters)
    pairs = list(zip(member.family.slots, member.arguments, strict=True))
    moving = {slot: argument for slot, argument in pairs if argument.has(*parameters)}
    generic = member.family.law(law.observation, [a if a.is_number else slot for slot, a in pairs])
    inner = _information(generic, list(moving)).xreplace(dict(pairs))
    slopes = [[argument.diff(parameter) for argument in moving.values()] for parameter in parameters]
    facts, size = law.valid.facts, len(moving)

    def entry(i: int, j: int) -> Expr:
        terms = (slopes[i][a] * inner[a, b] * slopes[j][b] for a in range(size) for b in range(size))
        value = sp.Add(*terms)
        return value if _is_monomial(value) else tidy(value, facts)

    return _symmetric([[entry(i, j) for j in range(i + 1)] for i in range(len(parameters))])


def jeffreys_prior(
    information: sp.ImmutableMatrix, parameters: Sequence[Symbol], covariates: Sequence[Symbol], valid: Region
) -> Expr:
    """The root of the determinant, without its factors that are free of the parameters."""
    facts = valid.facts
    if not all(is_finite(entry) for entry in information):
        raise InputError("the Fisher information is not finite, so there is no Jeffreys prior")
    if information.has(*covariates):
        determinant = _determinant_for_any_design(information, parameters, covariates, facts)
    else:
        determinant = tidy(information.det(method="berkowitz"), facts)
    if is_zero(determinant, facts):
        raise InputError("the Fisher information is singular, so there is no Jeffreys prior")
    factors = [f for f in sp.Mul.make_args(sp.factor_terms(determinant)) if f.has(*parameters)]
    signed = [f for f in factors if not facts.is_nonnegative(f)]
    root = sp.Mul(*(sp.sqrt(f) for f in factors if f not in signed)) * sp.sqrt(
        sp.Mul(*signed) * (-1 if facts.is_negative(sp.factor_terms(determinant) / sp.Mul(*factors)) else 1)
    )
    return sp.Mul(*(f for f in sp.Mul.make_args(tidy(root, facts)) if f.has(*parameters)))


def _determinant_for_any_design(
    information: sp.ImmutableMatrix, parameters: Sequence[Symbol], covariates: Sequence[Symbol], facts: Facts
) -> Expr:
    """If each entry is d_i d_j times a function of the row alone, the design gives only a constant factor."""
    size = len(parameters)
    squares = [
        sp.factor_terms(information[i, i]).as_independent(*covariates, as_Add=False)[0] for i in range(size)
    ]
    for i in range(size):
        for j in range(i + 1):
            rest = information[i, j] ** 2 / (squares[i] * squares[j])
            if rest.has(*parameters) and tidy(rest, facts).has(*parameters):
                raise InputError("Jeffreys' prior for this model depends on the design; type a prior instead")
    return sp.Mul(*squares)


def _information(law: Law, parameters: Sequence[Symbol]) -> sp.ImmutableMatrix:
    """The mean squared score, against which the simpler mean second derivative is checked."""
    facts, scores = law.valid.facts, [law.log_density.diff(parameter) for parameter in parameters]
    kinked = any(part.has(*parameters) for part in law.log_density.atoms(*_KINKS))
    smooth = not kinked and not law.support.condition.has(*parameters)

    def entry(i: int, j: int) -> Expr:
        integrand = -scores[i].diff(parameters[j]) if smooth else scores[i] * scores[j]
        squared_signs = {p: S.One for p in integrand.atoms(sp.Pow) if p.base.func is sp.sign and p.exp == 2}
        value = expectation(integrand.xreplace(squared_signs), law, facts)
        value = (
            tidy(value, facts)
            if form_of(value) is Form.CLOSED
            else total(integrand * law.density, law.boxes, facts).value
        )
        defining = scores[i] * scores[j] * law.density
        failed = check_total(value, defining, law.boxes, law.valid).status is CheckStatus.FAILED
        return definition(defining, law.boxes) if failed else value

    return _symmetric([[entry(i, j) for j in range(i + 1)] for i in range(len(parameters))])


def _symmetric(lower: list[list[Expr]]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(len(lower), len(lower), lambda i, j: lower[max(i, j)][min(i, j)])


def _is_monomial(expr: Expr) -> bool:
    """Whether there is nothing to tidy, which spares a regression's hundreds of entries."""
    return all(f.as_base_exp()[0].is_Atom for f in sp.Mul.make_args(expr))
