"""Special functions as integrals, sums and roots, for those that R lacks or that underflow in SciPy."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Expr, Integral, Symbol, exp, gamma, oo, pi

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import OwenT, Root, TricomiU
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.numeric.ends import with_exact_ends


def _lerch(t: Symbol, z: Expr, s: Expr, a: Expr) -> Expr:
    return Integral(t ** (s - 1) * exp(-a * t) / (1 - z * exp(-t)), (t, 0, oo)) / gamma(s)


def _incomplete_beta(t: Symbol, a: Expr, b: Expr, z: Expr) -> Expr:
    """By x = z/(1 + t), which keeps a singularity at either end away from rounding."""
    return z**a * Integral((1 + t) ** (-a - b) * (1 + t - z) ** (b - 1), (t, 0, oo)) if z != 0 else z


def _owen(t: Symbol, h: Expr, a: Expr) -> Expr:
    spread = 1 + (a * t) ** 2
    return a * Integral(exp(-(h**2) * spread / 2) / spread, (t, 0, 1)) / (2 * pi)


def _tricomi(t: Symbol, a: Expr, b: Expr, z: Expr) -> Expr:
    return Integral(exp(-z * t) * t ** (a - 1) * (1 + t) ** (b - a - 1), (t, 0, oo)) / gamma(a)


_AS_TOTALS: dict[Any, Callable[..., Expr]] = {
    sp.lowergamma: lambda t, a, z: Integral(t ** (a - 1) * exp(-t), (t, 0, z)),
    sp.uppergamma: lambda t, a, z: exp(-z) * Integral((z + t) ** (a - 1) * exp(-t), (t, 0, oo)),
    sp.expint: lambda t, n, z: exp(-z) * Integral(exp(-z * t) / (1 + t) ** n, (t, 0, oo)),
    sp.betainc: lambda t, a, b, low, z: _incomplete_beta(t, a, b, z) - _incomplete_beta(t, a, b, low),
    sp.lerchphi: _lerch,
    sp.polylog: lambda t, s, z: z * _lerch(t, z, s, sp.S.One),
    sp.zeta: lambda t, s, a=sp.S.One: _lerch(t, sp.S.One, s, a),
    sp.LambertW: lambda t, z, k=0: Root(t * exp(t) - z, t, *((-1, oo) if k == 0 else (-oo, -1))),
    OwenT: _owen,
    TricomiU: _tricomi,
}
_RECIPROCALS = {
    sp.cot: sp.tan,
    sp.sec: sp.cos,
    sp.csc: sp.sin,
    sp.coth: sp.tanh,
    sp.sech: sp.cosh,
    sp.csch: sp.sinh,
}
_OF_RECIPROCALS = {sp.acot: sp.atan, sp.acoth: sp.atanh}


def portable(expr: Expr, facts: Facts) -> Expr:
    """The same formula, in functions that both languages have."""
    taken = expr.atoms(Symbol)

    def rewritten(call: Expr) -> Expr:
        if call.func in _RECIPROCALS:
            return 1 / _RECIPROCALS[call.func](*call.args)
        if call.func in _OF_RECIPROCALS:
            return _OF_RECIPROCALS[call.func](1 / call.args[0])
        if call.is_number and call.is_finite and call.is_real:
            return call.evalf(17)
        if isinstance(call, sp.hyper):
            return _hypergeometric(list(call.ap), list(call.bq), call.argument, taken, facts)
        return _AS_TOTALS[call.func](fresh_symbol("t", taken | call.atoms(Symbol)), *call.args)

    expr = expr.replace(lambda node: node.is_Add, lambda total: _between_gammas(total, taken))
    known = (*_AS_TOTALS, *_RECIPROCALS, *_OF_RECIPROCALS, sp.hyper)
    return with_exact_ends(expr.replace(lambda node: isinstance(node, known), rewritten))


def _between_gammas(total: Expr, taken: set[Symbol]) -> Expr:
    """A difference of incomplete gamma functions as one integral, which cannot cancel."""
    if len(total.args) != 2:
        return total
    (weight, first), (other, second) = (term.as_coeff_Mul() for term in total.args)
    alike = first.func == second.func and isinstance(first, (sp.lowergamma, sp.uppergamma))
    if not (alike and weight == -other and first.args[0] == second.args[0]):
        return total
    t, sign = fresh_symbol("t", taken), 1 if isinstance(first, sp.uppergamma) else -1
    return sign * weight * Integral(t ** (first.args[0] - 1) * exp(-t), (t, first.args[1], second.args[1]))


def _hypergeometric(above: list[Expr], below: list[Expr], z: Expr, taken: set[Symbol], facts: Facts) -> Expr:
    """Euler's integral takes away one pair of parameters, and does not cancel as the series does."""
    if not below and len(above) <= 1:
        return (1 - z) ** -above[0] if above else exp(z)
    if (above, below) == ([1], [2]):
        return sp.Piecewise((1, sp.Eq(z, 0, evaluate=False)), ((exp(z) - 1) / z, True), evaluate=False)
    for a in above:
        for b in sorted(below, key=lambda b: b == 2):
            if facts.is_positive(a) and facts.is_positive(b - a):
                t = fresh_symbol("t", taken | z.atoms(Symbol))
                inner = _hypergeometric(_without(above, a), _without(below, b), z * t / (1 + t), taken, facts)
                return Integral(t ** (a - 1) * (1 + t) ** -b * inner, (t, 0, oo)) / sp.beta(a, b - a)
    j = fresh_symbol("j", taken | z.atoms(Symbol), integer=True)
    ratio = sp.Mul(*(sp.rf(a, j) for a in above)) / sp.Mul(*(sp.rf(b, j) for b in below))
    return sp.Sum(ratio * z**j / gamma(j + 1), (j, 0, oo))


def _without(values: list[Expr], value: Expr) -> list[Expr]:
    index = values.index(value)
    return values[:index] + values[index + 1 :]
