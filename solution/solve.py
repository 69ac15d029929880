"""Write APP/output/drift.json: a household's weights, drift and band breaches.

The calculation is `net_lots` and `analyze`, at the top. The rest reads and checks the files.
"""

import argparse
import csv
import json
import math
import re
import sys
import warnings
from collections.abc import Hashable, Iterable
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
    """One row for each account and ticker, less those whose lots cancel."""
    lots = lots.assign(gross=lots["quantity"].abs())
    lots = lots.groupby(["account_id", "ticker"], as_index=False)[["quantity", "gross"]].sum()
    return lots[lots["quantity"].abs() > DUST * (1 + lots["gross"])]


def analyze(lots: pd.DataFrame, cash: Numbers, closes: pd.DataFrame, policy: Policy) -> Report:
    common = closes.dropna().sort_index()
    require(len(common), "data/prices: no common date has a close for every held ticker")
    as_of, prices = f"{common.index[-1]:%Y-%m-%d}", common.iloc[-1]
    lowest, close = prices.idxmin(), prices.min()
    require(close > 0, f"data/prices/{lowest}.csv: the close on {as_of} is {close}, not above 0")

    lots = lots.assign(value=lots["quantity"] * lots["ticker"].map(prices))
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
    policy = read_policy(ips)
    listed = read_portfolio(accounts, ["account_id"], "cash").set_index("account_id")
    cash = listed["cash"]
    refuse_any(cash.index[cash.index.duplicated()], f"{accounts}: account given twice")
    lots = read_portfolio(holdings, ["account_id", "ticker"], "quantity")
    unlisted = lots["account_id"][~lots["account_id"].isin(cash.index)]
    refuse_any(unlisted, f"{holdings}: account is not listed in accounts.csv")
    idle = cash.index[~cash.index.isin(lots["account_id"])]
    totals = idle[idle.str.contains(r"(?i)\b(?:sub)?totals?\b")]
    refuse_any(totals, f"{accounts}: a Total row would count twice; remove or rename it")
    is_sum = (2 * cash - cash.sum()).abs() <= DUST * cash.abs().sum()
    for name in idle[(is_sum & listed["account_type"].isna())[idle] & (len(cash) > 2)]:
        warn(f"{accounts}: {name!r:.80} has the cash of all the others; is it a summary row?")

    lots = net_lots(lots.assign(ticker=lots["ticker"].str.upper()))
    require(len(lots), f"{holdings}: nothing is held")
    lots = lots.assign(sleeve=lots["ticker"].map(policy.sleeve_of))
    refuse_any(lots["ticker"][lots["sleeve"].isna()], f"{ips}: held ticker has no sleeve")
    untargeted = lots["sleeve"][~lots["sleeve"].isin(policy.targets.index)]
    refuse_any(untargeted, f"{ips}: a held ticker's sleeve has no target")

    files: dict[str, list[Path]] = {ticker: [] for ticker in lots["ticker"].unique()}
    for path in prices.glob("*.[cC][sS][vV]"):
        files.get(path.stem.upper(), []).append(path)
    closes = {ticker: read_closes(ticker, prices, files[ticker]) for ticker in files}
    return lots, cash, pd.concat(closes, axis="columns", sort=False), policy


def solve(app: Path) -> None:
    lots, cash, closes, policy = load(app)
    report = analyze(lots, cash, closes, policy)
    ends: Column = closes.notna().sort_index(ascending=False).idxmax()
    if (days := (ends.max() - pd.Timestamp(report["as_of"])).days) > 14:
        warn(f"data/prices/{ends.idxmin()}.csv ends first; as_of is {days} days out of date")
    if pd.Timestamp(report["as_of"]) > pd.Timestamp.today() + pd.DateOffset(years=1):
        warn(f"data/prices: as_of is {report['as_of']}, over a year from now; is its year misread?")
    (app / "output").mkdir(exist_ok=True)
    # A rename is atomic, so nobody sees half a report.
    with TemporaryDirectory(dir=app / "output") as scratch:
        draft = Path(scratch, "drift.json")
        draft.write_text(json.dumps(report, indent=2, allow_nan=False) + "\n")
        draft.replace(app / "output/drift.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", type=Path, default=Path("/app"), help="default: /app")
    try:
        # Warnings wait for the report, so that a refusal stays one line.
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as doubts:
            solve(parser.parse_args().app)
    except (InputError, OSError) as error:
        parser.exit(2, " ".join(str(error).split()) + "\n")
    for doubt in doubts:
        print("warning:", *str(doubt.message).split(), file=sys.stderr)


