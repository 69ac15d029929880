"""The text of a drawn household's files."""

from collections.abc import Iterable
from functools import cache

from allocation import Bands
from clean import SHARE, Draw, Prices

# Looked up, as prices are most of a seed's text and formatting floats is slow.
CENTS = [f".{cents:02}" for cents in range(100)]


def table(header: str, rows: Iterable[str]) -> str:
    return "\n".join((header, *rows, ""))


def money(cents: int | None) -> str:
    if cents is None:
        return ""
    return f"{cents // 100}{CENTS[cents % 100]}" if cents >= 0 else f"-{money(-cents)}"


price = cache(money)  # a few tens of thousands of prices serve every seed


def prices_text(prices: Prices) -> str:
    rows = [
        f"{day},{price(opening)},{price(high)},{price(low)},{price(close)},{volume}"
        for day, (opening, high, low, close, volume) in prices.items()
    ]
    return table("date,open,high,low,close,volume", rows)


def policy_text(targets: dict[str, int], funds: dict[str, str], bands: Bands) -> str:
    return (
        table("targets:", (f"  {s}: {target / 10_000:.2f}" for s, target in targets.items()))
        + table("ticker_to_sleeve:", (f"  {ticker}: {s}" for ticker, s in funds.items()))
        + f"absolute_band: {bands.absolute / 10_000}\nrelative_band: {bands.relative / 10_000}\n"
    )


def files_of(draw: Draw) -> dict[str, str]:
    lots = (f"{lot.account},{lot.ticker},{lot.quantity / SHARE:.4f}" for lot in draw.lots)
    accounts = (f"{account.id},{account.type},{money(account.cash)}" for account in draw.accounts)
    return {
        **{f"data/prices/{ticker}.csv": prices_text(draw.prices[ticker]) for ticker in draw.funds},
        "portfolio/holdings.csv": table("account_id,ticker,quantity", lots),
        "portfolio/accounts.csv": table("account_id,account_type,cash", accounts),
        "policy/ips.yaml": policy_text(draw.allocation.targets, draw.funds, draw.allocation.bands),
    }
