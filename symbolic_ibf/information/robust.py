"""What the robust prior of PBIC charges for one tested direction."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from sympy import Expr, S

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import Limit, symbol
from symbolic_ibf.intrinsic import checked_total
from symbolic_ibf.numeric import Quantity, evaluate
from symbolic_ibf.tables import Vector

CAP = sp.Rational(13, 10)  # PBIC*'s rounding of the root of exp(w) = 1 + 2w


def penalty(squared_z: ArrayLike, size: ArrayLike, *, star: bool = False) -> Vector:
    """log(1 + n) + c(v) for estimates z standard errors from the null; with `star`, c* in place of c."""
    widening = 1 + np.maximum(size, 1.0)
    v = np.maximum(np.asarray(squared_z) / widening, np.finfo(float).tiny)
    w = np.minimum(v, float(CAP)) if star else v
    return np.asarray(np.log(widening) - 2 * np.log(-np.expm1(-w) / w) + np.log(2 * v / w))


@dataclass(frozen=True)
class PriorTerm:
    """The derivation of c(v) and c*(v)."""

    given_scale: Quantity
    """The density of an estimate z ~ N(xi, d) when xi ~ N(0, tau)."""
    density: Quantity
    """The same under the robust prior, which mixes over tau."""
    term: Expr
    star_term: Expr
    stationary: Expr
    """Zero at the w that maximises the density over b."""
    peak: float


@cache
def derive_prior_term() -> PriorTerm:
    z, xi, d, b, tau, mixing, v, w = map(symbol, ("z", "xi", "d", "b", "tau", "lambda", "v", "w"))
    normal_prior = _normal(z - xi, d) * _normal(xi, tau)
    given_scale = checked_total(
        "given the scale", normal_prior, [(Limit(xi, -S.Infinity, S.Infinity),)], Region((d > 0) & (tau > 0))
    )
    region = Region((d > 0) & (b > 0) & (z > 0))
    mixture = given_scale.expr.xreplace({tau: (d + b) / (2 * mixing) - d}) / (2 * sp.sqrt(mixing))
    mixture = tidy(mixture, region.facts.between(mixing, S.Zero, S.One))
    density = checked_total("under the robust prior", mixture, [(Limit(mixing, S.Zero, S.One),)], region)

    # With z^2 = v(d + b), and for PBIC* the same z and a wider prior, for which z^2 = w(d + b).
    facts = Region((d > 0) & (v > 0) & (w > 0) & (tau > 0)).facts
    scale = sp.sqrt(2 * sp.pi * tau)
    plain = tidy(scale * density.expr.xreplace({z: sp.sqrt(v * tau), b: tau - d}), facts)
    widened = tidy(scale * density.expr.xreplace({z: sp.sqrt(v * tau), b: v * tau / w - d}), facts)
    widened = tidy(widened * sp.sqrt(2 * v * w), facts) / sp.sqrt(2) / sp.sqrt(v) / sp.sqrt(w)
    slope = sp.factor(widened.diff(w))
    stationary = sp.Mul(*(factor for factor in sp.Mul.make_args(slope) if factor.is_Add))
    peak = float(evaluate(Root(stationary, w, 1, 2)))
    return PriorTerm(given_scale, density, -2 * sp.log(plain), -2 * sp.log(widened), stationary, peak)


def _normal(x: Expr, variance: Expr) -> Expr:
    return sp.exp(-(x**2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)
