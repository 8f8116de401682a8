"""Logs of integrals over all of R^d, many at once, on grids that are centred on each integrand's peak.

The trapezoid rule converges geometrically for a smooth integrand, and a sinh stretch of each axis lets it
reach heavy tails. Beyond a few dimensions, importance sampling on Sobol' points takes over.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symbolic_ibf.marginals.arrays import Array, Indices, log_sum
from symbolic_ibf.marginals.coordinates import LEVEL
from symbolic_ibf.marginals.faces import NEGLIGIBLE, SPACING, Faces, Sloped, sections_at_faces
from symbolic_ibf.marginals.peaks import LogIntegrand, Peaks, State, climb

MOST_GRID_DIMENSIONS = 4
_STRETCH = 2.0
_FIRST_REACH, _LAST_REACH = 4, 70  # the last is 10^15 widths from the peak
_ENDLESS = 1e-2  # a face that still holds this share of the mass out there shows divergence
_DEEPEST_PLATEAU, _LEAST_WIDENING = 25, 15  # both in logs
_AFAR = 30
_FAR_OUT = 25  # so that a coordinate which is a logarithm counts too
_LARGEST_TERM = 1e13  # rounding then changes the log by 0.002
_GROUP = 16  # integrands that share one grid, in one or two dimensions
_FACES_A_GRID = 200  # so many close looks at a face cost as much as the finest grid
_CHUNK = 2**14
_COARSE_STEPS, _MOST_COSTLY_NODES, _LEAST_SHARE = (1.0, 0.7), 300, 1e-6
_REPLICATES, _TAIL_DEGREES = 8, 6


@dataclass(frozen=True)
class Effort:
    """Refinement stops at this error in the log, or before a grid would have more than so many nodes."""

    tolerance: float
    nodes: int
    looks_afar: bool = True
    meets_jumps: bool = False


class Integrals(NamedTuple):
    log: Array
    """inf for a divergent integral, and nan where nothing could be found."""
    error: Array


def integrate_logs(
    integrand: LogIntegrand,
    starts: Array,
    effort: Effort,
    largest_term: LogIntegrand | None = None,
    faces: Faces | None = None,
) -> Integrals:
    """`starts`, (integrands, tries, d), are the points from which to look for each integrand's peaks.

    `largest_term` gives that of the sum which is the log, and `faces` where the coordinates are clipped.
    """
    count, _, dimension = starts.shape
    with np.errstate(all="ignore"):
        peaks = _all_peaks(integrand, starts, effort)
        if largest_term is not None:
            peaks.state[_are_cancellations(largest_term, peaks)] = State.UNBOUNDED
        main = _heaviest(peaks)
        result = Integrals(np.where(_diverges(peaks, main, count), np.inf, np.nan), np.zeros(count))
        finite = np.flatnonzero(np.isnan(result.log[main.owner]))
        # Integrands of unlike shapes make a common grid too large, so those that fail get one each.
        for size in (_GROUP, 1) if dimension <= 2 and finite.size > 1 else (1,):
            for first in range(0, finite.size, size):
                group = main[finite[first : first + size]]
                if dimension > MOST_GRID_DIMENSIONS:
                    found = _by_sampling(integrand, group, effort)
                else:
                    found = _by_grids(integrand, group, peaks, effort)
                result.log[group.owner], result.error[group.owner] = found
            finite = finite[~(result.error[main.owner[finite]] < 100 * effort.tolerance)]
        if faces is not None and 1 < dimension <= MOST_GRID_DIMENSIONS:
            _mind_faces(integrand, faces, peaks, result, effort)
    return result


def distinct_peaks(integrand: LogIntegrand, starts: Array, effort: Effort) -> Array | None:
    """Of one integrand, as starts for a costlier one that it resembles. None if a climb ran away."""
    with np.errstate(all="ignore"):
        peaks = _all_peaks(integrand, starts, effort)
    if not (peaks.state == State.FOUND).all():
        return None
    apart = (peaks.centre[None] - peaks.centre[:, None]) @ np.linalg.inv(peaks.frame)
    is_repeat = np.triu(abs(apart).max(axis=2) < 1, 1).any(axis=0)
    return peaks.centre[None, ~is_repeat]


def _all_peaks(integrand: LogIntegrand, starts: Array, effort: Effort) -> Peaks:
    count, tries, dimension = starts.shape
    peaks = climb(integrand, np.repeat(np.arange(count), tries), starts.reshape(-1, dimension))
    if effort.looks_afar and 1 < dimension <= MOST_GRID_DIMENSIONS:
        return peaks.joined(_from_afar(integrand, _heaviest(peaks)))
    return peaks


def _mind_faces(
    integrand: LogIntegrand, faces: Faces, peaks: Peaks, result: Integrals, effort: Effort
) -> None:
    """Continued straight out from a face, an endless slanting ridge ends, and a sinking one may not.

    So where mass reaches a face, sections parallel to it tell how that mass really falls off.
    """
    main, count = _heaviest(peaks), result.log.size
    rough = Effort(LEVEL / 10, effort.nodes // 10, looks_afar=False)
    sloped = Sloped.nowhere(integrand, count, main.centre.shape[1])
    is_endless, is_rising, is_unknown = np.zeros((3, count), bool)
    mass, beyond = np.zeros((2, count))
    mass[main.owner] = main.log_mass
    floor = np.full(count, np.inf)
    floor[main.owner] = main.height - NEGLIGIBLE
    peaks = peaks[np.flatnonzero(peaks.height > floor[peaks.owner])]
    for sections in sections_at_faces(integrand, faces, peaks):
        deep, inner, at, outer = integrate_logs(sections, sections.starts, rough).log.reshape(4, -1)
        slope, continued, owner = (inner - deep) / SPACING, (outer - at) / SPACING, sections.owner
        height = inner + SPACING * slope - mass[owner]
        is_endless[owner] |= (abs(slope) < LEVEL) & (height > -NEGLIGIBLE)
        is_rising[owner] |= ~(slope < 0) & ~(inner < mass[owner] - NEGLIGIBLE)
        is_unknown[owner] |= (slope < 0) & (at == np.inf)  # the ridge runs into a corner
        slants = (slope < -LEVEL) & np.isfinite(slope) & ~(abs(slope - continued) < LEVEL)
        sloped.add(sections, np.where(slants, slope, np.nan))
        beyond[owner[slants]] += (np.exp(height) / -slope)[slants]
    again = main[np.flatnonzero((sloped.is_changed & ~is_endless & (result.log == np.inf))[main.owner])]
    if again.owner.size:
        log, result.error[again.owner] = integrate_logs(
            lambda which, u: sloped(again.owner[which], u), again.centre[:, None, :], effort
        )
        result.log[again.owner] = np.where(log == np.inf, np.nan, log)
    result.error[:] += np.where(np.isfinite(result.log), beyond * np.exp(mass - result.log), 0.0)
    result.log[is_unknown | (is_rising & np.isfinite(result.log))] = np.nan
    result.log[is_endless], result.error[is_endless] = np.inf, 0.0


def integrate_in_frames(integrand: LogIntegrand, frames: Array, effort: Effort) -> Integrals:
    """On grids around the origin, with the given axes, (integrands, d, d), wherever the peaks are."""
    owner, origin = np.arange(len(frames)), np.zeros(frames.shape[:2])
    with np.errstate(all="ignore"):
        heights = integrand(owner, origin[:, None, :])[:, 0]
        peaks = Peaks(owner, origin, frames, heights, np.full(owner.size, State.FOUND))
        found = [_by_grids(integrand, peaks[one], peaks[one], effort) for one in owner[:, None]]
    return Integrals(*np.concatenate(found, axis=1))


def integrate_product(cheap: LogIntegrand, whole: LogIntegrand, starts: Array, effort: Effort) -> Integrals:
    """One integrand with a smooth factor that can be had at a few hundred points only.

    The `cheap` rest is integrated as usual. The factor's mean under it comes from two coarse grids, on
    which the errors of the numerator and the denominator mostly cancel.
    """
    base, dimension = integrate_logs(cheap, starts, effort), starts.shape[2]
    if not np.isfinite(base.log[0]):
        return Integrals(np.full(1, np.nan), np.zeros(1))
    means, neglected = [], 0.0
    with np.errstate(all="ignore"):
        peak = _heaviest(climb(cheap, np.zeros(starts.shape[1], np.intp), starts[0]))
        for step in _COARSE_STEPS:
            ((z, weights),) = _nodes(_axes(np.tile([-10, 10], (dimension, 1)), step))
            logs = peak.around(cheap, z)[0] + weights
            shares = np.exp(logs - log_sum(logs[None], axis=1))
            heaviest = np.argsort(-shares)[:_MOST_COSTLY_NODES]
            kept = heaviest[shares[heaviest] > _LEAST_SHARE]
            values = whole(peak.owner, peak.centre[:, None, :] + z[kept] @ peak.frame) + weights[kept]
            means.append(log_sum(values, axis=1) - log_sum(logs[None, kept], axis=1))
            neglected = 1 - shares[kept].sum()
    return Integrals(base.log + means[1], base.error + abs(means[1] - means[0]) + 10 * neglected)


def _are_cancellations(largest_term: LogIntegrand, peaks: Peaks) -> Indices:
    """Which peaks lie so far out on a ridge that they are only what rounding leaves of huge terms."""
    far = np.flatnonzero((peaks.state == State.FOUND) & (abs(peaks.centre).max(axis=1) > _FAR_OUT))
    if not far.size:
        return far
    largest = largest_term(peaks.owner[far], peaks.centre[far, None, :])[:, 0]
    return far[largest > _LARGEST_TERM + 100 * abs(peaks.height[far])]


def _heaviest(peaks: Peaks) -> Peaks:
    """The main peak of each integrand that has one, in the integrands' order."""
    found = peaks[np.flatnonzero(peaks.state == State.FOUND)]
    ranked = found[np.lexsort((-found.log_mass, found.owner))]
    return ranked[np.unique(ranked.owner, return_index=True)[1]]


