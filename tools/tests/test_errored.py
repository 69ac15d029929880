"""No agent wins a comparison by crashing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs import summary_of, trial, write_job


def trials(*rewards, **keys):
    return [trial(seed, reward, **keys) for seed, reward in enumerate(rewards)]


def comparison_of(*jobs):
    [comparison] = summary_of(*jobs)["comparisons"]
    return comparison


@pytest.fixture
def steady_and_crashing(job):
    steady = trials(*[0.5] * 6, *[1] * 14, agent="steady")
    return job("steady", steady), job("crashing", trials(*[1] * 6, *[None] * 14, agent="crashing"))


def test_a_lead_on_scored_seeds_is_counted_again_with_errored_trials_as_0(steady_and_crashing):
    comparison = comparison_of(*steady_and_crashing)
    assert (comparison["seeds"], comparison["better"], comparison["p"]) == (6, 6, 0.03125)
    split = {"better": 6, "worse": 14, "same": 0, "p": pytest.approx(0.115318, abs=1e-6)}
    assert comparison["errored_as_0"] == {
        **{"seeds": 20, "mean_difference": -0.55, **split},
        "solved": {"mean_difference": -0.4, **split},
    }


def test_text_and_markdown_say_how_many_errored_and_compare_again(steady_and_crashing, report):
    assert (
        "  reward, errored as 0: mean difference -0.550; 20 seeds: 6 better, 14 worse, 0 the same; "
        "p = 0.115\n  fully solved, errored as 0: mean difference -0.400; 20 seeds: 6 better, "
        "14 worse, 0 the same; p = 0.115\n"
        "  note: 14 errored against 0, on the 20 seeds that both ran\n"
    ) in report(*steady_and_crashing)[1]
    markdown = report(*reversed(steady_and_crashing), "--markdown")[1]
    assert "| reward | 6 | -0.500 | 0 | 6 | 0 | 0.0312 |" in markdown
    assert "| reward, errored as 0 | 20 | +0.550 | 14 | 6 | 0 | 0.115 |" in markdown
    assert "For `steady` against `crashing`, 0 errored against 14, on the 20 seeds" in markdown


def test_only_errors_on_seeds_that_both_ran_count(job, report):
    short, longer = job("short", trials(1)), job("longer", trials(1, None))
    assert comparison_of(short, longer)["errored_as_0"] is None
    assert "errored as 0" not in report(short, longer)[1]
    twice = job("twice", [trial(0, 1), trial(0, None), trial(1, None)])
    assert comparison_of(short, twice)["errored_as_0"]["mean_difference"] == -0.5
    assert "1 errored against 0, on the 1 seed that both ran" in report(short, twice)[1]


def test_another_task_is_noted_on_an_errored_seed_too(job, report):
    old = job("old", trials(1, 1, task_checksum="a"))
    new = job("new", trials(1, None, task_checksum="b"))
    assert "the task differs on 2 of 2 seeds" in report(old, new)[1]


attempts = st.lists(st.tuples(st.integers(1, 5), st.sampled_from([0, 0.5, 1, None])), max_size=12)


@settings(max_examples=200)
@given(attempts, attempts, st.sets(st.integers(0, 12), min_size=1))
def test_turning_scored_trials_into_errors_never_raises_the_difference(
    tmp_path_factory, theirs, ours, crashed
):
    def job_of(attempts):
        return write_job(tmp_path_factory.mktemp("job"), [trial(*pair) for pair in attempts])

    def differences(attempts):
        comparison = comparison_of(baseline, job_of(attempts))
        counted = comparison["errored_as_0"] or comparison
        return counted["mean_difference"], counted["solved"]["mean_difference"]

    baseline, ours = job_of([(1, 1), *theirs]), [(1, 0.5), *ours]
    crashing = [(seed, None if n in crashed else reward) for n, (seed, reward) in enumerate(ours)]
    for after, before in zip(differences(crashing), differences(ours), strict=True):
        assert after <= before
