"""The way in for data of any kind."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.tables.columns import Request
from symbolic_ibf.tables.memory import SOURCE, read_memory
from symbolic_ibf.tables.table import Table
from symbolic_ibf.tables.text import read_text
from symbolic_ibf.tables.workbook import read_workbook

Data = Any
"""A path, an array, or a mapping or frame of columns."""

MOST_BYTES = 2**30
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(data: Data, observed: str, covariates: Sequence[str] = (), column: str | None = None) -> Table:
    """Read the observation, from `column` if that is given, and the covariates."""
    request = Request(observed, tuple(covariates), None if column is None else str(column))
    if not isinstance(data, (str, os.PathLike)):
        with located(SOURCE):
            return read_memory(data, request)
    path = Path(os.path.expanduser(data))  # Path.expanduser fails on a name such as ~copy.csv
    with located(str(path)):
        try:
            if path.is_char_device() or path.stat().st_size > MOST_BYTES:
                raise InputError(f"data must be a file of at most {MOST_BYTES // 2**30} GB")
            return (read_workbook if path.suffix.lower() in _WORKBOOKS else read_text)(path, request)
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}") from None
