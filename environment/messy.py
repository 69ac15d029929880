"""Draw a messy household: a clean one with other bands, and the differences listed at the end.

No difference moves a sleeve's weight on as_of by more than a basis point.
"""

from dataclasses import replace
from random import Random

from allocation import Bands, draw_allocation, split
from catalogue import CASH_FUNDS, SLEEVES, STOCKS
from clean import SHARE, Draw, Lot, draw_closes, draw_household, draw_prices

BANDS = (Bands(300, 1500), Bands(300, 2000), Bands(400, 2000), Bands(400, 3000), Bands(600, 3000))


def value_of(draw: Draw, lot: Lot) -> int:
    return lot.quantity * draw.quotes[lot.ticker] // SHARE


def largest_lot(draw: Draw, sleeve: str) -> Lot:
    lots = (lot for lot in draw.lots if draw.funds[lot.ticker] == sleeve)
    return max(lots, key=lambda lot: value_of(draw, lot))


def any_large_lot(rng: Random, draw: Draw) -> Lot:
    return rng.choice([lot for lot in draw.lots if lot.quantity >= 10 * SHARE])


def some_shares_of(rng: Random, lot: Lot) -> int:
    """From a tenth to two fifths of a large lot, in whole shares."""
    return lot.quantity // SHARE * rng.randint(10, 40) // 100 * SHARE


def recut(draw: Draw, lot: Lot, *quantities: int) -> Draw:
    """Put lots of these quantities in the place of one lot."""
    lots = [*draw.lots, *(replace(lot, quantity=quantity) for quantity in quantities)]
    lots.remove(lot)
    return replace(draw, lots=lots)


