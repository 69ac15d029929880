"""Read a Harbor job's folder."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pf_drift.errors import UsageError
from pf_drift.jobs.harbor_json import lookup, read_if_whole, reading
from pf_drift.jobs.trial import TASK_NAME, Trial, read_trial, seed_and_kind


@dataclass(frozen=True)
class Job:
    trials: list[Trial]
    unfinished: int
    started: list[Path]  # the unfinished trials that have a folder
    other_tasks: list[str]  # the ids of their trials
    is_partial: bool  # it may lack trials that it does not count


def is_job(folder: Path) -> bool:
    with reading(folder / "result.json", "a result"):
        return isinstance(read_if_whole(folder / "result.json").get("n_total_trials"), int)


def find_report(folder: Path) -> tuple[Path, int, str]:
    """A trial's report, with the seed and kind to grade it on."""
    path = folder / "result.json"
    if is_job(folder):
        raise UsageError(
            f"{folder} is a job's folder. Grade one of the trials in it, or use `pf-drift report`."
        )
    if not path.is_file():
        raise UsageError(f"{folder} is not a trial's folder. To grade a report, give its --seed.")
    with reading(path, "a trial"):
        name = lookup(json.loads(path.read_bytes()), "task_name", str, required=True)
        if not TASK_NAME.fullmatch(name):
            raise UsageError(f"{folder} is a trial of another task, {name}")
        if not (folder / "artifacts").is_dir():
            raise UsageError(f"{folder} has no artifacts/, so there is no report to grade")
        return folder / "artifacts/app/output/drift.json", *seed_and_kind(name)


def _planned_trials(folder: Path, children: list[Path]) -> int:
    path = folder / "result.json"
    with reading(path, "a job's result"):
        if path.exists() and "trial_name" not in (result := json.loads(path.read_bytes())):
            return int(lookup(result, "n_total_trials", int, required=True))
    nearby = next(filter(is_job, [*children, folder.resolve().parent]), None)
    hint = f" Did you mean {nearby}?" if nearby else ""
    raise UsageError(f"{folder} is not a Harbor job: it has no job's result.json.{hint}")


def _is_from_a_diff(folder: Path) -> bool:
    path = folder / "config.json"
    with reading(path, "a job's configuration"):
        config = json.loads(path.read_bytes()) if path.exists() else {}
        return any(job["action"] == "diff" for job in lookup(config, "source_jobs", list) or [])


def _not_run_again(cut_off: list[Path], finished: list[Path], missing: int) -> list[Path]:
    """A resumed job keeps a cut-off result beside the new one, so only its count can tell."""
    tasks = {folder.name.rpartition("__")[0] for folder in finished}
    likeliest_first = sorted(cut_off, key=lambda folder: folder.name.rpartition("__")[0] in tasks)
    return likeliest_first[: max(missing, 0)]


def read_job(folder: Path) -> Job:
    if not folder.is_dir():
        why = "it is a file, not a folder" if folder.exists() else "there is no such folder"
        raise UsageError(f"{folder} is not a Harbor job: {why}")
    children = sorted(child for child in folder.iterdir() if child.is_dir())
    planned = _planned_trials(folder, children)
    trials, others, started, cut_off = [], [], [], []
    for child in children:
        path = child / "result.json"
        with reading(path, "a trial"):
            try:
                result = json.loads(path.read_bytes())
            except FileNotFoundError:
                if (child / "config.json").exists():
                    started.append(child)
                continue
            except ValueError:
                cut_off.append(child)
                continue
            if TASK_NAME.fullmatch(lookup(result, "task_name", str, required=True)):
                trials.append(read_trial(child, result))
            else:
                others.append(lookup(result, "id", str) or str(child))
    missing = planned - len({trial.id or trial.name for trial in trials}) - len(set(others))
    started += _not_run_again(cut_off, [Path(t.name) for t in trials], missing - len(started))
    if is_diff := _is_from_a_diff(folder):  # its regrades keep the conditions of the first run
        trials = [replace(t, conditions=t.conditions - {("source_trial", True)}) for t in trials]
    return Job(trials, max(missing, len(started)), sorted(started), others, is_diff)
