"""Causes beyond the trap-blind solutions, which `pf-drift check` covers on every seed."""

import json
from collections import Counter
from functools import cache
from itertools import combinations
from random import Random

import pytest
from pf_drift import Problem
from pf_drift.proof.blind import BLIND
from pf_drift.proof.careful import Careful
from pf_drift.task.household import parse_household

from careless import LOTS, MISTAKES, before, careless_report
from example import SHIPPED

problem_for = cache(Problem)
# In each pair, the first mistake leaves no trace of the second.
HIDDEN = {
    ("only held sleeves", "at least the band"),
    ("only sleeves with a target", "dividing by a target of 0"),
    ("money for weights", "cash outside the total"),
    ("money for weights", "cash once per lot in the total"),
    ("a sleeve's last lot", "the cash fund overwritten"),
    ("a sleeve's last lot", "default parsers"),
    ("an inner join", "account ids as numbers"),  # where the lost account has the leading zero
}


def causes_in(problem, *names):
    result = problem.grade(careless_report(problem, *(MISTAKES[name] for name in names)))
    return {cause for found in result.causes.values() for cause in found}


@pytest.mark.parametrize("kind", SHIPPED)
def test_the_script_with_no_mistake_is_right(kind):
    assert causes_in(problem_for(1, kind)) == set()


@pytest.mark.parametrize("name", MISTAKES)
def test_one_mistake_gets_its_cause_and_no_other(name):
    kinds = ["messy"] if MISTAKES[name].only_messy else SHIPPED
    for kind in kinds:
        for seed in 1, 2, 3:
            assert causes_in(problem_for(seed, kind), name) == {MISTAKES[name].cause}, (kind, seed)


@pytest.mark.parametrize("name", list(MISTAKES)[:-3])  # the last three share a step
def test_two_mistakes_get_both_causes_and_no_other(name):
    for pair in combinations(MISTAKES, 2):
        first, second = (MISTAKES[each] for each in pair)
        if pair[0] == name and set(first.steps.split()).isdisjoint(second.steps.split()):
            kind = "messy" if first.only_messy or second.only_messy else "clean"
            hidden = [late for early, late in HIDDEN if {early, late} == set(pair)]
            shown = {MISTAKES[each].cause for each in pair if each not in hidden}
            found = causes_in(problem_for(1, kind), *pair)
            assert shown <= found <= {first.cause, second.cause}, pair


def causes_of(report):
    return tuple(problem_for(1).grade(report).causes.values())


@pytest.fixture
def right():
    return problem_for(1).answer


@pytest.mark.parametrize("report", [[], {}, {"as_of": 1, "breaches": [{}]}])
def test_a_wrong_shape_is_format(report):
    assert causes_of(report) == (["format"], ["format"])


def test_an_empty_file_is_no_report():
    assert causes_of(b"") == (["no_report"], ["no_report"])


def test_a_transposed_table_is_format(right):
    rows = right["account_weights"]
    columns = {s: {account: rows[account][s] for account in rows} for s in right["drift"]}
    assert causes_of(right | {"account_weights": columns}) == (["format"], [])


def test_nan_for_a_weight_of_zero_is_format_and_hides_no_other_mistake(right):
    for row in right["account_weights"].values():
        row.update({sleeve: 100 * weight or float("nan") for sleeve, weight in row.items()})
    assert causes_of(right) == (["format", "units"], [])


TABLES = "account_weights", "household_weights", "drift"
UNREADABLE = {"string": str, "percent": "{:.2%}".format, "NaN": lambda _: float("nan")}


def spoiled(node, spoil):
    if isinstance(node, dict):
        return {key: spoiled(value, spoil) for key, value in node.items()}
    return spoil(node)


@pytest.mark.parametrize("form", UNREADABLE)
@pytest.mark.parametrize("keys", [keys for n in (1, 2, 3) for keys in combinations(TABLES, n)])
def test_right_figures_that_cannot_be_read_are_format_alone(right, keys, form):
    tables = {key: spoiled(right[key], UNREADABLE[form]) for key in keys}
    assert causes_of(right | tables) == (["format"], [])


@pytest.mark.parametrize("drift", [None, [], {"cash": "1%"}])
def test_with_no_readable_drift_wrong_breaches_take_the_weights_causes(drift):
    report = json.loads(careless_report(problem_for(1), MISTAKES["no cash"]))
    assert causes_of(report | {"drift": drift}) == (["cash", "format"], ["cash", "format"])


