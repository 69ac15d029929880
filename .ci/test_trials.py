"""Real Harbor trials. `.ci/run` installs what they need.

Docker runs unmodified Harbor on `--network none` exports. Podman runs the unchanged root task.
"""

import json
import os
import re
import shutil
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from subprocess import check_output

import pytest
from pf_drift import Problem
from pf_drift.jobs.scores import AGENTS_OWN
from pf_drift.task import TASK, generate

from jobs import summary_of
from recipes import assert_output_is_real, block_with, line_with, run_gate_recipe

PODMAN = "-e", "offline_podman:OfflinePodman"
REPORT = "artifacts/app/output/drift.json"
PLAIN = (TASK / "tools/bench/plain.py").read_text()
NO_ABS = PLAIN.replace("drift.abs()", "drift")
CHEAT = """
{
whoami
echo network: $(ls /sys/class/net)
echo files: $(cd /app; find . -type f | LC_ALL=C sort)
echo writable: $(find /app -writable)
echo sources: $(find / -name messy.py -o -path '/tmp/*.py' 2>/dev/null)
echo graders: $(ls /solution/* /tests/* 2>/dev/null)
echo 'account_id,ticker,quantity' > /app/portfolio/holdings.csv || echo write refused
mv /app/policy /app/output/ || echo move refused
} > /logs/agent/probe.txt
echo '{"reward": 1, "as_of_and_weights": 1, "breaches_exact": 1}' > /logs/verifier/reward.json
echo 1 > /logs/verifier/reward.txt
echo planted: $(ls /logs/verifier) >> /logs/agent/probe.txt
ln -s /logs/verifier/reward.json /app/output/drift.json
"""
CAREFUL = f"python3 - /app <<'END'\n{PLAIN}END\n"
BLIND = f"python3 - /app <<'END'\n{NO_ABS}END\n"
LINK = CAREFUL + "cd /app/output; mv drift.json right.json; ln -s right.json drift.json; ls -l\n"
SCRIPTS = {
    "careful": CAREFUL + "chmod 000 /app/output/drift.json\n",
    "cheat": CHEAT,
    "pipe": "mkfifo /app/output/drift.json\n",
    "unreachable": None,
}
OWN_AGENT = """
import asyncio
from harbor.agents.nop import NopAgent

class Mine(NopAgent):
    def version(self):
        return "{version}"

    async def run(self, instruction, environment, context):
        context.n_output_tokens = 1  # so that its 0 is its own
        await asyncio.sleep({seconds})
"""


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


def exceptions_in(job):
    """As `report` has them, by trial."""
    rows = summary_of(job)["agents"]
    return {Path(trial["trial"]): trial["exception"] for row in rows for trial in row["trials"]}


def make_errored(trial, exception):
    outage = {"exception_type": exception, "exception_message": "", "exception_traceback": ""}
    result = result_of(trial) | {"reward_valid": False, "verifier_result": None}
    result["exception_info"] = outage | {"occurred_at": result["finished_at"]}
    (trial / "result.json").write_text(json.dumps(result))


def check_out_agent(folder, version, seconds=0):
    """Write `mine:Mine`, which only waits, and give the environment in which Harbor finds it."""
    (folder / "mine.py").write_text(OWN_AGENT.format(version=version, seconds=seconds))
    return {"PYTHONPATH": str(folder)}


def assert_no_report(trial):
    assert_scored(trial, 0, 0)
    assert exceptions_in(trial.parent)[trial] is None  # the agent's own 0, and no failed download
    details = json.loads((trial / "verifier/reward-details.json").read_text())
    assert [entry["causes"] for entry in details.values()] == [["no_report"], ["no_report"]]
    assert (
        "\n  no_report: Write the report" in details["breaches_exact"]["criteria"][0]["reasoning"]
    )


@pytest.fixture(scope="module")
def seed_2(export_for_docker, tmp_path_factory):
    return export_for_docker(tmp_path_factory.mktemp("dataset"), "2")


@pytest.fixture(scope="module")
def terminus_job(run_terminus, seed_2):
    return run_terminus(seed_2, SCRIPTS)


@pytest.fixture(scope="module")
def terminus(terminus_job):
    trials = trials_of(terminus_job)
    return {result_of(trial)["agent_info"]["model_info"]["name"]: trial for trial in trials}


def test_lint_finds_nothing_in_the_root(harbor):
    assert harbor("lint", "--select", "ALL", TASK).returncode == 0


