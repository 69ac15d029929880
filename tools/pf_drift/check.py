"""Prove the task on many seeds, and sum up the result."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from operator import attrgetter
from statistics import fmean
from typing import Any

from pf_drift.blind import TRAPS
from pf_drift.seed import MUST_GET, SHELL, SeedResult, check_seed
from pf_drift.table import align

SHELL_SEEDS = 5
PROGRESS_EVERY = 100
# What an agent might guess, and on how many seeds one guess may be right.
GUESSES = (
    ("breach_set", attrgetter("breaches"), 0.02),
    ("lagging_ticker", attrgetter("lagging"), 0.15),
)
GUESSING_SEEDS = 1_000  # on fewer, chance alone can exceed those limits


def check_seeds(seeds: list[int]) -> list[SeedResult]:
    with_shell = [index < SHELL_SEEDS for index in range(len(seeds))]
    results = []
    with ProcessPoolExecutor() as pool:
        for result in pool.map(check_seed, seeds, with_shell):
            results.append(result)
            if len(results) % PROGRESS_EVERY == 0:
                print(f"checked {len(results)} of {len(seeds)} seeds", file=sys.stderr)
    return results


def rule_for(solution: str) -> str:
    if trap := TRAPS.get(solution):
        return f"lose {trap.loses}, as {trap.cause}"
    return f"score {MUST_GET[solution]}" if solution in MUST_GET else "keep every promise"


def solution_row(solution: str, results: list[SeedResult]) -> dict[str, Any]:
    tried = results[:SHELL_SEEDS] if solution == SHELL else results
    scored = [result for result in tried if solution in result.rewards]
    reached = tried if solution == "inputs" else scored
    return {
        "must": rule_for(solution),
        "seeds": len(tried),
        "held": sum(solution not in result.problems for result in reached),
        "mean_reward": fmean(result.rewards[solution] for result in scored) if scored else None,
    }


def sum_up(results: list[SeedResult]) -> dict[str, Any]:
    failures = [
        {"seed": result.seed, "solution": solution, "problem": problem}
        for result in results
        for solution, problem in result.problems.items()
    ]
    shares = {}
    for name, guess_of, limit in GUESSES:
        guesses = [guess_of(result) for result in results]
        [(commonest, count)] = Counter(guesses).most_common(1)
        share = shares[f"commonest_{name}_share"] = count / len(results)
        if len(results) >= GUESSING_SEEDS and share > limit:
            problem = f"{share:.2%} of seeds have its {name}, over the limit of {limit:.0%}"
            seed = results[guesses.index(commonest)].seed
            failures.append({"seed": seed, "solution": "guessing", "problem": problem})
    return {
        "ok": not failures,
        "seeds": len(results),
        "shell": [{"seed": r.seed, "reward": r.rewards.get(SHELL)} for r in results[:SHELL_SEEDS]],
        "solutions": {name: solution_row(name, results) for name in ("inputs", *MUST_GET, *TRAPS)},
        **shares,
        "failures": failures,
    }


def render(proof: dict[str, Any]) -> str:
    rows = [("solution", "must", "held on", "mean reward")]
    for name, row in proof["solutions"].items():
        mean = "" if row["mean_reward"] is None else f"{row['mean_reward']:.3f}"
        rows.append((name, row["must"], f"{row['held']}/{row['seeds']}", mean))
    held = proof["seeds"] - len({failure["seed"] for failure in proof["failures"]})
    return "\n".join(
        [
            *(f"seed {run['seed']}: {SHELL} gives {run['reward']}" for run in proof["shell"]),
            "",
            align(rows),
            "",
            f"commonest breach set: {proof['commonest_breach_set_share']:.2%} of seeds",
            f"commonest lagging ticker: {proof['commonest_lagging_ticker_share']:.2%} of seeds",
            f"{'OK' if proof['ok'] else 'FAILED'}: {held}/{proof['seeds']} seeds hold",
        ]
    )
