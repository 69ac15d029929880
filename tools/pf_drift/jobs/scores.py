"""A row's rewards at each seed, under each way to count an errored or interrupted trial."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from pf_drift.jobs.stats import Attempts, by_seed
from pf_drift.shapes import AgentRow, MeasureName, Summary, TrialEntry

# Harbor's error_policy.py blames the agent for these, and CI compares the two lists. It blames it
# for two more, which an outage causes too: a provider that hangs gives AgentTimeoutError, and an
# outage that Harbor does not recognise gives NonZeroAgentExitCodeError.
AGENTS_OWN = {
    "AgentSafetyRefusalError",
    "ContentPolicyViolationError",
    "ContextLengthExceededError",
    "ContextWindowExceededError",
    "OutputLengthExceededError",
    "OutputTokenExceededError",
}


class Measure(NamedTuple):
    name: MeasureName
    score: Callable[[float], float]  # of a trial with this reward


REWARD = Measure("mean reward", float)
SOLVED = Measure("fully solved share", lambda reward: float(reward == 1))


def is_interrupted(reward: float | None, exception: str | None, blamed: Collection[str]) -> bool:
    """Whether a trial's loss may be its provider's. `blamed` is what `--blame-agent` names."""
    if reward is None:  # errored, so nobody knows its score, whoever is to blame
        return True
    return reward < 1 and exception not in (None, *AGENTS_OWN, *blamed)


class Scores:
    """Each way is worked out at most once for a row, as a baseline serves many."""

    def __init__(self, trials: list[TrialEntry]) -> None:
        self._trials = trials
        self._by_seed = by_seed((t["seed"], t) for t in trials)
        self.seeds = self._by_seed.keys()

    def trials_on(self, seeds: Iterable[int]) -> list[TrialEntry]:
        return [trial for seed in sorted(seeds) for trial in self._by_seed[seed]]

    @cached_property
    def scored(self) -> Attempts:
        return by_seed((t["seed"], t["reward"]) for t in self._trials if t["reward"] is not None)

    @cached_property
    def errored_as_0(self) -> Attempts:
        return by_seed((t["seed"], t["reward"] or 0) for t in self._trials)

    # Nobody knows what an interrupted trial would have scored, but it lies between these two.
    @cached_property
    def at_worst(self) -> Attempts:
        return self._interrupted_as(0)

    @cached_property
    def at_best(self) -> Attempts:
        return self._interrupted_as(1)

    def _interrupted_as(self, reward: float) -> Attempts:
        return by_seed(
            (t["seed"], reward if t["interrupted"] else t["reward"] or 0) for t in self._trials
        )


class Row(NamedTuple):
    name: str
    totals: AgentRow
    scores: Scores


def named_rows(summary: Summary, names: Iterable[str]) -> list[Row]:
    named = zip(names, summary["agents"], strict=True)
    return [Row(name, row, Scores(row["trials"])) for name, row in named]
