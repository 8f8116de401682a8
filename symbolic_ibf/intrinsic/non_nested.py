"""The equations for models that are not nested.

Putting the first into the second leaves u(t) = u(T t) R(t), where T = P0∘P1 and R(t) = H1(P1 t)/H0(t).
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import mpmath
import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.calculus import is_zero, tidy
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import CheckStatus, Form, form_of
from symbolic_ibf.intrinsic.equations import DIGITS, TOLERANCE, Equations, positive_values
from symbolic_ibf.intrinsic.existence import Side, exceptions, undefined
from symbolic_ibf.intrinsic.functional import solve_in_one_coordinate
from symbolic_ibf.intrinsic.results import Contradiction, ProjectionKind, Solution, Status
from symbolic_ibf.models.equations import UnsolvedError, solutions
from symbolic_ibf.models.pieces import KINKS, branches, in_cases, substituted
from symbolic_ibf.models.probing import Point, agree, moved
from symbolic_ibf.numeric import holds, sample_points

_MOST_STEPS = 3
_MOST_ITERATIONS = 60
_MOST_FIXED_SETS = 4
_POINTS_PER_FIXED_SET = 3
_POINTS_FOR_ORBITS = 8
_FAR = 6.0  # up to exp(6) from a boundary, where an orbit may need more steps
_ANY_INVARIANT = "Any positive function that T leaves unchanged may multiply u."

Map = Mapping[Symbol, Expr]


def solve_non_nested(equations: Equations, H1_at: Callable[[Map], Expr]) -> Solution:
    """`H1_at` gives H1 at values of its parameters, also where its formula is singular."""
    P0, P1, constants = equations.P0, equations.P1, equations.problem.constants
    sides = [Side(equations.H0, P0, constants), Side(equations.H1, P1, constants)]
    if failure := undefined(equations.average, [P0, P1], sides):
        return failure
    if ProjectionKind.UNSOLVED in (P0.kind, P1.kind):
        return _without_projections(equations)
    reduced = _Reduced(equations, H1_at(P1.point))
    solution = reduced.solved()
    return replace(solution, T=reduced.T, R=reduced.R, notes=exceptions([P0, P1], sides))


def with_chosen_u(equations: Equations, solution: Solution, u: Expr) -> Solution:
    """The solution for the user's u if that satisfies the equations, and otherwise the one found."""
    if solution.status not in (Status.EXISTS, Status.UNSOLVED) or solution.T is None:
        return solution
    check = equations.check(u, equations.v(u))
    if check.status is not CheckStatus.PASSED:
        return replace(solution, notes=(*solution.notes, "The u given does not solve these equations."))
    reason = "The u given satisfies both equations."
    return replace(solution, status=Status.EXISTS, reason=reason, u=u, v=equations.v(u), checks=(check,))


def _without_projections(equations: Equations) -> Solution:
    H1 = equations.H1.expr
    if H1.is_number and equations.H0.expr == H1 and not (equations.P0.in_doubt or equations.P1.in_doubt):
        reason = "H0 and H1 are the same constant, so constant relative priors solve the equations."
        note = "A projection was not found. This solution needs only that it exists, which numbers confirm."
        return Solution(equations.average, Status.EXISTS, reason, u=S.One, v=H1, notes=(note,))
    return Solution(
        equations.average, Status.UNSOLVED, "A projection was not found, so the equations are not known."
    )


def _coincide(image: Point, point: Point) -> bool:
    return all(abs(image[t] - point[t]) <= 10.0**-DIGITS * abs(point[t]) for t in image)


