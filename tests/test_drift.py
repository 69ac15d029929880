"""One test for each metric. A fault is a key that is wrong by the rules in grading.py."""

from functools import cache
from pathlib import Path

from verify import verify

verify_once = cache(verify)


def test_as_of_is_exact_and_weights_and_drift_are_within_1e_8(app: Path, logs: Path) -> None:
    verdict = verify_once(app, logs)
    assert verdict.faults["as_of_and_weights"] == [], verdict.explain("as_of_and_weights")


def test_breaches_are_exactly_the_broken_rules(app: Path, logs: Path) -> None:
    verdict = verify_once(app, logs)
    assert verdict.faults["breaches_exact"] == [], verdict.explain("breaches_exact")
