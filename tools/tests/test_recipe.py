"""The manual's recipe for a new trap and a new kind of seed, followed in a clone."""

import json
import re
import shutil
from pathlib import Path

import pytest

from pf_drift import TASK

[TRAP] = re.findall(r"(?s)```python\n(.*?) *```", (TASK / "docs/development.md").read_text())
KIND = """
from messy import take_cash

def draw_overdrawn(seed):
    rng = Random(f"overdrawn {seed}")
    draw = draw_household(rng, draw_allocation(rng))
    debtor = next(a for a in draw.accounts if a.id == draw.lots[0].account)
    lender = next(a for a in draw.accounts if a != debtor)
    return take_cash(take_cash(draw, debtor.id, debtor.cash + 150), lender.id, -debtor.cash - 150)

KINDS = {"overdrawn": draw_overdrawn, """


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def overdrawn(clone):
    edit(clone / "environment/generate.py", "KINDS = {", KIND)


def test_the_example_trap_holds(clone, in_clone):
    with (clone / "tools/pf_drift/blind.py").open("a") as blind:
        blind.write(re.sub("(?m)^   ", "", TRAP))
    proof = json.loads(in_clone("check", "--kind", "messy", "--json").stdout)
    assert (proof["ok"], proof["solutions"]["sales_as_purchases"]["held"]) == (True, 5)


def test_a_new_kind_is_proved_with_the_oracle(clone, in_clone, overdrawn):
    command = "check", "--seeds", "1", "--kind", "overdrawn"
    assert in_clone(*command).stdout.endswith("OK: 1/1 seeds hold\n")
    edit(clone / "solution/solve.py", '"cash"] += cash', '"cash"] += cash.abs()')
    assert "FAILED seed 1, oracle: did not score 1.0" in in_clone(*command).stderr


def test_a_new_kind_is_exported_and_its_trials_are_read(in_clone, overdrawn, tmp_path):
    in_clone("export", "--seeds", "9", "--kind", "overdrawn", tmp_path)
    settings = (tmp_path / "pf-drift-overdrawn-9/task.toml").read_text()
    job = shutil.copytree(Path(__file__).with_name("job"), tmp_path / "job")
    for path in job.glob("*/result.json"):
        name = re.search(r'(?m)^name = "(.*)"', settings)[1]
        path.write_text(json.dumps(json.loads(path.read_text()) | {"task_name": name}))
    rows = json.loads(in_clone("report", job, "--json").stdout)["agents"]
    assert {(row["kind"], t["seed"]) for row in rows for t in row["trials"]} == {("overdrawn", 9)}
