"""What `import causes` gives a program: today's causes, and the helpers of release 1.0.0.

The verifier no longer uses those helpers, so they are kept here and not in the task.
"""

import re
from collections.abc import Iterator
from typing import Any

from pf_drift.task import Household, grading, reference, submission
from pf_drift.task import causes as steps

diagnose, weight_causes, breach_causes = steps.diagnose, steps.weight_causes, steps.breach_causes

Table = dict[str, dict[str, float]]  # by account, then sleeve
NEAR = float(grading.TOLERANCE)
PLACES = range(2, 8)  # rounding to more places stays within the tolerance
UNROUNDED = 17  # more places than the tolerance can see


def is_figures(value: object) -> bool:
    return isinstance(value, dict) and all(map(submission.is_number, value.values()))


def has_weights_shape(report: submission.Report) -> bool:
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
    yield {"unheld_ticker"}, dict.fromkeys(held, reference.last_common_date(household, closes))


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
        exact = reference.market_values(household, dates)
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


def figure_causes(report: submission.Report, household: Household, as_of: str) -> set[str]:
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
