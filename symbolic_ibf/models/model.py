"""A model as the user states it, and as it was read."""

from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from functools import cached_property

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.region import Region
from symbolic_ibf.models.families import Member
from symbolic_ibf.models.law import Law

Formula = str | Basic | int | float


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

    @cached_property
    def prior(self) -> Expr:
        """The starting prior, a density in the parameters. Raises InputError if none was given."""
        if not self.parameters or self.stated_prior is NamedPrior.FLAT:
            return S.One
        with located(f"{self.name}.prior"):
            if self.stated_prior is None:
                names = ", ".join(parameter.name for parameter in self.parameters)
                raise InputError(f'a prior for {names} is needed: a formula, "flat" or "jeffreys"')
            if self.stated_prior is NamedPrior.JEFFREYS:
                from symbolic_ibf.models.fisher import jeffreys_prior

                return jeffreys_prior(self.fisher_information, self.parameters, self.covariates, self.valid)
        return self.stated_prior

    @property
    def support_moves(self) -> bool:
        return bool(self.support.condition.has(*self.parameters))

    @cached_property
    def fisher_information(self) -> sp.ImmutableMatrix:
        """The expected information in one observation, given its covariates, in the order of `parameters`."""
        from symbolic_ibf.models.fisher import fisher_information

        return fisher_information(self, self.parameters, self.member)
