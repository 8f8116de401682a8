"""What the ledger's templates need beyond the ledger: numbers of any size, and convergence plots."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import mpmath
import sympy as sp
from sympy import Basic, Expr

from symbolic_ibf.claims import Basis, Entry, Ledger, Verdict
from symbolic_ibf.claims.findings import Convergence, Point
from symbolic_ibf.claims.scope import PROBLEM_FUNCTIONS, trial_u
from symbolic_ibf.claims.statements import Claim, Statement
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.numeric.precise.values import Mpf
from symbolic_ibf.report.figures import COLOURS, Drawing
from symbolic_ibf.report.notation import Tex, number
from symbolic_ibf.syntax import as_written

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Numbered = tuple[int, Entry]

_COLUMNS = 4
_PANELS = 24
_LARGEST_PLOTTED = 10**13


def ledger_values(ledger: Ledger) -> dict[str, Any]:
    numbered = list(enumerate(ledger.entries, 1))
    return {
        "ledger": ledger,
        "parts": [(file, [item for item in numbered if item[1].file is file]) for file in ledger.files],
        "value": value,
        "place": place,
        "power_of_ten": _power_of_ten,
        "plots": plots,
        "trial_u": trial_u(symbol("t")),
        "mentioned": _mentioned,
        "written": written,
    }


def written(claim: Claim) -> Statement:
    """With its formulas as the author has them, for a simplified claim may read as a tautology."""
    functions = PROBLEM_FUNCTIONS if claim.problem else ()
    return replace(claim.statement, **{key: as_written(text, functions) for key, text in claim.texts.items()})


def value(found: Mpf | Expr, digits: int = 6) -> Tex:
    """As `number`, and also beyond the range of a double. An exact expression stays as it is."""
    if isinstance(found, Basic) and not found.is_Float:
        return Tex(found)
    if not mpmath.isfinite(found) or not found or 1e-300 < abs(found) < 1e300:
        return number(float(found), digits)
    mantissa, _, exponent = mpmath.nstr(mpmath.mpf(found), digits).partition("e")
    return Tex(rf"{mantissa} \times 10^{{{int(exponent)}}}")


def place(point: Point) -> list[Tex]:
    """Each value exactly: as a decimal if it is a short one."""
    return [Tex(s, " = ", value(sp.Float(v)) if _is_short_decimal(v) else v) for s, v in point.items()]


def _power_of_ten(size: int) -> Tex:
    return Tex(f"10^{{{round(math.log10(size))}}}" if size > 100 else str(size))


def _is_short_decimal(exact: Expr) -> bool:
    return bool(exact.is_Rational and exact.q > 1 and exact == sp.Rational(f"{float(exact):.6g}"))


def _mentioned(entries: Sequence[Numbered]) -> list[Quantity]:
    """The formulas of these claims, for the legend of special functions."""
    parts = [[*vars(entry.claim.statement).values(), entry.finding.truth] for _, entry in entries]
    return [Quantity("", part) for each in parts for part in each if isinstance(part, Expr)]


def plots(entries: Sequence[Numbered], basis: Basis) -> list[Drawing]:
    """A panel for each claim of this basis, in as many figures as it takes."""
    shown = [(n, e.verdict, e.finding.convergence) for n, e in entries if e.finding.basis == basis]
    panels = [(n, verdict, trend) for n, verdict, trend in shown if trend and len(_curve(trend)) > 1]
    return [_drawing(panels[first : first + _PANELS]) for first in range(0, len(panels), _PANELS)]


def _curve(trend: Convergence) -> list[tuple[int, float]]:
    pairs = ((size, float(abs(error))) for size, error in zip(trend.sizes, trend.errors, strict=True))
    return [(size, error) for size, error in pairs if size < _LARGEST_PLOTTED and 1e-100 < error < 1e100]


def _drawing(panels: Sequence[tuple[int, Verdict, Convergence]]) -> Drawing:
    def draw(figure: "Figure") -> None:
        from matplotlib.ticker import LogLocator

        rows = math.ceil(len(panels) / _COLUMNS)
        figure.set_size_inches(6.3 * max(min(len(panels), _COLUMNS), 2) / _COLUMNS, 0.3 + 1.3 * rows)
        for index, (claim, verdict, trend) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, min(len(panels), _COLUMNS), index)
            sizes, errors = zip(*_curve(trend), strict=True)
            axes.loglog(sizes, errors, ".-", color=COLOURS[verdict is Verdict.FALSE])
            axes.set(title=f"Claim {claim}: {verdict}", ylim=(min(errors) / 4, max(errors) * 4))
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_locator(LogLocator(numticks=4))
            axes.minorticks_off()
            axes.tick_params(labelsize=8)
        figure.supxlabel("sample size", fontsize=10)

    return draw
