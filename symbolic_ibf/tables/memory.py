"""Arrays, mappings of columns and data frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.tables import cells
from symbolic_ibf.tables.columns import Request, positional_headers
from symbolic_ibf.tables.grid import HEAD_ROWS, NO_ROWS
from symbolic_ibf.tables.table import Table, Vector, cell_place, quoted

SOURCE = "data"
_NUMERIC_KINDS = "biuf"


def read_memory(data: Any, request: Request) -> Table:
    keys, source = _keyed(data)
    headers = [str(key) for key in keys]
    positions = request.choose(headers, lambda i: list(map(str, _array(source[keys[i]]).flat[:HEAD_ROWS])))
    columns = {name: _numbers(_array(source[keys[i]]), headers[i]) for name, i in positions.items()}
    lengths = {headers[positions[name]]: len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{quoted(header)} has {length} rows" for header, length in lengths.items())
        raise InputError(f"the columns differ in length: {listed}")
    rows = np.arange(1, len(columns[request.observed]) + 1)
    if not rows.size:
        raise InputError(NO_ROWS)
    return Table(SOURCE, columns, {name: headers[i] for name, i in positions.items()}, rows)


def _keyed(data: Any) -> tuple[list[Any], Any]:
    """The keys of the columns, and something that gives a column for each key."""
    if hasattr(data, "columns"):
        return list(data.columns), data
    if hasattr(data, "keys") and not hasattr(data, "ndim"):
        return list(data), data
    values = _array(data)
    if values.dtype.names:
        return list(values.dtype.names), values
    if values.ndim not in (1, 2):
        raise InputError("give a path, a column of numbers, or a mapping or frame of columns")
    columns = [values] if values.ndim == 1 else list(values.T)
    name = getattr(data, "name", None)
    headers = [name] if isinstance(name, str) else positional_headers(len(columns))
    return headers, dict(zip(headers, columns, strict=True))


def _array(values: Any) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except ValueError:
        raise InputError("the rows differ in length") from None
    return array


def _numbers(values: NDArray[Any], header: str) -> Vector:
    if values.ndim != 1:
        raise InputError(f"column {quoted(header)} is not a flat sequence of numbers")
    if values.dtype.kind in _NUMERIC_KINDS and not np.ma.is_masked(values) and np.isfinite(values).all():
        return np.ascontiguousarray(values, dtype=np.float64)
    numbers = np.empty(len(values))
    for index, value in enumerate(values):
        with located(cell_place(index + 1, header)):
            text = str(value)
            is_exact = hasattr(value, "denominator") and not isinstance(value, np.timedelta64)
            numbers[index] = float(value) if is_exact else cells.to_number(text)
    return numbers
