"""Compare each row of a summary with the first of its kind, seed by seed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from statistics import fmean

from pf_drift.jobs.conditions import differing, differing_where_known, is_grading
from pf_drift.jobs.pair import Contrasts, Pair
from pf_drift.jobs.scores import REWARD, SOLVED, Scores
from pf_drift.jobs.stats import Contrast, by_seed
from pf_drift.jobs.trial import Trial
from pf_drift.jobs.verdict import decide
from pf_drift.shapes import AgentRow, Comparison, Difference, Differences


class _Row:
    """What a comparison needs of a row's trials, worked out once, as a baseline serves many."""

    def __init__(self, trials: list[Trial], row: AgentRow) -> None:
        self.job = row["job"]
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


def _differences(found: Contrasts) -> Differences:
    reward, solved = found[REWARD], found[SOLVED]
    return {"seeds": len(reward.gains), **_difference(reward), "solved": _difference(solved)}


def _task_differs(ours: list[Trial], theirs: list[Trial]) -> bool | None:
    """By the locks where all have one, since a checksum covers the whole folder, .git included.

    None where the checksums differ, and a damaged lock hides whether the task does.
    """

    def differs(digest: Callable[[Trial], str | None]) -> bool:
        first, second = set(map(digest, ours)) - {None}, set(map(digest, theirs)) - {None}
        return bool(first and second and first != second)

    locks = [trial.lock for trial in ours + theirs]
    checksum_differs = differs(lambda t: t.task_checksum)
    if not all(lock.task_graded or lock.is_damaged for lock in locks):
        return checksum_differs
    if differs(lambda t: t.lock.task_graded) or differs(lambda t: t.lock.task_seen):
        return True
    return None if checksum_differs and any(lock.is_damaged for lock in locks) else False


def _conditions_differ(first: _Row, second: _Row) -> list[str]:
    names = differing(first.conditions, second.conditions)
    if first.are_conditions_known and second.are_conditions_known:
        return sorted(names | differing_where_known(first.locked, second.locked))
    # The rest is a regrade's own, and not its agent's run.
    return sorted(name for name in names if name.startswith("agent.") or is_grading(name))


def compare(
    by_row: list[list[Trial]],
    rows: list[AgentRow],
    unfinished_jobs: Collection[str],
    partial_jobs: Collection[str],
) -> Iterator[Comparison]:
    rows_of_kind = Counter(row["kind"] for row in rows)
    baselines: dict[str, tuple[int, _Row]] = {}
    for index, trials in enumerate(by_row):
        other = _Row(trials, rows[index])
        baseline, first = baselines.setdefault(trials[0].kind, (index, other))
        if first is other:
            continue
        pair = Pair(first.scores, other.scores)
        jobs = dict.fromkeys([first.job, other.job])
        verdict, grounds = decide(
            pair,
            rows_compared=rows_of_kind[trials[0].kind] - 1,
            unfinished_jobs=[job for job in jobs if job in unfinished_jobs],
            partial_jobs=[job for job in jobs if job in partial_jobs],
        )
        tasks = [_task_differs(first.ran[seed], other.ran[seed]) for seed in pair.seeds]
        yield {
            "baseline": baseline,
            "other": index,
            "verdict": verdict,
            "grounds": grounds,
            **_differences(pair.scored),
            "errored_as_0": _differences(pair.errored_as_0) if pair.has_errors else None,
            "tasks_differ": tasks.count(True),
            "tasks_unknown": tasks.count(None),
            "conditions_differ": _conditions_differ(first, other),
            "conditions_unknown": not (first.are_conditions_known and other.are_conditions_known),
            "regraded": first.is_regraded or other.is_regraded,
        }
