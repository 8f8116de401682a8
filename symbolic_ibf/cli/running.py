"""What every command does around its work: progress, output files, messages and the exit status."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeVar

import typer

from symbolic_ibf.api.result import Result
from symbolic_ibf.cli.progress import progress
from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.report.files import check_target

R = TypeVar("R", bound=Result)
T = TypeVar("T")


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
    clock = _Clock(time_limit)
    with guarded():
        for path in outputs or ():
            check_target(Path(os.path.expanduser(path)), suffixes)
        result = compute()
        summary = (
            result.to_json()
            if as_json
            else clock.within(lambda: f"{result}\n", lambda: f"{result.in_a_hurry()}\n")
        )
    print(summary, end="", flush=True)
    for path in outputs or ():
        with guarded():
            plainly = partial(result.in_a_hurry().save, path, body=body, figures=False)
            clock.within(partial(result.save, path, body=body), plainly)
        print(f"wrote {path}", file=sys.stderr)
    if result.timed_out:
        _stop("the time limit ran out, so this result is partial; raise --time-limit", Status.TIME_LIMIT)
    if clock.ran_out:
        _stop(
            "the time limit ran out, so decimals or figures may be missing; raise --time-limit",
            Status.TIME_LIMIT,
        )
    return result


class _Clock:
    """One time limit for the whole command."""

    def __init__(self, seconds: float) -> None:
        self._end, self.ran_out = time.monotonic() + seconds, False

    def within(self, in_full: Callable[[], T], plainly: Callable[[], T]) -> T:
        """The first if the time suffices, or else the second, which does no numerical work."""
        if (seconds := self._end - time.monotonic()) > 0:
            with suppress(TimeLimitError), deadline(seconds):
                return in_full()
        self.ran_out = True
        return plainly()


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
