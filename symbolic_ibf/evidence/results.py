"""What a comparison holds."""

import sys
from bisect import bisect
from dataclasses import dataclass, field
from math import exp, inf, isinf, log

from symbolic_ibf.evidence.averages import TrainingAverages
from symbolic_ibf.marginals import Estimate

AVERAGED = ("arithmetic", "geometric", "median")
FROM_INTRINSIC_PRIORS = ("expected", "intrinsic_prior")

_STRENGTHS = ("weak", "positive", "strong", "very strong")
_LARGEST_LOG = log(sys.float_info.max)
_THRESHOLDS = (log(3), log(20), log(150))


@dataclass(frozen=True)
class Factor:
    """One method's Bayes factor of M1 to M0. Its errors are those of log B10."""

    log_B10: float | None = None
    reason: str = ""
    """Why there is no value, as a clause."""
    standard_error: float | None = None
    """Of the correction term, as a U-statistic or a U-quantile."""
    infinite_variance_under: str | None = None
    """The fitted model under which that standard error does not exist."""
    monte_carlo_error: float | None = None
    quadrature_error: float = 0.0

    @property
    def B10(self) -> float | None:
        return None if self.log_B10 is None else exp(self.log_B10) if self.log_B10 < _LARGEST_LOG else inf

    @property
    def is_certain(self) -> bool:
        """Whether the data are impossible under one model."""
        return self.log_B10 is not None and isinf(self.log_B10)

    def probability_of_M1(self, prior_odds: float) -> float | None:
        if self.log_B10 is None:
            return None
        log_odds = self.log_B10 + log(prior_odds)
        lesser = exp(-abs(log_odds))
        return (1 if log_odds > 0 else lesser) / (1 + lesser)


@dataclass(frozen=True)
class Verdict:
    """The methods that favour each model, and the least and the greatest strength of their evidence."""

    for_M0: tuple[str, ...]
    for_M1: tuple[str, ...]
    weakest: str = ""
    strongest: str = ""

    @property
    def disagree(self) -> bool:
        return bool(self.for_M0 and self.for_M1)

    @property
    def favoured(self) -> str | None:
        return None if self.disagree else "M1" if self.for_M1 else "M0" if self.for_M0 else None


@dataclass
class Evidence:
    """Filled in step by step, so that a time limit leaves what had been found by then."""

    n: int
    k: int | None = None
    marginals: tuple[Estimate, ...] = ()
    """Of the whole sample, under the starting priors."""
    training: TrainingAverages | None = None
    factors: dict[str, Factor] = field(default_factory=dict)
    estimates: dict[str, dict[str, float]] = field(default_factory=dict)
    """The maximum likelihood estimates of those models that were fitted."""
    variance_unknown: list[str] = field(default_factory=list)
    """The averages whose standard errors are given although theory has not shown that they exist."""
    notes: list[str] = field(default_factory=list)
    timed_out: bool = False

    @property
    def missing(self) -> dict[str, list[str]]:
        """The methods without a value, by the reason."""
        groups: dict[str, list[str]] = {}
        for name, factor in self.factors.items():
            if factor.reason:
                groups.setdefault(factor.reason, []).append(name)
        return groups

    @property
    def verdict(self) -> Verdict:
        logs = {
            name: factor.log_B10
            for name, factor in self.factors.items()
            if name != "uncorrected" and factor.log_B10 is not None and abs(factor.log_B10) > 1e-8
        }
        if not logs:
            return Verdict((), ())
        sizes = [abs(value) for value in logs.values()]
        return Verdict(
            tuple(name for name, value in logs.items() if value < 0),
            tuple(name for name, value in logs.items() if value > 0),
            *(_STRENGTHS[bisect(_THRESHOLDS, size)] for size in (min(sizes), max(sizes))),
        )
