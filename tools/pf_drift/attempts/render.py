"""Sum up a program's attempts as `report` does a job's trials, and explain its losses."""

from collections.abc import Iterator
from pathlib import Path

from pf_drift.attempts.run import Attempt
from pf_drift.explain import explain_result
from pf_drift.jobs.redact import Redactor
from pf_drift.jobs.render import describe, first_few, rate_lines
from pf_drift.jobs.summary import summarize_agent
from pf_drift.jobs.trial import Trial
from pf_drift.problem import Problem, Result
from pf_drift.shapes import Summary
from pf_drift.text import lines_to_text

_MAX_FAULTS, _MAX_ERROR_LINES = 2, 20


def _causes(result: Result) -> list[str]:
    return sorted({cause for found in result.causes.values() for cause in found})


def summarize_attempts(attempts: list[Attempt], program: str, kind: str) -> Summary:
    trials = [
        Trial(
            job="",
            name=f"seed {attempt.seed}",
            agent=Path(program).name,
            model=None,
            rewards=attempt.result.rewards,
            causes=_causes(attempt.result),
            exception=attempt.exception,
            seed=attempt.seed,
            kind=kind,
            agent_seconds=attempt.seconds,
        )
        for attempt in attempts
    ]
    return {
        "job": "",
        "jobs": [],
        "agents": [summarize_agent(trials, Redactor())],
        "comparisons": [],
        "other_tasks": 0,
        "unfinished": 0,
        "unfinished_by_job": {},
        "unfinished_trials": [],
        "partial_jobs": [],
        "blamed_on_agent": [],
    }


def _other_hints(attempts: list[Attempt], explained: Attempt | None) -> Iterator[str]:
    """A line for each further cause of a wrong report: its first seed, and its hint."""
    told = {"no_report", *(explained.result.hints if explained else ())}
    for attempt in attempts:
        for cause, hint in attempt.result.hints.items():
            if cause not in told:
                told.add(cause)
                yield f"{cause}, first on seed {attempt.seed}: {hint}"


def _first_losses(attempts: list[Attempt], kind: str) -> Iterator[str]:
    def section(attempt: Attempt, title: str, lines: list[str]) -> list[str]:
        inputs = f"inputs: pf-drift show --seed {attempt.seed} --kind {kind} --out APP"
        return ["", f"seed {attempt.seed} {title}", *(f"  {line}" for line in (*lines, inputs))]

    def has_report(attempt: Attempt) -> bool:
        return "no_report" not in _causes(attempt.result)

    reported = list(filter(has_report, attempts))
    if wrong := next((a for a in reported if a.result.rewards["reward"] < 1), None):
        why = explain_result(Problem(wrong.seed, kind), wrong.result, _MAX_FAULTS)
        yield from section(wrong, "left a wrong report", list(why))
    if hints := list(_other_hints(attempts, wrong)):
        yield from ("", *hints)
    if not reported:  # facts and not orders, as the user may have done all of this
        yield ""
        yield "No seed left a report. It is expected at {app}/output/drift.json."
        yield "{app} is the seed's folder, which takes the place of /app. A program gets that"
        yield "folder from {app} in its command, or from APP_DIR. Standard output is dropped."
        if left := next((a.left for a in attempts if a.left), None):
            names = ", ".join(f"an empty {name}" if name == "drift.json" else name for name in left)
            yield f"In output/, the program left {names}."
    if failed := next((a for a in attempts if a.exception or not has_report(a)), None):
        title = f"ended in {failed.exception}" if failed.exception else "left no report"
        title += ", at the limit that --timeout sets" if failed.exception == "timeout" else ""
        end = failed.errors.expandtabs().rstrip(" \n")  # a last \r may be the very mistake
        yield from section(failed, title, end.split("\n")[-_MAX_ERROR_LINES:] if end else [])


def render_attempts(summary: Summary, attempts: list[Attempt]) -> str:
    [row] = summary["agents"]
    lines = first_few([f"  {trial['trial']}  ({describe(trial)})" for trial in row["to_open"]])
    rates = rate_lines(row, f"{row['agent']} ({row['kind']})")
    return lines_to_text([*rates, *lines, *_first_losses(attempts, row["kind"])])
