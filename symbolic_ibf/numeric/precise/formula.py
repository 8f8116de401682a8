"""A formula as a tree of functions, each of which gives its value to the bits asked for.

A part that cancels or magnifies errors asks its own parts for more bits, so nothing else pays for it.
"""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial, reduce

import mpmath
import sympy as sp
from mpmath import libmp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.functions import Phi, Root
from symbolic_ibf.numeric.cancelling import as_error_function, with_small_tails
from symbolic_ibf.numeric.landmarks import depth, landmarks, oscillates, outermost
from symbolic_ibf.numeric.precise import functions
from symbolic_ibf.numeric.precise.quadrature import Integrand, Traits, integrate
from symbolic_ibf.numeric.precise.roots import only_root, sign_changes
from symbolic_ibf.numeric.precise.series import add_up
from symbolic_ibf.numeric.precise.values import (
    MOST_BITS,
    SLACK_BITS,
    SPARE_BITS,
    Mpf,
    OutOfRangeError,
    Raw,
    Value,
    despite_cancellation,
    is_finite,
    magnitude,
)
from symbolic_ibf.numeric.stable import TOTALS

Point = Mapping[Symbol, Value]
Node = Callable[[Point, int], Raw]

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_SPECIAL_VALUES = {S.Infinity: libmp.finf, S.NegativeInfinity: libmp.fninf}
_WITH_ZEROS = (sp.sin, sp.cos, sp.tan, sp.acos, sp.acosh, sp.loggamma)
_WELL_CONDITIONED = (sp.Abs, sp.sign, sp.Min, sp.Max, sp.atan, sp.tanh, sp.erf, sp.asinh)
_SATURATING = {Phi: 2, sp.erf: 2, sp.erfc: 2, sp.tanh: 1, sp.lowergamma: 1, sp.uppergamma: 1}
_PROMPT = (sp.exp, sp.Abs, sp.atan, Phi, sp.erf, sp.erfc)
_PLAIN_POWER = 4
_ZERO_BITS = 400
_ZERO_BITS_OF_TOTALS = 64
_MOST_TERMS = 1_500_000


