"""Makes displayed formulas and tables fit the page."""

from collections.abc import Sequence
from typing import NamedTuple

from symbolic_ibf.report.notation import Tex


class Line(NamedTuple):
    latex: str
    is_wide: bool


def fitted(formula: Tex) -> list[Line]:
    return [Line(formula.latex, True)]


def column_widths(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> list[str]:
    return [f"{0.6 / max(1, align.count('p')):.2f}"] * len(align)
