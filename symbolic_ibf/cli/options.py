"""The arguments and options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from symbolic_ibf.core.errors import InputError

DEFAULT_SECONDS = 100.0


def _positive(seconds: float) -> float:
    if not seconds > 0:
        raise BadParameter("it must be a positive number of seconds, or inf")
    return seconds


ProblemName = Annotated[
    str, Argument(metavar="PROBLEM", help="A problem file, or a name that `ibf examples` lists.")
]
Outputs = Annotated[
    list[Path] | None,
    Option("--output", "-o", metavar="FILE", help="Write a report: .pdf, .tex, .html, .md, .txt or .json."),
]
Body = Annotated[bool, Option("--body", help=r"Write reports without a preamble, as for \input.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object in place of the summary.")]
TimeLimit = Annotated[
    float,
    Option(metavar="SECONDS", callback=_positive, help="Then report what there is, with exit status 3."),
]
RelativePrior = Annotated[
    str | None,
    Option("--u", metavar="FORMULA", help="The intrinsic prior of M0 over its starting prior."),
]
DataColumn = Annotated[
    str | None, Option("--column", metavar="NAME", help="The column that holds the observations.")
]
Constants = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE,...", help="Give the constants their values.")
]


def assignments(texts: Sequence[str] | None, option: str) -> dict[str, str]:
    """Read "mu=1.5,sigma=2", from every use of an option."""
    values: dict[str, str] = {}
    for item in (item for text in texts or () for item in _split_at_commas(text) if item.strip()):
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise InputError(f"{item.strip()!r} is not NAME=VALUE, as in mu=1.5,sigma=2", option)
        if name in values:
            raise InputError(f"{name} is given twice", option)
        values[name] = value
    return values


def _split_at_commas(text: str) -> list[str]:
    """Commas inside brackets belong to a formula."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "({") - (character in ")}")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return items
