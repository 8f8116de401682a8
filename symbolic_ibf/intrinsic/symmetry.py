"""The divergence is the same however the observation is shifted, scaled or mirrored."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.models import Law
from symbolic_ibf.models.equations import Solution, UnsolvedError, solutions
from symbolic_ibf.models.nesting import matches
from symbolic_ibf.models.probing import agree
from symbolic_ibf.numeric.landmarks import landmarks

_SHIFT, _SCALE = sp.Dummy("m", real=True), sp.Dummy("s", real=True)


@dataclass(frozen=True)
class Standardised:
    source: Law
    """With its location, its scale or both taken out."""
    back: Solution
    """The projection of the original source, in terms of the projection of this one."""


def standardised(source: Law, target: Law, unknowns: Sequence[Symbol]) -> Standardised | None:
    """Take out a location or a scale, if both families are closed under a change of it."""
    symbols = [
        s for s in sorted_symbols(source.density) if s != source.observation and not target.density.has(s)
    ]
    if not symbols:
        return None
    for move in _moves(source):
        own = _action(source, symbols, move)
        theirs = own and _action(target, unknowns, move)
        chosen = own and theirs and _normalising(own, source)
        if own and theirs and chosen:
            shift, scale = chosen.get(_SHIFT, S.Zero), chosen.get(_SCALE, S.One)
            facts = (source.valid & target.valid).facts
            values = {
                s: tidy(value.xreplace({_SHIFT: shift, _SCALE: scale}), facts) for s, value in own.items()
            }
            inverse = {_SHIFT: -shift / scale, _SCALE: 1 / scale}
            back = {u: tidy(value.xreplace(inverse), facts) for u, value in theirs.items()}
            return Standardised(replace(source.renamed(values), valid=source.valid), back)
    return None


def centre(source: Law, target: Law, unknown: Symbol) -> Expr | None:
    """The fixed point of a reflection that leaves the source alone and moves only this unknown."""
    x = source.observation
    if source.discrete:
        return None
    others = [s for s in sorted_symbols(source.density) if s != x]
    ends = [end for end in source.ends if not end.is_infinite]
    marks = landmarks(source.density, x)
    peaks = [mark for mark in (*marks.centres, *marks.breaks) if mark != 0 and mark not in others]
    middles = [S.Zero, *others, *peaks, *([sp.Add(*ends) / len(ends)] if ends else [])]
    mirrors = [(2 * c - x, [(2 * c - unknown, c)]) for c in middles]
    if source.ends == (0, S.Infinity):
        middles = [S.One, *others, *(sp.exp(s) for s in others), *peaks]
        mirrors = [(c**2 / x, [(c**2 / unknown, c), (2 * sp.log(c) - unknown, sp.log(c))]) for c in middles]
    for image, moves in mirrors:
        stretch = -image.diff(x)
        if not agree(
            source.density.xreplace({x: image}) * stretch, source.density, source.valid & source.support
        ):
            continue
        for moved, fixed in moves:
            mirrored = target.density.xreplace({x: image, unknown: moved}) * stretch
            if agree(mirrored, target.density, target.valid & source.support):
                return fixed
    return None


def _moves(source: Law) -> Iterator[Expr]:
    """The observation in terms of a standardised one. A positive one is moved on the log scale."""
    x = source.observation
    if source.ends == (-S.Infinity, S.Infinity):
        yield from (_SHIFT + _SCALE * x, _SCALE * x, _SHIFT + x)
    elif source.ends == (0, S.Infinity) and not source.discrete:
        yield from (sp.exp(_SHIFT) * x**_SCALE, sp.exp(_SHIFT) * x)


def _action(law: Law, parameters: Sequence[Symbol], move: Expr) -> Solution | None:
    """The parameters of the standardised observation, if its law is in the same family."""
    x = law.observation
    valid = law.valid & Region(relation(_SCALE, ">", S.Zero))
    moved = Law(x, law.density.xreplace({x: move}) * move.diff(x), law.support, valid)
    natural = [c for c in sp.And.make_args(law.valid.condition) if c.is_Relational and c.rel_op in "<>"]
    return next(matches(moved, replace(law, valid=Region(sp.And(*natural))), parameters), None)


def _normalising(action: Solution, source: Law) -> Solution | None:
    """The shift and scale that make a positive parameter 1 and a real one 0."""
    facts = source.valid.facts.given(relation(_SCALE, ">", S.Zero))
    standard = {s: value - int(facts.is_positive(s)) for s, value in action.items()}
    shifted = [equation for equation in standard.values() if equation.has(_SHIFT)]
    scaled = [e for s, e in standard.items() if e.has(_SCALE) and e not in shifted and facts.is_positive(s)]
    with suppress(UnsolvedError):
        return next(solutions([*shifted[:1], *scaled[:1]], [_SHIFT, _SCALE], facts), None)
    return None
