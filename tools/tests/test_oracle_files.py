"""Files as people save them give the clean result, or a refusal that names the cause."""

import json
import os
import time
import tracemalloc

import pytest
from pf_drift.proof.scripts import run_script
from pf_drift.task import solve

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
    oracle_report,
    price_file,
    swap,
    write,
)


def by_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def by_part(header=str, body=str):
    return lambda text: header(text.split("\n")[0]) + "\n" + body(text.split("\n", 1)[1])


SHAPES = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "title rows": lambda text: 'sep=,\n"Positions, as of March; 5\nDate,13 March\n\n' + text,
    "a footer": lambda text: text + "\nPrices are delayed by 15 minutes\n",
    "a footer of several parts": lambda text: text + "\n#1\n# old;new\n\nThis is not advice\n\n",
    "a padded footer": lambda text: text + ',,\n"Data as of March 13, 2025; see our terms",,\n',
    "a footer in quotes": lambda text: text + '"",""\n"This is not advice\n\nor an offer",""',
    "a footer below semicolons": lambda text: text.replace(",", ";") + "\nDelayed, and not advice",
    "a footer below figures": lambda text: (
        SHAPES["column order"](text) + "\nPrices are delayed by 15 minutes\n"
    ),
    "blank rows": lambda text: text.replace("\n", "\n\n  \n"),
    "separator-only rows": lambda text: ",,\n" + text.replace("\n", "\n, ,,,,,,,,\n"),
    "quoted blank rows": lambda text: text + '"","",""\n',
    "trailing separator": by_line(lambda line: line + ","),
    "trailing separator in the header": by_part(header=lambda line: line + ","),
    "trailing separator below the header": by_part(body=by_line(lambda line: line + ",")),
    "trailing separator in the last row": lambda text: text.rstrip() + ",\n",
    "padded": by_line(lambda line: line + "," * 16_000),
    "padded below the header": by_part(body=by_line(lambda line: line + ", ,,")),
    "padded in quotes": by_line(lambda line: line + ',""' * 5),
    "row order": by_part(body=lambda body: "\n".join(body.splitlines()[::-1])),
    "column order": by_line(lambda line: ",".join(line.split(",")[::-1])),
    "extra columns": by_line(lambda line: f'note,{line},"a, b"'),
    "an index column": by_part(lambda line: "," + line, by_line(lambda line: "0," + line)),
    "header case": by_part(header=str.upper),
    "header words": by_part(header=lambda line: line.replace("_", " ").title()),
    "spaces": by_line(lambda line: " " + line.replace(",", " , ") + " "),
    "quotes": by_line(lambda line: '"' + line.replace(",", '", "') + '"'),
}


@pytest.mark.parametrize("name", [HOLDINGS, ACCOUNTS, VTI])
@pytest.mark.parametrize("shape", SHAPES)
def test_any_table_shape(app, name, shape):
    assert_same_report(oracle_report(write(app, {name: SHAPES[shape](FILES[name])})), ANSWER)


@pytest.mark.parametrize(
    "form",
    [
        "2025-03-{}T16:00:00",
        "2025-03-{} 00:00:00+09:00",
        "2025-03-{}T23:30:00-05:00",
        "2025-03-{}T00:00:00.000Z",
        "2025/03/{}",
        "202503{}",
        "{} Mar 2025",
        '"Mar {}, 2025"',
        "{}/03/2025",
        "{}.3.2025",
        "03/{}/2025",
        "3/{}/2025 4:00 PM",
        "3/{}/25",
        "{}-Mar-25",
    ],
)
def test_any_date_form(app, form):
    closes = {form.format(12): 99, form.format(13): 100, form.format(14): 104}
    assert_same_report(oracle_report(write(app, {VTI: price_file(closes)})), ANSWER)


def cash_file(separator, a, b):
    return {ACCOUNTS: f"account_id{separator}cash\nA{separator}{a}\nB{separator}{b}\n"}


