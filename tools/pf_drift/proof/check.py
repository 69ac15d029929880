"""Prove the task on many seeds, and sum up the result."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import Lock, synchronize
from operator import attrgetter
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pf_drift import signals
from pf_drift.proof.blind import BLIND, REGISTERED
from pf_drift.proof.promises import KINDS, kinds_held_to
from pf_drift.proof.seed import SeedResult, check_seed, is_tried
from pf_drift.proof.solutions import SHELL, SOLUTIONS, solutions_for
from pf_drift.shapes import Failure, Proof, SolutionRow
from pf_drift.task import generate
from pf_drift.text import align

SHELL_SEEDS = 5
PROGRESS_EVERY = 100
GUESSING_SEEDS = 1_000  # on fewer, chance alone can exceed the limits below


class Guess(NamedTuple):
    """What an agent might guess, and on what share of seeds one guess may be right."""

    name: str
    of: Callable[[SeedResult], Hashable]
    limit: float
    kind: str  # the limit holds for this kind, and for those built on it


BREACH_SET = Guess("breach_set", attrgetter("breaches"), 0.02, "clean")
LAGGING_TICKER = Guess("lagging_ticker", attrgetter("lagging"), 0.15, "clean")
DISTANCE = Guess("as_of_distance", attrgetter("distance"), 0.40, "messy")


def start_once_queued(scratch: str, queueing: synchronize.Lock) -> None:
    """Wait until the seeds are queued: a death before that makes 3.11's pool print a traceback."""
    with queueing:
        pass
    signals.start_worker(scratch)
    gc.freeze()  # or each full collection would go through all of pandas


def check_seeds(seeds: list[int], kind: str) -> list[SeedResult]:
    results, queueing = [], Lock()
    with TemporaryDirectory(prefix="pf-drift-") as scratch:
        pool = ProcessPoolExecutor(initializer=start_once_queued, initargs=(scratch, queueing))
        try:
            with signals.deferred(), queueing:
                futures = [
                    pool.submit(check_seed, seed, index < SHELL_SEEDS, kind)
                    for index, seed in enumerate(seeds)
                ]
            for future in futures:
                results.append(signals.result_of(future))
                if len(results) % PROGRESS_EVERY == 0:
                    print(f"checked {len(results)} of {len(seeds)} seeds", file=sys.stderr)
        finally:
            # Waits only for the seeds that are under way.
            pool.shutdown(cancel_futures=True)
    return results


def solution_row(solution: str, results: list[SeedResult]) -> SolutionRow:
    """A solution's row, or for any other name the row of the inputs themselves."""
    entry = SOLUTIONS.get(solution)
    tried = results[:SHELL_SEEDS] if entry and entry.is_slow else results
    tried = [result for result in tried if is_tried(solution, result)]
    scored = [result for result in tried if solution in result.rewards]
    judged = scored if entry else tried
    return {
        "must": entry.must if entry else "keep every promise",
        "seeds": len(tried),
        "held": sum(solution not in result.problems for result in judged),
        "mean_reward": fmean(result.rewards[solution] for result in scored) if scored else None,
    }


def commonest(guess: Guess, results: list[SeedResult]) -> tuple[float, int]:
    """The share of seeds on which the best guess is right, and the first of them."""
    guesses = [guess.of(result) for result in results]
    [(best, count)] = Counter(guesses).most_common(1)
    return count / len(results), results[guesses.index(best)].seed


def traps_that_never_run() -> Iterator[tuple[str, str]]:
    """Each solution or kind that is so written that a trap would never run, and what is wrong."""
    for name, kinds in *REGISTERED, *((k, (k, KINDS[k].builds_on)) for k in KINDS):
        if isinstance(kinds, str):
            yield name, f"its kinds need a comma, as in ({kinds!r},)"
        elif unknown := [kind for kind in kinds if kind not in generate.KINDS]:
            yield name, f"the generator has no kind {unknown[0]!r}"
        elif name in BLIND and not BLIND[name].kinds:
            yield name, "no kind runs it"
    for name, count in Counter(name for name, _ in REGISTERED).items():
        if count > 1:
            yield name, f"{count} solutions have this name, and only the last runs"


def guesses_over_their_limit(results: list[SeedResult]) -> Iterator[Failure]:
    for guess in BREACH_SET, LAGGING_TICKER, DISTANCE:
        share, seed = commonest(guess, results)
        if share > guess.limit and results[0].kind in kinds_held_to(guess.name, [guess.kind]):
            over = (
                f"{share:.2%} of seeds have its {guess.name}, over the limit of {guess.limit:.0%}"
            )
            yield Failure(seed=seed, solution="guessing", problem=over)


def sum_up(results: list[SeedResult]) -> Proof:
    kind = results[0].kind
    first = results[0].seed
    failures = [Failure(seed=first, solution=s, problem=p) for s, p in traps_that_never_run()]
    failures += [
        Failure(seed=result.seed, solution=solution, problem=problem)
        for result in results
        for solution, problem in result.problems.items()
    ]
    if len(results) >= GUESSING_SEEDS:
        failures += guesses_over_their_limit(results)
    return {
        "ok": not failures,
        "kind": kind,
        "seeds": len(results),
        "shell": [{"seed": r.seed, "reward": r.rewards.get(SHELL)} for r in results[:SHELL_SEEDS]],
        "solutions": {s: solution_row(s, results) for s in ("inputs", *solutions_for(kind))},
        "commonest_breach_set_share": commonest(BREACH_SET, results)[0],
        "commonest_lagging_ticker_share": commonest(LAGGING_TICKER, results)[0],
        "commonest_as_of_distance_share": commonest(DISTANCE, results)[0],
        "failures": failures,
    }


def render(proof: Proof) -> str:
    rows = [("solution", "must", "held on", "mean reward")]
    for name, row in proof["solutions"].items():
        mean = "" if row["mean_reward"] is None else f"{row['mean_reward']:.3f}"
        rows.append((name, row["must"], f"{row['held']}/{row['seeds']}", mean))
    held = proof["seeds"] - len({failure["seed"] for failure in proof["failures"]})
    distance = proof["commonest_as_of_distance_share"]
    return "\n".join(
        [
            f"{proof['kind']} seeds",
            *(f"seed {run['seed']}: {SHELL} gives {run['reward']}" for run in proof["shell"]),
            "",
            align(rows),
            "",
            f"commonest breach set: {proof['commonest_breach_set_share']:.2%} of seeds",
            f"commonest lagging ticker: {proof['commonest_lagging_ticker_share']:.2%} of seeds",
            f"commonest distance from as_of to the newest date: {distance:.2%} of seeds",
            f"{'OK' if proof['ok'] else 'FAILED'}: {held}/{proof['seeds']} seeds hold",
        ]
    )
