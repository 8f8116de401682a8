"""What the names in a claim's formulas stand for, and the values that its symbols may take."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.function import AppliedUndef

from symbolic_ibf.claims.sides import UNCONFIRMED, Side
from symbolic_ibf.claims.statements import Claim
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.inert import inert
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.intrinsic.limits import mean_of
from symbolic_ibf.intrinsic.marginals import for_each
from symbolic_ibf.models.pieces import substituted
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.syntax import latex_name, to_text

_OF_THE_SAMPLE = ("m0", "m1", "B01")
_AVERAGED = ("H0", "H1", "pi0", "pi1")
_QUANTITIES = (*_OF_THE_SAMPLE, *_AVERAGED, "P0", "P1")
PROBLEM_FUNCTIONS = ("E", "expectation", "u", *_QUANTITIES)


def trial_u(*arguments: Expr) -> Expr:
    """Stands in for the free function u: positive, and with no symmetry that could hide a mistake."""
    return 2 + sp.Add(
        *(1 / (place + 1 + (t - sp.Rational(place, 3)) ** 2) for place, t in enumerate(arguments, 1))
    )


class Scope:
    """The names of a free identity: its setting's definitions, and symbols that are real or whole."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim

    constants: tuple[Symbol, ...] = ()

    def bind(self, *formulas: Expr) -> tuple[list[Expr], Region]:
        """The formulas written out, and the region of their symbols."""
        meant = [inert(self._meaning(self._defined(inert(formula)))) for formula in formulas]
        where = self._meaning(self._defined(self.claim.where & self.claim.setting.where))
        ranges = _ranges_of_sums(meant)
        whole = [*self.claim.integers, *sorted_symbols(*ranges)]
        typed = {s: symbol(s.name, integer=True) for s in whole}
        region = (Region(sp.And(where, *ranges)) & self._space([*meant, where])).renamed(typed)
        if region.is_empty:
            raise InputError("no value of the symbols meets this condition", "where")
        return [substituted(formula, typed) if typed else formula for formula in meant], region

    def sides(self, *formulas: Expr) -> tuple[list[Side], Region]:
        meant, region = self.bind(*formulas)
        return [Side.of(formula, region) for formula in meant], region

    def _defined(self, formula: Basic) -> Basic:
        """A definition is put in as text is, so that it may hold the variable of an integral around it."""
        for name, value in reversed(list(self.claim.setting.definitions.items())):
            formula = formula.xreplace({name: inert(value)})
        return formula

    def _meaning(self, formula: Basic) -> Basic:
        return formula

    def _space(self, formulas: list[Basic]) -> Region:
        return Region()


def _ranges_of_sums(formulas: list[Expr]) -> list[Basic]:
    """A sum from 1 to n says that n is a whole number, and at least 1."""
    free = set(sorted_symbols(*formulas))
    totals = sp.ordered(sp.Tuple(*formulas).atoms(sp.Sum))
    ends = [(low, high) for total in totals for _, low, high in total.limits]
    return [
        relation(high, ">=", low) if (high - low).is_finite else relation(low, ">=", S.Zero)
        for low, high in ends
        if (symbols := low.free_symbols | high.free_symbols) and symbols <= free and not low.is_infinite
    ]


