"""Find values of unknowns that make expressions vanish for all values of some variables.

Different functions of the variables are taken as independent, so each must have the coefficient 0. A function
that holds an unknown must instead turn into one of the others, or into a constant, and these are tried in
turn. What comes out are candidates, which the caller tests.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import expand_logs
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.models.equations import Solution, UnsolvedError, composed, is_finite, solutions
from symbolic_ibf.models.terms import Terms, joined, separate

_MOST_ATTEMPTS = 60


def candidates(
    exprs: Sequence[Expr], variables: Sequence[Symbol], unknowns: Sequence[Symbol], facts: Facts
) -> Iterator[Solution]:
    return _Search(variables, unknowns, facts).candidates(exprs)


def canonical_terms(expr: Expr, variables: Sequence[Symbol], facts: Facts) -> Terms:
    """As `separate`, with one spelling for the logarithm of a sum and for gamma functions."""
    if not expr.has(*variables):
        return separate(expr, variables, facts)
    expr = expr.replace(sp.factorial, lambda n: sp.gamma(n + 1))
    expr = expr.replace(sp.binomial, lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)))
    expr = expand_logs(expr, facts) if expr.has(sp.log) else expr
    respelt = {}
    for logarithm in expr.atoms(sp.log):
        argument = logarithm.args[0]
        if isinstance(argument, sp.gamma):
            respelt[logarithm] = sp.loggamma(argument.args[0])
        elif argument.is_Add and argument.has(*variables):
            respelt[logarithm] = _log_of_sum(separate(argument, variables, facts), facts)
    return separate(expr.xreplace(respelt), variables, facts)


def _log_of_sum(terms: Terms, facts: Facts) -> Expr:
    """Scaled so that the first positive coefficient, in a fixed order of the functions, is 1."""
    order = sorted(terms, key=lambda f: (f != 1, sp.default_sort_key(f)))
    if all(f == 1 or f.is_Symbol or (f.is_Pow and f.exp.is_Integer) for f in order):
        order.reverse()
    unit = next((terms[f] for f in order if facts.is_positive(terms[f])), S.One)
    return sp.log(unit) + sp.log(joined({f: sp.cancel(c / unit) for f, c in terms.items()}))


class _Search:
    def __init__(self, variables: Sequence[Symbol], unknowns: Sequence[Symbol], facts: Facts) -> None:
        self.variables, self.unknowns, self.facts = variables, unknowns, facts
        self.attempts = 0

    def candidates(self, exprs: Sequence[Expr]) -> Iterator[Solution]:
        self.attempts += 1
        if self.attempts > _MOST_ATTEMPTS or not all(is_finite(expr) for expr in exprs):
            return
        exprs = [branch for expr in exprs if expr.has(*self.unknowns) for branch in self._branches(expr)]
        each = [canonical_terms(expr, self.variables, self.facts) for expr in exprs]
        for terms in each:
            for function in terms:
                if function.has(*self.unknowns):
                    yield from self._after_guesses(exprs, self._guesses(function, terms))
                    return
        # A constant term is the hardest to solve, and the others usually settle it.
        varying = [c for terms in each for f, c in terms.items() if f != 1 or len(terms) == 1]
        constant = [terms[S.One] for terms in each if S.One in terms and len(terms) > 1]
        with suppress(UnsolvedError):
            for first in solutions(varying, self.unknowns, self.facts):
                for second in solutions([c.xreplace(first) for c in constant], self.unknowns, self.facts):
                    yield composed(first, second)

    def _after_guesses(self, exprs: Sequence[Expr], guesses: Iterator[list[Expr]]) -> Iterator[Solution]:
        tried: list[Solution] = [{}]
        for guess in guesses:
            for partial in self.candidates(guess):
                if partial not in tried:
                    tried.append(partial)
                    for rest in self.candidates([expr.xreplace(partial) for expr in exprs]):
                        yield composed(partial, rest)

    def _branches(self, expr: Expr) -> list[Expr]:
        for piecewise in sp.ordered(expr.atoms(sp.Piecewise)):
            if not any(condition.has(*self.unknowns) for _, condition in piecewise.args):
                conditions = [condition for _, condition in piecewise.args]
                alike = [p for p in expr.atoms(sp.Piecewise) if [c for _, c in p.args] == conditions]
                choices = ({p: p.args[i].expr for p in alike} for i in range(len(conditions)))
                return [branch for choice in choices for branch in self._branches(expr.xreplace(choice))]
        return [expr]

    def _guesses(self, function: Expr, terms: Terms) -> Iterator[list[Expr]]:
        """Sets of simpler expressions, the vanishing of which would rid the function of an unknown."""
        factor = next(f for f in sp.Mul.make_args(function) if f.has(*self.unknowns))
        base, exponent = factor.as_base_exp()
        for other in (f for g in terms if g not in (function, S.One) for f in sp.Mul.make_args(g)):
            if exponent != 1 and other.as_base_exp()[0].func is base.func:
                yield [base - other.as_base_exp()[0], exponent - other.as_base_exp()[1]]
            elif other.func is factor.func and other != factor:
                yield [mine - theirs for mine, theirs in zip(factor.args, other.args, strict=False)]
                if isinstance(factor, sp.Abs):
                    yield [factor.args[0] + other.args[0]]
        if exponent != 1:
            yield [exponent]
        yield [terms[function]]
        for inner in self._polynomials(factor):
            yield [inner - inner.xreplace(dict.fromkeys(self.variables, S.One))]
        for unknown in (u for u in self.unknowns if factor.has(u)):
            yield from ([unknown - value] for value in (0, 1, 2))

    def _polynomials(self, expr: Expr) -> list[Expr]:
        """The largest parts that are polynomials in the variables and hold an unknown."""
        if not (expr.has(*self.variables) and expr.has(*self.unknowns)):
            return []
        if isinstance(expr, Expr) and expr.is_polynomial(*self.variables):
            return [expr]
        return [part for argument in expr.args for part in self._polynomials(argument)]
