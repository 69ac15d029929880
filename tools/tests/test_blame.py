"""A timeout may be an outage, unless `--blame-agent` says that it is the agent's own."""

import json

import pytest
from pf_drift.cli import main

from outcomes import ALL, ERRORED, HALF, LOST, OUTAGE, OWN, SOLVED, TIMEOUT, trials, twenty

BLAME = "--blame-agent", "AgentTimeoutError"
HALF_TIMEOUT, ERRORED_TIMEOUT = (0.5, "AgentTimeoutError"), (None, "AgentTimeoutError")
CRASH = 0, "NonZeroAgentExitCodeError"
UNUSED = f"pf-drift: {' '.join(BLAME)}: no scored trial has an exception of this name\n"
HINT = "; `--blame-agent NAME` is for an exception that you know to be the agent's own"


@pytest.mark.parametrize(
    ("outcome", "without", "with_flag"),
    [
        *((outcome, False, False) for outcome in (SOLVED, HALF, LOST, OWN, (1, TIMEOUT[1]))),
        *((outcome, True, False) for outcome in (TIMEOUT, HALF_TIMEOUT)),
        *((outcome, True, True) for outcome in (OUTAGE, ERRORED, ERRORED_TIMEOUT, (None, None))),
    ],
)
def test_the_json_says_whether_a_trial_is_interrupted(job, report, outcome, without, with_flag):
    folder = job("j", trials("a", [outcome]))
    for flags, expected in ((), without), (BLAME, with_flag):
        summary = json.loads(report(folder, "--json", *flags)[1])
        assert summary["agents"][0]["trials"][0]["interrupted"] is expected
        assert summary["blamed_on_agent"] == [*flags[1:]]


def test_the_flag_decides_a_verdict_for_every_row_and_changes_no_rate(jobs, report):
    def found(*args):
        summary = json.loads(report(*args, "--json")[1])
        return summary["comparisons"][0]["verdict"], [row["solved"] for row in summary["agents"]]

    old, new = jobs(twenty(TIMEOUT, 8), ALL)
    verdict, rates = found(old, new)
    assert verdict == "interrupted"
    assert found(old, new, "--blame-agent", "NoSuchError") == ("interrupted", rates)
    assert found(old, new, *BLAME) == ("better", rates)
    assert found(new, old, *BLAME) == ("worse", rates[::-1])


# The two jobs, and the figures in the first reason of `--max-drop 0.1`: without the flag, and with
# it. None is a pass.
GATES = {
    "on other seeds": (twenty(TIMEOUT, 6), [SOLVED] * 6 + twenty(TIMEOUT, 6)[:14], (0.7, 1), None),
    "nearly all": (twenty(TIMEOUT, 19), twenty(TIMEOUT, 19), (0.05, 1), None),
    "a fifth": (twenty(TIMEOUT, 4), twenty(TIMEOUT, 4), (0.8, 1), None),
    "as large a share": ([[SOLVED, TIMEOUT] * 3] * 6, [[SOLVED, TIMEOUT]] * 6, (0.5, 1), None),
    "half marks are no excess": (twenty(HALF_TIMEOUT, 6), twenty(HALF, 6), (0.7, 1), None),
    "nor do they offset one": (twenty(TIMEOUT, 6), twenty(HALF_TIMEOUT, 6), (0.7, 1), (0.7, 1)),
    "an error is no excess": (twenty(ERRORED_TIMEOUT, 6), twenty(LOST, 2), None, None),
    "nor does it offset one": (twenty(TIMEOUT, 6), twenty(ERRORED_TIMEOUT, 6), (0.7, 1), (0.7, 1)),
    "all solved": (twenty(TIMEOUT, 5), ALL, None, None),
    "an excess": (twenty(TIMEOUT, 6), twenty(LOST, 6), (0.7, 1), (0.7, 1)),
    "an excess at seeds with few attempts": (
        [TIMEOUT] * 3 + [[SOLVED] * 20] * 3,
        [LOST] * 3 + [SOLVED] * 3,
        (0.5, 1),
        (0.5, 1),
    ),
    "more timeouts excuse nothing": (ALL, twenty(TIMEOUT, 3), (0.85, 1), (0.85, 1)),
}


@pytest.mark.parametrize("case", GATES)
def test_the_gate(jobs, report, case):
    old, new, without, with_flag = GATES[case]
    both = jobs(old, new)
    for flags, figures in ((), without), (BLAME, with_flag):
        status, _, err = report(*both, "--max-drop=0.1", *flags)
        reason = figures and "FAILED: new has a fully solved share of {} against {}".format(
            *figures
        )
        failures = err.removeprefix(UNUSED)
        assert (status, failures.partition(" for old")[0]) == (bool(figures), reason or "")