class Compiler:
    """Turns formulas into nodes. One compiler serves one evaluation, and limits its work."""

    def __init__(self) -> None:
        self._nodes: dict[Basic, Node] = {}
        self._terms = 0
        self._nesting = 0
        self.neglected: Mpf = mpmath.mpf(0)
        """A bound on the integrals and sums that were too near 0 to be told from it."""

    def node(self, expr: Expr) -> Node:
        if expr not in self._nodes:
            node = self._build(expr)
            self._nodes[expr] = node if expr.is_Atom else _remembering(node, tuple(expr.free_symbols))
        return self._nodes[expr]

    def value(self, expr: Expr, point: Point) -> Value:
        node = self.node(expr)
        return Value(lambda bits: node(point, bits), _detail(expr, point))

    def holds(self, condition: Basic, point: Point, bits: int) -> bool:
        if isinstance(condition, Relational):
            sides = condition.args
            if not any(side.is_infinite for side in sides if side.is_Atom):
                sides = (_difference(condition), S.Zero)
            left, right = (mpmath.mp.make_mpf(self.node(side)(point, bits)) for side in sides)
            return bool(_COMPARISONS[condition.rel_op](left, right))
        if condition.is_Atom:
            return bool(condition)
        return bool(condition.func(*(self.holds(part, point, bits) for part in condition.args)))

    def branch(self, cases: sp.Piecewise, point: Point, bits: int) -> Expr:
        return next((value for value, test in cases.args if self.holds(test, point, bits)), S.NaN)

    def _build(self, expr: Expr) -> Node:
        if expr.is_Symbol:
            return lambda point, bits: point[expr].at(bits)
        if expr.is_Atom:
            return _number(expr)
        if expr.is_Add:
            odd = as_error_function(expr)
            return self._sum(with_small_tails(expr)) if odd is None else self.node(odd)
        if expr.is_Mul:
            return self._product(expr)
        if expr.is_Pow:
            return self._power(expr)
        if isinstance(expr, sp.exp):
            return self._exp(expr)
        if isinstance(expr, sp.log):
            return self._log(expr)
        if isinstance(expr, sp.Piecewise):
            return lambda point, bits: self.node(self.branch(expr, point, bits))(point, bits)
        if isinstance(expr, TOTALS):
            return self._total(expr)
        if isinstance(expr, Root):
            return self._root(expr)
        return self._call(expr)

    def _sum(self, expr: Expr) -> Node:
        terms = [self.node(term) for term in expr.args]
        exact = all(_is_exact(term) for term in expr.args)
        noise = SLACK_BITS if depth(expr) else 0

        def node(point: Point, bits: int) -> Raw:
            def compute(working: int) -> tuple[Raw, int | None]:
                values = [term(point, working) for term in terms]
                size = None if exact else max((magnitude(v) for v in values if v[1]), default=None)
                return reduce(lambda a, b: libmp.mpf_add(a, b, working + 4, "n"), values), size

            return despite_cancellation(compute, bits, lambda: self._depth_of_zero(expr, point), noise)

        return node

    def _depth_of_zero(self, expr: Expr, point: Point) -> int:
        """How far below its terms a value may lie without being 0, judged by the sizes of all its parts."""
        if depth(expr):
            return _ZERO_BITS_OF_TOTALS + min(_detail(expr, point), 4 * _ZERO_BITS_OF_TOTALS)
        reach = _detail(expr, point)
        for call in expr.atoms(sp.Function, sp.Pow) - {expr}:
            inner = self.node(call.args[-1] if call.func in _SATURATING else call)(point, 30)
            if inner[1] and call.func in _SATURATING:
                reach = max(reach, 1 << min(max(magnitude(inner), 0) * _SATURATING[call.func], 32))
            elif inner[1]:
                reach = max(reach, abs(magnitude(inner)))
            if expr.is_Add and isinstance(call, sp.uppergamma) and (whole := self.node(call)(point, 30))[1]:
                reach = max(reach, magnitude(whole))  # at a high order it saturates too, at Γ(order)
        return _ZERO_BITS + 4 * reach

    def _product(self, expr: Expr) -> Node:
        factors = [self.node(factor) for factor in expr.args]
        guards = [self.node(factor) for factor in expr.args if isinstance(factor, sp.Piecewise)]

        def node(point: Point, bits: int) -> Raw:
            # Outside its support a density is 0, whatever it multiplies.
            if self._nesting and any(guard(point, bits) == libmp.fzero for guard in guards):
                return libmp.fzero  # type: ignore[no-any-return]
            result: Raw = libmp.fone
            for factor in factors:
                result = libmp.mpf_mul(result, factor(point, bits), bits + 4, "n")
            return result

        return node

    def _power(self, expr: Expr) -> Node:
        base, exponent = self.node(expr.base), self.node(expr.exp)
        if expr.exp.is_Integer and abs(expr.exp.p) < 1 << SPARE_BITS:
            return lambda point, bits: functions.power(base(point, bits), exponent(point, bits), bits)

        def node(point: Point, bits: int) -> Raw:
            b, e = base(point, bits), exponent(point, bits)
            extra = magnitude(e) + abs(magnitude(b)).bit_length() if b[1] and e[1] else 0
            if extra > SPARE_BITS:
                bits += min(extra, 2 * functions.LARGEST_ARGUMENT_BITS)
                b, e = base(point, bits), exponent(point, bits)
            return functions.power(b, e, bits)

        return node

    def _exp(self, expr: Expr) -> Node:
        argument = self.node(expr.args[0])
        terms = [self.node(term) for term in expr.exp.args] if expr.exp.is_Add and not depth(expr) else []

        def node(point: Point, bits: int) -> Raw:
            # Only the absolute error of an exponent counts, so small terms may cancel as they like.
            values = [term(point, bits) for term in terms]
            if values and all(value[1] and magnitude(value) < SPARE_BITS for value in values):
                return functions.exp(libmp.mpf_sum(values, bits + SPARE_BITS), bits)
            power = argument(point, bits)
            if power[1] and SPARE_BITS < magnitude(power) <= functions.LARGEST_ARGUMENT_BITS:
                power = argument(point, bits + magnitude(power))
            return functions.exp(power, bits)

        return node

    def _log(self, expr: Expr) -> Node:
        argument = self.node(expr.args[0])
        noise = SLACK_BITS if depth(expr) else 0
        complement = self._complement(expr.args[0])

        def node(point: Point, bits: int) -> Raw:
            def compute(working: int) -> tuple[Raw, int | None]:
                value = functions.log(argument(point, working), working)
                if complement and is_finite(value) and (not value[1] or magnitude(value) < -SPARE_BITS):
                    return functions.apply(mpmath.log1p, [complement(point, working)], working), None
                return value, 0

            return despite_cancellation(compute, bits, lambda: self._depth_of_zero(expr, point), noise)

        return node

    def _complement(self, expr: Expr) -> Node | None:
        """expr - 1, where the 1 goes out exactly."""
        if (expr.is_Add and any(term.is_Number for term in expr.args)) or expr.has(Phi, sp.erf, sp.erfc):
            return self.node(expr - 1)
        for call in expr.atoms(sp.uppergamma):
            whole, rest = sp.gamma(call.args[0]), sp.lowergamma(*call.args, evaluate=False)
            share = expr.replace(sp.factorial, lambda n: sp.gamma(n + 1))
            if share in (call / whole, whole / call):
                return self.node(rest / call if share == whole / call else -rest / whole)
        return None

    def _call(self, expr: Expr) -> Node:
        function = functions.mpmath_function(expr)
        arguments = [self.node(argument) for argument in functions.arguments_of(expr)]
        stepped = isinstance(expr, (sp.floor, sp.ceiling))

        def compute(point: Point, bits: int) -> tuple[Raw, int | None]:
            values = [argument(point, bits) for argument in arguments]
            size = max((magnitude(value) for value in values if value[1]), default=0)
            if stepped:  # rounding a better value keeps 3 * (1/3) from falling short of 1
                bits += max(size, 0) + _detail(expr, point)
                values = [libmp.mpf_pos(arguments[0](point, bits + 30), bits, "n")]
            elif 2 * size > SPARE_BITS and not isinstance(expr, _WELL_CONDITIONED):
                if size > MOST_BITS // 4:
                    raise OutOfRangeError("a number is too large to work with")
                bits += 2 * size
                values = [argument(point, bits) for argument in arguments]
            cancels = isinstance(expr, _WITH_ZEROS) and values[0][1]
            return functions.apply(function, values, bits), min(size, 0) if cancels else None

        return lambda point, bits: despite_cancellation(
            lambda working: compute(point, working), bits, lambda: self._depth_of_zero(expr, point)
        )

    def _function_of(self, expr: Expr, variable: Symbol, point: Point) -> Integrand:
        node = self.node(expr)

        def function(x: Value, bits: int) -> Mpf:
            self._terms += 1
            if self._terms > _MOST_TERMS:
                raise NumericalError("it would take too long: ask for fewer digits")
            self._nesting += 1
            try:
                return mpmath.mp.make_mpf(node({**point, variable: x}, bits))
            finally:
                self._nesting -= 1

        return function

    def _total(self, expr: Expr) -> Node:
        inside, (x, low, high) = outermost(expr)
        marks, steady = landmarks(inside, x), not oscillates(inside, x)
        total = integrate if isinstance(expr, sp.Integral) else add_up
        details, holds_others = max(_detail(part, {}) for part in (inside, low, high)), depth(inside) > 0
        prompt = _settles_promptly(inside, x)

        def node(point: Point, bits: int) -> Raw:
            function = self._function_of(inside, x, point)
            ends = self.value(low, point), self.value(high, point)
            thorough = not self._nesting
            detail = details + max((point[s].detail for s in expr.free_symbols), default=0)
            turn = partial(self._latest_turn, inside, x, point)
            traits = Traits(detail, thorough, steady, holds_others or not thorough, turn, prompt)

            def compute(working: int) -> tuple[Raw, int | None]:
                places = [self.value(mark, point) for mark in marks.breaks + marks.centres * thorough]
                for feature in marks.unsolved:
                    places += sign_changes(self._function_of(feature, x, point), *ends, working)
                value, mass = total(function, ends, places, working, traits)
                if mass and abs(value) < mpmath.ldexp(mass, 2 * SLACK_BITS - working):
                    self.neglected = mpmath.ldexp(mass, 2 * SLACK_BITS - working)
                return value._mpf_, magnitude(mass._mpf_) if mass else None

            return despite_cancellation(
                compute, bits, lambda: _ZERO_BITS_OF_TOTALS + min(detail, 256), SLACK_BITS
            )

        return node

    def _latest_turn(self, inside: Expr, x: Symbol, point: Point, end: Value | None) -> int:
        """The bits of the largest or smallest value that an inner part takes, such as Φ(x - 60) at 0."""
        there = {**point, x: end} if end else {s: value for s, value in point.items() if s != x}
        sizes = [0]
        for call in _inner_calls(inside):
            with suppress(NumericalError):
                if call.free_symbols <= there.keys() and (value := self.node(call)(there, 30))[1]:
                    sizes.append(abs(magnitude(value)))
        return max(sizes)

    def _root(self, expr: Expr) -> Node:
        equation, x, low, high = expr.args
        # Near its root the equation cancels by design, so its terms are added as they come.
        terms = sp.Add.make_args(equation)

        def node(point: Point, bits: int) -> Raw:
            parts = [self._function_of(term, x, point) for term in terms]
            return only_root(parts, self.value(low, point), self.value(high, point), bits)

        return node


