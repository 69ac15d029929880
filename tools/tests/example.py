"""A two-account household whose answer is typed in, and ways to run the task on it."""

import json
import time

import pytest
from pf_drift.task.grading import grade
from pf_drift.task.household import read_household
from pf_drift.task.reference import work_out
from pf_drift.task.solve import solve

SHIPPED = "clean", "messy"  # for tests that know these kinds' traps, and so suit no new kind
HOLDINGS, ACCOUNTS, IPS = "portfolio/holdings.csv", "portfolio/accounts.csv", "policy/ips.yaml"
VTI, BND, REPORT = "data/prices/VTI.csv", "data/prices/BND.csv", "output/drift.json"
RECORD = ".pf-drift.sha256"


def price_file(closes):
    rows = (f"{day},1,1,1,{close},1000\n" for day, close in closes.items())
    return "date,open,high,low,close,volume\n" + "".join(rows)


FILES = {
    HOLDINGS: "account_id,ticker,quantity\nA,VTI,70\nA,BND,10\n",
    ACCOUNTS: "account_id,account_type,cash\nA,taxable,500\nB,roth_ira,1000\n",
    VTI: price_file({"2025-03-12": 99, "2025-03-13": 100, "2025-03-14": 104}),
    BND: price_file({"2025-03-12": 49, "2025-03-13": 50}),
    IPS: (
        "targets:\n  equity: 0.6\n  bonds: 0.25\n  cash: 0.15\n"
        "ticker_to_sleeve:\n  VTI: equity\n  BND: bonds\n"
        "absolute_band: 0.05\nrelative_band: 0.25\n"
    ),
}
ANSWER = {
    "as_of": "2025-03-13",
    "account_weights": {
        "A": {
            "equity": 0.7777777777777778,
            "bonds": 0.05555555555555555,
            "cash": 0.05555555555555555,
        },
        "B": {"equity": 0.0, "bonds": 0.0, "cash": 0.1111111111111111},
    },
    "household_weights": {
        "equity": 0.7777777777777778,
        "bonds": 0.05555555555555555,
        "cash": 0.16666666666666666,
    },
    "drift": {
        "equity": 0.17777777777777778,
        "bonds": -0.19444444444444445,
        "cash": 0.016666666666666666,
    },
    "breaches": [
        {"sleeve": "equity", "rule": "absolute", "drift": 0.17777777777777778},
        {"sleeve": "equity", "rule": "relative", "drift": 0.17777777777777778},
        {"sleeve": "bonds", "rule": "absolute", "drift": -0.19444444444444445},
        {"sleeve": "bonds", "rule": "relative", "drift": -0.19444444444444445},
    ],
}


def swap(name, old, new):
    """One of the example's files with a piece replaced."""
    assert old in FILES[name]
    return {name: FILES[name].replace(old, new)}


def write(app, files):
    """Write text or bytes to each path, or delete it for None."""
    for name, content in files.items():
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (app / name).unlink()
        else:
            (app / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return app


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def inputs_in(app):
    """The text of every file but the record of what a seed wrote."""
    paths = (path for path in app.rglob("*") if path.is_file() and path != app / RECORD)
    return {path.relative_to(app).as_posix(): path.read_text() for path in paths}


def oracle_report(app):
    solve(app)
    return json.loads((app / REPORT).read_text())


def faults_in(app):
    faults = grade(app / REPORT, work_out(read_household(app)))
    return [fault for found in faults.values() for fault in found]


def breach_set(report):
    return {(entry["sleeve"], entry["rule"]) for entry in report["breaches"]}


def flatten(report):
    cells = {}
    for account, weights in report["account_weights"].items():
        cells |= {("account", account, sleeve): weight for sleeve, weight in weights.items()}
    for key in "household_weights", "drift":
        cells |= {(key, sleeve): figure for sleeve, figure in report[key].items()}
    return cells | {("breach", e["sleeve"], e["rule"]): e["drift"] for e in report["breaches"]}


def assert_same_report(given, expected):
    assert given["as_of"] == expected["as_of"], given
    assert flatten(given) == pytest.approx(flatten(expected), rel=0, abs=1e-12), given


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
