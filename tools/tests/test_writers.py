"""Writers to one folder take turns, and none can block the others for good."""

import fcntl
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from subprocess import PIPE

import pytest
from pf_drift import Problem
from pf_drift.task import TASK, folder
from pf_drift.task.folder import write_seed

from example import inputs_in

SEEDS = [Problem(seed).files for seed in (5, 6, 7, 8)]
# A writer that runs `{midway}` once it holds the folder, and then waits for a line of input.
WRITER = """
import os, sys
from pathlib import Path
import folder

def replace_seed(files, app):
    {midway}
    print("holding", flush=True)
    sys.stdin.readline()

folder._replace_seed = replace_seed
folder.write_seed({{}}, Path(sys.argv[1]))
"""


def start_writer(app, midway="pass"):
    command = [sys.executable, "-B", "-c", WRITER.format(midway=midway), app]
    return subprocess.Popen(command, cwd=TASK / "environment", stdin=PIPE, stdout=PIPE, text=True)


def generate(app, seconds):
    command = [sys.executable, "-B", "generate.py", "--seed", "5", "--out", app]
    subprocess.run(command, cwd=TASK / "environment", timeout=seconds, check=True)


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_writers_at_once_leave_one_whole_seed(tmp_path, pool):
    with pool(len(SEEDS)) as workers:
        for app in (tmp_path / str(number) for number in range(20)):
            list(workers.map(partial(write_seed, app=app), SEEDS))
            assert inputs_in(app) in SEEDS


def test_a_writer_waits_for_another_but_not_once_that_is_killed(tmp_path):
    with start_writer(tmp_path) as writer:
        assert writer.stdout.readline() == "holding\n"
        with pytest.raises(subprocess.TimeoutExpired):
            generate(tmp_path, seconds=2)
        writer.kill()
    generate(tmp_path, seconds=60)
    assert inputs_in(tmp_path) == SEEDS[0]


def test_a_writer_refuses_a_folder_that_another_program_keeps_locked(tmp_path):
    write_seed(SEEDS[0], tmp_path)
    show = [sys.executable, "-m", "pf_drift", "show", "--seed", "2", "--out", tmp_path]
    holder, start = os.open(tmp_path, os.O_RDONLY), time.monotonic()
    fcntl.flock(holder, fcntl.LOCK_EX)  # as `flock APP COMMAND` does
    run = subprocess.run(show, capture_output=True, text=True, timeout=60)
    os.close(holder)
    assert 10 < time.monotonic() - start < 20
    assert (run.returncode, run.stdout) == (2, "")
    assert "another program holds the folder's lock. Nothing was changed" in run.stderr
    assert inputs_in(tmp_path) == SEEDS[0]
    assert not (tmp_path / "output").exists()


def test_writers_all_succeed_in_a_queue_that_is_longer_than_their_patience(tmp_path, monkeypatch):
    def slowly(files, app, replace_seed=folder._replace_seed):
        time.sleep(0.2)
        replace_seed(files, app)

    monkeypatch.setattr(folder, "_PATIENCE", 3)
    monkeypatch.setattr(folder, "_replace_seed", slowly)
    with ThreadPoolExecutor(24) as workers:
        list(workers.map(partial(write_seed, app=tmp_path), SEEDS * 6))
    assert inputs_in(tmp_path) in SEEDS


def test_a_child_that_was_forked_during_a_write_blocks_nobody(tmp_path):
    # The parent ends its write at once. The child lives until its input is closed.
    with start_writer(tmp_path, midway="if os.fork(): return") as writer:
        assert writer.stdout.readline() == "holding\n"
        assert writer.wait(60) == 0
        generate(tmp_path, seconds=20)
    assert inputs_in(tmp_path) == SEEDS[0]


def test_writing_needs_no_fcntl(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    write_seed(SEEDS[0], tmp_path)
    assert inputs_in(tmp_path) == SEEDS[0]
