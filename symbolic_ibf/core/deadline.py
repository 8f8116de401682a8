"""Time limits that interrupt Python code in any thread, without a second process."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# An interruption that lands in a destructor is swallowed, so it is sent again.
_REPEAT_SECONDS = 0.5


class TimeLimitError(TimeoutError):
    """The time limit ran out."""


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """Raise TimeLimitError from the block after so many seconds. Limits may be nested."""
    if seconds is None:
        yield
        return

    class Interruption(BaseException):
        """Passes through the `except Exception` clauses of libraries, and through inner limits."""

    thread = ctypes.c_ulong(threading.get_ident())
    finished = threading.Event()
    sending = threading.Lock()

    def watch() -> None:
        wait = min(seconds, threading.TIMEOUT_MAX)
        while not finished.wait(wait):
            with sending:
                if not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Interruption))
            wait = _REPEAT_SECONDS

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            yield
        finally:
            with sending:
                finished.set()
    except Interruption:
        finished.set()
        raise TimeLimitError(f"the time limit of {seconds:g} s ran out") from None
