"""Whether the terms of a correction have the finite variance that its standard error supposes."""

from collections.abc import Mapping
from math import inf, isfinite
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.steps import Form
from symbolic_ibf.core.trees import size as count_nodes
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.intrinsic.limits import mean_of
from symbolic_ibf.marginals import SampleMarginal
from symbolic_ibf.marginals.least_squares import LeastSquares
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.pieces import branches, in_cases
from symbolic_ibf.numeric import vectorise_log

_LARGEST_SIZE_FOR_QUADRATURE = 2
_LONGEST_FACTOR = 50  # nodes


def is_long(factor: Expr) -> bool:
    """Whether B01 is such that the engine would work long on a mean of it, and most likely in vain."""
    return count_nodes(factor) > _LONGEST_FACTOR


class SecondMoment:
    """The mean under a model of B01², or for the geometric average of (log B01)²."""

    def __init__(self, deriver: Deriver, average: str, model: Hypothesis) -> None:
        factor, self._model = deriver.quantity("B01"), model
        if factor.form is not Form.CLOSED:
            raise NumericalError("B01 has no closed form")
        term, facts = sp.log if average == "geometric" else sp.Id, factor.region.facts
        # A sample with a zero marginal is left out, and so adds nothing to the variance.
        cases = [
            (where, S.Zero if b in (0, sp.oo) else term(b) ** 2) for where, b in branches(factor.expr, facts)
        ]
        self._derived: Expr | None = None
        self._is_long = is_long(factor.expr)
        self._size = len(deriver.training.sample)
        if self._size > _LARGEST_SIZE_FOR_QUADRATURE and len(model.parameters) > 1:
            raise NumericalError("the integral has too many dimensions")
        self._total = mean_of(in_cases(cases, facts), model, deriver.training.sample, model.closed_space)

    def is_infinite(self, at: Mapping[str, float]) -> bool:
        """Quadrature can show that it is finite, and the engine that it is not. Else NumericalError."""
        if self._derived is None:
            if self._size <= _LARGEST_SIZE_FOR_QUADRATURE and self._log(self._total.definition, at) < inf:
                return False
            self._derived = S.NaN if self._is_long else self._by_engine()
        log = self._log(self._derived, at)
        if not (isfinite(log) or log == inf):
            raise NumericalError("the variance could not be found")
        return log == inf

    def _by_engine(self) -> Expr:
        value = self._total.outcome.value
        is_too_deep = any(
            len(total.limits) > _LARGEST_SIZE_FOR_QUADRATURE for total in value.atoms(sp.Integral, sp.Sum)
        )
        return S.NaN if is_too_deep else value

    def _log(self, expr: Expr, at: Mapping[str, float]) -> float:
        return float(vectorise_log(expr, self._model.parameters, careful=False)(**at))


class _PowerLaw(NamedTuple):
    """A marginal that is a power of the residual sum of squares, which has so many degrees of freedom."""

    power: Expr
    degrees: int


def is_infinite_for_regressions(average: str, null: SampleMarginal, full: SampleMarginal, size: int) -> bool:
    """For nested normal linear models, under the full one. Raises NumericalError for any others.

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
