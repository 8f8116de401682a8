"""Adaptive Clenshaw-Curtis quadrature of many integrals at once, in logarithms.

A peak too narrow for the nodes still shows in the logarithm of the integrand. The interval with the highest
node then has the largest error, so halving it again and again finds the peak.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from symbolic_ibf.numeric.fast.logs import Array, Integrand, Logs, Stake, Tally, log_total, rough_mean
from symbolic_ibf.numeric.fast.panels import Panels
from symbolic_ibf.numeric.fast.survey import Survey, hidden_peak, is_roughly_known, survey

_DEGREE = 24
_FIRST_LENGTH = 2.6
_MOST_ROUNDS = 50
_MOST_INTERVALS = 300
_HUGE_LOG = 1e4
_DOMINANT = 60
_ALL_ERROR = 5
_HOPELESSLY_LOST = 4


@cache
def _chebyshev_rule(dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """The nodes on (0, 1), and a matrix that gives the integral and the last three coefficients."""
    orders = np.arange(_DEGREE + 1, dtype=dtype)
    angles = np.arccos(dtype.type(-1)) * orders / _DEGREE
    halved = np.where(orders % _DEGREE == 0, 0.5, 1.0)
    coefficients = np.cos(np.outer(angles, orders)) * np.outer(halved, halved) * 2 / _DEGREE
    weights = coefficients[:, ::2] @ (1 / (1 - orders[::2] ** 2))
    return (1 - np.cos(angles)) / 2, np.column_stack([weights, coefficients[:, -3:]])


class _Intervals(NamedTuple):
    panel: Array
    start: Array
    stop: Array

    def halves(self) -> "_Intervals":
        middle = (self.start + self.stop) / 2
        return _Intervals(np.tile(self.panel, 2), np.append(self.start, middle), np.append(middle, self.stop))


def integrate(
    function: Integrand, edges: Array, tolerance: float, stake: Stake, *, steady: bool = True
) -> Logs:
    """An integral for each row of `edges`, which holds its two limits and then any landmarks."""
    low, high = edges[:, :2].min(axis=1), edges[:, :2].max(axis=1)
    panels = Panels.between(low, high, edges[:, 2:])
    tally = Tally(undefined=np.isnan(low))
    if panels.row.size:
        seen = survey(function, panels, tolerance, stake, steady=steady)
        tally.add(seen.beyond, np.tile(panels.row, 3))
        stake = stake._replace(noisy=seen.noisy and not stake.rough)
        _refine(function, panels, seen, tolerance, stake, tally)
    found = tally.totals()
    return found._replace(sign=np.where(edges[:, 0] > edges[:, 1], -found.sign, found.sign))


def _first_intervals(start: Array, stop: Array) -> _Intervals:
    counts = np.ceil((stop - start) / _FIRST_LENGTH).astype(int)
    panel = np.repeat(np.arange(len(start)), counts)
    place = np.arange(len(panel)) - (np.cumsum(counts) - counts)[panel]
    length = (stop - start)[panel] / counts[panel]
    return _Intervals(panel, start[panel] + place * length, start[panel] + (place + 1) * length)


def _refine(
    function: Integrand, panels: Panels, seen: Survey, tolerance: float, stake: Stake, tally: Tally
) -> None:
    """Halve the intervals until they are good enough, and add them to the tally."""
    intervals, before = _first_intervals(seen.start, seen.stop), None
    level, used = seen.level - 2, np.zeros(tally.count)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        if not intervals.panel.size:
            return
        row = panels.row[intervals.panel]
        nodes, lost = _at_nodes(function, panels.take(intervals.panel), intervals, level[row], stake.noisy)
        found, own, beside_end = _apply_rule(nodes, lost, intervals.stop - intervals.start)
        mass = np.logaddexp(tally.mass, log_total(found.mass, row, tally.count))
        level = stake.level(mass)
        # An end that is about the highest point of its whole row may stand beside a peak.
        own = np.where(found.mass > mass[row] - _DOMINANT, np.maximum(own, beside_end), own)
        used += np.bincount(row, minlength=tally.count)
        again = (own > level[row] + np.log(tolerance / 4)) & (own > found.error) & np.isfinite(mass[row])
        again &= (used[row] < _MOST_INTERVALS) & (rounds_left > 0)
        # No halving brings back a band of values that rounding has spoilt.
        again &= (lost.sum(axis=1) < _HOPELESSLY_LOST) | (own > level[row] + np.log(tolerance) / 2)
        if before is not None:
            # Rounding noise stays in both halves, where a kink or a peak would be in one.
            stalled = (own > np.tile(before, 2) - 2) & (own < found.mass + np.log(np.sqrt(tolerance)))
            again &= ~np.tile(stalled.reshape(2, -1).all(axis=0), 2)
        if stake.rough:
            again &= ~((np.abs(mass[row]) > _HUGE_LOG) & is_roughly_known(mass[row], own + _ALL_ERROR))
        tally.add(found._replace(error=np.logaddexp(found.error, own)).take(~again), row[~again])
        intervals, before = _Intervals(*(part[again] for part in intervals)).halves(), own[again]


def _at_nodes(
    function: Integrand, panels: Panels, intervals: _Intervals, level: Array, noisy: bool
) -> tuple[Logs, Array]:
    """The integrand in u, with the mean error in each interval; and where it is lost, and put at 0."""
    nodes, matrix = _chebyshev_rule(intervals.start.dtype)
    x, slope = panels.locate(intervals.start[:, None] + (intervals.stop - intervals.start)[:, None] * nodes)
    stake = Stake(np.repeat(panels.row, len(nodes)), slope.ravel(), (level[:, None] - slope).ravel())
    found = function(panels.row, x, stake._replace(noisy=noisy))
    mass, sign, mean_error = found.mass + slope, found.sign, np.full(len(x), -np.inf)
    log = mass if found.log is found.mass else found.log + slope
    lost = ~(mass < np.inf)
    if any(found.error.strides):  # otherwise it is one number, -inf
        error = found.error + slope
        lost |= ~(error <= np.maximum(mass + _ALL_ERROR, level[:, None] - _DOMINANT / 2))
        mean_error = rough_mean(np.where(lost, -np.inf, error), matrix[:, 0])
    if lost.any():
        mass, log, sign = np.where(lost, -np.inf, mass), np.where(lost, -np.inf, log), np.where(lost, 0, sign)
    return Logs(sign, log, mean_error, mass), lost


def _apply_rule(nodes: Logs, lost: Array, length: Array) -> tuple[Logs, Array, Array]:
    """The integrals, with the errors that their integrands bring; the errors of the rule itself; and the
    mass that a peak between an end and the next node could have.
    """
    sign, log, error, mass = nodes
    _, matrix = _chebyshev_rule(length.dtype)
    each, highest = np.arange(len(mass)), mass.argmax(axis=1)
    top = mass[each, highest]
    shift = np.where(top > -np.inf, top, 0)
    sizes = np.exp(mass - shift[:, None])
    sums = (sign * (sizes if log is mass else np.exp(log - shift[:, None]))) @ matrix
    shift += np.log(length)
    own = shift + np.log(np.abs(sums[:, 1:]).sum(axis=1) / 2)

    left, right = mass[each, np.abs(highest - 1)], mass[each, _DEGREE - np.abs(_DEGREE - highest - 1)]
    height, holed = hidden_peak(left, top, right), lost.any(axis=1)
    hidden = np.where((height > top) | holed, height + np.log(length), -np.inf)
    own = np.where((highest % _DEGREE > 0) | holed, np.maximum(own, hidden), own)

    shift[lost.all(axis=1)] = np.nan
    value, size = shift + np.log(np.abs(sums[:, 0])), shift + np.log(sizes @ matrix[:, 0])
    return Logs(np.sign(sums[:, 0]), value, error + np.log(length), size), own, hidden
