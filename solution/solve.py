"""Write a household's weights, drift and band breaches to APP/output/drift.json.

It reads portfolio/holdings.csv, portfolio/accounts.csv, policy/ips.yaml and data/prices/*.csv.
"""

import argparse
import csv
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from functools import lru_cache
from io import BytesIO, StringIO
from itertools import filterfalse, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import yaml

Numbers: TypeAlias = "pd.Series[float]"
Column: TypeAlias = "pd.Series[Any]"
Report = dict[str, Any]

# In floats 0.65 - 0.6 > 0.05, so the instruction says that a drift this near a band is on it.
# That is far above such noise, and under a cent in any household of less than ten billion.
DUST = 1e-12


class Policy(NamedTuple):
    targets: Numbers
    sleeve_of: dict[str, str]
    absolute_band: float
    relative_band: float


def net_lots(lots: pd.DataFrame) -> pd.DataFrame:
    """One row for each account and ticker, less those whose lots cancel. Decimals sum exactly."""
    lots = lots.assign(net=lots["quantity"].astype(str).map(Decimal), gross=lots["quantity"].abs())
    lots = lots.groupby(["account_id", "ticker"], as_index=False)[["net", "gross"]].sum()
    return lots[lots["net"].abs() > DUST * (1 + lots["gross"])].astype({"net": float})


def analyze(lots: pd.DataFrame, cash: Numbers, closes: pd.DataFrame, policy: Policy) -> Report:
    common = closes.dropna().sort_index()
    require(len(common), "data/prices: no common date has a close for every held ticker")
    as_of, prices = f"{common.index[-1]:%Y-%m-%d}", common.iloc[-1]
    lowest, close = prices.idxmin(), prices.min()
    require(close > 0, f"data/prices/{lowest}.csv: the close on {as_of} is {close}, not above 0")

    lots = lots.assign(value=lots["net"] * lots["ticker"].map(prices))
    values = lots.pivot_table("value", index="account_id", columns="sleeve", aggfunc="sum")
    values = values.reindex(index=cash.index, columns=policy.targets.index).fillna(0.0)
    values["cash"] += cash
    total, noise = values.sum().sum(), DUST * values.abs().sum().sum()
    require(total > noise, f"holdings.csv, accounts.csv: the total, {total:.2f}, is 0 or less")

    weights = values / total
    drift = weights.sum() - policy.targets
    relative = (policy.relative_band * policy.targets).where(policy.targets > 0, math.inf)
    bands: dict[str, Any] = {"absolute": policy.absolute_band, "relative": relative}
    return {
        "as_of": as_of,
        "account_weights": weights.to_dict("index"),
        "household_weights": weights.sum().to_dict(),
        "drift": drift.to_dict(),
        "breaches": [
            {"sleeve": sleeve, "rule": rule, "drift": amount}
            for rule, band in bands.items()
            for sleeve, amount in drift[drift.abs() > band + DUST].items()
        ],
    }


def load(app: Path) -> tuple[pd.DataFrame, Numbers, pd.DataFrame, Policy]:
    holdings = app / "portfolio/holdings.csv"
    accounts = app / "portfolio/accounts.csv"
    ips = app / "policy/ips.yaml"
    seen = Currencies(words=set(), signs={})

    policy = read_policy(ips)
    listed = read_accounts(accounts, seen)
    lots = read_holdings(holdings, seen)
    unlisted = lots["account_id"][~lots["account_id"].isin(listed.index)]
    refuse_any(unlisted, f"{holdings}: account is not listed in accounts.csv", "add it there")
    refuse_summary_rows(accounts, listed, lots)

    lots = net_lots(lots)
    require(len(lots), f"{holdings}: nothing is held; add a lot that is not sold")
    lots = lots.assign(sleeve=lots["ticker"].map(policy.sleeve_of))
    refuse_any(lots["ticker"][lots["sleeve"].isna()], f"{ips}: held ticker has no sleeve", "map it")
    untargeted = lots["sleeve"][~lots["sleeve"].isin(policy.targets.index)]
    refuse_any(untargeted, f"{ips}: a held ticker's sleeve has no target", "give it one, if only 0")

    closes = read_prices(app / "data/prices", lots["ticker"].unique(), seen)
    return lots, listed["cash"], closes, policy


def solve(app: Path) -> str:
    """Write the report. Return a warning if its date is stale, and otherwise nothing."""
    # Where pyarrow is installed, pandas would otherwise store and match text by other rules.
    with pd.option_context("mode.string_storage", "python"):
        lots, cash, closes, policy = load(app)
        report = analyze(lots, cash, closes, policy)
    as_of = pd.Timestamp(report["as_of"])
    latest = pd.Timestamp.today() + pd.DateOffset(years=10)
    require(as_of <= latest, f"data/prices: as_of is {as_of.date()}, over ten years off; {USE_ISO}")
    write_report(app / "output", report)
    ends: Column = closes.notna().sort_index(ascending=False).idxmax()
    days = (ends.max() - as_of).days
    first = f"data/prices/{ends.idxmin()}.csv"
    return f"warning: {first} ends first; as_of is {days} days out of date" if days > 14 else ""


