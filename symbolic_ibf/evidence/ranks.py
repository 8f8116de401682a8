"""Exact order statistics of a stream that is too long to keep.

A random sample says between which two values the wanted ranks lie. One pass then counts what falls below
and keeps only what falls between. If that misses, or is too much to keep, the pass says where to look next.
"""

from collections.abc import Sequence
from math import ceil, floor, inf, sqrt

import numpy as np

from symbolic_ibf.marginals.arrays import Array

CAPACITY = 2**21
_MARGIN = 2.25  # times the root of a sample's size: 4.5 standard errors of a rank in it


class Window:
    """What one pass learns of the values from `low` to `high`. It passes over nan."""

    def __init__(self, low: float = -inf, high: float = inf) -> None:
        self.low, self.high = low, high
        self._below = self._at_low = self._between = self._at_high = 0
        self._kept: list[Array] = []
        self._kept_count = 0
        self._kept_share = 1.0
        self._generator = np.random.default_rng(0)

    @classmethod
    def around(
        cls, ordered: Array, first: float, last: float, low: float = -inf, high: float = inf
    ) -> "Window":
        """The window that very likely holds two quantiles of what a sorted sample was drawn from."""
        margin = _MARGIN * sqrt(ordered.size)
        below, above = floor(first * ordered.size - margin), ceil(last * ordered.size + margin)
        return cls(ordered[below] if below > 0 else low, ordered[above] if above < ordered.size else high)

    @property
    def kept(self) -> Array:
        """The values strictly inside, or a random part of them if they are too many."""
        return np.concatenate([np.empty(0), *self._kept])

    def add(self, values: Array, least: float = -inf, greatest: float = inf) -> None:
        """Bounds, if the values hold no nan, can save looking at them."""
        if greatest < self.low or least > self.high:
            self._below += values.size if greatest < self.low else 0
            return
        below = values < self.low
        self._below += int(np.count_nonzero(below))
        inside = values[below ^ (values <= self.high)]
        # Values on the edges are only counted, so that heavy ties cannot fill the memory.
        above_low = inside[inside > self.low]
        between = above_low[above_low < self.high]
        self._at_low += inside.size - above_low.size
        self._at_high += above_low.size - between.size
        self._between += between.size
        self._keep(between)

    def select(self, ranks: Sequence[int]) -> "list[float] | Window":
        """The values at these neighbouring ranks, counted from 0, or else the window for another pass."""
        places = [rank - self._below - self._at_low for rank in ranks]
        missed_low, missed_high = min(places) < -self._at_low, max(places) >= self._between + self._at_high
        if missed_low or missed_high:
            return Window(-inf if missed_low else self.low, inf if missed_high else self.high)
        inner = [place for place in places if 0 <= place < self._between]
        ordered = np.sort(self.kept)
        if inner and self._kept_share < 1:
            first, last = min(places) / self._between, max(places) / self._between
            return Window.around(ordered, first, last, self.low, self.high)
        return [float(ordered[p] if p in inner else self.low if p < 0 else self.high) for p in places]

    def _keep(self, values: Array) -> None:
        if self._kept_share < 1:
            values = self._thinned(values, self._kept_share)
        self._kept.append(values)
        self._kept_count += values.size
        if self._kept_count > CAPACITY:
            self._kept = [self._thinned(self.kept, 0.5)]
            self._kept_count = self._kept[0].size
            self._kept_share /= 2

    def _thinned(self, values: Array, share: float) -> Array:
        return values[self._generator.random(values.size) < share]
