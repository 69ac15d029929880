"""Put first the faults that point at the bug. The order never affects the reward."""

from collections.abc import Iterable
from statistics import median_low, multimode

from reference import BySleeve
from submission import is_number

# grading.py writes these in a fault, and they are read back from it.
IN_ACCOUNT, UNKNOWN = "account_weights.", "got the unknown"


def _given(accounts: object, account: str, sleeve: str) -> float:
    row = accounts.get(account) if isinstance(accounts, dict) else None
    weight = row.get(sleeve) if isinstance(row, dict) else None
    return weight if is_number(weight) else 0.0


def _money_misses(accounts: object, right: dict[str, BySleeve]) -> dict[str, float]:
    """How far each account cell is out, apart from the error in the household's total."""
    cells = {
        f"{IN_ACCOUNT}{account}.{sleeve}": (_given(accounts, account, sleeve), float(weight))
        for account, row in right.items()
        for sleeve, weight in row.items()
    }
    # A wrong total scales alike all the cells whose money is right, so take the commonest ratio.
    ratios = [round(given / weight, 9) for given, weight in cells.values() if given and weight]
    scale = median_low(multimode(ratios or [1.0]))
    return {cell: abs(given - scale * weight) for cell, (given, weight) in cells.items()}


def most_helpful_first(
    faults: Iterable[str], accounts: object, right: dict[str, BySleeve]
) -> list[str]:
    """Keys that should not be there, then account cells by their miss, then the rest."""
    misses = _money_misses(accounts, right)

    def rank(fault: str) -> tuple[bool, float]:
        where, _, what = fault.partition(": ")
        return not what.startswith(UNKNOWN), -misses.get(where, -1)

    return sorted(faults, key=rank)
