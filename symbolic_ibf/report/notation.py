"""Mathematics in a report: a template's own notation, with SymPy expressions set into it."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from sympy import Basic

from symbolic_ibf.report.escaping import OPERATORS
from symbolic_ibf.syntax import to_latex, to_text

_PLAIN = {
    **OPERATORS,
    **dict.fromkeys(["left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "!"], ""),
    **dict.fromkeys([",", ";", " ", "quad", "qquad"], " "),
    **dict.fromkeys(["dots", "ldots", "cdots"], "…"),
    **dict.fromkeys(["mid", "lvert", "rvert"], "|"),
    "le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "!=", "neq": "!=", "infty": "oo", "ell": "l",
    "colon": ":", "top": "T", "|": "‖", "{": "⦃", "}": "⦄",
}  # fmt: skip
_LONG_NUMBER = re.compile(r"(?=[\d.]{25})\d+(\.\d+)?")
_SHOWN_DIGITS = 8
_GROUP = r"\{([^{}]*)\}"


class Tex:
    """A formula made of parts. A string is LaTeX, so it must never come from a user."""

    def __init__(self, *parts: Any) -> None:
        self.parts: tuple[str | Basic, ...] = tuple(flat for part in parts for flat in _flattened(part))

    @property
    def latex(self) -> str:
        joined = "\0".join(part if isinstance(part, str) else _readable(part) for part in self.parts)
        # A space keeps a command from running into the letters of the next part.
        return re.sub(r"(\\[A-Za-z]+)\0+(?=[A-Za-z])", r"\1 ", joined).replace("\0", "").strip()

    @property
    def text(self) -> str:
        # Expressions are printed by the syntax layer, and wait behind a mark while the notation is converted.
        notation = _plain("".join(part if isinstance(part, str) else "\0" for part in self.parts))
        printed = iter([to_text(part) for part in self.parts if not isinstance(part, str)])
        return re.sub("\0", lambda _: next(printed), notation)


def _readable(expr: Basic) -> str:
    """A number that is too long to read is given by its first digits and its size."""

    def shortened(found: re.Match[str]) -> str:
        exact = Decimal(found[0])
        first, *others = (*exact.as_tuple().digits, *[0] * _SHOWN_DIGITS)[:_SHOWN_DIGITS]
        scale = rf" \times 10^{{{exact.adjusted()}}}" if exact.adjusted() else ""
        return rf"({first}.{''.join(map(str, others))}\ldots{scale})"

    return _LONG_NUMBER.sub(shortened, to_latex(expr))


def _flattened(part: Any) -> Iterable[str | Basic]:
    if isinstance(part, Tex):
        return part.parts
    if isinstance(part, str | Basic):
        return [part]
    if isinstance(part, list | tuple):
        return [flat for item in part for flat in (", ", *_flattened(item))][1:]
    return number(part).parts


def number(value: Any, digits: int = 6) -> Tex:
    """A number to so many significant digits. An integer is given in full."""
    if isinstance(value, int):
        return Tex(f"{value:,}".replace(",", "{,}") if abs(value) > 9999 else str(value))
    if value is None or math.isnan(value):
        return Tex(r"\text{undefined}")
    if math.isinf(value):
        return Tex(r"\infty" if value > 0 else r"-\infty")
    mantissa, _, exponent = f"{float(value) + 0.0:.{digits}g}".partition("e")
    return Tex(rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa)


def fixed(value: float | None, places: int = 3) -> Tex | None:
    """For logarithms, which are compared by their differences: decimal places, not significant digits."""
    if value is None:
        return None
    return Tex(f"{round(value, places) + 0.0:.{places}f}") if abs(value) < 1e9 else number(value)


def from_log(log: float) -> Tex:
    """exp(log) to three digits, also beyond the range of a double."""
    if not 9 < abs(log) < math.inf:
        return Tex(f"{math.exp(log):.0f}") if 6 < log < math.inf else number(math.exp(log), 3)
    exponent = math.floor(log / math.log(10) + 0.000218)  # so that 9.995 becomes 1.00
    return Tex(rf"{10 ** (log / math.log(10) - exponent):.2f} \times 10^{{{exponent}}}")


def _plain(latex: str) -> str:
    """Simple LaTeX as it is typed at a terminal."""
    text = re.sub(r"\\begin\{[pb]matrix\}(.*?)\\end\{[pb]matrix\}", _matrix, latex).replace("^{*}", "*")
    text = re.sub(r"\\(hat|bar|tilde|mathrm|mathbb|mathcal) *(\\[A-Za-z]+|\w)", r"\\\1{\2}", text)
    text = re.sub(r"(?<=[A-Za-z])(?=\\[A-Za-z])", " ", text)
    text = re.sub(r"\\([A-Za-z]+|.)", lambda found: _PLAIN.get(found[1], found[0]), text)
    while (simpler := _without_innermost_groups(text)) != text:
        text = simpler
    text = re.sub(r"_(?=\d)|\\", "", text).replace("⦃", "{").replace("⦄", "}")
    return re.sub(" +", " ", text).strip()


def _matrix(found: re.Match[str]) -> str:
    rows = (", ".join(cell.strip() for cell in row.split("&")) for row in found[1].split("\\\\"))
    return f"[{'; '.join(rows)}]"


def _without_innermost_groups(text: str) -> str:
    rules: list[tuple[str, Any]] = [
        (rf"\\[dt]?frac{_GROUP}{_GROUP}", lambda found: f"{_bracketed(found[1])}/{_bracketed(found[2])}"),
        (rf"\\binom{_GROUP}{_GROUP}", r"binomial(\1, \2)"),
        (rf"\\sqrt{_GROUP}", r"sqrt(\1)"),
        (rf"\\(hat|bar|tilde){_GROUP}", r"\2_\1"),
        (rf"\\(?:text\w*|math\w+|operatorname\*?){_GROUP}", r"\1"),
        (rf"([_^]){_GROUP}", lambda found: found[1] + _bracketed(found[2])),
        (rf"(?<!frac)(?<!binom)(?<!\}}){_GROUP}", r"\1"),
    ]
    for pattern, replacement in rules:
        if re.search(pattern, text):
            return re.sub(pattern, replacement, text)
    return text


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r"-?[\\\w.*]+(\([^()]*\))?", text.strip()) else f"({text})"
