"""Formulas that are shown only if numerical work from their definitions does not contradict them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.checking import check_equal, check_total
from symbolic_ibf.core.region import Box, Region
from symbolic_ibf.core.steps import Check, CheckStatus, Form, Outcome, form_of
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.core.trees import size
from symbolic_ibf.models.pieces import branches, in_cases
from symbolic_ibf.models.totals import definition, total
from symbolic_ibf.numeric import Quantity


@dataclass(frozen=True)
class Total:
    """An integral, or a sum if its variables are integers. The region is that of its free symbols."""

    integrand: Expr
    boxes: Sequence[Box]
    region: Region
    logarithm: bool = False
    """Whether the quantity wanted is exp of the total."""

    @property
    def definition(self) -> Expr:
        value = definition(self.integrand, self.boxes)
        return sp.exp(value) if self.logarithm else value

    @cached_property
    def outcome(self) -> Outcome:
        facts = self.region.facts
        found = total(self.integrand, self.boxes, facts)
        if not self.logarithm:
            plain = not any(self.boxes) and form_of(found.value) is Form.CLOSED
            return Outcome(min(found.value, tidy(found.value, facts), key=size)) if plain else found
        pieces = [
            (where, tidy(sp.exp(value), facts.given(where))) for where, value in branches(found.value, facts)
        ]
        return Outcome(in_cases(pieces, facts), found.steps)

    @cached_property
    def check(self) -> Check:
        return check_total(
            self.outcome.value, self.integrand, self.boxes, self.region, logarithm=self.logarithm
        )

    def quantity(self, name: str, arguments: Sequence[Symbol], *, check: bool) -> Quantity:
        """What the engine found, or the definition if that fails its check."""
        value, arguments = self.outcome.value, tuple(arguments)
        if not check or value == self.definition:
            return Quantity(name, value, arguments, self.region, self.outcome.steps)
        if self.check.status is CheckStatus.FAILED:
            return Quantity(name, self.definition, arguments, self.region, notes=(rejection(self.check),))
        return Quantity(name, value, arguments, self.region, self.outcome.steps, (self.check,))


def checked_total(
    name: str,
    integrand: Expr,
    boxes: Sequence[Box],
    region: Region,
    arguments: Sequence[Symbol] | None = None,
    check: bool = True,
) -> Quantity:
    """Integrate or sum over the boxes, check the result, and fall back on the definition if it fails."""
    wanted = Total(integrand, boxes, region)
    return wanted.quantity(
        name, sorted_symbols(wanted.definition) if arguments is None else arguments, check=check
    )


def checked_tidy(
    name: str, plain: Expr, arguments: Sequence[Symbol], region: Region, *, check: bool
) -> Quantity:
    """A formula made of checked parts, simplified. Its integrals are left as they are, and not done again."""
    masks = {part: sp.Dummy(real=True) for part in _numeric_factors(plain)}
    masked = plain.xreplace(masks)
    inner = region & Region(
        sp.And(*(mask > 0 for part, mask in masks.items() if region.facts.is_positive(part)))
    )
    simpler = tidy(masked, inner.facts)
    checks = (check_equal(simpler, masked, inner),) if check and simpler != masked else ()
    if checks and checks[0].status is CheckStatus.FAILED:
        return Quantity(name, plain, tuple(arguments), region, notes=(rejection(checks[0]),))
    value = simpler.xreplace({mask: part for part, mask in masks.items()})
    return Quantity(name, value, tuple(arguments), region, checks=checks)


def rejection(check: Check) -> str:
    return (
        f"A simpler formula was found, but it failed its check ({check.detail}), so the definition is given."
    )


def _numeric_factors(expr: Expr) -> list[Expr]:
    if form_of(expr) is not Form.NUMERIC:
        return []
    if expr.is_Mul or expr.is_Add or (expr.is_Pow and expr.exp.is_Integer):
        return [part for argument in expr.args for part in _numeric_factors(argument)]
    return [expr]
