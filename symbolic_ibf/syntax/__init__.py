"""Formulas as text: readers that never run their input, and printers whose output they read back."""

from symbolic_ibf.syntax.latex_printer import to_latex
from symbolic_ibf.syntax.names import latex_name, plain_name
from symbolic_ibf.syntax.parsing import (
    adopt,
    as_written,
    parse_call,
    parse_condition,
    parse_constants,
    parse_formula,
    stated_assumptions,
)
from symbolic_ibf.syntax.text_printer import to_text
from symbolic_ibf.syntax.toml_files import read_toml

__all__ = [
    "adopt",
    "as_written",
    "latex_name",
    "parse_call",
    "parse_condition",
    "parse_constants",
    "parse_formula",
    "plain_name",
    "read_toml",
    "stated_assumptions",
    "to_latex",
    "to_text",
]
