"""What a comparison concludes about fully solved, such that no provider's outage decides it."""

from collections import Counter
from collections.abc import Callable

from pf_drift.shapes import AgentRow, Comparison, Difference, TrialEntry, Verdict
from pf_drift.text import count_seeds

# The exceptions that Harbor's error_policy.py counts as the agent's own. CI compares the two lists.
AGENTS_OWN = {
    "AgentSafetyRefusalError",
    "AgentTimeoutError",
    "ContentPolicyViolationError",
    "ContextLengthExceededError",
    "ContextWindowExceededError",
    "NonZeroAgentExitCodeError",
    "OutputLengthExceededError",
    "OutputTokenExceededError",
}
_SIGNIFICANT = 0.05  # a sign test's p must be under this


def is_interrupted(reward: float | None, exception: str | None) -> bool:
    """Whether a trial's loss may be its provider's. An errored trial has no reward."""
    return reward is None or (reward < 1 and exception is not None and exception not in AGENTS_OWN)


def _reading(solved: Difference) -> Verdict:
    if solved["p"] >= _SIGNIFICANT:
        return "undecided"
    return "better" if solved["better"] > solved["worse"] else "worse"


def decide(errored_as_0: Difference, uninterrupted: Difference) -> Verdict:
    """From two readings of fully solved: with every trial, and without the interrupted ones."""
    if errored_as_0["mean_difference"] is None:
        return "no_common_seeds"
    reading = _reading(errored_as_0)
    return reading if reading == _reading(uninterrupted) else "interrupted"


def on_common_seeds(pair: Comparison, rows: list[AgentRow]) -> list[list[TrialEntry]]:
    """The other row's trials and the baseline's, on the seeds that both ran."""
    ours, theirs = rows[pair["other"]]["trials"], rows[pair["baseline"]]["trials"]
    seeds = {trial["seed"] for trial in ours} & {trial["seed"] for trial in theirs}
    return [[trial for trial in trials if trial["seed"] in seeds] for trials in (ours, theirs)]


def _interruptions(trials: list[TrialEntry], quote: Callable[[str], str]) -> str:
    found = [trial for trial in trials if is_interrupted(trial["reward"], trial["exception"])]
    counts = Counter(trial["exception"] or "errored" for trial in found)
    return ", ".join(f"{count} {quote(name)}" for name, count in counts.most_common()) or "none"


def verdict_sentence(
    pair: Comparison, rows: list[AgentRow], names: list[str], quote: Callable[[str], str]
) -> str:
    other, baseline = quote(names[pair["other"]]), quote(names[pair["baseline"]])
    every_trial = pair["errored_as_0"] or pair
    seeds = f"the {count_seeds(every_trial['seeds'])} that both ran"
    if pair["verdict"] == "no_common_seeds":
        return f"No seed was run by both {other} and {baseline}, so they cannot be compared."
    if pair["verdict"] == "undecided":
        return f"On {seeds}, {other} and {baseline} show no clear difference in what they solve."
    if pair["verdict"] == "interrupted":
        ours, theirs = (_interruptions(trials, quote) for trials in on_common_seeds(pair, rows))
        return (
            "The conclusion depends on trials that an outage may have interrupted "
            f"({ours} for {other}; {theirs} for {baseline}), so run those trials again."
        )
    winner = other if pair["verdict"] == "better" else baseline
    losses, wins = sorted((every_trial["solved"]["better"], every_trial["solved"]["worse"]))
    return (
        f"{other} is {pair['verdict']} than {baseline}: {winner} fully solves more, leading on "
        f"{wins} of {seeds} and trailing on {losses}, which is unlikely to be chance."
    )