def write_report(folder: Path, report: Report) -> None:
    folder.mkdir(exist_ok=True)
    # A rename is atomic, so nobody sees half a report.
    with TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, "drift.json")
        draft.write_text(json.dumps(report, indent=2, allow_nan=False) + "\n")
        draft.replace(folder / "drift.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", type=Path, default=Path("/app"), help="default: /app")
    app = parser.parse_args().app
    try:
        if warning := solve(app):
            parser.exit(0, one_line(warning, app))
    except (InputError, OSError) as error:
        parser.exit(2, one_line(str(error), app))


def one_line(message: str, app: Path) -> str:
    """A message as one short, printable line, whatever the files hold."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(message.split()))
    return line[: len(str(app)) + MAX_LINE] + "\n"


# The calculation is `net_lots` and `analyze`. The rest is the reader, which refuses what it cannot
# read and a closed list of signs of another meaning. docs/oracle-inputs.md lists both.

MAX_LINE = 490  # characters in a message, besides the folder's path
USE_ISO = "write dates as YYYY-MM-DD"
USE_POINT = "write it as in 1234.5000"
DELETE_OR_FILL = "delete it or fill it in"
USE_QUOTES = "put quotes around a value that holds a comma"


class InputError(Exception):
    """A refusal, which names the file and the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def refuse_any(offenders: Iterable[object], cause: str, mend: str) -> None:
    for offender in offenders:
        raise InputError(f"{cause}: {offender!r:.80}; {mend}")


