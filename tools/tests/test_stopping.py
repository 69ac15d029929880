"""`pf-drift` stops when told to, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path

import pytest
from pf_drift.cli import main
from pf_drift.signals import Stopped, deferred, result_of, stopping_once

from example import wait_until

PF_DRIFT = [sys.executable, "-m", "pf_drift"]


@pytest.mark.parametrize(
    ("send", "signals"),
    [
        (os.kill, [signal.SIGTERM]),
        (os.killpg, [signal.SIGTERM]),
        (os.killpg, [signal.SIGINT, signal.SIGINT]),
    ],
    ids=["kill", "timeout", "Ctrl-C twice"],
)
def test_check_leaves_no_worker_and_no_scratch(tmp_path, send, signals):
    command, env = [*PF_DRIFT, "check", "--seeds", "1-5000"], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, start_new_session=True) as run:
        # At its busiest: a worker is running one of the shell scripts.
        wait_until(lambda: any("python3" in files for _, _, files in os.walk(tmp_path)))
        for number in signals:
            send(run.pid, number)
            time.sleep(0.05)
        # A worker that lived on would hold the pipe open.
        _, errors = run.communicate(timeout=60)
    assert (run.returncode, errors) == (128 + signals[0], b"")
    assert list(tmp_path.iterdir()) == []


WORKERS_KILLED_WHILE_QUEUEING = """
import os, signal, sys, time
from concurrent.futures import ProcessPoolExecutor as Pool
from pf_drift.cli import main

def submit_and_kill(*args, submit=Pool.submit):
    future = submit(*args)
    print("queued", flush=True)
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(0.5)  # time for a worker to die, and for the pool to notice
    return future

Pool.submit = submit_and_kill
sys.exit(main(["check", "--seeds", "1-3"]))
"""


def test_no_worker_dies_until_the_seeds_are_queued():
    command = [sys.executable, "-c", WORKERS_KILLED_WHILE_QUEUEING]
    run = subprocess.run(command, capture_output=True, start_new_session=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (143, b"queued\n" * 3, b"")


def test_a_stop_waits_until_a_future_lets_go_of_its_lock():
    class Interrupted(Future):
        def result(self):
            signal.raise_signal(signal.SIGTERM)
            steps.append("let go")

    future, steps = Interrupted(), []
    future.set_result(None)
    with pytest.raises(Stopped), stopping_once():
        result_of(future)
    assert steps == ["let go"]


def test_two_stops_at_once_give_no_traceback(monkeypatch):
    def stop_twice():
        with stopping_once(), deferred():
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGTERM)

    complaints = []
    monkeypatch.setattr(sys, "unraisablehook", complaints.append)
    with pytest.raises(Stopped):
        stop_twice()
    assert complaints == []


def test_ctrl_c_needs_no_signal_masks(monkeypatch):
    monkeypatch.delattr(signal, "pthread_sigmask")
    monkeypatch.setattr("pf_drift.cli.summarize", lambda *_: signal.raise_signal(signal.SIGINT))
    assert main(["report", "job"]) == 130


@pytest.mark.parametrize(
    "args",
    [
        ["report", Path(__file__).with_name("job")],
        ["grade", "--seed", "1", "x"],
        ["show", "--seed", "1"],
        ["try", "--seeds", "1", "true"],
        ["--help"],
    ],
)
def test_a_closed_pipe_is_silent_and_exits_141(args):
    reader, writer = os.pipe()
    os.close(reader)
    env = os.environ | {"PYTHONUNBUFFERED": ""}  # or argparse itself swallows the error of --help
    run = subprocess.run([*PF_DRIFT, *args], env=env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")
