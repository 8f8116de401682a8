"""What every command does around its work: progress, output files, messages and the exit status."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import NoReturn, TypeVar

import typer

from symbolic_ibf.api.result import Result
from symbolic_ibf.cli.progress import progress
from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.report.files import check_target

R = TypeVar("R", bound=Result)


class Status(IntEnum):
    UNEXPECTED_VERDICT = 1
    BAD_INPUT = 2
    TIME_LIMIT = 3
    NOT_COMPUTED = 4
    FAULT = 70
    INTERRUPTED = 130


def run(
    compute: Callable[[], R],
    outputs: Sequence[Path] | None,
    *,
    as_json: bool,
    time_limit: float,
    body: bool = False,
    suffixes: Sequence[str] = Result.suffixes,
) -> R:
    """Compute a result, print it and save it. It is returned only if it is complete."""
    end, complete = time.monotonic() + time_limit, True
    with guarded():
        for path in outputs or ():
            check_target(Path(os.path.expanduser(path)), suffixes)
        result = compute()
        summary = result.to_json() if as_json else f"{result}\n"
    print(summary, end="", flush=True)
    for path in outputs or ():
        with guarded():
            complete &= _save(result, path, body, end - time.monotonic())
        print(f"wrote {path}", file=sys.stderr)
    if result.timed_out:
        _stop("the time limit ran out, so this result is partial; raise --time-limit", Status.TIME_LIMIT)
    if not complete:
        _stop("the time limit ran out, so figures may be missing; raise --time-limit", Status.TIME_LIMIT)
    return result


def _save(result: Result, path: Path, body: bool, seconds: float) -> bool:
    """Whether the time sufficed. If not, the report is written without its figures."""
    if seconds > 0:
        with suppress(TimeLimitError), deadline(seconds):
            result.save(path, body=body)
            return True
    result.save(path, body=body, figures=False)
    return False


@contextmanager
def guarded() -> Iterator[None]:
    """Show progress, and turn each failure into a message and an exit status."""
    try:
        with progress():
            yield
    except InputError as error:
        _stop(str(error), Status.BAD_INPUT)
    except TimeLimitError as error:
        _stop(f"{error}; raise --time-limit", Status.TIME_LIMIT)
    except NumericalError as error:
        _stop(str(error), Status.NOT_COMPUTED)
    except KeyboardInterrupt:
        _stop("interrupted", Status.INTERRUPTED)
    except Exception as error:
        # Python's own exit status, 1, would read as a verdict.
        if os.environ.get("IBF_TRACEBACK"):
            raise
        _stop(f"a fault in ibf itself: {error!r:.300}; IBF_TRACEBACK=1 shows where", Status.FAULT)


def _stop(message: str, status: Status) -> NoReturn:
    print(f"ibf: {message}", file=sys.stderr)
    raise typer.Exit(status)