SAME = {
    "exponents": cash_file(",", "5e2", "1.0E+03"),
    "dollars": cash_file(",", "$500", "$ 1000.00"),
    **{f"{sign} before": cash_file(",", f"{sign}500", f'"{sign} 1,000.00"') for sign in "€£¥"},
    **{f"{sign} after": cash_file(";", f"500{sign}", f"1.000,00\xa0{sign}") for sign in "$€£¥"},
    "pounds that cannot have a decimal comma": cash_file(",", "£500", '"£1,000"'),
    "euros settled by the column": cash_file(",", "500.00 €", '"1,000 €"'),
    "dollars on only some values": cash_file(",", "$500", "1000"),
    "a quoted comma that may group thousands": cash_file(",", "500", '"1,000"'),
    "quoted thousands": cash_file(",", "500", '"$1,000.00"'),
    "decimal comma with semicolons": cash_file(";", "500,00", "1000,0"),
    "decimal comma with tabs": cash_file("\t", "500,00", "1.000,00"),
    "a decimal comma settled by the column": cash_file(";", "500,000", "1000,00"),
    "a thousands comma settled by the column": cash_file("\t", "500.00", "1,000"),
    "ticker case in holdings": swap(HOLDINGS, "VTI", "vti"),
    "ticker case in the policy": swap(IPS, "VTI", "Vti"),
    "ticker case in a file name": {VTI: None, "data/prices/vti.CSV": FILES[VTI]},
    "sleeve case": {IPS: FILES[IPS].replace("cash", "Cash").replace(": equity", ": EQUITY")},
    "a policy saved on Windows": {IPS: "\ufeff" + FILES[IPS].replace("\n", "  # note\r\n")},
    "a policy with quotes and exponents": swap(IPS, "0.05", '"5e-2"'),
    "an unheld ticker with no target": swap(IPS, "  BND:", "  GLD: gold\n  SLV:\n  BND:"),
    "Yahoo": {BND: "Date,Open,High,Low,Close,Adj Close,Volume\n2025-03-13,1,1,1,50,48,9\n"},
    "yfinance": {BND: "Date,Adj Close,Close,Stock Splits\n2025-03-13 00:00:00-04:00,48,50,0\n"},
    "Nasdaq": {BND: "Date,Close/Last,Volume\n03/13/2025,$50.00,9\n03/12/2025,$49.00,9\n"},
    "Datetime": {BND: "Datetime,Close\n2025-03-13 00:00:00-04:00,50\n"},
    "timestamp": {BND: "timestamp,close\n2025-03-13,50\n"},
    "a timestamp beside the date": {BND: "timestamp,date,close\n2025-03-14,2025-03-13,50\n"},
    "Stooq": {BND: "<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>\nBND.US,D,20250313,000000,50\n"},
    "a repeated row": {BND: FILES[BND] + "2025-03-13,1,1,1,50.0,1\n"},
    "a close of 0 on another day": swap(BND, ",49,", ",0,"),
}


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("written", "cash"),
    [
        ('"($1,000.00)"', -1000),
        ('"$(1,000.00)"', -1000),
        ('" $ (1,000.00) "', -1000),
        ("(500)", -500),
        ('"(1,000.00 €)"', -1000),
        ("-£500", -500),
        ("-  €", 0),
        ("$-", 0),
        (" $ -   ", 0),
    ],
)
def test_accounting_numbers(app, separator, written, cash):
    sign = "".join(char for char in written if char in solve.SIGNS)
    report = oracle_report(write(app, cash_file(separator, f"{sign}500", written)))
    assert report["account_weights"]["B"]["cash"] == pytest.approx(cash / (8000 + cash))


@pytest.mark.parametrize("form", SAME)
def test_same_result_as_the_clean_file(app, form):
    assert_same_report(oracle_report(write(app, SAME[form])), ANSWER)


