"""Maximise an expected log-likelihood, one unknown at a time.

If the score in one unknown has a single root, at which it falls, then the objective rises and falls once in
that unknown. The root is then the global maximum, and over an interval the maximum is the point nearest to
it. Putting that back leaves a problem of the same kind with one unknown fewer.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import combinations, islice, pairwise

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.inequalities import CannotIsolateError, isolate, relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Form, form_of
from symbolic_ibf.core.symbols import fresh_symbol, sorted_symbols
from symbolic_ibf.intrinsic.simple_roots import recognised
from symbolic_ibf.intrinsic.symmetry import centre, standardised
from symbolic_ibf.models import Law
from symbolic_ibf.models.equations import UnsolvedError, is_finite, roots
from symbolic_ibf.models.nesting import matches
from symbolic_ibf.models.pieces import KINKS, branches, domain, is_possible, substituted
from symbolic_ibf.models.probing import at_most, has_room, holds_throughout, negation
from symbolic_ibf.models.totals import expectation


class SeveralRootsError(UnsolvedError):
    """A score has several roots, so that "the root" of it would mean nothing."""


class Verdict(Enum):
    UNIQUE = auto()
    TIED = auto()
    UNATTAINED = auto()
    """The objective keeps rising towards an end of the range."""
    EXCLUDED = auto()
    """The objective is minus infinity everywhere."""


@dataclass(frozen=True)
class Piece:
    """The maximum for those laws of the source that meet a condition."""

    condition: Basic = S.true
    point: dict[Symbol, Expr] = field(default_factory=dict)
    verdict: Verdict = Verdict.UNIQUE
    proved: bool = True
    """Whether it was shown to be the global maximum."""
    on_boundary: bool = False
    has_gaps: bool = False
    """Whether its point holds a root that exists for only some laws of the source."""


@dataclass(frozen=True)
class Maximisation:
    source: Law
    target: Law
    """Its `valid` holds all that is known: the range of the source, and where the target is a law."""
    unknowns: tuple[Symbol, ...]
    bounds: tuple[Basic, ...] = ()
    """Further conditions on the unknowns, none of them strict."""
    support_moves: bool = False
    """If so, the target's formula on the support of the source need not have mass 1."""
    standard: bool = False
    """Whether location and scale have been taken out of the source already."""

    @property
    def facts(self) -> Facts:
        return self.target.valid.facts

    def score(self, unknown: Symbol) -> Expr:
        return expectation(self.target.log_density.diff(unknown), self.source, self.facts)

    def given(self, condition: Basic) -> "Maximisation":
        region = Region(condition)
        source, target = (replace(law, valid=law.valid & region) for law in (self.source, self.target))
        return replace(self, source=source, target=target)

    def at(self, unknown: Symbol, value: Expr) -> "Maximisation":
        rest = tuple(u for u in self.unknowns if u != unknown)
        bounds = tuple(bound.xreplace({unknown: value}) for bound in self.bounds)
        return replace(self, target=self.target.renamed({unknown: value}), unknowns=rest, bounds=bounds)

    def without(self, bounds: Sequence[Basic]) -> "Maximisation":
        return replace(self, bounds=tuple(bound for bound in self.bounds if bound not in bounds))


def maximise(problem: Maximisation) -> list[Piece]:
    """Raises UnsolvedError if no method applies."""
    settled = [bound for bound in problem.bounds if not bound.has(*problem.unknowns)]
    if settled:
        return _provided(sp.And(*settled), problem.without(settled), Verdict.EXCLUDED)
    if not problem.unknowns:
        return [Piece()]
    for first, second in combinations([bound for bound in problem.bounds if bound.is_Relational], 2):
        if sp.expand(first.gts - first.lts + second.gts - second.lts) == 0:
            # Opposite bounds leave an equation, as when two uniform laws have the same width.
            return _on_face(problem.without([first, second]), first)
    peaks = {}
    for unknown in problem.unknowns:
        try:
            peaks[unknown] = peak = _peak(problem, unknown)
            if not peak[0].has(*problem.unknowns):
                return _eliminated(problem, unknown, *peak)
        except UnsolvedError as error:
            if isinstance(error, SeveralRootsError) and len(problem.unknowns) == 1:
                raise
    for unknown, peak in peaks.items():
        if not any(bound.has(unknown) for bound in problem.bounds):
            return _eliminated(problem, unknown, *peak)
    if len(problem.unknowns) == 1 and problem.bounds:
        (free,) = _only(maximise(problem.without(problem.bounds)))
        return _eliminated(problem, problem.unknowns[0], free.point[problem.unknowns[0]], False)
    return _by_active_bound(problem) if problem.bounds else _without_formula(problem)


