"""Write one seed's household: python generate.py --seed N [--kind clean] --out APP."""

import argparse
from pathlib import Path
from random import Random

from allocation import FIVE_25, ConstraintError, draw_allocation
from clean import Draw, draw_household
from files import files_of
from folder import write_seed
from messy import draw_messy_household


def draw_clean(seed: int) -> Draw:
    rng = Random(seed)
    return draw_household(rng, draw_allocation(rng, FIVE_25))


def draw_messy(seed: int) -> Draw:
    # Its own stream, so that a clean seed gives away nothing of the messy one.
    return draw_messy_household(Random(f"messy {seed}"))


KINDS = {"clean": draw_clean, "messy": draw_messy}


def generate(seed: int, kind: str) -> dict[str, str]:
    """The text of each input file, by its path under the app folder."""
    if kind not in KINDS:
        raise ValueError(f"the kind must be {' or '.join(KINDS)}, not {kind!r}")
    return files_of(KINDS[kind](seed))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write one seed's inputs.")
    parser.add_argument("--seed", type=int, required=True, help="any integer from 0")
    parser.add_argument("--kind", choices=KINDS, default="clean", help="default: clean")
    parser.add_argument("--out", type=Path, required=True, help="the folder that stands for /app")
    args = parser.parse_args()
    if args.seed < 0:
        parser.error(f"--seed must be 0 or more, not {args.seed}")
    try:
        write_seed(generate(args.seed, args.kind), args.out)
    except (ConstraintError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
