"""Signs that a file means something else are refused, and their look-alikes are read."""

import tracemalloc
from datetime import date, timedelta

import pytest
from pf_drift.task import solve

from example import ACCOUNTS, HOLDINGS, IPS, faults_in, oracle_report, price_file, write
from halves import BD, EQ, PLAIN, accounts, beside, lots, weight_of_stocks


@pytest.fixture
def app(tmp_path):
    return write(tmp_path, PLAIN)


def prices_beside(column, eq, bd):
    header = f"date,close,{column}\n2025-03-13"
    return {EQ: f"{header},100,{eq}\n", BD: f"{header},50,{bd}\n"}


def ending_on(day):
    return dict.fromkeys([EQ, BD], price_file({"13-Mar-25": 50, day: 50}))


def policy_with(text):
    return {IPS: PLAIN[IPS] + text}


def twice(column, first="L1", second="L1"):
    return lots(column, f"EQ,5,{first}", "BD,20,L2", f"eq,5.0,{second}")


def quoted_as(ticker, symbol):
    """EQ under another ticker, with a price file that names a symbol."""
    files = {name: PLAIN[name].replace("EQ", ticker) for name in (HOLDINGS, IPS)}
    return files | {f"data/prices/{ticker}.csv": f"date,close,symbol\n2025-03-13,100,{symbol}\n"}


