"""`ibf compare`."""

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
    RelativePrior,
    TimeLimit,
    assignments,
)
from symbolic_ibf.cli.running import run


def compare(
    problem: ProblemName,
    data: Annotated[str, Argument(metavar="DATA", help="A CSV, TSV or xlsx file, or a column of numbers.")],
    column: DataColumn = None,
    constants: Constants = None,
    u: RelativePrior = None,
    prior_odds: Annotated[str, Option(metavar="ODDS", help="Of M1 to M0, such as 3 or 1/9.")] = "1",
    max_training: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Beyond so many training samples, select at random. "
            "[default: 100 million; fewer if each needs quadrature]",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For that selection.")] = 0,
    outputs: Outputs = None,
    body: Body = False,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """Compare the two models on data, by intrinsic and fractional Bayes factors."""

    def compute() -> Result:
        return ibf.compare(
            problem,
            data,
            column=column,
            constants=assignments(constants, "--set"),
            u=u,
            prior_odds=prior_odds,
            max_training=max_training,
            seed=seed,
            time_limit=time_limit,
        )

    run(compute, outputs, as_json=as_json, time_limit=time_limit, body=body)