REFUSED = [
    ({HOLDINGS: None}, "holdings.csv: no such file"),
    ({IPS: None}, "ips.yaml: no such file"),
    ({ACCOUNTS: ""}, "accounts.csv: missing column 'account_id'"),
    (swap(HOLDINGS, "quantity", "shares"), "holdings.csv: missing column 'quantity'"),
    (swap(BND, "close", "adj close"), "BND.csv: missing column 'close'"),
    ({BND: "Price,Close\nTicker,BND\nDate,\n2025-03-13,50\n"}, "no row names date, close"),
    (swap(BND, "open", "Close"), "BND.csv: column given twice: 'close'"),
    (swap(HOLDINGS, "70", "1,070"), "holdings.csv: a row has more values than the header"),
    (swap(HOLDINGS, "70", "70,9"), "more values than the header: '9'; put quotes"),
    (
        {HOLDINGS: "account_id;ticker;quantity;gain;\nA;VTI;10;7,1;%\n"},
        "header: '%'; put quotes around a value that holds a comma, and name every column",
    ),
    (swap(HOLDINGS, "10", "10,a,b"), "and name every column"),
    (swap(HOLDINGS, "70", "70,,5"), "holdings.csv: a row has more values than the header"),
    (swap(HOLDINGS, "10", "1,000,010"), "holdings.csv: a row has more values than the header"),
    ({HOLDINGS: "Title\n" + FILES[HOLDINGS] + "A,BND,1,2,3\n"}, "in line 5"),
    ({ACCOUNTS: "account_id,cash,\nA,1,500\n"}, "accounts.csv: a row has more values"),
    (swap(HOLDINGS, "BND", '"BND'), "an open quote"),
    ({ACCOUNTS: FILES[ACCOUNTS].encode("utf-16")}, "accounts.csv: not UTF-8"),
    ({ACCOUNTS: FILES[ACCOUNTS].encode("utf-16-le")}, "accounts.csv: not UTF-8"),
    ({IPS: FILES[IPS].encode() + b"# caf\xe9"}, "ips.yaml: not UTF-8"),
    (swap(BND, "2025-03-12", "2025-02-30"), "BND.csv: date cannot be read: '2025-02-30'"),
    (swap(BND, "2025-03-12", "today"), "BND.csv: date cannot be read: 'today'"),
    (swap(BND, "2025-03-12", ""), "BND.csv: date cannot be read: ''"),
    ({BND: price_file({"45729": 50})}, "BND.csv: date cannot be read: '45729'"),
    ({BND: price_file({"250313": 50})}, "BND.csv: date cannot be read: '250313'"),
    ({BND: price_file({"03/12/2025": 50})}, "two ways: '03/12/2025'"),
    ({BND: price_file({"13/03/25": 50})}, "two ways: '13/03/25'"),
    (swap(HOLDINGS, "70", "seventy"), "holdings.csv: quantity cannot be read: 'seventy'"),
    (cash_file(",", '"500,5"', "1000.5"), "accounts.csv: cash cannot be read: '500,5'"),
    (
        cash_file(",", '"12,000"', '"15,00"'),
        "cash cannot be read: '15,00'; write it as in 1234.5000; a comma file has no decimal comma",
    ),
    (cash_file(",", '"1,50,025.00"', "0"), "no decimal comma, and groups digits only in threes"),
    (
        {HOLDINGS: 'account_id,ticker,quantity\nA,VTI,12.345\nA,BND,"0,5"'},
        "quantity cannot be read: '0,5'; write it as in 1234.5000; "
        "a comma file has no decimal comma",
    ),
    (
        cash_file(",", '"500,00 €"', '"1.000,00 €"'),
        "'500,00 €'; write it as in 1234.5000; a comma file has no decimal comma",
    ),
    (cash_file(",", "500 €", "1.000.000 €"), "cash cannot be read: '1.000.000 €'; write it as"),
    (cash_file(",", "0", "1.000 €"), "cash is ambiguous: it can be read two ways: '1.000 €'"),
    (cash_file(",", "5 €", '"100,125 €"'), "two ways: '100,125 €'"),
    *[
        (cash_file(separator, "1000", f"{sign}5000"), f"sign on only some values: '{sign}5000'")
        for sign, separator in zip("€£¥", ";,\t", strict=True)
    ],
    (swap(BND, ",50,", ",£50,"), "BND.csv: close has a currency sign on only some values"),
    (cash_file(",", "5€00", "1000"), "accounts.csv: cash cannot be read: '5€00'"),
    (cash_file(",", "€500€", "1000"), "accounts.csv: cash cannot be read: '€500€'"),
    (cash_file(",", "€", "1000"), "accounts.csv: cash cannot be read: '€'"),
    (cash_file(",", "True", "False"), "accounts.csv: cash cannot be read: 'True'"),
    (cash_file(",", "(-500)", "1000"), "accounts.csv: cash cannot be read: '(-500)'"),
    (cash_file(",", "(500", "1000"), "accounts.csv: cash cannot be read: '(500'"),
    (cash_file(",", "-", "1000"), "accounts.csv: cash cannot be read: '-'"),
    (cash_file(";", "($1,000)", "1000"), "two ways: '($1,000)'"),
    (swap(BND, ",50,", ",#REF!,"), "BND.csv: close cannot be read: '#REF!'"),
    (cash_file(";", "70,125", "1000"), "two ways: '70,125'"),
    (cash_file("\t", "500", "1.000"), "two ways: '1.000'"),
    (cash_file(";", "500,5", "1000.5"), "accounts.csv: cash cannot be read: '500,5'"),
    (swap(HOLDINGS, "70", ""), "holdings.csv: blank quantity in a row: ['A', 'VTI'"),
    (swap(ACCOUNTS, "500", " "), "accounts.csv: blank cash in a row: ['A'"),
    (swap(ACCOUNTS, "B,", ","), "accounts.csv: blank account_id"),
    (swap(HOLDINGS, "70", "-inf"), "holdings.csv: quantity is infinite"),
    (swap(BND, ",50,", ",1e999,"), "BND.csv: close is infinite"),
    (swap(BND, ",50,", ",0,"), "BND.csv: the close on 2025-03-13 is 0"),
    (swap(VTI, ",100,", ",-100,"), "VTI.csv: the close on 2025-03-13 is -100"),
    (swap(BND, "03-12", "03-13"), "BND.csv: two different closes for one date: '2025-03-13'"),
    (swap(IPS, "  BND: bonds\n", ""), "ips.yaml: held ticker has no sleeve: 'BND'"),
    ({BND: None}, "prices: no price file for held ticker 'BND'"),
    (
        swap(HOLDINGS, "BND", "BRK/B")
        | swap(IPS, "BND", "BRK/B")
        | {BND: None, "data/prices/BRK-B.csv": FILES[BND]},
        "'BRK/B'; no file's name can hold a /, so spell it as its file does",
    ),
    (swap(IPS, "BND: bonds", "BND: gilts"), "sleeve has no target: 'gilts'"),
    (swap(HOLDINGS, "A,BND", "C,BND"), "holdings.csv: account is not listed in accounts.csv: 'C'"),
    ({ACCOUNTS: FILES[ACCOUNTS] + "Total,,1500\n"}, "accounts.csv: a Total row"),
    ({ACCOUNTS: FILES[ACCOUNTS] + "GRAND TOTAL:,,1500\n"}, "accounts.csv: a Total row"),
    ({HOLDINGS: FILES[HOLDINGS] + "Total,,80\n"}, "holdings.csv: blank ticker in a row: ['Total'"),
    ({ACCOUNTS: FILES[ACCOUNTS] + "Total (USD),,1500\n"}, "accounts.csv: a Total row"),
    (swap(ACCOUNTS, "B,", "A,"), "accounts.csv: account given twice: 'A'"),
    (swap(IPS, "  BND:", "  vti: bonds\n  BND:"), "key given twice: 'vti'"),
    ({IPS: FILES[IPS] + "absolute_band: 0.1\n"}, "key given twice: 'absolute_band'"),
    (swap(IPS, "0.6", "0.600002"), "ips.yaml: targets sum to 1.000002, not 1"),
    (swap(IPS, "0.6", "60"), "ips.yaml: 'equity' is not a fraction from 0 to 1: '60'"),
    (swap(IPS, "0.05", "5%"), "ips.yaml: 'absolute_band' is not a fraction from 0 to 1: '5%'"),
    (swap(IPS, "0.05", "-0.05"), "'absolute_band' is not a fraction"),
    (swap(IPS, "0.05", ".nan"), "'absolute_band' is not a fraction"),
    (swap(IPS, "relative_band: 0.25\n", ""), "ips.yaml: 'relative_band' is missing"),
    (swap(IPS, "BND: bonds", "BND: [bonds]"), "a ticker needs one sleeve, not several or a list"),
    (swap(IPS, "BND: bonds", "BND: {equity: 0.6, bonds: 0.4}"), "needs one sleeve, not several"),
    (swap(IPS, "  BND: bonds", "  <<: {BND: bonds}"), "ips.yaml: a merge key (<<) is not read"),
    (swap(IPS, "  cash: 0.15", "  <<: {cash: 0.15}"), "ips.yaml: a merge key (<<) is not read"),
    ({IPS: '"\\UFFFFFFFF"'}, "ips.yaml: not valid YAML"),
    ({BND: "timestamp,close\n1741824000,50\n"}, "date cannot be read: '1741824000'"),
    ({ACCOUNTS: "account_id,cash,,,,\nA,1,,,,500\n"}, "accounts.csv: a row has more values"),
    ({HOLDINGS: "account_id,ticker,quantity,side\nC,VTI,1,BUY\n"}, "account is not listed"),
    ({IPS: "- a list"}, "ips.yaml: 'targets' is missing"),
    ({IPS: "targets: {"}, "ips.yaml: not valid YAML"),
    ({IPS: "[a]: 1"}, "ips.yaml: not valid YAML"),
    ({IPS: "[" * 5000}, "ips.yaml: not valid YAML"),
    ({HOLDINGS: "account_id,ticker,quantity\n"}, "holdings.csv: nothing is held"),
    ({BND: price_file({"2024-01-02": 50})}, "data/prices: no common date"),
    ({BND: price_file({})}, "BND.csv: no closes"),
    (swap(ACCOUNTS, "1000", "-8000"), "the total, 0.00, is 0 or less"),
]


