"""The grammar of plain formulas, below the rules of `reader`.

term    = signed {("*" | "/") signed}
signed  = {"+" | "-"} power
power   = atom ["!"] [superscript | "^" signed]
atom    = number | name | name "(" arguments ")" | "(" formula ")" | "|" formula "|" | "√" atom
        | "$" LaTeX "$"
"""

import difflib
import re
from collections.abc import Collection, Iterator

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.functions import Root
from symbolic_ibf.syntax import building
from symbolic_ibf.syntax.characters import INVISIBLE, OPERATORS, SUPERSCRIPTS, superscript_value
from symbolic_ibf.syntax.names import plain_name
from symbolic_ibf.syntax.reader import Factors, Reader, Token, refuse
from symbolic_ibf.syntax.vocabulary import CONSTANTS, NOTATIONS, notations_named

_GREEK = "Ͱ-Ͽµ"
_TAIL = rf"[^\W{SUPERSCRIPTS}]"
_TOKEN = re.compile(
    rf"""(?P<space>[\s{INVISIBLE}]+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<superscript>⁻?[{SUPERSCRIPTS[:-1]}]+)
    |(?P<name>∞|(?:[{_GREEK}][0-9₀-₉]*|(?![\d_])[^\W_{_GREEK}{SUPERSCRIPTS}]+)(?:_{_TAIL}*)?)
    |(?P<latex>\$[^$]+\$)
    |(?P<operator>\*\*|[<>=!]=|[-+*/^(),<>=!|\[\]√{"".join(OPERATORS)}])""",
    re.VERBOSE,
)
_SPELLINGS = {**OPERATORS, "**": "^", "∞": "oo"}
_KEYWORDS = ("and", "or", "if", "otherwise")
_BINDERS = {"integral": sp.Integral, "sum": sp.Sum, "product": sp.Product}
_BRACKETS = {"(": ")", "[": "]"}


def _tokens(source: str) -> Iterator[Token]:
    position = 0
    while position < len(source):
        match = _TOKEN.match(source, position)
        if match is None:
            hint = "; LaTeX goes between $ signs" if source[position] in "\\{}$" else ""
            refuse(source, position, f"the character {source[position]!r} has no meaning here{hint}")
        kind, text = str(match.lastgroup), _SPELLINGS.get(match[0], match[0]).replace("−", "-")
        if kind == "name":
            text = plain_name(text)
        if kind != "space":
            yield Token("keyword" if text in _KEYWORDS else kind, text, position)
        position = match.end()


class PlainReader(Reader):
    def __init__(self, source: str, functions: Collection[str] = ()) -> None:
        super().__init__(source, list(_tokens(source)), functions)

    def term(self) -> Factors:
        factors = self._signed()
        while self.at("*", "/"):
            factors += self._signed() if self.take().text == "*" else self.reciprocal(self._signed())
        if self.next.kind in ("name", "number", "latex") or self.at("(", "√"):
            self.fail("an operator is missing; write * for a product")
        return factors

    def word(self) -> str | None:
        return self.take().text if self.next.kind == "name" else None

    def _signed(self) -> Factors:
        return self.sign() + self._power()

    def _power(self) -> Factors:
        base = self._atom()
        if self.accept("!"):
            base = [self.apply("factorial", building.product(base))]
        if self.next.kind == "superscript":
            return [
                building.power(building.product(base), building.number(superscript_value(self.take().text)))
            ]
        if self.accept("^"):
            with self.nested():
                return [building.power(building.product(base), building.product(self._signed()))]
        return base

    def _atom(self) -> Factors:
        if self.next.kind == "number":
            return [building.number(self.take().text)]
        if self.next.kind == "name":
            return [self._named()]
        if self.next.kind == "latex":
            return [self._latex(self.take())]
        if self.at(*_BRACKETS):
            closing = _BRACKETS[self.take().text]
            inside = self.factors()
            self.expect(closing)
            return inside
        if self.accept("|"):
            value = self.formula()
            self.expect("|")
            return [self.apply("abs", value)]
        if self.accept("√"):
            with self.nested():
                return [self.apply("sqrt", building.product(self._atom()))]
        return self.unexpected("a number, a name or '('")

    def _latex(self, token: Token) -> Expr:
        from symbolic_ibf.syntax.latex_reader import LatexReader

        reader = LatexReader(self.source, token.start + 1, token.start + len(token.text) - 1, self.functions)
        return reader.whole(reader.formula)

    def _named(self) -> Expr:
        name = self.take()
        if name.text in CONSTANTS:
            return CONSTANTS[name.text]
        if self.at("(") or (self.at("[") and name.text in self.functions):
            closing = _BRACKETS[self.take().text]
            value = self._application(name)
            self.expect(closing)
            return value
        if name.text in ("exp", "log", "ln", "sqrt"):
            self.fail(f"{name.text} needs its argument in parentheses", name)
        return self.symbol(name.text)

    def _application(self, name: Token) -> Expr:
        if name.text in self.functions:
            return sp.Function(name.text)(*([] if self.at(")") else self.separated(self.formula, ",")))
        if name.text == "cases":
            return building.cases(self.separated(self._case, ","))
        if name.text == "hyper":
            return building.hypergeometric(self._parameters(), self._parameters(), self.formula())
        if name.text in (*_BINDERS, "root"):
            return self._binder(name)
        if not notations_named(name.text):
            close = difflib.get_close_matches(
                name.text, [*(n.name for n in NOTATIONS), *_BINDERS, "cases"], 1
            )
            hint = f"did you mean {close[0]}? " if close else ""
            self.fail(
                f"{name.text} is not a known function; {hint}for a product, write {name.text}*(...)", name
            )
        return self.apply(name.text, *self.separated(self.formula, ","))

    def _binder(self, name: Token) -> Expr:
        arguments = self.separated(self.formula, ",")
        if len(arguments) != 4 or not arguments[1].is_Symbol:
            self.fail(f"write {name.text}(formula, variable, from, to)", name)
        return Root(*arguments) if name.text == "root" else building.bound(_BINDERS[name.text], *arguments)

    def _case(self) -> tuple[Expr, Basic]:
        value = self.formula()
        if self.accept("otherwise"):
            return value, S.true
        if not self.accept("if"):
            self.unexpected("'if' or 'otherwise'")
        return value, self.clause()

    def _parameters(self) -> list[Expr]:
        self.expect("[")
        parameters = [] if self.at("]") else self.separated(self.formula, ",")
        self.expect("]")
        self.expect(",")
        return parameters
