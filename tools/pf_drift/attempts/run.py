"""Run someone's program on many seeds, grade what it leaves, and leave no process behind."""

import os
import selectors
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from threading import Event
from typing import AnyStr

import psutil

from pf_drift import signals
from pf_drift.errors import UsageError
from pf_drift.problem import Problem, Result
from pf_drift.text import first_word

_PROGRESS_EVERY = 100
_POLL_SECONDS = 0.05
_PIPE_BYTES = 1 << 20  # the most that a pipe holds
_KEPT_LINES = 40  # of standard error
_KEPT_BYTES, _SHOWN_CHARACTERS = 5_000, 150  # at each end of a long line
_MAX_NAMES = 5


@dataclass(frozen=True)
class Attempt:
    seed: int
    result: Result
    exception: str | None  # such as timeout, exit_1 or signal_11
    errors: str  # the end of its standard error
    seconds: float
    left: tuple[str, ...]  # the names in its output/


def _why_not_started(program: str, path: str, error: OSError) -> str:
    name = first_word(program)
    if isinstance(error, FileNotFoundError) and (found := shutil.which(path)):
        with Path(found).open("rb") as file:
            line = file.readline(200).decode(errors="replace").removesuffix("\n")
        quoted = f", in the line {line!r}," if line.startswith("#!") else ""
        return f"cannot start {name!r}: it exists, but its interpreter{quoted} does not"
    no_shell = ". There is no shell, so the command's first word is read as one name."
    return f"cannot start {name!r}: {error.strerror}{no_shell if name != program else ''}"


def _start(command: list[str], app: Path) -> Popen[bytes]:
    words = [word.replace("{app}", str(app)) for word in command]
    env = os.environ | {"APP_DIR": str(app)}
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # a child would inherit this thread's mask
    try:
        return Popen(
            words, env=env, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, start_new_session=True
        )
    except OSError as error:
        raise UsageError(_why_not_started(command[0], words[0], error)) from None


def _last_lines(errors: AnyStr, newline: AnyStr, gap: AnyStr, end: int) -> AnyStr:
    """The last lines, with a gap in place of all but the two ends of a long one."""
    lines = errors.rsplit(newline, _KEPT_LINES)[-_KEPT_LINES:]
    return newline.join(s[:end] + gap + s[-end:] if len(s) > 2 * end else s for s in lines)


def _watch(child: Popen[bytes], deadline: float, stopping: Event) -> bytes:
    """The end of its standard error, once it exits or its time is up."""
    assert child.stderr
    errors = bytearray()
    with selectors.DefaultSelector() as pipe:
        pipe.register(child.stderr, selectors.EVENT_READ)
        while True:
            # Its own children may hold the pipe open, so only its exit status tells the end.
            is_over = child.poll() is not None or stopping.is_set() or time.monotonic() > deadline
            if pipe.select(0 if is_over else _POLL_SECONDS):
                if more := os.read(child.stderr.fileno(), _PIPE_BYTES):
                    errors += more
                    if len(errors) > _PIPE_BYTES:  # drop only what could never be shown
                        errors[:] = _last_lines(bytes(errors), b"\n", b"", _KEPT_BYTES)
                elif not is_over:
                    with suppress(TimeoutExpired):
                        child.wait(_POLL_SECONDS)
            if is_over:
                return bytes(errors)


def _exception(status: int | None) -> str | None:
    if status is None:
        return "timeout"
    return f"signal_{-status}" if status < 0 else f"exit_{status}" if status else None


def _session_of(pid: int) -> int | None:
    with suppress(ProcessLookupError, PermissionError):
        return os.getsid(pid)
    return None


def _kill_session(leader: int) -> None:
    """Its process group is not enough, as `timeout` and shells start groups of their own."""
    with suppress(ProcessLookupError, PermissionError):  # the group is already gone
        os.killpg(leader, signal.SIGKILL)
    seen: set[int] = set()
    # Again and again, as one of them may fork during a pass.
    while members := {pid for pid in psutil.pids() if _session_of(pid) == leader} - seen:
        seen |= members
        for pid in members:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)


def _attempt(command: list[str], problem: Problem, timeout: float, stopping: Event) -> Attempt:
    with problem.app() as app:
        start = time.monotonic()
        with _start(command, app) as child:
            try:
                errors = _watch(child, start + timeout, stopping)
                exception, seconds = _exception(child.returncode), time.monotonic() - start
            finally:
                _kill_session(child.pid)
        result = problem.grade(app / "output/drift.json")
        left = tuple(sorted(path.name for path in app.glob("output/*"))[:_MAX_NAMES])
    text = errors.decode(errors="replace").replace(str(app), "{app}")
    text = _last_lines(text, "\n", "...", _SHOWN_CHARACTERS)  # now, as every attempt is kept
    return Attempt(problem.seed, result, exception, text, seconds, left)


def attempt_seeds(
    command: list[str], seeds: list[int], kind: str, timeout: float, workers: int
) -> list[Attempt]:
    attempts, stopping, stops = [], Event(), (*signals.STOPS, signal.SIGHUP)
    # Threads are enough, as they mostly wait for the program.
    pool = ThreadPoolExecutor(workers)

    def run(seed: int) -> Attempt:
        return _attempt(command, Problem(seed, kind), timeout, stopping)

    # No hang-up reaches a program in a session of its own. Under nohup, none is meant to.
    is_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    with signals.stopping_once(() if is_nohup else (signal.SIGHUP,)):
        try:
            with signals.deferred(stops):  # a stop may break the pool's locks
                futures = [pool.submit(run, seed) for seed in seeds]
            for future in futures:
                attempts.append(signals.result_of(future, stops))
                if len(attempts) % _PROGRESS_EVERY == 0:
                    print(f"tried {len(attempts)} of {len(seeds)} seeds", file=sys.stderr)
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return attempts
