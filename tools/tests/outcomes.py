"""Jobs written as the outcomes of their trials, for the tests of verdicts and gates."""

from pf_drift.jobs.redact import Redactor
from pf_drift.jobs.summary import summarize_agent
from pf_drift.jobs.trial import Trial

from jobs import trial

# A trial's reward and exception.
SOLVED, HALF, LOST = (1, None), (0.5, None), (0, None)
OUTAGE, TIMEOUT, ERRORED = (0, "BadGatewayError"), (0, "AgentTimeoutError"), (None, "ApiError")
OWN = 0, "ContextLengthExceededError"  # which no outage causes
FOUR_OF_FIVE = [SOLVED] * 4 + [LOST]  # attempts at one seed
INTERRUPTED = [OUTAGE, TIMEOUT, ERRORED, (0.5, "NonZeroAgentExitCodeError"), (None, None)]
SWAPPED = {"better": "worse", "worse": "better"}  # a verdict, with its jobs in the other order


def twenty(outcome, count, rest=SOLVED):
    return [outcome] * count + [rest] * (20 - count)


ALL = twenty(SOLVED, 20)


def _attempts(seeds, first_seed):
    for seed, outcomes in enumerate(seeds, first_seed):
        for outcome in outcomes if isinstance(outcomes, list) else [outcomes]:
            yield seed, *outcome


def trials(agent, seeds, first_seed=1):
    """Harbor's results. Each seed has one outcome, or a list of them."""
    return [
        trial(seed, reward, agent, exception_info=exception and {"exception_type": exception})
        for seed, reward, exception in _attempts(seeds, first_seed)
    ]


def row_of(job, seeds):
    """The same as a summary's row, with no folder, so that a test can afford thousands."""
    made = []
    for seed, reward, exception in _attempts(seeds, 1):
        rewards = (trial(seed, reward)["verifier_result"] or {}).get("rewards")
        made.append(Trial(job, "", job, None, rewards, [], exception, seed, "clean"))
    return summarize_agent(made, Redactor())
