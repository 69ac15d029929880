"""A comparison says what it concludes, and neither an outage nor unequal attempts decide it."""

import json
import time

import pytest
from pf_drift.jobs.scores import AGENTS_OWN

from jobs import summary_of, trial
from outcomes import ALL, ERRORED, FOUR_OF_FIVE, HALF, LOST, OUTAGE, SOLVED, TIMEOUT, trials, twenty

SWAPPED = {"better": "worse", "worse": "better"}
FIVE_OF_TEN, NINE_OF_ELEVEN = [SOLVED, LOST] * 5, [SOLVED] * 9 + [LOST] * 2


@pytest.fixture
def jobs(job):
    return lambda old, new: (job("old", trials("old", old)), job("new", trials("new", new)))


CASES = {
    "six outages": (ALL, twenty(OUTAGE, 6), "interrupted"),
    "six outages at half marks": (ALL, twenty((0.5, "BadGatewayError"), 6), "interrupted"),
    "six errors": (ALL, twenty(ERRORED, 6), "interrupted"),
    "six errors of the agent's own": (ALL, twenty((None, "AgentTimeoutError"), 6), "interrupted"),
    **{f"six of {name}": (ALL, twenty((0, name), 6), "worse") for name in sorted(AGENTS_OWN)},
    "five losses": (ALL, twenty(LOST, 5), "undecided"),
    "six half marks": (ALL, twenty(HALF, 6), "worse"),
    "half marks against none": (twenty(LOST, 20), twenty(HALF, 20), "better"),
    "one outage among twenty losses": (ALL, twenty(OUTAGE, 1, LOST), "worse"),
    "six gains and fourteen errors": (twenty(LOST, 6), twenty(SOLVED, 6, ERRORED), "interrupted"),
    "solved despite outages": (twenty(LOST, 6), twenty((1, "BadGatewayError"), 6), "better"),
    "nothing but errors": (ALL, twenty(ERRORED, 20), "interrupted"),
    "p of 0.049": (twenty(LOST, 4), twenty(SOLVED, 7, LOST), "worse"),
    "p of 0.057": (twenty(LOST, 3), twenty(SOLVED, 9, LOST), "undecided"),
    "a reward's p of 0.008": ([HALF] * 8, [LOST] * 8, "worse"),
    "a reward's p of 0.012": (twenty(LOST, 4, HALF), twenty(HALF, 4, LOST), "undecided"),
    "one more attempt": ([FIVE_OF_TEN] * 20, [NINE_OF_ELEVEN] * 20, "better"),
    "five seeds": ([SOLVED] * 5, [LOST] * 20, "too_few_seeds"),
    "five seeds, all interrupted": ([SOLVED] * 5, [ERRORED] * 5, "too_few_seeds"),
    "six seeds": ([SOLVED] * 6, [LOST] * 20, "worse"),
    "fully solved comes first": ([SOLVED] * 6 + [LOST] * 50, [HALF] * 56, "worse"),
    # In floats, fifteen fifths come to more than three.
    "equal means": (
        [FOUR_OF_FIVE] * 15 + [[SOLVED] * 5] * 3,
        [[SOLVED] * 5] * 15 + [[LOST] * 5] * 3,
        "undecided",
    ),
    "the reward, where fully solved has a lower mean": (
        [[LOST] * 5] * 20 + [[SOLVED] * 5] * 5,
        [[SOLVED, *[HALF] * 4]] * 20 + [[HALF] * 5] * 5,
        "better",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(jobs, report, case):
    old, new, verdict = CASES[case]
    first, second = jobs(old, new)
    for order, expected in ((first, second), verdict), ((second, first), SWAPPED.get(verdict)):
        status, out, _ = report(*order, "--json")
        assert (status, json.loads(out)["comparisons"][0]["verdict"]) == (0, expected or verdict)


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ([FOUR_OF_FIVE] * 50, [SOLVED] * 40 + [LOST] * 10, (8, 8, 34)),
        ([FOUR_OF_FIVE] * 7, [[SOLVED] * 5] * 7, (7, 0, 0)),
        ([FOUR_OF_FIVE] * 7, [[SOLVED] * 4] * 7, (6, 0, 1)),
        ([FOUR_OF_FIVE] * 8, [[SOLVED] * 4] * 8, (6, 0, 2)),
        ([[SOLVED, LOST]] * 3, [HALF] * 3, (1, 1, 1)),
        ([[SOLVED, HALF, LOST]] * 6, [[SOLVED, HALF]] * 6, (4, 0, 2)),
        ([FIVE_OF_TEN] * 20, [NINE_OF_ELEVEN] * 20, (20, 0, 0)),
        ([[SOLVED, LOST]] * 4, [[SOLVED, ERRORED]] * 4, (2, 0, 2)),
    ],
)
def test_a_seed_with_unequal_attempts_counts_in_part_and_halves_round_down(jobs, old, new, counts):
    [pair] = summary_of(*jobs(old, new))["comparisons"]
    assert (pair["better"], pair["worse"], pair["same"]) == counts


