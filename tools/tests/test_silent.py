"""A silent trial has no report, exception or output tokens, and may hide a swallowed outage."""

import json

import pytest
from pf_drift.cli import main

from example import write
from jobs import summary_of, trial, with_cause, with_manifests
from outcomes import ALL, LOST, TIMEOUT, trials, twenty

SILENT = "no_reply_recorded"
BLAME = "--blame-agent", SILENT
WITH_MODEL = {"name": "nop", "model_info": {"provider": "a", "name": "b"}}


def tokens(read, written):
    return {"agent_result": {"n_input_tokens": read, "n_output_tokens": written}}


@pytest.fixture
def losing(job):
    """A job of 20 seeds, whose first few score 0. By default they are silent."""

    def losing(name, count, cause="no_report", **keys):
        results = [trial(seed, int(seed > count), name, **keys) for seed in range(1, 21)]
        return with_cause(job(name, results), range(count), cause)

    return losing


@pytest.fixture
def verdict(report):
    return lambda *args: json.loads(report(*args, "--json")[1])["comparisons"][0]["verdict"]


@pytest.mark.parametrize("keys", [{}, tokens(None, None), tokens(0, 0), tokens(9000, 0)])
def test_silent_trials_name_no_winner_unless_they_are_blamed(losing, verdict, keys):
    both = losing("old", 8, **keys), losing("new", 0)
    assert [verdict(*both), verdict(*both[::-1])] == ["interrupted", "interrupted"]
    assert [verdict(*both, *BLAME), verdict(*both[::-1], *BLAME)] == ["better", "worse"]


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        ("new", tokens(None, 300), "worse"),
        ("new", {"cause": "valuation"}, "worse"),
        ("nop", {}, "worse"),
        ("nop", {"agent_info": WITH_MODEL}, "worse"),
        ("nop", {"config": {"name": "nop"}}, "worse"),
        ("nop", {"config": {"import_path": "harbor.agents.nop:NopAgent"}}, "worse"),
        ("nop", {"config": {"name": "mine:Subclass"}}, "interrupted"),
        ("nop", {"config": {"import_path": "mine:Subclass"}}, "interrupted"),
    ],
)
def test_a_reply_a_report_or_harbors_own_nop_still_loses(losing, verdict, name, keys, expected):
    assert verdict(losing("old", 0), losing(name, 8, **keys)) == expected


def test_a_silent_trial_stays_scored(losing):
    [row] = summary_of(losing("j", 8))["agents"]
    assert (row["scored"], row["mean_reward"]["value"], row["exceptions"]) == (20, 0.6, {SILENT: 8})
    assert [entry["exception"] for entry in row["to_open"]] == [SILENT] * 8


def test_any_other_exception_comes_first_and_an_errored_trial_gets_none(job):
    folder = job("j", [*trials("a", [TIMEOUT, LOST]), trial(3, 0, reward_valid=False)])
    [row] = summary_of(with_manifests(with_cause(folder, range(3), "no_report"), [1]))["agents"]
    assert [t["exception"] for t in row["trials"]] == [TIMEOUT[1], "report_not_collected", None]


@pytest.mark.parametrize("gate", ["--fail-under=0", "--require-solved=0", "--max-drop=0.1"])
@pytest.mark.parametrize("flags", [(), BLAME])
def test_every_gate_fails_jobs_that_are_all_silent(losing, report, gate, flags):
    status, _, err = report(losing("old", 20), losing("new", 20), gate, *flags)
    assert status == 1
    assert "FAILED: every trial of old errored, or scored 0 with an exception\n" in err


@pytest.mark.parametrize("flags", [(), BLAME])
def test_a_baselines_silent_trials_do_not_lower_the_bar(losing, report, flags):
    both = losing("old", 6), losing("new", 6, "valuation")
    status, _, err = report(*both, "--max-drop=0.1", *flags)
    assert (status, err.count("of 0.7 against 1 for old")) == (1, 2)
    assert f"(none for new; 6 {SILENT} for old)" in err


@pytest.mark.parametrize("flags", [(), (*BLAME, "--blame-agent", TIMEOUT[1])])
def test_silent_trials_do_not_offset_a_baselines_timeouts(job, losing, report, flags):
    both = job("old", trials("old", twenty(TIMEOUT, 6))), losing("new", 6)
    status, _, err = report(*both, "--max-drop=0.1", *flags)
    assert (status, err.count("of 0.7 against 1 for old")) == (1, 2)


def test_equally_many_pass_only_if_they_are_blamed(losing, report):
    both = losing("old", 4), losing("new", 4)
    assert [report(*both, "--max-drop=0.1", *flags)[0] for flags in ((), BLAME)] == [1, 0]


def test_the_oracle_passes_against_nop(job, losing, report):
    assert report(losing("nop", 20), job("new", trials("oracle", ALL)), "--max-drop=0.1")[0] == 0


@pytest.mark.parametrize(
    ("files", "first_line"),
    [
        (
            {},
            "note: the trial left no report and recorded no output tokens, which `pf-drift report` "
            f"calls {SILENT}, and Harbor scored it 0",
        ),
        ({"verifier/reward-details.json": "[]"}, "reward: 0.0"),
    ],
    ids=["silent", "a damaged verifier's file"],
)
def test_grade_says_only_what_was_seen(losing, capsys, files, first_line):
    folder = write(losing("j", 1) / "t00000__a", files | {"artifacts/app/output/drift.json": ""})
    assert main(["grade", str(folder)]) == 0
    assert capsys.readouterr().out.splitlines()[0] == first_line
