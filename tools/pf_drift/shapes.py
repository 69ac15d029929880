"""The JSON that `check`, `report` and `try` print. A key, once released, stays."""

from typing import Literal, TypedDict

Verdict = Literal["better", "worse", "undecided", "interrupted", "too_few_seeds", "no_common_seeds"]
MeasureName = Literal["fully solved share", "mean reward"]
# Why a p under 0.05 names no winner.
Shortfall = Literal[
    "mean_disagrees",  # the row that leads on more seeds has no higher mean
    "solved_needs_more",  # several rows share the level, so it takes a lower p
    "reward_needs_more",  # the second look takes a lower p
    "solved_disagrees",  # by fully solved, the other row would win if the pair were alone
]


class ShellRun(TypedDict):
    """One seed through solve.sh and test.sh."""

    seed: int
    reward: float | None


class SolutionRow(TypedDict):
    must: str  # its rule, in words
    seeds: int  # tried
    held: int  # seeds on which the rule held
    mean_reward: float | None


class Failure(TypedDict):
    seed: int
    solution: str
    problem: str


class Proof(TypedDict):
    """What `check --json` prints."""

    ok: bool
    kind: str
    seeds: int
    shell: list[ShellRun]
    solutions: dict[str, SolutionRow]
    # How often the best guess at each is right.
    commonest_breach_set_share: float
    commonest_lagging_ticker_share: float
    commonest_as_of_distance_share: float
    failures: list[Failure]


class Estimate(TypedDict):
    """A mean over seeds, and its 95% interval."""

    value: float
    low: float
    high: float


class TrialToOpen(TypedDict):
    trial: str  # its folder, or for `try`, "seed N"
    reward: float | None  # None if it errored
    causes: list[str]
    exception: str | None


class TrialEntry(TrialToOpen):
    seed: int
    task_checksum: str | None  # as Harbor recorded it
    interrupted: bool  # whether the verdict and --max-drop allow that an outage cost it marks


class AgentRow(TypedDict):
    job: str
    agent: str
    model: str | None
    version: str | None  # the agent's
    settings: dict[str, object]  # the agent's kwargs; a value that may be secret is "<hidden N>"
    config: dict[str, object]  # the rest of its configuration, less what is unset
    kind: str
    seeds: int  # with a scored trial
    scored: int
    errored: int
    # Each rate is None if nothing was scored.
    mean_reward: Estimate | None
    solved: Estimate | None
    as_of_and_weights: Estimate | None
    breaches_exact: Estimate | None
    # How many scored trials have each.
    causes: dict[str, int]
    exceptions: dict[str, int]
    # Per scored trial that records one. Tokens are input plus output. A usage of 0 is no record.
    mean_tokens: float | None
    mean_cost_usd: float | None
    mean_agent_seconds: float | None
    # How many trials are in each of those means.
    scored_with_tokens: int
    scored_with_cost: int
    scored_with_seconds: int
    total_cost_usd: float | None  # at least; errored trials included; None if none is recorded
    trials_with_cost: int
    to_open: list[TrialToOpen]  # the trials short of 1.0
    trials: list[TrialEntry]


class Difference(TypedDict):
    """One measure of two rows, on the seeds that both have."""

    mean_difference: float | None  # other minus baseline; None with no such seed
    # Numbers of seeds. One with unequal attempts counts in part, and the sums are rounded.
    better: int
    worse: int
    same: int
    p: float


class Differences(Difference):
    """Both measures. Its own difference is that of the mean reward."""

    seeds: int
    solved: Difference  # in the share fully solved


class Reading(TypedDict):
    """What one way to count the interrupted trials concludes."""

    verdict: Verdict
    measure: MeasureName | None  # by which a row is better or worse


class WeakLead(TypedDict):
    p: float
    shortfall: Shortfall
    scored_alone: bool  # whether it leaves out errored trials, which the sentence counts as 0


class Grounds(TypedDict):
    """What a verdict's sentence says, besides counts. What it leaves out is None or empty."""

    measure: MeasureName | None  # by which a row is better or worse
    rows_compared: int  # with this baseline, which share the levels; 1 for a pair alone
    # Among the two rows' own jobs.
    unfinished_jobs: list[str]
    partial_jobs: list[str]
    as_they_stand: Reading | None  # with errored trials as 0, if interrupted ones leave it open
    weak_leads: list[WeakLead]  # each p under 0.05, if it is undecided all the same


class Comparison(Differences):
    """Its own differences are on the seeds that both rows scored."""

    # Indexes into the summary's agents.
    baseline: int
    other: int
    verdict: Verdict  # on the other row, whatever the interrupted trials would have scored
    grounds: Grounds
    errored_as_0: Differences | None  # on the seeds that both ran; None if none of those errored
    tasks_differ: int  # seeds that both ran, on which the two rows' task differs
    tasks_unknown: int  # those on which the checksums differ, and a damaged lock cannot say why
    conditions_differ: list[str]  # fields of the trials' config and locks
    conditions_unknown: bool  # whether the first run of a regraded trial cannot be found
    regraded: bool  # whether either row holds a trial from `harbor job regrade`


class Summary(TypedDict):
    """What `report --json` and `try --json` print."""

    job: str  # the first of the jobs; `try` has none
    jobs: list[str]
    agents: list[AgentRow]
    comparisons: list[Comparison]
    other_tasks: int  # skipped trials
    unfinished: int
    unfinished_by_job: dict[str, int]  # for each job that has any
    unfinished_trials: list[str]  # the folders of those that had started
    partial_jobs: list[str]  # which may lack trials that cannot be counted
    blamed_on_agent: list[str]  # the names given to --blame-agent
