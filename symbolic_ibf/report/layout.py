"""Makes displayed formulas and tables fit the page: by breaking lines, and then by naming parts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr, Symbol

from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.core.trees import times
from symbolic_ibf.report.notation import Tex
from symbolic_ibf.report.widths import TOKEN, width

LINE = 39.0
"""The width of the text, in ems, less a margin for the error of the estimate."""
_SURELY_FITS = 0.75 * LINE
_INDENT = 3.0
_SHORTEST_NAMED = 6.0
_MOST_NAMES = 60
_MOST_ROWS = 12
_CASES = re.compile(r"\\begin\{cases\} (?P<rows>(?:(?!\\begin).)*?) \\end\{cases\}(?P<mark>[.,]?)")
_OPENS, _CLOSES = ("{", "(", "[", r"\{", r"\begin"), ("}", ")", "]", r"\}", r"\end")


class Display(NamedTuple):
    latex: str
    width: float

    @property
    def is_wide(self) -> bool:
        """Whether it might pass the margin, and so needs a guard."""
        return self.width > _SURELY_FITS


def fitted(formula: Tex, numbers: Iterator[int] | None = None) -> list[Display]:
    """The formula, and after it a display for each part that had to be named. `numbers` count the names."""
    displays = _with_named_parts(formula, numbers or count(1))
    return [display._replace(latex=_CASES.sub(_roomy_cases, display.latex)) for display in displays]


def _roomy_cases(found: re.Match[str]) -> str:
    """Fractions at their full size, and the sentence's punctuation on the last row."""
    rows = found["rows"].split(r" \\ ")
    tall = re.search(r"\\(frac|int|sum)", found["rows"])
    body = r" \\[1.5ex] ".join(rf"\displaystyle {row}" for row in rows) if tall else found["rows"]
    return rf"\begin{{cases}} {body}{found['mark']} \end{{cases}}"


def _with_named_parts(formula: Tex, numbers: Iterator[int]) -> list[Display]:
    wholes = [part for part in formula.parts if isinstance(part, Basic)]
    shortened, *definitions = _shortened(formula, _free_names(wholes, numbers), wholes)
    if not definitions:
        return _broken(formula.latex)
    # The sentence goes on through the definitions, and its punctuation moves to their end.
    latex = shortened.latex
    main = latex.rstrip(".,")
    lines = [
        main,
        rf"\text{{where}}\quad {definitions[0].latex}",
        *(later.latex for later in definitions[1:]),
    ]
    ended = [*(f"{line}," for line in lines[:-1]), lines[-1] + latex[len(main) :]]
    return [display for line in ended for display in _broken(line)]


def _shortened(formula: Tex, names: Iterator[str], wholes: Sequence[Basic]) -> list[Tex]:
    """The formula with names for parts of it, and then their definitions, shortened in turn."""
    parts, definitions = list(formula.parts), list[Tex]()
    while _broken(Tex(*parts).latex)[0].width > LINE and len(definitions) < _MOST_NAMES:
        widest = max((part for part in parts if isinstance(part, Basic)), key=_width, default=sp.S.Zero)
        if (chosen := _part_to_name(widest)) is None:
            break
        name = _with_bound_variables(next(names), chosen, wholes)
        parts = [_renamed(part, chosen, name) if isinstance(part, Basic) else part for part in parts]
        definitions[:0] = _shortened(Tex(name, " = ", chosen), names, wholes)
    return [Tex(*parts), *definitions]


def _renamed(expr: Basic, part: Expr, name: Expr) -> Basic:
    """The part may be some of the factors of a product. Nothing else is worked out again."""
    if expr == part:
        return name
    if part.is_Mul and expr.is_Mul and set(part.args) < set(expr.args):
        return times(*(factor for factor in expr.args if factor not in part.args), name)
    arguments = tuple(_renamed(argument, part, name) for argument in expr.args)
    if arguments == expr.args:
        return expr
    is_plain = expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, (sp.exp, sp.log))
    return expr.func(*arguments, evaluate=False) if is_plain else expr.func(*arguments)


def _broken(latex: str) -> list[Display]:
    """One line if that fits; else a line for each side of a relation, and more for long sums."""
    if width(latex) <= LINE:
        return [Display(latex, width(latex))]
    first, *others = _split(latex, ("=", r"\approx", r"\qquad"))
    hanging = bool(others) and width(first) + max(map(width, others)) <= LINE
    if hanging and all(side.startswith("=") for side in others):
        rows = [f"{first} &{others[0]}", *(f"&{side}" for side in others[1:])]
        return _aligned(rows, width(first) + max(map(width, others)))
    if others and width(first) < LINE / 4:
        first = f"{first} {others.pop(0)}"
    lines = [line for side in (first, *others) for line in _filled(side.removeprefix(r"\qquad"))]
    rows = [f"&{lines[0]}", *(rf"&\quad {{}}{line}" for line in lines[1:])]
    return _aligned(rows, max(map(width, lines)) + 1) if len(lines) > 1 else [Display(latex, width(latex))]