@dataclass(frozen=True)
class _Reduced:
    equations: Equations
    H1_after_P1: Expr

    @property
    def region(self) -> Region:
        return self.equations.H0.region

    @property
    def symbols(self) -> list[Symbol]:
        return [*self.T, *self.equations.problem.constants]

    @cached_property
    def T(self) -> Map:
        return self._composed(self.equations.P0.point, self.equations.P1.point)

    @cached_property
    def R(self) -> Expr:
        return self._tidied(self.H1_after_P1 / self.equations.H0.expr)

    def solved(self) -> Solution:
        if self.R == 1 or (form_of(self.R) is Form.CLOSED and is_zero(self.R - 1, self.region.facts)):
            return self._exists(S.One, "R is 1 everywhere, so constant relative priors solve the equations.")
        if failure := self._contradiction(self._cycles(1)):
            return failure
        if found := self._by_finite_orbits() or self._by_one_coordinate() or self._by_exchange():
            return found
        if agree(self.R, S.One, self.region):
            return self._exists(
                S.One, "R is 1 at every point tried, so constant relative priors solve the equations."
            )
        unsolved = Solution(
            self.equations.average,
            Status.UNSOLVED,
            "No solution of u(t) = u(T t) R(t) was found, nor a contradiction.",
        )
        return self._contradiction(self._cycles(2)) or self._contradiction(self._attractors()) or unsolved

    def _tidied(self, expr: Expr) -> Expr:
        facts = self.region.facts
        pieces = branches(expr, facts, KINKS)
        return in_cases(
            [(c, v if form_of(v) is Form.NUMERIC else tidy(v, facts.given(c))) for c, v in pieces], facts
        )

    def _composed(self, outer: Map, inner: Map) -> Map:
        return {t: self._tidied(substituted(value, inner)) for t, value in outer.items()}

    def _exists(self, u: Expr, reason: str, freedom: str = _ANY_INVARIANT, v: Expr | None = None) -> Solution:
        equations = self.equations
        v = equations.v(u) if v is None else v
        check = equations.check(u, v)
        if check.status is CheckStatus.FAILED:
            return Solution(
                equations.average, Status.UNSOLVED, f"A solution failed its check: {check.detail}."
            )
        return Solution(equations.average, Status.EXISTS, reason, u=u, v=v, freedom=freedom, checks=(check,))

    def _by_finite_orbits(self) -> Solution | None:
        """If T reaches a fixed point in n steps, u is the product of R along the way."""
        lengths = []
        near = sample_points(self.region, self.symbols, _POINTS_FOR_ORBITS)
        far = sample_points(self.region, self.symbols, _POINTS_FOR_ORBITS, seed=1, spread=_FAR)
        for start in (*near, *far):
            if (length := self._steps_to_rest(start)) is None:
                return None
            lengths.append(length)
        steps = max(lengths, default=0)
        power: Map = {t: t for t in self.T}
        u = S.One
        for _ in range(steps):
            u, power = u * substituted(self.R, power), self._composed(self.T, power)
        return self._along_orbits(u, steps, power)

    def _steps_to_rest(self, point: Point) -> int | None:
        for steps in range(_MOST_STEPS + 1):
            image = moved(self.T, point)
            if image is None:
                break
            if _coincide(image, point):
                return steps
            point = point | image
        return None

    def _along_orbits(self, u: Expr, steps: int, limit: Map) -> Solution | None:
        starts = sample_points(self.region, self.symbols, _POINTS_PER_FIXED_SET, suiting=[self.R])
        ends = ([start | end] for start in starts if (end := moved(limit, start)) is not None)
        if failure := self._contradiction(ends):
            return failure
        if not steps:
            reason = "T is the identity and R is 1 at every point tried, so the two equations are one."
            return self._exists(S.One, reason, "Any positive, continuous u gives a solution.")
        P0 = self.equations.P0.point
        settled = all(agree(substituted(self.T[t], P0), P0[t], self.equations.H1.region) for t in P0)
        count = "one step" if steps == 1 else f"{steps} steps"
        return self._exists(
            u,
            f"T reaches a fixed point in {count}, and R is 1 there, so u is the product of R along the way.",
            "The function u is free on the set of fixed points, and determined elsewhere.",
            self.equations.H1.expr if settled else None,
        )

    def _by_one_coordinate(self) -> Solution | None:
        R = self.R
        for t in self.T if form_of(R) is Form.NUMERIC else ():
            # An integral may hold a parameter on which it does not depend.
            if R.has(t) and self.region.renamed({t: S.One}).condition is not S.false:
                R = fixed if agree(fixed := substituted(R, {t: S.One}), R, self.region) else R
        found = solve_in_one_coordinate(self.T, R, self.region)
        return self._exists(found.u, found.reason, found.freedom) if found else None

    def _by_exchange(self) -> Solution | None:
        """Solve for v first, as P1∘P0 may be a shift or a scaling where T is not."""
        exchanged = self.equations.exchanged()
        if len(exchanged.P0.point) > len(self.T):
            return None
        found = _Reduced(exchanged, substituted(exchanged.H1.expr, exchanged.P1.point))._by_one_coordinate()
        if found is None or found.status is not Status.EXISTS:
            return None
        reason = f"With the models exchanged, the same equation holds for v. There: {found.reason}"
        return replace(found, reason=reason, u=found.v, v=found.u, freedom=_ANY_INVARIANT)

    def _cycles(self, length: int) -> Iterator[list[Point]]:
        """Some points on each set of solutions of T^length t = t."""
        power = self.T if length == 1 else self._composed(self.T, self.T)
        if any(form_of(value) is Form.NUMERIC and value.has(*power) for value in power.values()):
            return
        facts = self.region.facts
        for where, values in branches(sp.Tuple(*power.values()), facts, KINKS):
            if not values.has(S.NaN):
                gaps = [value - t for t, value in zip(power, values, strict=True)]
                orbits = (self._orbit(start, length) for start in self._zeros(gaps, where))
                yield from filter(None, orbits)

    def _zeros(self, gaps: list[Expr], where: Basic) -> Iterator[Point]:
        region = self.region & Region(where)
        with suppress(UnsolvedError):
            for zero in islice(solutions(gaps, list(self.T), region.facts), _MOST_FIXED_SETS):
                free = [s for s in self.symbols if s not in zero]
                inside, simplest = region.renamed(zero), dict.fromkeys(free, S.One)
                points = [simplest] if inside.renamed(simplest).condition is S.true else []
                for point in points + sample_points(
                    inside, free, _POINTS_PER_FIXED_SET if free else 1, suiting=[self.R]
                ):
                    if (rest := moved(zero, point)) is not None:
                        yield point | rest

    def _orbit(self, start: Point, length: int) -> list[Point] | None:
        """The points of a cycle, if T does bring the start back."""
        orbit = [start]
        for _ in range(length):
            image = moved(self.T, orbit[-1])
            if image is None:
                return None
            orbit.append(start | image)
        return orbit[:-1] if _coincide({t: orbit[-1][t] for t in self.T}, start) else None

    def _attractors(self) -> Iterator[list[Point]]:
        """A fixed point that iteration finds. Not finding one proves nothing."""
        for point in sample_points(self.region, self.symbols, 1):
            for _ in range(_MOST_ITERATIONS):
                image = moved(self.T, point)
                if image is None or any(not 1e-8 < abs(value) < 1e8 for value in image.values() if value):
                    break
                if _coincide(image, point):
                    yield from [[point | image]] if holds(self.region.condition, point | image) else []
                    break
                point = point | image

    def _contradiction(self, cycles: Iterator[list[Point]]) -> Solution | None:
        """Round a cycle the factors R multiply to 1, so one cycle at which they do not settles the matter."""
        equations = self.equations
        for cycle in cycles:
            images = [moved(equations.P1.point, point) or {} for point in cycle]
            above = positive_values(self.region, *((self.H1_after_P1, point) for point in cycle))
            below = positive_values(self.region, *((equations.H0.expr, point) for point in cycle))
            if above is None or below is None:
                continue
            H1, H0 = mpmath.fprod(above), mpmath.fprod(below)
            if abs(H1 / H0 - 1) > TOLERANCE:
                place = "a fixed point" if len(cycle) == 1 else "a cycle"
                return Solution(
                    equations.average,
                    Status.NONE,
                    f"At {place} of T the equations need H1 and H0 to be equal, but they are "
                    f"{mpmath.nstr(H1, DIGITS)} and {mpmath.nstr(H0, DIGITS)}.",
                    contradiction=Contradiction(
                        tuple(cycle), tuple(images), sp.Float(H1, DIGITS), sp.Float(H0, DIGITS)
                    ),
                )
        return None
