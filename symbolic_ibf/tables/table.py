"""Columns of finite numbers that remember where each row came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from symbolic_ibf.core.errors import InputError

Vector = NDArray[np.float64]

_MODERATE = 1e39  # the searches and quadratures reach little further


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: Mapping[str, Vector]
    """By the problem's names: the observation first, then the covariates."""
    headers: Mapping[str, str]
    """For each of those names, what the source calls the column."""
    rows: NDArray[np.int64]
    """Row numbers as an editor or a spreadsheet shows them, from 1."""
    notes: tuple[str, ...] = ()
    """Whatever was skipped or assumed in reading."""

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def observed(self) -> Vector:
        return next(iter(self.columns.values()))

    def describe(self) -> dict[str, object]:
        """What was read, for JSON."""
        return {
            "source": self.source,
            "columns": dict(self.headers),
            "rows": self.n,
            "notes": list(self.notes),
        }

    def take(self, which: slice | NDArray[np.int64]) -> "Table":
        columns = {name: np.ascontiguousarray(values[which]) for name, values in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[which])

    def require(self, holds: NDArray[np.bool_], name: str, cause: str) -> None:
        """Refuse the first row at which `holds` is false, as "row 7, column 'y': -2 <cause>"."""
        failing = np.flatnonzero(~holds)
        if failing.size:
            first, others = failing[0], failing.size - 1
            more = f" (and likewise in {others} more row{'s' * (others > 1)})" if others else ""
            place = cell_place(int(self.rows[first]), self.headers[name])
            raise InputError(f"{self.columns[name][first]:.15g} {cause}{more}", self.source, place)

    def refuse_extreme_scale(self) -> None:
        """For when a computation has failed, or may have, since such numbers are then the likely cause."""
        for name, values in self.columns.items():
            largest = abs(values).max()
            if largest > _MODERATE or 0 < largest < 1 / _MODERATE:
                size = "large" if largest > 1 else "small"
                cause = f"is too {size} for this computation in double precision; rescale the column"
                self.require(np.arange(self.n) != abs(values).argmax(), name, cause)


def cell_place(row: int, header: str) -> str:
    return f"row {row}, column {quoted(header)}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")
