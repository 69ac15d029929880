"""Compare each row of a summary with the first of its kind, seed by seed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from statistics import fmean

from pf_drift.jobs.conditions import differing, differing_where_known, is_grading
from pf_drift.jobs.stats import by_seed, is_solved, sign_test
from pf_drift.jobs.trial import Trial
from pf_drift.jobs.verdict import decide, is_interrupted
from pf_drift.shapes import Comparison, Difference, Differences


class _Scores:
    """Each seed's mean reward and share fully solved. An errored trial counts as 0."""

    def __init__(self, trials: list[Trial]) -> None:
        rewards = [(trial.seed, trial.reward or 0) for trial in trials]
        self.rewards = by_seed(rewards)
        self.solved = by_seed((seed, is_solved(reward)) for seed, reward in rewards)


class _Row:
    """What a comparison needs of a row's trials, worked out once, as a baseline serves many."""

    def __init__(self, trials: list[Trial]) -> None:
        self.scored = _Scores([trial for trial in trials if trial.rewards])
        self.errored_as_0 = _Scores(trials)
        uninterrupted = [t for t in trials if not is_interrupted(t.reward, t.exception)]
        self.uninterrupted = _Scores(uninterrupted)
        self.ran: dict[int, list[Trial]] = defaultdict(list)  # by seed
        for trial in trials:
            self.ran[trial.seed].append(trial)
        self.conditions = {trial.conditions for trial in trials}
        self.locked = frozenset(field for t in trials for field in t.lock.texts | t.job_lock)
        self.are_conditions_known = all(trial.are_conditions_known for trial in trials)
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


def _differences(baseline: _Scores, other: _Scores) -> Differences:
    return {
        "seeds": len(other.rewards.keys() & baseline.rewards.keys()),
        **_difference(baseline.rewards, other.rewards),
        "solved": _difference(baseline.solved, other.solved),
    }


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


def compare(rows: list[list[Trial]]) -> Iterator[Comparison]:
    baselines: dict[str, tuple[int, _Row]] = {}
    for index, trials in enumerate(rows):
        other = _Row(trials)
        baseline, first = baselines.setdefault(trials[0].kind, (index, other))
        if first is other:
            continue
        seeds = other.ran.keys() & first.ran.keys()
        has_errors = any(not t.rewards for seed in seeds for t in first.ran[seed] + other.ran[seed])
        errored_as_0 = _differences(first.errored_as_0, other.errored_as_0)
        uninterrupted = _difference(first.uninterrupted.solved, other.uninterrupted.solved)
        yield {
            "baseline": baseline,
            "other": index,
            "verdict": decide(errored_as_0["solved"], uninterrupted),
            **_differences(first.scored, other.scored),
            "errored_as_0": errored_as_0 if has_errors else None,
            "tasks_differ": sum(_task_differs(first.ran[seed], other.ran[seed]) for seed in seeds),
            "conditions_differ": _conditions_differ(first, other),
            "conditions_unknown": not (first.are_conditions_known and other.are_conditions_known),
            "regraded": first.is_regraded or other.is_regraded,
        }
