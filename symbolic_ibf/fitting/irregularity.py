"""Why a likelihood has no regular maximum, in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import sympy as sp
from sympy import Symbol

from symbolic_ibf.fitting.likelihood import Likelihood, Matrix
from symbolic_ibf.fitting.search import SINGULAR, typical_changes
from symbolic_ibf.fitting.space import NEAR, Space
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.tables import Vector

_KINKS = (sp.Abs, sp.sign, sp.Min, sp.Max, sp.floor, sp.ceiling)
_FAR_OUT = 10  # a predictor this large has saturated a link function
_FALL = 1e-4  # of a log-likelihood, the least that counts
_BESIDE = 1e-5
_SETTLED = 1e-6  # of a log-likelihood, the most that may be left to gain
_EXACT_FIT = 1e-11  # standard error over estimate


class Kind(StrEnum):
    NON_SMOOTH = "non-smooth"
    BOUNDARY = "boundary"
    SINGULAR = "singular"
    ILL_CONDITIONED = "ill-conditioned"
    """The maximum is regular, but rounding spoils the information in these parameters."""
    SEPARATION = "separation"
    UNBOUNDED = "unbounded"
    NOT_FOUND = "not found"

    @property
    def has_maximum(self) -> bool:
        return self in (Kind.NON_SMOOTH, Kind.BOUNDARY, Kind.SINGULAR, Kind.ILL_CONDITIONED)


@dataclass(frozen=True)
class Irregularity:
    kind: Kind
    message: str
    """A clause without a full stop."""


def roughness(model: Hypothesis) -> Irregularity | None:
    """What keeps the log density from being twice differentiable in the parameters, whatever the data."""
    if model.support_moves:
        moving = _named(p for p in model.parameters if model.support.condition.has(p))
        return Irregularity(Kind.NON_SMOOTH, f"the model is not smooth, as its support moves with {moving}")
    kinked = set().union(*(kink.free_symbols for kink in kinks(model))) & set(model.parameters)
    if kinked:
        names = _named(p for p in model.parameters if p in kinked)
        return Irregularity(
            Kind.NON_SMOOTH, f"the model is not smooth, as its log density has a kink or a jump in {names}"
        )
    return None


def kinks(model: Hypothesis) -> list[sp.Basic]:
    """The places at which the density changes formula, if they depend on the parameters."""
    density, facts = model.density, model.facts
    found = [
        f for f in density.atoms(*_KINKS) if not (isinstance(f, sp.Abs) and facts.holds(sp.Ne(f.args[0], 0)))
    ]
    found += [piece.cond for cases in density.atoms(sp.Piecewise) for piece in cases.args]
    return [kink for kink in found if not kink.free_symbols.isdisjoint(model.parameters)]


def diagnose(likelihood: Likelihood, space: Space, start: Vector, end: Vector) -> Irregularity:
    """Explain a climb that ended at no peak."""
    parameters = likelihood.model.parameters
    gradient, information = likelihood.derivatives(end)
    is_density = not likelihood.model.discrete  # probabilities are bounded
    slack = np.sqrt(max(_SETTLED, likelihood.rounding(end)))
    held = space.holding_back(end, gradient, typical_changes(end, information), min(slack, 0.1))
    if is_density and (
        (not held and is_unbounded(likelihood, space, end)) or _is_exact_fit(end, information)
    ):
        return UNBOUNDED
    if tied := collinear(likelihood):
        return _singular(tied, "their covariates are collinear, or so nearly that they need centring")
    if held:
        return Irregularity(
            Kind.BOUNDARY, f"the maximum lies on the boundary of the parameter space, in {_named(held)}"
        )
    if space.is_at_edge(end):
        return _AT_THE_EDGE
    with np.errstate(all="ignore"):
        gain = np.nan_to_num(gradient**2 / np.abs(np.diag(information))).max()
    is_level = gain < _SETTLED
    if is_level and (tied := _undetermined(information, parameters)) and _is_unidentified(likelihood, start):
        return _singular(tied, "other values give the same likelihood")
    is_far = max(np.abs(p).max() for block in likelihood.blocks(end) for p in block.predictors) > _FAR_OUT
    is_steep = gain > 1 > likelihood.rounding(end)
    if (is_far and not is_steep) or _stays_level(likelihood, space, end, information):
        cause = "under separation, when the covariates predict some of the outcomes exactly"
        return Irregularity(
            Kind.SEPARATION,
            "the likelihood has no maximum, but keeps rising as parameters grow without limit"
            + (
                f"; this happens {cause}" if likelihood.model.covariates and likelihood.model.discrete else ""
            ),
        )
    if _needs_its_gap(likelihood, space, end):
        return _AT_THE_EDGE
    if is_level and likelihood.rounding(end) < _FALL:
        return _singular(tied or list(parameters), "the log-likelihood is flat at its maximum")
    return NOT_FOUND


UNBOUNDED = Irregularity(
    Kind.UNBOUNDED,
    "the likelihood is unbounded towards the boundary of the parameter space, "
    "as when the model fits the data exactly",
)
NOT_FOUND = Irregularity(Kind.NOT_FOUND, "the search for the maximum of the likelihood did not converge")
_AT_THE_EDGE = Irregularity(
    Kind.NOT_FOUND, "the search ended on the boundary of the parameter space, at no maximum"
)


def is_unbounded(likelihood: Likelihood, space: Space, end: Vector) -> bool:
    """Whether the log-likelihood still climbs as steeply as a logarithm right next to a bound."""
    height = likelihood.value(end)
    gaps = space.gaps(end)
    for j in np.flatnonzero(np.abs(gaps) < NEAR):
        back = end.copy()
        back[j] += 10 * gaps[j]
        if 0.1 < height - likelihood.value(back) < np.inf:
            return True
    return height == np.inf


def _needs_its_gap(likelihood: Likelihood, space: Space, end: Vector) -> bool:
    """Whether the log-likelihood drops between the point and a bound beside it.

    The search has then stopped somewhere on a ridge that runs into a corner, not at a maximum on the bound.
    """
    gaps = space.gaps(end)
    nearer = end - 0.9 * np.where(np.abs(gaps) < _BESIDE, gaps, 0)
    return _FALL < likelihood.value(end) - likelihood.value(nearer) < np.inf


def _stays_level(likelihood: Likelihood, space: Space, end: Vector, information: Matrix) -> bool:
    """Whether the log-likelihood rises as some parameter grows to its value, and does not fall beyond it.

    The other parameters follow it as the information says.
    """
    scales = typical_changes(end, information)
    scaled = information * scales * scales[:, None]
    if not np.isfinite(scaled).all():
        return False
    inverse = np.linalg.pinv(scaled + SINGULAR * np.eye(len(end)), rcond=0) * scales
    floor = likelihood.value(end) - _FALL
    return any(
        space.contains(end + step) and likelihood.value(end + step) > floor > likelihood.value(end - step)
        for step in inverse * (end / np.diag(inverse))[:, None]
    )


def _is_exact_fit(end: Vector, information: Matrix) -> bool:
    with np.errstate(all="ignore"):
        return bool((np.diag(information) * end**2 > _EXACT_FIT**-2).any())


def collinear(likelihood: Likelihood) -> list[Symbol]:
    """The coefficients whose covariates are collinear, or nearly."""
    total = np.zeros((likelihood.size, likelihood.size))
    for indices, design in zip(likelihood.indices, likelihood.designs, strict=True):
        total[np.ix_(indices, indices)] += design @ design.T
    return _undetermined(total, likelihood.model.parameters)


def _is_unidentified(likelihood: Likelihood, start: Vector) -> bool:
    """Whether the rows' scores are linearly dependent away from the maximum as well.

    The start may itself lie on a plateau, so a point chosen without the data must not belie it.
    """
    model = likelihood.model
    points = sample_points(model.space, model.parameters, 1)
    others = (
        _score_products(likelihood, np.array([float(at[p]) for p in model.parameters])) for at in points
    )
    totals = [_score_products(likelihood, start), *(total for total in others if np.isfinite(total).all())]
    return all(_undetermined(total, model.parameters) for total in totals)


def _score_products(likelihood: Likelihood, theta: Vector) -> Matrix:
    scores = likelihood.reduced.scores
    products = {(j, k): scores[j] * scores[k] for j, k in likelihood.reduced.curvatures}
    with np.errstate(all="ignore"):
        return np.asarray(sum(likelihood.total(block, products) for block in likelihood.blocks(theta)))


def _undetermined(information: Matrix, parameters: tuple[Symbol, ...]) -> list[Symbol]:
    """The parameters that take part in a direction without information."""
    if not np.isfinite(information).all():
        return []
    diagonal = np.abs(np.diag(information))
    scale = np.where(diagonal > 0, diagonal, 1) ** -0.5
    values, vectors = np.linalg.eigh(information * scale * scale[:, None])
    shares = np.abs(vectors[:, np.abs(values) <= 100 * SINGULAR]).max(axis=1, initial=0)
    return [parameter for parameter, share in zip(parameters, shares, strict=True) if share > 1e-3]


def ill_conditioned(tied: list[Symbol]) -> Irregularity:
    return Irregularity(
        Kind.ILL_CONDITIONED,
        f"the covariates of {_named(tied)} are so nearly collinear that they need centring, "
        "as in (year - 2000)^2",
    )


def _singular(tied: list[Symbol], reason: str) -> Irregularity:
    return Irregularity(
        Kind.SINGULAR, f"the information is singular, so the data do not determine {_named(tied)}: {reason}"
    )


def _named(symbols: Iterable[Symbol]) -> str:
    return ", ".join(symbol.name for symbol in symbols)
