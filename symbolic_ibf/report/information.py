"""The values that the reports of the information criteria read, and their figures."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.core.symbols import fresh_symbol, symbol
from symbolic_ibf.information import Criterion, InSymbols, OnData, consistency
from symbolic_ibf.information.codelength import Codelength
from symbolic_ibf.information.designs import Groups, in_sum_notation
from symbolic_ibf.information.growth import Growth
from symbolic_ibf.information.robust import CAP
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.report.document import Report
from symbolic_ibf.report.figures import COLOURS
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.widths import width

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE = "Information criteria"
_NAMES = {
    Criterion.BIC: r"\mathrm{BIC}",
    Criterion.LAPLACE: r"\mathrm{Laplace}",
    Criterion.BIC_TESS: r"\mathrm{BIC}_{\mathrm{TESS}}",
    Criterion.PBIC: r"\mathrm{PBIC}",
    Criterion.PBIC_STAR: r"\mathrm{PBIC}^{*}",
    Criterion.EXACT: r"-2\log m",
}
_SHARED = {
    "label": {name: Tex(latex) for name, latex in _NAMES.items()},
    "cap": float(CAP),
    "names": {"M0": Tex("M_0"), "M1": Tex("M_1")},
}


def numbers_report(details: OnData) -> Report:
    values = details.values
    shown = {
        "values": values,
        "problem": values.problem,
        "codelength": details.codelength,
        "draw_distortion": details.codelength and partial(_draw_distortion, details.codelength),
    }
    return Report("criteria-numbers.j2", values.problem.title or _TITLE, _SHARED | shown)


def formulas_report(details: InSymbols) -> Report:
    problem = details.problem

    def spelt(expr: Expr) -> Expr:
        columns = {problem.observation, *problem.covariates}
        for found in details.models.values():
            columns |= {*found.weights, *found.reduced.symbols} - set(found.model.parameters)
        return in_sum_notation(expr, details.n, columns)

    shown = {
        "details": details,
        "problem": problem,
        "n": details.n,
        "spelt": spelt,
        "array": lambda entries: _array(entries.applyfunc(spelt)),
        "hatted": _hatted,
        "named_roots": _named_roots,
        "groups_of": lambda design: design.groups if isinstance(design, Groups) else (),
        "study": consistency,
        "draw_errors": lambda growth: partial(_draw_errors, growth),
        "draw_consistency": partial(_draw_consistency, details.consistency),
    }
    return Report("criteria-formulas.j2", problem.title or _TITLE, _SHARED | shown)


def _hatted(expr: Expr, model: Hypothesis) -> Expr:
    return sp.sympify(expr).xreplace({p: symbol(f"{p.name}_hat") for p in model.parameters})


def _named_roots(eigenvalues: Sequence[Expr]) -> dict[Expr, Symbol]:
    """A name for each square root, which would otherwise be written four times."""
    whole = sp.Tuple(*eigenvalues)
    names: dict[Expr, Symbol] = {}
    for root in sp.ordered(p for p in whole.atoms(sp.Pow) if p.exp is sp.S.Half and p.base.is_Add):
        names[root] = fresh_symbol(["R"], [*whole.free_symbols, *names.values()])
    return names


def _array(entries: sp.Matrix) -> Tex | None:
    """None if it would not fit the page."""
    widths = [max(width(Tex(entry).latex) for entry in column) + 2 for column in entries.T.tolist()]
    if sum(widths) > 0.85 * LINE:
        return None
    cells = [
        part
        for row in entries.tolist()
        for j, entry in enumerate(row)
        for part in (" & " if j else r" \\ ", entry)
    ]
    return Tex(r"\begin{pmatrix} ", *cells[1:], r" \end{pmatrix}")


def _draw_distortion(codelength: Codelength, figure: "Figure") -> None:
    axes = figure.subplots()
    curve = {m: bits for m, bits in codelength.curve.items() if bits > 0}
    axes.loglog(list(curve), list(curve.values()), marker="o", markersize=2.5)
    axes.axhline(codelength.tolerance, color=COLOURS[-1], linestyle="--", linewidth=0.8, label="tolerance")
    axes.axvline(codelength.size, color=COLOURS[1], linewidth=0.8, label=f"$m = {codelength.size}$")
    axes.set(xlabel="number of points $m$", ylabel="distortion $D_m$ (bits)")
    axes.legend()


def _draw_errors(growth: Growth, figure: "Figure") -> None:
    axes = figure.subplots()
    for (name, latex), style in zip(_NAMES.items(), ("-", "-", ":", "--", ":", ":"), strict=True):
        errors = {n: abs(row[name]) for n, row in growth.errors.items() if row.get(name)}
        if errors:
            axes.loglog(
                list(errors), list(errors.values()), style, marker="o", markersize=2.5, label=f"${latex}$"
            )
    axes.set(xlabel="sample size", ylabel="absolute error")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_consistency(outlooks: Sequence[consistency.Outlook], figure: "Figure") -> None:
    panels: Any = figure.subplots(1, 2, sharey=True)
    for axes, name in zip(panels, (Criterion.BIC_TESS, Criterion.PBIC), strict=True):
        for outlook in outlooks:
            if outlook.criterion == name and outlook.signal == 0:
                axes.semilogx(consistency.GROUPS, outlook.right, label=f"$r = {outlook.replicates}$")
        axes.set(title=f"${_NAMES[name]}$", xlabel="number of groups $p$", ylim=(-0.03, 1.03))
    panels[0].set_ylabel("share of runs choosing the null")
    panels[1].legend(loc="lower right")
