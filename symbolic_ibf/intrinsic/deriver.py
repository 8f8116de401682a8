"""The derivation, one quantity at a time, so that a caller pays only for what it asks."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import InputError, NumericalError, located
from symbolic_ibf.core.symbols import fresh_symbol
from symbolic_ibf.intrinsic.checked import checked_tidy
from symbolic_ibf.intrinsic.equations import Equations
from symbolic_ibf.intrinsic.limits import mean_of, with_divergence_found
from symbolic_ibf.intrinsic.marginals import Marginal, bayes_factor
from symbolic_ibf.intrinsic.nested import solve_nested
from symbolic_ibf.intrinsic.non_nested import solve_non_nested, with_chosen_u
from symbolic_ibf.intrinsic.projection import Projector
from symbolic_ibf.intrinsic.propriety import find_propriety
from symbolic_ibf.intrinsic.results import (
    AVERAGES,
    Derivation,
    Projection,
    ProjectionKind,
    Solution,
    Status,
    Training,
    UnknownQuantityError,
)
from symbolic_ibf.intrinsic.training import find_training
from symbolic_ibf.models import Formula, Hypothesis, Problem, Relation
from symbolic_ibf.models.pieces import bound_apart, branches, in_cases, substituted
from symbolic_ibf.models.problem import LARGEST_TRAINING_SIZE
from symbolic_ibf.models.reading import refuse_strays
from symbolic_ibf.models.validation import require_nonnegative
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.syntax import parse_formula

_log = logging.getLogger(__name__)

_NOTES = {
    Relation.REVERSED: (
        "The larger model is in M0: every law of M1 is one of M0. B01 then has the larger model on top, and "
        "its mean is as a rule infinite, so that the arithmetic average has no limit. Swap M0 and M1 to use "
        "it. The geometric average is the same either way."
    ),
    Relation.BOUNDARY: "M1 leaves out the boundary on which M0 lies, so the models count as not nested.",
}
_OUT_OF_TIME = "The time limit ran out before these equations were solved."


def derive(
    problem: Problem, u: Formula | None = None, time_limit: float | None = None, check: bool = True
) -> Derivation:
    """Derive everything. At the time limit, the result holds what had been derived and says so."""
    deriver = Deriver(problem, u, check)
    try:
        with deadline(time_limit):
            deriver.complete()
    except TimeLimitError:
        return deriver.so_far(timed_out=True)
    return deriver.so_far()


class Deriver:
    """Derives each part of a problem when it is first asked for, and keeps it."""

    def __init__(self, problem: Problem, u: Formula | None = None, check: bool = True) -> None:
        self.problem, self.check = problem, check
        with self._in_file():
            if problem.covariates:
                raise InputError(
                    "intrinsic priors are derived only for models without covariates", "covariates"
                )
            for model in problem.models:
                model.require_prior()
        self.u = None if u is None else self._read_u(u)
        self._marginals: dict[tuple[str, int], Marginal] = {}
        self._quantities: dict[str, Quantity] = {}
        self._projections: dict[str, Projection] = {}
        self._solutions: dict[str, Solution] = {}

    @cached_property
    def training(self) -> Training:
        _log.info("finding the minimal training size")
        with self._in_file():
            return find_training(self.problem, self._marginal, check=self.check)

    @cached_property
    def names(self) -> list[str]:
        """Of all the quantities, in the order of the derivation."""
        M0, M1 = self.problem.models
        return [
            *("m0", "m1", "B01"),
            *(f"P0.{parameter}" for parameter in M0.parameters),
            *(f"P1.{parameter}" for parameter in M1.parameters),
            *(f"{H}.{average}" for H in ("H1", "H0") for average in AVERAGES),
            *(
                f"{pi}.{a}{general}"
                for a in AVERAGES
                for general in ("", ".general")
                for pi in ("pi0", "pi1")
            ),
        ]

    def quantity(self, name: str) -> Quantity:
        """Raises NumericalError for a projection or a prior that could not be found."""
        if name not in self.names:
            raise UnknownQuantityError(name, self.names)
        kind, _, rest = name.partition(".")
        if kind.startswith("pi") and self._refuses_u(average := rest.partition(".")[0]):
            raise InputError(f"it does not solve the {average} equations, as the models are not nested", "u")
        found = self._quantity(name)
        if found is None:
            why = (
                self.projection(kind).argument
                if kind.startswith("P")
                else self.solution(rest.partition(".")[0]).reason
            )
            raise NumericalError(f"{name} could not be derived. {why}")
        return found

    def mean(self, statistic: Expr, model: Hypothesis, name: str, *, logarithm: bool = False) -> Quantity:
        """The mean of a function of the training sample; with `logarithm`, its geometric mean."""
        wanted = mean_of(
            statistic,
            model,
            self.training.sample,
            model.closed_space & self.problem.ranges,
            logarithm=logarithm,
        )
        found = wanted.quantity(name, (*model.parameters, *self.problem.constants), check=self.check)
        found = found if logarithm else with_divergence_found(found)
        return replace(found, expr=bound_apart(found.expr, self.problem.symbols))

    def projection(self, name: str) -> Projection:
        """P0, which takes M1 onto M0, or P1."""
        if name not in self._projections:
            _log.info("finding the projection %s", name)
            problem, nesting = self.problem, self.problem.nesting
            onto, source = problem.models if name == "P0" else reversed(problem.models)
            projector = Projector(source, onto, name, problem.constants, problem.ranges, self.check)
            inside = (Relation.REVERSED,) if name == "P0" else (Relation.NESTED, Relation.BOUNDARY)
            found = (
                projector.inclusion(nesting.embedding)
                if nesting.relation in inside
                else projector.projection()
            )
            self._projections[name] = found
        return self._projections[name]

    def solution(self, average: str) -> Solution:
        """Without its propriety, which `complete` adds."""
        if average not in self._solutions:
            self._solutions[average] = self._solved(average)
        return self._solutions[average]

    def complete(self) -> None:
        """The arithmetic prior comes first and the masses last, so that a time limit costs the least."""
        shown = [name for name in self.names if self._is_shown(name)]
        for name in sorted(shown, key=lambda name: "geometric" in name):
            self._quantity(name)
        existing = [average for average in AVERAGES if self.solution(average).status is Status.EXISTS]
        if existing and all(self._refuses_u(average) for average in existing):
            raise InputError(
                "it does not solve u(t) = u(T t) R(t), as it must when the models are not nested", "u"
            )
        for average in existing:
            _log.info("finding the mass of pi1.%s", average)
            priors = self._quantities[f"pi0.{average}"], self._quantities[f"pi1.{average}"]
            propriety = find_propriety(self.problem, average, *priors, check=self.check)
            self._solutions[average] = replace(self._solutions[average], propriety=propriety)

    def so_far(self, *, timed_out: bool = False) -> Derivation:
        nesting = vars(self.problem).get("nesting")
        nested = nesting is not None and nesting.nested
        return Derivation(
            self.problem,
            vars(self).get("training"),
            nesting,
            {
                name: self._quantities[name]
                for name in self.names
                if name in self._quantities and self._is_shown(name)
            },
            {name: found for name, found in sorted(self._projections.items()) if name == "P0" or not nested},
            {a: self._solutions.get(a) or Solution(a, Status.UNSOLVED, _OUT_OF_TIME) for a in AVERAGES},
            (_NOTES[nesting.relation],) if nesting and nesting.relation in _NOTES else (),
            timed_out,
        )

    def _is_shown(self, name: str) -> bool:
        return not (name.startswith(("P1", "H0")) and self.problem.nesting.nested)

    def _in_file(self) -> ExitStack:
        stack = ExitStack()
        if self.problem.source:
            stack.enter_context(located(self.problem.source))
        return stack

    def _read_u(self, stated: Formula) -> Expr:
        problem = self.problem
        with located("u"):
            u = parse_formula(stated)
            u = u.xreplace(
                {s: own for s in u.free_symbols for own in problem.constants if own.name == s.name}
            )
            refuse_strays(u, (*problem.M0.parameters, *problem.constants))
            require_nonnegative(u, problem.M0.valid)
        return u

    def _refuses_u(self, average: str) -> bool:
        solution = self.solution(average)
        return self.u is not None and solution.status is Status.EXISTS and solution.u != self.u

    def _marginal(self, model: Hypothesis, size: int) -> Marginal:
        return self._marginals.setdefault((model.name, size), Marginal(self.problem, model, size))

    def _quantity(self, name: str) -> Quantity | None:
        if name not in self._quantities and (found := self._derived(name)):
            known = (*self.problem.symbols, *self.problem.sample(LARGEST_TRAINING_SIZE))
            self._quantities[name] = replace(found, accepted=known)
        return self._quantities.get(name)

    def _derived(self, name: str) -> Quantity | None:
        kind, _, rest = name.partition(".")
        model = self.problem.M0 if kind.endswith("0") else self.problem.M1
        if kind in ("P0", "P1"):
            return next((q for q in self.projection(kind).coordinates.values() if q.name == name), None)
        if kind in ("pi0", "pi1"):
            return self._prior(name, model, self.solution(rest.partition(".")[0]))
        marginals = [self._marginal(each, len(self.training.sample)) for each in self.problem.models]
        _log.info("deriving %s", name)
        if kind == "B01":
            with self._in_file():
                return bayes_factor(*marginals, check=self.check)
        if kind in ("m0", "m1"):
            return marginals[kind == "m1"].quantity(check=self.check)
        if kind == "H0" and self.problem.nesting.nested:
            return replace(self._H1_at(rest, self.problem.nesting.embedding), name=name)
        return self.mean(self.quantity("B01").expr, model, name, logarithm=rest == "geometric")

    def _H1_at(self, average: str, point: Mapping[Symbol, Expr]) -> Quantity:
        """H1 as a function of M0's parameters. Where its formula is singular, it is derived afresh."""
        H1, (M0, M1) = self.quantity(f"H1.{average}"), self.problem.models
        region = M0.closed_space & self.problem.ranges
        value = substituted(H1.expr, point)
        if value.has(S.ComplexInfinity) or (
            value.has(S.NaN) and not sp.Tuple(H1.expr, *point.values()).has(S.NaN)
        ):
            there = M1.renamed(point)
            model = replace(M0, density=there.density, support=there.support)
            return self.mean(self.quantity("B01").expr, model, H1.name, logarithm=average == "geometric")
        value = in_cases(branches(value, region.facts), region.facts)
        return Quantity(H1.name, value, (*M0.parameters, *self.problem.constants), region, checks=H1.checks)

    def _solved(self, average: str) -> Solution:
        P0, P1, H1 = self.projection("P0"), self.projection("P1"), self.quantity(f"H1.{average}")
        if self.problem.nesting.nested:
            return solve_nested(self.problem, average, P0, P1, H1, S.One if self.u is None else self.u)
        equations = Equations(self.problem, average, P0, P1, H1, self.quantity(f"H0.{average}"))
        _log.info("solving the %s equations", average)
        solution = solve_non_nested(equations, lambda point: self._H1_at(average, point).expr)
        return solution if self.u is None else with_chosen_u(equations, solution, self.u)

    def _prior(self, name: str, model: Hypothesis, solution: Solution) -> Quantity | None:
        arguments, region = (
            (*model.parameters, *self.problem.constants),
            model.closed_space & self.problem.ranges,
        )
        if solution.status is Status.UNSOLVED:
            return None
        if solution.u is None or solution.v is None:
            return Quantity(name, S.NaN, arguments, region, notes=(solution.reason,))
        if name.endswith(".general"):
            return self._general(name, model, solution.average)
        relative = solution.u if model is self.problem.M0 else solution.v
        found = checked_tidy(name, relative * model.prior, arguments, region, check=self.check)
        return replace(found, checks=(*found.checks, *solution.checks))

    def _general(self, name: str, model: Hypothesis, average: str) -> Quantity | None:
        problem, P0 = self.problem, self.projection("P0")
        arguments, region = (*model.parameters, *problem.constants), model.closed_space & problem.ranges
        if model is problem.M0:
            point, rest = model.parameters, model.prior
        elif P0.kind is ProjectionKind.UNSOLVED:
            return None
        else:
            point, rest = tuple(P0.point.values()), self.quantity(f"H1.{average}").expr * model.prior
        factor = fresh_symbol("uc", problem.symbols)
        free = sp.Function(factor.name)(*point) if point else factor
        found = checked_tidy(name, rest, arguments, region, check=self.check)
        notes = () if problem.nesting.nested else ("Here u must satisfy u(t) = u(T t) R(t).",)
        return replace(found, expr=free * found.expr, notes=(*found.notes, *notes))
