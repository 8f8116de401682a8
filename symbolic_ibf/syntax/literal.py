"""Builds a formula as it was written, for display. SymPy would cancel, combine and work out its parts."""

from collections.abc import Callable
from contextvars import ContextVar

import sympy as sp
from sympy import Basic, Expr, S

IS_LITERAL = ContextVar("is_literal", default=False)


def unworked(build: Callable[..., Expr], *arguments: Basic) -> Expr:
    if build is sp.sqrt:
        return _power(arguments[0], S.Half)
    if build is sp.Pow:
        return _power(*arguments)
    if build == sp.Mul:
        factors = [part for argument in arguments for part in sp.Mul.make_args(argument)]
        number = sp.Mul(*(factor for factor in factors if factor.is_Rational))
        return sp.Mul(*[number] * (number != 1), *(f for f in factors if not f.is_Rational), evaluate=False)
    if build == sp.Add:
        return sp.Add(
            *(part for argument in arguments for part in sp.Add.make_args(argument)), evaluate=False
        )
    is_function = isinstance(build, sp.FunctionClass) and build not in (sp.Piecewise, sp.hyper)
    return build(*arguments, evaluate=False) if is_function else build(*arguments)


def _power(base: Expr, exponent: Expr) -> Expr:
    if base is S.Exp1:
        return sp.exp(exponent, evaluate=exponent == 1)
    if exponent == -1 and base.is_Rational:
        return 1 / base
    if exponent == -1 and base.is_Pow and base.exp.is_Rational:
        base, exponent = base.base, -base.exp
    return base if exponent == 1 else sp.Pow(base, exponent, evaluate=False)
