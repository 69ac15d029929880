"""Put a seed's files in a folder, which may hold another seed's or a person's own."""

import re
from pathlib import Path

from catalogue import CASH_FUNDS, FUNDS, SLEEVES, STOCKS

_POLICY = "policy/ips.yaml"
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


def _would_lose(files: dict[str, str], app: Path) -> Path | None:
    """A file that this seed would replace, and that nothing shows to be a seed's."""
    listed = names_in(text_of(app / _POLICY))
    for path in sorted({*_stale_prices(app), *(app / name for name in files)}):
        is_covered = path.stem in listed if path.parent.name == "prices" else listed
        own = files.get(path.relative_to(app).as_posix(), "")
        if not is_covered and not own.startswith(text_of(path)):
            return path
    return None


def refuse_a_persons_household(app: Path, files: dict[str, str] | None = None) -> None:
    """Raise unless the folder holds only what a seed wrote, where `files` are about to go."""
    advice = "Nothing was changed: write the seed to another folder."
    if found := foreign_name(app):
        raise FileExistsError(f"{found}, which is not a ticker or sleeve of any seed. {advice}")
    if files and (path := _would_lose(files, app)):
        raise FileExistsError(f"{path} would be lost, and no seed's policy covers it. {advice}")


def write_files(files: dict[str, str], app: Path) -> None:
    for path in _stale_prices(app):
        path.unlink()
    # Each file appears whole, and the policy first, so that it covers what a cut-off run leaves.
    for name in sorted(files, key=lambda name: name != _POLICY):
        draft = (app / name).with_name(".pf-drift-draft")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(files[name].encode())
        draft.replace(app / name)
