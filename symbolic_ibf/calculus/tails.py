"""Whether an integral or a sum converges at an end, from the leading behaviour of its integrand there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cmp_to_key

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.shape import Shape, coefficients, collected
from symbolic_ibf.calculus.task import Task
from symbolic_ibf.core.facts import exponential_of
from symbolic_ibf.core.functions import Dawson, Phi
from symbolic_ibf.core.inequalities import positivity
from symbolic_ibf.core.signs import NEGATIVE, NONZERO, POSITIVE, ZERO
from symbolic_ibf.core.trees import (
    call,
    depends,
    derivative,
    is_finite_throughout,
    minus,
    plus,
    power,
    substituted,
    times,
)

Scale = tuple[Expr, Expr, Expr, Expr]
"""(r, p, q, s) stands for exp(r·t) · t^p · (log t)^q · (log log t)^s, which tends to infinity with t."""

_LOG: Scale = (S.Zero, S.Zero, S.One, S.Zero)
_LOG_LOG: Scale = (S.Zero, S.Zero, S.Zero, S.One)
_LINEAR: Scale = (S.Zero, S.One, S.Zero, S.Zero)
_MOST_REFINEMENTS = 2


class _UnknownError(ValueError):
    """The leading behaviour could not be found. Nothing is then claimed."""


@dataclass(frozen=True)
class _Leading:
    """f ~ constant · exp(Σ growth[scale]·scale). A coefficient that is nan is not known."""

    constant: Expr
    growth: dict[Scale, Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class Divergence:
    sign: Expr
    """The integral near the end is this times infinity."""
    question: Basic | None = None
    """If it diverges for some values of the symbols only, the inequality that tells them apart."""


def divergence(task: Task, *, upper: bool) -> Divergence | bool | None:
    """How a task in one variable diverges at an end; False if it converges there, None if not known."""
    x, low, high = task.limits[0]
    end, inward = (high, S.NegativeOne) if upper else (low, S.One)
    t = sp.Dummy("t", real=True)
    infinite = end in (S.Infinity, S.NegativeInfinity)
    if task.is_sum and not infinite:
        return False
    if any(base.is_Pow for base in task.shape.powers):
        return None  # signs that alternate can make a series of large terms converge
    point, jacobian = (-inward * t, S.One) if infinite else (end + inward / t, t**-2)
    inside = task.facts.between(t, S.One, S.Infinity).between(point, low, high)
    tail = _Tail(t, Normaliser(inside))
    try:
        leading = tail.leading(times(substituted(task.integrand, {x: point}), jacobian, t, call(sp.log, t)))
        verdict = tail.grows(leading.growth)
    except _UnknownError:
        return None
    if verdict is False:
        return False
    signs = task.outside.signs(leading.constant) & task.signs
    if signs not in (POSITIVE, NEGATIVE):
        return None
    sign = S.One if signs == POSITIVE else S.NegativeOne
    return Divergence(sign, None if verdict is True else verdict)


def _some_positive() -> Expr:
    return call(sp.exp, sp.Dummy("c", real=True))


class _Tail:
    def __init__(self, t: sp.Symbol, normal: Normaliser) -> None:
        self._t = t
        self._normal = normal
        self._refinements = 0

    def grows(self, growth: dict[Scale, Expr], start: int = 0) -> Basic | bool:
        """Whether the function stays away from 0, or the inequality on which that depends."""
        scales = self._descending(growth)
        if start == len(scales):
            return True
        coefficient = growth[scales[start]]
        if coefficient is S.NaN:
            raise _UnknownError
        signs = self._normal.facts.signs(coefficient)
        if signs in (POSITIVE, NEGATIVE):
            return signs == POSITIVE
        at_zero = self.grows(growth, start + 1)
        if (
            signs == ZERO
            or (at_zero is True and not signs & NEGATIVE)
            or (at_zero is False and not signs & POSITIVE)
        ):
            return at_zero
        continuous = not any(symbol.is_integer for symbol in coefficient.free_symbols)
        if signs & NONZERO != NONZERO and continuous and not coefficient.is_polynomial():
            return bool(signs & POSITIVE)  # the exceptions, such as tied observations, are a null set
        if not isinstance(at_zero, bool) and signs & NONZERO != NONZERO:
            raise _UnknownError
        decisive = self._normal.argument(coefficient if at_zero is False else -coefficient)
        ratio = exponential_of(decisive)
        return positivity(decisive if ratio is None else self._normal.argument(minus(*sp.fraction(ratio))))

    def leading(self, expr: Expr) -> _Leading:
        product = self._normal.product(expr)
        if not product.is_finite or product.coefficient is S.Zero:
            raise _UnknownError
        shape = Shape.of(product, [self._t], self._normal)
        factors = [self._raised(self._of_base(base), exponent) for base, exponent in shape.powers.items()]
        factors += [self._exponential(part, coefficient) for part, coefficient in shape.exponent.items()]
        return self._product(_Leading(shape.constant), *factors)

    def _product(self, *factors: _Leading) -> _Leading:
        scales = dict.fromkeys(scale for f in factors for scale in f.growth)
        growth = {s: self._normal(plus(*(f.growth.get(s, S.Zero) for f in factors))) for s in scales}
        constant = self._normal(times(*(f.constant for f in factors)))
        return _Leading(constant, {scale: c for scale, c in growth.items() if c is not S.Zero})

    def _raised(self, leading: _Leading, exponent: Expr) -> _Leading:
        growth = {scale: times(c, exponent) for scale, c in leading.growth.items()}
        return self._product(_Leading(power(leading.constant, exponent), growth))

    def _sign(self, expr: Expr) -> int:
        signs = self._normal.signs(expr) if expr is not S.NaN else NONZERO
        if signs == ZERO:
            return 0
        # A leading constant vanishes on a null set at most, but a rate that vanishes changes the verdict.
        if signs not in (POSITIVE, NEGATIVE):
            raise _UnknownError
        return 1 if signs == POSITIVE else -1

    def _sign_of_constant(self, leading: _Leading) -> int:
        signs = self._normal.signs(leading.constant) & NONZERO
        if signs == NONZERO or not signs:
            raise _UnknownError
        return 1 if signs == POSITIVE else -1

    def _compare(self, first: Scale, second: Scale) -> int:
        return next((s for a, b in zip(first, second, strict=True) if (s := self._sign(minus(a, b)))), 0)

    def _descending(self, growth: dict[Scale, Expr]) -> list[Scale]:
        return sorted(growth, key=cmp_to_key(self._compare), reverse=True)

    def _trend(self, leading: _Leading) -> int:
        """1 if the size tends to infinity, -1 if to 0, and 0 if to the constant."""
        return self._sign(leading.growth[self._descending(leading.growth)[0]]) if leading.growth else 0

    def _exponential(self, part: Expr, coefficient: Expr) -> _Leading:
        """exp(coefficient·part)."""
        if part == call(sp.log, call(sp.log, self._t)):
            return _Leading(S.One, {_LOG_LOG: coefficient})
        leading = self.leading(part)
        trend, weight = self._trend(leading), times(coefficient, leading.constant)
        if trend <= 0:
            return _Leading(call(sp.exp, weight) if trend == 0 else S.One)
        if not leading.growth.keys() <= {_LINEAR, _LOG, _LOG_LOG} or S.NaN in leading.growth.values():
            raise _UnknownError
        r, p, q = (leading.growth.get(scale, S.Zero) for scale in (_LINEAR, _LOG, _LOG_LOG))
        t = self._t
        exact = times(leading.constant, call(sp.exp, r * t), power(t, p), power(call(sp.log, t), q))
        scale = (r, p, q, S.Zero)
        rest = self._normal(minus(part, exact))
        if rest is S.Zero:
            return _Leading(S.One, {scale: weight})
        try:
            with self._deeper():
                return self._product(_Leading(S.One, {scale: weight}), self._exponential(rest, coefficient))
        except _UnknownError:
            return _Leading(_some_positive(), {scale: weight, (r, p, q, S.NegativeOne): S.NaN})

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        """Bounds the refinements that call one another."""
        if self._refinements >= _MOST_REFINEMENTS:
            raise _UnknownError
        self._refinements += 1
        try:
            yield
        finally:
            self._refinements -= 1

    def _of_base(self, base: Expr) -> _Leading:
        if base == self._t:
            return _Leading(S.One, {_LOG: S.One})
        if base.is_Add:
            return self._of_sum(base)
        if base.is_Mul:
            return self.leading(base)
        if isinstance(base, sp.log):
            return self._of_logarithm(base.args[0])
        if isinstance(base, (sp.Abs, sp.sign)):
            inner = self.leading(base.args[0])
            return _Leading(call(base.func, inner.constant), inner.growth if isinstance(base, sp.Abs) else {})
        if isinstance(base, (sp.lowergamma, sp.uppergamma)) and depends(base.args[0], [self._t]):
            s, z = base.args
            if depends(z, [self._t]) or self._trend(self.leading(s)) != 1:
                raise _UnknownError
            lower = isinstance(base, sp.lowergamma)
            return self.leading(times(power(z, s), call(sp.exp, -z), 1 / s) if lower else call(sp.gamma, s))
        if not isinstance(base, sp.Function) or any(depends(a, [self._t]) for a in base.args[:-1]):
            raise _UnknownError
        return self._of_function(base)

    def _of_function(self, function: Expr) -> _Leading:
        z = function.args[-1]
        inner = self.leading(z)
        trend = self._trend(inner)
        line = coefficients(z, self._t, self._normal, most=1) if isinstance(function, sp.gamma) else None
        if line and self._sign(line[1]) > 0:
            growing = line[1] * self._t  # Stirling's formula
            return self.leading(times(sp.sqrt(2 * sp.pi), power(growing, z - S.Half), call(sp.exp, -growing)))
        if trend > 0:
            return self.leading(_far_out(function, self._sign_of_constant(inner)))
        if trend < 0 and (small := _near_zero(function)) is not None:
            return self.leading(small)
        value = self._normal(substituted(function, {z: inner.constant if trend == 0 else S.Zero}))
        if self._normal.signs(value) not in (POSITIVE, NEGATIVE) or not is_finite_throughout(value):
            raise _UnknownError
        return _Leading(value)

    def _of_logarithm(self, inner: Expr) -> _Leading:
        if inner == self._t:
            return _Leading(S.One, {_LOG_LOG: S.One})
        leading = self.leading(inner)
        if not leading.growth:
            value = self._normal(call(sp.log, leading.constant))
            return self.leading(minus(inner, S.One)) if value is S.Zero else _Leading(value)
        scale = self._descending(leading.growth)[0]
        self._sign(leading.growth[scale])
        if scale[3] != 0:
            raise _UnknownError
        growth = dict(zip((_LINEAR, _LOG, _LOG_LOG), scale[:3], strict=True))
        return self._product(_Leading(leading.growth[scale], growth))

    def _of_sum(self, expr: Expr) -> _Leading:
        parts = collected(expr, [self._t], self._normal)
        largest, *others = (self._product(_Leading(c), self.leading(part)) for part, c in parts.items())
        constants = [largest.constant]
        for term in others:
            order = self._trend(self._product(term, self._raised(largest, S.NegativeOne)))
            if order > 0:
                largest, constants = term, [term.constant]
            elif order == 0:
                constants.append(term.constant)
        constant = self._normal(plus(*constants))
        if constant is S.Zero and not largest.growth:
            return self._of_vanishing(expr)
        if constant is S.Zero or (
            len(constants) > 1 and constant.has(sp.Dummy) and self._normal.signs(constant) & ZERO
        ):
            raise _UnknownError
        return _Leading(constant, largest.growth)

    def _of_vanishing(self, expr: Expr) -> _Leading:
        """A sum whose terms cancel in the limit, from its derivative, as in L'Hôpital's rule."""
        with self._deeper():
            slope = self.leading(times(derivative(expr, self._t), self._t))
        if self._trend(slope) >= 0:
            raise _UnknownError
        scale = self._descending(slope.growth)[0]
        if (scale != _LOG and scale[::2] != (0, 0)) or scale[3] != 0:
            raise _UnknownError
        rate = _Leading(times(slope.growth[scale], scale[1] or S.One), {_LOG: scale[1]})
        return self._product(slope, self._raised(rate, S.NegativeOne))


def _far_out(function: Expr, sign: int) -> Expr:
    """What a function is equivalent to as its last argument tends to sign·∞."""
    z, decay = function.args[-1], call(sp.exp, -function.args[-1])
    if isinstance(function, Phi):
        return S.One if sign > 0 else times(call(sp.exp, -(z**2) / 2), -1 / (z * sp.sqrt(2 * sp.pi)))
    if isinstance(function, sp.atan):
        return sign * sp.pi / 2
    if isinstance(function, Dawson):
        return 1 / (2 * z)
    if isinstance(function, sp.Ei):
        return times(call(sp.exp, z), 1 / z)
    if sign > 0:
        if isinstance(function, sp.gamma):
            return times(sp.sqrt(2 * sp.pi), power(z, z - S.Half), decay)
        if isinstance(function, sp.lowergamma):
            return call(sp.gamma, function.args[0])
        if isinstance(function, sp.uppergamma):
            return times(power(z, function.args[0] - 1), decay)
        if isinstance(function, sp.besselk):
            return times(sp.sqrt(sp.pi / 2), power(z, -S.Half), decay)
        if isinstance(function, sp.besseli):
            return times(power(2 * sp.pi * z, -S.Half), call(sp.exp, z))
        if isinstance(function, sp.polygamma) and function.args[0].is_Integer:
            n = function.args[0]
            return call(sp.log, z) if n == 0 else (-1) ** (n + 1) * sp.factorial(n - 1) * z**-n
    raise _UnknownError


def _near_zero(function: Expr) -> Expr | None:
    """What a function that is 0 or infinite at 0 is equivalent to there."""
    z = function.args[-1]
    if isinstance(function, (sp.atan, sp.asin, sp.asinh, sp.sin, Dawson)):
        return z
    if isinstance(function, sp.gamma):
        return 1 / z
    if isinstance(function, sp.Ei):
        return call(sp.log, call(sp.Abs, z))
    if isinstance(function, sp.lowergamma):
        return power(z, function.args[0]) / function.args[0]
    if isinstance(function, sp.polygamma) and function.args[0].is_Integer:
        n = function.args[0]
        return (-1) ** (n + 1) * sp.factorial(n) * z ** (-n - 1)
    return None
