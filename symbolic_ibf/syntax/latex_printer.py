"""Print formulas in LaTeX as a statistician writes them, with amsmath and amssymb commands alone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import MappingProxyType

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef

from symbolic_ibf.core.functions import Root
from symbolic_ibf.syntax.layout import BIG_OPERATORS, Quotient, as_quotient
from symbolic_ibf.syntax.names import latex_name
from symbolic_ibf.syntax.numerals import digits
from symbolic_ibf.syntax.printer import Printer
from symbolic_ibf.syntax.vocabulary import BY_CLASS, FUNCTION_LETTERS

_CONSTANTS = {
    S.Pi: r"\pi",
    S.Exp1: "e",
    S.Infinity: r"\infty",
    S.EulerGamma: r"\gamma_{\mathrm{E}}",
    S.Catalan: r"\mathrm{Catalan}",
    S.NaN: r"\text{undefined}",
    S.true: r"\text{true}",
    S.false: r"\text{false}",
}
_FENCES = {sp.Abs: ("|", "|"), sp.floor: (r"\lfloor ", r"\rfloor"), sp.ceiling: (r"\lceil ", r"\rceil")}
_TALL = re.compile(r"\\(frac|int|sum|prod|binom|begin|left)|\^\{[^{}]*[\^{]")
_BESIDE_A_BAR = re.compile(r"\||^(-|\\(log|exp|sin|cos|tan|operatorname))")
"""What reads badly, or is spaced wrongly, after a plain bar."""
_LONG_FACTOR = 12
_SHORT_EXPONENT = 9
"""The most symbols, numbers and functions that stay legible as a superscript of e."""


def to_latex(expr: Basic) -> str:
    expr = sp.sympify(expr, strict=True)
    return _LatexPrinter({s.name for s in expr.atoms(sp.Symbol)}).print(expr)


def _fenced(text: str, opening: str = "(", closing: str = ")") -> str:
    if _TALL.search(text) or (opening == "|" and _BESIDE_A_BAR.search(text)):
        return rf"\left{opening}{text}\right{closing}"
    return opening + text + closing


def _script(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _size(expr: Basic) -> int:
    return sum(map(_size, expr.args)) + 2 * expr.is_Function if expr.args else 1


class _LatexPrinter(Printer):
    relations = MappingProxyType({"==": "=", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq"})
    conjunction = r" \text{ and } "
    disjunction = r" \text{ or } "

    def __init__(self, names: set[str]) -> None:
        self.names = names
        self.slashed = False

    @contextmanager
    def _fractions(self, *, slashed: bool) -> Iterator[None]:
        before, self.slashed = self.slashed, slashed
        yield
        self.slashed = before

    def _small(self, expr: Basic) -> str:
        """For a superscript or a subscript, where a built-up fraction would be too small to read."""
        with self._fractions(slashed=True):
            return self.print(expr)

    def _argument(self, expr: Expr) -> str:
        return self._small(expr) if _size(expr) <= 5 and not expr.has(sp.Add) else self.print(expr)

    def bracket(self, text: str) -> str:
        return _fenced(text)

    def quotient(self, parts: Quotient) -> str:
        if not parts.below:
            return self._product(parts.above)
        if self.slashed and not any(part.has(*BIG_OPERATORS) for part in (*parts.above, *parts.below)):
            below = self._product(parts.below, closed=True)
            above = self._product(parts.above, closed=True)
            return f"{above}/{_fenced(below) if len(parts.below) > 1 else below}"
        tall = [part for part in parts.above if self._stands_beside(part, parts)]
        before = [part for part in tall if part.is_Pow and part.is_number and part.exp is S.Half]
        after = [part for part in tall if part not in before]
        above, below = (
            self.print(side[0]) if len(side) == 1 else self._product(side)
            for side in ([part for part in parts.above if part not in tall], parts.below)
        )
        pieces = [self._product(before)] if before else []
        pieces += [rf"\frac{{{above}}}{{{below}}}", *([self._product(after)] if after else [])]
        return r"\,".join(pieces)

    def _stands_beside(self, factor: Expr, parts: Quotient) -> bool:
        """Tall factors go beside a fraction and not on top of it, and so do long ones over a mere number."""
        if any(part.has(*BIG_OPERATORS) for part in parts.below):
            return False
        if factor.has(sp.Piecewise, *BIG_OPERATORS):
            return True
        over_a_number = all(part.is_number for part in parts.below)
        if over_a_number and _size(factor) > _LONG_FACTOR:
            return True
        if factor.is_Add and len(parts.above) == 1 and not over_a_number:
            return False
        return bool(re.search(r"\\frac|\\exp", self.print(factor)))

    def _product(self, factors: list[Expr], *, closed: bool = False) -> str:
        """`closed` says that something follows, so that the last factor must not reach over it."""
        text = ""
        for index, factor in enumerate(factors):
            piece = self._operand(factor, is_last=index == len(factors) - 1 and not closed)
            text += self._gap(factors[index - 1], factor, text, piece) + piece if index else piece
        return text or "1"

    def _operand(self, factor: Expr, *, is_last: bool) -> str:
        if factor.is_Add or factor.is_Mul or (isinstance(factor, BIG_OPERATORS) and not is_last):
            return _fenced(self.print(factor))
        if isinstance(factor, sp.loggamma) and not is_last:
            return _fenced(self.print(factor))
        if isinstance(factor, sp.log) and not is_last:
            return self._applied(r"\log", factor.args)
        return self.factor(factor)

    @staticmethod
    def _gap(previous: Expr, factor: Expr, before: str, after: str) -> str:
        if after[0].isdigit():
            return r" \cdot "
        if after.startswith(("(", r"\left(")):
            base = previous.base if previous.is_Pow else previous
            like_function = base.is_Symbol and re.split(r"[\d_]", base.name)[0] in FUNCTION_LETTERS
            like_function |= base is S.EulerGamma or r"\mathrm" in before[-20:]
            return r"\," if like_function or not (factor.is_Add or factor.is_Pow) else ""
        if previous.is_Pow and previous.exp is S.Half:
            return r"\,"
        if previous.is_Integer:
            return ""
        return r"\," if "\\mathrm" in before[-12:] + after[:8] or previous.is_Function else " "

    def factor(self, expr: Basic) -> str:
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        if expr.is_Integer:
            return digits(expr)
        if expr.is_Symbol:
            return r"\mathsf{e}" if expr.name == "e" else latex_name(expr.name)
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, sp.Piecewise):
            return self._cases(expr)
        if isinstance(expr, BIG_OPERATORS):
            with self._fractions(slashed=False):
                return self._big_operator(expr)
        if expr.func in BY_CLASS or expr.is_Function:
            return self._function(expr)
        return str(sp.latex(expr, symbol_names={s: self.factor(s) for s in expr.atoms(sp.Symbol)}))

    def _power(self, base: Expr, exponent: Expr) -> str:
        if exponent is S.Half:
            return rf"\sqrt{{{self.print(base)}}}"
        raised = "^" + _script(r"\mathrm{e}" if exponent is S.Exp1 else self._small(exponent))
        notation = BY_CLASS.get(base.func)
        if notation and notation.takes_bare_argument and exponent.is_Integer and exponent > 0:
            return self._applied(notation.head + raised, base.args)
        text = self.print(base)
        simple = (base.is_Symbol and not text.endswith(("'", "*}"))) or base.is_NumberSymbol
        simple |= bool(base.is_Integer and base >= 0) or isinstance(base, (sp.Abs, sp.gamma, AppliedUndef))
        return (text if simple else _fenced(text)) + raised

    def _applied(self, head: str, arguments: tuple[Expr, ...]) -> str:
        inside = _fenced(", ".join(map(self._argument, arguments)))
        return head + (r"\!" if inside.startswith(r"\left") else "") + inside

    def _function(self, expr: Expr) -> str:
        first = expr.args[0] if expr.args else S.Zero
        if expr.func in _FENCES:
            return _fenced(self.print(first), *_FENCES[expr.func])
        if isinstance(expr, sp.exp):
            return self._exponential(first)
        if isinstance(expr, sp.log) and (first.is_Symbol or first.is_Integer or first is S.Pi):
            return rf"\log {self.print(first)}"
        if isinstance(expr, sp.log) and isinstance(first, sp.Abs):
            return rf"\log{self.print(first)}"
        if isinstance(expr, sp.factorial):
            is_bare = first.is_Symbol or (first.is_Integer and first >= 0)
            return (self.print(first) if is_bare else _fenced(self.print(first))) + "!"
        if isinstance(expr, sp.binomial):
            return rf"\binom{{{self.print(first)}}}{{{self.print(expr.args[1])}}}"
        if isinstance(expr, sp.polygamma) and "psi" not in self.names:
            order = {0: "", 1: "'", 2: "''"}.get(first, f"^{{({self._small(first)})}}")
            return self._applied(r"\psi" + order, expr.args[1:])
        if isinstance(expr, sp.betainc) and expr.args[2] == 0:
            return self._applied(rf"\operatorname{{B}}_{{{self._small(expr.args[3])}}}", expr.args[:2])
        if isinstance(expr, sp.hyper):
            groups = (self.listed(expr.ap), self.listed(expr.bq), self.print(expr.argument))
            return f"{{}}_{len(expr.ap)}F_{len(expr.bq)}" + _fenced("; ".join(groups))
        return self._named_function(expr)

    def _named_function(self, expr: Expr) -> str:
        notation = BY_CLASS.get(expr.func)
        if notation is None:
            name = expr.func.__name__
            if name == "E" and len(expr.args) == 1:
                return r"\operatorname{E}" + _fenced(self.print(expr.args[0]), "[", "]")
            head = latex_name(name) if isinstance(expr, AppliedUndef) else rf"\operatorname{{{name}}}"
            return self._applied(head, expr.args) if expr.args else head
        if notation.indexed:
            return self._applied(f"{notation.head}_{_script(self._small(expr.args[0]))}", expr.args[1:])
        clashes = notation.head.lstrip("\\") in self.names
        return self._applied(rf"\operatorname{{{notation.name}}}" if clashes else notation.head, expr.args)

    def _exponential(self, exponent: Expr) -> str:
        stacked = exponent.has(sp.exp, sp.Piecewise, *BIG_OPERATORS)
        long_divisor = any(len(as_quotient(term).below) > 1 for term in sp.Add.make_args(exponent))
        if _size(exponent) <= _SHORT_EXPONENT and not stacked and not long_divisor:
            return "e^" + _script(self._small(exponent))
        return r"\exp" + _fenced(self.print(exponent), r"\{", r"\}")

    def _cases(self, expr: sp.Piecewise) -> str:
        rows = [
            self._argument(value)
            + (
                r" & \text{otherwise}"
                if condition is S.true
                else rf" & \text{{if }} {self._small(condition)}"
            )
            for value, condition in expr.args
        ]
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    def _big_operator(self, expr: Expr) -> str:
        if isinstance(expr, Root):
            equation, variable, low, high = expr.args
            between = " < ".join(map(self._small, (low, variable, high)))
            zero = _fenced(self.print(equation) + " = 0", r"\{", r"\}")
            return rf"\underset{{{between}}}{{\operatorname{{root}}}}{zero}"
        body = self.print(expr.function)
        if expr.function.is_Add or body.startswith("-"):
            body = _fenced(body)
        if isinstance(expr, sp.Integral):
            d = r"\mathrm{d}" if any(re.match(r"d(?![a-zA-Z])", name) for name in self.names) else "d"
            signs = "".join(r"\int" + self._range(*limit[1:]) + " " for limit in reversed(expr.limits))
            return signs + body + "".join(rf"\,{d}{self.print(limit[0])}" for limit in expr.limits)
        ranges = [self._range(low, high, f"{self.print(index)}=") for index, low, high in expr.limits]
        return "".join(rf"\sum{text} " for text in reversed(ranges)) + body

    def _range(self, low: Expr | None = None, high: Expr | None = None, index: str = "") -> str:
        return "" if high is None else f"_{{{index}{self._small(low)}}}^{{{self._small(high)}}}"
