"""Read a TOML file into a typed structure, with errors that name the file and the key."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.syntax.characters import CONTROL

MAX_BYTES = 1_000_000
_SINGLE_QUOTES = (
    "between double quotes a backslash starts an escape, so put LaTeX in single quotes: '$\\theta$'"
)
_ESCAPES = {"\t": "t", "\b": "b", "\f": "f", "\r": "r", "\n": "n"}
_TYPES = {"`str`": "text in quotes", "`int`": "a whole number", "`float`": "a decimal number"}
_TYPES |= {"`object`": "a table", "`array`": "a list", "`bool`": "true or false"}

T = TypeVar("T", bound=msgspec.Struct)


def read_toml(path: Path, schema: type[T]) -> T:
    """`schema` should set `forbid_unknown_fields`, so that a misspelt key is refused."""
    with located(str(path)):
        table = _table(_text(path))
        for key, text in _strings(table, ""):
            if control := CONTROL.search(text):
                escape = _ESCAPES.get(control[0][0], f"u{ord(control[0][0]):04x}")
                raise InputError(f"holds the control character \\{escape}; {_SINGLE_QUOTES}", key)
        try:
            return msgspec.convert(table, schema)
        except msgspec.ValidationError as error:
            raise _explained(str(error), schema) from None


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save it with the encoding UTF-8") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"is longer than {MAX_BYTES:,} characters")
    return text


def _table(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("is nested too deeply") from None
    except ValueError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        raise InputError(f"is not valid TOML: {error}{_hint(line)}") from None


def _hint(line: str) -> str:
    if re.search("[“”‘’„]", line):
        return "; replace the curly quotes with straight ones"
    if line.startswith("```"):
        return "; delete the lines of backticks"
    if "\\" in line and '"' in line:
        return f"; {_SINGLE_QUOTES}"
    if re.search(r"[^\S \t]|[\u200b\ufeff\x00]", line):
        return "; the line holds a no-break space or an invisible character"
    if re.fullmatch(r"""\s*\w+\s*=[^"']+""", line):
        return "; a formula or a name goes between quotes"
    return ""


def _strings(table: Any, place: str) -> Iterator[tuple[str, str]]:
    pending = [(place, table)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            pending += [(f"{key}.{name}".lstrip("."), item) for name, item in reversed(value.items())]
        elif isinstance(value, list):
            pending += reversed([(f"{key} {n}", item) for n, item in enumerate(value, 1)])


def _explained(message: str, schema: type[msgspec.Struct]) -> InputError:
    """msgspec's message in the words of someone who writes TOML. Entries of a list count from 1."""
    cause, _, path = message.partition(" - at `$")
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", path.strip(".`"))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        structures = msgspec.json.schema_components([schema])[1].values()
        keys = {key.lower(): key for structure in structures for key in structure.get("properties", ())}
        close = [keys[key] for key in difflib.get_close_matches(unknown[1].lower(), sorted(keys), 1)]
        cause = f"unknown key {unknown[1]!r}"
        if close == [unknown[1]]:
            is_general = unknown[1] in schema.__struct_fields__
            cause += "; it belongs " + ("above the first [table]" if is_general else "in another table")
        elif close:
            cause += f"; did you mean {close[0]!r}?"
    elif missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause = f"{missing[1]!r} is missing"
    else:
        cause = cause[0].lower() + cause[1:].replace(" | null", "").replace(" | ", "` or `")
        cause = re.sub(r"`\w+`", lambda name: _TYPES.get(name[0], name[0]), cause).replace(
            "enum value", "value"
        )
    return InputError(cause, *filter(None, [place]))