@pytest.mark.parametrize(
    ("old", "new", "excess"),
    [
        (twenty(TIMEOUT, 6), twenty(CRASH, 6), 0.3),
        ([TIMEOUT] * 3 + [CRASH] * 3 + [SOLVED] * 14, twenty(LOST, 6), 0.3),
        ([TIMEOUT] * 5 + [CRASH] + [SOLVED] * 14, [TIMEOUT] + [CRASH] * 5 + [SOLVED] * 14, 0.2),
    ],
)
def test_each_names_excess_is_added_and_none_offsets_another(jobs, report, old, new, excess):
    status, _, err = report(*jobs(old, new), "--max-drop=0.1", *BLAME, "--blame-agent", CRASH[1])
    assert (status, err.count(f"so a share of {excess} counts as solved for old\n")) == (1, 2)


def test_the_excess_counts_for_the_reward_too(jobs, report):
    both = jobs([TIMEOUT] * 6 + [HALF] * 14, [SOLVED] * 6 + [LOST] * 14)
    status, _, err = report(*both, "--max-drop=0.1", *BLAME)
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith("FAILED: new has a mean reward of 0.3 against 0.65 for old")


@pytest.mark.parametrize(("outcome", "status"), [(OWN, 0), (OUTAGE, 1)])
def test_only_what_the_flag_makes_the_agents_own_is_an_excess(jobs, report, outcome, status):
    both = jobs(twenty(outcome, 6), twenty(LOST, 6))
    assert report(*both, "--max-drop=0.1", "--blame-agent", outcome[1])[0] == status


@pytest.mark.parametrize(
    ("old", "new", "flags", "ending"),
    [
        (
            twenty(TIMEOUT, 8),
            [TIMEOUT] + [SOLVED] * 11 + [LOST] * 8,
            (),
            "interrupted trials (1 AgentTimeoutError for new; 8 AgentTimeoutError for old) count "
            f"as 0 for new and as 1 for old{HINT}",
        ),
        (
            twenty(TIMEOUT, 8),
            [TIMEOUT] + [SOLVED] * 11 + [LOST] * 8,
            BLAME,
            "trials scored 0 with an exception that you blame on the agent (1 AgentTimeoutError "
            "for new; 8 AgentTimeoutError for old), so a share of 0.35 counts as solved for old",
        ),
        (
            twenty(ERRORED, 1),
            twenty(TIMEOUT, 8),
            (),
            "interrupted trials (8 AgentTimeoutError for new; 1 ApiError for old) count as 0 for "
            "new and as 1 for old",
        ),
        (
            twenty(OUTAGE, 1),
            twenty(TIMEOUT, 8),
            BLAME,
            "interrupted trials (none for new; 1 BadGatewayError for old) count as 0 for new and "
            f"as 1 for old{HINT}; trials scored 0 with an exception that you blame on the agent "
            "(8 AgentTimeoutError for new; none for old)",
        ),
    ],
)
def test_a_reason_counts_both_sorts_of_exception_on_each_side(
    jobs, report, old, new, flags, ending
):
    err = report(*jobs(old, new), "--max-drop=0.1", *flags)[2]
    assert err.splitlines()[0].partition("a drop of more than 0.1; ")[2] == ending


def test_text_and_markdown_give_the_names_once_and_as_text(job, report):
    folder = job("j", trials("a", [TIMEOUT]) + trials("b", [(0, "<b>\n@x")]))
    flags = *BLAME, "--blame-agent=<b>\n@x", *BLAME, "--blame-agent=NoSuchError"
    line = "\nCounted as the agent's own, by `--blame-agent`: {}, {}\n"
    assert line.format("AgentTimeoutError", r"<b>\n@x") in report(folder, *flags)[1]
    markdown = report(folder, *flags, "--markdown")[1]
    assert line.format("`AgentTimeoutError`", r"`<b>\n@x`") in markdown
    assert "--blame-agent" not in report(folder)[1]


@pytest.mark.parametrize("form", [[], ["--markdown"]])
@pytest.mark.parametrize(
    ("name", "hint"),
    [("AgentTimeout", "; these start with it: AgentTimeoutError"), (ERRORED[1], "")],
)
def test_a_name_that_no_scored_trial_has_gets_one_line_and_changes_nothing(
    job, report, name, hint, form
):
    args = job("j", trials("a", [TIMEOUT, ERRORED])), *form
    line = f"pf-drift: --blame-agent {name}: no scored trial has an exception of this name{hint}\n"
    assert report(*args, *["--blame-agent", name] * 2) == (0, report(*args)[1], line)


def test_the_json_keeps_a_name_that_no_scored_trial_has(job, report):
    _, out, err = report(job("j", trials("a", [SOLVED])), *BLAME, "--json")
    assert (json.loads(out)["blamed_on_agent"], err) == ([TIMEOUT[1]], UNUSED)


def test_try_has_no_such_flag(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["try", *BLAME, "--", "true"])
    assert "unrecognized arguments: --blame-agent" in capsys.readouterr().err
