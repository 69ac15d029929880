"""Scripts that clean seeds let through lose on every messy one."""

import json
import runpy
import sys
from contextlib import suppress

import pytest
from pf_drift import Problem
from pf_drift.proof.careful import Careful
from pf_drift.task import TASK
from pf_drift.task.household import parse_household


class Shortcut(Careful):
    """Takes the last date but one, types in the bands, and uses >=."""

    def as_of(self):
        return sorted(set().union(*self.closes.values()))[-2]

    def bands(self):
        return 0.05, 0.25

    def is_past(self, drift, band):
        return abs(drift) >= band


def rewards_on(problem, app, monkeypatch):
    report = app / "output/drift.json"
    report.unlink(missing_ok=True)
    problem.write(app)
    monkeypatch.setattr(sys, "argv", ["plain.py", str(app)])
    with suppress(FileNotFoundError):  # pandas reads the ticker NA as nan, and there is no nan.csv
        runpy.run_path(str(TASK / "tools/bench/plain.py"))
    shortcut = json.dumps(Shortcut(parse_household(problem.files)).report())
    return [problem.grade(given).rewards["reward"] for given in (report, shortcut)]


def test_both_solve_a_clean_seed(tmp_path, monkeypatch):
    assert rewards_on(Problem(1), tmp_path, monkeypatch) == [1, 1]


@pytest.mark.parametrize("first", [1, 101])
def test_both_lose_on_200_messy_seeds(first, tmp_path, monkeypatch):
    for seed in range(first, first + 100):
        assert max(rewards_on(Problem(seed, "messy"), tmp_path, monkeypatch)) < 1, seed
