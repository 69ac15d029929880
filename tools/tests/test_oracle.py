"""The oracle's results, with the figures typed in."""

import json
from decimal import Decimal

import pytest
from pf_drift.proof.scripts import run_script

from example import (
    ACCOUNTS,
    ANSWER,
    BND,
    FILES,
    HOLDINGS,
    IPS,
    REPORT,
    VTI,
    assert_same_report,
    breach_set,
    faults_in,
    oracle_report,
    price_file,
    swap,
    write,
)


def test_worked_example(app):
    (app / "output").rmdir()
    assert run_script("solution/solve.sh", app, app).returncode == 0
    assert_same_report(json.loads((app / REPORT).read_text()), ANSWER)
    assert [path.name for path in (app / "output").iterdir()] == ["drift.json"]


def test_the_report_is_replaced_whole_and_never_written_through(app):
    (app / REPORT).symlink_to(write(app, {"keep.txt": "mine"}) / "keep.txt")
    assert_same_report(oracle_report(app), ANSWER)
    assert (app / "keep.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("target", "value", "rules"),
    [
        ("0.6", "550000.00", set()),
        ("0.6", "549999.99", {"absolute"}),
        ("0.6", "650000.00", set()),
        ("0.6", "650000.01", {"absolute"}),
        ("0.1", "75000.00", set()),
        ("0.1", "74999.99", {"relative"}),
        ("0.1", "125000.00", set()),
        ("0.1", "125000.01", {"relative"}),
        ("0.2", "250000.00", set()),
        ("0.2", "250000.01", {"absolute", "relative"}),
        ("0", "50000.00", set()),
        ("0", "50000.01", {"absolute"}),
    ],
)
def test_edges_of_the_5_25_rule_in_a_household_of_a_million(app, target, value, rules):
    targets = f"equity: {target}\n  cash: {1 - Decimal(target)}"
    write(app, swap(IPS, "equity: 0.6\n  bonds: 0.25\n  cash: 0.15", targets))
    write(app, {HOLDINGS: f"account_id,ticker,quantity\nA,VTI,{value}\n"})
    write(app, {ACCOUNTS: f"account_id,account_type,cash\nA,taxable,{10**6 - Decimal(value)}\n"})
    write(app, {VTI: price_file({"2025-03-13": 1})})
    assert {rule for sleeve, rule in breach_set(oracle_report(app)) if sleeve == "equity"} == rules
    assert not faults_in(app)


@pytest.mark.parametrize(("past", "rules"), [("0.0000005", set()), ("0.000002", {"absolute"})])
def test_a_drift_within_1e_12_of_the_edge_is_no_breach(app, past, rules):
    value = 650_000 + Decimal(past)
    test_edges_of_the_5_25_rule_in_a_household_of_a_million(app, "0.6", value, rules)


def test_lots_add_up(app):
    write(app, swap(HOLDINGS, "A,VTI,70", "A,VTI,30\nA,VTI,30\nA,VTI,10"))
    assert_same_report(oracle_report(app), ANSWER)


@pytest.mark.parametrize("lots", [[0], [5, -5], [0.1, 0.2, -0.3], [1e8 + 0.1, 0.2, -1e8 - 0.3]])
def test_a_ticker_whose_lots_cancel_is_not_held_and_its_file_is_not_opened(app, lots):
    rows = "".join(f"B,SOLD,{quantity}\n" for quantity in lots)
    write(app, {HOLDINGS: FILES[HOLDINGS] + rows, "data/prices/SOLD.csv": b"\xff"})
    assert_same_report(oracle_report(app), ANSWER)


def test_a_ticker_long_in_one_account_and_short_in_another_is_held(app):
    report = oracle_report(write(app, {HOLDINGS: FILES[HOLDINGS] + "B,BND,-10\n"}))
    assert report["as_of"] == "2025-03-13"
    assert report["account_weights"]["B"]["bonds"] == pytest.approx(-500 / 8500)
    assert report["household_weights"]["bonds"] == 0
    assert not faults_in(app)


def test_negative_cash_keeps_its_sign(app):
    report = oracle_report(write(app, swap(ACCOUNTS, "1000", "-3000")))
    expected = {"equity": 1.4, "bonds": 0.1, "cash": -0.5}
    assert report["household_weights"] == pytest.approx(expected)


def test_a_ticker_mapped_to_cash_adds_to_that_sleeve(app):
    report = oracle_report(write(app, swap(IPS, "BND: bonds", "BND: cash")))
    assert report["account_weights"]["A"]["cash"] == pytest.approx(1000 / 9000)
    assert report["drift"]["bonds"] == -0.25
    assert not faults_in(app)


def test_cash_has_target_zero_if_the_policy_gives_none(app):
    report = oracle_report(write(app, swap(IPS, "0.25\n  cash: 0.15", "0.4")))
    assert report["drift"]["cash"] == pytest.approx(1500 / 9000)
    assert breach_set(report) & {("cash", "absolute"), ("cash", "relative")} == {
        ("cash", "absolute")
    }


def test_a_hole_moves_as_of_further_back(app):
    report = oracle_report(write(app, {VTI: price_file({"2025-03-12": 99, "2025-03-14": 104})}))
    assert report["as_of"] == "2025-03-12"
    assert report["household_weights"]["equity"] == pytest.approx(6930 / 8920)
    assert not faults_in(app)


@pytest.mark.parametrize("close", ["", "null", "NaN", "N/A", "#N/A", " N/A "])
def test_an_empty_close_is_no_close(app, close):
    assert oracle_report(write(app, swap(VTI, ",100,", f",{close},")))["as_of"] == "2025-03-12"


def test_accounts_00123_and_123_are_different(app):
    write(app, swap(HOLDINGS, "A,", "00123,"))
    write(app, {ACCOUNTS: "account_id,account_type,cash\n00123,taxable,500\n123,hsa,1000\n"})
    weights = dict(zip(("00123", "123"), ANSWER["account_weights"].values(), strict=True))
    assert_same_report(oracle_report(app), ANSWER | {"account_weights": weights})


def test_an_account_with_holdings_is_no_total_row(app):
    write(app, swap(HOLDINGS, "A,", "Total Return,") | swap(ACCOUNTS, "A,", "Total Return,"))
    assert list(oracle_report(app)["account_weights"]) == ["Total Return", "B"]


@pytest.mark.parametrize("ticker", ["NA", "ON", "NULL", "BRK.B", "0050", "1E3", "TRUE"])
def test_tickers_stay_text(app, ticker):
    write(app, swap(HOLDINGS, "BND", ticker) | swap(IPS, "BND", ticker))
    for prices in FILES[BND], f"symbol,date,close\n{ticker.replace('.', '-')},2025-03-13,50\n":
        write(app, {f"data/prices/{ticker}.csv": prices, BND: ""})
        assert_same_report(oracle_report(app), ANSWER)
