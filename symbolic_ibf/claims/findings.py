"""Verdicts with their evidence. The sentences that tell of them are in the templates."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from sympy import Basic, Expr, Symbol

from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.intrinsic.results import Solution
from symbolic_ibf.models.probing import described
from symbolic_ibf.numeric.precise.values import Mpf

Point = Mapping[Symbol, Expr]


class Basis(StrEnum):
    """How a verdict is known."""

    ALGEBRA = "algebra"
    AGREEMENT = "agreement"
    """Both sides agree to many digits at points spread over the domain."""
    SEARCH = "search"
    """A search for a counterexample found none."""
    DERIVATION = "derivation"
    TREND = "trend"
    """The error was computed for growing sizes."""
    SIMULATION = "simulation"
    COUNTEREXAMPLE = "counterexample"
    NONE = "none"


@dataclass(frozen=True)
class Counterexample:
    point: Point
    left: Mpf
    right: Mpf | None = None
    """None if the claim has one side."""
    gap: Mpf | None = None
    """right - left, where the two agree to so many digits that it does not show."""


@dataclass(frozen=True)
class Diagnosis:
    """What is wrong with a false formula. Each part was checked as a claim of its own."""

    factor: Expr | None = None
    """The formula over the truth."""
    term: Expr | None = None
    """The formula less the truth."""
    valid_where: Basic | None = None
    mended: Expr | None = None
    """The formula with one sign changed, if that makes it true."""


@dataclass(frozen=True)
class Convergence:
    point: Point
    sizes: tuple[int, ...]
    errors: tuple[Mpf, ...]
    """Over the rate claimed; in a simulation, the root mean square over the runs."""
    runs: int = 0
    limit: Mpf | None = None
    """In a simulation, the derived value that the statistic should approach."""


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    basis: Basis
    points: int = 0
    digits: int = 0
    counterexample: Counterexample | None = None
    truth: Expr | None = None
    """The left side, worked out as far as it goes."""
    claimed: Expr | None = None
    """The right side in closed form, if it was stated as an integral, a sum or an expectation."""
    diagnosis: Diagnosis = Diagnosis()
    convergence: Convergence | None = None
    solution: Solution | None = None
    subject: str = ""
    """What a counterexample gives values of, if not of the two sides: pi0, pi1, "sign" or "offset"."""
    reason: str = ""
    """Why the claim is undecided."""


def undecided(reason: str, at: Point | None = None) -> Finding:
    return Finding(Verdict.UNDECIDED, Basis.NONE, reason=reason + (described({**at}, [*at]) if at else ""))


def refuted(counterexample: Counterexample) -> Finding:
    return Finding(Verdict.FALSE, Basis.COUNTEREXAMPLE, counterexample=counterexample)
