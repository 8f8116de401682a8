"""Writes files whole or not at all, and never over an input."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from symbolic_ibf.core.errors import InputError


def check_target(path: Path, suffixes: Collection[str]) -> None:
    """Refuse a file that could not be written, before any long work."""
    if path.suffix.lower() not in {suffix.lower() for suffix in suffixes}:
        raise InputError(f"the name must end in one of {', '.join(suffixes)}", str(path))
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}", str(path))
    if path.is_dir():
        raise InputError("this is a folder", str(path))


def write_files(contents: Mapping[Path, bytes], inputs: Iterable[Path] = ()) -> None:
    for source in inputs:
        for path in contents:
            if path.exists() and source.exists() and path.samefile(source):
                raise InputError("this file is an input, so it is not overwritten", str(path))
    drafts = {path: path.with_name(f".ibf-{os.getpid()}-{index}") for index, path in enumerate(contents)}
    try:
        for path, content in contents.items():
            drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(path)) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