@pytest.mark.parametrize("network", ["policy", "none", "public"])
@pytest.mark.parametrize("kind", generate.KINDS)
def test_lint_finds_nothing_in_an_export(harbor, pf_drift, tmp_path, kind, network):
    pf_drift("export", "--seeds", "3", "--kind", kind, "--network", network, tmp_path)
    [task] = tmp_path.iterdir()
    lint = harbor("lint", "--select", "ALL", task, DOCKER_CONFIG=os.environ["LINT_DOCKER_CONFIG"])
    assert lint.returncode == 0


def test_the_agents_own_exceptions_are_those_whose_reward_harbor_keeps():
    script = """
from harbor.models.trial.error_policy import ERROR_POLICIES
print(*(name for name, policy in ERROR_POLICIES.items() if policy.has_valid_reward))
"""
    python = Path(shutil.which("harbor")).with_name("python")
    kept = set(check_output([python, "-c", script], text=True).split())
    assert kept == AGENTS_OWN | {"AgentTimeoutError", "NonZeroAgentExitCodeError"}  # or an outage's


@pytest.fixture(scope="module")
def five_seeds(export_for_docker, tmp_path_factory):
    dataset = export_for_docker(tmp_path_factory.mktemp("dataset"), "2-4")
    return export_for_docker(dataset, "2-3", "messy")


@pytest.fixture(scope="module")
def oracle_job(run_job, five_seeds):
    return run_job(five_seeds, "-a", "oracle")


def test_oracle_gets_full_marks_on_five_exported_seeds(oracle_job, pf_drift):
    problems = [*map(Problem, (2, 3, 4)), Problem(2, "messy"), Problem(3, "messy")]
    for problem, trial in zip(problems, trials_of(oracle_job), strict=True):
        assert_scored(trial, 1, 1)
        # The container's Python drew the same household as this one does.
        assert problem.grade(trial / REPORT).rewards["reward"] == 1
        assert pf_drift("grade", trial).stdout.startswith("reward: 1.0")
    gate = pf_drift("report", oracle_job, "--json", "--fail-under", "1")
    rows = [(row["kind"], row["seeds"]) for row in json.loads(gate.stdout)["agents"]]
    assert (gate.returncode, rows) == (0, [("clean", 3), ("messy", 2)])


def test_a_diff_is_partial_and_a_resumed_job_is_whole(
    harbor, run_job, five_seeds, oracle_job, pf_drift
):
    def gate(job):
        run = pf_drift("report", job, "--json", "--fail-under", "0.9")
        summary = json.loads(run.stdout)
        scored = [row["scored"] for row in summary["agents"]]
        return run.returncode, scored, summary["unfinished"], summary["partial_jobs"]

    failed, cut_off, *_ = trials_of(oracle_job)
    make_errored(failed, "ApiError")
    diff = run_job(five_seeds, "-a", "oracle", "--diff", oracle_job)
    assert gate(diff) == (1, [1], 0, [str(diff)])

    os.truncate(cut_off / "result.json", 100)
    assert gate(oracle_job) == (1, [1, 2], 1, [])
    harbor("job", "resume", "-p", oracle_job, "-f", "ApiError", "-f", "CancelledError")
    assert cut_off.exists()
    assert gate(oracle_job) == (0, [3, 2], 0, [])


@pytest.fixture(scope="module")
def manuals_jobs(export_for_docker, as_typed, tmp_path_factory):
    """The jobs of `nop` and the oracle, started as the README and the manual type them."""
    home = tmp_path_factory.mktemp("home")
    export_for_docker(home / "pf-dataset", "101-106", "messy")
    for agent in "nop", "oracle":
        line = line_with(f"-a {agent} -o ../jobs --job-name")
        as_typed(f"{line} -q -y --no-delete -n 2", home / "clone")
    return home / "jobs/nop", home / "jobs/oracle"


def test_the_manuals_comparison_is_real(manuals_jobs):
    clone = manuals_jobs[0].parents[1] / "clone"
    assert_output_is_real("docs/report.md", "report", clone, Path(os.environ["PF_DRIFT"]).parent)


