"""What `pf-drift report` learns from a job's sources and locks."""

import json
import shutil
from collections import Counter

import pytest
from pf_drift.jobs import sources

from example import write
from jobs import summary_of, trial, write_job


def read(path):
    return json.loads(path.read_text())


def lock(task, **keys):
    return {"task": {"digest": task}, **keys}


def regrade(name, *sources, action="regrade", task=None, **recorded):
    """A job beside its sources, with what Harbor keeps of their finished trials."""
    trials, locks = [], []
    for path in (path for source in sources for path in sorted(source.glob("*/result.json"))):
        old = read(path)
        new = trial(1, old["verifier_result"]["rewards"]["reward"], task=old["task_name"])
        new["config"] = {"agent": old["config"]["agent"], "source_trial": {"trial_id": old["id"]}}
        trials.append(new)
        before = read(path.with_name("lock.json")) if path.with_name("lock.json").exists() else {}
        locks.append(task and lock(task, source_trial={"task": before.get("task")}))
    named = [
        {"action": action, "job_id": read(source / "result.json")["id"], "path": str(source)}
        | recorded
        for source in sources
    ]
    folder = write_job(sources[0].with_name(name), trials, locks=locks)
    return write(folder, {"config.json": json.dumps({"source_jobs": named})})


@pytest.fixture
def gate(report):
    """A gate's exit status, its count of unfinished trials, and whether the job is partial."""

    def gate(folder):
        status, out, _ = report(folder, "--fail-under", "0.9", "--json")
        return status, json.loads(out)["unfinished"], json.loads(out)["partial_jobs"] != []

    return gate


WHOLE, PARTIAL = (0, 0, False), (1, 0, True)


@pytest.mark.parametrize("missing", [0, 2])
def test_a_chain_of_regrades_lacks_what_its_first_source_did(job, gate, missing):
    again = regrade("again", job("first", [trial(1, 1)], missing))
    assert gate(again) == gate(regrade("last", again)) == (int(missing > 0), missing, False)


def test_what_several_sources_lack_adds_up(job, gate):
    sources = job("a", [trial(1, 1)], 1), job("b", [trial(2, 1)], 2)
    assert gate(regrade("again", *sources)) == (1, 3, False)


def test_a_diff_is_partial_and_so_is_its_regrade(job, gate, report):
    diff = regrade("diff", job("first", [trial(1, 1)]), action="diff")
    again = regrade("again", diff)
    assert gate(diff) == gate(again) == PARTIAL
    for form in [], ["--markdown"]:
        _, out, err = report(again, "--require-solved", "0", *form)
        assert out.count(" is partial: it may lack trials that cannot be counted") == 1
        assert err.startswith(f"FAILED: {again} is partial: it may lack trials")
    assert f"**FAILED:** `{again}` is partial" in out


def test_markdown_with_no_gate_says_that_a_job_is_partial(job, report):
    diff = regrade("diff", job("first", [trial(1, 1)]), action="diff")
    assert f"\n\n`{diff}` is partial: it may lack trials" in report(diff, "--markdown")[1]


def test_a_source_is_found_by_its_id_at_its_path_or_beside_the_job(job, gate, tmp_path):
    first = job("jobs/first", [trial(1, 1)])
    again = regrade("again", first)
    write(tmp_path, {"moved/broken/result.json": "[" * 200_000, "moved/notes.txt": ""})
    again = again.rename(tmp_path / "moved/again")
    assert gate(again) == WHOLE
    renamed = first.rename(tmp_path / "moved/renamed")
    assert gate(again) == WHOLE
    shutil.rmtree(renamed)
    job("jobs/first", [trial(1, 1)])  # another job, at the recorded path
    assert gate(again) == PARTIAL


@pytest.mark.parametrize(("recorded", "outcome"), [("path", WHOLE), ("job_id", PARTIAL)])
def test_a_source_needs_its_id_but_not_its_path(job, gate, recorded, outcome):
    assert gate(regrade("again", job("first", [trial(1, 1)]), **{recorded: None})) == outcome


def test_a_regrade_that_names_no_source_is_partial_and_so_is_its_regrade(job, gate):
    rebuilt = write(regrade("again", job("first", [trial(1, 1)])), {"config.json": "{}"})
    assert gate(rebuilt) == gate(regrade("last", rebuilt)) == PARTIAL


def test_a_source_that_is_damaged_or_the_job_itself_makes_it_partial(job, gate):
    first = job("first", [trial(1, 1)])
    again = regrade("again", first)
    write(first, {"config.json": "{"})
    assert gate(again) == PARTIAL
    itself = {"action": "regrade", "job_id": read(again / "result.json")["id"], "path": str(again)}
    assert gate(write(again, {"config.json": json.dumps({"source_jobs": [itself]})})) == PARTIAL


