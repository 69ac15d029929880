"""Intervals and the sign test. The seed is the unit of both."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import sqrt
from statistics import NormalDist, fmean

from pf_drift.shapes import Estimate

_Z = NormalDist().inv_cdf(0.975)


@lru_cache(maxsize=1024)  # fractions are slow to make, and seeds share a few means
def _exact_mean(total: float, count: int) -> Fraction:
    return Fraction(total) / count


def is_solved(reward: float) -> float:
    return float(reward == 1)


def by_seed(scores: Iterable[tuple[int, float]]) -> dict[int, Fraction]:
    """Each seed's exact mean over its attempts."""
    attempts = defaultdict(list)
    for seed, score in scores:
        attempts[seed].append(score)
    return {seed: _exact_mean(sum(found), len(found)) for seed, found in attempts.items()}


def estimate(scores: list[float]) -> Estimate | None:
    """A mean with Wilson's 95% interval, which stays honest when every score is the same."""
    if not scores:
        return None
    n, mean = len(scores), fmean(scores)
    centre = (n * mean + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * sqrt(n * mean * (1 - mean) + _Z**2 / 4) / (n + _Z**2)
    low = centre - reach if mean > 0 else 0.0
    high = centre + reach if mean < 1 else 1.0
    return {"value": mean, "low": low, "high": high}


def sign_test(better: int, worse: int) -> float:
    """The exact two-sided p: how often fair coins would split at least this unevenly."""
    n, ways, tail = better + worse, 1, 0
    for k in range(min(better, worse) + 1):
        tail += ways
        ways = ways * (n - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << n))
