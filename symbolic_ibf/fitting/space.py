"""The parameter values that a model allows, given the data."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.fitting.rows import in_rows
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.tables import Table, Vector

NEAR = 1e-8
_RESTORATIONS = 5
_REACHED = 1e-6  # of a log-likelihood, what going on to an edge may gain


class Space:
    """One cell of the closed parameter space: bounds on single parameters, and margins that must be >= 0."""

    def __init__(self, model: Hypothesis, conditions: Sequence[Basic], table: Table) -> None:
        self.parameters, self.table = model.parameters, table
        self.low, self.high = np.full(len(self.parameters), -np.inf), np.full(len(self.parameters), np.inf)
        self._margins: list[Callable[..., Any]] = []
        self._row_symbols = model.observation, *model.covariates
        for condition in conditions:
            involved = [p for p in self.parameters if condition.has(p)]
            if involved and not isinstance(condition, sp.Ne) and not always_holds(condition, model):
                self._add(_margin(condition), involved)

    @property
    def is_bounded(self) -> bool:
        """Whether it has any edge."""
        return bool(self._margins or np.isfinite([self.low, self.high]).any())

    def margins(self, theta: Vector) -> Vector:
        """For each condition that is no plain bound, its least margin over the rows."""
        return np.array([np.min(margin) for margin in self.margins_in_rows(theta)])

    def margins_in_rows(self, theta: Vector) -> list[Vector]:
        with np.errstate(all="ignore"):
            columns = [self.table.columns[symbol.name] for symbol in self._row_symbols]
            return [np.atleast_1d(margin(*theta, *columns)) for margin in self._margins]

    def contains(self, theta: Vector) -> bool:
        within = np.all((self.low <= theta) & (theta <= self.high))
        return bool(within and (not self._margins or np.all(self.margins(theta) >= 0)))

    def restored(self, theta: Vector, scales: Vector) -> Vector:
        """A point that has strayed just over a margin, brought back. `scales` are typical changes."""
        for _ in range(_RESTORATIONS):
            margins = self.margins(theta)
            broken = margins < 0
            if not (broken.any() and np.isfinite(slopes := self._slopes(theta, scales)[broken]).all()):
                break
            theta = theta + scales * (np.linalg.pinv(slopes) @ (-2 * margins[broken]))
        return theta

    def holding_back(self, theta: Vector, gradient: Vector, scales: Vector, slack: float) -> list[Symbol]:
        """The parameters of the edges at the point, if those block every way up (Karush-Kuhn-Tucker).

        All is measured in typical changes, so that the units of the data do not matter.
        """
        from scipy.optimize import nnls

        axes, slopes, pull = np.eye(len(theta)), self._slopes(theta, scales), gradient * scales
        units = self.units(theta, scales)
        inward = np.vstack([axes, -axes, slopes / units[:, None]])
        distances = np.concatenate(
            [(theta - self.low) / scales, (self.high - theta) / scales, self.margins(theta) / units]
        )
        reached = distances * np.fmax(np.abs(inward @ pull), 0.1) < _REACHED
        if not (reached.any() and np.isfinite(inward[reached]).all() and np.isfinite(pull).all()):
            return []
        if not nnls(inward[reached].T, -pull)[1] < slack:
            return []
        return [p for p, is_held in zip(self.parameters, inward[reached].any(axis=0), strict=True) if is_held]

    def units(self, theta: Vector, scales: Vector) -> Vector:
        """A typical change of each margin."""
        lengths = np.linalg.norm(self._slopes(theta, scales), axis=1)
        return np.where((lengths > 0) & (lengths < np.inf), lengths, 1.0)

    def _slopes(self, theta: Vector, scales: Vector) -> Vector:
        """Of each margin, for a typical change in each parameter."""
        steps = np.diag(1e-4 * scales)
        return np.array([self.margins(theta + step) - self.margins(theta - step) for step in steps]).T / 2e-4

    def gaps(self, theta: Vector) -> Vector:
        """Each parameter less its nearer bound."""
        return theta - np.where(theta - self.low < self.high - theta, self.low, self.high)

    def is_at_edge(self, theta: Vector) -> bool:
        """Whether the point barely meets some condition."""
        is_near = np.abs(self.gaps(theta)) <= NEAR * (1 + np.abs(theta))
        return bool(is_near.any() or (self.margins(theta) <= NEAR).any())

    def _add(self, margin: Expr, involved: list[Symbol]) -> None:
        slope = margin.diff(involved[0]) if len(involved) == 1 and not margin.has(sp.Piecewise) else sp.nan
        if not slope.is_Rational:
            self._margins.append(vectorise(margin, [*self.parameters, *self._row_symbols], careful=False))
            return
        index = self.parameters.index(involved[0])
        bounds = in_rows(-margin.xreplace({involved[0]: 0}) / slope, self.table)
        if slope > 0:
            self.low[index] = max(self.low[index], bounds.max())
        else:
            self.high[index] = min(self.high[index], bounds.min())


def spaces(model: Hypothesis, table: Table) -> list[Space]:
    """A space for each cell of the model's, within which every row lies in the support."""
    support = sp.ordered(sp.And.make_args(model.support.condition))
    rows = sp.ordered(sp.And.make_args(model.rows.condition))
    shared = [*support, *rows]
    return [Space(model, [*cell, *shared], table) for cell in model.space.cells]


@lru_cache(maxsize=256)
def always_holds(condition: Basic, model: Hypothesis) -> bool:
    """Whether the plain bounds imply it, as w > 0 does w/(1 + w) < 1, which fails in doubles for large w."""
    if Facts().holds(condition):
        return True
    if not hasattr(condition, "gts") or _is_plain_bound(condition):
        return False
    facts = Facts().given(*filter(_is_plain_bound, sp.ordered(sp.And.make_args(model.valid.condition))))
    return facts.is_positive(sp.together(_margin(condition)))


def _is_plain_bound(condition: Basic) -> bool:
    symbols = condition.free_symbols
    return hasattr(condition, "gts") and len(symbols) == 1 and _margin(condition).diff(*symbols).is_number


def _margin(condition: Basic) -> Expr:
    if hasattr(condition, "gts"):
        return condition.gts - condition.lts
    return sp.Piecewise((1, condition), (-1, True))
