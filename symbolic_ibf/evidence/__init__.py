"""Intrinsic Bayes factors on data."""

from symbolic_ibf.evidence.curves import Point, growth, sensitivity
from symbolic_ibf.evidence.factors import Options, weigh
from symbolic_ibf.evidence.formulas import Formulas
from symbolic_ibf.evidence.results import Evidence, Factor, Verdict

__all__ = ["Evidence", "Factor", "Formulas", "Options", "Point", "Verdict", "growth", "sensitivity", "weigh"]
