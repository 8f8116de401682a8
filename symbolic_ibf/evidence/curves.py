"""How the evidence changes with the size of the sample, and with that of the training sample."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from math import isfinite
from typing import NamedTuple

import numpy as np

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.evidence.formulas import Formulas
from symbolic_ibf.evidence.results import Evidence, Factor
from symbolic_ibf.evidence.training import ROUGH, training_samples
from symbolic_ibf.marginals import SampleMarginal
from symbolic_ibf.tables import Table

_log = logging.getLogger(__name__)

MOST_SAMPLES = 200_000
_SAMPLE_SIZES = 12
_LARGER_TRAINING_SIZES = (0, 1, 2, 3, 4, 6, 8)
_MOST_ROWS_FOR_QUADRATURE = 2000


class Point(NamedTuple):
    size: int
    log_B10: dict[str, float]
    """Of the methods that have a value there."""


def growth(formulas: Formulas, table: Table, evidence: Evidence, seed: int) -> list[Point]:
    """On the first rows of a seeded shuffle, since a file is often sorted."""
    training_size = _training_size(evidence)
    has_prior = evidence.factors.get("intrinsic_prior", Factor()).log_B10 is not None
    stride = 3 if has_prior and formulas.intrinsic_marginals[1].has_costly_prior else 1
    order = np.random.default_rng(seed).permutation(table.n)
    passes_over_rows = any(marginal.reduced.moving for marginal in formulas.marginals)
    largest = min(table.n, _MOST_ROWS_FOR_QUADRATURE) if passes_over_rows else table.n
    sizes = np.geomspace(min(training_size + 1, largest), largest, _SAMPLE_SIZES)
    points = []
    for place, size in enumerate(sorted({round(size) for size in sizes}, reverse=True)):
        _log.info("weighing the first %d rows, for a figure", size)
        part, logs = table.take(order[:size]), {}
        with suppress(NumericalError):
            if isfinite(uncorrected := _log_ratio(formulas.marginals, part)):
                logs = _averaged(formulas, part, training_size, uncorrected, seed)
            if logs and has_prior and not place % stride:
                logs["intrinsic_prior"] = _log_ratio(formulas.intrinsic_marginals, part)
        points.append(Point(size, logs))
    return [point for point in reversed(points) if point.log_B10]


def sensitivity(formulas: Formulas, table: Table, evidence: Evidence, seed: int) -> list[Point]:
    size, (m0, m1) = _training_size(evidence), evidence.marginals
    k = size if evidence.k is None else evidence.k
    sizes = [k + more for more in _LARGER_TRAINING_SIZES if k + more < table.n]
    points = [Point(size, _averaged(formulas, table, size, m1.log - m0.log, seed)) for size in sizes]
    return [point for point in points if point.log_B10]


def _log_ratio(marginals: Sequence[SampleMarginal], table: Table) -> float:
    m0, m1 = (marginal.rough_log_value(table).log for marginal in marginals)
    return m1 - m0


def _training_size(evidence: Evidence) -> int:
    if evidence.training is None:
        raise NumericalError("the comparison ended before it came to the training samples")
    return evidence.training.size


def _averaged(
    formulas: Formulas, table: Table, size: int, log_uncorrected: float, seed: int
) -> dict[str, float]:
    samples = training_samples(formulas, table, size, ROUGH)
    found = samples.averages(samples.budget(min(MOST_SAMPLES, samples.budget().most // 50), seed))
    return (
        {name: log_uncorrected + correction.log for name, correction in found.corrections.items()}
        if found.is_reliable
        else {}
    )
