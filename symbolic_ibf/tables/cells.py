"""What one cell of text means."""

import math
import re
import unicodedata

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.tables.table import quoted

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING_MARKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", ".", "-", "--", "?"}
_TRUTH = {"true": 1.0, "false": 0.0}
_MINUS_SIGNS = str.maketrans("−–", "--")


def _plain(cell: str) -> str:
    """Full-width digits become plain ones; a superscript does not, as 10² is not 102."""
    text = cell.strip().lower()
    if text.isascii():
        return text
    narrow = (unicodedata.normalize("NFKC", c) if unicodedata.east_asian_width(c) == "F" else c for c in text)
    return "".join(narrow).translate(_MINUS_SIGNS)


def is_number(cell: str) -> bool:
    text = _plain(cell)
    return text in _TRUTH or _NUMBER.fullmatch(text) is not None


def could_be_name(cell: str) -> bool:
    """False for a value, however badly typed, so that a bad first value is not taken for a header."""
    text = _plain(cell)
    return not (
        text in _MISSING_MARKS
        or text in _TRUTH
        or text in ("inf", "infinity")
        or re.match(r"[\W_]*\d|[#+-]\w", text)
    )


def has_comma(cell: str) -> bool:
    return "," in cell and is_number(cell)


def could_be_thousands(cell: str) -> bool:
    return _THOUSANDS.fullmatch(_plain(cell)) is not None


def to_number(cell: str, decimal_mark: str = ".") -> float:
    text = _plain(cell)
    if not _NUMBER.fullmatch(text):
        if text in _TRUTH:
            return _TRUTH[text]
        if text in _MISSING_MARKS:
            mark = f" ({quoted(cell.strip())})" if text else ""
            raise InputError(f"the value is missing{mark}; fill it in or delete the row")
        hint = "; code two groups as 0 and 1, and more with a column of 0 and 1 for each" * could_be_name(
            cell
        )
        raise InputError(f"{quoted(cell)} is not a plain number such as -1234.5{hint}")
    if ("," if decimal_mark == "." else ".") in text:
        raise InputError(
            f"{quoted(cell)} does not go with the decimal mark {decimal_mark!r} of the other numbers; "
            "use one decimal mark and no thousands separator"
        )
    value = float(text.replace(",", "."))
    if math.isinf(value):
        raise InputError(f"{quoted(cell)} is too large")
    return value
