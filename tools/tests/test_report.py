"""`pf-drift report`, on a job that Harbor 0.26.0 wrote.

`job/` keeps three of that job's five trials, cut down to the keys that hold no local paths.
"""

import json
import shutil
from pathlib import Path

import pytest
from pf_drift.cli import main
from pf_drift.jobs.stats import estimate

from example import write
from jobs import summary_of

CAREFUL, BLIND, ERRORED = "main__hg8xzaw", "main__whuHhoB", "main__TdtSRKy"


@pytest.fixture
def job(tmp_path):
    return shutil.copytree(Path(__file__).with_name("job"), tmp_path / "jobs/first")


def change(trial, **keys):
    result = json.loads((trial / "result.json").read_text())
    write(trial, {"result.json": json.dumps(result | keys)})


def as_one_agent(job):
    for trial in job.glob("main__*"):
        change(trial, agent_info={"name": "oracle", "model_info": None})
    [group] = summary_of(job)["agents"]
    return group


def test_each_model_is_summed_up_apart(job, capsys):
    assert main(["report", str(job), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [(g["agent"], g["model"], g["scored"], g["errored"]) for g in summary["agents"]] == [
        ("terminus-2", "openai/blind", 1, 0),
        ("terminus-2", "openai/careful", 1, 0),
        ("terminus-2", "openai/unreachable", 0, 1),
    ]
    assert summary["agents"][2]["mean_reward"] is None
    assert summary["unfinished"] == 2


def test_the_text_gives_rates_causes_and_trials_to_open(job, capsys):
    assert main(["report", str(job)]) == 0
    text = capsys.readouterr().out
    assert "breaches_exact     0.000  (95%: 0.000 to 0.793)\n  causes: band_rule 1\n" in text
    assert f"open {job / BLIND}  (reward 0.5, band_rule)  seed 1\n" in text
    assert f"open {job / ERRORED}  (errored, AuthenticationError)" in text
    assert CAREFUL not in text


def test_an_invalid_reward_is_left_out_of_every_rate(job):
    zeros = dict.fromkeys(["reward", "as_of_and_weights", "breaches_exact"], 0.0)
    change(job / ERRORED, verifier_result={"rewards": zeros})
    group = as_one_agent(job)
    rates = [group[key]["value"] for key in ("mean_reward", "solved", *list(zeros)[1:])]
    assert (rates, group["scored"], group["errored"]) == ([0.75, 0.5, 1, 0.5], 2, 1)


def test_a_timeout_with_a_valid_reward_is_scored(job):
    change(job / BLIND, exception_info={"exception_type": "AgentTimeoutError"})
    assert as_one_agent(job)["scored"] == 2


def test_a_cause_counts_once_in_a_trial_and_is_other_when_unknown(job):
    zeros = dict.fromkeys(["reward", "as_of_and_weights", "breaches_exact"], 0.0)
    change(job / CAREFUL, verifier_result={"rewards": zeros})
    details = {metric: {"causes": ["cash"]} for metric in list(zeros)[1:]}
    write(job / CAREFUL, {"verifier/reward-details.json": json.dumps(details)})
    write(job / BLIND, {"verifier/reward-details.json": None})
    assert as_one_agent(job)["causes"] == {"cash": 1, "other": 1}


@pytest.mark.parametrize("content", [b"", b'{"breaches_exact": {"cau', b'{"a": "\xc3'])
def test_cut_off_details_cost_a_trial_only_its_causes(job, content):
    group = as_one_agent(write(job, {f"{BLIND}/verifier/reward-details.json": content}))
    assert (group["scored"], group["causes"]) == (2, {"other": 1})


def test_trials_with_no_whole_result_are_unfinished(job):
    write(job, {f"{BLIND}/result.json": '{"id": ', "main__running/config.json": "{}"})
    summary = summary_of(job)
    assert summary["unfinished"] == 3
    assert summary["unfinished_trials"] == [str(job / "main__running"), str(job / BLIND)]


@pytest.mark.parametrize(
    ("passes", "trials", "low", "high"),
    [(0, 20, 0, 0.1611), (20, 20, 0.8389, 1), (5, 10, 0.2366, 0.7634)],
)
def test_wilson_intervals(passes, trials, low, high):
    interval = estimate([1] * passes + [0] * (trials - passes))
    assert (interval["low"], interval["high"]) == pytest.approx((low, high), abs=5e-5)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing", "no such folder"),
        ("result.json", "it is a file"),
        ("..", "Did you mean"),
        (BLIND, "Did you mean"),
        (f"{BLIND}/verifier", "it has no job's result.json.\n"),
    ],
)
def test_a_folder_that_is_no_job_is_refused(job, path, cause, capsys):
    assert main(["report", str(job / path)]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"verifier_result": {"rewards": {"reward": 1}}}, "is not a trial of this task"),
        ({"agent_info": None}, "is not a trial as Harbor 0.26 writes it"),
        ({"agent_info": {"name": None}}, "agent_info.name is missing or null"),
        ({"agent_info": {"name": "a", "model_info": {"name": 5}}}, "name is of the wrong type"),
        ({"task_name": None}, "task_name is missing or null"),
        ({"exception_info": {"exception_type": []}}, "exception_type is of the wrong type"),
        ({"agent_result": {"cost_usd": float("nan")}}, "cost_usd is not finite"),
        ({"agent_result": {"n_input_tokens": 10**400}}, "OverflowError"),
        ({"agent_execution": {"started_at": "noon", "finished_at": "one"}}, "ValueError"),
        ({"config": {"agent": {"kwargs": {"a": json.loads("[" * 99 + "]" * 99)}}}}, "too deeply"),
    ],
)
def test_a_damaged_trial_is_refused_by_name(job, keys, cause, capsys):
    change(job / BLIND, **keys)
    assert main(["report", str(job)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert f"{BLIND}/result.json is not" in line
    assert cause in line


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("result.json", '{"n_total_tri'),
        ("result.json", "null"),
        ("config.json", '{"source_jo'),
        ("config.json", '{"source_jobs": [1]}'),
        ("result.json", '{"n_total_trials": "5"}'),
        ("result.json", "[" * 200_000),
        (f"{BLIND}/result.json", "[" * 200_000),
        (f"{BLIND}/result.json", "[]"),
        (f"{BLIND}/verifier/reward-details.json", "[" * 200_000),
        (f"{BLIND}/verifier/reward-details.json", '{"breaches_exact": {"causes": [1]}}'),
    ],
    ids=lambda value: value[:40],
)
def test_a_damaged_file_gets_one_line(job, name, text, capsys):
    assert main(["report", str(write(job, {name: text}))]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(f"pf-drift: {job / name} is not")


def test_a_stored_job_gives_the_golden_summary(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    assert summary_of(Path("job")) == json.loads(Path("job-summary.json").read_text())
