"""The `ibf` command. A command imports the library only when it runs, so that `ibf --help` is instant."""

import typer

app = typer.Typer(
    help="Derive, check and apply intrinsic priors and intrinsic Bayes factors.",
    epilog="Start with: ibf derive paper-example-2 -o report.html",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    app(prog_name="ibf")
