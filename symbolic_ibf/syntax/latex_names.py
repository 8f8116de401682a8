"""The part of the LaTeX grammar that begins with a name: symbols, constants and functions."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

import sympy as sp
from sympy import Expr, S, Symbol

from symbolic_ibf.syntax import building
from symbolic_ibf.syntax.latex_tokens import BRACKETS, PAIRS, latex_tokens
from symbolic_ibf.syntax.names import ACCENTS, GREEK_NAMES
from symbolic_ibf.syntax.reader import END, Factors, Reader, T, Token
from symbolic_ibf.syntax.vocabulary import CONSTANTS, FUNCTION_LETTERS, NOTATIONS, Notation, notations_named

NAME_KINDS = ("letter", "word", "sans")
_ACCENT_COMMANDS = tuple("\\" + accent for accent in ACCENTS)
_FORGOTTEN_BACKSLASH = re.compile(
    "|".join([*sorted(GREEK_NAMES), "exp", "log", "ln", "sqrt", "frac", "sin", "cos", "tan", "min", "max"])
    + "|abs|erf|inf|otherwise"
)


def _functions_written(head: str) -> list[Notation]:
    r"""`\operatorname{D}` is Dawson's function, and so is `\operatorname{Dawson}`."""
    written = [n for n in NOTATIONS if n.latex in ("\\" + head, rf"\operatorname{{{head}}}")]
    return written or notations_named(head)


