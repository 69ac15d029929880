"""Made-up Harbor jobs, for the tests of `pf-drift report`."""

import json
from uuid import uuid4

from pf_drift.jobs.redact import Redactor
from pf_drift.jobs.summary import summarize
from pf_drift.task.grading import METRICS

from example import write

NAME = "portfolio-agent-evals/pf-analyze-weights-drift"
DIFF = {"config.json": json.dumps({"source_jobs": [{"action": "diff"}]})}
NOT_DOWNLOADED = json.dumps(
    [
        {"source": "/logs/artifacts", "status": "empty"},
        {"source": "/app/output/drift.json", "status": "failed"},
    ]
)


def trial(seed, reward, agent="a", task=None, kwargs=None, version=None, config=None, **keys):
    """A trial's result. A reward of None is an error."""
    rewards = {"reward": reward, "as_of_and_weights": reward != 0, "breaches_exact": reward == 1}
    return {
        "id": str(uuid4()),
        "task_name": task or f"{NAME}-{seed}",
        "agent_info": {"name": agent, "version": version, "model_info": None},
        "config": {"agent": {"kwargs": kwargs or {}} | (config or {})},
        "verifier_result": None if reward is None else {"rewards": rewards},
        "reward_valid": reward is not None,
        **keys,
    }


def write_job(folder, trials, unfinished=0, locks=()):
    files = {f"t{n:05}__a/result.json": json.dumps(result) for n, result in enumerate(trials)}
    files |= {f"t{n:05}__a/lock.json": json.dumps(lock) for n, lock in enumerate(locks) if lock}
    planned = json.dumps({"id": str(uuid4()), "n_total_trials": len(trials) + unfinished})
    return write(folder, files | {"result.json": planned})


def with_manifests(folder, places, manifest=NOT_DOWNLOADED):
    return write(folder, {f"t{n:05}__a/artifacts/manifest.json": manifest for n in places})


def with_cause(folder, places, cause):
    details = json.dumps({metric: {"causes": [cause]} for metric in METRICS})
    return write(folder, {f"t{n:05}__a/verifier/reward-details.json": details for n in places})


def summary_of(*jobs):
    return summarize(list(jobs), Redactor())
