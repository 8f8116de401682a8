"""The figures of a derivation: the limits H, the priors and the projection."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, Rational, S, Symbol

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form
from symbolic_ibf.intrinsic.results import AVERAGES, Derivation
from symbolic_ibf.models.probing import moved
from symbolic_ibf.numeric import Quantity, evaluate, exact_number, holds, sample_points, vectorise
from symbolic_ibf.numeric.landmarks import landmarks
from symbolic_ibf.report.figures import COLOURS, Drawing, math_label
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.phrases import head

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = dict[Symbol, Expr]
_SIMPLE_VALUES = [Rational(text) for text in ("0", "1", "1/2", "2", "-1", "5", "-2", "10", "1/4")]
_PLAIN = 10
_NEAR_FACTORS = [Rational(text) for text in ("1", "1.01", "0.99")]
_MOST_TRIES = 2000
_MOST_PANELS = 3
_LINEAR_RATIO = 30
_REACH = 4
"""How far an axis runs from the reference point, in standard errors of one observation."""
_CURVE_POINTS = {Form.CLOSED: 400, Form.NUMERIC: 80}
_GRID_POINTS = {Form.CLOSED: 150, Form.NUMERIC: 24}


class Plots:
    """Each figure varies the parameters of M1 about a simple reference point. Nothing is computed early."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation = derivation
        self._problem = derivation.problem
        self._model = derivation.problem.M1

    @cached_property
    def reference(self) -> Point:
        """Values of the constants and of M1's parameters, at a law of M0 or the nearest to one."""
        problem, nesting = self._problem, self._derivation.nesting
        null = _simple_point(problem.M0.valid, (*problem.constants, *problem.M0.parameters))
        projection = self._derivation.projections.get("P1")
        for mapping in (nesting.embedding if nesting else {}, projection.point if projection else {}):
            image = moved(mapping, null) if set(mapping) == set(self._model.parameters) else None
            point = (image or {}) | {constant: null[constant] for constant in problem.constants}
            if image and holds(self._model.valid.closure().condition, point):
                return point
        return _simple_point(self._model.valid, (*problem.constants, *self._model.parameters))

    @cached_property
    def held(self) -> Point:
        """Where a parameter stays while another varies: off the null, where formulas are often singular."""
        point, nesting = self.reference, self._derivation.nesting
        for parameter, value in nesting.embedding.items() if nesting else ():
            if parameter in point and not value.has(*self._problem.M0.parameters):
                unit = Rational(10) ** round(math.log10(self._scale(parameter)))
                steps = (unit, unit / 4, -unit, -unit / 4)
                others = (point | {parameter: point[parameter] + step} for step in steps)
                point = next((p for p in others if holds(self._model.valid.condition, p)), point)
        return point

    def curves(self, stem: str) -> Drawing | None:
        """Both averages of H1 or of pi1, against each parameter in turn."""
        quantities = self._drawable([f"{stem}.{average}" for average in AVERAGES])
        if not quantities:
            return None

        def draw(figure: "Figure") -> None:
            varying = [s for s in self._model.parameters if any(q.expr.has(s) for q in quantities)]
            parameters = varying[:_MOST_PANELS]
            panels = self._panels(figure, len(parameters))
            for axes, parameter in zip(panels, parameters, strict=True):
                self._draw_curves(axes, parameter, quantities)
                others = [
                    Tex(s, " = ", float(self.held[s])) for s in self._model.parameters if s != parameter
                ]
                axes.set_title(math_label(Tex(others).latex) if others else "")
            panels[0].set_ylabel(math_label(head(stem).latex))
            panels[-1].legend()

        return draw

    def projection(self) -> Drawing | None:
        """Each coordinate of P0: its level sets if M1 has two parameters, and its graph if it has one."""
        coordinates = self._drawable([f"P0.{parameter.name}" for parameter in self._problem.M0.parameters])
        if not coordinates or len(self._model.parameters) > 2:
            return None

        def draw(figure: "Figure") -> None:
            for axes, coordinate in zip(self._panels(figure, len(coordinates)), coordinates, strict=True):
                label = math_label(head(coordinate.name if len(coordinates) > 1 else "P0").latex)
                if len(self._model.parameters) == 2:
                    self._draw_levels(axes, coordinate)
                    axes.set_title(label)
                else:
                    self._draw_curves(axes, self._model.parameters[0], [coordinate])
                    axes.set_ylabel(label)

        return draw

    def _drawable(self, names: Sequence[str]) -> list[Quantity]:
        found = [self._derivation.quantities[name] for name in names if name in self._derivation.quantities]
        return [q for q in found if q.form in _CURVE_POINTS and q.expr.has(*self._model.parameters)]

    @staticmethod
    def _panels(figure: "Figure", count: int) -> list[Any]:
        figure.set_size_inches(6.3 if count > 1 else 4.4, 2.4)
        return list(figure.subplots(1, count, squeeze=False)[0])

    def _draw_curves(self, axes: Any, parameter: Symbol, quantities: Sequence[Quantity]) -> None:
        import numpy as np

        heights = []
        for quantity in quantities:
            grid = self._grid(parameter, _CURVE_POINTS[quantity.form])
            values = self._values(quantity, {parameter: grid})
            second = quantity.name.endswith(AVERAGES[1])
            label = quantity.name.partition(".")[2]
            axes.plot(grid, values, color=COLOURS[second], linestyle="--" if second else "-", label=label)
            heights += [values[np.isfinite(values)]]
        heights = [finite for finite in heights if finite.size]
        peaks = [finite.max() for finite in heights]
        if len(peaks) > 1 and min(peaks) > 0 and max(peaks) > _LINEAR_RATIO * min(peaks):
            axes.set_yscale("log")
            axes.set_ylim(min(peaks) / 1e3, min(max(peaks), min(peaks) * 1e5) * 2)
        elif heights and min(finite.min() for finite in heights) >= 0:
            # A pole at the edge of the space would flatten the rest of the curve.
            top = max(min(finite.max(), 5 * np.quantile(finite, 0.9)) for finite in heights)
            axes.set_ylim(0, 1.05 * top or 1)
        axes.set_xlim(*self._window(parameter))
        axes.set_xlabel(math_label(Tex(parameter).latex))

    def _draw_levels(self, axes: Any, coordinate: Quantity) -> None:
        import numpy as np

        across, up = self._model.parameters
        x, y = np.meshgrid(*(self._grid(s, _GRID_POINTS[coordinate.form]) for s in (across, up)))
        values = self._values(coordinate, {across: x, up: y})
        if not np.isfinite(values).any():
            raise NumericalError("the projection has no value in the range of the figure")
        quantiles = np.nanquantile(values, [0.05, 0.2, 0.4, 0.6, 0.8])
        # One digit, or as many as tell the levels apart where they lie far from 0.
        digits = 1 + int(np.log10(max(np.abs(quantiles).max() / (np.ptp(quantiles) or np.inf), 0.5) * 2))
        levels = sorted({float(f"{level:.{digits}g}") for level in quantiles})
        lines = axes.contour(x, y, values, levels=levels, colors=COLOURS[0], linewidths=1, linestyles="-")
        axes.clabel(lines, fmt="%.12g")
        axes.set(xlim=self._window(across), ylim=self._window(up))
        axes.set(xlabel=math_label(Tex(across).latex), ylabel=math_label(Tex(up).latex))
        if 1 / 3 < np.ptp(x) / np.ptp(y) < 3:
            axes.set_aspect("equal")

    def _values(self, quantity: Quantity, grids: Mapping[Symbol, Any]) -> Any:
        """The quantity on the grids, with nan outside the parameter space and where it is infinite."""
        import numpy as np

        symbols = list(self.reference)
        columns = np.broadcast_arrays(*(grids.get(s, float(self.held[s])) for s in symbols))
        indicator = sp.Piecewise((1, self._model.valid.closure().condition), (0, True))
        inside = np.broadcast_to(vectorise(indicator, symbols)(*columns) == 1, columns[0].shape)
        values = np.full(inside.shape, np.nan)
        function = vectorise(quantity.expr, symbols, region=quantity.region)
        values[inside] = function(*(column[inside] for column in columns))
        return np.where(np.isfinite(values), values, np.nan)

    def _grid(self, parameter: Symbol, count: int) -> Any:
        import numpy as np

        edges = np.linspace(*self._window(parameter), count + 1)
        return (edges[1:] + edges[:-1]) / 2

    def _window(self, parameter: Symbol) -> tuple[float, float]:
        """The range of an axis: about the reference point and the edges of both spaces, within M1's."""
        others = {s: value for s, value in self.held.items() if s != parameter}
        space = self._model.valid.renamed(others)
        centre, reach = float(self.reference[parameter]), _REACH * self._scale(parameter)
        edges = sorted(_edges(space, parameter))
        null_edges = _edges(self._problem.M0.valid.renamed(others), parameter)
        marks = [centre, *(edge for edge in null_edges if abs(edge - centre) < 5 * reach)]
        low, high = min(marks) - reach, max(marks) + reach
        closed = space.closure().condition
        if edges and not holds(closed, {parameter: Rational(edges[0]) - 1}):
            low = max(low, edges[0])
        if edges and not holds(closed, {parameter: Rational(edges[-1]) + 1}):
            high = min(high, edges[-1])
        return low, high

    def _scale(self, parameter: Symbol) -> float:
        index = self._model.parameters.index(parameter)
        with suppress(InputError, NumericalError):  # a model need not have a Fisher information
            information = float(evaluate(self._model.fisher_information[index, index], self.reference, 5))
            if 0 < information < float("inf"):
                return float(information**-0.5)
        return abs(float(self.reference[parameter])) or 1.0


def _edges(region: Region, parameter: Symbol) -> Iterator[float]:
    breaks = landmarks(region.condition, parameter).breaks
    return (float(edge) for edge in breaks if edge.is_number and edge.is_real)


def _near_edges(region: Region, parameter: Symbol) -> list[Expr]:
    edges = sorted(exact_number(edge) for edge in _edges(region, parameter))
    if all(not edge or 1 / _PLAIN <= abs(edge) <= _PLAIN for edge in edges):
        return []
    middles = [(low + high) / 2 for low, high in pairwise(edges) if low and high]
    return [*middles, *(edge * factor for factor in _NEAR_FACTORS for edge in edges if edge)]


def _simple_point(region: Region, symbols: Sequence[Symbol]) -> Point:
    """Of small whole numbers and fractions, unless the region has its edges far from these."""
    choices = [[*_near_edges(region, s), *_SIMPLE_VALUES] for s in symbols]
    for values in islice(product(*choices), _MOST_TRIES):
        point = dict(zip(symbols, values, strict=True))
        whole = all(value.is_Integer for s, value in point.items() if s.is_integer)
        if whole and holds(region.condition, point):
            return point
    return next(iter(sample_points(region, symbols, 1)), dict.fromkeys(symbols, S.One))
