"""How the laws of one model sit among those of the other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sympy import Expr, Symbol

from symbolic_ibf.models.model import Hypothesis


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
    return Nesting(Relation.NON_NESTED)
