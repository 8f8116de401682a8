"""Proofs that an expression is zero."""

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.algebra.polynomials import TooLargeError
from symbolic_ibf.calculus.algebra.products import Product
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.trees import call, minus, parts_of, substituted

_MOST_KINKS = 4


class _Expander(Normaliser):
    """Multiplies exponents out, so that equal exponentials are spelt alike."""

    def exponent(self, expr: Expr) -> Expr:
        whole = self(expr)
        if not self.product(whole).is_finite:
            return whole
        try:
            return sp.Add(*(term.expr for term in self.sums.terms(whole)))
        except TooLargeError:
            return whole

    def product(self, expr: Expr) -> Product:
        if isinstance(expr, Phi) and self.product(expr.args[0]).coefficient.is_negative:
            mirrored = super().product(call(Phi, minus(S.Zero, expr.args[0])))
            return self.added([Product(), Product(-mirrored.coefficient, mirrored.powers)])
        if isinstance(expr, (sp.cosh, sp.sinh, sp.tanh)):
            return self.product(expr.rewrite(sp.exp, deep=False))
        return super().product(expr)


def is_zero(expr: Expr, facts: Facts, *, kinks: int = _MOST_KINKS) -> bool:
    """True only if the expression was proved to be 0 wherever the facts hold and it is defined."""
    expander = _Expander(facts, thorough=True)
    value = expander(expander(expr))
    if value is S.Zero:
        return True
    kink = next(iter(parts_of(value, (sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise))), None)
    if kink is None or not kinks:
        return False
    return all(
        is_zero(substituted(value, {kink: piece}), facts.given(condition), kinks=kinks - 1)
        for piece, condition in pieces_of(kink)
    )


def pieces_of(kink: Expr) -> list[tuple[Expr, sp.Basic]]:
    """The smooth pieces of an absolute value, a sign, an extreme or cases, each with its own condition."""
    if isinstance(kink, sp.Piecewise):
        conditions = [piece.cond for piece in kink.args]
        earlier = [sp.to_nnf(sp.Not(sp.Or(*conditions[:i])), simplify=False) for i in range(len(conditions))]
        return [(piece.expr, sp.And(piece.cond, e)) for piece, e in zip(kink.args, earlier, strict=True)]
    if isinstance(kink, (sp.Min, sp.Max)):
        first, *others = kink.args
        rest = call(kink.func, *others) if len(others) > 1 else others[0]
        wins, loses = ("<=", ">") if isinstance(kink, sp.Min) else (">=", "<")
        return [(first, relation(first, wins, rest)), (rest, relation(first, loses, rest))]
    inner = kink.args[0]
    value = inner if isinstance(kink, sp.Abs) else S.One
    return [(value, relation(inner, ">", S.Zero)), (-value, relation(inner, "<", S.Zero))]
