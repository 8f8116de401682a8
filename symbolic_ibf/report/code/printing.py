"""Prints stabilised formulas as code, just as they stand, since rearranging one would undo the work."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Root
from symbolic_ibf.core.symbols import Limit, sorted_symbols
from symbolic_ibf.numeric.landmarks import landmarks, outermost, unbounded_variable
from symbolic_ibf.numeric.stable import TOTALS, Log1p, LogPhi, LogSum, Stabiliser
from symbolic_ibf.report.code.cancellation import delicate_sums
from symbolic_ibf.report.code.languages import Language

_SOLVERS = {sp.Integral: "integral", sp.Sum: "series", Root: "root"}
# A larger error gives a warning. An inner integral may be rough at a singularity that the outer passes over.
_TOLERANCE, _INNER_TOLERANCE = "1e-6", "1e-3"
_LONGEST_INTEGER = 10**15
_LONGEST_REPEATED = 24


@dataclass(frozen=True)
class Term:
    """An integrand, the term of a series or the left side of an equation, as a function of its own."""

    name: str
    arguments: list[str]
    shared: dict[str, str]
    sign: str
    log: str
    delicate: list[str]
    """For a series, the sums that may cancel. Noise in an integrand shows in the error of its integral."""


class Printer:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.terms: dict[Expr, Term] = {}
        self._names: dict[str, str] = {}
        self._repeated: set[Basic] = set()
        self._shared: dict[str, str] = {}
        self._tolerance = _TOLERANCE

    def name(self, variable: Symbol) -> str:
        """An identifier, whatever the symbol is called."""
        if variable.name not in self._names:
            name = re.sub(r"[^A-Za-z0-9_]", lambda found: f"u{ord(found[0]):x}", variable.name)
            name = name if name[0].isalpha() else f"x{name}"
            while name in self.language.reserved or name in self._names.values():
                name += "_"
            self._names[variable.name] = name
        return self._names[variable.name]

    def listed(self, items: Iterable[str]) -> str:
        return self._spelt("List", ", ".join(items))

    def block(self, expressions: Sequence[Basic], facts: Facts) -> tuple[dict[str, str], list[str]]:
        """The body of a function: a variable for each long part that recurs, and the expressions."""
        around = self._repeated, self._shared
        self._repeated, self._shared = _repeated(expressions), {}
        printed, shared = [self.print(expr, facts) for expr in expressions], self._shared
        self._repeated, self._shared = around
        return shared, printed

    def print(self, expr: Basic, facts: Facts) -> str:
        if isinstance(expr, TOTALS):
            return self._spelt("Total", self._once(expr, facts))
        return self._once(expr, facts)

    def _once(self, expr: Basic, facts: Facts) -> str:
        """The code, or the variable that holds it. That of a total gives a sign and a logarithm."""
        text = self._code(expr, facts)
        if expr in self._repeated and len(text) > _LONGEST_REPEATED:
            return self._shared.setdefault(text, f"{self.language.helper}v{len(self._shared) + 1}")
        return text

    def _code(self, expr: Basic, facts: Facts) -> str:
        if expr.is_Symbol:
            return self.name(expr)
        if expr.is_Add:
            return re.sub(r"\0 *-", "- ", " \0 ".join(self.print(t, facts) for t in expr.args)).replace(
                "\0", "+"
            )
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp < 0) or expr.is_Rational:
            return self._product(expr, facts)
        if expr.is_Pow:
            return self._power(expr.base, expr.exp, facts)
        if isinstance(expr, Relational):
            return f"{self.print(expr.lhs, facts)} {expr.rel_op} {self.print(expr.rhs, facts)}"
        if isinstance(expr, sp.Tuple):
            return self.listed(self.print(item, facts) for item in expr)
        if isinstance(expr, sp.Piecewise):
            return self._cases(list(expr.args), facts)
        if isinstance(expr, tuple(_SOLVERS)):
            return self._solved(expr, facts)
        return self._call(expr, facts)

    def _spelt(self, name: str, *arguments: str) -> str:
        if name not in self.language.spellings:
            raise InputError(f"the prior holds the function {name}, which cannot be written as code yet")
        return self.language.spellings[name].format(*arguments)

    def _call(self, expr: Basic, facts: Facts) -> str:
        name = "Piecewise" if isinstance(expr, sp.ITE) else type(expr).__name__
        if expr is S.NegativeInfinity:
            return "-" + self._spelt("Infinity")
        if expr.is_Atom and expr.is_number and name not in self.language.spellings:
            return repr(float(expr))
        if isinstance(expr, sp.log | sp.sign):
            is_size = name == "log" and isinstance(expr.args[0], sp.Abs)
            inside = expr.args[0].args[0] if is_size else expr.args[0]
            if isinstance(inside, TOTALS):
                return self._spelt(f"{name} of total", self._once(inside, facts))
            if is_size and inside.has(LogPhi, LogSum, Log1p):
                return self._spelt("log of log", self.print(inside, facts))
        arguments = [self.print(argument, facts) for argument in expr.args]
        if isinstance(expr, sp.polygamma) and expr.args[0] == 0:
            return self._spelt("digamma", arguments[1])
        if isinstance(expr, sp.Min | sp.Max | sp.And | sp.Or):
            return reduce(lambda first, second: self._spelt(name, first, second), sorted(arguments))
        return self._spelt(name, *arguments)

    def _operand(self, expr: Basic, facts: Facts) -> str:
        text = self.print(expr, facts)
        fraction = expr.is_Rational and not expr.is_Integer
        return f"({text})" if expr.is_Add or expr.is_Mul or fraction or text.startswith("-") else text

    def _product(self, expr: Expr, facts: Facts) -> str:
        coefficient, above, below = S.One, [], []
        for factor in _factors(expr):
            if factor.is_Rational:
                coefficient *= factor
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                below.append(self._power(factor.base, -factor.exp, facts))
            else:
                above.append(self._operand(factor, facts))
        top, bottom = abs(coefficient.p), coefficient.q
        if max(top, bottom) > _LONGEST_INTEGER:
            top, bottom = float(abs(coefficient)), 1
        numerator = " * ".join([str(top)] * (top != 1 or not above) + above)
        return ("-" if coefficient < 0 else "") + " / ".join(
            [numerator, *[str(bottom)] * (bottom != 1), *below]
        )

    def _power(self, base: Expr, exponent: Expr, facts: Facts) -> str:
        if exponent is S.One:
            return f"({self.print(base, facts)})" if base.is_Pow else self._operand(base, facts)
        if exponent is S.Half:
            return self._spelt("sqrt", self.print(base, facts))
        parts = (
            f"({self.print(p, facts)})" if p.is_Pow else self._operand(p, facts) for p in (base, exponent)
        )
        return self.language.power.join(parts)

    def _cases(self, cases: list[tuple[Expr, Basic]], facts: Facts) -> str:
        if not cases:
            return self._spelt("NaN")
        (value, condition), *others = cases
        if condition is S.true:
            return self._operand(value, facts)
        test = self.print(condition, facts)
        return self._spelt("Piecewise", test, self.print(value, facts), self._cases(others, facts))

    def _solved(self, node: Expr, facts: Facts) -> str:
        """A call of the helper that integrates, sums or solves. The body becomes a function of its own."""
        body, limit = (node.args[0], Limit(*node.args[1:])) if isinstance(node, Root) else outermost(node)
        inside = facts.without(limit.variable)
        if inside.is_nonnegative(limit.high - limit.low):
            inside = inside.between(*limit, closed=isinstance(node, sp.Sum))
        outer = [self.name(s) for s in sorted_symbols(body) if s != limit.variable]
        if node not in self.terms:
            own = self._tolerance
            self._tolerance = _INNER_TOLERANCE if isinstance(node, sp.Integral) else own
            stable = Stabiliser(inside, unbounded_variable(node)).signed_log(body)
            sums = dict.fromkeys(
                delicate_sums(stable.log, in_series=True) if isinstance(node, sp.Sum) else ()
            )
            shared, (sign, log, *delicate) = self.block([*stable, *(sp.Tuple(*s) for s in sums)], inside)
            self._tolerance = own
            name = f"{self.language.helper}term{len(self.terms) + 1}"
            self.terms[node] = Term(name, [self.name(limit.variable), *outer], shared, sign, log, delicate)
        breaks = landmarks(body, limit.variable).breaks if isinstance(node, sp.Integral) else ()
        ends = [limit.low, limit.high, *(point for point in breaks if point not in limit)]
        points = [self.print(Stabiliser(facts).value(end), facts) for end in ends]
        solver = self.language.helper + next(v for k, v in _SOLVERS.items() if isinstance(node, k))
        arguments = [self.terms[node].name, self.listed(outer), self.listed(points)]
        return f"{solver}({', '.join(arguments + [self._tolerance] * isinstance(node, sp.Integral))})"


def _factors(expr: Expr) -> list[Expr]:
    return [part for factor in expr.args for part in _factors(factor)] if expr.is_Mul else [expr]


def _repeated(expressions: Sequence[Basic]) -> set[Basic]:
    seen: set[Basic] = set()
    repeated, waiting = set(), list(expressions)
    while waiting:
        node = waiting.pop()
        if node in seen:
            repeated.add(node)
        elif not isinstance(node, tuple(_SOLVERS)):
            waiting += node.args
        seen.add(node)
    return repeated
