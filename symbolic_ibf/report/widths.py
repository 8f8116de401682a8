"""How wide a formula will be, in ems, estimated from its LaTeX."""

import re
from collections.abc import Iterator

from symbolic_ibf.report.escaping import GREEK, OPERATORS

TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_SCRIPT_SCALE = 0.7
_LETTER = 0.55
_WIDTHS = {
    **dict.fromkeys([f"\\{name}" for name in GREEK], 0.6),
    **dict.fromkeys([f"\\{name}" for name in (*OPERATORS, "leq", "geq", "neq")] + list("=<>+-"), 1.25),
    **dict.fromkeys(["(", ")", "[", "]", ",", ".", "|", "!", "'"], 0.38),
    **dict.fromkeys([" ", r"\!", r"\mathrm", r"\operatorname", r"\mathsf", r"\mathbb", r"\mathcal"], 0.0),
    **dict.fromkeys([r"\hat", r"\bar", r"\tilde", r"\text", r"\displaystyle"], 0.0),
    r"\left": 0.35, r"\right": 0.35, r"\,": 0.17, r"\quad": 1.0, r"\qquad": 2.0, r"\sqrt": 1.0, "&": 1.0,
}  # fmt: skip


def width(latex: str) -> float:
    return _group(iter(TOKEN.findall(latex)))


def _group(tokens: Iterator[str]) -> float:
    """The width up to the end of the group or environment. A column is as wide as its widest row."""
    rows, scripts = [[0.0]], 0.0
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token in ("^", "_"):
            # A subscript and a superscript stand one above the other.
            wider = max(scripts, _SCRIPT_SCALE * _atom(next(tokens, ""), tokens))
            rows[-1][-1] += wider - scripts
            scripts = wider
            continue
        scripts = 0.0
        if token == "\\\\":
            rows.append([0.0])
        elif token == "&":
            rows[-1].append(_WIDTHS[token])
        else:
            rows[-1][-1] += _atom(token, tokens)
    return sum(max(row[i] for row in rows if i < len(row)) for i in range(max(map(len, rows))))


def _atom(token: str, tokens: Iterator[str]) -> float:
    if token == "{" or token.startswith(r"\begin"):
        return _group(tokens) + (token != "{")
    if token in (r"\frac", r"\binom", r"\underset"):
        return max(_atom(next(tokens, ""), tokens) for _ in range(2)) + 0.3
    return _WIDTHS.get(token, _LETTER * max(1, len(token) - 1))
