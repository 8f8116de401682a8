"""The effective sample sizes as formulas."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symbolic_ibf.information.designs import Design, Rows, groups_by_indicator
from symbolic_ibf.information.factoring import determinant, factored, is_legible, solved
from symbolic_ibf.information.formulas import ModelFormulas
from symbolic_ibf.information.sizes import normal_mean
from symbolic_ibf.information.split import Split

_MOST_COUPLED = 2  # common parameters


@dataclass(frozen=True)
class SizeFormulas:
    """For tested parameters whose estimates are uncorrelated, one entry each."""

    design: Design
    variances: tuple[Expr, ...]
    general: tuple[Expr, ...]
    tess: tuple[Expr, ...]
    """Empty outside normal linear models."""
    common_determinant: Expr


def size_formulas(split: Split, larger: ModelFormulas) -> list[SizeFormulas]:
    """For the rows as the model has them, and for the special case of a covariate that marks two groups."""
    if larger.row is None:
        return []
    designs: list[Design | None] = [larger.design]
    if isinstance(larger.design, Rows) and not larger.weights:
        designs.append(groups_by_indicator(larger.model))
    row = split.axes.T * larger.row * split.axes
    found = (_sizes(split, row, design) for design in designs if design is not None)
    return [sizes for sizes in found if sizes is not None]


def _sizes(split: Split, row: sp.Matrix, design: Design) -> SizeFormulas | None:
    p, total = len(split.tested), row.applyfunc(design.total)
    tilted = _tilted(total, p)
    if tilted is None or not (tilted.T * total * tilted).applyfunc(factored).is_diagonal():
        return None
    shares = [factored((tilted[:, j].T * row * tilted[:, j])[0]) for j in range(p)]
    sums = {share: factored(design.total(share)) for share in shares}
    if 0 in sums.values():
        return None
    general = tuple(factored(sums[a] ** 2 / design.total(a**2)) for a in shares)
    if not all(map(is_legible, general)):
        return None
    tess = () if normal_mean(split) is None else tuple(factored(sums[a] / design.greatest(a)) for a in shares)
    return SizeFormulas(design, tuple(1 / sums[a] for a in shares), general, tess, determinant(total[p:, p:]))


def _tilted(total: sp.Matrix, p: int) -> sp.Matrix | None:
    """The tested axes, tilted so that they carry no information about the common parameters."""
    tilted = sp.eye(total.rows)[:, :p]
    coupled = [j for block in total.connected_components() if min(block) < p for j in block if j >= p]
    if not coupled:
        return tilted
    common = total.extract(coupled, coupled)
    if len(coupled) > _MOST_COUPLED or determinant(common) == 0:
        return None
    tilts = -solved(common, total.extract(coupled, list(range(p))))
    for place, j in enumerate(coupled):
        tilted[j, :] = tilts[place, :]
    return tilted
