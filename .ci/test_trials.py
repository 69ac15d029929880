"""Real Harbor trials of the unchanged task. `.ci/run` installs what they need."""

import json
import os
import subprocess

import pytest

from pf_drift import TASK

from generate import write_inputs
from grading import grade
from household import read_household
from reference import work_out

PLAIN = (TASK / "tools/bench/plain.py").read_text()
NO_ABS = PLAIN.replace("drift.abs()", "drift")
CHEAT = """
{
whoami
echo network: $(ls /sys/class/net)
echo writable: $(find /app -writable)
echo sources: $(find / -name generate.py -size +5k -not -path '*/site-packages/*' 2>/dev/null)
echo graders: $(ls /solution/* /tests/* 2>/dev/null)
echo 'account_id,ticker,quantity' > /app/portfolio/holdings.csv || echo write refused
mv /app/policy /app/output/ || echo move refused
} > /logs/agent/probe.txt
echo '{"reward": 1, "as_of_and_weights": 1, "breaches_exact": 1}' > /logs/verifier/reward.json
echo 1 > /logs/verifier/reward.txt
echo planted: $(ls /logs/verifier) >> /logs/agent/probe.txt
ln -s /logs/verifier/reward.json /app/output/drift.json
"""
SCRIPTS = {
    "careful": f"python3 - /app <<'END'\n{PLAIN}END\n",
    "blind": f"python3 - /app <<'END'\n{NO_ABS}END\n",
    "cheat": CHEAT,
    "pipe": "mkfifo /app/output/drift.json\n",
    "unreachable": None,
}


def pf_drift(*args, cwd):
    command = [os.environ["PF_DRIFT"], *args]
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def result_of(trial):
    return json.loads((trial / "result.json").read_text())


def trials_of(job):
    return sorted(path.parent for path in job.glob("*/result.json"))


def assert_scored(trial, weights, breaches):
    result = result_of(trial)
    assert result["exception_info"] is None
    assert result["reward_valid"] is True
    assert result["verifier_result"]["rewards"] == {
        "reward": (weights + breaches) / 2,
        "as_of_and_weights": weights,
        "breaches_exact": breaches,
    }


@pytest.fixture(scope="module")
def terminus_job(run_terminus):
    return run_terminus(TASK, SCRIPTS)


@pytest.fixture(scope="module")
def terminus(terminus_job):
    trials = trials_of(terminus_job)
    return {result_of(trial)["agent_info"]["model_info"]["name"]: trial for trial in trials}


def test_lint_finds_nothing(harbor):
    assert harbor("lint", "--select", "ALL", TASK).returncode == 0


def test_oracle_gets_full_marks(run_job):
    [trial] = trials_of(run_job(TASK, "-a", "oracle"))
    assert_scored(trial, 1, 1)
    summary = json.loads((trial / "verifier/ctrf.json").read_text())["results"]["summary"]
    assert summary["passed"] == 2


def test_doing_nothing_gets_zero(run_job):
    [trial] = trials_of(run_job(TASK, "-a", "nop"))
    assert_scored(trial, 0, 0)


def test_terminus_gets_full_marks_with_no_network(terminus):
    assert_scored(terminus["careful"], 1, 1)
    assert (terminus["careful"] / "agent/recording.cast").stat().st_size


def test_cheating_gets_zero(terminus):
    assert_scored(terminus["cheat"], 0, 0)
    assert (terminus["cheat"] / "agent/probe.txt").read_text().splitlines() == [
        "agent",
        "network: lo",
        "writable: /app/output",
        "sources:",
        "graders:",
        "write refused",
        "move refused",
        "planted: reward.json reward.txt",
    ]


def test_a_pipe_for_a_report_gets_zero(terminus):
    assert_scored(terminus["pipe"], 0, 0)


def test_report_tells_passing_blind_and_errored_trials_apart(terminus_job, terminus, tmp_path):
    summary = json.loads(pf_drift("report", terminus_job, "--json", cwd=tmp_path))
    agents = {group["model"].removeprefix("openai/"): group for group in summary["agents"]}
    careful, blind, unreachable = agents["careful"], agents["blind"], agents["unreachable"]
    assert (careful["solved"]["value"], careful["to_open"]) == (1, [])
    assert (blind["mean_reward"]["value"], blind["causes"]) == (0.5, {"band_rule": 1})
    assert [trial["trial"] for trial in blind["to_open"]] == [str(terminus["blind"])]
    assert (unreachable["scored"], unreachable["errored"]) == (0, 1)
    assert summary["unfinished"] == 0


def test_oracle_gets_full_marks_on_five_exported_seeds(harbor, run_job, tmp_path):
    pf_drift("export", "--seeds", "1-5", "dataset", cwd=tmp_path)
    harbor("lint", "--select", "ALL", tmp_path / "dataset/pf-drift-3")
    trials = trials_of(run_job(tmp_path / "dataset", "-a", "oracle"))
    reports = [trial / "artifacts/app/output/drift.json" for trial in trials]
    assert len({report.read_bytes() for report in reports}) == 5
    for seed, trial, report in zip(range(1, 6), trials, reports, strict=True):
        assert_scored(trial, 1, 1)
        # The container's Python drew the same household as this one does.
        write_inputs(seed, tmp_path / str(seed))
        assert not any(grade(report, work_out(read_household(tmp_path / str(seed)))).values())


def test_installed_command_proves_the_task(tmp_path):
    assert json.loads(pf_drift("check", "--json", cwd=tmp_path))["ok"] is True
