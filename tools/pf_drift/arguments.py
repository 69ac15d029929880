"""Read the values of the command line's flags, or say what is wrong with them."""

import argparse
import re
from fractions import Fraction

MAX_SEEDS = 100_000


def parse_seeds(text: str) -> list[int]:
    """`1-5,42` as a list, in the order given and with no repeats."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        # Eighteen digits always fit the 64-bit integer that task.toml stores a seed in.
        match = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:-\s*([0-9]{1,18})\s*)?", part)
        if not match:
            raise argparse.ArgumentTypeError(
                f"{part!r} is not a seed of up to 18 digits or a range, as in 1-5,42"
            )
        span = range(int(match[1]), int(match[2] or match[1]) + 1)
        if not span:
            raise argparse.ArgumentTypeError(f"the range {part!r} runs backwards")
        seeds |= dict.fromkeys(span[: MAX_SEEDS + 1])
        if len(seeds) > MAX_SEEDS:
            raise argparse.ArgumentTypeError(f"more than the limit of {MAX_SEEDS:,} seeds")
    return list(seeds)


def parse_seed(text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]+\s*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


def parse_org(text: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9._-]*", text) or ".." in text:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a name that Harbor takes: letters and digits, then also - _ and ."
        )
    return text


def parse_reward(text: str, what: str = "reward") -> Fraction:
    """Exactly as typed, so that a mean of 0.9 is not under 0.9."""
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or Fraction(text) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a {what} from 0 to 1, such as 0.9")
    return Fraction(text)


def parse_seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def parse_workers(text: str) -> int:
    if not re.fullmatch(r"[0-9]+", text) or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)
