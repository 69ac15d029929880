"""Read a Harbor job's folder."""

import json
from dataclasses import dataclass
from pathlib import Path

from pf_drift.errors import UsageError
from pf_drift.jobs.harbor_json import lookup, read_if_whole, reading
from pf_drift.jobs.locks import read_job_lock
from pf_drift.jobs.trial import TASK_NAME, Trial, read_trial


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


def read_job(folder: Path) -> Job:
    """The job as its own folder has it. `sources.py` adds what a regrade leaves out."""
    if not folder.is_dir():
        why = "it is a file, not a folder" if folder.exists() else "there is no such folder"
        raise UsageError(f"{folder} is not a Harbor job: {why}")
    children = sorted(child for child in folder.iterdir() if child.is_dir())
    planned = _planned_trials(folder, children)
    job_lock = read_job_lock(folder)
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
                trials.append(read_trial(child, result, job_lock))
            else:
                others.append(lookup(result, "id", str) or str(child))
    finished = len({trial.id or trial.name for trial in trials}) + len(set(others))
    started += _not_run_again(cut_off, trials, planned - finished - len(started))
    return Job(trials, max(planned, finished + len(started)), finished, sorted(started), others)
