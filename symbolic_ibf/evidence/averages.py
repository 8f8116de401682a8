"""The mean, geometric mean and median of B01 over training samples, with their errors, in flat memory."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb, exp, inf, log, sqrt
from typing import NamedTuple

import numpy as np

from symbolic_ibf.evidence.ranks import CAPACITY, Window
from symbolic_ibf.evidence.subsets import Block, all_subsets, random_subsets
from symbolic_ibf.marginals.arrays import Array

_log = logging.getLogger(__name__)

LogMarginals = Callable[[Block], tuple[Array, Array]]
"""log m0 and log m1 of each set of rows: infinite if it is no training sample, nan if that is not known."""

PlainFactors = Callable[[Block], Array]
"""B01 itself, which saves a logarithm and an exponential wherever it is of a moderate size."""

_MODERATE = 1e100
_PILOT_SIZE = 2**17
_BINS = 60
_MOST_UNDECIDED = 0.02
_TIE = 1e-6

_Kept = list[tuple[Block, Array]]
"""log B01 of every set or, if those are too many to keep, of a random pilot."""


@dataclass(frozen=True)
class Budget:
    """All training samples are taken if there are at most `most`, and otherwise `draws` at random."""

    most: int
    draws: int
    seed: int = 0


@dataclass(frozen=True)
class Correction:
    """An average of B01, and its errors, on the scale of logarithms."""

    log: float
    standard_error: float | None = None
    monte_carlo_error: float | None = None


@dataclass(frozen=True)
class Histogram:
    edges: tuple[float, ...]
    shares: tuple[float, ...]


@dataclass(frozen=True)
class TrainingAverages:
    size: int
    total: int
    examined: int
    left_out: int
    """Those with an infinite or zero marginal."""
    undecided: int
    """Those with a marginal that could not be computed."""
    seed: int | None
    """That of the selection; None if all were examined."""
    corrections: dict[str, Correction]
    """By the name of the average; empty if no sample could be used."""
    largest_share: float = 0.0
    """The part of the sum of B01 that comes from one training sample."""
    spread: Histogram | None = None
    """Of log B01; from a random part of the samples if they are very many."""

    @property
    def used(self) -> int:
        return self.examined - self.left_out - self.undecided

    @property
    def is_selection(self) -> bool:
        return self.seed is not None

    @property
    def log_total(self) -> float:
        return log(self.total)

    @property
    def is_reliable(self) -> bool:
        """Whether too few samples are undecided to have biased the averages much."""
        return self.undecided <= _MOST_UNDECIDED * self.used


class _LogFactors(NamedTuple):
    values: Array
    """log B01, with nan for the sets that cannot be used."""
    unusable: int = 0
    undecided: int = 0
    """Of those unusable."""
    plain: Array | None = None
    """B01, if it is at hand."""
    least: float = -inf
    greatest: float = inf
    """Of the values, where that came with `plain`."""


def average_over_subsets(
    marginals: LogMarginals, n: int, k: int, budget: Budget, plain: PlainFactors | None = None
) -> TrainingAverages:
    total = comb(n, k)
    is_selection = total > budget.most
    examined, seed = (budget.draws, budget.seed) if is_selection else (total, None)

    def blocks() -> Iterator[Block]:
        return random_subsets(n, k, examined, budget.seed) if is_selection else all_subsets(n, k)

    has_pilot = examined > CAPACITY
    drawn = random_subsets(n, k, _PILOT_SIZE * has_pilot, budget.seed + 1)
    kept = [(block, _log_factors(marginals, plain, block).values) for block in drawn]
    ordered = _ordered(kept)
    window, tally = Window.around(ordered, 0.5, 0.5), _Tally(n, k, is_selection)
    done = 0
    for block in blocks():
        factors = _log_factors(marginals, plain, block)
        window.add(factors.values, factors.least, factors.greatest)
        if not has_pilot:
            kept.append((block, factors.values.copy()))
        tally.add(block, factors)
        done += factors.values.size
        _log.info("averaging over %d training samples: %d%%", examined, 100 * done // examined)
    counts = k, total, examined, tally.unusable - tally.undecided, tally.undecided, seed
    if not tally.used:
        return TrainingAverages(*counts, corrections={})

    ordered = ordered if has_pilot else _ordered(kept)
    spread = _histogram(ordered if ordered.size else np.sort(window.kept))
    ranks = _median_ranks(tally.used, is_selection)
    while isinstance(found := window.select(ranks), Window):
        window = found
        for block in blocks():
            window.add(_log_factors(marginals, plain, block).values)
    median = Correction(
        float(np.logaddexp(found[0], found[1])) - log(2),
        _error_of_median(kept, ordered, n, k, is_drawn=is_selection or has_pilot),
        monte_carlo_error=(found[3] - found[2]) / 2 if is_selection else None,
    )
    corrections = {"arithmetic": tally.arithmetic(k), "geometric": tally.geometric(k), "median": median}
    return TrainingAverages(*counts, corrections, 1 / tally.factors.total, spread)


def _log_factors(marginals: LogMarginals, plain: PlainFactors | None, block: Block) -> _LogFactors:
    if plain is not None:
        factors = np.broadcast_to(plain(block), block.shape)
        least, greatest = factors.min(), factors.max()
        if least > 1 / _MODERATE and greatest < _MODERATE:
            return _LogFactors(np.log(factors), 0, 0, factors, *np.log([least, greatest]).tolist())
    log_m0, log_m1 = marginals(block)
    with np.errstate(invalid="ignore"):
        values = np.subtract(log_m0, log_m1, out=np.empty(block.shape))
    finite = np.isfinite(values)
    unusable = values.size - int(np.count_nonzero(finite))
    if not unusable:
        return _LogFactors(values)
    values[~finite] = np.nan
    infinite = np.broadcast_to(np.isinf(log_m0) | np.isinf(log_m1), block.shape)
    return _LogFactors(values, unusable, unusable - int(np.count_nonzero(infinite)))


def _ordered(kept: _Kept) -> Array:
    values = np.sort(np.concatenate([np.empty(0), *(values.ravel() for _, values in kept)]))
    return values[: np.searchsorted(values, np.nan)]


def _error_of_median(kept: _Kept, ordered: Array, n: int, k: int, *, is_drawn: bool) -> float | None:
    """That of the share of the samples below the median, a U-statistic, over their density there.

    None where many samples tie at the median, as with counts, since they then have no density.
    """
    if not ordered.size:
        return None
    middle, counts, below = ordered[ordered.size // 2], _Sums(n), _Sums(n, with_squares=is_drawn)
    for block, values in kept:
        counts.add(block, 1.0 - np.isnan(values))
        below.add(block, 1.0 * (values < middle))
    error = _errors(below, counts, k)[0]
    tied = np.diff(np.searchsorted(ordered, middle + _TIE * np.array([-1, 1])))[0] - 1
    if not error or tied > error * ordered.size:
        return None
    reach = min(max(2 * error, ordered.size ** (-1 / 3)), 0.4)
    low, high = (ordered[round(share * (ordered.size - 1))] for share in (0.5 - reach, 0.5 + reach))
    return error * float(high - low) / (2 * reach)


def _median_ranks(count: int, is_selection: bool) -> list[int]:
    """The two middle ranks and, for a selection, those one standard error to either side."""
    middle = [(count - 1) // 2, count // 2]
    reach = round(sqrt(count) / 2)
    return [*middle, max(middle[0] - reach, 0), min(middle[1] + reach, count - 1)] if is_selection else middle


def _histogram(values: Array) -> Histogram:
    """Of sorted values."""
    low, high = values[[round(share * (values.size - 1)) for share in (0.0005, 0.9995)]]
    if high - low < 1e-9 * (1 + abs(low)):
        low, high = low - 0.5, high + 0.5
    counts, edges = np.histogram(values, min(_BINS, 5 + 2 * int(sqrt(values.size))), (low, high))
    return Histogram(tuple(edges.tolist()), tuple((counts / values.size).tolist()))


class _Sums:
    """The sum of a quantity over all sets, and for each row over the sets that hold it."""

    def __init__(self, n: int, with_squares: bool = False) -> None:
        self.total = 0.0
        self.squares = 0.0 if with_squares else None
        self.by_row = np.zeros(n)

    def add(self, block: Block, values: Array, scale: float = 1.0) -> None:
        across, down = scale * np.einsum("ij->i", values), scale * values.sum(axis=0)
        if self.squares is not None:
            self.squares += scale**2 * float(np.einsum("ij,ij", values, values))
        self.total += float(across.sum())
        for rows in block.left:
            np.add.at(self.by_row, rows, across)
        for rows in block.right:
            np.add.at(self.by_row, rows, down)

    def rescale(self, factor: float) -> None:
        self.total *= factor
        self.by_row *= factor
        if self.squares is not None:
            self.squares *= factor**2


class _Tally:
    def __init__(self, n: int, k: int, is_selection: bool) -> None:
        self._is_selection = is_selection
        self.unusable = self.undecided = 0
        self.largest = -inf
        self.counts = _Sums(n)
        if not is_selection:  # all the sets are counted at once, and the unusable ones taken away later
            self.counts.total, self.counts.by_row[:] = comb(n, k), comb(n, k) * k / n
        self.logs = _Sums(n, is_selection)
        self.factors = _Sums(n, is_selection)
        """Of B01 over the largest B01 so far, which cannot overflow."""

    @property
    def used(self) -> int:
        return round(self.counts.total)

    def add(self, block: Block, factors: _LogFactors) -> None:
        """The logs are overwritten."""
        values, unusable, undecided, plain, _, greatest = factors
        self.unusable += unusable
        self.undecided += undecided
        if self._is_selection:
            self.counts.add(block, np.ones(block.shape))
        if unusable:
            missing = np.isnan(values)
            self.counts.add(block, -1.0 * missing)
        if unusable == values.size:
            return
        largest = greatest if plain is not None else float(np.fmax.reduce(values, axis=None))
        if largest > self.largest:
            self.factors.rescale(exp(self.largest - largest))
            self.largest = largest
        if unusable:
            values[missing] = 0.0
        self.logs.add(block, values)
        if plain is not None:
            self.factors.add(block, plain, exp(-self.largest))
            return
        values -= self.largest
        if unusable:
            values[missing] = -inf
        self.factors.add(block, np.exp(values, out=values))

    def arithmetic(self, k: int) -> Correction:
        mean = self.factors.total / self.used
        errors = [None if error is None else error / mean for error in _errors(self.factors, self.counts, k)]
        return Correction(self.largest + log(mean), *errors)

    def geometric(self, k: int) -> Correction:
        return Correction(self.logs.total / self.used, *_errors(self.logs, self.counts, k))


def _errors(sums: _Sums, counts: _Sums, k: int) -> tuple[float | None, float | None]:
    """The jackknife's standard error of the U-statistic, and the Monte Carlo error of a selection."""
    used = round(counts.total)
    mean, n = sums.total / used, sums.by_row.size
    noise = None if sums.squares is None else max(sums.squares / used - mean**2, 0) / used
    monte_carlo = None if noise is None else sqrt(noise)
    without_row = used - counts.by_row
    if not without_row.all():
        return None, monte_carlo
    shifts = (sums.by_row - mean * counts.by_row) / without_row
    # Each draw enters k rows' sums, so the jackknife holds the Monte Carlo variance k times over.
    variance = (n - 1) * float(shifts.var()) - k * (noise or 0.0) * (n - 1) / max(n - k, 1)
    return (None if noise and variance <= 0 else sqrt(variance)), monte_carlo
