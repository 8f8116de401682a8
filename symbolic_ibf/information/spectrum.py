"""Linear algebra that stays accurate when the parameters are in very different units."""

import numpy as np

from symbolic_ibf.fitting import Matrix
from symbolic_ibf.tables import Vector

_TIE = 1e-9
_NEGLIGIBLE = 1e-6


def log_determinant(matrix: Matrix) -> float:
    return float(2 * np.log(np.diag(np.linalg.cholesky(matrix))).sum())


def inverse(matrix: Matrix) -> Matrix:
    scale = np.outer(*[np.diag(matrix) ** -0.5] * 2)
    return np.asarray(np.linalg.inv(matrix * scale) * scale, dtype=float)


def principal_axes(covariance: Matrix) -> tuple[Vector, Matrix]:
    """The eigenvalues, descending, and unit eigenvectors as columns.

    The basis of a tie changes PBIC, so it is fixed: Gram-Schmidt on the projected coordinate axes.
    """
    order = np.argsort(-np.diag(covariance), kind="stable")
    graded, roots, _ = np.linalg.svd(np.linalg.cholesky(covariance[np.ix_(order, order)]))
    variances, vectors = roots**2, graded[np.argsort(order)]
    breaks = np.flatnonzero(variances[1:] < (1 - _TIE) * variances[:-1]) + 1
    axes = [axis for tied in np.split(vectors, breaks, axis=1) for axis in _basis(tied)]
    return variances, np.array(axes).T


def _basis(span: Matrix) -> list[Vector]:
    basis: list[Vector] = []
    for axis in span @ span.T:
        rest = axis - sum((found * (found @ axis) for found in basis), np.zeros(len(axis)))
        if len(basis) < span.shape[1] and np.linalg.norm(rest) > _NEGLIGIBLE:
            rest = span @ (span.T @ rest)
            leading = rest[np.abs(rest) > _NEGLIGIBLE * np.linalg.norm(rest)][0]
            basis.append(np.sign(leading) * rest / np.linalg.norm(rest))
    return basis
