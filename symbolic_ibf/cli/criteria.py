"""`ibf criteria`."""

import logging
from typing import Annotated

from typer import Argument, Option

import symbolic_ibf as ibf
from symbolic_ibf.api.result import Result
from symbolic_ibf.cli.options import (
    DEFAULT_SECONDS,
    Body,
    Constants,
    DataColumn,
    Json,
    Outputs,
    ProblemName,
    TimeLimit,
    assignments,
)
from symbolic_ibf.cli.running import run


def criteria(
    problem: ProblemName,
    data: Annotated[
        str | None, Argument(metavar="[DATA]", help="CSV, TSV, xlsx or a column of numbers.")
    ] = None,
    column: DataColumn = None,
    constants: Constants = None,
    distortion: Annotated[
        float | None,
        Option(
            metavar="BITS", help="The codelength sample size's tolerance per observation [default: 0.5/n]."
        ),
    ] = None,
    outputs: Outputs = None,
    body: Body = False,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """BIC, its refinements and PBIC: as formulas, or on data."""

    def compute() -> Result:
        values = assignments(constants, "--set")
        result = ibf.criteria(
            problem, data, column=column, constants=values, distortion=distortion, time_limit=time_limit
        )
        for note in result["notes"] if as_json else ():
            logging.getLogger(__name__).warning(note)
        return result

    run(compute, outputs, as_json=as_json, time_limit=time_limit, body=body)
