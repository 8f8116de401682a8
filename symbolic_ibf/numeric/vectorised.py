"""Formulas as fast functions of NumPy arrays."""

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Expr, Symbol

from symbolic_ibf.core.region import Region
from symbolic_ibf.numeric.evaluation import EVERYWHERE

ArrayFunction = Callable[..., Any]


def vectorise(
    expr: Expr, symbols: Sequence[Symbol], *, careful: bool = True, region: Region = EVERYWHERE
) -> ArrayFunction:
    """A function of one array for each symbol, which broadcasts them. It gives nan where it finds no value.

    If `careful`, it estimates its rounding errors and turns to mpmath at points that cancel or are singular.
    """
    from symbolic_ibf.numeric.fast.function import Function

    return Function(expr, symbols, region, log=False, careful=careful)


def vectorise_log(
    expr: Expr, symbols: Sequence[Symbol], *, careful: bool = True, region: Region = EVERYWHERE
) -> ArrayFunction:
    """As `vectorise`, for log(expr), also where expr itself is beyond the range of a double."""
    from symbolic_ibf.numeric.fast.function import Function

    return Function(expr, symbols, region, log=True, careful=careful)
