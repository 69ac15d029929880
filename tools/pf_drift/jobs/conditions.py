"""A trial's conditions: its configuration, less the task, housekeeping and most of the agent."""

import json
from collections.abc import Iterable
from typing import Any

Conditions = frozenset[tuple[str, object]]  # each field's name and value, which may hold secrets

# Listing what to ignore lets a field that Harbor adds later count.
_IGNORED = {
    *("agent", "task", "schema_version", "trial_name", "trials_dir", "job_id"),
    *("environment.force_build", "environment.delete", "environment.suppress_override_warnings"),
    *("verifier.include_logs", "verifier.exclude_logs"),
}


def is_set(value: object) -> bool:
    """A null, false or empty field counts as absent, but 0 does not."""
    return bool(value) or type(value) in (int, float)


def read_conditions(config: dict[str, Any]) -> Conditions:
    # Where a regraded trial came from is no condition, but that it was regraded is.
    fields: dict[str, Any] = dict(config, source_trial=bool(config.get("source_trial")))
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


def differing(first: Iterable[Conditions], second: Iterable[Conditions]) -> list[str]:
    """The fields whose values among one row's trials are not those among another's."""
    ours, theirs = list(map(dict, first)), list(map(dict, second))
    return [
        name
        for name in sorted(set[str]().union(*ours, *theirs))
        if {trial.get(name) for trial in ours} != {trial.get(name) for trial in theirs}
    ]
