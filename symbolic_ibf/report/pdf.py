"""Compiles a LaTeX document."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from symbolic_ibf.report.document import Document

_SECONDS = 120
# The fixed date makes the same document give the same bytes.
_SETTINGS = {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1", "max_print_line": "1000"}
_COMMAND = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
_MOST_PASSES = 3


class TypesettingError(Exception):
    """TeX is missing, or it failed."""


def compile_pdf(document: Document) -> bytes:
    if not shutil.which(_COMMAND[0]):
        raise TypesettingError(
            "a PDF needs pdflatex, which is not installed "
            "(on Debian: apt install texlive-latex-recommended texlive-fonts-recommended lmodern)"
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "report.tex").write_text(document.text, encoding="utf-8")
        for file, content in document.figures.items():
            (folder / file).write_bytes(content)
        for _ in range(_MOST_PASSES):
            if "Rerun" not in _run_tex(folder):
                break
        return (folder / "report.pdf").read_bytes()


def _run_tex(folder: Path) -> str:
    """One pass. TeX is called directly, so that an interruption has only one process to end."""
    with subprocess.Popen(
        _COMMAND,
        cwd=folder,
        env=os.environ | _SETTINGS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as tex:
        try:
            log = tex.communicate(timeout=_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise TypesettingError(f"pdflatex did not finish in {_SECONDS} s") from None
        finally:
            tex.kill()
            tex.wait()
    if tex.returncode:
        complaints = re.findall(r"^! *(.*)", log, re.MULTILINE)
        raise TypesettingError(f"pdflatex failed: {complaints[0] if complaints else log.strip()[-200:]}")
    return log
