"""The value of one quantity at one point."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mpmath
from sympy import Expr

from symbolic_ibf.api.derivation import derive_quantity
from symbolic_ibf.api.formula import Formula
from symbolic_ibf.api.problems import ProblemLike, as_problem, input_files, problem_as_dict
from symbolic_ibf.api.result import Result
from symbolic_ibf.core.deadline import deadline
from symbolic_ibf.models import Problem
from symbolic_ibf.syntax import parse_formula

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def evaluate(
    problem: ProblemLike,
    quantity: str,
    at: Mapping[Any, Any] | None = None,
    *,
    digits: int = 15,
    u: str | Expr | None = None,
    time_limit: float | None = None,
) -> "Evaluation":
    """Derive no more than this quantity needs, and evaluate it."""
    with deadline(time_limit):
        problem = as_problem(problem)
        formula = derive_quantity(problem, quantity, u)
        return Evaluation(problem, formula, dict(at or {}), digits, formula.evaluate(at, digits))


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    problem: Problem
    formula: Formula
    at: Mapping[Any, Any]
    digits: int
    value: Any
    """An mpmath number."""

    @property
    def decimal(self) -> str:
        return str(mpmath.nstr(self.value, self.digits)).removeprefix("+")

    @property
    def inputs(self) -> tuple[Path, ...]:
        return input_files(self.problem)

    def as_dict(self) -> dict[str, Any]:
        return {
            "problem": problem_as_dict(self.problem),
            "quantity": self.formula.name,
            **self.formula.as_dict(),
            "at": {str(name): str(value) for name, value in self.at.items()},
            "digits": self.digits,
            "value": self.decimal,
        }

    def report(self) -> "Report":
        from symbolic_ibf.report.document import Report

        point = {parse_formula(name): parse_formula(value) for name, value in self.at.items()}
        values = {"problem": self.problem, "quantity": self.formula.quantity, "point": point}
        return Report("eval.j2", self.problem.title or self.formula.name, values | {"value": self.decimal})
