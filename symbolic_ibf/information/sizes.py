"""The tested directions of a fit, and their effective sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sympy as sp
from sympy import Expr

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.fitting import Fit, Matrix, ReducedModel, reduce_model
from symbolic_ibf.information.spectrum import inverse, log_determinant, principal_axes
from symbolic_ibf.information.split import Split
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.tables import Vector


@dataclass(frozen=True)
class Directions:
    """The tested parameters, rotated so that their estimates are uncorrelated."""

    vectors: Matrix
    """One column for each direction."""
    variances: Vector
    estimates: Vector
    """Measured from the null values."""
    general_sizes: Vector
    tess: Vector | None
    """None outside normal linear models."""
    common_log_determinant: float

    @property
    def prior_sizes(self) -> Vector:
        return self.general_sizes if self.tess is None else self.tess


def tested_directions(split: Split, fit: Fit, information: Matrix) -> Directions:
    p, table = len(split.tested), fit.likelihood.table
    axes = at_estimates(list(split.axes), fit).reshape(information.shape)
    observed = axes.T @ information @ axes
    variances, vectors = principal_axes(inverse(observed)[:p, :p])
    estimates = at_estimates([contrast.expr - contrast.null for contrast in split.tested], fit) @ vectors
    mean = normal_mean(split)
    if split.larger.density.has(*split.larger.covariates):
        general, tess = _sizes(fit, information, axes, vectors, mean)
    else:
        general = np.full(p, float(table.n))
        tess = None if mean is None else general
    return Directions(vectors, variances, estimates, general, tess, log_determinant(observed[p:, p:]))


def at_estimates(formulas: Sequence[Expr], fit: Fit) -> Vector:
    at = {parameter: sp.Rational(value) for parameter, value in fit.estimates.items()}
    return np.array([float(f if f.is_Rational else evaluate(f, at)) for f in formulas])


def normal_mean(split: Split) -> int | None:
    """The predictor that is the mean, if this is a normal linear model whose coefficients are tested."""
    reduced = reduce_model(split.larger)
    tested = {contrast.parameter for contrast in split.tested}
    holding = [i for i, predictor in enumerate(reduced.predictors) if tested & set(predictor.weights)]
    if (
        len(holding) != 1
        or not reduced.is_normal_mean(holding[0])
        or split.axes.has(*split.larger.parameters)
    ):
        return None
    # A second derivative that is a multiple of the score has the mean 0, as that of the mean and the sd has.
    (mean,) = holding
    mixed = [entry for pair, entry in reduced.curvatures.items() if pair.count(mean) == 1]
    ratios = (tidy(entry / reduced.scores[mean], reduced.law.facts) for entry in mixed)
    return None if any(ratio.has(reduced.law.observation) for ratio in ratios) else mean


def _sizes(
    fit: Fit, observed: Matrix, axes: Matrix, vectors: Matrix, mean: int | None
) -> tuple[Vector, Vector | None]:
    likelihood, p = fit.likelihood, len(vectors)
    entries = _lower_information(likelihood.reduced)
    if entries == likelihood.reduced.curvatures:
        expected = observed
    else:
        expected = np.sum(
            [likelihood.total(block, entries) for block in likelihood.blocks(fit.theta)], axis=0
        )
    if not np.isfinite(expected).all():
        raise NumericalError("the expected information of the rows could not be computed")
    expected = axes.T @ expected @ axes
    # Each contrast's axis, tilted so that it carries no information about the common parameters.
    tilted = axes @ np.vstack([np.eye(p), -inverse(expected[p:, p:]) @ expected[p:, :p]])
    first, second = _moments(fit, entries, tilted @ vectors)
    if mean is None:
        return first**2 / second, None
    largest = np.sqrt(_largest(fit, entries[mean, mean], mean, tilted))
    scaled = largest[:, None] * vectors
    return first**2 / second, 1 / np.einsum("ij,ik,kj->j", scaled, inverse(expected)[:p, :p], scaled)


def _lower_information(reduced: ReducedModel) -> dict[tuple[int, int], Expr]:
    return {(j, k): reduced.information[j, k] for j, k in reduced.curvatures}


def _moments(fit: Fit, entries: dict[tuple[int, int], Expr], directions: Matrix) -> Matrix:
    """For each direction, the sums over the rows of the expected information and of its square."""
    sums = np.zeros((2, directions.shape[1]))
    for block in fit.likelihood.blocks(fit.theta):
        slopes = [
            directions[indices].T @ design
            for indices, design in zip(fit.likelihood.indices, block.designs, strict=True)
        ]
        terms = [
            slopes[j] * slopes[k] * (block.evaluate(entry) * (1 if j == k else 2))
            for (j, k), entry in entries.items()
            if entry != 0
        ]
        in_rows = sum(terms[1:], terms[0])
        sums += [in_rows.sum(axis=1), np.einsum("ij,ij->i", in_rows, in_rows)]
    return sums


def _largest(fit: Fit, precision: Expr, mean: int, directions: Matrix) -> Vector:
    """For each direction, the most information that any row has."""
    own = directions[fit.likelihood.indices[mean]].T
    each = [
        ((own @ block.designs[mean]) ** 2 * block.evaluate(precision)).max(axis=1)
        for block in fit.likelihood.blocks(fit.theta)
    ]
    return np.asarray(np.max(each, axis=0))
