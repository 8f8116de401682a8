"""`ibf verify`."""

from typing import Annotated

from typer import Argument, Exit

import symbolic_ibf as ibf
from symbolic_ibf.cli.options import DEFAULT_SECONDS, Body, Json, Outputs, TimeLimit
from symbolic_ibf.cli.running import Status, run


def verify(
    claims: Annotated[
        list[str], Argument(metavar="CLAIMS...", help="Claims files, or names that `ibf examples` lists.")
    ],
    outputs: Outputs = None,
    body: Body = False,
    as_json: Json = False,
    time_limit: TimeLimit = DEFAULT_SECONDS,
) -> None:
    """Find out whether stated formulas are right.

    The exit status is 1 if a claim does not get the verdict that it expects.
    """
    result = run(
        lambda: ibf.verify(*claims, time_limit=time_limit),
        outputs,
        as_json=as_json,
        time_limit=time_limit,
        body=body,
    )
    if not result.as_expected:
        raise Exit(Status.UNEXPECTED_VERDICT)