def add_value(draw: Draw, lot: Lot, cents: int) -> Draw:
    return recut(draw, lot, lot.quantity + cents * SHARE // draw.quotes[lot.ticker])


def take_cash(draw: Draw, account: str, cents: int) -> Draw:
    accounts = [replace(a, cash=a.cash - cents) if a.id == account else a for a in draw.accounts]
    return replace(draw, accounts=accounts)


def add_ticker(rng: Random, draw: Draw, ticker: str, sleeve: str, last_day: str) -> Draw:
    """Map a new ticker to a sleeve, with prices up to this day."""
    closes = draw_closes(rng, {ticker: sleeve}, len(draw.days))[ticker]
    days = [day for day in draw.days if day <= last_day]
    return replace(
        draw,
        funds=draw.funds | {ticker: sleeve},
        quotes=draw.quotes | {ticker: closes[draw.days.index(draw.as_of)]},
        prices=draw.prices | {ticker: draw_prices(rng, days, closes)},
    )


def leave_price_gaps(rng: Random, draw: Draw) -> Draw:
    """After as_of, one held ticker ends early, one lacks rows, and one has empty closes."""
    held = sorted({lot.ticker for lot in draw.lots})
    ends_early, *others = sorted(held, key=lambda ticker: len(draw.prices[ticker]))
    lacks_rows, has_blanks = rng.sample(others, 2)
    later = [day for day in draw.days if day > draw.as_of]
    end = rng.randint(2, len(later) - 1)
    gaps, blanks = rng.sample(later[:end], end), rng.randint(1, end - 1)
    prices = {ticker: dict(rows) for ticker, rows in draw.prices.items()}
    for day in later[end:-1]:
        del prices[ends_early][day]
    for day in gaps[blanks:]:
        del prices[lacks_rows][day]
    for day in gaps[:blanks]:
        opening, high, low, _, volume = prices[has_blanks][day]
        prices[has_blanks][day] = opening, high, low, None, volume
    return replace(draw, prices=prices)


def unround_the_weights(rng: Random, draw: Draw) -> Draw:
    """Share out one basis point of cash, so that no held sleeve's weight is a round figure."""
    total = sum(a.cash for a in draw.accounts) + sum(value_of(draw, lot) for lot in draw.lots)
    sleeves = sorted({draw.funds[lot.ticker] for lot in draw.lots})
    *parts, _kept = split(rng, total // 10_000, len(sleeves) + 1)
    for sleeve, cents in zip(sleeves, parts, strict=True):
        draw = add_value(draw, largest_lot(draw, sleeve), cents)
    return take_cash(draw, draw.accounts[0].id, sum(parts))


def add_a_stock(rng: Random, draw: Draw) -> Draw:
    """Swap a little of a fund for a share whose symbol a default parser misreads."""
    ticker, sleeve = rng.choice(list(STOCKS.items()))
    fund = largest_lot(draw, sleeve)
    cents = value_of(draw, fund) // rng.randint(15, 30)
    draw = add_ticker(rng, add_value(draw, fund, -cents), ticker, sleeve, draw.days[-1])
    stock = Lot(fund.account, ticker, cents * SHARE // draw.quotes[ticker])
    return replace(draw, lots=[*draw.lots, stock])


def add_a_sale(rng: Random, draw: Draw) -> Draw:
    lot = any_large_lot(rng, draw)
    sold = some_shares_of(rng, lot)
    return recut(draw, lot, lot.quantity + sold, -sold)


def add_twin_lots(rng: Random, draw: Draw) -> Draw:
    lot = any_large_lot(rng, draw)
    twin = some_shares_of(rng, lot)
    return recut(draw, lot, lot.quantity - 2 * twin, twin, twin)


def add_a_closed_position(rng: Random, draw: Draw) -> Draw:
    """A fund that was bought and then sold whole. Its prices end before as_of."""
    sleeves = sorted({draw.funds[lot.ticker] for lot in draw.lots})
    spare = [(t, s) for s in sleeves for t in SLEEVES[s][1] if t not in draw.funds]
    ticker, sleeve = rng.choice(spare)
    last_day = draw.days[draw.days.index(draw.as_of) - rng.randint(2, 19)]
    draw = add_ticker(rng, draw, ticker, sleeve, last_day)
    bought = Lot(rng.choice(draw.lots).account, ticker, rng.randint(20, 200) * SHARE)
    return replace(draw, lots=[*draw.lots, bought, replace(bought, quantity=-bought.quantity)])


def add_a_cash_fund(rng: Random, draw: Draw) -> Draw:
    """Put part of an invested account's cash in a money-market fund priced at 1.00."""
    ticker, owner = rng.choice(CASH_FUNDS), rng.choice(draw.lots).account
    cents = next(a.cash for a in draw.accounts if a.id == owner) * rng.randint(30, 70) // 100
    return replace(
        take_cash(draw, owner, cents),
        funds=draw.funds | {ticker: "cash"},
        lots=[*draw.lots, Lot(owner, ticker, cents * SHARE // 100)],
        quotes=draw.quotes | {ticker: 100},
        prices=draw.prices | {ticker: dict.fromkeys(draw.days, (100, 100, 100, 100, 0))},
    )


def number_the_accounts(rng: Random, draw: Draw) -> Draw:
    """Give each account eight digits, and one of them a leading zero."""
    numbers = [rng.randrange(10**5, 10**7), *rng.sample(range(10**7, 10**8), 4)]
    owners = rng.sample(draw.accounts, len(draw.accounts))
    ids = {account.id: f"{number:08}" for account, number in zip(owners, numbers, strict=False)}
    return replace(
        draw,
        accounts=[replace(account, id=ids[account.id]) for account in draw.accounts],
        lots=[replace(lot, account=ids[lot.account]) for lot in draw.lots],
    )


DIFFERENCES = (
    leave_price_gaps,
    unround_the_weights,
    add_a_stock,
    add_a_sale,
    add_twin_lots,
    add_a_closed_position,
    add_a_cash_fund,
    number_the_accounts,
)


def draw_messy_household(rng: Random) -> Draw:
    allocation = draw_allocation(rng, rng.choice(BANDS), on_band=True)
    draw = draw_household(rng, allocation, lag=rng.randint(3, 6))
    for difference in DIFFERENCES:
        draw = difference(rng, draw)
    # Sorted, so that no addition stands out by its place. A sale follows its purchase.
    return replace(
        draw,
        funds=dict(sorted(draw.funds.items())),
        accounts=sorted(draw.accounts, key=lambda account: account.id),
        lots=sorted(draw.lots, key=lambda lot: (lot.account, lot.ticker, -lot.quantity)),
    )
