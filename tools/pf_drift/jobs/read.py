"""Read a Harbor job's folder."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pf_drift.errors import UsageError
from pf_drift.jobs.conditions import Conditions, is_set, read_conditions
from pf_drift.task import generate, identity

_METRICS = ("as_of_and_weights", "breaches_exact")
# These fields of an agent's configuration say how a job is run, and not what is measured.
_NOT_THE_AGENT = ("n_concurrent", "concurrency_group", "include_logs", "exclude_logs")
_KINDS = "|".join(re.escape(f"-{kind}") for kind in generate.KINDS if kind != "clean")
_TASK_NAME = re.compile(rf"(?:.*/)?{re.escape(identity()[0])}(?:({_KINDS})?-([0-9]+))?")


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


@dataclass(frozen=True)
class Job:
    trials: list[Trial]
    unfinished: int
    started: list[Path]  # the unfinished trials that have a folder
    other_tasks: list[str]  # the ids of their trials
    is_partial: bool  # it may lack trials that it does not count


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    """Turn any damage into one line that names the file."""
    try:
        yield
    except (
        KeyError,
        TypeError,
        AttributeError,
        ValueError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"{path} is not {what} as Harbor 0.26 writes it: {cause}") from None


def lookup(node: Any, path: str, *kinds: type, required: bool = False) -> Any:
    """The value at a dotted path, or None where that is absent or null."""
    for key in path.split("."):
        node = None if node is None else node.get(key)
    if type(node) not in kinds and (required or node is not None):
        raise TypeError(f"{path} is {'missing or null' if node is None else 'of the wrong type'}")
    return node


def _read_json(path: Path) -> Any:
    """The file's content, or an empty object where Harbor did not get to write it whole."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def is_job(folder: Path) -> bool:
    with _reading(folder / "result.json", "a result"):
        result = _read_json(folder / "result.json")
    return isinstance(result, dict) and isinstance(result.get("n_total_trials"), int)


def _amount(result: dict[str, Any], *keys: str) -> float | None:
    """The sum of those of the agent's figures that Harbor has."""
    figures = [lookup(result, f"agent_result.{key}", int, float) for key in keys]
    known = [float(figure) for figure in figures if figure is not None]
    if not math.isfinite(sum(known)):
        raise ValueError(f"agent_result.{keys[0]} is not finite")
    return sum(known) if known else None


def _agent_seconds(result: dict[str, Any]) -> float | None:
    start, end = (lookup(result, f"agent_execution.{k}_at", str) for k in ("started", "finished"))
    if start is None or end is None:
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def _read_causes(folder: Path, lost: list[str]) -> list[str]:
    path = folder / "verifier/reward-details.json"
    with _reading(path, "a verifier's file"):
        details = _read_json(path) if lost else {}
        causes = {c for m in lost for c in lookup(details, f"{m}.causes", list) or ["other"]}
        if not all(isinstance(cause, str) for cause in causes):
            raise TypeError("a cause is not text")
        return sorted(causes)


def _read_rewards(folder: Path, result: dict[str, Any]) -> dict[str, float] | None:
    given = lookup(result, "verifier_result.rewards", dict) or {}
    # Before Harbor 0.26 there is no such key, and any reward is valid.
    if not lookup({"reward_valid": bool(given)} | result, "reward_valid", bool, required=True):
        return None
    if any(given.get(key) not in (0, 0.5, 1) for key in ("reward", *_METRICS)):
        where = folder / "result.json"
        raise UsageError(f"{where} is not a trial of this task: its rewards are {given}")
    return {key: given[key] for key in ("reward", *_METRICS)}


def _read_config(result: dict[str, Any], known: dict[str, object]) -> dict[str, object]:
    """The agent's configuration, less its kwargs and whatever is unset or already known."""
    return {
        key: _in_key_order(value)
        for key, value in sorted((lookup(result, "config.agent", dict) or {}).items())
        if key not in ("kwargs", *_NOT_THE_AGENT) and is_set(value) and value != known.get(key)
    }


