"""Read one trial of a Harbor job."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pf_drift.errors import UsageError
from pf_drift.jobs.conditions import Conditions, is_set, read_conditions
from pf_drift.jobs.harbor_json import DAMAGE, lookup, read_if_there, read_if_whole, reading
from pf_drift.jobs.locks import TrialLock, read_trial_lock
from pf_drift.task import identity

REPORT = "/app/output/drift.json"
_METRICS = ("as_of_and_weights", "breaches_exact")
# These fields of an agent's configuration say how a job is run, and not what is measured.
_NOT_THE_AGENT = ("n_concurrent", "concurrency_group", "include_logs", "exclude_logs")
TASK_NAME = re.compile(rf"(?:.*/)?{re.escape(identity()[0])}(?:(?:-(.+))?-([0-9]+))?")


@dataclass(frozen=True)
class Trial:
    job: str
    name: str  # its folder, or for `try`, "seed N"
    agent: str
    model: str | None
    rewards: dict[str, float] | None  # None for an errored trial
    causes: list[str]
    exception: str | None
    seed: int
    kind: str
    id: str | None = None
    settings: dict[str, object] = field(default_factory=dict, repr=False)  # may hold secrets
    tokens: float | None = None
    cost_usd: float | None = None
    agent_seconds: float | None = None
    version: str | None = None  # the agent's
    config: dict[str, object] = field(default_factory=dict, repr=False)  # may hold secrets
    task_checksum: str | None = None
    conditions: Conditions = field(default=frozenset(), repr=False)
    lock: TrialLock = field(default_factory=TrialLock)
    job_lock: Conditions = frozenset()
    are_conditions_known: bool = True  # not for a regrade whose first run cannot be found
    source_id: str | None = None  # of the trial that it grades again
    is_regraded: bool = False  # by `harbor job regrade`, which drops most conditions

    @property
    def reward(self) -> float | None:
        return self.rewards["reward"] if self.rewards else None


def _amount(result: dict[str, Any], *keys: str) -> float | None:
    """The sum of these figures of the agent's usage, or None where it recorded none."""
    total = sum(float(lookup(result, f"agent_result.{key}", int, float) or 0) for key in keys)
    if not math.isfinite(total):
        raise ValueError(f"agent_result.{keys[0]} is not finite")
    # Some agents write 0 if they are cut off, or cannot price their model.
    return total or None


def _agent_seconds(result: dict[str, Any]) -> float | None:
    start, end = (lookup(result, f"agent_execution.{k}_at", str) for k in ("started", "finished"))
    if start is None or end is None:
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def read_causes(folder: Path, lost: Sequence[str] = _METRICS) -> list[str]:
    path = folder / "verifier/reward-details.json"
    with reading(path, "a verifier's file"):
        details = read_if_whole(path) if lost else {}
        causes = {c for m in lost for c in lookup(details, f"{m}.causes", list) or ["other"]}
        if not all(isinstance(cause, str) for cause in causes):
            raise TypeError("a cause is not text")
        return sorted(causes)


def is_scored(result: dict[str, Any]) -> bool:
    # Before Harbor 0.26 there is no such key, and any reward is valid.
    older = {"reward_valid": bool(lookup(result, "verifier_result.rewards", dict))}
    return bool(lookup(older | result, "reward_valid", bool, required=True))


def _read_rewards(folder: Path, result: dict[str, Any]) -> dict[str, float] | None:
    if not is_scored(result):
        return None
    given = lookup(result, "verifier_result.rewards", dict) or {}
    if any(given.get(key) not in (0, 0.5, 1) for key in ("reward", *_METRICS)):
        where = folder / "result.json"
        raise UsageError(f"{where} is not a trial of this task: its rewards are {given}")
    return {key: given[key] for key in ("reward", *_METRICS)}


