"""The gate `--max-drop`, which holds later jobs to the first, and only like against like."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction

from pf_drift.jobs.conditions import is_grading
from pf_drift.jobs.scores import REWARD, SOLVED, TIMEOUT, Row, is_interrupted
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
            yield from _drops(baseline, row, max_drop)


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


def _timed_out_at_0(trial: TrialEntry) -> bool:
    return trial["exception"] == TIMEOUT and trial["reward"] == 0


def _share_timed_out(row: Row, seeds: set[int]) -> Fraction:
    marks = by_seed((t["seed"], float(_timed_out_at_0(t))) for t in row.scores.trials_on(seeds))
    return mean_over(seeds, marks, float)


def _allowances(baseline: Row, row: Row, seeds: set[int], excess: Fraction) -> str:
    """Why the figures in a reason may not be those of the rates."""

    def counts(test: Callable[[TrialEntry], bool]) -> list[int]:
        return [sum(map(test, side.scores.trials_on(seeds))) for side in (row, baseline)]

    text = ""
    ours, theirs = counts(is_interrupted)
    if ours or theirs:
        text += (
            f"; interrupted trials count as 0 for {row.name}, which has {ours}, "
            f"and as 1 for {baseline.name}, which has {theirs}"
        )
    ours, theirs = counts(_timed_out_at_0)
    if ours or theirs:
        text += (
            f"; {row.name} timed out and scored 0 in {ours} of its trials "
            f"and {baseline.name} in {theirs}"
        )
    if excess:
        text += f", so a share of {float(excess):.6g} counts as solved for {baseline.name}"
    return text


def _drops(baseline: Row, row: Row, max_drop: Fraction) -> Iterator[str]:
    if not (seeds := baseline.scores.seeds & row.scores.seeds):
        return
    # A provider that hung is recorded as the agent's timeout, and would lower the bar.
    excess = max(_share_timed_out(baseline, seeds) - _share_timed_out(row, seeds), Fraction(0))
    for measure in SOLVED, REWARD:
        before = mean_over(seeds, baseline.scores.at_best, measure.score) + excess
        after = mean_over(seeds, row.scores.at_worst, measure.score)
        if before - after > max_drop:
            yield (
                f"{row.name} has a {measure.name} of {float(after):.6g} against "
                f"{float(before):.6g} for {baseline.name}, on the {count_seeds(len(seeds))} that "
                f"both ran: a drop of more than {float(max_drop):g}"
                f"{_allowances(baseline, row, seeds, excess)}"
            )
