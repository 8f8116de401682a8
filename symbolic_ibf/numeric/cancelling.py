"""Sums whose terms cancel in floating point, rewritten as unevaluated trees whose terms do not."""

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.trees import piecewise, size

_LONGEST_RADICAL = 60


def with_small_tails(total: Expr) -> Expr:
    """A sum such as 1 - Φ(z) or erf(a) + erf(b), with its constants apart from its normal tails."""
    steps, tails, others = [], [], []
    for term in total.args:
        weight, function = term.as_coeff_Mul()
        if function is S.One:
            steps.append(term)
        elif isinstance(function, (Phi, sp.erf, sp.erfc)):
            # Φ(z) - 1/2 = sign(z) (1/2 - Φ(-|z|))
            z = function.args[0] if isinstance(function, Phi) else times(sp.sqrt(2), function.args[0])
            middle, slope = {Phi: (S.Half, 1), sp.erf: (0, 2), sp.erfc: (1, -2)}[function.func]
            side = sp.sign(z, evaluate=False)
            steps += [weight * middle, times(weight * slope / 2, side)]
            tail = Phi(times(S.NegativeOne, sp.Abs(z, evaluate=False)), evaluate=False)
            tails.append(times(-weight * slope, side, tail))
        else:
            others.append(term)
    if not tails or len(others) + 1 == len(total.args):
        return total
    return plus(plus(*steps), *tails, *others)


def as_error_function(total: Expr) -> Expr | None:
    """2Φ(z) - 1, which cancels near z = 0, as erf there and through its tail elsewhere."""
    constant, term = total.as_coeff_Add()
    weight, function = term.as_coeff_Mul()
    if not isinstance(function, Phi) or weight != -2 * constant:
        return None
    z = function.args[0]
    near = times(weight / 2, sp.erf(times(sp.sqrt(2) / 2, z), evaluate=False))
    is_near = sp.StrictLessThan(sp.Abs(z, evaluate=False), S.One, evaluate=False)
    return piecewise((near, is_near), (with_small_tails(total), S.true))


def as_one_term(total: Expr) -> Expr | None:
    """A difference such as 1 - 1/(1 + exp(u)), if it loses its cancelling terms over one denominator."""
    number, term = total.as_coeff_Add()
    below = sp.Mul(*(f.base for f in sp.Mul.make_args(term) if f.is_Pow and f.exp == -1 and f.base.is_Add))
    above = number * below + term * below if below.is_Add else total
    return None if above.is_Add else above / below


def as_one_angle(total: Expr) -> Expr | None:
    """atan a - atan b, or π/2 - atan b, which cancel where the arguments are large."""
    terms = sorted(
        (term.as_coeff_Mul() for term in total.args), key=lambda term: isinstance(term[1], sp.atan)
    )
    if len(terms) != 2 or not isinstance(terms[1][1], sp.atan):
        return None
    (weight, first), (other, second) = terms
    b = -sp.sign(other / weight) * second.args[0]
    if isinstance(first, sp.atan) and abs(weight) == abs(other):
        return times(weight, sp.atan2(plus(first.args[0], -b), 1 + first.args[0] * b, evaluate=False))
    is_quarter_turn = first is S.Pi and 2 * abs(weight) == abs(other)
    return times(2 * weight, sp.atan2(S.One, b, evaluate=False)) if is_quarter_turn else None


def by_its_conjugate(total: Expr) -> Expr | None:
    """√q + b as (q - b²)/(√q - b) where the terms differ in sign, if q - b² is a single term."""
    roots, others = sp.sift(total.args, lambda term: _is_root(term.as_coeff_Mul()[1]), binary=True)
    if len(roots) != 1 or not all(term.is_polynomial() for term in others) or size(total) > _LONGEST_RADICAL:
        return None
    (root,), rest = roots, sp.Add(*others)
    norm = sp.expand(root**2 - rest**2)
    if norm.is_Add or rest.is_number:
        return None
    differ = sp.StrictLessThan(times(root.as_coeff_Mul()[0], rest), S.Zero, evaluate=False)
    return piecewise((times(norm, sp.Pow(root - rest, -1, evaluate=False)), differ), (total, S.true))


def _is_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp == S.Half and expr.base.is_Add and expr.base.is_polynomial())


def plus(*terms: Expr) -> Expr:
    return sp.Add(*(term for term in terms if term is not S.Zero), evaluate=False)


def times(*factors: Expr) -> Expr:
    return sp.Mul(*(factor for factor in factors if factor is not S.One), evaluate=False)
