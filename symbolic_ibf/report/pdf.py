"""Compiles a LaTeX document."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from symbolic_ibf.report.document import Document

_SECONDS = 120
# The fixed date makes the same document give the same bytes.
_SETTINGS = {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1", "max_print_line": "1000"}
# An rc file is a program, and could turn shell escape back on.
_OPTIONS = ["-norc", "-pdf", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]


class TypesettingError(Exception):
    """TeX is missing, or it failed."""


def compile_pdf(document: Document) -> bytes:
    program = shutil.which("latexmk")
    if not program:
        raise TypesettingError(
            "a PDF needs latexmk, which is not installed "
            "(on Debian: apt install latexmk texlive-latex-recommended texlive-fonts-recommended lmodern)"
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "report.tex").write_text(document.text, encoding="utf-8")
        for file, content in document.figures.items():
            (folder / file).write_bytes(content)
        _run([program, *_OPTIONS, "report.tex"], folder)
        return (folder / "report.pdf").read_bytes()


def _run(command: list[str], folder: Path) -> None:
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | _SETTINGS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as latexmk:
        try:
            log = latexmk.communicate(timeout=_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise TypesettingError(f"latexmk did not finish in {_SECONDS} s") from None
        finally:
            if latexmk.returncode is None:
                _end_with_children(latexmk)
    if latexmk.returncode:
        complaints = re.findall(r"^! *(.*)", log, re.MULTILINE)
        raise TypesettingError(f"latexmk failed: {complaints[0] if complaints else log.strip()[-200:]}")


def _end_with_children(process: "subprocess.Popen[str]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.communicate()  # returns when the last child has closed its output
