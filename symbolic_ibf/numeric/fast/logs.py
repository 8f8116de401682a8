"""Arrays of numbers held as signs and logarithms, with their errors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Precision = Any
"""The type np.float64, or np.longdouble, which has three more digits on most machines."""


def epsilon(array: Array) -> float:
    return float(np.finfo(array.dtype).eps)


class Logs(NamedTuple):
    sign: Array
    log: Array
    """Of the absolute value: inf if divergent, nan if undefined or not found."""
    error: Array
    """The logarithm of an estimate of the absolute error."""
    mass: Array
    """The logarithm of the size before any cancellation, as of ∫|f|."""

    def map(self, function: Callable[[Array], Array]) -> "Logs":
        return Logs(*map(function, self))

    def take(self, index: Any) -> "Logs":
        return self.map(lambda part: part[index])

    def times(self, log_factor: Array) -> "Logs":
        return Logs(self.sign, self.log + log_factor, self.error + log_factor, self.mass + log_factor)

    @property
    def value(self) -> Array:
        return np.asarray(self.sign * np.exp(self.log))


class Stake(NamedTuple):
    """How much each of many integrals matters, when they are the values of an outer integrand."""

    group: Array
    """Those of one group are added up in the end."""
    weight: Array
    """The logarithm of the factor by which each is multiplied first."""
    floor: Array
    """The logarithm of a size to which its error may be relative, if it is smaller itself."""
    rough: bool = False
    """Whether a few digits of the logarithm will do, where that is huge."""
    noisy: bool = False
    """Whether rounding errors may matter, so that the integrand has to estimate them."""

    @classmethod
    def alone(cls, count: int) -> "Stake":
        return cls(np.arange(count), np.zeros(count), np.full(count, -np.inf))

    def take(self, index: Any) -> "Stake":
        return Stake(self.group[index], self.weight[index], self.floor[index], self.rough, self.noisy)

    def level(self, mass: Array) -> Array:
        """The size to which the error of each is relative."""
        known = np.where(np.isfinite(mass), mass, -np.inf)
        group = self.group - self.group.min()
        tops = largest(known + self.weight, group, group.max() + 1)
        return np.asarray(np.fmax(tops[group] - self.weight, self.floor))


Integrand = Callable[[Array, Array, Stake | None], Logs]
"""Takes row numbers (m,) and points (m, n). No stake is taken as a noisy one."""


def joined(parts: Sequence[Logs]) -> Logs:
    return Logs(*map(np.concatenate, zip(*parts, strict=True)))


def log_sum(a: Array, b: Array, sign: Array, *, roughly: bool = False) -> Array:
    """log|exp(a) + sign exp(b)|; `roughly`, with the slow functions in doubles whatever the precision."""
    top = np.maximum(a, b)
    gap = np.fmax(-np.abs(a - b), -np.inf)  # two zeros or two infinities leave the larger
    if roughly:
        gap, sign = np.asarray(gap, float), np.asarray(sign, float)
    rest = np.log1p(sign * np.exp(gap))
    if np.any(sign < 0):
        rest = np.where((sign < 0) & (gap > -1), np.log(-np.expm1(gap)), rest)
        rest = np.where((sign < 0) & (np.minimum(a, b) == np.inf), np.nan, rest)
    return np.asarray(top + rest)


def rough_mean(logs: Array, weights: Array) -> Array:
    """Of each row, in doubles, which are far faster than extended precision and enough for an error."""
    top = logs.max(axis=1)
    shares = np.exp((logs - _shift(top)[:, None]).astype(float))
    return np.asarray(top + np.log(shares @ weights.astype(float)))


def largest(values: Array, rows: Array, count: int) -> Array:
    top = np.full(count, -np.inf, values.dtype)
    np.maximum.at(top, rows, values)
    return top


def _shift(top: Array) -> Array:
    return np.where(np.isfinite(top), top, 0.0)


def _sums(values: Array, rows: Array, count: int) -> Array:
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, rows, values)
    return sums


def log_total(logs: Array, rows: Array, count: int) -> Array:
    shift = _shift(largest(logs, rows, count))
    return np.asarray(shift + np.log(_sums(np.exp(logs - shift[rows]), rows, count)))


def totals(parts: Logs, rows: Array, count: int) -> Logs:
    """The sum of the parts in each row."""
    shift = _shift(largest(parts.log, rows, count))
    value = _sums(parts.sign * np.exp(parts.log - shift[rows]), rows, count)
    mass = log_total(parts.mass, rows, count)
    rounding = mass + np.log(epsilon(mass) * (4 + np.abs(_shift(mass))))
    error = np.where(mass < np.inf, np.logaddexp(log_total(parts.error, rows, count), rounding), -np.inf)
    return Logs(np.sign(value), shift + np.log(np.abs(value)), error, mass)


class Tally:
    """Collects the parts of many totals."""

    def __init__(self, undefined: Array) -> None:
        self.count = len(undefined)
        self.mass = np.where(undefined, np.nan, -np.inf)
        self._parts = [Logs(np.zeros(self.count), self.mass, self.mass, self.mass)]
        self._rows = [np.arange(self.count)]

    def add(self, parts: Logs, rows: Array) -> None:
        self._parts.append(parts)
        self._rows.append(rows)
        self.mass = np.logaddexp(self.mass, log_total(parts.mass, rows, self.count))

    def totals(self) -> Logs:
        return totals(joined(self._parts), np.concatenate(self._rows), self.count)
