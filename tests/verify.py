"""The verifier's entry: grade the report, and write the files that Harbor reads."""

import json
import traceback
from dataclasses import dataclass
from pathlib import Path

from grading import Faults, grade, rewards
from household import Household, read_household
from reference import Answer, work_out
from submission import Source

APP, LOGS = Path("/app"), Path("/logs/verifier")


@dataclass(frozen=True)
class Verdict:
    faults: Faults
    causes: dict[str, list[str]]  # by metric

    def explain(self, metric: str) -> str:
        """Why the metric was lost, or nothing if it passed."""
        return explain(self.faults[metric], self.causes[metric])


def explain(faults: list[str], causes: list[str]) -> str:
    return "\n".join([f"likely cause: {', '.join(causes)}", *faults]) if faults else ""


def likely_causes(
    report: Source, household: Household, answer: Answer, faults: Faults
) -> dict[str, list[str]]:
    if any(faults.values()):
        try:
            # Imported late, so that even a broken or missing cause*.py cannot cost the reward.
            from causes import diagnose

            causes = diagnose(report, household, answer, faults)
            return {metric: list(map(str, causes[metric])) for metric in faults}
        except (Exception, SystemExit):
            traceback.print_exc()
    return {metric: ["other"] if found else [] for metric, found in faults.items()}


def judge(report: Source, household: Household, answer: Answer) -> Verdict:
    faults = grade(report, answer)
    return Verdict(faults, likely_causes(report, household, answer, faults))


def details(metric: str, faults: list[str], causes: list[str]) -> dict[str, object]:
    """One metric's entry, in the layout that Harbor's viewer shows."""
    score = float(not faults)
    criterion = {"name": metric, "value": score, "weight": 1.0, "raw": not faults}
    return {
        "kind": "programmatic",
        "score": score,
        "criteria": [criterion | {"reasoning": explain(faults, causes)}],
        "causes": causes,
    }


def verify(app: Path = APP, logs: Path = LOGS) -> Verdict:
    """Grade `app`'s report, and write its reward in `logs`. Unreadable inputs leave no reward."""
    household = read_household(app)
    verdict = judge(app / "output/drift.json", household, work_out(household))
    entries = {m: details(m, faults, verdict.causes[m]) for m, faults in verdict.faults.items()}
    logs.mkdir(parents=True, exist_ok=True)
    (logs / "reward-details.json").write_text(json.dumps(entries, indent=2) + "\n")
    (logs / "reward.json").write_text(json.dumps(rewards(verdict.faults)) + "\n")
    return verdict
