"""`pf-drift grade`, on a file, standard input and a trial's folder."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pf_drift import Problem
from pf_drift.cli import main

from example import ACCOUNTS, HOLDINGS, IPS, REPORT, oracle_report, write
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
        (TRIAL | {"result.json": f'{{"task_name": "{NAME}-odd-7"}}'}, ["."], "the kind odd, which"),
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


@pytest.fixture
def grade(tmp_path, capsys):
    """The lines that `grade --seed 7` prints for this report, which is where /app would have it."""

    def grade(report, *flags):
        write(tmp_path, {REPORT: json.dumps(report)})
        assert main(["grade", "--seed", "7", *flags, str(tmp_path / REPORT)]) == 0
        out, err = capsys.readouterr()
        return (err if "--json" in flags else out).splitlines()

    return grade


def test_a_right_report_needs_no_kind_but_a_given_kind_holds(grade):
    lines = grade(ANSWER)
    assert (lines[0], lines[-1]) == ("reward: 1.0", "graded against messy seed 7")
    lines = grade(ANSWER, "--kind", "clean")
    assert (lines[0], lines[-1]) == ("reward: 0.0", "graded against clean seed 7")


ZEROED, OTHER, *_ = sorted(ANSWER["account_weights"])  # the first starts with 0
CLEAN = list(Problem(7).answer["account_weights"])


@pytest.mark.parametrize(
    ("accounts", "kind"),
    [
        ([ZEROED], "messy"),
        ([int(ZEROED)], "messy"),
        ([ZEROED, OTHER, CLEAN[0]], "messy"),
        ([ZEROED, *CLEAN[:2]], "clean"),
        ([f"1{OTHER}", f"0.{OTHER}", f"{OTHER}1"], "clean"),
        ([], "clean"),
    ],
)
def test_the_kind_is_the_one_whose_accounts_are_named_most(grade, accounts, kind):
    lines = grade({"account_weights": {account: {} for account in accounts}})
    assert lines[-1] == f"graded against {kind} seed 7"


@pytest.mark.parametrize("accounts", [[], [ZEROED, CLEAN[0]]], ids=["none", "a tie"])
def test_it_asks_for_the_kind_where_it_cannot_tell_and_that_matters(tmp_path, capsys, accounts):
    report = ANSWER | {"account_weights": {account: {} for account in accounts}}
    write(tmp_path, {"a.json": json.dumps(report)})
    assert main(["grade", "--seed", "7", str(tmp_path / "a.json")]) == 2
    out, err = capsys.readouterr()
    assert (out, "Give --kind: clean or messy" in err) == ("", True)


def test_a_report_without_accounts_is_not_graded_as_clean(tmp_path, capsys):
    report = Problem(9, "messy").answer
    del report["account_weights"]
    command = ["grade", "--seed", "9", str(write(tmp_path, {REPORT: json.dumps(report)}) / REPORT)]
    assert main(command) == 2
    Problem(9, "messy").write(tmp_path)
    assert main(command) == 0
    assert capsys.readouterr().out.endswith("breaches_exact: 1.0\ngraded against messy seed 9\n")


def test_the_reports_accounts_come_before_those_beside_it(grade, tmp_path):
    Problem(7).write(tmp_path)
    assert grade({"account_weights": {ZEROED: {}}})[-1] == "graded against messy seed 7"


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        (
            {"reward_valid": False, "verifier_result": {"rewards": {"reward": 0}}},
            "did not score it",
        ),
        ({"reward_valid": True}, "scored it all the same"),
        ({"verifier_result": {"rewards": {"reward": 0}}}, "scored it all the same"),
    ],
)
def test_a_trials_exception_comes_first(tmp_path, capsys, keys, outcome):
    result = {"task_name": f"{NAME}-7", "exception_info": {"exception_type": "RateLimitError"}}
    write(tmp_path, {"result.json": json.dumps(result | keys)})
    line = f"the trial ended in the exception RateLimitError, and Harbor {outcome}\n"
    assert main(["grade", str(tmp_path)]) == 2
    assert capsys.readouterr().err.endswith(f"no report to grade; {line}")
    assert main(["grade", str(write(tmp_path, {f"artifacts/app/{REPORT}": ""}))]) == 0
    assert capsys.readouterr().out.startswith(f"note: {line}reward: 0.0")
    assert main(["grade", str(tmp_path), "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["seed"], err) == (7, f"note: {line}")


def test_the_accounts_beside_an_unreadable_report_give_its_kind(grade, tmp_path):
    Problem(7, "messy").write(tmp_path)
    lines = grade([])
    assert (lines[0], lines[-1]) == ("reward: 0.0", "graded against messy seed 7")


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_an_edited_input_beside_a_losing_report_is_named_first(grade, tmp_path, form):
    files = Problem(7).files
    write(tmp_path, {name: text.replace("\n", "\r\n") for name, text in files.items()})
    assert not any("note:" in line for line in grade({}, *form))
    write(tmp_path, {ACCOUNTS: files[ACCOUNTS].replace(".", "9.", 1)})
    assert grade(oracle_report(tmp_path), *form)[0] == (
        "note: the inputs beside this report differ from the seed's in portfolio/accounts.csv, "
        "and it is graded against the seed's"
    )
    assert not any("note:" in line for line in grade(Problem(7).answer, *form))


def test_another_seeds_inputs_are_named_in_one_short_line(grade, tmp_path):
    Problem(8).write(tmp_path)
    assert re.search(rf"in {HOLDINGS}, {ACCOUNTS}, {IPS} and \d+ more,", grade({})[0])


def test_a_folder_in_the_reports_own_place_scores_0_as_in_harbor(tmp_path, capsys):
    (tmp_path / "drift.json").mkdir()
    assert main(["grade", *SEED, str(tmp_path / "drift.json")]) == 0
    assert "drift.json is not a regular file" in capsys.readouterr().out