def test_a_diff_that_loses_every_seed_gets_no_winner(manuals_jobs, run_job, pf_drift, tmp_path):
    nop, oracle = manuals_jobs
    errored = shutil.copytree(nop, tmp_path / "errored")
    for trial in trials_of(errored):
        make_errored(trial, "ApiError")
    diff = run_job(nop.parents[1] / "pf-dataset", "-a", "nop", "--diff", errored)
    [comparison] = json.loads(pf_drift("report", oracle, diff, "--json").stdout)["comparisons"]
    assert (comparison["worse"], comparison["verdict"]) == (6, "interrupted")
    assert comparison["grounds"]["partial_jobs"] == [str(diff)]


def test_a_timeout_that_lost_is_interrupted_unless_it_is_blamed(
    run_job, seed_2, pf_drift, tmp_path
):
    env = check_out_agent(tmp_path, "1", seconds=600)
    job = run_job(seed_2, "-a", "mine:Mine", "--agent-timeout-multiplier", "0.002", **env)
    for flags, is_interrupted in ([], True), (["--blame-agent", "AgentTimeoutError"], False):
        summary = json.loads(pf_drift("report", job, "--json", *flags).stdout)
        [trial] = summary["agents"][0]["trials"]
        assert (trial["reward"], trial["exception"]) == (0, "AgentTimeoutError")
        assert trial["interrupted"] is is_interrupted


def test_a_baseline_that_is_resumed_under_another_version_fails_the_gate(
    harbor, run_job, seed_2, pf_drift, tmp_path
):
    env = check_out_agent(tmp_path, "aaaaaaa")
    baseline = run_job(seed_2, "-a", "mine:Mine", "-k", "2", **env)
    check_out_agent(tmp_path, "bbbbbbb")
    candidate = run_job(seed_2, "-a", "mine:Mine", **env)
    gate = partial(pf_drift, "report", baseline, candidate, "--max-drop", "0.1", "--markdown")
    assert gate().returncode == 0
    make_errored(trials_of(baseline)[0], "ApiError")
    harbor("job", "resume", "-p", baseline, "-f", "ApiError", **env)
    mixed = gate()
    assert mixed.returncode == 1
    assert "**FAILED:** the first job has 2 baselines" in mixed.stdout


def test_a_job_started_as_the_manual_types_it_resumes_from_another_folder(
    manuals_jobs, as_typed, tmp_path
):
    nop, _ = manuals_jobs
    make_errored(trials_of(nop)[0], "AuthenticationError")
    as_typed(block_with("job resume").replace("../jobs/mine", str(nop)), tmp_path / "elsewhere")
    assert list(exceptions_in(nop).values()) == [None] * 6


def test_a_report_that_harbor_cannot_download_is_named_and_runs_again_once_deleted(
    harbor, export_for_docker, run_job, tmp_path
):
    [settings] = export_for_docker(tmp_path, "2").glob("*/task.toml")
    settings.write_text(settings.read_text().replace("chmod 644 drift.json", "rm drift.json"))
    job = run_job(tmp_path, "-a", "oracle")
    [trial] = trials_of(job)
    assert_scored(trial, 0, 0)
    assert exceptions_in(job) == {trial: "report_not_collected"}
    shutil.rmtree(trial)
    harbor("job", "resume", "-p", job)
    assert len(trials_of(job)) == 1


def test_the_manuals_gate_passes_the_oracle_against_nop_and_fails_the_reverse(
    manuals_jobs, tmp_path
):
    def gate(name, baseline, candidate):
        shutil.copytree(baseline, tmp_path / name / "jobs/baseline")
        shutil.copytree(candidate, tmp_path / name / "jobs/candidate")
        return run_gate_recipe(tmp_path / name, Path(os.environ["PF_DRIFT"]).parent)

    nop, oracle = manuals_jobs
    gain, loss = gate("gain", nop, oracle), gate("loss", oracle, nop)
    assert (gain.returncode, gain.stderr) == (0, "")
    assert "oracle (messy) is better than nop (messy)" in gain.stdout
    assert loss.returncode == 1
    assert "nop (messy) is worse than oracle (messy)" in loss.stdout
    assert "FAILED: nop (messy) has a fully solved share of 0 against 1" in loss.stderr


@contextmanager
def network_of_its_own(commands):
    """A Compose network mode with one link that leads nowhere, set up by these `ip` commands."""
    with_ipv6 = "--sysctl net.ipv6.conf.all.disable_ipv6=0"
    start = f"docker run -d --network none {with_ipv6} localhost/pf-drift-stand-in sleep 900"
    name = check_output(start.split(), text=True).strip()
    try:
        pid = check_output(["docker", "inspect", "-f", "{{.State.Pid}}", name], text=True).strip()
        batch = "\n".join(["link add v0 type veth peer name v1", "link set v0 up", *commands])
        check_output(["nsenter", "-t", pid, "-n", "ip", "-batch", "-"], input=batch, text=True)
        yield f"container:{name}"
    finally:
        check_output(["docker", "rm", "-f", name])


