"""Hypergeometric and Bessel functions, written through better known functions where they can be."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import comb

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.functions import gamma, series_term
from symbolic_ibf.calculus.algebra.normal import Normaliser
from symbolic_ibf.calculus.zeta import alternating_zeta, whole_zeta
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Dawson, Phi, TricomiU
from symbolic_ibf.core.signs import ANY, NONZERO, POSITIVE
from symbolic_ibf.core.trees import (
    at_zero,
    call,
    derivative,
    is_whole,
    minus,
    over,
    parts_of,
    plus,
    power,
    substituted,
    times,
)

_MOST_STEPS = 8
_HALF, _THREE_HALVES = S.Half, sp.Rational(3, 2)


def beta(a: Expr, b: Expr) -> Expr:
    if a.is_Rational and a.q > 2 and (a + b).is_Integer:
        part = a % 1
        return (
            sp.pi
            / sp.sin(sp.pi * part)
            * sp.rf(part, a - part)
            * sp.rf(1 - part, b - 1 + part)
            / sp.gamma(a + b)
        )
    return over(times(gamma(a), gamma(b)), gamma(a + b))


def _is_count(n: Expr) -> bool:
    return bool(n.is_Integer and 0 <= n.p <= _MOST_STEPS)


def hypergeometric(upper: Sequence[Expr], lower: Sequence[Expr], z: Expr, normal: Normaliser) -> Expr:
    """pFq(upper; lower; z)."""
    tops, bottoms, z = [normal.exponent(a) for a in upper], [normal.exponent(b) for b in lower], normal(z)
    for a in list(tops):
        if a in bottoms:
            tops.remove(a)
            bottoms.remove(a)
    if z is S.Zero:
        return S.One
    if not bottoms and len(tops) < 2:
        return power(minus(S.One, z), -tops[0]) if tops else call(sp.exp, z)
    for a in tops:
        if a.is_Integer and a.p <= 0:
            return sp.hyper(tops, bottoms, z)  # a polynomial, which the normal form writes out
        for b in bottoms:
            if _is_count(a - b):
                return _without_pair(tops, bottoms, z, a, b, normal)
    if (over_lines := _over_lines(tops, bottoms, z, normal)) is not None:
        return over_lines
    named = _NAMED.get((len(tops), len(bottoms)))
    found = named(*sp.ordered(tops), *sp.ordered(bottoms), z, normal) if named else None
    return sp.hyper(tops, bottoms, z) if found is None else found


def _over_lines(tops: list[Expr], bottoms: list[Expr], z: Expr, normal: Normaliser) -> Expr | None:
    """Σ (±1)^j/Π (j + a), where the a are all the same or just two."""
    shifts = [b - 1 for b in bottoms]
    if z not in (1, -1) or len(shifts) < 2 or Counter(tops) != Counter([S.One, *shifts]):
        return None
    if not all(normal.facts.is_positive(a) and at_zero(a) == a for a in shifts):
        return None
    zeta = alternating_zeta if z == -1 else whole_zeta
    first, last = shifts[0], shifts[-1]
    if len(set(shifts)) == 1:
        return times(*shifts, zeta(S(len(shifts)), first))
    return (
        over(times(*shifts, minus(zeta(S.One, first), zeta(S.One, last))), last - first)
        if len(shifts) == 2
        else None
    )


def _without_pair(
    tops: list[Expr], bottoms: list[Expr], z: Expr, a: Expr, b: Expr, normal: Normaliser
) -> Expr:
    """An upper parameter that exceeds a lower one by m leaves m + 1 functions of lower order."""
    m, others, rest = int(a - b), list(tops), list(bottoms)
    others.remove(a)
    rest.remove(b)
    terms = []
    for n in range(m + 1):
        shifted = hypergeometric([c + n for c in others], [c + n for c in rest], z, normal)
        terms.append(times(comb(m, n) * sp.factorial(n), series_term(others, [b, *rest], z, n), shifted))
    return plus(*terms)


def either_root(z: Expr, normal: Normaliser) -> Expr:
    """A square root of either sign, which is all that an even function needs."""
    root = normal(power(z, _HALF))
    return substituted(root, {part: part.args[0] for part in parts_of(root, sp.Abs) if not z.has(part)})


def _limit_function(b: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    if not normal.facts.is_nonnegative(z):
        return None
    if b in (_HALF, _THREE_HALVES):
        w = times(sp.Integer(2), either_root(z, normal))
        return call(sp.cosh, w) if b == _HALF else over(call(sp.sinh, w), w)
    if at_zero(b) != b:
        return None
    return times(
        gamma(b), power(z, (1 - b) / 2), call(sp.besseli, b - 1, times(sp.Integer(2), power(z, _HALF)))
    )


def _kummer(a: Expr, b: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    if at_zero(a) is S.Zero:
        return None
    if at_zero(b - a) is S.Zero:
        return times(call(sp.exp, z), sp.hyper([b - a], [b], normal(-z)))
    if a.is_Rational and b.is_Rational and a.q <= 2 and b.q <= 2 and (a.q, b.q) != (2, 2):
        start = {(1, 1): (S.One, sp.Integer(2)), (2, 1): (_HALF, S.One), (1, 2): (S.One, _THREE_HALVES)}[
            a.q, b.q
        ]
        if (a, b) != start:
            return _walked([start[0]], start[1], [a], b, z, normal)
        if b == 2:
            return over(plus(call(sp.exp, z), S.NegativeOne), z)
    if a.is_Rational and b.is_Rational and (a.q, b.q) == (2, 2) and (a, b) != (_HALF, _THREE_HALVES):
        return _walked([_HALF], _THREE_HALVES, [a], b, z, normal)
    if (a, b) == (_HALF, S.One):
        return times(
            call(sp.exp, z / 2), call(sp.besseli, S.Zero, -z / 2 if z.could_extract_minus_sign() else z / 2)
        )
    if a == 1 and normal.facts.is_positive(b - 1):
        mirrored = _kummer_of_neighbours(b - 1, normal(-z), normal)
        return None if mirrored is None else times(call(sp.exp, z), mirrored)
    return _kummer_of_neighbours(a, z, normal) if b - a == 1 else None


def _kummer_of_neighbours(a: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    """1F1(a; a + 1; z)."""
    if a == _HALF and normal.facts.is_nonpositive(z):
        root = either_root(-z, normal)
        return over(times(sp.sqrt(sp.pi), plus(call(Phi, times(sp.sqrt(2), root)), -_HALF)), root)
    if normal.facts.is_nonpositive(z) and normal.facts.is_positive(a):
        return times(a, power(-z, -a), call(sp.lowergamma, a, -z))
    if a == _HALF and normal.facts.is_nonnegative(z):
        root = either_root(z, normal)
        return over(times(call(sp.exp, z), call(Dawson, root)), root)
    return None


def _gauss(a: Expr, b: Expr, c: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    if z is S.One:
        return _gauss_at_one(a, b, c, normal)
    if S.Zero in (at_zero(a), at_zero(b)):
        return None
    if S.Zero in (at_zero(c - a), at_zero(c - b)):
        return times(power(minus(S.One, z), c - a - b), sp.hyper([c - a, c - b], [c], z))
    if all(p.is_Rational and p.q <= 2 for p in (a, b, c)):
        a, b = sorted((a, b), key=lambda p: -p.q)
        found = _gauss_of_halves(a, b, c, z, normal)
        if found is not None:
            return found
    for first, second in ((a, b), (b, a)):
        if second - first == _HALF and c in (_HALF, 2 * first, 2 * first + 1) and normal.facts.is_positive(z):
            return _quadratic(first, c, z)
        if (second, c) == (1, 2):
            return over(minus(power(minus(S.One, z), 1 - first), S.One), first - 1, z)
        facts = normal.facts
        if (
            c - second == 1
            and all(map(facts.is_positive, (second, 1 - first, z)))
            and facts.is_positive(1 - z)
        ):
            return times(second, power(z, -second), call(sp.betainc, second, 1 - first, S.Zero, z))
        if c - second == 1 and all(map(facts.is_positive, (second, first - second, -z))):
            return times(
                second, power(-z, -second), call(sp.betainc, second, first - second, S.Zero, over(z, z - 1))
            )
    return None


def _gauss_at_one(a: Expr, b: Expr, c: Expr, normal: Normaliser) -> Expr:
    for first, second in ((a, b), (b, a)):
        if is_whole(first) and normal.facts.is_positive(1 - c + first):
            # Vandermonde's sum, written so that no gamma function is at a pole.
            above = times(gamma(1 - c + second), gamma(1 - c + first))
            return over(above, gamma(1 - c + first + second), gamma(1 - c))
    return over(times(gamma(c), gamma(c - a - b)), gamma(c - a), gamma(c - b))


def _quadratic(a: Expr, c: Expr, z: Expr) -> Expr:
    """2F1(a, a + 1/2; c; z)."""
    if c == _HALF:
        return times(_HALF, plus(*(power(1 + sign * sp.sqrt(z), -2 * a) for sign in (1, -1))))
    mean = (1 + sp.sqrt(1 - z)) / 2
    return power(mean, -2 * a) if c == 2 * a + 1 else over(power(mean, 1 - 2 * a), sp.sqrt(1 - z))


def _gauss_of_halves(a: Expr, b: Expr, c: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    starts = {
        (1, 1, 1): (S.One, S.One, sp.Integer(2)),
        (2, 1, 1): (_HALF, S.One, sp.Integer(2)),
        (2, 1, 2): (_HALF, S.One, _THREE_HALVES),
        (2, 2, 2): (_HALF, _HALF, _THREE_HALVES),
    }
    start = starts.get((a.q, b.q, c.q))
    if start is None:
        return None
    if (a, b, c) != start:
        return _walked(start[:2], start[2], [a, b], c, z, normal)
    if c == 2:
        return over(call(sp.log, minus(S.One, z)), -z) if a == 1 else None
    if normal.facts.is_nonnegative(z):
        root = either_root(z, normal)
        return over(call(sp.atanh if b == 1 else sp.asin, root), root)
    if normal.facts.is_nonpositive(z):
        root = either_root(-z, normal)
        return over(call(sp.atan if b == 1 else sp.asinh, root), root)
    return None


def _walked(
    tops: Sequence[Expr], bottom: Expr, upper: Sequence[Expr], lower: Expr, z: Expr, normal: Normaliser
) -> Expr | None:
    """Reach 1F1 or 2F1 from a contiguous one that is known, one differential operator a step."""
    if sum(abs(a - b) for a, b in zip([*tops, bottom], [*upper, lower], strict=True)) > _MOST_STEPS:
        return None
    t, now = sp.Dummy("t", real=True), list(tops)
    local = Normaliser(
        Facts([(t, normal.facts.signs(z) & NONZERO), (1 - t, POSITIVE if len(tops) == 2 else ANY)])
    )
    value = local(hypergeometric(now, [bottom], t, local))
    if value.has(sp.hyper):
        return None
    while (now, bottom) != (list(upper), lower):
        slope, others = derivative(value, t), sum(now[1:], S.Zero)
        damping = 1 - t if len(now) == 2 else S.One
        index = next((i for i, a in enumerate(now) if a != upper[i]), None)
        if bottom < lower:
            drift = now[0] + others - bottom if len(now) == 2 else S.One
            parts, divisor = (
                [times(damping, slope), times(-drift, value)],
                sp.Mul(*(bottom - a for a in now)) / bottom,
            )
            divisor, bottom = divisor if len(now) == 2 else -divisor, bottom + 1
        elif index is None:
            parts, divisor, bottom = [times(t, slope), times(bottom - 1, value)], bottom - 1, bottom - 1
        elif now[index] < upper[index]:
            parts, divisor = [times(t, slope), times(now[index], value)], now[index]
            now[index] += 1
        else:
            partner = now[1 - index] if len(now) == 2 else S.One
            divisor = bottom - now[index]
            parts = [times(t, damping, slope), times(divisor - partner * t, value)]
            now[index] -= 1
        if divisor == 0:
            return None
        value = local(over(plus(*parts), divisor))
    if not parts_of(value, (Phi, Dawson, sp.atan, sp.asin, sp.asinh)):
        return substituted(value, {t: z})
    # These are analytic in the root of z, which may therefore keep its sign.
    root, sign = sp.Dummy("r", real=True), S.One if normal.facts.is_nonnegative(z) else S.NegativeOne
    value = Normaliser(Facts([(root, POSITIVE)]))(substituted(value, {t: sign * root**2}))
    return substituted(value, {root: either_root(sign * z, normal)})


def _two_by_two(a: Expr, b: Expr, c: Expr, d: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    if (a, b, c, d) != (1, 1, 2, 2):
        return None
    return over(minus(call(sp.Ei, z), plus(S.EulerGamma, call(sp.log, call(sp.Abs, z)))), z)


def _three_by_two(a: Expr, b: Expr, c: Expr, d: Expr, e: Expr, z: Expr, normal: Normaliser) -> Expr | None:
    return over(call(sp.polylog, sp.Integer(2), z), z) if (a, b, c, d, e) == (1, 1, 1, 2, 2) else None


_NAMED: dict[tuple[int, int], Callable[..., Expr | None]] = {
    (0, 1): _limit_function,
    (1, 1): _kummer,
    (2, 1): _gauss,
    (2, 2): _two_by_two,
    (3, 2): _three_by_two,
}


def tricomi(a: Expr, b: Expr, z: Expr) -> Expr:
    """U(a, b, z) for a > 0."""
    if _is_count(a - 1):
        orders = [(i, b - a + i) for i in range(a.p)]
        terms = [
            times(
                sp.Integer(comb(a.p - 1, i) * (-1) ** (a.p - 1 - i)), power(z, -s), call(sp.uppergamma, s, z)
            )
            for i, s in orders
        ]
        return over(times(call(sp.exp, z), plus(*terms)), gamma(a))
    if a == b:
        return times(call(sp.exp, z), call(sp.uppergamma, 1 - a, z))
    if b == 2 * a:
        return over(
            times(call(sp.exp, z / 2), power(z, _HALF - a), bessel_k(a - _HALF, z / 2)), sp.sqrt(sp.pi)
        )
    return call(TricomiU, a, b, z)


def bessel_k(order: Expr, z: Expr) -> Expr:
    """K of any order; elementary at half orders."""
    nearest = at_zero(order)
    if order.could_extract_minus_sign() if nearest is S.Zero else nearest.could_extract_minus_sign():
        return bessel_k(-order, z)
    if order == _HALF:
        return times(power(over(sp.pi / 2, z), _HALF), call(sp.exp, -z))
    if nearest.is_Rational and nearest.q == 2 and 1 < nearest < _MOST_STEPS:
        return plus(bessel_k(order - 2, z), over(times(2 * (order - 1), bessel_k(order - 1, z)), z))
    return call(sp.besselk, order, z)
