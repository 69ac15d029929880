"""A right pandas script, and the one-line edits by which careless ones go wrong."""

import json
from functools import cache
from io import StringIO
from typing import NamedTuple

import pandas as pd
import yaml

SCRIPT = """
policy = yaml.load(files["policy/ips.yaml"], yaml.BaseLoader)
targets = pd.Series(policy["targets"]).astype(float)
bands = float(policy["absolute_band"]), float(policy["relative_band"])
text = dict(dtype={"account_id": str}, keep_default_na=False)
lots = pd.read_csv(StringIO(files["portfolio/holdings.csv"]), **text)
accounts = pd.read_csv(StringIO(files["portfolio/accounts.csv"]), **text).set_index("account_id")
net = lots.groupby(["account_id", "ticker"]).quantity.transform("sum")
lots = lots[net != 0]
held = list(lots.ticker.unique())
as_of = prices["close"][held].dropna().index.max()
quotes = prices["close"].ffill().loc[as_of]
sleeve_of = policy["ticker_to_sleeve"]
lots = lots.assign(sleeve=lots.ticker.map(sleeve_of), value=lots.quantity * lots.ticker.map(quotes))
values = lots.pivot_table("value", index="account_id", columns="sleeve", aggfunc="sum")
values = values.reindex(index=accounts.index, columns=targets.index).fillna(0.0)
values["cash"] += accounts.cash
total = values.sum().sum()
cells = values / total
weights = values.sum() / total
drift = weights - targets
absolute = drift.abs() > bands[0]
relative = (targets > 0) & (drift.abs() / targets > bands[1])
shown = lambda figure: figure
report = {
    "as_of": as_of,
    "account_weights": cells.map(shown).to_dict("index"),
    "household_weights": weights.map(shown).to_dict(),
    "drift": drift.map(shown).to_dict(),
    "breaches": [
        {"sleeve": sleeve, "rule": rule, "drift": shown(drift[sleeve])}
        for rule, broken in (("absolute", absolute), ("relative", relative))
        for sleeve in drift.index
        if broken[sleeve]
    ],
}
"""


class Mistake(NamedTuple):
    cause: str
    steps: str  # two mistakes that share a step are one mistake, or undo each other
    old: str
    new: str
    only_messy: bool = False


def before(cause, steps, line, added, only_messy=False):
    return Mistake(cause, steps, f"\n{line}", f"\n{added}\n{line}", only_messy)


