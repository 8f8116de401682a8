"""The marginals of training samples, each by the fastest route that proves accurate on the data."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import comb
from typing import NamedTuple

import mpmath
import numpy as np
from sympy import Expr, Rational, Symbol

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.evidence.averages import Budget, PlainFactors, TrainingAverages, average_over_subsets
from symbolic_ibf.evidence.formulas import Formulas
from symbolic_ibf.evidence.subsets import Block, random_subsets
from symbolic_ibf.marginals import SampleMarginal
from symbolic_ibf.marginals.arrays import Array, Columns, Indices
from symbolic_ibf.marginals.cubature import Effort, Integrals
from symbolic_ibf.marginals.integrand import Integrand
from symbolic_ibf.marginals.sample import differs
from symbolic_ibf.marginals.solving import is_slow
from symbolic_ibf.numeric import evaluate, vectorise, vectorise_log
from symbolic_ibf.tables import Table

_log = logging.getLogger(__name__)

MOST_SAMPLES = (100_000_000, 50_000, 10_000, 2_000, 200)
"""By the dimension of the quadrature that each needs; the last serves for all higher ones."""
MOST_DRAWS = 10_000_000

_SAMPLES_AT_ONCE = 2**13
_RANDOM_PROBES = 6
_MANY = 10**6


class Accuracy(NamedTuple):
    effort: Effort
    largest_error: float
    """In the log of a marginal. A sample with more is undecided."""


FINE = Accuracy(Effort(1e-7, 400_000), 1e-3)
ROUGH = Accuracy(Effort(1e-3, 50_000), 0.05)
"""Enough for a figure."""


@dataclass(frozen=True)
class Route:
    """A way to the log marginal of every set of rows in a block."""

    logs: Callable[[Block], Array]
    dimension: int = 0


@dataclass(frozen=True)
class TrainingSamples:
    """The sets of `size` rows of a table, and both models' marginals on them."""

    n: int
    size: int
    routes: tuple[Route, ...]
    plain: PlainFactors | None = None

    @property
    def dimension(self) -> int:
        return max(route.dimension for route in self.routes)

    def budget(self, most: int | None = None, seed: int = 0) -> Budget:
        most = most or MOST_SAMPLES[min(self.dimension, len(MOST_SAMPLES) - 1)]
        return Budget(most, min(most, 4 * MOST_DRAWS // max(self.size, 2) ** 2), seed)

    def averages(self, budget: Budget) -> TrainingAverages:
        return average_over_subsets(self.logs, self.n, self.size, budget, self.plain)

    def logs(self, block: Block) -> tuple[Array, Array]:
        """A set that the cheaper marginal rules out is spared the other's quadrature."""
        first, second = self.routes
        if not self.dimension:
            return first.logs(block), second.logs(block)
        cheap, costly = sorted(self.routes, key=lambda route: route.dimension)
        known = np.broadcast_to(cheap.logs(block), block.shape)
        other, is_open = known.copy(), ~np.isinf(known)
        if is_open.any():
            other[is_open] = costly.logs(Block.of(block.sets[:, is_open.ravel()])).ravel()
        return (known, other) if cheap is first else (other, known)


def training_samples(
    formulas: Formulas, table: Table, size: int, accuracy: Accuracy = FINE
) -> TrainingSamples:
    _log.info("checking the marginals of training samples")
    are_many = comb(table.n, size) > _MANY
    if are_many and comb(table.n, size) <= MOST_SAMPLES[0]:
        # Neighbouring sets then have like factors, so most blocks lie to one side of the median.
        table = table.take(np.argsort(table.observed, kind="stable"))
    first, second = routes = tuple(_route(formulas, m, table, size, accuracy) for m in formulas.marginals)
    is_worth_it = are_many and not (first.dimension or second.dimension)
    return TrainingSamples(
        table.n, size, routes, _plain_factors(formulas, table, size, first, second) if is_worth_it else None
    )


def _plain_factors(
    formulas: Formulas, table: Table, size: int, first: Route, second: Route
) -> PlainFactors | None:
    """The formula for B01, unless the data have ties: there two infinite marginals can cancel in it."""
    derived = formulas.closed_form("B01", size)
    if derived is None or np.unique(table.observed).size < table.n:
        return None
    factors, probes = _on_blocks(vectorise(*derived, careful=False), table), _probes(table.observed, size)
    with np.errstate(all="ignore"):
        reference = np.broadcast_to(first.logs(probes) - second.logs(probes), probes.shape)[0]
        agrees = _agrees(
            Route(lambda block: np.log(factors(block))), probes, reference, _allowed(probes, table)
        )
    return factors if agrees else None


def _on_blocks(function: Callable[..., Array], table: Table) -> Callable[[Block], Array]:
    return lambda block: function(*(table.observed[rows] for rows in block.members))


def _allowed(probes: Block, table: Table) -> Array:
    """The more rows, the nearer the nearest tie, which no formula resolves, and the less it counts."""
    errors = np.zeros(probes.shape[1])
    errors[0] = min(1e-12 * table.n**2, 1e-4)
    return errors


def least_size(formulas: Formulas, table: Table) -> tuple[int, float]:
    """The fewest rows of these data known to give both models finite marginals, as all the rows must.

    With it, the share of the sets of one row fewer that are undecided.
    """
    if all(np.isfinite(marginal.log_prior_mass.log) for marginal in formulas.marginals):
        return 0, 0.0
    routes = tuple(
        _through(marginal.solved, marginal.columns(table), FINE) for marginal in formulas.marginals
    )

    def suffice(rows: Indices) -> bool:
        return bool(
            np.isfinite(TrainingSamples(table.n, rows.size, routes).logs(Block.of(rows[:, None]))).all()
        )

    # Random sets could miss a rare group, so first drop rows from the whole for as long as that works.
    rows = np.arange(table.n)
    run = rows.size
    while run > 1:
        run, start = (run + 1) // 2, 0
        while start < rows.size:
            rest = np.delete(rows, np.s_[start : start + run])
            if rest.size and suffice(rest):
                rows = rest
            else:
                start += run
    size = rows.size
    while size > 1:
        smaller = TrainingSamples(table.n, size - 1, routes)
        found = smaller.averages(smaller.budget(min(smaller.budget().most // 20, 5000)))
        if not found.used:
            return size, found.undecided / found.examined
        size -= 1
    return size, 0.0


def _route(
    formulas: Formulas, marginal: SampleMarginal, table: Table, size: int, accuracy: Accuracy
) -> Route:
    """In doubles a right formula can still cancel or underflow on particular data, so each is tried first."""
    if size == 0:
        return Route(lambda block: np.array(marginal.log_prior_mass.log))
    columns, probes = marginal.columns(table), _probes(table.observed, size)
    if derived := formulas.closed_form(marginal.model.name.lower(), size):
        route = Route(_on_blocks(vectorise_log(*derived, careful=False), table))
        exact = np.array([_exact_log(*derived, sample) for sample in table.observed[probes.right.T]])
        if _agrees(route, probes, exact, _allowed(probes, table)):
            return route
    if marginal.solved.pieces != marginal.reduced.pieces and not is_slow(marginal.expression):
        route = _through(marginal.solved, columns, FINE)
        log, error = _integrals(marginal.reduced, columns, probes, FINE.effort)
        # Where both routes need quadrature, the one with fewer dimensions is the better judge of divergence.
        is_sure = (error <= 10 * FINE.effort.tolerance) & (np.isfinite(log) | (route.dimension == 0))
        if _agrees(route, probes, np.where(is_sure, log, np.nan), error + marginal.reduced.doubt):
            return _through(marginal.solved, columns, accuracy)
    return _through(marginal.reduced, columns, accuracy)


def _exact_log(formula: Expr, symbols: Sequence[Symbol], sample: Array) -> float:
    try:
        value = evaluate(formula, {s: Rational(x) for s, x in zip(symbols, sample.tolist(), strict=True)}, 12)
    except NumericalError:
        return np.nan
    return float(mpmath.log(value)) if value >= 0 else np.nan


def _agrees(route: Route, probes: Block, reference: Array, error: Array) -> bool:
    """Wherever the reference is not nan."""
    logs = np.broadcast_to(route.logs(probes), probes.shape)[0]
    return bool((differs(logs, reference, error) <= 1)[~np.isnan(reference)].all())


def _probes(observed: Array, size: int) -> Block:
    """The sets on which a formula is likeliest to fail (nearly tied, tied, extreme), and a few more."""
    order = np.argsort(observed, kind="stable")
    ordered = observed[order]
    ranges = ordered[size - 1 :] - ordered[: observed.size - size + 1]
    nearest, tied = int(np.where(ranges > 0, ranges, np.inf).argmin()), int(ranges.argmin())
    firsts = dict.fromkeys([nearest, tied, 0, ranges.size - 1])
    sets = [order[first : first + size] for first in firsts] + [np.roll(order, 1)[:size]]
    drawn = next(random_subsets(observed.size, size, _RANDOM_PROBES, seed=0))
    return Block.of(np.column_stack([*sets, drawn.right]))


def _through(integrand: Integrand, columns: Columns, accuracy: Accuracy) -> Route:
    return Route(partial(_logs, integrand, columns, accuracy), integrand.dimension)


def _logs(integrand: Integrand, columns: Columns, accuracy: Accuracy, block: Block) -> Array:
    log, error = _integrals(integrand, columns, block, accuracy.effort)
    return np.where(error <= accuracy.largest_error, log, np.nan).reshape(block.shape)


def _integrals(integrand: Integrand, columns: Columns, block: Block, effort: Effort) -> Integrals:
    sets = block.sets
    portions = (
        sets[:, first : first + _SAMPLES_AT_ONCE] for first in range(0, sets.shape[1], _SAMPLES_AT_ONCE)
    )
    parts = [
        integrand.integrate({s: column[rows] for s, column in columns.items()}, effort) for rows in portions
    ]
    return Integrals(*np.concatenate(parts, axis=1))
