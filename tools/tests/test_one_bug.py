"""With one bug in a script, the first fault points at it, and no cause is false."""

import json
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from pf_drift import Problem
from pf_drift.proof.careful import Careful
from pf_drift.proof.promises import weekdays
from pf_drift.task.household import parse_household
from pf_drift.task.reference import market_values

from example import SHIPPED


def with_lots(household, lots):
    net = Counter()
    for account, ticker, quantity in lots:
        net[account, ticker] += Fraction(quantity)
    return replace(household, holdings=lots, positions={key: n for key, n in net.items() if n})


def change_a_lot(rng, household):
    lots = list(household.holdings)
    account, ticker, quantity = lot = lots.pop(rng.randrange(len(lots)))
    elsewhere = rng.choice(sorted(household.cash.keys() - {account})), ticker, quantity
    in_its_place = rng.choice([[], [lot, lot], [elsewhere]])
    causes = {"cash"} if household.sleeve_of[ticker] == "cash" else set()
    if not in_its_place:
        # The report is then the very one that these mistakes can give.
        causes |= {"names"} if ticker in ("ON", "NA") else set()
        causes |= {"lots"} if any(other[1] == ticker for other in lots) else set()
    return with_lots(household, lots + in_its_place), causes


def lose_a_ticker(rng, household):
    ticker = rng.choice(sorted(household.held))
    causes = {"names"} if ticker in ("ON", "NA") else set()
    causes |= {"cash"} if household.sleeve_of[ticker] == "cash" else set()
    # Worth nothing but still held, as after a failed join, so that the date stays.
    closes = household.closes | {ticker: dict.fromkeys(household.closes[ticker], "0")}
    return replace(household, closes=closes), causes


def change_a_close(rng, household):
    ticker, factor = rng.choice(sorted(household.held)), rng.choice([0.01, 0.9, 1.02, 2, 100])
    closes = {day: str(float(close) * factor) for day, close in household.closes[ticker].items()}
    causes = {"cash"} if household.sleeve_of[ticker] == "cash" else set()
    return replace(household, closes=household.closes | {ticker: closes}), causes


def change_a_balance(rng, household):
    cash = dict(household.cash)
    account, other = rng.sample(sorted(cash), 2)
    lost = {account: 0}
    moved = lost | {other: cash[other] + cash[account]}
    cash |= rng.choice([lost, {account: 2 * cash[account]}, moved])
    return replace(household, cash=cash), {"cash"}


def change_a_sleeve(rng, household):
    ticker = rng.choice(sorted(household.held))
    sleeve = rng.choice(sorted(household.targets.keys() - {household.sleeve_of[ticker]}))
    return replace(household, sleeve_of=household.sleeve_of | {ticker: sleeve}), set()


CHANGES = change_a_lot, lose_a_ticker, change_a_close, change_a_balance, change_a_sleeve


def less_zeros(report):
    def nonzero(row):
        return {sleeve: weight for sleeve, weight in row.items() if weight}

    rows = {account: nonzero(row) for account, row in report["account_weights"].items()}
    weights = nonzero(report["household_weights"])
    return report | {"account_weights": nonzero(rows), "household_weights": weights}


def sparse_report(household):
    """A right script's report on this household, less its weights of 0."""
    return less_zeros(Careful(household).report())


def money(household, as_of):
    values = market_values(household, dict.fromkeys(household.held, as_of))
    return {f"account_weights.{a}.{s}": values[a][s] for a in values for s in values[a]}


def date_cause(day, as_of, household):
    """In these kinds, an earlier date comes from a ticker not held, and a later one from a gap."""
    if day == household.newest_date:
        return "lagging_ticker"
    return "unheld_ticker" if day < as_of else "price_gap"


