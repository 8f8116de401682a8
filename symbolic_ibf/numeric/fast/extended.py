"""One value in the widest floating point that the machine has."""

from collections.abc import Mapping

import mpmath
import numpy as np
from sympy import Expr, Symbol

from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric.ends import with_exact_ends
from symbolic_ibf.numeric.fast.formula import Formula
from symbolic_ibf.numeric.fast.logs import Array
from symbolic_ibf.numeric.fast.program import constant
from symbolic_ibf.numeric.landmarks import depth
from symbolic_ibf.numeric.precise.values import Mpf

_MARGIN = 16
_LOOSEST = 1e-7


def extended_value(expr: Expr, at: Mapping[Symbol, Expr], tolerance: float) -> tuple[Mpf, Mpf] | None:
    """The value and its error, if that is within the relative tolerance."""
    symbols = sorted_symbols(expr)
    formula = Formula(with_exact_ends(expr) if depth(expr) > 1 else expr, symbols, precision=np.longdouble)
    found = formula.at(
        [constant(at[symbol], np.longdouble) for symbol in symbols], min(tolerance / _MARGIN, _LOOSEST)
    )
    if not (np.isfinite(found.log) and found.error < found.log + np.log(tolerance)):
        return None
    with mpmath.workprec(80):
        value = int(found.sign) * mpmath.exp(_exactly(found.log))
        return value, abs(value) * tolerance


def _exactly(number: Array) -> Mpf:
    above, below = np.longdouble(number).as_integer_ratio()
    return mpmath.mpf(above) / below
