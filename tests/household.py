"""Read the generator's files, keeping every number exact."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Household:
    positions: dict[tuple[str, str], Fraction]  # (account, ticker): a quantity other than 0
    cash: dict[str, Fraction]  # by account
    closes: dict[str, dict[str, str]]  # by ticker, then date; text, as few are ever used
    targets: dict[str, Fraction]  # by sleeve
    sleeve_of: dict[str, str]  # by ticker
    absolute_band: Fraction
    relative_band: Fraction

    @property
    def held(self) -> set[str]:
        return {ticker for _, ticker in self.positions}

    @property
    def newest_date(self) -> str:
        return max(map(max, self.closes.values()))


def read_rows(path: Path, header: str) -> list[list[str]]:
    first, *lines = path.read_text(encoding="utf-8").splitlines()
    if first != header:
        raise ValueError(f"{path} must start with {header}")
    return list(csv.reader(lines))


def read_portfolio(app: Path) -> tuple[list[list[str]], list[list[str]]]:
    return (
        read_rows(app / "portfolio/holdings.csv", "account_id,ticker,quantity"),
        read_rows(app / "portfolio/accounts.csv", "account_id,account_type,cash"),
    )


def read_closes(path: Path) -> dict[str, str]:
    rows = read_rows(path, "date,open,high,low,close,volume")
    return {day: close for day, _, _, _, close, _ in rows}


def read_household(app: Path) -> Household:
    lots, accounts = read_portfolio(app)
    # The base loader leaves 0.05 as text, so it becomes exactly 1/20.
    policy = yaml.load((app / "policy/ips.yaml").read_bytes(), yaml.CBaseLoader)
    positions: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
    for account, ticker, quantity in lots:
        positions[account, ticker] += Fraction(quantity)
    return Household(
        positions={key: quantity for key, quantity in positions.items() if quantity},
        cash={account: Fraction(cash) for account, _, cash in accounts},
        closes={path.stem: read_closes(path) for path in sorted(app.glob("data/prices/*.csv"))},
        targets={sleeve: Fraction(target) for sleeve, target in policy["targets"].items()},
        sleeve_of=policy["ticker_to_sleeve"],
        absolute_band=Fraction(policy["absolute_band"]),
        relative_band=Fraction(policy["relative_band"]),
    )