@pytest.mark.parametrize("kind", SHIPPED)
def test_one_random_change_is_the_first_fault_and_gets_no_false_cause(kind):
    pointed, moved = [], 0
    for seed in range(40):
        problem, rng = Problem(seed, kind), Random(seed)
        household, as_of = parse_household(problem.files), problem.answer["as_of"]
        right = money(household, as_of)
        for change in CHANGES * 5:
            changed, true_causes = change(rng, household)
            report = sparse_report(changed)
            result = problem.grade(report)
            found = set().union(*result.causes.values())
            first = result.faults["as_of_and_weights"][0].partition(":")[0]
            if report["as_of"] == as_of:
                pointed.append(money(changed, as_of)[first] != right[first])
            else:
                cause, moved = date_cause(report["as_of"], as_of, household), moved + 1
                assert first == "as_of", (seed, change.__name__)
                assert cause in found, (seed, change.__name__)
                true_causes.add(cause)
            assert set() < found <= {"valuation", *true_causes}, (seed, change.__name__)
    print(f"{kind}: the first fault is a changed cell in {sum(pointed)} of {len(pointed)} reports,")
    print(f"and the date in {moved} more")
    assert len(pointed) > 900
    assert moved > 0
    assert sum(pointed) >= 0.97 * len(pointed)


@pytest.mark.parametrize("missing_close", ["zero", "dropped", "carried forward"])
@pytest.mark.parametrize("kind", SHIPPED)
def test_every_later_date_gets_its_traps_cause_whatever_a_missing_close_is(kind, missing_close):
    class OnALaterDay(Careful):
        def as_of(self):
            return day

        def lots(self):
            keeps_all = missing_close != "dropped"
            return [lot for lot in super().lots() if keeps_all or day in self.closes[lot.ticker]]

        def price(self, ticker, as_of):
            is_zero = missing_close == "zero" and day not in self.closes[ticker]
            return 0 if is_zero else super().price(ticker, day)

    for seed in range(1, 101):
        problem = Problem(seed, kind)
        household, as_of = parse_household(problem.files), problem.answer["as_of"]
        later = weekdays(as_of, household.newest_date)[1:]
        assert later
        for day in later:
            script = OnALaterDay(household)
            report = less_zeros(script.report()) if missing_close == "dropped" else script.report()
            causes = problem.grade(report).causes["as_of_and_weights"]
            assert causes == [date_cause(day, as_of, household)], (seed, day)


def test_every_cell_with_wrong_money_comes_before_a_large_one_that_the_total_moved():
    problem = Problem(1)
    household = parse_household(problem.files)
    small, large, *_ = household.cash
    cash = household.cash | {small: household.cash[small] + 1, large: household.cash[large] + 10**5}
    faults = problem.grade(sparse_report(replace(household, cash=cash))).faults
    cells = [fault.partition(":")[0] for fault in faults["as_of_and_weights"][:2]]
    assert cells == [f"account_weights.{large}.cash", f"account_weights.{small}.cash"]


def test_faults_come_as_date_then_unknown_keys_then_cells_then_the_rest():
    problem = Problem(1)
    report = problem.answer | {"as_of": "2011-06-30"}
    account, row = next(iter(report["account_weights"].items()))
    row["cash"] = report["household_weights"]["cash"] = report["drift"]["crypto"] = 0.5
    faults = problem.grade(report).faults["as_of_and_weights"]
    places = ["as_of", "drift", f"account_weights.{account}.cash", "household_weights.cash"]
    assert [fault.partition(":")[0] for fault in faults] == places


def test_the_newest_date_is_the_lagging_ticker_even_where_a_lost_lot_led_there():
    problem = Problem(15, "messy")
    household = parse_household(problem.files)
    report = sparse_report(with_lots(household, household.holdings[1:]))
    assert report["as_of"] == household.newest_date
    assert problem.grade(report).causes["as_of_and_weights"] == ["lagging_ticker"]


class InCents(Careful):
    def add_up(self, lot_values):
        return sum(round(value, 2) for value in lot_values)


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        (InCents, float),
        (Careful, lambda text: float(np.float32(text))),
        (Careful, lambda text: float(text) + 9e-7),
        (Careful, lambda text: math.trunc(float(text) * 1e4) / 1e4),
        (Careful, lambda text: round(float(text), 2)),
    ],
    ids=["cents", "float32", "within 1e-6", "cut", "two places"],
)
def test_lost_precision_is_rounding_alone(script, shown):
    found = set()
    for seed in range(1, 16):
        problem = Problem(seed, "messy")
        report = json.dumps(script(parse_household(problem.files)).report())
        found.update(*problem.grade(json.loads(report, parse_float=shown)).causes.values())
    assert found == {"rounding"}
