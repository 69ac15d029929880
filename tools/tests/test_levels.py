"""Several rows against one baseline share the levels, so that a sweep names no winner by chance."""

import pytest

from jobs import NAME, summary_of, trial
from outcomes import ALL, HALF, LOST, OUTAGE, SOLVED, trials, twenty

TWENTY_TO_SEVEN = [LOST] * 20 + [SOLVED] * 7, [SOLVED] * 20 + [LOST] * 7
SHARED_BY_TWO = (
    "with 2 rows against one baseline, the fully solved share needs p < 0.025 and the mean "
    "reward p < 0.005"
)

# The two jobs, the rows compared, the verdict alone and then, and how its sentence then ends.
CASES = {
    "one of ten": (
        *TWENTY_TO_SEVEN,
        10,
        ("better", "undecided"),
        "new leads on 20 and old on 7; p = 0.0192 is not enough, as with 10 rows against one "
        "baseline, the fully solved share needs p < 0.005 and the mean reward p < 0.001.",
    ),
    "one of two": (*TWENTY_TO_SEVEN, 2, ("better", "better"), "unlikely to be chance."),
    "one of three": (*TWENTY_TO_SEVEN, 3, ("better", "undecided"), "mean reward p < 0.00333."),
    "the reward's level": (
        [LOST] * 8,
        [HALF] * 8,
        2,
        ("better", "undecided"),
        f"; p = 0.00781 is not enough, as {SHARED_BY_TWO}.",
    ),
    **{
        f"{seeds} seeds for {rows} rows": (
            [LOST] * seeds,
            [SOLVED] * seeds,
            rows,
            ("better", "too_few_seeds"),
            f"it takes at least {least}, with {rows} rows against one baseline.",
        )
        for seeds, rows, least in [(6, 2, 7), (6, 3, 7), (7, 4, 8), (8, 7, 9)]
    },
    "just enough seeds": ([LOST] * 7, [SOLVED] * 7, 3, ("better", "better"), "to be chance."),
    "the reward does not overrule": (
        [SOLVED] * 6 + [LOST] * 30,
        [HALF] * 36,
        2,
        ("worse", "undecided"),
        f"; p = 0.0312 is not enough, as {SHARED_BY_TWO}; p = 6.96e-05 is not enough, as the "
        "other row leads by the fully solved share, which comes first.",
    ),
    "the reward may agree": (
        [LOST] * 20,
        twenty(SOLVED, 6, HALF),
        2,
        ("better", "better"),
        "by the mean reward: on the 20 seeds that both ran, new leads on 20 and old on 0, which is "
        "unlikely to be chance.",
    ),
    "as the trials stand": (
        [LOST] * 6 + [OUTAGE] + [SOLVED] * 13,
        [SOLVED] * 6 + [OUTAGE] + [SOLVED] * 13,
        2,
        ("interrupted", "interrupted"),
        "for each exception, no winner is clear.",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_alone_and_among_others(jobs, job, report, case):
    old, new, rows, verdicts, ending = CASES[case]
    both = jobs(old, new)
    # These share no seed with the baseline, and count all the same.
    others = job("others", [trial(1000, 1, f"other {n}") for n in range(rows - 1)])
    alone, among = (summary_of(*folders)["comparisons"][0] for folders in (both, [*both, others]))
    assert (alone["verdict"], among["verdict"]) == verdicts
    assert (alone["p"], alone["solved"]) == (among["p"], among["solved"])
    sentence = report(*both, others)[1].partition("new against old\n")[2].splitlines()[0]
    assert sentence.endswith(ending)


def test_rows_of_another_kind_share_no_level(job):
    messy = [trial(1, 1, agent, task=f"{NAME}-messy-1") for agent in "abc"]
    old, new = job("old", trials("old", twenty(LOST, 6))), job("new", trials("new", ALL) + messy)
    found = [
        (c["verdict"], c["grounds"]["rows_compared"]) for c in summary_of(old, new)["comparisons"]
    ]
    assert found == [("too_few_seeds", 2), ("too_few_seeds", 2), ("better", 1)]