def _seed_and_kind(task_name: str) -> tuple[int, str]:
    name = _TASK_NAME.fullmatch(task_name)
    kind, seed = name.groups() if name else (None, None)
    return int(seed or 1), kind.removeprefix("-") if kind else "clean"


def find_report(folder: Path) -> tuple[Path, int, str]:
    """A trial's report, with the seed and kind to grade it on."""
    path = folder / "result.json"
    if is_job(folder):
        raise UsageError(
            f"{folder} is a job's folder. Grade one of the trials in it, or use `pf-drift report`."
        )
    if not path.is_file():
        raise UsageError(f"{folder} is not a trial's folder. To grade a report, give its --seed.")
    with _reading(path, "a trial"):
        name = lookup(json.loads(path.read_bytes()), "task_name", str, required=True)
        if not _TASK_NAME.fullmatch(name):
            raise UsageError(f"{folder} is a trial of another task, {name}")
        if not (folder / "artifacts").is_dir():
            raise UsageError(f"{folder} has no artifacts/, so there is no report to grade")
        return folder / "artifacts/app/output/drift.json", *_seed_and_kind(name)


def _read_trial(folder: Path, result: dict[str, Any]) -> Trial:
    rewards = _read_rewards(folder, result)
    agent = lookup(result, "agent_info.name", str, required=True)
    parts = (lookup(result, f"agent_info.model_info.{key}", str) for key in ("provider", "name"))
    model = "/".join(filter(None, parts)) or None
    seed, kind = _seed_and_kind(result.get("task_name", ""))
    settings = lookup(result, "config.agent.kwargs", dict) or {}
    return Trial(
        job=str(folder.parent),
        name=str(folder),
        agent=agent,
        model=model,
        rewards=rewards,
        causes=_read_causes(folder, [m for m in _METRICS if rewards and not rewards[m]]),
        exception=lookup(result, "exception_info.exception_type", str),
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
    )


def _in_key_order(node: Any, depth: int = 50) -> Any:
    """The same settings, such that equal ones print alike and none is too deep to print."""
    if not depth:
        raise ValueError("config.agent is too deeply nested")
    if isinstance(node, dict):
        return {key: _in_key_order(node[key], depth - 1) for key in sorted(node)}
    return [_in_key_order(item, depth - 1) for item in node] if isinstance(node, list) else node


def _planned_trials(folder: Path, children: list[Path]) -> int:
    path = folder / "result.json"
    with _reading(path, "a job's result"):
        if path.exists() and "trial_name" not in (result := json.loads(path.read_bytes())):
            return int(lookup(result, "n_total_trials", int, required=True))
    nearby = next(filter(is_job, [*children, folder.resolve().parent]), None)
    hint = f" Did you mean {nearby}?" if nearby else ""
    raise UsageError(f"{folder} is not a Harbor job: it has no job's result.json.{hint}")


def _is_from_a_diff(folder: Path) -> bool:
    path = folder / "config.json"
    with _reading(path, "a job's configuration"):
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
        with _reading(path, "a trial"):
            try:
                result = json.loads(path.read_bytes())
            except FileNotFoundError:
                if (child / "config.json").exists():
                    started.append(child)
                continue
            except ValueError:
                cut_off.append(child)
                continue
            if _TASK_NAME.fullmatch(lookup(result, "task_name", str, required=True)):
                trials.append(_read_trial(child, result))
            else:
                others.append(lookup(result, "id", str) or str(child))
    missing = planned - len({trial.id or trial.name for trial in trials}) - len(set(others))
    started += _not_run_again(cut_off, [Path(t.name) for t in trials], missing - len(started))
    if is_diff := _is_from_a_diff(folder):  # its regrades keep the conditions of the first run
        trials = [replace(t, conditions=t.conditions - {("source_trial", True)}) for t in trials]
    return Job(trials, max(missing, len(started)), sorted(started), others, is_diff)
