"""How the laws of one model sit among those of the other."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, islice

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.region import Region
from symbolic_ibf.models.equations import Solution, UnsolvedError, is_finite, solutions
from symbolic_ibf.models.identities import candidates
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.model import Hypothesis
from symbolic_ibf.models.pieces import domain
from symbolic_ibf.models.probing import agree, holds_throughout
from symbolic_ibf.numeric import sample_points

_MOST_CANDIDATES = 12
_MOST_COUNTS = 8


class Relation(StrEnum):
    NESTED = "nested"
    """Every law of M0 is one of M1."""
    BOUNDARY = "boundary"
    """M0 lies in the closure of M1 only, as theta = 0 does for theta > 0."""
    REVERSED = "reversed"
    """Every law of M1 is one of M0: the larger model is in M0."""
    SAME = "same"
    NON_NESTED = "non-nested"


@dataclass(frozen=True)
class Nesting:
    relation: Relation
    embedding: Mapping[Symbol, Expr] = field(default_factory=dict)
    """Each parameter of the larger model as a function of those of the smaller, or empty if there is none.

    The models may share names, so substitute all at once, with `xreplace`.
    """

    @property
    def nested(self) -> bool:
        return self.relation is Relation.NESTED


def find_nesting(M0: Hypothesis, M1: Hypothesis) -> Nesting:
    rows = sp.And.make_args(M0.rows.condition & M1.rows.condition)
    design = Region(sp.And(*(c for c in rows if not c.has(*M0.parameters, *M1.parameters))))
    M0, M1 = (replace(model, valid=model.valid & design) for model in (M0, M1))
    forward = list(_embeddings(M0, M1))
    inside = next((e for e in forward if _lands_in(M1.valid, e, M0)), None)
    backward = next((e for e in _embeddings(M1, M0) if _lands_in(M0.valid, e, M1)), None)
    if inside is not None:
        return Nesting(Relation.NESTED if backward is None else Relation.SAME, inside)
    if backward is not None:
        return Nesting(Relation.REVERSED, backward)
    touching = next((e for e in forward if _lands_in(M1.closed_space, e, M0)), None)
    return Nesting(Relation.NON_NESTED) if touching is None else Nesting(Relation.BOUNDARY, touching)


def same_law(law: Law, other: Law) -> bool:
    """Whether two laws agree, to many digits, at points spread over the range of the first."""
    if len(law.ends) != len(other.ends):
        return False
    ends = zip(law.ends, other.ends, strict=True)
    region = law.valid & law.support
    return all(agree(a, b, law.valid) for a, b in ends) and agree(law.density, other.density, region)


def matches(
    law: Law, family: Law, parameters: Sequence[Symbol], covariates: Sequence[Symbol] = ()
) -> Iterator[Solution]:
    """Values of the family's parameters, in the symbols of the law, at which the two are the same."""
    apart = renamed_apart(parameters)
    target = family.renamed(apart)
    if len(law.ends) != len(target.ends):
        return
    gaps = [a - b for a, b in zip(law.ends, target.ends, strict=True) if a != b]
    if not all(
        is_finite(gap) and (gap.has(*apart.values()) or agree(gap, sp.S.Zero, law.valid)) for gap in gaps
    ):
        return
    facts = law.facts.given(target.valid.condition)
    differences = [*gaps, law.log_density - target.log_density]
    found = candidates(differences, [law.observation, *covariates], list(apart.values()), facts)
    yield from _verified(chain(found, _by_each_count(law, target, apart, facts)), law, target, apart)


def _by_each_count(law: Law, target: Law, apart: Mapping[Symbol, Symbol], facts: Facts) -> Iterator[Solution]:
    """On a few points, functions that differ need not be independent, so equate the probabilities."""
    low, high = law.ends[0], law.ends[-1]
    if law.discrete and low.is_Integer and high.is_Integer and high - low < _MOST_COUNTS:
        gap = law.density - target.density
        gaps = [gap.xreplace({law.observation: sp.Integer(count)}) for count in range(low, high + 1)]
        with suppress(UnsolvedError):
            yield from solutions(gaps, list(apart.values()), facts)


def renamed_apart(parameters: Sequence[Symbol]) -> dict[Symbol, Symbol]:
    return {parameter: sp.Dummy(parameter.name, real=True) for parameter in parameters}


def _embeddings(small: Hypothesis, large: Hypothesis) -> Iterator[Solution]:
    """The ways to write the laws of one model by the formula of the other, whatever its `where` says."""
    if len(small.parameters) > len(large.parameters):
        return
    family = Law(large.observation, large.density, large.support, Region(sp.And(*large.natural_bounds)))
    covariates = tuple(dict.fromkeys((*small.covariates, *large.covariates)))
    if small.member and large.member and small.member.family == large.member.family:
        apart = renamed_apart(large.parameters)
        pairs = zip(small.member.arguments, large.member.arguments, strict=True)
        differences = [_innermost_difference(a, b.xreplace(apart)) for a, b in pairs]
        target = family.renamed(apart)
        facts = (small.valid & target.valid).facts
        yield from _verified(
            candidates(differences, covariates, list(apart.values()), facts), small, target, apart
        )
    else:
        yield from islice(matches(small, family, large.parameters, covariates), 2)


def _innermost_difference(left: Expr, right: Expr) -> Expr:
    """Strips a link function that both share: exp(a) and exp(a + b x) are equal if a and a + b x are."""
    while left.func is right.func and len(left.args) == len(right.args):
        mine, theirs = (
            [a for a in left.args if a not in right.args],
            [a for a in right.args if a not in left.args],
        )
        if len(mine) != 1 or len(theirs) != 1 or isinstance(left, sp.Piecewise):
            break
        if left.is_Pow and left.args.index(mine[0]) != right.args.index(theirs[0]):
            break
        left, right = mine[0], theirs[0]
    return left - right


def _verified(
    found: Iterator[Solution], law: Law, target: Law, apart: Mapping[Symbol, Symbol]
) -> Iterator[Solution]:
    seen = []
    for candidate in islice(found, _MOST_CANDIDATES):
        if free := [unknown for unknown in apart.values() if unknown not in candidate]:
            # Any value serves for a parameter that is not identified at this law.
            any_point = sample_points(target.valid, free, 1)[0]
            candidate = {
                u: candidate.get(u, u).xreplace({f: any_point[f] for f in free}) for u in apart.values()
            }
        values = {u: v if v.is_Atom else tidy(v, law.valid.facts) for u, v in candidate.items()}
        if values in seen or any(
            value.has(law.observation) or not is_finite(value) for value in values.values()
        ):
            continue
        seen.append(values)
        image = Law(
            target.observation, target.density.xreplace(values), target.support.renamed(values), law.valid
        )
        needed = [*domain(sp.Tuple(*values.values()), closed=True), target.valid.renamed(values).condition]
        if all(holds_throughout(condition, law.valid) for condition in needed) and same_law(law, image):
            yield {parameter: values[unknown] for parameter, unknown in apart.items()}


def _lands_in(region: Region, embedding: Solution, small: Hypothesis) -> bool:
    return holds_throughout(region.renamed(embedding).condition, small.valid)
