"""The `pf-drift` command line."""

import argparse
import json
import re
import sys
from pathlib import Path

from pf_drift import UsageError, export, report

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


def run_check(args: argparse.Namespace) -> int:
    from pf_drift import check  # late, because only this command needs pandas

    proof = check.sum_up(check.check_seeds(args.seeds))
    print(json.dumps(proof, indent=2) if args.json else check.render(proof))
    for failure in proof["failures"][:20]:
        print("FAILED seed {seed}, {solution}: {problem}".format_map(failure), file=sys.stderr)
    return 0 if proof["ok"] else 1


def run_export(args: argparse.Namespace) -> int:
    written = export.export(args.seeds, args.dir)
    print(f"Tasks in {args.dir}: {written} written, {len(args.seeds) - written} already there.")
    return 0


def run_report(args: argparse.Namespace) -> int:
    summary = report.summarize(args.job_dir)
    print(json.dumps(summary, indent=2) if args.json else report.render(summary))
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pf-drift", description="Tools for the drift task.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    seeds_help = "ranges and lists, as in 1-5,42"

    command = commands.add_parser("check", help="prove the task on some seeds, with no container")
    command.add_argument("--seeds", type=parse_seeds, default="1-5", help=seeds_help)
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=run_check)

    command = commands.add_parser("export", help="write one Harbor task per seed")
    command.add_argument("--seeds", type=parse_seeds, required=True, help=seeds_help)
    command.add_argument("dir", type=Path, metavar="DIR", help="gets a pf-drift-<seed> for each")
    command.set_defaults(run=run_export)

    command = commands.add_parser("report", help="sum up a finished Harbor job")
    command.add_argument("job_dir", type=Path, metavar="JOB_DIR", help="the job's own folder")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=run_report)
    return parser


def main(argv: list[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        return int(args.run(args))
    except (UsageError, OSError) as error:
        print(f"pf-drift: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
