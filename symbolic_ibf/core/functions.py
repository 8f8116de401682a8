"""Special functions that SymPy lacks, or rewrites into forms that cancel or overflow."""

from typing import Any

import mpmath
from sympy import Basic, Expr, Function, S, Symbol, atan, erf, exp, pi, sqrt, sympify

_MOST_CANCELLING_DIGITS = 50_000


class SpecialFunction(Function):  # type: ignore[misc]
    """A real function of real arguments, whose `mp` gives its value at mpmath's working precision."""

    is_real = True

    @staticmethod
    def mp(*args: Any) -> Any:
        raise NotImplementedError

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not all(argument.is_number for argument in self.args):
            return None
        working = prec + 40
        arguments = [argument._to_mpmath(working) for argument in self.args]
        with mpmath.workprec(working):
            return Expr._from_mpmath(self.mp(*arguments), prec)


class Phi(SpecialFunction):
    """The standard normal distribution function."""

    nargs = 1
    is_positive = True

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return {S.Zero: S.Half, S.Infinity: S.One, S.NegativeInfinity: S.Zero, S.NaN: S.NaN}.get(z)

    @staticmethod
    def mp(*args: Any) -> Any:
        (z,) = args
        if abs(z) < 2**32:
            return mpmath.ncdf(z)
        # mpmath's erfc overflows a machine integer this far out; Mills' ratio does not.
        tail = mpmath.npdf(z) / abs(z) * mpmath.hyp2f0(0.5, 1, -2 / z**2) if mpmath.isfinite(z) else 0
        return 1 - tail if z > 0 else +mpmath.mpf(tail)

    def fdiff(self, argindex: int = 1) -> Expr:
        return exp(-(self.args[0] ** 2) / 2) / sqrt(2 * pi)

    def _eval_rewrite_as_erf(self, z: Expr, **hints: Any) -> Expr:
        return (1 + erf(z / sqrt(2))) / 2


class Dawson(SpecialFunction):
    """Dawson's function D(z) = exp(-z²) ∫₀ᶻ exp(t²) dt."""

    nargs = 1

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        if z in (S.Zero, S.Infinity, S.NegativeInfinity):
            return S.Zero
        return -cls(-z) if z.could_extract_minus_sign() else None

    @staticmethod
    def mp(*args: Any) -> Any:
        (z,) = args
        return z * mpmath.hyp1f1(1, 1.5, -(z**2))

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 - 2 * self.args[0] * self


class OwenT(SpecialFunction):
    """Owen's T(h, a) = ∫₀ᵃ exp(-h²(1 + t²)/2)/(1 + t²) dt / (2π)."""

    nargs = 2

    @classmethod
    def eval(cls, h: Expr, a: Expr) -> Expr | None:
        if a is S.Zero:
            return S.Zero
        if h is S.Zero:
            return atan(a) / (2 * pi)
        if a.could_extract_minus_sign():
            return -cls(h, -a)
        if h.could_extract_minus_sign():
            return cls(-h, a)
        return Phi(h) * Phi(-h) / 2 if a is S.One else None

    @staticmethod
    def mp(*args: Any) -> Any:
        h, a = abs(args[0]), abs(args[1])
        if a > 1:
            near, far = Phi.mp(-h), Phi.mp(-a * h)
            return mpmath.sign(args[1]) * ((near + far) / 2 - near * far - OwenT.mp(a * h, 1 / a))
        reach = min(a, mpmath.sqrt(2 * mpmath.mp.prec) / h) if h else a
        area = mpmath.quad(
            lambda t: mpmath.exp(-((h * reach * t) ** 2) / 2) / (1 + (reach * t) ** 2), [0, 0.25, 1]
        )
        return mpmath.sign(args[1]) * reach * area * mpmath.exp(-(h**2) / 2) / (2 * mpmath.pi)

    def fdiff(self, argindex: int = 1) -> Expr:
        h, a = self.args
        if argindex == 1:
            return exp(-(h**2) / 2) * (S.Half - Phi(a * h)) / sqrt(2 * pi)
        return exp(-(h**2) * (1 + a**2) / 2) / (2 * pi * (1 + a**2))


class TricomiU(SpecialFunction):
    """The confluent hypergeometric function of the second kind, U(a, b, z), for z > 0."""

    nargs = 3

    @staticmethod
    def mp(*args: Any) -> Any:
        return mpmath.hyperu(*args)

    def fdiff(self, argindex: int = 3) -> Expr:
        a, b, z = self.args
        return -a * TricomiU(a + 1, b + 1, z) if argindex == 3 else super().fdiff(argindex)


class Re(Function):  # type: ignore[misc]
    """Re z, which SymPy's own `re` would try to write out."""

    nargs = 1
    is_real = True

    def _eval_evalf(self, prec: int) -> Expr | None:
        (z,) = self.args
        if z.free_symbols:
            return None
        return z.evalf(mpmath.libmp.prec_to_dps(prec) + 12, maxn=_MOST_CANCELLING_DIGITS).as_real_imag()[0]


class Root(Expr):  # type: ignore[misc]
    """Root(f, t, low, high): the one t between low and high at which f changes sign."""

    is_real = True
    is_commutative = True
    is_number = False  # keeps SymPy from trying to evaluate it

    def __new__(cls, equation: Expr, variable: Symbol, low: Expr, high: Expr) -> "Root":
        root: Root = Expr.__new__(
            cls, equation, variable, sympify(low, strict=True), sympify(high, strict=True)
        )
        return root

    @property
    def bound_symbols(self) -> list[Symbol]:
        return [self.args[1]]

    @property
    def free_symbols(self) -> set[Symbol]:
        equation, variable, low, high = self.args
        return set((equation.free_symbols - {variable}) | low.free_symbols | high.free_symbols)

    def _eval_subs(self, old: Basic, new: Basic) -> Expr | None:
        return self if old == self.args[1] else None

    def _eval_derivative(self, parameter: Symbol) -> Expr:
        equation, variable = self.args[:2]
        return (-equation.diff(parameter) / equation.diff(variable)).subs(variable, self)
