"""Time limits that interrupt Python code in any thread, without a second process."""

import ctypes
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# An interruption that lands in a destructor is swallowed, so it is sent again.
_REPEAT_SECONDS = 0.5
_PULSE_SECONDS = 0.1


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

    with _pulse():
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


@contextmanager
def _pulse() -> Iterator[None]:
    """Arithmetic on huge integers lets no other thread run, except while it stops for a signal."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")) or callable(signal.getsignal(signal.SIGVTALRM)):
        yield
        return
    try:
        signal.signal(signal.SIGVTALRM, lambda *_: time.sleep(0))
        signal.setitimer(signal.ITIMER_VIRTUAL, _PULSE_SECONDS, _PULSE_SECONDS)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)  # by default, one still on its way ends the process
