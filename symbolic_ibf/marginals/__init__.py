"""The marginal likelihood of a whole sample, for a general n and on data."""

from symbolic_ibf.marginals.sample import Estimate, SampleMarginal, sample_marginal
from symbolic_ibf.marginals.statistics import Kind, Statistic

__all__ = ["Estimate", "Kind", "SampleMarginal", "Statistic", "sample_marginal"]