def _only(pieces: list[Piece]) -> list[Piece]:
    if len(pieces) != 1 or pieces[0].verdict is not Verdict.UNIQUE:
        raise UnsolvedError(pieces)
    return pieces


def _provided(condition: Basic, problem: Maximisation, otherwise: Verdict) -> list[Piece]:
    """There is a maximum only where the condition holds."""
    condition = problem.facts.reduce(condition)
    if not is_possible(condition, problem.facts):
        return [Piece(verdict=otherwise)]
    if holds_throughout(condition, problem.target.valid):
        return maximise(problem.given(condition))
    found = maximise(problem.given(condition))
    found = [replace(piece, condition=piece.condition & condition) for piece in found]
    return [*found, Piece(negation(condition), verdict=otherwise)]


def _peak(problem: Maximisation, unknown: Symbol) -> tuple[Expr, bool]:
    """Where the objective turns from rising to falling (an infinity if it never does, nan if it is flat),
    and whether that was proved.
    """
    score, region = problem.score(unknown), problem.target.valid
    if form_of(score) is Form.NUMERIC and any(part.has(unknown) for part in score.atoms(sp.Integral, sp.Sum)):
        raise UnsolvedError(score)
    if is_zero(score, region.facts):
        return S.NaN, True
    pieces = [(where, value) for where, value in branches(score, region.facts, KINKS) if is_finite(value)]
    found = {}
    for where, value in pieces:
        for root in roots(value, unknown, region.facts.given(where)):
            inside = sp.And(where, region.condition).xreplace({unknown: root})
            if len(pieces) == 1 or has_room(S.true, Region(inside)):
                found[root] = value
    if len(found) > 1:
        found = {
            root: value for root, value in found.items() if has_room(S.true, region.renamed({unknown: root}))
        }
    if len(found) > 1:
        raise SeveralRootsError(score)
    for root, value in found.items():
        bend = tidy(value.diff(unknown).xreplace({unknown: root}), region.facts.without(unknown))
        at_root = region.renamed({unknown: root}) & Region(sp.And(*domain(root)))
        if (
            not is_finite(bend)
            or bend.has(sp.DiracDelta)
            or not holds_throughout(relation(bend, "<", S.Zero), at_root)
        ):
            raise UnsolvedError(score)
        return root, at_root.facts.is_negative(bend)
    for side, end in ((">", S.Infinity), ("<", S.NegativeInfinity)):
        if holds_throughout(relation(score, side, S.Zero), region):
            return end, True
    raise UnsolvedError(score)


def _eliminated(problem: Maximisation, unknown: Symbol, peak: Expr, proved: bool) -> list[Piece]:
    """Put the unknown at the point of its range that is nearest to its peak, and go on with the others."""
    own = [bound for bound in problem.bounds if bound.has(unknown)]
    if any(len(bound.free_symbols.intersection(problem.unknowns)) > 1 for bound in own):
        raise UnsolvedError(own)
    found = []
    for choice in _nearest(problem, unknown, peak, own):
        if not is_possible(choice.condition, problem.facts):
            continue
        if choice.verdict is not Verdict.UNIQUE:
            found.append(choice)
            continue
        value, rest = choice.point[unknown], problem.without(own).given(choice.condition)
        found += [
            replace(
                piece,
                condition=choice.condition & piece.condition,
                proved=proved and piece.proved,
                on_boundary=choice.on_boundary or piece.on_boundary,
            )
            for piece in _after(rest, unknown, value)
        ]
    return found


