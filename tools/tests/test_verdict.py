"""A comparison says what it concludes, and neither an outage nor unequal attempts decide it."""

import json
import time

import pytest
from pf_drift.cli import main
from pf_drift.jobs.scores import AGENTS_OWN

from example import write
from jobs import DIFF, NOT_DOWNLOADED, summary_of, trial, with_manifests
from outcomes import (
    ALL,
    ERRORED,
    FOUR_OF_FIVE,
    HALF,
    LOST,
    OUTAGE,
    SOLVED,
    SWAPPED,
    TIMEOUT,
    trials,
    twenty,
)

FIVE_OF_TEN, NINE_OF_ELEVEN = [SOLVED, LOST] * 5, [SOLVED] * 9 + [LOST] * 2


CASES = {
    "six outages": (ALL, twenty(OUTAGE, 6), "interrupted"),
    "six outages at half marks": (ALL, twenty((0.5, "BadGatewayError"), 6), "interrupted"),
    "six timeouts": (ALL, twenty(TIMEOUT, 6), "interrupted"),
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
    [comparison] = summary_of(*jobs(old, new))["comparisons"]
    assert (comparison["better"], comparison["worse"], comparison["same"]) == counts


@pytest.mark.parametrize(("unfinished", "files"), [(14, {}), (0, DIFF)])
def test_a_job_that_lacks_trials_withholds_only_its_own_verdicts(job, unfinished, files):
    old = job("old", trials("old", twenty(LOST, 7)))
    killed = write(job("killed", trials("killed", [SOLVED] * 7), unfinished), files)
    whole = job("whole", trials("whole", ALL))

    def verdicts(*jobs):
        return [comparison["verdict"] for comparison in summary_of(*jobs)["comparisons"]]

    assert verdicts(old, killed, whole) == ["interrupted", "better"]
    assert verdicts(killed, old, whole) == ["interrupted", "interrupted"]


UNFINISHED = (
    '`{0}` is unfinished, so resume it, or its source if it is a regrade, as "Fill in a job" in '
    "the manual describes"
)
PARTIAL = "`{0}` may lack trials, as it is partial"
SOURCE_GONE = {"config.json": json.dumps({"source_jobs": [{"action": "regrade", "job_id": "1"}]})}


@pytest.mark.parametrize(
    ("old", "new", "unfinished", "files", "gaps"),
    [
        ([SOLVED] * 6, trials("new", [LOST] * 6), 0, DIFF, PARTIAL),
        ([LOST] * 8, trials("new", [SOLVED] * 8), 0, SOURCE_GONE, PARTIAL),
        ([SOLVED] * 6, trials("new", [SOLVED] * 5), 1, {}, UNFINISHED),
        ([SOLVED] * 6, trials("new", [SOLVED], 7), 0, DIFF, PARTIAL),
        ([SOLVED] * 6, trials("new", [SOLVED], 7), 6, DIFF, f"{UNFINISHED}; {PARTIAL}"),
    ],
    ids=["a diff", "a regrade", "too few seeds", "no common seed", "both"],
)
def test_an_unfinished_or_partial_job_is_named_and_gets_no_reading(
    job, report, old, new, unfinished, files, gaps
):
    both = job("old", trials("old", old)), write(job("new", new, unfinished), files)
    sentence = f"There is no verdict, as the trials that are there may be no fair sample: {gaps}."
    for order in both, both[::-1]:
        assert summary_of(*order)["comparisons"][0]["verdict"] == "interrupted"
        assert sentence.format(both[1]) in report(*order, "--markdown")[1].splitlines()


def test_a_job_with_both_rows_is_named_once(job, report):
    folder = write(job("j", trials("a", ALL) + trials("b", ALL), unfinished=1), DIFF)
    gaps = f"sample: {UNFINISHED}; {PARTIAL}.\n".format(folder)
    assert gaps in report(folder, "--markdown")[1]


def test_a_report_that_was_not_downloaded_is_scored_and_picks_no_winner(jobs, report, capsys):
    first, second = jobs([SOLVED] * 8, [LOST] * 6 + [SOLVED] * 2)
    with_manifests(second, range(6))
    summary = summary_of(first, second)
    assert summary["comparisons"][0]["verdict"] == "interrupted"
    assert summary["agents"][1]["mean_reward"]["value"] == 0.25
    assert "exceptions in scored trials: report_not_collected 6\n" in report(first, second)[1]
    assert main(["grade", str(second / "t00000__a")]) == 0
    assert capsys.readouterr().out.splitlines()[0] == (
        "note: the trial's report could not be downloaded, which `pf-drift report` calls "
        "report_not_collected, and Harbor scored it 0"
    )


@pytest.mark.parametrize(
    ("outcome", "manifest"),
    [
        *((outcome, NOT_DOWNLOADED) for outcome in (SOLVED, HALF, TIMEOUT, ERRORED, (None, None))),
        (LOST, NOT_DOWNLOADED.replace("failed", "ok")),
        (LOST, NOT_DOWNLOADED.replace("drift.json", "other.json")),
        *((LOST, damaged) for damaged in (NOT_DOWNLOADED[:-9], "", "null", "[1]", "[{}]")),
        pytest.param(LOST, "[" * 200_000, id="too deep"),
    ],
)
def test_any_other_trial_or_manifest_keeps_harbors_exception(job, outcome, manifest):
    [row] = summary_of(with_manifests(job("j", trials("a", [outcome])), [0], manifest))["agents"]
    assert row["trials"][0]["exception"] == outcome[1]


def test_a_0_that_harbor_did_not_score_gets_no_exception_from_its_manifest(job):
    folder = with_manifests(job("j", [trial(1, 0, reward_valid=False)]), [0])
    assert summary_of(folder)["agents"][0]["trials"][0]["exception"] is None


def test_thousands_of_unequal_attempts_cost_little_more_than_reading_them(jobs, report):
    def seconds(*folders):
        start = time.process_time()
        assert report(*folders)[0] == 0
        return time.process_time() - start

    old, new = jobs([FOUR_OF_FIVE * 400] + [LOST] * 5, [FOUR_OF_FIVE * 401] + [LOST] * 5)
    assert seconds(old, new) < 3 * (seconds(old) + seconds(new))
