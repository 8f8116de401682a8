from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from symbolic_ibf.evidence import subsets


def listed(blocks):
    sets = []
    for block in blocks:
        members = [np.broadcast_to(rows, block.shape).ravel() for rows in block.members]
        sets += [tuple(sorted(rows)) for rows in zip(*members, strict=True)] if members else [()]
    return sets


@pytest.mark.parametrize(("n", "k"), [(5, 0), (90, 1), (41, 2), (17, 3), (13, 4), (13, 11), (7, 7), (3, 4)])
def test_every_set_comes_once_in_blocks_of_bounded_size(monkeypatch, n, k):
    monkeypatch.setattr(subsets, "BLOCK_SIZE", 24)
    monkeypatch.setattr(subsets, "_BLOCK_WIDTH", 5)
    monkeypatch.setattr(subsets, "_LISTED_AT_MOST", 12)
    blocks = list(subsets.all_subsets(n, k))
    assert sorted(listed(blocks)) == list(combinations(range(n), k))
    assert all(np.prod(block.shape) <= 24 for block in blocks)


def test_a_selection_is_uniform_over_the_sets_and_repeats_with_its_seed():
    drawn = listed(subsets.random_subsets(6, 3, 20_000, seed=4))
    counts = Counter(drawn)
    assert set(counts) == set(combinations(range(6), 3))
    assert max(abs(count - 1000) for count in counts.values()) < 130
    assert drawn == listed(subsets.random_subsets(6, 3, 20_000, seed=4))
    assert drawn != listed(subsets.random_subsets(6, 3, 20_000, seed=5))
