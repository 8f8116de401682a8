"""Names for the arrays that marginals are computed on."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from sympy import Symbol

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

Columns = Mapping[Symbol, Array]
"""The observation and the covariates. The first axis runs over rows; a second, if any, over samples."""


def log_sum(logs: Array, axis: int) -> Array:
    """log Σ exp, without overflow. SciPy's takes longer to import than most marginals take to compute."""
    top = logs.max(axis=axis, keepdims=True, initial=-np.inf)
    top[~np.isfinite(top)] = 0.0
    with np.errstate(divide="ignore", over="ignore"):
        total: Array = np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
    return total
