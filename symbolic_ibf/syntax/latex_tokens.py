"""Cut LaTeX into tokens, with one spelling for each meaning and nothing left that only affects the look."""

import re
from collections.abc import Iterator

from symbolic_ibf.syntax.characters import INVISIBLE, OPERATORS, SUPERSCRIPTS, superscript_value
from symbolic_ibf.syntax.names import GREEK_NAMES, plain_name
from symbolic_ibf.syntax.reader import Token, refuse

LEFT_BAR, RIGHT_BAR = r"\left|", r"\right|"
BEGIN_CASES, END_CASES = r"\begin{cases}", r"\end{cases}"
BRACKETS = {"(": ")", "[": "]", r"\{": r"\}"}
FENCES = {LEFT_BAR: RIGHT_BAR, r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
PAIRS = {**BRACKETS, **FENCES, "{": "}", BEGIN_CASES: END_CASES}

_END = r"(?![a-zA-Z])"
_FONTS = r"mathrm|mathit|mathsf|mathbb|mathbf|mathcal|operatorname\*?|textrm|text|mbox"
_TOKEN = re.compile(
    rf"""(?P<begin>\\begin\{{d?cases\}}|\\left\\\{{\s*\\begin\{{array\}}\{{[lcr]+\}})
    |(?P<end>\\end\{{d?cases\}}|\\end\{{array\}}\s*\\right\.)
    |(?P<row>\\\\(?:\[[0-9.]+[a-z]{{2}}\])?)
    |(?P<left>\\(?:left|[bB]igg?l)\s*(?:\||\\l?vert{_END})|\\lvert{_END})
    |(?P<right>\\(?:right|[bB]igg?r)\s*(?:\||\\r?vert{_END})|\\rvert{_END})
    |(?P<gap>\\[,;:>\s]|~|\\(?:q?quad|thinspace|enspace){_END}|\\hspace\{{[^{{}}]*\}})
    |(?P<look>[\s{INVISIBLE}]+|\\!|\\(?:left|right|[bB]igg?[lr]?|(?:display|text)style|(?:no)?limits){_END})
    |(?P<word>\\(?P<font>{_FONTS})\s*\{{(?P<content>(?:[^{{}}\\]|\\[_ ,;])*)\}}
        |\{{\\rm\s+(?P<roman>\w+)\s*\}})
    |(?P<command>\\[a-zA-Z]+|\\[{{}}])
    |(?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    |(?P<superscript>⁻?[{SUPERSCRIPTS[:-1]}]+)
    |(?P<letter>[^\W\d_])
    |(?P<operator>[<>]=|[-+*/^_()\[\]{{}},;.<>=!|&'∞{"".join(OPERATORS)}])""",
    re.VERBOSE,
)
_STRUCTURE = {"begin": BEGIN_CASES, "end": END_CASES, "row": r"\\", "left": LEFT_BAR, "right": RIGHT_BAR}
_SYNONYMS = {
    **OPERATORS,
    **dict.fromkeys((r"\cdot", r"\times", r"\ast"), "*"),
    **dict.fromkeys((r"\le", r"\leq", r"\leqslant"), "<="),
    **dict.fromkeys((r"\ge", r"\geq", r"\geqslant"), ">="),
    **dict.fromkeys((r"\ne", r"\neq"), "!="),
    **dict.fromkeys((r"\dfrac", r"\tfrac", r"\cfrac"), r"\frac"),
    **dict.fromkeys((r"\dbinom", r"\tbinom"), r"\binom"),
    **dict.fromkeys((r"\land", r"\wedge"), "and"),
    **dict.fromkeys((r"\lor", r"\vee"), "or"),
    **{rf"\var{name}": "\\" + name for name in ("epsilon", "theta", "phi", "rho")},
    r"\lt": "<",
    r"\gt": ">",
    r"\div": "/",
    r"\in": "in",
    r"\vert": "|",
    r"\lbrace": r"\{",
    r"\rbrace": r"\}",
    r"\widehat": r"\hat",
    r"\overline": r"\bar",
    r"\widetilde": r"\tilde",
    "∞": r"\infty",
}
_KEYWORDS = {
    **dict.fromkeys(("if", "for", "when"), "if"),
    **dict.fromkeys(("otherwise", "else", "elsewhere"), "otherwise"),
    "and": "and",
    "or": "or",
}


def latex_tokens(source: str, start: int, stop: int) -> list[Token]:
    tokens = list(_scan(source, start, stop))
    following = [token.text for token in tokens[1:]] + ["&"]
    return [
        token
        for token, after in zip(tokens, following, strict=False)
        if not (
            token.text in (",", ".", ";") and after in ("&", r"\\", END_CASES)
        )  # the sentence's punctuation
    ]


def _scan(source: str, position: int, stop: int) -> Iterator[Token]:
    spaced = False
    while position < stop:
        match = _TOKEN.match(source, position, stop)
        if match is None:
            refuse(source, position, f"the character {source[position]!r} has no meaning here")
        if match.lastgroup not in ("gap", "look"):
            yield from (Token(kind, text, position, spaced) for kind, text in _meaning(match))
        spaced = match.lastgroup == "gap" or (spaced and match.lastgroup == "look")
        position = match.end()


def _meaning(match: re.Match[str]) -> list[tuple[str, str]]:
    kind, text = str(match.lastgroup), _SYNONYMS.get(match[0], match[0])
    if kind == "superscript":
        value = superscript_value(text)
        sign = [("operator", "-")] * value.startswith("-")
        return [("operator", "^"), ("operator", "{"), *sign, ("number", value.lstrip("-")), ("operator", "}")]
    if kind == "word":
        return [_word(match["font"] or "mathrm", match["roman"] or match["content"])]
    if kind == "letter":
        return [(kind, plain_name(text))]
    if kind == "command" and text[1:] in GREEK_NAMES:
        return [("letter", text[1:])]
    return [(kind if kind == "number" or text[0] == "\\" else "operator", _STRUCTURE.get(kind, text))]


def _word(font: str, content: str) -> tuple[str, str]:
    text = re.sub(r"\\[ ,;]|~", " ", content).replace(r"\_", "_").strip(" .,")
    if text in _KEYWORDS:
        return "keyword", _KEYWORDS[text]
    kinds = {
        "operatorname": "function",
        "mathbb": "bold",
        "mathbf": "bold",
        "mathcal": "bold",
        "mathsf": "sans",
    }
    if not re.fullmatch(r"\w[\w .-]*", text) or text == "in":
        return "text", f"\\{font}{{{content}}}"
    return kinds.get(font.rstrip("*"), "word"), plain_name(text)
