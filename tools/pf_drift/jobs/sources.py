"""Read jobs with what only their sources can tell. A source is a job that was regraded."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pf_drift.errors import UsageError
from pf_drift.jobs.conditions import with_grading_of
from pf_drift.jobs.harbor_json import DAMAGE, lookup, read_if_there, reading
from pf_drift.jobs.read import Job, read_job
from pf_drift.jobs.trial import Trial

_FROM_THE_HUB = ".sources"  # Harbor downloads a source to JOBS/.sources/<id>/<name>


def _job_id(folder: Path) -> str | None:
    with suppress(*DAMAGE, OSError):
        return str(lookup(read_if_there(folder / "result.json"), "id", str, required=True))
    return None


def _places(job_id: str, recorded: str | None, folder: Path) -> Iterator[Path]:
    """Where a source of the job in this folder may be."""
    if recorded:
        yield Path(recorded)
    jobs = folder.parents[2] if folder.match(f"{_FROM_THE_HUB}/*/*") else folder.parent
    yield from jobs.glob("*")
    yield from (jobs / _FROM_THE_HUB / job_id).glob("*")


def _as_first_run(trial: Trial, source: Trial | None, is_diff: bool) -> Trial:
    """A trial with the task and conditions that its agent met, as far as they can be found."""
    if not trial.is_regraded:
        return trial
    trial = replace(trial, is_regraded=not is_diff)
    # A regrade's lock tells only of the run before it, which may have been a regrade too.
    if source and (source.lock.task_seen or source.lock.task_graded):
        trial = replace(trial, lock=trial.lock._replace(task_seen=source.lock.task_seen))
    if source and source.are_conditions_known:
        return replace(
            trial,
            conditions=with_grading_of(trial.conditions, source.conditions),
            lock=trial.lock._replace(texts=source.lock.texts),
            job_lock=source.job_lock,
        )
    # `--diff` keeps a trial's whole configuration, and `job regrade` only its agent.
    return replace(trial, are_conditions_known=is_diff, job_lock=frozenset())


def _with_sources(job: Job, sources: list[Job | None], is_diff: bool) -> Job:
    """None stands for a source that the job names, and that cannot be found."""
    found = [source for source in sources if source]
    by_id = {trial.id: trial for source in found for trial in source.trials if trial.id}
    trials = [
        _as_first_run(trial, by_id.get(trial.source_id or ""), is_diff) for trial in job.trials
    ]
    if is_diff:  # it leaves out the trials that it reuses
        return replace(job, trials=trials, is_partial=True)
    # A regrade forgets the trials that its sources lacked.
    planned = max(job.planned, sum(source.planned for source in found))
    names_none = not sources and any(trial.is_regraded for trial in trials)
    is_partial = names_none or any(not source or source.is_partial for source in sources)
    return replace(job, trials=trials, planned=planned, is_partial=is_partial)


class _Reader:
    """Reads each job once, however many regrades name it."""

    def __init__(self, as_given: dict[Path, Path]) -> None:
        self._as_given = as_given  # by the real folder; trials keep the user's spelling of it
        self._jobs: dict[Path, Job] = {}
        self._id_of = cache(_job_id)

    def read(self, folder: Path, regrades: tuple[str | None, ...] = ()) -> Job:
        """The job in a real folder. `regrades` are the ids of the jobs that led here."""
        if folder not in self._jobs:
            given = self._as_given.get(folder, folder)
            job = read_job(given)
            chain = (*regrades, self._id_of(folder))
            with reading(given / "config.json", "a job's configuration"):
                named = lookup(read_if_there(given / "config.json"), "source_jobs", list) or []
                is_diff = any(source["action"] == "diff" for source in named)
                sources = [self._find(source, folder, chain) for source in named]
            self._jobs[folder] = _with_sources(job, sources, is_diff)
        return self._jobs[folder]

    def _find(self, source: Any, folder: Path, chain: tuple[str | None, ...]) -> Job | None:
        job_id = lookup(source, "job_id", str)
        if not job_id or job_id in chain:  # a job that is its own source has none
            return None
        for place in _places(job_id, lookup(source, "path", str), folder):
            # Damage in another folder must not keep this job from opening.
            with suppress(UsageError, OSError):
                if self._id_of(place) == job_id:
                    return self.read(place.resolve(), chain)
        return None


def read_jobs(paths: list[Path]) -> dict[Path, Job]:
    """Each job, under the first of the paths that lead to it."""
    as_given: dict[Path, Path] = {}
    for path in paths:
        as_given.setdefault(path.resolve(), path)
    reader = _Reader(as_given)
    return {path: reader.read(folder) for folder, path in as_given.items()}
