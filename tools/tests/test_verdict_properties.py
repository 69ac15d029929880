"""What holds for any two jobs, with several and unequal attempts at a seed."""

from fractions import Fraction
from itertools import combinations
from random import Random
from typing import get_args

import pytest
from pf_drift.jobs.gates import Gates, gate_failures
from pf_drift.jobs.pair import Pair
from pf_drift.jobs.scores import Scores
from pf_drift.jobs.stats import shares_won
from pf_drift.jobs.verdict import decide
from pf_drift.shapes import Verdict

from outcomes import HALF, INTERRUPTED, LOST, OWN, SOLVED, SWAPPED, row_of

alone_and_among_others = pytest.mark.parametrize("rows", [1, 3])


def draw_job(rng, count):
    """An agent of any skill, which makes up to five attempts at a seed and may be interrupted."""
    weights = [rng.random() ** 3 for _ in range(4)]
    share_interrupted = rng.choice([0, 0.03, 0.1, 0.4])
    attempts = rng.choice([[1], [3], [5], [1, 2, 3, 4, 5]])

    def outcome():
        if rng.random() < share_interrupted:
            return rng.choice(INTERRUPTED)
        return rng.choices([SOLVED, HALF, LOST, OWN], weights)[0]

    return [[outcome() for _ in range(rng.choice(attempts))] for _ in range(count)]


@pytest.fixture(scope="module")
def pairs():
    rng = Random(0)
    counts = rng.choices([4, 6, 12, 30], k=400)
    return [(draw_job(rng, count), draw_job(rng, count + rng.randrange(2))) for count in counts]


def with_any_rewards(old, new):
    """The two jobs with their interrupted trials run to an end, in several ways."""
    rng = Random(0)

    def filled(job, ends):
        return [[rng.choice(ends) if o in INTERRUPTED else o for o in seed] for seed in job]

    ends = [SOLVED], [LOST], [SOLVED, HALF, LOST]
    return [(filled(old, theirs), filled(new, ours)) for theirs in ends for ours in ends]


def pair_of(*jobs):
    return Pair(*(Scores(row_of("job", job)["trials"]) for job in jobs))


def verdict_of(rows, *jobs):
    """With so many rows against the baseline."""
    return decide(pair_of(*jobs), rows, [], [])[0]


def passes(old, new, max_drop):
    rows = [row_of("old", old), row_of("new", new)]
    summary = {"jobs": ["old", "new"], "agents": rows, "unfinished_by_job": {}, "partial_jobs": []}
    alike = {"tasks_differ": 0, "tasks_unknown": 0, "conditions_differ": []}
    summary["comparisons"] = [{"baseline": 0, "other": 1, **alike}]
    return not any(gate_failures(summary, summary["jobs"], Gates(None, None, max_drop), str))


def is_any_interrupted(*jobs):
    return any(outcome in INTERRUPTED for job in jobs for seed in job for outcome in seed)


@alone_and_among_others
def test_swapping_the_jobs_swaps_better_and_worse_and_keeps_the_rest(pairs, rows):
    seen = set()
    for old, new in pairs:
        seen.add(verdict := verdict_of(rows, old, new))
        assert verdict_of(rows, new, old) == SWAPPED.get(verdict, verdict)
    assert seen == set(get_args(Verdict)) - {"no_common_seeds"}


@alone_and_among_others
def test_no_rewards_for_the_interrupted_trials_change_another_verdict(pairs, rows):
    seen = set()
    for old, new in pairs:
        verdict = verdict_of(rows, old, new)
        if is_any_interrupted(old, new) and verdict != "interrupted":
            seen.add(verdict)
            assert {verdict_of(rows, *jobs) for jobs in with_any_rewards(old, new)} == {verdict}
    assert seen == {"better", "worse", "undecided", "too_few_seeds"}


def test_no_rewards_for_the_interrupted_trials_turn_a_pass_into_a_failure(pairs):
    limits = [Fraction(twentieths, 20) for twentieths in range(21)]
    seen = set()
    for old, longer in pairs[:150]:
        new = longer[: len(old)]  # the gate wants the same seeds
        tightest = next((limit for limit in limits if passes(old, new, limit)), None)
        if is_any_interrupted(old, new) and tightest is not None:
            seen.add(tightest)
            assert all(passes(*jobs, tightest) for jobs in with_any_rewards(old, new))
    assert len(seen) > 10


@alone_and_among_others
def test_interrupting_one_of_two_equal_jobs_never_names_a_winner(pairs, rows):
    seen = set()
    for cut, _ in pairs:
        whole, _ = with_any_rewards(cut, [])[-1]
        seen.add(verdict_of(rows, whole, cut))
    assert seen == {"undecided", "interrupted", "too_few_seeds"}


def test_more_rows_may_withhold_a_winner_and_never_name_one(pairs):
    changes = {(verdict_of(1, *jobs), verdict_of(rows, *jobs)) for jobs in pairs for rows in (2, 9)}
    assert all(among == alone for alone, among in changes if among in ("better", "worse"))
    assert {("better", "undecided"), ("worse", "undecided"), ("worse", "worse")} <= changes


def test_a_low_p_beneath_an_undecided_verdict_is_of_the_reward_or_has_no_higher_mean(pairs):
    seen = set()
    for jobs in pairs:
        pair = pair_of(*jobs)
        verdict, grounds = decide(pair, 1, [], [])
        seen.update(lead["shortfall"] for lead in grounds["weak_leads"])
        for found in [pair.scored, pair.errored_as_0] if verdict == "undecided" else []:
            solved, reward = found.values()
            assert solved.p >= 0.05 or not solved.mean_agrees
            assert reward.p >= 0.01 or not reward.mean_agrees
    assert "reward_needs_more" in seen


def test_a_seeds_shares_are_those_of_a_plain_listing_of_the_ways_to_keep_equally_many():
    rng = Random(0)
    for _ in range(1000):
        ours, theirs = (rng.choices([0, 0.5, 1], k=rng.randint(1, 8)) for _ in range(2))
        kept = min(len(ours), len(theirs))
        leads = [
            sum(our) - sum(their)
            for our in combinations(ours, kept)
            for their in combinations(theirs, kept)
        ]
        won, lost = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
        assert shares_won(ours, theirs) == (Fraction(won, len(leads)), Fraction(lost, len(leads)))
