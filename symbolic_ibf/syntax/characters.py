"""Characters that word processors and PDF viewers put in place of the ones on a keyboard."""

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


def superscript_value(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")
