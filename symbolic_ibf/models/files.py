"""Problem files, by path or by bundled name."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

import msgspec

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.resources import DERIVATIONS
from symbolic_ibf.models.model import Model
from symbolic_ibf.models.problem import Problem

LARGEST_FILE = 1_000_000  # bytes
_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f]")
_USE_SINGLE_QUOTES = "a backslash between double quotes is an escape in TOML, so put LaTeX in single quotes"

Schema = TypeVar("Schema")


class _ModelTable(msgspec.Struct, forbid_unknown_fields=True):
    model: str | None = None
    density: str | int | float | None = None
    pmf: str | int | float | None = None
    support: str | None = None
    where: str | None = None
    prior: str | int | float | None = None


class _ProblemFile(msgspec.Struct, forbid_unknown_fields=True):
    M0: _ModelTable
    M1: _ModelTable
    title: str = ""
    constants: str | None = None
    training_size: int | None = None
    observed: str = "x"
    covariates: list[str] = []


def load(problem: str | os.PathLike[str]) -> Problem:
    """Read a problem file, given its path or the name of a bundled one."""
    path = find_file(problem, DERIVATIONS)
    with located(os.fspath(problem)):
        fields = msgspec.structs.asdict(read_toml(path, _ProblemFile))
        models = [Model(**msgspec.structs.asdict(fields.pop(name))) for name in ("M0", "M1")]
        return Problem(*models, **fields, source=os.fspath(problem))


def bundled_files(folder: Path = DERIVATIONS) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_file(name: str | os.PathLike[str], folder: Path = DERIVATIONS) -> Path:
    """The file at this path if there is one, else the one of this name that is bundled in the folder."""
    text = os.fspath(name)
    if os.path.exists(text) and not os.path.isdir(text):
        return Path(text)
    bundled = bundled_files(folder)
    if text in bundled:
        return bundled[text]
    if os.path.isdir(text):
        raise InputError("this is a folder, not a file", text)
    close = get_close_matches(text, bundled, n=1)
    hint = f"did you mean {close[0]}?" if close else "`ibf examples` lists the bundled ones"
    raise InputError(f"there is no such file; {hint}", text)


def read_toml(path: Path, schema: type[Schema]) -> Schema:
    """A TOML file as a msgspec struct. The errors name the key or the line, but not the file."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"the file is larger than {LARGEST_FILE:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it with that encoding") from None
    try:
        table = tomllib.loads(text)
        _refuse_control_characters(table, "")
        return msgspec.convert(table, schema)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}{_likely_cause(text, str(error))}") from None
    except RecursionError:
        raise InputError("its arrays or tables are nested too deeply") from None
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        cause = cause.replace("Object contains unknown field", "there is no key")
        cause = cause.replace("Object missing required field", "it lacks").replace(" | null", "")
        raise InputError(cause[0].lower() + cause[1:], *([place.rstrip("`")] if place else [])) from None


def _likely_cause(text: str, message: str) -> str:
    number = re.search(r"line (\d+)", message)
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if re.search("[“”‘’„]", line):
        return "; replace the curly quotes with straight ones"
    if "\\" in line:
        return f"; {_USE_SINGLE_QUOTES}"
    if re.search("[\u00a0\u200b\u202f\ufeff]", line):
        return "; the line holds a no-break or invisible space"
    return "; a formula needs quotes around it" if re.fullmatch(r"[^\"']+=[^\"']+", line) else ""


def _refuse_control_characters(value: object, place: str) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            _refuse_control_characters(item, f"{place}.{key}" if place else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _refuse_control_characters(item, f"{place}[{index}]")
    elif isinstance(value, str) and _CONTROL_CHARACTER.search(value):
        raise InputError(f"the text holds a control character: {_USE_SINGLE_QUOTES}", place)
