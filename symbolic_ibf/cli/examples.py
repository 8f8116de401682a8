"""`ibf examples`."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from symbolic_ibf.api import catalogue
from symbolic_ibf.cli.options import Json
from symbolic_ibf.cli.running import guarded
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.report.files import check_target, write_files


def examples(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Copy this one to NAME.toml.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Copy it to this file instead.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the bundled files, or copy one out to start from."""
    bundled = catalogue.examples()
    with guarded():
        if name is not None:
            target = _copy(name, bundled, output or Path(f"{name}.toml"))
            print(json.dumps({"copied": name, "to": str(target)}) if as_json else f"wrote {target}")
        elif output is not None:
            raise InputError("name the example to copy, as in: ibf examples paper-example-2 -o mine.toml")
        elif as_json:
            print(
                json.dumps({key: {"kind": e.kind, "title": e.title} for key, e in bundled.items()}, indent=2)
            )
        else:
            _list(bundled)


def _list(bundled: dict[str, catalogue.Example]) -> None:
    width = max(map(len, bundled))
    for kind, heading in [("problem", "Problems:"), ("claims", "Claims, for `ibf verify`:")]:
        print(heading)
        for name, example in bundled.items():
            if example.kind == kind:
                print(f"  {name:{width}}  {example.title}".rstrip())


def _copy(name: str, bundled: dict[str, catalogue.Example], target: Path) -> Path:
    if name not in bundled:
        close = get_close_matches(name, bundled, n=1)
        hint = f"did you mean {close[0]}?" if close else "`ibf examples` lists them"
        raise InputError(f"there is no such example; {hint}", name)
    check_target(target, [".toml"])
    if target.exists():
        raise InputError("this file exists, and may hold your changes; name another with -o", str(target))
    write_files({target: bundled[name].path.read_bytes()})
    return target
