"""`pf-drift check` proves the task, and goes red when the task is broken."""

import json

import pytest
from pf_drift.arguments import parse_seeds
from pf_drift.cli import main
from pf_drift.proof.blind import BLIND
from pf_drift.proof.check import sum_up
from pf_drift.proof.seed import SeedResult
from pf_drift.task.generate import KINDS

from example import SHIPPED


@pytest.mark.parametrize("kind", KINDS)
def test_the_proof_holds_on_100_seeds(kind, capsys):
    assert main(["check", "--seeds", "1-100", "--kind", kind, "--json"]) == 0
    output = capsys.readouterr()
    proof = json.loads(output.out)
    held = {name: row["held"] for name, row in proof["solutions"].items()}
    blind = [name for name in BLIND if kind in BLIND[name].kinds]
    everywhere = dict.fromkeys(["inputs", "oracle", "careful", "no_output", *blind], 100)
    assert held == everywhere | {"solve.sh + test.sh": 5}
    assert proof["ok"] is True
    assert proof["failures"] == []
    assert proof["kind"] == kind
    assert "checked 100 of 100 seeds" in output.err


@pytest.mark.parametrize(
    ("name", "old", "new", "failures"),
    [
        ("solution/solve.py", "common.iloc[-1]", "common.iloc[0]", ["oracle: did not score 1.0"]),
        ("solution/solve.py", '"cash"] += cash', '"kash"] += cash', ["oracle: KeyError"]),
        ("solution/solve.py", "days > 14", "days > 0", ["oracle: warning: data/prices/"]),
        ("solution/solve.sh", "exec python3", "true", ["solve.sh + test.sh: did not score"]),
        ("tests/test.sh", "-m pytest", "-m nothing", ["solve.sh + test.sh: tests/test.sh exited"]),
        (
            "tests/grading.py",
            "float(not found)",
            "1.0",
            ["no_output: did not score 0.0", "rounded: did not lose"],
        ),
        ("tests/grading.py", "10**8", "10**6", ["rounded: did not lose"]),
        (
            "tests/grading.py",
            "show(breach)}, expected one",
            "report[breach]}",
            ["overweight_only: breaches_exact raised KeyError"],
        ),
        ("tests/causes.py", "ZERO_TARGET", "CASH", ["zero_target_skipped: got the causes"]),
        (
            "environment/clean.py",
            "))] = 1",
            "))] = 0",
            ["inputs: not true: exactly one held", "newest_date: did not lose"],
        ),
        ("environment/clean.py", "lag + rng.randint(2, 19)", "0", ["inputs: not true: an unheld"]),
    ],
)
def test_the_proof_fails_and_names_the_seed_and_solution(clone, in_clone, name, old, new, failures):
    source = (clone / name).read_text()
    assert source.count(old) == 1
    (clone / name).write_text(source.replace(old, new))
    run = in_clone("check", "--seeds", "7")
    assert run.returncode == 1
    for failure in failures:
        assert f"FAILED seed 7, {failure}" in run.stderr
    assert run.stdout.endswith("FAILED: 0/1 seeds hold\n")


@pytest.mark.parametrize(
    ("name", "old", "new", "blamed"),
    [
        ("environment/files.py", "in prices.items()", "in reversed(prices.items())", "inputs"),
        ("tools/pf_drift/proof/careful.py", "first, reverse=True", "first", "careful"),
    ],
    ids=["price rows newest first", "a wrong careful solution"],
)
@pytest.mark.parametrize("kind", SHIPPED)
def test_the_proof_blames_only_what_is_wrong(clone, in_clone, name, old, new, blamed, kind):
    (clone / name).write_text((clone / name).read_text().replace(old, new))
    proof = json.loads(in_clone("check", "--seeds", "1-2", "--kind", kind, "--json").stdout)
    assert [failure["solution"] for failure in proof["failures"]] == [blamed] * 2
    rounded = proof["solutions"]["rounded"]
    assert rounded["held"] == rounded["seeds"] == (2 if blamed == "inputs" else 0)


@pytest.mark.parametrize(
    ("same_set", "same_lag", "ok"), [(20, 150, True), (21, 150, False), (20, 151, False)]
)
def test_the_proof_fails_where_guessing_pays(same_set, same_lag, ok):
    results = [
        SeedResult(
            seed, "clean", breaches=frozenset({max(seed, same_set)}), lagging=(max(seed, same_lag),)
        )
        for seed in range(1, 1001)
    ]
    assert sum_up(results)["ok"] is ok


@pytest.mark.parametrize(
    ("kind", "same", "ok"), [("messy", 400, True), ("messy", 401, False), ("clean", 1000, True)]
)
def test_the_proof_fails_where_a_messy_date_can_be_guessed(kind, same, ok):
    results = [
        SeedResult(n, kind, breaches=frozenset({n}), lagging=(n,), distance=max(n, same))
        for n in range(1, 1001)
    ]
    assert sum_up(results)["ok"] is ok


def test_seeds_take_ranges_and_lists():
    assert parse_seeds("1-3, 42,0,2") == [1, 2, 3, 42, 0]


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [
        ("5-1", "runs backwards"),
        ("", "is not a seed"),
        ("1..5", "is not a seed"),
        ("-1", "is not a seed"),
        ("0-999999999999999999", "limit of 100,000 seeds"),
    ],
)
def test_bad_seeds_are_refused(seeds, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", f"--seeds={seeds}"])
    assert cause in capsys.readouterr().err
