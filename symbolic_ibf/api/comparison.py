"""Comparing a problem's two models on data."""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symbolic_ibf import evidence
from symbolic_ibf.api.problems import ProblemLike, as_problem, input_files, problem_as_dict
from symbolic_ibf.api.result import Result
from symbolic_ibf.core.deadline import deadline
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.evidence.results import AVERAGED
from symbolic_ibf.fitting import bind
from symbolic_ibf.marginals import Estimate
from symbolic_ibf.models import Formula, Problem
from symbolic_ibf.syntax import parse_formula
from symbolic_ibf.tables import Data, Table

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def compare(
    problem: ProblemLike,
    data: Data,
    *,
    column: str | None = None,
    constants: Mapping[str, Formula] | None = None,
    u: Formula | None = None,
    prior_odds: Formula = 1,
    max_training: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> "Comparison":
    """The intrinsic, fractional and related Bayes factors of M1 to M0.

    `data` is a path, an array, or a mapping or frame of columns. `prior_odds` are those of M1 to M0.
    Beyond `max_training` training samples, a random selection is made with the `seed`. At the time limit,
    in seconds, the result holds the factors found by then, and its `timed_out` is true.
    """
    start = time.monotonic()
    options = evidence.Options(max_training, seed, time_limit)
    odds = _positive_number(prior_odds)
    with deadline(time_limit):
        bound = bind(as_problem(problem), data, column, constants)
        with located(bound.problem.source or "the problem"):
            formulas = evidence.Formulas(bound.problem, u)
    left = None if time_limit is None else max(0.0, time_limit - (time.monotonic() - start))
    found = evidence.weigh(formulas, bound.table, replace(options, time_limit=left))
    return Comparison(found, formulas, bound.table, options, odds, input_files(bound.problem, data))


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """`log_B10`, `B10` and `posterior_M1` are by method, with None where a method has no value."""

    details: evidence.Evidence
    formulas: evidence.Formulas
    table: Table
    options: evidence.Options
    prior_odds: float
    _inputs: tuple[Path, ...] = ()

    @property
    def problem(self) -> Problem:
        return self.formulas.problem

    @property
    def n(self) -> int:
        return self.details.n

    @property
    def k(self) -> int | None:
        return self.details.k

    @property
    def log_B10(self) -> dict[str, float | None]:
        return {name: factor.log_B10 for name, factor in self.details.factors.items()}

    @property
    def B10(self) -> dict[str, float | None]:
        """inf or 0 beyond the range of a double, where `log_B10` still holds."""
        return {name: factor.B10 for name, factor in self.details.factors.items()}

    @property
    def posterior_M1(self) -> dict[str, float | None]:
        return {
            name: factor.probability_of_M1(self.prior_odds) for name, factor in self.details.factors.items()
        }

    @property
    def favoured(self) -> str | None:
        """The name of a model; None if the methods disagree or none has a preference."""
        return self.details.verdict.favoured

    @property
    def timed_out(self) -> bool:
        return self.details.timed_out

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self._inputs

    @cached_property
    def growth(self) -> list[evidence.Point]:
        """The factors on more and more of the rows, taken in a random order."""
        return evidence.growth(self.formulas, self.table, self.details, self.options.seed)

    @cached_property
    def sensitivity(self) -> list[evidence.Point]:
        """The factors for training sizes from k upwards."""
        return evidence.sensitivity(self.formulas, self.table, self.details, self.options.seed)

    def on(self, data: Data, *, column: str | None = None) -> "Comparison":
        """The same comparison on other data, without deriving its formulas again."""
        table = bind(self.problem, data, column).table
        found = evidence.weigh(self.formulas, table, self.options)
        return replace(self, details=found, table=table, _inputs=input_files(self.problem, data))

    def as_dict(self) -> dict[str, Any]:
        found, factors = self.details, self.details.factors
        return {
            "problem": problem_as_dict(self.problem),
            "data": self.table.describe(),
            "n": self.n,
            "k": self.k,
            "training": self._training_as_dict(),
            "log_B10": self.log_B10,
            "B10": self.B10,
            "prior_odds": self.prior_odds,
            "posterior_M1": self.posterior_M1,
            "favoured": self.favoured,
            "methods_disagree": found.verdict.disagree,
            "standard_error": {name: factors[name].standard_error for name in AVERAGED},
            "infinite_variance": [name for name, factor in factors.items() if factor.infinite_variance_under],
            "monte_carlo_error": {name: factors[name].monte_carlo_error for name in AVERAGED},
            "quadrature_error": {name: factor.quadrature_error for name, factor in factors.items()},
            "missing": {name: factor.reason for name, factor in factors.items() if factor.reason},
            "marginals": {f"M{i}": _marginal_as_dict(marginal) for i, marginal in enumerate(found.marginals)},
            "notes": list(found.notes),
            "timed_out": self.timed_out,
        }

    def report(self) -> "Report":
        from symbolic_ibf.report.comparison import comparison_report

        curves = (lambda: self.growth), (lambda: self.sensitivity)
        return comparison_report(self.details, self.formulas, self.table, self.prior_odds, *curves)

    def _training_as_dict(self) -> dict[str, Any] | None:
        if (training := self.details.training) is None:
            return None
        counts = ("size", "total", "examined", "used", "left_out", "undecided")
        return {name: getattr(training, name) for name in counts} | {"seed": training.seed}


def _marginal_as_dict(marginal: Estimate) -> dict[str, Any]:
    return {
        "log": marginal.log,
        "form": "numeric" if marginal.dimension else "closed",
        "checks": [asdict(check) for check in marginal.checks],
    }


def _positive_number(odds: Formula) -> float:
    with located("prior odds"):
        value = parse_formula(odds)
        if not (value.is_number and value.is_real and 0 < float(value) < math.inf):
            raise InputError("expected a positive number, such as 3 or 1/9")
    return float(value)