AS_OF, QUOTES, SHOWN = "[held].dropna().index.max()", '["close"].ffill()', "figure: figure"
LOTS, REPORT = "lots = lots.assign", "report = {"
MISTAKES = {
    # Names
    "account types for names": before(
        "names", "accounts", REPORT, "cells = cells.rename(index=accounts.account_type)"
    ),
    "account ids as numbers": Mistake("names", "accounts", '{"account_id": str}', "None", True),
    "sleeves in capitals": before(
        "names", "sleeves", REPORT, "weights = weights.rename(str.upper)"
    ),
    "default parsers": Mistake(
        "names",
        "symbols",
        'policy["ticker_to_sleeve"]',
        'pd.Series(yaml.safe_load(files["policy/ips.yaml"])["ticker_to_sleeve"])'
        '.drop("NA", errors="ignore")',
        True,
    ),
    "only held sleeves": before(
        "omitted", "sleeves", "shown =", "drift = drift[targets.index.isin([*lots.sleeve, 'cash'])]"
    ),
    "only sleeves with a target": before(
        "omitted",
        "sleeves",
        "shown =",
        "on = targets > 0; cells, weights, drift = cells.loc[:, on], weights[on], drift[on]",
    ),
    "an account left out": before(
        "omitted", "accounts", "shown =", "cells = cells.drop(lots.account_id.iloc[0])"
    ),
    # Date
    "the newest date": Mistake("lagging_ticker", "date", AS_OF, ".index.max()"),
    "each ticker's last close": Mistake("lagging_ticker", "date", ".loc[as_of]", ".iloc[-1]"),
    "every price file": Mistake("unheld_ticker", "date", AS_OF, ".dropna().index.max()"),
    "the closed position": Mistake("unheld_ticker", "date", "lots[net != 0]", "lots", True),
    "the earliest last date": Mistake(
        "price_gap", "date", AS_OF, "[held].apply(pd.Series.last_valid_index).min()", True
    ),
    "the last date but one": Mistake("price_gap", "date", AS_OF, ".index[-2]", True),
    "the example's date": Mistake("date", "date", '"as_of": as_of', '"as_of": "2011-06-30"'),
    "a day early": Mistake("date", "date", AS_OF, "[held].dropna().index[-2]"),
    "a timestamp": Mistake("format", "date", '"as_of": as_of', '"as_of": str(pd.Timestamp(as_of))'),
    # Values
    "open for close": Mistake("valuation", "price", QUOTES, '["open"].ffill()'),
    "pivot_table's mean": Mistake("lots", "lots", ', aggfunc="sum"', ""),
    "a sleeve's last lot": Mistake("lots", "lots", 'aggfunc="sum"', 'aggfunc="last"'),
    "the first lot only": before(
        "lots", "lots", LOTS, "lots = lots.drop_duplicates(['account_id', 'ticker'])"
    ),
    "the last lot only": before(
        "lots", "lots", LOTS, "lots = lots.drop_duplicates(['account_id', 'ticker'], keep='last')"
    ),
    "drop_duplicates": before("lots", "lots", LOTS, "lots = lots.drop_duplicates()", True),
    "purchases only": before("lots", "lots", LOTS, "lots = lots[lots.quantity > 0]", True),
    "no cash": Mistake("cash", "cash", '"cash"] += accounts.cash', '"cash"] = 0.0'),
    "cash once per lot": Mistake(
        "cash",
        "cash",
        "+= accounts.cash",
        "+= accounts.cash * lots.account_id.value_counts().reindex(accounts.index).fillna(0)",
    ),
    "cash outside the total": Mistake(
        "cash", "cash", "values.sum().sum()", "values.sum().sum() - accounts.cash.sum()"
    ),
    "cash once per lot in the total": Mistake(
        "cash",
        "cash lots symbols",
        "values.sum().sum()",
        "lots.value.sum() + lots.account_id.map(accounts.cash).sum()",
    ),
    "an inner join": before(
        "cash", "cash", "total =", "values = values[values.index.isin(lots.account_id)]"
    ),
    "the cash fund overwritten": Mistake(
        "cash", "cash", "+= accounts.cash", "= accounts.cash", True
    ),
    # Denominator
    "shares of the account": Mistake(
        "account_denominator",
        "denominator",
        "values / total",
        "values.div(values.sum(axis=1), axis=0).fillna(0)",
    ),
    "percentages": before(
        "units", "units", REPORT, "cells, weights, drift = 100 * cells, 100 * weights, 100 * drift"
    ),
    "money for weights": before(
        "units", "denominator", "shown =", "cells, weights = total * cells, total * weights"
    ),
    "four significant figures": Mistake("rounding", "digits", SHOWN, "x: float(f'{x:.4g}')"),
    "four places": Mistake("rounding", "digits", SHOWN, "x: round(x, 4)"),
    # Drift
    "a reversed drift": Mistake("drift_formula", "drift", "weights - targets", "targets - weights"),
    "an unsigned drift": before("drift_formula", "drift", "absolute =", "drift = drift.abs()"),
    # Breaches
    "elif": before("band_rule", "rules", "shown =", "relative &= ~absolute"),
    "dividing by a target of 0": Mistake("zero_target", "rules", "(targets > 0) & ", ""),
    "at least the band": Mistake("band_rule", "rules", "> bands[0]", ">= bands[0]", True),
}


@cache
def prices_of(problem):
    """Every price file, with a column for each field and ticker."""
    tables = {
        name.removeprefix("data/prices/")[:-4]: pd.read_csv(StringIO(text), index_col="date")
        for name, text in problem.files.items()
        if name.startswith("data/")
    }
    return pd.concat(tables, axis="columns").sort_index().swaplevel(axis="columns")


def careless_report(problem, *mistakes):
    script = SCRIPT
    for mistake in mistakes:
        assert script.count(mistake.old) == 1, mistake
        script = script.replace(mistake.old, mistake.new)
    scope = {"pd": pd, "yaml": yaml, "StringIO": StringIO}
    scope |= {"files": problem.files, "prices": prices_of(problem)}
    exec(script, scope)
    return json.dumps(scope["report"])
