"""Right solutions get 1.0 in any arithmetic. They are written from the instruction alone."""

import csv
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache

import pytest
import yaml
from pf_drift import Problem


def subtract(value, total, target, _targets):
    return value / total - target


def subtract_money(value, total, target, _targets):
    return (value - target * total) / total


def renormalise(value, total, target, targets):
    return value / total - target / sum(targets)


def in_percent(value, total, target, _targets):
    return (100 * value / total - 100 * target) / 100


def decimal_of_float(text):
    return Decimal(float(text))


# The type of money, of a target and of a band, and the formula for a drift.
ARITHMETIC = {
    "floats": (float, float, float, subtract),
    "money less the target's money": (float, float, float, subtract_money),
    "renormalised targets": (float, float, float, renormalise),
    "percent": (float, float, float, in_percent),
    "Decimal against YAML's float bands": (Decimal, Decimal, float, subtract),
    "Decimal of YAML's float bands": (Decimal, Decimal, decimal_of_float, subtract),
    "Decimal of YAML's float targets": (Decimal, decimal_of_float, Decimal, subtract),
    "fractions": (Fraction, Fraction, Fraction, subtract),
}


@cache
def read(seed):
    problem = Problem(seed, "messy")
    files = problem.files
    policy = yaml.load(files.pop("policy/ips.yaml"), yaml.BaseLoader)
    rows = {name: list(csv.reader(text.splitlines()[1:])) for name, text in files.items()}
    closes = {
        ticker: {row[0]: row[4] for row in rows[f"data/prices/{ticker}.csv"] if row[4]}
        for ticker in policy["ticker_to_sleeve"]
    }
    return problem, rows["portfolio/holdings.csv"], rows["portfolio/accounts.csv"], closes, policy


def reward(seed, arithmetic, tolerance):
    money, as_target, as_band, formula = ARITHMETIC[arithmetic]
    problem, lots, accounts, closes, policy = read(seed)
    net = Counter()
    for account, ticker, quantity in lots:
        net[account, ticker] += money(quantity)
    held = {position: quantity for position, quantity in net.items() if quantity}
    as_of = max(set.intersection(*(set(closes[ticker]) for _, ticker in held)))
    values = {account: Counter(cash=money(cash)) for account, _, cash in accounts}
    for (account, ticker), quantity in held.items():
        sleeve = policy["ticker_to_sleeve"][ticker]
        values[account][sleeve] += quantity * money(closes[ticker][as_of])
    sums = sum(values.values(), Counter())
    total = sums.total()
    targets = {sleeve: as_target(text) for sleeve, text in policy["targets"].items()}
    drift = {s: formula(sums[s], total, targets[s], targets.values()) for s in targets}

    def breaks(sleeve, rule):
        band = as_band(policy[f"{rule}_band"])
        edge = band if rule == "absolute" else band * as_band(targets[sleeve])
        applies = rule == "absolute" or targets[sleeve]
        return applies and abs(drift[sleeve]) > edge + as_band(tolerance)

    def weights(row):
        return {sleeve: float(value / total) for sleeve, value in row.items()}

    report = {
        "as_of": as_of,
        "account_weights": {account: weights(row) for account, row in values.items()},
        "household_weights": weights(sums),
        "drift": {sleeve: float(amount) for sleeve, amount in drift.items()},
        "breaches": [
            {"sleeve": sleeve, "rule": rule, "drift": float(drift[sleeve])}
            for sleeve in targets
            for rule in ("absolute", "relative")
            if breaks(sleeve, rule)
        ],
    }
    return problem.grade(report).rewards["reward"]


@pytest.mark.parametrize("arithmetic", ARITHMETIC)
def test_with_the_stated_tolerance_it_solves_100_messy_seeds(arithmetic):
    assert [seed for seed in range(1, 101) if reward(seed, arithmetic, "1e-12") != 1] == []


@pytest.mark.parametrize(
    "arithmetic", ["money less the target's money", "Decimal against YAML's float bands"]
)
def test_without_it_dust_on_the_edge_loses_some(arithmetic):
    assert {reward(seed, arithmetic, "0") for seed in range(1, 101)} == {0.5, 1}
