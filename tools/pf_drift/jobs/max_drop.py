"""The gate `--max-drop`, which holds later jobs to the first, and only like against like."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from operator import itemgetter

from pf_drift.jobs.conditions import is_grading
from pf_drift.jobs.phrases import count_exceptions
from pf_drift.jobs.scores import AGENTS_OWN, REWARD, SOLVED, Row
from pf_drift.jobs.stats import by_seed, mean_over
from pf_drift.shapes import Comparison, Summary, TrialEntry
from pf_drift.text import Quote, count_seeds

_ONE_EXPORT = "run both jobs on one export"


def against_first_job(
    summary: Summary, rows: list[Row], max_drop: Fraction, quote: Quote
) -> Iterator[str]:
    """Each reason to fail, but for a job with no row, which every gate fails."""
    by_job: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_job[row.totals["job"]][row.totals["kind"]].append(row)
    if not (baselines := by_job.pop(summary["jobs"][0], None)):
        return
    for kind, found in baselines.items():
        if len(found) > 1:
            yield (
                f"the first job has {len(found)} baselines for {quote(kind)} seeds, and must "
                f"have just one: {', '.join(row.name for row in found)}"
            )
    for job, kinds in by_job.items():
        for kind in sorted(baselines.keys() - kinds.keys()):
            yield f"{quote(job)} has no trial of its own on the baseline's {quote(kind)} seeds"
        for kind in sorted(kinds.keys() - baselines.keys()):
            yield f"{quote(job)} has {quote(kind)} seeds, and the baseline has none; {_ONE_EXPORT}"
    for comparison in summary["comparisons"]:
        baseline, row = rows[comparison["baseline"]], rows[comparison["other"]]
        if len(baselines.get(row.totals["kind"], [])) == 1:
            yield from _unlike(baseline, row, comparison, quote)
            yield from _drops(baseline, row, max_drop, quote)


def _unlike(baseline: Row, row: Row, comparison: Comparison, quote: Quote) -> Iterator[str]:
    for one, other in (row, baseline), (baseline, row):
        if lacking := len(other.scores.seeds - one.scores.seeds):
            ran = count_seeds(len(other.scores.seeds))
            yield f"{one.name} lacks {lacking} of the {ran} that {other.name} ran"
    both = f"{row.name} and {baseline.name}"
    if seeds := comparison["tasks_differ"]:
        yield f"the task differs between {both} on {count_seeds(seeds)}; {_ONE_EXPORT}"
    if seeds := comparison["tasks_unknown"]:
        yield f"a damaged lock hides whether {both} ran the same task on {count_seeds(seeds)}"
    # Other conditions may differ, as a prompt or a time limit can be the change that is gated.
    if fields := list(filter(is_grading, comparison["conditions_differ"])):
        yield f"the grading differs between {both} in {', '.join(map(quote, fields))}"


def _is_blamed_0(trial: TrialEntry) -> bool:
    """Whether it scored 0 with an exception that only `--blame-agent` makes the agent's own."""
    is_own_0 = trial["reward"] == 0 and not trial["interrupted"]
    return is_own_0 and trial["exception"] not in (None, *AGENTS_OWN)


def _share_blamed(row: Row, seeds: set[int], name: str | None) -> Fraction:
    trials = row.scores.trials_on(seeds)
    marks = by_seed((t["seed"], float(t["exception"] == name and _is_blamed_0(t))) for t in trials)
    return mean_over(seeds, marks, float)


def _excess(baseline: Row, row: Row, seeds: set[int]) -> Fraction:
    """The baseline's extra share of each blamed exception, added up. None offsets another."""
    names = {t["exception"] for t in baseline.scores.trials_on(seeds) if _is_blamed_0(t)}
    gaps = (_share_blamed(baseline, seeds, n) - _share_blamed(row, seeds, n) for n in names)
    return Fraction(sum(gap for gap in gaps if gap > 0))


def _allowances(baseline: Row, row: Row, seeds: set[int], excess: Fraction, quote: Quote) -> str:
    """Why the figures in a reason may not be those of the rates."""
    ours, theirs = row.scores.trials_on(seeds), baseline.scores.trials_on(seeds)
    text = ""
    if any(trial["interrupted"] for trial in ours + theirs):
        counts = count_exceptions((row, baseline), seeds, itemgetter("interrupted"), quote)
        text += (
            f"; interrupted trials ({counts}) count as 0 for {row.name} "
            f"and as 1 for {baseline.name}"
        )
    if any(trial["interrupted"] and trial["reward"] is not None for trial in theirs):
        text += "; `--blame-agent NAME` is for an exception that you know to be the agent's own"
    if any(map(_is_blamed_0, ours + theirs)):
        counts = count_exceptions((row, baseline), seeds, _is_blamed_0, quote)
        text += f"; trials scored 0 with an exception that you blame on the agent ({counts})"
    if excess:
        text += f", so a share of {float(excess):.6g} counts as solved for {baseline.name}"
    return text


def _drops(baseline: Row, row: Row, max_drop: Fraction, quote: Quote) -> Iterator[str]:
    if not (seeds := baseline.scores.seeds & row.scores.seeds):
        return
    # A --blame-agent that is left in a script must not let a later outage lower the bar.
    excess = _excess(baseline, row, seeds)
    for measure in SOLVED, REWARD:
        before = mean_over(seeds, baseline.scores.at_best, measure.score) + excess
        after = mean_over(seeds, row.scores.at_worst, measure.score)
        if before - after > max_drop:
            yield (
                f"{row.name} has a {measure.name} of {float(after):.6g} against "
                f"{float(before):.6g} for {baseline.name}, on the {count_seeds(len(seeds))} that "
                f"both ran: a drop of more than {float(max_drop):g}"
                f"{_allowances(baseline, row, seeds, excess, quote)}"
            )
