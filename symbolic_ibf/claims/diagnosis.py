"""What is wrong with a false equation: a factor, a term, a sign, or the part of the domain."""

from collections.abc import Iterator
from itertools import combinations, islice

import mpmath
import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symbolic_ibf.calculus import tidy
from symbolic_ibf.claims.equality import Comparison, Outcome, agree
from symbolic_ibf.claims.findings import Diagnosis
from symbolic_ibf.claims.points import is_inside
from symbolic_ibf.claims.sides import Side
from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models.probing import negation
from symbolic_ibf.numeric import exact_number
from symbolic_ibf.numeric.landmarks import depth

_MOST_SIGNS = 24
_SIMPLE = 4
"""The most operations in a factor that depends on the symbols and is still worth naming."""
_SHOWN_DIGITS = 15


def diagnose(comparison: Comparison) -> Diagnosis:
    outcomes = {comparison.outcome(point) for point in comparison.trials.core}
    if Outcome.AGREE in outcomes:
        return Diagnosis(valid_where=_valid_part(comparison))
    factor, term = _offset(comparison, additive=False), _offset(comparison, additive=True)
    if factor is not None and term is not None and factor.is_number != term.is_number:
        factor, term = (factor, None) if factor.is_number else (None, term)
    return Diagnosis(factor, term)


def _offset(comparison: Comparison, *, additive: bool) -> Expr | None:
    """The formula less the truth, or over it, if that is a constant or simpler than the formula."""
    pairs = [comparison.values(point) for point in comparison.trials.core]
    if not all(v is not None and mpmath.isfinite(v) and (additive or v) for pair in pairs for v in pair):
        return None
    with mpmath.workdps(comparison.digits):
        offsets = [b - a if additive else b / a for a, b in pairs]  # type: ignore[operator]
    left, right = comparison.formulas
    offset = right - left if additive else right / left
    offset = offset if depth(offset) else tidy(offset, comparison.region.facts)
    if all(agree(offsets[0], other, min(comparison.digits, 40) * 3 // 4) for other in offsets):
        if offset.is_number and not depth(offset):
            return offset
        near = exact_number(offsets[0]).limit_denominator(comparison.digits)
        is_exact = near and agree(offsets[0], near._to_mpmath(200), comparison.digits * 3 // 4)
        return near if is_exact else sp.Float(offsets[0], min(comparison.digits, _SHOWN_DIGITS))
    limit = min(sp.count_ops(left), sp.count_ops(right)) // 2 + 1 if additive else _SIMPLE
    if depth(offset) or sp.count_ops(offset) > limit or sp.count_ops(offset) >= sp.count_ops(right):
        return None
    mended = right - offset if additive else right / offset
    confirmed = Comparison(comparison.left, Side(mended, mended), comparison.region).finding()
    return offset if confirmed.verdict is Verdict.TRUE else None


def _valid_part(comparison: Comparison) -> Basic | None:
    """A condition that parts the points at which the sides agree from those at which they differ."""
    outcomes = [(point, comparison.outcome(point)) for point in comparison.trials.core]
    judged = [(point, o is Outcome.AGREE) for point, o in outcomes if o is not Outcome.UNKNOWN]
    simple = list(_conditions(comparison.formulas))
    joined = [join(a, b) for a, b in combinations(simple, 2) for join in (sp.And, sp.Or)]
    separating = (
        condition
        for condition in (*simple, *joined)
        if all(is_inside(point, Region(condition)) == agrees for point, agrees in judged)
    )
    for condition in islice(separating, 4):
        for part in (Region(condition).closure(), Region(condition)):
            there = Comparison(comparison.left, comparison.right, comparison.region & part)
            if there.finding().verdict is Verdict.TRUE:
                return part.condition
    return None


def _conditions(formulas: tuple[Expr, Expr]) -> Iterator[Basic]:
    """Those that the formulas mention or imply, each with its opposite."""
    whole, free = sp.Tuple(*formulas), sorted_symbols(*formulas)
    kinks = [kink.args[0] for kink in sp.ordered(whole.atoms(sp.Abs, sp.sign))]
    extremes = [pair for e in sp.ordered(whole.atoms(sp.Min, sp.Max)) for pair in combinations(e.args, 2)]
    found = [*sp.ordered(whole.atoms(Relational)), *(relation(b, ">=", a) for a, b in extremes)]
    found += [*(relation(b, "<=", a) for a, b in extremes), *(relation(k, ">=", S.Zero) for k in kinks)]
    found += [relation(s, ">", S.Zero) for s in free]
    usable = [c for c in dict.fromkeys(found) if c.free_symbols <= set(free) and not depth(c)]
    for condition in usable[:6]:
        yield from (condition, negation(condition))


def with_one_sign_changed(formula: Expr) -> Iterator[Expr]:
    """The likeliest slips first: the terms of the formula, then those of its parts, and exponents."""
    changed = (
        other for other in _sign_changes(formula) if other != formula and not other.has(S.ImaginaryUnit)
    )
    return islice(changed, _MOST_SIGNS)


def _sign_changes(expr: Expr) -> Iterator[Expr]:
    if isinstance(expr, (sp.Piecewise, sp.hyper, AppliedUndef)) or hasattr(expr, "bound_symbols"):
        return

    def replaced(place: int, part: Expr) -> Expr:
        return expr.func(*expr.args[:place], part, *expr.args[place + 1 :])

    for place, part in enumerate(expr.args):
        if expr.is_Add or expr.is_Function or (expr.is_Pow and place == 1):
            yield replaced(place, -part)
    for place, part in enumerate(expr.args):
        yield from (replaced(place, other) for other in _sign_changes(part))
