"""The `pf-drift` command line."""

import argparse
import io
import json
import os
import re
import signal
import sys
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

from pf_drift import TASK, Problem, UsageError, export, render, report, signals
from pf_drift.table import printable
from pf_drift.task import generate, identity, verify

MAX_SEEDS = 100_000
MAX_FAILURES = 20  # that `check` prints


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


def parse_reward(text: str) -> Fraction:
    """Exactly as typed, so that a mean of 0.9 is not under 0.9."""
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or Fraction(text) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a reward from 0 to 1, such as 0.9")
    return Fraction(text)


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


def run_check(args: argparse.Namespace) -> int:
    from pf_drift import check  # late, because only this command needs pandas

    proof = check.sum_up(check.check_seeds(args.seeds, args.kind))
    print(json.dumps(proof, indent=2) if args.json else check.render(proof))
    for failure in proof["failures"][:MAX_FAILURES]:
        complain("FAILED seed {seed}, {solution}: {problem}".format_map(failure))
    if more := len(proof["failures"][MAX_FAILURES:]):
        complain(f"and {more:,} more")
    return 0 if proof["ok"] else 1


def run_export(args: argparse.Namespace) -> int:
    variant = export.Variant(args.kind, args.network, args.org)
    written = export.export(args.seeds, args.dir, variant)
    print(f"Tasks in {args.dir}: {written} written, {len(args.seeds) - written} already there.")
    if others := export.other_tasks(args.seeds, args.dir, variant):
        print(f"It also holds {others} other task{'s' * (others > 1)}, which Harbor will run too.")
    return 0


def run_report(args: argparse.Namespace) -> int:
    summary = report.summarize(args.job_dir, *args.more)
    as_text = render.render_markdown if args.markdown else render.render
    print(json.dumps(summary, indent=2) if args.json else as_text(summary))
    least = args.fail_under
    failures = [] if least is None else list(report.gate_failures(summary, least))
    for failure in failures:
        complain(f"FAILED: {failure}")
    return 1 if failures else 0


def run_grade(args: argparse.Namespace) -> int:
    result = Problem(args.seed, args.kind).grade(args.file)
    lines = [f"reward: {result.rewards['reward']}"]
    for metric, faults in result.faults.items():
        lines.append(f"{metric}: {result.rewards[metric]}")
        lines += [
            f"  {line}" for line in verify.explain(faults, result.causes[metric]).splitlines()
        ]
    print(json.dumps(asdict(result), indent=2) if args.json else "\n".join(map(printable, lines)))
    return 0


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pf-drift",
        description="Tools for the drift task.",
        formatter_class=argparse.RawDescriptionHelpFormatter,  # keeps --version on one line
    )
    version = f"pf-drift {identity()[1]}, task in {TASK}".replace("%", "%%")
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    seeds_help = "ranges and lists, as in 1-5,42"
    kind = argparse.ArgumentParser(add_help=False)
    kind.add_argument("--kind", choices=generate.KINDS, default="clean", help="default: clean")

    add = commands.add_parser
    command = add("check", parents=[kind], help="prove the task on some seeds, with no container")
    command.add_argument("--seeds", type=parse_seeds, default="1-5", help=seeds_help)
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=run_check)

    command = add("export", parents=[kind], help="write one Harbor task per seed")
    command.add_argument("--seeds", type=parse_seeds, required=True, help=seeds_help)
    command.add_argument(
        "--network",
        choices=export.NETWORKS,
        default="policy",
        help="policy: Harbor's no-network (default); none: no network, on any Docker or Podman; "
        "public: an open network",
    )
    command.add_argument("--org", type=parse_org, help="the organisation in the tasks' names")
    command.add_argument("dir", type=Path, metavar="DIR", help="gets a folder for each seed")
    command.set_defaults(run=run_export)

    command = add("report", help="sum up and compare finished Harbor jobs")
    command.add_argument("job_dir", type=Path, metavar="JOB_DIR", help="a job's own folder")
    command.add_argument("more", type=Path, nargs="*", metavar="JOB_DIR", help="more jobs")
    form = command.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print tables for a pull request")
    command.add_argument(
        "--fail-under",
        type=parse_reward,
        metavar="X",
        help="exit 1 if a mean reward is under X, with errors as 0, or a job is not whole",
    )
    command.set_defaults(run=run_report)

    command = add("grade", parents=[kind], help="grade one report, with no container")
    command.add_argument("--seed", type=parse_seed, required=True, help="any integer from 0")
    command.add_argument("file", type=Path, metavar="FILE", help="the report, a drift.json")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=run_grade)
    return parser


def run(argv: list[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal
    try:
        args = build_parser().parse_args(argv)
        return int(args.run(args))
    finally:
        sys.stdout.flush()  # here, where a closed pipe can still be caught


def main(argv: list[str] | None = None) -> int:
    try:
        with signals.stopping_once():
            return run(argv)
    except BrokenPipeError:
        # Python flushes both streams again as it exits.
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141
    except (UsageError, OSError) as error:
        complain(f"pf-drift: {error}")
        return 2
    except KeyboardInterrupt as stop:
        return 128 + int(stop.args[0] if stop.args else signal.SIGINT)