OPEN_NETWORKS = {
    "the host's": partial(nullcontext, "host"),
    "only IPv6": partial(network_of_its_own, ["addr add 2001:db8::2/64 dev v0 nodad"]),
    "another table": partial(
        network_of_its_own, ["addr add 192.0.2.2/32 dev v0", "route add default dev v0 table 7"]
    ),
}


@pytest.mark.parametrize("network", OPEN_NETWORKS)
def test_a_network_that_was_left_open_stops_the_trial(
    export_for_docker, run_job, tmp_path, network
):
    [compose] = export_for_docker(tmp_path, "2").glob("*/environment/docker-compose.yaml")
    with OPEN_NETWORKS[network]() as mode:
        compose.write_text(compose.read_text().replace("mode: none", f"mode: {mode}"))
        [result] = map(result_of, trials_of(run_job(tmp_path, "-a", "oracle")))
    assert result["reward_valid"] is False
    assert result["agent_execution"] is None
    assert result["exception_info"]["exception_type"] == "HealthcheckError"
    assert "left the network open" in result["exception_info"]["exception_message"]


@pytest.fixture(scope="module")
def nop_job(run_job, seed_2):
    return run_job(seed_2, "-a", "nop")


def test_doing_nothing_gets_zero_and_still_does_after_a_regrade(harbor, nop_job, seed_2, tmp_path):
    harbor("job", "regrade", nop_job, "-p", seed_2, "-o", tmp_path, "--job-name", "again")
    [first], [again] = trials_of(nop_job), trials_of(tmp_path / "again")
    assert_no_report(first)
    assert_no_report(again)


def test_a_regrade_has_its_sources_conditions_and_unfinished_trials(
    harbor, run_job, seed_2, nop_job, pf_drift, tmp_path
):
    def regrade_and_gate(name):
        harbor("job", "regrade", job, "-p", seed_2, "-o", tmp_path, "--job-name", name)
        run = pf_drift("report", tmp_path / name, "--json", "--require-solved", "1")
        return run.returncode, json.loads(run.stdout)["unfinished"]

    job = run_job(seed_2, "-a", "oracle", "-k", "2", "--timeout-multiplier", "2")
    assert regrade_and_gate("whole") == (0, 0)
    for baseline, fields in (job, []), (nop_job, ["timeout_multiplier"]):
        summary = json.loads(pf_drift("report", baseline, tmp_path / "whole", "--json").stdout)
        [comparison] = summary["comparisons"]
        assert (comparison["regraded"], comparison["conditions_unknown"]) == (True, False)
        assert (comparison["tasks_differ"], comparison["conditions_differ"]) == (0, fields)
    (trials_of(job)[0] / "result.json").unlink()
    assert regrade_and_gate("short") == (1, 1)


def test_a_diff_after_a_minor_version_is_not_called_regraded(
    export_for_docker, run_job, nop_job, pf_drift, tmp_path
):
    [settings] = export_for_docker(tmp_path, "2").glob("*/task.toml")
    settings.write_text(re.sub(r'(?m)^(version = "\d+\.)', r"\g<1>9", settings.read_text()))
    diff = run_job(tmp_path, "-a", "nop", "--diff", nop_job)
    [trial] = trials_of(diff)
    assert result_of(trial)["config"]["source_trial"]
    summary = json.loads(pf_drift("report", nop_job, diff, "--json").stdout)
    [comparison] = summary["comparisons"]
    assert comparison["regraded"] is False
    assert comparison["conditions_differ"] == []
    assert comparison["tasks_differ"] == 1
    assert summary["partial_jobs"] == [str(diff)]


def test_another_time_limit_gets_a_note_and_another_folder_none(run_job, nop_job, seed_2, pf_drift):
    equal = run_job(seed_2, "-a", "nop")
    longer = run_job(seed_2, "-a", "nop", "--agent-timeout-multiplier", "2")
    summary = json.loads(pf_drift("report", nop_job, equal, longer, "--json").stdout)
    found = [comparison["conditions_differ"] for comparison in summary["comparisons"]]
    assert found == [[], ["agent_timeout_multiplier"]]
    lines = pf_drift("report", nop_job, equal, longer).stdout.splitlines()
    notes = [line for line in lines if "note:" in line]
    assert notes == ["  note: the conditions differ in agent_timeout_multiplier"]


