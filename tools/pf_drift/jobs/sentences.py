"""Say each comparison's verdict in one sentence, for a reader who has never met a sign test."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pf_drift.jobs.scores import REWARD, SOLVED, TIMEOUT, Measure, Scores, is_interrupted
from pf_drift.jobs.stats import Contrast, contrast
from pf_drift.jobs.verdict import MIN_SEEDS, Conclusion, decide, reading
from pf_drift.shapes import Summary
from pf_drift.text import Quote, count_seeds


class _Side(NamedTuple):
    name: str
    scores: Scores


class _Pair:
    """Two rows, on the seeds that both ran."""

    def __init__(self, baseline: _Side, other: _Side, quote: Quote) -> None:
        self.baseline, self.other, self.quote = baseline, other, quote
        self.seeds = baseline.scores.seeds & other.scores.seeds
        self.as_they_stand = baseline.scores.errored_as_0, other.scores.errored_as_0

    def sentence(self) -> str:
        both = f"both {self.other.name} and {self.baseline.name}"
        match decide(self.baseline.scores, self.other.scores):
            case Conclusion("no_common_seeds"):
                return f"No seed was run by {both}, so they cannot be compared."
            case Conclusion("too_few_seeds"):
                return (
                    f"With only {count_seeds(len(self.seeds))} run by {both}, there are too few "
                    f"for any result to be clear: it takes at least {MIN_SEEDS}."
                )
            case Conclusion("interrupted"):
                return self._interrupted()
            case Conclusion(measure=Measure() as measure) as conclusion:
                return self._decided(conclusion, measure)
        return self._undecided()

    def _interrupted(self) -> str:
        return (
            "The verdict depends on trials that an outage may have interrupted "
            f"({self._interruptions(self.other)}; {self._interruptions(self.baseline)}): "
            "if you know that those are the agents' own faults, then as the trials stand, with "
            f"errored ones as 0, {self._claim(reading(*self.as_they_stand))}; "
            "otherwise run them again with `harbor job resume -f`."
        )

    def _decided(self, conclusion: Conclusion, measure: Measure) -> str:
        trailing = self.baseline if conclusion.verdict == "better" else self.other
        timeouts = sum(t["exception"] == TIMEOUT for t in trailing.scores.trials_on(self.seeds))
        doubt = (
            f"; but {trailing.name} timed out in {timeouts} of those trials, "
            "as it also would if its provider hung"
        )
        return (
            f"{self._claim(conclusion)}: {self._scope()}, "
            f"{self._leads(self._contrast(measure))}, which is unlikely to be chance"
            f"{doubt if timeouts else ''}."
        )

    def _undecided(self) -> str:
        solved, reward = self._contrast(SOLVED), self._contrast(REWARD)
        leads = f"by the {SOLVED.name}, {self._leads(solved)}"
        if (reward.better, reward.worse) != (solved.better, solved.worse):
            leads += f", and by the {REWARD.name}, {self._leads(reward)}"
        return f"No winner is clear {self._scope()}: {leads}, which could be chance."

    def _claim(self, conclusion: Conclusion) -> str:
        verdict, measure = conclusion
        if not measure:
            return "no winner is clear"
        return f"{self.other.name} is {verdict} than {self.baseline.name} by the {measure.name}"

    def _scope(self) -> str:
        theirs, ours = self.as_they_stand
        is_unequal = any(len(ours[seed]) != len(theirs[seed]) for seed in self.seeds)
        in_part = ", where a seed with unequal attempts counts in part" if is_unequal else ""
        return f"on the {len(self.seeds)} seeds that both ran{in_part}"

    def _contrast(self, measure: Measure) -> Contrast:
        return contrast(*self.as_they_stand, measure.score)

    def _leads(self, found: Contrast) -> str:
        leads = (
            f"{self.other.name} leads on {found.better} and {self.baseline.name} on {found.worse}"
        )
        if found.better == found.worse or found.mean_agrees:
            return leads
        leader = self.other if found.better > found.worse else self.baseline
        return f"{leads} (though the mean of {leader.name} is no higher)"

    def _interruptions(self, side: _Side) -> str:
        trials = filter(is_interrupted, side.scores.trials_on(self.seeds))
        counts = Counter(trial["exception"] or "errored" for trial in trials)
        found = ", ".join(f"{count} {self.quote(name)}" for name, count in counts.most_common())
        return f"{found or 'none'} for {side.name}"


def verdict_sentences(summary: Summary, names: list[str], quote: Quote) -> Iterator[str]:
    """One for each comparison, in order."""
    rows = zip(names, summary["agents"], strict=True)
    sides = [_Side(quote(name), Scores(row["trials"])) for name, row in rows]
    for pair in summary["comparisons"]:
        yield _Pair(sides[pair["baseline"]], sides[pair["other"]], quote).sentence()
