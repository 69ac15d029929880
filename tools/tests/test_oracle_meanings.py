"""The oracle refuses a file that may mean something else, and reads a harmless one in silence."""

import json
import tracemalloc
from datetime import date, timedelta

import pytest
from pf_drift.task import solve

from example import ACCOUNTS, HOLDINGS, IPS, REPORT, faults_in, oracle_report, price_file, write

EQ, BD = "data/prices/EQ.csv", "data/prices/BD.csv"
# Stocks weigh 0.5.
PLAIN = {
    HOLDINGS: "account_id,ticker,quantity\nA,EQ,10\nA,BD,20\n",
    ACCOUNTS: "account_id,account_type,cash\nA,taxable,0\n",
    EQ: price_file({"2025-03-13": 100}),
    BD: price_file({"2025-03-13": 50}),
    IPS: "targets: {stocks: 0.5, bonds: 0.5}\nticker_to_sleeve: {EQ: stocks, BD: bonds}\n"
    "absolute_band: 0.05\nrelative_band: 0.25\n",
}


@pytest.fixture
def app(tmp_path):
    return write(tmp_path, PLAIN)


def lots(columns, *rows):
    lines = [f"account_id,ticker,quantity,{columns}", *(f"A,{row}" for row in rows)]
    return {HOLDINGS: "\n".join(lines)}


def beside(column, eq, bd):
    return lots(column, f"EQ,10,{eq}", f"BD,20,{bd}")


def accounts(*rows, header="account_id,account_type,cash"):
    return {ACCOUNTS: "\n".join([header, *rows])}


def prices_beside(column, eq, bd):
    header = f"date,close,{column}\n2025-03-13"
    return {EQ: f"{header},100,{eq}\n", BD: f"{header},50,{bd}\n"}


def ending_on(day):
    return dict.fromkeys([EQ, BD], price_file({"13-Mar-25": 50, day: 50}))


MAY_CHANGE = "may change what a row means"
REFUSED = [
    (lots("Type", "EQ,15,Buy", "EQ,5,Sell", "BD,20,Buy"), "in 'type': 'sell'; make sales negative"),
    (lots("Notes", "EQ,15,", "EQ,5, SOLD", "BD,20,"), "in 'notes': 'sold'"),
    (beside("Side", "sale", "sale"), "in 'side': 'sale'"),
    (
        lots("Type", "EQ,15,Kauf", "EQ,5,Verkauf", "BD,20,Kauf"),
        f"holdings.csv: column 'type' {MAY_CHANGE}: ['kauf', 'verkauf']; make sales negative and "
        "delete it, or put 'note' in its name",
    ),
    (lots("Type", "EQ,15,Buy", "EQ,-5,Sell", "EQ,10,Dividend"), "['buy', 'dividend']"),
    (lots("date", "EQ,8,2024-03-13", "EQ,10,2025-03-13"), f"'date' {MAY_CHANGE}"),
    (beside("As of date", "20240313", "20250313"), f"'as_of_date' {MAY_CHANGE}"),
    (beside("Stichtag", "13.03.2024", "13.03.2025"), f"'stichtag' {MAY_CHANGE}"),
    (beside("Status", "", "pending"), "['', 'pending']"),
    (beside("Side", "long", "short"), f"'side' {MAY_CHANGE}"),  # "id" is in it, but not as a word
    (beside("Value", "$1000", "€1000"), f"'value' {MAY_CHANGE}"),
    (accounts("A,0,open", "B,5,shut", header="account_id,cash,state"), f"'state' {MAY_CHANGE}"),
    # Units
    (beside("currency", "GBX", "USD"), "column 'currency' has GBX; convert to pounds"),
    (prices_beside("Currency", "GBp", "GBp"), "has GBp"),
    (accounts("A,0,USD", "B,4000,UAH", header="account_id,cash,currency"), "['UAH', 'USD']"),
    (prices_beside("ccy", "JPY", "USD"), "column 'ccy' mixes ['JPY', 'USD']"),
    (prices_beside("ccy", "$", "€"), "mixes ['$', '€']"),
    (beside("Account Currency", "EUR", "EUR") | prices_beside("ccy", "USD", "USD"), "mixes"),
    (beside("Mult", "100", "1"), "column 'mult' is not 1: '100'"),
    (beside("Contract Multiplier", "100", "100"), "'contract_multiplier' is not 1"),
    # Shifted cells
    (
        {EQ: "date,open,high,low,close,volume\n2025-03-13,99,101,100,5000\n"},
        "EQ.csv: a row has fewer values than the header: ['2025-03-13'",
    ),
    (lots("price,notes", "EQ,10,100", "BD,50"), "fewer values than the header: ['A', 'BD', '50']"),
    (accounts("A,1,000", header="account_id,cash,account_type"), "'account_type': '1,000'"),
    (accounts("A,-$12,345.60", header="account_id,cash,Notes"), "cash may run on into column"),
    (lots("price", "EQ,1,050", "BD,20,50"), "quantity may run on into column 'price': '1,050'"),
    # Summary rows
    (accounts("A,ira,600", "B,hsa,400", "All Accounts,Summary,1000"), "twice: 'All Accounts'"),
    (accounts("A,ira,600", "Household,combined,600"), "twice: 'Household'"),
    (accounts("A,ira,0.1", "B,hsa,0.2", "Gesamt,--,0.3"), "twice: 'Gesamt'"),
    (ending_on("31-Dec-68"), "data/prices: as_of is 2068-12-31, over ten years off"),
    # Long or unprintable values
    ({IPS: PLAIN[IPS].replace("0.05", "x" * 500_000)}, "'absolute_band' is not a fraction"),
    ({IPS: "a: !" + "x" * 500_000 + "!b c"}, "ips.yaml: not valid YAML"),
    (
        {
            HOLDINGS: "account_id,ticker,quantity\nA,E\x1b[2J,1\n",
            IPS: PLAIN[IPS].replace("EQ", r'"E\e[2J"'),
            "data/prices/E\x1b[2J.csv": price_file({"2025-03-13": 0}),
        },
        r"E\x1b[2J.csv: the close on 2025-03-13 is 0",
    ),
]


