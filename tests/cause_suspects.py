"""The market values that each mix of mistakes in prices and lots would give."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from operator import gt
from typing import NamedTuple

from cause_names import Cause
from household import Household, Prices
from reference import last_common_date

MISREAD = {"ON", "NA"}  # true to PyYAML, and missing to pandas
CASH = ""  # the ticker of an account's cash, which is priced at 1


class Lot(NamedTuple):
    account: str
    sleeve: str
    ticker: str
    quantity: float


class Suspect(NamedTuple):
    causes: set[Cause]
    value: Callable[[str, str], float]  # of an account's sleeve


def prices_on(prices: Prices, day: str) -> Iterator[dict[str, float]]:
    """A day's prices: with a missing one carried forward, then with it lost."""
    is_earlier = partial(gt, day)
    latest = {
        ticker: day if day in days else max(filter(is_earlier, days), default=None)
        for ticker, days in prices.items()
    }
    yield {ticker: float(prices[ticker][found]) for ticker, found in latest.items() if found}
    yield {ticker: float(prices[ticker][day]) for ticker in prices if day in prices[ticker]}


def pricings(
    household: Household, as_of: str, own_date: str
) -> Iterator[tuple[set[Cause], dict[str, float]]]:
    """The report's own date comes first, so that a wrong date is not named again here."""
    days: dict[str, set[Cause]] = {own_date: set(), as_of: set()}
    days.setdefault(household.newest_date, {Cause.LAGGING_TICKER})
    days.setdefault(last_common_date(household, household.closes), {Cause.UNHELD_TICKER})
    for day, causes in days.items():
        yield from ((causes, quotes | {CASH: 1.0}) for quotes in prices_on(household.closes, day))
        # Never with one lost: a day opens at the last close, so that would fit the right date too.
        yield causes | {Cause.VALUATION}, next(prices_on(household.opens, day)) | {CASH: 1.0}


def one_per_group(lots: list[Lot], key: Callable[[Lot], Hashable]) -> Iterator[list[Lot]]:
    """Each group's mean, its first lot, and its last lot, in place of its sum."""
    groups = defaultdict(list)
    for lot in lots:
        groups[key(lot)].append(lot)
    yield [
        Lot(account, sleeve, ticker, quantity / len(group))
        for group in groups.values()
        for account, sleeve, ticker, quantity in group
    ]
    yield [group[0] for group in groups.values()]
    yield [group[-1] for group in groups.values()]


def miscounts(lots: list[Lot], cash: list[Lot]) -> Iterator[list[Lot]]:
    yield [*dict.fromkeys(lots), *cash]
    yield [lot for lot in lots if lot.quantity > 0] + cash
    yield [lot._replace(quantity=abs(lot.quantity)) for lot in lots] + cash
    for key in (lambda lot: (lot.account, lot.ticker)), (lambda lot: lot.ticker):
        yield from (kept + cash for kept in one_per_group(lots, key))
    for key in (lambda lot: (lot.account, lot.sleeve)), (lambda lot: lot.sleeve):
        yield from (kept + cash for kept in one_per_group(lots, key))
        yield from one_per_group(lots + cash, key)


def countings(household: Household) -> Iterator[tuple[set[Cause], list[Lot]]]:
    """The lots and cash as they are, then as each mistake counts them."""
    cash = [Lot(account, "cash", CASH, float(amount)) for account, amount in household.cash.items()]
    listed = [Lot(a, household.sleeve_of.get(t, ""), t, size) for a, t, size in household.lots]
    readings: list[tuple[set[Cause], list[Lot]]] = [(set(), listed)]
    if MISREAD & household.held:
        readings.append(({Cause.NAMES}, [lot for lot in listed if lot.ticker not in MISREAD]))
    yield from ((causes, lots + cash) for causes, lots in readings)
    for causes, lots in readings:
        # A miscount brings a closed position back, unless the script dropped it first.
        still_open = [lot for lot in lots if (lot.account, lot.ticker) in household.positions]
        starts = [lots] if still_open == lots else [lots, still_open]
        for start in starts:
            yield from ((causes | {Cause.LOTS}, kept) for kept in miscounts(start, cash))


def suspects(household: Household, as_of: str, own_date: str) -> Iterator[Suspect]:
    """Every mix of a pricing and a counting. The first has no mistake."""
    priced = list(pricings(household, as_of, own_date))
    for lot_causes, lots in countings(household):
        cells = defaultdict(list)
        for lot in lots:
            cells[lot.account, lot.sleeve].append(lot)
        for price_causes, quotes in priced:
            yield Suspect(lot_causes | price_causes, partial(value_of, cells, quotes))


def value_of(
    cells: dict[tuple[str, str], list[Lot]], quotes: dict[str, float], account: str, sleeve: str
) -> float:
    total = 0.0  # a loop is faster than `sum` over so few lots, and this runs thousands of times
    for lot in cells.get((account, sleeve), ()):
        total += lot.quantity * quotes.get(lot.ticker, 0.0)
    return total


def pooled(suspect: Suspect, accounts: Iterable[str]) -> Suspect:
    """The same values, summed over these accounts."""
    return Suspect(suspect.causes, lambda _, s: sum(suspect.value(a, s) for a in accounts))
