"""The grading rules. A metric passes when it has no faults."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, islice

from fault_order import IN_ACCOUNT, UNKNOWN, most_helpful_first
from reference import Answer, BySleeve
from submission import Report, Source, UnreadableError, is_number, log_frames, read_report, show

TOLERANCE = Fraction(1, 10**8)
MAX_FAULTS = 20  # for each metric, to keep the log short
RAISED = "raised"  # follows a metric's name in its fault, where it crashed

Faults = dict[str, list[str]]


def is_close(given: object, right: Fraction) -> bool:
    """Exactly |given - right| <= TOLERANCE, cross-multiplied, as that is much faster."""
    if not is_number(given):
        return False
    (a, b), (c, d) = given.as_integer_ratio(), right.as_integer_ratio()
    return abs(a * d - c * b) * TOLERANCE.denominator <= b * d * TOLERANCE.numerator


def given_at(parent: Report, key: str) -> str:
    return show(parent[key]) if key in parent else "nothing"


def figure_faults(
    where: str, given: object, right: BySleeve, *, may_omit_zero: bool
) -> Iterator[str]:
    if not isinstance(given, dict):
        yield f"{where}: got {show(given)}, expected an object of figures by sleeve"
        return
    for sleeve, figure in right.items():
        if sleeve not in given and may_omit_zero and figure == 0:
            continue
        if not is_close(given.get(sleeve), figure):
            yield f"{where}.{sleeve}: got {given_at(given, sleeve)}, expected {float(figure)}"
    for sleeve in given:
        if sleeve not in right:
            yield f"{where}: {UNKNOWN} sleeve {show(sleeve)}, expected {', '.join(right)}"


def account_faults(given: object, right: dict[str, BySleeve]) -> Iterator[str]:
    if not isinstance(given, dict):
        yield f"account_weights: got {show(given)}, expected an object of accounts"
        return
    for account, weights in right.items():
        where = IN_ACCOUNT + account
        yield from figure_faults(where, given.get(account, {}), weights, may_omit_zero=True)
    known = ", ".join(right)
    for account in given:
        if account not in right:
            yield f"account_weights: {UNKNOWN} account {show(account)}, expected {known}"


def as_of_and_weights(report: Report, answer: Answer) -> Iterator[str]:
    if report.get("as_of") != answer.as_of:
        yield f"as_of: got {given_at(report, 'as_of')}, expected {show(answer.as_of)}"
    keys = ("account_weights", "household_weights", "drift")
    if missing := [key for key in keys if key not in report]:
        yield from (f"{key}: got nothing, expected an object" for key in missing)
        return
    accounts, weights, drift = (report[key] for key in keys)
    faults = chain(
        account_faults(accounts, answer.account_weights),
        figure_faults("household_weights", weights, answer.household_weights, may_omit_zero=True),
        figure_faults("drift", drift, answer.drift, may_omit_zero=False),
    )
    yield from most_helpful_first(faults, accounts, answer.account_weights)


def is_breach(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("sleeve"), str)
        and entry.get("rule") in ("absolute", "relative")
        and is_number(entry.get("drift"))
    )


def quotes_its_drift(entry: Report, report: Report, answer: Answer) -> bool:
    """The report's own drift counts too, so that one valuation error is not charged twice."""
    drifts = report.get("drift")
    own = drifts.get(entry["sleeve"]) if isinstance(drifts, dict) else None
    return is_close(entry["drift"], answer.drift[entry["sleeve"]]) or (
        is_number(own) and is_close(entry["drift"], Fraction(own))
    )


def breaches_exact(report: Report, answer: Answer) -> Iterator[str]:
    entries = report.get("breaches")
    if not isinstance(entries, list):
        yield f"breaches: got {given_at(report, 'breaches')}, expected a list"
        return
    listed = set()
    for index, entry in enumerate(entries):
        if not is_breach(entry):
            shape = '{"sleeve": text, "rule": "absolute" or "relative", "drift": number}'
            yield f"breaches[{index}]: got {show(entry)}, expected {shape}"
            continue
        breach = entry["sleeve"], entry["rule"]
        listed.add(breach)
        if breach not in answer.breaches:
            yield f"breaches[{index}]: got {show(breach)}, expected no such breach"
        elif not quotes_its_drift(entry, report, answer):
            right = float(answer.drift[entry["sleeve"]])
            yield f"breaches[{index}].drift: got {entry['drift']}, expected {right}"
    for breach in sorted(answer.breaches - listed):
        yield f"breaches: got no entry for {show(breach)}, expected one"


METRICS = {"as_of_and_weights": as_of_and_weights, "breaches_exact": breaches_exact}


def shortened(faults: Iterator[str]) -> list[str]:
    first = list(islice(faults, MAX_FAULTS))
    more = sum(1 for _ in faults)
    return [*first, f"and {more:,} more"] if more else first


def grade(path: Source, answer: Answer) -> Faults:
    try:
        report = read_report(path)
    except UnreadableError as reason:
        name = "drift.json" if isinstance(path, bytes) else path.name
        return {metric: [f"{name} {reason}"] for metric in METRICS}
    faults: Faults = {}
    for metric, check in METRICS.items():
        try:
            faults[metric] = shortened(check(report, answer))
        except (Exception, SystemExit) as error:  # an error would drop the trial from Harbor's mean
            log_frames(error)
            faults[metric] = [f"{metric} {RAISED} {type(error).__name__} on this report"]
    return faults


def rewards(faults: Faults) -> dict[str, float]:
    scores = {metric: float(not found) for metric, found in faults.items()}
    return {"reward": sum(scores.values()) / len(scores), **scores}
