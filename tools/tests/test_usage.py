"""A row's tokens, cost and time rest on the trials that recorded them."""

import re

import pytest

from jobs import summary_of, trial


def test_cost_and_time_are_of_scored_trials_and_exceptions_of_both(job, report):
    def spent(tokens, cost, seconds, exception):
        return {
            "agent_result": {"n_input_tokens": tokens, "n_output_tokens": 100, "cost_usd": cost},
            "agent_execution": {
                "started_at": "2026-01-01T00:00:00Z",
                "finished_at": f"2026-01-01T00:00:{seconds}Z",
            },
            "exception_info": exception and {"exception_type": exception},
        }

    trials = [
        trial(1, 1, **spent(900, 0.25, 10, None)),
        trial(2, 0, **spent(2900, 0.75, 30, "Down")),
    ]
    trials += [trial(3, None, **spent(1, 9, 59, "Auth")), trial(1, 1, agent="b")]
    folder = job("j", trials)
    keys = "mean_tokens", "mean_cost_usd", "mean_agent_seconds", "exceptions"
    assert [[row[key] for key in keys] for row in summary_of(folder)["agents"]] == [
        [2000, 0.5, 20, {"Down": 1}],
        [None, None, None, {}],
    ]
    assert (
        "  exceptions in scored trials: Down 1\n  exceptions in errored trials: Auth 1\n"
        "  per scored trial: 2,000 tokens, $0.5000, 20.0 s"
    ) in report(folder)[1]


def test_the_total_cost_includes_errored_trials(job, report):
    costs = {1: 0.1, None: 5.0, 0: None}
    trials = [trial(1, reward, agent_result={"cost_usd": cost}) for reward, cost in costs.items()]
    folder = job("j", [*trials, trial(1, 1, agent="b")])
    totals = [(r["total_cost_usd"], r["trials_with_cost"]) for r in summary_of(folder)["agents"]]
    assert totals == [(5.1, 2), (None, 0)]
    for form in [], ["--markdown"]:
        assert re.findall(
            r"at least \$[\d.]+, recorded by .* trials", report(folder, *form)[1]
        ) == ["at least $5.1000, recorded by 2 of 3 trials"]


def test_a_model_with_no_price_does_not_look_free(job, report):
    folder = job("j", [trial(1, 1, agent_result={"n_input_tokens": 400_000, "cost_usd": 0.0})])
    out = report(folder)[1]
    assert "  per scored trial: 400,000 tokens\n" in out
    assert "$" not in out
    [row] = summary_of(folder)["agents"]
    assert (row["mean_cost_usd"], row["total_cost_usd"]) == (None, None)


def test_a_timeout_with_a_cost_of_0_does_not_lower_the_mean(job, report):
    cut_off = {"exception_info": {"exception_type": "AgentTimeoutError"}}
    paid, unpaid = ({"agent_result": {"cost_usd": cost}} for cost in (0.5, 0))
    folder = job("j", [trial(1, 1, **paid), trial(2, 0, **unpaid, **cut_off)])
    assert "  per scored trial: $0.5000 (on 1 of 2 trials)\n" in report(folder)[1]


@pytest.mark.parametrize(
    ("tokens", "cost", "figures", "with_cost"),
    [
        (0, None, "100,000 tokens (on 1 of 2 trials), $0.4000 (on 1 of 2 trials)", 1),
        (0, 0, "100,000 tokens (on 1 of 2 trials), $0.4000 (on 1 of 2 trials)", 1),
        (0, 0.2, "100,000 tokens (on 1 of 2 trials), $0.3000", 2),
        (None, 0, "100,000 tokens (on 1 of 2 trials), $0.4000 (on 1 of 2 trials)", 1),
        (50_000, 0, "75,000 tokens, $0.4000 (on 1 of 2 trials)", 1),
        (50_000, None, "75,000 tokens, $0.4000 (on 1 of 2 trials)", 1),
    ],
)
def test_0_is_no_record_and_a_figure_says_if_it_rests_on_some_trials(
    job, report, tokens, cost, figures, with_cost
):
    def used(tokens, cost):
        return {"agent_result": {"n_input_tokens": tokens, "n_output_tokens": 0, "cost_usd": cost}}

    timed = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:09Z"}
    whole = trial(1, 1, **used(100_000, 0.4), agent_execution=timed)
    folder = job("j", [whole, trial(2, 0, **used(tokens, cost)), trial(3, None, **used(7, None))])
    figures += ", 9.0 s (on 1 of 2 trials)"
    assert f"  per scored trial: {figures}\n" in report(folder)[1]
    assert f"| `{figures}` |" in report(folder, "--markdown")[1]
    assert summary_of(folder)["agents"][0]["trials_with_cost"] == with_cost
