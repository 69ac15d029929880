"""What the verdicts, the gates and the notes all say in the same words."""

from collections import Counter
from collections.abc import Callable, Iterable

from pf_drift.jobs.scores import Row
from pf_drift.shapes import TrialEntry
from pf_drift.text import Quote

# No command is given, as one that is wrong for the job would delete its trials.
AS_THE_MANUAL_SAYS = 'as "Fill in a job" in the manual describes'
RESUME = f"resume it, or its source if it is a regrade, {AS_THE_MANUAL_SAYS}"


def partial_note(job: str) -> str:
    return (
        f"{job} is partial: it may lack trials that cannot be counted, as it comes from "
        "`harbor run --diff`, or from a regrade whose source is partial or cannot be found."
    )


def count_exceptions(
    rows: Iterable[Row], seeds: set[int], counts: Callable[[TrialEntry], bool], quote: Quote
) -> str:
    """Of the trials that count, as in "2 ApiError, 1 KeyError for new; none for old"."""

    def of_row(row: Row) -> str:
        names = Counter(
            t["exception"] or "errored" for t in row.scores.trials_on(seeds) if counts(t)
        )
        found = ", ".join(f"{count} {quote(name)}" for name, count in names.most_common())
        return f"{found or 'none'} for {row.name}"

    return "; ".join(map(of_row, rows))
