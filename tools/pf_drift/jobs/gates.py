"""The gates, which fail on a low score, on a drop from a baseline, and on missing evidence."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from pf_drift.jobs.scores import REWARD, SOLVED, Measure, Scores, is_interrupted
from pf_drift.jobs.sources import partial_note
from pf_drift.jobs.stats import mean_over
from pf_drift.shapes import AgentRow, Summary
from pf_drift.text import Quote, count_seeds


class Gates(NamedTuple):
    """The limit of each flag, or None where it is not given."""

    fail_under: Fraction | None
    require_solved: Fraction | None
    max_drop: Fraction | None


class _Row(NamedTuple):
    name: str
    totals: AgentRow
    scores: Scores


def gate_failures(summary: Summary, names: list[str], gates: Gates, quote: Quote) -> Iterator[str]:
    """Each reason why these jobs do not pass."""
    if all(limit is None for limit in gates):
        return
    named = zip(names, summary["agents"], strict=True)
    rows = [_Row(quote(name), row, Scores(row["trials"])) for name, row in named]
    for row in rows:
        yield from _under(row, REWARD, gates.fail_under)
        yield from _under(row, SOLVED, gates.require_solved)
    if gates.max_drop is not None:
        yield from _against_first_job(summary["jobs"], rows, gates.max_drop, quote)
    yield from _missing_evidence(summary, rows, quote)


def _under(row: _Row, measure: Measure, limit: Fraction | None) -> Iterator[str]:
    if limit is None:
        return
    if (mean := mean_over(row.scores.seeds, row.scores.errored_as_0, measure.score)) < limit:
        yield (
            f"{row.name} has a {measure.name} of {float(mean):.6g}, under {float(limit):g}, "
            f"with {row.totals['errored']} errored counted as 0"
        )


def _against_first_job(
    jobs: list[str], rows: list[_Row], max_drop: Fraction, quote: Quote
) -> Iterator[str]:
    by_job: dict[str, dict[str, list[_Row]]] = {job: defaultdict(list) for job in jobs}
    for row in rows:
        by_job[row.totals["job"]][row.totals["kind"]].append(row)
    first, *later = jobs
    if not by_job[first]:
        yield f"there is no baseline: the first job, {quote(first)}, has no trial of this task"
    for kind, baselines in by_job[first].items():
        if len(baselines) > 1:
            yield (
                f"the first job has {len(baselines)} baselines for {quote(kind)} seeds, and must "
                f"have just one: {', '.join(row.name for row in baselines)}"
            )
            continue
        for job in later:
            if not by_job[job][kind]:
                yield f"{quote(job)} has no trial of its own on the baseline's {quote(kind)} seeds"
            for row in by_job[job][kind]:
                yield from _drops(baselines[0], row, max_drop)


def _drops(baseline: _Row, row: _Row, max_drop: Fraction) -> Iterator[str]:
    seeds, needed = baseline.scores.seeds & row.scores.seeds, len(baseline.scores.seeds)
    if lacking := needed - len(seeds):
        yield f"{row.name} lacks {lacking} of the {count_seeds(needed)} that {baseline.name} ran"
    if not seeds:
        return
    ours, theirs = (sum(map(is_interrupted, r.scores.trials_on(seeds))) for r in (row, baseline))
    interrupted = (
        f"; interrupted trials count as 0 for {row.name}, which has {ours}, "
        f"and as 1 for {baseline.name}, which has {theirs}"
    )
    for measure in SOLVED, REWARD:
        before = mean_over(seeds, baseline.scores.at_best, measure.score)
        after = mean_over(seeds, row.scores.at_worst, measure.score)
        if before - after > max_drop:
            yield (
                f"{row.name} has a {measure.name} of {float(after):.6g} against "
                f"{float(before):.6g} for {baseline.name}, on the {count_seeds(len(seeds))} that "
                f"both ran: a drop of more than {float(max_drop):g}"
                f"{interrupted if ours or theirs else ''}"
            )


def _missing_evidence(summary: Summary, rows: list[_Row], quote: Quote) -> Iterator[str]:
    if summary["unfinished"]:
        yield f"unfinished trials: {summary['unfinished']}"
    yield from (partial_note(quote(job)) for job in summary["partial_jobs"])
    if not rows:
        yield "no trial of this task was scored"
    for row in rows:
        if not row.totals["scored"]:
            yield f"no trial of this task was scored for {row.name}"
