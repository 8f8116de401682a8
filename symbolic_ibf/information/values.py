"""The criteria of two models as numbers. Smaller is better, and None stands for one that does not apply."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import mpmath
import numpy as np
import sympy as sp

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.fitting import BoundProblem, Fit, Kind, Likelihood, Matrix, fit, nesting_on
from symbolic_ibf.information.robust import penalty
from symbolic_ibf.information.sizes import Directions, at_estimates, tested_directions
from symbolic_ibf.information.spectrum import log_determinant
from symbolic_ibf.information.split import NoSplitError, Split, find_split
from symbolic_ibf.marginals import Estimate, sample_marginal
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.syntax import to_text

_NODES = 16  # for each parameter, at the least
_MOST_TERMS = 10**7
_log = logging.getLogger(__name__)


class Criterion(StrEnum):
    BIC = "bic"
    BIC_TESS = "bic_tess"
    PBIC = "pbic"
    PBIC_STAR = "pbic_star"
    LAPLACE = "laplace"
    EXACT = "exact"
    """Minus twice the log marginal under the stated prior."""


@dataclass
class ModelValues:
    fit: Fit
    criteria: dict[Criterion, float] = field(default_factory=dict)
    s: float | None = None
    """The geometric mean of the eigenvalues of the observed information for each observation."""
    exact_error: float | None = None

    @property
    def model(self) -> Hypothesis:
        return self.fit.likelihood.model

    @property
    def constant(self) -> float | None:
        """The term that BIC leaves out, which Clarke's (2) and (5) identify."""
        if Criterion.LAPLACE not in self.criteria:
            return None
        return self.criteria[Criterion.LAPLACE] - self.criteria[Criterion.BIC]


class Values:
    """Fits both models and works out every criterion but the exact value, which `add_exact` tries."""

    def __init__(self, bound: BoundProblem) -> None:
        self.problem, self.table = bound.problem, bound.table
        self.notes: list[str] = []
        self.models: Mapping[str, ModelValues] = {m.name: self._alone(m) for m in self.problem.models}
        self.split: Split | None = None
        self.directions: Directions | None = None
        nesting, identities = nesting_on(self.problem, self.table)
        if identities:
            held = " and ".join(f"{name} = {to_text(value)}" for name, value in identities.items())
            self.notes.append(f"The models are nested because {held} in every row of these data.")
        try:
            self.split = find_split(self.problem, nesting)
            self._add_prior_based(self.split)
        except NoSplitError as reason:
            self.notes.append(reason.note)
        except NumericalError as reason:
            self.notes.append(f"There are no effective sample sizes: {reason}.")

    @property
    def log_B10(self) -> dict[Criterion, float]:
        """The log Bayes factor for M1 that each criterion implies."""
        M0, M1 = (values.criteria for values in self.models.values())
        return {name: (M0[name] - M1[name]) / 2 for name in Criterion if name in M0 and name in M1}

    def add_exact(self, model: Hypothesis) -> None:
        if not model.has_prior:
            return
        _log.info("integrating the likelihood of %s", model.name)
        values = self.models[model.name]
        try:
            found = _log_marginal(values.fit.likelihood)
        except (InputError, NumericalError) as reason:
            self.notes.append(f"{model.name} has no exact value: {reason}.")
            return
        if math.isfinite(found.log):
            values.criteria[Criterion.EXACT], values.exact_error = -2 * found.log, 2 * found.error
        else:
            kind = "zero" if found.log < 0 else "infinite"
            doubt = ", as far as double precision can tell" if found.dimension else ""
            self.notes.append(f"{model.name} has no exact value: its marginal is {kind}{doubt}.")

    def _alone(self, model: Hypothesis) -> ModelValues:
        _log.info("fitting %s", model.name)
        values = ModelValues(fit(model, self.table))
        information, n, k = values.fit.information, self.table.n, len(model.parameters)
        deviance, flaw = -2 * values.fit.height, values.fit.irregularity
        if flaw and flaw.kind is not Kind.ILL_CONDITIONED:
            self.table.refuse_extreme_scale()
            self.notes.append(f"{model.name} has no criteria, which need a regular maximum: {flaw.message}.")
            return values
        values.criteria[Criterion.BIC] = deviance + k * math.log(n)
        if information is None:
            self.notes.append(
                f"{model.name} has BIC, but no criterion that needs its information: {flaw and flaw.message}."
            )
            return values
        volume = log_determinant(information)
        values.s = math.exp(volume / k) / n if k else None
        log_prior = self._log_prior(model, values.fit)
        if log_prior is not None:
            values.criteria[Criterion.LAPLACE] = deviance + volume - k * math.log(2 * math.pi) - 2 * log_prior
        return values

    def _log_prior(self, model: Hypothesis, found: Fit) -> float | None:
        at = {parameter: sp.Rational(value) for parameter, value in found.estimates.items()}
        try:
            density = evaluate(model.prior, at) if model.has_prior else None
        except (InputError, NumericalError) as error:
            reason = str(error)
        else:
            if density is not None and 0 < density < mpmath.inf:
                return float(mpmath.log(density))
            reason = "it has no prior" if density is None else "its prior is 0 or infinite at the estimates"
        self.notes.append(f"{model.name} has no Laplace value: {reason}.")
        return None

    def _add_prior_based(self, split: Split) -> None:
        smaller, larger = self.models[split.smaller.name], self.models[split.larger.name]
        if smaller.fit.information is not None:
            pbic = -2 * smaller.fit.height + _common_volume(split, smaller.fit, smaller.fit.information)
            smaller.criteria |= {Criterion.PBIC: pbic, Criterion.PBIC_STAR: pbic}
            smaller.criteria[Criterion.BIC_TESS] = smaller.criteria[Criterion.BIC]
        if larger.fit.information is None:
            return
        self.directions = found = tested_directions(split, larger.fit, larger.fit.information)
        deviance, squared_z = -2 * larger.fit.height, found.estimates**2 / found.variances
        sizes = [*np.maximum(found.general_sizes, 1), *[self.table.n] * len(split.common)]
        larger.criteria[Criterion.BIC_TESS] = deviance + float(np.log(sizes).sum())
        for name in (Criterion.PBIC, Criterion.PBIC_STAR):
            charges = penalty(squared_z, found.prior_sizes, star=name is Criterion.PBIC_STAR)
            larger.criteria[name] = deviance + found.common_log_determinant + float(charges.sum())
        if found.prior_sizes.min() < 1 - 1e-9:
            self.notes.append("An effective sample size below 1 counts as 1 in the criteria.")


def _log_marginal(likelihood: Likelihood) -> Estimate:
    """The criteria are meant to be quick, so long quadratures are left to `compare`."""
    reduced, table = likelihood.reduced, likelihood.table
    too_long = NumericalError("it would take a long quadrature")
    is_normal = any(map(reduced.is_normal_mean, range(len(reduced.predictors))))
    if not is_normal and _NODES**likelihood.size > _MOST_TERMS:
        raise too_long
    marginal = sample_marginal(likelihood.model)
    if marginal.reduced.moving and table.n * _NODES**marginal.reduced.dimension > _MOST_TERMS:
        raise too_long
    return marginal.log_value(table)


def _common_volume(split: Split, found: Fit, information: Matrix) -> float:
    """log|J| of the smaller model in the common parameters, on which both models have one flat prior."""
    slopes = [
        image.diff(parameter) for image in split.common.values() for parameter in split.smaller.parameters
    ]
    jacobian = at_estimates(slopes, found).reshape(information.shape)
    return log_determinant(information) - 2 * float(np.linalg.slogdet(jacobian)[1])
