"""Explain one graded report."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from pathlib import Path

from pf_drift.errors import UsageError
from pf_drift.problem import Problem, Result, worked_out
from pf_drift.task import Household, fault_order, generate, household, reference, submission, verify
from pf_drift.text import align


def _working(inputs: Household, as_of: str, account: str, sleeve: str) -> list[str]:
    values = reference.market_values(inputs, dict.fromkeys(inputs.held, as_of))
    rows = []
    for (owner, ticker), quantity in inputs.positions.items():
        if (owner, inputs.sleeve_of[ticker]) == (account, sleeve):
            close = inputs.closes[ticker][as_of]
            rows.append((f"{ticker} {float(quantity):.4f} x {close}", quantity * Fraction(close)))
    if sleeve == "cash":
        rows.append(("the account's cash", inputs.cash[account]))
    rows.append(("sum" if rows else "nothing is held here", values[account][sleeve]))
    rows.append(("the household's total", reference.total_value(values)))
    table = align([("", name, f"{float(value):12,.2f}") for name, value in rows])
    return [f"working for {account}.{sleeve}, at the closes of {as_of}:", *table.splitlines()]


def _work_out_first_cell(problem: Problem, faults: list[str]) -> list[str]:
    """The sum behind the first wrong account cell, for a person to check against their own."""
    inputs, answer = worked_out(problem)
    for fault in faults:
        for account, sleeve in product(inputs.cash, inputs.targets):
            if fault.startswith(f"{fault_order.IN_ACCOUNT}{account}.{sleeve}: "):
                return _working(inputs, answer.as_of, account, sleeve)
    return []


def explain_result(
    problem: Problem, result: Result, max_faults: int | None = None
) -> Iterator[str]:
    """Each metric's score, and where it was lost, its causes, hints, faults and working."""
    hints = result.hints
    for metric, faults in result.faults.items():
        causes, shown = result.causes[metric], faults[:max_faults]
        lines = verify.explain(shown, causes, hints).splitlines()
        lines += _work_out_first_cell(problem, shown)
        hints = {cause: hint for cause, hint in hints.items() if cause not in causes}
        yield f"{metric}: {result.rewards[metric]}"
        yield from (f"  {line}" for line in lines)


def _inputs_beside(source: submission.Source, names: Iterable[str]) -> dict[str, str]:
    """The start of each of these inputs that lies in X, where the report is X/output/drift.json."""
    found = {}
    if isinstance(source, Path) and source.absolute().match("output/drift.json"):
        for name in names:
            if (path := source.absolute().parents[1] / name).is_file():
                with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                    found[name] = file.read(submission.MAX_BYTES)
    return found


def _named_most(problems: list[Problem], text: str) -> Problem | None:
    """The one problem whose accounts the text names most, with or without leading zeros."""

    def mentions(problem: Problem) -> int:
        accounts = (re.escape(account.lstrip("0")) for account in problem.answer["account_weights"])
        return sum(bool(re.search(rf"(?<![\w.])0*{name}\b", text)) for name in accounts)

    counts = list(map(mentions, problems))
    return problems[counts.index(max(counts))] if counts.count(max(counts)) == 1 else None


def find_problem(source: submission.Source, seed: int) -> Problem:
    """The seed's problem of the kind that the report, or else the accounts beside it, are for."""
    problems = [Problem(seed, kind) for kind in generate.KINDS]
    texts = list(_inputs_beside(source, [household.ACCOUNTS]).values())
    with suppress(submission.UnreadableError):
        texts.insert(0, json.dumps(submission.read_report(source)))
    for text in texts:
        if problem := _named_most(problems, text):
            return problem
    first, *others = (problem.grade(source) for problem in problems)
    if any((other.rewards, other.causes) != (first.rewards, first.causes) for other in others):
        raise UsageError(
            f"the report's accounts do not show which kind of seed {seed} it is for, and the "
            f"result depends on that. Give --kind: {' or '.join(generate.KINDS)}."
        )
    return Problem(seed)


def note_other_inputs(source: submission.Source, problem: Problem) -> Iterator[str]:
    """A line, if the inputs beside the report are not the seed's. Its causes may then be false."""
    files = problem.files
    beside = _inputs_beside(source, sorted(files, reverse=True))  # the price files come last
    if edited := [name for name in beside if beside[name].splitlines() != files[name].splitlines()]:
        names = ", ".join(edited[:3]) + (f" and {len(edited) - 3} more" if edited[3:] else "")
        yield (
            f"note: the inputs beside this report differ from the seed's in {names}, "
            "and it is graded against the seed's"
        )
