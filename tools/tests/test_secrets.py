"""`pf-drift report` shows only values that are known to be safe, in every form."""

import json
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pf_drift.cli import main

from jobs import summary_of, trial, write_job

FORMS = [[], ["--json"], ["--markdown"]]
TOKEN = "hush0123456789abcdef0123456789abcdef0123"
HIDDEN = "<hidden 1>"


def printed(*args):
    """All that `report` prints, with a gate whose failures name each row."""
    with redirect_stdout(out := StringIO()), redirect_stderr(out):
        assert main(["report", *map(str, args), "--fail-under", "1"]) == 1
    return out.getvalue()


@pytest.mark.parametrize(
    "agent",
    [
        *(
            {"kwargs": {name: TOKEN}}
            for name in ("pat", "bearer", "db_pass", "name", "import_path")
        ),
        {"kwargs": {"pin": 482913}},
        {"kwargs": {"extra_flags": f"--api-key {TOKEN}"}},
        {"kwargs": {"api_keys": {TOKEN: "team-a"}}},
        {"kwargs": {"proxies": {f"https://{TOKEN}.test": 1, f"{TOKEN}@a.test": 2}}},
        {"kwargs": {"llm": {"version": TOKEN}}},
        {"config": {"env": {TOKEN: "1"}, "base_url": f"https://{TOKEN}.test"}},
        {"config": {"model_name": f"a?key={TOKEN}", "import_path": f"git://{TOKEN}"}},
        {"version": f"{TOKEN}@a.test", "kwargs": {"version": f"git+https://{TOKEN}"}},
        {"agent": f"run --key={TOKEN}"},
        {"agent_info": {"name": "a", "model_info": {"name": f"https://{TOKEN}.test"}}},
    ],
    ids=lambda agent: str(agent).replace(TOKEN, "X"),
)
@pytest.mark.parametrize("form", FORMS)
def test_no_form_shows_a_secret(job, agent, form):
    text = printed(job("j", [trial(1, 0), trial(1, 0, **agent)]), *form)
    assert HIDDEN in text
    assert "hush" not in text
    assert "482913" not in text


SHOWN = [
    *(("p", value) for value in (None, True, 0.2, 999, -999, "high", "none", "json", [], {})),
    *((name, 9_999_999) for name in ("max_tokens", "maxTurns", "THINKING_BUDGET", "num_ctx")),
    ("version", "1.0.3 (Claude Code)"),
]
NOT_SHOWN = [
    *(("p", value) for value in (1000, -1000, "short", "", "HIGH", [1], float("inf"), "a.txt")),
    ("max_tokens", 10_000_000),
    *((name, 5) for name in ("api_key", "Token", "max_auth", "env", "SECRETS", "credentials")),
    ("key_path", "id.pem"),
    *(("a_path", value) for value in ("/a/b", "https://a.test", "x?sig=1.txt", "-k hush a.txt")),
]


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        *((name, value, value) for name, value in SHOWN),
        *((name, value, HIDDEN) for name, value in NOT_SHOWN),
        ("prompt_path", "/home/me/terse.txt", "terse.txt"),
        ("prompt_path", r"C:\me\terse.j2", "terse.j2"),
        ("max", {"pin": 4829}, {"pin": HIDDEN}),
    ],
)
def test_what_is_known_to_be_safe(job, name, value, shown):
    [row] = summary_of(job("j", [trial(1, 1, kwargs={name: value})]))["agents"]
    assert row["settings"] == {name: shown}


def test_the_agents_own_names_are_shown(job):
    config = {"name": "b", "import_path": "oauth_agent:Main", "model_name": "vertex/m@2026"}
    [row] = summary_of(job("j", [trial(1, 1, config=config)]))["agents"]
    assert row["config"] == config


