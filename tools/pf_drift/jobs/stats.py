"""Means, intervals and the sign test. The seed is the unit of each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from functools import lru_cache
from math import ceil, comb, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeVar

from pf_drift.shapes import Estimate

Attempts = dict[int, list[float]]  # the reward of each attempt, by seed
_Score = Callable[[float], float]  # what a reward counts for
_T = TypeVar("_T")
_Z = NormalDist().inv_cdf(0.975)
_choose = lru_cache(maxsize=4096)(comb)  # counting the ways asks for the same few many times


def by_seed(pairs: Iterable[tuple[int, _T]]) -> dict[int, list[_T]]:
    found = defaultdict(list)
    for seed, item in pairs:
        found[seed].append(item)
    return dict(found)


@lru_cache(maxsize=1024)  # fractions are slow to make, and seeds share a few means
def _ratio(total: float, count: int) -> Fraction:
    return Fraction(total) / count


def _exact_mean(scores: list[float]) -> Fraction:
    return _ratio(sum(scores), len(scores))


def mean_over(seeds: Collection[int], attempts: Attempts, score: _Score) -> Fraction:
    """The exact mean, with the attempts at each seed averaged first."""
    means = (_exact_mean([*map(score, attempts[seed])]) for seed in seeds)
    return Fraction(sum(means), len(seeds))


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


@lru_cache(maxsize=64)  # it is slow on many seeds, and a pair's readings mostly split alike
def sign_test(better: int, worse: int) -> float:
    """The exact two-sided p: how often fair coins would split at least this unevenly."""
    n, ways, tail = better + worse, 1, 0
    for k in range(min(better, worse) + 1):
        tail += ways
        ways = ways * (n - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << n))


class Contrast(NamedTuple):
    """One row against its baseline, on the seeds that both have."""

    gains: list[Fraction]  # at each seed, its mean less the baseline's
    better: int
    worse: int

    @property
    def p(self) -> float:
        return sign_test(self.better, self.worse)

    @property
    def mean_agrees(self) -> bool:
        """Whether the row that leads on more seeds also has the higher mean."""
        return (self.better - self.worse) * sum(self.gains) > 0


@lru_cache(maxsize=4096)  # a pair's readings differ only at the seeds that were interrupted
def _shares_beside(
    total: float, kept: int, ones: int, halves: int, zeros: int
) -> tuple[Fraction, Fraction]:
    """Of all the ways to keep so many of these scores, the shares that sum above and below it."""
    above = below = 0
    for one in range(min(ones, kept) + 1):
        rest = kept - one
        for half in range(max(rest - zeros, 0), min(halves, rest) + 1):
            ways = _choose(ones, one) * _choose(halves, half) * _choose(zeros, rest - half)
            if one + half / 2 > total:
                above += ways
            elif one + half / 2 < total:
                below += ways
    every_way = comb(ones + halves + zeros, kept)
    return Fraction(above, every_way), Fraction(below, every_way)


def shares_won(ours: list[float], theirs: list[float]) -> tuple[Fraction | int, Fraction | int]:
    """How much of a seed counts as ours, and how much as theirs."""
    if len(ours) == len(theirs):
        return sum(ours) > sum(theirs), sum(ours) < sum(theirs)
    if len(ours) < len(theirs):
        return shares_won(theirs, ours)[::-1]
    # One attempt by a good agent usually beats its own mean over five, so keep equally many.
    return _shares_beside(sum(theirs), len(theirs), ours.count(1), ours.count(0.5), ours.count(0))


def contrast(baseline: Attempts, other: Attempts, score: _Score) -> Contrast:
    seeds = other.keys() & baseline.keys()
    pairs = [([*map(score, other[seed])], [*map(score, baseline[seed])]) for seed in seeds]
    shares = [shares_won(ours, theirs) for ours, theirs in pairs]
    better, worse = sum(won for won, _ in shares), sum(lost for _, lost in shares)
    gains = [_exact_mean(ours) - _exact_mean(theirs) for ours, theirs in pairs]
    half = Fraction(1, 2)  # rounds down, so that the two counts never outnumber the seeds
    return Contrast(gains, ceil(better - half), ceil(worse - half))
