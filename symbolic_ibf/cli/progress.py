"""Tells on standard error what long work is doing, from the library's log."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 3.0
_SECONDS_BETWEEN_LINES = 10.0
_CLEAR_LINE = "\r\x1b[K"


class _Status(logging.Handler):
    """Prints warnings at once, and keeps the latest of the other messages."""

    def __init__(self) -> None:
        super().__init__()
        self.activity = "working"
        self.rewind = _CLEAR_LINE if sys.stderr.isatty() else ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            print(f"{self.rewind}note: {record.getMessage()}", file=sys.stderr)
        else:
            self.activity = record.getMessage()

    def show_until(self, finished: threading.Event) -> None:
        """A terminal gets one line that is kept up to date; a log file gets a new line now and then."""
        start, wait = time.monotonic(), _QUIET_SECONDS
        while not finished.wait(wait):
            line = f"{self.rewind}[{time.monotonic() - start:.0f} s] {self.activity}"
            print(line, end="" if self.rewind else "\n", file=sys.stderr, flush=True)
            wait = 1.0 if self.rewind else _SECONDS_BETWEEN_LINES
        print(self.rewind, end="", file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[None]:
    logger, status, finished = logging.getLogger("symbolic_ibf"), _Status(), threading.Event()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(status)
    thread = threading.Thread(target=status.show_until, args=(finished,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        logger.removeHandler(status)
        logger.setLevel(level)
