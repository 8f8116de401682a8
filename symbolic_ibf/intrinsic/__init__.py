"""The derivation of intrinsic priors."""

from symbolic_ibf.intrinsic.checked import checked_total
from symbolic_ibf.intrinsic.deriver import Deriver, derive
from symbolic_ibf.intrinsic.projection import project
from symbolic_ibf.intrinsic.results import AVERAGES, Derivation, Projection, Solution, Status

__all__ = [
    "AVERAGES",
    "Derivation",
    "Deriver",
    "Projection",
    "Solution",
    "Status",
    "checked_total",
    "derive",
    "project",
]
