"""The manual's recipes for a new trap, kind of seed and task, followed in a clone."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
from pf_drift import Problem
from pf_drift.proof.promises import KINDS, Kind, broken_promises, kinds_held_to
from pf_drift.proof.solutions import solutions_for
from pf_drift.task import TASK, generate
from pf_drift.task.household import parse_household, read_household
from pf_drift.task.reference import work_out

from example import write

MANUAL = (TASK / "docs/development.md").read_text()
NEW_KIND, NEW_TASK = "Add a kind of seed", "Start your own task"
# Where each of the manual's places ends.
BEFORE = {
    "environment/generate.py": "def generate(",
    "tools/pf_drift/proof/promises.py": "def lineage(",
    "tools/pf_drift/proof/blind.py": '@blind("band_inclusive"',
}


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def recipe(title):
    return MANUAL.split(f"## {title}\n")[1].split("\n## ")[0]


def code_in(title, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", recipe(title))


def follow(title, clone, slip=("", "")):
    """Paste each piece of code under this title into the file that it names, with any slip."""
    # Under other names, as this checkout may have the manual's examples in it already.
    section = re.sub(r'"(unsorted|order_trusted|sales_as_purchases)"', r'"my_\1"', recipe(title))
    assert slip[0] in section
    for name, code in re.findall(r"(?s)```python\n# (\S+), .*?\n(.*?)```", section.replace(*slip)):
        edit(clone / name, BEFORE[name], f"{code}\n\n{BEFORE[name]}")


@pytest.fixture
def unsorted(clone):
    follow(NEW_KIND, clone)


@pytest.fixture
def prove(in_clone):
    def prove(kind, seeds="1"):
        return json.loads(in_clone("check", "--seeds", seeds, "--kind", kind, "--json").stdout)

    return prove


def problems(proof):
    return [(failure["solution"], failure["problem"]) for failure in proof["failures"]]


def test_the_example_trap_holds(clone, prove):
    follow("Add a trap", clone)
    proof = prove("messy", "1-5")
    assert proof["ok"] is True
    assert proof["solutions"]["my_sales_as_purchases"]["held"] == 5


def test_a_kind_built_on_messy_runs_every_messy_solution_and_its_own(unsorted, prove):
    proof = prove("my_unsorted", "1-5")
    held = {name: row["held"] for name, row in proof["solutions"].items()}
    assert held == dict.fromkeys(["inputs", *solutions_for("messy"), "my_order_trusted"], 5)
    assert proof["ok"]


def test_the_gap_was_real_as_messy_seeds_do_not_catch_the_new_mistake(clone, unsorted, prove):
    assert prove("messy")["ok"]
    edit(clone / "tools/pf_drift/proof/blind.py", '("my_unsorted",)', "MESSY")
    [(solution, problem)] = problems(prove("messy"))
    assert (solution, problem[:12]) == ("my_order_trusted", "did not lose")


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("reversed(rows.items())", "rows", "prices come newest first"),
        ("return draw", "draw.lots[:] = dict.fromkeys(draw.lots); return draw", "are identical"),
        ('waives=["', 'waives=["not ', "oldest first"),
    ],
    ids=["its own", "an inherited one", "one that is not waived"],
)
def test_a_new_kind_is_held_to_its_promises(clone, prove, old, new, broken):
    follow(NEW_KIND, clone, (old, new))
    assert dict(problems(prove("my_unsorted")))["inputs"].endswith(broken)


@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        ('("my_unsorted",)', '("messy", "unsortd")', "the generator has no kind 'unsortd'"),
        ('("my_unsorted",)', '("my_unsorted")', "need a comma, as in ('my_unsorted',)"),
        ('("my_unsorted",)', "()", "my_order_trusted: no kind runs it"),
        ('builds_on="messy"', 'builds_on="mesy"', "my_unsorted: the generator has no kind 'mesy'"),
        ('"my_unsorted"] = Kind', '"unsortd"] = Kind', "the generator has no kind 'unsortd'"),
        ('"my_order_trusted"', '"rounded"', "rounded: 2 solutions have this name"),
    ],
)
def test_the_proof_fails_where_a_trap_would_never_run(clone, in_clone, old, new, failure):
    follow(NEW_KIND, clone, (old, new))
    run = in_clone("check", "--seeds", "1", "--kind", "my_unsorted")
    assert run.returncode == 1
    assert "OK" not in run.stdout
    assert failure in run.stderr.splitlines()[0]


def test_a_kind_inherits_what_its_base_adds_and_waives(monkeypatch):
    monkeypatch.setattr(generate, "KINDS", dict.fromkeys(["clean", "messy", "a", "b", "unlisted"]))
    monkeypatch.setitem(KINDS, "a", Kind("messy", waives=["rounded"]))
    monkeypatch.setitem(KINDS, "b", Kind("a"))
    assert kinds_held_to("sales_ignored", ["messy"]) == ("messy", "a", "b")
    assert kinds_held_to("rounded", generate.KINDS) == ("clean", "messy", "unlisted")


@pytest.mark.parametrize(("kind", "is_checked"), [("a", 0), ("b", 1), ("c", 1), ("d", 0), ("e", 1)])
def test_a_promise_restated_under_a_waived_name_is_checked(monkeypatch, tmp_path, kind, is_checked):
    name = "3 to 5 accounts"
    waives, adds = {"waives": [name]}, {"adds": [lambda *_: {name: False}]}
    kinds = {"a": Kind(**waives), "b": Kind(**waives, **adds), "c": Kind("b")}
    kinds |= {"d": Kind("b", **waives), "e": Kind("a", **adds)}
    for each in kinds.items():
        monkeypatch.setitem(KINDS, *each)
    Problem(1).write(tmp_path)
    household = read_household(tmp_path)
    assert broken_promises(household, work_out(household), kind) == [name] * is_checked


@pytest.mark.parametrize("order", [list, reversed])
def test_a_true_promise_hides_no_broken_one_of_the_same_name(monkeypatch, order):
    parts = [lambda *_: {"bands of 0.05 and 0.25": True, "mine": True}, lambda *_: {"mine": False}]
    monkeypatch.setitem(KINDS, "a", Kind(adds=list(order(parts))))
    household = replace(parse_household(Problem(1).files), absolute_band=Fraction(501, 10_000))
    assert broken_promises(household, work_out(household), "a") == [
        "bands of 0.05 and 0.25",
        "mine",
    ]


def test_a_new_kind_is_exported_and_its_trials_are_read(in_clone, unsorted, tmp_path):
    in_clone("export", "--seeds", "9", "--kind", "my_unsorted", tmp_path)
    settings = (tmp_path / "pf-drift-my_unsorted-9/task.toml").read_text()
    job = shutil.copytree(Path(__file__).with_name("job"), tmp_path / "job")
    for path in job.glob("*/result.json"):
        name = re.search(r'(?m)^name = "(.*)"', settings)[1]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"task_name": name}))
    rows = json.loads(in_clone("report", job, "--json").stdout)["agents"]
    assert {(row["kind"], t["seed"]) for row in rows for t in row["trials"]} == {("my_unsorted", 9)}


def test_the_only_test_that_a_new_kind_fails_is_the_one_that_pins_its_bytes(clone, unsorted):
    for folder in "tools/tests", "docs":
        shutil.copytree(TASK / folder, clone / folder)
    # The proof itself is slow, and the tests above run it.
    chosen = "--ignore=tools/tests/test_recipe.py", "-k", "my_unsorted and not proof_holds"
    command = [sys.executable, "-m", "pytest", "-q", *chosen]
    env = os.environ | {"PYTHONPATH": str(clone / "tools")}
    out = subprocess.run(command, cwd=clone, env=env, capture_output=True, text=True).stdout
    assert re.findall(r"(?m)^(?:FAILED|ERROR) \S+::(\w+)", out) == [
        "test_300_seeds_keep_their_bytes"
    ]
    assert re.search(r'add this line to DIGESTS: "my_unsorted": "[0-9a-f]{64}",', out)


@pytest.fixture
def task(clone):
    """A new task's folder, after the manual's first step."""
    subprocess.run(["bash", "-ec", code_in(NEW_TASK, "sh")[0]], cwd=clone, check=True)
    return clone.parent / "my-task"


def test_a_new_task_is_told_of_every_file_that_it_keeps_and_name_that_it_needs(task):
    section = recipe(NEW_TASK)
    kept = {path.name for path in task.rglob("*.py")} - {"conftest.py"}
    assert kept == set(re.findall(r"`(\w+\.py)\b", section))
    rows = dict(re.findall(r"(?m)^\| `(\w+)\.py` \| (.*)", section))
    imports = re.findall(r"(?m)^from (\w+) import (.*)", (task / "tests/verify.py").read_text())
    needed = [
        (module, name) for module, names in imports if module in rows for name in names.split(", ")
    ]
    assert len(needed) == 8
    assert all(re.search(rf"`{name}\b", rows[module]) for module, name in needed)


RIVERS = {
    "environment/generate.py": """
