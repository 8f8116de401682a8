"""What is known about the symbols, and the signs that follow from it.

Every answer is a proof or "not known".
"""

from collections.abc import Iterable
from functools import cached_property

import sympy as sp
from sympy import Basic, Dummy, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.core.coordinates import Coordinates, of_constant, opaque_parts
from symbolic_ibf.core.functions import Dawson, OwenT, Phi, Root, TricomiU
from symbolic_ibf.core.signs import (
    ABSOLUTE,
    ANY,
    NEGATED,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    PLUS,
    POSITIVE,
    TIMES,
    ZERO,
    of_number,
)
from symbolic_ibf.core.symbols import Infinitesimal, symbols_of
from symbolic_ibf.core.trees import is_whole

RELATION_SIGNS = {
    ">": POSITIVE,
    ">=": NONNEGATIVE,
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "==": ZERO,
    "!=": NONZERO,
}
_ALWAYS_POSITIVE = (sp.exp, sp.cosh, Phi, sp.erfc)
_SIGN_OF_ARGUMENT = (sp.sign, sp.atan, sp.asin, sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.erf, sp.erfi, Dawson)
_POSITIVE_ON_POSITIVES = (sp.gamma, sp.beta, sp.lowergamma, sp.besseli, OwenT)
_POSITIVE_IN_LAST = (sp.uppergamma, sp.besselk, sp.expint)
_INCREASING = (sp.exp, sp.log, sp.atan, sp.erf, sp.sinh, sp.tanh, Phi)
_RANGES = {Phi: (0, 1), sp.erf: (-1, 1), sp.erfc: (0, 2), sp.tanh: (-1, 1), sp.atan: (-sp.pi / 2, sp.pi / 2)}
_LONG_SUM = 3
_HIGHEST_RATIO = 64
_MARGIN = sp.Rational(1, 1000)


