"""What tells a summary's rows apart."""

import re

import pytest
from pf_drift.jobs.labels import labels

from jobs import summary_of, trial


@pytest.mark.parametrize(
    ("good", "bad", "names"),
    [
        ({"version": "1.0"}, {"version": "1.1"}, ["a (version=1.0)", "a (version=1.1)"]),
        (
            {"config": {"env": {"MODE": "a"}}},
            {"config": {"env": {"MODE": "b"}}},
            ["a (env=<hidden 1>)", "a (env=<hidden 2>)"],
        ),
        ({}, {"config": {"env": {"MODE": "b"}}}, ["a", "a (env=<hidden 1>)"]),
        ({}, {"config": {"skills": ["./tax"]}}, ["a", "a (skills=<hidden 1>)"]),
        ({}, {"config": {"a_later_field": 0}}, ["a", "a (a_later_field=0)"]),
        ({}, {"config": {"name": "mine:Agent"}}, ["a", "a (name=mine:Agent)"]),
    ],
)
def test_agents_that_differ_in_anything_get_rows_of_their_own(job, report, good, bad, names):
    folder = job("j", [trial(1, 1, **good), trial(1, 0, **bad)])
    summary = summary_of(folder)
    assert labels(summary["agents"]).names == names
    assert summary["comparisons"][0]["mean_difference"] == -1
    assert report(folder, "--fail-under", "0.5")[0] == 1


def test_what_is_unset_or_only_runs_the_job_splits_no_row(job):
    running = {"n_concurrent": 2, "concurrency_group": "g", "include_logs": ["*"]}
    unset = {"name": "a", "env": {}, "skills": [], "base_url": None, "resume_trajectory": False}
    configs = {}, running, {"exclude_logs": ["*"]}, unset
    [row] = summary_of(job("j", [trial(1, 1, config=config) for config in configs]))["agents"]
    assert (row["scored"], row["config"]) == (4, {})


@pytest.mark.parametrize(
    ("versions", "rows"),
    [("1", [("1", 1)]), ("12", [("1", 0), ("2", 0), ("unknown", 1)]), ("", [("unknown", 1)])],
)
def test_a_failed_set_up_joins_the_one_row_that_it_can_belong_to(job, versions, rows):
    trials = [trial(1, None, version="unknown"), *(trial(2, 1, version=v) for v in versions)]
    summary = summary_of(job("j", trials))
    assert [(row["version"], row["errored"]) for row in summary["agents"]] == rows


def test_a_label_shows_only_the_settings_that_differ(job, report):
    trials = [trial(1, 1, kwargs={"effort": name, "turns": 5}) for name in ("high", "low")]
    text = report(job("j", trials))[1]
    assert "a (effort=low) against a (effort=high)\n" in text
    assert "turns" not in text


def test_rows_that_look_alike_are_numbered(job, report):
    trials = [trial(1, 1, kwargs={"prompt_path": f"{name}/prompt.txt"}) for name in "xy"]
    assert "a #2 against a #1" in report(job("j", trials))[1]


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--json"]])
def test_long_settings_get_a_number_and_are_listed_once(job, report, form):
    def arm(n):
        return trial(1, 0, kwargs={f"a_rather_long_setting_{k}": f"hush{n}" for k in range(9)})

    jobs = job("one", [arm(1), arm(2)]), job("two", [arm(2), arm(3)])
    _, out, err = report(*jobs, "--fail-under", "1", *form)
    names = [f"a (settings {n}, {jobs[place]})" for n, place in [(1, 0), (2, 0), (2, 1), (3, 1)]]
    assert [line.split(" has ")[0] for line in err.splitlines()[:4]] == [
        f"FAILED: {name}" for name in names
    ]
    listed = re.findall(r"(?m)^settings (\d): `?a_rather_long_setting_0=<hidden (\d)>", out + err)
    assert listed == [("1", "1"), ("2", "2"), ("3", "3")]
    assert (out + err).count("a_rather_long_setting_8=") == 3
    assert ("--show NAME" in out) == ("--json" not in form)


@pytest.mark.parametrize(("length", "is_numbered"), [(80, False), (81, True)])
def test_settings_are_long_past_80_characters(job, report, length, is_numbered):
    trials = [trial(1, 1, kwargs={"x" * (length - 2): n}) for n in (1, 2)]
    assert ("a (settings 1):" in report(job("j", trials))[1]) == is_numbered
