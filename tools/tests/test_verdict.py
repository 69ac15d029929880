"""A comparison says what it concludes, and no outage decides it."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pf_drift.jobs.verdict import AGENTS_OWN

from example import write
from gate_recipe import run_gate_recipe
from jobs import NAME, summary_of, trial, write_job

# A trial's reward and exception.
SOLVED, HALF, LOST = (1, None), (0.5, None), (0, None)
OUTAGE, TIMEOUT, ERRORED = (0, "BadGatewayError"), (0, "AgentTimeoutError"), (None, "ApiError")
SWAPPED = {"better": "worse", "worse": "better"}


def trials(agent, outcomes, first_seed=1):
    return [
        trial(seed, reward, agent, exception_info=exception and {"exception_type": exception})
        for seed, (reward, exception) in enumerate(outcomes, first_seed)
    ]


def verdict_of(*jobs):
    [pair] = summary_of(*jobs)["comparisons"]
    return pair["verdict"]


def twenty(outcome, count, rest=SOLVED):
    return [outcome] * count + [rest] * (20 - count)


ALL = twenty(SOLVED, 20)
CASES = {
    "six outages": (ALL, twenty(OUTAGE, 6), "interrupted"),
    "six outages at half marks": (ALL, twenty((0.5, "BadGatewayError"), 6), "interrupted"),
    "six errors": (ALL, twenty(ERRORED, 6), "interrupted"),
    "six errors of the agent's own": (ALL, twenty((None, "AgentTimeoutError"), 6), "interrupted"),
    **{f"six of {name}": (ALL, twenty((0, name), 6), "worse") for name in sorted(AGENTS_OWN)},
    "five losses": (ALL, twenty(LOST, 5), "undecided"),
    "six half marks": (ALL, twenty(HALF, 6), "worse"),
    "half marks against none": (twenty(LOST, 20), twenty(HALF, 20), "undecided"),
    "one outage among twenty losses": (ALL, twenty(OUTAGE, 1, LOST), "worse"),
    "six gains and fourteen errors": (twenty(LOST, 6), twenty(SOLVED, 6, ERRORED), "interrupted"),
    "solved despite outages": (twenty(LOST, 6), twenty((1, "BadGatewayError"), 6), "better"),
    "nothing but errors": (ALL, twenty(ERRORED, 20), "interrupted"),
    "p of 0.049": (twenty(LOST, 4), twenty(SOLVED, 7, LOST), "worse"),
    "p of 0.057": (twenty(LOST, 3), twenty(SOLVED, 9, LOST), "undecided"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_verdict(job, report, case):
    old, new, verdict = CASES[case]
    jobs = job("old", trials("old", old)), job("new", trials("new", new))
    status, out, _ = report(*jobs, "--json")
    assert (status, json.loads(out)["comparisons"][0]["verdict"]) == (0, verdict)


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        (
            twenty(LOST, 9),
            twenty(SOLVED, 19, LOST),
            "`new` is better than `old`: `new` fully solves more, leading on 9 of the 20 seeds "
            "that both ran and trailing on 1, which is unlikely to be chance.",
        ),
        (
            ALL,
            [ERRORED, *twenty(TIMEOUT, 6)],
            "`new` is worse than `old`: `old` fully solves more, leading on 7 of the 20 seeds "
            "that both ran and trailing on 0, which is unlikely to be chance.",
        ),
        (
            [SOLVED],
            [LOST],
            "On the 1 seed that both ran, `new` and `old` show no clear difference in what they "
            "solve.",
        ),
        (
            ALL,
            [TIMEOUT, (None, None), *[OUTAGE] * 6, *[SOLVED] * 12, OUTAGE],
            "The conclusion depends on trials that an outage may have interrupted "
            "(6 `BadGatewayError`, 1 `errored` for `new`; none for `old`), "
            "so run those trials again.",
        ),
        (
            twenty((None, "<b>@x"), 6),
            ALL,
            "The conclusion depends on trials that an outage may have interrupted "
            "(none for `new`; 6 `<b>@x` for `old`), so run those trials again.",
        ),
    ],
)
def test_a_comparison_opens_with_one_sentence(job, report, old, new, sentence):
    jobs = job("old", trials("old", old)), job("new", trials("new", new))
    assert f"new against old\n  {sentence.replace('`', '')}\n  reward: " in report(*jobs)[1]
    assert f"\n\n{sentence}\n\n| agent | against |" in report(*jobs, "--markdown")[1]


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_jobs_with_no_common_seed_get_no_figure(job, report, form):
    jobs = job("old", trials("old", [SOLVED] * 6)), job("new", trials("new", [LOST] * 6, 7))
    assert verdict_of(*jobs) == "no_common_seeds"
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


outcomes = st.sampled_from([SOLVED, HALF, LOST, OUTAGE, TIMEOUT, ERRORED])
# Runs of one outcome, since outcomes drawn one by one would nearly always be undecided.
runs = st.lists(st.tuples(outcomes, st.integers(1, 12)), min_size=1, max_size=4)
attempts = runs.map(lambda runs: [outcome for outcome, count in runs for _ in range(count)])


def test_swapping_the_jobs_swaps_better_and_worse_and_keeps_the_rest(tmp_path_factory):
    @settings(max_examples=300)
    @given(attempts, attempts, attempts, st.sampled_from([1, 1, 3, 30]))
    def check(old, new, again, first_seed):
        first = write_job(tmp_path_factory.mktemp("job"), trials("a", old) + trials("a", again))
        second = write_job(tmp_path_factory.mktemp("job"), trials("b", new, first_seed))
        seen.add(verdict := verdict_of(first, second))
        assert verdict_of(second, first) == SWAPPED.get(verdict, verdict)

    seen = set()
    check()
    assert seen == {"better", "worse", "undecided", "interrupted", "no_common_seeds"}


def test_interrupting_one_of_two_equal_jobs_never_decides(tmp_path_factory):
    @settings(max_examples=200)
    @given(attempts, st.randoms(use_true_random=True), st.floats(0, 1))
    def check(whole, rng, share):
        stops = [OUTAGE, (0.5, "BadGatewayError"), ERRORED, (None, None)]
        cut = [rng.choice(stops) if rng.random() < share else outcome for outcome in whole]
        jobs = [write_job(tmp_path_factory.mktemp("job"), trials("a", run)) for run in (whole, cut)]
        seen.update([verdict_of(*jobs), verdict_of(*reversed(jobs))])

    seen = set()
    check()
    assert seen == {"undecided", "interrupted"}


DIFF = {"config.json": json.dumps({"source_jobs": [{"action": "diff"}]})}


@pytest.mark.skipif(not shutil.which("jq"), reason="the recipe needs jq")
@pytest.mark.parametrize(
    ("candidate", "unfinished", "files", "outcome"),
    [
        (trials("b", ALL), 0, {}, (0, ["better"])),
        (trials("b", twenty(LOST, 8)), 0, {}, (0, ["undecided"])),
        (trials("b", twenty(LOST, 20)), 0, {}, (1, ["worse"])),
        (trials("b", twenty(OUTAGE, 20)), 0, {}, (1, ["interrupted"])),
        (trials("b", ALL, 50), 0, {}, (1, ["no_common_seeds"])),
        ([trial(1, 1, task=f"{NAME}-messy-1")], 0, {}, (1, [])),
        (trials("b", ALL), 1, {}, (1, ["better"])),
        (trials("b", ALL), 0, DIFF, (1, ["better"])),
    ],
)
def test_the_manuals_gate(job, tmp_path, candidate, unfinished, files, outcome):
    job("jobs/baseline", trials("a", twenty(LOST, 6)))
    write(job("jobs/candidate", candidate, unfinished), files)
    assert run_gate_recipe(tmp_path, Path(sys.executable).parent) == outcome
