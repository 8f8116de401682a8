"""Algebra on matrices of formulas that leaves the inside of every function as it was written."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Basic, Expr

_MOST_OPERATIONS = 70


def factored(expr: Expr) -> Expr:
    return _masked(sp.factor, expr)


def determinant(matrix: sp.Matrix) -> Expr:
    blocks = (matrix.extract(block, block) for block in matrix.connected_components())
    return sp.Mul(*(_masked(lambda m: sp.factor(m.det(method="berkowitz")), block) for block in blocks))


def solved(matrix: sp.Matrix, right: sp.Matrix) -> sp.Matrix:
    """The inverse of a small matrix, times another."""
    return (_masked(lambda m: m.adjugate(), matrix) * right / determinant(matrix)).applyfunc(factored)


def is_legible(expr: Expr) -> bool:
    return bool(sp.count_ops(expr) <= _MOST_OPERATIONS)


def _masked(operation: Callable[[Any], Any], formula: Basic) -> Any:
    roots = (power for power in formula.atoms(sp.Pow) if not power.exp.is_Integer)
    masks = {part: sp.Dummy() for part in sp.ordered([*formula.atoms(sp.Function, sp.Max), *roots])}
    return operation(formula.xreplace(masks)).xreplace({mask: part for part, mask in masks.items()})
