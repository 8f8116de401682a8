"""Rewrite a formula so that floating point neither overflows nor cancels in its tails.

The results are unevaluated trees, to be compiled or printed: simplifying one would undo the work.
"""

from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Dawson, Phi, Root
from symbolic_ibf.core.trees import piecewise
from symbolic_ibf.numeric.cancelling import (
    as_error_function,
    as_one_angle,
    as_one_term,
    by_its_conjugate,
    plus,
    times,
    with_small_tails,
)
from symbolic_ibf.numeric.growth import GAMMAS, Growth, balanced_growth, gamma_arguments


class Log1p(sp.Function):  # type: ignore[misc]
    """log|1 + u|."""

    nargs = 1


class LogSum(sp.Function):  # type: ignore[misc]
    """LogSum(a, b, s) = log|exp(a) + s exp(b)|, where s is 1 or -1, or 0 if a term vanishes."""

    nargs = 3


class LogPhi(sp.Function):  # type: ignore[misc]
    """log Φ(z)."""

    nargs = 1


class LogScaledGamma(sp.Function):  # type: ignore[misc]
    """LogScaledGamma(u, d) = log|Γ(u + d)| - u log|u| + u."""

    nargs = 2


class LogGammaShare(sp.Function):  # type: ignore[misc]
    """LogGammaShare(a, z, upper) = log of the share of Γ(a) that lies below z, or if `upper` is 1, above."""

    nargs = 3


class ScaledI(sp.Function):  # type: ignore[misc]
    """ScaledI(v, z) = exp(-|z|) I_v(z)."""

    nargs = 2


class ScaledK(sp.Function):  # type: ignore[misc]
    """ScaledK(v, z) = exp(z) K_v(z)."""

    nargs = 2


class ScaledEi(sp.Function):  # type: ignore[misc]
    """ScaledEi(z) = exp(-z) Ei(z)."""

    nargs = 1


class SignedLog(NamedTuple):
    """The number `sign * exp(log)`."""

    sign: Expr
    log: Expr


TOTALS = (sp.Integral, sp.Sum)
_INCOMPLETE = (sp.lowergamma, sp.uppergamma)
_EXPONENTIAL = (
    *_INCOMPLETE,
    sp.exp,
    Phi,
    sp.erfc,
    sp.erfi,
    sp.sinh,
    sp.cosh,
    sp.besseli,
    sp.besselk,
    *GAMMAS,
    *TOTALS,
)
_HIGHEST_PLAIN_POWER = 3
_PLAIN_NUMBER_BITS = 900
_LONG_SUM = 8


def stable_log(expr: Expr, facts: Facts | None = None, *, far: bool = False) -> Expr:
    """log|expr|, in which `loggamma` stands for log|Γ|. Facts only make the result shorter."""
    return Stabiliser(facts, far=far).signed_log(expr).log


