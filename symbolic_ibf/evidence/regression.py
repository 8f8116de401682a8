"""Whether the corrections for nested normal regressions have a variance."""

from typing import NamedTuple

import sympy as sp
from sympy import Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.marginals import SampleMarginal
from symbolic_ibf.marginals.least_squares import LeastSquares


class _PowerLaw(NamedTuple):
    """A marginal that is a power of the residual sum of squares, which has so many degrees of freedom."""

    power: Expr
    degrees: int


def has_infinite_variance(average: str, null: SampleMarginal, full: SampleMarginal, size: int) -> bool:
    """Of B01, or of its log, under the full model. Raises NumericalError for models of another kind.

    B01² is Q0^(2 p0) / Q1^(2 p1), with Q1 ≤ Q0. Near 0 a sum of squares on d degrees of freedom has a density
    like Q^(d/2 - 1), so the mean can diverge as Q1 vanishes, or as both do. That of (log B01)² cannot.
    """
    (p0, d0), (p1, d1) = _power_law(null, size), _power_law(full, size)
    return average == "arithmetic" and bool(d1 - 4 * p1 <= 0 or d0 + 4 * (p0 - p1) <= 0)


def _power_law(marginal: SampleMarginal, size: int) -> _PowerLaw:
    fits = [summary for summary in marginal.reduced.summaries if isinstance(summary, LeastSquares)]
    if marginal.formula is not None and len(fits) == 1:
        (fit,) = fits
        formula = marginal.formula.subs(marginal.size, size)
        power = sp.cancel(sp.powsimp(fit.residual * formula.diff(fit.residual) / formula))
        is_plain = fit.eliminated == len(fit.columns) and not fit.prior_rows
        if is_plain and power.is_Rational and fit.response == marginal.model.observation:
            return _PowerLaw(power, size - fit.eliminated)
    raise NumericalError(f"the marginal of {marginal.model.name} is no power of a residual sum of squares")