def interrupted(exceptions, as_they_stand):
    return (
        f"The verdict depends on trials that an outage may have interrupted ({exceptions}): if you "
        "know that those are the agents' own faults, then as the trials stand, with errored ones "
        f"as 0, {as_they_stand}; otherwise run them again with `harbor job resume -f`."
    )


SENTENCES = {
    "better": (
        twenty(LOST, 8),
        [SOLVED] * 18 + [(1, "AgentTimeoutError"), LOST],
        "`new` is better than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 8 and `old` on 1, which is unlikely to be chance.",
    ),
    "worse, with timeouts": (
        ALL,
        [ERRORED, *twenty(TIMEOUT, 6)[:-1], TIMEOUT],
        "`new` is worse than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 0 and `old` on 7, which is unlikely to be chance; but `new` timed out in "
        "6 of those trials, as it also would if its provider hung.",
    ),
    "better, with timeouts": (
        twenty(TIMEOUT, 6),
        ALL,
        "`new` is better than `old` by the fully solved share: on the 20 seeds that both ran, "
        "`new` leads on 6 and `old` on 0, which is unlikely to be chance; but `old` timed out in "
        "6 of those trials, as it also would if its provider hung.",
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
        "on 0 and `old` on 0, and by the mean reward, `new` leads on 0 and `old` on 7, which "
        "could be chance.",
    ),
    "undecided, with unequal attempts": (
        [FOUR_OF_FIVE] * 50,
        [SOLVED] * 40 + [LOST] * 10,
        "No winner is clear on the 50 seeds that both ran, where a seed with unequal attempts "
        "counts in part: by the fully solved share, `new` leads on 8 and `old` on 8, which could "
        "be chance.",
    ),
    "undecided, with a lower mean": (
        [FOUR_OF_FIVE] * 15 + [[SOLVED] * 5] * 5,
        [[SOLVED] * 5] * 15 + [[LOST] * 5] * 5,
        "No winner is clear on the 20 seeds that both ran: by the fully solved share, `new` leads "
        "on 15 and `old` on 5 (though the mean of `new` is no higher), which could be chance.",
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
            "6 `BadGatewayError`, 1 `errored` for `new`; none for `old`",
            "`new` is worse than `old` by the fully solved share",
        ),
    ),
    "interrupted, and undecided as it stands": (
        twenty((None, "<b>@x"), 6),
        twenty(LOST, 6),
        interrupted("none for `new`; 6 `<b>@x` for `old`", "no winner is clear"),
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


def test_thousands_of_unequal_attempts_cost_little_more_than_reading_them(jobs, report):
    def seconds(*folders):
        start = time.process_time()
        assert report(*folders)[0] == 0
        return time.process_time() - start

    old, new = jobs([FOUR_OF_FIVE * 400] + [LOST] * 5, [FOUR_OF_FIVE * 401] + [LOST] * 5)
    assert seconds(old, new) < 3 * (seconds(old) + seconds(new))
