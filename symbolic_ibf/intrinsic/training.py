"""The minimal training size: the least at which both marginals are finite."""

from collections.abc import Callable, Iterator

import mpmath
import sympy as sp
from sympy import Basic, S

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.steps import Form
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.intrinsic.marginals import Marginal
from symbolic_ibf.intrinsic.results import Shortfall, Training
from symbolic_ibf.models import Hypothesis, Problem
from symbolic_ibf.models.equations import is_finite
from symbolic_ibf.models.pieces import branches
from symbolic_ibf.models.probing import has_room, value_at
from symbolic_ibf.numeric import Quantity, sample_points, vectorise_log
from symbolic_ibf.numeric.landmarks import depth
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
    for where, found in _attempts(marginal, check):
        if (infinite := _infinite(found)) is not S.false:
            definition = marginal.total.definition
            return Shortfall(marginal.model.name, marginal.size, definition, where & infinite, found.steps)
    return None


def _attempts(marginal: Marginal, check: bool) -> Iterator[tuple[Basic, Quantity]]:
    """Counts diverge first when all of them lie at one end of the support, which is quick to try."""
    model, whole = marginal.model, marginal.total
    for end in model.ends if model.discrete and marginal.sample else ():
        if not end.is_infinite:
            corner = dict.fromkeys(marginal.sample, end)
            at_corner = Total(whole.integrand.xreplace(corner), whole.boxes, marginal.problem.ranges)
            found = at_corner.quantity(model.name, (), check=False)
            if check and _infinite(found) is not S.false:
                found = at_corner.quantity(model.name, (), check=True)
            yield sp.And(*(sp.Eq(x, end) for x in corner)), found
    yield S.true, marginal.where_positive(check=check)


def _infinite(marginal: Quantity) -> Basic:
    """Where it is infinite, if that is on more than a null set. An integral left standing is evaluated."""
    value, region = marginal.expr, marginal.region
    where = sp.Or(*(condition for condition, piece in branches(value, region.facts) if not is_finite(piece)))
    if has_room(where, region):
        return where
    if marginal.form is not Form.NUMERIC:
        return S.false
    symbols = sorted_symbols(value)
    points = sample_points(region, symbols, 2, suiting=[value])
    if depth(value) > 1 and points:
        # mpmath takes minutes to confirm that nested integrals diverge, so every point must agree instead.
        log = vectorise_log(value, symbols, careful=False)
        if all(log(*(float(point[s]) for s in symbols)) == mpmath.inf for point in points):
            return S.true
    return S.true if any(value_at(value, point, 4) == mpmath.inf for point in points) else S.false


def _no_size(failure: Shortfall) -> str:
    place = "" if failure.where is S.true else f" (at size {failure.size}, where {to_text(failure.where)})"
    cause = f"there is no training size: the marginal is infinite at every size up to {LARGEST_K}{place}"
    return f"{cause}; choose a prior with less mass near the edge of the space, such as prior = 'jeffreys'"