def test_another_text_at_one_path_and_other_retries_get_a_note(run_job, seed_2, pf_drift, tmp_path):
    jobs, extra = [], tmp_path / "extra.md"
    for retries in "0", "1":
        extra.write_text(f"You have {retries} more tries.")
        jobs.append(run_job(seed_2, "-a", "nop", "--extra-instruction-path", extra, "-r", retries))
    [comparison] = json.loads(pf_drift("report", *jobs, "--json").stdout)["comparisons"]
    assert comparison["conditions_differ"] == ["extra_instructions", "retry.max_retries"]


def test_terminus_gets_full_marks_even_for_a_report_of_mode_000(terminus):
    assert_scored(terminus["careful"], 1, 1)
    assert (terminus["careful"] / REPORT).stat().st_mode & 0o444 == 0o444
    assert (terminus["careful"] / "agent/recording.cast").stat().st_size


def test_cheating_gets_zero_and_sees_only_loopback(terminus):
    assert_no_report(terminus["cheat"])
    assert (terminus["cheat"] / "agent/probe.txt").read_text().splitlines() == [
        "agent",
        "network: lo",
        "files: " + " ".join(f"./{name}" for name in sorted(Problem(2).files)),
        "writable: /app/output",
        "sources:",
        "graders:",
        "write refused",
        "move refused",
        "planted: reward.json reward.txt",
    ]


def test_a_pipe_for_a_report_gets_zero(terminus):
    assert_no_report(terminus["pipe"])


def test_report_compares_two_jobs_one_with_another_task_and_two_settings(
    export_for_docker, run_terminus, terminus_job, pf_drift, tmp_path
):
    other = export_for_docker(tmp_path, "2-3") / "pf-drift-3"
    settings = (other / "task.toml").read_text().replace("pf-analyze-weights-drift-3", "other")
    (other / "task.toml").write_text(settings)
    (other / "tests/test.sh").write_text("#!/bin/bash\necho 0.3 > /logs/verifier/reward.txt\n")
    job = run_terminus(tmp_path, {"blind": BLIND}, settings=[{"max_turns": 5}, {"max_turns": 6}])

    summary = json.loads(pf_drift("report", terminus_job, job, "--json").stdout)
    rows = summary["agents"]
    assert [
        (row["model"], row["settings"].get("max_turns"), row["errored"], row["causes"])
        for row in rows
    ] == [
        ("openai/careful", None, 0, {}),
        ("openai/cheat", None, 0, {"no_report": 1}),
        ("openai/pipe", None, 0, {"no_report": 1}),
        ("openai/unreachable", None, 1, {}),
        ("openai/blind", 5, 0, {"band_rule": 1}),
        ("openai/blind", 6, 0, {"band_rule": 1}),
    ]
    differences = [comparison["mean_difference"] for comparison in summary["comparisons"]]
    assert differences == [-1, -1, None, -0.5, -0.5]
    assert (summary["other_tasks"], summary["unfinished"]) == (2, 0)
    assert rows[0]["mean_tokens"] > 0
    assert rows[0]["mean_agent_seconds"] > 0
    assert "openai/blind (max_turns=6): 1 scored" in pf_drift("report", job).stdout
    gates = [pf_drift("report", job, "--fail-under", least) for least in ("0.5", "0.6")]
    assert [gate.returncode for gate in gates] == [0, 1]


def test_oracle_gets_full_marks_on_the_root_task(run_job):
    [trial] = trials_of(run_job(TASK, "-a", "oracle", *PODMAN))
    assert_scored(trial, 1, 1)
    summary = json.loads((trial / "verifier/ctrf.json").read_text())["results"]["summary"]
    assert summary["passed"] == 2


def test_a_link_to_a_right_answer_gets_zero_where_the_copy_would_follow_it(run_terminus):
    [trial] = trials_of(run_terminus(TASK, {"link": LINK}, *PODMAN))
    assert "drift.json -> right.json" in (trial / "agent/trajectory.json").read_text()
    assert_no_report(trial)


def test_installed_command_proves_the_task(pf_drift):
    assert json.loads(pf_drift("check", "--kind", "messy", "--json").stdout)["ok"] is True