import pathlib, sys
pathlib.Path(sys.argv[-1], "rivers.json").write_text('{"Elbe": 1094, "Rhine": 1233}')
""",
    "solution/solve.py": """
import json, pathlib, sys
app = pathlib.Path(sys.argv[1].removeprefix("--app="))
*_, longest = sorted((km, r) for r, km in json.loads((app / "rivers.json").read_text()).items())
(app / "output/drift.json").write_text(json.dumps({"longest": longest[1], "blocked": []}))
""",
    "tests/household.py": """
import json
Household = dict
def read_household(app): return json.loads((app / "rivers.json").read_text())
""",
    "tests/reference.py": """
from types import SimpleNamespace as Answer
def work_out(rivers): return Answer(longest=max(rivers, key=rivers.get))
""",
    "tests/test_drift.py": """
from verify import verify
def test_both(app, logs): assert not any(verify(app, logs).faults.values())
""",
}
CARELESS_METRIC = """
def blocked(report, answer): yield from report["blocked"]
METRICS["blocked"] = blocked
"""


def test_a_new_task_with_the_manuals_metric_and_a_careless_one_passes_the_manuals_check(task):
    grading, [metric] = task / "tests/grading.py", code_in(NEW_TASK, "python")
    text = grading.read_text()
    edit(grading, text[text.index("def is_close") : text.index("def shortened")], metric)
    edit(grading, "def shortened", f"{CARELESS_METRIC}def shortened")
    edit(grading, "from fault_order import IN_ACCOUNT, UNKNOWN, most_helpful_first\n", "")
    edit(grading, "Answer, BySleeve", "Answer")
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    env = os.environ | {"PATH": path, "TMPDIR": str(task.parent)}
    command = ["bash", "-c", code_in(NEW_TASK, "sh")[1]]
    run = subprocess.run(command, cwd=write(task, RIVERS), env=env, capture_output=True, text=True)
    assert re.findall(r'(?m)^{"reward": ([\d.]+)', run.stdout) == ["0.0", "0.0", "1.0"]
    assert run.stderr.endswith("\nKeyError\n")
