"""A row against its baseline, under each way to count an errored or interrupted trial."""

from pf_drift.jobs.scores import REWARD, SOLVED, Measure, Scores
from pf_drift.jobs.stats import Attempts, Contrast, contrast

Contrasts = dict[Measure, Contrast]


def _contrasts(baseline: Attempts, other: Attempts) -> Contrasts:
    return {measure: contrast(baseline, other, measure.score) for measure in (SOLVED, REWARD)}


class Pair:
    """`at_worst` and `at_best` are the two extremes, as the other row sees them."""

    def __init__(self, baseline: Scores, other: Scores) -> None:
        self.seeds = baseline.seeds & other.seeds
        trials = baseline.trials_on(self.seeds) + other.trials_on(self.seeds)
        self.has_errors = any(trial["reward"] is None for trial in trials)
        self.scored = _contrasts(baseline.scored, other.scored)
        self.errored_as_0 = self.at_worst = self.at_best = self.scored
        if self.has_errors:
            self.errored_as_0 = _contrasts(baseline.errored_as_0, other.errored_as_0)
        if any(trial["interrupted"] for trial in trials):
            self.at_worst = _contrasts(baseline.at_best, other.at_worst)
            self.at_best = _contrasts(baseline.at_worst, other.at_best)
