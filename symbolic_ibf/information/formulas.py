"""The ingredients of the criteria as formulas."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import expand_logs, tidy
from symbolic_ibf.checking import check_total
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.steps import Check, CheckStatus, Form, form_of
from symbolic_ibf.fitting import (
    Average,
    Estimators,
    Irregularity,
    ReducedModel,
    closed_estimators,
    reduce_model,
    roughness,
)
from symbolic_ibf.information.designs import Design, Rows, groups_by_cases, groups_by_indicator
from symbolic_ibf.information.sizes import normal_mean
from symbolic_ibf.information.split import Split
from symbolic_ibf.models import Hypothesis
from symbolic_ibf.models.totals import definition

MOST_WRITTEN_OUT = 5  # parameters; the information of a larger model is given through its predictors
_MOST_COUPLED = 2


@dataclass(frozen=True)
class ModelFormulas:
    reduced: ReducedModel
    irregularity: Irregularity | None = None
    """If there is one, there is nothing else."""
    estimators: Estimators | None = None
    kernel: sp.ImmutableMatrix | None = None
    """The expected information in one row about the predictors."""
    checks: tuple[Check, ...] = ()
    row: sp.ImmutableMatrix | None = None
    """The same about the parameters."""
    information: sp.ImmutableMatrix | None = None
    """Its mean over the rows."""
    eigenvalues: tuple[Expr, ...] = ()
    eigenvectors: sp.ImmutableMatrix | None = None
    """Columns, not normalised."""
    determinant: Expr | None = None
    s: Expr | None = None
    constant: Expr | None = None
    """What BIC leaves out of minus twice the log marginal."""

    @property
    def model(self) -> Hypothesis:
        return self.reduced.model


@dataclass(frozen=True)
class SizeFormulas:
    """For tested parameters whose estimates are uncorrelated, one entry each."""

    design: Design
    variances: tuple[Expr, ...]
    general: tuple[Expr, ...]
    tess: tuple[Expr, ...]
    """Empty outside normal linear models."""
    common_determinant: Expr


def model_formulas(model: Hypothesis) -> ModelFormulas:
    reduced = reduce_model(model)
    if (rough := roughness(model)) or not model.parameters:
        return ModelFormulas(reduced, rough)
    kernel, checks = _checked_kernel(reduced)
    estimators = closed_estimators(model)
    if len(model.parameters) > MOST_WRITTEN_OUT or form_of(sp.Tuple(*kernel)) is not Form.CLOSED:
        return ModelFormulas(reduced, None, estimators, kernel, checks)
    row = _in_parameters(reduced, kernel)
    information = row.applyfunc(Rows(S.One, model.covariates).total)
    facts = model.valid.facts
    blocks = [information.extract(block, block) for block in information.connected_components()]
    determinant = s = constant = None
    if max(block.rows for block in blocks) <= _MOST_COUPLED + (not model.covariates):
        determinant = sp.Mul(*(_factored(block.det(method="berkowitz")) for block in blocks))
        plain, averaged = _apart(determinant)
        s = tidy(sp.root(plain, row.rows), facts) * sp.root(averaged, row.rows)
        constant = _constant(model, expand_logs(sp.log(plain), facts) + sp.log(averaged), facts)
    values, vectors = _diagonalised(information)
    return ModelFormulas(
        reduced, None, estimators, kernel, checks, row, information, values, vectors, determinant, s, constant
    )


def size_formulas(split: Split, row: sp.ImmutableMatrix | None, n: Symbol) -> list[SizeFormulas]:
    """For the rows as the model has them, and for the special case of a covariate that marks two groups."""
    model = split.larger
    if row is None:
        return []
    by_cases = groups_by_cases(model)
    designs = [by_cases] if by_cases else [Rows(n, model.covariates), groups_by_indicator(model)]
    information = (split.axes.T * row * split.axes).applyfunc(sp.expand_mul)
    found = (_sizes(split, information, design) for design in designs if design is not None)
    return [sizes for sizes in found if sizes is not None]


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


def _in_parameters(reduced: ReducedModel, kernel: sp.ImmutableMatrix) -> sp.ImmutableMatrix:
    weights = sp.Matrix(
        [[predictor.weights.get(p, 0) for p in reduced.model.parameters] for predictor in reduced.predictors]
    )
    definitions = {predictor.symbol: predictor.definition for predictor in reduced.predictors}
    tidied = kernel.applyfunc(lambda entry: tidy(entry, reduced.law.valid.facts))
    return sp.ImmutableMatrix(weights.T * tidied * weights).xreplace(definitions)


def _diagonalised(information: sp.ImmutableMatrix) -> tuple[tuple[Expr, ...], sp.ImmutableMatrix | None]:
    """By the quadratic formula, so only if no more than two parameters are coupled at a time."""
    values, vectors = list(information.diagonal()), sp.eye(information.rows)
    for block in information.connected_components():
        if len(block) > _MOST_COUPLED:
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


def _constant(model: Hypothesis, volume: Expr, facts: Facts) -> Expr | None:
    try:
        prior = model.prior
    except InputError:
        return None
    return (
        volume - len(model.parameters) * (sp.log(2) + sp.log(sp.pi)) - 2 * expand_logs(sp.log(prior), facts)
    )


def _sizes(split: Split, row: sp.Matrix, design: Design) -> SizeFormulas | None:
    p, total = len(split.tested), row.applyfunc(design.total)
    coupled = [j for block in total.connected_components() if min(block) < p for j in block if j >= p]
    if len(coupled) > (1 if isinstance(design, Rows) and design.covariates else _MOST_COUPLED):
        return None
    common = total.extract(coupled, coupled)
    if coupled and _factored(common.det()) == 0:
        return None
    tilted = sp.eye(row.rows)[:, :p]
    for place, j in enumerate(coupled):
        tilt = -common.adjugate()[place, :] * total.extract(coupled, list(range(p))) / common.det()
        tilted[j, :] = tilt.applyfunc(_factored)
    precision = (tilted.T * total * tilted).applyfunc(_factored)
    if not precision.is_diagonal() or 0 in list(precision.diagonal()):
        return None
    shares = [_factored((tilted[:, j].T * row * tilted[:, j])[0]) for j in range(p)]
    sums = [_factored(design.total(share)) for share in shares]
    general = [
        _factored(first**2 / design.total(share**2)) for first, share in zip(sums, shares, strict=True)
    ]
    tess = [_factored(first / design.greatest(share)) for first, share in zip(sums, shares, strict=True)]
    return SizeFormulas(
        design,
        tuple(1 / first for first in sums),
        tuple(general),
        () if normal_mean(split) is None else tuple(tess),
        _factored(total[p:, p:].det(method="berkowitz")),
    )


def _factored(expr: Expr) -> Expr:
    """Factored with every function and root as a symbol, so that nothing inside one is expanded."""
    opaque = [*expr.atoms(sp.Function, sp.Max), *(p for p in expr.atoms(sp.Pow) if not p.exp.is_Integer)]
    masks = {part: sp.Dummy() for part in sp.ordered(opaque)}
    return sp.factor(expr.xreplace(masks)).xreplace({mask: part for part, mask in masks.items()})


def _apart(determinant: Expr) -> tuple[Expr, Expr]:
    """A factor that the parameters give, and a positive one that holds the averages over the rows."""
    plain, averaged = determinant.as_independent(Average, as_Add=False)
    return (
        (-plain, sp.expand_mul(-averaged, deep=False))
        if plain.could_extract_minus_sign() and averaged != 1
        else (plain, averaged)
    )
