"""A wheel carries the whole task."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from pf_drift import Problem
from pf_drift.task import TASK
from pf_drift.task.generate import KINDS

from example import write

JOB = Path(__file__).with_name("job")


@pytest.fixture
def pf_drift(clone, tmp_path):
    """The command from a wheel whose source is gone, run with its environment not activated."""
    venv, pip = tmp_path / "venv", [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=clone, check=True
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [wheel] = clone.glob("dist/*.whl")
    install = ["--python", venv / "bin/python", "install", "--no-deps", "--no-index", wheel]
    subprocess.run([*pip, *install], check=True)
    shutil.rmtree(clone)
    # Borrow this environment's pandas and pytest, so that the test downloads nothing.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(*args, program="pf-drift"):
        command, env = [venv / "bin" / program, *args], {"PATH": "/usr/bin:/bin"}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    return run


def test_the_installed_command_runs_every_subcommand(pf_drift, tmp_path):
    write(tmp_path, dict.fromkeys(["generate.py", "causes.py"], "raise SystemExit('a namesake')"))
    [example] = re.findall(r"(?s)```python\n(.*?)```", (TASK / "README.md").read_text())
    example += "print(problem.grade('').causes)"
    assert "['no_report']" in pf_drift("-c", example, program="python")
    assert "seed 3: solve.sh + test.sh gives 1.0" in pf_drift("check", "--seeds", "3")
    pf_drift("export", "--seeds", "3", "dataset")
    assert (tmp_path / "dataset/pf-drift-3/tests/pytest.ini").is_file()
    assert not list((tmp_path / "dataset").rglob("__pycache__"))
    assert "causes: band_rule 1" in pf_drift("report", JOB)

    [package] = tmp_path.glob("venv/lib/*/site-packages/pf_drift")
    assert (package / "py.typed").is_file()
    assert pf_drift("--version").endswith(f", task in {package / '_task'}\n")
    (tmp_path / "drift.json").write_text(json.dumps(Problem(3, "messy").answer))
    assert pf_drift("grade", "--seed", "3", "drift.json").startswith("reward: 1")
    assert "likely cause: " in pf_drift("grade", "--seed", "3", "--kind", "clean", "drift.json")

    assert "holds only cash" in pf_drift("show", "--seed", "3")
    oracle = sys.executable, package / "_task/solution/solve.py", "--app", "{app}"
    for kind in KINDS:
        text = pf_drift("try", "--seeds", "1-3", "--kind", kind, "--fail-under", "1", "--", *oracle)
        assert "mean reward        1.000" in text
