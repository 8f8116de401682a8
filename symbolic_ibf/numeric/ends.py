"""Carries (1 - x)^a on (0, 1) to the half line, since floats cannot come near 1 as they can near 0."""

import sympy as sp
from sympy import Expr, Integral, oo

from symbolic_ibf.numeric.landmarks import nested


def with_exact_ends(expr: Expr) -> Expr:
    return expr.replace(lambda node: isinstance(node, Integral), _carried)


def _carried(integral: Integral) -> Expr:
    body = integral.function
    for x, low, high in integral.limits:
        sums = [part for part in body.atoms(sp.Add) if part.has(x) and part.is_polynomial(x)]
        ends = [end for end in (low, high) if end != 0]
        finite = not sp.Tuple(low, high).has(oo, -oo)
        if finite and any(part.subs(x, end) == 0 for part in sums for end in ends):
            moved = {x: (low + high * x) / (1 + x)}
            body = body.xreplace(moved | {part: sp.factor(part.xreplace(moved)) for part in sums})
            body, low, high = body * (high - low) / (1 + x) ** 2, sp.S.Zero, oo
        body = nested(Integral, body, [(x, low, high)])
    return body
