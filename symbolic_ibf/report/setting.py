"""What the macros of the formats need and cannot do in Jinja."""

import re
import textwrap
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any

from markupsafe import Markup

from symbolic_ibf.report.layout import column_widths

_TEXT_WIDTH = 100
_INDENT = "    "
_KEPT_TOGETHER = re.compile(r" (?:[<>!]?=|[<>∈]) |\([^()]{,24}\)")


def runs(blocks: Sequence[str], start: str) -> list[list[str]]:
    """Neighbouring blocks, grouped by whether they begin with this."""
    return [list(run) for _, run in groupby(blocks, lambda block: block.startswith(start))]


@cache
def _mathml_converter() -> Any:
    from math_core import LatexToMathML

    return LatexToMathML(annotation=True, allow_unreliable_rendering=True)


def mathml(latex: str, display: bool = False) -> Markup:
    return Markup(_mathml_converter().convert_with_local_state(_evenly_spaced(latex), displaystyle=display))


def _evenly_spaced(latex: str) -> str:
    """Without the extra space between rows, which only TeX itself reads."""
    return re.sub(r"(?<=\\\\)\[[\d.]+ex\]", "", latex)


def markdown_math(latex: str) -> Markup:
    """LaTeX without the characters that Markdown takes for a table's bars, for tags or for escapes."""
    commands = {"\\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast "}
    commands |= {"\\{": r"\lbrace ", "\\}": r"\rbrace ", "\\,": r"\thinspace ", "\\;": "\\ ", "\\!": ""}
    return Markup(
        re.sub(
            r"\\operatorname\*|\\?.", lambda found: commands.get(found[0], found[0]), _evenly_spaced(latex)
        ).strip()
    )


def base64(content: bytes) -> Markup:
    return Markup(b64encode(content).decode())


def wrapped(text: str, first: str = "", rest: str = "") -> Markup:
    """Lines for a terminal. No line ends next to a relation, or within a function's few arguments."""
    tied = _KEPT_TOGETHER.sub(lambda found: found[0].replace(" ", "\0"), str(text))
    wrapper = textwrap.TextWrapper(_TEXT_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    return Markup(wrapper.fill(tied).replace("\0", " "))


def text_display(formula: str) -> Markup:
    """A displayed formula for a terminal. A matrix gets a line for each row."""
    matrix = re.fullmatch(r"([^;]* = \[).*;.*\]", formula)
    if not matrix:
        return wrapped(formula, _INDENT, 2 * _INDENT)
    return Markup(_INDENT + formula.replace("; ", f";\n{_INDENT}{' ' * len(matrix[1])}"))


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> Markup:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for heading, side in zip(header, align, strict=True):
        table.add_column(Text(str(heading)), justify="right" if side == "r" else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console(width=_TEXT_WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(table)
    return Markup("\n".join(line.rstrip() for line in captured.get().splitlines()))


FILTERS = {function.__name__: function for function in (mathml, markdown_math, base64, wrapped, text_display)}
FUNCTIONS = {function.__name__: function for function in (runs, text_table, column_widths)}
