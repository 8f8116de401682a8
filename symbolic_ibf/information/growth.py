"""The error of each approximation as the sample grows, on samples made of a model's quantiles."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import mpmath
import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.inequalities import CannotIsolateError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Check, CheckStatus
from symbolic_ibf.fitting import BoundProblem, bind, quantiles
from symbolic_ibf.information.values import Criterion, Values
from symbolic_ibf.marginals import SampleMarginal, sample_marginal
from symbolic_ibf.models import Hypothesis, Problem
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.tables import Table, Vector

SIZES = (10, 100, 1000, 10_000)
DESIGN_ROWS = 10
_CONSTANTS = ("1", "1/2", "2", "-1", "0", "10")
_PARAMETERS = ("1/2", "2", "-1/2", "1", "1/10", "-2", "0", "5", "20")
_CELLS = 10_000  # rough quantiles will do: the errors are exact for whichever sample they give


@dataclass(frozen=True)
class Growth:
    truth: Mapping[Symbol, Expr]
    """The values of the constants and parameters that the samples come from."""
    design: Mapping[Symbol, Sequence[int]]
    """The values of each covariate, which repeat."""
    errors: Mapping[int, Mapping[Criterion, float]]
    """For each sample size, each criterion less the exact value."""
    check: Check
    """Of the closed form of the marginal."""


def errors_as_n_grows(problem: Problem, marginal: SampleMarginal) -> Growth | None:
    """None if no plain values of the symbols give samples that both models can have produced."""
    constants = _plain_point(problem.ranges, problem.constants, _CONSTANTS)
    try:
        valued = (
            problem.with_values({c.name: value for c, value in constants.items()}) if constants else problem
        )
        model = valued.M0 if marginal.model is problem.M0 else valued.M1
        truth = _plain_point(model.space, model.parameters, _PARAMETERS)
        design = _design(valued.covariates, model.rows.renamed(truth))
        samples = [bind(valued, _sample(model, truth, design, n)) for n in SIZES]
        errors = {sample.table.n: _errors(sample, model) for sample in samples}
        check = _check(marginal, constants, model, samples[0].table)
    except (InputError, NumericalError, CannotIsolateError):
        return None
    return Growth(constants | truth, design, {n: row for n, row in errors.items() if row}, check)


def _errors(sample: BoundProblem, model: Hypothesis) -> dict[Criterion, float]:
    values = Values(sample)
    values.add_exact(model)
    found = values.models[model.name].criteria
    exact = found.pop(Criterion.EXACT, None)
    return {} if exact is None else {name: found[name] - exact for name in Criterion if name in found}


def _check(
    marginal: SampleMarginal, constants: Mapping[Symbol, Expr], valued: Hypothesis, table: Table
) -> Check:
    """The formula as it is displayed, constants and all, against quadrature on one sample."""
    at: dict[Symbol, Expr] = {**constants, marginal.size: sp.Integer(table.n)}
    known = {s: column[:, None, None] for s, column in marginal.columns(table).items()}
    known |= {constant: np.full((1, 1), float(value)) for constant, value in constants.items()}
    for summary in marginal.solved.summaries:
        for statistic, values in summary.compute(known, table.n, 1.0).items():
            value = sp.Rational(float(values.item()))
            at[statistic] = sp.exp(value) if statistic in summary.logged else value
    claimed = evaluate(marginal.expression, at)
    reference = sample_marginal(valued).log_value_by_quadrature(table)
    gap = abs(float(mpmath.log(claimed)) - reference.log) if claimed > 0 else math.inf
    status = CheckStatus.PASSED if gap <= 1e-7 + 10 * reference.error else CheckStatus.FAILED
    digits = -math.ceil(math.log10(min(max(gap, 1e-14), 1)))
    return Check(status, f"quadrature over the parameters, on a sample of {table.n}", 1, digits)


def _plain_point(region: Region, symbols: Sequence[Symbol], choices: Sequence[str]) -> dict[Symbol, Expr]:
    point: dict[Symbol, Expr] = {}
    for symbol in symbols:
        values = [sp.Rational(choice) for choice in choices if "/" not in choice or not symbol.is_integer]
        inside = (value for value in values if not region.renamed(point | {symbol: value}).is_empty)
        point[symbol] = next(inside, values[0])
    return point


def _design(covariates: Sequence[Symbol], allowed: Region) -> dict[Symbol, list[int]]:
    random, design = np.random.default_rng(1), {}
    for covariate in covariates:
        start = int(allowed.renamed({covariate: sp.S.Zero}).is_empty)
        design[covariate] = (start + random.permutation(np.arange(DESIGN_ROWS) % 4)).tolist()
    return design


def _sample(
    model: Hypothesis, truth: Mapping[Symbol, Expr], design: Mapping[Symbol, Sequence[int]], n: int
) -> dict[str, Vector]:
    levels, observed = (np.arange(n) + 0.5) / n, np.empty(n)
    kinds = DESIGN_ROWS if design else 1
    for kind in range(kinds):
        law = model.renamed({**truth, **{c: sp.Integer(values[kind]) for c, values in design.items()}})
        if law.valid.is_empty:
            raise InputError("no sample can be made")
        observed[kind::kinds] = quantiles(law, levels[kind::kinds], _CELLS)
    covariates = {
        covariate.name: np.resize(np.array(values, float), n) for covariate, values in design.items()
    }
    return {model.observation.name: observed, **covariates}
