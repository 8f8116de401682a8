"""Problems as the public functions take them, and as JSON tells how they were read."""

import os
from pathlib import Path
from typing import Any

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.models import Hypothesis, Problem, load
from symbolic_ibf.syntax import to_text

ProblemLike = Problem | str | os.PathLike[str]


def as_problem(problem: ProblemLike) -> Problem:
    """A problem, from itself, its path or its bundled name."""
    if isinstance(problem, Problem):
        return problem
    if not isinstance(problem, str | os.PathLike):
        raise InputError(f"expected a Problem or the path of a problem file, not {type(problem).__name__}")
    return load(problem)


def input_files(problem: Problem, data: object = None) -> tuple[Path, ...]:
    """Those of the problem and the data that came from files."""
    paths = (source for source in (problem.source, data) if isinstance(source, str | os.PathLike) and source)
    return tuple(Path(os.path.expanduser(path)).absolute() for path in paths)


def problem_as_dict(problem: Problem) -> dict[str, Any]:
    return {
        "title": problem.title,
        "constants": [constant.name for constant in problem.constants],
        "constants_range": to_text(problem.ranges.condition),
        **{model.name: _model_as_dict(model) for model in problem.models},
    }


def _model_as_dict(model: Hypothesis) -> dict[str, Any]:
    return {
        "density": to_text(model.density),
        "support": to_text(model.support.condition),
        "parameters": [parameter.name for parameter in model.parameters],
        "space": to_text(model.space.condition),
        "prior": to_text(model.prior) if model.has_prior else None,
    }
