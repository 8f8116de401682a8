"""Real solutions of the equations that arise between parameters, by elimination.

`sympy.solve` takes seconds on these, and knows nothing of the ranges of the unknowns.
"""

from collections.abc import Callable, Iterator, Sequence

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.signs import ZERO
from symbolic_ibf.core.trees import BINDERS
from symbolic_ibf.models.terms import Terms, merged_powers, separate

Solution = dict[Symbol, Expr]

_INVERSES: dict[type, Callable[[Expr], Expr]] = {
    sp.log: sp.exp,
    sp.atan: sp.tan,
    sp.sinh: sp.asinh,
    sp.asinh: sp.sinh,
    sp.tanh: sp.atanh,
    sp.atanh: sp.tanh,
}
_VALUE_AT_ZERO = {Phi: S.Half, sp.erf: S.Zero, sp.erfc: S.One, sp.sign: S.Zero}
_DEEPEST = 8
_HIGHEST_POWER_TO_FACTOR = 24
_LARGEST_TO_FACTOR = 80


class UnsolvedError(ArithmeticError):
    """The equation is beyond these methods, which says nothing about whether it has a solution."""


def roots(expr: Expr, unknown: Symbol, facts: Facts) -> list[Expr]:
    """Every value of the unknown at which the expression is 0, but for those that the facts rule out."""
    around = facts.without(unknown)
    found = (tidy(root, around) for root in _roots(expr, unknown, facts, _DEEPEST))
    return [root for root in dict.fromkeys(found) if _is_admissible(root, unknown, facts)]


def solutions(equations: Sequence[Expr], unknowns: Sequence[Symbol], facts: Facts) -> Iterator[Solution]:
    """The ways to make each expression that holds an unknown 0. Unknowns may be left free.

    Expressions that hold no unknown, at the start or after some are eliminated, are the caller's to test.
    """
    pending = [equation for equation in equations if equation.has(*unknowns)]
    pending.sort(
        key=lambda equation: (len(equation.free_symbols.intersection(unknowns)), sp.count_ops(equation))
    )
    for index, equation in enumerate(pending):
        others = pending[:index] + pending[index + 1 :]
        if not _is_linear(equation) and is_zero(equation, facts):
            yield from solutions(others, unknowns, facts)
            return
        for unknown in (u for u in unknowns if equation.has(u)):
            try:
                values = roots(equation, unknown, facts)
            except UnsolvedError:
                continue
            for value in values:
                reduced = [other.xreplace({unknown: value}) for other in others]
                for rest in solutions(reduced, unknowns, facts):
                    yield composed({unknown: value}, rest)
            return
    if pending:
        raise UnsolvedError(pending[0])
    yield {}


def composed(first: Solution, then: Solution) -> Solution:
    return {unknown: value.xreplace(then) for unknown, value in first.items()} | then


def is_finite(expr: Basic) -> bool:
    """Whether no infinite or undefined value is written in it. Its integrals and sums are not opened."""
    if expr.is_Atom:
        return expr is not S.NaN and expr is not S.ImaginaryUnit and not expr.is_infinite
    return isinstance(expr, BINDERS) or all(map(is_finite, expr.args))


def _is_linear(expr: Expr) -> bool:
    return all(term.as_coeff_Mul()[1].is_Atom for term in sp.Add.make_args(expr))


def _is_admissible(root: Expr, unknown: Symbol, facts: Facts) -> bool:
    stated = ((expr.xreplace({unknown: root}), signs) for expr, signs in facts.known if expr.has(unknown))
    return is_finite(root) and all(facts.signs(expr) & signs for expr, signs in stated)


def _roots(expr: Expr, u: Symbol, facts: Facts, depth: int) -> list[Expr]:
    if not depth:
        raise UnsolvedError(expr)
    if not expr.has(u):
        return []
    if expr.is_Mul:
        factors = [factor for factor in expr.args if factor.has(u) and facts.signs(factor) & ZERO]
        return [root for factor in factors for root in _roots(factor, u, facts, depth)]
    if not expr.is_Add:
        return _inverted(expr, S.Zero, u, facts, depth)
    for form in _forms(expr):
        if not form.is_Add:
            return _roots(form, u, facts, depth - 1)
        terms = {f: c for f, c in separate(form, [u], facts).items() if not (c.is_Add and is_zero(c, facts))}
        try:
            return _of_terms(terms, u, facts, depth)
        except UnsolvedError:
            continue
    raise UnsolvedError(expr)


def _forms(expr: Expr) -> Iterator[Expr]:
    """Expressions with the same roots, the cheapest first."""
    yield expr
    numerator = sp.together(expr).as_numer_denom()[0]
    if numerator != expr:
        yield numerator
    if sp.count_ops(numerator) <= _LARGEST_TO_FACTOR and not numerator.has(sp.Integral, sp.Sum, sp.Piecewise):
        factored = _factored(numerator)
        if factored != numerator:
            yield factored


