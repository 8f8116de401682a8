"""Keeps text as text in each format."""

import re
import unicodedata

from sympy.printing.pretty.pretty_symbology import greek_unicode

GREEK = {name.replace("amda", "ambda"): letter for name, letter in greek_unicode.items()}

# TeX has no command for the Greek letters that look like Latin ones.
_LOOKALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))

OPERATORS = {
    "le": "≤", "ge": "≥", "ne": "≠", "pm": "±", "times": "×", "cdot": "·", "approx": "≈", "sim": "∼",
    "propto": "∝", "equiv": "≡", "to": "→", "mapsto": "↦", "in": "∈", "subset": "⊂", "circ": "∘",
    "infty": "∞", "int": "∫", "sum": "∑", "prod": "∏", "partial": "∂", "nabla": "∇", "ell": "ℓ",
    "surd": "√", "varsigma": "ς",
}  # fmt: skip

_LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{letter: rf"\ensuremath{{\{name}}}" for name, letter in (GREEK | OPERATORS).items()},
    **{digit: rf"\textsuperscript{{{unicodedata.digit(digit)}}}" for digit in "⁰¹²³⁴⁵⁶⁷⁸⁹"},
    **{digit: rf"\textsubscript{{{unicodedata.digit(digit)}}}" for digit in "₀₁₂₃₄₅₆₇₈₉"},
    **_LOOKALIKES,
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "`": r"\textasciigrave{}",
    "*": "{*}", "‘": "`", "’": "'", "“": "``", "”": "''", "–": "--", "—": "---", "−": r"\ensuremath{-}",
    "…": r"\dots{}", "\N{NO-BREAK SPACE}": "~", "§": r"\S{}", "°": r"\textdegree{}", "€": r"\texteuro{}",
    "£": r"\pounds{}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}",
    "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "đ": r"\dj{}", "Đ": r"\DJ{}",
    "ð": r"\dh{}", "þ": r"\th{}", "«": r"\guillemotleft{}", "»": r"\guillemotright{}", "¿": "?`", "¡": "!`",
    "„": r"\quotedblbase{}", "‰": r"\textperthousand{}",
}  # fmt: skip

_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        "`'^~=u.\"rHvdck",
        strict=True,
    )
)


def one_line(text: str) -> str:
    """The text with a space for each control character, so that it can start no paragraph or escape code."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def escape_latex(text: str) -> str:
    """Plain ASCII for any engine. A character that TeX's own fonts lack is shown as its code point."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", text)))
    return re.sub("-(?=-)", "-{}", escaped) if "--" in text else escaped


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFKD", character)
    if parts == character:
        return f"{{[}}U+{ord(character):04X}{{]}}"
    letters = "".join(_latex_character(part) for part in parts if not unicodedata.combining(part))
    for part in parts:
        if part in _ACCENTS:
            letters = f"\\{_ACCENTS[part]}{{{letters}}}"
    return letters


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$#&~]", r"\\\g<0>", text)
