"""The information of one model, and the constant that BIC leaves out, as formulas."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import expand_logs, tidy
from symbolic_ibf.checking import check_total
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.steps import Check, CheckStatus, Form, form_of
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.fitting import (
    Average,
    Estimators,
    Irregularity,
    Kind,
    ReducedModel,
    closed_estimators,
    reduce_model,
    roughness,
)
from symbolic_ibf.information.designs import Design, Rows, groups_by_cases
from symbolic_ibf.information.factoring import determinant, factored, is_legible
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.totals import definition

MOST_WRITTEN_OUT = 5  # parameters; the information of a larger model is given through its predictors

_SINGULAR = Irregularity(Kind.SINGULAR, "the information is singular, so no data determine the parameters")


@dataclass(frozen=True)
class ModelFormulas:
    reduced: ReducedModel
    design: Design
    irregularity: Irregularity | None = None
    """If there is one, there is nothing else."""
    estimators: Estimators | None = None
    kernel: sp.ImmutableMatrix | None = None
    """The expected information in one row about the predictors."""
    checks: tuple[Check, ...] = ()
    row: sp.ImmutableMatrix | None = None
    """The same about the parameters."""
    weights: Mapping[Symbol, Expr] = field(default_factory=dict)
    """Names in `row` for factors that differ from row to row and hold parameters."""
    information: sp.ImmutableMatrix | None = None
    """The mean of `row` over the rows."""
    eigenvalues: tuple[Expr, ...] = ()
    eigenvectors: sp.ImmutableMatrix | None = None
    """Columns, not normalised."""
    s: Expr | None = None
    constant: Expr | None = None
    """What BIC leaves out of minus twice the log marginal."""

    @property
    def model(self) -> Hypothesis:
        return self.reduced.model


def model_formulas(model: Hypothesis, n: Symbol) -> ModelFormulas:
    reduced, groups = reduce_model(model), groups_by_cases(model)
    found = ModelFormulas(reduced, groups or Rows(n, model.covariates), roughness(model))
    if found.irregularity or not model.parameters:
        return found
    kernel, checks = _checked_kernel(reduced)
    found = replace(found, estimators=closed_estimators(model), kernel=kernel, checks=checks)
    if len(model.parameters) > MOST_WRITTEN_OUT or form_of(sp.Tuple(*kernel)) is not Form.CLOSED:
        return found
    row, weights = _in_parameters(reduced, kernel, abbreviate=groups is None)
    design = groups or Rows(n, (*model.covariates, *weights))
    information = row.applyfunc(lambda entry: factored(design.total(entry)) / n)
    volume = determinant(information)
    if volume == 0:
        return ModelFormulas(reduced, design, _SINGULAR)
    values, vectors = _diagonalised(information)
    found = replace(
        found,
        design=design,
        row=row,
        weights=weights,
        information=information,
        eigenvalues=values,
        eigenvectors=vectors,
    )
    return _with_constant(found, volume) if is_legible(volume) else found


def _checked_kernel(reduced: ReducedModel) -> tuple[sp.ImmutableMatrix, tuple[Check, ...]]:
    """Each entry came from second derivatives, and is checked against the mean product of the scores."""
    law, entries, checks = reduced.law, reduced.information.as_mutable(), []
    scores = [law.density.diff(predictor) / law.density for predictor in reduced.symbols]
    for j, k in reduced.curvatures:
        integrand = scores[j] * scores[k] * law.density
        if form_of(entries[j, k]) is Form.CLOSED:
            check = check_total(entries[j, k], integrand, law.boxes, law.valid)
            if check.status is CheckStatus.FAILED:
                entries[j, k] = entries[k, j] = definition(integrand, law.boxes)
            else:
                checks.append(check)
    weakest = min(checks, key=lambda check: (check.status is CheckStatus.PASSED, check.digits), default=None)
    return entries.as_immutable(), (weakest,) if weakest else ()


def _in_parameters(
    reduced: ReducedModel, kernel: sp.ImmutableMatrix, *, abbreviate: bool
) -> tuple[sp.ImmutableMatrix, dict[Symbol, Expr]]:
    model = reduced.model
    definitions = {predictor.symbol: predictor.definition for predictor in reduced.predictors}
    names: dict[Expr, Symbol] = {}

    def written(entry: Expr) -> Expr:
        entry = factored(tidy(entry, reduced.law.valid.facts)).xreplace(definitions)
        fixed, varying = entry.as_independent(*model.covariates, as_Add=False)
        if not (abbreviate and varying.has(*model.parameters)):
            return entry
        taken = [*model.density.free_symbols, *names.values()]
        return fixed * names.setdefault(varying, fresh_symbol(["w", "u", "h", "g"], taken))

    slopes = sp.Matrix([[each.weights.get(p, 0) for p in model.parameters] for each in reduced.predictors])
    row = sp.ImmutableMatrix(slopes.T * kernel.applyfunc(written) * slopes)
    return row, {name: varying for varying, name in names.items()}


def _diagonalised(information: sp.ImmutableMatrix) -> tuple[tuple[Expr, ...], sp.ImmutableMatrix | None]:
    """By the quadratic formula, so only if no more than two parameters are coupled at a time."""
    values, vectors = list(information.diagonal()), sp.eye(information.rows)
    for block in information.connected_components():
        if len(block) > 2:
            return (), None
        if len(block) == 2:
            i, j = block
            entries = information[i, i], information[i, j], information[j, j]
            shared = sp.Mul(
                *(f for f in sp.Mul.make_args(entries[0]) if all(f in sp.Mul.make_args(e) for e in entries))
            )
            a, b, c = (entry / shared for entry in entries)
            root = sp.sqrt((a - c) ** 2 + 4 * b**2)
            values[i], values[j] = shared * (a + c + root) / 2, shared * (a + c - root) / 2
            vectors[i, i] = vectors[j, j] = 2 * b
            vectors[j, i] = c - a + root
            vectors[i, j] = -vectors[j, i]
    return tuple(values), sp.ImmutableMatrix(vectors)


def _with_constant(found: ModelFormulas, volume: Expr) -> ModelFormulas:
    """Only the factors that the parameters give are simplified; the rest, from the design, is positive."""
    model, k = found.model, len(found.model.parameters)
    factors = sp.Mul.make_args(volume)
    own = sp.Mul(*(f for f in factors if not f.has(Average) and f.free_symbols <= model.density.free_symbols))
    rest, facts = volume / own, model.valid.facts
    if rest != 1 and not facts.is_nonnegative(own):
        own, rest = (
            (-own, sp.expand_mul(-rest, deep=False)) if facts.is_nonpositive(own) else (sp.S.One, volume)
        )
    found = replace(found, s=tidy(sp.root(own, k), facts) * sp.root(rest, k))
    try:
        log_prior = expand_logs(sp.log(model.prior), facts)
    except InputError:
        return found
    log_volume = expand_logs(sp.log(own), facts) + sp.log(rest)
    return replace(found, constant=log_volume - k * (sp.log(2) + sp.log(sp.pi)) - 2 * log_prior)
