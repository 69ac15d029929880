"""Every form of report, graded by the real test.sh."""

import copy
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from unittest.mock import patch

import pytest
from pf_drift import Problem
from pf_drift.proof.scripts import run_script
from pf_drift.task import TASK

from example import ANSWER, BND, FILES, HOLDINGS, IPS, REPORT, write

TEXT = json.dumps(ANSWER)
SCRIPT = "tests/test.sh"
GONE = object()
BREACHES = ANSWER["breaches"]
FIGURES = ["account_weights.A.equity", "household_weights.equity", "drift.equity"]
EQUITY, EQUITY_DRIFT = 0.7777777777777778, 0.17777777777777778


def edit(changes):
    """The right answer as JSON, with a new value at each dotted path. Bytes go in raw."""
    report = copy.deepcopy(ANSWER)
    raw = b""
    for path, value in changes.items():
        *parents, key = (int(step) if step.isdigit() else step for step in path.split("."))
        node = report
        for step in parents:
            node = node[step]
        if value is GONE:
            del node[key]
        elif isinstance(value, bytes):
            node[key], raw = "RAW", value
        else:
            node[key] = value
    return json.dumps(report).encode().replace(b'"RAW"', raw)


def nudged(path, amount):
    return edit({path: (EQUITY_DRIFT if "drift" in path else EQUITY) + amount})


def nested(depth):
    return edit({"extra": b"[" * (depth - 1) + b"]" * (depth - 1)})


@cache
def example_problem():
    with patch("pf_drift.task.generate.generate", return_value=FILES):
        return Problem(0)


def forms_of(path):
    """The report as a Path, and where it can be, as bytes, as str and as a dict."""
    yield path
    if path.is_file() and not path.is_symlink():
        yield path.read_bytes()
        with suppress(ValueError, RecursionError):
            yield (text := path.read_text(encoding="utf-8"))
            if json.dumps(parsed := json.loads(text)) == text:
                yield parsed


def assert_problem_agrees(path, reward, details):
    for report in forms_of(path):
        result = example_problem().grade(report)
        assert result.rewards == reward
        for metric, entry in details.items():
            assert result.causes[metric] == entry["causes"]
            cause = [f"likely cause: {', '.join(entry['causes'])}"] if entry["causes"] else []
            hints = [f"  {cause}: {result.hints[cause]}" for cause in entry["causes"]]
            reasoning = entry["criteria"][0]["reasoning"]
            assert reasoning.splitlines() == cause + hints + result.faults[metric]


def verify(app, weights, breaches, script=SCRIPT):
    """Assert these scores from test.sh, and the same from `Problem`, and return the log."""
    logs = app.parent / "my logs"
    run = run_script(script, app, logs)
    assert run.returncode == 0, run.stdout + run.stderr
    scores = {"as_of_and_weights": weights, "breaches_exact": breaches}
    reward = json.loads((logs / "reward.json").read_text())
    assert reward == {"reward": (weights + breaches) / 2, **scores}
    details = json.loads((logs / "reward-details.json").read_text())
    assert {metric: entry["score"] for metric, entry in details.items()} == scores
    assert {metric: int(not entry["causes"]) for metric, entry in details.items()} == scores
    summary = json.loads((logs / "ctrf.json").read_text())["results"]["summary"]
    assert (summary["tests"], summary["passed"]) == (2, weights + breaches)
    if script == SCRIPT:
        assert_problem_agrees(app / REPORT, reward, details)
    return run.stdout + run.stderr


def cases(table):
    return pytest.mark.parametrize("report", table.values(), ids=table)


