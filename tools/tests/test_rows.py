"""What tells a report's rows apart, and what their labels may show."""

import pytest

from pf_drift.report import labels, redacted, summarize

from jobs import trial

FORMS = [[], ["--json"], ["--markdown"]]


@pytest.mark.parametrize(
    ("good", "bad", "names"),
    [
        ({"version": "1.0"}, {"version": "1.1"}, ["a (version=1.0)", "a (version=1.1)"]),
        ({"config": {"env": {"MODE": "a"}}}, {"config": {"env": {"MODE": "b"}}}, ["a #1", "a #2"]),
        ({}, {"config": {"env": {"MODE": "b"}}}, ["a", "a (env.MODE=***)"]),
        ({}, {"config": {"skills": ["./tax"]}}, ["a", "a (skills[0]=./tax)"]),
        ({}, {"config": {"a_later_field": 0}}, ["a", "a (a_later_field=0)"]),
        ({}, {"config": {"name": "mine:Agent"}}, ["a", "a (name=mine:Agent)"]),
    ],
)
def test_agents_that_differ_in_anything_get_rows_of_their_own(job, report, good, bad, names):
    folder = job("j", [trial(1, 1, **good), trial(1, 0, **bad)])
    summary = summarize(folder)
    assert labels(summary["agents"]) == names
    assert summary["comparisons"][0]["mean_difference"] == -1
    assert report(folder, "--fail-under", "0.5")[0] == 1


def test_what_is_unset_or_only_runs_the_job_splits_no_row(job):
    running = {"n_concurrent": 2, "concurrency_group": "g", "include_logs": ["*"]}
    unset = {"name": "a", "env": {}, "skills": [], "base_url": None, "resume_trajectory": False}
    configs = {}, running, {"exclude_logs": ["*"]}, unset
    [row] = summarize(job("j", [trial(1, 1, config=config) for config in configs]))["agents"]
    assert (row["scored"], row["config"]) == (4, {})


@pytest.mark.parametrize(
    ("versions", "rows"),
    [("1", [("1", 1)]), ("12", [("1", 0), ("2", 0), ("unknown", 1)]), ("", [("unknown", 1)])],
)
def test_a_failed_set_up_joins_the_one_row_that_it_can_belong_to(job, versions, rows):
    trials = [trial(1, None, version="unknown"), *(trial(2, 1, version=v) for v in versions)]
    summary = summarize(job("j", trials))
    assert [(row["version"], row["errored"]) for row in summary["agents"]] == rows


def test_a_label_shows_only_the_settings_that_differ(job, report):
    trials = [trial(1, 1, kwargs={"prompt": name, "turns": 5}) for name in ("long", "short")]
    text = report(job("j", trials))[1]
    assert "a (prompt=short) against a (prompt=long)\n" in text
    assert "turns" not in text


@pytest.mark.parametrize("form", FORMS)
def test_no_output_shows_a_secret(job, report, form):
    def settings(n):
        nested = [{"DB_Password": f"hush{n}", "max_tokens": 4321 + n}]
        return {"api_key": f"hush{n}", "secret": {"a": "hush"}, "AUTH_TOKEN": "hush", "llm": nested}

    folder = job("j", [trial(1, 0, kwargs=settings(n)) for n in (0, 1)])
    _, out, err = report(folder, "--fail-under", "1", *form)
    assert ("hush" in out + err, "4322" in out, "4322" in err) == (False, True, True)


def test_rows_that_differ_only_in_a_secret_stay_apart(job, report):
    assert (
        "a #2 against a #1" in report(job("j", [trial(1, 1, kwargs={"key": k}) for k in "xy"]))[1]
    )


@pytest.mark.parametrize("form", FORMS)
def test_two_arms_are_told_by_their_temperature_and_not_their_token(job, report, form):
    def arm(temperature):
        token = f"hush{temperature}"
        llm = {"temperature": temperature, "extra_headers": {"Authorization": f"Bearer {token}"}}
        server = {"url": f"https://a.test/mcp?id={token}", "args": ["--login", token]}
        config = {"base_url": f"https://me:{token}@a.test/v1", "mcp_servers": [server]}
        return trial(1, 0, kwargs={"llm_kwargs": llm}, config=config | {"env": {"A": token}})

    _, out, err = report(job("j", [arm(0.2), arm(0.7)]), "--fail-under", "1", *form)
    assert "hush" not in out + err
    assert "a (llm_kwargs.temperature=0.2) has a mean" in err


@pytest.mark.parametrize(
    "name", ["x-api-KEY-2", "secrets", "Tokenizer", "tokensecret", "auth", "db_passwd", "Cookies"]
)
def test_a_secrets_name_may_hold_its_word_anywhere(name):
    assert redacted([{name: [1], "max_tokens": 2}]) == [{name: "***", "max_tokens": 2}]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("http://localhost:8000/v1", "http://localhost:8000/v1"),
        ("https://a.test/skills@v2", "https://a.test/skills@v2"),
        ("https://hush@a.test", "https://***@a.test"),
        ("redis://hush@x:hush/#@hush@[::1]:6379/0", "redis://***@[::1]:6379/0"),
        ("https://hush:hush?hush@a.test", "https://***"),
        ("https://a.test?to=hush@b.test&sig=hush", "https://***"),
        ("use http://a.test/x?hush, or not", "use http://a.test/x?*** or not"),
        ("http://a.test/x,http://hush:hush@b.test", "http://a.test/x,http://***@b.test"),
    ],
)
def test_a_url_loses_its_user_password_and_query(given, shown):
    assert redacted({given: given}) == {shown: shown}