def _after(problem: Maximisation, unknown: Symbol, value: Expr) -> list[Piece]:
    """The maximum with one unknown set, provided that the target is still a law there."""
    known = sp.And.make_args(problem.target.valid.condition)
    natural = [part.xreplace({unknown: value}) for part in known if part.has(unknown)]
    natural += [part for part in domain(value, closed=True) if not problem.facts.holds(part)]
    needed = [part for part in natural if not part.has(*problem.unknowns) and not part.has(Root)]
    if S.false in needed:
        return [Piece(verdict=Verdict.UNATTAINED)]
    reduced = problem.at(unknown, value)
    rest = [
        part
        for part in sp.And.make_args(reduced.target.valid.condition)
        if part in known or part not in needed
    ]
    reduced = replace(reduced, target=replace(reduced.target, valid=Region(sp.And(*rest))))
    pieces = _provided(sp.And(*needed), reduced, Verdict.UNATTAINED)
    return [
        replace(piece, point={unknown: substituted(value, piece.point), **piece.point})
        if piece.verdict is Verdict.UNIQUE
        else piece
        for piece in pieces
    ]


def _nearest(problem: Maximisation, unknown: Symbol, peak: Expr, bounds: list[Basic]) -> list[Piece]:
    facts = problem.facts.without(unknown)
    try:
        spans = [(low, high) for ((_, low, high),) in Region(sp.And(*bounds)).boxes([unknown], facts)]
    except CannotIsolateError:
        raise UnsolvedError(bounds) from None
    spans = sorted(
        spans, key=lambda span: sum(facts.holds(at_most(end, span[0])) is True for _, end in spans)
    )
    if not spans:
        return [Piece(verdict=Verdict.EXCLUDED)]
    found = []
    for index, (low, high) in enumerate(spans):
        wins = [_beats(problem, unknown, high, later) for later, _ in spans[index + 1 : index + 2]]
        wins += [_beats(problem, unknown, low, earlier) for _, earlier in spans[:index][-1:]]
        found += [
            replace(p, condition=sp.And(p.condition, *wins))
            for p in _clamped(unknown, peak, low, high, facts)
        ]
    for (_, high), (low, _) in pairwise(spans):
        level = negation(_beats(problem, unknown, high, low)) & negation(_beats(problem, unknown, low, high))
        found.append(Piece(level, verdict=Verdict.TIED))
    return found


def _clamped(unknown: Symbol, peak: Expr, low: Expr, high: Expr, facts: Facts) -> list[Piece]:
    def at(end: Expr, condition: Basic) -> Piece:
        if end.is_infinite:
            return Piece(condition, verdict=Verdict.UNATTAINED)
        return Piece(condition, {unknown: end}, on_boundary=True)

    room = facts.reduce(at_most(low, high))
    empty = Piece(negation(room), verdict=Verdict.EXCLUDED)
    if low == high:
        return [at(low, S.true)]
    if peak is S.NaN:
        return [Piece(room, verdict=Verdict.TIED), empty]
    if peak.is_infinite:
        return [at(high if peak is S.Infinity else low, room), empty]
    for end, beyond in ((low, at_most(peak, low)), (high, at_most(high, peak))):
        if facts.holds(beyond):
            return [at(end, room), empty]
    above, below = facts.reduce(at_most(low, peak)), facts.reduce(at_most(peak, high))
    inside = Piece(sp.And(above, below), {unknown: peak})
    return [inside, at(low, room & negation(above)), at(high, room & negation(below)), empty]


def _beats(problem: Maximisation, unknown: Symbol, value: Expr, other: Expr) -> Basic:
    """The condition for the objective to be higher at one value of the unknown than at another."""
    log_density, facts = problem.target.log_density, problem.facts.without(unknown)
    difference = log_density.xreplace({unknown: value}) - log_density.xreplace({unknown: other})
    gain = sp.factor_terms(tidy(expectation(difference, problem.source, facts), facts))
    gain = sp.Mul(
        *(-1 if facts.is_negative(f) else f for f in sp.Mul.make_args(gain) if not facts.is_positive(f))
    )
    if gain.has(*problem.unknowns):
        raise UnsolvedError(gain)
    condition = facts.reduce(relation(gain, ">", S.Zero))
    for symbol in sorted_symbols(condition) if len(condition.free_symbols) == 1 else ():
        with suppress(CannotIsolateError):
            return isolate(condition, symbol, facts)
    return condition


