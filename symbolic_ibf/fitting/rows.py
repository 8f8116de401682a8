"""Formulas and conditions evaluated in every row of a table."""

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Basic, Expr

from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.tables import Table, Vector


def in_rows(expr: Expr, table: Table) -> Vector:
    """The formula's symbols must all be columns."""
    if expr.is_Symbol:
        return table.columns[expr.name]
    symbols = sorted_symbols(expr)
    function, columns = vectorise(expr, symbols, careful=False), [table.columns[s.name] for s in symbols]
    if len(symbols) == 1 and symbols[0].is_integer and 0 <= columns[0].min() <= columns[0].max() < table.n:
        # Counts repeat, so each is worked out once.
        return np.asarray(function(np.arange(columns[0].max() + 1))[columns[0].astype(int)])
    return np.broadcast_to(np.asarray(function(*columns), dtype=float), table.n)


def holds_in_rows(condition: Basic, table: Table) -> NDArray[np.bool_]:
    return in_rows(sp.Piecewise((1, condition), (0, True)), table) > 0