def test_equal_values_get_equal_numbers_across_jobs_and_names(job):
    first = job("first", [trial(1, 1, kwargs={"a": "x", "b": "y"})])
    second = job("second", [trial(1, 1, kwargs={"a": "z", "b": "x"})])
    assert [row["settings"] for row in summary_of(first, second)["agents"]] == [
        {"a": "<hidden 1>", "b": "<hidden 2>"},
        {"a": "<hidden 3>", "b": "<hidden 1>"},
    ]


@pytest.mark.parametrize(("flags", "shown"), [([], HIDDEN), (["--show", "p"], "NaN")])
def test_a_setting_that_is_nan_leaves_the_json_valid(job, report, flags, shown):
    _, out, _ = report(job("j", [trial(1, 1, kwargs={"p": float("nan")})]), "--json", *flags)
    assert json.loads(out, parse_constant=pytest.fail)["agents"][0]["settings"] == {"p": shown}


@pytest.fixture
def two_arms(job):
    def arm(n):
        llm = {"api_base": f"http://base{n}", "api_base_2": "hush", "api_key": "the-same-key"}
        kwargs = {"llm": llm, "api_base": f"hush{n}"}
        return trial(1, 0, kwargs=kwargs, config={"env": {"MODE": f"mode{n}"}}, version=f"v@{n}")

    return job("j", [arm(1), arm(2)])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("llm.api_base", "base2"),
        ("llm.api_key", "the-same-key"),
        ("env", "mode2"),
        ("version", "v@2"),
    ],
)
@pytest.mark.parametrize("form", FORMS)
def test_show_spells_out_exactly_the_setting_that_it_names(two_arms, name, value, form):
    assert value not in printed(two_arms, *form)
    text = printed(two_arms, "--show", name, *form)
    assert value in text.partition("FAILED")[0]
    assert "hush" not in text


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        *((name, "") for name in ("temperature", "env.MODE", "api_key")),
        ("llm", "; these start with it: llm.api_base, llm.api_base_2, llm.api_key"),
    ],
)
@pytest.mark.parametrize("form", FORMS)
def test_a_name_that_no_row_has_gets_one_line_and_changes_nothing(
    two_arms, report, name, hint, form
):
    args = two_arms, "--show", "env", "--fail-under", "1", *form
    status, out, err = report(*args)
    line = f"pf-drift: --show {name}: no row has a setting of this name{hint}\n"
    assert report(*args, "--show", name, "--show", name) == (status, out, line + err)
    assert status == 1


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_the_flag_is_named_once_and_only_where_a_label_hides_a_value(job, two_arms, form):
    assert printed(two_arms, *form).count("--show") == 1
    assert "--show" not in printed(job("alone", [trial(1, 0, kwargs={"p": "hush"})]), *form)


LISTED = ("version", "name", "import_path", "model_name", "kwargs")
words = st.sampled_from(["max_tokens", "env", "url", "api_key", "a_path", "effort"])
names = (words | st.text("abc_=:/@.- ", max_size=8)).filter(lambda name: name not in LISTED)
harmless = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
marked = st.builds("{}MARKED-TEXT{}".format, names, st.sampled_from(["", " x", "/v1", "=1", "@a"]))


def around(inner):
    """A list or a dict of random settings, with one of these among them."""
    in_a_list = st.tuples(harmless, inner, harmless).flatmap(st.permutations).map(list)
    others = st.dictionaries(names, harmless, max_size=2)
    return st.builds(lambda rest, key, value: rest | {key: value}, others, names, inner) | in_a_list


@settings(max_examples=300)
@given(names, st.recursive(marked, around, max_leaves=4), st.sampled_from(["kwargs", "config"]))
def test_a_marked_text_at_any_depth_is_in_no_form(tmp_path_factory, name, value, part):
    trials = [trial(1, 0), trial(1, 0, **{part: {name: value}})]
    job = write_job(tmp_path_factory.mktemp("job"), trials)
    for form in FORMS:
        text = printed(job, *form)
        assert "<hidden " in text
        assert "MARKED" not in text