def read_text(path: Path, mebibytes: int) -> str:
    require(path.is_file(), f"{path}: no such file")
    require(path.stat().st_size <= mebibytes << 20, f"{path}: over the limit of {mebibytes} MiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


# --- Names and values ---

NOTE = "note|comment|memo|remark"
LOT_DETAIL = (  # differs between lots that do add up
    r"id|lot(?! type| level)|taxlot|acq|acquir\w+|acquisition|purchas\w+|bought|source|term|cost"
    "|holding period|basis|covered|reinvest|wash|(buy|open|trade|grant) date|^opened$"
)
NO_VALUE = ["", "null", "NULL", "NaN", "nan", "N/A", "n/a", "#N/A", "#n/a"]
LETTER = r"[^\W\d_]"
CAMEL_CASE = "(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z][a-z])"  # as in isShort and FXRate


def has_word(name: str, words: str) -> bool:
    """Whether one of the words, or its plural, stands whole in the name."""
    spaced = " ".join(re.findall(f"{LETTER}+", re.sub(CAMEL_CASE, " ", name))).lower()
    return bool(re.search(rf"\b({words})(e?s)?\b", spaced))


def is_note(name: str) -> bool:
    return has_word(name, NOTE) or name == "#1"  # pandas writes its index first, with no name


def fold(value: str) -> str:
    """A value as it is compared: case, outer spaces and the form of its accents aside."""
    return unicodedata.normalize("NFKC", value).strip().lower()


def is_blank(value: str) -> bool:
    return fold(value).strip("-\u2013\u2014") in NO_VALUE


def wording(value: str) -> str:
    """A value's words. Beside a digit, a short word belongs to the figure, as in USD 500."""
    tokens = [] if is_blank(value) else re.findall(r"[^\W_]+", fold(value))
    if not all(map(str.isalpha, tokens)):
        tokens = [token for token in tokens if token.isalpha() and len(token) > 3]
    return " ".join(tokens)


def has_letter(value: str) -> bool:
    return bool(re.search(LETTER, value)) and not is_blank(value)


def first_values(column: Column) -> list[str]:
    return list(filterfalse(is_blank, column.dropna().head(100).astype(str)))


# --- Tables ---

DATE_NAMES = ["date", "datetime", "timestamp"]
SPARE = "no header"  # a last column, which takes a trailing separator or shows a value too many
MULTIPLIER = "^mult$|multiplier"
CURRENCY = "currency|ccy"
SIGNS = "$€£¥"
SYMBOL_NAMES = ["symbol", "ticker"]
OTHER_SEPARATOR = r"\t|[,;](?! )|([;|]|\D,) *\W?[\d.]+ *([,;|]|$)"  # as in `A;EQ` or `A; EQ; 5`


class Currencies(NamedTuple):
    """Those that the files read so far have named."""

    words: set[str]
    signs: dict[str, str]  # each with where it stands


class Sheet(NamedTuple):
    """A CSV file, cut below its header. A name that is blank or repeated gains `#` and a number."""

    path: Path
    keys: list[str]  # the columns of text that the oracle needs
    number: str  # and the column of numbers
    separator: str
    names: list[str]
    body: str
    is_padded: bool  # with empty cells, which may go past the last name

    @property
    def wanted(self) -> list[str]:
        return [*self.keys, self.number]

    @property
    def is_prices(self) -> bool:
        return self.number == "close"

    @property
    def has_extras(self) -> bool:
        """Whether it has extra columns to judge. Those of a price file are not judged."""
        return not self.is_prices and len(self.names) > len(self.wanted)


def read_table(path: Path, keys: list[str], number: str, seen: Currencies) -> pd.DataFrame:
    """A CSV's rows, with the `keys` columns as text and the `number` column as numbers."""
    text = read_text(path, 256)
    require("\0" not in text, f"{path}: not UTF-8 text, for it holds NUL bytes; save it as UTF-8")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a note may be of any length
    sheet = without_footer(find_header(path, text, keys, number))
    table = parse_rows(sheet)
    if table[sheet.names[-1]].hasnans or table[number].hasnans:
        refuse_lines_of_text(sheet, table)
        refuse_short_rows(sheet, table)
        table = table.dropna(subset=sheet.wanted, how="all")
    if sheet.separator == "," and sheet.has_extras:
        refuse_split_thousands(sheet, table)
    refuse_other_units(sheet, table, seen.words)
    refuse_two_currency_signs(path, text, seen.signs)
    if table[number].dtype.kind not in "if":
        written = table[number].astype(str)
        table[number] = parse_numbers(f"{path}: {number}", written, sheet.separator)
    for extreme in table[number].min(), table[number].max():
        require(not abs(extreme) > 1e15, f"{path}: {number} is infinite or past 1e15: {extreme}")
    return table


def find_header(path: Path, text: str, keys: list[str], number: str) -> Sheet:
    wanted = [*keys, number]
    lines = text.split("\n", 100)
    missing = wanted
    for count, line in enumerate(lines[:100], 1):
        for separator in ",;\t":
            cells = header_cells(line, separator, wanted)
            missing = min(missing, [name for name in wanted if name not in cells], key=len)
            if not missing:
                names = column_names(path, cells, wanted)
                # Rows are blanked, not cut, so that pandas' errors give the file's line numbers.
                body = "\n".join([""] * count + lines[count:])
                body = re.sub(r"(?m)\n[,;\t ]+$", "\n", body)
                is_padded = len(cells) > len(names) or separator * 2 in body
                return Sheet(path, keys, number, separator, names, body, is_padded)
    raise InputError(f"{path}: missing column {missing[0]!r}: no row names {', '.join(wanted)}")


def header_cells(line: str, separator: str, wanted: list[str]) -> list[str]:
    """A line's cells as names: `Account ID` is `account_id`, but `isShort` keeps its two words."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [re.sub("(?i)/last$", "", "_".join(cell.split()).strip("<>")) for cell in cells]
    known = [*wanted, *DATE_NAMES, *SYMBOL_NAMES]
    cells = [c if re.search(CAMEL_CASE, c) and c.lower() not in known else c.lower() for c in cells]
    if "date" in wanted and (found := [name for name in DATE_NAMES if name in cells]):
        return ["date" if cell == found[0] else cell for cell in cells]
    return cells


def column_names(path: Path, cells: list[str], wanted: list[str]) -> list[str]:
    twice = (name for name in wanted if cells.count(name) > 1)
    refuse_any(twice, f"{path}: column given twice", "keep one")
    width = max(place for place, cell in enumerate(cells, 1) if cell)
    require(width <= 1000, f"{path}: over the limit of 1,000 columns; delete some")
    names: list[str] = []
    for place, cell in enumerate(cells[:width], 1):
        names.append(cell if cell and cell not in names else f"{cell}#{place}")
    return names


def without_footer(sheet: Sheet) -> Sheet:
    """A footer is lines of prose that stand below the last row and a blank one."""
    if not re.search('\n(\n| *"")', sheet.body.strip()):  # no row is blank
        return sheet
    lines = StringIO(sheet.body + "\n\n")  # so the last row is blank, unless a quote is left open
    rows = csv.reader(lines, delimiter=sheet.separator, skipinitialspace=True)
    end = None
    for row in rows:
        is_too_long = len(row) > len(sheet.names) + 1 and not sheet.is_padded  # to be refused
        if is_too_long or any(row[1:]) or (any(row) and not is_prose(row[0].strip())):
            end = None
        elif not any(row):
            end = end or rows.line_num
    return sheet if row else sheet._replace(body="\n".join(sheet.body.split("\n")[:end]))


def is_prose(cell: str) -> bool:
    """Whether a row's only cell is a comment or a sentence, and no row with another separator."""
    is_text = cell.startswith("#") or (len(cell.split()) >= 4 and has_letter(cell))
    return cell.startswith("# ") or (is_text and not re.search(OTHER_SEPARATOR, cell))


def unpadded(body: str, separator: str) -> str:
    """Rows less their trailing empty values, of which a spreadsheet may write thousands."""
    body = re.sub(f'""(?<=[ {separator}]"")(?= *({separator}|\n|$))', "", body)
    return "\n".join([line.rstrip(separator + " ") for line in body.split("\n")])


def parse_rows(sheet: Sheet) -> pd.DataFrame:
    body = unpadded(sheet.body, sheet.separator) if sheet.is_padded else sheet.body
    names = [*sheet.names, SPARE]
    # pandas is fastest on numbers, but only a comma file's are sure to have a decimal point.
    # Extra columns stay text, to be judged as they were written.
    is_plain = sheet.separator == "," and not sheet.has_extras
    as_text = [*sheet.keys, *SYMBOL_NAMES, SPARE] if is_plain else names
    too_long = f"{sheet.path}: a row has more values than the header"
    mend = f"{USE_QUOTES}, and name every column"
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(
                BytesIO(body.encode()),
                sep=sheet.separator,
                names=names,
                index_col=False,
                dtype=dict.fromkeys(as_text, str),
                na_values={name: NO_VALUE if name == sheet.number else [""] for name in names},
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=not is_plain,  # text is faster in chunks, where numbers could mix types
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise InputError(f"{too_long}, or an open quote ({error}); {mend}") from None
    refuse_any(filter(pd.notna, table[SPARE].unique()), too_long, mend)
    return table


def refuse_lines_of_text(sheet: Sheet, table: pd.DataFrame) -> None:
    """Such a line may be a heading over closed positions, or a lot that was typed with spaces."""
    alone = table[table.count(axis="columns") == 1].to_numpy().ravel()
    lines = pd.Series([cell for cell in alone if isinstance(cell, str) and has_letter(cell)])
    if sheet.is_prices and len(lines):  # a date alone is a day with no close
        lines = lines[pd.concat(date_readings(lines), axis="columns").count(axis="columns") == 0]
    refuse_any(lines, f"{sheet.path}: a line of text is neither a row nor a footer", DELETE_OR_FILL)


def refuse_short_rows(sheet: Sheet, table: pd.DataFrame) -> None:
    """A row that lacks a middle cell has the rest in the wrong columns: its volume as its close."""
    whole = table.dropna(subset=sheet.names[-1])
    if len(whole) == len(table):
        return

    def may_be_left_off(name: str) -> bool:
        values, in_place = first_values(table[name]), first_values(whole[name])
        are_words = any(map(wording, in_place or values)) and all(map(has_letter, values))
        is_detail = name == "account_type" or (not sheet.is_prices and has_word(name, LOT_DETAIL))
        return name not in sheet.wanted and (is_note(name) or is_detail or are_words)

    needed = [place for place, name in enumerate(sheet.names) if not may_be_left_off(name)]
    figures = [place for place in needed if sheet.names[place] not in sheet.wanted]
    lettered = [p for p in figures if any(map(has_letter, first_values(whole.iloc[:, p])))]

    def lacks_a_cell(row: list[str]) -> bool:
        if len(row) <= needed[-1]:
            return True
        # A word among figures, or a letter among digits, has moved there from a later column.
        return any(wording(row[p]) if p in lettered else has_letter(row[p]) for p in figures)

    rows = csv.reader(StringIO(sheet.body), delimiter=sheet.separator, skipinitialspace=True)
    short = (row for row in rows if len(row) < len(sheet.names) and any(row) and lacks_a_cell(row))
    refuse_any(short, f"{sheet.path}: a row has fewer values than the header", DELETE_OR_FILL)


def refuse_split_thousands(sheet: Sheet, table: pd.DataFrame) -> None:
    """An unquoted 1,000 reads as 1, with 000 in the next column."""
    name = table.columns[sheet.names.index(sheet.number) + 1]
    after = table[name]
    is_group = after.str.fullmatch(rf"\d\d\d(\.\d*)?[\s{SIGNS}]*")
    joined = table[sheet.number][is_group].str.strip() + "," + after[is_group].str.strip()
    # Three digits are out of place among text. Elsewhere 529 may be a price or an account's type.
    others = pd.Series(first_values(after[~is_group]), dtype=str)
    numbers = pd.to_numeric(others, errors="coerce").abs()
    has_amount = any((numbers > 1) & ~numbers.between(1900, 2099))  # a flag or a year is none
    is_lettered = any(map(has_letter, others)) and not has_amount
    is_text = has_word(name, f"{NOTE}|description") or is_lettered
    first_digit = r"\d" if is_text and name not in (*sheet.keys, "account_type") else "0"
    split = joined[joined.str.match(rf"[-+{SIGNS}\s]*\d\d?\d?,{first_digit}")]
    cause = f"{sheet.path}: {sheet.number} may run on into column {name!r:.40}"
    refuse_any(split, cause, USE_QUOTES)


def refuse_two_currency_signs(path: Path, text: str, seen: dict[str, str]) -> None:
    lines = {sign: text.count("\n", 0, text.index(sign)) + 1 for sign in SIGNS if sign in text}
    places = seen | {sign: f"on line {line}" for sign, line in lines.items()}
    found = " and ".join(map(" ".join, places.items()))
    require(len(places) < 2, f"{path}: mixes {found}; convert to one currency, and keep one sign")
    seen.update(dict.fromkeys(lines, f"in {path.name}"))


def refuse_other_units(sheet: Sheet, table: pd.DataFrame, seen: set[str]) -> None:
    """Quantities must be shares, and money must be in the one currency that any file names."""
    for name in filter(re.compile(f"(?i){MULTIPLIER}|{CURRENCY}").search, sheet.names):
        where = f"{sheet.path}: column {name!r:.40}"
        written = table[name].dropna().drop_duplicates().astype(str)
        for value in filterfalse(is_blank, written.str.normalize("NFKC").str.strip("\t .")):
            if re.search(MULTIPLIER, name.lower()):
                message = f"{where} is not 1: {value!r:.80}; multiply the quantity by it"
                require(re.fullmatch(r"1([.,]0*)?", value), f"{message}, and then delete it")
            elif not re.search(r"\d", value):
                is_pence = value == "GBp" or value.upper() == "GBX"
                require(not is_pence, f"{where} has {value}; convert to pounds")
                seen.add(value.upper())
                require(len(seen) < 2, f"{where} mixes {sorted(seen)!r:.80}; convert to one")


# --- Numbers and dates ---

GAP = " \xa0\u2000-\u200a\u202f\u205f\u3000'\u2019"  # like a comma, these may group thousands
GROUPED = rf"[-+]?[1-9]\d?\d?((,\d\d\d)+|([{GAP}]\d\d\d)+)(\.\d*)?"
# The look-behind tries a run of spaces once, and not from each of its spaces.
SIGN_AT_AN_END = rf"^([-+(]?)[{SIGNS}]\s*|(?<!\s)\s*[{SIGNS}](\)?)$"
DATE_ORDERS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y"]
DATE_ORDERS += ["%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y"]


def only_reading(where: str, text: Column, readings: list[Column], mend: str) -> Column:
    """The reading that fits a whole column, unless another fits too and differs."""
    best = max(readings, key=lambda reading: reading.count())
    refuse_any(text[best.isna()], f"{where} cannot be read", mend)
    for other in readings:
        if not other.hasnans:
            refuse_any(text[other != best], f"{where} is ambiguous: it can be read two ways", mend)
    return best


def parse_numbers(where: str, text: Column, separator: str) -> Numbers:
    if separator == ",":
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
        if numbers.count() == text.count():
            return numbers
    text = text.dropna().str.strip()
    text = text[~text.isin(NO_VALUE)]
    bare = text.str.replace(SIGN_AT_AN_END, r"\1\2", n=1, regex=True)
    bare = bare.mask((bare == "-") & (text != "-"), "0")  # an accountant's zero
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # and minus
    readings = [with_decimal_point(bare)]
    if separator == ",":
        unread = text[readings[0].isna()]
        mend = f"{USE_POINT}; a comma file has no decimal comma, and groups digits only in threes"
        refuse_any(unread[unread.str.contains(",")], f"{where} cannot be read", mend)
        refuse_any(unread, f"{where} cannot be read", USE_POINT)
    if separator != "," or text.str.contains("€").any():  # 1.000 € may be a thousand in any file
        readings.append(with_decimal_point(bare.str.translate(str.maketrans(",.", ".,"))))
    numbers = only_reading(where, text, readings, USE_POINT)
    refuse_stray_signs(where, text[numbers != 0])
    return numbers


def refuse_stray_signs(where: str, text: Column) -> None:
    """Beside bare numbers, £5000 may be foreign money. Statements put $ on only some rows."""
    signed = text[text.str.contains("[€£¥]")]
    if len(signed) < len(text):
        mend = "convert to one currency, and put its sign on all or none"
        refuse_any(signed, f"{where} has a currency sign on only some values", mend)


def with_decimal_point(text: Column) -> Numbers:
    plain = text.mask(text.str.fullmatch(GROUPED), text.str.replace(f"[,{GAP}]", "", regex=True))
    return pd.to_numeric(plain, errors="coerce").astype(float)


@lru_cache(maxsize=4)  # price files mostly share their dates
def iso_dates(days: tuple[str, ...]) -> pd.DatetimeIndex:
    return pd.to_datetime(pd.Index(days), format="%Y-%m-%d", errors="coerce", cache=False)


def parse_dates(where: str, text: Column) -> pd.DatetimeIndex:
    dates = iso_dates(tuple(text.tolist())).rename(text.name)
    # pandas reads "today" under any format, and gives it a time.
    if dates.is_normalized and not dates.hasnans:
        return dates
    text = text.fillna("")
    return pd.DatetimeIndex(only_reading(where, text, date_readings(text), USE_ISO))


def date_readings(text: Column) -> list[Column]:
    parts = text.str.upper().str.replace(r"[T\s]\d\d?:\d\d.*", "", regex=True)
    parts = parts.str.replace(r"[-/.,\s]+", " ", regex=True).str.strip()
    parts = parts.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    return [pd.to_datetime(parts, format=order, errors="coerce") for order in DATE_ORDERS]


# --- Prices ---


def read_prices(folder: Path, tickers: Iterable[str], seen: Currencies) -> pd.DataFrame:
    """A column of closes for each ticker, by date. No other ticker's file is opened."""
    files: dict[str, list[Path]] = {ticker: [] for ticker in tickers}
    for path in folder.glob("*.[cC][sS][vV]"):
        files.get(path.stem.upper(), []).append(path)
    closes = {ticker: read_closes(ticker, folder, files[ticker], seen) for ticker in files}
    return pd.concat(closes, axis="columns", sort=False)


def read_closes(ticker: str, folder: Path, files: list[Path], seen: Currencies) -> Numbers:
    respell = "no file's name can hold a /, so spell it as its file does, in holdings and policy"
    mend = respell if "/" in ticker else "add one"
    require(files, f"{folder}: no price file for held ticker {ticker!r:.80}; {mend}")
    require(len(files) == 1, f"{folder}: two price files for held ticker {ticker!r}; keep one")
    path = files[0]
    table = read_table(path, ["date"], "close", seen)
    require(table["close"].count(), f"{path}: no closes, so there is no common date")
    symbols = {value for name in SYMBOL_NAMES if name in table for value in table[name].dropna()}
    others = (s for s in symbols if is_other_symbol(s.upper(), ticker) and not is_blank(s))
    mend = "use the ticker's own closes, or if these are its own, spell the symbol as the ticker"
    refuse_any(sorted(others), f"{path}: names another symbol", mend)
    closes = table["close"].set_axis(parse_dates(f"{path}: date", table["date"]))
    if closes.index.is_unique:
        return closes
    days = closes.groupby(level=0)
    clashes = days.first().index[days.nunique() > 1].astype(str)
    refuse_any(clashes, f"{path}: two different closes for one date", "keep one")
    return days.first()


def is_other_symbol(symbol: str, ticker: str) -> bool:
    """VTI.US and NYSE:VTI are VTI, and VWRL.UK is VWRL.L. VTIP is not VTI, nor BRK.A BRK.B."""
    split = re.compile(r"[-./:\s]+").split
    root, suffix, *_ = *split(ticker), ""
    parts = split(symbol)
    suffixes = (after for part, after in pairwise(parts) if part == root)
    return root not in parts or any(s != suffix and len(s) == len(suffix) for s in suffixes)


# --- Holdings and accounts ---

ROW_ID = "^id$|(lot|taxlot|trade|transaction|order|position|holding|row|record)s? ?(id|number|no)"
SUMMARY = "all|all[ _]accounts|sum|summary|summaries|combined"
DEBTS = {"liability", "loan", "mortgage", "credit", "credit card"}
CENT = 0.01


def read_accounts(path: Path, seen: Currencies) -> pd.DataFrame:
    table = read_portfolio(path, ["account_id"], "cash", seen)
    accounts = table["account_id"]
    refuse_any(accounts[accounts.duplicated()], f"{path}: account given twice", "keep one")
    refuse_doubtful_columns(path, table, ["account_id"], "cash")
    table = table.set_index("account_id").reindex(columns=["cash", "account_type"], fill_value="")
    kinds = table["account_type"][table["cash"] > 0].dropna()
    debts = ([name, kind] for name, kind in kinds.items() if wording(kind) in DEBTS)
    refuse_any(debts, f"{path}: a debt's cash is above 0", "make it negative, or change the type")
    return table


def read_holdings(path: Path, seen: Currencies) -> pd.DataFrame:
    keys = ["account_id", "ticker"]
    table = read_portfolio(path, keys, "quantity", seen)
    table["ticker"] = table["ticker"].str.upper()
    refuse_repeated_lots(path, table)
    refuse_doubtful_columns(path, table, keys, "quantity")
    return table[[*keys, "quantity"]]


def read_portfolio(path: Path, keys: list[str], number: str, seen: Currencies) -> pd.DataFrame:
    """A table in which no key and no number is blank."""
    table = read_table(path, keys, number, seen).drop(columns=SPARE).astype({number: float})
    table = table.assign(**{key: table[key].str.strip().replace("", None) for key in keys})
    wanted = [*keys, number]
    for name in wanted:
        rows = table.loc[table[name].isna(), wanted].to_numpy().tolist()
        refuse_any(rows, f"{path}: blank {name} in a row", DELETE_OR_FILL)
    return table


def refuse_repeated_lots(path: Path, lots: pd.DataFrame) -> None:
    """Equal lots are common, but equal lots with one id come from two exports that overlap."""
    ids = [name for name in lots.columns if has_word(name, ROW_ID)]
    if not ids:
        return
    wanted = ["account_id", "ticker", "quantity"]
    alike = lots[lots.duplicated(wanted, keep=False)].fillna("")
    extras = alike.drop(columns=wanted).map(fold)
    repeated = alike[alike[wanted].join(extras).duplicated()]
    for name in ids:
        rows = repeated.loc[~repeated[name].map(is_blank).astype(bool), [*wanted, name]].head(1)
        cause = f"{path}: a row is repeated, with its {name!r:.40}"
        refuse_any(rows.to_numpy().tolist(), cause, "keep one, or give each lot an id of its own")


def refuse_summary_rows(path: Path, accounts: pd.DataFrame, lots: pd.DataFrame) -> None:
    """An account with no lots may be a row that adds up the others."""
    cash = accounts["cash"]
    rounding = CENT * len(cash) + DUST * cash.abs().sum()
    adds_up = (cash != 0) & ((2 * cash - cash.sum()).abs() <= rounding)
    others_with_cash = (cash != 0).sum() - 1

    def is_summary(name: str, kind: str) -> bool:
        if has_word(name, "total|subtotal") or re.fullmatch(rf"(?i)\W*({SUMMARY})\W*", name):
            return True
        is_untyped = not any(map(str.isalnum, kind))
        is_named = has_word(f"{name} {kind}", f"{SUMMARY}|total")
        return bool(adds_up[name] and (is_named or (is_untyped and others_with_cash >= 2)))

    idle = accounts["account_type"][~accounts.index.isin(lots["account_id"])].fillna("")
    sums = (name for name, kind in idle.items() if is_summary(str(name), kind))
    mend = "delete it, or if it is a real account, give it another name or type"
    refuse_any(sums, f"{path}: a Total row would count twice", mend)


# --- Extra columns: do a position's rows simply add up? ---

MARKS = {"sell", "sold", "sale", "closed", "liability", "total", "subtotal"}
INCLUDE = r"(in|ex)clu(d|s)\w+"
QUALIFIER = (  # may say that a whole position counts for less, more or nothing
    "side|direction|sign|(?<!tax )status|sell|sold|(?<!wash )sale|closed|quantity|quantities|qty"
    f"|shares|size|fx|vested|unvested|position type|^(is )?{INCLUDE}"
    "|^(short|is short|long short|unit|currency|ccy)$"
)
CODES = "usd|eur|gbp|jpy|cad|aud|chf|cny|inr"
CURRENCY_CODE = rf"^({CODES})\W*(?:\d|$)"
SWITCHES = {"short", "sell short", "sell to open", "s", "cr", *DEBTS}
SWITCHES |= {"yes", "y", "true", "x", "no", "n", "false", "inactive", "cancelled"}
TIME = r"^date\w*|^as ?of|\w*(?<!\bto |man)date$|time(stamp)?|snapshot|period|year|quarter|month"
DIGITS = rf"\d+([,.{GAP}]\d+)*(e[-+]\d+)?"
AROUND = rf"([-+\u2212()%\ {SIGNS}\u20a0-\u20bf円元]|{CODES})*"  # signs, percent and currencies
UNIT = rf"{LETTER}{{1,3}}[.$]?"  # a currency only beside cents, as LOT 12 is a code
AMOUNT = rf"""(?x)
    {AROUND} {DIGITS} {AROUND}                # (3.1%), USD 400, -1 000,50 €
    | {UNIT} \ -? {DIGITS} (?<=[.,]\d\d)      # R$ 12,50
    | -? {DIGITS} (?<=[.,]\d\d) \ {UNIT}      # 12,50 kr.
"""
DATE_OR_CODE = r"""(?x)
    (19|20)\d\d ([01]\d ([0-3]\d)?)? (\.0)?   # 2025, 202503, 20250313
    | ([0-3]\d [0-3]\d | \d\d\.) (19|20)\d\d  # 13032025, 12.2025
    | \d+ [.\ ] \d\d? [.\ ] \d+ \.?           # 13.03.2025
    | 0\d.*                                   # 0042
"""


def refuse_doubtful_columns(path: Path, table: pd.DataFrame, keys: list[str], number: str) -> None:
    """Name the extra columns that cast doubt. A position is the rows that share their keys."""
    extras = table.columns.difference([*keys, number, "account_type"], sort=False)
    if extras.empty or not (table[number] > 0).any():
        return
    rows = table[table[number] > 0]  # a signed sale or debt is right, whatever stands beside it
    positions = rows.groupby(keys, sort=False).ngroup()
    sizes = rows[number].groupby(positions)
    excess = (2 * rows[number] - sizes.transform("sum")).abs()
    is_sum = (sizes.transform("size") > 2) & (excess <= DUST * rows[number])
    doubts = {}
    for name in extras:
        found = doubtful_rows(rows[name].fillna(""), positions, is_sum)
        if found := found or zero_at_another_time(table, keys, number, name):
            doubts[name] = table[name][found].fillna("").map(fold).unique()[:2].tolist()
    require(not doubts, f"{path}: {describe_doubts(doubts)}")


def doubtful_rows(column: Column, positions: Column, is_sum: Column) -> list[int]:
    """The rows that show a column's doubt, if any, by the table in docs/oracle-inputs.md.

    `is_sum` marks each lot that is the sum of its position's two or more others.
    """
    name, shapes = str(column.name), with_digits_as_0(column)
    words = each(shapes, wording)
    if len(marked := column.index[words.isin(MARKS)]):
        return [marked[0], *column.index[positions == positions[marked[0]]]]
    if is_note(name):
        return []
    if has_word(name, QUALIFIER):
        return unequal(each(column, fold))
    is_detail = has_word(name, LOT_DETAIL)
    if is_detail or has_word(name, "^open$"):  # Open may be a price, so look for a total too
        is_lacking = each(shapes, is_blank) | words.isin(["various", "multiple"])
        totals, details = column.index[is_lacking & is_sum], column.index[~is_lacking]
        if len(totals) and len(details):
            return [totals[0], details[0]]
    if is_detail:
        return []
    distinct = column.drop_duplicates().head(100).map(fold)
    if two_codes := unequal(distinct.str.extract(CURRENCY_CODE)[0].dropna()):
        return two_codes
    if switched := unequal(words.where(words.isin(SWITCHES), "")):
        return switched
    if flagged := unequal_flags(distinct):
        return flagged
    is_time = has_word(name, TIME)
    if is_time and name != "date" and (partly_blank := unequal(each(shapes, is_blank))):
        return partly_blank
    if is_time or not any(map(is_amount, distinct)):
        return unequal(each(column, fold), within=positions)
    return unequal(words, within=positions)


def zero_at_another_time(table: pd.DataFrame, keys: list[str], number: str, name: str) -> list[int]:
    """Two rows of a position whose times differ, as where a later snapshot shows it sold out."""
    is_time = has_word(name, TIME) and not has_word(name, f"{NOTE}|{QUALIFIER}|{LOT_DETAIL}")
    if not is_time or table[number].all():
        return []
    rows = table[(table[number] >= 0) & ~each(table[name].fillna(""), is_blank)]
    rows = rows[rows.groupby(keys)[number].transform("max") > 0]
    return unequal(each(rows[name], fold), within=rows.groupby(keys).ngroup())


def unequal_flags(values: Column) -> list[int]:
    """Two rows that differ, in a column of nothing but flags. A lone minus counts as a blank."""
    flags = values.str.removesuffix(".0").replace("+1", "1").mask(values.map(is_blank), "")
    are_flags = set(flags) <= {"", "0", "1", "-1", "+"} and not set(flags) <= {"", "0"}
    return unequal(flags) if are_flags else []


def is_amount(value: str) -> bool:
    return bool(re.fullmatch(AMOUNT, value) and not re.fullmatch(DATE_OR_CODE, value))


def with_digits_as_0(column: Column) -> Column:
    """This keeps each wording, and leaves few distinct values among a million amounts or ids."""
    joined = "\0".join(column.tolist()).translate(str.maketrans("123456789", "000000000"))
    return pd.Series(joined.split("\0"), column.index)


def each(column: Column, function: Callable[[str], Any]) -> Column:
    """Each distinct value is worked on once, which keeps a million lots fast."""
    return column.map({value: function(value) for value in column.unique().tolist()})


def unequal(values: Column, within: "Column | int" = 0) -> list[int]:
    """Two rows whose values differ, if any do: within one position, or else in the whole column."""
    groups = pd.DataFrame({"group": within, "value": values}).drop_duplicates()["group"]
    mixed = groups[groups.duplicated(keep=False)]
    return mixed.sort_values(kind="stable").index[:2].tolist()


def describe_doubts(doubts: dict[str, list[str]]) -> str:
    mend = "keep only what is held now, with sales and debts negative, "
    mend += "or put 'note' in the name of each column that changes nothing"
    if marks := MARKS.intersection(wording(values[0]) for values in doubts.values()):
        mend += f"; even a note may not be just {min(marks)!r}"
    room = MAX_LINE - 70 - len(mend)  # the file's name and the opening words take the 70
    listed = ", ".join(f"{name[:40]!r} {[v[:30] for v in doubts[name]]}" for name in doubts)
    return f"rows may not add up, going by {listed[:room]}{'...' * (len(listed) > room)}; {mend}"


# --- The policy ---

APPLIED = "targets", "ticker_to_sleeve", "absolute_band", "relative_band"
RULE = f"band|target|as of|min|max|minimum|maximum|limit|{INCLUDE}"


class PolicyLoader(yaml.BaseLoader):
    """Keeps ON, NULL and 0050 as text, and refuses a key that is given twice, case aside."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        entries = {}
        for key_node, value_node in node.value:
            key = self.construct_scalar(key_node).strip()
            if key.lower() in entries:
                raise yaml.YAMLError(f"key given twice: {key_node.value!r:.80}; keep one")
            entries[key.lower()] = key, self.construct_object(value_node, deep)
        return dict(entries.values())


def read_policy(path: Path) -> Policy:
    text = read_text(path, 1)
    try:
        document = yaml.load(text, PolicyLoader)
    except Exception as error:  # PyYAML lets OverflowError, RecursionError and others through
        raise InputError(f"{path}: not valid YAML: {error}") from None
    policy = {key.lower(): document[key] for key in document} if isinstance(document, dict) else {}

    def part(parent: dict[str, Any], key: str, kind: type) -> Any:
        value = parent.get(key)
        shape = "a mapping" if kind is dict else "a single value"
        require(value and isinstance(value, kind), f"{path}: {key!r} is missing or not {shape}")
        return value

    def fraction(parent: dict[str, Any], key: str) -> float:
        text = part(parent, key, str)
        value = float(pd.to_numeric(text, errors="coerce"))
        require(0 <= value <= 1, f"{path}: {key!r:.40} is not a fraction from 0 to 1: {text!r:.80}")
        return value

    written = part(policy, "targets", dict)
    mapped = part(policy, "ticker_to_sleeve", dict)
    require("<<" not in written | mapped, f"{path}: a merge key (<<) is not read; write it out")
    sleeves = {ticker.upper(): sleeve for ticker, sleeve in mapped.items() if sleeve}
    several = (ticker for ticker, sleeve in sleeves.items() if not isinstance(sleeve, str))
    refuse_any(several, f"{path}: a ticker needs one sleeve, not several or a list", "keep one")
    sleeve_of = {ticker: sleeve.strip().lower() for ticker, sleeve in sleeves.items()}

    targets = {sleeve.lower(): fraction(written, sleeve) for sleeve in written}
    targets.setdefault("cash", 0.0)
    total = math.fsum(targets.values())
    require(abs(total - 1) <= 1e-6 + DUST, f"{path}: targets sum to {total:.9g}, not 1")
    absolute_band = fraction(policy, "absolute_band")
    relative_band = fraction(policy, "relative_band")

    rules = (key for key, value in document.items() if is_rule(key, value, targets))
    mend = "delete it, or put 'note' in its name if it changes nothing"
    refuse_any(rules, f"{path}: a key may be a rule, and would not be applied", mend)
    return Policy(pd.Series(targets), sleeve_of, absolute_band, relative_band)


def is_rule(key: str, value: str | list[Any] | dict[str, Any], targets: dict[str, float]) -> bool:
    """Whether a policy's further key may be meant to change the report."""
    if key.lower() in APPLIED or has_word(key, NOTE):
        return False
    if has_word(key, RULE):
        return True
    if isinstance(value, str):
        return False
    items = [*value, *value.values()] if isinstance(value, dict) else value
    # One level is enough, and through aliases a small file can nest past counting.
    return not all(isinstance(i, str) and wording(i) and fold(i) not in targets for i in items)


if __name__ == "__main__":
    main()
