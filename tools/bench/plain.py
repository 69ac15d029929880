"""An example: the short answer for clean seeds, in plain pandas. Run: python plain.py APP.

It has no checks, and it loses on every messy seed. The benchmark times the oracle against it.
"""

import json
import sys
from pathlib import Path

import pandas as pd
import yaml

app = Path(sys.argv[1])
policy = yaml.safe_load((app / "policy/ips.yaml").read_text())
lots = pd.read_csv(app / "portfolio/holdings.csv")
cash = pd.read_csv(app / "portfolio/accounts.csv", index_col="account_id")["cash"]
closes = pd.DataFrame(
    {
        ticker: pd.read_csv(app / f"data/prices/{ticker}.csv", index_col=0, parse_dates=True).close
        for ticker in lots["ticker"].unique()
    }
)
as_of = closes.dropna().index.max()
targets = pd.Series(policy["targets"])
lots["sleeve"] = lots["ticker"].map(policy["ticker_to_sleeve"])
lots["value"] = lots["quantity"] * lots["ticker"].map(closes.loc[as_of])
values = lots.pivot_table("value", index="account_id", columns="sleeve", aggfunc="sum")
values = values.reindex(index=cash.index, columns=targets.index).fillna(0.0)
values["cash"] += cash
weights = values / values.sum().sum()
drift = weights.sum() - targets
broken = {
    "absolute": drift[drift.abs() > policy["absolute_band"]],
    "relative": drift[(targets > 0) & (drift.abs() / targets > policy["relative_band"])],
}
report = {
    "as_of": str(as_of.date()),
    "account_weights": weights.to_dict("index"),
    "household_weights": weights.sum().to_dict(),
    "drift": drift.to_dict(),
    "breaches": [
        {"sleeve": sleeve, "rule": rule, "drift": amount}
        for rule in broken
        for sleeve, amount in broken[rule].items()
    ],
}
(app / "output").mkdir(exist_ok=True)
(app / "output/drift.json").write_text(json.dumps(report))
