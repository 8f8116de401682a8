"""Real functions of real numbers at a stated precision; nan where a value is not real."""

from collections.abc import Callable, Sequence
from typing import Any

import mpmath
import sympy as sp
from mpmath import libmp
from sympy import Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Phi, Re, SpecialFunction
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric.precise.values import Mpf, OutOfRangeError, Raw, magnitude

LARGEST_ARGUMENT_BITS = 4096


def _lerchphi(z: Mpf, s: Mpf, a: Mpf) -> Mpf:
    """mpmath's quadrature for it has an absolute tolerance, so the value is brought near 1 first."""
    with mpmath.extraprec(max(0, int(s * mpmath.mag(a))) if a else 0):
        return mpmath.lerchphi(z, s, a)


def _polygamma(order: Mpf, z: Mpf) -> Mpf:
    if not mpmath.isint(order):
        raise NumericalError("polygamma is computed for whole orders only")
    n = int(order)
    if n == 0 and z > 0 and 4 * mpmath.mag(z) > mpmath.mp.prec:  # mpmath would sum Bernoulli numbers
        return mpmath.log(z) - 1 / (2 * z) - 1 / (12 * z**2)
    if z >= 0:
        return mpmath.psi(n, z)
    # mpmath would count up from z. By reflection, ψ(z) - (-1)^n ψ(1 - z) has period 1.
    part = mpmath.frac(z)
    return mpmath.psi(n, part) + (-1) ** n * (mpmath.psi(n, 1 - z) - mpmath.psi(n, 1 - part))


def _hyper(upper: Sequence[Mpf], lower: Sequence[Mpf], z: Mpf) -> Mpf:
    """The mean log of a noncentral chi-square holds 2F2(1, 1; 2, b; z), on which mpmath is slow far out."""
    b = sum(lower) - 2
    is_that = list(upper) == [1, 1] and len(lower) == 2 and 2 in lower and b > 1
    if not (is_that and -z > 2 * mpmath.mp.prec + 10 * b):
        return mpmath.hyper(upper, lower, z)
    total, term, k = mpmath.log(-z) - mpmath.digamma(b - 1), mpmath.mpf(1), 0
    while abs(term) > mpmath.eps:
        k += 1
        term *= (b - 1 - k) / z
        total -= term / k
    return (b - 1) * total / -z


_BY_CLASS: dict[type, Callable[..., Mpf]] = {
    sp.Abs: abs,
    sp.ceiling: mpmath.ceil,
    sp.Min: min,
    sp.Max: max,
    sp.Mod: mpmath.fmod,
    sp.Heaviside: lambda z, middle: (1 + mpmath.sign(z)) / 2 if z else middle,
    sp.erfc: lambda z: mpmath.erfc(z) if abs(z) < 2**32 else 2 * Phi.mp(-mpmath.sqrt(2) * z),
    sp.Ei: mpmath.ei,
    sp.Si: mpmath.si,
    sp.Ci: mpmath.ci,
    sp.LambertW: lambda z, branch=0: mpmath.lambertw(z, int(branch)),
    sp.RisingFactorial: mpmath.rf,
    sp.FallingFactorial: mpmath.ff,
    sp.lowergamma: lambda a, z: mpmath.gammainc(a, 0, z),
    sp.uppergamma: mpmath.gammainc,
    sp.polygamma: _polygamma,
    sp.betainc_regularized: lambda *arguments: mpmath.betainc(*arguments, regularized=True),
    sp.lerchphi: _lerchphi,
    sp.elliptic_k: mpmath.ellipk,
    sp.elliptic_e: mpmath.ellipe,
}


def arguments_of(call: Expr) -> tuple[Expr, ...]:
    if isinstance(call, Re):  # values here are real, so the complex part is left to SymPy whole
        return tuple(sorted_symbols(call))
    return (*call.ap, *call.bq, call.argument) if isinstance(call, sp.hyper) else tuple(call.args)


def mpmath_function(call: Expr) -> Callable[..., Mpf]:
    """The function that a call applies to `arguments_of(call)`."""
    if isinstance(call, SpecialFunction):
        return call.mp
    if isinstance(call, Re):
        return lambda *a: call.xreplace(
            dict(zip(arguments_of(call), map(sp.Float, a), strict=True))
        )._to_mpmath(mpmath.mp.prec)
    if isinstance(call, sp.hyper):
        upper = len(call.ap)
        return lambda *a: _hyper(a[:upper], a[upper:-1], a[-1])
    if call.func in _BY_CLASS:
        return _BY_CLASS[call.func]
    name = call.func.__name__
    plain = call.is_Function and all(isinstance(argument, Expr) for argument in call.args)
    if plain and str(call.func.__module__).startswith("sympy.functions") and hasattr(mpmath, name):
        return getattr(mpmath, name)  # type: ignore[no-any-return]
    raise NumericalError(f"{name} has no numerical value")


def apply(function: Callable[..., Mpf], arguments: list[Raw], bits: int) -> Raw:
    if libmp.fnan in arguments:
        return libmp.fnan  # type: ignore[no-any-return]
    result: Any
    with mpmath.workprec(bits):
        try:
            result = mpmath.mpmathify(function(*map(mpmath.mp.make_mpf, arguments)))
        except (libmp.NoConvergence, OverflowError, NotImplementedError, RecursionError) as error:
            raise NumericalError("a special function could not be computed at this point") from error
        except (ZeroDivisionError, ValueError) as error:
            if "converge" in str(error):
                raise NumericalError("a special function did not converge at this point") from error
            result = mpmath.nan
        if result.imag and abs(result.imag) > mpmath.ldexp(abs(result.real), 10 - bits):
            result = mpmath.nan
        return result.real._mpf_  # type: ignore[no-any-return]


def exp(power: Raw, bits: int) -> Raw:
    if power[1] and magnitude(power) > LARGEST_ARGUMENT_BITS:
        if not power[0]:
            raise OutOfRangeError("a number is too large to work with")
        power = libmp.fninf
    return libmp.mpf_exp(power, bits, "n")  # type: ignore[no-any-return]


def log(number: Raw, bits: int) -> Raw:
    return libmp.fnan if number[0] else libmp.mpf_log(number, bits, "n")  # type: ignore[no-any-return]


def power(base: Raw, exponent: Raw, bits: int) -> Raw:
    result: Raw
    if exponent == libmp.fzero:
        result = libmp.fone
    elif base == libmp.fzero and exponent[0]:
        result = libmp.fnan
    elif exponent[1] and exponent[2] >= 0 and magnitude(exponent) < 32:
        result = libmp.mpf_pow_int(base, libmp.to_int(exponent), bits, "n")
    elif base[0] and exponent[1] and exponent[2] >= 0:
        size = power(libmp.mpf_neg(base), exponent, bits)
        result = size if exponent[2] else libmp.mpf_neg(size)
    else:
        result = exp(libmp.mpf_mul(exponent, log(base, bits + 10), bits + 10), bits)
    return result
