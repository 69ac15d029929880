"""The README and the manual say what the code does."""

import re
import sys
from pathlib import Path

import pytest
from pf_drift.proof.blind import BLIND
from pf_drift.task import TASK, cause_names
from pf_drift.task.generate import KINDS
from pf_drift.task.solve import solve

from recipes import BLOCKS, line_with, run_recipe

README = (TASK / "README.md").read_text()
MANUAL = {path.name: path.read_text() for path in TASK.glob("docs/*.md")}


def table_under(header):
    """The design review's table whose first column has this header, as a dict for each row."""
    [text] = re.findall(rf"(?m)^\| {header} \|.*\n(?:\|.*\n)+", MANUAL["design-review.md"])
    names, _, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines())
    return [dict(zip(names, row, strict=True)) for row in rows]


def less_timings(text):
    return re.sub(r"(?m)[\d.]+ s$", "", text)


@pytest.mark.parametrize("name", ["show", "try"])
def test_the_readmes_output_is_real(name):
    [(command, shown)] = re.findall(rf"(?s)```console\n\$ (pf-drift {name} .*?)\n(.*?)```", README)
    done = run_recipe(command, TASK, Path(sys.executable).parent)
    assert done.returncode == 0, done.stderr
    assert less_timings(done.stdout) == less_timings(shown)


def test_the_readmes_loop_pays_an_agent_that_knows_only_its_prompt(capsys):
    def agent(prompt):
        solve(Path(re.search(r"Write `(.*)/output/drift.json`", prompt)[1]))

    [code] = re.findall(r"(?s)```python\n(.*?)```", README)
    exec(code.replace("...", "agent(prompt)"), {"agent": agent})
    exec(code, {})
    solved, idle = capsys.readouterr().out.splitlines()
    assert "'reward': 1.0" in solved
    assert solved.endswith("fully solved: True")
    assert idle.endswith("fully solved: False")


def test_each_run_of_an_export_gets_its_absolute_path(tmp_path):
    paths = re.findall(r"harbor run -p (.*pf-.*?) -a", "".join(BLOCKS))
    (tmp_path / "pf-dataset").mkdir()
    shown = {run_recipe(f"echo {path}", tmp_path / "clone", tmp_path).stdout for path in paths}
    assert shown == {f"{tmp_path / 'pf-dataset'}\n"}


def test_one_held_out_seed_gives_away_no_other(tmp_path):
    script = f"{line_with('randbelow')}\n{line_with('pf-held-out')}"
    assert run_recipe(script, tmp_path / "clone", Path(sys.executable).parent).returncode == 0
    seeds = [int(task.name.split("-")[-1]) for task in (tmp_path / "pf-held-out").iterdir()]
    assert len({seed // 100 for seed in seeds}) == 50


def test_the_trap_table_has_each_solutions_metric_causes_and_kinds():
    metrics = {"weights": "as_of_and_weights", "breaches": "breaches_exact"}
    table = {
        row["Solution"].strip("`"): (
            metrics[row["Loses"]],
            tuple(re.findall(r"`(\w+)`", row["Cause"])),
            {kind for kind in KINDS if row.get(kind.title())},
        )
        for row in table_under("Solution")
    }
    assert table == {name: (b.loses, b.causes, set(b.kinds)) for name, b in BLIND.items()}


def test_the_table_of_causes_has_each_in_order():
    assert [row["Cause"].strip("`") for row in table_under("Step")] == list(cause_names.Cause)
