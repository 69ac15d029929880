"""Read the generator's files, keeping every number exact."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress
from pathlib import Path, PurePosixPath

import yaml

HOLDINGS, ACCOUNTS, POLICY = "portfolio/holdings.csv", "portfolio/accounts.csv", "policy/ips.yaml"
HOLDINGS_HEADER = "account_id,ticker,quantity"
ACCOUNTS_HEADER = "account_id,account_type,cash"
PRICES_HEADER = "date,open,high,low,close,volume"

Rows = list[list[str]]
Prices = dict[str, dict[str, str]]  # by ticker, then date; text, as few are ever used


@dataclass(frozen=True)
class Household:
    positions: dict[tuple[str, str], Fraction]  # (account, ticker): a quantity other than 0
    cash: dict[str, Fraction]  # by account
    closes: Prices
    targets: dict[str, Fraction]  # by sleeve
    sleeve_of: dict[str, str]  # by ticker
    absolute_band: Fraction
    relative_band: Fraction
    # The answer needs none of the rest, which serves to recognise mistakes.
    holdings: Rows
    accounts: Rows
    opens: Prices  # every row has one, with or without a close

    @property
    def held(self) -> set[str]:
        return {ticker for _, ticker in self.positions}

    @cached_property
    def newest_date(self) -> str:
        return max(map(max, self.closes.values()))

    @property
    def lots(self) -> list[tuple[str, str, float]]:
        """Account, ticker and quantity, as a script would read them."""
        return [(account, ticker, float(quantity)) for account, ticker, quantity in self.holdings]


def lines_below(name: str, text: str, header: str) -> list[str]:
    first, *lines = text.splitlines()
    if first != header:
        raise ValueError(f"{name} must start with {header}")
    return lines


def parse_rows(name: str, text: str, header: str) -> Rows:
    return list(csv.reader(lines_below(name, text, header)))


def parse_prices(name: str, text: str) -> tuple[dict[str, str], dict[str, str]]:
    """The opens and the closes, by date. An empty close is no close."""
    lines = lines_below(name, text, PRICES_HEADER)
    # Sliced by column, which is faster than reading rows.
    cells = ",".join(lines).split(",") if lines else []
    if len(cells) != 6 * len(lines):
        raise ValueError(f"{name} must have six values in each row")
    days, opens, closes = cells[0::6], cells[1::6], cells[4::6]
    quoted = compress(zip(days, closes, strict=True), closes)
    return dict(zip(days, opens, strict=True)), dict(quoted)


def parse_household(files: dict[str, str]) -> Household:
    """The household in these texts, which are named by their paths under the app folder."""
    lots = parse_rows(HOLDINGS, files[HOLDINGS], HOLDINGS_HEADER)
    accounts = parse_rows(ACCOUNTS, files[ACCOUNTS], ACCOUNTS_HEADER)
    prices = {
        PurePosixPath(name).stem: parse_prices(name, files[name])
        for name in sorted(files.keys() - {HOLDINGS, ACCOUNTS, POLICY})
    }
    # The base loader leaves ON and 0.05 as text, so one stays a ticker and the other is 1/20.
    policy = yaml.load(files[POLICY], yaml.BaseLoader)
    positions: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
    for account, ticker, quantity in lots:
        positions[account, ticker] += Fraction(quantity)
    return Household(
        positions={key: quantity for key, quantity in positions.items() if quantity},
        cash={account: Fraction(cash) for account, _, cash in accounts},
        closes={ticker: closes for ticker, (_, closes) in prices.items()},
        targets={sleeve: Fraction(target) for sleeve, target in policy["targets"].items()},
        sleeve_of=policy["ticker_to_sleeve"],
        absolute_band=Fraction(policy["absolute_band"]),
        relative_band=Fraction(policy["relative_band"]),
        holdings=lots,
        accounts=accounts,
        opens={ticker: opens for ticker, (opens, _) in prices.items()},
    )


def read_household(app: Path) -> Household:
    prices = (f"data/prices/{path.name}" for path in app.glob("data/prices/*.csv"))
    names = HOLDINGS, ACCOUNTS, POLICY, *prices
    return parse_household({name: (app / name).read_text(encoding="utf-8") for name in names})
