"""Read a Harbor job's folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pf_drift import UsageError

METRICS = ("as_of_and_weights", "breaches_exact")


@dataclass(frozen=True)
class Trial:
    folder: Path
    agent: str
    model: str | None
    rewards: dict[str, float] | None  # None unless Harbor says that the reward is valid
    causes: list[str]
    exception: str | None


@dataclass(frozen=True)
class Job:
    trials: list[Trial]
    unfinished: int
    started: list[Path]  # the unfinished trials that have a folder


def read_object(path: Path) -> dict[str, Any]:
    """A JSON object, or an empty one where Harbor did not get to write it whole."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def is_job(folder: Path) -> bool:
    return isinstance(read_object(folder / "result.json").get("n_total_trials"), int)


def read_trial(folder: Path, result: dict[str, Any]) -> Trial:
    model = result["agent_info"].get("model_info") or {}
    rewards: dict[str, Any] | None = None
    if result["reward_valid"]:
        given = (result["verifier_result"] or {}).get("rewards") or {}
        rewards = {key: given.get(key) for key in ("reward", *METRICS)}
        if any(value not in (0, 0.5, 1) for value in rewards.values()):
            raise UsageError(f"{folder} is not a trial of this task: its rewards are {given}")
    details = read_object(folder / "verifier/reward-details.json")
    lost = [metric for metric in METRICS if rewards and not rewards[metric]]
    causes = {cause for m in lost for cause in details.get(m, {}).get("causes") or ["other"]}
    return Trial(
        folder=folder,
        agent=result["agent_info"]["name"],
        model="/".join(filter(None, (model.get("provider"), model.get("name")))) or None,
        rewards=rewards,
        causes=sorted(causes),
        exception=(result.get("exception_info") or {}).get("exception_type"),
    )


def read_job(folder: Path) -> Job:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a Harbor job: there is no such folder")
    children = sorted(child for child in folder.iterdir() if child.is_dir())
    if not is_job(folder):
        nearby = next(filter(is_job, [*children, folder.resolve().parent]), None)
        hint = f" Did you mean {nearby}?" if nearby else ""
        raise UsageError(f"{folder} is not a Harbor job: it has no job's result.json.{hint}")
    trials, started = [], []
    for child in children:
        if result := read_object(child / "result.json"):
            try:
                trials.append(read_trial(child, result))
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise UsageError(
                    f"{child} is not a trial as Harbor 0.26 writes it: {error!r}"
                ) from None
        elif (child / "config.json").exists() or (child / "result.json").exists():
            started.append(child)
    planned = read_object(folder / "result.json")["n_total_trials"]
    return Job(trials, max(planned - len(trials), len(started)), started)
