"""What tells a report's rows apart, and what their labels may show."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pf_drift.jobs.labels import labels
from pf_drift.jobs.redact import redacted
from pf_drift.jobs.render import render_markdown, render_text

from jobs import summary_of, trial, write_job

FORMS = [[], ["--json"], ["--markdown"]]


@pytest.mark.parametrize(
    ("good", "bad", "names"),
    [
        ({"version": "1.0"}, {"version": "1.1"}, ["a (version=1.0)", "a (version=1.1)"]),
        ({"config": {"env": {"MODE": "a"}}}, {"config": {"env": {"MODE": "b"}}}, ["a #1", "a #2"]),
        ({}, {"config": {"env": {"MODE": "b"}}}, ["a", "a (env.MODE=***)"]),
        ({}, {"config": {"skills": ["./tax"]}}, ["a", "a (skills=<0b3e>)"]),
        ({}, {"config": {"a_later_field": 0}}, ["a", "a (a_later_field=0)"]),
        ({}, {"config": {"name": "mine:Agent"}}, ["a", "a (name=mine:Agent)"]),
    ],
)
def test_agents_that_differ_in_anything_get_rows_of_their_own(job, report, good, bad, names):
    folder = job("j", [trial(1, 1, **good), trial(1, 0, **bad)])
    summary = summary_of(folder)
    assert labels(summary["agents"]) == names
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
    trials = [trial(1, 1, kwargs={"prompt": name, "turns": 5}) for name in ("long", "short")]
    text = report(job("j", trials))[1]
    assert "a (prompt=short) against a (prompt=long)\n" in text
    assert "turns" not in text


@pytest.mark.parametrize("form", FORMS)
def test_no_output_shows_a_secret(job, report, form):
    def kwargs(n):
        nested = {"DB_Password": f"hush{n}", "max_tokens": 4321 + n}
        return {"api_key": f"hush{n}", "secret": {"a": "hush"}, "AUTH_TOKEN": "hush", "llm": nested}

    folder = job("j", [trial(1, 0, kwargs=kwargs(n)) for n in (0, 1)])
    _, out, err = report(folder, "--fail-under", "1", *form)
    assert "hush" not in out + err
    assert "4322" in out
    assert "4322" in err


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
    "name",
    [
        *("x-api-KEY-2", "secrets", "Tokenizer", "tokenString", "password", "Credentials"),
        *("auth", "db_passwd", "Cookies"),
    ],
)
def test_a_secrets_name_may_hold_its_word_anywhere(name):
    counts = {"max_tokens": 2, "maxTokensPerTurn": 3}
    assert redacted([{name: [1]} | counts]) == [{name: "***"} | counts]
    for form in "run {}=x", '{{"{}":"x"}}', "{{'{}': 1}}", "{}: x", r'"{{\"{}\":\"x\"}}"':
        assert redacted(form.format(name)) == "***"


@pytest.mark.parametrize(
    "name",
    [
        *("Headers", "x_header_map", "env", "extra_env", "environment", "args", "run_command"),
        *("GH_PAT", "S3", "MAX_TOKENS"),
    ],
)
def test_every_value_under_some_names_is_hidden(name):
    assert redacted({name: {"a": ["x", 1]}}) == {name: {"a": ["***", "***"]}}


def test_json_holds_other_settings_whole():
    kept = {"kwargs": ["a b"], "venv": "oauth_agent:Main", "env_name": "the key is max_tokens=5"}
    kept |= {"Mode": "MAX_TOKENS=5", "2": "x"}
    assert redacted(kept) == kept


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("http://localhost:8000", "http://localhost:8000"),
        ("http://localhost:8000/hush", "http://localhost:8000/***"),
        ("https://a.test#hush", "https://a.test/***"),
        ("https://a.test?token=hush", "https://a.test/***"),
        ("https://hush@a.test", "https://***@a.test"),
        ("redis://hush@x:hush@[::1]:6379/0", "redis://***@[::1]:6379/***"),
        ("redis://hush:12/#@hush@a.test", "redis://***"),
        ("https://hush:hush?hush@a.test", "https://***"),
        ("https://a.test?to=hush@b.test&sig=hush", "https://***"),
        ("file:///hush", "file://***"),
        ("use http://a.test/x?hush, or not", "use http://a.test/*** or not"),
        ("http://a.test/x,http://hush:hush@b.test", "http://***"),
        ('{"a":"http://a.test/","key": "hush"}', "***"),
    ],
)
def test_a_url_keeps_only_its_scheme_host_and_port(text, shown):
    assert [redacted(text), *redacted({text: 1}), redacted(shown)] == [shown] * 3


@pytest.mark.parametrize(
    "kwargs",
    [
        {"opencode_config": {"mcp": {"c": {"command": ["npx", "ctx", "--api-key", "hush"]}}}},
        {"opencode_config": {"mcp": {"c": {"environment": {"GITHUB_PAT": "hush"}}}}},
        {"install_command": "NPM_TOKEN=hush npm ci"},
        {"completion_kwargs": json.dumps({"api_key": "hush"})},
        {"url": "https://a.test/hush/sse"},
        {"url": "https://a.test/#hush"},
        {"tokenString": "hush"},
        {"env_vars": {"GH_PAT": "hush"}},
        {"extraEnv": {"DB_PASS": "hush"}},
    ],
)
@pytest.mark.parametrize("form", FORMS)
def test_real_harbor_options_show_no_credential(job, report, kwargs, form):
    jobs = job("old", [trial(1, 1)]), job("new", [trial(1, 0, kwargs=kwargs)])
    _, out, err = report(*jobs, "--require-solved", "1", *form)
    assert next(iter(kwargs)) in out
    assert "hush" not in out + err


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        *[("x" * 60, "x" * 60), (0.2, "0.2"), (True, "true"), ("x" * 61, None), ("a=b", None)],
        *[("a\tb", None), ("a long prompt " * 2_000, None), ([1], None), ([], None)],
        *[("user:hush@proxy.example:8080", None), ("a b", None)],
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_label_spells_out_only_what_is_plainly_safe(job, value, shown):
    rows = summary_of(job("j", [trial(1, 1), trial(1, 1, kwargs={"p": value})]))["agents"]
    assert re.fullmatch(rf"a \(p={shown or '<[0-9a-f]{4}>'}\)", labels(rows)[1])


@pytest.mark.parametrize(
    ("version", "is_shown"),
    [("1.0.3 (Claude Code)", True), ("1 me@host", False), ("1\n2", False), ("1 " * 31, False)],
)
def test_a_version_may_have_spaces_and_nothing_else_that_is_unsafe(job, version, is_shown):
    rows = summary_of(job("j", [trial(1, 1), trial(1, 1, version=version)]))["agents"]
    shown = re.escape(version) if is_shown else "<[0-9a-f]{4}>"
    assert re.fullmatch(rf"a \(version={shown}\)", labels(rows)[1])


@pytest.mark.parametrize("form", FORMS)
def test_a_version_shows_no_secret(job, report, form):
    folder = job("j", [trial(1, 0), trial(1, 0, version="git+https://a.test/hush")])
    _, out, err = report(folder, "--fail-under", "1", *form)
    assert "git+https://a.test/***" in out
    assert "hush" not in out + err


def test_a_fingerprint_tells_prompts_apart_and_says_nothing_of_a_secret(job):
    prompts = "see http://a.test/1", "see http://a.test/2", "see http://b.test/1"
    rows = summary_of(job("j", [trial(1, 1, kwargs={"p": p}) for p in prompts]))["agents"]
    first, second, third = (label.split()[1] for label in labels(rows))
    assert first == second != third


words = st.text("abc_=:/@.-", max_size=8)
harmless = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
with_a_space = st.permutations(["MARKER", " ", "://", "x"]).map("".join)


def around(inner):
    """A list or a dict of random settings, with one of these among them."""
    in_a_list = st.tuples(harmless, inner, harmless).flatmap(st.permutations).map(list)
    others = st.dictionaries(words, harmless, max_size=2)
    return in_a_list | st.builds(lambda rest, key, value: rest | {key: value}, others, words, inner)


in_a_list = st.recursive(st.just("MARKER"), around, max_leaves=3).map(lambda item: [item])
planted = st.recursive(
    in_a_list | with_a_space | with_a_space.map(lambda key: {key: 1}), around, max_leaves=3
)


@settings(max_examples=300)
@given(planted, st.sampled_from(["kwargs", "config"]))
def test_a_marker_in_a_list_or_a_text_with_a_space_is_never_pasted(tmp_path_factory, value, part):
    trials = [trial(1, 1), trial(1, 0, **{part: {"option": value}})]
    summary = summary_of(write_job(tmp_path_factory.mktemp("job"), trials))
    for text in render_text(summary), render_markdown(summary):
        assert "option" in text
        assert "MARKER" not in text
