"""A trial's conditions: its configuration, less the task, housekeeping and most of the agent.

A few more stand only in the locks, which `locks.py` reads.
"""

import json
from typing import Any

Conditions = frozenset[tuple[str, object]]  # each field's name and value, which may hold secrets

# Listing what to ignore lets a field that Harbor adds later count.
_IGNORED = {
    *("agent", "task", "schema_version", "trial_name", "trials_dir", "job_id", "source_trial"),
    *("environment.force_build", "environment.delete", "environment.suppress_override_warnings"),
    *("verifier.include_logs", "verifier.exclude_logs"),
}


def is_set(value: object) -> bool:
    """A null, false or empty field counts as absent, but 0 does not."""
    return bool(value) or type(value) in (int, float)


def read_conditions(config: dict[str, Any]) -> Conditions:
    fields = dict(config)
    for part in "environment", "verifier":
        fields |= {f"{part}.{key}": value for key, value in (fields.pop(part, None) or {}).items()}
    for key, value in (config.get("agent") or {}).items():
        if key.endswith(("timeout_sec", "allowed_hosts")):
            fields[f"agent.{key}"] = value
    return frozenset(
        (name, json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value)
        for name, value in fields.items()
        if name not in _IGNORED and is_set(value)
    )


def is_grading(name: str) -> bool:
    """Whether a field decides how a trial is graded, so that a regrade has its own."""
    return name.startswith(("verifier.", "verifier_timeout_multiplier", "override_error_policy"))


def with_grading_of(regrade: Conditions, first_run: Conditions) -> Conditions:
    """A regrade's own grading, and all other fields from the run that its agent made."""
    own = {(name, value) for name, value in regrade if is_grading(name)}
    kept = {(name, value) for name, value in first_run if not is_grading(name)}
    return frozenset(own | kept)


def differing(first: set[Conditions], second: set[Conditions]) -> set[str]:
    """The fields whose values among one row's trials are not those among another's."""
    ours, theirs = list(map(dict, first)), list(map(dict, second))
    return {
        name
        for name in set[str]().union(*ours, *theirs)
        if {trial.get(name) for trial in ours} != {trial.get(name) for trial in theirs}
    }


def differing_where_known(ours: Conditions, theirs: Conditions) -> set[str]:
    """The same for the locks' fields, where one that is absent is unknown, and not different."""
    return {name for name, _ in ours ^ theirs} & dict(ours).keys() & dict(theirs).keys()
