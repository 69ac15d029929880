"""Each comparison opens with one true sentence."""

import pytest

from jobs import summary_of, trial
from outcomes import (
    ALL,
    ERRORED,
    FOUR_OF_FIVE,
    HALF,
    LOST,
    OUTAGE,
    OWN,
    SOLVED,
    TIMEOUT,
    trials,
    twenty,
)


def interrupted(exceptions, as_they_stand):
    return (
        f"The verdict depends on trials that an outage may have interrupted ({exceptions}), so run "
        'them again only if an outage did, as "Fill in a job" in the manual describes; if you know '
        f"that they are the agents' own faults, then as the trials stand, with {as_they_stand}."
    )


SENTENCES = {
    "better": (
        twenty(LOST, 8),
        [SOLVED] * 18 + [(1, "AgentTimeoutError"), LOST],
        "`new` is better than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 8 and `old` on 1, which is unlikely to be chance.",
    ),
    "worse, with an error": (
        ALL,
        [ERRORED, *twenty(OWN, 6)[:-1], LOST],
        "`new` is worse than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 0 and `old` on 7, which is unlikely to be chance.",
    ),
    "worse, with timeouts only where it solved": (
        ALL,
        twenty((1, "AgentTimeoutError"), 12, LOST),
        "`new` is worse than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 0 and `old` on 8, which is unlikely to be chance.",
    ),
    "by the measure that no outage decides": (
        twenty(ERRORED, 8, LOST),
        twenty(SOLVED, 8, HALF),
        "`new` is better than `old` by the mean reward: on the 20 seeds that both ran, "
        "`new` leads on 20 and `old` on 0, which is unlikely to be chance.",
    ),
    "worse by that measure": (
        twenty(SOLVED, 8, HALF),
        twenty(ERRORED, 8, LOST),
        "`new` is worse than `old` by the mean reward: on the 20 seeds that both ran, "
        "`new` leads on 0 and `old` on 20, which is unlikely to be chance.",
    ),
    "undecided": (
        [SOLVED] * 6,
        [SOLVED] + [LOST] * 5,
        "No winner is clear on the 6 seeds that both ran: by the fully solved share, `new` leads "
        "on 0 and `old` on 5, which could be chance.",
    ),
    "undecided, with half marks": (
        [HALF] * 7,
        [LOST] * 7,
        "No winner is clear on the 7 seeds that both ran: by the fully solved share, `new` leads "
        "on 0 and `old` on 0, and by the mean reward, `new` leads on 0 and `old` on 7; p = 0.0156 "
        "is not enough, as the mean reward is a second look, and needs p < 0.01.",
    ),
    "undecided, with unequal attempts": (
        [FOUR_OF_FIVE] * 50,
        [SOLVED] * 40 + [LOST] * 10,
        "No winner is clear on the 50 seeds that both ran, where a seed with unequal attempts "
        "counts in part: by the fully solved share, `new` leads on 8 and `old` on 8, which could "
        "be chance.",
    ),
    "undecided, with a lower mean": (
        [FOUR_OF_FIVE] * 45 + [[SOLVED] * 5] * 10,
        [[SOLVED] * 5] * 45 + [[LOST] * 5] * 10,
        "No winner is clear on the 55 seeds that both ran: by the fully solved share, `new` leads "
        "on 45 and `old` on 10; p = 2.06e-06 is not enough, as the row that leads on more seeds "
        "has no higher mean on that measure.",
    ),
    "undecided, with a low p on scored trials alone": (
        [HALF] * 7 + [ERRORED],
        [LOST] * 7 + [SOLVED],
        "No winner is clear on the 8 seeds that both ran: by the fully solved share, `new` leads "
        "on 1 and `old` on 0, and by the mean reward, `new` leads on 1 and `old` on 7; p = 0.0156 "
        "of the scored trials alone is not enough, as the mean reward is a second look, and needs "
        "p < 0.01.",
    ),
    "undecided, with one low p both ways": (
        [HALF] * 7 + [LOST],
        [LOST] * 7 + [ERRORED],
        "No winner is clear on the 8 seeds that both ran: by the fully solved share, `new` leads "
        "on 0 and `old` on 0, and by the mean reward, `new` leads on 0 and `old` on 7; p = 0.0156 "
        "is not enough, as the mean reward is a second look, and needs p < 0.01.",
    ),
    "undecided, with a low p only with errored trials as 0": (
        [HALF] * 7,
        [LOST] * 5 + [ERRORED] * 2,
        "No winner is clear on the 7 seeds that both ran: by the fully solved share, `new` leads "
        "on 0 and `old` on 0, and by the mean reward, `new` leads on 0 and `old` on 7; p = 0.0156 "
        "is not enough, as the mean reward is a second look, and needs p < 0.01.",
    ),
    "undecided, with one p for two reasons": (
        [[LOST] * 10] * 9 + [[SOLVED] * 10],
        [[SOLVED, *[HALF] * 9]] * 9 + [[HALF] * 10],
        "No winner is clear on the 10 seeds that both ran: by the fully solved share, `new` leads "
        "on 9 and `old` on 1; p = 0.0215 is not enough, as the row that leads on more seeds has no "
        "higher mean on that measure, and as the mean reward is a second look, and needs p < 0.01.",
    ),
    "too few seeds": (
        [SOLVED],
        [LOST, LOST],
        "With only 1 seed run by both `new` and `old`, there are too few for any result to be "
        "clear: it takes at least 6.",
    ),
    "interrupted": (
        ALL,
        [TIMEOUT, (None, None), *[OUTAGE] * 6, *[SOLVED] * 12, OUTAGE],
        interrupted(
            "6 `BadGatewayError`, 1 `AgentTimeoutError`, 1 `errored` for `new`; none for `old`",
            "errored ones as 0, `new` is worse than `old` by the fully solved share",
        ),
    ),
    "interrupted, and undecided as it stands": (
        twenty((None, "<b>@x"), 6),
        twenty(LOST, 6),
        interrupted("none for `new`; 6 `<b>@x` for `old`", "errored ones as 0, no winner is clear"),
    ),
    "interrupted, and worse only with errored trials as 0": (
        ALL,
        twenty(ERRORED, 6),
        interrupted(
            "6 `ApiError` for `new`; none for `old`",
            "errored ones as 0, `new` is worse than `old` by the fully solved share",
        ),
    ),
    "interrupted, and all scored on the seeds that both ran": (
        twenty(TIMEOUT, 8),
        [*ALL, ERRORED],
        interrupted(
            "none for `new`; 8 `AgentTimeoutError` for `old`",
            "`--blame-agent NAME` for each exception, `new` is better than `old` by the fully "
            "solved share",
        ),
    ),
}