class Facts:
    """An immutable set of inequalities, all of which hold."""

    def __init__(self, known: Iterable[tuple[Expr, int]] = ()) -> None:
        self.known: tuple[tuple[Expr, int], ...] = tuple(known)
        self._signs: dict[Expr, int] = {}
        for expr, signs in self.known:
            self._signs[expr] = self._signs.get(expr, ANY) & signs
            if expr.is_Add:
                self._signs[-expr] = NEGATED[self._signs[expr]]

    def given(self, *conditions: Basic) -> "Facts":
        """Add relations and conjunctions of them. A disjunction is true but unused."""
        added: list[tuple[Expr, int]] = []
        for condition in conditions:
            for part in _conjuncts(condition):
                if isinstance(part, Relational) and not {S.Infinity, S.NegativeInfinity} & {
                    part.lhs,
                    part.rhs,
                }:
                    added.append((part.lhs - part.rhs, RELATION_SIGNS[part.rel_op]))
        return self.with_signs(*added)

    def with_signs(self, *pairs: tuple[Expr, int]) -> "Facts":
        stated = [(expr, signs) for expr, signs in pairs if not expr.is_number]
        added = [self._peeled(*pair) for pair in stated] + [pair for pair in stated if pair[0].is_Add]
        added += [(ratio - 1, signs) for expr, signs in added if (ratio := exponential_of(expr)) is not None]
        added = [(expr, signs) for expr, signs in dict.fromkeys(added) if (expr, signs) not in self.known]
        return Facts([*self.known, *added]) if added else self

    def between(self, variable: Expr, low: Expr, high: Expr, *, closed: bool = False) -> "Facts":
        signs = NONNEGATIVE if closed else POSITIVE
        gaps = [variable - low] if low is not S.NegativeInfinity else []
        gaps += [high - variable] if high is not S.Infinity else []
        return self.with_signs(*((gap, signs) for gap in gaps))

    def without(self, *symbols: Expr) -> "Facts":
        kept = [(expr, signs) for expr, signs in self.known if symbols_of(expr).isdisjoint(symbols)]
        return self if len(kept) == len(self.known) else Facts(kept)

    @property
    def symbols(self) -> set[Expr]:
        return {symbol for expr, _ in self.known for symbol in symbols_of(expr)}

    def is_positive(self, expr: Expr) -> bool:
        return self.signs(expr) == POSITIVE

    def is_negative(self, expr: Expr) -> bool:
        return self.signs(expr) == NEGATIVE

    def is_nonnegative(self, expr: Expr) -> bool:
        return not self.signs(expr) & NEGATIVE

    def is_nonpositive(self, expr: Expr) -> bool:
        return not self.signs(expr) & POSITIVE

    def holds(self, condition: Basic) -> bool | None:
        """Whether a condition is true everywhere (True), nowhere (False), or not known (None)."""
        reduced = self.reduce(condition)
        return True if reduced is S.true else False if reduced is S.false else None

    def reduce(self, condition: Basic) -> Basic:
        """The condition without the parts that these facts decide."""
        if isinstance(condition, Relational):
            possible, wanted = self.signs(condition.lhs - condition.rhs), RELATION_SIGNS[condition.rel_op]
            return S.false if not possible & wanted else condition if possible & ~wanted else S.true
        if isinstance(condition, (sp.And, sp.Or, sp.Not)):
            return condition.func(*(self.reduce(part) for part in condition.args))
        return sp.sympify(condition, strict=True)

    def signs(self, expr: Expr) -> int:
        """The signs that the expression may have where it is defined, as a mask from core.signs."""
        if expr.is_Rational:
            return of_number(expr.p)
        signs = self._signs.get(expr)
        if signs is None:
            self._signs[expr] = ANY  # stops circular reasoning
            signs = self._signs[expr] = self._deduce(expr)
        elif signs in (NONNEGATIVE, NONPOSITIVE, NONZERO) and expr not in self._sharpened:
            self._sharpened.add(expr)
            signs = self._signs[expr] = signs & self._deduce(expr)
        return signs

    @cached_property
    def _sharpened(self) -> set[Expr]:
        return {expr for expr in self._signs if all(expr != stated for stated, _ in self.known)}

    def _peeled(self, expr: Expr, signs: int) -> tuple[Expr, int]:
        """The same fact about the simplest expression: 2/s > 0 is s > 0, and log(s) > 0 is s - 1 > 0."""
        if expr.is_Mul:
            unknown = [f for f in expr.args if self.signs(f) not in (POSITIVE, NEGATIVE)]
            if len(unknown) == 1:
                return self._peeled(unknown[0], TIMES[signs][self.signs(expr.xreplace({unknown[0]: S.One}))])
        if expr.is_Pow and expr.exp.is_Integer and expr.exp.p % 2:
            return self._peeled(expr.base, signs if expr.exp > 0 else signs & NONZERO)
        if isinstance(expr, sp.log):
            return expr.args[0] - 1, signs
        constant, rest = expr.as_coeff_Add()
        multiple, growth = rest.as_coeff_Mul()
        if isinstance(growth, sp.exp) and constant * multiple < 0:
            return growth.args[0] - sp.log(-constant / multiple), TIMES[signs][of_number(multiple)]
        return expr, signs

    def _deduce(self, expr: Expr) -> int:
        if expr.is_Mul:
            signs = POSITIVE
            for factor in expr.args:
                signs = TIMES[signs][self.signs(factor)]
            return signs
        if expr.is_Pow:
            return self._of_power(*expr.args)
        if expr.is_Add:
            return self._of_sum(expr)
        if isinstance(expr, Infinitesimal):
            return POSITIVE
        if expr.is_Symbol:
            return self._through_coordinates(expr) if expr in self._coordinates.images else ANY
        if expr.is_Atom:
            return POSITIVE if expr.is_extended_positive else NEGATIVE if expr.is_extended_negative else ANY
        signs = self._of_function(expr)
        return signs if signs != ANY else of_constant(expr)

    def _of_power(self, base: Expr, exponent: Expr) -> int:
        signs = self.signs(base)
        if not (exponent.is_Integer and exponent.p % 2):
            if signs & NEGATIVE and not exponent.is_Rational and is_whole(exponent):
                return ANY
            signs = ABSOLUTE[signs]  # a fractional power is real only of a base that is not negative
        if signs & ZERO and not self.is_positive(exponent):
            return (signs & NONZERO or ANY) if self.is_negative(exponent) else signs | POSITIVE
        return signs

    def _of_function(self, expr: Expr) -> int:
        if isinstance(expr, _ALWAYS_POSITIVE):
            return POSITIVE
        if isinstance(expr, _SIGN_OF_ARGUMENT):
            return self.signs(expr.args[0])
        if isinstance(expr, sp.log):
            return self.signs(expr.args[0] - 1)
        if isinstance(expr, sp.Abs):
            return ABSOLUTE[self.signs(expr.args[0])]
        if isinstance(expr, sp.factorial):
            return POSITIVE if self.is_positive(expr.args[0] + 1) else ANY
        if isinstance(expr, _POSITIVE_ON_POSITIVES):
            return POSITIVE if all(self.is_positive(argument) for argument in expr.args) else ANY
        if isinstance(expr, _POSITIVE_IN_LAST):
            return POSITIVE if self.is_positive(expr.args[-1]) else ANY
        if isinstance(expr, TricomiU):
            return POSITIVE if self.is_positive(expr.args[0]) else ANY
        if isinstance(expr, sp.betainc):
            return self.signs(expr.args[3] - expr.args[2])
        if isinstance(expr, sp.polygamma) and expr.args[0] != 0 and self.is_positive(expr.args[1]):
            return POSITIVE if expr.args[0].is_odd else NEGATIVE if expr.args[0].is_even else ANY
        if isinstance(expr, (sp.Min, sp.Max)):
            each = [self.signs(argument) for argument in expr.args]
            choose = min if isinstance(expr, sp.Min) else max
            lowest, highest = choose(s & -s for s in each), choose(1 << (s.bit_length() - 1) for s in each)
            return (2 * highest - 1) & ~(lowest - 1)
        if isinstance(expr, sp.Piecewise):
            signs = 0
            for value, condition in expr.args:
                signs |= ANY if value is S.NaN else self.given(condition).signs(value)
            return signs
        if isinstance(expr, Root):
            low, high = expr.args[2:]
            return POSITIVE if self.is_nonnegative(low) else NEGATIVE if self.is_nonpositive(high) else ANY
        if isinstance(expr, (sp.Integral, sp.Sum)):
            return self._of_total(expr)
        return ANY

    def _of_total(self, total: Expr) -> int:
        inside, widths = self.without(*total.variables), POSITIVE
        for variable, low, high in reversed(total.limits):
            widths = TIMES[widths][inside.signs(high - low) if low.is_finite and high.is_finite else POSITIVE]
            inside = inside.between(variable, low, high, closed=isinstance(total, sp.Sum))
        return TIMES[inside.signs(total.function)][widths] if not widths & NEGATIVE else ANY

    def _of_sum(self, expr: Expr) -> int:
        signs = ZERO
        for term in expr.args:
            signs = PLUS[signs][self.signs(term)]
        if signs in (POSITIVE, NEGATIVE):
            return signs
        if not symbols_of(expr):
            return of_constant(expr)
        small = [s for s in symbols_of(expr) if isinstance(s, Infinitesimal)]
        if small and expr.is_polynomial(*small):
            limit = self.signs(expr.xreplace(dict.fromkeys(small, S.Zero)))
            return signs if limit == ZERO else limit
        for method in (
            self._from_bounds,
            self._from_stated_sum,
            self._through_coordinates,
            self._by_comparison,
        ):
            signs &= method(expr)
            if signs != ANY:
                break
        if signs in (NONNEGATIVE, NONPOSITIVE) and expr.as_coeff_Add()[0]:
            # Coordinates on a closed interval cannot show a strict sign, but can show one with room to spare.
            margin = _MARGIN if signs == NONNEGATIVE else -_MARGIN
            return signs & NONZERO if self._through_coordinates(expr - margin) | ZERO == signs else signs
        return signs

    def _from_bounds(self, expr: Expr) -> int:
        """A long sum of bounded symbols, as of a sample's counts, whose coordinates would be huge."""
        constant, rest = expr.as_coeff_Add()
        terms = [term.as_coeff_Mul() for term in sp.Add.make_args(rest)]
        if len(terms) < _LONG_SUM or not all(x.is_Symbol for _, x in terms):
            return ANY
        for side in (1, -1):
            ends = [self._bounds.get((x, side * sp.sign(c))) for c, x in terms]
            if None not in ends:
                least = side * (constant + sum(c * end for (c, _), end in zip(terms, ends, strict=True)))
                if least >= 0:
                    return TIMES[of_number(side)][POSITIVE if least > 0 else NONNEGATIVE]
        return ANY

    @cached_property
    def _bounds(self) -> dict[tuple[Expr, int], Expr]:
        """Numbers below a symbol, under the key (symbol, 1), and above it."""
        bounds = {}
        for expr, signs in self.known:
            constant, (slope, x) = expr.as_coeff_Add()[0], expr.as_coeff_Add()[1].as_coeff_Mul()
            if x.is_Symbol and signs & NONZERO in (POSITIVE, NEGATIVE):
                bounds[x, sp.sign(slope) * (1 if signs & POSITIVE else -1)] = -constant / slope
        return bounds

    def _from_stated_sum(self, expr: Expr) -> int:
        """A multiple of a stated sum plus a rest, in which a term of that sum has cancelled."""
        terms = expr.as_coefficients_dict()
        for stated, signs in self.known:
            for multiple, term in (t.as_coeff_Mul() for t in (stated.args if stated.is_Add else ())):
                if term in terms and symbols_of(term):
                    ratio = terms[term] / multiple
                    rest = expr - ratio * stated
                    # Coordinates deal with the facts that are rational, and more thoroughly.
                    if rest.is_number or (term.is_Symbol and not rest.has(term) and opaque_parts(stated)):
                        found = PLUS[TIMES[signs][self.signs(ratio)]][self.without(term).signs(rest)]
                        if found != ANY:
                            return found
        return ANY

    @cached_property
    def _coordinates(self) -> Coordinates:
        return Coordinates(self.known)

    def _through_coordinates(self, expr: Expr) -> int:
        stated: dict[Expr, int] = {}
        stand_ins = {part: self._stand_in(part, stated) for part in dict.fromkeys(opaque_parts(expr))}
        return self._coordinates.signs_of(expr, stand_ins, stated)

    def _stand_in(self, part: Expr, stated: dict[Expr, int]) -> Expr:
        """A new coordinate, or a function of one, that covers every value of a transcendental part."""
        w = Dummy("w")
        if part.func in _RANGES:
            low, high = _RANGES[part.func]
            side = TIMES[self.signs(part.args[0])][NEGATIVE if isinstance(part, sp.erfc) else POSITIVE]
            middle = S.Half * (low + high)
            low, high = (middle if side == POSITIVE else low), (middle if side == NEGATIVE else high)
            stated[w] = POSITIVE
            return low + (high - low) * w / (1 + w)
        excess = ANY
        if isinstance(part, sp.exp):
            excess = self.signs(part.args[0])
        elif part.is_Pow and self.is_positive(part.base):
            excess = TIMES[self.signs(part.base - 1)][self.signs(part.exp)]
        if excess in (POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE):
            stated[w] = ABSOLUTE[excess]
            return 1 + w if excess & POSITIVE else 1 / (1 + w)
        stated[w] = self.signs(part)
        return w

    def _by_comparison(self, expr: Expr) -> int:
        """Compare two terms: the values of one increasing function, or two positive products."""
        extreme = next((t for t in sp.ordered(expr.atoms(sp.Min, sp.Max))), None)
        if extreme is not None:
            signs = 0
            for chosen in extreme.args:
                order = NONNEGATIVE if isinstance(extreme, sp.Max) else NONPOSITIVE
                case = self.with_signs(*((chosen - other, order) for other in extreme.args))
                signs |= case.signs(expr.xreplace({extreme: chosen}))
            return signs
        if (ratio := exponential_of(expr)) is not None:
            return self.signs(ratio - 1)
        if len(expr.args) != 2:
            return ANY
        (a, left), (b, right) = (term.as_coeff_Mul() for term in expr.args)
        if a == -b and left.func == right.func and isinstance(left, _INCREASING):
            return TIMES[self.signs(a)][self.signs(left.args[0] - right.args[0])]
        first, second = expr.args
        if TIMES[self.signs(first)][self.signs(second)] != NEGATIVE:
            return ANY
        # SymPy's own quotient would rebuild each exponential, and so raise numbers to any power in it.
        exponents: dict[Expr, Expr] = {-a / b: S.One} if a != -b else {}
        for side, term in ((1, left), (-1, right)):
            for base, exponent in (f.as_base_exp() for f in sp.Mul.make_args(term) if f is not S.One):
                exponents[base] = exponents.get(base, S.Zero) + side * exponent
        powers = [(base, exponent) for base, exponent in exponents.items() if exponent != 0]
        if all(base is S.Exp1 or (base.is_Rational and base > 0 and e == 1) for base, e in powers):
            logarithm = sp.Add(*(exponent * sp.log(base) for base, exponent in powers))
            return TIMES[self.signs(first)][self.signs(logarithm)]
        if all(exponent.is_Integer for _, exponent in powers) or not all(
            self.is_positive(base) for base, _ in powers
        ):
            return ANY
        unit = next(exponent for _, exponent in powers if not exponent.is_Integer)
        ratios = [exponent / unit for _, exponent in powers]
        if not all(ratio.is_Integer and abs(ratio) <= _HIGHEST_RATIO for ratio in ratios):
            return ANY
        inner = sp.Mul(*(base**ratio for (base, _), ratio in zip(powers, ratios, strict=True)))
        return TIMES[TIMES[self.signs(first)][self.signs(unit)]][self.signs(inner - 1)]


def exponential_of(expr: Expr) -> Expr | None:
    """The product whose logarithm is this sum of logarithms, if it is one."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(expr)]
    if not all(isinstance(part, sp.log) for _, part in terms):
        return None
    return sp.Mul(*(part.args[0] ** coefficient for coefficient, part in terms))


def _conjuncts(condition: Basic) -> list[Basic]:
    return list(sp.ordered(condition.args)) if isinstance(condition, sp.And) else [condition]