# The rest is the reader. It reads a closed list of forms, refuses others, and warns of doubts.

NO_VALUE = ["", "null", "NULL", "NaN", "nan", "N/A", "n/a", "#N/A"]
DATE_NAMES = ["date", "datetime", "timestamp"]
DATE_ORDERS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y"]
DATE_ORDERS += ["%y %m %d", "%d %m %y", "%m %d %y", "%d %b %y"]


class InputError(Exception):
    """A refusal, which names the file and the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def refuse_any(offenders: Iterable[object], message: str) -> None:
    for offender in offenders:
        raise InputError(f"{message}: {offender!r:.80}")


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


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
                refuse_any((n for n in wanted if names.count(n) > 1), f"{path}: column given twice")
                # Rows are blanked, not cut, so that pandas' errors give the file's line numbers.
                body = "\n".join([""] * count + lines[count:])
                return separator, names, re.sub(r"(?m)\n[,;\t ]+$", "\n", body)
    raise InputError(f"{path}: missing column {missing[0]!r}: no row names {', '.join(wanted)}")


def unpadded(body: str, separator: str) -> str:
    """Rows less their trailing empty values, of which a spreadsheet may write thousands."""
    body = re.sub(f'""(?<=[ {separator}]"")(?= *({separator}|\n|$))', "", body)
    return "\n".join([line.rstrip(separator + " ") for line in body.split("\n")])


def read_table(path: Path, keys: list[str], number: str) -> pd.DataFrame:
    """A CSV's rows, with its `keys` columns as text and its `number` column as numbers."""
    wanted, text = [*keys, number], read_text(path, 256)
    require("\0" not in text, f"{path}: not UTF-8 text, for it holds NUL bytes")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a note may be of any length
    try:
        separator, cells, body = find_header(path, text, wanted)
        header = cells[: max(i for i, name in enumerate(cells) if name) + 1]
        # One spare column takes a trailing separator, or shows a value with no header.
        names = [n if n and n not in header[:i] else f"no. {i + 1}" for i, n in enumerate(header)]
        names.append("no header")
        is_padded = cells != header or separator * 2 in body
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(
                BytesIO((unpadded(body, separator) if is_padded else body).encode()),
                sep=separator,
                names=names,
                index_col=False,
                # Only a comma file's plain numbers are sure to have a decimal point.
                dtype=dict.fromkeys(keys if separator == "," else wanted, str),
                na_values={name: NO_VALUE if name == number else [""] for name in names},
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=False,
            )
        if table[names[-2]].hasnans:
            rows = csv.reader(StringIO(body), delimiter=separator, skipinitialspace=True)
            if row := next((row for row in rows if len(row) < len(header) and any(row)), None):
                warn(f"{path}: line {rows.line_num} has fewer values than the header: {row!r:.80}")
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        cause = "a row has more values than the header, or an open quote"
        raise InputError(f"{path}: {cause} ({error})") from None
    if table["no header"].count():
        refuse_any(table["no header"].dropna(), f"{path}: a row has more values than the header")
    if table[number].hasnans:
        table = table.dropna(subset=wanted, how="all")
    if table[number].dtype.kind not in "if":
        table[number] = parse_numbers(f"{path}: {number}", table[number].astype(str), separator)
    for extreme in table[number].min(), table[number].max():
        require(not abs(extreme) > 1e15, f"{path}: {number} is infinite or past 1e15: {extreme}")
    return table


