"""Decide what a comparison concludes, whatever its interrupted trials would have scored."""

from typing import NamedTuple

from pf_drift.jobs.scores import REWARD, SOLVED, Measure, Scores
from pf_drift.jobs.stats import Attempts, contrast
from pf_drift.shapes import Verdict

MIN_SEEDS = 6  # even five wins out of five have a p of 0.0625
# A sign test's p must be under these. The second look is stricter, so it adds few false alarms.
_LEVELS = {SOLVED: 0.05, REWARD: 0.01}


class Conclusion(NamedTuple):
    verdict: Verdict
    measure: Measure | None = None  # by which a row is better or worse


def reading(baseline: Attempts, other: Attempts) -> Conclusion:
    """By the first measure on which one row leads clearly, and has the higher mean too."""
    for measure, level in _LEVELS.items():
        found = contrast(baseline, other, measure.score)
        if found.p < level and found.mean_agrees:
            return Conclusion("better" if found.better > found.worse else "worse", measure)
    return Conclusion("undecided")


def decide(baseline: Scores, other: Scores) -> Conclusion:
    seeds = len(baseline.seeds & other.seeds)
    if seeds < MIN_SEEDS:
        return Conclusion("too_few_seeds" if seeds else "no_common_seeds")
    at_worst = reading(baseline.at_best, other.at_worst)
    at_best = reading(baseline.at_worst, other.at_best)
    if at_worst.verdict != at_best.verdict:
        return Conclusion("interrupted")
    # The measure that holds at the winner's worst holds whatever the trials would have scored.
    return at_worst if at_worst.verdict == "better" else at_best
