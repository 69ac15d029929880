"""What holds for any household, and for any report."""

import json
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pf_drift.task.causes import diagnose
from pf_drift.task.grading import grade, rewards
from pf_drift.task.household import read_household
from pf_drift.task.reference import work_out

from example import (
    ACCOUNTS,
    ANSWER,
    FILES,
    HOLDINGS,
    IPS,
    REPORT,
    assert_same_report,
    breach_set,
    faults_in,
    oracle_report,
    price_file,
    write,
)

DAYS = [f"2025-03-{day}" for day in (10, 11, 12, 13, 14)]
ABSOLUTE, RELATIVE = Decimal("0.05"), Decimal("0.25")


@dataclass(frozen=True)
class Case:
    lots: list  # (account, ticker, quantity)
    cash: dict
    closes: dict
    targets: dict
    sleeve_of: dict


def decimals(low, high, places):
    return st.integers(low * 10**places, high * 10**places).map(
        lambda n: Decimal(n).scaleb(-places)
    )


@st.composite
def households(draw):
    sleeves = ["cash", *(f"s{number}" for number in range(draw(st.integers(1, 11))))]
    count = len(sleeves) - 1
    cuts = sorted(draw(st.lists(decimals(0, 1, 2), min_size=count, max_size=count)))
    targets = dict(zip(sleeves, (b - a for a, b in pairwise([0, *cuts, 1])), strict=True))
    tickers = [f"T{number}" for number in range(draw(st.integers(1, 25)))]
    accounts = [f"A{number}" for number in range(draw(st.integers(1, 5)))]
    # Every ticker has the first day, and any later one may be a hole.
    closes = {}
    for ticker in tickers:
        holes = draw(st.sets(st.sampled_from(DAYS[1:]), max_size=1))
        closes[ticker] = {day: draw(decimals(1, 900, 2)) for day in DAYS if day not in holes}
    lot = st.tuples(st.sampled_from(accounts), st.sampled_from(tickers), decimals(-500, 5000, 4))
    lots = draw(st.lists(lot, min_size=len(tickers), max_size=60))
    cash = {account: draw(decimals(-50_000, 500_000, 2)) for account in accounts}
    # One more account outweighs every short and debt, so that the total is positive.
    shorts = sum(-900 * quantity for *_, quantity in lots if quantity < 0)
    cash["ANCHOR"] = shorts + 300_000
    sleeve_of = {ticker: draw(st.sampled_from(sleeves)) for ticker in tickers}
    return Case([*lots, ("ANCHOR", "T0", Decimal(1))], cash, closes, targets, sleeve_of)


@st.composite
def households_on_a_band(draw):
    """A household whose sleeve `edge` sits exactly on its nearer band."""
    target = Decimal(draw(st.integers(1, 90))) / 100
    weight = target + draw(st.sampled_from((-1, 1))) * min(ABSOLUTE, RELATIVE * target)
    price, shares = draw(decimals(1, 900, 2)), draw(decimals(10, 10_000, 0))
    quantity = shares * weight
    # Up to the whole household, long or short; far more leverage outgrows the 1e-12 allowance.
    first = shares * draw(decimals(-1, 1, 4))
    return Case(
        lots=[("A", "T", first), ("B", "T", quantity - first)],
        cash={"A": Decimal(0), "B": (shares - quantity) * price},
        closes={"T": {DAYS[0]: price}},
        targets={"edge": target, "cash": 1 - target},
        sleeve_of={"T": "edge"},
    )


def files_of(case):
    def lines(form, rows):
        return "".join(form.format(*row) + "\n" for row in rows)

    return {
        HOLDINGS: "account_id,ticker,quantity\n" + lines("{},{},{}", case.lots),
        ACCOUNTS: "account_id,account_type,cash\n" + lines("{},taxable,{}", case.cash.items()),
        IPS: f"absolute_band: {ABSOLUTE}\nrelative_band: {RELATIVE}\n"
        + ("targets:\n" + lines("  {}: {}", case.targets.items()))
        + ("ticker_to_sleeve:\n" + lines("  {}: {}", case.sleeve_of.items())),
        **{f"data/prices/{ticker}.csv": price_file(row) for ticker, row in case.closes.items()},
    }


def solved(case):
    """The oracle's report, once the verifier has agreed with it."""
    with TemporaryDirectory() as folder:
        app = write(Path(folder), files_of(case))
        report = oracle_report(app)
        assert not faults_in(app)
    return report


@given(households())
def test_the_oracle_agrees_with_the_verifier_and_its_figures_add_up(case):
    report = solved(case)
    cells = [weight for row in report["account_weights"].values() for weight in row.values()]
    assert sum(cells) == pytest.approx(1, abs=1e-12)
    assert sum(report["household_weights"].values()) == pytest.approx(1, abs=1e-12)
    assert sum(report["drift"].values()) == pytest.approx(0, abs=1e-12)


@given(households_on_a_band())
def test_a_drift_exactly_on_a_band_is_no_breach(case):
    assert "edge" not in {sleeve for sleeve, _ in breach_set(solved(case))}


@given(households(), decimals(-500, 5000, 4))
def test_splitting_a_lot_changes_nothing(case, part):
    (account, ticker, quantity), *rest = case.lots
    lots = [(account, ticker, part), *rest, (account, ticker, quantity - part)]
    assert_same_report(solved(replace(case, lots=lots)), solved(case))


@given(households(), st.randoms(use_true_random=True))
def test_reordering_rows_changes_nothing(case, rng):
    def shuffled(rows):
        return rng.sample(list(rows), len(rows))

    closes = {ticker: dict(shuffled(row.items())) for ticker, row in case.closes.items()}
    cash, targets = dict(shuffled(case.cash.items())), dict(shuffled(case.targets.items()))
    other = Case(shuffled(case.lots), cash, closes, targets, case.sleeve_of)
    assert_same_report(solved(other), solved(case))


@given(
    households() | households_on_a_band(), st.sampled_from(["0.01", "1.37", "1000"]).map(Decimal)
)
def test_scaling_all_money_changes_nothing(case, factor):
    def scaled(amounts):
        return {key: amount * factor for key, amount in amounts.items()}

    closes = {ticker: scaled(row) for ticker, row in case.closes.items()}
    assert_same_report(solved(replace(case, cash=scaled(case.cash), closes=closes)), solved(case))


words = st.sampled_from(["equity", "cash", "A", "sleeve", "rule", "drift", "relative", "\ud800"])
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | words,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)


@st.composite
def damaged(draw, node):
    """The right answer with one part, at any depth, replaced by any JSON."""
    if not isinstance(node, dict | list) or draw(st.integers(0, 5)) == 5:
        return draw(st.floats() | any_json)
    key = draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    node = node.copy()
    node[key] = draw(damaged(node[key]))
    return node


@pytest.fixture(scope="module")
def example_app(tmp_path_factory):
    return write(tmp_path_factory.mktemp("app"), FILES)


@settings(max_examples=600)
@given(st.binary() | any_json.map(json.dumps) | damaged(ANSWER).map(json.dumps))
def test_any_report_gets_a_reward_and_causes(example_app, content):
    household = read_household(write(example_app, {REPORT: content}))
    answer = work_out(household)
    faults = grade(example_app / REPORT, answer)
    assert rewards(faults)["reward"] in (0, 0.5, 1)
    assert all(fault.isascii() for found in faults.values() for fault in found)
    causes = diagnose(example_app / REPORT, household, answer, faults)
    assert [bool(found) for found in causes.values()] == [bool(found) for found in faults.values()]
