"""Write APP/output/drift.json: a household's weights, drift and band breaches.

The calculation is `net_lots` and `analyze`, at the top. The rest reads and checks the files.
"""

import argparse
import csv
import json
import math
import re
import warnings
from collections.abc import Hashable, Iterable
from decimal import Decimal
from functools import lru_cache
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import yaml

Numbers: TypeAlias = "pd.Series[float]"
Column: TypeAlias = "pd.Series[Any]"
Report = dict[str, Any]

DUST = 1e-12  # floating-point noise: a drift this near a band is on it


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
    holdings, accounts = app / "portfolio/holdings.csv", app / "portfolio/accounts.csv"
    ips, prices = app / "policy/ips.yaml", app / "data/prices"
    policy, currencies = read_policy(ips), set[str]()
    listed = read_portfolio(accounts, ["account_id", "cash"], currencies).set_index("account_id")
    cash = listed["cash"]
    refuse_any(cash.index[cash.index.duplicated()], f"{accounts}: account given twice", "keep one")
    lots = read_portfolio(holdings, ["account_id", "ticker", "quantity"], currencies)
    unlisted = lots["account_id"][~lots["account_id"].isin(cash.index)]
    refuse_any(unlisted, f"{holdings}: account is not listed in accounts.csv", "add it there")
    idle = listed["account_type"][~cash.index.isin(lots["account_id"])].fillna("")
    sums = (name for name, kind in idle.items() if is_a_sum(str(name), kind, cash))
    mend = "delete it, or if it is a real account, give it another name or type"
    refuse_any(sums, f"{accounts}: a Total row would count twice", mend)

    lots = net_lots(lots.assign(ticker=lots["ticker"].str.upper()))
    require(len(lots), f"{holdings}: nothing is held; add a lot that is not sold")
    lots = lots.assign(sleeve=lots["ticker"].map(policy.sleeve_of))
    refuse_any(lots["ticker"][lots["sleeve"].isna()], f"{ips}: held ticker has no sleeve", "map it")
    untargeted = lots["sleeve"][~lots["sleeve"].isin(policy.targets.index)]
    refuse_any(untargeted, f"{ips}: a held ticker's sleeve has no target", "give it one, if only 0")

    files: dict[str, list[Path]] = {ticker: [] for ticker in lots["ticker"].unique()}
    for path in prices.glob("*.[cC][sS][vV]"):
        files.get(path.stem.upper(), []).append(path)
    closes = {ticker: read_closes(ticker, prices, files[ticker], currencies) for ticker in files}
    return lots, cash, pd.concat(closes, axis="columns", sort=False), policy


def solve(app: Path) -> str:
    """Write the report. Return a warning if its date is stale, and otherwise nothing."""
    lots, cash, closes, policy = load(app)
    report = analyze(lots, cash, closes, policy)
    as_of, latest = pd.Timestamp(report["as_of"]), pd.Timestamp.today() + pd.DateOffset(years=10)
    require(as_of <= latest, f"data/prices: as_of is {as_of.date()}, over ten years off; {ISO}")
    (app / "output").mkdir(exist_ok=True)
    # A rename is atomic, so nobody sees half a report.
    with TemporaryDirectory(dir=app / "output") as scratch:
        draft = Path(scratch, "drift.json")
        draft.write_text(json.dumps(report, indent=2, allow_nan=False) + "\n")
        draft.replace(app / "output/drift.json")
    ends: Column = closes.notna().sort_index(ascending=False).idxmax()
    first, days = f"data/prices/{ends.idxmin()}.csv", (ends.max() - as_of).days
    return f"warning: {first} ends first; as_of is {days} days out of date" if days > 14 else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", type=Path, default=Path("/app"), help="default: /app")
    app = parser.parse_args().app
    try:
        status, message = 0, solve(app)
    except (InputError, OSError) as error:
        status, message = 2, str(error)
    if message:  # as one short, printable line, whatever the files hold
        line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(message.split()))
        parser.exit(status, line[: len(str(app)) + 490] + "\n")


# The rest is the reader. It reads a closed list of forms, and refuses any other.

NO_VALUE = ["", "null", "NULL", "NaN", "nan", "N/A", "n/a", "#N/A"]
DATE_NAMES = ["date", "datetime", "timestamp"]
DATE_ORDERS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y"]
DATE_ORDERS += ["%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y"]
GAP = " \xa0\u2000-\u200a\u202f\u205f\u3000'\u2019"  # like a comma, these may group thousands
AMOUNT = rf"[-+\u2212($€£ ]*+(\d*([,.{GAP}]\d\d\d)*([.,]\d+)?(e[-+]?\d+)?[-%)€{GAP}]*|#n/a)"
# A column whose name has one of these words, or its plural, only describes its row.
NOTES = "note|comment|memo|remark|description"
LABELS = f"{NOTES}|name|product|symbol|isin|cusip|id|lot|account|owner|broker|custodian|source"
LABELS += "|exchange|sleeve|sector|asset|security|securities|class|category|categories|region"
LABELS += "|term|period|cost|trade|purchase|open|acquired"
ISO, QUOTE = "write dates as YYYY-MM-DD", "put quotes around a value that holds a comma"


