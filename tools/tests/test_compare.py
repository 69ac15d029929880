"""`pf-drift report` on several jobs: its comparisons, forms and gate."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from pf_drift.cli import main
from pf_drift.jobs.phrases import RESUME
from pf_drift.jobs.stats import sign_test

import outcomes
from example import write
from jobs import NAME, summary_of, trial


def test_rows_pool_nothing_different(job):
    first = [trial(1, 1), trial(2, 1, task=NAME), trial(3, 1, agent="b")]
    first += [trial(4, 1, task="lab/pf-analyze-weights-drift-messy-4")]
    first += [trial(5, 1, kwargs={"x": 1, "y": 2}), trial(6, 1, kwargs={"y": 2, "x": 1})]
    rows = summary_of(job("z", first), job("y", [trial(7, 1)]))["agents"]
    assert [
        (r["job"][-1], r["agent"], r["settings"], r["kind"], [t["seed"] for t in r["trials"]])
        for r in rows
    ] == [
        ("z", "a", {}, "clean", [1, 1]),
        ("z", "a", {}, "messy", [4]),
        ("z", "a", {"x": 1, "y": 2}, "clean", [5, 6]),
        ("z", "b", {}, "clean", [3]),
        ("y", "a", {}, "clean", [7]),
    ]


def test_other_tasks_are_skipped_and_a_trial_counts_once(job, tmp_path):
    foreign = {"id": "f", "task_name": f"{NAME}-2-hard", "verifier_result": {"rewards": {"x": 7}}}
    first = job("first", [trial(1, 1), foreign])
    summary = summary_of(first, first, shutil.copytree(first, tmp_path / "copy"))
    assert [row["scored"] for row in summary["agents"]] == [1]
    assert (summary["other_tasks"], summary["unfinished"], summary["job"]) == (1, 0, str(first))


def test_more_attempts_do_not_narrow_an_interval(job):
    trials = [trial(seed, float(seed < 5)) for seed in range(10)]
    trials += [trial(0, 1) for _ in range(30)]
    [row] = summary_of(job("j", trials))["agents"]
    expected = {"value": 0.5, "low": 0.2366, "high": 0.7634}
    assert (row["seeds"], row["scored"]) == (10, 40)
    assert row["mean_reward"] == row["solved"] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("better", "worse", "p"),
    [(0, 0, 1), (3, 3, 1), (5, 0, 0.0625), (1, 9, 0.021484), (15, 5, 0.041389), (60, 40, 0.056888)],
)
def test_the_sign_test(better, worse, p):
    assert sign_test(better, worse) == pytest.approx(p, abs=5e-7)


def test_rows_are_compared_with_the_first_of_their_kind_on_shared_seeds(job):
    messy = trial(1, 1, task=f"{NAME}-messy-1")
    old = [trial(seed, reward) for seed, reward in enumerate([0, 0, 0.5, 1, 1, None, 0])]
    new = [trial(seed, reward) for seed, reward in enumerate([1, 0.5, 1, 1, 0.5, 1])]
    new += [trial(0, 0), messy]  # so seed 0 is half better, which rounds down
    [comparison] = summary_of(job("old", old), job("new", new))["comparisons"]
    assert comparison == {
        **{"baseline": 0, "other": 1, "seeds": 5, "mean_difference": 0.2},
        **{"better": 2, "worse": 1, "same": 2, "p": 1, "tasks_differ": 0},
        "solved": {"mean_difference": 0.1, "better": 1, "worse": 1, "same": 3, "p": 1},
        "errored_as_0": {
            **{"seeds": 6, "mean_difference": 1 / 3},
            **{"better": 3, "worse": 1, "same": 2, "p": 0.625},
            "solved": {"mean_difference": 0.25, "better": 2, "worse": 1, "same": 3, "p": 1},
        },
        "conditions_differ": [],
        "conditions_unknown": False,
        "regraded": False,
        "tasks_unknown": 0,
        "verdict": "undecided",
        "grounds": {
            "measure": None,
            "rows_compared": 1,
            "unfinished_jobs": [],
            "partial_jobs": [],
            "as_they_stand": None,
            "weak_leads": [],
        },
    }


def test_markdown_counts_the_exceptions_of_errored_trials_apart(job, report):
    ended = [(None, "AuthenticationError")] * 3 + [(None, None), (0, "Down")]
    header, _, row, *_ = report(job("j", outcomes.trials("a", ended)), "--markdown")[1].splitlines()
    cells = dict(zip(header.split(" | "), row.split(" | "), strict=True))
    assert cells["exceptions in scored trials"] == "`Down 1`"
    assert cells["exceptions in errored trials"] == "`AuthenticationError 3`"


@pytest.mark.parametrize(("lost", "rest"), [(5, []), (6, ["1"]), (20, ["15"])])
def test_the_text_lists_five_trials_to_open_for_each_row(job, report, lost, rest):
    folder = job("j", [trial(seed, int(seed == 0), a) for a in "ab" for seed in range(lost + 1)])
    text = report(folder)[1]
    assert re.findall(r"(?m)^  open .* seed (\d+)$", text) == [*"12345"] * 2
    assert re.findall(r"seed 5\n  and (.*) more\n", text) == rest * 2
    assert [len(row["to_open"]) for row in summary_of(folder)["agents"]] == [lost] * 2


@pytest.mark.parametrize(
    ("most", "one", "shown"), [(1, 0, "0.999"), (0, 1, "0.001"), (1, 1, "1.000")]
)
def test_rounding_hides_no_failure_and_no_success(job, report, most, one, shown):
    folder = job("j", [trial(seed, most if seed else one) for seed in range(2501)])
    assert re.findall(r"(\S+)  \(95%", report(folder)[1]) == [shown] * 4
    assert re.findall(r"\| (\S+) \(\S+ to", report(folder, "--markdown")[1]) == [shown] * 4


def test_trials_of_a_kind_that_this_copy_lacks_count_at_the_gate(job, report):
    unknown = [trial(seed, 0, task=f"{NAME}-very-odd-{seed}") for seed in range(9)]
    status, _, err = report(job("j", [trial(1, 1), *unknown]), "--require-solved", "0.9")
    assert status == 1
    assert err.startswith("FAILED: a (very-odd) has a fully solved share of 0,")


def test_names_stay_text(job, report):
    folder = job("j", [trial(1, 0.5, agent="<b>@x|`y`\n\x1b[2J\ud800"), trial(1, 1)])
    assert r"<b>@x|`y`\n\x1b[2J\ud800: 1 scored" in report(folder)[1]
    lines = report(folder, "--markdown")[1].splitlines()
    name = r"`` <b>@x\|`y`\n\x1b[2J\ud800 ``"
    assert lines[2].startswith(f"| {name} | 1 | 1 | 0 | 0.500 (0.055 to 0.945) |")
    assert lines[9] == f"| `a` | {name} | reward | 1 | +0.500 | 1 | 0 | 0 | 1 |"


@pytest.mark.parametrize(
    ("rewards", "unfinished", "least", "why"),
    [
        ([1] * 9 + [0], 0, "0.9", ""),
        ([1] * 9 + [0], 0, "0.901", "a has a mean reward of 0.9, under 0.901"),
        ([1, None, None], 0, "0.5", "0.333333, under 0.5, with 2 errored counted as 0"),
        ([1], 1, "0", "unfinished trials: 1"),
        ([None], 0, "0", "every trial of a errored"),
        ([], 0, "0", "j has no trial of this task"),
    ],
)
def test_the_gate(job, report, rewards, unfinished, least, why):
    folder = job("j", [trial(*pair) for pair in enumerate(rewards)], unfinished)
    status, out, err = report(folder, "--fail-under", least, "--json")
    assert status == int(bool(why))
    assert bool(err) == bool(why)
    assert why in err
    assert json.loads(out)["unfinished"] == unfinished


def test_markdown_shows_each_failed_gate_and_its_names_stay_text(job, report):
    rewards = 1, 1, None
    folder = job("j", [trial(*pair, agent="<b>@x|y") for pair in enumerate(rewards)], unfinished=1)
    status, out, err = report(folder, "--markdown", "--require-solved", "0.9")
    reason = "has a fully solved share of 0.666667, under 0.9, with 1 errored counted as 0"
    unfinished = "unfinished trials: 1 in {}; " + RESUME
    assert (status, err) == (1, f"FAILED: <b>@x|y {reason}\nFAILED: {unfinished.format(folder)}\n")
    unfinished = unfinished.format(f"`{folder}`")
    assert out.endswith(f"\n\n**FAILED:** `<b>@x|y` {reason}\n\n**FAILED:** {unfinished}\n")


@pytest.mark.parametrize("least", ["nan", "90", "90%", "-1", "0,9"])
def test_a_gate_that_is_no_reward_is_refused(least, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["report", ".", f"--fail-under={least}"])
    assert "is not a reward from 0 to 1" in capsys.readouterr().err


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_a_comparison_across_versions_of_the_task_has_a_note(job, report, form):
    def run(name, checksums):
        return job(name, [trial(n, 1, task_checksum=c) for n, c in enumerate(checksums)])

    old, new, same = run("old", "abcd"), run("new", ["a", "x", "y", None]), run("same", "ab")
    summary = summary_of(old, new, same)
    assert [comparison["tasks_differ"] for comparison in summary["comparisons"]] == [2, 0]
    assert summary["agents"][1]["trials"][1]["task_checksum"] == "x"
    assert "the task differs on 2 of 4 seeds" in report(old, new, *form)[1]
    assert "differs" not in report(old, same, *form)[1]


@pytest.mark.parametrize("left", [[], ["t00002__b"]])
def test_a_cut_off_trial_is_finished_once_a_resumed_job_has_run_it_again(job, report, left):
    folder = job("j", [trial(0, 1), trial(1, 1)], unfinished=len(left))
    write(folder, {f"{name}/result.json": '{"id' for name in ["t00001__b", *left]})
    assert summary_of(folder)["unfinished_trials"] == [str(folder / name) for name in left]
    assert report(folder, "--fail-under", "1")[0] == len(left)


def test_a_copy_of_a_trial_does_not_finish_another(job):
    folder = write(job("j", [trial(0, 1)], unfinished=1), {"cut/result.json": ""})
    shutil.copytree(folder / "t00000__a", folder / "copy")
    assert summary_of(folder)["unfinished"] == 1


def test_a_job_from_before_reward_valid_is_scored_by_its_rewards(job):
    trials = [trial(1, 1), trial(2, 0), trial(3, None), trial(4, 1, verifier_result={})]
    for result in trials:
        del result["reward_valid"]
    [row] = summary_of(job("j", trials))["agents"]
    assert (row["scored"], row["errored"], row["mean_reward"]["value"]) == (2, 2, 0.5)


def test_each_trial_to_open_has_its_seed_although_its_name_does_not(job, report):
    text = report(job("j", [trial(4711, 0.5), trial(815, None)]))[1]
    assert "t00000__a  (reward 0.5, other)  seed 4711\n" in text
    assert "t00001__a  (errored)  seed 815\n" in text


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_a_name_that_the_terminal_lacks_is_spelled_out(job, form):
    command = [sys.executable, "-m", "pf_drift", "report", job("j", [trial(1, 1, "通义")]), *form]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u901a\u4e49" in out


@pytest.mark.parametrize("rows", [2, 10_000])
def test_10000_trials_take_seconds(job, report, rows):
    folder = job("j", [trial(n, n % 3 / 2, kwargs={"n": n % rows}) for n in range(10_000)])
    start = time.process_time()
    assert f"a (n=1): {10_000 // rows} scored" in report(folder)[1]
    assert time.process_time() - start < 20


def test_half_marks_put_the_two_measures_in_opposite_order(job, report):
    few = job("few", [trial(seed, float(seed < 4)) for seed in range(20)])
    halves = job("halves", [trial(seed, 0.5) for seed in range(20)])
    assert (
        "  reward: mean difference +0.300; 20 seeds: 16 better, 4 worse, 0 the same; p = 0.0118\n"
        "  fully solved: mean difference -0.200; 20 seeds: 0 better, 4 worse, 16 the same; "
        "p = 0.125\n"
    ) in report(few, halves)[1]
    markdown = report(few, halves, "--markdown")[1]
    assert "| fully solved | 20 | -0.200 | 0 | 4 | 16 | 0.125 |" in markdown


@pytest.mark.parametrize(
    ("rewards", "unfinished", "flags", "reasons"),
    [
        ([1] * 9 + [0.5], 0, [], []),
        ([1] * 8 + [0.5] * 2, 0, ["--fail-under", "0.9"], ["fully solved share of 0.8, under 0.9"]),
        ([1, None], 0, [], ["share of 0.5, under 0.9, with 1 errored counted as 0"]),
        ([1], 1, [], ["unfinished trials: 1"]),
        ([0.5], 1, ["--fail-under", "1"], ["mean reward of 0.5", "share of 0,", "unfinished"]),
    ],
)
def test_the_gate_on_fully_solved(job, report, rewards, unfinished, flags, reasons):
    folder = job("j", [trial(*pair) for pair in enumerate(rewards)], unfinished)
    status, _, err = report(folder, "--require-solved", "0.9", *flags)
    assert status == bool(reasons)
    assert all(reason in line for reason, line in zip(reasons, err.splitlines(), strict=True))


HOUSEKEEPING = {
    **{"task": {"path": "b"}, "trial_name": "b", "trials_dir": "b", "job_id": "b"},
    "environment": {"force_build": True, "delete": True, "suppress_override_warnings": True},
    "verifier": {"include_logs": ["*"], "exclude_logs": ["*"]},
}


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        ({"timeout_multiplier": 1.0}, {"timeout_multiplier": 2.0}, ["timeout_multiplier"]),
        ({}, {"extra_instructions": ["hush"], "later": 0}, ["extra_instructions", "later"]),
        ({}, {"environment": {"override_cpus": 8}}, ["environment.override_cpus"]),
        ({"verifier": {"env": {"A": "hush"}}}, {"verifier": {"env": {"A": ""}}}, ["verifier.env"]),
        ({}, {"source_trial": {"path": "hush"}}, []),
        ({"source_trial": {"path": "a"}}, {"source_trial": {"path": "b"}}, []),
        ({}, {"a": None, "b": False, "c": "", "d": [], "verifier": {"env": {}}}, []),
        ({"a": {"x": 1, "y": 2}, "b": 2}, {"a": {"y": 2, "x": 1}, "b": 2.0}, []),
        ({}, HOUSEKEEPING, []),
        ({"extra_instructions": ["hush"]}, {}, ["extra_instructions"]),
        ({}, {"agent": {"override_timeout_sec": 30}}, ["agent.override_timeout_sec"]),
        ({"agent": {"max_timeout_sec": 30}}, {"agent": None}, ["agent.max_timeout_sec"]),
        ({}, {"agent": {"extra_allowed_hosts": ["a.test"]}}, ["agent.extra_allowed_hosts"]),
        ({}, {"agent": {"name": "b", "skills": ["tax"], "override_timeout_sec": None}}, []),
    ],
)
def test_a_comparison_names_the_conditions_that_differ(job, report, old, new, fields):
    jobs = job("old", [trial(1, 1) | {"config": old}]), job("new", [trial(1, 1) | {"config": new}])
    data, text, markdown = (report(*jobs, *form)[1] for form in (["--json"], [], ["--markdown"]))
    assert json.loads(data)["comparisons"][0]["conditions_differ"] == fields
    note = f"the conditions differ in {', '.join(fields)}"
    assert (note in text) == bool(fields)
    assert (note in markdown.replace("`", "")) == bool(fields)
    assert "hush" not in data + text + markdown


def test_a_condition_of_only_some_of_a_rows_trials_is_named(job):
    new = job("new", [trial(1, 1), trial(2, 1) | {"config": {"timeout_multiplier": 2}}])
    [comparison] = summary_of(job("old", [trial(1, 1)]), new)["comparisons"]
    assert comparison["conditions_differ"] == ["timeout_multiplier"]


@pytest.mark.parametrize("regraded", [[], ["old"], ["new"], ["old", "new"], ["third"]])
def test_a_regrade_with_no_source_in_either_row_says_that_its_first_conditions_are_lost(
    job, report, regraded
):
    def run(name):
        source = {"path": "first"} if name in regraded else None
        return job(name, [trial(1, 1), trial(2, 1) | {"config": {"source_trial": source}}])

    old, new, third = map(run, ["old", "new", "third"])
    is_told = "old" in regraded or "new" in regraded
    comparison = summary_of(old, new, third)["comparisons"][0]
    assert comparison["regraded"] is comparison["conditions_unknown"] is is_told
    note = "regraded, and the conditions of their first run are not recorded"
    assert [note in report(old, new, *form)[1] for form in ([], ["--markdown"])] == [is_told] * 2


@pytest.mark.parametrize(("action", "is_regraded"), [("diff", False), ("regrade", True)])
def test_a_job_from_a_diff_keeps_its_conditions_and_is_not_regraded(job, action, is_regraded):
    config = {"source_trial": {"action": "regrade", "path": "old"}, "timeout_multiplier": 2}
    new = job("new", [trial(1, 1) | {"config": config}])
    write(new, {"config.json": json.dumps({"source_jobs": [{"action": action}]})})
    [comparison] = summary_of(job("old", [trial(1, 1)]), new)["comparisons"]
    assert comparison["regraded"] is comparison["conditions_unknown"] is is_regraded
    assert comparison["conditions_differ"] == ([] if is_regraded else ["timeout_multiplier"])
