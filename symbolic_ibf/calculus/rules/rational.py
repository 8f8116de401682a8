"""Rational functions, by partial fractions."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp
from sympy import QQ, Expr, S

from symbolic_ibf.calculus.algebra.polynomials import TooLargeError
from symbolic_ibf.calculus.hypergeometric import either_root
from symbolic_ibf.calculus.rules.structure import weighted_sum
from symbolic_ibf.calculus.shape import coefficients
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, result
from symbolic_ibf.core.signs import NONZERO
from symbolic_ibf.core.trees import call, is_finite_throughout, minus, over, plus, power, substituted, times

_HIGHEST_DEGREE = 16
_MOST_EFFORT = 30  # symbolic coefficients times the degree
_TWO = sp.Integer(2)


@dataclass(frozen=True)
class _Pole:
    """(x - centre)^order, or ((x - centre)² + gap)^order with a positive gap."""

    centre: Expr
    gap: Expr | None
    order: int

    def base(self, x: Expr) -> Expr:
        offset = minus(x, self.centre)
        return offset if self.gap is None else plus(power(offset, _TWO), self.gap)


def completed(base: Expr, task: Task) -> tuple[Expr, Expr, Expr | None] | None:
    """(lead, centre, gap), if the base is lead·(x - centre) or lead·((x - centre)² + gap)."""
    found = (
        coefficients(base, task.variables[0], task.inside, most=2)
        if base.is_Add or base.is_Mul or base.is_Symbol
        else None
    )
    if found is None:
        return None
    c, b, a = found
    if a is S.Zero:
        return b, task.outside(over(-c, b)), None
    centre = task.outside(over(-b, 2 * a))
    return a, centre, task.outside(minus(over(c, a), power(centre, _TWO)))


def _poles(task: Task) -> tuple[Expr, list[Expr], list[_Pole]] | None:
    """A constant, the bases in the denominator, and their poles, if none of those lies inside the range."""
    leads, bases, poles = [], [], []
    for base, exponent in task.shape.powers.items():
        parts = completed(base, task) if exponent.is_Integer and exponent.p < 0 else None
        if parts is None:
            continue
        lead, centre, gap = parts
        leads.append(power(lead, exponent))
        bases.append(base)
        if gap is not None and task.facts.is_nonnegative(gap):
            poles.append(_Pole(centre, gap, -exponent.p))
        elif task.inside.facts.signs(base) & NONZERO == NONZERO:
            return None
        elif gap is None:
            poles.append(_Pole(centre, None, -exponent.p))
        elif task.facts.is_negative(gap):
            roots = [
                task.outside(plus(centre, times(s, power(-gap, S.Half)))) for s in (S.One, S.NegativeOne)
            ]
            poles += [_Pole(root, None, -exponent.p) for root in roots]
        else:
            return None
    return (times(*leads), bases, poles) if 0 < _degree(poles) <= _HIGHEST_DEGREE else None


def _degree(poles: list[_Pole]) -> int:
    return sum(pole.order * (1 if pole.gap is None else 2) for pole in poles)


def _partial_fractions(
    numerator: list[Expr], poles: list[_Pole]
) -> tuple[list[Expr], list[tuple[Expr, Expr, _Pole]]]:
    """The polynomial part, and the terms (a + b·(x - centre))/pole as (a, b, pole)."""
    given = [*numerator, *(part for pole in poles for part in (pole.centre, pole.gap) if part is not None)]
    names = {value: sp.Dummy() for value in dict.fromkeys(_unsigned(v) for v in given if not v.is_Rational)}
    if len(names) * _degree(poles) > _MOST_EFFORT:
        raise TooLargeError
    field = QQ.frac_field(*names.values()) if names else QQ
    ring, x = sp.ring("x", field)
    back = {name: value for value, name in names.items()}

    def element(value: Expr) -> object:
        number, rest = value.as_coeff_Mul()
        return field.from_sympy(value if value.is_Rational else number * names[rest])

    def written(polynomial: sp.polys.rings.PolyElement, n: int) -> Expr:
        return substituted(field.to_sympy(polynomial.get((n,), field.zero)), back)

    offsets = [x - element(pole.centre) for pole in poles]
    bases = [
        y if pole.gap is None else y**2 + element(pole.gap) for y, pole in zip(offsets, poles, strict=True)
    ]
    whole = ring.one
    for base, pole in zip(bases, poles, strict=True):
        whole *= base**pole.order
    quotient, remainder = divmod(sum((x**n * element(a) for n, a in enumerate(numerator)), ring.zero), whole)
    terms = []
    for base, pole in zip(bases, poles, strict=True):
        own = base**pole.order
        share = (remainder * ((whole // own) % own).half_gcdex(own)[0]) % own
        for order in range(pole.order, 0, -1):
            share, digit = divmod(share, base)
            digit = digit.compose(x, x + element(pole.centre))
            terms.append((written(digit, 0), written(digit, 1), _Pole(pole.centre, pole.gap, order)))
    return [written(quotient, n) for n in range(len(numerator) - _degree(poles))], terms


def _unsigned(value: Expr) -> Expr:
    return value.as_coeff_Mul()[1]


def _antiderivative(a: Expr, b: Expr, pole: _Pole, end: Expr, task: Task) -> Expr:
    """Of (a + b·(x - centre))/pole, at an end. At infinity the logarithms cancel over all poles."""
    infinite, n = end in (S.Infinity, S.NegativeInfinity), pole.order
    base, offset = pole.base(end), minus(end, pole.centre)
    if infinite:
        of_base = S.Zero
    else:
        of_base = (
            call(sp.log, call(sp.Abs, base))
            if n == 1
            else over(power(base, sp.Integer(1 - n)), sp.Integer(1 - n))
        )
    if pole.gap is None:
        return times(a, of_base)
    above, below = (pole.gap, S.One) if infinite else sp.fraction(pole.gap)
    root = over(power(above, S.Half), either_root(below, task.outside))  # atan(y/r)/r is even in r
    even = over(sp.sign(end) * sp.pi / 2 if infinite else call(sp.atan, over(offset, root)), root)
    for m in range(1, n):
        edge = S.Zero if infinite else over(offset, power(base, sp.Integer(m)))
        even = over(plus(edge, times(sp.Integer(2 * m - 1), even)), sp.Integer(2 * m), pole.gap)
    return plus(times(a, even), times(S.Half, b, of_base))


def rational_function(task: Task) -> Iterator[Move]:
    x, low, high = task.limits[0]
    found = None if task.shape.exponent else _poles(task)
    numerator = task.shape.polynomial(x, task.inside, besides=found[1]) if found else None
    if found is None or numerator is None:
        return
    lead, _, poles = found
    if task.is_unbounded and len(numerator) + 1 > _degree(poles):
        return
    if any(task.outside(pole.base(end)) is S.Zero for pole in poles for end in (low, high)):
        return
    polynomial, terms = _partial_fractions(numerator, poles)

    def at(end: Expr) -> Expr:
        powers = (times(a, power(end, sp.Integer(n)), S.One / n) for n, a in enumerate(polynomial, start=1))
        return plus(*powers, *(_antiderivative(*term, end, task) for term in terms))

    value = task.outside(times(task.shape.constant, lead, minus(at(high), at(low))))
    if is_finite_throughout(value):
        yield result(value)


def simple_poles(task: Task, besides: Expr) -> dict[Expr, Expr] | None:
    """The residues by place, if the other factors are a rational function whose poles are all real."""
    found = _poles(task)
    if found is None or any(pole.gap is not None for pole in found[2]):
        return None
    lead, bases, poles = found
    numerator = task.shape.polynomial(task.variables[0], task.inside, besides=[*bases, besides])
    terms = _partial_fractions(numerator, poles)[1] if numerator else []
    return {pole.centre: task.outside(times(lead, a)) for a, _, pole in terms if pole.order == 1 and a != 0}


def separate_poles(task: Task) -> Iterator[Move]:
    """Partial fractions of the rational factor of an integrand that has other factors too."""
    x, found = task.variables[0], _poles(task)
    if found is None:
        return
    lead, bases, poles = found
    if len(poles) < 2 or (len(bases) == len(task.shape.powers) and not task.shape.exponent):
        return
    fractions = [
        over(plus(a, times(b, minus(x, pole.centre))), power(pole.base(x), sp.Integer(pole.order)))
        for a, b, pole in _partial_fractions([S.One], poles)[1]
    ]
    yield weighted_sum(task, times(lead, task.shape.without(*bases)), dict.fromkeys(fractions, S.One))


def separate_simple_poles(task: Task) -> Iterator[Move]:
    """Beside a logarithm or an angle, split off the simple poles: the rest has a rational antiderivative."""
    x, found = task.variables[0], None if task.shape.exponent else _poles(task)
    functions = [b for b, e in task.shape.powers.items() if isinstance(b, (sp.log, sp.atan)) and e is S.One]
    if found is None or len(functions) != 1 or all(pole.gap is None for pole in found[2]):
        return
    lead, bases, poles = found
    numerator = task.shape.polynomial(x, task.inside, besides=[*bases, *functions])
    if numerator is None or (len(numerator) == 1 and _degree(poles) == 2):
        return
    simple: dict[Expr, Expr] = {}
    for a, b, pole in _partial_fractions(numerator, poles)[1]:
        base, n = pole.base(x), pole.order
        if pole.gap is not None:
            a = over(times(a, sp.binomial(2 * n - 2, n - 1)), power(4 * pole.gap, sp.Integer(n - 1)))
        for part, weight in (
            (over(S.One, base), a if n == 1 or pole.gap is not None else S.Zero),
            (over(minus(x, pole.centre), base), b if n == 1 else S.Zero),
        ):
            simple[part] = task.outside(plus(simple.get(part, S.Zero), times(lead, weight)))
    terms = {part: weight for part, weight in simple.items() if weight is not S.Zero}
    whole = times(*(power(base, e) for base, e in task.shape.powers.items() if base not in functions))
    rest = task.inside(minus(whole, plus(*(times(*pair) for pair in terms.items()))))
    shared = times(task.shape.constant, *functions)
    if terms and len(terms) + (rest is not S.Zero) > 1:
        yield weighted_sum(task, shared, terms | {rest: S.One})


RULES = (
    Rule("partial fractions", separate_simple_poles, Role.CLOSING),
    Rule("partial fractions", rational_function),
)
SEPARATION = Rule("partial fractions", separate_poles, Role.CLOSING)
