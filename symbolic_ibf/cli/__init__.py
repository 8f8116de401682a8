"""The `ibf` command. A command imports the library only when it runs, so that `ibf --help` is instant."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from symbolic_ibf.cli.compare import compare
from symbolic_ibf.cli.criteria import criteria
from symbolic_ibf.cli.derive import derive, evaluate, project
from symbolic_ibf.cli.examples import examples
from symbolic_ibf.cli.verify import verify

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000  # importing SymPy makes many objects and little garbage

app = typer.Typer(
    help="Derive, check and apply intrinsic priors and intrinsic Bayes factors.",
    epilog="Start with: ibf derive paper-example-2 -o report.html",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ibf {version('symbolic_ibf')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


app.command()(derive)
app.command("eval")(evaluate)
app.command()(project)
app.command()(verify)
app.command()(compare)
app.command()(criteria)
app.command()(examples)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # the system takes the memory back sooner than a last collection would
    # Our matrices are small, and on a busy machine threads wait for each other far longer than they work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Being told to end cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="ibf")
