"""A report's figures under their right names, each with the slack that its rounding leaves."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from typing import NamedTuple

from cause_names import Cause
from grading import TOLERANCE
from household import Household
from submission import Report, is_number

NEAR = float(TOLERANCE)
HOUSEHOLD = ""  # the name of the only row in a table of household figures


class Figure(NamedTuple):
    value: float
    slack: float = NEAR

    def is_near(self, right: float) -> bool:
        """Whether it is right but for precision. Cutting digits misses twice as far as rounding."""
        return abs(self.value - right) <= max(2 * self.slack, 1e-6)


@dataclass
class Table:
    """What can be read of one of a report's tables."""

    rows: dict[str, dict[str, Figure]] = field(default_factory=dict)  # by account, then sleeve
    causes: set[Cause] = field(default_factory=set)
    is_whole: bool = True  # no entry was dropped, so whatever is absent was left out

    def drop(self, cause: Cause) -> None:
        self.causes.add(cause)
        self.is_whole = False

    def zero(self) -> Figure:
        """What an absent figure stands for: 0, to the table's last place."""
        slacks = (figure.slack for row in self.rows.values() for figure in row.values())
        return Figure(0, min(slacks, default=NEAR))


@lru_cache(maxsize=256)
def plain(name: str) -> str:
    """A name less its case, punctuation and leading zeros."""
    return re.sub(r"[\W_]", "", name.lower().removesuffix(".0")).lstrip("0")


def aliases(names: Iterable[str]) -> dict[str, str]:
    return {plain(name): name for name in names}


def with_slack(rows: dict[str, dict[str, float]]) -> dict[str, dict[str, Figure]]:
    """Allow half a unit in the last place, whether places or significant figures were kept."""
    shown = {}  # each figure's count of significant digits, and its power of ten
    for value in {value for row in rows.values() for value in row.values() if value}:
        digits, power = f"{abs(value):.11e}".split("e")
        shown[value] = len(digits.rstrip("0")) - 1, int(power)
    most_digits = max((digits for digits, _ in shown.values()), default=0)
    last_place = min((power - digits + 1 for digits, power in shown.values()), default=0)
    # Coarser figures would fit any explanation.
    limit = max(map(abs, shown), default=0) / 10

    def figure(value: float) -> Figure:
        place = max(last_place, shown[value][1] - most_digits + 1) if value else last_place
        return Figure(value, NEAR + min(10.0**place / 2, limit))

    return {name: {key: figure(value) for key, value in row.items()} for name, row in rows.items()}


def is_coarse(figures: Iterable[Figure], unit: float = 1) -> bool:
    """Whether the figures have too few digits to be sure of the tolerance."""
    return any(figure.slack > 3 * NEAR * unit for figure in figures)


def read_table(given: object, accounts: dict[str, str], household: Household) -> Table:
    """Keep the figures whose account and sleeve can be told, and note what is wrong on the way."""
    table, sleeves = Table(), aliases(household.targets)

    def entries(node: object, names: dict[str, str], fits: Callable[[object], bool]) -> Report:
        if not isinstance(node, dict):
            table.drop(Cause.FORMAT)
            return {}
        kept = {}
        for key, value in node.items():
            name = names.get(plain(key))
            # A sleeve in an account's place means that the table is transposed.
            if not fits(value) or (name is None and key in household.targets):
                table.drop(Cause.FORMAT)
            elif name is None:
                table.drop(Cause.NAMES)
            else:
                kept[name] = value
                if name != key:
                    table.causes.add(Cause.NAMES)
        return kept

    rows = entries(given, accounts, lambda row: isinstance(row, dict))
    table.rows = with_slack({name: entries(row, sleeves, is_number) for name, row in rows.items()})
    return table


def read_accounts(given: object, household: Household) -> Table:
    types = {plain(kind): account for account, kind, _ in household.accounts}
    return read_table(given, types | aliases(household.cash), household)


def read_sleeves(given: object, household: Household) -> Table:
    return read_table({HOUSEHOLD: given}, aliases([HOUSEHOLD]), household)


def in_proportion(pairs: Iterable[tuple[Figure, float]]) -> bool:
    """Whether one positive factor turns each value into its figure."""
    low, high = 0.0, inf
    for (figure, slack), value in pairs:
        if value:
            margin = slack if value > 0 else -slack
            low, high = max(low, (figure - margin) / value), min(high, (figure + margin) / value)
        if low > high or (not value and abs(figure) > slack):
            return False
    return low > 0 or high == inf
