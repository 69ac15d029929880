"""Prove the task on one seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pf_drift.proof.blind import BLIND
from pf_drift.proof.promises import broken_promises, lagging_tickers, weekdays
from pf_drift.proof.solutions import SOLUTIONS, BrokenRuleError, Causes, Scores, solutions_for
from pf_drift.task import folder, generate, reference
from pf_drift.task import household as households


@dataclass
class SeedResult:
    seed: int
    kind: str
    rewards: dict[str, float] = field(default_factory=dict)  # by solution
    problems: dict[str, str] = field(default_factory=dict)  # by solution, or "inputs"
    breaches: frozenset[tuple[str, str]] = frozenset()
    lagging: tuple[str, ...] = ()
    distance: int = 0  # in weekdays, from as_of to the newest date


@contextmanager
def blame(result: SeedResult, solution: str) -> Iterator[None]:
    """Record a broken rule or a crash against this solution, and go on."""
    try:
        yield
    except BrokenRuleError as error:
        result.problems[solution] = str(error)
    except Exception as error:
        result.problems[solution] = f"{type(error).__name__}: {error}"


def require_its_rule(solution: str, scores: Scores, causes: Causes) -> None:
    """Raise unless the solution scored, and was diagnosed, as it must be."""
    rule = SOLUTIONS[solution]
    pays_in_full = scores["reward"] >= 1 and not all(rule.needs.values())
    if pays_in_full or not rule.needs.items() <= scores.items():
        raise BrokenRuleError(f"did not {rule.must}: scored {scores}")
    for metric, found in causes.items():
        if bool(found) == bool(scores[metric]) or not set(found) <= set(rule.causes):
            raise BrokenRuleError(f"got the causes {causes}, not {list(rule.causes)}")


def is_tried(solution: str, result: SeedResult) -> bool:
    """A trap-blind solution proves nothing where the right one that it spoils is wrong."""
    return solution not in BLIND or "careful" not in result.problems


def check_seed(seed: int, with_shell: bool, kind: str) -> SeedResult:
    result = SeedResult(seed, kind)
    with TemporaryDirectory(prefix="pf-drift-") as scratch, blame(result, "inputs"):
        app = Path(scratch)
        folder.write_seed(generate.generate(seed, kind), app)
        (app / "output").mkdir()
        household = households.read_household(app)
        answer = reference.work_out(household)
        result.breaches = frozenset(answer.breaches)
        result.lagging = tuple(lagging_tickers(household))
        result.distance = len(weekdays(answer.as_of, household.newest_date)) - 1
        if broken := broken_promises(household, answer, kind):
            result.problems["inputs"] = "not true: " + "; ".join(broken)
        for name, solution in solutions_for(kind).items():
            if is_tried(name, result) and (with_shell or not solution.is_slow):
                with blame(result, name):
                    scores, causes = solution.run(app, household, answer)
                    result.rewards[name] = scores["reward"]
                    require_its_rule(name, scores, causes)
    return result
