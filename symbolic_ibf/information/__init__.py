"""Information criteria: BIC, its refinements, effective sample sizes and PBIC."""

from symbolic_ibf.information.analysis import InSymbols, OnData
from symbolic_ibf.information.values import Criterion, ModelValues, Values

__all__ = ["Criterion", "InSymbols", "ModelValues", "OnData", "Values"]