def only_reading(where: str, text: Column, readings: list[Column]) -> Column:
    """The reading that fits a whole column, unless another fits too and differs."""
    best = max(readings, key=lambda reading: reading.count())
    refuse_any(text[best.isna()], f"{where} cannot be read")
    for other in readings:
        if not other.hasnans:
            refuse_any(text[other != best], f"{where} is ambiguous, as it can be read two ways")
    return best


def parse_numbers(where: str, text: Column, separator: str) -> Numbers:
    text = text.dropna().str.strip()
    text = text[~text.isin(NO_VALUE)]
    spellings = [text.str.replace(r"^([-+]?)\$ *", r"\1", regex=True)]
    if separator != ",":
        spellings.append(spellings[0].str.translate(str.maketrans(",.", ".,")))
    readings = []
    for spelling in spellings:
        grouped = spelling.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
        plain = spelling.mask(grouped, spelling.str.replace(",", ""))
        readings.append(pd.to_numeric(plain, errors="coerce").astype(float))
    return only_reading(where, text, readings)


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
    return pd.DatetimeIndex(only_reading(where, text, readings))


def read_closes(ticker: str, folder: Path, files: list[Path]) -> Numbers:
    require(files, f"{folder}: no price file for held ticker {ticker!r}")
    require(len(files) == 1, f"{folder}: two price files for held ticker {ticker!r}")
    path = files[0]
    table = read_table(path, ["date"], "close")
    require(table["close"].count(), f"{path}: no closes, so there is no common date")
    if "currency" in table:
        warn(f"{path}: the column 'currency' is not used, so all closes count as one currency")
    closes = table["close"].set_axis(parse_dates(f"{path}: date", table["date"]))
    if closes.index.is_unique:
        return closes
    days = closes.groupby(level=0)
    clashes = days.first().index[days.nunique() > 1].astype(str)
    refuse_any(clashes, f"{path}: two different closes for one date")
    return days.first()


def read_portfolio(path: Path, keys: list[str], number: str) -> pd.DataFrame:
    table, used = read_table(path, keys, number), [*keys, number, "account_type"]
    if unused := [name for name in table if name not in used and table[name].count()]:
        warn(f"{path}: columns that are not used may change what a row means: {unused!r:.200}")
    table = table.reindex(columns=used).astype({number: float})
    table = table.assign(**{key: table[key].str.strip().replace("", None) for key in keys})
    for name in used[:-1]:
        rows = table.loc[table[name].isna(), used[:-1]]
        refuse_any(rows.to_numpy().tolist(), f"{path}: blank {name} in a row")
    return table


class PolicyLoader(yaml.BaseLoader):
    """Keeps ON, NULL and 0050 as text, folds the case of keys, and refuses one given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping: dict[Hashable, Any] = {}
        for key_node, value_node in node.value:
            key = self.construct_scalar(key_node).strip().lower()
            if key in mapping:
                raise yaml.YAMLError(f"key given twice: {key_node.value!r}")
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
        require(0 <= value <= 1, f"{path}: {key!r} is not a fraction from 0 to 1: {text!r}")
        return value

    written, sleeves = part(policy, "targets", dict), part(policy, "ticker_to_sleeve", dict)
    require("<<" not in written | sleeves, f"{path}: a merge key (<<) is not read; write it out")
    several = (t.upper() for t in sleeves if sleeves[t] and not isinstance(sleeves[t], str))
    refuse_any(several, f"{path}: a ticker needs one sleeve, not several or a list")
    targets = {sleeve: fraction(written, sleeve) for sleeve in written}
    targets.setdefault("cash", 0.0)
    total = math.fsum(targets.values())
    require(abs(total - 1) <= 1e-6 + DUST, f"{path}: targets sum to {total:.9g}, not 1")
    sleeve_of = {t.upper(): sleeves[t].strip().lower() for t in sleeves if sleeves[t]}
    bands = fraction(policy, "absolute_band"), fraction(policy, "relative_band")
    return Policy(pd.Series(targets), sleeve_of, *bands)


if __name__ == "__main__":
    main()
