"""The marginal of a sample of any size: closed where the engine finds it, else by quadrature."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import floor, isfinite, isnan, log10
from typing import NamedTuple

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.steps import Check, CheckStatus, Form, Step, form_of
from symbolic_ibf.marginals.arrays import Array, Columns
from symbolic_ibf.marginals.batches import LARGEST_ERROR
from symbolic_ibf.marginals.cubature import MOST_GRID_DIMENSIONS, Effort
from symbolic_ibf.marginals.integrand import Integrand
from symbolic_ibf.marginals.ridges import find_ridges
from symbolic_ibf.marginals.solving import is_slow, solve
from symbolic_ibf.marginals.statistics import Statistic
from symbolic_ibf.marginals.sufficiency import IntegrandBuilder
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.tables import Table

MOST_DIMENSIONS = 20

_CHECKED_ROWS = 60


class _Allowance(NamedTuple):
    """Work is counted in terms: evaluations of one row's density, over all the nodes of a grid."""

    tolerance: float
    nodes: int
    usual_terms: int
    most_terms: int
    looks_afar: bool = True


_VALUE = _Allowance(1e-8, 3_000_000, 10**8, 10**9)
_ROUGH = _Allowance(1e-4, 50_000, 10**7, 10**8, looks_afar=False)
_REFERENCE = _Allowance(1e-7, 200_000, 10**7, 10**7)
_COSTLY_PRIOR = _Allowance(1e-6, 20_000, 10**8, 10**9, looks_afar=False)


class Estimate(NamedTuple):
    """The log of a marginal."""

    log: float
    error: float = 0.0
    dimension: int = 0
    """That of the quadrature which gave it; 0 if a closed form did."""
    checks: tuple[Check, ...] = ()
    is_from_formula: bool = False
    """Whether it is the value of the marginal's `expression`, and not of a fallback."""


_UNKNOWN = Estimate(np.nan, np.nan)


