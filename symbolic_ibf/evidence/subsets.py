"""Sets of k rows out of n, a block at a time: all of them, or a seeded selection."""

from collections.abc import Iterator
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from symbolic_ibf.marginals.arrays import Indices

BLOCK_SIZE = 2**17  # so that a few arrays of this many doubles stay in the cache
_DRAWN_AT_ONCE = 2**16
_BLOCK_WIDTH = 2**10
_LISTED_AT_MOST = 2**13  # a set in a list costs several times as much as one in a product


class Block(NamedTuple):
    """Every set that joins a column of `left` to a column of `right`.

    Being a product, a block needs no index for each set, and work on one row is not repeated for each.
    """

    left: Indices
    right: Indices

    @classmethod
    def of(cls, sets: Indices) -> "Block":
        """The block whose sets are the columns given."""
        return cls(np.empty((0, 1), np.intp), sets)

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[1], self.right.shape[1]

    @property
    def members(self) -> list[Indices]:
        """For each place in a set, its row numbers, which broadcast to the block's shape."""
        return [*self.left[:, :, None], *self.right[:, None, :]]

    @property
    def sets(self) -> Indices:
        """One in each column."""
        return np.array([np.broadcast_to(rows, self.shape).ravel() for rows in self.members])


def all_subsets(n: int, k: int) -> Iterator[Block]:
    return _subsets_of(0, n, k)


def random_subsets(n: int, k: int, count: int, seed: int) -> Iterator[Block]:
    """Independent draws, each uniform over the sets."""
    generator = np.random.default_rng(seed)
    for done in range(0, count, _DRAWN_AT_ONCE):
        sets = np.empty((k, min(_DRAWN_AT_ONCE, count - done)), np.intp)
        for place, last in enumerate(range(n - k, n)):  # Floyd's algorithm, on many sets at once
            drawn = generator.integers(last + 1, size=sets.shape[1])
            sets[place] = np.where((sets[:place] == drawn).any(axis=0), last, drawn)
        yield Block.of(sets)


def _subsets_of(start: int, stop: int, k: int) -> Iterator[Block]:
    """A set lies in one half of the rows, or joins a set from each half."""
    if comb(stop - start, k) <= _LISTED_AT_MOST:
        if k <= stop - start:
            yield Block.of(start + _short_table(stop - start, k))
        return
    middle = (start + stop) // 2
    yield from _subsets_of(start, middle, k)
    yield from _subsets_of(middle, stop, k)
    for taken in range(max(1, k - (stop - middle)), min(k - 1, middle - start) + 1):
        yield from _tiles(start + _table(middle - start, taken), middle + _table(stop - middle, k - taken))


def _tiles(one: Indices, other: Indices) -> Iterator[Block]:
    left, right = sorted((one, other), key=lambda table: table.shape[1])
    width = min(right.shape[1], max(_BLOCK_WIDTH, BLOCK_SIZE // left.shape[1]))
    height = BLOCK_SIZE // width
    for top in range(0, left.shape[1], height):
        for first in range(0, right.shape[1], width):
            yield Block(left[:, top : top + height], right[:, first : first + width])


def _table(n: int, k: int) -> Indices:
    """The sets of k numbers below n, as columns."""
    table = np.empty((0, 1), np.intp)
    for place in range(k):
        least = table[-1] + 1 if place else np.zeros(1, np.intp)
        choices = n - (k - 1 - place) - least
        offsets = np.cumsum(choices) - choices
        following = np.arange(choices.sum()) + np.repeat(least - offsets, choices)
        table = np.vstack([np.repeat(table, choices, axis=1), following])
    return table


_short_table = lru_cache(maxsize=4)(_table)
