"""The right answer, in exact fractions."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from household import Household

BySleeve = dict[str, Fraction]

ON_EDGE = Fraction(1, 10**12)  # a drift this near a band's edge is on it, and no breach


@dataclass(frozen=True)
class Answer:
    as_of: str
    account_weights: dict[str, BySleeve]
    household_weights: BySleeve
    drift: BySleeve
    breaches: set[tuple[str, str]]  # (sleeve, rule)


def last_common_date(household: Household, tickers: Iterable[str]) -> str:
    first, *others = (household.closes[ticker] for ticker in tickers)
    for day in sorted(first, reverse=True):
        if all(day in closes for closes in others):
            return day
    raise ValueError("no date has a close for every ticker")


def market_values(household: Household, dates: dict[str, str]) -> dict[str, BySleeve]:
    """Each account's value by sleeve, with each ticker at the close of its given date."""
    prices = {ticker: Fraction(household.closes[ticker][day]) for ticker, day in dates.items()}
    empty = dict.fromkeys(household.targets, Fraction(0))
    values = {account: empty | {"cash": cash} for account, cash in household.cash.items()}
    for (account, ticker), quantity in household.positions.items():
        values[account][household.sleeve_of[ticker]] += quantity * prices[ticker]
    return values


def total_value(values: dict[str, BySleeve]) -> Fraction:
    return sum((value for row in values.values() for value in row.values()), Fraction(0))


def find_breaches(household: Household, drift: BySleeve) -> set[tuple[str, str]]:
    breaches = set()
    for sleeve, amount in drift.items():
        target, size = household.targets[sleeve], abs(amount) - ON_EDGE
        if size > household.absolute_band:
            breaches.add((sleeve, "absolute"))
        if target and size > household.relative_band * target:
            breaches.add((sleeve, "relative"))
    return breaches


def work_out(household: Household) -> Answer:
    as_of = last_common_date(household, household.held)
    values = market_values(household, dict.fromkeys(household.held, as_of))
    total = total_value(values)
    by_account = {
        account: {sleeve: value / total for sleeve, value in row.items()}
        for account, row in values.items()
    }
    weights = {
        sleeve: sum((row[sleeve] for row in by_account.values()), Fraction(0))
        for sleeve in household.targets
    }
    drift = {sleeve: weights[sleeve] - target for sleeve, target in household.targets.items()}
    return Answer(as_of, by_account, weights, drift, find_breaches(household, drift))
