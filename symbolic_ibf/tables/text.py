"""Text files: CSV, TSV, their relatives, and a bare column of numbers."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.tables import cells
from symbolic_ibf.tables.columns import Request
from symbolic_ibf.tables.grid import HEAD_ROWS, Layout, Row, find_layout, refuse_summary
from symbolic_ibf.tables.table import Table, quoted

# Numbers are ASCII in every code page, so one of them is enough beside Unicode.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_SEPARATORS = "\t;|, "  # the likelier a character is to occur within a cell, the later it is tried
_ONE_COLUMN = "\x1f"  # a separator that no file holds
_SWAP_MARKS = str.maketrans(",.", ".,")


def read_text(path: Path, request: Request) -> Table:
    lines = _lines(path)
    separator = _separator(lines[:HEAD_ROWS])
    head = list(_rows(lines, separator, stop=HEAD_ROWS))
    layout = find_layout(head, request, commas_are_decimal=separator == ";")
    regular = _read_regular(path.name, lines, separator, layout)
    return regular or layout.read(path.name, _rows(lines, separator))


def _lines(path: Path) -> list[str]:
    decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0).best()
    text = str(decoded)
    if decoded is None or "\0" in text:
        raise InputError("this is not a text file; save the data as CSV or as xlsx")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n").split("\n")


def _rows(lines: Sequence[str], separator: str, stop: int | None = None) -> Iterator[Row]:
    reader = csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True)
    end = 0
    try:
        for fields in reader:
            start, end = end + 1, reader.line_num
            if end > start and sum(line.count('"') for line in lines[start - 1 : end]) % 2:
                raise InputError("a quotation mark is never closed", f"row {start}")
            yield Row(start, fields)
            if stop is not None and end >= stop:
                return
    except csv.Error as error:
        raise InputError(f"the row cannot be read: {error}", f"row {end + 1}") from None


def _separator(head: Sequence[str]) -> str:
    numeric = [line for line in head if re.search(r"\d", line)]
    lower = numeric[len(numeric) // 2 :]  # clear of any titles
    for separator in _SEPARATORS:
        splitting = sum(len(row.cells) > 1 for line in lower for row in _rows([line], separator))
        if 2 * splitting > len(lower):
            return _ONE_COLUMN if separator == "," and _is_decimal_column(head) else separator
    return _ONE_COLUMN


def _is_decimal_column(head: Sequence[str]) -> bool:
    """Whether lines such as 12,5 are one number each. Only a header can tell."""
    filled = [(number, line.strip()) for number, line in enumerate(head, 1) if line.strip()]
    start = next((i for i, (_, line) in enumerate(filled) if cells.is_number(line)), len(filled))
    body = [line for _, line in filled[start:] if "," in line]
    if 2 * sum(cells.has_comma(line) and not line.endswith(",") for line in body) <= len(body):
        return False
    number, first = filled[start]
    above = filled[start - 1][1] if start else ""
    names = [name for row in _rows([above], ",") for name in row.cells if name.strip()]
    if len(names) == 1 and filled[start - 1][0] == number - 1:
        return True
    if len(names) > 1 and ", " not in above:
        return False
    raise InputError(
        f"{quoted(first)} may be one number with a decimal comma, or two numbers; "
        "put the name of each column directly above it, with no space after a comma",
        f"row {number}",
    )


def _read_regular(source: str, lines: Sequence[str], separator: str, layout: Layout) -> Table | None:
    """The table at NumPy's speed, or None if any row needs a closer look."""
    body = lines[layout.header_row :]
    if layout.decimal_mark == ",":
        if separator == ",":
            return None
        body = [line.translate(_SWAP_MARKS) for line in body]
    wanted = set(layout.positions.values())
    fields = [(str(i), "f8" if i in wanted else "U1") for i in range(len(layout.headers))]
    try:
        delimiter = None if separator == " " else separator
        records = np.loadtxt(body, dtype=fields, delimiter=delimiter, comments=None, quotechar='"', ndmin=1)
    except ValueError:
        return None
    columns = {name: np.ascontiguousarray(records[str(i)]) for name, i in layout.positions.items()}
    if len(records) != len(body) or not all(np.isfinite(values).all() for values in columns.values()):
        return None
    refuse_summary(Row(len(lines), next(_rows(lines[-1:], separator)).cells))
    return layout.table(source, columns, np.arange(layout.header_row + 1, len(lines) + 1))
