"""The README and the manual say what the code does."""

import json
import re
import sys
from pathlib import Path

import pytest
from pf_drift.jobs.phrases import AS_THE_MANUAL_SAYS
from pf_drift.proof.blind import BLIND
from pf_drift.task import TASK, cause_names
from pf_drift.task.generate import KINDS
from pf_drift.task.grading import METRICS
from pf_drift.task.solve import solve

from example import write
from jobs import NAME, trial
from recipes import BLOCKS, assert_output_is_real, line_with, run_recipe

README = (TASK / "README.md").read_text()
MANUAL = {path.name: path.read_text() for path in TASK.glob("docs/*.md")}


def table_under(header):
    """The design review's table whose first column has this header, as a dict for each row."""
    [text] = re.findall(rf"(?m)^\| {header} \|.*\n(?:\|.*\n)+", MANUAL["design-review.md"])
    names, _, *rows = ([cell.strip() for cell in line.split("|")] for line in text.splitlines())
    return [dict(zip(names, row, strict=True)) for row in rows]


@pytest.mark.parametrize("name", ["show", "try"])
def test_the_readmes_output_is_real(name):
    assert_output_is_real("README.md", name, TASK, Path(sys.executable).parent)


def test_the_manuals_comparison_is_what_report_prints(tmp_path):
    """On made-up jobs. The Harbor trials in .ci/ check it on real ones."""
    timed = dict.fromkeys(["started_at", "finished_at"], "2026-01-01T00:00:00Z")
    details = json.dumps({metric: {"causes": ["no_report"]} for metric in METRICS})
    for agent, reward in ("nop", 0.0), ("oracle", 1.0):
        folder = write(tmp_path / "jobs" / agent, {"result.json": '{"n_total_trials": 6}'})
        for seed in range(101, 107):
            result = trial(seed, reward, agent, f"{NAME}-messy-{seed}", agent_execution=timed)
            files = {"result.json": json.dumps(result), "verifier/reward-details.json": details}
            write(folder / f"pf-drift-messy-{seed}__a", files)
    assert_output_is_real(
        "docs/report.md", "report", tmp_path / "clone", Path(sys.executable).parent
    )


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "name", ["README.md", "CHANGELOG.md", *map("docs/{}".format, sorted(MANUAL))]
)
def test_every_link_and_anchor_resolves(name):
    page = TASK / name
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert links
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_part_that_report_names_is_in_the_manual():
    heading = AS_THE_MANUAL_SAYS.split('"')[1]
    assert f"\n### {heading}\n" in MANUAL["run-your-agent.md"]


def test_markdown_names_no_seed(job, report):
    seeds = 424242001, 424242002
    first = job("old", [trial(seed, 1) for seed in seeds], unfinished=1)
    second = job("new", [trial(seeds[0], 0), trial(seeds[0], None)])
    assert "424242" in report(first, second)[1]
    assert "424242" not in "".join(report(first, second, "--markdown", "--max-drop=0")[1:])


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
