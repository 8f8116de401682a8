"""Models that are nested only on the data at hand, as cell means are once their indicators sum to 1."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.models import Hypothesis, Problem, Relation
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.nesting import Nesting, find_nesting
from symbolic_ibf.tables import Table

_ROUNDING = 1e-13
_LARGEST_DENOMINATOR = 1000


class NestingOnData(NamedTuple):
    nesting: Nesting
    identities: dict[Symbol, Expr]
    """Those of the covariates on which it rests, if any."""


def nesting_on(problem: Problem, table: Table) -> NestingOnData:
    if problem.nesting.relation is Relation.NON_NESTED and (identities := _identities(problem, table)):
        nesting = find_nesting(*(_given(identities, model) for model in problem.models))
        if nesting.relation not in (Relation.NON_NESTED, Relation.SAME):
            return NestingOnData(nesting, identities)
    return NestingOnData(problem.nesting, {})


def _identities(problem: Problem, table: Table) -> dict[Symbol, Expr]:
    """Each covariate that is, in every row, a plain linear function of those before it."""
    if not problem.covariates:
        return {}
    names = [S.One, *problem.covariates]
    design = np.column_stack([np.ones(table.n), *(table.columns[c.name] for c in problem.covariates)])
    triangle, basis, found = np.asarray(np.linalg.qr(design, mode="r")), [0], {}
    for j in range(1, len(names)):
        slopes = np.linalg.lstsq(triangle[:, basis], triangle[:, j])[0]
        plain = [Fraction(slope).limit_denominator(_LARGEST_DENOMINATOR) for slope in slopes.tolist()]
        weights = np.zeros(len(names))
        weights[basis], weights[j] = plain, -1
        if (abs(design @ weights) <= _ROUNDING * (abs(design) @ abs(weights))).all():
            found[names[j]] = sp.Add(*(sp.Rational(c) * names[i] for c, i in zip(plain, basis, strict=True)))
        else:
            basis.append(j)
    return found


def _given(identities: dict[Symbol, Expr], model: Hypothesis) -> Hypothesis:
    member = model.member
    return replace(
        model,
        density=model.density.xreplace(identities),
        support=model.support.renamed(identities),
        valid=model.valid.renamed(identities),
        rows=model.rows.renamed(identities),
        member=member and Member(member.family, tuple(a.xreplace(identities) for a in member.arguments)),
    )