def _diverges(peaks: Peaks, main: Peaks, count: int) -> NDArray[np.bool_]:
    """Beside a true peak, a climb that ran away proves divergence only on a high and far wider plateau."""
    height, volume = np.full((2, count), -np.inf)
    height[main.owner], volume[main.owner] = main.height - _DEEPEST_PLATEAU, main.log_volume + _LEAST_WIDENING
    is_plateau = (peaks.height > height[peaks.owner]) & (peaks.log_volume > volume[peaks.owner])
    return np.isin(np.arange(count), peaks.owner[is_plateau & (peaks.state == State.UNBOUNDED)])


def _from_afar(integrand: LogIntegrand, peaks: Peaks) -> Peaks:
    """Climbs from far out on every side, which find an endless ridge where the first saw only its end."""
    sides = np.concatenate([peaks.frame, -peaks.frame], axis=1)
    starts = peaks.centre[:, None, :] + _AFAR * sides
    return climb(integrand, np.repeat(peaks.owner, sides.shape[1]), starts.reshape(-1, sides.shape[2]))


def _by_grids(integrand: LogIntegrand, peaks: Peaks, every: Peaks, effort: Effort) -> Integrals:
    reach, finest, elsewhere = _needs_of_lesser_peaks(peaks, every, effort.tolerance)
    reach, beyond = _widened(integrand, peaks, reach, effort)
    log, error = np.where(np.isnan(beyond), np.nan, np.inf), np.zeros(beyond.size)
    left = np.flatnonzero(beyond <= _ENDLESS)
    log[left], error[left] = _refined(integrand, peaks[left], reach, finest[left], elsewhere[left], effort)
    error[left] += beyond[left]
    # A thin ridge can leave the box between the nodes of its faces. The grids then do not settle.
    left = left[error[left] > beyond[left] + effort.tolerance]
    if left.size and len(reach) > 1:
        wider, beyond = _widened(integrand, peaks[left], reach, effort, closely=True)
        if (wider != reach).any():
            log[left], error[left] = _refined(
                integrand, peaks[left], wider, finest[left], elsewhere[left], effort
            )
            error[left] += beyond
    return Integrals(log, error)


