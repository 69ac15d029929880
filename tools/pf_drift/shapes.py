"""The JSON that `check --json` and `report --json` promise. docs/commands.md explains each key."""

from typing import TypedDict


class ShellRun(TypedDict):
    seed: int
    reward: float | None


class SolutionRow(TypedDict):
    must: str
    seeds: int
    held: int
    mean_reward: float | None


class Failure(TypedDict):
    seed: int
    solution: str
    problem: str


class Proof(TypedDict):
    ok: bool
    kind: str
    seeds: int
    shell: list[ShellRun]
    solutions: dict[str, SolutionRow]
    commonest_breach_set_share: float
    commonest_lagging_ticker_share: float
    commonest_as_of_distance_share: float
    failures: list[Failure]


class Estimate(TypedDict):
    value: float
    low: float
    high: float


class TrialToOpen(TypedDict):
    trial: str
    reward: float | None
    causes: list[str]
    exception: str | None


class TrialEntry(TrialToOpen):
    seed: int
    task_checksum: str | None


class AgentRow(TypedDict):
    job: str
    agent: str
    model: str | None
    version: str | None
    settings: dict[str, object]
    config: dict[str, object]
    kind: str
    seeds: int
    scored: int
    errored: int
    mean_reward: Estimate | None
    solved: Estimate | None
    as_of_and_weights: Estimate | None
    breaches_exact: Estimate | None
    causes: dict[str, int]
    exceptions: dict[str, int]
    mean_tokens: float | None
    mean_cost_usd: float | None
    mean_agent_seconds: float | None
    to_open: list[TrialToOpen]
    trials: list[TrialEntry]


class Comparison(TypedDict):
    baseline: int
    other: int
    seeds: int
    mean_difference: float | None
    better: int
    worse: int
    same: int
    p: float
    tasks_differ: int


class Summary(TypedDict):
    job: str
    jobs: list[str]
    agents: list[AgentRow]
    comparisons: list[Comparison]
    other_tasks: int
    unfinished: int
    unfinished_trials: list[str]
    partial_jobs: list[str]