class Stabiliser:
    """Writes formulas as values or as signed logarithms, whichever keeps each part accurate."""

    def __init__(
        self, facts: Facts | None = None, unbounded: Symbol | None = None, *, far: bool = False
    ) -> None:
        """`unbounded` is integrated out to infinity. `far` is for arguments whose very squares overflow."""
        self._plain_power = 1 if far else _HIGHEST_PLAIN_POWER
        self._facts, self._unbounded = facts, unbounded
        self._logs: dict[Expr, SignedLog] = {}

    def value(self, expr: Basic) -> Basic:
        if not expr.args or isinstance(expr, (*TOTALS, Root)):
            return expr
        for rewrite in (as_one_angle, by_its_conjugate) if expr.is_Add else ():
            if (better := rewrite(expr)) is not None:
                return better
        if isinstance(expr, sp.log):
            sign, log = self.signed_log(expr.args[0])
            return log if sign is S.One else plus(log, sp.log(sign, evaluate=False))
        if isinstance(expr, sp.exp):
            return sp.exp(self.signed_log(expr).log, evaluate=False)
        if isinstance(expr, sp.Piecewise):
            return _cases([self.value(value) for value, _ in expr.args], expr)
        if self._is_exponential(expr) and not (expr.is_Mul and sum(map(self._needs_log, expr.args)) == 1):
            sign, log = self.signed_log(expr)
            return times(sign, sp.exp(log, evaluate=False))
        parts = [self.value(argument) for argument in expr.args]
        if parts == list(expr.args) or not isinstance(expr, Expr):
            return expr
        return expr.func(*parts, evaluate=False)

    def signed_log(self, expr: Expr) -> SignedLog:
        if expr not in self._logs:
            sign, log = self._split(expr)
            self._logs[expr] = SignedLog(S.One if self._is_positive(expr) else sign, log)
        return self._logs[expr]

    def _is_positive(self, expr: Expr) -> bool:
        return self._facts is not None and self._facts.is_positive(expr)

    def _is_exponential(self, expr: Basic) -> bool:
        """Whether the size of a value, rather than its logarithm, could pass the range of a double."""
        if expr.is_Pow:
            modest = expr.exp.is_Rational and abs(expr.exp.p) <= self._plain_power * expr.exp.q
            return not modest or self._is_exponential(expr.base)
        if expr.is_Add:
            return with_small_tails(expr) is not expr or any(map(self._is_exponential, expr.args))
        if expr.is_Mul or isinstance(expr, sp.Abs):
            return any(map(self._is_exponential, expr.args))
        if isinstance(expr, sp.Piecewise):
            return any(self._is_exponential(value) for value, _ in expr.args)
        return isinstance(expr, _EXPONENTIAL)

    def _needs_log(self, part: Expr) -> bool:
        """Beside an exponential part. Alone, Ei is mostly met where its underflow does no harm."""
        return self._is_exponential(part) or any(isinstance(f, sp.Ei) for f in sp.Mul.make_args(part))

    def _split(self, expr: Expr) -> SignedLog:
        if expr.is_Rational and max(abs(expr.p), expr.q).bit_length() > _PLAIN_NUMBER_BITS:
            return SignedLog(sp.sign(expr), sp.log(abs(expr)).evalf(20))
        if expr.is_Mul:
            parts = [self.signed_log(factor) for factor in expr.args]
            growth = self._unbounded and balanced_growth(expr, self._unbounded)
            logs = self._logs_of_growth(growth) if growth else [part.log for part in parts]
            return SignedLog(times(*(part.sign for part in parts)), _largest_first(logs))
        if expr.is_Pow:
            (sign, log), power = self.signed_log(expr.base), self.value(expr.exp)
            unsigned = sign is S.One or (power.is_Integer and power.p % 2 == 0)
            if not (unsigned or power.is_Integer):
                sign = sp.Pow(sign, power, evaluate=False)
            terms = sp.Add.make_args(log) if power == -1 else [log]  # apart, so that opposites are seen
            return SignedLog(S.One if unsigned else sign, plus(*(times(power, term) for term in terms)))
        if expr.is_Add and (self._is_exponential(expr) or any(map(self._needs_log, expr.args))):
            for rewrite in (as_one_term, as_error_function):
                if (better := rewrite(expr)) is not None:
                    return self.signed_log(better)
            return self._of_terms(with_small_tails(expr).args)
        if expr.is_Add and S.One in expr.args:
            rest = plus(*(self.value(term) for term in expr.args if term is not S.One))
            return SignedLog(sp.sign(self.value(expr), evaluate=False), Log1p(rest, evaluate=False))
        if isinstance(expr, sp.Piecewise):
            signs, sizes = zip(*(self.signed_log(value) for value, _ in expr.args), strict=True)
            return SignedLog(_cases(list(signs), expr), _cases(list(sizes), expr))
        return self._of_function(expr) or self._plain(expr, self.value(expr))

    def _logs_of_growth(self, growth: Growth) -> list[Expr]:
        t, rate = self._unbounded, self.signed_log(growth.base).log
        if growth.shortfall is not None:
            shortfall = self.value(growth.shortfall)
            is_near = sp.StrictLessThan(sp.Abs(shortfall, evaluate=False), S.Half, evaluate=False)
            rate = piecewise((Log1p(shortfall, evaluate=False), is_near), (rate, S.true))
        gammas = [
            times(power, LogScaledGamma(slope * t, self.value(shift), evaluate=False))
            for slope, shift, power in growth.gammas
        ]
        return [times(t, rate), *gammas, *(self.signed_log(factor).log for factor in growth.others)]

    def _of_function(self, expr: Expr) -> SignedLog | None:
        if isinstance(expr, sp.Abs):
            return SignedLog(S.One, self.signed_log(expr.args[0]).log)
        if isinstance(expr, sp.Ei):
            z = self.value(expr.args[0])
            sign, log = self._plain(expr, ScaledEi(z, evaluate=False))
            return SignedLog(sign, plus(log, z))
        if not isinstance(expr, _EXPONENTIAL) or isinstance(expr, TOTALS):
            return None
        if isinstance(expr, GAMMAS) and not isinstance(expr, sp.gamma):
            return self.signed_log(_through_gamma(expr))
        last = expr.args[-1]
        if isinstance(expr, sp.exp):  # only the absolute error counts, so the terms are added as they are
            return SignedLog(S.One, plus(*map(self.value, sp.Add.make_args(last))))
        z = self.value(last)
        if isinstance(expr, (Phi, sp.erfc)):
            if isinstance(expr, Phi):
                return SignedLog(S.One, LogPhi(z, evaluate=False))
            return SignedLog(S.One, plus(sp.log(2), LogPhi(times(-sp.sqrt(2), z), evaluate=False)))
        if isinstance(expr, sp.gamma):
            poles_passed = sp.floor(sp.Min(z, S.Zero, evaluate=False), evaluate=False)
            sign = sp.Pow(S.NegativeOne, poles_passed, evaluate=False)
            return SignedLog(sign, sp.loggamma(z, evaluate=False))
        if isinstance(expr, _INCOMPLETE):
            order = self.value(expr.args[0])
            share = LogGammaShare(order, z, _INCOMPLETE.index(expr.func), evaluate=False)
            return SignedLog(S.One, plus(sp.loggamma(order, evaluate=False), share))
        if isinstance(expr, sp.erfi):
            return self.signed_log(times(2 / sp.sqrt(sp.pi), sp.exp(last**2), Dawson(last)))
        if isinstance(expr, (sp.sinh, sp.cosh)):
            odd = isinstance(expr, sp.sinh)
            twice = LogSum(z, times(S.NegativeOne, z), -1 if odd else 1, evaluate=False)
            return SignedLog(sp.sign(z, evaluate=False) if odd else S.One, plus(twice, -sp.log(2)))
        growing = isinstance(expr, sp.besseli)
        scaled = (ScaledI if growing else ScaledK)(self.value(expr.args[0]), z, evaluate=False)
        sign, log = self._plain(expr, scaled)
        size = z if self._facts and self._facts.is_nonnegative(last) else sp.Abs(z, evaluate=False)
        return SignedLog(sign, plus(log, size if growing else times(S.NegativeOne, z)))

    def _plain(self, expr: Expr, value: Expr) -> SignedLog:
        if expr.is_Number or expr.is_NumberSymbol:
            return SignedLog(sp.sign(expr), S.NegativeInfinity if expr.is_zero else sp.log(abs(expr)))
        if self._is_positive(expr):
            return SignedLog(S.One, sp.log(value, evaluate=False))
        return SignedLog(
            sp.sign(value, evaluate=False), sp.log(sp.Abs(value, evaluate=False), evaluate=False)
        )

    def _of_terms(self, terms: tuple[Expr, ...]) -> SignedLog:
        plain = [term for term in terms if not self._needs_log(term)]
        parts = [*([plus(*plain)] if plain else []), *(term for term in terms if term not in plain)]
        return _added([self.signed_log(part) for part in parts])


