"""Figures in one style, as the same bytes on every run."""

import io
import logging
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[["Figure"], None]

COLOURS = ["#1f5fa8", "#c8501e", "#2a8a5c", "#7a4fa3", "#8a6d1d", "#555555"]
_STYLE: Any = {
    "figure.figsize": (6.3, 2.7),
    "figure.constrained_layout.use": True,
    "font.family": "STIXGeneral",
    "font.size": 10,
    "mathtext.fontset": "cm",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.use_mathtext": True,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10,
    "axes.prop_cycle": f"cycler('color', {COLOURS})".replace("#", ""),
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "symbolic_ibf",
}
_LETTER_INCHES = 0.07
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def picture(draw: Drawing, kind: str) -> bytes:
    """Let `draw` fill an empty figure, and give the figure as "pdf" or "svg"."""
    from matplotlib import style
    from matplotlib.figure import Figure

    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it warns about the dates in Matplotlib's fonts
    with style.context(["default", _STYLE]):
        figure = Figure()
        draw(figure)
        for axes in figure.axes:
            _thin_ticks(axes)
        content = io.BytesIO()
        figure.savefig(content, format=kind, metadata=_UNDATED[kind])
    return content.getvalue()


def _thin_ticks(axes: Any) -> None:
    """Matplotlib spaces ticks as if each label had three or four digits."""
    from matplotlib.ticker import AutoLocator

    if isinstance(axes.xaxis.get_major_locator(), AutoLocator):
        axes.apply_aspect()
        inches = axes.get_position().width * axes.figure.get_figwidth()
        low, high = sorted(axes.get_xlim())
        for bins in range(len(axes.get_xticks()), 1, -1):
            ticks = axes.get_xticks()
            labels = axes.xaxis.get_major_formatter().format_ticks(ticks)
            letters = max(len(re.sub(r"\\[a-z]+|[${}]", "", label)) for label in labels)
            if inches * (ticks[1] - ticks[0]) / (high - low) > _LETTER_INCHES * (letters + 1.5):
                return
            axes.locator_params(axis="x", nbins=bins)


def math_label(latex: str) -> str:
    """Notation as a label. Matplotlib sets a subset of LaTeX, which holds every symbol's name."""
    return f"${latex}$"
