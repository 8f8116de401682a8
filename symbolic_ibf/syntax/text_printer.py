"""Print formulas for a terminal, in the plain syntax that `parse_formula` reads."""

from types import MappingProxyType

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.functions import Root
from symbolic_ibf.syntax.layout import Quotient
from symbolic_ibf.syntax.numerals import digits
from symbolic_ibf.syntax.printer import Printer
from symbolic_ibf.syntax.vocabulary import BY_CLASS, CONSTANTS

_CONSTANTS = {value: name for name, value in CONSTANTS.items()} | {S.Exp1: "exp(1)"}


def to_text(expr: Basic) -> str:
    return _TextPrinter().print(sp.sympify(expr, strict=True))


class _TextPrinter(Printer):
    relations = MappingProxyType({"==": "="})
    conjunction = " and "
    disjunction = " or "

    def bracket(self, text: str) -> str:
        return f"({text})"

    def quotient(self, parts: Quotient) -> str:
        above, below = ("*".join(map(self._operand, side)) for side in (parts.above, parts.below))
        if not below:
            return above
        return f"{above or 1}/{self.bracket(below) if len(parts.below) > 1 else below}"

    def _operand(self, expr: Expr) -> str:
        return self.bracket(self.print(expr)) if expr.is_Add or expr.is_Mul else self.factor(expr)

    def factor(self, expr: Basic) -> str:
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        if expr.is_Symbol:
            return str(expr.name)
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, sp.Piecewise):
            return f"cases({', '.join(self._case(*piece) for piece in expr.args)})"
        if isinstance(expr, (sp.Integral, sp.Sum)):
            text = self.print(expr.function)
            for limit in expr.limits:
                text = f"{type(expr).__name__.lower()}({text}, {self.listed(limit)})"
            return text
        if isinstance(expr, sp.hyper):
            return f"hyper([{self.listed(expr.ap)}], [{self.listed(expr.bq)}], {self.print(expr.argument)})"
        if isinstance(expr, sp.polygamma) and expr.args[0] in (0, 1):
            return f"{('digamma', 'trigamma')[expr.args[0]]}({self.print(expr.args[1])})"
        if isinstance(expr, Root):
            return f"root({self.listed(expr.args)})"
        if expr.func in BY_CLASS or expr.is_Function:
            name = BY_CLASS[expr.func].name if expr.func in BY_CLASS else expr.func.__name__
            return f"{name}({self.listed(expr.args)})"
        return digits(expr) if expr.is_Integer else str(expr)

    def _power(self, base: Expr, exponent: Expr) -> str:
        if exponent is S.Half:
            return f"sqrt({self.print(base)})"
        return "^".join(
            self.print(part) if _stands_alone(part) else self.bracket(self.print(part))
            for part in (base, exponent)
        )

    def _case(self, value: Expr, condition: Basic) -> str:
        return f"{self.print(value)} {'otherwise' if condition is S.true else 'if ' + self.print(condition)}"


def _stands_alone(expr: Expr) -> bool:
    if expr.is_Number:
        return bool(expr.is_Integer and expr >= 0)
    return not (expr.is_Add or expr.is_Mul or expr.is_Pow)
