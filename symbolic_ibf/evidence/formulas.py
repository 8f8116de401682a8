"""The formulas that a comparison needs. Each is derived when first asked for, and serves for any data."""

from functools import cached_property

import sympy as sp
from sympy import Expr

from symbolic_ibf.core.errors import NumericalError
from symbolic_ibf.core.steps import Form
from symbolic_ibf.intrinsic import Deriver, Status
from symbolic_ibf.marginals import SampleMarginal, sample_marginal
from symbolic_ibf.models import Formula, Hypothesis, Problem
from symbolic_ibf.models.pieces import branches, in_cases
from symbolic_ibf.numeric import Quantity


class Formulas:
    """The problem's constants must have their values."""

    def __init__(self, problem: Problem, u: Formula | None = None) -> None:
        self.problem, self.u = problem, u
        self.marginals = sample_marginal(problem.M0), sample_marginal(problem.M1)
        self.deriver = None if problem.covariates else Deriver(problem, u)
        self._means: dict[tuple[Expr, str], Quantity] = {}

    @property
    def has_intrinsic_priors(self) -> bool:
        return self.deriver is not None and self.problem.nesting.nested

    def quantity(self, name: str) -> Quantity:
        assert self.deriver is not None
        return self.deriver.quantity(name)

    def training_marginal(self, model: Hypothesis, size: int) -> tuple[Expr, tuple[sp.Symbol, ...]] | None:
        """The derivation's closed form for a sample of this size, with its arguments, if it has one."""
        if self.deriver is None or len(self.deriver.training.sample) != size:
            return None
        marginal = self.quantity(model.name.lower())
        return (marginal.expr, self.deriver.training.sample) if marginal.form is Form.CLOSED else None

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

    def squared_term(self, average: str) -> Expr:
        """The square of B01, or of its log. Raises NumericalError unless B01 has a closed form."""
        if self.deriver is None or (factor := self.quantity("B01")).form is not Form.CLOSED:
            raise NumericalError("B01 has no closed form")
        term = sp.log if average == "geometric" else sp.Id
        facts = factor.region.facts
        # A sample with a zero marginal is left out, and so adds nothing to the variance.
        cases = branches(factor.expr, facts)
        return in_cases(
            [(where, sp.S.Zero if b in (0, sp.oo) else term(b) ** 2) for where, b in cases], facts
        )

    def mean(self, statistic: Expr, model: Hypothesis) -> Quantity:
        assert self.deriver is not None
        if (statistic, model.name) not in self._means:
            self._means[statistic, model.name] = self.deriver.mean(statistic, model, "mean")
        return self._means[statistic, model.name]
