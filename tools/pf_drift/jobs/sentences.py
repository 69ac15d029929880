"""Put each comparison's verdict in one sentence, for a reader who has never met a sign test."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from pf_drift.jobs.phrases import AS_THE_MANUAL_SAYS, RESUME, count_exceptions
from pf_drift.jobs.scores import REWARD, SOLVED, Row, named_rows
from pf_drift.jobs.verdict import level, min_seeds
from pf_drift.shapes import Comparison, MeasureName, Reading, Shortfall, Summary, Verdict, WeakLead
from pf_drift.text import Quote, count_seeds


class _Sentence:
    """Its counts are of the seeds that both rows ran, with errored trials as 0."""

    def __init__(self, comparison: Comparison, rows: list[Row], quote: Quote) -> None:
        self.verdict, self.grounds, self.quote = comparison["verdict"], comparison["grounds"], quote
        self.baseline, self.other = rows[comparison["baseline"]], rows[comparison["other"]]
        self.seeds = self.baseline.scores.seeds & self.other.scores.seeds
        self.counts = comparison["errored_as_0"] or comparison
        self.has_errors = bool(comparison["errored_as_0"])
        self.rows_compared = self.grounds["rows_compared"]
        self.with_rows = f"with {self.rows_compared} rows against one baseline"

    def text(self) -> str:
        if gaps := "; ".join(self._gaps()):
            return (
                f"There is no verdict, as the trials that are there may be no fair sample: {gaps}."
            )
        both = f"both {self.other.name} and {self.baseline.name}"
        if self.verdict == "no_common_seeds":
            return f"No seed was run by {both}, so they cannot be compared."
        if self.verdict == "too_few_seeds":
            least = min_seeds(self.rows_compared)
            shared = f", {self.with_rows}" if self.rows_compared > 1 else ""
            return (
                f"With only {count_seeds(len(self.seeds))} run by {both}, there are too few "
                f"for any result to be clear: it takes at least {least}{shared}."
            )
        if as_they_stand := self.grounds["as_they_stand"]:
            return self._interrupted(as_they_stand)
        if measure := self.grounds["measure"]:
            return (
                f"{self._claim(self.verdict, measure)}: {self._scope()}, {self._leads(measure)}, "
                "which is unlikely to be chance."
            )
        return self._undecided()

    def _gaps(self) -> Iterator[str]:
        for job in self.grounds["unfinished_jobs"]:
            yield f"{self.quote(job)} is unfinished, so {RESUME}"
        for job in self.grounds["partial_jobs"]:
            yield f"{self.quote(job)} may lack trials, as it is partial"

    def _interrupted(self, as_they_stand: Reading) -> str:
        rows = self.other, self.baseline
        counts = count_exceptions(rows, self.seeds, itemgetter("interrupted"), self.quote)
        # The flag would not give this reading where a trial errored, as that stays interrupted.
        how = "errored ones as 0" if self.has_errors else "`--blame-agent NAME` for each exception"
        return (
            f"The verdict depends on trials that an outage may have interrupted ({counts}), "
            f"so run them again only if an outage did, {AS_THE_MANUAL_SAYS}; "
            "if you know that they are the agents' own faults, then as the trials stand, "
            f"with {how}, {self._claim(**as_they_stand)}."
        )

    def _undecided(self) -> str:
        solved, reward = self._leads(SOLVED.name), self._leads(REWARD.name)
        leads = f"by the {SOLVED.name}, {solved}"
        if reward != solved:
            leads += f", and by the {REWARD.name}, {reward}"
        by_p = defaultdict(list)  # with no half marks, both measures give the same one
        for lead in self.grounds["weak_leads"]:
            by_p[f"p = {lead['p']:.3g}"].append(lead)
        why = "".join(self._not_enough(p, alike) for p, alike in by_p.items())
        return f"No winner is clear {self._scope()}: {leads}{why or ', which could be chance'}."

    def _not_enough(self, p: str, leads: list[WeakLead]) -> str:
        whose = " of the scored trials alone" if all(lead["scored_alone"] for lead in leads) else ""
        reasons = dict.fromkeys(self._reason(lead["shortfall"]) for lead in leads)
        return f"; {p}{whose} is not enough, as {', and as '.join(reasons)}"

    def _reason(self, shortfall: Shortfall) -> str:
        if shortfall == "mean_disagrees":
            return "the row that leads on more seeds has no higher mean on that measure"
        if shortfall == "solved_disagrees":
            return f"the other row leads by the {SOLVED.name}, which comes first"
        solved, reward = (f"p < {level(m, self.rows_compared):.3g}" for m in (SOLVED, REWARD))
        if self.rows_compared == 1:
            return f"the {REWARD.name} is a second look, and needs {reward}"
        return f"{self.with_rows}, the {SOLVED.name} needs {solved} and the {REWARD.name} {reward}"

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


def verdict_sentences(summary: Summary, names: list[str], quote: Quote) -> Iterator[str]:
    """One for each comparison, in order."""
    rows = named_rows(summary, map(quote, names))
    return (_Sentence(comparison, rows, quote).text() for comparison in summary["comparisons"])
