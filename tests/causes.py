"""Name the likely mistakes behind a lost metric. Nothing here affects the reward.

Each step of the calculation is judged from the report's own earlier steps, so that one
mistake is not named again further on.
"""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import product
from operator import le

from cause_figures import (
    HOUSEHOLD,
    NEAR,
    Figure,
    Table,
    aliases,
    is_coarse,
    plain,
    read_accounts,
    read_sleeves,
    with_slack,
)
from cause_names import Cause
from cause_suspects import suspects
from cause_weights import MAX_FRACTIONS, PERCENT, left_out, value_causes
from grading import Faults, figure_faults, is_breach, is_close
from household import Household
from reference import Answer, BySleeve, find_breaches, last_common_date, market_values, total_value
from submission import NoReportError, Report, Source, UnreadableError, read_report

MIN_SHARE = 0.1  # targets plus drifts should sum to 1, and far less implies no total


def date_causes(day: str, household: Household, answer: Answer) -> set[Cause]:
    listed = {ticker for _, ticker, _ in household.lots} & household.closes.keys()
    in_files = any(day in days for days in household.opens.values())
    if day == answer.as_of:
        return set()
    if day == household.newest_date:
        return {Cause.LAGGING_TICKER}
    if day in (last_common_date(household, listed), last_common_date(household, household.closes)):
        return {Cause.UNHELD_TICKER}
    if in_files and any(day not in household.closes[ticker] for ticker in household.held):
        return {Cause.PRICE_GAP}
    return {Cause.DATE}


def drift_causes(
    drift: Table, weights: Table, household: Household, answer: Answer, total: float
) -> Iterator[Cause]:
    """Judge the drifts against the report's own weights, each in any unit."""
    given = drift.rows.get(HOUSEHOLD, {})
    if drift.is_whole:
        yield from left_out(household.targets.keys() - given.keys())
    if all(is_close(figure.value, answer.drift[sleeve]) for sleeve, figure in given.items()):
        return
    empty = {s: Figure(0) for s, weight in answer.household_weights.items() if not weight}
    own = empty | weights.rows.get(HOUSEHOLD, {})
    rows = [(own[s], float(household.targets[s]), given[s]) for s in given if s in own]
    # Money may be a share of any total, so take the one that the drifts imply.
    size = sum(weight.value for weight, _, _ in rows)
    share = sum(target + figure.value for _, target, figure in rows)
    units = [1, PERCENT, total]
    if size > MAX_FRACTIONS and MIN_SHARE < share < MAX_FRACTIONS:
        units += [size, size / share]
    for drift_unit, weight_unit in product(units, units):
        misses = [abs(w.value / weight_unit - t - d.value / drift_unit) for w, t, d in rows]
        slacks = [w.slack / weight_unit + d.slack / drift_unit for w, _, d in rows]
        if all(map(le, misses, slacks)):
            if drift_unit != 1:
                yield Cause.UNITS
            if max(misses, default=0) > NEAR and is_coarse(given.values(), drift_unit):
                yield Cause.ROUNDING
            return
    yield Cause.DRIFT_FORMULA


def only_lacks_precision(*tables: tuple[Table, dict[str, BySleeve]]) -> bool:
    """Whether each table's figures are all near the right ones, and not all close enough."""
    is_wrong = False
    for table, right in tables:
        zero = table.zero()
        for name, row in right.items():
            for sleeve, exact in row.items():
                figure = table.rows.get(name, {}).get(sleeve, zero)
                if not figure.is_near(float(exact)):
                    return False
                is_wrong |= abs(figure.value - exact) > NEAR
    return is_wrong


