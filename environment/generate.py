"""Write one seed's household: python generate.py --seed N --out APP.

Money is whole cents and weights are whole basis points, so that no platform's
floating-point library can change a seed's bytes.
"""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from random import Random

# Each sleeve's largest daily move in basis points, and its funds.
CORE = {
    "us_large_cap": (190, ("VOO", "IVV", "SPY", "SCHX", "VV")),
    "intl_developed": (180, ("VEA", "IEFA", "EFA", "SCHF", "SPDW")),
    "core_bonds": (60, ("BND", "AGG", "SCHZ", "SPAB", "IUSB")),
}
SATELLITES = {
    "us_mid_cap": (210, ("VO", "IJH", "MDY", "SCHM")),
    "us_small_cap": (240, ("VB", "IJR", "IWM", "SCHA")),
    "emerging_markets": (220, ("VWO", "IEMG", "EEM", "SCHE")),
    "real_estate": (210, ("VNQ", "SCHH", "IYR", "USRT")),
    "technology": (260, ("XLK", "VGT", "FTEC")),
    "tips": (55, ("TIP", "SCHP", "VTIP")),
    "municipal_bonds": (45, ("MUB", "VTEB", "TFI")),
    "intl_bonds": (50, ("BNDX", "IAGG", "BWX")),
    "long_treasuries": (150, ("TLT", "VGLT", "SPTL")),
    "high_yield": (70, ("HYG", "JNK", "USHY")),
    "gold": (170, ("GLD", "IAU", "GLDM")),
    "commodities": (190, ("DBC", "PDBC", "GSG")),
}
SLEEVES = CORE | SATELLITES
ACCOUNT_TYPES = ("taxable", "joint", "traditional_ira", "roth_ira", "401k", "hsa")

ABSOLUTE_BAND = 500
RELATIVE_BAND = 2500
MARGIN = 10  # keeps a drift off a band's edge, whatever the rounding of lots does
SHARE = 10_000  # quantities have four decimal places


@dataclass(frozen=True)
class Allocation:
    targets: dict[str, int]
    weights: dict[str, int]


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


