"""Claims, as they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from sympy import Basic, Expr, S, Symbol
from sympy.core.function import AppliedUndef

from symbolic_ibf.models import Problem


class Verdict(StrEnum):
    TRUE = "true"
    FALSE = "false"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Equality:
    """`left` is taken as the truth, and `right` as the formula on trial."""

    left: Expr
    right: Expr


@dataclass(frozen=True)
class Inequality:
    left: Expr
    right: Expr
    relation: str


@dataclass(frozen=True)
class UpToConstant:
    left: Expr
    right: Expr
    additive: bool
    varying: tuple[Symbol, ...]
    """What the constant must not depend on. If empty, every symbol but the problem's constants."""


@dataclass(frozen=True)
class Asymptotic:
    """As `size` grows, the error is o(rate) if it `vanishes` and O(rate) if not."""

    left: Expr
    right: Expr
    size: Symbol
    rate: Expr
    vanishes: bool
    relative: bool
    """Whether the error is left/right - 1 and not left - right."""


@dataclass(frozen=True)
class Divergence:
    left: Expr
    diverges: bool


@dataclass(frozen=True)
class Solvability:
    solvable: bool


@dataclass(frozen=True)
class Priors:
    """The two priors solve the intrinsic equations."""

    pi0: Expr
    pi1: Expr


@dataclass(frozen=True)
class SampleLimit:
    """On data from one law, the estimate tends to a projection, or the correction term to an H."""

    quantity: str
    at: Mapping[Symbol, Expr]


Statement = (
    Equality | Inequality | UpToConstant | Asymptotic | Divergence | Solvability | Priors | SampleLimit
)


@dataclass(frozen=True)
class Setting:
    """Names that several claims use for longer formulas."""

    name: str = ""
    about: str = ""
    definitions: Mapping[Symbol, Expr] = field(default_factory=dict)
    where: Basic = S.true


@dataclass(frozen=True)
class Claim:
    label: str
    statement: Statement
    where: Basic = S.true
    integers: tuple[Symbol, ...] = ()
    setting: Setting = field(default_factory=Setting)
    problem: Problem | None = None
    quantity: str = ""
    """If given, the statement's `left` is a symbol of this name."""
    average: str = "arithmetic"
    under: str = "M1"
    """The model under which expectations are taken, and whose parameters the formulas hold."""
    expect: Verdict = Verdict.TRUE
    note: str = ""
    texts: Mapping[str, str] = field(default_factory=dict)
    """The statement's formulas as they were typed."""

    @property
    def kind(self) -> str:
        return type(self.statement).__name__

    def applies(self, *functions: str) -> bool:
        """Whether its formulas hold one of these unknown functions, such as u."""
        formulas = [part for part in vars(self.statement).values() if isinstance(part, Expr)]
        return any(call.name in functions for formula in formulas for call in formula.atoms(AppliedUndef))


@dataclass(frozen=True)
class ClaimsFile:
    path: Path
    title: str
    about: str
    claims: tuple[Claim, ...]

    @property
    def settings(self) -> list[Setting]:
        return list(
            {claim.setting.name: claim.setting for claim in self.claims if claim.setting.name}.values()
        )

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(claim.problem for claim in self.claims if claim.problem))

    @staticmethod
    def name_of(problem: Problem) -> str:
        return Path(problem.source).stem
