"""Apply the rules in order, backtracking until a closed form or the smallest remaining integral is found."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, S

from symbolic_ibf.calculus.algebra.normal import Normaliser, facts_inside
from symbolic_ibf.calculus.algebra.polynomials import TooLargeError
from symbolic_ibf.calculus.algebra.tidy import tidy
from symbolic_ibf.calculus.rules import rules_for
from symbolic_ibf.calculus.rules.structure import DIVERGENCE
from symbolic_ibf.calculus.task import Move, Role, Rule, Task, cases, varying
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.inequalities import CannotIsolateError, positivity
from symbolic_ibf.core.signs import NONNEGATIVE, NONZERO, POSITIVE
from symbolic_ibf.core.steps import Outcome, Step
from symbolic_ibf.core.symbols import Limit, symbols_of
from symbolic_ibf.core.trees import NotDifferentiableError, at_zero, depends, parts_of, plus, size, times

# Counts, not clocks, bound the search, so that its answer never depends on the machine.
_LEAST_WORK = 2500  # the sizes of all integrands met and values found, added up
_WORK_FOR_SIZE = 30
_WORK_FOR_A_CASE = 400
# Attempts at a closed form stop first, so that what stays unsolved can still be reduced.
_SHARES = {Role.SPECULATIVE: 0.6, Role.CLOSING: 0.6, Role.REDUCING: 1, Role.FINAL: 8}
_MOST_SPECULATIONS_IN_ALL = 16
_SMALL = 12  # such an integrand is not left unsolved merely because much came before it
_LARGEST_TO_EXPLORE = 500
_LONGEST_TO_READ = 400  # beyond this, one dimension more serves the reader and the quadrature better
_MOST_DETOURS = 9
_MOST_SPECULATIONS = 2
_WORTH_A_STEP = 4  # how much shorter a step must make an integral that stays unsolved


@dataclass(frozen=True)
class _Solution:
    value: Expr
    dimensions: int = 0
    """Of the largest integral left unsolved."""
    burden: int = 0
    """How long the unsolved integrals are to read."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class _Allowance:
    detours: int = _MOST_DETOURS
    speculations: int = _MOST_SPECULATIONS
    ends_seen: bool = False
    """Whether the ends were examined on the way here. Other variables would show the same."""

    def after(self, role: Role) -> "_Allowance | None":
        left = replace(
            self,
            detours=self.detours - (role is not Role.FINAL),
            speculations=self.speculations - (role is Role.SPECULATIVE),
        )
        return left if left.detours >= 0 and left.speculations >= 0 else None


def integrate(
    integrand: Expr, limits: Iterable[Sequence[Expr]], facts: Facts, further: Sequence[Rule] = ()
) -> Outcome:
    """The integral over the limits, innermost first. Over integer variables it is a sum.

    The value is a closed form, a reduced integral, an infinity, nan where infinities of both signs meet,
    or cases of these. `further` rules are tried after the usual ones on integrals in one variable.
    """
    ranges = [Limit(*(sp.sympify(part, strict=True) for part in limit)) for limit in limits]
    if not ranges:
        return Outcome(tidy(integrand, facts))
    facts = facts.without(*(limit.variable for limit in ranges))
    for count in range(1, len(ranges)):
        around = facts_inside(facts, ranges[count:])
        if _may_be_reversed(ranges[count - 1], ranges[count:], around):
            inner = integrate(integrand, ranges[:count], around, further)
            outer = integrate(inner.value, ranges[count:], facts, further)
            return Outcome(outer.value, inner.steps + outer.steps)
    task = Task(sp.sympify(integrand, strict=True), ranges, Normaliser(facts))
    solution = _Search(further, _LEAST_WORK + _WORK_FOR_SIZE * size(task.integrand)).solve(task, _Allowance())
    return Outcome(tidy(solution.value, facts), solution.steps)


def _may_be_reversed(limit: Limit, outer: Sequence[Limit], facts: Facts) -> bool:
    """Whether outer variables can turn a range round. Rules in several variables take it that they cannot."""
    _, low, high = limit
    moving = depends(sp.Tuple(low, high), [variable for variable, _, _ in outer])
    finite = {low, high}.isdisjoint((S.Infinity, S.NegativeInfinity))
    return moving and finite and not facts.is_nonnegative(high - low)


