"""The gates, which fail on a low score, on a drop from a baseline, and on missing evidence."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from pf_drift.jobs.max_drop import against_first_job
from pf_drift.jobs.phrases import RESUME, partial_note
from pf_drift.jobs.scores import REWARD, SOLVED, Measure, Row, named_rows
from pf_drift.jobs.stats import mean_over
from pf_drift.shapes import Summary, TrialEntry
from pf_drift.text import Quote


class Gates(NamedTuple):
    """The limit of each flag, or None where it is not given."""

    fail_under: Fraction | None
    require_solved: Fraction | None
    max_drop: Fraction | None


def gate_failures(summary: Summary, names: list[str], gates: Gates, quote: Quote) -> Iterator[str]:
    """Each reason why these jobs do not pass."""
    if all(limit is None for limit in gates):
        return
    rows = named_rows(summary, map(quote, names))
    for row in rows:
        yield from _under(row, REWARD, gates.fail_under)
        yield from _under(row, SOLVED, gates.require_solved)
    if gates.max_drop is not None:
        yield from against_first_job(summary, rows, gates.max_drop, quote)
    yield from _missing_evidence(summary, rows, quote)


def _under(row: Row, measure: Measure, limit: Fraction | None) -> Iterator[str]:
    if limit is None:
        return
    if (mean := mean_over(row.scores.seeds, row.scores.errored_as_0, measure.score)) < limit:
        yield (
            f"{row.name} has a {measure.name} of {float(mean):.6g}, under {float(limit):g}, "
            f"with {row.totals['errored']} errored counted as 0"
        )


def _errored_or_0_with_exception(trial: TrialEntry) -> bool:
    return trial["reward"] is None or (trial["reward"] == 0 and bool(trial["exception"]))


def _missing_evidence(summary: Summary, rows: list[Row], quote: Quote) -> Iterator[str]:
    for job, count in summary["unfinished_by_job"].items():
        yield f"unfinished trials: {count} in {quote(job)}; {RESUME}"
    yield from (partial_note(quote(job)) for job in summary["partial_jobs"])
    with_rows = {row.totals["job"] for row in rows}
    for job in summary["jobs"]:
        if job not in with_rows:
            yield f"{quote(job)} has no trial of this task, or only copies of an earlier job's"
    for row in rows:
        if all(map(_errored_or_0_with_exception, row.totals["trials"])):
            yield f"every trial of {row.name} errored, or scored 0 with an exception"