RULE = "ips.yaml: a key may be a rule, and would not be applied: "
RULE_NAMES = "band", "targets_2", "min_cash", "max", "minimum", "maximum", "limits", "excluded"
SUMMARY_NAMES = "ALL", "Sum:", "summary", "Combined"
FEWER = "a row has fewer values than the header"
REFUSED = [
    # Units
    (beside("currency", "GBX", "USD"), "column 'currency' has GBX; convert to pounds"),
    (prices_beside("Currency", "GBp", "GBp"), "has GBp"),
    (accounts("A,0,USD", "B,4000,UAH", header="account_id,cash,currency"), "['UAH', 'USD']"),
    (prices_beside("ccy", "JPY", "USD"), "column 'ccy' mixes ['JPY', 'USD']"),
    (prices_beside("ccy", "$", "€"), "mixes ['$', '€']"),
    (beside("Account Currency", "EUR", "EUR") | prices_beside("ccy", "USD", "USD"), "mixes"),
    (beside("Mult", "100", "1"), "column 'mult' is not 1: '100'"),
    (beside("Contract Multiplier", "100", "100"), "'contract_multiplier' is not 1"),
    (beside("Value", "$1000", "€1000"), "holdings.csv: mixes $ on line 2 and € on line 3; convert"),
    (accounts("A,£0", "B,¥0", header="account_id,cash"), "mixes £ on line 2 and ¥ on line 3"),
    ({EQ: "date,close,in €\n2025-03-13,$100,90\n"}, "EQ.csv: mixes $ on line 2 and € on line 1"),
    (
        accounts("A,ira,€500") | {EQ: price_file({"2025-03-13": "$100"})},
        "EQ.csv: mixes € in accounts.csv and $ on line 2; convert",
    ),
    (beside("BaseCurrency", "₹", "$"), "column 'BaseCurrency' mixes ['$', '₹']"),
    (beside("ContractMultiplier", "100", "1"), "'ContractMultiplier' is not 1"),
    # Debts
    *[
        (accounts("A,ira,0", f"B,{kind},2000"), f"a debt's cash is above 0: ['B', '{kind}']")
        for kind in ("credit card", "Credit_Card", "LOAN", "mortgage", "liability", "credit")
    ],
    # Another security's closes
    ({EQ: "date,close,symbol\n2025-03-13,50,BD\n"}, "EQ.csv: names another symbol: 'BD'"),
    (prices_beside("<TICKER>", "EQP.US", "BD.US"), "names another symbol: 'EQP.US'"),
    *[
        (quoted_as(ticker, symbol), f"{ticker}.csv: names another symbol: {symbol!r}")
        for ticker, symbol in [
            ("EQ-A", "EQ-B"),
            ("BRK.B", "nyse:brk/a"),
            ("BRK.B", "BRK - A US"),
            ("BTC-USD", "BTC-EUR"),
        ]
    ],
    (
        quoted_as("ABC.DE", "ABC GY"),
        "'ABC GY'; use the ticker's own closes, or if these are its own, spell the symbol as the",
    ),
    # Exports that overlap
    (
        {HOLDINGS: "account_id,position_id,ticker,quantity\nA,P7,EQ,10\nA,P7,EQ,10\n"},
        "repeated, with its 'position_id': ['A', 'EQ', 10.0, 'P7']",
    ),
    *[
        (twice(name), f"repeated, with its {name!r}")
        for name in ("HoldingID", "holdings_id", "rowid", "row_number", "record_no")
    ],
    (lots("Lot ID,Order ID", "EQ,5,,7", "EQ,5,,7"), "repeated, with its 'order_id'"),
    (
        lots("Lot ID", "EQ,10,L1", "EQ,10,L1", "BD,20,L2"),
        "a row is repeated, with its 'lot_id': ['A', 'EQ', 10.0, 'L1']; keep one",
    ),
    (twice("id", "7", "7"), "repeated, with its 'id'"),
    (twice("TradeID", "t1", "T1 "), "repeated, with its 'TradeID'"),
    (twice("Transaction Id"), "repeated, with its 'transaction_id'"),
    (twice("order-id"), "repeated, with its 'order-id'"),
    (lots("Lot ID", "EQ,20,1", "EQ,-5,2", "EQ,-5,2"), "['A', 'EQ', -5.0, '2']"),
    # Shifted cells
    (lots("price,Lot ID", "EQ,10,100,L1", "BD,50,L2"), f"{FEWER}: ['A', 'BD', '50', 'L2']"),
    (lots("Value,Tag", "EQ,10,USD 5,a", "BD,50,b"), f"{FEWER}: ['A', 'BD', '50', 'b']"),
    (lots("price,Tag,Lot", "EQ,10,100,a,L1", "BD,54,b,L2"), f"{FEWER}: ['A', 'BD', '54'"),
    (lots("price,Ref,notes", "EQ,10,100,T-1,a", "BD,55,T-2,"), f"{FEWER}: ['A', 'BD', '55'"),
    (lots("Label", "EQ,1,500", "BD,9,core", "BD,9,2024", "BD,2,1"), "column 'label': '1,500'"),
    (lots("Value", "EQ,10,USD 1000", "BD,53"), f"{FEWER}: ['A', 'BD', '53']"),
    (lots("Lot ID", "EQ,1,500", "BD,20,L2"), "into column 'lot_id': '1,500'"),
    (accounts("A,€1,000", header="account_id,cash,account_type"), "'account_type': '€1,000'"),
    (accounts("A,1,000 €", header="account_id,cash,account_type"), "'account_type': '1,000 €'"),
    (lots("price,Tag", "EQ,10,100,core", "BD,50,core"), f"{FEWER}: ['A', 'BD', '50', 'core']"),
    (lots("price", "EQ,10,100", "BD,50"), f"{FEWER}: ['A', 'BD', '50']; delete it or fill"),
    (lots("price", "EQ,10,n/a", "BD,51"), f"{FEWER}: ['A', 'BD', '51']"),
    (lots("price", "EQ,5,unknown", "EQ,5,100", "BD,52"), f"{FEWER}: ['A', 'BD', '52']"),
    ({EQ: "date,close,open\n2025-03-12,98,97\n2025-03-13,99\n"}, f"{FEWER}: ['2025-03-13', '99']"),
    (lots("Tag", "EQ,1,500", "BD,20,core"), "quantity may run on into column 'tag': '1,500'"),
    (lots("Description", "EQ,1,500"), "into column 'description': '1,500'"),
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
    (accounts("A,taxable,0", "All Accounts,,2000"), "twice: 'All Accounts'; delete it"),
    *[(accounts("A,ira,5", f"{name},ira,7"), f"twice: '{name}'") for name in SUMMARY_NAMES],
    (accounts("A,ira,600", "B,hsa,400", "Family,Total,1000.03"), "twice: 'Family'"),
    # Policy keys
    (policy_with("bands: {stocks: {absolute: 0.01}}"), f"{RULE}'bands'; delete it, or put 'note'"),
    *[(policy_with(f"{key}: x"), f"{RULE}'{key}'") for key in RULE_NAMES],
    (policy_with("as_of_date: 2025-03-10"), f"{RULE}'as_of_date'"),
    (policy_with("overrides: {Stocks: tight}"), f"{RULE}'overrides'"),
    (policy_with("frozen: [bonds]"), f"{RULE}'frozen'"),
    (policy_with("tolerance: {equities: 1%}"), f"{RULE}'tolerance'"),
    (policy_with("maxWeight: 0.1"), f"{RULE}'maxWeight'"),
    (policy_with("frozen: [2025-03-10]"), f"{RULE}'frozen'"),
    (policy_with("tiers: [[a]]"), f"{RULE}'tiers'"),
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
    "a row that leaves off its notes": lots("notes,Lot ID", "EQ,10,core,a", "BD,20"),
    "a blank last value": beside("price", "", "50"),
    "a row that leaves off a column of words": lots("Tag", "EQ,10,core", "BD,20"),
    "the same after a column of figures": lots("price,Tag", "EQ,10,100,core", "BD,20,50"),
    "a row that leaves off a lot detail": lots("Acquired", "EQ,10,2024-01-02", "BD,20"),
    "every row leaves off its note": lots("notes", "EQ,10", "BD,20"),
    "every row leaves off its type": accounts("A,0", header="account_id,cash,account_type"),
    "one sign": beside("Value", "$1000", "$999") | prices_beside("in dollars", "$90", "$45"),
    "euros": {ACCOUNTS: "account_id;cash\nA;1.000,00 €\nB;-1.000,00 €\n"},
    "euros with a point": {EQ: "date,close\n2025-03-12,€60.00\n2025-03-13,€100.00\n"}
    | accounts("A,ira,€60.00", "B,hsa,€40.00", "C,ira,-€100.00"),
    "a 0 with no sign": accounts("A,ira,0", "B,hsa,£5", "C,ira,-£5"),
    "equal lots with a blank id": twice("Lot ID", "", ""),
    "equal lots whose id is N/A": twice("Lot ID", "N/A", "N/A"),
    "a debt of 0 or less": accounts("A,credit union,5", "B,credit card,-5", "C,loan,0"),
    "a price file's own symbol": prices_beside("Symbol", "eq.US", "NYSE:BD"),
    "a class in another spelling": quoted_as("BRK.B", "NYSE:brk-b.N"),
    "an exchange in another spelling": quoted_as("VWRL.L", "VWRL.UK"),
    "a symbol with no exchange": quoted_as("VWRL.L", "VWRL"),
    "a price file with no symbol": prices_beside("ticker", "", "N/A"),
    "a policy's single value": policy_with("tolerance: 0.01"),
    "a policy's keys in capitals": {IPS: PLAIN[IPS].replace("absolute_band", "Absolute_Band")},
    "words beside a code": lots("Plan", "EQ,4,roth", "EQ,6,roth", "BD,20,401k", "BD,0"),
    "a left-off note after a code": lots("Value,notes", "EQ,10,USD 1000,a", "BD,20,USD 1000"),
    "three digits beside a word and a price": lots("Cost", "EQ,4,100", "EQ,6,unknown", "BD,20,50"),
    "equal lots with no id": twice("Sector"),
    "equal lots with a security's id": twice("Security ID"),
    "unequal lots of one position": lots("Position ID", "EQ,4,P7", "EQ,6,P7", "BD,20,P8"),
    "equal lots with a borrower's id": twice("Borrow ID"),
    "equal lots with their own ids": twice("Lot ID", "L1", "L3"),
    "a column called self": lots("self,Lot ID", "EQ,5,a,1", "EQ,5,a,2", "BD,20,b,3"),
    "accounting numbers": accounts('A,ira,"$1,000.00"', 'B,loan,"($1,000.00)"', "C,hsa,$-"),
    "a 529 plan": accounts("A,0,ira", "B,0,529", header="account_id,cash,account_type"),
    "a policy's descriptions": policy_with("name: Ours\nversion: 2\nadmin: Bank\nby: [Ann, Bo]"),
    "a policy's notes": policy_with("band_notes: {stocks: [0.01]}"),
    "one currency": beside("Currency", "usd", "USD") | prices_beside("ccy", "USD", "n/a"),
    "one accent in two forms": beside("Currency", "K\u010d", "Kc\u030c"),
    "pounds": beside("Currency", "GBP", "gbp"),
    "amounts in a currency": beside("Value in base currency", "1000.00", "999"),
    "a multiplier of 1": beside("Multiplier", "1", "1.00"),
    "three digits that are a price": beside("price", "100", "50"),
    "three digits after decimals": lots("notes", "EQ,10.0,001", "BD,20,"),
    "a price file's own columns": prices_beside("Type", "ETF", "Fund"),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_read_in_silence(app, form):
    assert weight_of_stocks(app, HARMLESS[form]) == 0.5


def test_two_accounts_with_equal_cash_beside_an_empty_one_count(app):
    rows = "A,0,North,Main", "B,500,South,Rainy day", "C,500,West,Travel"
    files = accounts(*rows, header="account_id,cash,Bank,Nickname")
    assert weight_of_stocks(app, files) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("rows", "cash"),
    [
        (["A,ira,600", "B,hsa,400", "C,savings,1000"], 2000),
        (["A,ira,600", "B,hsa,400", "All Mine,,1000.04"], 2000.04),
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
