"""Problem files, by path or by bundled name."""

import os
from difflib import get_close_matches
from pathlib import Path

import msgspec

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.resources import DERIVATIONS
from symbolic_ibf.models.model import Model
from symbolic_ibf.models.problem import Problem
from symbolic_ibf.syntax import read_toml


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
    fields = msgspec.structs.asdict(read_toml(path, _ProblemFile))
    models = [Model(**msgspec.structs.asdict(fields.pop(name))) for name in ("M0", "M1")]
    with located(os.fspath(problem)):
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