class _Search:
    def __init__(self, further: Sequence[Rule], budget: int) -> None:
        self._further = further
        self._budget, self._most_budget = budget, 4 * budget
        self._work = 0
        self._speculations = 0
        self._closed: dict[Hashable, _Solution] = {}
        self._open: dict[Hashable, int] = {}
        """The tasks under way or given up, with the speculative moves that they were allowed."""

    def solve(self, task: Task, allowance: _Allowance) -> _Solution:
        key = task.expr, task.facts.known
        if key in self._closed:
            return self._closed[key]
        unsolved = _Solution(task.expr, len(task.limits), _burden(task))
        try:
            signature = task.signature if task.product.is_finite else key
        except TooLargeError:
            return unsolved
        if self._open.get(signature, -1) >= allowance.speculations:
            return unsolved
        self._work += size(task.integrand)
        self._open[signature] = allowance.speculations
        solution = self._best(task, unsolved, allowance)
        if not solution.dimensions:
            self._closed[key] = solution
            self._work += size(solution.value)
        if solution is not unsolved:
            self._open.pop(signature, None)
        return solution

    def _best(self, task: Task, best: _Solution, allowance: _Allowance) -> _Solution:
        further = self._further if len(task.limits) == 1 and not task.is_sum else ()
        for rule in (*rules_for(task), *further):
            if rule in DIVERGENCE and allowance.ends_seen:
                continue
            left = allowance.after(rule.role)
            if rule in DIVERGENCE:
                allowance = replace(allowance, ends_seen=True)
            if left is None or not self._affords(rule.role, task, best):
                continue
            if rule.role is Role.REDUCING and best.dimensions == 1 < len(task.limits):
                continue
            try:
                for move in rule.moves(task):
                    found = self._follow(task, rule, move, left)
                    if found is None:
                        continue
                    if rule.role is Role.FINAL or not found.dimensions:
                        return found
                    readable = found.burden <= _LONGEST_TO_READ
                    if readable and (found.dimensions, found.burden + _WORTH_A_STEP) < (
                        best.dimensions,
                        best.burden,
                    ):
                        best = found
            except (TooLargeError, NotDifferentiableError, CannotIsolateError):
                continue
        return best

    def _affords(self, role: Role, task: Task, best: _Solution) -> bool:
        if role is not Role.FINAL and best.burden > _LARGEST_TO_EXPLORE:
            return False
        if role is Role.SPECULATIVE and self._speculations >= _MOST_SPECULATIONS_IN_ALL:
            return False
        is_small = role is not Role.SPECULATIVE and len(task.limits) == 1 and size(task.integrand) <= _SMALL
        return self._work <= self._budget * _SHARES[Role.FINAL if is_small else role] * len(task.limits)

    def _follow(self, task: Task, rule: Rule, move: Move, allowance: _Allowance) -> _Solution | None:
        if any(at_zero(side) != side for pair in move.substitutions for side in pair):
            return None  # a variable is not small beside an infinitesimal, so the two must not mix
        move, conditions = _with_convergence_settled(task, move)
        closed_only = rule.role in (Role.CLOSING, Role.SPECULATIVE)
        self._speculations += rule.role is Role.SPECULATIVE
        if move.premises and rule.role is Role.FINAL:  # each case is a task of its own
            self._budget = min(self._budget + _WORK_FOR_A_CASE, self._most_budget)
        solutions = []
        for part in move.parts:
            solutions.append(
                self.solve(part, replace(allowance, speculations=0) if move.plain_parts else allowance)
            )
            if closed_only and solutions[-1].dimensions:
                return None
        if move.premises:
            solutions = [_under(*pair) for pair in zip(move.premises, solutions, strict=True)]
        after = move.combine(*(solution.value for solution in solutions))
        if isinstance(after, Task):
            solutions = [s for s in solutions if not s.dimensions or after.written.has(s.value)]
            solutions.append(self.solve(after, allowance))
            value, after = task.outside(plus(after.added, solutions[-1].value)), after.expr
        elif after is None:
            return None
        else:
            value = after = task.outside.gathered(after)
        dimensions = max((solution.dimensions for solution in solutions), default=0)
        if (closed_only and dimensions) or (_is_impossible(value, task)):
            return None
        step = Step(
            move.name or rule.name,
            task.expr,
            after if move.shown is None else move.shown,
            conditions,
            tuple(move.substitutions),
            tuple(step for solution in solutions for step in solution.steps),
            value,
        )
        return _Solution(value, dimensions, sum(solution.burden for solution in solutions), (step,))


def _is_impossible(value: Expr, task: Task) -> bool:
    """An integrand of one sign has an integral, so nan can only come from a formula used at its pole."""
    return bool(value.has(S.NaN)) and not task.integrand.has(S.NaN) and task.signs != NONZERO


def _under(premise: sp.Basic, solution: _Solution) -> _Solution:
    steps = (replace(s, conditions=tuple(dict.fromkeys((premise, *s.conditions)))) for s in solution.steps)
    return replace(solution, steps=tuple(steps))


def _with_convergence_settled(task: Task, move: Move) -> tuple[Move, tuple[sp.Basic, ...]]:
    """The move with its conditions; or the infinite answer; or cases, if the facts do not tell which."""
    conditions, doubtful = [], []
    for expr in map(task.outside.argument, move.positive):
        signs, condition = task.facts.signs(expr), positivity(expr)
        if not signs & POSITIVE:
            failed = () if expr.is_number else (positivity(expr, "<="),)
            return Move(lambda: times(S.Infinity, task.shape.constant)), failed
        # Where a continuous quantity just reaches 0, the closed form is infinite too (monotone convergence).
        continuous = not any(symbol.is_integer for symbol in symbols_of(expr))
        if signs != POSITIVE and not (signs == NONNEGATIVE and continuous):
            doubtful.append(condition)
        elif not expr.is_number:
            conditions.append(condition)
    return (cases(task, doubtful[0]), ()) if doubtful else (move, tuple(conditions))


def _burden(task: Task) -> int:
    factors = varying(task.product, task.variables).expr
    parameters = {part for part in parts_of(factors, sp.Symbol) if not depends(part, task.variables)}
    ends = [end for limit in task.limits for end in limit[1:]]
    return size(factors) + sum(map(size, ends)) + 2 * _WORTH_A_STEP * len(parameters)
