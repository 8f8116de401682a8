"""Build and rewrite expression trees without SymPy's automatic evaluation, which would dominate our time.

What these functions return is correct but not simplified: it is meant for a normal form, not for a reader.
"""

from collections.abc import Collection, Mapping, Sequence

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair

from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.inert import Integral, Sum
from symbolic_ibf.core.symbols import Infinitesimal, Limit, symbols_of

BINDERS = (sp.Integral, sp.Sum, Root)


class NotDifferentiableError(ValueError):
    """The derivative has no closed form."""


def plus(*terms: Expr) -> Expr:
    return sp.Add._from_args(terms, True)


def times(*factors: Expr) -> Expr:
    return sp.Mul._from_args(factors, True)


def power(base: Expr, exponent: Expr) -> Expr:
    if exponent is S.One:
        return base
    if base is S.Exp1:
        return call(sp.exp, exponent)
    node = Expr.__new__(sp.Pow, base, exponent)
    node.is_commutative = True
    return node


def over(numerator: Expr, *divisors: Expr) -> Expr:
    return times(numerator, *(power(divisor, S.NegativeOne) for divisor in divisors))


def minus(left: Expr, right: Expr = S.Zero) -> Expr:
    return plus(left, times(S.NegativeOne, right))


def call(function: type[Expr], *arguments: Expr) -> Expr:
    if issubclass(function, (sp.Min, sp.Max, sp.hyper)):  # these hold more than their arguments
        return function(*arguments, evaluate=False)
    return Expr.__new__(function, *arguments)


def piecewise(*pieces: tuple[Expr, Basic]) -> Expr:
    return Basic.__new__(sp.Piecewise, *(Basic.__new__(ExprCondPair, *piece) for piece in pieces))


def total(function: Expr, limits: Sequence[Limit]) -> Expr:
    """The unevaluated integral, or the sum if the variables are integers."""
    kind = Sum if limits[0][0].is_integer else Integral
    node = Expr.__new__(kind, function, *(Basic.__new__(sp.Tuple, *limit) for limit in limits))
    node.is_commutative = True
    return node


def is_whole(expr: Expr) -> bool:
    """Whether it is built of integers alone. SymPy's `is_integer` can take milliseconds to say no."""
    if expr.is_Add or expr.is_Mul:
        return all(map(is_whole, expr.args))
    return bool(
        expr.is_Integer or (expr.is_Symbol and expr.is_integer) or isinstance(expr, (sp.floor, sp.ceiling))
    )


def depends(expr: Basic, variables: Collection[Symbol]) -> bool:
    return not symbols_of(expr).isdisjoint(variables)


def size(expr: Basic) -> int:
    """Roughly the number of marks a reader sees."""
    if expr.is_Rational:
        return 1 if expr.q == 1 else 2
    if expr.is_Pow and expr.exp is S.NegativeOne:
        return 1 + size(expr.base)
    return 1 + sum(size(argument) for argument in expr.args if argument is not S.NegativeOne)


def parts_of(expr: Basic, kinds: type | tuple[type, ...]) -> list[Expr]:
    """The parts of these kinds, outermost first, leaving integrals, sums and roots unopened."""
    found = [expr] if isinstance(expr, kinds) else []
    if not isinstance(expr, BINDERS):
        for argument in expr.args:
            found += parts_of(argument, kinds)
    return found


def infinite_cases(value: Expr) -> list[Expr]:
    """The infinite or undefined cases of a value, with nan where a factor hides the sign."""
    if value in (S.Infinity, S.NegativeInfinity, S.NaN):
        return [value]
    if isinstance(value, sp.Piecewise):
        return [end for piece in value.args for end in infinite_cases(piece.expr)]
    if value.is_Add:
        return [end for term in value.args for end in infinite_cases(term)]
    return [S.NaN for part in value.args if infinite_cases(part)] if value.is_Mul or value.is_Pow else []


def is_finite_throughout(value: Expr) -> bool:
    return not infinite_cases(value)


def substituted(expr: Basic, replacements: Mapping[Basic, Basic]) -> Expr:
    if expr in replacements:
        return replacements[expr]
    if isinstance(expr, BINDERS):
        replacements = {old: new for old, new in replacements.items() if old not in expr.bound_symbols}
    arguments = [substituted(argument, replacements) for argument in expr.args]
    if all(new is old for new, old in zip(arguments, expr.args, strict=True)):
        return expr
    if expr.is_Add or expr.is_Mul:
        return expr.func._from_args(arguments, True)
    if expr.is_Pow:
        return power(*arguments)
    if isinstance(expr, (sp.Integral, sp.Sum)):
        return total(arguments[0], arguments[1:])
    if isinstance(expr, (sp.Piecewise, ExprCondPair, sp.Tuple)):
        return Basic.__new__(expr.func, *arguments)
    if isinstance(expr, (sp.Function, sp.Min, sp.Max)):
        return call(expr.func, *arguments)
    if isinstance(expr, (Relational, sp.And, sp.Or)):
        return expr.func(*arguments, evaluate=False)
    return expr.func(*arguments)


def at_zero(expr: Expr) -> Expr:
    """The expression where its infinitesimals vanish."""
    small = [s for s in symbols_of(expr) if isinstance(s, Infinitesimal)]
    return expr.xreplace(dict.fromkeys(small, S.Zero)) if small else expr


def derivative(expr: Expr, x: Symbol) -> Expr:
    if x not in symbols_of(expr):
        return S.Zero
    if expr.is_Symbol:
        return S.One
    varying = [(i, part) for i, part in enumerate(expr.args) if x in symbols_of(part)]
    if expr.is_Add:
        return plus(*(derivative(term, x) for _, term in varying))
    if expr.is_Mul:
        return plus(*(times(*expr.args[:i], derivative(f, x), *expr.args[i + 1 :]) for i, f in varying))
    return plus(*(times(_partial(expr, i), derivative(argument, x)) for i, argument in varying))


def _partial(expr: Expr, index: int) -> Expr:
    if expr.is_Pow:
        base, exponent = expr.args
        return times(expr, call(sp.log, base)) if index else times(exponent, power(base, exponent - 1))
    if isinstance(expr, sp.gamma):
        return times(expr, call(sp.polygamma, S.Zero, expr.args[0]))
    if not isinstance(expr, sp.Function) or isinstance(expr, (sp.Piecewise, sp.sign)):
        raise NotDifferentiableError(expr)
    if isinstance(expr, (sp.lowergamma, sp.uppergamma, sp.expint, sp.hyper)) and index < len(expr.args) - 1:
        raise NotDifferentiableError(expr)
    try:
        partial = expr.fdiff(index + 1)
    except sp.core.function.ArgumentIndexError:
        raise NotDifferentiableError(expr) from None
    if partial.has(sp.Derivative, sp.Subs):
        raise NotDifferentiableError(expr)
    return partial
