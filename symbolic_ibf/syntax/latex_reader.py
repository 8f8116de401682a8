"""The grammar of LaTeX formulas, below the rules of `reader`.

term   = factor {["*" | "/"] factor}
factor = atom ["!"] ["^" script]
atom   = number | name | function | bracketed | fraction | root | integral | sum | cases

It is written by hand because what a token means depends on where it stands: a bar opens or closes, and a `d`
is a symbol or a differential. Where a printed formula has two readings, it is refused.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sympy as sp
from sympy import Basic, Expr, S

from symbolic_ibf.core.functions import Root
from symbolic_ibf.syntax import building
from symbolic_ibf.syntax.latex_names import NAME_KINDS, NameReader
from symbolic_ibf.syntax.latex_tokens import BEGIN_CASES, BRACKETS, END_CASES, FENCES, PAIRS
from symbolic_ibf.syntax.reader import Factors, Token

_FENCE_FUNCTIONS = dict(zip(FENCES, ("abs", "floor", "ceiling"), strict=True))
_INFIX = (r"\over", r"\choose")


class LatexReader(NameReader):
    inside_bars = False
    open_integrals = 0

    def term(self) -> Factors:
        factors = self.factor()
        while True:
            if self.accept("*"):
                factors += self.sign() + self.factor()
            elif self.accept("/"):
                factors += self.reciprocal(self.sign() + self.factor())
                if self.at_factor():
                    self.fail("a/bc has two readings; write a/(bc) or \\frac{a}{b}c")
            elif self.at_factor():
                self._refuse_adjoining_number()
                factors += self.factor()
            else:
                return factors

    def at_factor(self) -> bool:
        if self._at_differential():
            return False
        if self.at("|"):
            return not self.inside_bars
        starts = self.next.kind in (*NAME_KINDS, "number", "command", "function", "bold", "text")
        return self.at(*PAIRS) or (starts and not self.at(*PAIRS.values(), *_INFIX))

    def _refuse_adjoining_number(self) -> None:
        before = self.tokens[self.index - 1]
        touching = before.kind == "letter" and before.start + 1 == self.next.start
        if self.next.kind == "number" and (before.kind == "number" or touching):
            self.fail("a number cannot follow here; write \\cdot for a product, or _ for a subscript")
        if before.kind == "number" and re.match(r"[eE][-+]?[0-9]", self.source[self.next.start :]):
            self.fail("write a power of ten as \\times 10^{...}")
        stands_alone = self.index < 2 or self.tokens[self.index - 2].text not in ("^", "_")
        mixed = re.match(r"\\[dt]?frac\s*(\{\d+\}|\d)\s*(\{\d+\}|\d)", self.source[self.next.start :])
        if before.kind == "number" and stands_alone and mixed:
            self.fail("this may be a mixed number or a product; write + or \\cdot")

    def factor(self) -> Factors:
        start = self.next
        with self.nested():
            base = self._atom()
        if self.accept("!"):
            base = [self.apply("factorial", building.product(base))]
        if self.accept("^"):
            if start.text == r"\frac":
                self.fail("put the fraction in brackets before raising it to a power", start)
            base = [building.power(building.product(base), self._exponent())]
        if self.at("^", "_", "!", "'"):
            self.fail(f"'{self.next.text}' cannot follow here; add brackets")
        return base

    def _exponent(self) -> Expr:
        on_e = self.tokens[self.index - 2].text == "e"
        if self.source.startswith(("e", "{e}"), self.next.start) and not on_e:
            self.fail("a superscript e may be a label or a power; for Euler's number write ^{\\mathrm{e}}")
        return self.script()

    def script(self) -> Expr:
        """The argument of `^`, `_` or a command: a group in braces, or one character."""
        if self.at("{"):
            return building.product(self._enclosed())
        token = self.next
        if token.kind == "number" and len(token.text) > 1:
            self.fail(f"TeX takes only the first digit of {token.text}; put it in braces")
        if token.kind in NAME_KINDS:
            return self.named_value(self.take().text, token)
        if token.kind == "number" or self.at(r"\infty", r"\frac", r"\sqrt"):
            with self.nested():
                return building.product(self._atom())
        return self.unexpected("a letter, a digit or a group in braces")

    def _atom(self) -> Factors:
        token = self.next
        if token.kind == "number":
            return [building.number(self.take().text)]
        if self.at(*BRACKETS):
            return self._enclosed()
        if self.at("{"):
            return self._braces()
        if self.at(*FENCES):
            return [self.apply(_FENCE_FUNCTIONS[token.text], building.product(self._enclosed()))]
        if self.at(r"\frac"):
            return self._fraction()
        if self._at_stray_differential():
            self.fail("this differential belongs to no integral; if d is a symbol, write \\mathrm{d}x for dx")
        rules: dict[str, Callable[[Token], Expr]] = {
            "|": self._bars,
            r"\infty": lambda _: S.Infinity,
            r"\sqrt": self._root,
            r"\binom": lambda _: self.apply("binomial", self._macro_argument(), self._macro_argument()),
            r"\int": self._integral,
            r"\sum": self._series,
            r"\prod": self._series,
            r"\underset": self._equation_root,
            BEGIN_CASES: self._cases,
        }
        return [rules[token.text](self.take()) if token.text in rules else self.named()]

    @contextmanager
    def within(self, closing: str, *, bars: bool = False) -> Iterator[None]:
        outer, self.inside_bars = self.inside_bars, bars
        yield
        self.inside_bars = outer
        self.expect(closing)

    def _enclosed(self) -> Factors:
        with self.within(PAIRS[self.take().text]):
            inside = self.factors()
            if self.accept(r"\over"):
                inside = inside + self.reciprocal(self.factors())
            elif self.accept(r"\choose"):
                inside = [self.apply("binomial", building.product(inside), self.formula())]
        return inside

    def _braces(self) -> Factors:
        if self.peek().text == "}":
            self.index += 2
            return [self.hypergeometric()]
        start, outermost = self.next, [token.text for token in self.outermost(self.index)]
        inside = self._enclosed()
        loose = {"+", "-", "/"} & set(outermost) or (len(inside) > 1 and self.at("^", "!"))
        if loose and not set(_INFIX) & set(outermost):
            self.fail("braces are not printed, so they do not group for a reader; use brackets", start)
        return inside

    def _bars(self, _: Token) -> Expr:
        with self.within("|", bars=True):
            return self.apply("abs", self.formula())

    def _macro_argument(self) -> Expr:
        return building.product(self._macro_factors())

    def _macro_factors(self) -> Factors:
        token = self.next
        if token.kind == "number" and token.text.isdigit() and len(token.text) > 1:  # \frac12
            rest = Token("number", token.text[1:], token.start + 1)
            self.tokens[self.index : self.index + 1] = [token._replace(text=token.text[0]), rest]
        return self._enclosed() if self.at("{") else [self.script()]

    def _fraction(self) -> Factors:
        start = self.take()
        if self.at("{"):
            end = self.partner(self.index)
            below = [token.text for token in self.tokens[end + 1 : end + 4]]
            if self.peek().text == "d" and below[:2] == ["{", "d"] and below[2:] not in (["+"], ["-"], ["}"]):
                self.fail("derivatives are not read; if d is a symbol, put it after another factor", start)
            self._move_differential_behind(end)
        return self._macro_factors() + self.reciprocal(self._macro_factors())

    def _move_differential_behind(self, numerator_end: int) -> None:
        r"""Rewrite `\frac{x\,dx}{y}` as `\frac{x}{y}\,dx`."""
        if not self.open_integrals or self.tokens[numerator_end + 1].text != "{":
            return
        inside = self.outermost(self.index)
        marks = [self.tokens.index(token) for token in inside if self._is_differential(token)]
        if marks and not any(token.text == r"\int" for token in inside):
            differential = self.tokens[marks[0] : numerator_end]
            end = self.partner(numerator_end + 1) + 1
            one = [Token("number", "1", differential[0].start)] * (marks[0] == self.index + 1)
            self.tokens[marks[0] : end] = one + self.tokens[numerator_end:end] + differential

    def _root(self, _: Token) -> Expr:
        degree = building.product(self._enclosed()) if self.at("[") else S(2)
        radicand = self.script()
        return building.power(radicand, building.power(degree, S.NegativeOne))

    def _is_differential(self, token: Token) -> bool:
        r"""If a formula writes `\mathrm{d}` anywhere, its plain `d` is a symbol."""
        if token.text != "d":
            return False
        return token.kind == "word" or not any(t.text == "d" and t.kind == "word" for t in self.tokens)

    def _at_differential(self) -> bool:
        return bool(self.open_integrals) and self._is_differential(self.next) and self.at_name(1)

    def _at_stray_differential(self) -> bool:
        if not (self._is_differential(self.next) and self.at_name(1)):
            return False
        return self.next.kind == "word" or any(token.text == r"\int" for token in self.tokens)

    def _limits(self, sign: Token, lower: Callable[[], Expr]) -> tuple[Expr, Expr]:
        limits: dict[str, Expr] = {}
        while self.at("_", "^") and self.next.text not in limits:
            mark = self.take().text
            limits[mark] = lower() if mark == "_" else self.script()
        if len(limits) < 2:
            self.fail(f"{sign.text} needs a lower and an upper limit", sign)
        return limits["_"], limits["^"]

    def _integral(self, sign: Token) -> Expr:
        if [token.text for token in self.tokens[self.index : self.index + 4]] == ["_", "{", "R", "}"]:
            self.index += 4
            low, high = S.NegativeInfinity, S.Infinity
        else:
            low, high = self._limits(sign, self.script)
        self.open_integrals += 1
        empty = self._at_differential()
        body = S.One if empty else self.formula()
        if not self._at_differential():
            self.unexpected("a differential, such as dx")
        self.take()
        variable = self.variable()
        self.open_integrals -= 1
        if empty and self.at_factor():
            self.fail("write the integrand in front of its differential")
        return building.bound(sp.Integral, body, variable, low, high)

    def _series(self, sign: Token) -> Expr:
        outer = len(self.indices)

        def first_index() -> Expr:
            self.expect("{")
            with self.within("}"):
                self.indices.append(self.variable())
                self.expect("=")
                return self.formula()

        low, high = self._limits(sign, first_index)
        body = building.product(self.term())
        index = self.indices.pop(outer)
        self.closed_indices.append(index)
        return building.bound(sp.Sum if sign.text == r"\sum" else sp.Product, body, index, low, high)

    def _equation_root(self, _: Token) -> Expr:
        r"""`\underset{a < t < b}{\operatorname{root}}\{f = 0\}`, as our printer writes it."""
        self.expect("{")
        with self.within("}"):
            low = self.formula()
            self.expect("<")
            variable = self.variable()
            self.expect("<")
            high = self.formula()
        for text in ("{", "root", "}", r"\{"):
            self.expect(text)
        with self.within(r"\}"):
            left = self.formula()
            self.expect("=")
            return Root(left - self.formula(), variable, low, high)

    def _cases(self, _: Token) -> Expr:
        pieces: list[tuple[Expr, Basic]] = []
        with self.within(END_CASES):
            while not pieces or (self.accept(r"\\") and not self.at(END_CASES)):
                value = self.formula()
                self.expect("&")
                self.accept("if")
                pieces.append((value, S.true if self.accept("otherwise") else self.condition()))
        return building.cases(pieces)

    def chain(self, left: Expr) -> Basic:
        if not self.accept("in"):
            return super().chain(left)
        if self.next.kind == "bold" and self.accept("R"):
            return S.true
        if not self.at("(", "["):
            self.unexpected("an interval")
        opening, low = self.take().text, self.formula()
        self.expect(",")
        high = self.formula()
        if not self.at(")", "]"):
            self.unexpected("')' or ']'")
        above = building.comparison(low, "<" if opening == "(" else "<=", left)
        return above & building.comparison(left, "<" if self.take().text == ")" else "<=", high)
