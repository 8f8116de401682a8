"""Integrals and sums that SymPy leaves alone.

To learn the sign of an integral without symbols, as it must to build `log(1 + I)`, SymPy runs a quadrature
that can take minutes, or miss a narrow peak. These classes equal its own, but do not pass for numbers.
"""

import sympy as sp
from sympy import Basic, Expr


class _Inert:
    is_number = False
    args: tuple[Basic, ...]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Basic)
            and type(other).__name__ == type(self).__name__
            and other.args == self.args
        )

    def __hash__(self) -> int:
        return hash((type(self).__name__, *self.args))


class Integral(_Inert, sp.Integral):  # type: ignore[misc]
    pass


class Sum(_Inert, sp.Sum):  # type: ignore[misc]
    pass


_INERT = {sp.Integral: Integral, sp.Sum: Sum}


def inert(expr: Expr) -> Expr:
    """The same formula, in which numbers can be put for every symbol without starting a quadrature."""
    if not expr.has(*_INERT):
        return expr
    parts = [inert(part) for part in expr.args]
    return _INERT.get(type(expr), expr.func)(*parts)
