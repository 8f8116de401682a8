"""A model as the user states it, and as it was read."""

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.models.equations import UnsolvedError, is_finite, roots
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.fisher import fisher_information, jeffreys_prior
from symbolic_ibf.models.law import Law

Formula: TypeAlias = str | Basic | int | float


@dataclass(frozen=True)
class Model:
    """A family such as "Normal(mu, sigma)", or a density or a mass function, with its starting prior.

    Each formula is text or a SymPy expression. The keywords are the keys of a problem file.
    """

    model: str | Basic | None = None
    _: KW_ONLY
    density: Formula | None = None
    pmf: Formula | None = None
    support: str | Basic | None = None
    where: str | Basic | None = None
    prior: Formula | None = None


class NamedPrior(StrEnum):
    FLAT = "flat"
    JEFFREYS = "jeffreys"


@dataclass(frozen=True)
class Hypothesis(Law):
    """A model as it was read. `valid` joins `space`, `rows` and the ranges of the constants."""

    name: str
    parameters: tuple[Symbol, ...]
    space: Region
    """The parameter space. Its bounds may hold constants."""
    covariates: tuple[Symbol, ...]
    rows: Region
    """The conditions that involve covariates, such as `sd > 0`, which every row of data must meet."""
    member: Member | None
    """None if the density was typed."""
    stated_prior: Expr | NamedPrior | None

    @property
    def has_prior(self) -> bool:
        return self.stated_prior is not None or not self.parameters

    def require_prior(self) -> None:
        if not self.has_prior:
            names = ", ".join(parameter.name for parameter in self.parameters)
            cause = f'a prior for {names} is needed: a formula, "flat" or "jeffreys"'
            raise InputError(cause, f"{self.name}.prior")

    @cached_property
    def prior(self) -> Expr:
        """The starting prior, a density in the parameters. Raises InputError if none was given."""
        self.require_prior()
        if self.parameters and self.stated_prior is NamedPrior.JEFFREYS:
            with located(f"{self.name}.prior"):
                return jeffreys_prior(self.fisher_information, self.parameters, self.covariates, self.valid)
        return self.stated_prior if isinstance(self.stated_prior, Expr) else S.One

    @property
    def support_moves(self) -> bool:
        return bool(self.support.condition.has(*self.parameters))

    @cached_property
    def closed_space(self) -> Region:
        """The space with those parts of its boundary at which there still is a law."""
        condition = self.space.condition
        strict = condition.atoms(sp.StrictLessThan, sp.StrictGreaterThan, sp.Ne)
        closed = {
            bound: Region(bound).closure().condition for bound in strict if not self.degenerates_at(bound)
        }
        return Region(sp.sympify(condition.xreplace(closed)))

    @cached_property
    def natural_bounds(self) -> tuple[Basic, ...]:
        """Where the formula is a law at all, as far as that is known, however `where` narrows it."""
        usual = [
            relation(p, side, end) for p in self.parameters for side, end in ((">", S.Zero), ("<", S.One))
        ]
        stated = sp.ordered(sp.And.make_args(self.valid.condition))
        typed = [bound for bound in usual if self.member is None and self.valid.facts.holds(bound)]
        strict = [
            c for c in (*stated, *typed) if c.is_Relational and c.rel_op in "<>" and c.has(*self.parameters)
        ]
        return tuple(c for c in dict.fromkeys(strict) if c.has(*self.covariates) or self.degenerates_at(c))

    def degenerates_at(self, bound: Basic) -> bool:
        """Whether the law ceases to be one where the two sides of an inequality meet, as at sigma = 0."""
        for parameter in (p for p in self.parameters if bound.has(p)):
            with suppress(UnsolvedError):
                edges = roots(bound.lhs - bound.rhs, parameter, Facts())
                return not all(is_finite(self.log_density.xreplace({parameter: edge})) for edge in edges)
        return False

    @cached_property
    def fisher_information(self) -> sp.ImmutableMatrix:
        """The expected information in one observation, given its covariates, in the order of `parameters`."""
        return fisher_information(self, self.parameters, self.member)