def _is_download_failed(folder: Path) -> bool:
    with suppress(*DAMAGE, OSError):  # a missing or damaged manifest says nothing
        manifest = read_if_there(folder / "artifacts/manifest.json")
        return any(item["source"] == REPORT and item["status"] == "failed" for item in manifest)
    return False


def _is_harbors_nop(result: dict[str, Any]) -> bool:
    """A subclass inherits the name, and may call a model, so see what Harbor was asked to run."""
    name, import_path = (lookup(result, f"config.agent.{k}", str) for k in ("name", "import_path"))
    is_harbors = (name or import_path) in (None, "nop", "harbor.agents.nop:NopAgent")
    return is_harbors and lookup(result, "agent_info.name", str) == "nop"


def read_exception(folder: Path, result: dict[str, Any], causes: list[str]) -> str | None:
    """Harbor's, or else a name for a 0 that may hide a failed download or a swallowed outage."""
    exception: str | None = lookup(result, "exception_info.exception_type", str)
    rewards = lookup(result, "verifier_result.rewards", dict) or {}
    if exception or rewards.get("reward") != 0 or not is_scored(result):
        return exception
    if _is_download_failed(folder):
        return "report_not_collected"
    is_silent = "no_report" in causes and not _amount(result, "n_output_tokens")
    return "no_reply_recorded" if is_silent and not _is_harbors_nop(result) else None


def _read_config(result: dict[str, Any], known: dict[str, object]) -> dict[str, object]:
    """The agent's configuration, less its kwargs and whatever is unset or already known."""
    return {
        key: _in_key_order(value)
        for key, value in sorted((lookup(result, "config.agent", dict) or {}).items())
        if key not in ("kwargs", *_NOT_THE_AGENT) and is_set(value) and value != known.get(key)
    }


def seed_and_kind(task_name: str) -> tuple[int, str]:
    name = TASK_NAME.fullmatch(task_name)
    kind, seed = name.groups() if name else (None, None)
    return int(seed or 1), kind or "clean"


def read_trial(folder: Path, result: dict[str, Any], job_lock: Conditions) -> Trial:
    rewards = _read_rewards(folder, result)
    causes = read_causes(folder, [m for m in _METRICS if rewards and not rewards[m]])
    agent = lookup(result, "agent_info.name", str, required=True)
    parts = (lookup(result, f"agent_info.model_info.{key}", str) for key in ("provider", "name"))
    model = "/".join(filter(None, parts)) or None
    seed, kind = seed_and_kind(result.get("task_name", ""))
    settings = lookup(result, "config.agent.kwargs", dict) or {}
    return Trial(
        job=str(folder.parent),
        name=str(folder),
        agent=agent,
        model=model,
        rewards=rewards,
        causes=causes,
        exception=read_exception(folder, result, causes),
        id=lookup(result, "id", str),
        seed=seed,
        kind=kind,
        settings=_in_key_order(settings),
        tokens=_amount(result, "n_input_tokens", "n_output_tokens"),
        cost_usd=_amount(result, "cost_usd"),
        agent_seconds=_agent_seconds(result),
        version=lookup(result, "agent_info.version", str),
        config=_read_config(result, {"name": agent, "model_name": model}),
        task_checksum=lookup(result, "task_checksum", str),
        conditions=read_conditions(lookup(result, "config", dict) or {}),
        lock=read_trial_lock(folder),
        job_lock=job_lock,
        source_id=lookup(result, "config.source_trial.trial_id", str),
        is_regraded=bool(lookup(result, "config.source_trial", dict)),
    )


def _in_key_order(node: Any, depth: int = 50) -> Any:
    """The same settings, such that equal ones print alike and none is too deep to print."""
    if not depth:
        raise ValueError("config.agent is too deeply nested")
    if isinstance(node, dict):
        return {key: _in_key_order(node[key], depth - 1) for key in sorted(node)}
    return [_in_key_order(item, depth - 1) for item in node] if isinstance(node, list) else node
