"""`pf-drift export` writes self-contained tasks, and overwrites nothing."""

import subprocess
import sys
import tomllib

import pytest

from pf_drift import TASK
from pf_drift.cli import main
from pf_drift.scripts import run_script

from example import write


def export(seeds, folder):
    return main(["export", "--seeds", seeds, str(folder)])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_each_task_has_its_own_name_and_seed(tmp_path):
    assert export("0,42", tmp_path / "a/b") == 0
    assert sorted(path.name for path in (tmp_path / "a/b").iterdir()) == [
        "pf-drift-0",
        "pf-drift-42",
    ]
    task = tmp_path / "a/b/pf-drift-42"
    expected = tomllib.loads((TASK / "task.toml").read_text())
    expected["task"]["name"] += "-42"
    expected["metadata"]["seed"] = 42
    assert tomllib.loads((task / "task.toml").read_text()) == expected
    dockerfile = (TASK / "environment/Dockerfile").read_text().replace("SEED=1\n", "SEED=42\n")
    assert (task / "environment/Dockerfile").read_text() == dockerfile


def test_a_task_runs_on_its_own(tmp_path):
    export("42", tmp_path)
    task, app = tmp_path / "pf-drift-42", tmp_path / "app"
    before = contents(task)
    generator = task / "environment/generate.py"
    subprocess.run([sys.executable, generator, "--seed", "42", "--out", app], check=True)
    for script in "solution/solve.sh", "tests/test.sh":
        assert run_script(task / script, app, app).returncode == 0
    assert '"reward": 1.0' in (app / "reward.json").read_text()
    assert contents(task) == before


def test_the_same_call_gives_the_same_bytes_and_no_caches(tmp_path, clone):
    litter = ["tests/__pycache__/a.pyc", "tests/.pytest_cache/a.txt", "solution/._solve.py"]
    write(clone, dict.fromkeys(litter, ""))
    command = [sys.executable, "-m", "pf_drift", "export", "--seeds", "1-2", tmp_path / "a"]
    subprocess.run(command, cwd=clone / "tools", check=True)
    export("1-2", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_exporting_again_adds_only_what_is_new(tmp_path, capsys):
    export("1", tmp_path)
    before = contents(write(tmp_path, {"notes.txt": "mine", "pf-drift-1/notes.txt": "mine"}))
    assert export("1-2", tmp_path) == 0
    assert "1 written, 1 already there" in capsys.readouterr().out
    assert contents(tmp_path).items() > before.items()


@pytest.mark.parametrize(
    "mine", ["pf-drift-2/instruction.md", "pf-drift-3/notes.txt", "pf-drift-3"]
)
def test_other_peoples_files_stop_the_export_before_it_writes(tmp_path, mine, capsys):
    export("2", tmp_path)
    before = contents(write(tmp_path, {mine: "mine"}))
    assert export("1-3", tmp_path) == 2
    assert f"{mine[:10]} exists" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_exporting_into_the_task_is_refused(capsys):
    assert export("1", TASK / "dataset") == 2
    assert "inside the task" in capsys.readouterr().err
    assert not (TASK / "dataset").exists()
