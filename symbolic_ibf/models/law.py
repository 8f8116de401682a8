"""The law of one observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import expand_logs
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.region import Box, Region


@dataclass(frozen=True)
class Law:
    """A density, or a mass function if the observation is an integer symbol."""

    observation: Symbol
    density: Expr
    """Its formula on the support."""
    support: Region
    valid: Region
    """The values of the other symbols at which it is a law."""

    @property
    def discrete(self) -> bool:
        return bool(self.observation.is_integer)

    @cached_property
    def facts(self) -> Facts:
        """What holds of an observation and the parameters together."""
        return (self.valid & self.support).facts

    @cached_property
    def log_density(self) -> Expr:
        return expand_logs(sp.log(self.density), self.facts)

    @cached_property
    def boxes(self) -> list[Box]:
        """The support, as ranges of the observation."""
        return self.support.boxes([self.observation], self.valid.facts)

    @property
    def ends(self) -> tuple[Expr, ...]:
        """The ends of the ranges of the support."""
        return tuple(end for ((_, low, high),) in self.boxes for end in (low, high))

    def renamed(self, replacements: Mapping[Symbol, Expr]) -> "Law":
        return Law(
            replacements.get(self.observation, self.observation),
            self.density.xreplace(dict(replacements)),
            self.support.renamed(replacements),
            self.valid.renamed(replacements),
        )
