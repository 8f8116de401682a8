"""What every result can do: save itself, give its JSON, and show itself."""

import json
import math
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.report.files import check_target, write_files

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Document, Report

_FORMATS = {".tex": "latex", ".pdf": "latex", ".html": "html", ".md": "markdown", ".txt": "text"}
CODE_SUFFIXES = (".py", ".R")


class Result(ABC):
    """A subclass gives `report` and `as_dict`."""

    suffixes: ClassVar[tuple[str, ...]] = (*_FORMATS, ".json")

    @abstractmethod
    def report(self) -> "Report":
        """The template that describes this result, with its values."""

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files that were read, which `save` never overwrites."""
        return ()

    @property
    def timed_out(self) -> bool:
        """Whether the time limit ran out, so that the result is partial."""
        return False

    def in_a_hurry(self) -> Self:
        """The same result, whose report works out no further numbers."""
        return self

    def to_json(self) -> str:
        """Strict JSON: a number that is not finite is the string "inf", "-inf" or "nan"."""
        return json.dumps(_strict(self.as_dict()), indent=2, allow_nan=False) + "\n"

    def render(self, format: str = "text", *, body: bool = False) -> str:
        """The whole report as "latex", "html", "markdown" or "text"; with `body`, without its preamble."""
        return self._document(format, body=body).text

    def save(self, path: str | os.PathLike[str], *, body: bool = False, figures: bool = True) -> None:
        """Write the report in the format of the file's extension. Figures of .tex and .md go beside it."""
        target = Path(os.path.expanduser(path))
        check_target(target, self.suffixes)
        write_files(self._files(target, body=body, figures=figures), self.inputs)

    def _files(self, target: Path, *, body: bool, figures: bool) -> dict[Path, bytes]:
        suffix = target.suffix.lower()
        if suffix == ".json":
            return {target: self.to_json().encode()}
        stem = target.stem if figures else None
        document = self._document(_FORMATS[suffix], body=body and suffix != ".pdf", stem=stem)
        if suffix == ".pdf":
            return {target: self._typeset(document, target)}
        return _with_figures(document, target)

    def _typeset(self, document: "Document", target: Path) -> bytes:
        from symbolic_ibf.report.pdf import TypesettingError, compile_pdf

        try:
            return compile_pdf(document)
        except TypesettingError as error:
            source = target.with_suffix(".tex")
            files = _with_figures(document, source)
            # Nobody asked for this file, so it must not replace one that somebody wrote.
            if source.exists() and source.read_bytes() != files[source]:
                raise InputError(f"{error}; a .tex or .html report needs no TeX", str(target)) from None
            write_files(files, self.inputs)
            raise InputError(f"{error}; the LaTeX source is in {source}", str(target)) from None

    def _document(
        self, format: str, *, body: bool = False, brief: bool = False, stem: str | None = "report"
    ) -> "Document":
        from symbolic_ibf.report.document import FORMATS, render

        if format not in FORMATS:
            raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        # Figures can take long, and past the time limit there is no more time.
        return render(self.report(), format, body=body, brief=brief, stem=None if self.timed_out else stem)

    def __repr__(self) -> str:
        return self._document("text", brief=True).text.rstrip()

    def _repr_html_(self) -> str:
        return self.render("html", body=True)


def _with_figures(document: "Document", target: Path) -> dict[Path, bytes]:
    figures = {target.with_name(name): content for name, content in document.figures.items()}
    return figures | {target: document.text.encode()}


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
