"""The JSON that `check`, `report` and `try` print. A key, once released, stays."""

from typing import Literal, TypedDict

Verdict = Literal["better", "worse", "undecided", "interrupted", "too_few_seeds", "no_common_seeds"]
MeasureName = Literal["fully solved share", "mean reward"]
# Why a p under 0.05 names no winner: the row that leads on more seeds has no higher mean, or the
# reward needs a lower p.
Shortfall = Literal["mean_disagrees", "reward_needs_more"]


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
    # Per scored trial that records one. Tokens are input plus output.
    mean_tokens: float | None
    mean_cost_usd: float | None
    mean_agent_seconds: float | None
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


class Grounds(TypedDict):
    """What a verdict's sentence says, besides counts. What it leaves out is None or empty."""

    measure: MeasureName | None  # by which a row is better or worse
    unfinished_jobs: list[str]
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
    unfinished_trials: list[str]  # the folders of those that had started
    partial_jobs: list[str]  # which may lack trials that cannot be counted
