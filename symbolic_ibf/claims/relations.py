"""Divergence, and equality up to a constant."""

from collections.abc import Sequence
from dataclasses import replace

import mpmath
import sympy as sp
from sympy import Symbol

from symbolic_ibf.claims.equality import Comparison, stands
from symbolic_ibf.claims.features import telling_points
from symbolic_ibf.claims.findings import Basis, Counterexample, Diagnosis, Finding, Point, refuted, undecided
from symbolic_ibf.claims.points import simplest, trials
from symbolic_ibf.claims.sides import Side, value
from symbolic_ibf.claims.statements import Verdict
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import fresh_symbol, sorted_symbols
from symbolic_ibf.models.pieces import substituted


def judge_divergence(side: Side, diverges: bool, region: Region) -> Finding:
    """To diverge is to have no finite value, as the mean of a Cauchy law has none."""
    core, outlying, edges = trials([side], region)
    points = [*core, *outlying, *edges, *telling_points([side.worked], region, core)]

    def is_known(point: Point) -> bool:
        found = side.at(point, 8)
        return found is not None and not side.is_in_doubt(point, found)

    def refutes(point: Point) -> bool:
        return is_known(point) and mpmath.isfinite(side.at(point, 8)) == diverges

    for point in filter(refutes, points):
        point = simplest(point, region, refutes)
        if not stands(side, point, side.at(point, 8)):
            return undecided("a closed form and numerical work disagree", point)
        return replace(refuted(Counterexample(point, side.at(point, 8))), truth=side.worked)
    for point in core:
        if not is_known(point):
            return undecided("it could not be computed", point)
    if side.worked.is_number:
        return Finding(Verdict.TRUE, Basis.ALGEBRA, truth=side.worked)
    judged = sum(map(is_known, points))
    return Finding(Verdict.TRUE, Basis.SEARCH, judged, truth=side.worked)


def judge_up_to_constant(comparison: Comparison, varying: Sequence[Symbol], *, additive: bool) -> Finding:
    """The offset is constant if it is the same at a second point, which is an equation in both points."""
    (left, right), region = comparison.formulas, comparison.region
    taken = sorted_symbols(left, right, region.condition)
    twins = {s: fresh_symbol([f"{s.name}_prime"], taken, integer=bool(s.is_integer)) for s in varying}
    left_twin, right_twin = substituted(left, twins), substituted(right, twins)
    sides = (left + right_twin, right + left_twin) if additive else (left * right_twin, right * left_twin)
    both = region & region.renamed(twins)
    finding = Comparison.of(*sides, both).finding()
    offset = right - left if additive else right / left
    if finding.counterexample:
        point = finding.counterexample.point
        for place in (point, {**point, **{s: point[twin] for s, twin in twins.items() if twin in point}}):
            place = {**comparison.trials.core[0], **place}
            if None not in comparison.values(place) and comparison.is_in_doubt(place):
                return undecided("a side could not be computed", place)
        here, there = (value(formula, point, 8) for formula in (offset, substituted(offset, twins)))
        if here is not None and there is not None:
            return replace(refuted(Counterexample(point, here, there)), subject="offset")
    if finding.verdict is not Verdict.TRUE:
        return finding
    point = comparison.trials.core[0]
    constant = value(offset, point, 15)
    if constant is None or not mpmath.isfinite(constant) or not (additive or constant):
        # One side is 0 or infinite throughout, which no constant makes up for.
        return comparison.finding()
    if set(varying) >= offset.free_symbols:
        number = sp.Float(constant, 15)
        return replace(finding, diagnosis=Diagnosis(term=number) if additive else Diagnosis(factor=number))
    return finding
