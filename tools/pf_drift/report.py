"""Sum up a Harbor job for each agent and model."""

from collections import Counter, defaultdict
from math import sqrt
from pathlib import Path
from statistics import NormalDist, fmean
from typing import Any

from pf_drift.job import METRICS, Trial, read_job
from pf_drift.table import align

Z = NormalDist().inv_cdf(0.975)
RATES = {"mean_reward": "mean reward", "solved": "fully solved"} | {m: m for m in METRICS}


def estimate(scores: list[float]) -> dict[str, float] | None:
    """A mean with Wilson's 95% interval, which stays honest when every score is the same."""
    if not scores:
        return None
    n, mean = len(scores), fmean(scores)
    centre = (n * mean + Z**2 / 2) / (n + Z**2)
    reach = Z * sqrt(n * mean * (1 - mean) + Z**2 / 4) / (n + Z**2)
    low = centre - reach if mean > 0 else 0.0
    high = centre + reach if mean < 1 else 1.0
    return {"value": mean, "low": low, "high": high}


def summarize_agent(trials: list[Trial]) -> dict[str, Any]:
    scored = [trial.rewards for trial in trials if trial.rewards]
    causes = Counter(cause for trial in trials for cause in trial.causes)
    return {
        "agent": trials[0].agent,
        "model": trials[0].model,
        "scored": len(scored),
        "errored": len(trials) - len(scored),
        "mean_reward": estimate([rewards["reward"] for rewards in scored]),
        "solved": estimate([rewards["reward"] == 1 for rewards in scored]),
        **{metric: estimate([rewards[metric] for rewards in scored]) for metric in METRICS},
        "causes": dict(causes.most_common()),
        "to_open": [
            {
                "trial": str(trial.folder),
                "reward": trial.rewards["reward"] if trial.rewards else None,
                "causes": trial.causes,
                "exception": trial.exception,
            }
            for trial in trials
            if not trial.rewards or trial.rewards["reward"] < 1
        ],
    }


def summarize(folder: Path) -> dict[str, Any]:
    job = read_job(folder)
    groups = defaultdict(list)
    for trial in job.trials:
        groups[trial.agent, trial.model or ""].append(trial)
    return {
        "job": str(folder),
        "agents": [summarize_agent(groups[key]) for key in sorted(groups)],
        "unfinished": job.unfinished,
        "unfinished_trials": [str(path) for path in job.started],
    }


def render_agent(group: dict[str, Any]) -> str:
    name = " with ".join(filter(None, (group["agent"], group["model"])))
    lines = [f"{name}: {group['scored']} scored, {group['errored']} errored"]
    if group["scored"]:
        rate = "{value:.3f}  (95%: {low:.3f} to {high:.3f})"
        lines.append(align([("", label, rate.format_map(group[k])) for k, label in RATES.items()]))
    if group["causes"]:
        lines.append("  causes: " + ", ".join(f"{c} {n}" for c, n in group["causes"].items()))
    for trial in group["to_open"]:
        outcome = "errored" if trial["reward"] is None else f"reward {trial['reward']}"
        notes = filter(None, (outcome, *trial["causes"], trial["exception"]))
        lines.append(f"  open {trial['trial']}  ({', '.join(notes)})")
    return "\n".join(lines)


def render(summary: dict[str, Any]) -> str:
    unfinished = [f"Unfinished trials: {summary['unfinished']}"]
    unfinished += [f"  open {path}" for path in summary["unfinished_trials"]]
    return "\n\n".join([*map(render_agent, summary["agents"]), "\n".join(unfinished)])
