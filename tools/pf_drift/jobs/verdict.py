"""Decide what a comparison concludes, whatever its interrupted trials would have scored."""

from pf_drift.jobs.pair import Contrasts, Pair
from pf_drift.jobs.scores import REWARD, SOLVED
from pf_drift.shapes import Grounds, Reading, Verdict, WeakLead

MIN_SEEDS = 6  # even five wins out of five have a p of 0.0625
# A sign test's p must be under these. The second look is stricter, so it adds few false alarms.
LEVELS = {SOLVED: 0.05, REWARD: 0.01}


def _reading(found: Contrasts) -> Reading:
    """By the first measure on which one row leads clearly, and has the higher mean too."""
    for measure, level in LEVELS.items():
        lead = found[measure]
        if lead.p < level and lead.mean_agrees:
            verdict: Verdict = "better" if lead.better > lead.worse else "worse"
            return {"verdict": verdict, "measure": measure.name}
    return {"verdict": "undecided", "measure": None}


def _weak_leads(pair: Pair) -> list[WeakLead]:
    """Each p of an undecided pair that a reader would take for a win, and why it is none."""
    # Both ways lie between the extremes, which are undecided, so there is no third reason.
    shown = [pair.scored, pair.errored_as_0] if pair.has_errors else [pair.scored]
    return [
        {"p": lead.p, "shortfall": "reward_needs_more" if lead.mean_agrees else "mean_disagrees"}
        for found in shown
        for lead in found.values()
        if lead.p < LEVELS[SOLVED]
    ]


def decide(pair: Pair, unfinished_jobs: list[str]) -> tuple[Verdict, Grounds]:
    no_grounds = Grounds(measure=None, unfinished_jobs=[], as_they_stand=None, weak_leads=[])
    if len(pair.seeds) < MIN_SEEDS:
        return "too_few_seeds" if pair.seeds else "no_common_seeds", no_grounds
    if unfinished_jobs:  # the trials that finish first are no fair sample
        return "interrupted", no_grounds | {"unfinished_jobs": unfinished_jobs}
    at_worst, at_best = _reading(pair.at_worst), _reading(pair.at_best)
    verdict = at_worst["verdict"]
    if verdict != at_best["verdict"]:
        return "interrupted", no_grounds | {"as_they_stand": _reading(pair.errored_as_0)}
    if verdict == "undecided":
        return verdict, no_grounds | {"weak_leads": _weak_leads(pair)}
    # The measure that holds at the winner's worst holds whatever the trials would have scored.
    winners_worst = at_worst if verdict == "better" else at_best
    return verdict, no_grounds | {"measure": winners_worst["measure"]}
