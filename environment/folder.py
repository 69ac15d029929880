"""Put a seed's files in a folder, which may hold another seed's or a person's own."""

import re
from pathlib import Path

from catalogue import CASH_FUNDS, FUNDS, SLEEVES, STOCKS
from files import prices_text

_POLICY = "policy/ips.yaml"
_DRAFT = ".pf-drift-draft"
_FEWEST_TICKERS = 12  # that a seed's policy maps
_ADVICE = "Nothing was changed: write the seed to another folder."
# Rows that start with a seed's account ids. A cut-off run may leave a part of the last.
_ACCOUNT_ROWS = re.compile(r"((ACC-\d{4}|\d{8}),.*+\n?)*+[AC\d-]*")
KEYS = ("ticker", "targets", "ticker_to_sleeve", "absolute_band", "relative_band")
KNOWN = {name.upper() for name in (*KEYS, *SLEEVES, "cash", *FUNDS, *STOCKS, *CASH_FUNDS)}


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def tickers_in(holdings: str) -> list[str]:
    rows = [re.split(r"[,;\t]", line) for line in holdings.splitlines()]
    rows = [[cell.strip('" ') for cell in row] for row in rows]
    column = next((i for row in rows for i, cell in enumerate(row) if cell.lower() == "ticker"), 0)
    return [row[column] for row in rows if column < len(row) and row[column]]


def names_in(policy: str) -> list[str]:
    """Every key, and every value that is not a number."""
    return re.findall(r"\b\w[\w.]*(?=[\"']? *:)|\b[^\W\d][\w.]*", re.sub("#.*", "", policy))


def foreign_name(app: Path) -> str | None:
    """Where the folder's household names something that no seed has, and what."""
    for name, find in ("portfolio/holdings.csv", tickers_in), (_POLICY, names_in):
        for word in find(text_of(app / name)):
            if word.upper() not in KNOWN:
                return f"{app / name} names {word!r:.40}"
    return None


def _stale_prices(app: Path) -> list[Path]:
    """The price files that would otherwise mix with a new seed's."""
    stale = FUNDS.union(() if foreign_name(app) else names_in(text_of(app / _POLICY)))
    return [path for path in app.glob("data/prices/*.csv") if path.stem in stale]


def _at_risk(app: Path, files: dict[str, str]) -> list[Path]:
    return sorted({*_stale_prices(app), *(app / name for name in files)})


def _refuse_links(app: Path, files: dict[str, str]) -> None:
    """Raise unless only plain folders and files lie where the seed goes."""
    paths = _at_risk(app, files)
    folders = {app / folder for name in files for folder in Path(name).parents[:-1]}
    for path in sorted({*folders, *paths, *(folder / _DRAFT for folder in folders)}):
        if path.is_symlink():
            raise FileExistsError(f"{path} is a link, and no seed has one. {_ADVICE}")
        if path.exists() and not (path.is_dir() if path in folders else path.is_file()):
            raise FileExistsError(f"{path} is in the way. {_ADVICE}")


def _tickers_mapped(policy: str) -> int:
    names = names_in(policy.partition("ticker_to_sleeve")[2])
    return len({name.lower() for name in names} - {*KEYS, *SLEEVES, "cash"})


def _why_a_persons(path: Path, like: str, listed: list[str]) -> str | None:
    """How this file differs from the form of `like`, a seed's file of the same sort."""
    text = "".join(filter(str.strip, text_of(path).splitlines(keepends=True)))
    header = like[: like.index("\n") + 1]
    # First, as a small policy may be a person's even where it is the start of a seed's.
    if text and path.match(_POLICY) and _tickers_mapped(text) < _FEWEST_TICKERS:
        return f"it maps fewer than {_FEWEST_TICKERS} tickers, unlike a seed's"
    if like.startswith(text):
        return None
    if not text.startswith(header):
        return "its header is not a seed's"
    if "#" in text:
        return "it has a comment"
    if path.parent.name == "portfolio" and not _ACCOUNT_ROWS.fullmatch(text, len(header)):
        return "its account ids are not a seed's"
    if path.parent.name == "prices" and path.stem not in listed:
        return f"{_POLICY} does not list it"
    return None if listed else f"there is no seed's {_POLICY} beside it"


def refuse_a_persons_household(app: Path, files: dict[str, str]) -> None:
    """Raise unless the folder holds only what a seed wrote, where `files` are about to go."""
    _refuse_links(app, files)
    if found := foreign_name(app):
        raise FileExistsError(f"{found}, which is not a ticker or sleeve of any seed. {_ADVICE}")
    listed = names_in(text_of(app / _POLICY))
    for path in _at_risk(app, files):
        like = files.get(path.relative_to(app).as_posix(), prices_text({}))
        if why := _why_a_persons(path, like, listed):
            raise FileExistsError(f"{path} would be lost, and {why}. {_ADVICE}")


def write_files(files: dict[str, str], app: Path) -> None:
    _refuse_links(app, files)
    for path in _stale_prices(app):
        path.unlink()
    # Each file appears whole, and the policy first, so that it covers what a cut-off run leaves.
    for name in sorted(files, key=lambda name: name != _POLICY):
        draft = (app / name).with_name(_DRAFT)
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(files[name].encode())
        draft.replace(app / name)
