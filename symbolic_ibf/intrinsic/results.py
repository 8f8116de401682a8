"""What a derivation holds. A sentence here is plain text without formulas; formulas are SymPy objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import StrEnum

from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.steps import Check, Step
from symbolic_ibf.models import Hypothesis, Nesting, Problem
from symbolic_ibf.numeric import Quantity

AVERAGES = ("arithmetic", "geometric")

Point = Mapping[Symbol, Expr]


@dataclass(frozen=True)
class Shortfall:
    """Why a sample one smaller than k will not do: `integral`, a marginal of `model`, is infinite."""

    model: str
    size: int
    integral: Expr
    where: Basic = S.true
    """The samples at which it is infinite."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Training:
    k: int
    """The minimal size."""
    sample: tuple[Symbol, ...]
    """The training sample that is used, which `training_size` can make larger than k."""
    shortfall: Shortfall | None = None
    """None if k is 0."""
    notes: tuple[str, ...] = ()


class ProjectionKind(StrEnum):
    POINT = "point"
    """The model has no free parameter, so there is nothing to find."""
    INTERIOR = "interior"
    BOUNDARY = "boundary"
    """On the boundary of the space or of the support, for some or all of the laws projected."""
    ROOT = "root"
    """It needs the root of an equation."""
    TIED = "tied"
    """Not unique, on more than isolated points."""
    MISSING = "missing"
    UNSOLVED = "unsolved"


@dataclass(frozen=True)
class Projection:
    """The Kullback-Leibler projection of a law, which may have parameters of its own, onto a model."""

    source: Hypothesis
    onto: Hypothesis
    kind: ProjectionKind
    coordinates: Mapping[Symbol, Quantity]
    """For each parameter of `onto`, a function of the parameters of `source`. Empty if unsolved."""
    unknowns: tuple[Symbol, ...] = ()
    """The parameters of `onto` as `objective` and `scores` write them, renamed where the names clash."""
    objective: Expr = S.NaN
    """The expected log-likelihood, without its terms that are free of the unknowns."""
    scores: tuple[Expr, ...] = ()
    """Its derivatives, which vanish at an interior maximum."""
    steps: tuple[Step, ...] = ()
    """How the expectations in the objective were found."""
    ties: Basic = S.false
    """Where the maximum is not unique. The coordinates are undefined there."""
    argument: str = ""
    """A sentence on why this is the global maximum, or why there is none."""
    notes: tuple[str, ...] = ()
    in_doubt: bool = False
    """Whether it is unsolved, and a numerical search did not show a single maximum either."""
    divergence: Quantity | None = None
    """The divergence from the projection. `project` gives it; a derivation has no need of it."""

    @property
    def point(self) -> dict[Symbol, Expr]:
        return {parameter: quantity.expr for parameter, quantity in self.coordinates.items()}


class Status(StrEnum):
    EXISTS = "exists"
    NONE = "none"
    UNDEFINED = "undefined"
    UNSOLVED = "unsolved"


@dataclass(frozen=True)
class Contradiction:
    """Two numbers that the equations need to be equal: products of H1 and of H0 along a cycle of T."""

    cycle: tuple[Point, ...]
    """Points of M0: one for a fixed point. A point also gives the constants the values that were tried."""
    images: tuple[Point, ...]
    """Their projections onto M1."""
    H1: Expr
    """At the images, as a Float."""
    H0: Expr


@dataclass(frozen=True)
class NamedLaw:
    """`variable` has the law `name(arguments)`, as in sigma ~ HalfCauchy(scale=sigma0)."""

    variable: Expr
    name: str
    arguments: Mapping[str, Expr]


@dataclass(frozen=True)
class Propriety:
    """The mass of pi1 over the parameters `over`; or, if some are `given`, that of pi1/pi0."""

    over: tuple[Symbol, ...]
    given: tuple[Symbol, ...]
    density: Expr
    proper: bool | None
    """None if that could not be decided, or depends on the constants."""
    mass: Quantity | None = None
    law: NamedLaw | None = None
    """The law whose density is `density` over its mass, if it has a name."""


@dataclass(frozen=True)
class Solution:
    """What became of the intrinsic equations for one average. The priors are among the quantities."""

    average: str
    status: Status
    reason: str
    """A sentence or two on how they were solved, or on what fails."""
    obstacles: tuple[str, ...] = ()
    """If undefined, the names of the quantities at fault, such as "H0.arithmetic"."""
    T: Point | None = None
    """If not nested, P0 after P1, as a map of M0's parameters; u(t) = u(T t) R(t) is left to solve."""
    R: Expr | None = None
    """H1(P1 t)/H0(t)."""
    contradiction: Contradiction | None = None
    u: Expr | None = None
    """The relative prior of M0 in the particular solution."""
    v: Expr | None = None
    """The relative prior of M1 that goes with it."""
    freedom: str = ""
    """A sentence on which other u solve the equations."""
    checks: tuple[Check, ...] = ()
    """Of the priors put back into both equations."""
    propriety: Propriety | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Derivation:
    """Everything derived for a problem. After a time limit, what had been derived by then."""

    problem: Problem
    training: Training | None = None
    nesting: Nesting | None = None
    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    """By name, in the order of the derivation. P1 and H0 are left out if the models are nested."""
    projections: Mapping[str, Projection] = field(default_factory=dict)
    """Under "P0" and "P1"."""
    solution: Mapping[str, Solution] = field(default_factory=dict)
    """Under each of AVERAGES, always."""
    notes: tuple[str, ...] = ()
    timed_out: bool = False

    @property
    def k(self) -> int | None:
        return self.training.k if self.training else None

    @property
    def nested(self) -> bool | None:
        return self.nesting.nested if self.nesting else None

    def __getitem__(self, name: str) -> Quantity:
        if name not in self.quantities:
            raise UnknownQuantityError(name, list(self.quantities))
        return self.quantities[name]


class UnknownQuantityError(InputError):
    def __init__(self, name: str, known: list[str]) -> None:
        close = get_close_matches(name, known, n=1)
        hint = f"did you mean {close[0]}? " if close else ""
        super().__init__(f"there is no quantity {name}; {hint}The quantities are {', '.join(known)}")
