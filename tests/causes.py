"""Name the likely mistake behind a lost metric. Nothing here affects the reward."""

import os
import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from grading import TOLERANCE, Faults, is_breach, quotes_its_drift
from household import Household
from reference import Answer, find_breaches, last_common_date, market_values
from submission import Report, UnreadableError, is_number, read_report

Table = dict[str, dict[str, float]]  # by account, then sleeve
NEAR = float(TOLERANCE)
PLACES = range(2, 8)  # rounding to more places stays within the tolerance
UNROUNDED = 17  # more places than the tolerance can see


def is_figures(value: object) -> bool:
    return isinstance(value, dict) and all(map(is_number, value.values()))


def has_weights_shape(report: Report) -> bool:
    as_of, accounts = report.get("as_of"), report.get("account_weights")
    return (
        isinstance(as_of, str)
        and re.fullmatch(r"\d{4}-\d\d-\d\d", as_of) is not None
        and isinstance(accounts, dict)
        and all(map(is_figures, accounts.values()))
        and is_figures(report.get("household_weights"))
        and is_figures(report.get("drift"))
    )


def price_dates(household: Household, as_of: str) -> Iterator[tuple[set[str], dict[str, str]]]:
    """Each held ticker's date: the right one, then those that a mistake gives."""
    held, closes = household.held, household.closes
    yield set(), dict.fromkeys(held, as_of)
    yield {"lagging_ticker"}, {ticker: max(closes[ticker]) for ticker in held}
    yield {"unheld_ticker"}, dict.fromkeys(held, last_common_date(household, closes))


def total_of(values: Table) -> float:
    return sum(sum(row.values()) for row in values.values())


def cash_treatments(values: Table) -> Iterator[tuple[set[str], Table, float]]:
    """The values and their total with cash handled rightly, then in each wrong way."""
    no_cash = {account: row | {"cash": 0.0} for account, row in values.items()}
    invested = {account: row for account, row in values.items() if any(no_cash[account].values())}
    yield set(), values, total_of(values)
    yield {"cash"}, no_cash, total_of(no_cash)
    yield {"cash"}, no_cash, total_of(values)
    yield {"cash"}, values, total_of(no_cash)
    yield {"cash"}, invested, total_of(invested)


def divide(row: dict[str, float], total: float) -> dict[str, float]:
    return {sleeve: value / total for sleeve, value in row.items() if total}


def suspects(
    household: Household, as_of: str
) -> Iterator[tuple[set[str], Table, dict[str, float]]]:
    """The account and household weights that each mix of mistakes gives."""
    for date_causes, dates in price_dates(household, as_of):
        exact = market_values(household, dates)
        valued = {a: {sleeve: float(row[sleeve]) for sleeve in row} for a, row in exact.items()}
        for cash_causes, values, total in cash_treatments(valued):
            causes = date_causes | cash_causes
            sums = {s: sum(row[s] for row in values.values()) for s in household.targets}
            weights = divide(sums, total)
            yield causes, {a: divide(row, total) for a, row in values.items()}, weights
            of_account = {a: divide(row, sum(row.values())) for a, row in values.items()}
            yield causes | {"account_denominator"}, of_account, weights


def cells(table: Table) -> dict[tuple[str, str], float]:
    return {(account, sleeve): row[sleeve] for account, row in table.items() for sleeve in row}


def agrees(given: dict[Any, float], figures: dict[Any, float], places: int) -> bool:
    """Whether the figures are all given as they are, or all rounded. Omitted means 0."""
    keys = {*given, *figures}
    return any(
        all(abs(given.get(key, 0) - round(figures.get(key, 0), n)) <= NEAR for key in keys)
        for n in {UNROUNDED, places}
    )


def figure_causes(report: Report, household: Household, as_of: str) -> set[str]:
    """The first mix of mistakes that reproduces every figure."""
    accounts = cells(report["account_weights"])
    targets = {sleeve: float(household.targets.get(sleeve, 0)) for sleeve in report["drift"]}
    for causes, by_account, weights in suspects(household, as_of):
        drift = {sleeve: weights.get(sleeve, 0.0) - targets[sleeve] for sleeve in targets}
        pairs = [(report["household_weights"], weights), (report["drift"], drift)]
        pairs += [(accounts, cells(by_account))]
        for places in (UNROUNDED, *PLACES):
            if all(agrees(given, figures, places) for given, figures in pairs):
                return causes if places == UNROUNDED else causes | {"rounding"}
    return set()


def weight_causes(report: Report, household: Household, answer: Answer) -> set[str]:
    if not has_weights_shape(report):
        return {"format"}
    causes = figure_causes(report, household, answer.as_of)
    if report["as_of"] != answer.as_of:
        if report["as_of"] == household.newest_date:
            causes.add("lagging_ticker")
        elif report["as_of"] == last_common_date(household, household.closes):
            causes.add("unheld_ticker")
    return causes


def breach_causes(
    report: Report, household: Household, answer: Answer, inherited: set[str]
) -> set[str]:
    entries, own = report.get("breaches"), report.get("drift", ())
    if not isinstance(entries, list) or not all(map(is_breach, entries)):
        return {"format"}
    if not is_figures(own) or {*own, *(e["sleeve"] for e in entries)} - household.targets.keys():
        return set()
    implied = find_breaches(household, {sleeve: Fraction(str(own[sleeve])) for sleeve in own})
    causes = {
        "band_rule" if household.targets[sleeve] else "zero_target"
        for sleeve, _ in implied ^ {(entry["sleeve"], entry["rule"]) for entry in entries}
    }
    for entry in entries:
        if not quotes_its_drift(entry, report, answer):
            rounded = (round(own.get(entry["sleeve"], 0.0), places) for places in PLACES)
            causes.add("rounding" if entry["drift"] in rounded else "band_rule")
    return causes or inherited


def diagnose(
    path: Path, household: Household, answer: Answer, faults: Faults
) -> dict[str, list[str]]:
    """Each metric's causes: none where it passes, and `other` where nothing fits."""
    try:
        report = read_report(path)
    except UnreadableError:
        return {metric: ["format" if os.path.lexists(path) else "no_report"] for metric in faults}
    weights: set[str] = set()
    breaches: set[str] = set()
    if faults["as_of_and_weights"]:
        weights = weight_causes(report, household, answer) or {"other"}
    if faults["breaches_exact"]:
        breaches = breach_causes(report, household, answer, weights) or {"other"}
    return {"as_of_and_weights": sorted(weights), "breaches_exact": sorted(breaches)}
