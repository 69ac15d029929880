"""Draw a clean household.

Money is whole cents and weights are whole basis points, so that no platform's
floating-point library can change a seed's bytes.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from math import trunc  # as int does, but faster
from random import Random

from allocation import Allocation, split
from catalogue import ACCOUNT_TYPES, SLEEVES

SHARE = 10_000  # quantities have four decimal places

Prices = dict[str, tuple[int, int, int, int | None, int]]  # date: open, high, low, close, volume


@dataclass(frozen=True)
class Account:
    id: str
    type: str
    cash: int


@dataclass(frozen=True, order=True)
class Lot:
    account: str
    ticker: str
    quantity: int


@dataclass(frozen=True)
class Draw:
    """A household, before it is written as files."""

    allocation: Allocation
    funds: dict[str, str]  # each ticker's sleeve
    accounts: list[Account]
    lots: list[Lot]
    days: list[str]
    as_of: str
    quotes: dict[str, int]  # each ticker's close on as_of
    prices: dict[str, Prices]  # by ticker


def draw_funds(rng: Random, weights: dict[str, int]) -> dict[str, str]:
    """Map tickers to sleeves: one for each sleeve, and more for some that are held."""
    funds = {rng.choice(SLEEVES[s][1]): s for s in weights if s != "cash"}
    spare = [(t, s) for s in funds.values() if weights[s] for t in SLEEVES[s][1] if t not in funds]
    funds |= dict(rng.sample(spare, rng.randint(13, 20) - len(funds)))
    return dict(sorted(funds.items()))


def draw_days(rng: Random) -> list[str]:
    """A year of weekdays."""
    start = date(2023, 1, 1) + timedelta(rng.randrange(730))
    days = (start + timedelta(offset) for offset in range(372))
    weekdays = [day.isoformat() for day in days if day.weekday() < 5]
    return weekdays[: rng.randint(255, 262)]


def draw_closes(rng: Random, funds: dict[str, str], days: int) -> dict[str, list[int]]:
    """Random walks in which a sleeve's funds move together, and every close moves."""
    random, largest = rng.random, {sleeve: SLEEVES[sleeve][0] for sleeve in funds.values()}
    moves = {
        sleeve: [trunc((random() - random()) * size) for _ in range(days - 1)]
        for sleeve, size in largest.items()
    }
    closes = {}
    for ticker, sleeve in funds.items():
        walk = [close := rng.randint(2_500, 30_000)]
        for move in moves[sleeve]:
            close += (close * move + 5_000) // 10_000 or rng.choice((-1, 1))
            walk.append(close)
        closes[ticker] = walk
    return closes


def draw_prices(rng: Random, days: list[str], closes: list[int]) -> Prices:
    """Each day opens at the last close, and has a high, a low and a volume that nothing uses."""
    prices: Prices = {}
    random = rng.random
    for day, opening, close in zip(days, [closes[0], *closes], closes, strict=False):
        low, high = (opening, close) if opening < close else (close, opening)
        high += trunc(random() * close) // 300
        low -= trunc(random() * close) // 300
        prices[day] = opening, high, low, close, 200_000 + trunc(random() * 5_000_000)
    return prices


def draw_accounts(rng: Random, cash: int) -> list[Account]:
    types = rng.sample(ACCOUNT_TYPES, rng.randint(3, 5))
    ids = sorted(f"ACC-{number}" for number in rng.sample(range(1000, 10_000), len(types)))
    return list(map(Account, ids, types, split(rng, cash, len(types))))


def draw_lots(
    rng: Random, values: dict[str, int], prices: dict[str, int], accounts: list[Account]
) -> list[Lot]:
    """Buy each ticker's value, in all accounts but one; one ticker comes in several lots."""
    invested = [account.id for account in rng.sample(accounts, len(accounts) - 1)]
    repeated = rng.choice(list(values))
    lots = []
    for turn, (ticker, value) in enumerate(values.items()):
        # Taking turns leaves no invested account empty.
        owners = [invested[turn % len(invested)]] * (2 if ticker == repeated else 1)
        owners += rng.choices(invested, k=rng.randint(0, 2))
        quantity = value * SHARE // prices[ticker]
        # Whole shares but for one lot, as after reinvested dividends.
        whole = [part - part % SHARE or part for part in split(rng, quantity, len(owners))[1:]]
        sizes = [quantity - sum(whole), *whole]
        lots += [Lot(owner, ticker, size) for owner, size in zip(owners, sizes, strict=True)]
    return sorted(lots)


def draw_household(rng: Random, allocation: Allocation, lag: int = 1) -> Draw:
    """A household that has the allocation's weights `lag` weekdays before its newest date."""
    funds = draw_funds(rng, allocation.weights)
    days = draw_days(rng)
    closes = draw_closes(rng, funds, len(days))
    quotes = {ticker: walk[-1 - lag] for ticker, walk in closes.items()}

    total = rng.randint(40_000_000, 300_000_000)
    budgets = {sleeve: total * weight // 10_000 for sleeve, weight in allocation.weights.items()}
    values: dict[str, int] = {}
    for sleeve, budget in budgets.items():
        if budget and (tickers := [ticker for ticker in funds if funds[ticker] == sleeve]):
            values |= zip(tickers, split(rng, budget, len(tickers)), strict=True)
    accounts = draw_accounts(rng, budgets["cash"])
    lots = draw_lots(rng, values, quotes, accounts)

    # An unheld ticker's prices end before as_of, and one held ticker lacks the last day.
    missing_days = {ticker: lag + rng.randint(2, 19) for ticker in funds if ticker not in values}
    missing_days[rng.choice(list(values))] = 1
    prices = {
        ticker: draw_prices(rng, days[: len(days) - missing_days.get(ticker, 0)], closes[ticker])
        for ticker in funds
    }
    return Draw(allocation, funds, accounts, lots, days, days[-1 - lag], quotes, prices)
