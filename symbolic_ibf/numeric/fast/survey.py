"""A first look at each panel: where its mass lies, how far its values can be trusted, and its tails."""

from typing import NamedTuple

import numpy as np

from symbolic_ibf.numeric.fast.logs import Array, Integrand, Logs, Stake, epsilon, largest
from symbolic_ibf.numeric.fast.panels import Panels

_RUNGS = 25
_NEGLIGIBLE = 25.0
_UNRESOLVED_DROP = 20.0
_RISE_PER_DROP = 8
_CORE = 1.6


class Survey(NamedTuple):
    start: Array
    stop: Array
    """The range of u to integrate over; empty if the panel is negligible or has no finite integral."""
    beyond: Logs
    """What lies outside that range, as three parts for each panel, one kind after another."""
    level: Array
    """For each row, a first idea of the logarithm of the size to which its error is relative."""
    noisy: bool
    """Whether rounding errors are near the tolerance."""


def hidden_peak(left: Array, middle: Array, right: Array) -> Array:
    """How high a logarithm may rise beside the highest of three values."""
    # A zero on one side may be an underflow, but it may be a jump, which no halving resolves.
    drop = middle - np.where(
        np.minimum(left, right) > -np.inf, np.minimum(left, right), np.maximum(left, right)
    )
    unresolved = (middle >= np.maximum(left, right)) & (drop > _UNRESOLVED_DROP) & (middle > -np.inf)
    return np.where(unresolved, middle + _RISE_PER_DROP * drop, middle)


def is_roughly_known(mass: Array, error: Array) -> Array:
    return np.asarray(error < mass + 1e-3 * np.abs(mass) - 4)


def survey(function: Integrand, panels: Panels, tolerance: float, stake: Stake, *, steady: bool) -> Survey:
    first, last = panels.reach()
    # Off centre, to keep away from round numbers, where a formula may be singular.
    u = first[:, None] + (last - first)[:, None] * np.linspace(0, 1, _RUNGS) ** 1.013
    x, slope = panels.locate(u)
    found = function(panels.row, x, Stake.alone(x.size)._replace(rough=True, noisy=True)).times(slope)
    known = np.isfinite(found.mass) & is_roughly_known(found.mass, found.error)
    tops = np.where(known, found.mass, -np.inf).max(axis=1)
    levels = stake.level(largest(tops, panels.row, len(stake.group)))
    level = levels[panels.row, None]
    trusted = known | (np.maximum(found.mass, found.error) <= level - _NEGLIGIBLE)
    mass = np.where(trusted, found.mass, -np.inf)
    # One point without a value, as where x meets y in (x - y)/erf(x - y), does not end the range.
    lone = np.isnan(found.mass[:, 1:-1]) & trusted[:, :-2] & trusted[:, 2:]
    trusted[:, 1:-1] |= lone
    mass[:, 1:-1] = np.where(lone, np.maximum(mass[:, :-2], mass[:, 2:]), mass[:, 1:-1])
    low, high, stray = _trusted_run(mass, trusted, np.abs(u))

    rungs, each = np.arange(_RUNGS), np.arange(len(u))
    height = mass.copy()
    height[:, 1:-1] = hidden_peak(mass[:, :-2], mass[:, 1:-1], mass[:, 2:])
    alive = (height > level + np.log(tolerance) - 6) & (rungs >= low[:, None]) & (rungs <= high[:, None])
    start = np.maximum(alive.argmax(axis=1) - 1, low)
    stop = np.minimum(_RUNGS - alive[:, ::-1].argmax(axis=1), high)

    blur = epsilon(u) * np.abs(x) * np.cosh(u) / np.exp(slope)
    tails = []
    for end, inward in ((low, 1), (high, -1)):
        index = each[:, None], np.clip(end[:, None] + inward * np.arange(3), 0, _RUNGS - 1)
        tails.append(_tail(u[index], found.take(index), blur[index], steady))
    whole = _whole_panel(found, np.abs(u) < _CORE, high - low >= 2, stray)
    finite = whole.log == -np.inf
    tails = [Logs(tail.sign, *(np.where(finite, part, -np.inf) for part in tail[1:])) for tail in tails]
    wanted = alive.any(axis=1) & finite & (tails[0].log < np.inf) & (tails[1].log < np.inf)
    beyond = Logs(*map(np.concatenate, zip(*tails, whole, strict=True)))
    noisy = np.any(known & (found.error > level + np.log(tolerance / 16)))
    return Survey(
        u[each, start], np.where(wanted, u[each, stop], u[each, start]), beyond, levels, bool(noisy)
    )


