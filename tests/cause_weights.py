"""Why the weights are wrong: first their values, then their denominator.

Values are compared in proportion, so that a wrong denominator hides no mistake before it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise, product, tee

from cause_figures import HOUSEHOLD, NEAR, Figure, Table, in_proportion, is_coarse
from cause_names import Cause
from cause_suspects import Suspect, pooled
from household import Household

Cell = tuple[str, str, Figure]  # account, sleeve, weight
PERCENT = 100

# How weights are told by their sum. Each is a multiple of a whole, which is 1 or PERCENT.
WHOLE_FROM = 0.95  # rounded weights still come this near to a whole
WHOLE_TO = 1.05
WHOLE_LESS_CASH_FROM = 0.5  # where cash is not shown, it may be up to half of an account
SEVERAL_WHOLES_FROM = 1.15  # too far over one whole for rounding, so accounts have one each
MISVALUED_FROM = 0.8  # wrong values may move a sum this far, and leave its unit plain
MISVALUED_TO = 1.25
MAX_FRACTIONS = 10  # fractions sum to about 1 and percents to about 100, so this parts them

FLOAT_ERROR = 1e-12  # a weight this near is exact, whatever its number of digits
NO_MONEY = 1e-6  # what floating point leaves of lots that cancel


def cells_of(table: Table) -> list[Cell]:
    return [(a, sleeve, weight) for a, row in table.rows.items() for sleeve, weight in row.items()]


def size_of(cells: Iterable[Cell]) -> float:
    return sum(weight.value for *_, weight in cells)


def shows_cash(table: Table) -> bool:
    return any(row["cash"].value for row in table.rows.values() if "cash" in row)


def is_by_account(table: Table) -> bool:
    """Whether each account's weights make a whole by themselves."""
    sums = [sum(weight.value for weight in row.values()) for row in table.rows.values()]
    lowest = WHOLE_FROM if shows_cash(table) else WHOLE_LESS_CASH_FROM
    return any(
        sum(sums) > SEVERAL_WHOLES_FROM * unit and lowest < max(sums) / unit < WHOLE_TO
        for unit in (1, PERCENT)
    )


def is_nested(table: Table) -> bool:
    """Whether each row contains the next smaller one, as a shared dict or a running sum gives."""
    rows = sorted(table.rows.values(), key=lambda row: sum(w.value for w in row.values()))
    return all(
        weight.value <= larger.get(sleeve, Figure(0)).value + NEAR
        for smaller, larger in pairwise(rows)
        for sleeve, weight in smaller.items()
    )


def groups_of(table: Table) -> list[list[Cell]]:
    """The table's cells, in groups that share a denominator."""
    cells = cells_of(table)
    if is_by_account(table):
        return [[cell for cell in cells if cell[0] == account] for account in table.rows]
    return [cells]


def pairs(cells: list[Cell], suspect: Suspect) -> Iterator[tuple[Figure, float]]:
    return ((weight, suspect.value(account, sleeve)) for account, sleeve, weight in cells)


def reproduces(suspect: Suspect, groups: list[list[Cell]]) -> bool:
    return all(in_proportion(pairs(cells, suspect)) for cells in groups)


def find_culprit(table: Table, suspects: Iterable[Suspect]) -> Suspect | None:
    """The first suspect that gives every weight, or else the first that gives all but cash."""
    groups = groups_of(table)
    invested = [[cell for cell in cells if cell[1] != "cash"] for cells in groups]
    but_for_cash = None
    for suspect in suspects:
        if reproduces(suspect, invested):
            if reproduces(suspect, groups):
                return suspect
            but_for_cash = but_for_cash or Suspect(suspect.causes | {Cause.CASH}, suspect.value)
    return but_for_cash


def left_out(sleeves: Iterable[str]) -> set[Cause]:
    return {Cause.CASH if sleeve == "cash" else Cause.OMITTED for sleeve in sleeves}


def cash_only(household: Household) -> set[str]:
    return household.cash.keys() - {account for account, _ in household.positions}


def total_miscounts_cash(table: Table, culprit: Suspect, household: Household) -> bool:
    """Whether the weights are shares of a total that lacks some cash, or repeats it per lot."""
    accounts = [HOUSEHOLD] if HOUSEHOLD in table.rows else list(household.cash)
    total = sum(culprit.value(a, sleeve) for a in accounts for sleeve in household.targets)
    known = list(pairs(cells_of(table), culprit))

    def is_short_by(amount: float) -> bool:
        return any(in_proportion([*known, (Figure(unit), total - amount)]) for unit in (1, PERCENT))

    if is_short_by(0):
        return False
    cash = {account: float(amount) for account, amount in household.cash.items()}
    lots = household.lots
    still_open = [lot for lot in lots if lot[:2] in household.positions]
    amounts = (
        sum(culprit.value(account, "cash") for account in accounts),
        sum(cash.values()),
        sum(cash[account] for account in cash_only(household)),
        *(sum(cash.values()) - sum(cash[lot[0]] for lot in rows) for rows in (lots, still_open)),
    )
    return any(map(is_short_by, amounts))


