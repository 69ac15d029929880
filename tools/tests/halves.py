"""A household whose stocks weigh one half, and ways to write its files with more columns."""

import json

from pf_drift.task import solve

from example import ACCOUNTS, HOLDINGS, IPS, REPORT, price_file, write

EQ, BD = "data/prices/EQ.csv", "data/prices/BD.csv"
PLAIN = {
    HOLDINGS: "account_id,ticker,quantity\nA,EQ,10\nA,BD,20\n",
    ACCOUNTS: "account_id,account_type,cash\nA,taxable,0\n",
    EQ: price_file({"2025-03-13": 100}),
    BD: price_file({"2025-03-13": 50}),
    IPS: "targets: {stocks: 0.5, bonds: 0.5}\nticker_to_sleeve: {EQ: stocks, BD: bonds}\n"
    "absolute_band: 0.05\nrelative_band: 0.25\n",
}


def lots(columns, *rows):
    lines = [f"account_id,ticker,quantity,{columns}", *(f"A,{row}" for row in rows)]
    return {HOLDINGS: "\n".join(lines)}


def beside(column, eq, bd):
    return lots(column, f"EQ,10,{eq}", f"BD,20,{bd}")


def accounts(*rows, header="account_id,account_type,cash"):
    return {ACCOUNTS: "\n".join([header, *rows])}


def across_lots(column, first, second):
    """A column with two values in the position of EQ, and the first beside BD."""
    return lots(column, f"EQ,4,{first}", f"EQ,6,{second}", f"BD,20,{first}")


def weight_of_stocks(app, files):
    """From a report that the oracle wrote with no warning."""
    assert solve.solve(write(app, PLAIN | files)) == ""
    return json.loads((app / REPORT).read_text())["household_weights"]["stocks"]
