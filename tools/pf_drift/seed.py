"""Prove the task on one seed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pf_drift.blind import TRAPS, blind_report
from pf_drift.promises import broken_promises, lagging_tickers
from pf_drift.scripts import run_script

from causes import diagnose
from generate import write_inputs
from grading import grade, rewards
from household import Household, read_household
from reference import Answer, work_out
from solve import solve

SHELL = "solve.sh + test.sh"
# The reward that a solution must get. A trap-blind one need only lose its metric.
MUST_GET = {"oracle": 1.0, SHELL: 1.0, "no_output": 0.0}


@dataclass
class SeedResult:
    seed: int
    rewards: dict[str, float] = field(default_factory=dict)  # by solution
    problems: dict[str, str] = field(default_factory=dict)  # by solution, or "inputs"
    breaches: frozenset[tuple[str, str]] = frozenset()
    lagging: tuple[str, ...] = ()


class BrokenRuleError(Exception):
    """A solution did not score as it must."""


@contextmanager
def blame(result: SeedResult, solution: str) -> Iterator[None]:
    """Record a broken rule or a crash against this solution, and go on."""
    try:
        yield
    except BrokenRuleError as error:
        result.problems[solution] = str(error)
    except Exception as error:
        result.problems[solution] = f"{type(error).__name__}: {error}"


def judge(solution: str, scores: dict[str, float], causes: dict[str, list[str]]) -> None:
    """Raise unless the solution scored, and was diagnosed, as it must be."""
    if trap := TRAPS.get(solution):
        if scores[trap.loses] != 0 or scores["reward"] >= 1:
            raise BrokenRuleError(f"did not lose {trap.loses}")
    elif set(scores.values()) != {MUST_GET[solution]}:
        raise BrokenRuleError(f"scored {scores}, not {MUST_GET[solution]}")
    cause = trap.cause if trap else "no_report"
    expected = {metric: [] if scores[metric] else [cause] for metric in causes}
    if causes != expected:
        raise BrokenRuleError(f"got the causes {causes}, not {expected}")


def score(
    solution: str, app: Path, household: Household, answer: Answer
) -> tuple[dict[str, float], dict[str, list[str]]]:
    """Run a solution, and get its rewards and causes from the real verifier."""
    report, logs = app / "output/drift.json", app / "logs"
    report.unlink(missing_ok=True)
    if solution == SHELL:
        for script in "solution/solve.sh", "tests/test.sh":
            if (run := run_script(script, app, logs)).returncode:
                raise BrokenRuleError(f"{script} exited {run.returncode}: {run.stderr[-300:]}")
        details = json.loads((logs / "reward-details.json").read_text())
        causes = {metric: entry["causes"] for metric, entry in details.items()}
        return json.loads((logs / "reward.json").read_text()), causes
    if solution == "oracle":
        solve(app)
    elif solution in TRAPS:
        report.write_text(json.dumps(blind_report(household, solution)))
    faults = grade(report, answer)
    return rewards(faults), diagnose(report, household, answer, faults)


def check_seed(seed: int, with_shell: bool) -> SeedResult:
    result = SeedResult(seed)
    with TemporaryDirectory(prefix="pf-drift-") as folder, blame(result, "inputs"):
        app = Path(folder)
        write_inputs(seed, app)
        (app / "output").mkdir()
        household = read_household(app)
        answer = work_out(household)
        result.breaches = frozenset(answer.breaches)
        result.lagging = tuple(lagging_tickers(household))
        if broken := broken_promises(app, household, answer):
            result.problems["inputs"] = "not true: " + "; ".join(broken)
        for solution in (*MUST_GET, *TRAPS):
            if with_shell or solution != SHELL:
                with blame(result, solution):
                    scores, causes = score(solution, app, household, answer)
                    result.rewards[solution] = scores["reward"]
                    judge(solution, scores, causes)
    return result