def to_the_hub_cache(folder, jobs):
    cache = jobs / ".sources" / read(folder / "result.json")["id"]
    cache.mkdir(parents=True)
    folder.rename(cache / folder.name)


def test_sources_from_the_hub_are_found_where_harbor_downloads_them(job, gate, tmp_path):
    first = job("first", [trial(1, 1)])
    again = regrade("again", first, path=None)
    last = regrade("last", again, path=None)
    to_the_hub_cache(first, tmp_path)
    assert gate(again) == WHOLE
    to_the_hub_cache(again, tmp_path)
    assert gate(last) == WHOLE


@pytest.fixture
def reads(monkeypatch):
    """How often each job is read, by its folder's name."""
    counts, read_job = Counter(), sources.read_job

    def counted(folder):
        counts[folder.name] += 1
        return read_job(folder)

    monkeypatch.setattr(sources, "read_job", counted)
    return counts


def test_each_job_is_read_once(job, reads, monkeypatch, tmp_path):
    first = job("first", [trial(1, 1)])
    both = regrade("both", regrade("left", first), regrade("right", first))
    monkeypatch.chdir(tmp_path)
    summary = summary_of(both, first.relative_to(tmp_path))
    assert reads == dict.fromkeys(["first", "left", "right", "both"], 1)
    assert summary["agents"][1]["trials"][0]["trial"] == "first/t00000__a"


def test_two_jobs_that_are_each_others_source_are_read_once_and_partial(job, reads, gate):
    first = job("first", [trial(1, 1)])
    again = regrade("again", first)
    back = {"action": "regrade", "job_id": read(again / "result.json")["id"]}
    assert gate(write(first, {"config.json": json.dumps({"source_jobs": [back]})})) == PARTIAL
    assert reads == {"first": 1, "again": 1}


def differences(first, second):
    [comparison] = summary_of(first, second)["comparisons"]
    return comparison["tasks_differ"], comparison["conditions_differ"]


USER_TEXTS = "user_persona", "user_prompt_template", "bridge_prompt"
TEXTS = "extra_instructions", "extra_docker_compose", "skills", "bridge_inputs", *USER_TEXTS


def as_locked(key, digest):
    file = {"name": "same", "path": "same", "digest": digest}
    if key in USER_TEXTS:
        return file
    return {"same": file} if key == "bridge_inputs" else [file]


@pytest.fixture
def locked(job):
    def locked(name, task="t", harbor="0.26.0", retries=0, lists=None, keys=None, **files):
        files = {key: as_locked(key, digest) for key, digest in files.items()}
        folder = job(name, [trial(1, 1) | (keys or {})], locks=[lock(task, **files)])
        own = {"harbor": {"version": harbor}, "retry": {"max_retries": retries} | (lists or {})}
        return write(folder, {"lock.json": json.dumps(own)})

    return locked


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        *(({key: "a"}, {key: "b"}, [key]) for key in TEXTS),
        *(({}, {key: "a"}, [key]) for key in TEXTS),
        (dict.fromkeys(TEXTS, "a"), dict.fromkeys(TEXTS, "a"), []),
        ({"harbor": "0.25.0"}, {}, ["harbor.version"]),
        ({"harbor": "0.26.1"}, {}, []),
        ({"harbor": None}, {}, []),
        ({}, {"retries": 3}, ["retry.max_retries"]),
    ],
)
def test_a_comparison_names_what_only_the_locks_record(locked, old, new, fields):
    assert differences(locked("old", **old), locked("new", **new)) == (0, fields)


@pytest.mark.parametrize("key", ["include_exceptions", "exclude_exceptions"])
@pytest.mark.parametrize(
    ("retries", "old", "new", "is_named"),
    [
        (2, ["A"], ["B"], True),
        (2, None, ["B"], True),
        (2, ["A", "B"], ["B", "A", "A"], False),
        (2, None, [], False),
        (0, ["A"], ["B"], False),
    ],
)
def test_the_retry_lists_count_where_there_are_retries(locked, key, retries, old, new, is_named):
    first = locked("old", retries=retries, lists={key: old})
    second = locked("new", retries=retries, lists={key: new})
    assert differences(first, second) == (0, [f"retry.{key}"] * is_named)


@pytest.mark.parametrize(("checksum", "seeds"), [("a", 0), ("b", 1)])
def test_with_no_lock_those_are_unknown_and_the_checksum_decides(job, locked, checksum, seeds):
    new = locked("new", retries=3, extra_instructions="a", keys={"task_checksum": checksum})
    assert differences(job("old", [trial(1, 1, task_checksum="a")]), new) == (seeds, [])


@pytest.mark.parametrize(("task", "seeds"), [("t", 0), ("edited", 1)])
def test_a_git_fetch_changes_the_checksum_but_not_the_task(locked, task, seeds):
    before = locked("before", keys={"task_checksum": "a"})
    assert differences(before, locked("after", task, keys={"task_checksum": "b"})) == (seeds, [])


