"""Models and problems: how they are stated, read and related."""

from symbolic_ibf.models.files import bundled_files, find_file, load
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.model import Formula, Hypothesis, Model, NamedPrior
from symbolic_ibf.models.nesting import Nesting, Relation
from symbolic_ibf.models.problem import Problem

__all__ = [
    "Formula",
    "Hypothesis",
    "Law",
    "Model",
    "NamedPrior",
    "Nesting",
    "Problem",
    "Relation",
    "bundled_files",
    "find_file",
    "load",
]
