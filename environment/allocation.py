"""Draw a policy's targets, and weights that break its bands in every way.

Targets, weights, drifts and bands are whole basis points.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from random import Random
from typing import NamedTuple

from catalogue import CORE, SATELLITES, SLEEVES

MARGIN = 10  # keeps a drift off a band's edge, whatever the rounding of lots does
MAX_TRIES = 20_000  # the bands in use need about a hundred
PARTS = {
    "absolute": "a sleeve breaks only the absolute rule",
    "relative": "a sleeve breaks only the relative rule",
    "both": "a sleeve breaks both rules",
    "neither": "a sleeve breaks neither rule",
}


class Bands(NamedTuple):
    absolute: int
    relative: int


FIVE_25 = Bands(500, 2500)  # the usual rule, which a script might take for granted


@dataclass(frozen=True)
class Allocation:
    targets: dict[str, int]
    weights: dict[str, int]
    bands: Bands


class ConstraintError(Exception):
    """A draw does not meet the named constraint."""


def require(condition: object, constraint: str) -> None:
    if not condition:
        raise ConstraintError(constraint)


def split(rng: Random, amount: int, parts: int) -> list[int]:
    """Cut an amount into uneven parts, none of them tiny."""
    sizes = [rng.randint(20, 100) for _ in range(parts)]
    cuts = [amount * sum(sizes[:end]) // sum(sizes) for end in range(parts + 1)]
    return [end - start for start, end in pairwise(cuts)]


def draw_targets(rng: Random, satellites: list[str]) -> dict[str, int]:
    """Whole percents: up to 10 in cash and each satellite, 10 or more in each core sleeve."""
    # Never 5%: an unheld sleeve would then drift exactly onto the absolute band.
    small = {sleeve: rng.choice((2, 3, 4, 6, 7, 8, 10)) for sleeve in satellites}
    small["cash"] = rng.randint(4, 10)
    bonds, *stocks = (10 + extra for extra in split(rng, 70 - sum(small.values()), 3))
    core = {"us_large_cap": max(stocks), "intl_developed": min(stocks), "core_bonds": bonds}
    return {sleeve: percent * 100 for sleeve, percent in (core | small).items()}


@cache
def drift_sizes(part: str, target: int, bands: Bands) -> range:
    """The sizes of drift with which a sleeve of this target plays its part."""
    relative = target * bands.relative // 10_000
    inner, outer = sorted((bands.absolute, relative))
    low, high = {
        "absolute": (bands.absolute, relative),
        "relative": (relative, min(bands.absolute, 2 * relative)),
        "both": (outer, outer + 250),
        "neither": (0, inner),
    }[part]
    return range(low + MARGIN, high - MARGIN)


def is_between(drift: int, *edges: int) -> bool:
    return min(edges) + MARGIN < abs(drift) < max(edges) - MARGIN


def turns_on_divisor(drift: int, target: int, bands: Bands) -> bool:
    """Whether dividing by the weight, not the target, clearly flips the relative rule."""
    edges = (size * bands.relative // 10_000 for size in (target, target + drift))
    return is_between(drift, *edges)


def turns_on_band(drift: int, target: int, bands: Bands) -> bool:
    """Whether taking the usual relative band for granted clearly flips the relative rule."""
    return is_between(drift, *(target * pair.relative // 10_000 for pair in (bands, FIVE_25)))


def shuffled(rng: Random, targets: dict[str, int]) -> dict[str, int]:
    return dict(rng.sample(list(targets.items()), len(targets)))


def deal_drifts(rng: Random, targets: dict[str, int], total: int, bands: Bands) -> dict[str, int]:
    """Deal the four parts to held sleeves in their order, with drifts that sum to `total`."""
    *sleeves, last = targets
    parts = ["absolute", "relative", "both"]
    parts += rng.choices(("neither", "relative"), (4, 1), k=len(sleeves) - len(parts))
    drifts, breaching = {}, []
    for sleeve, part in zip(sleeves, parts, strict=True):
        sizes = drift_sizes(part, targets[sleeve], bands)
        require(sizes, PARTS[part])
        drifts[sleeve] = rng.choice(sizes) * rng.choice((-1, 1))
        if part != "neither":
            breaching.append(sleeve)
    drifts[last] = total - sum(drifts.values())
    require(abs(drifts[last]) in drift_sizes("neither", targets[last], bands), PARTS["neither"])
    require(
        all(2 * drifts[sleeve] >= -targets[sleeve] for sleeve in targets),
        "a held sleeve has at least half its target",
    )
    require(len({drifts[sleeve] > 0 for sleeve in breaching}) == 2, "breaches have both signs")
    require(
        any(turns_on_divisor(drifts[sleeve], targets[sleeve], bands) for sleeve in breaching),
        "a relative rule turns on dividing by the target",
    )
    return drifts


def try_allocation(rng: Random, satellites: list[str], bands: Bands, on_band: bool) -> Allocation:
    inside, past, empty, *others = satellites
    targets = draw_targets(rng, [empty, *others])
    if on_band:
        targets["us_large_cap"] += targets[empty] - bands.absolute
        targets[empty] = bands.absolute
    drifts = {
        inside: rng.randint(30, 250),
        past: bands.absolute + rng.randint(MARGIN, 90),
        empty: -targets[empty],
    }
    held = shuffled(rng, {sleeve: target for sleeve, target in targets.items() if sleeve != empty})
    if on_band:
        # Only a core sleeve is large enough for the first part, so this saves most tries.
        first = rng.choice(list(CORE))
        held = {first: held[first]} | held
    drifts |= deal_drifts(rng, held, -sum(drifts.values()), bands)
    if bands.relative != FIVE_25.relative:
        require(
            any(turns_on_band(drifts[sleeve], held[sleeve], bands) for sleeve in held),
            "a relative rule turns on reading the band",
        )
    # The catalogue's order, so that a sleeve's place does not give away its part.
    targets = {s: targets.get(s, 0) for s in (*SLEEVES, "cash") if s in drifts}
    return Allocation(targets, {s: targets[s] + drifts[s] for s in targets}, bands)


def draw_allocation(rng: Random, bands: Bands, on_band: bool = False) -> Allocation:
    """Eight to twelve sleeves: one empty, two held at target 0, the rest held with a target.

    With `on_band`, the empty sleeve's drift is exactly the absolute band.
    """
    satellites = rng.sample(list(SATELLITES), rng.randint(4, 8))
    missed: Counter[str] = Counter()
    for _ in range(MAX_TRIES):
        try:
            return try_allocation(rng, satellites, bands, on_band)
        except ConstraintError as constraint:
            missed[str(constraint)] += 1
    counts = ", ".join(f'{count:,} missed "{name}"' for name, count in missed.most_common())
    raise ConstraintError(f"no allocation fits {bands} in {MAX_TRIES:,} tries: {counts}")
