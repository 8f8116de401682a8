"""The integration engine: definite integrals and sums by rules that carry their conditions."""

from symbolic_ibf.calculus.algebra.tidy import expand_logs, tidy
from symbolic_ibf.calculus.algebra.zero import is_zero
from symbolic_ibf.calculus.rules.gaussian import COMPLEX_RULES
from symbolic_ibf.calculus.search import integrate

__all__ = ["COMPLEX_RULES", "expand_logs", "integrate", "is_zero", "tidy"]
