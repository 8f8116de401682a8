"""A problem together with data that both of its models can have produced."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp
from sympy import Basic, Expr

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.fitting.rows import holds_in_rows
from symbolic_ibf.models import Formula, Hypothesis, Problem
from symbolic_ibf.syntax import to_text
from symbolic_ibf.tables import Data, Table, read_table


@dataclass(frozen=True)
class BoundProblem:
    problem: Problem
    """With numbers in place of all its constants."""
    table: Table

    @property
    def constants(self) -> Mapping[str, Expr]:
        return self.problem.values


def bind(
    problem: Problem, data: Data, column: str | None = None, constants: Mapping[str, Formula] | None = None
) -> BoundProblem:
    """Give the constants their values, read the data, and refuse any row that a model excludes."""
    if constants:
        with located("--set"):
            problem = problem.with_values(constants)
    if problem.constants:
        names = ", ".join(constant.name for constant in problem.constants)
        example = ",".join(f"{constant.name}=1" for constant in problem.constants)
        raise InputError(
            f"with data, {names} must have a value, as in --set {example} (constants= in Python)"
        )
    table = read_table(data, problem.observation.name, [c.name for c in problem.covariates], column)
    if problem.discrete:
        cause = "is not a whole number, as the support of these models requires"
        table.require(table.observed == np.floor(table.observed), problem.observation.name, cause)
    for model in problem.models:
        _check_rows(model, table)
    return BoundProblem(problem, table)


def _check_rows(model: Hypothesis, table: Table) -> None:
    for condition in _on_rows_alone(model, model.rows.condition):
        cause = f"breaks the condition {to_text(condition)} of {model.name}"
        table.require(holds_in_rows(condition, table), sorted_symbols(condition)[0].name, cause)
    for condition in _on_rows_alone(model, model.support.condition):
        cause = f"is outside the support of {model.name}, which requires {to_text(condition)}"
        table.require(holds_in_rows(condition, table), model.observation.name, cause)
    if model.support_moves and model.facts.is_positive(model.observation):
        cause = f"is outside the support of {model.name}, which holds positive values only"
        table.require(table.observed > 0, model.observation.name, cause)
    if model.member is not None:
        for keyword in model.member.family.whole:
            count = model.member.by_keyword[keyword]
            if count.free_symbols:
                cause = f"does not give {model.name} a whole number of {keyword}"
                whole = holds_in_rows(sp.Eq(sp.floor(count), count, evaluate=False), table)
                table.require(whole, sorted_symbols(count)[0].name, cause)


def _on_rows_alone(model: Hypothesis, condition: Basic) -> list[Basic]:
    parts = sp.ordered(sp.And.make_args(Facts().reduce(condition)))
    return [part for part in parts if part.free_symbols and part.free_symbols.isdisjoint(model.parameters)]
