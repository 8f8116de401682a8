"""The names of symbols: as typed, as stored and in LaTeX."""

import re
import unicodedata

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        (
            *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"),
            *("lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi"),
            *("omega", "Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi"),
            "Omega",
        ),
        strict=True,
    )
)
GREEK_NAMES = frozenset([*GREEK.values(), "ell"])
ACCENTS = ("hat", "bar", "tilde")
_MARKS = {"star": "^{*}", "prime": "'"}
_PARTS = re.compile(
    rf"(?P<stem>[^\W\d_]+)(?:_?(?P<digits>[0-9]+))?(?:_(?P<label>\w+?))??"
    rf"(?:_(?P<accent>{'|'.join(ACCENTS)}))?(?:_(?P<mark>{'|'.join(_MARKS)}))?"
)


def plain_name(typed: str) -> str:
    """The name under which a symbol is stored: `σ₀` is `sigma0`."""
    return "".join(GREEK.get(letter, letter) for letter in unicodedata.normalize("NFKC", typed.strip()))


def latex_name(name: str) -> str:
    """LaTeX for any name at all. What is not a letter or a digit never reaches TeX as a command."""
    parts = _PARTS.fullmatch(name)
    if parts is None:
        return _word(name)
    text = _word(parts["stem"])
    if parts["accent"]:
        text = rf"\{parts['accent']}{{{text}}}"
    pieces = [parts["digits"], *(parts["label"] or "").split("_")]
    subscript = ",".join(piece if piece.isdigit() else _word(piece) for piece in pieces if piece)
    if subscript:
        text += f"_{subscript}" if len(subscript) == 1 else f"_{{{subscript}}}"
    return text + _MARKS.get(parts["mark"], "")


def _word(word: str) -> str:
    if word in GREEK_NAMES and word not in ("Gamma", "Phi"):  # those two letters are functions
        return "\\" + word
    if word.isascii() and word.isalpha():
        return word if len(word) == 1 else rf"\mathrm{{{word}}}"
    return r"\text{" + "".join(c if c.isalnum() or c in " .-" else r"\_" for c in word) + "}"
