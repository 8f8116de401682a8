"""Deriving the intrinsic priors of a problem."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sympy import Expr

from symbolic_ibf import intrinsic
from symbolic_ibf.api.formula import Formula
from symbolic_ibf.api.problems import ProblemLike, as_problem, input_files, problem_as_dict
from symbolic_ibf.api.result import CODE_SUFFIXES, Result
from symbolic_ibf.core.deadline import deadline
from symbolic_ibf.core.errors import located
from symbolic_ibf.intrinsic import results
from symbolic_ibf.models import Problem
from symbolic_ibf.syntax import to_text

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def derive(
    problem: ProblemLike, u: str | Expr | None = None, *, time_limit: float | None = None, check: bool = True
) -> "Derivation":
    """The training size, the projections, the limits H and the intrinsic priors.

    `u` is M0's intrinsic prior over its starting prior. At the time limit, in seconds, the result holds
    what has been derived, and its `timed_out` is true.
    """
    start = time.monotonic()
    with deadline(time_limit):
        problem = as_problem(problem)
    left = None if time_limit is None else max(0.0, time_limit - (time.monotonic() - start))
    found = intrinsic.derive(problem, u=u, time_limit=left, check=check)
    return Derivation(found, input_files(problem))


def derive_quantity(
    problem: ProblemLike, name: str, u: str | Expr | None = None, *, time_limit: float | None = None
) -> Formula:
    """One quantity, such as "H1.arithmetic", without the parts of the derivation that it does not need."""
    with deadline(time_limit):
        problem = as_problem(problem)
        return Formula(intrinsic.Deriver(problem, u=u).quantity(name), files=input_files(problem))


@dataclass(frozen=True, repr=False)
class Derivation(Result):
    """Index it by a quantity's name, as in `derivation["H1.arithmetic"]`."""

    details: results.Derivation
    files: tuple[Path, ...] = ()
    hurried: bool = False
    suffixes: ClassVar[tuple[str, ...]] = (*Result.suffixes, *CODE_SUFFIXES)

    @property
    def problem(self) -> Problem:
        return self.details.problem

    @property
    def k(self) -> int | None:
        return self.details.k

    @property
    def nested(self) -> bool | None:
        return self.details.nested

    @property
    def solution(self) -> Mapping[str, results.Solution]:
        return self.details.solution

    @property
    def quantities(self) -> dict[str, Formula]:
        return {name: self[name] for name in self.details.quantities}

    @property
    def timed_out(self) -> bool:
        return self.details.timed_out

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self.files

    def __getitem__(self, name: str) -> Formula:
        return Formula(self.details[name], files=self.files)

    def __iter__(self) -> Iterator[str]:
        return iter(self.details.quantities)

    def in_a_hurry(self) -> Self:
        return replace(self, hurried=True)

    def as_dict(self) -> dict[str, Any]:
        training = self.details.training
        return {
            "problem": problem_as_dict(self.problem),
            "k": self.k,
            "training_size": len(training.sample) if training else None,
            "nested": self.nested,
            "solution": {average: _solution_as_dict(found) for average, found in self.solution.items()},
            "quantities": {name: formula.as_dict() for name, formula in self.quantities.items()},
            "notes": list(self.details.notes),
            "timed_out": self.timed_out,
        }

    def report(self) -> "Report":
        from symbolic_ibf.report.derivation import derivation_report

        return derivation_report(self.details, hurried=self.hurried)

    def _files(self, target: Path, *, body: bool, figures: bool) -> dict[Path, bytes]:
        if target.suffix.lower() not in map(str.lower, CODE_SUFFIXES):
            return super()._files(target, body=body, figures=figures)
        from symbolic_ibf.report.code import prior_as_code

        with located(str(target)):
            return {target: prior_as_code(self.details, target.suffix.lower()).encode()}


def _solution_as_dict(solution: results.Solution) -> dict[str, Any]:
    found: dict[str, Any] = {
        "status": solution.status.value,
        "reason": solution.reason,
        "u": None if solution.u is None else to_text(solution.u),
        "obstacles": list(solution.obstacles),
        "checks": [asdict(check) for check in solution.checks],
        "notes": list(solution.notes),
    }
    if solution.contradiction:
        found["contradiction"] = {
            "H1": float(solution.contradiction.H1),
            "H0": float(solution.contradiction.H0),
        }
    if propriety := solution.propriety:
        found["proper"] = propriety.proper
        found["mass"] = to_text(propriety.mass.expr) if propriety.mass else None
        found["distribution"] = propriety.law.name if propriety.law else None
    return found
