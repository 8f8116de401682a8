"""The array function for each function of a formula. SciPy is imported only if one needs it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from sympy import Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Dawson, OwenT, TricomiU
from symbolic_ibf.numeric.fast.logs import Array, log_sum
from symbolic_ibf.numeric.precise import functions
from symbolic_ibf.numeric.stable import (
    Log1p,
    LogGammaShare,
    LogPhi,
    LogScaledGamma,
    LogSum,
    ScaledEi,
    ScaledI,
    ScaledK,
)

Operation = Callable[..., Any]

_FAR_BESSEL = 1e8
_FAR_EI = 600
_FAR_NORMAL = 35
_STIRLING_FROM = 16
_FEW = 4096
"""Up to this many points, as in a check, the standard library is quicker than importing SciPy."""


@dataclass(frozen=True)
class Folded:
    """A ufunc of one array, or folded over several. Its result is a new array, or else the spare one."""

    operation: np.ufunc

    def __call__(self, *parts: Array, spare: Array | None = None) -> Any:
        """`spare` is a part that may be overwritten."""
        if len(parts) == self.operation.nin:
            return self.operation(*parts, out=spare if _can_hold(spare, *parts) else None)
        # The smallest arrays go first, so that fewer operations are done at full size.
        result, *rest = sorted(parts, key=lambda part: (part.size, part is not spare))
        for part in rest:
            is_free = (result is spare or part is spare) and _can_hold(spare, result, part)
            result = self.operation(result, part, out=spare if is_free else None)
        return result


def _can_hold(spare: Array | None, *parts: Array) -> bool:
    return spare is not None and (spare.shape, spare.dtype) == (
        np.broadcast(*parts).shape,
        np.result_type(*parts),
    )


def _power(base: Array, exponent: Array) -> Array:
    if np.ndim(exponent) or (plain := float(exponent)) % 0.5 or plain != exponent:
        return base**exponent
    if plain in (-3, -2, 3):
        return base * base * base if plain == 3 else 1 / _power(base, -exponent)
    return base**plain


def power_of_sign(sign: Array, exponent: Array) -> Array:
    if np.all(sign == 1) or not np.any(exponent):
        return np.ones(())
    return np.where(sign == 0, 1.0, sign) ** exponent


def log_of_sign(sign: Array) -> Array:
    return np.zeros(()) if np.all(sign == 1) else np.log(sign)


def _log1p(u: Array) -> Array:
    return np.asarray(np.log1p(np.maximum(u, -2 - u)))


def _each(function: Callable[[float], float], z: Array) -> Array:
    return np.fromiter(map(function, np.ravel(z).tolist()), float).reshape(np.shape(z))


def log_phi(z: Array) -> Array:
    z = np.asarray(z, float)
    if np.size(z) > _FEW:
        return np.asarray(_from_scipy()[LogPhi](z))
    tail, w = _each(math.erfc, np.abs(z) / math.sqrt(2)) / 2, 1 / z**2
    mills = np.polyval([-135135, 10395, -945, 105, -15, 3, -1, 1], w) / -z
    far = np.log(mills / math.sqrt(2 * math.pi)) - z**2 / 2
    return np.where(z > 0, np.log1p(-tail), np.where(z < -_FAR_NORMAL, far, np.log(tail)))


def _once_for_each_row(operation: Operation) -> Operation:
    """Inner integrals mostly share their nodes, so a costly function of the variable alone meets repeats."""

    def sparing(z: Array, *others: Array) -> Any:
        if z.ndim == 2 and z.size > _FEW and not any(other.ndim for other in others):
            _, first, back = np.unique(z[:, 0] + 1j * z[:, -1], return_index=True, return_inverse=True)
            if 2 * first.size < len(z) and np.array_equal(z[first][back], z):
                return operation(z[first], *others)[back]
        return operation(z, *others)

    return sparing


def _beyond_stirling(z: Array) -> Array:
    """log Γ(z) - (z - 1/2) log z + z, for z from _STIRLING_FROM on."""
    w = 1 / z.astype(float)  # only the first term is large enough to need more than a double
    rest = np.polyval([1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360], w * w) * w * w * w
    return np.asarray(np.log(2 * np.arccos(z.dtype.type(-1))) / 2 + 1 / (12 * z) + rest)


def _stirling(z: Array) -> Array:
    """log Γ(z) for z > 0 in extended precision, which SciPy lacks."""
    small, last = z < _STIRLING_FROM, _STIRLING_FROM - 1
    below = outer = z * (z + last)
    for i in range(1, _STIRLING_FROM // 2):  # (z + i) (z + last - i)
        below = below * (outer + i * (last - i))
    z = np.where(small, z + _STIRLING_FROM, z)
    log = (z - 0.5) * np.log(z) - z + _beyond_stirling(z) - np.log(np.where(small, np.abs(below), 1))
    return np.where(z > last, log, np.nan)


def _log_scaled_gamma(u: Array, shift: Array) -> Array:
    u, shift = np.broadcast_arrays(u, shift)
    far, result = (u > 1) & (u + shift > _STIRLING_FROM), np.empty_like(u)
    v, d = u[far], shift[far]
    result[far] = (d - 0.5) * np.log(v + d) + v * np.log1p(d / v) - d + _beyond_stirling(v + d)
    v, d = u[~far], shift[~far]
    result[~far] = _log_gamma(v + d) - v * np.log(np.abs(v) + (v == 0)) + v
    return result


def _log_gamma(z: Array) -> Array:
    if z.dtype != np.float64:
        return _stirling(z)
    if np.size(z) > _FEW or not np.all((z > 0) & (z < 1e300)):
        return np.asarray(_from_scipy()[sp.loggamma](z))
    return _each(math.lgamma, z)


def _erf(z: Array) -> Array:
    z = np.asarray(z, float)
    return np.asarray(_from_scipy()[sp.erf](z)) if z.size > _FEW else _each(math.erf, z)


def choose(*pairs: Array) -> Array:
    """The first value whose test is true, from values and tests in turn."""
    result = np.asarray(np.nan)
    for value, test in zip(pairs[-2::-2], pairs[::-2], strict=True):
        result = np.where(test, value, result)
    return result


EXACT: dict[type, Operation] = {
    sp.Add: Folded(np.add),
    sp.Mul: Folded(np.multiply),
    sp.Abs: Folded(np.abs),
    sp.sign: np.sign,
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.Mod: np.mod,
    sp.Heaviside: np.heaviside,
    sp.Min: Folded(np.minimum),
    sp.Max: Folded(np.maximum),
    sp.And: Folded(np.logical_and),
    sp.Or: Folded(np.logical_or),
    sp.Not: np.logical_not,
    sp.ITE: np.where,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.Eq: np.equal,
    sp.Ne: np.not_equal,
}
_ELEMENTARY: dict[type, Operation] = {
    sp.Pow: _power,
    sp.exp: Folded(np.exp),
    sp.log: Folded(np.log),
    Log1p: _log1p,
    LogSum: log_sum,
    LogPhi: log_phi,
    sp.erf: _erf,
    sp.loggamma: _once_for_each_row(_log_gamma),
    LogScaledGamma: _once_for_each_row(_log_scaled_gamma),
    sp.cot: lambda z: 1 / np.tan(z),
    sp.sech: lambda z: 1 / np.cosh(z),
    sp.acot: lambda z: np.atan(1 / z),
    **{f: getattr(np, f.__name__) for f in (sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.atan2)},
    **{f: getattr(np, f.__name__) for f in (sp.tanh, sp.asinh, sp.acosh, sp.atanh)},
}


def _in_range(operation: Operation) -> Operation:
    """Gives nan for an overflow or an underflow, which a logarithm would take for the true value."""

    def guarded(*arguments: Array) -> Array:
        value = operation(*arguments)
        return np.where(np.isinf(value) | ((np.abs(value) < 1e-300) & (arguments[-1] != 0)), np.nan, value)

    return guarded


@cache
def _from_scipy() -> dict[type, Operation]:
    from scipy import special

    def scaled_i(order: Array, z: Array) -> Array:
        far = (1 - (4 * order**2 - 1) / (8 * z)) / np.sqrt(2 * np.pi * z)
        return np.where(z > _FAR_BESSEL * (1 + order**2), far, special.ive(order, z))

    def scaled_k(order: Array, z: Array) -> Array:
        far = (1 + (4 * order**2 - 1) / (8 * z)) * np.sqrt(np.pi / (2 * z))
        return np.where(z > _FAR_BESSEL * (1 + order**2), far, special.kve(order, z))

    def scaled_ei(z: Array) -> Array:
        far = np.polyval([720, 120, 24, 6, 2, 1, 1, 0], 1 / z)
        return np.where(np.abs(z) > _FAR_EI, far, np.exp(-z) * special.expi(z))

    def incomplete_beta(a: Array, b: Array, start: Array, stop: Array) -> Array:
        return np.asarray(special.betainc(a, b, stop) - special.betainc(a, b, start))

    def upper_gamma(a: Array, z: Array) -> Array:
        return np.where(a == 0, special.exp1(z), special.gammaincc(a, z) * special.gamma(a))

    def log_gamma_share(a: Array, z: Array, upper: Array) -> Array:
        a, z = np.broadcast_arrays(a, z)
        below, above = special.gammainc(a, z), special.gammaincc(a, z)
        own, other = (above, below) if upper else (below, above)
        tiny = own < 1e-290
        log = np.where(tiny, np.nan, np.where(own < 0.5, np.log(own), np.log1p(-other)))
        if not upper:
            a, z = a[tiny], z[tiny]
            log[tiny] = a * np.log(z) - z - special.gammaln(a + 1) + np.log(special.hyp1f1(1, a + 1, z))
        return log

    def polygamma(order: Array, z: Array) -> Array:
        if not np.any(order):
            return np.asarray(special.digamma(z))
        # SciPy would count all the way up from a negative argument.
        known = (order % 1 == 0) & (z > -1000)
        return np.where(known, special.polygamma(order, np.where(known, z, 1)), np.nan)

    bounded: dict[type, Operation] = {
        ScaledI: scaled_i,
        ScaledK: scaled_k,
        ScaledEi: scaled_ei,
        OwenT: special.owens_t,
        TricomiU: special.hyperu,
        sp.Ei: special.expi,
        sp.expint: lambda n, z: np.where(
            n % 1 == 0, special.expn(np.floor(n), z), upper_gamma(1 - n, z) * z ** (n - 1)
        ),
        sp.betainc: lambda a, b, start, stop: incomplete_beta(a, b, start, stop) * special.beta(a, b),
        sp.betainc_regularized: incomplete_beta,
    }
    return {
        **{kind: _in_range(operation) for kind, operation in bounded.items()},
        LogPhi: special.log_ndtr,
        LogGammaShare: log_gamma_share,
        Dawson: special.dawsn,
        sp.erf: special.erf,
        sp.loggamma: special.gammaln,
        sp.polygamma: polygamma,
        sp.besselj: special.jv,
    }


def _point_by_point(call: Expr) -> Operation:
    """For the functions that SciPy lacks, or computes with errors that nothing would reveal."""
    function = functions.mpmath_function(call)

    def one(*arguments: float) -> float:
        try:
            raw = functions.apply(function, [mpmath.libmp.from_float(float(a)) for a in arguments], 60)
        except NumericalError:
            return np.nan
        return float(mpmath.mp.make_mpf(raw))

    return _in_range(np.vectorize(one, otypes=[float]))


def keeps_precision(call: Expr) -> bool:
    """Whether its operation works in the precision of its arguments, rather than in doubles."""
    return call.func not in (LogPhi, sp.erf) and (call.func in EXACT or call.func in _ELEMENTARY)


def operation_for(call: Expr) -> Operation:
    """The function that a call applies to `arguments_of(call)`."""
    for table in (EXACT, _ELEMENTARY):
        if call.func in table:
            return table[call.func]
    return _from_scipy().get(call.func) or _point_by_point(call)
