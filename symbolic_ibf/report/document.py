"""Renders a report's template in one format."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from numbers import Number
from typing import Any, cast

import markupsafe
from markupsafe import Markup
from sympy import Basic

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.report import prose, setting
from symbolic_ibf.report.escaping import escape_latex, escape_markdown, one_line
from symbolic_ibf.report.figures import Drawing, picture
from symbolic_ibf.report.layout import fitted
from symbolic_ibf.report.notation import Tex, fixed, from_log, number
from symbolic_ibf.report.phrases import PHRASES
from symbolic_ibf.report.working import Narrator, reads_as

_ESCAPES: dict[str, Callable[[str], str]] = {
    "latex": escape_latex,
    "html": lambda text: str(markupsafe.escape(text)),
    "markdown": escape_markdown,
    "text": str,
}
FORMATS = tuple(_ESCAPES)
# Finished blocks stand between these marks; whatever lies outside them is running prose.
_BLOCK = re.compile("\x02(.*?)\x03", re.DOTALL)


@dataclass(frozen=True)
class Report:
    """A template in templates/, and the values that it reads."""

    template: str
    title: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Document:
    text: str
    figures: Mapping[str, bytes] = field(default_factory=dict)
    """The files that the text refers to, by name."""


def render(
    report: Report, format: str, *, body: bool = False, brief: bool = False, stem: str | None = "report"
) -> Document:
    """`body` leaves out the page around the report; `brief` asks the template for a summary.

    The names of the figures' files begin with `stem`; with None, no figure is drawn.
    """
    writer = _Writer(format, stem)
    writer.jinja.globals["brief"] = brief
    content = writer.blocks(writer.jinja.get_template(report.template).render(report.values))
    page = writer.macros.body if body else writer.macros.page
    return Document(str(page(report.title, content)).strip() + "\n", writer.figures)


class _Writer:
    """The vocabulary of report templates, on top of the macros of one format."""

    def __init__(self, format: str, stem: str | None) -> None:
        self.format = format
        self.stem = stem and (re.sub(r"[^A-Za-z0-9-]+", "-", stem).strip("-") or "report")
        self.figures: dict[str, bytes] = {}
        self.part_numbers = count(1)
        self.jinja = prose.environment(_ESCAPES[format], self.write)
        self.jinja.filters |= {"number": number, "in_formula": _in_formula, "listed": self.listed}
        self.jinja.filters |= setting.FILTERS
        self.jinja.globals |= setting.FUNCTIONS
        self.macros = cast(Any, self.jinja.get_template(f"formats/{format}.j2").module)
        self.jinja.globals |= PHRASES | {
            "narrator": Narrator(),
            "reads_as": reads_as,
            "tex": Tex,
            "fixed": fixed,
            "from_log": from_log,
            "section": lambda heading: _block(self.macros.section(heading)),
            "subsection": lambda heading: _block(self.macros.subsection(heading)),
            "display": self.display,
            "strong": self.macros.strong,
            "code": self.macros.code,
            "items": self.items,
            "table": self.table,
            "figure": self.figure,
        }

    def write(self, value: Any) -> Markup:
        """Any value as it stands in a sentence."""
        if isinstance(value, Markup):
            return value
        if isinstance(value, int):
            return Markup(f"{value:,}" if abs(value) > 9999 else value)
        if isinstance(value, Tex | Basic | Number | list | tuple):
            return Markup(self.macros.inline(Tex(value)))
        return Markup(_ESCAPES[self.format](one_line(str(value))))

    def blocks(self, rendered: str) -> Markup:
        """Make paragraphs of the prose between the blocks."""
        found: list[str] = []
        for index, piece in enumerate(_BLOCK.split(rendered)):
            found += [piece] if index % 2 else map(self.macros.paragraph, _paragraphs(piece))
        return Markup(self.macros.sequence([Markup(block.strip("\n")) for block in found]))

    def display(self, *parts: Any) -> Markup:
        lines = [Tex(*parts)] if self.format == "text" else fitted(Tex(*parts), self.part_numbers)
        return Markup().join(_block(self.macros.display(line)) for line in lines)

    def listed(self, values: Sequence[Any], conjunction: str = "and") -> Markup:
        *first, last = [self.write(value) for value in values] or [Markup()]
        return Markup(f"{', '.join(first)} {conjunction} {last}") if first else last

    def items(self, entries: Sequence[Any] = (), caller: Callable[[], str] | None = None) -> Markup:
        entries = _paragraphs(caller()) if caller else entries
        return (
            _block(self.macros.bullets([_run_on(self.write(entry)) for entry in entries]))
            if entries
            else Markup()
        )

    def table(self, header: Sequence[Any], rows: Sequence[Sequence[Any]], align: str = "") -> Markup:
        """`align` has a letter for each column: l, r, or p for text that may wrap."""
        cells = [
            [_run_on(self.write("" if cell is None else cell)) for cell in row] for row in (header, *rows)
        ]
        return _block(self.macros.table(cells[0], cells[1:], align.ljust(len(header), "l")))

    def figure(self, name: str, draw: Drawing, caller: Callable[[], str]) -> Markup:
        if self.format == "text" or not self.stem:
            return Markup()
        kind = "pdf" if self.format == "latex" else "svg"
        logging.getLogger(__name__).info("drawing the figure %s", name)
        try:
            content = picture(draw, kind)
        except NumericalError as error:
            logging.getLogger(__name__).warning("the figure %s is left out: %s", name, error)
            return Markup()
        file = f"{self.stem}-{name}.{kind}"
        if self.format != "html":
            self.figures[file] = content
        return _block(self.macros.figure(Markup(file), content, _run_on(caller())))


def _block(content: str) -> Markup:
    return Markup(f"\x02{content}\x03")


def _paragraphs(text: str) -> list[Markup]:
    joined = (re.sub(r"[ \n]+", " ", str(piece)).strip() for piece in text.split(prose.PARAGRAPH))
    # A tag at the end of a template's line leaves a space before the punctuation that follows it.
    return [Markup(re.sub(r" (?=[.,;:](?: |$))", "", piece)) for piece in joined if piece]


def _run_on(text: str) -> Markup:
    return Markup(" ".join(_paragraphs(text)))


def _in_formula(value: Any) -> Any:
    """A string set into a formula is words, not LaTeX."""
    if isinstance(value, str):
        return Tex(r"\text{", re.sub(r"[^A-Za-z0-9 .,:;()'=+/-]", " ", value), "}")
    return [_in_formula(item) for item in value] if isinstance(value, list | tuple) else value
