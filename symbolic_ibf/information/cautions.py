"""What a reader must know before comparing the criteria of two models."""

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.information.split import Split
from symbolic_ibf.marginals import sample_marginal
from symbolic_ibf.models import Hypothesis, Problem

_MOST_INTEGRATED = 4  # parameters


def prior_cautions(problem: Problem) -> list[str]:
    doubtful = [model.name for model in problem.models if not _is_normalised(model)]
    if not doubtful:
        return []
    return [
        f"The prior of {' and of '.join(doubtful)} is not known to integrate to 1. "
        "The Laplace and exact values use it as typed, so their Bayes factor carries any arbitrary "
        "constant in it; the intrinsic Bayes factors of ibf compare do not."
    ]


def split_cautions(problem: Problem, split: Split | None) -> list[str]:
    found: list[str] = []
    if split is None:
        return found
    if split.larger is problem.M0:
        found.append("The larger model is M0, so the tested parameters are M0's.")
    if split.is_renamed:
        names = ", ".join(parameter.name for parameter in split.common)
        found.append(f"The PBIC of both models takes a flat prior on {split.larger.name}'s {names}.")
    if split.null_on_boundary:
        found.append(
            f"The null value lies on the boundary of {split.larger.name}'s parameter space, "
            "but PBIC's prior spreads to both sides of it."
        )
    return found


def _is_normalised(model: Hypothesis) -> bool:
    if not model.parameters or len(model.parameters) > _MOST_INTEGRATED:
        return not model.parameters
    try:
        mass = sample_marginal(model).log_prior_mass
    except (InputError, NumericalError):
        return False
    return abs(mass.log) <= 1e-6 + 10 * mass.error
