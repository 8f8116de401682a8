"""Tests of formulas against numerical work from the definitions. Nothing here knows how they were found."""

from symbolic_ibf.checking.attainment import is_attained
from symbolic_ibf.checking.projections import check_projection
from symbolic_ibf.checking.totals import check_equal, check_total

__all__ = ["check_equal", "check_projection", "check_total", "is_attained"]