@dataclass(frozen=True)
class SampleMarginal:
    """∫ (Π f(x_i | θ))^power prior(θ) dθ. For values, the model must hold no symbolic constant."""

    model: Hypothesis
    prior: Expr

    @cached_property
    def reduced(self) -> Integrand:
        """Through sufficient statistics, before the engine's work."""
        return replace(self._builder.reduced(), ridges=cache(partial(find_ridges, self.model, self.prior)))

    @property
    def solved(self) -> Integrand:
        return self._solution[0]

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._solution[1]

    @property
    def size(self) -> Symbol:
        return self.reduced.size

    @property
    def formula(self) -> Expr | None:
        """The closed form in `size` and `statistics`. Values and `check` put it to the test."""
        return None if self.solved.dimension else self.expression

    @cached_property
    def expression(self) -> Expr:
        """The closed form, or the integral that is left to quadrature."""
        return sp.Add(
            *(
                sp.Piecewise(
                    (
                        sp.Integral(sp.powsimp(p.density, combine="exp"), *p.box) if p.box else p.density,
                        p.condition,
                    ),
                    (0, True),
                )
                for p in self.solved.pieces
            )
        )

    @property
    def statistics(self) -> tuple[Statistic, ...]:
        return tuple(s for s in self.reduced.statistics if self.expression.has(s.symbol))

    @property
    def has_costly_prior(self) -> bool:
        return form_of(self.prior) is Form.NUMERIC or is_slow(self.prior)

    def columns(self, table: Table) -> Columns:
        return {name: table.columns[name.name] for name in (self.model.observation, *self.model.covariates)}

    def log_value(self, table: Table, power: float = 1.0) -> Estimate:
        if power == 0:
            return self.log_prior_mass
        try:
            found = self._checked_value(table, power)
        except NumericalError:
            table.refuse_extreme_scale()
            raise
        if found.dimension or not isfinite(found.log):
            table.refuse_extreme_scale()
        return found

    def _checked_value(self, table: Table, power: float) -> Estimate:
        """The engine's formula is used only if quadrature of what it integrated agrees, on these data."""
        columns = self.columns(table)
        checks: tuple[Check, ...] = (self.check(columns),) if power == 1 else ()
        if checks and checks[0].status is CheckStatus.FAILED:
            return self._accepted(self._value(self._plain, columns, power))._replace(checks=checks)
        found = self._value(self.solved, columns, power)
        if self.solved.pieces != self.reduced.pieces:
            method = "quadrature over the parameters, on these data"
            check = _compared(found, self._reference(self.reduced, columns, power), method)
            if check.status is CheckStatus.FAILED or not found.error <= LARGEST_ERROR:
                return self.log_value_by_quadrature(table, power)._replace(checks=checks)
            checks += (check,)
        return self._accepted(found)._replace(checks=checks, is_from_formula=True)

    def log_value_by_quadrature(self, table: Table, power: float = 1.0) -> Estimate:
        allowance = _COSTLY_PRIOR if self.has_costly_prior else _VALUE
        return self._accepted(self._value(self.reduced, self.columns(table), power, allowance))

    def rough_log_value(self, table: Table) -> Estimate:
        """By quadrature, to the few decimals that a figure needs."""
        return self._accepted(self._value(self.reduced, self.columns(table), 1.0, _ROUGH))

    @cached_property
    def log_prior_mass(self) -> Estimate:
        builder = IntegrandBuilder(self.model, self.prior)
        integrand = builder.without_data()
        solved, _ = solve(integrand, builder.facts, set())
        nothing = {self.model.observation: np.empty(0)}
        found, reference = self._value(solved, nothing, 1.0), self._reference(integrand, nothing, 1.0)
        check = _compared(found, reference, "quadrature of the prior")
        if check.status is CheckStatus.FAILED:
            return self._accepted(self._value(integrand, nothing, 1.0))
        return self._accepted(found)._replace(checks=(check,))

    def check(self, columns: Columns) -> Check:
        """The statistics, against the plain product of the densities, on a few rows spread over the data."""
        step = -(-len(columns[self.model.observation]) // _CHECKED_ROWS)
        some = {name: column[::step] for name, column in columns.items()}
        rows = len(some[self.model.observation])
        method = f"quadrature of the prior times the densities of {rows} rows"
        solved = self._reference(self.solved, some, 1.0)
        # Whether a finite formula should have been infinite is for the check on all the data.
        is_closed = isfinite(solved.log) and not solved.dimension
        plain = self._reference(self._plain, some, 1.0, looks_afar=not is_closed)
        if not isfinite(plain.log):
            plain = _UNKNOWN
        check = _compared(solved, plain, method)
        if check.status is not CheckStatus.FAILED:
            return check
        found = self._reference(self.reduced, some, 1.0)
        return _compared(found if isfinite(found.log) else _UNKNOWN, plain, method)

    @cached_property
    def _builder(self) -> IntegrandBuilder:
        return IntegrandBuilder(self.model, self.prior)

    @cached_property
    def _plain(self) -> Integrand:
        return IntegrandBuilder(self.model, self.prior).plain()

    @cached_property
    def _solution(self) -> tuple[Integrand, tuple[Step, ...]]:
        return solve(self.reduced, self._builder.facts, self._builder.awkward)

    def _value(
        self, integrand: Integrand, columns: Columns, power: float, allowance: _Allowance = _VALUE
    ) -> Estimate:
        rows = len(columns[self.model.observation])
        effort = _effort(integrand, rows, allowance)
        if effort is None:
            raise NumericalError(
                f"the marginal of {self.model.name} has no closed form, and quadrature over "
                f"{integrand.dimension} parameters with {rows:,} rows would take too long"
            )
        found = _estimate(integrand, columns, effort, power)
        most = _effort(integrand, rows, allowance._replace(usual_terms=allowance.most_terms))
        if most and most != effort and not found.error <= LARGEST_ERROR:
            return _estimate(integrand, columns, most, power)
        return found

    def _reference(
        self, integrand: Integrand, columns: Columns, power: float, *, looks_afar: bool = True
    ) -> Estimate:
        """A value at less cost and to fewer digits, or nan."""
        effort = _effort(
            integrand, len(columns[self.model.observation]), _REFERENCE._replace(looks_afar=looks_afar)
        )
        found = _estimate(integrand, columns, effort, power) if effort else _UNKNOWN
        return found._replace(error=found.error + integrand.doubt)

    def _accepted(self, found: Estimate) -> Estimate:
        if not found.error <= LARGEST_ERROR:
            raise NumericalError(
                f"quadrature did not converge for the marginal of {self.model.name}, which may be infinite"
            )
        return found


def sample_marginal(model: Hypothesis) -> SampleMarginal:
    """Under the model's starting prior."""
    return SampleMarginal(model, model.prior)


def _effort(integrand: Integrand, rows: int, allowance: _Allowance) -> Effort | None:
    """None if even a coarse grid is more than the allowance."""
    dimension, terms_a_node = integrand.dimension, max(rows, 1) if integrand.moving else 1
    coarse = 16**dimension if dimension <= MOST_GRID_DIMENSIONS else 2000 * dimension
    if coarse * terms_a_node > allowance.most_terms or dimension > MOST_DIMENSIONS:
        return None
    nodes = min(allowance.nodes, max(allowance.usual_terms // terms_a_node, 4 * coarse))
    return Effort(allowance.tolerance, nodes, allowance.looks_afar)


def _estimate(integrand: Integrand, columns: Columns, effort: Effort, power: float) -> Estimate:
    log, error = integrand.integrate(
        {name: column[:, None] for name, column in columns.items()}, effort, power
    )
    return Estimate(float(log[0]), np.nan if isnan(log[0]) else float(error[0]), integrand.dimension)


def differs(log: Array, other: Array, error: Array) -> Array:
    """By how many times what their errors and rounding explain two logs differ."""
    with np.errstate(invalid="ignore"):
        allowed = 10 * error + 1e-8 + 1e-13 * np.fmin(abs(log), abs(other))
        return np.where(log == other, 0.0, abs(log - other) / allowed)


def _compared(found: Estimate, reference: Estimate, method: str) -> Check:
    error = found.error + reference.error
    if not error <= LARGEST_ERROR:
        return Check(
            CheckStatus.INCONCLUSIVE, method, detail="the quadrature was too large, or did not converge"
        )
    if not differs(np.array(found.log), np.array(reference.log), np.array(error)) <= 1:
        detail = f"the log of the marginal is {reference.log:.10g}, and the formula gives {found.log:.10g}"
        return Check(CheckStatus.FAILED, method, points=1, detail=detail)
    gap = abs(found.log - reference.log) if isfinite(found.log) else 0.0
    return Check(CheckStatus.PASSED, method, points=1, digits=floor(-log10(max(gap, 1e-14))))
