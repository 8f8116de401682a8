"""Information criteria: as formulas, or on data as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sympy import Basic

from symbolic_ibf.api.problems import ProblemLike, as_problem, input_files, problem_as_dict
from symbolic_ibf.api.result import Result
from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.fitting import bind
from symbolic_ibf.information import Criterion, InSymbols, ModelValues, OnData, Values
from symbolic_ibf.information.designs import Groups
from symbolic_ibf.information.formulas import ModelFormulas
from symbolic_ibf.information.size_formulas import SizeFormulas
from symbolic_ibf.information.split import Split
from symbolic_ibf.models import Formula
from symbolic_ibf.syntax import to_text
from symbolic_ibf.tables import Data

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def criteria(
    problem: ProblemLike,
    data: Data | None = None,
    *,
    column: str | None = None,
    constants: Mapping[str, Formula] | None = None,
    distortion: float | None = None,
    time_limit: float | None = None,
) -> "Criteria":
    """BIC, its refinements, the effective sample sizes and PBIC: as formulas, or with data as numbers.

    `data` is a path, an array, or a mapping or frame of columns, and `column` names the observed one.
    `distortion` is the codelength sample size's tolerance, in bits for each observation (default 0.5/n).
    At the time limit, in seconds, the result holds what is finished, and its `timed_out` is true.
    """
    if data is None and (column is not None or distortion is not None):
        raise InputError("--column and --distortion need data")
    if distortion is not None and not distortion > 0:
        raise InputError("it must be a positive number of bits", "--distortion")
    details: InSymbols | OnData | None = None
    timed_out = False
    try:
        with deadline(time_limit):
            problem = as_problem(problem)
            inputs = input_files(problem, data)
            if data is None:
                with located("--set"):
                    details = InSymbols(problem.with_values(constants) if constants else problem)
                details.complete()
            else:
                details = OnData(Values(bind(problem, data, column, constants)))
                details.complete(distortion)
    except TimeLimitError:
        if details is None:
            raise
        timed_out = True
    return Criteria(details, inputs, timed_out)


@dataclass(frozen=True, repr=False)
class Criteria(Result):
    """Index it by a key of its JSON, as in `result["M1"]["pbic"]`."""

    details: InSymbols | OnData
    _inputs: tuple[Path, ...] = ()
    _timed_out: bool = False

    @property
    def inputs(self) -> tuple[Path, ...]:
        return self._inputs

    @property
    def timed_out(self) -> bool:
        return self._timed_out

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]

    def as_dict(self) -> dict[str, Any]:
        found = _numbers(self.details) if isinstance(self.details, OnData) else _formulas(self.details)
        return found | {"timed_out": self.timed_out}

    def report(self) -> "Report":
        from symbolic_ibf.report.information import formulas_report, numbers_report

        if isinstance(self.details, OnData):
            return numbers_report(self.details)
        return formulas_report(self.details)


def _numbers(details: OnData) -> dict[str, Any]:
    values, codelength = details.values, details.codelength
    return {
        "problem": problem_as_dict(values.problem),
        "data": values.table.describe(),
        "n": values.table.n,
        **_split_as_dict(values.split),
        **{name: _model_numbers(model, values) for name, model in values.models.items()},
        "log_B10": {name.value: values.log_B10.get(name) for name in Criterion},
        "codelength": codelength
        and {
            "size": codelength.size,
            "bandwidth": codelength.bandwidth,
            "tolerance": codelength.tolerance,
            "curve": [{"m": m, "bits": bits} for m, bits in codelength.curve.items()],
        },
        "notes": [*values.table.notes, *values.notes],
    }


def _model_numbers(model: ModelValues, values: Values) -> dict[str, Any]:
    fit, split = model.fit, values.split
    found = values.directions if split and split.larger is model.model else None
    return {
        "loglik": fit.loglik,
        "estimates": {parameter.name: value for parameter, value in fit.estimates.items()},
        "closed_form": fit.is_closed_form,
        "irregularity": fit.irregularity and fit.irregularity.kind.value,
        **{name.value: model.criteria.get(name) for name in Criterion},
        "exact_error": model.exact_error,
        "constant": model.constant,
        "s": model.s,
        "n_effective": found and found.general_sizes.tolist(),
        "tess": None if found is None or found.tess is None else found.tess.tolist(),
        "directions": found and found.vectors.T.tolist(),
        "variances": found and found.variances.tolist(),
    }


def _formulas(details: InSymbols) -> dict[str, Any]:
    term = details.prior_term
    return {
        "problem": problem_as_dict(details.problem),
        **_split_as_dict(details.split),
        **{name: _model_formulas(model, details) for name, model in details.models.items()},
        "sizes": [_sizes_as_dict(sizes) for sizes in details.sizes],
        "prior_term": term and {"c": to_text(term.term), "c_star": to_text(term.star_term)},
        "consistency": [vars(outlook) for outlook in details.consistency],
        "notes": details.notes,
    }


def _model_formulas(model: ModelFormulas, details: InSymbols) -> dict[str, Any]:
    exact = details.exact.get(model.model.name)
    return {
        "information": None if model.information is None else list(map(_texts, model.information.tolist())),
        "weights": {name.name: to_text(weight) for name, weight in model.weights.items()},
        "eigenvalues": _texts(model.eigenvalues),
        "s": _text(model.s),
        "constant": _text(model.constant),
        "marginal": exact and to_text(exact.formula),
        "errors": exact
        and [{"n": n} | {name.value: e for name, e in row.items()} for n, row in exact.growth.errors.items()],
    }


def _sizes_as_dict(sizes: SizeFormulas) -> dict[str, Any]:
    groups = sizes.design.groups if isinstance(sizes.design, Groups) else ()
    return {
        "groups": {group.count.name: to_text(group.condition) for group in groups},
        "n_effective": _texts(sizes.general),
        "tess": _texts(sizes.tess) or None,
    }


def _split_as_dict(split: Split | None) -> dict[str, Any]:
    return {
        "tested": {to_text(contrast.expr): to_text(contrast.null) for contrast in split.tested}
        if split
        else {},
        "common": [parameter.name for parameter in split.common] if split else [],
    }


def _text(formula: Basic | None) -> str | None:
    return None if formula is None else to_text(formula)


def _texts(formulas: Any) -> list[str]:
    return [to_text(formula) for formula in formulas]
