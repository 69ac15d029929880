"""Find the report in a trial's folder, for `grade`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pf_drift.errors import UsageError
from pf_drift.jobs.harbor_json import lookup, reading
from pf_drift.jobs.read import is_job
from pf_drift.jobs.trial import (
    REPORT,
    TASK_NAME,
    is_scored,
    read_causes,
    read_exception,
    seed_and_kind,
)
from pf_drift.task import generate

# What was seen, for each exception that `report` gives and Harbor does not.
_SEEN = {
    "report_not_collected": "the trial's report could not be downloaded",
    "no_reply_recorded": "the trial left no report and recorded no output tokens",
}


class ReportToGrade(NamedTuple):
    path: Path
    seed: int
    kind: str
    ending: list[str]  # a line, if `report` gives its trial an exception


def _ending(folder: Path, result: dict[str, Any]) -> list[str]:
    causes = []
    with suppress(UsageError, OSError):  # grading a report again needs no verifier's file
        causes = read_causes(folder)
    if not (exception := read_exception(folder, result, causes)):
        return []
    if seen := _SEEN.get(exception):
        return [f"{seen}, which `pf-drift report` calls {exception}, and Harbor scored it 0"]
    outcome = "scored it all the same" if is_scored(result) else "did not score it"
    return [f"the trial ended in the exception {exception}, and Harbor {outcome}"]


def find_report(folder: Path) -> ReportToGrade:
    path = folder / "result.json"
    if is_job(folder):
        raise UsageError(
            f"{folder} is a job's folder. Grade one of the trials in it, or use `pf-drift report`."
        )
    if not path.is_file():
        raise UsageError(f"{folder} is not a trial's folder. To grade a report, give its --seed.")
    with reading(path, "a trial"):
        result = json.loads(path.read_bytes())
        name = lookup(result, "task_name", str, required=True)
        if not TASK_NAME.fullmatch(name):
            raise UsageError(f"{folder} is a trial of another task, {name}")
        ending = _ending(folder, result)
        if not (folder / "artifacts").is_dir():
            why = f"{folder} has no artifacts/, so there is no report to grade"
            raise UsageError("; ".join([why, *ending]))
        seed, kind = seed_and_kind(name)
    if kind not in generate.KINDS:
        raise UsageError(f"{folder} is a trial of the kind {kind}, which this copy does not have")
    return ReportToGrade(folder / f"artifacts{REPORT}", seed, kind, ending)
