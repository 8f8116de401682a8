"""Kullback-Leibler projections: the law of a model with the highest expected log-likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import mpmath
import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.checking import check_projection, is_attained
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Check, CheckStatus, Form, Outcome, form_of
from symbolic_ibf.core.symbols import fresh_symbol, sorted_symbols
from symbolic_ibf.intrinsic.checked import Total
from symbolic_ibf.intrinsic.maximum import Maximisation, Piece, Verdict, maximise
from symbolic_ibf.intrinsic.results import Projection, ProjectionKind
from symbolic_ibf.models import Hypothesis, Law, Model
from symbolic_ibf.models.equations import UnsolvedError, is_finite
from symbolic_ibf.models.pieces import bound_apart, branches, in_cases, substituted
from symbolic_ibf.models.probing import at_most, has_room, negation, value_at
from symbolic_ibf.models.problem import read_setting
from symbolic_ibf.models.reading import read_model
from symbolic_ibf.models.totals import definition, expected_terms
from symbolic_ibf.models.validation import validate
from symbolic_ibf.numeric import Quantity, sample_points
from symbolic_ibf.numeric.landmarks import depth

_POINTS_FOR_A_ROOT = 4
_GLOBAL = (
    "Taken one at a time, each score either keeps its sign or has a single root, at which it falls, "
    "so the maximum is global."
)
_CHECKED_ONLY = "That no other point is higher was checked numerically, not proved."
_UNCHECKED = "That no other point is higher was neither proved nor checked."
_MEMBER = "The law belongs to the model, so by Gibbs' inequality it is its own projection."
_MINUS_INFINITY = "Where it is missing, the expected log-likelihood is minus infinity throughout the model."
_UNATTAINED = (
    "Where it is missing, the expected log-likelihood has a supremum that no law of the model attains."
)
_TIED = "The expected log-likelihood is highest at more than one point."
_UNSOLVED = "The score equations could not be solved."
_ATTAINED = "A numerical search found a single maximum at each point tried."
_CLOSURE = "The parameter space is open, so the projection is taken on its closure."


def project(
    source: str | Model,
    onto: str | Model,
    where: str | Basic | None = None,
    constants: str | Basic | None = None,
    check: bool = True,
) -> Projection:
    """Project any law onto a model, and find the divergence. `where` narrows the model projected onto."""
    models = {
        name: m if isinstance(m, Model) else Model(m) for name, m in (("source", source), ("onto", onto))
    }
    if where is not None:
        models["onto"] = replace(models["onto"], where=where)
    setting = read_setting(models, constants)
    law, model = (read_model(stated, name, setting) for name, stated in models.items())
    if law.discrete != model.discrete:
        raise InputError("one law is discrete and the other continuous, so neither projects onto the other")
    validate(law)
    validate(model)
    projector = Projector(law, model, "P", setting.constants, setting.ranges, check)
    found = projector.projection()
    return replace(found, divergence=projector.divergence(found))


@dataclass(frozen=True)
class Projector:
    source: Hypothesis
    onto: Hypothesis
    name: str
    constants: tuple[Symbol, ...]
    ranges: Region
    check: bool

    def projection(self) -> Projection:
        if not self.onto.parameters:
            return Projection(self.source, self.onto, ProjectionKind.POINT, {})
        try:
            pieces = self._pieces
        except UnsolvedError:
            return self._unsolved(_UNSOLVED)
        point = {u: self._coordinate(pieces, u) for u in self._apart.values()}
        ties = sp.Or(*(piece.condition for piece in pieces if piece.verdict is Verdict.TIED))
        checks = (self._checked(point, ties),) if self.check else ()
        if checks and checks[0].status is CheckStatus.FAILED:
            return self._unsolved(f"The point found failed its check ({checks[0].detail}).")
        kind, argument = self._classified(pieces)
        found = self._described(
            kind, {p: self._quantity(p, point[u], checks) for p, u in self._apart.items()}, argument
        )
        opened = self.onto.space != self.onto.closed_space and any(piece.on_boundary for piece in pieces)
        return replace(found, ties=_as_equations(ties), notes=(_CLOSURE,) if opened else ())

    def inclusion(self, embedding: Mapping[Symbol, Expr]) -> Projection:
        """The projection of laws that lie in the model."""
        coordinates = {p: self._quantity(p, embedding[p], ()) for p in self.onto.parameters}
        kind = ProjectionKind.INTERIOR if coordinates else ProjectionKind.POINT
        return Projection(self.source, self.onto, kind, coordinates, argument=_MEMBER)

    def divergence(self, projection: Projection) -> Quantity | None:
        """The mean of log(source/projection). The definition stands in for a formula that fails its check."""
        if projection.kind is ProjectionKind.UNSOLVED:
            return None
        cases, found = [], []
        for piece in self._pieces if self.onto.parameters else [Piece()]:
            if piece.verdict is Verdict.UNIQUE:
                point = {parameter: piece.point[unknown] for parameter, unknown in self._apart.items()}
                found.append(self._divergence_at(point, piece.condition))
                cases.append((piece.condition, found[-1].expr))
            else:
                cases.append((piece.condition, S.Infinity if piece.verdict is Verdict.EXCLUDED else S.NaN))
        return Quantity(
            "divergence",
            in_cases(cases, self._region.facts),
            self._arguments,
            self._region,
            steps=tuple(step for part in found for step in part.steps),
            checks=tuple(check for part in found for check in part.checks),
            notes=tuple(note for part in found for note in part.notes),
        )

    def _divergence_at(self, point: dict[Symbol, Expr], where: Basic) -> Quantity:
        inside = self.onto.support.renamed(point).condition
        nearest = substituted(self.onto.log_density, point)
        facts = (self._region & self.source.support).facts.given(where)
        excess = sp.Piecewise((self.source.log_density - nearest, facts.reduce(inside)), (S.Infinity, True))
        wanted = Total(excess * self.source.density, self.source.boxes, self._region & Region(where))
        return wanted.quantity("divergence", self._arguments, check=self.check)

    @cached_property
    def _arguments(self) -> tuple[Symbol, ...]:
        return (*self.source.parameters, *self.constants)

    @cached_property
    def _region(self) -> Region:
        return self.source.closed_space & self.ranges

    @cached_property
    def _apart(self) -> dict[Symbol, Symbol]:
        """The unknowns keep their names unless the source has them too."""
        taken = [*self._arguments, *self.onto.parameters, self.source.observation]
        apart = {}
        for parameter in self.onto.parameters:
            clashes = parameter in self.source.parameters
            apart[parameter] = (
                fresh_symbol([f"{parameter}{self.name[1:] or 0}"], taken) if clashes else parameter
            )
            taken.append(apart[parameter])
        return apart

    @cached_property
    def _law(self) -> Law:
        return Law(self.source.observation, self.source.density, self.source.support, self._region)

    @cached_property
    def _bounds(self) -> list[Basic]:
        """The conditions of the space beyond the natural ones, closed."""
        stated = sp.ordered(sp.And.make_args(self.onto.space.condition))
        narrowing = [part for part in stated if part not in self.onto.natural_bounds]
        return [Region(part).closure().renamed(self._apart).condition for part in narrowing]

    @cached_property
    def _target(self) -> Law:
        valid = self._region & Region(sp.And(*self.onto.natural_bounds)).renamed(self._apart)
        return Law(
            self.source.observation, self.onto.density.xreplace(self._apart), self.source.support, valid
        )

    @cached_property
    def _covering(self) -> Basic:
        """The condition for the support of the model to contain that of the source."""
        covers = []
        for ((_, low, high),) in self.source.boxes:
            options = []
            for ((_, start, stop),) in self.onto.boxes:
                options.append(
                    at_most(start.xreplace(self._apart), low) & at_most(high, stop.xreplace(self._apart))
                )
            covers.append(sp.Or(*options))
        return self._target.valid.facts.reduce(sp.And(*covers))

    @cached_property
    def _terms(self) -> list[tuple[Expr, Outcome]]:
        if self._covering is S.false:
            return [(S.One, Outcome(S.NegativeInfinity))]
        covered = replace(self._target, valid=self._target.valid & Region(self._covering))
        return expected_terms(covered.log_density, self._law, covered.valid.facts, self._is_hopeless)

    def _is_hopeless(self, function: Expr) -> bool:
        """The log of a sum in two unknowns costs a long search, and the scores do without its mean."""
        return isinstance(function, sp.log) and len(function.free_symbols & set(self._apart.values())) > 1

    @cached_property
    def _finite(self) -> Basic:
        """The condition for the expected log-likelihood to be finite, given that the supports fit."""
        facts = self._target.valid.facts
        each = [branches(mean.value, facts) for _, mean in self._terms]
        finite = [[where for where, value in pieces if is_finite(value)] for pieces in each]
        return sp.And(
            *(sp.Or(*good) for good, pieces in zip(finite, each, strict=True) if len(good) < len(pieces))
        )

    @cached_property
    def _pieces(self) -> list[Piece]:
        unknowns = tuple(self._apart.values())
        if self._finite is S.false:
            return [Piece(verdict=Verdict.EXCLUDED)]
        needed = sp.And.make_args(self._finite)
        natural = Region(sp.And(*(part for part in needed if part.has(*unknowns))))
        bounds = [
            *self._bounds,
            *sp.And.make_args(self._covering),
            *(c for c in needed if not c.has(*unknowns)),
        ]
        target = replace(self._target, valid=self._target.valid & natural)
        distinct = tuple(sp.ordered(set(bounds) - {S.true}))
        pieces = maximise(Maximisation(self._law, target, unknowns, distinct, self.onto.support_moves))
        return [self._with_roots_found(piece) for piece in pieces]

    def _with_roots_found(self, piece: Piece) -> Piece:
        """An equation that turns out to have no root leaves the supremum unattained."""
        rooted = [value for value in piece.point.values() if value.has(Root)]
        if not rooted:
            return piece
        region = self._region & Region(piece.condition)
        symbols = sorted_symbols(*rooted)
        points = sample_points(region, symbols, _POINTS_FOR_A_ROOT if depth(rooted[-1]) < 2 else 1)
        values = [value_at(rooted[-1], point, 5) for point in points]
        if None in values:
            raise UnsolvedError(rooted)
        if values and all(map(mpmath.isnan, values)):
            return Piece(piece.condition, verdict=Verdict.UNATTAINED)
        return replace(piece, has_gaps=any(map(mpmath.isnan, values)))

    def _coordinate(self, pieces: Sequence[Piece], unknown: Symbol) -> Expr:
        facts = self._region.facts
        values = [(piece.condition, piece.point.get(unknown, S.NaN)) for piece in pieces]
        tidied = [(c, v if form_of(v) is not Form.CLOSED else tidy(v, facts.given(c))) for c, v in values]
        return bound_apart(in_cases(tidied, facts), (*self._arguments, *self.onto.parameters))

    @cached_property
    def _rivals(self) -> tuple[Expr, Region]:
        """The density of the model, 0 outside its support, and the range of the unknowns."""
        model = self.onto.renamed(self._apart)
        density = sp.Piecewise((model.density, model.support.condition), (0, True))
        return density, self.onto.closed_space.renamed(self._apart)

    def _unsolved(self, why: str) -> Projection:
        density, space = self._rivals
        term = sp.Mul(self.source.density, sp.log(density, evaluate=False), evaluate=False)
        objective = definition(term, self.source.boxes)
        if is_attained(objective, tuple(self._apart.values()), space, self._region):
            return self._described(ProjectionKind.UNSOLVED, {}, f"{why} {_ATTAINED}")
        return replace(self._described(ProjectionKind.UNSOLVED, {}, why), in_doubt=True)

    def _checked(self, point: dict[Symbol, Expr], ties: Basic) -> Check:
        density, space = self._rivals
        region = self._region if has_room(ties, self._region) else self._region & Region(negation(ties))
        return check_projection(point, self.source.density, self.source.boxes, density, space, region)

    def _classified(self, pieces: Sequence[Piece]) -> tuple[ProjectionKind, str]:
        failures = {
            p.verdict
            for p in pieces
            if p.verdict is not Verdict.UNIQUE and has_room(p.condition, self._region)
        }
        if Verdict.EXCLUDED in failures:
            return ProjectionKind.MISSING, _MINUS_INFINITY
        if Verdict.UNATTAINED in failures or any(piece.has_gaps for piece in pieces):
            return ProjectionKind.MISSING, _UNATTAINED
        if failures:
            return ProjectionKind.TIED, _TIED
        argument = (
            _GLOBAL if all(piece.proved for piece in pieces) else _CHECKED_ONLY if self.check else _UNCHECKED
        )
        if any(value.has(Root) for piece in pieces for value in piece.point.values()):
            return ProjectionKind.ROOT, argument
        return ProjectionKind.BOUNDARY if any(
            p.on_boundary for p in pieces
        ) else ProjectionKind.INTERIOR, argument

    def _quantity(self, parameter: Symbol, value: Expr, checks: tuple[Check, ...]) -> Quantity:
        return Quantity(f"{self.name}.{parameter}", value, self._arguments, self._region, checks=checks)

    def _described(
        self, kind: ProjectionKind, coordinates: dict[Symbol, Quantity], argument: str
    ) -> Projection:
        unknowns = tuple(self._apart.values())
        found = Projection(
            self.source, self.onto, kind, coordinates, unknowns, S.NegativeInfinity, argument=argument
        )
        steps = tuple(step for _, mean in self._terms for step in mean.steps)
        if self._finite is S.false:
            return replace(found, steps=steps)
        facts = self._target.valid.facts.given(self._finite, self._covering)
        means = [(c, in_cases(branches(mean.value, facts), facts)) for c, mean in self._terms]
        terms = [term for c, mean in means for term in sp.Add.make_args(c * mean) if term.has(*unknowns)]
        objective = sp.Add(*terms)
        if form_of(objective) is Form.NUMERIC or objective.has(sp.Abs, sp.Piecewise):
            return replace(found, objective=objective, steps=steps)
        scores = tuple(tidy(objective.diff(unknown), facts) for unknown in unknowns)
        return replace(found, objective=tidy(objective, facts), scores=scores, steps=steps)


def _as_equations(condition: Basic) -> Basic:
    """With a = b in place of a <= b and a >= b."""
    cells = []
    for cell in sp.Or.make_args(condition):
        parts = set(sp.And.make_args(cell))
        for part in sp.ordered(p for p in parts if isinstance(p, sp.Le)):
            if (twin := relation(part.lhs, ">=", part.rhs)) in parts:
                parts = parts - {part, twin} | {sp.Eq(part.lhs, part.rhs)}
        cells.append(sp.And(*parts))
    return sp.Or(*cells)
