"""`ibf derive`, `ibf eval` and `ibf project`."""

from typing import Annotated

from typer import Argument, Option

import symbolic_ibf as ibf
from symbolic_ibf.api.result import CODE_SUFFIXES, Result
from symbolic_ibf.cli.options import (
    DEFAULT_SECONDS,
    Body,
    Json,
    Outputs,
    ProblemName,
    RelativePrior,
    TimeLimit,
    assignments,
)
from symbolic_ibf.cli.running import run

MOST_DIGITS = 1000


def derive(
    problem: ProblemName,
    u: RelativePrior = None,
    outputs: Outputs = None,
    body: Body = False,
    formula: Annotated[
        str | None,
        Option(metavar="QUANTITY", help=r"Give this quantity alone; as .tex, the bare formula for \input."),
    ] = None,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """Derive the intrinsic priors of a problem.

    -o prior.py and -o prior.R write the log priors as stand-alone functions.
    """
    if formula is None:
        suffixes = (*Result.suffixes, *CODE_SUFFIXES)
        run(
            lambda: ibf.derive(problem, u, time_limit=time_limit),
            outputs,
            as_json=as_json,
            time_limit=time_limit,
            body=body,
            suffixes=suffixes,
        )
    else:
        run(
            lambda: ibf.derive_quantity(problem, formula, u, time_limit=time_limit),
            outputs,
            as_json=as_json,
            time_limit=time_limit,
            body=True,
        )


def evaluate(
    problem: ProblemName,
    quantity: Annotated[str, Argument(metavar="QUANTITY", help="Such as H1.arithmetic or pi1.geometric.")],
    at: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE,...", help="The point, as in mu=1.5,sigma=2.")
    ] = None,
    digits: Annotated[int, Option(min=1, max=MOST_DIGITS, metavar="N", help="Significant digits.")] = 15,
    u: RelativePrior = None,
    outputs: Outputs = None,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """Evaluate a derived quantity at a point."""

    def compute() -> Result:
        point = assignments(at, "--at")
        return ibf.evaluate(problem, quantity, point, digits=digits, u=u, time_limit=time_limit)

    run(compute, outputs, as_json=as_json, time_limit=time_limit)


def project(
    source: Annotated[
        str, Argument(metavar="LAW", help='A family such as "Gamma(shape=a, rate=b)", or a density in x.')
    ],
    onto: Annotated[str, Option(metavar="MODEL", help='A family such as "LogNormal(mu, sigma)".')],
    support: Annotated[
        str | None, Option(metavar="CONDITION", help='Makes LAW a density on this set, as in "0 < x < 1".')
    ] = None,
    given: Annotated[
        str | None, Option(metavar="CONDITION", help='The range of the symbols of LAW, as in "a > 0".')
    ] = None,
    where: Annotated[
        str | None, Option(metavar="CONDITION", help="Narrows the parameter space of MODEL.")
    ] = None,
    constants: Annotated[
        str | None, Option(metavar="NAMES", help="Symbols of MODEL that are known, and so not fitted.")
    ] = None,
    outputs: Outputs = None,
    body: Body = False,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """Project a law onto a model, by Kullback-Leibler divergence."""

    def compute() -> Result:
        if support is None:
            law = ibf.Model(source, where=given)
        else:
            law = ibf.Model(density=source, support=support, where=given)
        return ibf.project(law, onto, where=where, constants=constants, time_limit=time_limit)

    run(compute, outputs, as_json=as_json, time_limit=time_limit, body=body)
