"""The one reader of data: text files, workbooks, arrays and data frames."""

from symbolic_ibf.tables.reader import Data, read_table
from symbolic_ibf.tables.table import Table, Vector

__all__ = ["Data", "Table", "Vector", "read_table"]
