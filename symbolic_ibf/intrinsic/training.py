"""The minimal training size: the least at which both marginals are finite."""

from collections.abc import Callable
from itertools import product

import mpmath
import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic.marginals import Marginal
from symbolic_ibf.intrinsic.results import Shortfall, Training
from symbolic_ibf.models import Hypothesis, Problem
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.pieces import branches
from symbolic_ibf.models.probing import Point, has_room, value_at
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.syntax import to_text

LARGEST_K = 8

Marginals = Callable[[Hypothesis, int], Marginal]


def find_training(problem: Problem, marginals: Marginals, *, check: bool) -> Training:
    """A larger sample keeps the marginals finite, so only the sizes k and k - 1 need the checker."""

    def shortfall(size: int, *, check: bool) -> Shortfall | None:
        larger_first = sorted((problem.M1, problem.M0), key=lambda model: -len(model.parameters))
        found = (_shortfall(marginals(model, size), check=check) for model in larger_first)
        return next((failure for failure in found if failure), None)

    # If the engine finds no size at all, its verdict is checked at the size that usually serves.
    usual = max(len(model.parameters) for model in problem.models)
    unchecked = next((n for n in range(LARGEST_K + 1) if not shortfall(n, check=False)), None)
    k = usual if unchecked is None else unchecked
    while failure := shortfall(k, check=check):
        if unchecked is None or k == LARGEST_K:
            raise InputError(_no_size(failure), f"{failure.model}.prior")
        k += 1
    while k and (failure := shortfall(k - 1, check=check)) is None:
        k -= 1
    size = k if problem.training_size is None else problem.training_size
    if size < k:
        raise InputError(f"{size} is below the minimal training size, k = {k}", "training_size")
    notes = []
    if failure and failure.where.has(*problem.constants):
        notes.append("For some values of the constants a smaller sample would do; this size serves for all.")
    return Training(k, problem.sample(size), failure, tuple(notes))


def _shortfall(marginal: Marginal, *, check: bool) -> Shortfall | None:
    found = marginal.where_positive(check=check)
    pieces = branches(found.expr, found.region.facts)
    where = sp.Or(*(condition for condition, value in pieces if not is_finite(value)))
    if not has_room(where, found.region):
        where = _found_infinite(marginal, found.expr, found.region)
    if where is S.false:
        return None
    return Shortfall(marginal.model.name, marginal.size, marginal.total.definition, where, found.steps)


def _found_infinite(marginal: Marginal, value: Expr, region: Region) -> Basic:
    """Where evaluation shows an integral that the engine left standing to diverge."""
    if form_of(value) is not Form.NUMERIC:
        return S.false
    for point in _trial_samples(marginal, value, region):
        if value_at(value, point, 4) == mpmath.inf:
            return sp.And(*(sp.Eq(x, point[x]) for x in marginal.sample if x.is_integer))
    return S.false


def _trial_samples(marginal: Marginal, value: Expr, region: Region) -> list[Point]:
    """Counts diverge first when all of them lie at one end of the support."""
    points = sample_points(region, [*marginal.sample, *sorted_symbols(value)], 2)
    ends = [end for end in marginal.model.ends if not end.is_infinite] if marginal.model.discrete else []
    return points + [
        point | dict.fromkeys(marginal.sample, end.xreplace(point))
        for point, end in product(points[:1], ends)
    ]


def _no_size(failure: Shortfall) -> str:
    place = "" if failure.where is S.true else f" (at size {failure.size}, where {to_text(failure.where)})"
    return f"there is no training size: the marginal is infinite at every size up to {LARGEST_K}{place}"
