"""A household far larger than any seed's."""

from datetime import date, timedelta
from pathlib import Path
from random import Random

from pf_drift.task import allocation, clean, files

FIRST_DAY = date(2015, 1, 1)
DAYS = 2_520
ACCOUNTS = [f"ACC-{number}" for number in range(20)]
TARGETS = {f"sleeve_{number}": 900 for number in range(10)} | {"cash": 1_000}


def write_large(app: Path, tickers: int, lots: int) -> None:
    rng = Random(0)
    calendar = (FIRST_DAY + timedelta(offset) for offset in range(2 * DAYS))
    days = [day.isoformat() for day in calendar if day.weekday() < 5][:DAYS]
    funds = {f"T{number}": f"sleeve_{number % 10}" for number in range(tickers)}
    for folder in "data/prices", "portfolio", "policy", "output":
        (app / folder).mkdir(parents=True)
    for ticker in funds:
        closes = rng.choices(range(5_000, 20_000), k=DAYS - (ticker == "T0"))
        prices = clean.draw_prices(rng, days, closes)
        (app / f"data/prices/{ticker}.csv").write_text(files.prices_text(prices))
    rows = (
        f"{rng.choice(ACCOUNTS)},T{number % tickers},{rng.uniform(1, 500):.4f}"
        for number in range(lots)
    )
    (app / "portfolio/holdings.csv").write_text(files.table("account_id,ticker,quantity", rows))
    rows = (f"{account},taxable,{rng.uniform(1e4, 1e7):.2f}" for account in ACCOUNTS)
    (app / "portfolio/accounts.csv").write_text(files.table("account_id,account_type,cash", rows))
    (app / "policy/ips.yaml").write_text(files.policy_text(TARGETS, funds, allocation.FIVE_25))


def add_extra_columns(app: Path) -> None:
    """Give each lot what a broker adds: two amounts, a date of purchase and a sector."""
    rng = Random(0)

    def extended(lot: str) -> str:
        cost, value = rng.uniform(50, 1e5), rng.uniform(50, 1e5)
        bought = FIRST_DAY + timedelta(rng.randrange(DAYS))
        sector = lot.split(",")[1][-1]  # the ticker's last digit
        return f"{lot},{cost:.2f},{value:.2f},{bought},Sector {sector}"

    holdings = app / "portfolio/holdings.csv"
    header, *lots = holdings.read_text().splitlines()
    header += ",Cost Basis,Market Value,Purchase Date,Sector"
    holdings.write_text(files.table(header, map(extended, lots)))