class InputError(Exception):
    """A refusal, which names the file and the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def refuse_any(offenders: Iterable[object], cause: str, mend: str) -> None:
    for offender in offenders:
        raise InputError(f"{cause}: {offender!r:.80}; {mend}")


def has_word(text: str, words: str) -> bool:
    return bool(re.search(rf"(?i)(?<![^\W\d_])({words})(e?s)?(?![^\W\d_])", text))


def read_text(path: Path, mebibytes: int) -> str:
    require(path.is_file(), f"{path}: no such file")
    require(path.stat().st_size <= mebibytes << 20, f"{path}: over the limit of {mebibytes} MiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def find_header(path: Path, text: str, wanted: list[str]) -> tuple[str, list[str], str]:
    """The separator, the column names, and the text below them less separator-only rows."""
    lines, missing = text.split("\n", 100), wanted
    for count, line in enumerate(lines[:100], 1):
        for separator in ",;\t":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = ["_".join(c.lower().split()).strip("<>").removesuffix("/last") for c in cells]
            if "date" in wanted and (found := [name for name in DATE_NAMES if name in names]):
                names = ["date" if name == found[0] else name for name in names]
            missing = min(missing, [name for name in wanted if name not in names], key=len)
            if not missing:
                twice = (name for name in wanted if names.count(name) > 1)
                refuse_any(twice, f"{path}: column given twice", "keep one")
                # Rows are blanked, not cut, so that pandas' errors give the file's line numbers.
                body = "\n".join([""] * count + lines[count:])
                return separator, names, re.sub(r"(?m)\n[,;\t ]+$", "\n", body)
    raise InputError(f"{path}: missing column {missing[0]!r}: no row names {', '.join(wanted)}")


def unpadded(body: str, separator: str) -> str:
    """Rows less their trailing empty values, of which a spreadsheet may write thousands."""
    body = re.sub(f'""(?<=[ {separator}]"")(?= *({separator}|\n|$))', "", body)
    return "\n".join([line.rstrip(separator + " ") for line in body.split("\n")])


def read_table(path: Path, wanted: list[str], currencies: set[str]) -> pd.DataFrame:
    """A CSV's rows, with the last of the wanted columns as numbers, and the others as text."""
    (*keys, number), text = wanted, read_text(path, 256)
    require("\0" not in text, f"{path}: not UTF-8 text, for it holds NUL bytes; save it as UTF-8")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a note may be of any length
    too_long = f"{path}: a row has more values than the header"
    try:
        separator, cells, body = find_header(path, text, wanted)
        header = cells[: max(i for i, name in enumerate(cells) if name) + 1]
        require(len(header) <= 1000, f"{path}: over the limit of 1,000 columns; delete some")
        names = [n if n and n not in header[:i] else f"{n}#{i + 1}" for i, n in enumerate(header)]
        is_padded = cells != header or separator * 2 in body
        # Only a comma file's numbers are sure to have a decimal point, and to be read as meant.
        is_plain = separator == "," and (number == "close" or len(names) == len(wanted))
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(
                BytesIO((unpadded(body, separator) if is_padded else body).encode()),
                sep=separator,
                # One spare column takes a trailing separator, or shows a value with no header.
                names=[*names, "no header"],
                index_col=False,
                dtype=dict.fromkeys(keys if is_plain else names, str),
                na_values={n: NO_VALUE if n == number else [""] for n in (*names, "no header")},
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=False,
            )
        needed = max(i for i, name in enumerate(names) if not has_word(name, LABELS))
        if table[names[needed]].hasnans:
            rows = csv.reader(StringIO(body), delimiter=separator, skipinitialspace=True)
            short = (row for row in rows if len(row) <= needed and any(row))
            refuse_any(short, f"{path}: a row has fewer values than the header", "fill it in")
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise InputError(f"{too_long}, or an open quote ({error}); {QUOTE}") from None
    refuse_any(filter(pd.notna, table["no header"].unique()), too_long, QUOTE)
    if table[number].hasnans:
        table = table.dropna(subset=wanted, how="all")
    if separator == "," and not is_plain:
        after = table.columns[names.index(number) + 1]  # where an unquoted 1,000 spills its 000
        digits = r"\d\d\d" if has_word(after, NOTES) else r"0\d\d"
        joined = table[number].str.strip() + "," + table[after].astype(str).str.strip()
        split = joined[joined.str.fullmatch(rf"[-+$ ]*\d\d?\d?,{digits}(\.\d*)?")]
        refuse_any(split, f"{path}: {number} may run on into column {after!r:.40}", QUOTE)
    if table[number].dtype.kind not in "if":
        table[number] = parse_numbers(f"{path}: {number}", table[number].astype(str), separator)
    for extreme in table[number].min(), table[number].max():
        require(not abs(extreme) > 1e15, f"{path}: {number} is infinite or past 1e15: {extreme}")
    for name in filter(re.compile("^mult$|multiplier|currency|ccy").search, names):
        refuse_other_units(f"{path}: column {name!r:.40}", table[name].astype(str), currencies)
    return table


