"""A right solution in small steps, so that each trap-blind solution can get one of them wrong.

It takes the verifier's reading of the files, and its netting of lots into held tickers. The rest
of the arithmetic is its own, so the grades and causes are a real test of the verifier's.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from pf_drift.task import Household

Row = dict[str, float]  # by sleeve


class Lot(NamedTuple):
    account: str
    ticker: str
    quantity: float


class Careful:
    def __init__(self, inputs: Household) -> None:
        self.inputs = inputs
        self.closes = inputs.closes
        self.targets = {sleeve: float(target) for sleeve, target in inputs.targets.items()}

    # The date

    def last_common(self, calendars: list[dict[str, str]]) -> str:
        first, *others = calendars
        newest_first = sorted(first, reverse=True)
        return next(day for day in newest_first if all(day in other for other in others))

    def as_of(self) -> str:
        return self.last_common([self.closes[ticker] for ticker in self.inputs.held])

    # Values

    def lots(self) -> list[Lot]:
        """The held tickers' lots."""
        held = self.inputs.held
        return [lot for lot in map(Lot._make, self.inputs.lots) if lot.ticker in held]

    def price(self, ticker: str, as_of: str) -> float:
        """The latest close up to that date, which on the right date is that day's."""
        closes = self.closes[ticker]
        return float(closes.get(as_of) or closes[max(day for day in closes if day <= as_of)])

    def add_up(self, lot_values: list[float]) -> float:
        return sum(lot_values)

    def accounts(self) -> list[str]:
        return list(self.inputs.cash)

    def cash_sleeve(self, cash: float, cash_funds: float) -> float:
        return cash + cash_funds

    def values(self, as_of: str) -> dict[str, Row]:
        cells = defaultdict(list)
        for account, ticker, quantity in self.lots():
            value = quantity * self.price(ticker, as_of)
            cells[account, self.inputs.sleeve_of[ticker]].append(value)
        values = {account: dict.fromkeys(self.targets, 0.0) for account in self.accounts()}
        for (account, sleeve), lot_values in cells.items():
            values[account][sleeve] = self.add_up(lot_values)
        for account, row in values.items():
            row["cash"] = self.cash_sleeve(float(self.inputs.cash[account]), row["cash"])
        return values

    def denominator(self, account_total: float, household_total: float) -> float:
        return household_total

    # Breaches

    def bands(self) -> tuple[float, float]:
        return float(self.inputs.absolute_band), float(self.inputs.relative_band)

    def is_past(self, drift: float, band: float) -> bool:
        return abs(drift) > band + 1e-12

    def breaks_relative(self, weight: float, target: float, band: float) -> bool:
        return target > 0 and self.is_past(weight - target, band * target)

    def broken_rules(self, weight: float, target: float) -> list[str]:
        absolute, relative = self.bands()
        broken = {
            "absolute": self.is_past(weight - target, absolute),
            "relative": self.breaks_relative(weight, target, relative),
        }
        return [rule for rule in broken if broken[rule]]

    # The report

    def sleeves(self, weights: Row) -> list[str]:
        return list(weights)

    def name(self, account: str) -> str:
        return account

    def shown(self, figure: float) -> float:
        return figure

    def report(self) -> dict[str, Any]:
        as_of, targets = self.as_of(), self.targets
        values = self.values(as_of)
        total = sum(sum(row.values()) for row in values.values())
        weights = {s: sum(row[s] for row in values.values()) / total for s in targets}
        sleeves = self.sleeves(weights)
        drift = {sleeve: self.shown(weights[sleeve] - targets[sleeve]) for sleeve in sleeves}

        def account_weights(row: Row) -> Row:
            denominator = self.denominator(sum(row.values()), total)
            return {sleeve: self.shown(row[sleeve] / denominator) for sleeve in sleeves}

        return {
            "as_of": as_of,
            "account_weights": {self.name(a): account_weights(row) for a, row in values.items()},
            "household_weights": {sleeve: self.shown(weights[sleeve]) for sleeve in sleeves},
            "drift": drift,
            "breaches": [
                {"sleeve": sleeve, "rule": rule, "drift": drift[sleeve]}
                for sleeve in sleeves
                for rule in self.broken_rules(weights[sleeve], targets[sleeve])
            ],
        }