@cases(
    {
        "the worked example": TEXT,
        "any key order": json.dumps(ANSWER, sort_keys=True),
        "any list order": edit({"breaches": BREACHES[::-1]}),
        "0 for 0.0": edit({"account_weights.B.equity": 0}),
        "an exponent": edit({"household_weights.equity": b"7777777777778E-13"}),
        "a byte-order mark": "\ufeff" + TEXT,
        "an extra key": edit({"note": b"NaN"}),
        "an extra key in a breach": edit({"breaches.0.band": 0.05}),
        "a repeated breach": edit({"breaches": BREACHES + BREACHES[:1]}),
        "an omitted zero weight": edit({"account_weights.B.bonds": GONE}),
        "exactly 1 MiB": TEXT.ljust(1 << 20),
        "nested 100 deep": nested(100),
        **{f"{path} off by 0.9e-8": nudged(path, 0.9e-8) for path in FIGURES},
        "a weight off by -0.9e-8": nudged(FIGURES[0], -0.9e-8),
        "a breach off by 0.9e-8": nudged("breaches.0.drift", 0.9e-8),
    }
)
def test_accepted(app, report):
    verify(write(app, {REPORT: report}), 1, 1)


NOT_NUMBERS = {
    "a string": b'"0.0"',
    "a boolean": b"false",
    "null": b"null",
    "NaN": b"NaN",
    "Infinity": b"Infinity",
    "1e999999999": b"1e999999999",
    "a 400-digit integer": b"9" * 400,
    "a 5000-digit integer": b"9" * 5000,
}


@cases(
    {
        **{f"no {key}": edit({key: GONE}) for key in ANSWER if key != "breaches"},
        **{f"a list for {key}": edit({key: []}) for key in ANSWER if key != "breaches"},
        **{name: edit({"account_weights.B.bonds": raw}) for name, raw in NOT_NUMBERS.items()},
        **{f"{path} off by 1.1e-8": nudged(path, 1.1e-8) for path in FIGURES},
        "a weight off by -1.1e-8": nudged(FIGURES[0], -1.1e-8),
        "another date": edit({"as_of": "2025-03-14"}),
        "a date with a time": edit({"as_of": "2025-03-13 00:00:00"}),
        "an omitted account": edit({"account_weights.B": GONE}),
        "an omitted weight": edit({"household_weights.cash": GONE}),
        "an omitted drift": edit({"drift.cash": GONE}),
        "null for an account": edit({"account_weights.B": None}),
        "an unknown account": edit({"account_weights.C": {}}),
        "an unknown sleeve": edit({"household_weights.gold": 0}),
        "a lone surrogate in a key": edit({"drift.\ud800": 0}),
        "a wrong drift that breaches quote": edit({"drift.equity": 0.2, "breaches.0.drift": 0.2}),
    }
)
def test_loses_only_the_weights(app, report):
    verify(write(app, {REPORT: report}), 0, 1)


@cases(
    {
        "no breaches key": edit({"breaches": GONE}),
        "an object for the list": edit({"breaches": {}}),
        "an empty list": edit({"breaches": []}),
        "one missing": edit({"breaches.3": GONE}),
        "one too many": edit({"breaches": [*BREACHES, {**BREACHES[0], "sleeve": "cash"}]}),
        "an unknown sleeve": edit({"breaches": [*BREACHES, {**BREACHES[0], "sleeve": "gold"}]}),
        "a wrong repeat": edit({"breaches": [*BREACHES, {**BREACHES[0], "drift": 0.2}]}),
        "a pair for an object": edit({"breaches.0": ["equity", "absolute"]}),
        **{f"no {key}": edit({f"breaches.0.{key}": GONE}) for key in BREACHES[0]},
        **{f"a list for {key}": edit({f"breaches.0.{key}": []}) for key in BREACHES[0]},
        **{name: edit({"breaches.0.drift": raw}) for name, raw in NOT_NUMBERS.items()},
        "an unknown rule": edit({"breaches.0.rule": "both"}),
        "a lone surrogate": edit({"breaches.0.sleeve": "\udfff"}),
        "an unsigned drift": edit({"breaches.2.drift": 0.19444444444444445}),
        "off by 1.1e-8": nudged("breaches.0.drift", 1.1e-8),
        "a flood of entries": edit({"breaches": [0] * 300_000}),
    }
)
def test_loses_only_the_breaches(app, report):
    assert len(verify(write(app, {REPORT: report}), 1, 0)) < 10_000


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (TEXT.ljust((1 << 20) + 1), "is over 1 MiB"),
        ("", "is empty"),
        (TEXT[:-1], "is not JSON"),
        (b'{"as_of": "\xff"}', "is not JSON"),
        (f"[{TEXT}]", "is not a JSON object"),
        (nested(101), "is too deeply nested"),
        (nested(200_000), "is too deeply nested"),
        ('{"as_of": "2025-03-14", ' + TEXT[1:], 'gives the key "as_of" twice'),
        (TEXT.replace('"B": {', '"B": {"cash": 1, '), 'gives the key "cash" twice'),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_an_unreadable_report_scores_zero_with_the_reason(app, report, reason):
    assert f"drift.json {reason}" in verify(write(app, {REPORT: report}), 0, 0)


