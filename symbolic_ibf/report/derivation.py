"""The values that the report of a derivation reads."""

from functools import partial

import sympy as sp

from symbolic_ibf.core.steps import Check, Form
from symbolic_ibf.intrinsic.results import Derivation
from symbolic_ibf.report.curves import Plots
from symbolic_ibf.report.document import Report
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.phrases import head, left_side


def derivation_report(derivation: Derivation) -> Report:
    problem = derivation.problem
    values = {
        "derivation": derivation,
        "problem": problem,
        "q": derivation.quantities,
        "prior_formula": partial(prior_formula, derivation),
        "checks": _checks(derivation),
        "plots": Plots(derivation),
    }
    return Report("derive.j2", problem.title or "Intrinsic priors", values)


def _checks(derivation: Derivation) -> list[tuple[Tex, tuple[Check, ...]]]:
    """Each formula that has checks. The coordinates of a projection share theirs, and so do two priors."""
    found = {
        name.partition(".")[0] if name.startswith("P") else name: quantity.checks
        for name, quantity in derivation.quantities.items()
        if not name.startswith("pi")
    }
    listed = [(head(name), checks) for name, checks in found.items()]
    for average, solution in derivation.solution.items():
        listed.append((Tex([head(f"pi0.{average}"), head(f"pi1.{average}")]), solution.checks))
        if solution.propriety and solution.propriety.mass:
            listed.append((Tex(r"\text{mass of }", head(f"pi1.{average}")), solution.propriety.mass.checks))
    return [(name, checks) for name, checks in listed if checks]


def prior_formula(derivation: Derivation, name: str) -> Tex:
    """The right side of a prior, with H by its name where it is an integral that has been displayed."""
    prior = derivation[name]
    limit = derivation.quantities.get(f"H1.{name.split('.')[1]}")
    if name.startswith("pi1") and limit is not None and limit.form is Form.NUMERIC:
        rest = sp.powsimp(prior.expr / limit.expr, combine="exp")
        if not rest.has(sp.Integral, sp.Sum, sp.nan):
            named = left_side(limit, derivation.problem.constants)
            factor = Tex("(", rest, ")") if rest.is_Add else rest
            return named if rest == 1 else Tex(factor, r" \cdot ", named)
    return Tex(prior.expr)
