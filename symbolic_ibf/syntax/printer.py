"""What the text and the LaTeX printer share: sums, signs and conditions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.relational import Relational

from symbolic_ibf.syntax.layout import (
    Quotient,
    as_chains,
    as_quotient,
    ordered_alternatives,
    ordered_terms,
    with_common_divisor,
)


class Printer(ABC):
    relations: Mapping[str, str]
    conjunction: str
    disjunction: str

    @abstractmethod
    def quotient(self, parts: Quotient) -> str:
        """Without its sign."""

    @abstractmethod
    def factor(self, expr: Basic) -> str:
        """Anything but a sum, a product, a fraction or a condition."""

    @abstractmethod
    def bracket(self, text: str) -> str: ...

    def print(self, expr: Basic) -> str:
        if isinstance(expr, (Relational, sp.And, sp.Or)):
            return self._condition(expr)
        if expr.is_Add and (expr := with_common_divisor(expr)).is_Add:
            first, *others = map(self._term, ordered_terms(expr))
            return first + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in others)
        return self._term(expr) if isinstance(expr, Expr) else self.factor(expr)

    def _term(self, expr: Expr) -> str:
        parts = as_quotient(expr)
        if not parts.below and len(parts.above) <= 1 and not any(part.is_Add for part in parts.above):
            return "-" * parts.negative + self.factor(parts.above[0] if parts.above else S.One)
        return "-" * parts.negative + self.quotient(parts)

    def _condition(self, condition: Basic) -> str:
        if isinstance(condition, sp.Or):
            return self.disjunction.join(map(self._alternative, ordered_alternatives(condition)))
        if isinstance(condition, sp.And):
            return self.conjunction.join(map(self._conjunct, as_chains(condition)))
        if condition.lhs.is_number and not condition.rhs.is_number and condition.rel_op != "==":
            condition = condition.reversed
        return self._conjunct((condition.lhs, condition.rel_op, condition.rhs))

    def _alternative(self, condition: Basic) -> str:
        text = self.print(condition)
        return self.bracket(text) if len(as_chains(condition)) > 1 else text

    def _conjunct(self, part: Basic | tuple[Expr | str, ...]) -> str:
        if isinstance(part, tuple):
            return " ".join(self.relations.get(p, p) if isinstance(p, str) else self.print(p) for p in part)
        return self.bracket(self.print(part)) if isinstance(part, sp.Or) else self.print(part)

    def listed(self, items: tuple[Basic, ...]) -> str:
        return ", ".join(map(self.print, items))
