"""A program written against an earlier release keeps working."""

import inspect
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from random import Random

import pytest

from pf_drift import Problem, blind

from example import ANSWER
from household import read_closes, read_household
from reference import work_out

RELEASED = {
    (path.stem, module): names
    for path in sorted(Path(__file__).parent.glob("released-names*.txt"))
    for module, *names in map(str.split, path.read_text().splitlines()[1:])
}


@pytest.mark.parametrize(("release", "module"), RELEASED)
def test_every_name_takes_the_same_arguments(release, module):
    for entry in RELEASED[release, module]:
        name, is_callable, arguments = entry.rstrip(")").partition("(")
        value = attrgetter(name)(import_module(module))
        if is_callable:
            old = list(filter(None, arguments.split(",")))
            signature = inspect.signature(value)
            named = [key for key, p in signature.parameters.items() if p.kind != p.VAR_POSITIONAL]
            assert named[: len(old)] == old, name
            signature.bind(**dict.fromkeys(old))


def test_steps_of_a_solution_by_name(app):
    household = read_household(app)
    assert blind.pick_date(household, "newest_date") == "2025-03-14"
    assert blind.value_accounts(household, "2025-03-13", "own_last_close")["A"]["equity"] == 7280
    assert blind.broken_rules(household, "bonds", 0.1, "first_rule_only") == ["absolute"]
    assert blind.blind_report(household, None)["breaches"][3]["sleeve"] == "bonds"
    assert tuple(blind.TRAPS["rounded"]) == ("as_of_and_weights", "rounding")
    assert read_closes(app / "data/prices/BND.csv") == {"2025-03-12": "49", "2025-03-13": "50"}


def test_the_helpers_of_causes(app):
    household, causes = read_household(app), import_module("causes")
    report = blind.blind_report(household, "cash_ignored")
    assert causes.figure_causes(report, household, ANSWER["as_of"]) == {"cash"}
    assert causes.weight_causes(report, household, work_out(household)) == {"cash"}


def test_the_parts_of_a_draw():
    generate = import_module("generate")
    targets = generate.draw_allocation(Random(1)).targets
    assert (
        generate.policy_text(targets, {}).split("ticker")[0] in Problem(1).files["policy/ips.yaml"]
    )
    assert generate.draw_drifts(Random(1), dict.fromkeys("abcd", 100), 0) is None
