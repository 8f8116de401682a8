"""H1 at one point, as the mean of B01 over evenly spread samples, where quadrature cannot give it."""

from collections.abc import Mapping

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.fitting import quantiles
from symbolic_ibf.marginals import Estimate
from symbolic_ibf.marginals.arrays import Array
from symbolic_ibf.marginals.batches import LARGEST_ERROR
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.law import Law
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.numeric.landmarks import depth

_REPLICATES = 16
_LOG2_POINTS = (14, 11)
"""For a closed B01, and for one that holds an integral."""
_NOISE = 1e-3
_MOST_PRECISE_VALUES = 2000


def log_mean(
    factor: Expr, sample: tuple[Symbol, ...], model: Hypothesis, at: Mapping[str, float], observed: Array
) -> Estimate:
    """The error is three standard errors over replicates of Sobol' points. `observed` sets the scale."""
    from scipy.stats import qmc

    if depth(factor) >= len(_LOG2_POINTS):
        raise NumericalError("H1 is a mean of double integrals, which would take too long")
    points = _LOG2_POINTS[depth(factor)]
    levels = [qmc.Sobol(len(sample), bits=52, rng=seed).random_base2(points).T for seed in range(_REPLICATES)]
    centre, spread = float(np.median(observed)), float(observed.std())
    x = centre + spread * quantiles(_standardised(model, at, centre, spread), np.stack(levels, axis=1))
    means = _values(factor, sample, x).mean(axis=1)
    error = 3 * means.std(ddof=1) / np.sqrt(_REPLICATES) / means.mean()
    if not 0 <= error <= LARGEST_ERROR:
        raise NumericalError("neither quadrature nor simulation could find H1")
    return Estimate(float(np.log(means.mean())), float(error))


def _standardised(model: Hypothesis, at: Mapping[str, float], centre: float, spread: float) -> Law:
    x = model.observation
    change = {p: sp.Rational(at[p.name]) for p in model.parameters}
    change[x] = sp.Rational(centre) + sp.Rational(spread) * x
    return Law(
        x, sp.Rational(spread) * model.density.xreplace(change), model.support.renamed(change), Region()
    )


def _values(factor: Expr, sample: tuple[Symbol, ...], x: Array) -> Array:
    """Only those that cancellation spoils are worked out with more digits."""
    quick = vectorise(factor, sample, careful=False)
    values: Array = quick(*x)
    spoilt = ~(abs(quick(*np.nextafter(x, np.inf)) - values) <= _NOISE * values)
    if spoilt.sum() > _MOST_PRECISE_VALUES:
        raise NumericalError("the formula of B01 cancels too badly for H1 to be found")
    values[spoilt] = vectorise(factor, sample)(*x[:, spoilt])
    return values