@pytest.mark.parametrize(("files", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refused(app, files, cause, refusal):
    assert cause in refusal(write(app, files))


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        (
            "2025-03-28,1,1,1,1,1",
            "warning: data/prices/BND.csv ends first; as_of is 15 days out of date\n",
        ),
        ("2025-03-27,1,1,1,1,1", ""),
        ("2025-06-02,1,1,1,,1", ""),
    ],
)
def test_a_date_over_14_days_before_a_newest_close_is_the_one_warning(app, row, warning):
    run = run_script("solution/solve.sh", write(app, {VTI: f"{FILES[VTI]}{row}\n"}), app)
    assert (run.returncode, run.stderr) == (0, warning)
    assert_same_report(json.loads((app / REPORT).read_text()), ANSWER)


@pytest.mark.parametrize("title", ["", "x" * 200_000 + "\n"], ids=["note", "title"])
def test_a_long_cell_is_read(app, title):
    lots = f"{title}account_id,ticker,quantity,notes\nA,VTI,70,{'x' * 200_000}\nA,BND,10,\n"
    assert_same_report(oracle_report(write(app, {HOLDINGS: lots})), ANSWER)


@pytest.mark.parametrize(
    "row",
    ["A,VTI,7{}0,1", "A,VTI,7,1{}x", "A,VTI,7,1\n\nThis is not;{}advice\nA", "It{}is,,,"],
    ids=["number", "extra column", "footer", "text"],
)
def test_a_long_run_of_spaces_is_refused_quickly(app, refusal, row):
    rows = row.format(" " * 100_000)
    write(app, {HOLDINGS: f"account_id,ticker,quantity,Tag\nA,VTI,1,1 b\n{rows}\n"})
    start = time.process_time()
    assert "holdings.csv" in refusal(app)
    assert time.process_time() - start < 2