def test_no_report_scores_zero(app):
    assert "drift.json does not exist" in verify(app, 0, 0)


@pytest.mark.parametrize(
    "make",
    [os.mkdir, os.mkfifo, lambda p: p.symlink_to("right.json"), lambda p: p.symlink_to("nowhere")],
    ids=["folder", "pipe", "symlink", "dangling symlink"],
)
def test_only_a_regular_file_is_read(app, make):
    make(write(app, {"output/right.json": TEXT}) / REPORT)
    assert "drift.json is not a regular file" in verify(app, 0, 0)


def test_a_failure_gives_the_key_the_value_and_the_right_value(app):
    log = verify(
        write(app, {REPORT: edit({"account_weights.B.cash": 1, "breaches.3": GONE})}), 0, 0
    )
    assert "account_weights.B.cash: got 1.0, expected 0.1111111111111111" in log
    assert 'breaches: got no entry for ["bonds", "relative"]' in log
    assert "likely cause: band_rule" in log


@pytest.mark.parametrize(("extra", "last"), [(20, "breaches[23]"), (27, "and 7 more")])
def test_a_shortened_list_of_faults_says_how_many_more_there_are(extra, last):
    result = example_problem().grade(edit({"breaches": BREACHES + [0] * extra}))
    assert result.faults["breaches_exact"][-1].startswith(last)


@pytest.mark.parametrize(("app_dir", "outcome"), [("my app", "2 passed"), ("none", "Set APP_DIR")])
def test_bare_pytest_runs_the_verifier(app, app_dir, outcome):
    env = os.environ | {"APP_DIR": app_dir, "VERIFIER_LOG_DIR": "logs"}
    command = [sys.executable, "-B", "-m", "pytest", TASK / "tests"]
    cwd = write(app, {REPORT: TEXT}).parent
    assert (
        outcome in subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True).stdout
    )


