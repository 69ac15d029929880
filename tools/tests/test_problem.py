"""`Problem`. test_verifier.py holds it to test.sh on every report."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from pf_drift import Problem, Result
from pf_drift.task import TASK
from pf_drift.task.generate import generate

from example import faults_in, inputs_in, oracle_report, write

PROBLEM = Problem(seed=7, kind="messy")
LOOP = []
LOOP.append(LOOP)


def test_it_holds_what_an_agent_gets(tmp_path):
    assert PROBLEM.instruction == (TASK / "instruction.md").read_text().split("\n", 1)[1]
    PROBLEM.write(str(tmp_path))
    assert inputs_in(tmp_path) == PROBLEM.files == generate(7, "messy")
    assert PROBLEM.grade(oracle_report(tmp_path)).rewards["reward"] == 1
    assert not faults_in(write(tmp_path, {"output/drift.json": json.dumps(PROBLEM.answer)}))


def test_changing_what_it_hands_out_does_not_change_it():
    PROBLEM.answer["drift"].clear()
    PROBLEM.files.clear()
    assert PROBLEM.files
    assert PROBLEM.grade(PROBLEM.answer).rewards["reward"] == 1


def test_write_spares_a_persons_household(app):
    with pytest.raises(FileExistsError, match="would be lost"):
        PROBLEM.write(app)


@pytest.mark.parametrize("args", [(-1,), ("1",), (1.0,), (True,), (1, "dirty")])
def test_a_bad_seed_or_kind_is_refused(args):
    with pytest.raises(ValueError, match="must be"):
        Problem(*args)


def test_a_numpy_integer_is_a_seed():
    assert Problem(np.int64(7), "messy").files == PROBLEM.files


def test_app_is_a_temporary_folder_with_an_empty_output():
    with PROBLEM.app() as app:
        assert sorted(path.name for path in app.iterdir()) == [
            "data",
            "output",
            "policy",
            "portfolio",
        ]
        assert inputs_in(app) == PROBLEM.files
        oracle_report(app)
        assert PROBLEM.grade(app / "output/drift.json").rewards["reward"] == 1
    assert not app.parent.exists()


def test_problems_of_one_seed_and_kind_are_equal():
    assert len({PROBLEM, Problem(7, "messy"), Problem(7), Problem(8, "messy"), (7, "messy")}) == 4


def test_results_are_equal_whatever_their_hints():
    result = PROBLEM.grade("")
    assert result.hints == {"no_report": "Write the report to output/drift.json."}
    assert result == Result(result.rewards, result.causes, result.faults)


@pytest.mark.parametrize("number", [np.float64, np.longdouble, Decimal, Fraction])
def test_numpys_scalars_and_exact_numbers_count_as_plain_ones(number):
    report = PROBLEM.answer | {"extra": {np.bool_(True): (np.float32(1), np.bool_(False))}}
    report["account_weights"] = {
        np.str_(account) if account[0] == "0" else np.int64(account): {
            sleeve: number(weight) if weight else np.int64(0) for sleeve, weight in row.items()
        }
        for account, row in report["account_weights"].items()
    }
    assert PROBLEM.grade(report).rewards["reward"] == 1


@pytest.mark.parametrize("zero", [np.bool_(False), np.str_("0"), np.float32("nan"), Decimal("NaN")])
def test_a_scalar_that_is_no_number_loses_only_its_metric(zero):
    weights = {s: weight or zero for s, weight in PROBLEM.answer["household_weights"].items()}
    assert PROBLEM.grade(PROBLEM.answer | {"household_weights": weights}).rewards["reward"] == 0.5


def doubling(times):
    node = []
    for _ in range(times):
        node = [node, node]
    return node


@pytest.mark.parametrize(
    "report",
    [None, 7, object(), {"a": {1}}, {(1, 2): 3}, LOOP, {"a": 10**5000}, "\ud800", TASK / "\0"],
    ids=lambda report: type(report).__name__,
)
def test_what_is_no_report_scores_zero(report):
    result = PROBLEM.grade(report)
    assert (result.rewards["reward"], result.causes["breaches_exact"]) == (0, ["format"])
    assert list(result.hints) == ["format"]


@pytest.mark.parametrize("times", [60, 5_000])
def test_an_endless_report_is_cut_off(times):
    assert PROBLEM.grade(PROBLEM.answer | {"extra": doubling(times)}).rewards["reward"] == 0


@pytest.mark.parametrize(
    "pool",
    [
        lambda: ThreadPoolExecutor(4),
        lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")),
    ],
    ids=["threads", "processes"],
)
def test_it_grades_alike_in_workers(pool):
    reports = [PROBLEM.answer | {"as_of": f"2011-06-{day}"} for day in range(10, 20)]
    reports += [PROBLEM.answer, ""]
    with pool() as workers:
        assert list(workers.map(PROBLEM.grade, reports)) == list(map(PROBLEM.grade, reports))


GRADES = """
problem = pf_drift.Problem(1)
result = problem.grade(problem.answer | {"as_of": "2011-06-30"})
assert result.causes["as_of_and_weights"] == ["date"]
assert "pandas" not in sys.modules
"""


@pytest.mark.parametrize(
    "order", ["pf_drift, generate, grading, causes", "generate, grading, causes, pf_drift"]
)
def test_a_programs_own_modules_work_beside_it(tmp_path, order):
    mine = dict.fromkeys(["generate.py", "grading.py", "causes/__init__.py"], "MINE = True")
    code = f"import sys, {order}{GRADES}assert generate.MINE and grading.MINE and causes.MINE"
    assert subprocess.run([sys.executable, "-c", code], cwd=write(tmp_path, mine)).returncode == 0


@pytest.mark.parametrize(
    ("text", "is_a_path"),
    [
        *((path, True) for path in ("/app/output/drift.json", "drift.json", r"C:\my runs\1")),
        *((text, False) for text in ("no idea", '"a/b.json"', '{"as_of": "1/2"', "a/b\nc")),
    ],
)
def test_a_path_given_as_a_str_is_told_to_be_a_path(text, is_a_path):
    result = PROBLEM.grade(text)
    assert (result.rewards["reward"], result.causes["breaches_exact"]) == (0, ["format"])
    assert ("pass a pathlib.Path" in result.faults["breaches_exact"][0]) == is_a_path


@pytest.mark.parametrize("name", ["generate", "grading", "causes", "solve"])
def test_importing_it_makes_no_bare_name_importable(tmp_path, name):
    command = [sys.executable, "-c", f"import pf_drift, {name}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.stderr.endswith(f"No module named {name!r}\n")
