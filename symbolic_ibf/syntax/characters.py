"""Characters that word processors and PDF viewers put in place of the ones on a keyboard."""

import re
import unicodedata

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
INVISIBLE = "\u200b\u2060\ufeff\u00ad"
OPERATORS = {
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("×·⋅∗", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    "≠": "!=",
}

# A tab or a new line counts only where it has swallowed the first letter of a LaTeX command.
CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\t(?=heta|au|imes|ext|anh?\b|frac|ilde)|\nu(?![a-z(])"
)


def superscript_value(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")
