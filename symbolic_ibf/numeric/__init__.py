"""Numbers from formulas: to any precision with mpmath, or for whole arrays with NumPy."""

from symbolic_ibf.numeric.evaluation import Estimate, estimate, evaluate, exact_number, holds
from symbolic_ibf.numeric.points import sample_points
from symbolic_ibf.numeric.quantity import Quantity
from symbolic_ibf.numeric.stable import stable_log
from symbolic_ibf.numeric.vectorised import vectorise, vectorise_log

__all__ = [
    "Estimate",
    "Quantity",
    "estimate",
    "evaluate",
    "exact_number",
    "holds",
    "sample_points",
    "stable_log",
    "vectorise",
    "vectorise_log",
]
