"""The one list of solutions that the proof runs, and what each must score."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pf_drift.proof.blind import BLIND, EVERY
from pf_drift.proof.careful import Careful
from pf_drift.proof.scripts import run_script
from pf_drift.task import Answer, Household, grading, solve, submission, verify

SHELL = "solve.sh + test.sh"
REPORT = "output/drift.json"

Scores = dict[str, float]  # as in reward.json
Causes = dict[str, list[str]]  # by metric
Graded = tuple[Scores, Causes]


class BrokenRuleError(Exception):
    """A solution did not score as it must."""


def grade(report: submission.Source, household: Household, answer: Answer) -> Graded:
    verdict = verify.judge(report, household, answer)
    for metric, faults in verdict.faults.items():
        if faults and faults[0].startswith(f"{metric} {grading.RAISED}"):  # that proves nothing
            raise BrokenRuleError(faults[0])
    return grading.rewards(verdict.faults), verdict.causes


def run_oracle(app: Path, household: Household, answer: Answer) -> Graded:
    if warning := solve.solve(app):
        raise BrokenRuleError(warning)
    return grade(app / REPORT, household, answer)


def run_in_shell(app: Path, *_: object) -> Graded:
    (app / REPORT).unlink(missing_ok=True)
    for script in "solution/solve.sh", "tests/test.sh":
        if (run := run_script(script, app, app / "logs")).returncode:
            raise BrokenRuleError(f"{script} exited {run.returncode}: {run.stderr[-300:]}")
    details = json.loads((app / "logs/reward-details.json").read_text())
    causes = {metric: entry["causes"] for metric, entry in details.items()}
    return json.loads((app / "logs/reward.json").read_text()), causes


def run_nothing(app: Path, household: Household, answer: Answer) -> Graded:
    (app / REPORT).unlink(missing_ok=True)
    return grade(app / REPORT, household, answer)


def run_in_memory(script: type[Careful], _: Path, household: Household, answer: Answer) -> Graded:
    return grade(json.dumps(script(household).report()).encode(), household, answer)


@dataclass(frozen=True)
class Solution:
    run: Callable[[Path, Household, Answer], Graded]  # and have the real verifier grade it
    needs: Scores  # the scores that it must get
    must: str  # the same, in words
    causes: tuple[str, ...] = ()  # a lost metric must get one or more of these, and no other
    kinds: tuple[str, ...] = EVERY
    is_slow: bool = False  # and so runs on the first few seeds only


def every_score(score: float) -> Scores:
    return dict.fromkeys(("reward", *grading.METRICS), score)


SOLUTIONS = {
    "oracle": Solution(run_oracle, every_score(1.0), "score 1.0"),
    SHELL: Solution(run_in_shell, every_score(1.0), "score 1.0", is_slow=True),
    "careful": Solution(partial(run_in_memory, Careful), every_score(1.0), "score 1.0"),
    "no_output": Solution(run_nothing, every_score(0.0), "score 0.0", ("no_report",)),
    **{
        name: Solution(
            partial(run_in_memory, blind.script),
            {blind.loses: 0.0},
            f"lose {blind.loses}, as {' or '.join(blind.causes)}",
            blind.causes,
            blind.kinds,
        )
        for name, blind in BLIND.items()
    },
}


def solutions_for(kind: str) -> dict[str, Solution]:
    return {name: solution for name, solution in SOLUTIONS.items() if kind in solution.kinds}
