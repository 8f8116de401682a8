"""The values that the report of a derivation reads."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

import sympy as sp
from sympy import Basic, Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.steps import Check, Form
from symbolic_ibf.intrinsic.results import Derivation
from symbolic_ibf.models import Relation
from symbolic_ibf.numeric import Quantity, evaluate
from symbolic_ibf.report.curves import Plots
from symbolic_ibf.report.document import Report
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.phrases import head, left_side

_DIGITS = 7

Rounding = Callable[[Expr], Expr]


def derivation_report(derivation: Derivation, *, hurried: bool = False) -> Report:
    """If `hurried`, constants stay integrals, as there is no time for their values."""
    rounding: Rounding = (lambda expr: expr) if hurried or derivation.timed_out else rounded
    problem = derivation.problem
    values = {
        "derivation": derivation,
        "problem": problem,
        "q": derivation.quantities,
        "prior_formula": partial(prior_formula, derivation, rounding),
        "rounded": rounding,
        "equal_to": partial(equal_to, rounding),
        "checks": _checks(derivation),
        "closed_bounds": _closed_bounds(derivation),
        "plots": Plots(derivation),
    }
    return Report("derive.j2", problem.title or "Intrinsic priors", values)


def _closed_bounds(derivation: Derivation) -> list[Basic]:
    """Each strict bound of M1 on which M0 lies, as it would read if it let M0 in."""
    if not derivation.nesting or derivation.nesting.relation is not Relation.BOUNDARY:
        return []
    strict = sp.ordered(derivation.problem.M1.valid.condition.atoms(sp.Lt, sp.Gt))
    met = [bound for bound in strict if (bound.lhs - bound.rhs).xreplace(derivation.nesting.embedding) == 0]
    return [relation(bound.lhs, f"{bound.rel_op}=", bound.rhs) for bound in met]


def _checks(derivation: Derivation) -> list[tuple[Tex, tuple[Check, ...]]]:
    """Each formula that has checks. The coordinates of a projection share theirs, and so do two priors."""
    found = {
        name.partition(".")[0] if name.startswith("P") else name: _checks_of(quantity)
        for name, quantity in derivation.quantities.items()
        if not name.startswith("pi")
    }
    listed = [(head(name), checks) for name, checks in found.items()]
    for average, solution in derivation.solution.items():
        listed.append((Tex([head(f"pi0.{average}"), head(f"pi1.{average}")]), solution.checks))
        if solution.propriety and solution.propriety.mass:
            listed.append(
                (Tex(r"\text{mass of }", head(f"pi1.{average}")), _checks_of(solution.propriety.mass))
            )
    return [(name, checks) for name, checks in listed if checks]


def _checks_of(quantity: Quantity) -> tuple[Check, ...]:
    """An infinity has no digits to agree."""
    finite = quantity.form in (Form.CLOSED, Form.NUMERIC)
    return tuple(check if finite else replace(check, digits=0) for check in quantity.checks)


def prior_formula(derivation: Derivation, rounding: Rounding, name: str) -> Tex:
    """A prior after its equals sign, with H by its name where it is an integral that has been displayed."""
    prior = derivation[name]
    limit = derivation.quantities.get(f"H1.{name.split('.')[1]}")
    if name.startswith("pi1") and limit is not None and limit.form is Form.NUMERIC:
        rest = sp.powsimp(prior.expr / limit.expr, combine="exp")
        if not rounding(rest).has(sp.Integral, sp.Sum, sp.nan):
            named = left_side(limit, derivation.problem.constants)
            if not rest.is_Add:
                if rounding(rest) == 1:
                    return Tex("= " if rest == 1 else r"\approx ", named)
                return Tex(equal_to(rounding, rest), r" \cdot ", named)
    return equal_to(rounding, prior.expr)


def equal_to(rounding: Rounding, expr: Expr) -> Tex:
    return Tex("= " if rounding(expr) == expr else r"\approx ", rounding(expr))


@lru_cache(maxsize=64)
def rounded(expr: Expr) -> Expr:
    """With a decimal for each constant that is known only as an integral or a sum. A factor 1.000000 goes."""
    if not expr.has(sp.Integral, sp.Sum):
        return expr
    if not expr.free_symbols:
        with suppress(NumericalError):
            value = evaluate(expr, {}, _DIGITS + 2)
            return sp.S.One if abs(value - 1) < 0.5 * 10**-_DIGITS else sp.Float(value, _DIGITS)
        return expr
    if expr.is_Add or expr.is_Mul:
        constant = expr.func(*(part for part in expr.args if not part.free_symbols))
        return expr.func(rounded(constant), *(rounded(part) for part in expr.args if part.free_symbols))
    return expr.func(*map(rounded, expr.args)) if expr.is_Pow or isinstance(expr, sp.exp) else expr
