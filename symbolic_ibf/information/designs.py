"""Sums and maxima over the rows, in symbols: for identical rows, for groups, or for any covariates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.symbols import fresh_symbol, symbol
from symbolic_ibf.fitting import Average
from symbolic_ibf.models import Hypothesis


class Greatest(sp.Function):  # type: ignore[misc]
    """The largest value over the rows of a formula in the columns."""

    nargs = 1
    is_real = True


class Design(Protocol):
    def total(self, expr: Expr) -> Expr: ...

    def greatest(self, expr: Expr) -> Expr: ...


@dataclass(frozen=True)
class Rows:
    """Any n rows. Without covariates they are alike."""

    n: Symbol
    covariates: tuple[Symbol, ...]

    def total(self, expr: Expr) -> Expr:
        parts = (self._parted(term) for term in sp.Add.make_args(expr))
        return sp.Add(*(self.n * fixed * (1 if rest == 1 else Average(rest)) for fixed, rest in parts))

    def greatest(self, expr: Expr) -> Expr:
        fixed, rest = self._parted(expr)
        return fixed if rest == 1 else fixed * Greatest(rest)

    def _parted(self, product: Expr) -> tuple[Expr, Expr]:
        """The factors that are the same in every row, and the others."""
        factors = sp.Mul.make_args(product)
        varying = [
            f
            for f in factors
            if f.xreplace(dict.fromkeys(f.atoms(Average), sp.Dummy())).has(*self.covariates)
        ]
        return sp.Mul(*(f for f in factors if f not in varying)), sp.Mul(*varying)


@dataclass(frozen=True)
class Group:
    count: Symbol
    condition: Basic
    """True for the rows that are in no earlier group."""
    values: Mapping[Basic, Basic]
    """What the covariates, or the conditions on them, come to within the group."""


@dataclass(frozen=True)
class Groups:
    """Rows of a few kinds."""

    groups: tuple[Group, ...]

    def total(self, expr: Expr) -> Expr:
        return sp.Add(*(group.count * expr.xreplace(dict(group.values)) for group in self.groups))

    def greatest(self, expr: Expr) -> Expr:
        values = [sp.factor(expr.xreplace(dict(group.values))) for group in self.groups]
        shared = sp.gcd_list([sp.numer(v) for v in values]) / sp.lcm_list([sp.denom(v) for v in values])
        rest = [sp.factor(value / shared) for value in values if value != 0]
        return shared * sp.Max(*rest, evaluate=len(set(rest)) == 1)


def groups_by_cases(model: Hypothesis) -> Groups | None:
    """If the covariates serve only to choose among the branches of one `cases`."""
    choices = {tuple(piece.cond for piece in cases.args) for cases in model.density.atoms(sp.Piecewise)}
    if len(choices) != 1:
        return None
    (conditions,) = choices
    stated = [condition for condition in conditions if condition is not S.true]
    values = [{c: sp.sympify(c == chosen) for c in stated} for chosen in conditions]
    if not all(c.free_symbols <= set(model.covariates) for c in stated):
        return None
    if any(model.density.xreplace(choice).has(*model.covariates) for choice in values):
        return None
    return _groups(model, conditions, values)


def groups_by_indicator(model: Hypothesis) -> Groups | None:
    """What the only covariate gives if it is 0 or 1, unless the model excludes those values."""
    if len(model.covariates) != 1 or model.rows.renamed({model.covariates[0]: S.Zero}).is_empty:
        return None
    values = [{model.covariates[0]: value} for value in (S.Zero, S.One)]
    if any(model.density.xreplace(choice).has(S.NaN, S.ComplexInfinity) for choice in values):
        return None
    return _groups(model, [sp.Eq(model.covariates[0], value) for value in (0, 1)], values)


def _groups(
    model: Hypothesis, conditions: Sequence[Basic], values: Sequence[Mapping[Basic, Basic]]
) -> Groups:
    taken = model.density.free_symbols
    counts = [fresh_symbol([f"n{j}", f"r{j}"], taken) for j in range(1, len(conditions) + 1)]
    return Groups(tuple(map(Group, counts, conditions, values)))


def in_sum_notation(expr: Expr, n: Symbol, columns: Iterable[Symbol]) -> Expr:
    """For display: the mean of a column gets a bar, and other averages and maxima run over an index i."""
    indexed = {column: symbol(f"{column.name}_i") for column in columns}

    def spelt(total: Expr) -> Expr:
        term = total.args[0]
        if isinstance(total, Greatest):
            return sp.Function("max_i")(term.xreplace(indexed))
        if term in indexed:
            return symbol(f"{term.name}_bar")
        return sp.Sum(term.xreplace(indexed), (symbol("i", integer=True), 1, n)) / n

    return expr.replace(lambda part: isinstance(part, (Average, Greatest)), spelt)
