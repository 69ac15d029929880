"""Read a Harbor job's folder."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from pf_drift.errors import UsageError
from pf_drift.jobs.conditions import locked_in_job
from pf_drift.jobs.harbor_json import lookup, read_if_there, read_if_whole, reading
from pf_drift.jobs.trial import TASK_NAME, Trial, read_trial, seed_and_kind
from pf_drift.task import generate


@dataclass(frozen=True)
class Job:
    trials: list[Trial]
    planned: int  # for a regraded job, as many trials as its sources planned
    finished: int  # other tasks' trials too
    started: list[Path]  # the unfinished trials that have a folder
    other_tasks: list[str]  # the ids of their trials
    is_partial: bool = False  # it may lack trials that it does not count


def is_job(folder: Path) -> bool:
    with reading(folder / "result.json", "a result"):
        result = read_if_whole(folder / "result.json")
    return isinstance(result, dict) and isinstance(result.get("n_total_trials"), int)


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
        seed, kind = seed_and_kind(name)
    if kind not in generate.KINDS:
        raise UsageError(f"{folder} is a trial of the kind {kind}, which this copy does not have")
    return folder / "artifacts/app/output/drift.json", seed, kind


def _planned_trials(folder: Path, children: list[Path]) -> int:
    path = folder / "result.json"
    with reading(path, "a job's result"):
        if path.exists() and "trial_name" not in (result := json.loads(path.read_bytes())):
            return int(lookup(result, "n_total_trials", int, required=True))
    nearby = next(filter(is_job, [*children, folder.resolve().parent]), None)
    hint = f" Did you mean {nearby}?" if nearby else ""
    raise UsageError(f"{folder} is not a Harbor job: it has no job's result.json.{hint}")


def _not_run_again(cut_off: list[Path], finished: list[Trial], missing: int) -> list[Path]:
    """A resumed job keeps a cut-off result beside the new one, so only its count can tell."""
    tasks = {Path(trial.name).name.rpartition("__")[0] for trial in finished}
    likeliest_first = sorted(cut_off, key=lambda folder: folder.name.rpartition("__")[0] in tasks)
    return likeliest_first[: max(missing, 0)]


def _read_alone(folder: Path) -> Job:
    """The job as its own folder has it."""
    if not folder.is_dir():
        why = "it is a file, not a folder" if folder.exists() else "there is no such folder"
        raise UsageError(f"{folder} is not a Harbor job: {why}")
    children = sorted(child for child in folder.iterdir() if child.is_dir())
    planned, locked = _planned_trials(folder, children), locked_in_job(folder)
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
                trials.append(read_trial(child, result, locked))
            else:
                others.append(lookup(result, "id", str) or str(child))
    finished = len({trial.id or trial.name for trial in trials}) + len(set(others))
    started += _not_run_again(cut_off, trials, planned - finished - len(started))
    return Job(trials, max(planned, finished + len(started)), finished, sorted(started), others)


def _find_source(source: dict[str, Any], folder: Path) -> Job | None:
    """The job with the recorded id, at the recorded path or beside this one."""
    job_id, path = lookup(source, "job_id", str), lookup(source, "path", str)
    for place in chain([Path(path)] if path else [], folder.parent.glob("*")) if job_id else ():
        # Damage in another folder must not keep this job from opening.
        with suppress(UsageError, OSError), reading(place, "a job"):
            if lookup(read_if_there(place / "result.json"), "id", str) == job_id:
                return read_job(place)
    return None


def read_job(folder: Path) -> Job:
    """A job, with what only its sources can tell."""
    job = _read_alone(folder)
    with reading(folder / "config.json", "a job's configuration"):
        named = lookup(read_if_there(folder / "config.json"), "source_jobs", list) or []
        is_diff = any(source["action"] == "diff" for source in named)
        sources = [found for each in named if (found := _find_source(each, folder.resolve()))]
    # A lock tells only of the run before it, which may have been a regrade too.
    seen = {t.id: t.task_seen for source in sources for t in source.trials if t.id}
    trials = [replace(t, task_seen=seen.get(t.source_id or "", t.task_seen)) for t in job.trials]
    if is_diff:  # it leaves out what it reuses, but keeps the conditions of what it regrades
        return replace(job, trials=[replace(t, is_regraded=False) for t in trials], is_partial=True)
    # A regrade forgets the trials that its sources lacked.
    planned = max(job.planned, sum(source.planned for source in sources))
    lacks_a_source = len(sources) < len(named) if named else any(t.is_regraded for t in trials)
    is_partial = lacks_a_source or any(source.is_partial for source in sources)
    return replace(job, trials=trials, planned=planned, is_partial=is_partial)
