"""Check a Kullback-Leibler projection: no rival may have a higher expected log density."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.checking.coverage import Point, cover
from symbolic_ibf.checking.readings import Finding, Reading, fast_readings, located, verdict
from symbolic_ibf.checking.totals import total_over
from symbolic_ibf.core.region import Box, Region
from symbolic_ibf.core.steps import Check, CheckStatus
from symbolic_ibf.numeric import sample_points, vectorise

Parameters = tuple[float, ...]

_POINTS = 3
_DISTANT_RIVALS = 5
_STEPS = (2e-5, 1e-2, 0.5)
"""Relative to the claimed values. The smallest decides how many of their digits are tested."""
_DIGITS = 4
_ROUNDING_STEP = 1e-9
_METHOD = "comparison of the expected log density with that at near and distant parameter values"


def check_projection(
    claimed: Mapping[Symbol, Expr],
    source_density: Expr,
    source_boxes: Sequence[Box],
    target_density: Expr,
    target_region: Region,
    region: Region,
) -> Check:
    """Test that the claimed parameters maximise E log(target density) on the closure of their region.

    The target's density is 0 outside its support, and its parameters are not symbols of the source.
    `region` is that of the source's parameters and the constants. A claim of nan says that there is no
    maximum, which can be confirmed only where every expectation is -inf.
    """
    log_density = sp.log(target_density, evaluate=False)
    objective = total_over(sp.Mul(source_density, log_density, evaluate=False), source_boxes)
    given = (objective.free_symbols | target_region.condition.free_symbols) - claimed.keys()
    coverage = cover(list(claimed.values()), list(given), region, _POINTS, suiting=objective)
    if not coverage.points:
        return verdict([], coverage, _METHOD)
    symbols = list(coverage.points[0])
    functions = [vectorise(expr, symbols) for expr in claimed.values()]
    contest = _Contest(objective, list(claimed), symbols, target_region)
    findings = [
        contest.finding(point, tuple(float(f(*map(float, point.values()))) for f in functions))
        for point in coverage.points
    ]
    return verdict(findings, coverage, _METHOD)


class _Contest:
    def __init__(self, objective: Expr, unknowns: list[Symbol], symbols: list[Symbol], space: Region) -> None:
        self._objective, self._unknowns, self._space = objective, unknowns, space
        inside = sp.Piecewise((1, space.closure().condition), (0, True), evaluate=False)
        self._inside = vectorise(inside, [*symbols, *unknowns], careful=False)

    def finding(self, point: Point, best: Parameters) -> Finding:
        distant = sample_points(
            self._space.renamed(point), self._unknowns, _DISTANT_RIVALS, suiting=[self._objective]
        )
        rivals = [tuple(float(rival[unknown]) for unknown in self._unknowns) for rival in distant]
        if not all(map(mpmath.isfinite, best)):
            if rivals and all(score.value == -mpmath.inf for score in self._scores(point, rivals)):
                return Finding(CheckStatus.PASSED, _DIGITS)
            return _found(
                CheckStatus.INCONCLUSIVE, point, "numbers cannot show that there is no single maximum"
            )
        if not self._allowed(point, [best, *_neighbours(best, _ROUNDING_STEP)]):
            return _found(CheckStatus.FAILED, point, f"{self._named(best)} is outside the parameter space")
        near = [rival for step in _STEPS for rival in _neighbours(best, step)]
        rivals += self._allowed(point, [*near, tuple(-value for value in best)])
        own, *others = self._scores(point, [best, *rivals])
        for rival, score in zip(rivals, others, strict=True):
            if _beats(score, own):
                values = f"{mpmath.nstr(score.value, 12)} at {self._named(rival)}, and only"
                values += f" {mpmath.nstr(own.value, 12)} at the formula's {self._named(best)}"
                return _found(CheckStatus.FAILED, point, f"the expected log density is {values}")
        if not (mpmath.isfinite(own.value) and own.error < 1e-8 * own.scale):
            return _found(CheckStatus.INCONCLUSIVE, point, "the expected log density could not be computed")
        return Finding(CheckStatus.PASSED, _DIGITS)

    def _allowed(self, point: Point, rivals: list[Parameters]) -> list[Parameters]:
        inside = self._inside(*map(float, point.values()), *zip(*rivals, strict=True))
        return [rival for rival, allowed in zip(rivals, inside, strict=True) if allowed]

    def _scores(self, point: Point, rivals: list[Parameters]) -> list[Reading]:
        points = [point | dict(zip(self._unknowns, rival, strict=True)) for rival in rivals]
        return fast_readings(self._objective, points, 1e-12)

    def _named(self, values: Parameters) -> str:
        return ", ".join(
            f"{unknown.name} = {value:.8g}" for unknown, value in zip(self._unknowns, values, strict=True)
        )


def _found(status: CheckStatus, point: Point, text: str) -> Finding:
    return Finding(status, detail=located(point, text))


def _neighbours(centre: Parameters, step: float) -> list[Parameters]:
    """Along each axis, and each diagonal between two, since a boundary or a ridge may block the axes."""
    axes = [{i: side} for i in range(len(centre)) for side in (-1, 1)]
    moves = axes + [a | b for a, b in combinations(axes, 2) if a.keys() != b.keys()]
    return [tuple(v + move.get(i, 0) * step * (abs(v) or 1) for i, v in enumerate(centre)) for move in moves]


def _beats(rival: Reading, own: Reading) -> bool:
    if not mpmath.isfinite(rival.value) or mpmath.isinf(own.error):
        return False
    return bool(rival.value - own.value > 10 * (rival.error + own.error) + 1e-11 * rival.scale)
