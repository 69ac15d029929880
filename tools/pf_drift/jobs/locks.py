"""Read the locks, where Harbor records what a trial and its job really used.

What a missing or damaged lock would have recorded is unknown.
"""

from pathlib import Path
from typing import Any, NamedTuple

from pf_drift.jobs.conditions import Conditions
from pf_drift.jobs.harbor_json import DAMAGE, lookup, read_if_there


class TrialLock(NamedTuple):
    # Digests of the task that graded the trial, and of the one that its agent saw.
    task_graded: str | None = None
    task_seen: str | None = None
    texts: Conditions = frozenset()  # digests of what its configuration knows only by path
    is_damaged: bool = False


def _texts(lock: dict[str, Any]) -> Conditions:
    def digest(file: object) -> object:
        return lookup(file, "digest", str)

    texts: dict[str, object] = {}
    for name in "user_persona", "user_prompt_template", "bridge_prompt":
        texts[name] = digest(lock.get(name))
    for name in "extra_instructions", "extra_docker_compose":
        texts[name] = tuple(map(digest, lookup(lock, name, list) or []))
    skills = lookup(lock, "skills", list) or []
    texts["skills"] = frozenset((lookup(skill, "name", str), digest(skill)) for skill in skills)
    inputs = lookup(lock, "bridge_inputs", dict) or {}
    texts["bridge_inputs"] = frozenset((name, digest(file)) for name, file in inputs.items())
    return frozenset(texts.items())


def read_trial_lock(folder: Path) -> TrialLock:
    try:
        lock = read_if_there(folder / "lock.json")
        graded = lookup(lock, "task.digest", str)
        source = lookup(lock, "source_trial", dict)
        seen = lookup(source, "task.digest", str) if source else graded
        return TrialLock(graded, seen, _texts(lock)) if lock else TrialLock()
    except (*DAMAGE, OSError):
        return TrialLock(is_damaged=True)


def read_job_lock(folder: Path) -> Conditions:
    try:
        lock = read_if_there(folder / "lock.json")
        version = lookup(lock, "harbor.version", str)
        fields: dict[str, object] = {
            "harbor.version": version and tuple(version.split(".")[:2]),
            "retry.max_retries": lookup(lock, "retry.max_retries", int),
        }
        if fields["retry.max_retries"]:
            for name in "retry.include_exceptions", "retry.exclude_exceptions":
                fields[name] = frozenset(lookup(lock, name, list) or [])  # to Harbor, null is empty
    except (*DAMAGE, OSError):
        return frozenset()
    return frozenset((name, value) for name, value in fields.items() if value is not None)