def _factored(expr: Expr) -> Expr:
    """SymPy takes exp(2000 t) for a polynomial of that degree in exp(t), so the common rate is named."""
    exponents = {call: call.exp.expand().as_coefficients_dict() for call in sp.ordered(expr.atoms(sp.exp))}
    units: dict[Expr, Expr] = {}
    for terms in exponents.values():
        for term, rate in terms.items():
            units[term] = sp.gcd(units.get(term, rate), rate)
    names = {term: sp.Dummy(positive=True) for term in units}
    powers = {
        call: {names[term]: rate / units[term] for term, rate in terms.items()}
        for call, terms in exponents.items()
    }
    if any(abs(n) > _HIGHEST_POWER_TO_FACTOR for each in powers.values() for n in each.values()):
        return expr
    masked = expr.xreplace({call: sp.Mul(*(b**n for b, n in each.items())) for call, each in powers.items()})
    return sp.factor(masked).xreplace({names[term]: sp.exp(unit * term) for term, unit in units.items()})


def _of_terms(terms: Terms, u: Symbol, facts: Facts, depth: int) -> list[Expr]:
    functions = sorted(terms, key=lambda function: (function != 1, sp.default_sort_key(function)))
    if len(functions) == 1:
        return _roots(functions[0], u, facts, depth - 1)
    varying = [function for function in functions if function != 1]
    if len(varying) > 1 and all(isinstance(function, sp.log) for function in varying):
        unit = terms[varying[0]]
        product = sp.Mul(*(function.args[0] ** sp.cancel(terms[function] / unit) for function in varying))
        return _inverted(product, sp.exp(-terms.get(S.One, S.Zero) / unit), u, facts, depth)
    for lowest in functions if len(functions) <= 3 else ():
        ratios = {merged_powers(f / lowest): terms[f] for f in functions if f != lowest}
        for base, linear in ratios.items():
            if len(ratios) == 1:
                values = [-terms[lowest] / linear]
            elif (square := ratios.get(merged_powers(base**2))) is not None:
                values = _quadratic(square, linear, terms[lowest], facts)
            else:
                continue
            found = [root for value in values for root in _inverted(base, value, u, facts, depth)]
            # Where the ratio has a pole, the other terms need not vanish with the lowest.
            return found + [
                root
                for root in _roots(lowest, u, facts, depth - 1)
                if is_finite(base.xreplace({u: root})) or all(f.xreplace({u: root}) == 0 for f in functions)
            ]
    raise UnsolvedError(terms)


def _quadratic(a: Expr, b: Expr, c: Expr, facts: Facts) -> list[Expr]:
    discriminant = tidy(b**2 - 4 * a * c, facts)
    if facts.is_negative(discriminant):
        return []
    return [(-b + side * sp.sqrt(discriminant)) / (2 * a) for side in (1, -1)]


def _inverted(function: Expr, value: Expr, u: Symbol, facts: Facts, depth: int) -> list[Expr]:
    """The values of u at which the function takes the value."""
    if function == u:
        return [value]
    if not facts.signs(function) & facts.signs(value):
        return []
    if function.is_Add:
        return _roots(function - value, u, facts, depth - 1)
    if function.is_Mul:
        constant, rest = function.as_independent(u, as_Add=False)
        if constant != 1:
            return _inverted(rest, value / constant, u, facts, depth)
        numerator, denominator = function.as_numer_denom()
        if denominator == 1 or not function.is_rational_function(u):
            raise UnsolvedError(function)
        return _roots(numerator - value * denominator, u, facts, depth - 1)
    inner, values = _peeled(function, value, u, facts)
    return [root for v in values for root in _inverted(inner, v, u, facts, depth)]


def _peeled(function: Expr, value: Expr, u: Symbol, facts: Facts) -> tuple[Expr, list[Expr]]:
    """The argument that holds u, and the values that it must take."""
    if function.func in _INVERSES:
        return function.args[0], [_INVERSES[function.func](value)]
    if function.func in _VALUE_AT_ZERO and is_zero(value - _VALUE_AT_ZERO[function.func], facts):
        return function.args[0], [S.Zero]
    if isinstance(function, sp.Abs):
        return function.args[0], [value, -value]
    base, exponent = function.as_base_exp()
    if not base.has(u):
        return exponent, [sp.log(value) / sp.log(base)]
    if exponent == 1 or exponent.has(u):
        raise UnsolvedError(function)
    if exponent.is_odd and abs(exponent) > 1 and not facts.is_nonnegative(value):
        return base, [sp.sign(value) * sp.Abs(value) ** (1 / exponent)]
    root = value ** (1 / exponent)
    return base, [root, -root] if exponent.is_even and not facts.is_nonnegative(base) else [root]