def weight_causes(report: Report, household: Household, answer: Answer) -> set[Cause]:
    """The causes of a report that loses `as_of_and_weights`."""
    accounts = read_accounts(report.get("account_weights"), household)
    weights = read_sleeves(report.get("household_weights"), household)
    drift = read_sleeves(report.get("drift"), household)
    causes = accounts.causes | weights.causes | drift.causes

    as_of = report.get("as_of")
    found = re.match(r"\d{4}-\d\d-\d\d", as_of) if isinstance(as_of, str) else None
    day = found[0] if found else answer.as_of
    causes |= date_causes(day, household, answer) | ({Cause.FORMAT} if as_of != day else set())
    if only_lacks_precision(
        (accounts, answer.account_weights),
        (weights, {HOUSEHOLD: answer.household_weights}),
        (drift, {HOUSEHOLD: answer.drift}),
    ):
        return causes | {Cause.ROUNDING}

    values = market_values(household, dict.fromkeys(household.held, answer.as_of))
    total = float(total_value(values))
    mixes = suspects(household, answer.as_of, day)
    causes |= value_causes(accounts, weights, mixes, household, total)
    causes.update(drift_causes(drift, weights, household, answer, total))
    if causes:
        return causes
    # What is left is a wrong total, or a miss too small for the steps above to see.
    given, right = report["household_weights"], answer.household_weights
    wrong_weights = any(figure_faults("", given, right, may_omit_zero=True))
    wrong_drift = any(figure_faults("", report["drift"], answer.drift, may_omit_zero=False))
    return {Cause.DRIFT_FORMULA if wrong_drift and not wrong_weights else Cause.VALUATION}


def misquote_causes(
    entries: list[tuple[str, str, float]], own: dict[str, float], answer: Answer
) -> Iterator[Cause]:
    """Why breaches quote drifts that are neither the report's own nor the right ones."""
    quotes = {str(index): quote for index, (*_, quote) in enumerate(entries)}
    figures = with_slack({HOUSEHOLD: quotes})[HOUSEHOLD].values()
    for (sleeve, *_), figure in zip(entries, figures, strict=True):
        if sleeve not in own:
            continue
        quote, slack = figure
        drifts = float(answer.drift[sleeve]), own[sleeve]
        if any(is_close(quote, Fraction(drift)) for drift in drifts):
            continue
        if any(map(figure.is_near, drifts)):
            yield Cause.ROUNDING
        elif any(abs(quote - PERCENT * drift) <= slack for drift in drifts):
            yield Cause.UNITS
        else:
            yield Cause.BAND_RULE


def breach_causes(
    report: Report, household: Household, answer: Answer, inherited: set[Cause]
) -> set[Cause]:
    """The causes of a report that loses `breaches_exact`. `inherited` are its weights' causes."""
    given, sleeves = report.get("breaches"), aliases(household.targets)
    if not isinstance(given, list) or not all(map(is_breach, given)):
        return {Cause.FORMAT}
    named = [(sleeves.get(plain(e["sleeve"])), e["rule"], e["drift"]) for e in given]
    entries = [(sleeve, rule, quote) for sleeve, rule, quote in named if sleeve]
    row = read_sleeves(report.get("drift"), household).rows.get(HOUSEHOLD, {})
    own = {sleeve: figure.value for sleeve, figure in row.items()}

    causes = {Cause.NAMES for entry in given if entry["sleeve"] not in household.targets}
    causes.update(misquote_causes(entries, own, answer))
    listed = {(sleeve, rule) for sleeve, rule, _ in entries}
    units = (1, PERCENT) if any(abs(drift) > 1 for drift in own.values()) else (1,)
    implied = (find_breaches(household, {s: Fraction(own[s]) / n for s in own}) for n in units)
    unexplained = min((listed ^ breaches for breaches in implied), key=len)
    if len(entries) < len(given):
        unexplained &= listed  # a missing breach may be there under a name that cannot be told
    causes |= {
        Cause.BAND_RULE if household.targets[sleeve] else Cause.ZERO_TARGET
        for sleeve, _ in unexplained & (listed ^ answer.breaches)
        if sleeve in own  # a breach cannot be judged by a drift that cannot be read
    }
    return causes or inherited


def names(causes: Iterable[Cause]) -> list[str]:
    return sorted(map(str, causes))


def diagnose(
    source: Source, household: Household, answer: Answer, faults: Faults
) -> dict[str, list[str]]:
    """Each metric's causes: none where it passes, and `other` where nothing fits."""
    try:
        report = read_report(source)
    except UnreadableError as error:
        cause = Cause.NO_REPORT if isinstance(error, NoReportError) else Cause.FORMAT
        return {metric: names([cause]) for metric in faults}
    weights: set[Cause] = set()
    breaches: set[Cause] = set()
    if faults["as_of_and_weights"]:
        weights = weight_causes(report, household, answer)
    if faults["breaches_exact"]:
        breaches = breach_causes(report, household, answer, weights) or {Cause.OTHER}
    return {"as_of_and_weights": names(weights), "breaches_exact": names(breaches)}
