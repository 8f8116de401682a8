"""The whole job, in stages, so that what is finished survives a time limit."""

import logging
from dataclasses import dataclass, field

from sympy import Expr, Symbol

from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.steps import CheckStatus
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.information.cautions import prior_cautions, split_cautions
from symbolic_ibf.information.codelength import Codelength, codelength_size
from symbolic_ibf.information.consistency import Outlook, study_consistency
from symbolic_ibf.information.formulas import ModelFormulas, model_formulas
from symbolic_ibf.information.growth import Growth, errors_as_n_grows
from symbolic_ibf.information.robust import PriorTerm, derive_prior_term
from symbolic_ibf.information.size_formulas import SizeFormulas, size_formulas
from symbolic_ibf.information.split import NoSplitError, Split, find_split
from symbolic_ibf.information.values import Criterion, Values
from symbolic_ibf.marginals import Statistic, sample_marginal
from symbolic_ibf.models import Hypothesis, Problem

_log = logging.getLogger(__name__)


@dataclass
class OnData:
    values: Values
    codelength: Codelength | None = None

    def complete(self, distortion: float | None) -> None:
        """Add what may take long: the exact values and the codelength sample size."""
        values, problem = self.values, self.values.problem
        values.notes += split_cautions(problem, values.split)
        if not problem.covariates:
            try:
                self.codelength = codelength_size(values.table.observed, distortion)
            except NumericalError as reason:
                values.notes.append(f"There is no codelength sample size: {reason}.")
        for model in problem.models:
            values.add_exact(model)
        if values.log_B10.keys() & {Criterion.LAPLACE, Criterion.EXACT}:
            values.notes += prior_cautions(problem)


@dataclass(frozen=True)
class ExactMarginal:
    formula: Expr
    statistics: tuple[Statistic, ...]
    growth: Growth


@dataclass
class InSymbols:
    problem: Problem
    split: Split | None = None
    models: dict[str, ModelFormulas] = field(default_factory=dict)
    sizes: list[SizeFormulas] = field(default_factory=list)
    prior_term: PriorTerm | None = None
    exact: dict[str, ExactMarginal] = field(default_factory=dict)
    consistency: tuple[Outlook, ...] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def n(self) -> Symbol:
        """The sample size."""
        return fresh_symbol(
            ["n", "N"], {s for model in self.problem.models for s in model.density.free_symbols}
        )

    def complete(self) -> None:
        for model in self.problem.models:
            _log.info("deriving the information of %s", model.name)
            self.models[model.name] = found = model_formulas(model, self.n)
            if found.irregularity:
                self.notes.append(f"{model.name} has no criteria: {found.irregularity.message}.")
        try:
            self._add_prior_based(find_split(self.problem))
        except NoSplitError as reason:
            self.notes.append(reason.note)
        for model in self.problem.models:
            if model.parameters and model.has_prior and not self.models[model.name].irregularity:
                self._add_exact(model)
        self.consistency = study_consistency()

    def _add_prior_based(self, split: Split) -> None:
        larger = self.models[split.larger.name]
        if larger.irregularity is None:
            self.split = split
            self.notes += split_cautions(self.problem, split)
            self.sizes = size_formulas(split, larger)
            self.prior_term = derive_prior_term()

    def _add_exact(self, model: Hypothesis) -> None:
        """The closed form is kept only if it stands up to quadrature on a sample."""
        _log.info("integrating the likelihood of %s", model.name)
        try:
            marginal = sample_marginal(model)
            is_closed = not marginal.reduced.moving and marginal.formula is not None
        except InputError:
            is_closed = False
        growth = errors_as_n_grows(self.problem, marginal) if is_closed else None
        if growth and growth.check.status is not CheckStatus.FAILED:
            formula = marginal.expression.xreplace({marginal.size: self.n})
            self.exact[model.name] = ExactMarginal(formula, marginal.statistics, growth)
        else:
            self.notes.append(f"No closed form was established for the marginal of {model.name}.")
