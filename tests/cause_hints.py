"""A hint for each cause: the rule at stake, and the traps in this household that it bears on.

Hints come from the inputs and the right answer, never from the report, so they are true
whatever the mistake was.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from cause_names import Cause
from household import Household
from reference import Answer

_RULES = {
    Cause.NO_REPORT: "Write the report to output/drift.json.",
    Cause.FORMAT: "Write one JSON object, in a regular file, with the keys and nesting of the "
    "instruction's example. Figures are finite numbers, not text, and as_of is YYYY-MM-DD.",
    Cause.NAMES: "Keep the names of accounts, sleeves and tickers exactly, as text.",
    Cause.OMITTED: "Report every account, and every sleeve in targets, held or not.",
    Cause.LAGGING_TICKER: "Value every holding on as_of, {as_of}, the latest date with a close "
    "for every held ticker.",
    Cause.UNHELD_TICKER: "Only held tickers set as_of: those whose lots do not sum to 0 in some "
    "account.",
    Cause.PRICE_GAP: "Every held ticker needs a close on as_of itself. A missing row or an empty "
    "close is none.",
    Cause.DATE: "as_of is the latest date with a close for every held ticker, which is {as_of}.",
    Cause.LOTS: "Add up every row of portfolio/holdings.csv, sales and identical rows too.",
    Cause.CASH: "Every account's cash, and any ticker mapped to cash, counts once in the total "
    "and once in the cash sleeve.",
    Cause.VALUATION: "A weight is quantity times the close on as_of, summed by sleeve, over the "
    "household's total with its cash. A household weight is the sum of its account weights.",
    Cause.ACCOUNT_DENOMINATOR: "Divide an account's values by the household's total, not its "
    "own, so that all accounts together sum to 1.",
    Cause.UNITS: "Give fractions, not percentages or money.",
    Cause.ROUNDING: "Do not round or lose precision: each figure must be right to within 1e-8.",
    Cause.DRIFT_FORMULA: "A sleeve's drift is its household weight minus its target, signed.",
    Cause.ZERO_TARGET: "At target 0 the absolute band, {absolute}, applies, and the relative "
    "one does not.",
    Cause.BAND_RULE: "List a breach, with the signed drift, for each band that |drift| is over "
    "1e-12 past: {absolute}, and {relative} times the target.",
    Cause.OTHER: "No known mistake fits. Compare each fault with the instruction.",
}
_MISREAD = {
    "ON": "PyYAML reads the ticker ON as true",
    "NA": "pandas reads the ticker NA as missing",
}


def _names(household: Household, _: Answer) -> Iterator[str]:
    yield from (f"{name} starts with a zero" for name in household.cash if name.startswith("0"))
    yield from (_MISREAD[ticker] for ticker in sorted(household.held & _MISREAD.keys()))


def _empty_sleeves(household: Household, answer: Answer) -> Iterator[str]:
    held = {"cash", *(household.sleeve_of[ticker] for ticker in household.held)}
    return (f"nobody holds {sleeve}" for sleeve in answer.drift if sleeve not in held)


def _lagging_tickers(household: Household, _: Answer) -> Iterator[str]:
    newest = household.newest_date
    if late := [t for t in sorted(household.held) if newest not in household.closes[t]]:
        yield f"the newest date ({newest}) has no close for {' or '.join(late)}"


def _unheld_tickers(household: Household, _: Answer) -> Iterator[str]:
    listed = {ticker for _, ticker, _ in household.lots}
    for ticker in sorted(household.closes.keys() - household.held):
        yield f"{ticker} has prices but {'was sold out' if ticker in listed else 'is not held'}"


def _price_gaps(household: Household, _: Answer) -> Iterator[str]:
    rows = household.opens
    calendar = set[str]().union(*rows.values())
    for ticker in sorted(household.held):
        first, last = min(rows[ticker]), max(rows[ticker])
        if holes := [day for day in calendar - rows[ticker].keys() if first < day < last]:
            yield f"{ticker} has no row for {max(holes)}"
        if blanks := rows[ticker].keys() - household.closes[ticker].keys():
            yield f"{ticker} has an empty close on {max(blanks)}"


def _lots(household: Household, _: Answer) -> Iterator[str]:
    lots = Counter(lot for lot in household.lots if lot[:2] in household.positions)
    [((account, ticker), count)] = Counter(lot[:2] for lot in lots.elements()).most_common(1)
    if count > 1:
        yield f"account {account} has {count} lots of {ticker}"
    for (account, ticker, quantity), count in lots.items():
        if quantity < 0:
            yield f"account {account} sold some {ticker}"
        if count > 1:
            yield f"account {account} has identical lots of {ticker}"


def _cash(household: Household, _: Answer) -> Iterator[str]:
    invested = {account for account, _ in household.positions}
    yield from (f"account {a} holds only cash" for a in household.cash if a not in invested)
    yield from (f"{t} is mapped to cash" for t, s in household.sleeve_of.items() if s == "cash")


def _zero_targets(household: Household, _: Answer) -> Iterator[str]:
    return (f"{sleeve} has target 0" for sleeve, target in household.targets.items() if not target)


def _sleeves_on_a_band(household: Household, answer: Answer) -> Iterator[str]:
    for sleeve, target in household.targets.items():
        size = abs(answer.drift[sleeve])
        if size == household.absolute_band:
            yield f"{sleeve} is exactly on the absolute band"
        if target and size == household.relative_band * target:
            yield f"{sleeve} is exactly on the relative band"


TRAPS: dict[str, Callable[[Household, Answer], Iterator[str]]] = {
    Cause.NAMES: _names,
    Cause.OMITTED: _empty_sleeves,
    Cause.LAGGING_TICKER: _lagging_tickers,
    Cause.UNHELD_TICKER: _unheld_tickers,
    Cause.PRICE_GAP: _price_gaps,
    Cause.LOTS: _lots,
    Cause.CASH: _cash,
    Cause.ZERO_TARGET: _zero_targets,
    Cause.BAND_RULE: _sleeves_on_a_band,
}


def hint(cause: str, household: Household, answer: Answer) -> str:
    absolute, relative = float(household.absolute_band), float(household.relative_band)
    rule = _RULES[Cause(cause)].format(as_of=answer.as_of, absolute=absolute, relative=relative)
    traps = list(TRAPS[cause](household, answer)) if cause in TRAPS else []
    if len(traps) > 1:
        traps[-1] = f"and {traps[-1]}"
    return f"{rule} Here {', '.join(traps)}." if traps else rule
