import os
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from symbolic_ibf.cli import app

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["IBF_TRACEBACK"] = "1"


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skipped without the programs, but never in CI")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not shutil.which(program):
                (pytest.fail if os.environ.get("IBF_NO_SKIPS") else pytest.skip)(
                    f"{program} is not installed"
                )


@pytest.fixture
def ibf():
    """Run the command in this process. The result has exit_code, stdout and stderr."""
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def pdf_text():
    """The words of a PDF file, for tests marked needs("latexmk", "pdftotext")."""

    def read(path):
        done = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True)
        return " ".join(done.stdout.split())

    return read
