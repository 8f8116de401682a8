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


class Space:
    """One cell of the closed parameter space: bounds on single parameters, and margins that must be >= 0."""

    def __init__(self, model: Hypothesis, conditions: Sequence[Basic], table: Table) -> None:
        self.parameters, self.table = model.parameters, table
        self.low, self.high = np.full(len(self.parameters), -np.inf), np.full(len(self.parameters), np.inf)
        self._margins: list[tuple[list[Symbol], Callable[..., Any]]] = []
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
        with np.errstate(all="ignore"):
            columns = [self.table.columns[symbol.name] for symbol in self._row_symbols]
            return np.array([np.min(margin(*theta, *columns)) for _, margin in self._margins])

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

    def holds_back(self, theta: Vector, gradient: Vector, scales: Vector) -> bool:
        """Whether the edges at the point block every way up: the Karush-Kuhn-Tucker conditions."""
        from scipy.optimize import nnls

        axes, reach = np.eye(len(theta)), NEAR * (1 + np.abs(theta))
        inward = np.vstack(
            [
                axes[theta - self.low <= reach],
                -axes[self.high - theta <= reach],
                self._slopes(theta, scales)[self.margins(theta) <= NEAR],
            ]
        )
        pull = gradient * scales
        if not (len(inward) and np.isfinite(inward).all() and np.isfinite(pull).all()):
            return False
        return bool(nnls(inward.T, -pull)[1] < 1e-4)

    def _slopes(self, theta: Vector, scales: Vector) -> Vector:
        """Of each margin, for a typical change in each parameter."""
        steps = np.diag(1e-4 * scales)
        return np.array([self.margins(theta + step) - self.margins(theta - step) for step in steps]).T / 2e-4

    def gaps(self, theta: Vector) -> Vector:
        """Each parameter less its nearer bound."""
        return theta - np.where(theta - self.low < self.high - theta, self.low, self.high)

    def at_edge(self, theta: Vector) -> list[Symbol]:
        """The parameters of the conditions that the point barely meets."""
        gaps = np.abs(self.gaps(theta))
        edge = {
            p for p, gap, t in zip(self.parameters, gaps, theta, strict=True) if gap <= NEAR * (1 + abs(t))
        }
        for (involved, _), margin in zip(self._margins, self.margins(theta), strict=True):
            edge |= set(involved) if margin <= NEAR else set()
        return [parameter for parameter in self.parameters if parameter in edge]

    def _add(self, margin: Expr, involved: list[Symbol]) -> None:
        slope = margin.diff(involved[0]) if len(involved) == 1 and not margin.has(sp.Piecewise) else sp.nan
        if not slope.is_Rational:
            self._margins.append(
                (involved, vectorise(margin, [*self.parameters, *self._row_symbols], careful=False))
            )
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
