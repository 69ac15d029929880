"""Explain one graded report."""

import json
from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from pf_drift.problem import Problem, Result, worked_out
from pf_drift.task import Household, fault_order, generate, reference, submission, verify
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


def _has_more_accounts(source: submission.Source, of: Problem, than: Problem) -> bool:
    """Whether the report names more of one household's accounts, with or without leading zeros."""
    try:
        text = json.dumps(submission.read_report(source))
    except submission.UnreadableError:
        return False

    def named(problem: Problem) -> int:
        accounts = problem.answer["account_weights"]
        return sum(f'{account.lstrip("0")}"' in text for account in accounts)

    return named(of) > named(than)


def better_kinds(source: submission.Source, problem: Problem, reward: float) -> Iterator[str]:
    for kind in sorted(generate.KINDS.keys() - {problem.kind}) if reward < 1 else ():
        other = Problem(problem.seed, kind)
        if (score := other.grade(source).rewards["reward"]) > reward:
            yield f"note: this report scores {score} with --kind {kind}"
        elif _has_more_accounts(source, of=other, than=problem):
            yield f"note: this report has the accounts that --kind {kind} gives"
