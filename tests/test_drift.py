"""One test for each metric. The rules are in grading.py."""

import pytest


def test_as_of_is_exact_and_weights_and_drift_are_within_1e_8(complaints: dict[str, str]) -> None:
    if "as_of_and_weights" in complaints:
        pytest.fail(complaints["as_of_and_weights"], pytrace=False)


def test_breaches_are_exactly_the_broken_rules(complaints: dict[str, str]) -> None:
    if "breaches_exact" in complaints:
        pytest.fail(complaints["breaches_exact"], pytrace=False)
