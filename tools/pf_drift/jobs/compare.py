"""Compare each row of a summary with the first of its kind, on the seeds that both scored."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from statistics import fmean

from pf_drift.jobs.conditions import differing, differing_where_known
from pf_drift.jobs.stats import by_seed, is_solved, sign_test
from pf_drift.jobs.trial import Trial
from pf_drift.shapes import Comparison, Difference


class _Row:
    """What a comparison needs of a row's trials, worked out once, as a baseline serves many."""

    def __init__(self, trials: list[Trial]) -> None:
        rewards = [(trial.seed, trial.rewards["reward"]) for trial in trials if trial.rewards]
        self.rewards = by_seed(rewards)
        self.solved = by_seed((seed, is_solved(reward)) for seed, reward in rewards)
        self.scored: dict[int, list[Trial]] = defaultdict(list)  # by seed
        for trial in trials:
            if trial.rewards:
                self.scored[trial.seed].append(trial)
        self.conditions = {trial.conditions for trial in trials}
        self.locked = frozenset(field for trial in trials for field in trial.locked)
        self.is_regraded = any(trial.is_regraded for trial in trials)


def _difference(baseline: dict[int, Fraction], other: dict[int, Fraction]) -> Difference:
    gains = [other[seed] - baseline[seed] for seed in other.keys() & baseline.keys()]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return {
        "mean_difference": fmean(gains) if gains else None,
        "better": better,
        "worse": worse,
        "same": len(gains) - better - worse,
        "p": sign_test(better, worse),
    }


def _task_differs(*sides: list[Trial]) -> bool:
    """By the locks where all have one, since a checksum covers the whole folder, .git included."""
    has_locks = all(trial.task_graded for trials in sides for trial in trials)
    for digest in ("task_graded", "task_seen") if has_locks else ("task_checksum",):
        ours, theirs = ({getattr(trial, digest) for trial in trials} - {None} for trials in sides)
        if ours and theirs and ours != theirs:
            return True
    return False


def _conditions_differ(first: _Row, second: _Row) -> list[str]:
    names = differing(first.conditions, second.conditions)
    if first.is_regraded or second.is_regraded:  # the rest is the regrade's, and not the run's
        return sorted(name for name in names if name.startswith(("agent.", "verifier.")))
    return sorted(names | differing_where_known(first.locked, second.locked))


def compare(rows: list[list[Trial]]) -> Iterator[Comparison]:
    baselines: dict[str, tuple[int, _Row]] = {}
    for index, trials in enumerate(rows):
        other = _Row(trials)
        baseline, first = baselines.setdefault(trials[0].kind, (index, other))
        if first is not other:
            seeds = other.scored.keys() & first.scored.keys()
            yield {
                "baseline": baseline,
                "other": index,
                "seeds": len(seeds),
                **_difference(first.rewards, other.rewards),
                "solved": _difference(first.solved, other.solved),
                "tasks_differ": sum(_task_differs(first.scored[s], other.scored[s]) for s in seeds),
                "conditions_differ": _conditions_differ(first, other),
                "regraded": first.is_regraded or other.is_regraded,
            }
