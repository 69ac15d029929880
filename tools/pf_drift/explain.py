"""The sum behind an account cell, for a person to check against their own figures."""

import re
from fractions import Fraction

from pf_drift.problem import Problem
from pf_drift.task import Household, household, reference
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


def work_out_first_cell(problem: Problem, faults: list[str]) -> list[str]:
    """The working for the first of these faults that is an account cell's, if any is."""
    for fault in faults:
        if cell := re.match(r"account_weights\.([^.:]+)\.(\w+): ", fault):
            inputs = household.parse_household(problem.files)
            return _working(inputs, problem.answer["as_of"], cell[1], cell[2])
    return []
