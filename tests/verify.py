"""The verifier's entry: grade the report, and write the files that Harbor reads."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grading import METRICS, Faults, grade, rewards
from household import Household, read_household
from reference import Answer, work_out
from submission import Source, log_frames

Hints = dict[str, str]  # by cause


@dataclass(frozen=True)
class Verdict:
    faults: Faults
    causes: dict[str, list[str]]  # by metric
    hints: Hints

    def explain(self, metric: str) -> str:
        """Why the metric was lost, or nothing if it passed."""
        return explain(self.faults[metric], self.causes[metric], self.hints)


def explain(faults: list[str], causes: list[str], hints: Hints) -> str:
    advice = [f"  {cause}: {hints[cause]}" for cause in causes if cause in hints]
    return "\n".join([f"likely cause: {', '.join(causes)}", *advice, *faults]) if faults else ""


@contextmanager
def optional() -> Iterator[None]:
    """The cause*.py files are imported in here, so that even a broken one costs no reward."""
    try:
        yield
    except (Exception, SystemExit) as error:
        # A task of another subject deletes them on purpose.
        if not (isinstance(error, ModuleNotFoundError) and error.name in ("causes", "cause_hints")):
            log_frames(error)


def likely_causes(
    report: Source, household: Household, answer: Answer, faults: Faults
) -> dict[str, list[str]]:
    if any(faults.values()):
        with optional():
            from causes import diagnose

            causes = diagnose(report, household, answer, faults)
            return {metric: list(map(str, causes[metric])) for metric in faults}
    return {metric: ["other"] if found else [] for metric, found in faults.items()}


def hints_for(causes: dict[str, list[str]], household: Household, answer: Answer) -> Hints:
    if any(causes.values()):
        with optional():
            from cause_hints import hint

            return {c: str(hint(c, household, answer)) for found in causes.values() for c in found}
    return {}


def judge(report: Source, household: Household, answer: Answer) -> Verdict:
    faults = grade(report, answer)
    causes = likely_causes(report, household, answer, faults)
    return Verdict(faults, causes, hints_for(causes, household, answer))


def details(verdict: Verdict, metric: str) -> dict[str, object]:
    """One metric's entry, in the layout that Harbor's viewer shows."""
    passed = not verdict.faults[metric]
    criterion = {"name": metric, "value": float(passed), "weight": 1.0, "raw": passed}
    return {
        "kind": "programmatic",
        "score": float(passed),
        "criteria": [criterion | {"reasoning": verdict.explain(metric)}],
        "causes": verdict.causes[metric],
    }


def verify(app: Path, logs: Path) -> Verdict:
    """Grade `app`'s report, and write its reward in `logs`. Unreadable inputs leave no reward."""
    household = read_household(app)
    verdict = judge(app / "output/drift.json", household, work_out(household))
    entries = {metric: details(verdict, metric) for metric in METRICS}
    logs.mkdir(parents=True, exist_ok=True)
    (logs / "reward-details.json").write_text(json.dumps(entries, indent=2) + "\n")
    (logs / "reward.json").write_text(json.dumps(rewards(verdict.faults)) + "\n")
    return verdict
