"""Sum up Harbor jobs: a row for each job, kind and configuration of an agent, and comparisons."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from pf_drift.jobs.compare import compare
from pf_drift.jobs.redact import Redactor
from pf_drift.jobs.scores import SOLVED, is_interrupted
from pf_drift.jobs.sources import read_jobs
from pf_drift.jobs.stats import by_seed, estimate
from pf_drift.jobs.trial import Trial
from pf_drift.shapes import AgentRow, Estimate, Summary, TrialEntry, TrialToOpen


def _recorded(figures: Iterable[float | None]) -> list[float]:
    return [figure for figure in figures if figure is not None]


def _mean_of(figures: list[float]) -> float | None:
    return sum(figures) / len(figures) if figures else None


def _outcome(trial: Trial) -> TrialToOpen:
    return {
        "trial": trial.name,
        "reward": trial.reward,
        "causes": trial.causes,
        "exception": trial.exception,
    }


def _entry(trial: Trial, blamed: Collection[str]) -> TrialEntry:
    return TrialEntry(
        **_outcome(trial),
        seed=trial.seed,
        task_checksum=trial.task_checksum,
        interrupted=is_interrupted(trial.reward, trial.exception, blamed),
    )


def summarize_agent(
    trials: list[Trial], redactor: Redactor, blamed: Collection[str] = ()
) -> AgentRow:
    first, scored = trials[0], [trial for trial in trials if trial.rewards]
    tokens = _recorded(trial.tokens for trial in scored)
    costs = _recorded(trial.cost_usd for trial in scored)
    seconds = _recorded(trial.agent_seconds for trial in scored)
    all_costs = _recorded(trial.cost_usd for trial in trials)

    def rate(score: Callable[[dict[str, float]], float]) -> Estimate | None:
        seeds = by_seed((trial.seed, score(trial.rewards)) for trial in trials if trial.rewards)
        return estimate([fmean(attempts) for attempts in seeds.values()])

    return {
        "job": first.job,
        "agent": redactor.agent(first.agent),
        "model": first.model and redactor.agent(first.model),
        "version": redactor.version(first.version),
        "settings": redactor.part("settings", first.settings),
        "config": redactor.part("config", first.config),
        "kind": first.kind,
        "seeds": len({trial.seed for trial in scored}),
        "scored": len(scored),
        "errored": len(trials) - len(scored),
        "mean_reward": rate(lambda rewards: rewards["reward"]),
        "solved": rate(lambda rewards: SOLVED.score(rewards["reward"])),
        "as_of_and_weights": rate(lambda rewards: rewards["as_of_and_weights"]),
        "breaches_exact": rate(lambda rewards: rewards["breaches_exact"]),
        "causes": dict(Counter(cause for trial in trials for cause in trial.causes).most_common()),
        "exceptions": dict(Counter(t.exception for t in scored if t.exception).most_common()),
        "mean_tokens": _mean_of(tokens),
        "mean_cost_usd": _mean_of(costs),
        "mean_agent_seconds": _mean_of(seconds),
        "scored_with_tokens": len(tokens),
        "scored_with_cost": len(costs),
        "scored_with_seconds": len(seconds),
        "total_cost_usd": sum(all_costs) if all_costs else None,
        "trials_with_cost": len(all_costs),
        "to_open": [entry for entry in map(_outcome, trials) if entry["reward"] != 1],
        "trials": [_entry(trial, blamed) for trial in trials],
    }


def scored_exceptions(summary: Summary) -> set[str]:
    """The names that `--blame-agent` can apply to."""
    return {name for row in summary["agents"] for name in row["exceptions"]}


def _split_by_version(trials: list[Trial]) -> list[list[Trial]]:
    versions = {trial.version for trial in trials} - {"unknown"}
    # Harbor does not learn the version of an installed agent whose set-up failed.
    if len(versions) == 1:
        [version] = versions
        return [[replace(trial, version=version) for trial in trials]]
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.version or ""].append(trial)
    return [groups[version] for version in sorted(groups)]


def summarize(paths: list[Path], redactor: Redactor, blamed: Collection[str] = ()) -> Summary:
    jobs = read_jobs(paths)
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
    rows = [summarize_agent(trials, redactor, blamed) for trials in by_row]
    unfinished = {
        str(given): job.planned - job.finished
        for given, job in jobs.items()
        if job.finished < job.planned
    }
    partial = [str(given) for given, job in jobs.items() if job.is_partial]
    return {
        "job": str(paths[0]),
        "jobs": [str(given) for given in jobs],
        "agents": rows,
        "comparisons": list(compare(by_row, rows, unfinished, partial)),
        "other_tasks": len({trial for job in jobs.values() for trial in job.other_tasks}),
        "unfinished": sum(unfinished.values()),
        "unfinished_by_job": unfinished,
        "unfinished_trials": [str(path) for job in jobs.values() for path in job.started],
        "partial_jobs": partial,
        "blamed_on_agent": list(dict.fromkeys(blamed)),
    }