def _by_active_bound(problem: Maximisation) -> list[Piece]:
    """Karush-Kuhn-Tucker: a bound that the maximum without it breaks holds with equality."""
    bound = problem.bounds[0]
    if not bound.is_Relational:
        raise UnsolvedError(bound)
    relaxed, found = problem.without([bound]), []
    for piece in maximise(relaxed):
        facts = problem.facts.given(piece.condition)
        met = facts.reduce(substituted(bound, piece.point)) if piece.verdict is Verdict.UNIQUE else S.false
        if is_possible(met, facts):
            found.append(replace(piece, condition=piece.condition & met, proved=False))
        if is_possible(negation(met), facts):
            broken = piece.condition & negation(met)
            found += [
                replace(on_face, condition=broken & on_face.condition, proved=False, on_boundary=True)
                for on_face in _on_face(relaxed.given(broken), bound)
            ]
    return found


def _on_face(problem: Maximisation, bound: Basic) -> list[Piece]:
    for unknown in (u for u in problem.unknowns if bound.has(u)):
        with suppress(UnsolvedError):
            edges = roots(bound.lhs - bound.rhs, unknown, problem.facts)
            if len(edges) == 1:
                return _after(problem, unknown, edges[0])
    raise UnsolvedError(bound)


def _without_formula(problem: Maximisation) -> list[Piece]:
    """No score equation can be solved and there is no bound, so turn to symmetry, and then to roots."""
    source, target, unknowns = problem.source, problem.target, problem.unknowns
    natural = Region(
        sp.And(*(part for part in sp.And.make_args(target.valid.condition) if part.has(*unknowns)))
    )
    family = replace(target, valid=natural)
    if itself := [] if problem.support_moves else list(islice(matches(source, family, unknowns), 2)):
        return [Piece(point=itself[0]) if len(itself) == 1 else Piece(verdict=Verdict.TIED)]
    if not problem.standard and (standard := standardised(source, family, unknowns)):
        inner = replace(target, support=standard.source.support, valid=natural & standard.source.valid)
        (piece,) = _only(maximise(replace(problem, source=standard.source, target=inner, standard=True)))
        return [
            replace(piece, point={u: substituted(value, piece.point) for u, value in standard.back.items()})
        ]
    for unknown in unknowns:
        if (middle := centre(source, target, unknown)) is not None:
            return _eliminated(problem, unknown, middle, False)
    return [_by_roots(problem)]


def _by_roots(problem: Maximisation) -> Piece:
    """With two unknowns, the root of the first score is put into the second."""
    if len(problem.unknowns) > 2:
        raise UnsolvedError(problem.unknowns)
    point: dict[Symbol, Expr] = {}
    region, taken = problem.target.valid, problem.target.valid.condition.free_symbols
    try:
        (box,) = Region(
            sp.And(*(c for c in sp.And.make_args(region.condition) if c.has(*problem.unknowns)))
        ).boxes(problem.unknowns, problem.source.valid.facts)
    except (CannotIsolateError, ValueError):
        raise UnsolvedError(region) from None
    scores = [
        _without_signed_factors(tidy(problem.score(u), region.facts), region.facts) for u in problem.unknowns
    ]
    if len(scores) > 1 and any(form_of(score) is Form.NUMERIC for score in scores):
        raise UnsolvedError(scores)  # a root within an integral within a root takes minutes to evaluate
    for score, (unknown, low, high) in zip(scores, box, strict=True):
        equation = substituted(score, point)
        variable = fresh_symbol("tsrw", taken | equation.atoms(Symbol))
        root = Root(equation.xreplace({unknown: variable}), variable, low, high)
        root = recognised(root, problem.source.valid) if len(scores) == 1 else root
        point = {u: substituted(value, {unknown: root}) for u, value in point.items()} | {unknown: root}
    concave = len(point) == 1 and region.facts.is_negative(
        problem.target.log_density.diff(*problem.unknowns, 2)
    )
    return Piece(point=point, proved=concave)


def _without_signed_factors(expr: Expr, facts: Facts) -> Expr:
    factors = sp.Mul.make_args(expr if form_of(expr) is Form.NUMERIC else sp.factor_terms(expr))
    return sp.Mul(*(factor for factor in factors if not facts.is_positive(factor)))
