"""Sum up Harbor jobs: a row for each job, kind and configuration of an agent, and comparisons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import fmean

from pf_drift.jobs.conditions import Conditions, differing
from pf_drift.jobs.labels import labels
from pf_drift.jobs.read import read_job
from pf_drift.jobs.redact import redacted
from pf_drift.jobs.stats import by_seed, estimate, sign_test
from pf_drift.jobs.trial import Trial
from pf_drift.shapes import (
    AgentRow,
    Comparison,
    Difference,
    Estimate,
    Summary,
    TrialEntry,
    TrialToOpen,
)

_Measure = Callable[[float], float]  # a trial's score, from its reward


def _mean_of(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) / len(known) if known else None


def _outcome(trial: Trial) -> TrialToOpen:
    return {
        "trial": trial.name,
        "reward": trial.rewards["reward"] if trial.rewards else None,
        "causes": trial.causes,
        "exception": trial.exception,
    }


def summarize_agent(trials: list[Trial]) -> AgentRow:
    first, scored = trials[0], [trial for trial in trials if trial.rewards]

    def rate(score: Callable[[dict[str, float]], float]) -> Estimate | None:
        seeds = by_seed((trial.seed, score(trial.rewards)) for trial in trials if trial.rewards)
        return estimate([float(mean) for mean in seeds.values()])

    return {
        "job": first.job,
        "agent": redacted(first.agent),
        "model": redacted(first.model),
        "version": redacted(first.version),
        "settings": redacted(first.settings),
        "config": redacted(first.config),
        "kind": first.kind,
        "seeds": len({trial.seed for trial in scored}),
        "scored": len(scored),
        "errored": len(trials) - len(scored),
        "mean_reward": rate(lambda rewards: rewards["reward"]),
        "solved": rate(lambda rewards: _is_solved(rewards["reward"])),
        "as_of_and_weights": rate(lambda rewards: rewards["as_of_and_weights"]),
        "breaches_exact": rate(lambda rewards: rewards["breaches_exact"]),
        "causes": dict(Counter(cause for trial in trials for cause in trial.causes).most_common()),
        "exceptions": dict(Counter(t.exception for t in scored if t.exception).most_common()),
        "mean_tokens": _mean_of(trial.tokens for trial in scored),
        "mean_cost_usd": _mean_of(trial.cost_usd for trial in scored),
        "mean_agent_seconds": _mean_of(trial.agent_seconds for trial in scored),
        "to_open": [entry for entry in map(_outcome, trials) if entry["reward"] != 1],
        "trials": [
            TrialEntry(**_outcome(t), seed=t.seed, task_checksum=t.task_checksum) for t in trials
        ],
    }


def _checksums(row: AgentRow) -> dict[int, set[str]]:
    """The tasks on which each seed was scored."""
    found = defaultdict(set)
    for trial in row["trials"]:
        if trial["reward"] is not None and (checksum := trial["task_checksum"]):
            found[trial["seed"]].add(checksum)
    return found


def _is_solved(reward: float) -> float:
    return float(reward == 1)


def _scores(row: AgentRow, measure: _Measure) -> dict[int, Fraction]:
    scored = ((t["seed"], t["reward"]) for t in row["trials"] if t["reward"] is not None)
    return by_seed((seed, measure(reward)) for seed, reward in scored)


def _difference(baseline: dict[int, Fraction], other: dict[int, Fraction]) -> Difference:
    gains = [other[seed] - baseline[seed] for seed in other.keys() & baseline.keys()]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return {
        "mean_difference": fmean(gains) if gains else None,
        "better": better,
        "worse": worse,
        "same": len(gains) - better - worse,
        "p": sign_test(better, worse),
    }


def _compare(rows: list[AgentRow], conditions: list[set[Conditions]]) -> Iterator[Comparison]:
    """Each row against the first of its kind, on the seeds that both scored."""
    rewards, solved = ([_scores(row, measure) for row in rows] for measure in (float, _is_solved))
    tasks = list(map(_checksums, rows))
    regraded = [any(("source_trial", True) in trial for trial in row) for row in conditions]
    baselines: dict[str, int] = {}
    for other, row in enumerate(rows):
        if (baseline := baselines.setdefault(row["kind"], other)) != other:
            known = tasks[other].keys() & tasks[baseline].keys()
            yield {
                "baseline": baseline,
                "other": other,
                "seeds": len(rewards[other].keys() & rewards[baseline].keys()),
                **_difference(rewards[baseline], rewards[other]),
                "solved": _difference(solved[baseline], solved[other]),
                "tasks_differ": sum(tasks[other][seed] != tasks[baseline][seed] for seed in known),
                "conditions_differ": differing(conditions[baseline], conditions[other]),
                "regraded": regraded[baseline] or regraded[other],
            }


def _split_by_version(trials: list[Trial]) -> list[list[Trial]]:
    versions = {trial.version for trial in trials} - {"unknown"}
    # Harbor does not learn the version of an agent whose set-up failed.
    if len(versions) == 1:
        [version] = versions
        return [[replace(trial, version=version) for trial in trials]]
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.version or ""].append(trial)
    return [groups[version] for version in sorted(groups)]


def summarize(paths: list[Path]) -> Summary:
    folders: dict[Path, Path] = {}
    for given in paths:
        folders.setdefault(given.resolve(), given)
    jobs = {given: read_job(given) for given in folders.values()}
    groups, seen = defaultdict(list), set()
    for place, job in enumerate(jobs.values()):
        for trial in job.trials:
            if (identity := trial.id or trial.name) not in seen:
                seen.add(identity)
                settings = tuple(map(repr, trial.settings.items()))
                config = tuple(map(repr, trial.config.items()))
                key = place, trial.agent, trial.model or "", settings, trial.kind, config
                groups[key].append(trial)
    by_row = [trials for key in sorted(groups) for trials in _split_by_version(groups[key])]
    rows = list(map(summarize_agent, by_row))
    conditions = [{trial.conditions for trial in trials} for trials in by_row]
    return {
        "job": str(paths[0]),
        "jobs": [str(given) for given in jobs],
        "agents": rows,
        "comparisons": list(_compare(rows, conditions)),
        "other_tasks": len({trial for job in jobs.values() for trial in job.other_tasks}),
        "unfinished": sum(job.unfinished for job in jobs.values()),
        "unfinished_trials": [str(path) for job in jobs.values() for path in job.started],
        "partial_jobs": [str(given) for given, job in jobs.items() if job.is_partial],
    }


def gate_failures(
    summary: Summary, min_reward: Fraction | None, min_solved: Fraction | None
) -> Iterator[str]:
    """Why these jobs do not pass `--fail-under` and `--require-solved`, where either is given."""
    rows = summary["agents"]
    gates = ("a mean reward", float, min_reward), ("a fully solved share", _is_solved, min_solved)
    if not (given := [(name, measure, x) for name, measure, x in gates if x is not None]):
        return
    for label, row in zip(labels(rows), rows, strict=True):
        for name, measure, limit in given:
            seeds = by_seed((t["seed"], measure(t["reward"] or 0)) for t in row["trials"])
            if (mean := sum(seeds.values()) / len(seeds)) < limit:
                yield (
                    f"{label} has {name} of {float(mean):.6g}, under {float(limit):g}, "
                    f"with {row['errored']} errored counted as 0"
                )
    if summary["unfinished"]:
        yield f"unfinished trials: {summary['unfinished']}"
    for job in summary["partial_jobs"]:
        yield f"{job} is partial: `harbor run --diff` leaves out the trials that it reuses"
    if not any(row["scored"] for row in rows):
        yield "no trial of this task was scored"
