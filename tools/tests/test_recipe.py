"""The manual's recipe for a new trap and a new kind of seed, followed in a clone."""

import json
import re
import shutil
from pathlib import Path

import pytest

from pf_drift import TASK
from pf_drift.promises import KINDS, Kind, kinds_held_to
from pf_drift.solutions import solutions_for
from pf_drift.task import generate

MANUAL = (TASK / "docs/development.md").read_text()
# Where each of the manual's places ends.
BEFORE = {
    "environment/generate.py": "def generate(",
    "tools/pf_drift/promises.py": "def _lineage(",
    "tools/pf_drift/blind.py": "# For programs that ask",
}


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(title, clone):
    """Paste each piece of code under this title into the file that it names."""
    section = MANUAL.split(f"## {title}\n")[1].split("\n## ")[0]
    for name, code in re.findall(r"(?s)```python\n# (\S+), .*?\n(.*?)```", section):
        edit(clone / name, BEFORE[name], f"{code}\n\n{BEFORE[name]}")


@pytest.fixture
def unsorted(clone):
    follow("Add a kind of seed", clone)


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
    assert (proof["ok"], proof["solutions"]["sales_as_purchases"]["held"]) == (True, 5)


def test_a_kind_built_on_messy_runs_every_messy_solution_and_its_own(unsorted, prove):
    proof = prove("unsorted", "1-5")
    held = {name: row["held"] for name, row in proof["solutions"].items()}
    assert held == dict.fromkeys(["inputs", *solutions_for("messy"), "order_trusted"], 5)
    assert proof["ok"]


def test_the_gap_was_real_as_messy_seeds_do_not_catch_the_new_mistake(clone, unsorted, prove):
    assert prove("messy")["ok"]
    edit(clone / "tools/pf_drift/blind.py", '("unsorted",)', "MESSY")
    [(solution, problem)] = problems(prove("messy"))
    assert (solution, problem[:12]) == ("order_trusted", "did not lose")


@pytest.mark.parametrize(
    ("name", "old", "new", "broken"),
    [
        ("environment/generate.py", "reversed(rows.items())", "rows", "prices come newest first"),
        ("environment/messy.py", "    add_twin_lots,\n", "", "two lots are identical"),
        ("tools/pf_drift/promises.py", 'waives=["', 'waives=["not ', "oldest first"),
    ],
    ids=["its own", "an inherited one", "one that is not waived"],
)
def test_a_new_kind_is_held_to_its_promises(clone, unsorted, prove, name, old, new, broken):
    edit(clone / name, old, new)
    assert dict(problems(prove("unsorted")))["inputs"].endswith(broken)


def test_a_kind_inherits_what_its_base_adds_and_waives(monkeypatch):
    monkeypatch.setattr(generate, "KINDS", dict.fromkeys(["clean", "messy", "a", "b", "unlisted"]))
    monkeypatch.setitem(KINDS, "a", Kind("messy", waives=["rounded"]))
    monkeypatch.setitem(KINDS, "b", Kind("a"))
    assert kinds_held_to("sales_ignored", ["messy"]) == ("messy", "a", "b")
    assert kinds_held_to("rounded", generate.KINDS) == ("clean", "messy", "unlisted")


def test_a_new_kind_is_exported_and_its_trials_are_read(in_clone, unsorted, tmp_path):
    in_clone("export", "--seeds", "9", "--kind", "unsorted", tmp_path)
    settings = (tmp_path / "pf-drift-unsorted-9/task.toml").read_text()
    job = shutil.copytree(Path(__file__).with_name("job"), tmp_path / "job")
    for path in job.glob("*/result.json"):
        name = re.search(r'(?m)^name = "(.*)"', settings)[1]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"task_name": name}))
    rows = json.loads(in_clone("report", job, "--json").stdout)["agents"]
    assert {(row["kind"], t["seed"]) for row in rows for t in row["trials"]} == {("unsorted", 9)}
