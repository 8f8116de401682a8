"""The report of a comparison on data, and its figures."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.evidence import Evidence, Formulas, Point
from symbolic_ibf.evidence.averages import TrainingAverages
from symbolic_ibf.report.document import Report
from symbolic_ibf.report.figures import COLOURS
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Curve = Callable[[], Sequence[Point]]
"""Called only when its figure is drawn."""

_LABELS = {
    "arithmetic": "arithmetic",
    "geometric": "geometric",
    "median": "median",
    "fractional": "fractional",
    "expected": "expected",
    "intrinsic_prior": "intrinsic prior",
    "uncorrected": "uncorrected",
}
_LINES = {
    "arithmetic": (COLOURS[0], "-", "o"),
    "geometric": (COLOURS[1], "--", "s"),
    "median": (COLOURS[2], ":", "^"),
    "intrinsic_prior": ("black", "-.", ""),
}


def comparison_report(
    evidence: Evidence, formulas: Formulas, table: Table, prior_odds: float, growth: Curve, sensitivity: Curve
) -> Report:
    values = {
        "evidence": evidence,
        "formulas": formulas,
        "problem": formulas.problem,
        "data": table,
        "prior_odds": prior_odds,
        "labels": _LABELS,
        "probability": _probability,
        "spread": partial(_draw_spread, evidence.training) if evidence.training else None,
        "growth": lambda figure: _draw_growth(_points(growth), figure),
        "sensitivity": lambda figure: _draw_sensitivity(_points(sensitivity), figure),
    }
    return Report("compare.j2", formulas.problem.title or "Intrinsic Bayes factors", values)


def _probability(value: float, is_certain: bool) -> Tex:
    if is_certain:
        return Tex(f"{value:.0f}")
    return Tex("> 0.9999" if value > 0.9999 else "< 0.0001" if value < 0.0001 else f"{value:.4f}")


def _points(curve: Curve) -> Sequence[Point]:
    if len(points := curve()) < 2:
        raise NumericalError("too few of its points could be computed")
    return points


def _draw_spread(training: TrainingAverages, figure: "Figure") -> None:
    axes = figure.subplots()
    assert training.spread is not None
    axes.stairs(training.spread.shares, training.spread.edges, fill=True, color="#c9ced6")
    for name, correction in training.corrections.items():
        colour, style, _ = _LINES[name]
        axes.axvline(correction.log, color=colour, linestyle=style, label=_LABELS[name])
    axes.set(xlabel=r"$\log B_{01}$ of a training sample", ylabel="share of the samples")
    figure.legend(loc="outside upper center", ncols=3)


def _draw_growth(points: Sequence[Point], figure: "Figure") -> None:
    gaps = [
        Point(size, {name: value - logs["intrinsic_prior"] for name, value in logs.items()})
        for size, logs in points
        if "intrinsic_prior" in logs
    ]
    panels = figure.subplots(1, 2 if gaps else 1, squeeze=False)[0]
    _draw_factors(panels[0], points, r"$\log B_{10}$")
    panels[0].axhline(0, color="#999999", linewidth=0.6, zorder=0)
    figure.legend(loc="outside upper center", ncols=len(_LINES))
    if gaps:
        _draw_factors(panels[1], gaps, r"$\log B_{10}$, less the intrinsic prior's")
    for axes in panels:
        _label_rows(axes, points[0].size, points[-1].size)


def _label_rows(axes: "Axes", low: int, high: int) -> None:
    axes.set_xlabel("rows")
    if high <= 5 * low:
        axes.locator_params(axis="x", integer=True)
        return
    axes.set_xscale("log")
    if high <= 1000 * low:
        steps = (1, 3) if high > 30 * low else (1, 2, 5)
        ticks = [t for power in range(6) for step in steps if low <= (t := step * 10**power) <= high]
        axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()


def _draw_sensitivity(points: Sequence[Point], figure: "Figure") -> None:
    axes = figure.subplots()
    _draw_factors(axes, points, r"$\log B_{10}$")
    axes.set(xlabel="training size", xticks=[point.size for point in points])
    figure.legend(loc="outside upper center", ncols=len(_LINES))


def _draw_factors(axes: "Axes", points: Sequence[Point], label: str) -> None:
    for name, (colour, style, marker) in _LINES.items():
        if known := [(size, logs[name]) for size, logs in points if name in logs]:
            sizes, values = zip(*known, strict=True)
            axes.plot(
                sizes, values, color=colour, linestyle=style, marker=marker, markersize=3, label=_LABELS[name]
            )
    axes.set_ylabel(label)
    axes.ticklabel_format(axis="y", useOffset=False)