def _aligned(rows: Sequence[str], wide: float) -> list[Display]:
    """In blocks, as a page cannot end within one."""
    blocks = (rows[first : first + _MOST_ROWS] for first in range(0, len(rows), _MOST_ROWS))
    return [Display("\\begin{aligned} " + " \\\\ ".join(block) + " \\end{aligned}", wide) for block in blocks]


def _filled(side: str) -> list[str]:
    lines: list[str] = []
    for term in _split(side, ("+", "-")):
        if lines and (lines[-1].endswith("=") or width(f"{lines[-1]} {term}") <= LINE - _INDENT):
            lines[-1] += f" {term}"
        else:
            lines.append(term)
    return lines


def _split(latex: str, marks: Sequence[str]) -> list[str]:
    """Cut before each mark that stands outside all brackets."""
    pieces, depth, previous, in_bars = [""], 0, "", False
    for token in TOKEN.findall(latex):
        if token in marks and not (depth or in_bars) and pieces[-1].strip() and previous not in ("^", "_"):
            pieces.append("")
        depth += token.startswith(_OPENS) - token.startswith(_CLOSES)
        depth += (token == r"\left") - (token == r"\right")
        in_bars ^= token == "|" and previous not in (r"\left", r"\right")
        pieces[-1] += token
        previous = token
    return [piece.strip() for piece in pieces]


def _width(expr: Basic) -> float:
    return width(Tex(expr).latex)


def _part_to_name(expr: Basic) -> Expr | None:
    """A long sum, which can then be broken; or else what saves the most among the parts that fit a line."""
    uses = Counter(part for part in sp.preorder_traversal(expr) if isinstance(part, Expr) and part != expr)
    widths = {part: _width(part) for part in uses if part.args and not (part.is_Pow and part.exp.is_negative)}
    if sums := [part for part, wide in widths.items() if part.is_Add and wide > 2 * LINE]:
        return sums[0]
    fitting = [part for part, wide in widths.items() if _SHORTEST_NAMED <= wide <= LINE - 3 * _INDENT]
    if fitting:
        return max(fitting, key=lambda part: uses[part] * (widths[part] - _INDENT))
    sums = [part for part, wide in widths.items() if part.is_Add and wide >= _SHORTEST_NAMED]
    products = [part for part in (expr, *widths) if part.is_Mul and len(part.args) > 3]
    halves = [times(*product.args[: len(product.args) // 2]) for product in products]
    return max(
        (half for half in (*sums, *halves) if _width(half) >= _SHORTEST_NAMED), key=_width, default=None
    )


def _free_names(expressions: Sequence[Basic], numbers: Iterator[int]) -> Iterator[str]:
    taken = {s.name for expr in expressions for s in expr.atoms(Symbol)}
    return (name for index in numbers if (name := f"G{index}") not in taken)


def _with_bound_variables(name: str, part: Expr, wholes: Sequence[Basic]) -> Expr:
    """A part of an integrand is named as a function of the variables of integration."""
    binders = [node for whole in wholes for node in sp.preorder_traversal(whole)]
    bound = {s for node in binders for s in getattr(node, "bound_symbols", ())}
    variables = [s for s in sorted_symbols(part) if s in bound]
    return sp.Function(name, real=True)(*variables) if variables else symbol(name)


def column_widths(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """The share of the line for each column of a LaTeX table. Columns that wrap share what the rest leave."""
    natural = [max(_cell_width(row[index]) for row in (header, *rows)) for index in range(len(align))]
    wrapping = [wide**0.5 if side == "p" else 0.0 for wide, side in zip(natural, align, strict=True)]
    fixed = sum(wide for wide, side in zip(natural, align, strict=True) if side != "p")
    left = max(LINE - fixed - 1.2 * (len(align) - 1), LINE / 4)
    return [f"{left * share / (sum(wrapping) or 1) / LINE:.2f}" for share in wrapping]


def _cell_width(cell: str) -> float:
    pieces = re.split(r"(?<!\\)\$", str(cell))
    letters = sum(len(re.sub(r"\\[a-z]+|[{}\\]", "", words)) for words in pieces[::2])
    return 0.5 * letters + sum(map(width, pieces[1::2])) + 0.5
