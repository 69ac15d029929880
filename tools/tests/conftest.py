import shutil
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import settings
from pf_drift.cli import main
from pf_drift.task import TASK, TASK_FOLDERS, solve
from pf_drift.task.grading import METRICS

from example import FILES, REPORT, write
from jobs import write_job
from outcomes import trials

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_metric_may_raise():
    """The verifier scores a metric's crash as a loss, which a test would take for a right 0."""

    def strict(check):
        def faults(report, answer):
            try:
                yield from check(report, answer)
            except (Exception, SystemExit) as error:
                pytest.fail(f"a metric raised {error!r}")  # no Exception, so `grade` lets it pass

        return faults

    with patch.dict(METRICS, {metric: strict(check) for metric, check in METRICS.items()}):
        yield


@pytest.fixture
def app(tmp_path):
    """The worked example's inputs, with an empty output folder."""
    (tmp_path / "my app/output").mkdir(parents=True)
    return write(tmp_path / "my app", FILES)


@pytest.fixture
def clone(tmp_path):
    """A copy of the task and its tools, for a test to break."""
    root = tmp_path / "my clone"
    for folder in (*TASK_FOLDERS, "tools/pf_drift"):
        shutil.copytree(TASK / folder, root / folder)
    for name in "task.toml", "instruction.md", "README.md", "pyproject.toml", ".gitattributes":
        shutil.copy(TASK / name, root)
    return root


@pytest.fixture
def in_clone(clone):
    """Runs the clone's `pf-drift`."""

    def run(*args):
        command = [sys.executable, "-m", "pf_drift", *args]
        return subprocess.run(command, cwd=clone / "tools", capture_output=True, text=True)

    return run


@pytest.fixture
def job(tmp_path):
    return lambda name, *args, **kwargs: write_job(tmp_path / name, *args, **kwargs)


@pytest.fixture
def jobs(job):
    """A baseline's job and another, from the outcomes of their trials."""
    return lambda old, new: (job("old", trials("old", old)), job("new", trials("new", new)))


@pytest.fixture
def report(capsys):
    """The exit status of `pf-drift report`, its output and its errors."""
    return lambda *args: (main(["report", *map(str, args)]), *capsys.readouterr())


@pytest.fixture
def refusal(monkeypatch, capsys):
    """The one short, printable line with which the oracle refuses a folder."""

    def refusal(app):
        write(app, {REPORT: "an earlier report"})
        monkeypatch.setattr(sys, "argv", ["solve.py", "--app", str(app)])
        with pytest.raises(SystemExit, match="2"):
            solve.main()
        assert (app / REPORT).read_text() == "an earlier report"
        [line] = capsys.readouterr().err.splitlines()
        assert line.isprintable()
        assert len(line) < len(str(app)) + 500
        return line

    return refusal