def _refined(
    integrand: LogIntegrand, peaks: Peaks, reach: Indices, finest: Array, elsewhere: Array, effort: Effort
) -> Array:
    """The logs and their errors, from finer and finer grids in one box."""
    step, active = 1.0, np.arange(peaks.owner.size)
    if not active.size:
        return np.zeros((2, 0))
    log = _trapezoid(integrand, peaks, _axes(reach, step))
    change, erratic = np.full(log.size, np.inf), np.zeros(log.size)
    while active.size:
        step /= 2 if len(reach) == 1 else 1.45
        axes = _axes(reach, step)
        if prod(axis.size for axis in axes) > (effort.nodes if active.size == 1 else effort.nodes // _GROUP):
            break
        finer = _trapezoid(integrand, peaks[active], axes)
        earlier, change[active], log[active] = change[active], abs(finer - log[active]), finer
        elsewhere[finest >= step] = 0.0
        # Across a kink two grids can agree by chance, so the one before must not have been far off.
        settled = (change[active] < effort.tolerance) & (earlier < min(1e5 * effort.tolerance, 0.02))
        # Across a jump the error falls only as the step does, and each change shows a random part of it.
        erratic[active] = np.where(settled, 0.0, np.maximum(erratic[active] / 1.45, 3 * change[active]))
        active = active[~settled | (elsewhere[active] > 0)]
    return np.array([log, elsewhere + (np.maximum(change, erratic) if effort.meets_jumps else change)])


def _needs_of_lesser_peaks(peaks: Peaks, every: Peaks, tolerance: float) -> tuple[Indices, Array, Array]:
    """How far and how fine a grid must be to see each integrand's lesser peaks, and their share of mass."""
    lesser = every[np.flatnonzero(np.isin(every.owner, peaks.owner) & (every.state == State.FOUND))]
    place = np.searchsorted(peaks.owner, lesser.owner)
    inverse = np.linalg.inv(peaks.frame)[place]
    share = np.exp(lesser.log_mass - peaks.log_mass[place])
    t = _STRETCH * np.arcsinh(
        np.einsum("bi,bij->bj", lesser.centre - peaks.centre[place], inverse) / _STRETCH
    )
    widths = np.linalg.norm(lesser.frame @ inverse, axis=1) / np.cosh(t / _STRETCH)
    matters = (share > tolerance) & (abs(t).max(axis=1) > 2)
    finest, elsewhere = np.ones(peaks.owner.size), np.zeros(peaks.owner.size)
    np.minimum.at(finest, place[matters], widths[matters].min(axis=1))
    np.maximum.at(elsewhere, place[matters], share[matters])
    low = np.floor(t[matters].min(axis=0, initial=1 - _FIRST_REACH)) - 1
    high = np.ceil(t[matters].max(axis=0, initial=_FIRST_REACH - 1)) + 1
    return np.stack([low, high], axis=1).astype(np.intp), finest, elsewhere


def _widened(
    integrand: LogIntegrand, peaks: Peaks, reach: Indices, effort: Effort, *, closely: bool = False
) -> tuple[Indices, Array]:
    """The box, grown until its faces hold no mass to speak of, and the share that they hold, or nan."""
    mass = peaks.log_mass
    while True:
        shares = np.zeros((*reach.shape, mass.size))
        for axis, side in np.ndindex(reach.shape):
            area = np.delete(np.diff(reach), axis).prod()
            step = (
                (area * mass.size * _FACES_A_GRID / effort.nodes) ** (1 / (len(reach) - 1))
                if closely
                else 1.0
            )
            axes = _axes(reach, min(step, 1.0))
            axes[axis] = reach[axis, side, None].astype(float)
            shares[axis, side] = np.exp(_trapezoid(integrand, peaks, axes) - mass)
        growing = (shares.max(axis=2) > effort.tolerance / 30) & (abs(reach) < _LAST_REACH)
        grown = reach + growing * np.sign(reach) * np.maximum(abs(reach) // 4, 1)
        if not growing.any() or np.prod(np.diff(grown) + 1) > effort.nodes:
            beyond = shares.sum(axis=(0, 1))
            is_known = (beyond < 30 * effort.tolerance) | ((beyond > _ENDLESS) & ~growing.any())
            return reach, np.where(is_known, beyond, np.nan)
        reach = grown


def _axes(reach: Indices, step: float) -> list[Array]:
    return [step * np.arange(np.floor(low / step), np.ceil(high / step) + 1) for low, high in reach]


def _trapezoid(integrand: LogIntegrand, peaks: Peaks, axes: list[Array]) -> Array:
    parts = [log_sum(peaks.around(integrand, z) + weights, axis=1) for z, weights in _nodes(axes)]
    return log_sum(np.array(parts), axis=0) + peaks.log_volume


def _nodes(axes: list[Array]) -> Iterator[tuple[Array, Array]]:
    """The points of the stretched grid and the logs of their weights, in portions."""
    shape = [axis.size for axis in axes]
    nodes = [_STRETCH * np.sinh(axis / _STRETCH) for axis in axes]
    weights = [np.log(np.cosh(a / _STRETCH) * (a[1] - a[0] if a.size > 1 else 1.0)) for a in axes]
    for first in range(0, prod(shape), _CHUNK):
        places = np.unravel_index(np.arange(first, min(first + _CHUNK, prod(shape))), shape)
        z = np.stack([along[place] for along, place in zip(nodes, places, strict=True)], axis=1)
        yield z, np.sum([along[place] for along, place in zip(weights, places, strict=True)], axis=0)


def _by_sampling(integrand: LogIntegrand, peaks: Peaks, effort: Effort) -> Integrals:
    """Importance sampling from a multivariate t. The error is three standard errors over the replicates."""
    from scipy import stats

    dimension = peaks.centre.shape[1]
    exponent = int(np.log2(min(effort.nodes / _REPLICATES, _CHUNK)))
    proposal = stats.multivariate_t(np.zeros(dimension), np.eye(dimension), df=_TAIL_DEGREES)
    replicates = []
    for seed in range(_REPLICATES):
        uniform = stats.qmc.Sobol(dimension + 1, bits=52, rng=seed).random_base2(exponent)
        scale = np.sqrt(stats.chi2.ppf(uniform[:, :1], _TAIL_DEGREES) / _TAIL_DEGREES)
        z = stats.norm.ppf(uniform[:, 1:]) / scale
        replicates.append(log_sum(peaks.around(integrand, z) - proposal.logpdf(z), axis=1) - np.log(len(z)))
    logs = np.array(replicates) + peaks.log_volume
    error = 3 * logs.std(axis=0, ddof=1) / np.sqrt(_REPLICATES)
    return Integrals(log_sum(logs, axis=0) - np.log(_REPLICATES), error)
