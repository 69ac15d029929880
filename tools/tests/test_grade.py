"""`pf-drift grade`, on a file, standard input and a trial's folder."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pf_drift import Problem
from pf_drift.cli import main

from example import write
from jobs import NAME

ANSWER = Problem(7, "messy").answer
SEED = "--seed", "7", "--kind", "messy"
TRIAL = {
    "result.json": json.dumps({"task_name": f"{NAME}-messy-7"}),
    "artifacts/app/output/drift.json": json.dumps(ANSWER),
}


def test_it_prints_rewards_causes_hints_faults_and_the_seed(tmp_path, capsys):
    write(tmp_path, {"a.json": json.dumps(ANSWER | {"as_of": "2011-06-30"})})
    command = ["grade", *SEED, str(tmp_path / "a.json")]
    assert main(command) == 0
    fault = f'as_of: got "2011-06-30", expected "{ANSWER["as_of"]}"'
    hint = (
        f"as_of is the latest date with a close for every held ticker, which is {ANSWER['as_of']}."
    )
    assert capsys.readouterr().out.splitlines() == [
        *("reward: 0.5", "as_of_and_weights: 0.0", "  likely cause: date", f"    date: {hint}"),
        *(f"  {fault}", "breaches_exact: 1.0", "graded against messy seed 7"),
    ]
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "rewards": {"reward": 0.5, "as_of_and_weights": 0, "breaches_exact": 1},
        "causes": {"as_of_and_weights": ["date"], "breaches_exact": []},
        "faults": {"as_of_and_weights": [fault], "breaches_exact": []},
        "hints": {"date": hint},
        "seed": 7,
        "kind": "messy",
    }


@pytest.mark.parametrize(("file", "reward"), [("-", "1.0"), ("./-", "0.5")])
def test_a_dash_alone_is_standard_input(tmp_path, file, reward):
    write(tmp_path, {"-": json.dumps(ANSWER | {"breaches": []})})
    command = [sys.executable, "-m", "pf_drift", "grade", *SEED, file]
    out = subprocess.check_output(command, cwd=tmp_path, input=json.dumps(ANSWER), text=True)
    assert out.startswith(f"reward: {reward}")


def test_endless_input_is_cut_off(monkeypatch, capsys):
    with Path("/dev/zero").open() as zeros:
        monkeypatch.setattr(sys, "stdin", zeros)
        assert main(["grade", *SEED, "-"]) == 0
    assert "is over 1 MiB" in capsys.readouterr().out


@pytest.mark.parametrize("flags", [[], ["--kind", "messy"]])
def test_a_trial_gives_its_own_seed_and_kind(tmp_path, flags, capsys):
    assert main(["grade", *flags, str(write(tmp_path, TRIAL)), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["rewards"]["reward"], result["seed"], result["kind"]) == (1, 7, "messy")


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        (TRIAL, ["--kind", "clean", "."], "is a trial of messy seed 7"),
        (TRIAL, ["artifacts/app/output/drift.json"], "give its --seed"),
        (TRIAL, ["-"], "give its --seed"),
        ({"result.json": TRIAL["result.json"]}, ["."], "has no artifacts/"),
        (TRIAL | {"result.json": '{"task_name": "a/b"}'}, ["."], "another task, a/b"),
        (TRIAL | {"result.json": '{"task_na'}, ["."], "result.json is not a trial"),
        (TRIAL | {"result.json": '{"n_total_trials": 1}'}, ["."], ". is a job's folder"),
        ({"result.json": '{"n_total_trials": 1}'}, ["--seed", "1", "."], ". is a job's folder"),
        (TRIAL, [*SEED, "artifacts/app"], "Give artifacts/app/output/drift.json"),
        (TRIAL, [*SEED, "artifacts/app/output"], "Give artifacts/app/output/drift.json"),
        (TRIAL, [*SEED, "."], "for a trial leave out --seed"),
    ],
)
def test_what_is_no_trial_to_grade_is_refused(tmp_path, files, args, cause, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, files))
    assert main(["grade", *args]) == 2
    assert cause in capsys.readouterr().err


def test_it_works_out_the_first_wrong_cell(tmp_path, capsys):
    report = Problem(1, "messy").answer
    report["account_weights"]["45220221"]["cash"] += 0.01
    write(tmp_path, {"a.json": json.dumps(report)})
    main(["grade", "--seed", "1", "--kind", "messy", str(tmp_path / "a.json")])
    assert capsys.readouterr().out.splitlines()[5:-2] == [
        "  working for 45220221.cash, at the closes of 2025-10-08:",
        "    VMFXX 26793.3400 x 1.00     26,793.34",
        "    the account's cash          24,732.33",
        "    sum                         51,525.67",
        "    the household's total    2,985,983.48",
    ]


@pytest.mark.parametrize(("flags", "notes"), [([], 1), (["--json"], 1), (["--kind", "clean"], 0)])
def test_a_forgotten_kind_is_named(tmp_path, flags, notes, capsys):
    write(tmp_path, {"a.json": json.dumps(ANSWER)})
    main(["grade", "--seed", "7", *flags, str(tmp_path / "a.json")])
    assert "".join(capsys.readouterr()).count("scores 1.0 with --kind messy") == notes


def test_a_report_that_is_no_better_on_another_kind_gets_no_note(tmp_path, capsys):
    main(["grade", "--seed", "7", str(tmp_path / "a.json")])
    assert "--kind" not in capsys.readouterr().out


@pytest.mark.parametrize("name", [str, int], ids=["as text", "as numbers"])
@pytest.mark.parametrize(("kind", "is_named"), [("messy", True), ("clean", False)])
def test_another_kinds_accounts_name_that_kind_even_at_0(tmp_path, kind, is_named, name, capsys):
    accounts = sorted(Problem(7, kind).answer["account_weights"])[:1]  # a messy one starts with 0
    report = {"account_weights": {name(a) if is_named else a: {} for a in accounts}}
    main(["grade", "--seed", "7", str(write(tmp_path, {"a.json": json.dumps(report)}) / "a.json")])
    out = capsys.readouterr().out
    assert out.startswith("reward: 0.0")
    assert ("--kind messy" in out) == is_named


def test_a_folder_in_the_reports_own_place_scores_0_as_in_harbor(tmp_path, capsys):
    (tmp_path / "drift.json").mkdir()
    assert main(["grade", *SEED, str(tmp_path / "drift.json")]) == 0
    assert "drift.json is not a regular file" in capsys.readouterr().out
