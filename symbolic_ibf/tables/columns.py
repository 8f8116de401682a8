"""Which columns of a source serve the problem's observation and covariates."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.tables.cells import is_number
from symbolic_ibf.tables.table import quoted

_MOST_LISTED = 20
_GREEK_PREFIX = "GREEK SMALL LETTER "


@dataclass(frozen=True)
class Request:
    observed: str
    covariates: tuple[str, ...]
    column: str | None
    """The user's choice of a column for the observation."""

    @property
    def wanted(self) -> dict[str, str]:
        """The header to look for, by the problem's name."""
        return {self.observed: self.column or self.observed} | {name: name for name in self.covariates}

    def is_met_by(self, headers: Sequence[str]) -> bool:
        return all(_matches(header, headers) for header in self.wanted.values())

    def choose(self, headers: Sequence[str], first_cells: Callable[[int], Sequence[str]]) -> dict[str, int]:
        """The position of each column. A lone numeric column is the observation, whatever its name."""
        if self.column is None and not self.covariates and not self.is_met_by(headers):
            named = [i for i, header in enumerate(headers) if header.strip()]
            candidates = named if len(named) == 1 else [i for i in named if _holds_data(first_cells(i))]
            if len(candidates) == 1:
                return {self.observed: candidates[0]}
        chosen = {name: self._position(name, headers) for name in self.wanted}
        if len(set(chosen.values())) < len(chosen):
            raise InputError(f"one column cannot serve as two of {', '.join(chosen)}")
        return chosen

    def _position(self, name: str, headers: Sequence[str]) -> int:
        header = self.wanted[name]
        found = _matches(header, headers)
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {quoted(header)}; rename all but one")
        if found:
            return found[0]
        named = [quoted(other) for other in headers if other.strip()]
        listed = ", ".join(named[:_MOST_LISTED]) + (", ..." if len(named) > _MOST_LISTED else "")
        advice = (
            "; choose the observed one with --column (column= in Python)" if name == self.observed else ""
        )
        raise InputError(f"no column is named {quoted(header)}; the columns are {listed}{advice}")


def positional_headers(width: int) -> list[str]:
    return [str(position) for position in range(1, width + 1)]


def _holds_data(cells: Sequence[str]) -> bool:
    """Whether a column holds numbers, other than a count of the rows."""
    counts = ([str(start + i) for i in range(len(cells))] for start in (0, 1))
    is_count = len(cells) > 2 and [cell.strip().removesuffix(".0") for cell in cells] in counts
    return not is_count and any(map(is_number, cells))


def _matches(wanted: str, headers: Sequence[str]) -> list[int]:
    exact = [i for i, header in enumerate(headers) if header.strip() == wanted]
    return exact or [i for i, header in enumerate(headers) if _folded(header) == _folded(wanted)]


def _folded(header: str) -> str:
    """Without case, spaces or underscores, and with Greek spelt out as formulas spell it."""
    letters = [c for c in unicodedata.normalize("NFKC", header).casefold() if c != "_" and not c.isspace()]
    names = [unicodedata.name(letter, "") for letter in letters]
    return "".join(
        name.removeprefix(_GREEK_PREFIX).lower().replace("lamda", "lambda")
        if name.startswith(_GREEK_PREFIX)
        else letter
        for letter, name in zip(letters, names, strict=True)
    )