class ProblemScope(Scope):
    """The names of a claim about a problem: its symbols, its quantities, E and u."""

    def __init__(self, claim: Claim, deriver: Deriver) -> None:
        super().__init__(claim)
        self.deriver, self.problem = deriver, deriver.problem
        self.model = self.problem.M0 if claim.under == "M0" else self.problem.M1
        self.constants = self.problem.constants

    def quantity(self, name: str) -> Quantity:
        """By its full name, or a short one such as H1."""
        return self._named(self._full_name(name))

    def _named(self, name: str) -> Quantity:
        return self.deriver.quantity(name)

    def _mean(self, statistic: Expr) -> Expr:
        return self.deriver.mean(statistic, self.model, "E").expr

    def sides(self, *formulas: Expr) -> tuple[list[Side], Region]:
        sides, region = super().sides(*formulas)
        defined = [UNCONFIRMED] * len(sides)
        with suppress(NumericalError):  # a definition may be singular where the formula is not
            defined, _ = _Definitions(self.claim, self.deriver).bind(*formulas)
        return [replace(side, defined=d) for side, d in zip(sides, defined, strict=True)], region

    def _full_name(self, name: str) -> str:
        if name in _AVERAGED:
            name = f"{name}.{self.claim.average}"
        elif name in ("P0", "P1"):
            coordinates = [full for full in self.deriver.names if full.startswith(name + ".")]
            if len(coordinates) != 1:
                raise InputError(f"{name} stands in a formula only if it has one coordinate")
            name = coordinates[0]
        return name

    @cached_property
    def _spellings(self) -> dict[str, Symbol]:
        """The problem's symbols by their LaTeX, so that sigma_0 is sigma0; and X1 or X for x1."""
        sample, observation = self.deriver.training.sample, self.problem.observation.name
        aliases = {x.name.capitalize(): x for x in sample}
        if len(sample) == 1:
            aliases |= {observation: sample[0], observation.capitalize(): sample[0]}
        own = {s.name: s for s in (*sample, *self.problem.symbols)}
        if not self.problem.M0.parameters:
            aliases["u"] = symbol("u")
        return {latex_name(name): s for name, s in (aliases | own).items()}

    def own_symbol(self, stated: Symbol) -> Symbol:
        if stated in self.problem.symbols:
            return stated
        if latex_name(stated.name) in self._spellings:
            return self._spellings[latex_name(stated.name)]
        known = ", ".join(s.name for s in (*self.problem.symbols, *self.deriver.training.sample))
        hint = r"; Euler's constant is EulerGamma, or \gamma_{\mathrm{E}}" if stated.name == "gamma" else ""
        raise InputError(f"the problem has no symbol {stated.name} (its symbols: {known}){hint}")

    def _meaning(self, formula: Basic) -> Basic:
        named = substituted(formula, {s: self._value(s) for s in sorted_symbols(formula)})
        return named.replace(lambda part: isinstance(part, AppliedUndef), self._applied)

    def _value(self, stated: Symbol) -> Expr:
        name = stated.name
        if name == self.claim.quantity:
            return S(self.deriver.training.k) if name == "k" else self._named(name).expr
        if name in _QUANTITIES and name not in {s.name for s in self.problem.symbols}:
            return self.quantity(name).expr
        is_local = self.claim.quantity == "" and (self.claim.where & self.claim.setting.where).has(stated)
        if is_local and latex_name(name) not in self._spellings:
            return stated
        return self.own_symbol(stated)

    def _applied(self, call: Expr) -> Expr:
        name = call.func.__name__
        if name not in (*_QUANTITIES, "E", "expectation"):
            return trial_u(*call.args)
        if name in _QUANTITIES:
            quantity = self.quantity(name)
            arguments = [s for s in quantity.arguments if s not in self.constants]
            if len(call.args) != len(arguments):
                raise InputError(f"{name} is a function of ({', '.join(s.name for s in arguments)})")
            value = substituted(inert(quantity.expr), dict(zip(arguments, call.args, strict=True)))
            if value.has(S.NaN, S.ComplexInfinity) and not quantity.expr.has(S.NaN):
                raise NumericalError(f"the formula for {name} is singular at {to_text(call)}")
            return value
        if len(call.args) != 1:
            raise InputError("an expectation has one argument")
        return inert(self._mean(call.args[0]))

    def _space(self, formulas: list[Basic]) -> Region:
        name = self.claim.quantity
        if name not in ("", "k"):
            return self.deriver.quantity(name).region
        sample = [x for x in self.deriver.training.sample if x in sorted_symbols(*formulas)]
        support = for_each(self.model.support, self.model.observation, sample)
        return self.model.closed_space & self.problem.ranges & support


class _Definitions(ProblemScope):
    """Names stand for what defines them, which owes nothing to the formulas that were derived for them."""

    def _named(self, name: str) -> Quantity:
        found = super()._named(name)
        if not name.startswith("H"):
            return replace(found, expr=UNCONFIRMED)
        model = self.problem.M0 if name.startswith("H0") else self.problem.M1
        B01, sample = self.deriver.quantity("B01").expr, self.deriver.training.sample
        mean = mean_of(B01, model, sample, found.region, logarithm=name.endswith("geometric"))
        return replace(found, expr=mean.definition)

    def _mean(self, statistic: Expr) -> Expr:
        region = self.model.closed_space & self.problem.ranges
        return mean_of(statistic, self.model, self.deriver.training.sample, region).definition