@pytest.mark.parametrize("name", [None, *BLIND])
def test_unreadable_figures_add_no_cause_but_format(name):
    problem, rng = problem_for(1, "messy"), Random(name or 0)
    report = (BLIND[name].script if name else Careful)(parse_household(problem.files)).report()

    def spoil(share):
        return lambda figure: str(figure) if rng.random() < share else figure

    for _ in range(200):
        tables = {key: spoiled(report[key], spoil(rng.choice((0, 0.3, 0.7, 1)))) for key in TABLES}
        found = set().union(*problem.grade(report | tables).causes.values())
        assert found <= {"format", *(BLIND[name].causes if name else ())}


def test_any_omitted_account_is_omitted(right):
    rows = right["account_weights"]
    for account in rows:
        kept = {other: row for other, row in rows.items() if other != account}
        assert causes_of(right | {"account_weights": kept}) == (["omitted"], [])
    assert causes_of(right | {"account_weights": {}}) == (["omitted"], [])


def test_one_small_weight_left_out_is_not_rounding(right):
    rows = right["account_weights"].values()
    row, sleeve = next((row, s) for row in rows for s in row if 0 < row[s] < 0.005)
    del row[sleeve]
    assert causes_of(right) == (["omitted"], [])


@pytest.mark.parametrize("key", ["household_weights", "drift"])
def test_one_table_in_percent_is_units(right, key):
    percents = {sleeve: 100 * figure for sleeve, figure in right[key].items()}
    assert causes_of(right | {key: percents}) == (["units"], [])


@pytest.mark.parametrize("wrong", [lambda w: w / 2, lambda w: w**0.5, lambda w: 0.1, lambda w: 1])
def test_weights_that_fit_nothing_are_valuation(right, wrong):
    for row in right["account_weights"].values():
        row.update({sleeve: wrong(weight) for sleeve, weight in row.items()})
    assert causes_of(right) == (["valuation"], [])


def test_an_unknown_sleeve_in_a_breach_is_names(right):
    right["breaches"][0]["sleeve"] = "unheard_of"
    assert causes_of(right) == ([], ["names"])


def test_breaches_that_follow_from_a_wrong_drift_take_its_cause():
    assert causes_of(careless_report(problem_for(1), MISTAKES["no cash"])) == (["cash"], ["cash"])


def test_no_breaches_at_all_faults_both_kinds_of_sleeve(right):
    assert causes_of(right | {"breaches": []}) == ([], ["band_rule", "zero_target"])


@pytest.mark.parametrize(
    ("quote", "cause"),
    [(lambda d: round(d, 3), "rounding"), (lambda d: 100 * d, "units"), (abs, "band_rule")],
)
def test_a_misquoted_drift(right, quote, cause):
    for entry in right["breaches"]:
        entry["drift"] = quote(entry["drift"])
    assert causes_of(right) == ([], [cause])


def with_rows_never_reset(report, order):
    so_far = Counter()
    for account in order(list(report["account_weights"])):
        so_far.update(report["account_weights"][account])
        report["account_weights"][account] = dict(+so_far)
    return report


@pytest.mark.parametrize("kind", SHIPPED)
def test_a_shared_dict_or_a_running_sum_is_valuation_alone(kind):
    for problem in (problem_for(seed, kind) for seed in range(1, 21)):
        shared = problem.answer
        shared["account_weights"] = dict.fromkeys(
            shared["account_weights"], shared["household_weights"]
        )
        sums = [with_rows_never_reset(problem.answer, order) for order in (list, reversed)]
        for report in shared, *sums:
            assert problem.grade(report).causes["as_of_and_weights"] == ["valuation"], problem


@pytest.mark.parametrize("kind", SHIPPED)
def test_shares_of_the_account_keep_their_cause_beside_a_lot_counted_twice(kind):
    twice = before("valuation", "lots", LOTS, "lots = pd.concat([lots, lots[:1]])")
    for problem in (problem_for(seed, kind) for seed in range(1, 21)):
        report = careless_report(problem, MISTAKES["shares of the account"], twice)
        assert "account_denominator" in problem.grade(report).causes["as_of_and_weights"], problem