@pytest.mark.parametrize(("files", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refused(app, refusal, files, cause):
    assert cause in refusal(write(app, files))


HARMLESS = {
    "a signed sale": lots("Type", "EQ,15,Buy", "EQ,-5,Sell", "BD,20,BUY", "BD,0,Dividend"),
    "a broker's columns": lots(
        "Description,Cost Basis,Gain %,Holding Period",
        'EQ,10,Stock fund,"$1,200.50",(3.1%),Long',
        "BD,20,Bond fund,--,n/a,Short",
    ),
    "a row that leaves off its notes": lots("notes,Lot ID", "EQ,10,core,a", "BD,20"),
    "a blank last value": beside("price", "", "50"),
    "plurals": lots("Securities,Classes,Categories", "EQ,10,a,b,c", "BD,20,d,e,f"),
    "a trade date": beside("Trade Date", "2024-01-02", "2025-01-02"),
    "notes twice": lots("notes,notes", "EQ,10,a,b", "BD,20,c,d"),
    "amounts in euros": beside("Wert", '"1.000,00 €"', '"-1 000,50 €"'),
    "one currency": beside("Currency", "usd", "USD") | prices_beside("ccy", "USD", "n/a"),
    "one accent in two forms": beside("Currency", "K\u010d", "Kc\u030c"),
    "a typeset minus": beside("Gain", "\u22121.25", "3"),
    "pounds": beside("Currency", "GBP", "gbp"),
    "amounts in a currency": beside("Value in base currency", "1000.00", "999"),
    "a multiplier of 1": beside("Multiplier", "1", "1.00"),
    "three digits that are a price": beside("price", "100", "50"),
    "three digits after decimals": lots("notes", "EQ,10.0,001", "BD,20,"),
    "a price file's own columns": prices_beside("Type", "ETF", "Fund"),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_read_in_silence(app, form):
    assert solve.solve(write(app, HARMLESS[form])) == ""
    assert json.loads((app / REPORT).read_text())["household_weights"]["stocks"] == 0.5


@pytest.mark.parametrize(
    ("rows", "cash"),
    [
        (["A,ira,600", "B,hsa,400", "C,savings,1000"], 2000),
        (["A,ira,600", "B,hsa,400", "All Mine,,1000.5"], 2000.5),
        (["A,,1000", "B,,1000"], 2000),
        (["A,ira,1000", "Allan,summer house,1000"], 2000),
        (["A,,0", "B,,0", "C,,0"], 0),
    ],
    ids=["typed", "another sum", "one other", "a word in a word", "no cash"],
)
def test_an_account_that_is_no_summary_row_counts(app, rows, cash):
    report = oracle_report(write(app, accounts(*rows)))
    assert report["household_weights"]["cash"] == pytest.approx(cash / (2000 + cash))


def test_a_date_under_ten_years_from_now_is_read_in_silence(app):
    assert solve.solve(write(app, ending_on(f"{date.today() + timedelta(3600):%d-%b-%y}"))) == ""


@pytest.mark.parametrize(
    "quantity", ["1 200,5", "1\xa0200,5", "1\u202f200,500", "1\u2019200.50", "1'200.5"]
)
def test_thousands_may_be_grouped_by_a_space_or_an_apostrophe(app, quantity):
    write(app, {HOLDINGS: f"account_id;ticker;quantity\nA;EQ;{quantity}\nA;BD;20\n"})
    assert oracle_report(app)["household_weights"]["stocks"] == pytest.approx(120_050 / 121_050)


@pytest.mark.parametrize("quantity", ["1 20", "12 00,5", "1200 000", "0 200"])
def test_a_gap_that_groups_no_thousands_is_refused(app, refusal, quantity):
    write(app, {HOLDINGS: f"account_id;ticker;quantity\nA;EQ;{quantity}\n"})
    assert "quantity cannot be read" in refusal(app)


@pytest.mark.parametrize("sold", ["100000", "100000000000"])
def test_netting_leaves_a_drift_on_its_band(app, sold):
    files = {HOLDINGS: f"account_id,ticker,quantity\nA,EQ,{int(sold) + 1}.1\nA,EQ,-{sold}\n"}
    write(app, files | accounts("A,ira,90") | {IPS: PLAIN[IPS].replace("bonds: 0.5", "cash: 0.5")})
    assert oracle_report(app)["breaches"] == []
    assert not faults_in(app)


@pytest.mark.parametrize("names", [[f"c{n}" for n in range(16_000)], [""] * 16_000 + ["notes"]])
def test_thousands_of_columns_are_refused_at_once(app, refusal, names):
    write(app, lots(",".join(names), *["EQ,1"] * 2_000))
    tracemalloc.start()
    try:
        assert "over the limit of 1,000 columns" in refusal(app)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