class NameReader(Reader):
    opening = tuple(PAIRS)
    closing = tuple(PAIRS.values())

    def __init__(self, source: str, start: int, stop: int, functions: Collection[str]) -> None:
        super().__init__(source, latex_tokens(source, start, stop), functions)
        self.tokens[-1] = Token(END, "", stop)
        self.indices: list[Symbol] = []
        self.closed_indices: list[Symbol] = []

    @abstractmethod
    def factor(self) -> Factors: ...

    @abstractmethod
    def at_factor(self) -> bool: ...

    @abstractmethod
    def script(self) -> Expr: ...

    @abstractmethod
    def within(self, closing: str) -> AbstractContextManager[None]:
        """Read the inside of a bracket, and then its end."""

    def whole(self, rule: Callable[[], T]) -> T:
        result = super().whole(rule)
        for index in self.closed_indices:
            if isinstance(result, Expr) and index in result.free_symbols:
                self.fail(f"the index {index} also stands outside its sum; put the summand in brackets")
        return result

    def partner(self, opening: int) -> int:
        """Where the group that opens at this token closes."""
        depth = 0
        for index in range(opening, len(self.tokens)):
            depth += (self.tokens[index].text in self.opening) - (self.tokens[index].text in self.closing)
            if depth <= 0:
                return index
        return self.fail(f"this '{self.tokens[opening].text}' is never closed", self.tokens[opening])

    def outermost(self, opening: int) -> list[Token]:
        """The tokens of a group that are in no group within it."""
        found, index, end = [], opening + 1, self.partner(opening)
        while index < end:
            found.append(self.tokens[index])
            index = self.partner(index) + 1
        return found

    def word(self) -> str | None:
        if self.next.kind in ("word", "function", "bold"):
            return self.take().text
        letters = ""
        while self.next.kind == "letter":
            letters += self.take().text
        return letters or None

    def at_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in NAME_KINDS or self.peek(ahead).text in _ACCENT_COMMANDS

    def variable(self) -> Symbol:
        return self.symbol(self._name())

    def named(self) -> Expr:
        start = self.next
        if start.kind == "bold" and self.at("E") and "E" in self.functions:
            return self._unknown_function(self.take().text)
        if start.kind == "function" and self.at("E") and self.peek().text != "_" and "E" in self.functions:
            return self._unknown_function(self.take().text)
        if self._at_known_function():
            return self._known_function()
        if not self.at_name():
            if start.kind in ("command", "function", "bold", "text") and not self.at(*self.closing):
                self.fail(f"{start.text} is not a command or a function that can be read")
            self.unexpected("a number, a name or a bracket")
        name = self._name()
        if name in self.functions and (self.at(*BRACKETS) or name == "E"):
            return self._unknown_function(name)
        if self.at(*BRACKETS) and not self.next.spaced:
            self._refuse_possible_function(name, start)
        return self.named_value(name, start)

    def named_value(self, name: str, start: Token) -> Expr:
        if name == "e" and start.kind != "sans":
            return S.Exp1
        if name == "gamma_E":
            return S.EulerGamma
        return CONSTANTS[name] if name in CONSTANTS else self.symbol(name)

    def _name(self) -> str:
        r"""`\hat\theta_1^*` is `theta1_hat_star`."""
        accent = self.take().text[1:] if self.at(*_ACCENT_COMMANDS) else ""
        braced = bool(accent) and self.accept("{")
        if self.next.kind not in NAME_KINDS:
            self.unexpected("a letter")
        self._refuse_forgotten_backslash()
        name = self.take().text
        if braced:
            name += self._subscript()
            self.expect("}")
        name += self._subscript() + (accent and "_" + accent)
        if self.accept("'"):
            return name + "_prime"
        for star in (["^", "*"], ["^", "{", "*", "}"], ["^", r"\star"]):
            if [token.text for token in self.tokens[self.index : self.index + len(star)]] == star:
                self.index += len(star)
                return name + "_star"
        return name

    def _refuse_forgotten_backslash(self) -> None:
        word = _FORGOTTEN_BACKSLASH.match(self.source, self.next.start)
        if word and self.next.kind == "letter":
            self.fail(f"{word[0]} would be a product of letters; give it a backslash, or space the letters")

    def _subscript(self) -> str:
        if self.at("^") and self.peek().kind != END:
            self._put_subscript_first()
        if not self.accept("_"):
            return ""
        braced = self.at("{")
        end = self.partner(self.index) if braced else self.index + 1
        tokens = self.tokens[self.index + braced : end]
        for token in tokens or [self.next]:
            if not (token.kind in NAME_KINDS or token.text == "," or token.text.isdigit()):
                self.fail("a subscript is part of a name, and holds only letters and digits", token)
            if any(index.name == token.text for index in self.indices):
                self.fail(f"a symbol cannot depend on the index {token.text}; write the terms out", token)
        if not braced and self.next.kind == "number" and len(self.next.text) > 1:
            self.fail(f"TeX takes only the first digit of {self.next.text}; put it in braces")
        self.index = end + braced
        label = "".join(token.text for token in tokens).replace(",", "_")
        return label if label.partition("_")[0].isdigit() else "_" + label

    def _put_subscript_first(self) -> None:
        r"""`\sigma^2_0` is `\sigma_0^2`."""
        middle = self.partner(self.index + 1) + 1
        if self.tokens[middle].text == "_" and self.tokens[middle + 1].kind != END:
            end = self.partner(middle + 1) + 1
            self.tokens[self.index : end] = self.tokens[middle:end] + self.tokens[self.index : middle]

    def _stands_alone(self, letter: str) -> bool:
        """Whether the letter is somewhere used as a symbol beyond doubt."""
        return any(
            token.text == letter and (after.spaced or after.text not in (*BRACKETS, "'", "^", "_"))
            for token, after in zip(self.tokens, self.tokens[1:], strict=False)
            if token.kind == "letter"
        )

    def _refuse_possible_function(self, name: str, start: Token) -> None:
        inside = [token.text for token in self.outermost(self.index)]
        needs_brackets = bool({"+", "-"} & set(inside))
        needs_brackets |= self.tokens[self.partner(self.index) + 1].text in ("^", "!")
        like_function = re.split(r"[\d_]", name)[0] in FUNCTION_LETTERS and not self._stands_alone(name)
        if "," in inside or like_function or not needs_brackets:
            known = _functions_written(start.text)
            function = f"; for {known[0].name} write \\operatorname{{{start.text}}}" if known else ""
            self.fail(
                f"{name}(...) may be a function or a product; for a product write \\cdot{function}", start
            )

    def _at_known_function(self) -> bool:
        token, after = self.next, self.peek()
        if token.kind == "command":
            return bool(_functions_written(token.text[1:]))
        if token.kind == "function" or (token.kind == "letter" and token.text in ("Gamma", "Phi")):
            return bool(_functions_written(token.text))
        applied = after.text in BRACKETS and not after.spaced
        if token.kind == "word":
            return bool(_functions_written(token.text)) and (applied or token.text in ("exp", "log", "ln"))
        if token.kind != "letter":
            return False
        if token.text in ("gamma", "B"):
            return applied and any(inner.text == "," for inner in self.outermost(self.index + 1))
        derivative = after.text == "'" or [self.peek(n).text for n in (1, 2, 3)] == ["^", "{", "("]
        is_function = applied or (derivative and token.text == "psi")
        return token.text in ("psi", "zeta") and is_function and not self._stands_alone(token.text)

    def _known_function(self) -> Expr:
        start = self.take()
        name = start.text.lstrip("\\")
        candidates = _functions_written(name)
        if name == "gamma" and start.kind != "letter":
            candidates = notations_named(name)
        if name == "psi" and self.at("'", "^") and (order := self._derivative_order()) is not None:
            return building.call(name, notations_named("polygamma"), [order, *self._arguments(name)])
        subscript = [self.script()] if self.accept("_") else []
        derivative = self.at("^") and self.peek(2).text == "(" and self.peek().text == "{"
        exponent = self.script() if self.accept("^") else S.One
        if derivative or not (exponent.is_Integer and exponent > 0):
            self.fail(f"only a whole positive power may stand on {name} itself", start)
        if name in ("log", "ln") and not subscript and self.at("Gamma") and self.peek().text in BRACKETS:
            value = self._log_gamma(start)
        else:
            bare = candidates[0].takes_bare_argument
            arguments = [self._operand(start)] if bare else self._arguments(name)
            value = self._with_subscript(start, candidates, subscript, arguments)
        return building.power(value, exponent)

    def _log_gamma(self, start: Token) -> Expr:
        argument = self._operand(start)
        if isinstance(argument, sp.gamma):
            return self.apply("loggamma", *argument.args)
        return self.apply("log", argument)

    def _with_subscript(
        self, start: Token, candidates: list[Notation], subscript: list[Expr], arguments: list[Expr]
    ) -> Expr:
        name = candidates[0].name
        if subscript and name in ("log", "Beta", "LambertW"):
            return self.apply("betainc" if name == "Beta" else name, *arguments, *subscript)
        if subscript and not candidates[0].indexed:
            self.fail(f"{name} takes no subscript", start)
        return building.call(name, candidates, subscript + arguments)

    def _derivative_order(self) -> Expr | None:
        primes = 0
        while self.accept("'"):
            primes += 1
        if primes:
            return S(primes)
        return self.script() if self.peek(2).text == "(" and self.accept("^") else None

    def _at_brackets(self) -> bool:
        r"""Brackets next, or brackets in braces, as in `\log{(x)}`."""
        if self.at("{") and self.peek().text in BRACKETS:
            return self.partner(self.index + 1) + 1 == self.partner(self.index)
        return self.at(*BRACKETS)

    def _arguments(self, name: str) -> list[Expr]:
        if not self._at_brackets():
            self.unexpected(f"the argument of {name} in brackets")
        braced = self.accept("{")
        with self.within(BRACKETS[self.take().text]):
            arguments = self.separated(self.formula, ",")
        self.index += braced
        return arguments

    def _operand(self, function: Token) -> Expr:
        r"""The argument of a function like `\log`, with or without brackets."""
        name = function.text
        if self._at_brackets():
            arguments = self._arguments(name)
            if len(arguments) > 1:
                self.fail(f"{name} takes one argument", function)
            if self.at("^", "!"):
                self.fail(f"this may belong to {name}(...) or to its argument; add brackets")
            return arguments[0]
        coefficient = self.next.kind == "number" and self.peek().text == "pi" and not self.peek().spaced
        factors = self.factor() + (self.factor() if coefficient else [])
        follows = _functions_written(self.next.text[1:]) if self.next.kind == "command" else []
        if self.at("/") or (self.at_factor() and not (follows and follows[0].takes_bare_argument)):
            self.fail(f"it is not clear where the argument of {name} ends; put it in brackets")
        return building.product(factors)

    def _unknown_function(self, name: str) -> Expr:
        arguments = self._arguments(name) if self._at_brackets() else [building.product(self.term())]
        return sp.Function(name)(*arguments)

    def hypergeometric(self) -> Expr:
        """What follows the empty braces of `{}_2F_1(a, b; c; z)`."""
        start = self.next
        self.expect("_")
        counts = [self.script()]
        self.expect("F")
        self.expect("_")
        counts.append(self.script())
        self.expect("(")
        groups = []
        with self.within(")"):
            for _ in counts:
                groups.append([] if self.at(";") else self.separated(self.formula, ","))
                self.expect(";")
            argument = self.formula()
        if counts != [len(group) for group in groups]:
            self.fail("the subscripts of F do not count its parameters", start)
        return building.hypergeometric(groups[0], groups[1], argument)