def _trusted_run(mass: Array, trusted: Array, distance: Array) -> tuple[Array, Array, Array]:
    """The first and last rungs of the trusted run with the most mass, and the greatest mass outside it."""
    rungs = np.arange(_RUNGS)
    central = np.where(trusted, distance, np.inf).argmin(axis=1)
    best = np.where(mass.max(axis=1) > -np.inf, mass.argmax(axis=1), central)[:, None]
    low = np.where(~trusted & (rungs <= best), rungs + 1, 0).max(axis=1)
    high = np.where(~trusted & (rungs >= best), rungs - 1, _RUNGS - 1).min(axis=1)
    outside = (rungs < low[:, None]) | (rungs > high[:, None])
    return np.minimum(low, _RUNGS - 1), np.maximum(high, 0), np.where(outside, mass, -np.inf).max(axis=1)


def _whole_panel(found: Logs, core: Array, usable: Array, stray: Array) -> Logs:
    """Infinite if the integrand is so in the middle of the panel; nan if too little of it is known."""
    infinite = (found.log == np.inf) & core
    diverges = infinite.sum(axis=1) >= 0.9 * core.sum(axis=1)
    log = np.where(diverges, np.inf, np.where(usable, -np.inf, np.nan))
    sign = np.sign(np.where(infinite, found.sign, 0).sum(axis=1))
    return Logs(sign, log, stray, log)


def _tail(u: Array, found: Logs, blur: Array, steady: bool) -> Logs:
    """The integral beyond the first of three points, as that of an exponential in t through them.

    `blur` is the relative error of their distances from the end.
    """
    noise = np.exp(found.error - found.mass) + blur + epsilon(u) * np.abs(found.mass)
    height = found.mass - np.log(np.cosh(u))
    steps = np.abs(np.diff(np.sinh(u), axis=1))
    outer, inner = (-np.diff(height, axis=1) / steps).T
    doubt, inner_doubt = (500 * epsilon(u) + 4 * (noise[:, :-1] + noise[:, 1:]) / steps).T
    falling = outer < -doubt
    holding = (outer >= inner - 0.05 * np.abs(inner) - 1e-3) & (doubt < 1e-3 * (1 + np.abs(outer)))
    holding |= (np.abs(inner) <= inner_doubt) & (inner_doubt < 1e-4)  # flat for as long as it was clear
    holding &= (outer > doubt) | (blur[:, 0] < 1e-10)
    diverges = ~falling & holding & np.isfinite(inner) & (found.sign[:, 0] == found.sign[:, 1]) & steady
    mass = np.where(falling, height[:, 0] - np.log(-outer), np.where(diverges, np.inf, -np.inf))
    change = np.fmin((2 * np.abs(outer - inner) + doubt) / np.abs(outer), 100) + (not steady)
    rise = np.nan_to_num(np.maximum(height[:, 0] - height[:, 1], 0), posinf=0)
    error = np.where(falling, mass + np.log(change), height[:, 0] + _NEGLIGIBLE + _RISE_PER_DROP * rise)
    log = np.where(found.log[:, 0] > -np.inf, mass + found.log[:, 0] - found.mass[:, 0], -np.inf)
    return Logs(np.nan_to_num(found.sign[:, 0]), log, error, mass)
