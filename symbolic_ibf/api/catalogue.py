"""The bundled problem and claims files."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from symbolic_ibf.core.resources import DERIVATIONS


@dataclass(frozen=True)
class Example:
    kind: str
    """Either "problem" or "claims"."""
    title: str
    path: Path


def examples() -> dict[str, Example]:
    """By the names that stand in for paths."""
    folders = {"problem": DERIVATIONS, "claims": DERIVATIONS / "claims"}
    return {
        path.stem: Example(kind, tomllib.loads(path.read_text(encoding="utf-8")).get("title", ""), path)
        for kind, folder in folders.items()
        for path in sorted(folder.glob("*.toml"))
    }
