"""`--max-drop` gates a candidate against its baseline, and no gate passes on missing evidence."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from pf_drift.cli import main

from example import write
from jobs import DIFF, NAME, trial, with_manifests
from outcomes import ALL, ERRORED, FOUR_OF_FIVE, HALF, LOST, OUTAGE, SOLVED, TIMEOUT, trials, twenty
from recipes import run_gate_recipe


def messy(agent, reward):
    return [trial(seed, reward, agent, task=f"{NAME}-messy-{seed}") for seed in range(20)]


def old(seeds):
    return trials("old", seeds)


def new(seeds, first_seed=1):
    return trials("new", seeds, first_seed)


def drops(after, before):
    """The reasons where there are no half marks, and so both measures drop alike."""
    measures = "fully solved share", "mean reward"
    return [f"new has a {measure} of {after} against {before} for old" for measure in measures]


# The two jobs, the verdict, and a piece of each reason that `--max-drop 0.1` gives.
CASES = {
    "an expired key": (
        old(twenty(SOLVED, 5, LOST)),
        new([(None, "AuthenticationError")] * 20),
        "interrupted",
        [*drops(0, 0.25), "every trial of new errored"],
    ),
    "a baseline that never ran": (
        old([ERRORED] * 20),
        new([LOST] * 20),
        "interrupted",
        [*drops(0, 1), "every trial of old errored"],
    ),
    "an outage in both": (
        old([OUTAGE] * 20),
        new([OUTAGE] * 20),
        "interrupted",
        [*drops(0, 1), "every trial of old", "every trial of new"],
    ),
    "one error": (old(ALL), new(twenty(ERRORED, 1)), "undecided", []),
    "an outage that Harbor does not recognise": (
        old(ALL),
        new(twenty((0, "NonZeroAgentExitCodeError"), 6)),
        "interrupted",
        drops(0.7, 1),
    ),
    "a bug in the agent": (
        old(ALL),
        new([(0, "KeyError")] * 20),
        "interrupted",
        [*drops(0, 1), "every trial of new"],
    ),
    "a fall from half marks": (
        old([HALF] * 50),
        new([LOST] * 50),
        "worse",
        ["mean reward of 0 against 0.5"],
    ),
    "a fall to half marks": (
        old(ALL),
        new(twenty(HALF, 3)),
        "undecided",
        ["fully solved share of 0.85 against 1"],
    ),
    "five of six lost": (
        old([SOLVED] * 6),
        new([SOLVED] + [LOST] * 5),
        "undecided",
        drops(0.166667, 1),
    ),
    "three seeds, lost": (
        old([SOLVED] * 50),
        new([LOST] * 3),
        "too_few_seeds",
        ["new lacks 47 of the 50 seeds that old ran", *drops(0, 1)],
    ),
    "ten seeds, solved": (
        old([SOLVED] * 50),
        new([SOLVED] * 10),
        "undecided",
        ["new lacks 40 of the 50 seeds that old ran"],
    ),
    "other seeds": (
        old(ALL),
        new(ALL, 21),
        "no_common_seeds",
        ["new lacks 20 of the 20 seeds", "old lacks 20 of the 20 seeds"],
    ),
    "no messy seed": (
        old(ALL) + messy("old", 1),
        new(ALL),
        "undecided",
        ["new has no trial of its own on the baseline's messy seeds"],
    ),
    "two baselines": (
        trials("a", twenty(LOST, 10)) + trials("b", ALL),
        new(twenty(LOST, 10)),
        "undecided",
        ["the first job has 2 baselines for clean seeds, and must have just one: a, b"],
    ),
    "two baselines, and no drop from either": (
        trials("a", ALL) + trials("b", twenty(LOST, 10)),
        new(ALL),
        "undecided",
        ["the first job has 2 baselines"],
    ),
    "one attempt against five": (
        old([FOUR_OF_FIVE] * 50),
        new([SOLVED] * 40 + [LOST] * 10),
        "undecided",
        [],
    ),
    "more seeds won, and a drop of just the limit": (
        old([FOUR_OF_FIVE] * 15 + [[SOLVED] * 5] * 5),
        new([[SOLVED] * 5] * 15 + [[LOST] * 5] * 5),
        "undecided",
        [],
    ),
    "a drop that floats put over the limit": (
        old(twenty(LOST, 4)),
        new(twenty(LOST, 6)),
        "undecided",
        [],
    ),
    "a baseline of three seeds": (
        old([SOLVED] * 3),
        new([SOLVED] * 3 + [LOST] * 47),
        "too_few_seeds",
        ["old lacks 47 of the 50 seeds that new ran"],
    ),
    "a baseline with no messy seed": (
        old(ALL),
        new(ALL) + messy("new", 0) + messy("newer", 0),
        "undecided",
        ["new has messy seeds, and the baseline has none; run both jobs on one export"],
    ),
    "a baseline whose provider hung": (
        old([SOLVED] * 28 + [TIMEOUT] * 12 + [LOST] * 10),
        new([SOLVED] * 28 + [LOST] * 22),
        "interrupted",
        drops(0.56, 0.8),
    ),
    "timeouts alone": (
        old([TIMEOUT] * 20),
        new([TIMEOUT] * 20),
        "interrupted",
        [*drops(0, 1), "every trial of old errored, or scored 0 with an", "every trial of new"],
    ),
    "more attempts": (old(ALL), new([[SOLVED] * 3] * 20), "undecided", []),
    "two candidates": (old(ALL), trials("a", ALL) + new([LOST] * 20), "worse", drops(0, 1)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_and_the_gate(job, report, case):
    baseline, candidate, verdict, reasons = CASES[case]
    jobs = job("old", baseline), job("new", candidate)
    status, out, err = report(*jobs, "--max-drop", "0.1", "--json")
    assert (status, json.loads(out)["comparisons"][-1]["verdict"]) == (bool(reasons), verdict)
    assert all(reason in line for reason, line in zip(reasons, err.splitlines(), strict=True)), err


def test_a_reason_counts_the_interrupted_trials_in_the_log_and_in_markdown(job, report):
    candidate = trials("<b>@x", [OUTAGE, ERRORED, HALF, SOLVED, ERRORED])
    jobs = job("old", old([OUTAGE, LOST, SOLVED, SOLVED])), job("new", candidate)
    status, out, err = report(*jobs, "--max-drop", "0.4", "--markdown")
    reason = (
        "`<b>@x` has a fully solved share of 0.25 against 0.75 for `old`, on the 4 seeds that both "
        "ran: a drop of more than 0.4; interrupted trials (1 `BadGatewayError`, 1 `ApiError` for "
        "`<b>@x`; 1 `BadGatewayError` for `old`) count as 0 for `<b>@x` and as 1 for `old`"
    )
    hint = "; `--blame-agent NAME` is for an exception that you know to be the agent's own"
    lacks = "FAILED: old lacks 1 of the 5 seeds that <b>@x ran"
    assert (status, err) == (1, f"{lacks}\nFAILED: {reason.replace('`', '')}{hint}\n")
    assert out.endswith(f"\n\n**FAILED:** {reason}{hint}\n")


def test_reports_that_were_not_downloaded_do_not_lower_the_bar(jobs, report):
    first, second = jobs(*[[LOST] * 6 + [SOLVED] * 2] * 2)
    assert report(first, second, "--max-drop", "0.1")[0] == 0
    status, _, err = report(with_manifests(first, range(6)), second, "--max-drop", "0.1")
    assert (status, err.count("of 0.25 against 1 for old")) == (1, 2)


OTHER_TASK = "the task differs between new and old on 1 seed; run both jobs on one export"
LOCK = '{"task": {"digest": "a"}}'


@pytest.mark.parametrize(
    ("keys", "lock", "reason"),
    [
        ({}, LOCK.replace('"a"', '"b"'), OTHER_TASK),
        ({"task_checksum": "b"}, "{}", OTHER_TASK),
        ({"task_checksum": "b"}, LOCK[:9], "a damaged lock hides whether new and old ran the same"),
        ({"task_checksum": "b"}, LOCK, None),
        ({}, LOCK[:9], None),
        (
            {"config": {"verifier": {"import_path": "mine:Lenient"}, "timeout_multiplier": 2}},
            LOCK,
            "the grading differs between new and old in verifier.import_path\n",
        ),
        ({"config": {"override_error_policy": {"a": 1}}}, LOCK, "in override_error_policy"),
        ({"config": {"extra_instructions": ["Think."]}}, LOCK, None),
        ({"config": {"timeout_multiplier": 2, "agent": {"override_timeout_sec": 9}}}, LOCK, None),
    ],
)
def test_equal_scores_pass_only_on_one_task_with_one_grading(job, report, keys, lock, reason):
    first = job("old", [trial(1, 1, "old", task_checksum="a")], locks=[json.loads(LOCK)])
    second = job("new", [trial(1, 1, "new", task_checksum="a") | keys])
    status, _, err = report(first, write(second, {"t00000__a/lock.json": lock}), "--max-drop=0.1")
    assert (status, err.count("\n")) == ((1, 1) if reason else (0, 0))
    assert (reason or "") in err


def test_each_later_job_is_gated_and_a_limit_of_0_is_a_gate(job, report):
    jobs = job("old", old(ALL)), job("same", trials("b", ALL)), job("new", new(twenty(LOST, 1)))
    assert [report(*jobs[:count], "--max-drop", "0")[0] for count in (2, 3)] == [0, 1]


def test_all_three_gates_may_be_given(job, report):
    flags = "--fail-under", "0.6", "--require-solved", "0.6", "--max-drop", "0.6"
    status, _, err = report(job("old", old(ALL)), job("new", new([HALF] * 20)), *flags)
    assert status == 1
    assert err.endswith("that both ran: a drop of more than 0.6\n")
    assert [line.split(" has a ")[1][:31] for line in err.splitlines()] == [
        "mean reward of 0.5, under 0.6, ",
        "fully solved share of 0, under ",
        "fully solved share of 0 against",
    ]


def test_a_first_job_with_no_row_is_no_baseline(job, report):
    jobs = job("empty", []), job("old", old(ALL)), job("new", new(ALL))
    status, _, err = report(*jobs, "--max-drop", "1")
    assert (status, err.count("\n")) == (1, 1)
    assert f"{jobs[0]} has no trial of this task" in err


@pytest.mark.parametrize("gate", ["--fail-under=0.9", "--require-solved=0.9", "--max-drop=0.1"])
@pytest.mark.parametrize("others", [[], [trial(1, 1, task="lab/another-task")]])
def test_every_gate_fails_a_later_job_with_no_row(job, report, gate, others):
    jobs = job("old", old(ALL)), job("new", others)
    status, _, err = report(*jobs, gate)
    assert (status, err.count("\n")) == (1, 1)
    assert f"{jobs[1]} has no trial of this task" in err


def test_a_drop_that_is_no_fraction_gets_a_small_example(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["report", "old", "new", "--max-drop", "10%"])
    assert "'10%' is not a drop from 0 to 1, such as 0.1\n" in capsys.readouterr().err


def test_a_copy_of_the_baseline_is_no_candidate(job, report, tmp_path):
    first = job("old", old(ALL))
    status, _, err = report(first, shutil.copytree(first, tmp_path / "copy"), "--max-drop", "1")
    assert status == 1
    assert "copy has no trial of this task, or only copies of an earlier job's" in err


@pytest.mark.parametrize("times", [1, 2])
def test_one_job_is_a_usage_error(job, report, times):
    status, out, err = report(*[job("old", old(ALL))] * times, "--max-drop", "0")
    assert (status, out) == (2, "")
    assert "--max-drop needs two different jobs" in err


def test_try_has_no_baseline_and_so_no_such_gate(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["try", "--max-drop", "0.1", "--", "true"])
    assert "unrecognized arguments: --max-drop" in capsys.readouterr().err


@pytest.mark.parametrize("gate", ["--fail-under=0", "--require-solved=0", "--max-drop=1"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("seeds", "unfinished", "files", "reason"),
    [
        ([ERRORED], 0, {}, "every trial of `new` errored"),
        ([[TIMEOUT, OUTAGE, (None, None)]], 0, {}, "or scored 0 with an exception"),
        ([SOLVED], 1, {}, "unfinished trials: 1"),
        ([SOLVED], 0, DIFF, "new` is partial"),
    ],
)
def test_every_gate_fails_on_missing_evidence_and_markdown_says_so_once(
    job, report, gate, place, seeds, unfinished, files, reason
):
    jobs = [job("old", old([SOLVED]))]
    jobs.insert(place, write(job("new", new(seeds), unfinished), files))
    status, out, _ = report(*jobs, gate, "--markdown")
    assert (status, out.count(reason), out.count("**FAILED:**")) == (1, 1, 1)
    assert reason in out.splitlines()[-1]
    assert report(*jobs)[0] == 0


@pytest.mark.parametrize("gate", ["--fail-under=0", "--require-solved=0", "--max-drop=1"])
def test_half_marks_with_an_exception_are_evidence(jobs, report, gate):
    assert report(*jobs([SOLVED], [(0.5, "AgentTimeoutError")]), gate)[0] == 0


@pytest.mark.parametrize("gate", ["--fail-under=0", "--require-solved=0", "--max-drop=1"])
def test_every_gate_names_each_unfinished_job_once_and_says_to_resume_it(job, report, gate):
    jobs = job("old", old(ALL), 1), job("new", trials("a", ALL) + trials("b", ALL), 6)
    assert report(*jobs, gate)[2].splitlines() == [
        f"FAILED: unfinished trials: {count} in {folder}; resume it, or its source if it is a "
        'regrade, as "Fill in a job" in the manual describes'
        for count, folder in zip((1, 6), jobs, strict=True)
    ]


@pytest.mark.parametrize(("lost", "status"), [(2, 0), (3, 1)])
def test_the_manuals_gate(job, tmp_path, lost, status):
    job("jobs/baseline", old(ALL))
    job("jobs/candidate", new(twenty(LOST, lost)))
    assert run_gate_recipe(tmp_path, Path(sys.executable).parent).returncode == status