def is_rounded(table: Table, culprit: Suspect) -> bool:
    """Whether the weights have too few digits, and are not exact as they stand."""
    size = size_of(cells_of(table))
    unit = size if size > MAX_FRACTIONS else 1
    exact = [
        [(a, s, Figure(weight.value, FLOAT_ERROR * unit)) for a, s, weight in cells if s != "cash"]
        for cells in groups_of(table)
    ]
    weights = (weight for *_, weight in cells_of(table))
    return is_coarse(weights, unit) and not reproduces(culprit, exact)


def has_moved_to_cash(table: Table, culprit: Suspect, total: float) -> bool:
    """Whether a holding that seems lost is still in the total, and so only in the wrong sleeve."""
    invested = [cell for cell in cells_of(table) if cell[1] != "cash"]
    return culprit.causes == {Cause.NAMES, Cause.CASH} and in_proportion(
        [*pairs(invested, culprit), (Figure(1), total)]
    )


def table_causes(
    table: Table, culprit: Suspect | None, right: Suspect, household: Household, total: float
) -> Iterator[Cause]:
    """The causes of one table, given the suspect that reproduces it, if any does."""
    if not table.rows:
        return
    if table.is_whole:
        yield from left_out(
            sleeve
            for account, row in table.rows.items()
            for sleeve in household.targets.keys() - row.keys()
            if abs((culprit or right).value(account, sleeve)) > NO_MONEY
        )
    sizes = [size_of(cells) for cells in groups_of(table)]
    if is_by_account(table) and not is_nested(table):
        yield Cause.ACCOUNT_DENOMINATOR
    if culprit is None or has_moved_to_cash(table, culprit, total):
        yield Cause.VALUATION
        if table.is_whole and not shows_cash(table):
            yield Cause.CASH
        if any(MISVALUED_FROM < max(sizes) / unit < MISVALUED_TO for unit in (PERCENT, total)):
            yield Cause.UNITS
        return
    yield from culprit.causes
    if table.is_whole and len(sizes) == 1 and total_miscounts_cash(table, culprit, household):
        yield Cause.CASH
    if max(sizes) > MAX_FRACTIONS:
        yield Cause.UNITS
    if is_rounded(table, culprit):
        yield Cause.ROUNDING


def own_sums(accounts: Table) -> Suspect:
    rows = accounts.rows.values()
    return Suspect(set(), lambda _, s: sum(row[s].value for row in rows if s in row))


def if_readable(table: Table, right: Suspect, rows: Iterable[str], sleeves: Iterable[str]) -> Table:
    """The table, or an empty one if it hides a holding, as the rest may then fit any mistake."""
    held = (cell for cell in product(rows, sleeves) if right.value(*cell))
    if Cause.FORMAT in table.causes and any(s not in table.rows.get(a, {}) for a, s in held):
        return Table(is_whole=False)
    return table


def with_lost_cells(table: Table, rows: Iterable[str], sleeves: Iterable[str]) -> Table:
    """Weights that make a whole leave no room for more, so an absent one was lost, and is 0."""
    zeros, filled = dict.fromkeys(sleeves, table.zero()), dict(table.rows)
    groups = groups_of(table) if table.is_whole else []
    for cells in groups:
        size = Figure(size_of(cells), sum(weight.slack for *_, weight in cells))
        if size.is_near(1) or size.is_near(PERCENT):
            own_rows = rows if len(groups) == 1 else [cells[0][0]]
            for row in own_rows:
                filled[row] = zeros | table.rows.get(row, {})
    return replace(table, rows=filled)


def value_causes(
    accounts: Table, weights: Table, suspects: Iterator[Suspect], household: Household, total: float
) -> set[Cause]:
    """The causes of the account weights, and of any further mistake in the household's."""
    right = next(suspects)
    pooled_right = pooled(right, household.cash)
    accounts = if_readable(accounts, right, household.cash, household.targets)
    weights = if_readable(weights, pooled_right, [HOUSEHOLD], household.targets)
    accounts = with_lost_cells(accounts, household.cash, household.targets)
    weights = with_lost_cells(weights, [HOUSEHOLD], household.targets)
    for_accounts, for_household = tee(chain([right], suspects))
    culprit = find_culprit(accounts, for_accounts)
    causes = set(table_causes(accounts, culprit, right, household, total))

    absent = household.cash.keys() - accounts.rows.keys() if accounts.is_whole else set()
    # Household weights that follow from the accounts' have no mistake of their own, but they
    # show that an absent cash-only account was lost from the cash, and not just left out.
    lost_cash = {Cause.CASH} if absent and absent == cash_only(household) else set()
    follows = [own_sums(accounts), *([pooled(culprit, accounts.rows)] if culprit else [])]
    culprit = find_culprit(
        weights,
        chain(
            (Suspect(lost_cash, suspect.value) for suspect in follows if accounts.is_whole),
            (pooled(suspect, household.cash) for suspect in for_household),
        ),
    )
    causes.update(table_causes(weights, culprit, pooled_right, household, total))
    if absent and not lost_cash & causes:
        causes.add(Cause.OMITTED)
    return causes
