"""What the plain and the LaTeX grammar share: tokens, positions, sums and conditions.

formula    = term {("+" | "-") term}
condition  = clause {"," clause}
clause     = conjunct {"or" conjunct}
conjunct   = comparison {"and" comparison}
comparison = "(" condition ")" | formula relation formula {relation formula}
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn, TypeVar

import sympy as sp
from sympy import Basic, Expr, S, Symbol

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.syntax import building
from symbolic_ibf.syntax.vocabulary import notations_named

RELATIONS = ("<", "<=", ">", ">=", "==", "!=", "=")
END = "end"
_EXCERPT = 24

T = TypeVar("T")
Factors = list[Expr]
"""A product not yet multiplied, so that SymPy does not spread the 2 of `2*(a + b)/c` over the sum."""


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    spaced: bool = False
    """Whether space was put in front of it on purpose."""


class FormulaError(InputError):
    """Bad input at a known character of a formula."""


def refuse(source: str, position: int, cause: str) -> NoReturn:
    before, after = source[:position], source[position:]
    excerpt = "…" * (len(before) > _EXCERPT) + before[-_EXCERPT:] + "▸"
    excerpt += after[:_EXCERPT] + "…" * (len(after) > _EXCERPT)
    shown = "".join(c if c.isprintable() else " " for c in excerpt)
    raise FormulaError(f"{cause} (character {position + 1}: {shown})")


class Reader(ABC):
    """A recursive-descent reader. `functions` names unknown functions that may be applied, such as `u`."""

    opening: Collection[str] = ("(", "[")
    closing: Collection[str] = (")", "]")

    def __init__(self, source: str, tokens: list[Token], functions: Collection[str]) -> None:
        self.source = source
        self.tokens = [*tokens, Token(END, "", len(source))]
        self.functions = functions
        self.index = 0
        self.depth = 0
        self.mentioned: list[Symbol] = []

    @abstractmethod
    def term(self) -> Factors: ...

    @abstractmethod
    def word(self) -> str | None:
        """Take the name of a family or a keyword, if one comes next."""

    def whole(self, rule: Callable[[], T]) -> T:
        try:
            result = rule()
        except FormulaError:
            raise
        except InputError as error:
            self.fail(error.cause, self.tokens[max(self.index - 1, 0)])
        if self.at("=", "=="):
            self.fail("this is an equation; give only the formula on one side of it")
        if self.next.kind != END:
            self.unexpected("the end")
        return result

    def formula(self) -> Expr:
        return building.product(self.factors())

    def factors(self) -> Factors:
        with self.nested():
            terms = [self.sign() + self.term()]
            while self.at("+", "-"):
                terms.append(self.sign() + self.term())
        return terms[0] if len(terms) == 1 else [building.total([building.product(term) for term in terms])]

    def sign(self) -> Factors:
        negative = False
        while self.at("+", "-"):
            negative ^= self.take().text == "-"
        return [S.NegativeOne] * negative

    def condition(self) -> Basic:
        return sp.And(*self.separated(self.clause, ","))

    def clause(self) -> Basic:
        return sp.Or(*self.separated(lambda: sp.And(*self.separated(self.comparison, "and")), "or"))

    def comparison(self) -> Basic:
        if self.at("(") and self._encloses_condition():
            self.take()
            with self.nested():
                inside = self.condition()
            self.expect(")")
            return inside
        return self.chain(self.formula())

    def chain(self, left: Expr) -> Basic:
        if not self.at(*RELATIONS):
            self.unexpected("a comparison, such as > 0")
        links = []
        while self.at(*RELATIONS):
            operator = self.take().text
            right = self.formula()
            links.append(building.comparison(left, "==" if operator == "=" else operator, right))
            left = right
        return sp.And(*links)

    def _encloses_condition(self) -> bool:
        depth, compares = 0, False
        for token, following in zip(self.tokens[self.index :], self.tokens[self.index + 1 :], strict=False):
            depth += (token.text in self.opening) - (token.text in self.closing)
            compares |= token.text in (*RELATIONS, "in")
            if depth == 0:
                return compares and following.text not in (*RELATIONS, "+", "-", "*", "/", "^")
        return False

    def declarations(self) -> tuple[tuple[Symbol, ...], Basic]:
        """Bare names and conditions, and the symbols in the order of their first mention."""
        items = self.separated(self._declaration, ",")
        names = dict.fromkeys(name for mentioned, _ in items for name in mentioned)
        return tuple(names), sp.And(*(condition for _, condition in items))

    def _declaration(self) -> tuple[list[Symbol], Basic]:
        start, self.mentioned = self.index, []
        if not self.at("("):
            value = self.formula()
            if value.is_Symbol and (self.at(",") or self.next.kind == END):
                return [value], S.true
            self.index = start
        return self.mentioned, self.clause()

    def family(self) -> tuple[str, list[Expr], dict[str, Expr]]:
        """`Name(a, b, key=c)`."""
        name = self.word()
        if name is None:
            self.unexpected("a family, such as Normal(mu, sigma)")
        self.expect("(")
        positional: list[Expr] = []
        keywords: dict[str, Expr] = {}
        while not self.at(")") and self.next.kind != END:
            start = self.index
            if (key := self.word()) and self.accept("="):
                if key in keywords:
                    self.fail(f"{key} is given twice", self.tokens[start])
                keywords[key] = self.formula()
            else:
                self.index = start
                if keywords:
                    self.fail("an argument without a keyword cannot follow one with a keyword")
                positional.append(self.formula())
            if not self.accept(","):
                break
        self.expect(")")
        return name, positional, keywords

    def symbol(self, name: str) -> Symbol:
        self.mentioned.append(symbol(name))
        return self.mentioned[-1]

    def separated(self, rule: Callable[[], T], separator: str) -> list[T]:
        items = [rule()]
        while self.accept(separator):
            items.append(rule())
        return items

    @staticmethod
    def apply(name: str, *arguments: Expr) -> Expr:
        return building.call(name, notations_named(name), arguments)

    @staticmethod
    def reciprocal(factors: Factors) -> Factors:
        return [building.power(factor, S.NegativeOne) for factor in factors]

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > building.MAX_NESTING:
            self.fail(f"the formula is nested more than {building.MAX_NESTING} deep")
        yield
        self.depth -= 1

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def peek(self, ahead: int = 1) -> Token:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def at(self, *texts: str) -> bool:
        return self.next.text in texts

    def take(self) -> Token:
        token = self.next
        self.index += token.kind != END
        return token

    def accept(self, *texts: str) -> bool:
        found = self.at(*texts)
        self.index += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.unexpected(f"'{text}'")

    def unexpected(self, wanted: str) -> NoReturn:
        found = "the end" if self.next.kind == END else f"'{self.next.text}'"
        self.fail(f"expected {wanted}, found {found}")

    def fail(self, cause: str, token: Token | None = None) -> NoReturn:
        refuse(self.source, (token or self.next).start, cause)