def test_a_padded_header_costs_about_what_the_clean_file_does(app):
    def peak_memory(padding):
        rows = "A,VTI,0.014\n" * 5_000 + "A,BND,10\n"
        write(app, {HOLDINGS: f"account_id,ticker,quantity{padding}\n{rows}"})
        tracemalloc.start()
        try:
            assert_same_report(oracle_report(app), ANSWER)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_memory("," * 16_381) < 2 * peak_memory("") + 1e6


def test_two_price_files_for_one_ticker_are_refused(app):
    with pytest.raises(solve.InputError, match="two price files for held ticker 'VTI'"):
        solve.read_closes("VTI", app, [app / VTI, app / VTI.lower()], solve.Currencies(set(), {}))


@pytest.mark.parametrize(("name", "mebibytes"), [(VTI, 256), (IPS, 1)])
def test_a_file_over_its_limit_is_refused(app, name, mebibytes, refusal):
    os.truncate(app / name, (mebibytes << 20) + 1)
    assert f"{name}: over the limit of {mebibytes} MiB" in refusal(app)


def test_targets_may_miss_one_by_a_millionth(app):
    report = oracle_report(write(app, swap(IPS, "0.6", "0.599999")))
    assert sum(report["drift"].values()) == pytest.approx(1e-6)


def test_help_names_the_files(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["solve.py", "--help"])
    with pytest.raises(SystemExit, match="0"):
        solve.main()
    text = capsys.readouterr().out
    assert all(name in text for name in (HOLDINGS, ACCOUNTS, IPS, "data/prices/", REPORT))


def test_a_refusal_through_the_script_is_status_2_and_one_line(app):
    run = run_script("solution/solve.sh", write(app, {ACCOUNTS: None}), app)
    assert (run.returncode, run.stderr) == (2, f"{app / ACCOUNTS}: no such file\n")
