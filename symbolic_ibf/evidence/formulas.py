"""The formulas that a comparison needs. Each is derived when first asked for, and serves for any data."""

from collections.abc import Mapping
from functools import cached_property
from math import isnan

import sympy as sp
from sympy import Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.steps import Form
from symbolic_ibf.evidence.variance import SecondMoment, is_long
from symbolic_ibf.intrinsic import Deriver, Status
from symbolic_ibf.intrinsic.limits import mean_of
from symbolic_ibf.marginals import SampleMarginal, sample_marginal
from symbolic_ibf.marginals.solving import is_slow
from symbolic_ibf.models import Formula, Hypothesis, Problem, Relation
from symbolic_ibf.numeric import Quantity, vectorise_log
from symbolic_ibf.numeric.landmarks import depth

INSIDE = (Relation.NESTED, Relation.BOUNDARY)
"""The relations in which M1 holds M0, or comes arbitrarily near it."""


class Formulas:
    """The problem's constants must have their values."""

    def __init__(self, problem: Problem, u: Formula | None = None) -> None:
        self.problem, self.u = problem, u
        self.marginals = sample_marginal(problem.M0), sample_marginal(problem.M1)
        self.deriver = None if problem.covariates else Deriver(problem, u)
        self._moments: dict[tuple[str, str], SecondMoment] = {}

    @property
    def has_intrinsic_priors(self) -> bool:
        """Whether M1's boundary is written with > or with >= changes none of its marginals."""
        return self.deriver is not None and self.problem.nesting.relation in INSIDE

    def quantity(self, name: str) -> Quantity:
        assert self.deriver is not None
        return self.deriver.quantity(name)

    def closed_form(self, name: str, size: int) -> tuple[Expr, tuple[sp.Symbol, ...]] | None:
        """m0, m1 or B01 with its arguments, if there is a fast formula for a sample of this size."""
        if self.deriver is None or len(sample := self.deriver.training.sample) != size:
            return None
        found = self.quantity(name)
        return (found.expr, sample) if found.form is Form.CLOSED and not is_slow(found.expr) else None

    def H1_is_out_of_reach(self, at: Mapping[str, float]) -> bool:
        """Whether it has three dimensions, or two and a long formula on which quadrature fails here."""
        assert self.deriver is not None
        model, sample, factor = self.problem.M1, self.deriver.training.sample, self.quantity("B01").expr
        is_long_and_closed = self.closed_form("B01", 2) is not None and is_long(factor)
        if model.discrete or not (depth(factor) or is_long_and_closed):
            return False
        mean = mean_of(factor, model, sample, model.closed_space)
        if depth(factor):
            return depth(mean.outcome.value) > 2
        return isnan(vectorise_log(mean.definition, model.parameters, careful=False)(**at))

    @cached_property
    def intrinsic_marginals(self) -> tuple[SampleMarginal, SampleMarginal]:
        """Under the arithmetic intrinsic priors. Raises NumericalError if there are none."""
        assert self.deriver is not None
        solution = self.deriver.solution("arithmetic")
        if solution.status is not Status.EXISTS:
            raise NumericalError(f"there is no arithmetic intrinsic prior. {solution.reason}")
        first, second = (
            start if prior == start.prior else SampleMarginal(start.model, prior)
            for start, prior in zip(
                self.marginals, (self.quantity(f"pi{i}.arithmetic").expr for i in (0, 1)), strict=True
            )
        )
        return first, second

    def second_moment(self, average: str, model: Hypothesis) -> SecondMoment:
        if self.deriver is None:
            raise NumericalError("means are derived only for models without covariates")
        if (average, model.name) not in self._moments:
            self._moments[average, model.name] = SecondMoment(self.deriver, average, model)
        return self._moments[average, model.name]
