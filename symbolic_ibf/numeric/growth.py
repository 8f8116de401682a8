"""Products such as w^t Γ(2t)/Γ(t)², whose factors are huge for large t while they themselves are not."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.inequalities import factored
from symbolic_ibf.core.trees import size

GAMMAS = (sp.gamma, sp.factorial, sp.beta, sp.binomial, sp.RisingFactorial, sp.FallingFactorial)
_LARGEST_BASE = 60
_HIGHEST_SLOPE = 16


class GammaFactor(NamedTuple):
    """Γ(slope t + shift) to a power."""

    slope: Expr
    shift: Expr
    power: Expr


class Growth(NamedTuple):
    """The size of a product, as base^t times the others times each Γ(u + shift) (e/u)^u, with u = slope t."""

    base: Expr
    gammas: tuple[GammaFactor, ...]
    others: tuple[Expr, ...]

    @property
    def shortfall(self) -> Expr | None:
        """base - 1 as a product, if the base touches 1 without crossing it. There the tail is longest."""
        return _with_double_root(self.base - 1)


def gamma_arguments(call: Expr) -> tuple[list[Expr], list[Expr]]:
    """Those of the gamma functions above and below the line that make up one of GAMMAS."""
    a, b = call.args[0], call.args[-1]
    return {
        sp.gamma: ([a], []),
        sp.factorial: ([a + 1], []),
        sp.beta: ([a, b], [a + b]),
        sp.binomial: ([a + 1], [b + 1, a - b + 1]),
        sp.RisingFactorial: ([a + b], [a]),
        sp.FallingFactorial: ([a + 1], [a - b + 1]),
    }[call.func]


@lru_cache(maxsize=256)
def balanced_growth(product: Expr, t: Symbol) -> Growth | None:
    """None unless the product holds gamma functions of t whose terms t log t cancel."""
    if not any(isinstance(factor.as_base_exp()[0], GAMMAS) for factor in product.args if product.is_Mul):
        return None
    bases, gammas, others = [], [], []
    for base, exponent in _powers(product):
        is_gamma = isinstance(base, sp.gamma) and exponent.is_Rational
        shift, moving = (base.args[0] if is_gamma else exponent).as_independent(t, as_Add=True)
        slope = moving / t
        if is_gamma and slope.is_Rational and 0 < slope <= _HIGHEST_SLOPE:
            gammas.append(GammaFactor(slope, shift, exponent))
            bases.append(slope ** (slope * exponent))
        elif not sp.Tuple(base, slope).has(t) and (base is S.Exp1 or _is_small_whole(slope)):
            bases.append(base**slope)
            others.append(base**shift)
        else:
            others.append(
                sp.exp(exponent) if base is S.Exp1 else sp.Pow(base, exponent, evaluate=exponent == 1)
            )
    if not gammas or sum(factor.slope * factor.power for factor in gammas) != 0:
        return None
    return Growth(sp.Mul(*bases), tuple(gammas), tuple(others))


def _is_small_whole(number: Expr) -> bool:
    return bool(number.is_Integer and 0 < abs(number) <= _HIGHEST_SLOPE)


def _powers(product: Expr) -> Iterator[tuple[Expr, Expr]]:
    for base, exponent in (factor.as_base_exp() for factor in product.args):
        if isinstance(base, GAMMAS) and exponent.is_Integer:
            for sign, arguments in zip((1, -1), gamma_arguments(base), strict=True):
                yield from ((sp.gamma(z, evaluate=False), sign * exponent) for z in arguments)
        else:
            yield base, exponent


@lru_cache(maxsize=256)
def _with_double_root(expr: Expr) -> Expr | None:
    if expr.is_number or size(expr) > _LARGEST_BASE:
        return None
    product = factored(expr)
    repeats = any(f.is_Pow and f.base.is_Add and f.exp > 1 for f in sp.Mul.make_args(product))
    return product if repeats else None