@pytest.mark.parametrize("action", ["diff", "regrade"])
def test_the_task_that_the_agent_saw_counts_through_any_regrades(locked, action):
    offline = locked("offline", "offline")
    again = regrade("again", locked("open", "open"), action=action, task="offline")
    last = regrade("last", again, task="offline")
    assert differences(offline, again) == differences(offline, last) == (1, [])
    assert differences(again, last) == (0, [])
    shutil.rmtree(offline.with_name("open"))
    assert differences(offline, again) == (1, [])


def test_a_first_run_with_no_lock_saw_an_unknown_task(job, locked):
    again = regrade("again", job("first", [trial(1, 1)]), task="t")
    assert differences(locked("new"), again) == (0, [])


def test_a_regrades_own_record_holds_where_its_source_has_lost_its_lock(locked):
    first = locked("first", "open")
    again = regrade("again", first, task="offline")
    (first / "t00000__a/lock.json").unlink()
    assert differences(locked("offline", "offline"), again) == (1, [])


@pytest.fixture
def unusual(locked):
    """A job that differs from a plain one in its agent, its configuration and both locks."""
    config = {"agent": {"max_timeout_sec": 9}, "timeout_multiplier": 2}
    return locked("unusual", retries=3, skills="a", keys={"config": config})


UNUSUAL = ["agent.max_timeout_sec", "retry.max_retries", "skills", "timeout_multiplier"]


def edit_config(job, **fields):
    result = read(job / "t00000__a/result.json")
    result["config"] |= fields
    return write(job, {"t00000__a/result.json": json.dumps(result)})


def test_regrades_have_the_conditions_of_the_run_that_the_agent_made(locked, unusual, report):
    plain, again = locked("plain"), regrade("again", unusual, task="t")
    write(again, {"lock.json": json.dumps({"harbor": {"version": "9.9.9"}})})
    for folder in again, regrade("last", again, task="t"):
        assert differences(plain, folder) == (0, UNUSUAL)
        assert "note:" not in report(unusual, folder)[1]


def test_a_regrade_has_its_own_verifier(unusual):
    edit_config(unusual, verifier={"env": {"A": "b"}})
    again = regrade("again", unusual, task="t")
    edit_config(again, verifier={"disable": True}, environment={"type": "podman"})
    assert differences(unusual, again) == (0, ["verifier.disable", "verifier.env"])


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("verifier_timeout_multiplier", 2),
        ("override_error_policy", {"BadGatewayError": {"has_valid_reward": False}}),
    ],
)
def test_a_regrade_has_its_own_grading_even_with_its_first_run_gone(locked, field, value):
    plain, first = locked("plain"), edit_config(locked("first"), **{field: value})
    again = regrade("again", first, task="t")
    assert differences(plain, again) == (0, [])
    assert differences(first, again) == (0, [field])
    shutil.rmtree(first)
    assert differences(plain, edit_config(again, **{field: value})) == (0, [field])


def test_with_its_first_run_gone_a_regrades_conditions_are_unknown(locked, unusual, report):
    plain, again = locked("plain"), regrade("again", unusual, task="t")
    last = regrade("last", again, task="t")
    shutil.rmtree(unusual)
    for folder in again, last:
        [comparison] = summary_of(plain, folder)["comparisons"]
        assert (comparison["conditions_unknown"], comparison["conditions_differ"]) == (
            True,
            UNUSUAL[:1],
        )
        assert "the conditions of their first run are not recorded" in report(plain, folder)[1]


def test_a_diff_has_its_sources_job_lock_or_none(locked, unusual):
    plain, diff = locked("plain"), regrade("diff", unusual, action="diff", task="t")
    edit_config(diff, timeout_multiplier=2)
    write(diff, {"lock.json": json.dumps({"harbor": {"version": "9.9.9"}})})
    assert differences(plain, diff) == (0, UNUSUAL)
    shutil.rmtree(unusual)
    assert differences(plain, diff) == (0, ["agent.max_timeout_sec", "timeout_multiplier"])


@pytest.mark.parametrize(
    "damage",
    ['{"task": {"dig', "", "[1]", "[" * 200_000, '{"skills": [1], "harbor": {"version": 26}}'],
    ids=lambda text: text[:20],
)
def test_what_a_damaged_lock_records_is_unknown(locked, gate, damage):
    whole = locked("whole", "a", retries=3, skills="a", keys={"task_checksum": "a"})
    damaged = locked("damaged", "b", keys={"task_checksum": "b"})
    write(damaged, {"t00000__a/lock.json": damage})
    assert differences(whole, damaged) == (0, ["retry.max_retries"])
    write(damaged, {"lock.json": damage})
    assert differences(whole, damaged) == (0, [])
    assert gate(damaged) == WHOLE
