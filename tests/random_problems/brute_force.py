"""The definitions, evaluated on fine grids with SciPy's densities."""

import numpy as np
from scipy import optimize, special

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def rule(edges):
    edges = np.asarray(edges)
    middle, half = (edges[..., 1:] + edges[..., :-1]) / 2, np.diff(edges) / 2
    shape = (*edges.shape[:-1], -1)
    return (middle[..., None] + half[..., None] * _NODES).reshape(shape), (
        half[..., None] * _WEIGHTS
    ).reshape(shape)


def _graded(reach, count):
    """Offsets that crowd towards 0 from both sides."""
    half = np.geomspace(1e-7, reach, count)
    return np.concatenate([-half[::-1], [0], half])


def _scale(side, unit):
    """t from a coordinate on the whole line, the inverse, and the derivative."""
    if side.family.kind == "location":
        return (lambda z: unit * z), (lambda t: t / unit), (lambda z: unit + 0 * z)
    if side.family.kind == "probability":
        return special.expit, special.logit, (lambda z: special.expit(z) * special.expit(-z))
    return np.exp, np.log, np.exp


def log_density(law, x):
    return law.logpmf(x) if hasattr(law.dist, "pmf") else law.logpdf(x)


def log_marginal(side, x, unit):
    x = np.atleast_1d(x).astype(float)[:, None]
    if side.is_point:
        return log_density(side.law(float(side.low)), x[:, 0])
    forward, backward, slope = _scale(side, unit)
    low, high = (backward(np.float64(end)) for end in side.ends)
    if side.family.kind == "location":
        peak, reach = x / unit, 1e9
    else:
        coarse, reach = np.linspace(-60, 36 if side.family.kind == "probability" else 60, 481), 70
        peak = coarse[
            np.nanargmax(log_density(side.law(forward(coarse)), x) + np.log(slope(coarse)) / 2, axis=1)
        ][:, None]
        peak = backward(x) if side.family.kinks else peak
    edges = np.clip(
        np.clip(peak, low, high) + _graded(reach, 130),
        low,
        min(high, 36) if side.family.kind == "probability" else high,
    )
    z, weights = rule(edges)
    t = forward(z)
    terms = log_density(side.law(t), x) + np.log(side.weight(t) * slope(z) * weights)
    return special.logsumexp(np.where(np.isnan(terms), -np.inf, terms), axis=1)


def observations(law, kinks):
    """Points and weights that stand for a law, far into both tails."""
    if hasattr(law.dist, "pmf"):
        x = np.arange(law.isf(1e-14) + 1)
        return x, law.pmf(x)
    cuts = [special.logit(law.cdf(kink)) + step for kink in kinks for step in _graded(0.5, 8)]
    z, weights = rule(np.unique([*np.linspace(-30, 30, 41), *(cut for cut in cuts if abs(cut) < 30)]))
    x = np.where(z < 0, law.ppf(special.expit(z)), law.isf(special.expit(-z)))
    return x, weights * special.expit(z) * special.expit(-z)


def has_died_out(terms, law):
    """Whether the terms of a mean are negligible where the grid ends. One of counts has only one such end."""
    return np.abs(terms[-1 if hasattr(law.dist, "pmf") else [0, -1]]).max() < 1e-7 * np.nansum(np.abs(terms))


def has_pole(terms, weights):
    """Whether a node next to a kink, where the weights dip, carries a real share of the mean."""
    at_kink = (weights < 1e-8) & (np.abs(np.cumsum(weights) - 0.5) < 0.4999)
    return np.any(terms[at_kink] > 1e-3 * np.nansum(terms))


def projection(side, x, weights, unit):
    forward, backward, _ = _scale(side, unit)
    low, high = np.clip([backward(np.float64(end)) for end in side.ends], -40, 40)

    def loss(z):
        return min(-weights @ log_density(side.law(forward(z)), x), 1e300)

    grid = np.linspace(low, high, 161)
    best = int(np.argmin([loss(z) for z in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, 160)]
    return forward(optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-10}).x)
