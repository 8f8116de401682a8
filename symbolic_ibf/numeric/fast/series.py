"""Many sums at once: the terms near the ends of a range, and an integral for the rest.

See `precise.series` for why the two parts add up.
"""

import math

import numpy as np

from symbolic_ibf.numeric.fast.logs import Array, Integrand, Logs, Stake, Tally
from symbolic_ibf.numeric.fast.quadrature import integrate
from symbolic_ibf.numeric.fast.special import log_phi

_SPAN = 36
_STEP_START, _STEP_MIDDLE, _STEP_WIDTH = 12, 24, 1.4
_OSCILLATING_SPAN = 2048
_KEPT = np.array([math.erfc((i - _STEP_MIDDLE) / _STEP_WIDTH / math.sqrt(2)) / 2 for i in range(_SPAN)])


def add_up(term: Integrand, edges: Array, tolerance: float, stake: Stake, *, steady: bool = True) -> Logs:
    """A sum for each row of `edges`, which holds its two limits and then any landmarks."""
    row, first, last = _ranges(edges)
    tally = Tally(undefined=np.isnan(edges[:, 0]) | np.isnan(edges[:, 1]))
    span = _SPAN if steady else _OSCILLATING_SPAN
    lengths = last - first + 1
    long = lengths > 2 * span
    for end, side, number in (
        (first, 1, np.minimum(lengths, span)),
        (last, -1, np.minimum(lengths - span, span)),
    ):
        chosen = np.flatnonzero(np.isfinite(end) & (number > 0))
        if chosen.size:
            terms = _terms(term, row[chosen], end[chosen], side, number[chosen], long[chosen], steady)
            tally.add(terms.map(np.ravel), np.repeat(row[chosen], terms.log.shape[1]))
    if steady and long.any():
        middle = stake._replace(floor=stake.level(tally.mass)).take(row[long])
        tally.add(_middle(term, row[long], first[long], last[long], tolerance, middle), row[long])
    return tally.totals()


def _ranges(edges: Array) -> tuple[Array, Array, Array]:
    """The row, first index and last index of each range between landmarks."""
    first, after = np.ceil(edges[:, :1]), np.floor(edges[:, 1:2]) + 1
    cuts = np.column_stack([np.ceil(edges[:, 2:]), np.where(np.isinf(first), 0, first)])
    cuts = np.sort(np.where((cuts > first) & (cuts < after), cuts, first), axis=1)
    starts = np.column_stack([first, cuts, after])
    row, column = np.nonzero(starts[:, :-1] < starts[:, 1:])
    return row, starts[row, column], starts[row, column + 1] - 1


def _terms(
    term: Integrand, row: Array, end: Array, side: int, number: Array, long: Array, steady: bool
) -> Logs:
    steps = np.arange(number.max())
    found = term(row, end[:, None] + side * np.minimum(steps, number[:, None] - 1), None)
    wanted = steps < number[:, None]
    found = Logs(found.sign, *(np.where(wanted, part, -np.inf) for part in found[1:]))
    if steady:
        return found.times(np.where(long[:, None], np.log(_KEPT[: len(steps)]), 0))
    # The rest of an oscillating series is left out, so it must have died away.
    late = long[:, None] & (steps > _OSCILLATING_SPAN // 2)
    return found._replace(error=np.where(late, np.logaddexp(found.error, found.mass), found.error))


def _middle(term: Integrand, row: Array, first: Array, last: Array, tolerance: float, stake: Stake) -> Logs:
    def faded(ranges: Array, x: Array, within: Stake | None) -> Logs:
        distance = np.minimum(x - first[ranges, None], last[ranges, None] - x)
        share = log_phi((distance - _STEP_MIDDLE) / _STEP_WIDTH)
        if within is not None:
            within = within._replace(weight=within.weight + share.ravel(), floor=within.floor - share.ravel())
        return term(row[ranges], x, within).times(share)

    return integrate(faded, np.column_stack([first + _STEP_START, last - _STEP_START]), tolerance, stake)
