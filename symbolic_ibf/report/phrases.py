"""The notation that templates share: the names of quantities, families, points and measures."""

import re
from collections.abc import Iterable, Mapping, Sequence

import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.models import Law
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.report.layout import LINE
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.widths import width
from symbolic_ibf.syntax import latex_name

_HEADS = {"m0": "m_0", "m1": "m_1", "B01": "B_{01}", "pi0": r"\pi_0", "pi1": r"\pi_1"}
_HEADS |= {"H0": "H_0", "H1": "H_1", "P0": "P_0", "P1": "P_1"}
_AVERAGES = {"arithmetic": r"^{\mathrm{A}}", "geometric": r"^{\mathrm{G}}"}
_NAMES = re.compile(
    r"\b(u\(t\) = u\(T t\) R\(t\)|(?:[MmHP][01]|pi[01]|B01)(?:\.arithmetic|\.geometric)?\b|[uvTR](?![\w'(]))"
)


def named(*parts: str) -> str:
    """The name of a quantity, such as H1.arithmetic."""
    return ".".join(map(str, parts))


def head(name: str) -> Tex:
    """The notation for a quantity's name: H1.arithmetic is H with a subscript 1 and a superscript A."""
    stem, _, rest = name.partition(".")
    if stem not in _HEADS:
        return Tex(latex_name(name))
    if stem.startswith("P") and rest:
        return Tex(f"P_{{{stem[1]},{latex_name(rest)}}}")
    return Tex(_HEADS[stem] + _AVERAGES.get(rest.partition(".")[0], ""))


def applied(function: Tex | str, arguments: Iterable[Basic]) -> Tex:
    listed = list(arguments)
    return Tex(function, "(", listed, ")") if listed else Tex(function)


def left_side(quantity: Quantity, constants: Sequence[Symbol] = ()) -> Tex:
    return applied(head(quantity.name), (s for s in quantity.arguments if s not in constants))


def assignments(point: Mapping[Symbol, Expr], only: Sequence[Symbol] | None = None) -> list[Tex]:
    """Without those that say nothing, such as sigma = sigma."""
    return [Tex(s, " = ", value) for s, value in point.items() if s != value and (only is None or s in only)]


def product_at(function: Tex, points: Sequence[Mapping[Symbol, Expr]], parameters: Sequence[Symbol]) -> Tex:
    return Tex(*(applied(function, (point[s] for s in parameters)) for point in points))


def family(name: str, arguments: Mapping[str, Expr]) -> Tex:
    """With its keywords, since books disagree on what the arguments mean."""
    stated = [Tex(rf"\text{{{keyword}}} = ", value) for keyword, value in arguments.items()]
    return Tex(rf"\mathrm{{{name}}}(", stated, ")")


def measure(density: Expr | Tex, variables: Sequence[Symbol]) -> Tex:
    """A density with its differentials."""
    differentials = Tex(*(Tex(r"\,d", variable) for variable in variables))
    if density == 1:
        return Tex("d", *differentials.parts[1:])
    is_sum = isinstance(density, Expr) and density.is_Add
    return Tex(Tex(r"\left(", density, r"\right)") if is_sum else density, differentials)


def counted_values(law: Law) -> Tex | None:
    """A range of whole numbers as a list, such as x = 0, 1, …, n."""
    if not law.discrete or len(law.boxes) != 1:
        return None
    x, low, high = law.boxes[0][0]
    if not (low.is_Integer and (high.is_infinite or high.is_Symbol or (high.is_Integer and high > low))):
        return None
    if high.is_Integer and high - low < 3:
        return Tex(x, " = ", list(range(low, high + 1)))
    return Tex(x, " = ", [low, low + 1, r"\dots", *([] if high.is_infinite else [high])])


def special_functions(quantities: Iterable[Quantity]) -> set[str]:
    """The names of the functions and constants that the formulas use, for a legend."""
    atoms = (atom for quantity in quantities for atom in quantity.expr.atoms(sp.Function, sp.NumberSymbol))
    return {type(atom).__name__ for atom in atoms}


def with_notation(sentence: str) -> list[str | Tex]:
    """A sentence of the library's, with the names of quantities and of maps set as mathematics."""
    pieces = _NAMES.split(sentence)
    return [_name_as_notation(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _name_as_notation(name: str) -> Tex:
    return Tex(name) if "(" in name else head(name)


def is_short(expr: Basic, ems: float = LINE / 2) -> bool:
    return width(Tex(expr).latex) < ems


PHRASES = {
    function.__name__: function
    for function in (
        *(named, head, applied, left_side, assignments, product_at),
        *(family, measure, counted_values, special_functions, with_notation, is_short),
    )
}
