"""All the criteria of a Poisson regression, against statsmodels fitting both models for BIC alone.

Each measurement has a process of its own, so that nothing is cached and the peak memory is its own.
Importing the libraries and making the data are not timed.
"""

import math
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np

SIZES = ((100_000, 10), (1_000_000, 10), (10_000_000, 10), (10_000, 29))
_MOST_FOR_PEERS = 1_000_000


class Row(NamedTuple):
    tool: str
    rows: int
    parameters: int
    seconds: float
    megabytes: float
    bic_difference: float


def _ours() -> Callable[[Any, Any], float]:
    import scipy.optimize  # noqa: F401  (imported late by the product; statsmodels has it loaded as well)

    from symbolic_ibf import Model, Problem, criteria

    def job(covariates: Any, counts: Any) -> float:
        names = [f"x{j}" for j in range(1, len(covariates) + 1)]
        predictor = " + ".join(f"b{name[1:]}*{name}" for name in names)
        M0, M1 = (Model(f"Poisson(exp({mean}))", prior="flat") for mean in ("a", f"a + {predictor}"))
        problem = Problem(M0, M1, observed="y", covariates=names)
        found = criteria(problem, {"y": counts, **dict(zip(names, covariates, strict=True))})
        assert all(found["log_B10"][name] for name in ("bic", "bic_tess", "pbic", "pbic_star", "laplace"))
        return float(found["M0"]["bic"] - found["M1"]["bic"])

    return job


def _statsmodels(bic: Callable[[Any, Any, Any], float]) -> Callable[[Any, Any], float]:
    import statsmodels.api as sm

    def job(covariates: Any, counts: Any) -> float:
        design = np.column_stack([np.ones(len(counts)), *covariates])
        return bic(sm, counts, design[:, :1]) - bic(sm, counts, design)

    return job


TOOLS: dict[str, Callable[[], Callable[[Any, Any], float]]] = {
    "ibf.criteria": _ours,
    "statsmodels GLM": lambda: _statsmodels(
        lambda sm, y, X: sm.GLM(y, X, sm.families.Poisson()).fit().bic_llf
    ),
    "statsmodels Poisson": lambda: _statsmodels(lambda sm, y, X: sm.Poisson(y, X).fit(disp=False).bic),
}


def _measure(tool: str, rows: int, columns: int) -> Row:
    random = np.random.default_rng(2019)
    covariates = random.standard_normal((columns, rows))
    counts = random.poisson(np.exp(0.5 + random.normal(0, 0.1, columns) @ covariates)).astype(float)
    job = TOOLS[tool]()
    start = time.perf_counter()
    difference = job(covariates, counts)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Row(tool, rows, columns + 1, seconds, megabytes, difference)


def run() -> list[Row]:
    """A row for each size and tool. The tools must agree on the difference of the two BICs."""
    found = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in SIZES:
            tools = list(TOOLS)[: 1 if size[0] > _MOST_FOR_PEERS else None]
            rows = [pool.submit(_measure, tool, *size).result() for tool in tools]
            assert all(math.isclose(row.bic_difference, rows[0].bic_difference, rel_tol=1e-8) for row in rows)
            found += rows
    return found


def main() -> None:
    print("| Tool | Rows | Parameters | Seconds | Peak MB |\n|---|---:|---:|---:|---:|")
    for row in run():
        print(f"| {row.tool} | {row.rows:,} | {row.parameters} | {row.seconds:.2f} | {row.megabytes:.0f} |")
