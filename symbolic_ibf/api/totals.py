"""The engine alone: integrals and sums, in the caller's own symbols or as text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef

from symbolic_ibf import calculus
from symbolic_ibf.api.formula import Formula
from symbolic_ibf.checking import check_total
from symbolic_ibf.core.deadline import deadline
from symbolic_ibf.core.errors import InputError, located
from symbolic_ibf.core.region import Box, Region
from symbolic_ibf.core.steps import CheckStatus, Form
from symbolic_ibf.core.symbols import Limit, sorted_symbols, symbol, symbols_of
from symbolic_ibf.core.trees import total
from symbolic_ibf.intrinsic.checked import checked_total
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.syntax import parse_condition, parse_formula, plain_name, stated_assumptions

Where: TypeAlias = str | Basic | Sequence[str | Basic] | None


def integrate(
    f: Any, *limits: Sequence[Any], where: Where = None, check: bool = True, time_limit: float | None = None
) -> Formula:
    """The integral of f over limits (x, low, high), innermost first, as in SymPy.

    Symbols are real. What `where` and their SymPy assumptions say of them is used.
    """
    with deadline(time_limit):
        return _total(sp.Integral, f, limits, where, check)


def summation(
    f: Any, *limits: Sequence[Any], where: Where = None, check: bool = True, time_limit: float | None = None
) -> Formula:
    """The sum of f over limits (j, first, last), innermost first. The rest is as for `integrate`."""
    with deadline(time_limit):
        return _total(sp.Sum, f, limits, where, check)


def _total(kind: type, f: Any, limits: Sequence[Sequence[Any]], where: Where, check: bool) -> Formula:
    conditions: list[Any] = (
        [] if where is None else [where] if isinstance(where, str | Basic) else list(where)
    )
    box, term = _read_limits(limits), parse_formula(f)
    if term.has(sp.I, AppliedUndef):
        raise InputError("the formula must be real, and hold no unknown function")
    own = _own_symbols([f, *conditions, *(part for limit in limits for part in limit)])
    bound = {limit.variable.name for limit in box}
    free = {name: s for name, s in own.items() if name not in bound}
    with located("where"):
        stated = sp.And(*(parse_condition(condition) for condition in conditions if condition is not True))
        if bound & {s.name for s in stated.free_symbols}:
            raise InputError("it may restrict only the free symbols; a variable's range goes in its limits")
    integers = {name for name, s in free.items() if s.is_integer}
    if kind is sp.Sum:
        integers |= {s.name for limit in box for part in limit for s in _whole_symbols(part)}

    def typed(expr: Basic) -> Any:
        retyped = {s: symbol(s.name, integer=s.name in integers) for s in symbols_of(expr)}
        return expr.xreplace({old: new for old, new in retyped.items() if old != new})

    region = Region(typed(sp.And(stated, stated_assumptions(*free.values()))))
    if region.is_empty:
        raise InputError("the conditions on the symbols contradict each other", "where")
    box, term = tuple(Limit(*map(typed, limit)) for limit in box), typed(term)
    definition = total(term, box)
    arguments = sorted_symbols(definition)
    quantity = checked_total(kind.__name__, term, [box], region, arguments, check=check)
    if (
        quantity.form is Form.NUMERIC
        and not quantity.notes
        and box[0][1:] == (-sp.oo, sp.oo)
        and term.has(sp.log)
    ):
        quantity = _with_complex_arguments(quantity, term, box, check) or quantity
    return Formula(quantity, definition, {s: free[s.name] for s in arguments if s.name in free})


def _with_complex_arguments(numeric: Quantity, term: Expr, box: Box, check: bool) -> Quantity | None:
    """A closed form inside Re, which a derivation could not differentiate or export but a caller may want."""
    found = calculus.integrate(term, box, numeric.region.facts, further=calculus.COMPLEX_RULES)
    if found.form is not Form.CLOSED:
        return None
    checks = (check_total(found.value, term, [box], numeric.region),) if check else ()
    if any(done.status is CheckStatus.FAILED for done in checks):
        return None
    return replace(numeric, expr=found.value, steps=found.steps, checks=checks)


def _own_symbols(parts: Iterable[Any]) -> dict[str, Symbol]:
    """The caller's SymPy symbols, by our names for them."""
    found: dict[str, Symbol] = {}
    for own in sorted_symbols(*(part for part in parts if isinstance(part, Basic))):
        if found.setdefault(plain_name(own.name), own) != own:
            raise InputError(f"two different symbols are called {own.name}; their assumptions may differ")
    return found


def _whole_symbols(end: Expr) -> set[Symbol]:
    """The symbols that are taken as integers because this end of a sum is one."""
    polynomial = end.is_polynomial() and all(number.is_Integer for number in end.atoms(sp.Number))
    return set(end.free_symbols) if polynomial else set()


def _read_limits(limits: Sequence[Sequence[Any]]) -> Box:
    if not limits or any(
        not isinstance(limit, tuple | list | sp.Tuple) or len(limit) != 3 for limit in limits
    ):
        raise InputError("each limit is a variable with both ends of its range, such as (x, 0, oo)")
    box: list[Limit] = []
    for stated in limits:
        with located("limits"):
            limit = Limit(*(parse_formula(part) for part in stated))
        if not limit.variable.is_Symbol:
            raise InputError(f"{stated[0]} is not a variable", "limits")
        inner = [earlier.variable for earlier in box]
        if limit.variable in inner or sp.Tuple(limit.low, limit.high).has(limit.variable, *inner):
            raise InputError(
                f"the range of {stated[0]} may hold only free symbols and later variables", "limits"
            )
        box.append(limit)
    return tuple(box)
