"""Compare each row of a summary with the first of its kind, seed by seed."""

from collections.abc import Callable, Iterator
from statistics import fmean

from pf_drift.jobs.conditions import differing, differing_where_known, is_grading
from pf_drift.jobs.scores import REWARD, SOLVED, Scores
from pf_drift.jobs.stats import Attempts, Contrast, by_seed, contrast
from pf_drift.jobs.trial import Trial
from pf_drift.jobs.verdict import decide
from pf_drift.shapes import AgentRow, Comparison, Difference, Differences


class _Row:
    """What a comparison needs of a row's trials, worked out once, as a baseline serves many."""

    def __init__(self, trials: list[Trial], row: AgentRow) -> None:
        self.scores = Scores(row["trials"])
        self.ran = by_seed((trial.seed, trial) for trial in trials)
        self.conditions = {trial.conditions for trial in trials}
        self.locked = frozenset(field for t in trials for field in t.lock.texts | t.job_lock)
        self.are_conditions_known = all(trial.are_conditions_known for trial in trials)
        self.is_regraded = any(trial.is_regraded for trial in trials)


def _difference(found: Contrast) -> Difference:
    return {
        "mean_difference": fmean(found.gains) if found.gains else None,
        "better": found.better,
        "worse": found.worse,
        "same": len(found.gains) - found.better - found.worse,
        "p": found.p,
    }


def _differences(baseline: Attempts, other: Attempts) -> Differences:
    reward, solved = (contrast(baseline, other, measure.score) for measure in (REWARD, SOLVED))
    return {"seeds": len(reward.gains), **_difference(reward), "solved": _difference(solved)}


def _task_differs(ours: list[Trial], theirs: list[Trial]) -> bool:
    """By the locks where all have one, since a checksum covers the whole folder, .git included."""

    def differs(digest: Callable[[Trial], str | None]) -> bool:
        first, second = set(map(digest, ours)) - {None}, set(map(digest, theirs)) - {None}
        return bool(first and second and first != second)

    if all(trial.lock.task_graded or trial.lock.is_damaged for trial in ours + theirs):
        return differs(lambda t: t.lock.task_graded) or differs(lambda t: t.lock.task_seen)
    return differs(lambda t: t.task_checksum)


def _conditions_differ(first: _Row, second: _Row) -> list[str]:
    names = differing(first.conditions, second.conditions)
    if first.are_conditions_known and second.are_conditions_known:
        return sorted(names | differing_where_known(first.locked, second.locked))
    # The rest is a regrade's own, and not its agent's run.
    return sorted(name for name in names if name.startswith("agent.") or is_grading(name))


def compare(by_row: list[list[Trial]], rows: list[AgentRow]) -> Iterator[Comparison]:
    baselines: dict[str, tuple[int, _Row]] = {}
    for index, trials in enumerate(by_row):
        other = _Row(trials, rows[index])
        baseline, first = baselines.setdefault(trials[0].kind, (index, other))
        if first is other:
            continue
        seeds = other.ran.keys() & first.ran.keys()
        has_errors = any(not t.rewards for seed in seeds for t in first.ran[seed] + other.ran[seed])
        errored_as_0 = first.scores.errored_as_0, other.scores.errored_as_0
        yield {
            "baseline": baseline,
            "other": index,
            "verdict": decide(first.scores, other.scores).verdict,
            **_differences(first.scores.scored, other.scores.scored),
            "errored_as_0": _differences(*errored_as_0) if has_errors else None,
            "tasks_differ": sum(_task_differs(first.ran[seed], other.ran[seed]) for seed in seeds),
            "conditions_differ": _conditions_differ(first, other),
            "conditions_unknown": not (first.are_conditions_known and other.are_conditions_known),
            "regraded": first.is_regraded or other.is_regraded,
        }
