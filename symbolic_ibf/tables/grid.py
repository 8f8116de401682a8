"""From rows of text cells to a table: the header, what lies above it, and the numbers below."""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.tables import cells
from symbolic_ibf.tables.columns import Request, positional_headers
from symbolic_ibf.tables.table import Table, Vector, cell_place, quoted

HEAD_ROWS = 1000  # the layout is judged from this many rows
NO_ROWS = "there are no rows of data"

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
_MOST_ROWS_LISTED = 5


class Row(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


@dataclass(frozen=True)
class Layout:
    headers: Sequence[str]
    header_row: int
    """0 if there is none."""
    positions: Mapping[str, int]
    decimal_mark: str
    notes: tuple[str, ...]

    def read(self, source: str, rows: Iterable[Row]) -> Table:
        columns = {name: array("d") for name in self.positions}
        numbers, last = array("q"), None
        for row in rows:
            if row.number > self.header_row and not row.is_blank:
                self._check_width(row)
                for name, position in self.positions.items():
                    columns[name].append(self._value(row, position))
                numbers.append(row.number)
                last = row
        if last is None:
            raise InputError(NO_ROWS)
        refuse_summary(last)
        return self.table(source, {name: np.array(v) for name, v in columns.items()}, np.array(numbers))

    def table(self, source: str, columns: Mapping[str, Vector], rows: NDArray[np.int64]) -> Table:
        headers = {name: self.headers[position].strip() for name, position in self.positions.items()}
        return Table(source, columns, headers, rows, self.notes + _gaps(rows, self.header_row))

    def _check_width(self, row: Row) -> None:
        """A row of another width may have its values under the wrong names."""
        width = len(self.headers)
        if len(row.cells) < width:
            cause = f"a value is missing, as {quoted(' '.join(row.cells))} does not fill the {width} columns"
        elif "".join(row.cells[width:]).strip():
            cause = (
                f"there are {len(row.cells)} cells for {width} column{'s' * (width > 1)}; "
                "if numbers have decimal commas, separate the columns with semicolons"
            )
        else:
            return
        raise InputError(cause, f"row {row.number}")

    def _value(self, row: Row, position: int) -> float:
        try:
            return cells.to_number(row.cells[position], self.decimal_mark)
        except InputError as error:
            raise InputError(error.cause, cell_place(row.number, self.headers[position].strip())) from None


def find_layout(head: Sequence[Row], request: Request, *, commas_are_decimal: bool = False) -> Layout:
    """`commas_are_decimal` settles numbers such as 1,234, as a semicolon between columns does."""
    filled = [row for row in head if not row.is_blank]
    if not filled:
        raise InputError(NO_ROWS)
    header = _find_header(filled, request)
    header_row = header.number if header else 0
    body = [row for row in filled if row.number > header_row]
    if not body:
        raise InputError(NO_ROWS)
    headers = _trimmed(header.cells) if header else positional_headers(len(_trimmed(body[0].cells)))
    if len(filled) == 1 and len(headers) > 1 and request.column is None and not request.covariates:
        raise InputError("the values stand side by side in one row; put each on a line of its own")
    positions = request.choose(headers, lambda i: [cell for row in body for cell in row.cells[i : i + 1]])
    mark = _decimal_mark(body, commas_are_decimal)
    notes = [] if header else ["There is no header, so the first row is an observation."]
    if header and header is not filled[0]:
        notes.append(f"The header is row {header_row}; the text above it was skipped.")
    if mark == ",":
        notes.append("Commas were read as decimal marks.")
    elif commas_are_decimal and _points_may_group_digits(body, positions.values()):
        notes.append("Points were read as decimal marks; check that none is a thousands separator.")
    return Layout(headers, header_row, positions, mark, tuple(notes))


def refuse_summary(last: Row) -> None:
    for cell in last.cells:
        if _SUMMARY.fullmatch(cell.strip(" :")):
            cause = f"the last row is marked {quoted(cell)}, so it is not an observation; delete it"
            raise InputError(cause, f"row {last.number}")


def _find_header(rows: Sequence[Row], request: Request) -> Row | None:
    """The first row with the names asked for; else the row of names just above the numbers."""
    for index, row in enumerate(rows):
        filled = [cell for cell in row.cells if cell.strip()]
        if all(map(cells.is_number, filled)):
            rows = rows[: index + 1]
            break
        if request.is_met_by(row.cells):
            return row
    start = next((i for i, row in enumerate(rows) if any(map(cells.is_number, row.cells))), len(rows))
    above = [row for row in rows[:start] if not row.cells[0].startswith("# ")] or list(rows[:start])
    if not above:
        return None
    if start == len(rows):
        return above[0]
    header = above[-1]
    named = any(map(cells.could_be_name, header.cells))
    if len(above) == 1:
        return header if named else None
    if named and (above[-2].number < header.number - 1 or len(_trimmed(header.cells)) > 1):
        return header
    # Of two adjacent words above a column, the second may as well be a badly typed value.
    return above[-2]


def _trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: max(i for i, cell in enumerate(row) if cell.strip()) + 1]


def _decimal_mark(body: Sequence[Row], commas_are_decimal: bool) -> str:
    with_commas = [(row, cell) for row in body for cell in row.cells if cells.has_comma(cell)]
    if not with_commas:
        return "."
    if commas_are_decimal or not all(cells.could_be_thousands(cell) for _, cell in with_commas):
        return ","
    row, cell = with_commas[0]
    raise InputError(
        f"the comma in {quoted(cell)} may be a decimal comma or a thousands separator; "
        "save the file with decimal points and no thousands separator",
        f"row {row.number}",
    )


def _points_may_group_digits(body: Sequence[Row], positions: Iterable[int]) -> bool:
    """Spreadsheets that part columns by semicolons write 1234 as 1.234. Beside 980, that is refused."""
    if not all(
        cells.could_be_thousands(c) for row in body for c in row.cells if "." in c and cells.is_number(c)
    ):
        return False
    found = False
    for position in positions:
        column = [(row.number, cell) for row in body for cell in row.cells[position : position + 1]]
        pointed = [(number, cell) for number, cell in column if cells.could_be_thousands(cell)]
        if pointed and any(re.fullmatch(r"\s*-?\d{3}\s*", cell) for _, cell in column):
            raise InputError(
                f"the point in {quoted(pointed[0][1])} may be a thousands separator; "
                "save the file without those, or with commas between the columns",
                f"row {pointed[0][0]}",
            )
        found |= bool(pointed)
    return found


def _gaps(rows: NDArray[np.int64], header_row: int) -> tuple[str, ...]:
    """In a single column a blank row may be a missing value, so it is named."""
    above = np.concatenate([[header_row], rows[:-1]])
    starts = above[rows - above > 1] + 1
    if not starts.size:
        return ()
    listed = ", ".join(map(str, starts[:_MOST_ROWS_LISTED])) + (", ..." * (starts.size > _MOST_ROWS_LISTED))
    return (f"Blank rows were skipped, at row {listed}; check that no value is missing there.",)