def refuse_other_units(where: str, column: Column, currencies: set[str]) -> None:
    """Quantities must be shares, and money must be in the one currency that any file names."""
    values = set(column.dropna().str.normalize("NFKC").str.strip("\t .")) - {"-", "--", *NO_VALUE}
    if re.search("^mult$|multiplier", str(column.name)):
        others = (value for value in sorted(values) if not re.fullmatch(r"1([.,]0*)?", value))
        refuse_any(others, f"{where} is not 1", "multiply the quantity by it, and then delete it")
    for word in (value for value in sorted(values) if not re.search(r"\d", value)):
        currencies.add(word.upper())
        require(not re.fullmatch("GBp|(?i:GBX)", word), f"{where} has {word}; convert to pounds")
        require(len(currencies) < 2, f"{where} mixes {sorted(currencies)!r:.80}; convert to one")


def only_reading(where: str, text: Column, readings: list[Column], mend: str) -> Column:
    """The reading that fits a whole column, unless another fits too and differs."""
    best = max(readings, key=lambda reading: reading.count())
    refuse_any(text[best.isna()], f"{where} cannot be read", mend)
    for other in readings:
        if not other.hasnans:
            refuse_any(text[other != best], f"{where} is ambiguous: it can be read two ways", mend)
    return best


def parse_numbers(where: str, text: Column, separator: str) -> Numbers:
    text = text.dropna().str.strip()
    text = text[~text.isin(NO_VALUE)]
    spellings = [text.str.replace(r"^([-+]?)\$ *", r"\1", regex=True)]
    if separator != ",":
        spellings.append(spellings[0].str.translate(str.maketrans(",.", ".,")))
    readings = []
    for spelling in spellings:
        grouped = spelling.str.fullmatch(rf"[-+]?[1-9]\d?\d?((,\d\d\d)+|([{GAP}]\d\d\d)+)(\.\d*)?")
        plain = spelling.mask(grouped, spelling.str.replace(f"[,{GAP}]", "", regex=True))
        readings.append(pd.to_numeric(plain, errors="coerce").astype(float))
    return only_reading(where, text, readings, "write it as in 1234.5000")


@lru_cache(maxsize=4)  # price files mostly share their dates
def iso_dates(days: tuple[str, ...]) -> pd.DatetimeIndex:
    return pd.to_datetime(pd.Index(days), format="%Y-%m-%d", errors="coerce", cache=False)


def parse_dates(where: str, text: Column) -> pd.DatetimeIndex:
    dates = iso_dates(tuple(text.tolist())).rename(text.name)
    # pandas reads "today" under any format, and gives it a time.
    if dates.is_normalized and not dates.hasnans:
        return dates
    text = text.fillna("")
    parts = text.str.upper().str.replace(r"[T\s]\d\d?:\d\d.*", "", regex=True)
    parts = parts.str.replace(r"[-/.,\s]+", " ", regex=True).str.strip()
    parts = parts.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    readings = [pd.to_datetime(parts, format=order, errors="coerce") for order in DATE_ORDERS]
    return pd.DatetimeIndex(only_reading(where, text, readings, ISO))


def read_closes(ticker: str, folder: Path, files: list[Path], currencies: set[str]) -> Numbers:
    require(files, f"{folder}: no price file for held ticker {ticker!r:.80}; add one")
    require(len(files) == 1, f"{folder}: two price files for held ticker {ticker!r}; keep one")
    path = files[0]
    table = read_table(path, ["date", "close"], currencies)
    require(table["close"].count(), f"{path}: no closes, so there is no common date")
    closes = table["close"].set_axis(parse_dates(f"{path}: date", table["date"]))
    if closes.index.is_unique:
        return closes
    days = closes.groupby(level=0)
    clashes = days.first().index[days.nunique() > 1].astype(str)
    refuse_any(clashes, f"{path}: two different closes for one date", "keep one")
    return days.first()


