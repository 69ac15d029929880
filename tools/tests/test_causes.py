"""Causes beyond the trap-blind solutions, which `pf-drift check` covers on every seed."""

import json

import pytest

from pf_drift.blind import blind_report

from causes import diagnose
from example import REPORT, write
from generate import write_inputs
from grading import grade
from household import read_household
from reference import work_out


@pytest.fixture
def household(tmp_path):
    write_inputs(1, tmp_path)
    return read_household(tmp_path)


@pytest.fixture
def causes_of(household, tmp_path):
    def run(report):
        path, answer = write(tmp_path, {REPORT: json.dumps(report)}) / REPORT, work_out(household)
        return tuple(diagnose(path, household, answer, grade(path, answer)).values())

    return run


@pytest.fixture
def right(household):
    return blind_report(household, None)


def test_a_right_report_has_no_cause(causes_of, right):
    assert causes_of(right) == ([], [])


@pytest.mark.parametrize("report", [[], {}, {"as_of": 1, "breaches": [{}]}])
def test_a_wrong_shape_is_format(causes_of, report):
    assert causes_of(report) == (["format"], ["format"])


def test_a_date_with_a_time_is_format(causes_of, right):
    assert causes_of(right | {"as_of": right["as_of"] + "T00:00"}) == (["format"], [])


def test_an_omitted_account_is_a_wrong_value(causes_of, right):
    right["account_weights"].popitem()
    assert causes_of(right) == (["other"], [])


def test_one_small_weight_left_out_is_not_rounding(causes_of, right):
    rows = right["account_weights"].values()
    row, sleeve = next((row, s) for row in rows for s in row if 0 < row[s] < 0.005)
    del row[sleeve]
    assert causes_of(right) == (["other"], [])


def test_mistakes_that_fit_nothing_are_other(causes_of, right):
    percents = {sleeve: 100 * weight for sleeve, weight in right["household_weights"].items()}
    assert causes_of(right | {"household_weights": percents}) == (["other"], [])
    assert causes_of(right | {"as_of": "1999-01-04"}) == (["other"], [])
    assert causes_of(right | {"account_weights": {}}) == (["other"], [])
    right["breaches"][0]["sleeve"] = "unheard_of"
    assert causes_of(right) == ([], ["other"])


def test_two_mistakes_are_both_named(causes_of, household):
    report = blind_report(household, "own_last_close")
    for weights in report["account_weights"].values():
        total = sum(weights.values())
        weights.update({sleeve: weight / total for sleeve, weight in weights.items()})
    assert causes_of(report)[0] == ["account_denominator", "lagging_ticker"]


def test_breaches_that_follow_from_a_wrong_drift_take_its_cause(causes_of, household):
    assert causes_of(blind_report(household, "cash_ignored")) == (["cash"], ["cash"])


def test_no_breaches_at_all_faults_both_kinds_of_sleeve(causes_of, right):
    assert causes_of(right | {"breaches": []}) == ([], ["band_rule", "zero_target"])


@pytest.mark.parametrize(
    ("quote", "cause"), [(lambda drift: round(drift, 4), "rounding"), (abs, "band_rule")]
)
def test_a_misquoted_drift(causes_of, right, quote, cause):
    for entry in right["breaches"]:
        entry["drift"] = quote(entry["drift"])
    assert causes_of(right) == ([], [cause])
