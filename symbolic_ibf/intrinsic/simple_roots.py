"""Roots that no algebra isolates, but that are simple enough to be guessed from a value and then proved."""

from sympy import Expr, S

from symbolic_ibf.calculus import is_zero
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.models.probing import moved
from symbolic_ibf.numeric import sample_points

_LARGEST_DENOMINATOR = 24
_NEAR = 1e-9


def recognised(root: Root, region: Region) -> Expr:
    """A simple fraction, or one times a parameter, if that solves the equation; otherwise the root."""
    equation, variable = root.args[:2]
    symbols = sorted_symbols(root)
    points = sample_points(region, symbols, 1) if form_of(equation) is Form.CLOSED else []
    found = moved({variable: root}, points[0]) if points else None
    if found is None:
        return root
    for unit in (S.One, *(s for s in symbols if points[0][s])):
        ratio = found[variable] / unit.xreplace(points[0])
        simple = ratio.limit_denominator(_LARGEST_DENOMINATOR)
        at_guess = substituted(equation, {variable: simple * unit})
        if abs(ratio - simple) < _NEAR and is_zero(at_guess, region.facts):
            return simple * unit
    return root