def read_portfolio(path: Path, wanted: list[str], currencies: set[str]) -> pd.DataFrame:
    table = read_table(path, wanted, currencies).astype({wanted[-1]: float})
    table = table.assign(**{key: table[key].str.strip().replace("", None) for key in wanted[:-1]})
    for name in (name for name in wanted if table[name].hasnans):
        rows = table.loc[table[name].isna(), wanted].to_numpy().tolist()
        refuse_any(rows, f"{path}: blank {name} in a row", "fill it in, or delete the row")
    # A negative lot is a sale, whatever stands beside it.
    kept = table[table["quantity"] > 0] if "quantity" in wanted else table
    for name in table.columns.drop([*wanted, "no header"]):
        said = list(kept[name].fillna("").str.normalize("NFKC").str.strip().str.lower().unique())
        sales = [word for word in said if word in ("sell", "sold", "sale") and "quantity" in wanted]
        refuse_any(sales, f"{path}: a lot above 0 has, in {name!r:.40}", "make sales negative")
        cause = f"{path}: column {name!r:.40} may change what a row means: {said[:3]!r:.80}"
        mend = "make sales negative and delete it, or put 'note' in its name if it changes nothing"
        require(is_harmless(name, said), f"{cause}; {mend}")
    return table.reindex(columns=[*wanted, "account_type"], fill_value="")


def is_harmless(name: str, said: list[str]) -> bool:
    """Whether an extra column is a label, says the same of every row, or holds only amounts."""
    signs = set("".join(said)) & set("$€£")
    are_amounts = len(signs) < 2 and all(v in NO_VALUE or re.fullmatch(AMOUNT, v) for v in said)
    return has_word(name, LABELS) or len(said) < 2 or (are_amounts and "date" not in name)


def is_a_sum(account: str, kind: str, cash: Numbers) -> bool:
    """Whether an account with no lots looks like a row that adds up the others."""
    is_named = has_word(f"{account} {kind}", "all|sum|summary|summaries|total|combined")
    is_untyped = not any(map(str.isalnum, kind)) and len(cash) > 2
    adds_up = cash[account] and abs(2 * cash[account] - cash.sum()) <= DUST * cash.abs().sum()
    return has_word(account, "total|subtotal") or bool(adds_up and (is_named or is_untyped))


class PolicyLoader(yaml.BaseLoader):
    """Keeps ON, NULL and 0050 as text, folds the case of keys, and refuses one given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping: dict[Hashable, Any] = {}
        for key_node, value_node in node.value:
            key = self.construct_scalar(key_node).strip().lower()
            if key in mapping:
                raise yaml.YAMLError(f"key given twice: {key_node.value!r:.80}; keep one")
            mapping[key] = self.construct_object(value_node, deep)
        return mapping


def read_policy(path: Path) -> Policy:
    text = read_text(path, 1)
    try:
        policy = yaml.load(text, PolicyLoader)
    except Exception as error:  # PyYAML lets OverflowError, RecursionError and others through
        raise InputError(f"{path}: not valid YAML: {error}") from None

    def part(parent: object, key: str, kind: type) -> Any:
        value = parent.get(key) if isinstance(parent, dict) else None
        shape = "a mapping" if kind is dict else "a single value"
        require(value and isinstance(value, kind), f"{path}: {key!r} is missing or not {shape}")
        return value

    def fraction(parent: object, key: str) -> float:
        text = part(parent, key, str)
        value = float(pd.to_numeric(text, errors="coerce"))
        require(0 <= value <= 1, f"{path}: {key!r:.40} is not a fraction from 0 to 1: {text!r:.80}")
        return value

    written, sleeves = part(policy, "targets", dict), part(policy, "ticker_to_sleeve", dict)
    require("<<" not in written | sleeves, f"{path}: a merge key (<<) is not read; write it out")
    several = (t.upper() for t in sleeves if sleeves[t] and not isinstance(sleeves[t], str))
    refuse_any(several, f"{path}: a ticker needs one sleeve, not several or a list", "keep one")
    targets = {sleeve: fraction(written, sleeve) for sleeve in written}
    targets.setdefault("cash", 0.0)
    total = math.fsum(targets.values())
    require(abs(total - 1) <= 1e-6 + DUST, f"{path}: targets sum to {total:.9g}, not 1")
    sleeve_of = {t.upper(): sleeves[t].strip().lower() for t in sleeves if sleeves[t]}
    bands = fraction(policy, "absolute_band"), fraction(policy, "relative_band")
    return Policy(pd.Series(targets), sleeve_of, *bands)


if __name__ == "__main__":
    main()