def split(rng: Random, amount: int, parts: int) -> list[int]:
    """Cut an amount into uneven parts, none of them tiny."""
    sizes = [rng.randint(20, 100) for _ in range(parts)]
    cuts = [amount * sum(sizes[:end]) // sum(sizes) for end in range(parts + 1)]
    return [end - start for start, end in pairwise(cuts)]


def draw_targets(rng: Random, satellites: list[str]) -> dict[str, int]:
    """Whole percents: up to 10 in cash and each satellite, 10 or more in each core sleeve."""
    # Never 5%: an unheld sleeve would then drift exactly onto the absolute band.
    small = {sleeve: rng.choice((2, 3, 4, 6, 7, 8, 10)) for sleeve in satellites}
    small["cash"] = rng.randint(4, 10)
    bonds, *stocks = (10 + extra for extra in split(rng, 70 - sum(small.values()), 3))
    core = {"us_large_cap": max(stocks), "intl_developed": min(stocks), "core_bonds": bonds}
    return {sleeve: percent * 100 for sleeve, percent in (core | small).items()}


def drift_sizes(part: str, target: int) -> range:
    """The sizes of drift with which a sleeve of this target plays its part."""
    relative = target * RELATIVE_BAND // 10_000
    inner, outer = sorted((ABSOLUTE_BAND, relative))
    low, high = {
        "absolute": (ABSOLUTE_BAND, relative),
        "relative": (relative, min(ABSOLUTE_BAND, 2 * relative)),
        "both": (outer, outer + 250),
        "neither": (0, inner),
    }[part]
    return range(low + MARGIN, high - MARGIN)


def draw_drifts(rng: Random, targets: dict[str, int], total: int) -> dict[str, int] | None:
    """Deal the four parts to held sleeves, with drifts that sum to `total`; None if they miss."""
    *sleeves, last = rng.sample(list(targets), len(targets))
    parts = ["absolute", "relative", "both"]
    parts += rng.choices(("neither", "relative"), (4, 1), k=len(sleeves) - len(parts))
    drifts, breaching = {}, []
    for sleeve, part in zip(sleeves, parts, strict=True):
        sizes = drift_sizes(part, targets[sleeve])
        if not sizes:
            return None
        drifts[sleeve] = rng.choice(sizes) * rng.choice((-1, 1))
        if part != "neither":
            breaching.append(sleeve)
    drifts[last] = total - sum(drifts.values())
    fits = (
        abs(drifts[last]) in drift_sizes("neither", targets[last])
        and all(2 * drifts[sleeve] >= -targets[sleeve] for sleeve in targets)
        and len({drifts[sleeve] > 0 for sleeve in breaching}) == 2
        and any(turns_on_divisor(drifts[sleeve], targets[sleeve]) for sleeve in breaching)
    )
    return drifts if fits else None


def turns_on_divisor(drift: int, target: int) -> bool:
    """Whether dividing by the weight, not the target, clearly flips the relative rule."""
    low, high = sorted(size * RELATIVE_BAND // 10_000 for size in (target, target + drift))
    return low + MARGIN < abs(drift) < high - MARGIN


def draw_allocation(rng: Random) -> Allocation:
    """Eight to twelve sleeves: one empty, two held at target 0, the rest held with a target."""
    inside, past, empty, *others = rng.sample(list(SATELLITES), rng.randint(4, 8))
    while True:
        targets = draw_targets(rng, [empty, *others])
        drifts = {
            inside: rng.randint(30, 250),
            past: ABSOLUTE_BAND + rng.randint(MARGIN, 90),
            empty: -targets[empty],
        }
        held = {sleeve: target for sleeve, target in targets.items() if sleeve != empty}
        if rest := draw_drifts(rng, held, -sum(drifts.values())):
            drifts |= rest
            # The catalogue's order, so that a sleeve's place does not give away its part.
            targets = {s: targets.get(s, 0) for s in (*SLEEVES, "cash") if s in drifts}
            return Allocation(targets, {s: targets[s] + drifts[s] for s in targets})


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
    moves = {
        sleeve: [int((rng.random() - rng.random()) * SLEEVES[sleeve][0]) for _ in range(days - 1)]
        for sleeve in dict.fromkeys(funds.values())
    }
    closes = {}
    for ticker, sleeve in funds.items():
        walk = [rng.randint(2_500, 30_000)]
        for move in moves[sleeve]:
            step = (walk[-1] * move + 5_000) // 10_000
            walk.append(walk[-1] + (step or rng.choice((-1, 1))))
        closes[ticker] = walk
    return closes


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


def table(header: str, rows: Iterable[str]) -> str:
    return "\n".join((header, *rows, ""))


def price_table(rng: Random, days: list[str], closes: list[int]) -> str:
    rows = []
    for day, opening, close in zip(days, [closes[0], *closes], closes, strict=False):
        high = max(opening, close) + int(rng.random() * close) // 300
        low = min(opening, close) - int(rng.random() * close) // 300
        volume = 200_000 + int(rng.random() * 5_000_000)
        rows.append(
            f"{day},{opening / 100:.2f},{high / 100:.2f},{low / 100:.2f},{close / 100:.2f},{volume}"
        )
    return table("date,open,high,low,close,volume", rows)


def policy_text(targets: dict[str, int], funds: dict[str, str]) -> str:
    return (
        table("targets:", (f"  {s}: {target / 10_000:.2f}" for s, target in targets.items()))
        + table("ticker_to_sleeve:", (f"  {ticker}: {s}" for ticker, s in funds.items()))
        + f"absolute_band: {ABSOLUTE_BAND / 10_000}\nrelative_band: {RELATIVE_BAND / 10_000}\n"
    )


def generate(seed: int) -> dict[str, str]:
    """The text of each input file, by its path under the app folder."""
    rng = Random(seed)
    allocation = draw_allocation(rng)
    funds = draw_funds(rng, allocation.weights)
    days = draw_days(rng)
    closes = draw_closes(rng, funds, len(days))

    total = rng.randint(40_000_000, 300_000_000)
    budgets = {sleeve: total * weight // 10_000 for sleeve, weight in allocation.weights.items()}
    values: dict[str, int] = {}
    for sleeve, budget in budgets.items():
        if budget and (tickers := [ticker for ticker in funds if funds[ticker] == sleeve]):
            values |= zip(tickers, split(rng, budget, len(tickers)), strict=True)
    accounts = draw_accounts(rng, budgets["cash"])
    # The lagging ticker makes the last day but one the valuation date.
    lots = draw_lots(rng, values, {ticker: closes[ticker][-2] for ticker in values}, accounts)

    missing_days = {ticker: rng.randint(3, 20) for ticker in funds if ticker not in values}
    missing_days[rng.choice(list(values))] = 1
    files = {
        f"data/prices/{ticker}.csv": price_table(
            rng, days[: len(days) - missing_days.get(ticker, 0)], closes[ticker]
        )
        for ticker in funds
    }
    files["portfolio/holdings.csv"] = table(
        "account_id,ticker,quantity",
        (f"{lot.account},{lot.ticker},{lot.quantity / SHARE:.4f}" for lot in lots),
    )
    files["portfolio/accounts.csv"] = table(
        "account_id,account_type,cash", (f"{a.id},{a.type},{a.cash / 100:.2f}" for a in accounts)
    )
    files["policy/ips.yaml"] = policy_text(allocation.targets, funds)
    return files


def write_inputs(seed: int, app: Path) -> None:
    # Another seed's price files would otherwise mix with this one's.
    for path in list(app.glob("data/prices/*.csv")):
        if any(path.stem in tickers for _, tickers in SLEEVES.values()):
            path.unlink()
    for name, text in generate(seed).items():
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_bytes(text.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description="Write one seed's inputs.")
    parser.add_argument("--seed", type=int, required=True, help="any integer from 0")
    parser.add_argument("--out", type=Path, required=True, help="the folder that stands for /app")
    args = parser.parse_args()
    if args.seed < 0:
        parser.error(f"--seed must be 0 or more, not {args.seed}")
    try:
        write_inputs(args.seed, args.out)
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