def _largest_first(logs: list[Expr]) -> Expr:
    """The sum. Exponents may cancel, as in exp(-z) I(z), and must do so before they swallow a logarithm."""
    terms = [term for log in logs for term in sp.Add.make_args(log)]
    slow, fast = sp.sift(terms, is_logarithmic, binary=True)
    if len(fast) < 2:
        return plus(*logs)
    left: list[Expr] = []
    for term in fast:
        opposite = next((other for other in left if _are_opposite(term, other)), None)
        if opposite is None:
            left.append(term)
        else:
            left.remove(opposite)
    return plus(plus(*left), *slow)


def _are_opposite(first: Expr, second: Expr) -> bool:
    (a, one), (b, other) = first.as_coeff_Mul(), second.as_coeff_Mul()
    return bool(a == -b and one == other)


def is_logarithmic(term: Expr) -> bool:
    if term.is_Add or term.is_Mul:
        return all(map(is_logarithmic, term.args))
    return isinstance(term, (sp.log, Log1p)) or not term.free_symbols


def _added(terms: list[SignedLog]) -> SignedLog:
    """In order, as terms that cancel are neighbours; but a long sum by halves, to keep the tree shallow."""
    if len(terms) == 1:
        return terms[0]
    cut = -1 if len(terms) < _LONG_SUM else len(terms) // 2
    (sign, log), (other_sign, other_log) = _added(terms[:cut]), _added(terms[cut:])
    total = LogSum(log, other_log, times(sign, other_sign), evaluate=False)
    if sign != other_sign:
        larger = sp.GreaterThan(log, other_log, evaluate=False)
        sign = piecewise((sign, larger), (other_sign, sp.true))  # SymPy would fold cases in `larger`
    return SignedLog(sign, total)


def _through_gamma(expr: Expr) -> Expr:
    above, below = gamma_arguments(expr)
    divisors = [sp.Pow(sp.gamma(z, evaluate=False), -1, evaluate=False) for z in below]
    return times(*(sp.gamma(z, evaluate=False) for z in above), *divisors)


def _cases(values: list[Expr], like: sp.Piecewise) -> Expr:
    conditions = [condition for _, condition in like.args]
    if conditions[-1] is S.true and len(set(values)) == 1:
        return values[0]
    return sp.Piecewise(*zip(values, conditions, strict=True), evaluate=False)
