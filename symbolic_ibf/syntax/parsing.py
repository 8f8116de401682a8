"""Read formulas and conditions: plain, LaTeX between `$` signs, numbers, or a user's SymPy expressions."""

import math
import numbers
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.core.trees import BINDERS, substituted
from symbolic_ibf.syntax import building
from symbolic_ibf.syntax.characters import CONTROL
from symbolic_ibf.syntax.latex_printer import to_latex
from symbolic_ibf.syntax.literal import IS_LITERAL
from symbolic_ibf.syntax.names import plain_name
from symbolic_ibf.syntax.plain import PlainReader
from symbolic_ibf.syntax.reader import Reader
from symbolic_ibf.syntax.text_printer import to_text

_LATEX = re.compile(r"\s*(\$\$?)(?P<inside>[^$]*)\1\s*")


def parse_formula(formula: Any, functions: Collection[str] = ()) -> Expr:
    """A formula from text, a number or a SymPy expression. `functions` names unknown functions to allow."""
    if isinstance(formula, str):
        reader = _reader(formula, functions)
        return reader.whole(reader.formula)
    if isinstance(formula, Expr):
        return adopt(formula)
    if isinstance(formula, numbers.Real) and not isinstance(formula, bool) and not math.isnan(formula):
        return sp.oo * int(math.copysign(1, formula)) if math.isinf(formula) else parse_formula(str(formula))
    raise InputError(f"expected a formula as text, a number or a SymPy expression, not {formula!r:.40}")


def as_written(text: str, functions: Collection[str] = ()) -> Expr:
    """For display only: with nothing worked out, provided that it is then printed as the same formula."""
    meant = parse_formula(text, functions)
    token = IS_LITERAL.set(True)
    try:
        written = parse_formula(text, functions)
    except InputError:
        return meant
    finally:
        IS_LITERAL.reset(token)
    with suppress(InputError):
        printed = (to_text(written), f"${to_latex(written)}$")
        if all(parse_formula(each, functions) == meant for each in printed):
            return written
    return meant


def parse_condition(condition: Any) -> Basic:
    """A condition, in which commas and `and` join and `or` unites. A comma binds least."""
    if isinstance(condition, str):
        reader = _reader(condition)
        return reader.whole(reader.condition)
    if isinstance(condition, Boolean) and not condition.is_Symbol:
        return adopt(condition)
    raise InputError(f"expected a condition as text or a SymPy inequality, not {condition!r:.40}")


def parse_constants(constants: Any) -> tuple[tuple[Symbol, ...], Basic]:
    """The symbols of `mu0, sigma0 > 0` and the condition on them. A bare name is any real."""
    if isinstance(constants, str):
        reader = _reader(constants)
        return reader.whole(reader.declarations)
    if isinstance(constants, Symbol):
        return (adopt(constants),), stated_assumptions(constants)
    condition = parse_condition(constants)
    return tuple(sorted_symbols(condition)), condition & stated_assumptions(constants)


def parse_call(text: str) -> tuple[str, list[Expr], dict[str, Expr]]:
    """The name, arguments and keyword arguments of `Gamma(shape=a, rate=b)`."""
    reader = _reader(text)
    return reader.whole(reader.family)


def adopt(expr: Basic) -> Any:
    """A user's SymPy expression in our symbols, with exact decimals. See also `stated_assumptions`."""
    symbols = {s: symbol(plain_name(s.name), integer=bool(s.is_integer)) for s in expr.atoms(Symbol)}
    indices = {v for total in expr.atoms(sp.Sum) for v in total.variables}
    symbols |= {index: symbol(plain_name(index.name), integer=True) for index in indices}
    decimals = {f: building.number(str(f)) for f in expr.atoms(sp.Float)}
    changes = {theirs: ours for theirs, ours in (symbols | decimals).items() if theirs != ours}
    keeps_order = not decimals and all(type(s) is Symbol and s.name == changes[s].name for s in changes)
    # Where only assumptions change, the tree keeps its shape, and SymPy need not work it out again.
    if keeps_order and isinstance(expr, Expr) and not expr.has(*BINDERS, sp.Piecewise):
        return substituted(expr, changes)
    return expr.xreplace(changes)


def stated_assumptions(*expressions: Basic) -> Basic:
    """What a user's own symbols say of their signs, as a condition on ours."""
    relations = {"positive": sp.Gt, "negative": sp.Lt, "nonnegative": sp.Ge, "nonpositive": sp.Le}
    conditions = []
    for theirs in sorted_symbols(*expressions):
        stated = [relate for sign, relate in relations.items() if theirs.assumptions0.get(sign)]
        conditions += [relate(adopt(theirs), 0, evaluate=False) for relate in stated[:1]]
    return sp.And(*conditions)


def _reader(text: str, functions: Collection[str] = ()) -> Reader:
    if len(text) > building.MAX_LENGTH:
        raise InputError(f"the formula is longer than {building.MAX_LENGTH} characters")
    if control := CONTROL.search(text):
        raise InputError(
            f"character {control.start() + 1} is a control character: between double quotes, a backslash "
            "starts an escape. Use single quotes in a TOML file, and a raw string in Python"
        )
    if not text.strip("$ \t\r\n"):
        raise InputError("the formula is empty")
    if latex := _LATEX.fullmatch(text):
        from symbolic_ibf.syntax.latex_reader import LatexReader

        return LatexReader(text, *latex.span("inside"), functions)
    return PlainReader(text, functions)
