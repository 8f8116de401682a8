"""The Bayes factors of a problem on a table of data."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, isfinite
from numbers import Integral

import mpmath

from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.evidence.formulas import INSIDE, Formulas
from symbolic_ibf.evidence.results import AVERAGED, FROM_INTRINSIC_PRIORS, Evidence, Factor
from symbolic_ibf.evidence.simulation import log_mean
from symbolic_ibf.evidence.training import least_size, training_samples
from symbolic_ibf.evidence.variance import is_infinite_for_regressions
from symbolic_ibf.fitting import Fit, fit, nesting_on
from symbolic_ibf.marginals import Estimate
from symbolic_ibf.models import Hypothesis, Relation
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.tables import Table

_log = logging.getLogger(__name__)

_DOMINANT_SHARE = 0.5
_FEW_USED = 0.25


@dataclass(frozen=True)
class Options:
    max_training: int | None = None
    seed: int = 0
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.max_training is not None and not _is_whole(self.max_training, 1):
            raise InputError("expected a whole number, at least 1", "max training")
        if not _is_whole(self.seed, 0):
            raise InputError("expected a whole number, at least 0", "seed")


def _is_whole(value: object, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def weigh(formulas: Formulas, table: Table, options: Options) -> Evidence:
    """At the time limit, the result holds what had been found and says so."""
    weighing = _Weighing(formulas, table, options, Evidence(table.n))
    evidence = weighing.evidence
    try:
        with deadline(options.time_limit):
            weighing.complete()
    except TimeLimitError:
        evidence.timed_out = True
    missing = Factor(reason="the time limit ran out")
    evidence.factors = {name: evidence.factors.get(name, missing) for name in weighing.methods}
    return evidence


def _ratio(m0: Estimate, m1: Estimate, failure: str) -> Factor:
    if not isfinite(m1.log - m0.log):
        raise NumericalError(failure)
    return Factor(m1.log - m0.log, quadrature_error=m0.error + m1.error)


@dataclass
class _Weighing:
    formulas: Formulas
    table: Table
    options: Options
    evidence: Evidence
    methods: tuple[str, ...] = ("uncorrected", *AVERAGED, "fractional")
    _fits: dict[str, Fit] = field(default_factory=dict)
    _has_H1: bool = True

    def complete(self) -> None:
        """The cheap factors come first, so that a time limit costs the least."""
        formulas, evidence = self.formulas, self.evidence
        if formulas.has_intrinsic_priors:
            self.methods += FROM_INTRINSIC_PRIORS
        elif formulas.u is not None:
            evidence.notes.append("The u given is not used: it serves nested models without covariates.")
        if formulas.deriver is not None:
            evidence.k = formulas.deriver.training.k
            self._training_size()
        uncorrected = evidence.factors["uncorrected"] = self._uncorrected()
        if not self._are_both_possible:
            evidence.factors = dict.fromkeys(self.methods, uncorrected)
        elif evidence.k is None:
            self._find_k()
        has_stated_size = self._are_both_possible and formulas.problem.training_size is not None
        if evidence.k is not None or has_stated_size:
            self._corrections(self._training_size())

    def _find_k(self) -> None:
        _log.info("finding the minimal training size")
        size, undecided = least_size(self.formulas, self.table)
        doubt = f"quadrature cannot tell whether {size - 1} rows give finite marginals"
        if undecided == 1:
            reason = f"the minimal training size is undecided, as {doubt}; state a training_size"
            self.evidence.factors |= dict.fromkeys(self.methods[1:], Factor(reason=reason))
            return
        self.evidence.k = size
        if undecided:
            self.evidence.notes.append(f"The minimal training size may be smaller: for some sets, {doubt}.")

    @property
    def _are_both_possible(self) -> bool:
        """Whether both models can have given the data. If not, no correction changes the answer."""
        return all(isfinite(marginal.log) for marginal in self.evidence.marginals)

    @cached_property
    def _relation(self) -> Relation:
        return nesting_on(self.formulas.problem, self.table).nesting.relation

    def _corrections(self, size: int) -> None:
        if not self._are_both_possible:
            self._average(size)
            return
        self._attempt("fractional", lambda: self._fractional(size))
        self._average(size)
        self._averaged_factors()
        if self.formulas.has_intrinsic_priors:
            self._attempt("expected", self._expected)
            self._attempt("intrinsic_prior", self._intrinsic_prior)
        self._withhold_errors_without_a_variance()

    def _attempt(self, name: str, compute: Callable[[], Factor]) -> None:
        _log.info("computing the %s factor", name.replace("_", " "))
        try:
            self.evidence.factors[name] = compute()
        except NumericalError as error:
            self.evidence.factors[name] = Factor(reason=str(error).rstrip("."))

    def _training_size(self) -> int:
        problem, k, n = self.formulas.problem, self.evidence.k or 0, self.table.n
        size = k if problem.training_size is None else problem.training_size
        if size < k:
            raise InputError(f"{size} is below the minimal training size, k = {k}", "training_size")
        if size > n:
            raise InputError(f"a training sample needs {size} rows, and the data have {n}", self.table.source)
        return size

    def _uncorrected(self) -> Factor:
        _log.info("finding the marginals of the whole sample")
        m0, m1 = self.evidence.marginals = tuple(m.log_value(self.table) for m in self.formulas.marginals)
        for name, marginal in (("M0", m0), ("M1", m1)):
            if marginal.log == inf:
                raise InputError(
                    f"the marginal of {name} is infinite on these data, so they hold no training sample; "
                    "look for too few distinct values, collinear covariates, an exact fit or separation",
                    self.table.source,
                )
            if marginal.log == -inf:
                self.evidence.notes.append(f"The data are impossible under {name}, whatever the prior.")
        if m0.log == m1.log == -inf:
            raise InputError("the data are impossible under both models", self.table.source)
        return Factor(m1.log - m0.log, quadrature_error=m0.error + m1.error)

    def _corrected(self, log_correction: float, error: float = 0.0) -> Factor:
        start = self.evidence.factors["uncorrected"]
        assert start.log_B10 is not None
        return Factor(start.log_B10 + log_correction, quadrature_error=start.quadrature_error + error)

    def _fractional(self, size: int) -> Factor:
        m0, m1 = (marginal.log_value(self.table, size / self.table.n) for marginal in self.formulas.marginals)
        part = _ratio(
            m0, m1, f"a marginal is infinite with the likelihood to the power {size}/{self.table.n}"
        )
        return self._corrected(m0.log - m1.log, part.quadrature_error)

    def _average(self, size: int) -> None:
        samples = training_samples(self.formulas, self.table, size)
        self.evidence.training = samples.averages(
            samples.budget(self.options.max_training, self.options.seed)
        )

    def _averaged_factors(self) -> None:
        evidence, training = self.evidence, self.evidence.training
        assert training is not None
        if not training.is_reliable:
            reason = f"the marginals of {training.undecided:,} training samples could not be computed"
            evidence.factors |= dict.fromkeys(AVERAGED, Factor(reason=reason))
        elif not training.used:
            reason = f"no set of {training.size} rows that was tried has finite, positive marginals"
            evidence.factors |= dict.fromkeys(AVERAGED, Factor(reason=reason))
        else:
            for name, found in training.corrections.items():
                evidence.factors[name] = replace(
                    self._corrected(found.log),
                    standard_error=found.standard_error,
                    monte_carlo_error=found.monte_carlo_error,
                )
                if name != "median" and found.standard_error is not None:
                    evidence.variance_unknown.append(name)
            if training.largest_share > _DOMINANT_SHARE and training.used > 4 / _DOMINANT_SHARE:
                evidence.notes.append(
                    f"One training sample gives {training.largest_share:.0%} of the arithmetic mean of B01, "
                    "so the arithmetic factor is unstable; the geometric and the median factors are less so."
                )
        if self.formulas.problem.covariates and training.used < _FEW_USED * training.examined:
            evidence.notes.append(
                "Few sets of rows can serve as training samples, and those may be unusual. "
                "With a larger training_size more can."
            )
        if self._relation is Relation.REVERSED:
            evidence.notes.append(
                "The larger model is in M0. Swap the models before using the arithmetic factor."
            )

    def _fit(self, model: Hypothesis) -> Fit:
        if model.name not in self._fits:
            found = self._fits[model.name] = fit(model, self.table)
            self.evidence.estimates[model.name] = {p.name: value for p, value in found.estimates.items()}
        return self._fits[model.name]

    def _estimates(self, model: Hypothesis) -> dict[str, float]:
        found = self._fit(model)
        if found.loglik is None and found.irregularity:
            raise NumericalError(
                f"{model.name} has no maximum likelihood estimate: {found.irregularity.message}"
            )
        return self.evidence.estimates[model.name]

    def _expected(self) -> Factor:
        formulas, model = self.formulas, self.formulas.problem.M1
        estimates = self._estimates(model)
        if formulas.H1_is_out_of_reach(estimates):
            self._has_H1 = False
            factor = formulas.quantity("B01")
            found = log_mean(factor.expr, factor.arguments, model, estimates, self.table.observed)
            return self._corrected(found.log, found.error)
        H1 = formulas.quantity("H1.arithmetic")
        H = H1.evaluate(estimates, digits=10 if depth(H1.expr) < 2 else 7)
        if not 0 < H < inf:
            kind = "undefined" if mpmath.isnan(H) else "infinite" if H else "zero"
            raise NumericalError(f"H1 is {kind} at the maximum likelihood estimate")
        return self._corrected(float(mpmath.log(H)))

    def _intrinsic_prior(self) -> Factor:
        if not self._has_H1:
            raise NumericalError("the prior holds H1, a multiple integral beyond the reach of quadrature")
        m0, m1 = (
            marginal.log_value_by_quadrature(self.table) for marginal in self.formulas.intrinsic_marginals
        )
        return _ratio(m0, m1, "a marginal under the intrinsic priors is infinite or zero")

    def _withhold_errors_without_a_variance(self) -> None:
        """A standard error stays unless the variance of its terms is infinite under the better fit."""
        evidence = self.evidence
        for name in list(evidence.variance_unknown):
            _log.info("finding whether the %s correction has a variance", name)
            with suppress(NumericalError):
                if model := self._with_infinite_variance(name):
                    evidence.factors[name] = replace(
                        evidence.factors[name], standard_error=None, infinite_variance_under=model
                    )
                evidence.variance_unknown.remove(name)

    def _with_infinite_variance(self, average: str) -> str | None:
        """Raises NumericalError if that cannot be told."""
        formulas, problem = self.formulas, self.formulas.problem
        model = problem.M1
        if problem.covariates and self._relation in INSIDE:
            is_infinite = is_infinite_for_regressions(average, *formulas.marginals, self._training_size())
        else:
            if not (problem.covariates or self._relation in INSIDE):
                model = max(problem.models, key=lambda candidate: self._fit(candidate).height)
            is_infinite = formulas.second_moment(average, model).is_infinite(self._estimates(model))
        return model.name if is_infinite else None
