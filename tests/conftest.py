"""Grade the report once, and write the files that Harbor reads."""

import json
import os
import traceback
from pathlib import Path

import pytest

from grading import Faults, grade, rewards
from household import Household, read_household
from reference import Answer, work_out


def likely_causes(
    report: Path, household: Household, answer: Answer, faults: Faults
) -> dict[str, list[str]]:
    if any(faults.values()):
        try:
            # Imported late, so that even a broken causes.py cannot cost the reward.
            from causes import diagnose

            return diagnose(report, household, answer, faults)
        except Exception:
            traceback.print_exc()
    return {metric: ["other"] if found else [] for metric, found in faults.items()}


def details(metric: str, faults: list[str], causes: list[str]) -> dict[str, object]:
    """One metric's entry, in the layout that Harbor's viewer shows."""
    score = float(not faults)
    criterion = {"name": metric, "value": score, "weight": 1.0, "raw": not faults}
    return {
        "kind": "programmatic",
        "score": score,
        "criteria": [criterion | {"reasoning": "\n".join(faults)}],
        "causes": causes,
    }


@pytest.fixture(scope="session")
def complaints() -> dict[str, str]:
    """What is wrong under each lost metric. An error in the inputs leaves no reward."""
    app, logs = Path(os.environ["APP_DIR"]), Path(os.environ["VERIFIER_LOG_DIR"])
    report = app / "output/drift.json"
    household = read_household(app)
    answer = work_out(household)
    faults = grade(report, answer)
    (logs / "reward.json").write_text(json.dumps(rewards(faults)) + "\n")

    causes = likely_causes(report, household, answer, faults)
    entries = {metric: details(metric, faults[metric], causes[metric]) for metric in faults}
    (logs / "reward-details.json").write_text(json.dumps(entries, indent=2) + "\n")
    return {
        metric: "\n".join([f"likely cause: {', '.join(causes[metric])}", *found])
        for metric, found in faults.items()
        if found
    }
