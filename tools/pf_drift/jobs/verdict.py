"""Decide what a comparison concludes, whatever its interrupted trials would have scored."""

from collections.abc import Iterator
from itertools import count

from pf_drift.jobs.pair import Contrasts, Pair
from pf_drift.jobs.scores import REWARD, SOLVED, Measure
from pf_drift.jobs.stats import Contrast, sign_test
from pf_drift.shapes import Grounds, Reading, Shortfall, Verdict, WeakLead

# For a pair alone. The second look is stricter, so it adds few false alarms.
_LEVELS = {SOLVED: 0.05, REWARD: 0.01}


def level(measure: Measure, rows_compared: int) -> float:
    """What a sign test's p must be under. Rows share it, or one of many would win by chance."""
    return _LEVELS[measure] / rows_compared


def min_seeds(rows_compared: int) -> int:
    """The fewest on which a row wins by leading on them all."""
    return next(seeds for seeds in count(1) if sign_test(seeds, 0) < level(SOLVED, rows_compared))


def _clear_lead(lead: Contrast, under: float) -> Verdict | None:
    if lead.p < under and lead.mean_agrees:
        return "better" if lead.better > lead.worse else "worse"
    return None


def _reading(found: Contrasts, rows_compared: int) -> Reading:
    """By the first measure on which one row leads clearly, and has the higher mean too."""
    # Sharing the levels may withhold this winner, but must not hand the win to the other row.
    alone = _clear_lead(found[SOLVED], _LEVELS[SOLVED])
    for measure in SOLVED, REWARD:
        verdict = _clear_lead(found[measure], level(measure, rows_compared))
        if verdict and alone in (None, verdict):
            return {"verdict": verdict, "measure": measure.name}
    return {"verdict": "undecided", "measure": None}


def _shortfall(lead: Contrast, measure: Measure, rows_compared: int) -> Shortfall:
    if not lead.mean_agrees:
        return "mean_disagrees"
    if lead.p >= level(measure, rows_compared):
        return "solved_needs_more" if measure is SOLVED else "reward_needs_more"
    # Each reading between two undecided extremes is undecided too, so only this reason is left.
    return "solved_disagrees"


def _weak_leads(pair: Pair, rows_compared: int) -> Iterator[WeakLead]:
    """Each p of an undecided pair that a reader would take for a win, and why it is none."""
    for found in [pair.scored, pair.errored_as_0] if pair.has_errors else [pair.scored]:
        for measure, lead in found.items():
            if lead.p < _LEVELS[SOLVED]:
                yield {
                    "p": lead.p,
                    "shortfall": _shortfall(lead, measure, rows_compared),
                    "scored_alone": found is not pair.errored_as_0,
                }


def decide(
    pair: Pair, rows_compared: int, unfinished_jobs: list[str], partial_jobs: list[str]
) -> tuple[Verdict, Grounds]:
    """The jobs are those of the pair's own rows."""
    grounds = Grounds(
        measure=None,
        rows_compared=rows_compared,
        unfinished_jobs=unfinished_jobs,
        partial_jobs=partial_jobs,
        as_they_stand=None,
        weak_leads=[],
    )
    if unfinished_jobs or partial_jobs:  # the trials that are there may be no fair sample
        return "interrupted", grounds
    if len(pair.seeds) < min_seeds(rows_compared):
        return "too_few_seeds" if pair.seeds else "no_common_seeds", grounds
    at_worst, at_best = (_reading(found, rows_compared) for found in (pair.at_worst, pair.at_best))
    verdict = at_worst["verdict"]
    if verdict != at_best["verdict"]:
        as_they_stand = _reading(pair.errored_as_0, rows_compared)
        return "interrupted", grounds | {"as_they_stand": as_they_stand}
    if verdict == "undecided":
        return verdict, grounds | {"weak_leads": list(_weak_leads(pair, rows_compared))}
    # The measure that holds at the winner's worst holds whatever the trials would have scored.
    winners_worst = at_worst if verdict == "better" else at_best
    return verdict, grounds | {"measure": winners_worst["measure"]}