def test_the_verifier_needs_no_libyaml(app, tmp_path, monkeypatch):
    write(tmp_path, {"site/sitecustomize.py": "import sys; sys.modules['yaml._yaml'] = None"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    probe = "import yaml; print(yaml.__with_libyaml__)"
    assert subprocess.check_output([sys.executable, "-c", probe]) == b"False\n"
    verify(write(app, {REPORT: TEXT}), 1, 1)


def assert_no_reward(app, script=SCRIPT):
    logs = write(app.parent / "logs", {"reward.json": '{"reward": 1}'})
    assert run_script(script, write(app, {REPORT: TEXT}), logs).returncode != 0
    assert not list(logs.glob("reward*"))


@pytest.mark.parametrize(
    "damage",
    [{IPS: None}, {BND: None}, {IPS: "targets: ["}, {HOLDINGS: "ticker,account_id,quantity\n"}],
)
def test_unreadable_inputs_leave_no_reward(app, damage):
    assert_no_reward(write(app, damage))


def test_missing_pytest_leaves_no_reward(app, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    assert_no_reward(app)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("grading.py", "def grade(path, answer): assert False"),
        ("reference.py", "import missing_module"),
        ("test_drift.py", "def test_killed(): import os; os.kill(os.getpid(), 9)"),
    ],
)
def test_a_crash_leaves_no_reward(app, clone, name, line):
    with (clone / "tests" / name).open("a") as source:
        source.write(f"\n{line}\n")
    assert_no_reward(app, clone / "tests/test.sh")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("yield report['blocked']", "KeyError"),
        ("yield 'a first fault'; yield 1 / 0", "ZeroDivisionError"),
        ("raise ValueError('\\ud800' * 999)", "ValueError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
@pytest.mark.parametrize("metric", ["as_of_and_weights", "breaches_exact"])
def test_a_metric_that_raises_is_lost_and_the_other_stands(app, clone, metric, body, error):
    with (clone / "tests/grading.py").open("a") as source:
        source.write(f"def mine(report, answer): {body}\nMETRICS[{metric!r}] = mine\n")
    scores = (0, 1) if metric == "as_of_and_weights" else (1, 0)
    log = verify(write(app, {REPORT: TEXT}), *scores, clone / "tests/test.sh")
    assert "Traceback" in log
    assert ", in mine\n" in log
    details = json.loads((app.parent / "my logs/reward-details.json").read_text())
    fault = details[metric]["criteria"][0]["reasoning"].splitlines()[-1]
    assert fault == f"{metric} raised {error} on this report"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((path.name, "not python at all") for path in sorted(TASK.glob("tests/cause*.py"))),
        ("cause_names.py", None),
        ("cause_names.py", "raise SystemExit"),
        ("causes.py", "def diagnose(*_): return None"),
        ("cause_hints.py", None),
        ("cause_hints.py", "def hint(*_): return object()"),
    ],
)
def test_broken_causes_and_hints_do_not_cost_the_reward(app, clone, name, text):
    write(clone, {f"tests/{name}": text})
    log = verify(write(app, {REPORT: edit({"breaches": []})}), 1, 0, clone / "tests/test.sh")
    assert f"likely cause: {'band_rule' if name == 'cause_hints.py' else 'other'}" in log


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (
            "grading.py",
            "def mine(report, _): yield float(report['note'])\nMETRICS['breaches_exact'] = mine",
        ),
        ("causes.py", "def mine(source, *_): float(source.read_text())\ndiagnose = mine"),
    ],
)
def test_an_exception_logs_its_frames_and_type_and_nothing_of_the_report(app, clone, name, code):
    with (clone / "tests" / name).open("a") as source:
        source.write(code)
    report = edit({"breaches": [], "note": "hush " * 180_000})
    log = verify(write(app, {REPORT: report}), 1, 0, clone / "tests/test.sh")
    assert ", in mine\n" in log
    assert "\nValueError\n" in log
    assert "hush" not in log


@pytest.mark.parametrize(("deleted", "is_broken"), [("cause*.py", False), ("cause_names.py", True)])
def test_only_broken_causes_print_a_traceback_and_not_absent_ones(app, clone, deleted, is_broken):
    for path in clone.glob(f"tests/{deleted}"):
        path.unlink()
    log = verify(write(app, {REPORT: "{}"}), 0, 0, clone / "tests/test.sh")
    assert ("Traceback" in log) == is_broken
    assert "likely cause: other" in log


def test_scripts_take_relative_paths_and_ignore_modules_in_the_current_folder(app, monkeypatch):
    monkeypatch.chdir(write(app.parent, {"pytest.py": "exit(9)", "yaml.py": "exit(9)"}))
    relative = app.relative_to(app.parent)
    assert run_script("solution/solve.sh", relative, relative).returncode == 0
    verify(relative, 1, 1)


def test_the_verifier_does_not_load_pandas_or_the_oracle():
    code = "import conftest, causes, sys; sys.exit(bool({'pandas', 'solve'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-B", "-c", code], cwd=TASK / "tests").returncode == 0
