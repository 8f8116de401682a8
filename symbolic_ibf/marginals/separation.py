"""Write a formula as a sum of products: a factor without the data, times a factor of one row of data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.facts import Facts

Pair = tuple[Expr, Expr]
"""The factor without the data, and the factor of the row. The second holds parameters only if it must."""

_HIGHEST_EXPANDED_POWER = 4


@dataclass(frozen=True)
class Separator:
    row: frozenset[Symbol]
    parameters: frozenset[Symbol]
    facts: Facts

    def terms(self, expr: Expr) -> dict[Expr, Expr]:
        """The row's factor for each distinct factor without the data."""
        return grouped(self.pairs(expr))

    def factors(self, expr: Expr) -> Pair:
        """One product. All that cannot be parted goes with the row."""
        terms = self.terms(sp.factor_terms(expr))
        return next(iter(terms.items())) if len(terms) == 1 else (S.One, expr)

    def pairs(self, expr: Expr) -> list[Pair]:
        if self.row.isdisjoint(expr.free_symbols):
            return [(expr, S.One)]
        if expr.is_Mul:
            choices = product(*(self.pairs(factor) for factor in expr.args))
            return [(sp.Mul(*(p[0] for p in pairs)), sp.Mul(*(p[1] for p in pairs))) for pairs in choices]
        if self.parameters.isdisjoint(expr.free_symbols):
            return [(S.One, expr)]
        if expr.is_Add:
            return [pair for term in expr.args for pair in self.pairs(term)]
        if isinstance(expr, sp.Piecewise):
            return self._of_cases(expr)
        if isinstance(expr, sp.Abs):
            outer, inner = self.factors(expr.args[0])
            return [(outer if self.facts.is_positive(outer) else abs(outer), abs(inner))]
        if expr.is_Pow or isinstance(expr, sp.exp):
            return self._of_power(*expr.as_base_exp())
        return [(S.One, expr)]

    def _of_power(self, base: Expr, exponent: Expr) -> list[Pair]:
        if self.row.isdisjoint(base.free_symbols):
            outer, inner = sp.expand_mul(exponent).as_independent(*self.row, as_Add=True)
            return [(base**outer, base**inner)]
        outer, inner = self.factors(base)
        if self.row.isdisjoint(exponent.free_symbols) and outer != 1 and self.facts.is_positive(outer):
            parts = [p**exponent for p in sp.Mul.make_args(outer)]
            if all(map(self.facts.is_positive, sp.Mul.make_args(outer))):
                return [(sp.powdenest(sp.Mul(*parts), force=True), inner**exponent)]
        if exponent.is_Integer and 0 < exponent <= _HIGHEST_EXPANDED_POWER:
            return self.pairs(sp.Mul(*[base] * int(exponent), evaluate=False))
        return [(S.One, base**exponent)]

    def _of_cases(self, cases: sp.Piecewise) -> list[Pair]:
        """A choice that the row alone makes is a sum over indicators."""
        conditions = [condition for _, condition in cases.args]
        if any(condition.has(*self.parameters) for condition in conditions):
            return [(S.One, cases)]
        return [
            (outer, sp.Piecewise(*((inner if c == condition else 0, c) for c in conditions)))
            for value, condition in cases.args
            for outer, inner in self.pairs(value)
        ]


def grouped(pairs: Iterable[Pair]) -> dict[Expr, Expr]:
    terms: dict[Expr, Expr] = {}
    for outer, inner in pairs:
        number, key = outer.as_coeff_Mul()
        terms[key] = terms.get(key, S.Zero) + number * inner
    return {outer: inner for outer, inner in terms.items() if inner != 0}
