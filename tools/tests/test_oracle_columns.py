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
    "Shares lent|Contract size|FX rate|Vested|Unvested|Include|Excluded|Position Type|Unit"
)
NO_QUALIFIERS = "Short name", "Short-term gain", "Wash sale", "Unit price", "Design", "Share class"
LOT_DETAILS = each(
    "ID|Lot|TaxLot|Acq. date|Acquired|Acquisition|Purchased on|Bought|Source|Term|Holding Period|"
    "Cost method|Basis|Covered|Buy date|Open Date|Trade Date|Grant date|Open|Opened"
)
OTHERS = "date", "Description", "Lot type", "Lot level", "Open state", "Valid", "Trade"
AMOUNTS = each(
    "2|-3.5|1e-05|$1|$2000|1,200.50|(3.1%)|\u22121.25|1.000,00 €|-1 000,50 €|1\u2019200.50|¥1200|"
    "USD 400|1200 CHF|12,50 kr.|R$ 12,50|₹1,20,000|1 200,50 грн|1200円"
)
NO_AMOUNTS = each(
    "0|1|-1|1.0|2024|2024.0|202403|20240313|13032024|2024-03-13|13.03.2024|03.2024|3/13/24|Q1|"
    "Q1.2024|FY 2024|Mar 25|13 Mar|T-1001|401k|--|n/a"
)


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
        lots("Desk", "BD,20,x", "EQ,4,y", "EQ,3,y", "eq,3,z"),
        "'desk' ['y', 'z']",
    ),
    "a blank": (across_lots("Desk", "", "y"), "'desk' ['', 'y']"),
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
        f"no amount: {value}": (across_lots("Tag", value, "x"), f"[{value.lower()!r}, 'x']")
        for value in NO_AMOUNTS
    },
    **{
        f"a total with {detail!r}": (
            with_own_total("Open Date", detail),
            f"'open_date' [{detail.lower()!r}, '2024-01-02']",
        )
        for detail in ("Total", "", "-", "--", "\u2014", "Various", "Multiple")
    },
    **{f"other {name}": (across_lots(name, "x", "y"), "['x', 'y']") for name in OTHERS},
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
    | {HOLDINGS: "account_id,ticker,quantity,Owner\nA,EQ,4,x\nB,EQ,6,y\nA,BD,20,x\n"},
    "an account's type": {
        HOLDINGS: "account_id,ticker,quantity,Account Type\nA,EQ,4,x\nA,EQ,6,y\nA,BD,20,x\n"
    },
    "case and spaces": across_lots("Sector", "Tech", "TECH  "),
    "a date for each position": beside("date", "2024-03-13", "2025-03-13"),
    "a mark among other words": across_lots("Notes", "never sell", "total return"),
    "notes twice": lots("notes,notes", "EQ,4,a,b", "EQ,6,c,d", "BD,20,e,f"),
    "pandas' index": {HOLDINGS: ",account_id,ticker,quantity\n0,A,EQ,4\n1,A,EQ,6\n0,A,BD,20\n"},
    "a note on a qualifier": across_lots("Status note", "x", "y"),
    "an amount after 100 zeros": lots("Fee", *["BD,0.125,0"] * 160, "EQ,4,0", "EQ,6,2.50"),
    "amounts to date": across_lots("Gain to date", "12.50", "7"),
    "a lot that is no sum": with_own_total("Open Date", "", total=9),
    "a sum with its own detail": with_own_total("Open Date", "2024-09-02"),
    "a sum where no lot has a detail": lots("Lot", "EQ,2,", "EQ,3,-", "EQ,5,", "BD,20,"),
    "two equal lots": lots("Lot", "EQ,5,a", "EQ,5,", "BD,20,b"),
    **{f"note {name}": across_lots(name, "x", "y") for name in NOTES},
    **{f"qualifier {name}": beside(name, "Yes", "yes") for name in QUALIFIERS},
    **{f"no qualifier {name}": beside(name, "x", "y") for name in NO_QUALIFIERS},
    **{f"amount {value}": across_lots("Wert", "", f'"{value}"') for value in AMOUNTS},
    **{f"lot detail {name}": across_lots(name, "x", "y") for name in LOT_DETAILS},
    **{f"other {name}": beside(name, "x", "y") for name in OTHERS},
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, refusal, case):
    files, cause = REFUSED[case]
    assert cause in refusal(write(tmp_path, PLAIN | files))


@pytest.mark.parametrize("case", READ)
def test_read(tmp_path, case):
    assert weight_of_stocks(tmp_path, READ[case]) == 0.5


def doubtful_columns(count, value):
    names = [f"column{number}" for number in range(count)]
    rows = (",".join(["EQ,5", *[letter + value] * count]) for letter in "xy")
    return names, PLAIN | lots(",".join(names), *rows)


@pytest.mark.parametrize(("count", "values"), [(2, 2), (6, 6), (20, 0)])
def test_one_line_has_every_name_and_the_mend(tmp_path, refusal, count, values):
    names, files = doubtful_columns(count, "z" * 1000)
    line = refusal(write(tmp_path, files))
    assert all(repr(name) in line for name in names)
    assert line.count("['xzzz") == values
    assert line.endswith("each column that changes nothing")


def test_more_names_than_a_line_holds_are_counted(tmp_path, refusal):
    line = refusal(write(tmp_path, doubtful_columns(200, "")[1]))
    assert "and more, 200 in all; keep only" in line
    assert line.endswith("each column that changes nothing")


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
