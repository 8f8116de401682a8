"""The dialect of report templates: plain prose, with mathematics between dollar signs."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from markupsafe import Markup

from symbolic_ibf.core.resources import TEMPLATES

PARAGRAPH = "\x01"
"""Marks each blank line of a template. One that a tag leaves by printing nothing ends no paragraph."""
_SPECIAL = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|(\$\$?)(.+?)\1|^ *(?=\n)", re.DOTALL | re.MULTILINE)
_VALUE = re.compile(r"\{\{ (.+?) \}\}", re.DOTALL)


def environment(escape: Callable[[str], str], write: Callable[[Any], Markup]) -> Environment:
    """Jinja for one format. `escape` serves a template's own words, and `write` every value."""

    class Prose(Extension):
        def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
            return _SPECIAL.sub(_as_jinja, source) if _is_prose(name) else source

        def filter_stream(self, stream: TokenStream) -> Iterable[Token]:
            for token in stream:
                is_words = token.type == "data" and _is_prose(stream.name)
                yield token._replace(value=escape(token.value)) if is_words else token

    def join(values: Iterable[Any], separator: Any = "") -> Markup:
        return write(separator).join(map(write, values))

    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        extensions=[Prose],
        autoescape=True,
        # Asking for the context keeps Jinja from escaping constants for HTML as it compiles.
        finalize=pass_context(lambda _, value: write(value)),
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.code_generator_class = _JoiningGenerator
    jinja.filters["join"] = join
    return jinja


class _JoiningGenerator(CodeGenerator):
    """Compiles `a ~ b` to our `join`, since Jinja's own would escape for HTML in every format."""

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("environment.filters['join']((")
        for part in node.nodes:
            self.visit(part, frame)
            self.write(", ")
        self.write("))")


def _is_prose(name: str | None) -> bool:
    return not (name or "").startswith(("formats/", "code/"))


def _as_jinja(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0].strip() or PARAGRAPH
    pieces = _VALUE.split(found[2].strip())
    parts = [
        f"({piece})|in_formula" if index % 2 else repr(re.sub(r"\s+", " ", piece))
        for index, piece in enumerate(pieces)
        if piece
    ]
    function = "display" if found[1] == "$$" else "tex"
    # The line breaks keep the line numbers of error messages right.
    return "{{ " + f"{function}({', '.join(parts)})" + "\n" * found[0].count("\n") + " }}"
