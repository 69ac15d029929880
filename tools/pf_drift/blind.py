"""Trap-blind solutions: well-formed reports with exactly one mistake each.

They share no arithmetic with the verifier, so its grades and causes are a real test of it.
"""

from typing import Any, NamedTuple

from household import Household

WEIGHTS, BREACHES = "as_of_and_weights", "breaches_exact"


class Trap(NamedTuple):
    loses: str
    cause: str


TRAPS = {
    "newest_date": Trap(WEIGHTS, "lagging_ticker"),
    "own_last_close": Trap(WEIGHTS, "lagging_ticker"),
    "unheld_counted": Trap(WEIGHTS, "unheld_ticker"),
    "zero_target_relative": Trap(BREACHES, "zero_target"),
    "zero_target_skipped": Trap(BREACHES, "zero_target"),
    "cash_ignored": Trap(WEIGHTS, "cash"),
    "cash_not_a_sleeve": Trap(WEIGHTS, "cash"),
    "cash_account_dropped": Trap(WEIGHTS, "cash"),
    "account_denominator": Trap(WEIGHTS, "account_denominator"),
    "rounded": Trap(WEIGHTS, "rounding"),
    "first_rule_only": Trap(BREACHES, "band_rule"),
    "overweight_only": Trap(BREACHES, "band_rule"),
    "relative_to_weight": Trap(BREACHES, "band_rule"),
    "empty_sleeve_skipped": Trap(BREACHES, "band_rule"),
}


def pick_date(household: Household, mistake: str | None) -> str:
    closes = household.closes
    if mistake == "newest_date":
        return max(map(max, closes.values()))
    first, *others = closes if mistake == "unheld_counted" else household.held
    return next(day for day in reversed(closes[first]) if all(day in closes[t] for t in others))


def value_accounts(
    household: Household, as_of: str, mistake: str | None
) -> dict[str, dict[str, float]]:
    values = {account: dict.fromkeys(household.targets, 0.0) for account in household.cash}
    for (account, ticker), quantity in household.positions.items():
        closes = household.closes[ticker]
        day = next(reversed(closes)) if mistake in ("newest_date", "own_last_close") else as_of
        values[account][household.sleeve_of[ticker]] += float(quantity) * float(closes[day])
    if mistake == "cash_account_dropped":
        values = {account: row for account, row in values.items() if any(row.values())}
    if mistake != "cash_ignored":
        for account, row in values.items():
            row["cash"] += float(household.cash[account])
    return values


def broken_rules(
    household: Household, sleeve: str, weight: float, mistake: str | None
) -> list[str]:
    target = float(household.targets[sleeve])
    if (mistake, target) == ("zero_target_skipped", 0):
        return []
    if (mistake, weight) == ("empty_sleeve_skipped", 0):
        return []
    size = weight - target if mistake == "overweight_only" else abs(weight - target)
    divisor = (weight or target) if mistake == "relative_to_weight" else target
    applies = target > 0 or mistake == "zero_target_relative"
    rules = ["absolute"] if size > float(household.absolute_band) else []
    if applies and size > float(household.relative_band) * divisor:
        rules.append("relative")
    return rules[:1] if mistake == "first_rule_only" else rules


def blind_report(household: Household, mistake: str | None) -> dict[str, Any]:
    """The report that a mistake in TRAPS gives. With None, it is right."""
    as_of = pick_date(household, mistake)
    values = value_accounts(household, as_of, mistake)
    total = sum(sum(row.values()) for row in values.values())
    hides_cash = mistake in ("cash_ignored", "cash_not_a_sleeve")
    sleeves = [sleeve for sleeve in household.targets if not (hides_cash and sleeve == "cash")]

    def shown(figure: float) -> float:
        return round(figure, 6) if mistake == "rounded" else figure

    def account_weights(row: dict[str, float]) -> dict[str, float]:
        divisor = sum(row.values()) if mistake == "account_denominator" else total
        return {sleeve: shown(row[sleeve] / divisor) for sleeve in sleeves}

    weights = {sleeve: sum(row[sleeve] for row in values.values()) / total for sleeve in sleeves}
    drift = {s: shown(weights[s] - float(household.targets[s])) for s in sleeves}
    return {
        "as_of": as_of,
        "account_weights": {account: account_weights(row) for account, row in values.items()},
        "household_weights": {sleeve: shown(weight) for sleeve, weight in weights.items()},
        "drift": drift,
        "breaches": [
            {"sleeve": sleeve, "rule": rule, "drift": drift[sleeve]}
            for sleeve in sleeves
            for rule in broken_rules(household, sleeve, weights[sleeve], mistake)
        ],
    }
