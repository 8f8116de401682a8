"""A derived formula, with how it was found and checked, that can be evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Expr, Symbol

from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Check, Form, Step, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.numeric.evaluation import EVERYWHERE, Estimate, condition_on, estimate, exact_number, holds
from symbolic_ibf.numeric.precise.values import Mpf
from symbolic_ibf.numeric.vectorised import ArrayFunction, vectorise, vectorise_log
from symbolic_ibf.syntax import parse_formula, to_latex, to_text


@dataclass(frozen=True)
class Quantity:
    name: str
    expr: Expr
    arguments: tuple[Symbol, ...] = ()
    """What it is a function of, in the order that `to_numpy` takes them."""
    region: Region = EVERYWHERE
    steps: tuple[Step, ...] = ()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()
    accepted: tuple[Symbol, ...] = ()
    """The problem's other symbols, for which `evaluate` takes values without using them."""

    @property
    def form(self) -> Form:
        return form_of(self.expr)

    @property
    def latex(self) -> str:
        return to_latex(self.expr)

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """The arguments, and then any other symbols of the formula by name."""
        return tuple(dict.fromkeys([*self.arguments, *sorted_symbols(self.expr)]))

    def __str__(self) -> str:
        return f"{self.name} = {to_text(self.expr)}"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex}$"

    def evaluate(self, at: Mapping[Any, Any] | None = None, digits: int = 15) -> Mpf:
        """The value at a point, given by name: the limit at a removable singularity, inf, or nan."""
        return self.estimate(at, digits).value

    def estimate(self, at: Mapping[Any, Any] | None = None, digits: int = 15) -> Estimate:
        """The value with a bound on its error."""
        with located(self.name):
            point = self._point(at or {})
            self._require_inside(point)
            return estimate(self.expr, point, digits, self.region)

    def to_numpy(self, *, log: bool = False) -> ArrayFunction:
        """A function of arrays, one for each of `symbols`, by position or by name; nan outside the region."""
        return (vectorise_log if log else vectorise)(self.expr, self.symbols, region=self.region)

    def _point(self, at: Mapping[Any, Any]) -> dict[Symbol, Expr]:
        known = {s.name: s for s in (*self.accepted, *sorted_symbols(self.region.condition), *self.symbols)}
        point: dict[Symbol, Expr] = {}
        for key, value in at.items():
            name = str(key) if str(key) in known else str(parse_formula(str(key)))
            if name not in known:
                raise InputError(f"{key} is not one of its symbols ({', '.join(sorted(known)) or 'none'})")
            with located(name):
                point[known[name]] = _number(value, integer=bool(known[name].is_integer))
        return point

    def _require_inside(self, point: dict[Symbol, Expr]) -> None:
        if not holds(condition_on(self.region.closure(), point), point):
            values = ", ".join(f"{s.name} = {to_text(value)}" for s, value in point.items())
            raise InputError(f"{values} is outside the range {to_text(self.region.condition)}")


def _number(value: Any, *, integer: bool) -> Expr:
    number = exact_number(parse_formula(value) if isinstance(value, str) else value)
    if number.free_symbols or not number.is_extended_real:
        raise InputError(f"{value} is not a real number")
    if integer and not (number.is_integer or number.is_infinite):
        raise InputError(f"{value} is not a whole number")
    return number
