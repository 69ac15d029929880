"""Put a seed's files in a folder, which may hold another seed's or a person's own."""

import re
from pathlib import Path

from catalogue import CASH_FUNDS, FUNDS, SLEEVES, STOCKS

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
    for name, find in ("portfolio/holdings.csv", tickers_in), ("policy/ips.yaml", names_in):
        for word in find(text_of(app / name)):
            if word.upper() not in KNOWN:
                return f"{app / name} names {word!r:.40}"
    return None


def refuse_a_persons_household(app: Path) -> None:
    if found := foreign_name(app):
        raise FileExistsError(
            f"{found}, which is not a ticker or sleeve of any seed. "
            "Nothing was changed: write the seed to another folder."
        )


def write_files(files: dict[str, str], app: Path) -> None:
    # Another seed's price files would otherwise mix with this one's.
    stale = FUNDS.union(() if foreign_name(app) else names_in(text_of(app / "policy/ips.yaml")))
    for path in list(app.glob("data/prices/*.csv")):
        if path.stem in stale:
            path.unlink()
    for name, text in files.items():
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_bytes(text.encode())
