"""Stop cleanly: the first signal unwinds the command, and no later one can cut that short."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

STOPS = (signal.SIGINT, signal.SIGTERM)
_WAKE_SECONDS = 0.05
_T = TypeVar("_T")


class Stopped(KeyboardInterrupt):
    """Holds the signal's number."""


def stop(number: int, _frame: object) -> None:
    # Windows has no signal masks, and every command but `check` and `try` runs without them.
    if hasattr(signal, "pthread_sigmask") and number in signal.pthread_sigmask(
        signal.SIG_BLOCK, []
    ):
        # One of NumPy's threads took a deferred signal. Raised again here, it waits its turn.
        signal.raise_signal(number)
        return
    for other in signal.valid_signals():
        if other in STOPS or signal.getsignal(other) is stop:
            signal.signal(other, lambda *_: None)  # SIG_IGN makes a pending one print a traceback
    raise Stopped(number)


@contextmanager
def stopping_once(stops: tuple[int, ...] = STOPS) -> Iterator[None]:
    # Python lets only the main thread set a handler.
    numbers = stops if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def deferred(stops: tuple[int, ...] = STOPS) -> Iterator[None]:
    """Hold back a stop until the block ends. Processes started in it never hear Ctrl-C."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, stops)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def result_of(future: Future[_T], stops: tuple[int, ...] = STOPS) -> _T:
    """Wait in short steps, as a stop that another thread takes does not wake this one."""
    while True:
        with deferred(stops):  # a stop may break the future's lock
            if wait([future], _WAKE_SECONDS).done:
                return future.result()


def start_worker(scratch: str) -> None:
    """Let SIGTERM end a worker outright, with all its files in a folder that its parent removes."""
    tempfile.tempdir = scratch
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
