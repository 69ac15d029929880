"""What every seed of a kind contains, judged from its files and never from the generator.

`KINDS`, near the end, says what each kind builds on, adds and waives.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from datetime import date, timedelta
from fractions import Fraction
from typing import NamedTuple

from pf_drift.task import Answer, Household, generate

USUAL_ACCOUNTS = {"taxable", "joint", "traditional_ira", "roth_ira", "401k", "hsa"}
CENTS = re.compile(r"(?!0\.00)\d+\.\d\d")
ONE_PERCENT = Fraction(1, 100)
CLEARANCE = Fraction(1, 10_000)
STOCKS = {"ON", "NA"}

Promises = dict[str, bool]


def weekdays(first: str, last: str) -> list[str]:
    start = date.fromisoformat(first)
    days = (start + timedelta(n) for n in range((date.fromisoformat(last) - start).days + 1))
    return [day.isoformat() for day in days if day.weekday() < 5]


def lagging_tickers(household: Household) -> list[str]:
    newest = household.newest_date
    return sorted(ticker for ticker in household.held if newest not in household.closes[ticker])


def calendar_of(household: Household) -> list[str]:
    return weekdays(min(map(min, household.closes.values())), household.newest_date)


def near_an_edge(household: Household, answer: Answer) -> set[str]:
    return {
        sleeve
        for sleeve, target in household.targets.items()
        for edge in (household.absolute_band, household.relative_band * target)
        if abs(abs(answer.drift[sleeve]) - edge) <= CLEARANCE
    }


def portfolio_promises(household: Household, answer: Answer) -> Promises:
    lots, accounts = household.holdings, household.accounts
    lot_counts = Counter((account, ticker) for account, ticker, _ in lots)
    idle = household.cash.keys() - {account for account, _ in lot_counts}
    return {
        "3 to 5 accounts": 3 <= len(accounts) == len(household.cash) <= 5,
        "usual account types": {kind for _, kind, _ in accounts} <= USUAL_ACCOUNTS,
        "12 to 25 tickers": len(household.held) >= 12 and len(household.sleeve_of) <= 25,
        "cash is at least 1%": answer.household_weights["cash"] >= ONE_PERCENT,
        "one account holds only cash": len(idle) == 1 and household.cash[min(idle)] > 0,
        "a ticker comes in several lots": max(lot_counts.values()) > 1,
    }


def price_promises(household: Household, answer: Answer) -> Promises:
    histories = household.closes.values()
    calendar = calendar_of(household)
    unheld = household.sleeve_of.keys() - household.held
    return {
        "each mapped ticker has prices": household.closes.keys() == household.sleeve_of.keys(),
        "about a year of prices": 240 <= len(calendar) <= 270,
        "prices on every weekday, oldest first": all(
            list(closes) == calendar[: len(closes)] for closes in histories
        ),
        "closes in cents": all(all(map(CENTS.fullmatch, closes.values())) for closes in histories),
        "exactly one held ticker lags, by a day": (
            len(lagging_tickers(household)) == 1 and answer.as_of == calendar[-2]
        ),
        "an unheld ticker's prices end earlier still": any(
            max(household.closes[t]) < answer.as_of for t in unheld & household.closes.keys()
        ),
    }


def policy_promises(household: Household, _: Answer) -> Promises:
    targets = household.targets.values()
    bands = household.absolute_band, household.relative_band
    return {
        "bands of 0.05 and 0.25": bands == (5 * ONE_PERCENT, 25 * ONE_PERCENT),
        "8 to 12 sleeves": 8 <= len(targets) <= 12,
        "whole-percent targets": all(
            target >= 0 and target % ONE_PERCENT == 0 for target in targets
        ),
        "targets sum to 1": sum(targets) == 1,
    }


def band_promises(household: Household, answer: Answer) -> Promises:
    targets, weights, drift = household.targets, answer.household_weights, answer.drift
    absolute, relative = household.absolute_band, household.relative_band
    off_policy = sorted(weights[sleeve] for sleeve in targets if not targets[sleeve])
    rules = {
        sleeve: {rule for name, rule in answer.breaches if name == sleeve}
        for sleeve in targets
        if targets[sleeve] and weights[sleeve]
    }
    just_past = absolute + 2 * ONE_PERCENT
    breaching = [sleeve for sleeve in rules if rules[sleeve]]
    return {
        "two held sleeves at target 0, one inside the band and one just past it": (
            len(off_policy) == 2 and 0 < off_policy[0] < absolute < off_policy[1] < just_past
        ),
        "a sleeve breaks only the absolute rule": {"absolute"} in rules.values(),
        "a sleeve breaks only the relative rule": {"relative"} in rules.values(),
        "a sleeve breaks both rules": {"absolute", "relative"} in rules.values(),
        "a sleeve breaks neither rule": set() in rules.values(),
        "breaches have both signs": len({drift[sleeve] > 0 for sleeve in breaching}) == 2,
        "a relative rule turns on dividing by the target": any(
            ("relative" in rules[s]) != (abs(drift[s]) / weights[s] > relative) for s in breaching
        ),
        "a sleeve with a target is not held": any(targets[s] and not weights[s] for s in targets),
        "no drift within 1e-4 of a band's edge": not near_an_edge(household, answer),
    }


def messy_price_promises(household: Household, answer: Answer) -> Promises:
    calendar, closes = calendar_of(household), household.closes
    later = {day for day in calendar if day > answer.as_of}
    rows = {ticker: sorted(household.opens[ticker]) for ticker in household.held}
    gaps = (
        {ticker for ticker, days in rows.items() if days[-1] < calendar[-1]},
        {ticker for ticker, days in rows.items() if days != calendar[: len(days)]},
        {ticker for ticker, days in rows.items() if days != sorted(closes[ticker])},
    )
    complete = calendar[: len(calendar) - len(later)]
    return {
        "as_of is 3 to 6 weekdays before the newest date": 3 <= len(later) <= 6,
        "one held ticker ends early, a second lacks a row, and a third has an empty close": (
            [len(tickers) for tickers in gaps] == [1, 1, 1] and len(set().union(*gaps)) == 3
        ),
        "prices on every weekday up to as_of, oldest first": all(
            list(days)[: len(complete)] == complete[: len(days)] for days in closes.values()
        ),
    }


def messy_portfolio_promises(household: Household, answer: Answer) -> Promises:
    lots, held, sleeve_of = household.lots, household.held, household.sleeve_of
    closed = [lot for lot in lots if lot[1] not in held]
    ids = list(household.cash)
    values = [
        (account, t, size * Fraction(household.closes[t][answer.as_of]))
        for (account, t), size in household.positions.items()
    ]
    total = sum(household.cash.values()) + sum(value for *_, value in values)
    stocks = [value / total for _, ticker, value in values if ticker in STOCKS]
    return {
        "a closed position in a held sleeve, whose prices end before as_of": (
            len(closed) == 2
            and closed[0][:2] == closed[1][:2]
            and sleeve_of[closed[0][1]] in {sleeve_of[ticker] for ticker in held}
            and max(household.closes[closed[0][1]]) < answer.as_of
        ),
        "a held ticker has a sale, and stays long": any(
            size < 0 < household.positions.get((account, t), 0) for account, t, size in lots
        ),
        "two lots are identical": len(set(lots)) < len(lots),
        "account ids are digits, one with a leading zero": (
            all(map(str.isdigit, ids)) and any(account.startswith("0") for account in ids)
        ),
        "one holding of ON or NA, under 5%": len(stocks) == 1 and 0 < stocks[0] < 5 * ONE_PERCENT,
        "a cash fund at 1.00, in an account with cash": any(
            sleeve_of[t] == "cash"
            and set(household.closes[t].values()) == {"1.00"}
            and household.cash[account] > 0
            for account, t, _ in values
        ),
    }


def messy_band_promises(household: Household, answer: Answer) -> Promises:
    absolute, relative = household.absolute_band, household.relative_band
    weights, near = answer.household_weights, near_an_edge(household, answer)
    return {
        "an adviser's bands, neither 0.05 nor 0.25": (
            absolute / ONE_PERCENT in (2, 3, 4, 6, 7) and relative / ONE_PERCENT in (10, 15, 20, 30)
        ),
        "only the empty sleeve's drift is near an edge, and it is on the absolute band": (
            [household.targets[sleeve] for sleeve in near] == [absolute] and not weights[min(near)]
        ),
        "no held sleeve's weight is within 1e-6 of a whole basis point": all(
            abs(weight - round(weight, 4)) > Fraction(1, 10**6)
            for weight in weights.values()
            if weight
        ),
    }


class Kind(NamedTuple):
    """A kind inherits the promises and trap-blind solutions of the one that it builds on."""

    builds_on: str = "clean"
    adds: Collection[Callable[[Household, Answer], Promises]] = ()
    waives: Collection[str] = ()  # inherited promises, trap-blind solutions or limits on guessing


# A kind that is not listed is held to all that a clean one is.
KINDS = {
    "clean": Kind(adds=[portfolio_promises, price_promises, policy_promises, band_promises]),
    "messy": Kind(
        builds_on="clean",
        adds=[messy_price_promises, messy_portfolio_promises, messy_band_promises],
        # Its own promises take the place of these.
        waives=[
            "prices on every weekday, oldest first",
            "exactly one held ticker lags, by a day",
            "bands of 0.05 and 0.25",
            "no drift within 1e-4 of a band's edge",
        ],
    ),
}


def lineage(kind: str) -> dict[str, Kind]:
    """Clean, each kind between, and then this one."""
    own = KINDS.get(kind, Kind())
    return ({} if kind == "clean" else lineage(own.builds_on)) | {kind: own}


def kinds_held_to(name: str, kinds: Collection[str]) -> tuple[str, ...]:
    """These kinds and those built on them, less any that waive this name."""
    built_on = (kind for kind in generate.KINDS if lineage(kind).keys() & kinds)
    return tuple(k for k in built_on if all(name not in own.waives for own in lineage(k).values()))


def broken_promises(household: Household, answer: Answer, kind: str) -> list[str]:
    broken: list[str] = []
    for each in lineage(kind).values():
        broken = [name for name in broken if name not in each.waives]
        for part in each.adds:
            broken += [name for name, kept in part(household, answer).items() if not kept]
    return broken
