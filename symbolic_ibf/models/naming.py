"""Recognise a density as a member of a named family."""

import sympy as sp
from sympy import Basic, Symbol

from symbolic_ibf.models.families import FAMILIES, Member
from symbolic_ibf.models.identities import canonical_terms
from symbolic_ibf.models.law import Law
from symbolic_ibf.models.nesting import matches

_MOST_SUMS = 1
"""No family has more factors that are sums, and their logarithms are slow to expand."""


def recognise(law: Law) -> Member | None:
    """The family with the fewest arguments that holds the law."""
    bases = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(law.density)]
    sums = [base for base in bases if base.is_Add and base.has(law.observation)]
    if len(sums) > _MOST_SUMS or law.density.has(sp.Piecewise) or len(law.ends) != 2:
        return None
    wanted = _shapes(law)
    for family in sorted(FAMILIES, key=lambda family: len(family.keywords)):
        if family.discrete != law.discrete:
            continue
        generic = family.law(law.observation, family.slots)
        if _may_share_support(law, generic) and wanted <= _shapes(generic):
            for values in matches(law, generic, family.slots):
                return Member(family, tuple(values[slot] for slot in family.slots))
    return None


def _may_share_support(law: Law, generic: Law) -> bool:
    pairs = zip(law.ends, generic.ends, strict=True)
    return all(end == other or not (other.is_number or end.is_infinite) for end, other in pairs)


def _shapes(law: Law) -> set[str]:
    """The kinds of function in the log density, which rule out most families without a search."""
    x = law.observation
    return {_shape(function, x) for function in canonical_terms(law.log_density, [x], law.facts)} - {""}


def _shape(function: Basic, x: Symbol) -> str:
    if not function.has(x):
        return ""
    if function.is_Pow and function.base == x:
        return f"x^{function.exp}" if function.exp.is_Integer else "x^c"
    inner = sorted({_shape(argument, x) for argument in function.args} - {""})
    if function.is_Add:
        return f"({'+'.join(inner[-1:])}+c)"
    return "*".join(inner) if function.is_Mul else f"{type(function).__name__[:3]}{inner}" if inner else "x"
