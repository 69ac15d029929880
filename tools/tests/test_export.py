"""`pf-drift export` writes self-contained tasks, and overwrites nothing."""

import subprocess
import sys
import tomllib

import pytest
import yaml
from pf_drift.cli import main
from pf_drift.proof.scripts import run_script
from pf_drift.task import TASK

from example import contents, write


def export(seeds, folder, *flags):
    return main(["export", "--seeds", seeds, *flags, str(folder)])


def run_in(clone, *args):
    command = [sys.executable, "-m", "pf_drift", *args]
    return subprocess.run(command, cwd=clone / "tools", capture_output=True, text=True)


def settings_of(task):
    return tomllib.loads((task / "task.toml").read_text())


def test_each_task_has_its_own_name_and_seed(tmp_path):
    assert export("0,42", tmp_path / "a/b") == 0
    assert sorted(path.name for path in (tmp_path / "a/b").iterdir()) == [
        "pf-drift-0",
        "pf-drift-42",
    ]
    task = tmp_path / "a/b/pf-drift-42"
    expected = tomllib.loads((TASK / "task.toml").read_text())
    expected["task"]["name"] += "-42"
    expected["metadata"] |= {"seed": 42, "kind": "clean", "network": "policy"}
    assert tomllib.loads((task / "task.toml").read_text()) == expected
    dockerfile = (TASK / "environment/Dockerfile").read_text().replace("SEED=1\n", "SEED=42\n")
    assert (task / "environment/Dockerfile").read_text() == dockerfile


def test_a_messy_task_for_another_organisation(tmp_path):
    assert export("7", tmp_path, "--kind", "messy", "--org", "1st.lab") == 0
    task = tmp_path / "pf-drift-messy-7"
    assert settings_of(task)["task"]["name"] == "1st.lab/pf-analyze-weights-drift-messy-7"
    assert settings_of(task)["metadata"]["kind"] == "messy"
    assert "\nARG KIND=messy\nARG SEED=7\n" in (task / "environment/Dockerfile").read_text()


@pytest.mark.parametrize("org", ["", "a/b", "a..b", ".a", 'a"b', "a b"])
def test_an_organisation_that_harbor_would_refuse_is_refused(tmp_path, org, capsys):
    with pytest.raises(SystemExit, match="2"):
        export("1", tmp_path, "--org", org)
    assert "is not a name that Harbor takes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("network", "mode", "compose"),
    [
        ("policy", "no-network", []),
        ("none", "public", [{"services": {"main": {"network_mode": "none"}}}]),
        ("public", "public", []),
    ],
)
def test_each_network(tmp_path, network, mode, compose):
    export("1", tmp_path, "--network", network)
    settings = settings_of(tmp_path / "pf-drift-1")
    modes = [settings[phase]["network_mode"] for phase in ("environment", "agent", "verifier")]
    assert (modes, settings["metadata"]["network"]) == ([mode] * 3, network)
    found = tmp_path.glob("*/environment/docker-compose.yaml")
    assert [yaml.safe_load(path.read_text()) for path in found] == compose
    assert ("healthcheck" in settings["environment"]) == bool(compose)


@pytest.mark.parametrize(
    ("routes", "hostname", "passes"),
    [
        ("Iface\tDestination\n", "echo", True),
        ("Iface\tDestination\neth0\t00000000\n", "echo", False),
        ("Iface\tDestination\n", "echo 'fd00::2 '", False),
        ("Iface\tDestination\n", "false", False),
        (None, "echo", False),
    ],
)
def test_with_no_network_the_healthcheck_passes_only_where_it_sees_no_route_and_no_address(
    tmp_path, routes, hostname, passes
):
    export("1", tmp_path, "--network", "none")
    command = settings_of(tmp_path / "pf-drift-1")["environment"]["healthcheck"]["command"]
    write(tmp_path, {"route": routes} if routes else {})
    script = f"hostname() {{ {hostname}; }}; {command.replace('/proc/net/', '')}"
    assert (subprocess.run(script, shell=True, cwd=tmp_path).returncode == 0) is passes


def test_every_file_of_the_tasks_folders_travels(tmp_path, clone):
    extra = {
        "environment/data/rates.csv": b"a\r\n",
        "environment/.dockerignore": b"",
        "tests/x": b"\0",
    }
    run_in(write(clone, extra), "export", "--seeds", "1", tmp_path / "a")
    assert contents(tmp_path / "a/pf-drift-1").items() > extra.items()


@pytest.mark.parametrize(
    "own",
    [
        {"environment/docker-compose.yaml": "services: {}"},
        {"task.toml": (TASK / "task.toml").read_text() + "healthcheck = {command = 'true'}"},
    ],
)
def test_the_tasks_own_compose_file_or_healthcheck_is_not_replaced(tmp_path, clone, own):
    write(clone, own)
    run = run_in(clone, "export", "--seeds", "1", "--network", "none", tmp_path / "a")
    assert run.returncode == 2
    assert "would replace" in run.stderr


def test_other_tasks_in_the_folder_are_counted(tmp_path, capsys):
    export("1-2", write(tmp_path, {"notes/todo.txt": ""}))
    assert "other" not in capsys.readouterr().out.replace(str(tmp_path), "")
    export("1", write(tmp_path, {"hello/task.toml": ""}), "--kind", "messy")
    assert "also holds 3 other tasks" in capsys.readouterr().out


def test_a_clone_with_autocrlf_checks_and_exports_the_same(tmp_path, clone):
    def git(*args):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *args], cwd=clone, check=True, capture_output=True)

    windows = tmp_path / "windows"
    git("init")
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", "all")
    git("clone", "-c", "core.autocrlf=true", ".", windows)
    assert run_in(windows, "check", "--seeds", "1").returncode == 0
    run_in(windows, "export", "--seeds", "1", tmp_path / "a")
    export("1", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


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
    litter += ["tests/grading.py~", "tests/.grading.py.swp", "environment/.DS_Store"]
    write(clone, dict.fromkeys(litter, ""))
    assert run_in(clone, "export", "--seeds", "1-2", tmp_path / "a").returncode == 0
    export("1-2", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_exporting_again_adds_only_what_is_new(tmp_path, capsys):
    export("1", tmp_path)
    before = contents(write(tmp_path, {"notes.txt": "mine", "pf-drift-1/task.toml~": "mine"}))
    assert export("1-2", tmp_path) == 0
    assert "1 written, 1 already there" in capsys.readouterr().out
    assert contents(tmp_path).items() > before.items()


@pytest.mark.parametrize(
    "mine",
    [
        "pf-drift-2/instruction.md",
        "pf-drift-2/environment/docker-compose.yaml",
        "pf-drift-3/notes.txt",
        "pf-drift-3",
    ],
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


def test_the_folders_name_is_printed_as_text(tmp_path, capsys):
    export("1", tmp_path / "a\x1b[2J\nb")
    assert capsys.readouterr().out.endswith("a\\x1b[2J\\nb: 1 written, 0 already there.\n")
