"""What every seed contains, judged from its files and never from the generator."""

import re
from collections import Counter
from datetime import date, timedelta
from fractions import Fraction
from pathlib import Path

from household import Household, read_portfolio
from reference import Answer

USUAL_ACCOUNTS = {"taxable", "joint", "traditional_ira", "roth_ira", "401k", "hsa"}
CENTS = re.compile(r"(?!0\.00)\d+\.\d\d")
PERCENT = Fraction(1, 100)
CLEARANCE = Fraction(1, 10_000)

Promises = dict[str, bool]


def weekdays(first: str, last: str) -> list[str]:
    start = date.fromisoformat(first)
    days = (start + timedelta(n) for n in range((date.fromisoformat(last) - start).days + 1))
    return [day.isoformat() for day in days if day.weekday() < 5]


def lagging_tickers(household: Household) -> list[str]:
    newest = household.newest_date
    return sorted(ticker for ticker in household.held if newest not in household.closes[ticker])


def portfolio_promises(app: Path, household: Household, answer: Answer) -> Promises:
    lots, accounts = read_portfolio(app)
    lot_counts = Counter((account, ticker) for account, ticker, _ in lots)
    idle = household.cash.keys() - {account for account, _ in lot_counts}
    return {
        "3 to 5 accounts": 3 <= len(accounts) == len(household.cash) <= 5,
        "usual account types": {kind for _, kind, _ in accounts} <= USUAL_ACCOUNTS,
        "12 to 25 tickers": len(household.held) >= 12 and len(household.sleeve_of) <= 25,
        "cash is at least 1%": answer.household_weights["cash"] >= PERCENT,
        "one account holds only cash": len(idle) == 1 and household.cash[min(idle)] > 0,
        "a ticker comes in several lots": max(lot_counts.values()) > 1,
    }


def price_promises(household: Household, answer: Answer) -> Promises:
    histories = household.closes.values()
    calendar = weekdays(min(map(min, histories)), household.newest_date)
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


def policy_promises(household: Household) -> Promises:
    targets = household.targets.values()
    bands = household.absolute_band, household.relative_band
    return {
        "bands of 0.05 and 0.25": bands == (5 * PERCENT, 25 * PERCENT),
        "8 to 12 sleeves": 8 <= len(targets) <= 12,
        "whole-percent targets": all(target >= 0 and target % PERCENT == 0 for target in targets),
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
    breaching = [sleeve for sleeve in rules if rules[sleeve]]
    return {
        "two held sleeves at target 0, one inside the band and one just past it": (
            len(off_policy) == 2 and 0 < off_policy[0] < absolute < off_policy[1] < 7 * PERCENT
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
        "no drift within 1e-4 of a band's edge": all(
            abs(abs(drift[sleeve]) - edge) > CLEARANCE
            for sleeve, target in targets.items()
            for edge in (absolute, relative * target)
        ),
    }


def broken_promises(app: Path, household: Household, answer: Answer) -> list[str]:
    promises = (
        portfolio_promises(app, household, answer)
        | price_promises(household, answer)
        | policy_promises(household)
        | band_promises(household, answer)
    )
    return [promise for promise, kept in promises.items() if not kept]