def _settles_promptly(expr: Basic, x: Symbol) -> bool:
    """A logarithm, a power such as x^c or a constant such as exp(c) can put off a turn to x = exp(c)."""
    if expr.is_Atom:
        return True
    if expr.is_Pow:
        plain = expr.exp.is_Rational and abs(expr.exp.p) <= _PLAIN_POWER >= expr.exp.q
    elif isinstance(expr, (sp.lowergamma, sp.uppergamma)):
        plain = expr.args[0].is_Rational and abs(expr.args[0].p) <= 3 * _PLAIN_POWER >= expr.args[0].q
    else:
        plain = expr.is_Add or expr.is_Mul or (isinstance(expr, _PROMPT) and expr.has(x))
    return bool(plain) and all(_settles_promptly(part, x) for part in expr.args)


@lru_cache(maxsize=256)
def _inner_calls(expr: Expr) -> frozenset[Expr]:
    """The powers and functions that stand under another."""
    kinds = (sp.Function, sp.Pow)
    inner = {call for outer in expr.atoms(*kinds) for part in outer.args for call in part.atoms(*kinds)}
    return frozenset(call for call in inner if not depth(call))


def _number(expr: Expr) -> Node:
    @cache
    def at(bits: int) -> Raw:
        if expr.is_Rational:
            return libmp.from_rational(expr.p, expr.q, bits, "n")  # type: ignore[no-any-return]
        if expr.is_Float or expr.is_NumberSymbol:
            return expr._as_mpf_val(bits)  # type: ignore[no-any-return]
        return _SPECIAL_VALUES.get(expr, libmp.fnan)  # type: ignore[no-any-return]

    return lambda _, bits: at(bits)


