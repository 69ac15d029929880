"""Put each comparison's verdict in one sentence, for a reader who has never met a sign test."""

from collections import Counter
from collections.abc import Iterator

from pf_drift.jobs.scores import REWARD, SOLVED, TIMEOUT, Row, is_interrupted, named_rows
from pf_drift.jobs.verdict import LEVELS, MIN_SEEDS
from pf_drift.shapes import Comparison, MeasureName, Reading, Shortfall, Summary, Verdict
from pf_drift.text import Quote, count_seeds

_SHORTFALLS: dict[Shortfall, str] = {
    "mean_disagrees": "the row that leads on more seeds has no higher mean on that measure",
    "reward_needs_more": f"the {REWARD.name} is a second look, and needs p < {LEVELS[REWARD]}",
}


class _Sentence:
    """Its counts are of the seeds that both rows ran, with errored trials as 0."""

    def __init__(self, comparison: Comparison, rows: list[Row], quote: Quote) -> None:
        self.verdict, self.grounds, self.quote = comparison["verdict"], comparison["grounds"], quote
        self.baseline, self.other = rows[comparison["baseline"]], rows[comparison["other"]]
        self.seeds = self.baseline.scores.seeds & self.other.scores.seeds
        self.counts = comparison["errored_as_0"] or comparison

    def text(self) -> str:
        both = f"both {self.other.name} and {self.baseline.name}"
        if self.verdict == "no_common_seeds":
            return f"No seed was run by {both}, so they cannot be compared."
        if self.verdict == "too_few_seeds":
            return (
                f"With only {count_seeds(len(self.seeds))} run by {both}, there are too few "
                f"for any result to be clear: it takes at least {MIN_SEEDS}."
            )
        if jobs := self.grounds["unfinished_jobs"]:
            return (
                f"Finish {' and '.join(map(self.quote, jobs))} first: with trials unfinished there "
                "is no verdict, as those that finish first are no fair sample."
            )
        if as_they_stand := self.grounds["as_they_stand"]:
            return self._interrupted(as_they_stand)
        if measure := self.grounds["measure"]:
            return self._decided(measure)
        return self._undecided()

    def _interrupted(self, as_they_stand: Reading) -> str:
        # No command, as one that is wrong for this job would delete its trials.
        return (
            "The verdict depends on trials that an outage may have interrupted "
            f"({self._interruptions(self.other)}; {self._interruptions(self.baseline)}), "
            'so run them again, as "Fill in a job" in the manual describes; '
            "if you know that they are the agents' own faults, then as the trials stand, with "
            f"errored ones as 0, {self._claim(**as_they_stand)}."
        )

    def _decided(self, measure: MeasureName) -> str:
        trailing = self.baseline if self.verdict == "better" else self.other
        trials = trailing.scores.trials_on(self.seeds)
        timeouts = sum(t["exception"] == TIMEOUT and t["reward"] != 1 for t in trials)
        doubt = (
            f"; but {trailing.name} timed out in {timeouts} of the trials that it lost, "
            "as it also would if its provider hung"
        )
        return (
            f"{self._claim(self.verdict, measure)}: {self._scope()}, {self._leads(measure)}, "
            f"which is unlikely to be chance{doubt if timeouts else ''}."
        )

    def _undecided(self) -> str:
        solved, reward = self._leads(SOLVED.name), self._leads(REWARD.name)
        leads = f"by the {SOLVED.name}, {solved}"
        if reward != solved:
            leads += f", and by the {REWARD.name}, {reward}"
        reasons = dict.fromkeys(  # with no half marks, both measures give the same one
            f"; p = {lead['p']:.3g} is not enough, as {_SHORTFALLS[lead['shortfall']]}"
            for lead in self.grounds["weak_leads"]
        )
        why = "".join(reasons) or ", which could be chance"
        return f"No winner is clear {self._scope()}: {leads}{why}."

    def _claim(self, verdict: Verdict, measure: MeasureName | None) -> str:
        if not measure:
            return "no winner is clear"
        return f"{self.other.name} is {verdict} than {self.baseline.name} by the {measure}"

    def _scope(self) -> str:
        ours, theirs = self.other.scores.errored_as_0, self.baseline.scores.errored_as_0
        is_unequal = any(len(ours[seed]) != len(theirs[seed]) for seed in self.seeds)
        in_part = ", where a seed with unequal attempts counts in part" if is_unequal else ""
        return f"on the {len(self.seeds)} seeds that both ran{in_part}"

    def _leads(self, measure: MeasureName) -> str:
        found = self.counts["solved"] if measure == SOLVED.name else self.counts
        ours, theirs = found["better"], found["worse"]
        return f"{self.other.name} leads on {ours} and {self.baseline.name} on {theirs}"

    def _interruptions(self, side: Row) -> str:
        trials = filter(is_interrupted, side.scores.trials_on(self.seeds))
        counts = Counter(trial["exception"] or "errored" for trial in trials)
        found = ", ".join(f"{count} {self.quote(name)}" for name, count in counts.most_common())
        return f"{found or 'none'} for {side.name}"


def verdict_sentences(summary: Summary, names: list[str], quote: Quote) -> Iterator[str]:
    """One for each comparison, in order."""
    rows = named_rows(summary, map(quote, names))
    return (_Sentence(comparison, rows, quote).text() for comparison in summary["comparisons"])