@pytest.mark.parametrize("case", SENTENCES)
def test_a_comparison_opens_with_one_sentence(jobs, report, case):
    old, new, sentence = SENTENCES[case]
    both = jobs(old, new)
    text = report(*both)[1]
    assert f"new against old\n  {sentence}\n  reward: ".replace("`", "") in text.replace("`", "")
    assert "`new`" not in text
    assert f"\n\n{sentence}\n\n| agent | against |" in report(*both, "--markdown")[1]


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_jobs_with_no_common_seed_get_no_figure(job, report, form):
    jobs = job("old", trials("old", [SOLVED] * 6)), job("new", trials("new", [LOST] * 6, 7))
    assert summary_of(*jobs)["comparisons"][0]["verdict"] == "no_common_seeds"
    sentence = "No seed was run by both new and old, so they cannot be compared."
    out = report(*jobs, *form)[1].replace("`", "")
    assert out.endswith(f"{sentence}\n\nUnfinished trials: 0\n")


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_only_a_measure_with_seeds_has_a_line(job, report, form):
    out = report(job("old", [trial(1, 1)]), job("new", [trial(1, None)]), *form)[1]
    lines = [line for line in out.splitlines() if "-1.000" in line or " 0 the same" in line]
    assert [", errored as 0" in line for line in lines] == [True, True]
    assert "reward:" not in out
    assert "| reward |" not in out