def _remembering(node: Node, symbols: tuple[Symbol, ...]) -> Node:
    """Spares an integrand the parts that do not change from one of its points to the next."""
    last: tuple[list[Value], int, Raw] = ([], -1, libmp.fnan)

    def remembered(point: Point, bits: int) -> Raw:
        nonlocal last
        values = [point[s] for s in symbols]
        if last[1] < bits or last[0] != values:
            last = (values, bits, node(point, bits))
        return last[2]

    return remembered


@lru_cache(maxsize=1024)
def _difference(relation: Relational) -> Expr:
    return relation.lhs - relation.rhs


def _is_exact(term: Expr) -> bool:
    """Whether it is a short binary fraction, perhaps times a sign."""
    if term.is_Mul:
        return all(_is_exact(factor) for factor in term.args)
    short = term.is_Rational and abs(term.p) < 64 and term.q in (1, 2, 4, 8)
    return bool(short) or isinstance(term, sp.sign)


def _detail(expr: Expr, point: Point) -> int:
    numbers, symbols = _leaves(expr)
    return max([numbers, *(point[s].detail for s in symbols if s in point)])


@lru_cache(maxsize=1024)
def _leaves(expr: Expr) -> tuple[int, tuple[Symbol, ...]]:
    heights = [max(abs(number.p), number.q).bit_length() for number in expr.atoms(sp.Rational)]
    return max(heights, default=0), tuple(expr.free_symbols)
