"""The `pf-drift` command line."""

import argparse
import io
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from pf_drift import export, signals
from pf_drift.arguments import (
    parse_org,
    parse_reward,
    parse_seconds,
    parse_seed,
    parse_seeds,
    parse_workers,
)
from pf_drift.attempts import render as losses
from pf_drift.attempts.run import attempt_seeds
from pf_drift.errors import UsageError
from pf_drift.jobs import read as job
from pf_drift.jobs import render
from pf_drift.jobs import summary as report
from pf_drift.problem import Problem
from pf_drift.shapes import Summary
from pf_drift.task import TASK, generate, identity, submission
from pf_drift.text import printable

MAX_FAILURES = 20  # that `check` prints


def complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


def run_check(args: argparse.Namespace) -> int:
    from pf_drift.proof import check  # late, because only this command needs pandas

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


def _print_and_gate(
    summary: Summary, args: argparse.Namespace, as_text: Callable[[Summary], str]
) -> int:
    form = render.render_markdown if args.markdown else as_text
    print(json.dumps(summary, indent=2) if args.json else form(summary))
    failures = list(report.gate_failures(summary, args.fail_under, args.require_solved))
    for failure in failures:
        complain(f"FAILED: {failure}")
    return 1 if failures else 0


def run_report(args: argparse.Namespace) -> int:
    return _print_and_gate(report.summarize(args.job_dir, *args.more), args, render.render)


def _run_try(args: argparse.Namespace) -> int:
    kind = args.kind or "clean"
    attempts = attempt_seeds(args.command, args.seeds, kind, args.timeout, args.workers)

    def as_text(summary: Summary) -> str:
        text = losses.render_attempts(summary, attempts)
        if args.kind or summary["agents"][0]["to_open"]:
            return text
        return f"{text}\n\nEvery clean seed is solved. For more traps, add --kind messy."

    summary = losses.summarize_attempts(attempts, args.command[0], kind)
    return _print_and_gate(summary, args, as_text)


def _run_show(args: argparse.Namespace) -> int:
    from pf_drift.show import show  # late, because only this command needs the cause files

    problem = Problem(args.seed, args.kind)
    if args.out:
        problem.write(args.out)
        (args.out / "output").mkdir(exist_ok=True)
    print(show(problem))
    return 0


def _has_more_accounts(source: submission.Source, of: Problem, than: Problem) -> bool:
    """Whether the report names more of one household's accounts, with or without leading zeros."""
    try:
        text = json.dumps(submission.read_report(source))
    except submission.UnreadableError:
        return False

    def named(problem: Problem) -> int:
        accounts = problem.answer["account_weights"]
        return sum(f'{account.lstrip("0")}"' in text for account in accounts)

    return named(of) > named(than)


def _better_kinds(source: submission.Source, problem: Problem, reward: float) -> Iterator[str]:
    for kind in sorted(generate.KINDS.keys() - {problem.kind}) if reward < 1 else ():
        other = Problem(problem.seed, kind)
        if (score := other.grade(source).rewards["reward"]) > reward:
            yield f"note: this report scores {score} with --kind {kind}"
        elif _has_more_accounts(source, of=other, than=problem):
            yield f"note: this report has the accounts that --kind {kind} gives"


def run_grade(args: argparse.Namespace) -> int:
    source: submission.Source = Path(args.file)
    seed, kind = args.seed, args.kind or "clean"
    if seed is None or job.is_job(Path(args.file)):
        source, seed, kind = job.find_report(Path(args.file))
        if args.kind not in (None, kind):
            raise UsageError(f"{args.file} is a trial of {kind} seed {seed}, not a {args.kind} one")
    elif args.file == "-":
        source = sys.stdin.buffer.read(submission.MAX_BYTES + 1)
    elif (folder := Path(args.file)).is_dir() and folder.suffix != ".json":
        file = folder / ("drift.json" if folder.name == "output" else "output/drift.json")
        raise UsageError(f"{folder} is a folder. Give {file}, or for a trial leave out --seed.")
    problem = Problem(seed, kind)
    result = problem.grade(source)
    reward, kind_is_a_guess = result.rewards["reward"], args.seed is not None and not args.kind
    notes = list(_better_kinds(source, problem, reward)) if kind_is_a_guess else []
    if args.json:
        print(json.dumps(asdict(result) | {"seed": seed, "kind": kind}, indent=2))
        for note in notes:
            complain(note)
    else:
        lines = [f"reward: {reward}", *losses.explain_result(problem, result), *notes]
        print(render.lines_to_text([*lines, f"graded against {kind} seed {seed}"]))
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
    rates = argparse.ArgumentParser(add_help=False)
    form = rates.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print tables for a pull request")
    rates.add_argument(
        "--fail-under",
        type=parse_reward,
        metavar="X",
        help="exit 1 if a mean reward is under X, with errors as 0, or if trials may be missing",
    )
    rates.add_argument(
        "--require-solved",
        type=lambda text: parse_reward(text, "share"),
        metavar="X",
        help="the same gate, on the share of seeds that are fully solved",
    )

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

    command = add("report", parents=[rates], help="sum up and compare finished Harbor jobs")
    command.add_argument("job_dir", type=Path, metavar="JOB_DIR", help="a job's own folder")
    command.add_argument("more", type=Path, nargs="*", metavar="JOB_DIR", help="more jobs")
    command.set_defaults(run=run_report)

    command = add("grade", help="grade one report, with no container")
    command.add_argument("--seed", type=parse_seed, help="any integer from 0; omit it for a trial")
    command.add_argument("--kind", choices=generate.KINDS, help="default: clean, or the trial's")
    command.add_argument(
        "file",
        type=lambda text: text if text == "-" else Path(text),  # Path would turn ./- into -
        metavar="FILE",
        help="a drift.json, or - for standard input; with no --seed, a trial's folder",
    )
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=run_grade)

    command = add("try", parents=[rates], help="score a program on many seeds")
    command.add_argument("--kind", choices=generate.KINDS, help="default: clean")
    command.add_argument(
        "--seeds", type=parse_seeds, default="1-20", help=f"{seeds_help}; default: 1-20"
    )
    command.add_argument(
        "--timeout", type=parse_seconds, default=60, help="seconds for each seed; default: 60"
    )
    command.add_argument("--workers", type=parse_workers, help="default: one for each usable core")
    command.add_argument(
        "command",
        nargs="+",
        metavar="COMMAND",
        help="after --; {app} in it stands for the seed's folder, which is also in APP_DIR",
    )
    command.set_defaults(run=_run_try)

    command = add("show", parents=[kind], help="print one household and its traps")
    command.add_argument("--seed", type=parse_seed, required=True, help="any integer from 0")
    command.add_argument("--out", type=Path, metavar="APP", help="also write its inputs here")
    command.set_defaults(run=_run_show)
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
