"""The intrinsic priors as stand-alone Python and R."""

from symbolic_ibf.report.code.module import prior_as_code

__all__ = ["prior_as_code"]
