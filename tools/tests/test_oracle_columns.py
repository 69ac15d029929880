"""An extra column is ignored if a position's rows still add up, and is otherwise refused."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pf_drift import Problem
from pf_drift.task import solve

from example import ACCOUNTS, HOLDINGS, SHIPPED, oracle_report, write
from halves import PLAIN, accounts, across_lots, beside, lots, weight_of_stocks


def each(text):
    return text.split("|")


MARKS = "sell", "sold", "sale", "closed", "liability", "total", "subtotal"
NOTES = "Notes", "comment", "My memo", "REMARKS"
QUALIFIERS = each(
    "Side|Direction|Sign|Long/Short|Status|To sell|Sold?|For sale|Closed on|Lent quantity|Qty|"
    "Shares lent|Contract size|FX rate|Vested|Unvested|Include|Excluded|Position Type|Unit|"
    "Short|isShort|Is included|FXRate|Include in total"
)
NO_QUALIFIERS = each(
    "Short name|Short-term gain|Wash sale|Unit price|Design|Share class|Tax Status|"
    "Short Description|Cost including fees|Value excluding fees"
)
LOT_DETAILS = each(
    "ID|Lot|TaxLot|Acq. date|Acquired|Acquisition|Purchased on|Bought|Source|Term|Holding Period|"
    "Cost method|Basis|Covered|Buy date|Open Date|Trade Date|Grant date|Opened|"
    "Reinvest|Wash sale|tradeDate"
)
CODES = each("USD|EUR|GBP|JPY|CAD|AUD|CHF|CNY|INR")
SWITCHES = each(
    "short|sell short|sell to open|s|yes|y|true|x|no|n|false|inactive|cancelled|cr|"
    "loan|mortgage|credit|credit card"
)
TIMES = each(
    "Date of report|As of|AsOfDate|Report date|Time|DateTime|timestamp|Snapshot no|Period|"
    "Tax Year|Quarter|Months|Crypto date|REPORTDATE|asof"
)
NO_TIMES = "Gain to date", "Mandate", "Last date seen", "Yearly fee"
OTHERS = "date", "Description", "Lot type", "Lot level", "Open", "Open state", "Valid", "Trade"
AMOUNTS = each(
    "2|-3.5|1e-05|$1|$2000|1,200.50|(3.1%)|\u22121.25|1.000,00 €|-1 000,50 €|1\u2019200.50|¥1200|"
    "USD 400|1200 CHF|12,50 kr.|R$ 12,50|₹1,20,000|1 200,50 грн|1200円"
)
NO_AMOUNTS = each(
    "2024|2024.0|202403|20240313|13032024|2024-03-13|13.03.2024|03.2024|12.2024|3/13/24|Q1|"
    "Q1.2024|FY 2024|Mar 25|13 Mar|T-1001|401k|LOT 12|#12|0042|--|n/a"
)
FLAGS = ("1", "0"), ("1.0", "0.0"), ("+", "-"), ("1", "-1"), ("+1", "-1"), ("", "-1"), ("1", "N/A")


def with_own_total(column, detail, total=10):
    rows = "EQ,4,2024-01-02", "EQ,6,2024-06-03", f"EQ,{total},{detail}"
    return lots(column, *rows, f"BD,{20 + 2 * total},2024-01-02")


REFUSED = {
    "a sale in another language": (
        lots("Trade Action", "EQ,15,Kauf", "EQ,5,Verkauf", "BD,20,Kauf"),
        "holdings.csv: rows may not add up, going by 'trade_action' ['kauf', 'verkauf']; keep only "
        "what is held now, with sales and debts negative, or put 'note' in the name of each column",
    ),
    "two months": (across_lots("Reporting Period", "January", "February"), "['january', 'febr"),
    "two years": (across_lots("Tax Year", "2024", "2025"), "'tax_year' ['2024', '2025']"),
    "a closed lot": (across_lots("Open/Closed", "Open", "Closed"), "['closed', 'open']"),
    "a sale in full-width letters": (beside("Notes", "\uff53old", "fine"), "'notes' ['sold']"),
    "a sign": (lots("Sign", "EQ,10,1", "BD,4,-1"), "'sign' ['1', '-1']"),
    "collateral": (lots("Collateral Quantity", "EQ,4,6", "BD,20,0"), "quantity' ['6', '0']"),
    "a debt": (
        accounts("A,0,Asset", "Mortgage,2000,Liability", header="account_id,cash,Category"),
        "accounts.csv: rows may not add up, going by 'category' ['liability']",
    ),
    "an account's status": (
        accounts("A,0,open", "B,5,shut", "C,5,open", header="account_id,cash,status"),
        "'status' ['shut', 'open']",
    ),
    "two columns": (
        lots("Action,Month", "EQ,15,B,May", "EQ,5,S,June", "BD,20,B,May"),
        "'action' ['b', 's'], 'month' ['may', 'june']",
    ),
    "the values of one position": (
        lots("Desk", "BD,20,p", "EQ,4,q", "EQ,3,q", "eq,3,z"),
        "'desk' ['q', 'z']",
    ),
    "a blank": (across_lots("Desk", "", "q"), "'desk' ['', 'q']"),
    "a currency or none": (beside("ccy", "USD", ""), "'ccy' ['usd', '']"),
    "a spreadsheet's days": (across_lots("As of", "45364", "45729"), "['45364', '45729']"),
    "a figure past 100 values": (
        lots("Desk", *(f"EQ,1,desk {n}" for n in range(100)), "EQ,1,25"),
        "['desk 0', 'desk 1']",
    ),
    "a later column with no name": (lots(",Sector", "EQ,4,a,x", "EQ,6,b,x"), "'#4' ['a', 'b']"),
    "a total in fractions": (
        lots("Lot", "EQ,0.1,a", "EQ,0.2,b", "EQ,0.3,", "BD,20,c"),
        "'lot' ['', 'a']",
    ),
    **{
        f"a note that is {mark}": (
            beside("Notes", f"{mark.upper()} ", "fine"),
            f"even a note may not be just {mark!r}",
        )
        for mark in MARKS
    },
    **{f"qualifier {name}": (beside(name, "25", "30"), "['25', '30']") for name in QUALIFIERS},
    **{
        f"no amount: {value}": (across_lots("Tag", value, ""), f"[{value.lower()!r}, '']")
        for value in NO_AMOUNTS
    },
    **{
        f"a total with {detail!r}": (
            with_own_total("Open Date", detail),
            f"'open_date' [{detail.lower()!r}, '2024-01-02']",
        )
        for detail in ("Total", "", "-", "--", "\u2014", "Various", "Multiple")
    },
    **{f"other {name}": (across_lots(name, "p", "q"), "['p', 'q']") for name in OTHERS},
    "a mark among figures": (beside("Notes", "Sold 3 at 95", ""), "may not be just 'sold'"),
    "words among figures": (across_lots("Info", "Kauf-17", "Verkauf-18"), "'info' ['kauf-17', "),
    "a total with no cost": (with_own_total("Cost", "N/A"), "'cost' ['n/a', '2024-01-02']"),
    "a short position": (lots("Position", "EQ,10,Long", "BD,4,Short"), "['long', 'short']"),
    "L and S": (lots("L/S", "EQ,10,L", "BD,4,S"), "'l/s' ['l', 's']"),
    "isShort": (lots("isShort", "EQ,10,false", "BD,4,true"), "'isShort' ['false', 'true']"),
    "Y and N": (beside("Active", "Y", "N"), "'active' ['y', 'n']"),
    "an order": (beside("State", "Filled", "Cancelled"), "'state' ['filled', 'cancelled']"),
    "a switch or nothing": (beside("Position", "", "Short"), "'position' ['', 'short']"),
    "a switch after two words": (lots("X", "EQ,4,a", "EQ,6,b", "BD,20,No"), "['a', 'no']"),
    "two switches": (beside("Kind", "Loan", "Short"), "['loan', 'short']"),
    **{f"switch {word}": (beside("X", "p", word.title()), f"['p', '{word}']") for word in SWITCHES},
    "two currencies": (beside("Value", "USD 1000", "EUR 1000"), "['usd 1000', 'eur 1000']"),
    "two accounts' currencies": (
        accounts("A,1000,USD", "B,1000,JPY", header="account_id,cash,Curr"),
        "accounts.csv: rows may not add up, going by 'curr' ['usd', 'jpy']",
    ),
    "a currency after 100 equal values": (
        lots("Value", *["EQ,1,USD 5"] * 150, "BD,20,EUR-5"),
        "['usd 5', 'eur-5']",
    ),
    **{f"code {code}": (beside("X", "USD", code), f"'{code.lower()}']") for code in CODES[1:]},
    **{
        f"an exit date beside {blank!r}": (
            beside("Exit Date", blank, "2025-02-03"),
            f"'exit_date' [{blank.lower()!r}, '2025-02-03']",
        )
        for blank in ("", "N/A", "--")
    },
    "a ledger with an exit date": (
        lots("Exit Date", "EQ,12,", "EQ,-2,", "BD,20,2025-02-03"),
        "'exit_date' ['', '2025-02-03']",
    ),
    "two snapshots": (
        lots("Month", "EQ,8,2025-Feb", "EQ,10,2025-Mar", "BD,20,2025-Mar"),
        "'month' ['2025-feb', '2025-mar']",
    ),
    "words beside an amount": (across_lots("Info", "Kauf 17", "18"), "['kauf 17', '18']"),
    **{
        f"a short marked {mark}": (
            beside("Short Position", unmarked, mark),
            f"'short_position' [{unmarked!r}, {mark.lower()!r}]",
        )
        for unmarked, mark in (("", "Y"), ("", "TRUE"), ("0", "1"))
    },
    "an inactive lot": (across_lots("Active", "1", "0"), "'active' ['1', '0']"),
    "a lot marked minus": (across_lots("Action", "+", "-"), "'action' ['+', '-']"),
    **{f"flags {pair}": (beside("Tag", *pair), str([*pair]).lower()) for pair in FLAGS},
    "one flag in two forms, as a time": (across_lots("Period", "1", "1.0"), "['1', '1.0']"),
    **{
        f"two snapshots under {name}": (
            lots(name, "EQ,8,2025-02-28", "EQ,10,2025-03-13", "BD,20,2025-03-13", *sale),
            f"{name.lower()!r} ['2025-02-28', '2025-03-13']",
        )
        for names, sale in (("Statement|Stichtag", []), ("as_of|Date", ["BD,-2,2025-03-13"]))
        for name in each(names)
    },
    "a lot that is not open": (across_lots("Open", "Yes", "No"), "'open' ['yes', 'no']"),
    "a lot with 0 under open": (across_lots("Open", "1", "0"), "'open' ['1', '0']"),
    "a position that is not open": (beside("Open", "Yes", "No"), "'open' ['yes', 'no']"),
    "a total with no opening price": (
        lots("Open", "EQ,4,95.5", "EQ,6,97.25", "EQ,10,", "BD,20,50"),
        "'open' ['', '95.5']",
    ),
    **{
        f"a row of 0 at another {name}": (
            lots(name, "EQ,10,2024-12-31", "eq,0,2025-03-13", "BD,20,2025-03-13"),
            "['2024-12-31', '2025-03-13']",
        )
        for name in ("date", *TIMES)
    },
    "an unlisted currency with no space": (across_lots("Wert", "US$400.00", "US$600.00"), "us$400"),
    "a ledger's further date": (
        across_lots("Settlement Date", "2024", "2025"),
        "'settlement_date'",
    ),
    "a disposed lot": (across_lots("Disposed", "", "2024-11-05"), "'disposed' ['', '2024-11-05']"),
    "an option": (across_lots("Contract", "", "EQ250321C00100000"), "['', 'eq250321c00100000']"),
    "two snapshots and a short position": (
        lots("Date", "EQ,8,2025-02-28", "EQ,10,2025-03-13", "BD,-4,2025-03-13"),
        "'date' ['2025-02-28', '2025-03-13']",
    ),
    **{f"time {name}": (across_lots(name, 45716, 45729), "['45716', '45729']") for name in TIMES},
}

READ = {
    "a security's own columns": lots(
        "Instrument,Industry,Country", "EQ,10,ETF,Technology,US", "BD,20,Fund,Government,GB"
    ),
    "a broker's columns": lots(
        "Description,Cost Basis,Gain %,Holding Period",
        'EQ,4,Stock fund,"$1,200.50",(3.1%),Long',
        "EQ,6,Stock fund,$300.00,0.5%,Short",
        "BD,20,Bond fund,--,n/a,Short",
    ),
    "a signed sale": lots("Side", "EQ,15,Buy", "EQ,-5,Sell", "BD,20,BUY", "BD,0,Dividend"),
    "a signed debt": accounts(
        "A,0,x", "B,5,Asset", "C,-5,Liability", header="account_id,cash,Category"
    ),
    "one ticker in two accounts": accounts("A,ira,0", "B,hsa,0")
    | {HOLDINGS: "account_id,ticker,quantity,Owner\nA,EQ,4,p\nB,EQ,6,q\nA,BD,20,p\n"},
    "an account's type": {
        HOLDINGS: "account_id,ticker,quantity,Account Type\nA,EQ,4,x\nA,EQ,6,y\nA,BD,20,x\n"
    },
    "case and spaces": across_lots("Sector", "Tech", "TECH  "),
    "a date for each position": beside("date", "2024-03-13", "2025-03-13"),
    "a mark among other words": across_lots("Notes", "never sell", "total return"),
    "notes twice": lots("notes,notes", "EQ,4,a,b", "EQ,6,c,d", "BD,20,e,f"),
    "pandas' index": {HOLDINGS: ",account_id,ticker,quantity\n0,A,EQ,4\n1,A,EQ,6\n0,A,BD,20\n"},
    "a note on a qualifier": across_lots("Status note", "p", "q"),
    "an amount after 100 zeros": lots("Fee", *["BD,0.125,0"] * 160, "EQ,4,0", "EQ,6,2.50"),
    "amounts to date": across_lots("Gain to date", "12.50", "7"),
    "a lot that is no sum": with_own_total("Open Date", "", total=9),
    "a sum with its own detail": with_own_total("Open Date", "2024-09-02"),
    "a sum where no lot has a detail": lots("Lot", "EQ,2,", "EQ,3,-", "EQ,5,", "BD,20,"),
    "two equal lots": lots("Lot", "EQ,5,a", "EQ,5,", "BD,20,b"),
    **{f"note {name}": across_lots(name, "p", "q") for name in NOTES},
    **{f"qualifier {name}": beside(name, "Yes", "yes") for name in QUALIFIERS},
    **{f"no qualifier {name}": beside(name, "p", "q") for name in NO_QUALIFIERS},
    **{f"amount {value}": across_lots("Wert", "", f'"{value}"') for value in AMOUNTS},
    **{f"lot detail {name}": across_lots(name, "p", "q") for name in LOT_DETAILS},
    **{f"other {name}": beside(name, "p", "q") for name in OTHERS},
    **{f"for each position: {value}": beside("Tag", value, "") for value in NO_AMOUNTS},
    "a date on all of a position's lots": lots(
        "Stichtag", "EQ,4,2025-03-13", "EQ,6,2025-03-13", "BD,20,2025-03-12"
    ),
    "one flag on every row": across_lots("Active", "1", "1.0"),
    "zeros and blanks": lots("Fee", "EQ,4,0", "EQ,6,-", "BD,20,"),
    "a flag among amounts": lots("Fee", "EQ,4,0", "EQ,6,1", "BD,20,2"),
    "a commission": across_lots("Commission", "0", "1.00"),
    "a term": across_lots("Term (Short/Long)", "Short", "Long"),
    "one currency": across_lots("Value", "USD 400", "usd 600"),
    "currencies among words": beside("Name", "USD Bond Fund", "EUR Bond Fund"),
    "one switch on every row": beside("Restricted", "No", "NO"),
    "a switch among other words": beside("Name", "Short Treasury Fund", "Credit Suisse"),
    "a switch beside a sale": lots("Active", "EQ,15,Y", "EQ,-5,N", "BD,20,Y"),
    "a ledger": lots(
        "Trade Date", "EQ,8,2024-01-02", "EQ,4,2024-06-03", "EQ,-2,2024-09-02", "BD,20,2024-01-02"
    ),
    "a date for only some positions": beside("Date", "", "2025-03-13"),
    "an unlisted currency with a space": across_lots("Wert", "US$ 400.00", "US$ 600.00"),
    "a ledger's further date as a note": across_lots("Settlement Date note", "2024", "2025"),
    "an opening price": across_lots("Open", "95.5", "97.25"),
    "every lot open": across_lots("Open", "Yes", "yes"),
    "a row of 0 at the same time": lots("Month", "EQ,10,May", "EQ,0,MAY ", "BD,20,June"),
    "a row of 0 with no time": lots("Date", "EQ,10,2024", "EQ,0,", "EQ,0,N/A", "BD,20,2024"),
    "a time on only a row of 0": lots("Exit Date", "EQ,10,", "EQ,0,2024", "EQ,0,2025", "BD,20,"),
    "rows of 0 alone": lots("Date", "EQ,10,2025", "BD,20,2025", "XY,0,2024", "XY,0,2025"),
    "a sale at another time": lots("Date", "EQ,12,2024", "EQ,-2,2025", "BD,20,2024", "BD,0,2024"),
    **{
        f"a row of 0 with another {name}": lots(name, "EQ,10,2024", "EQ,0,2025", "BD,20,2024")
        for name in ("Trade Date", "Date note", "Status Date", "Tag")
    },
    "a time that no row has": beside("Exit Date", "", ""),
    **{f"time {name}": beside(name, 45716, 45729) for name in TIMES},
    **{f"no time {name}": across_lots(name, 45716, 45729) for name in NO_TIMES},
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, refusal, case):
    files, cause = REFUSED[case]
    assert cause in refusal(write(tmp_path, PLAIN | files))


@pytest.mark.parametrize("case", READ)
def test_read(tmp_path, case):
    assert weight_of_stocks(tmp_path, READ[case]) == 0.5


@pytest.mark.parametrize(
    ("count", "tail", "shown"), [(6, "", 6), (2, "z" * 1000, 2), (200, "", 13), (9, "\x7f" * 99, 2)]
)
def test_one_line_lists_the_columns_that_fit_and_ends_with_the_mend(
    tmp_path, refusal, count, tail, shown
):
    names = [f"column{number}" for number in range(count)]
    rows = (",".join(["EQ,5", *[letter + tail] * count]) for letter in "xy")
    line = refusal(write(tmp_path, PLAIN | lots(",".join(names), *rows)))
    assert [name for name in names if f"{name!r} ['x" in line] == names[:shown]
    assert ("...; keep only" in line) == (shown < count)
    assert line.endswith("each column that changes nothing")


def test_only_signed_rows_leave_nothing_to_doubt(tmp_path):
    files = lots("Side", "EQ,-10,Short", "BD,-20,Sell") | accounts("A,ira,4000")
    assert weight_of_stocks(tmp_path, files) == -0.5


# No rule lists a word of these letters.
words = st.text("bghjkvwzäßжλ株", min_size=4, max_size=9)


def add_columns(path, names, vocabulary, rng):
    """Give each position one word in each new column, and return the rows."""
    header, *rows = csv.reader(path.read_text().splitlines())
    chosen = {}
    for row in rows:
        row += chosen.setdefault((row[0], row[1]), rng.choices(vocabulary, k=len(names)))
    return [header + names, *rows]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in rows)


@given(
    st.builds(Problem, st.integers(1, 500), st.sampled_from(SHIPPED)),
    st.lists(words, min_size=1, max_size=4, unique=True),
    st.lists(words, min_size=1, max_size=6),
    st.randoms(use_true_random=True),
)
def test_any_words_pass_until_they_differ_within_a_position(problem, names, vocabulary, rng):
    with problem.app() as app:
        expected = oracle_report(app)
        listed = add_columns(app / ACCOUNTS, names, vocabulary, rng)
        held = add_columns(app / HOLDINGS, names, vocabulary, rng)
        write(app, {ACCOUNTS: as_csv(listed), HOLDINGS: as_csv(held)})
        assert oracle_report(app) == expected

        lot = rng.choice([row for row in held[1:] if float(row[2]) > 0]).copy()
        column = rng.randrange(3, len(lot))
        lot[column] += "x"
        with pytest.raises(solve.InputError, match=f"going by '{held[0][column]}' [^;]*?\\]; keep"):
            solve.solve(write(app, {HOLDINGS: as_csv([*held, lot])}))
