"""The command line's parser, which reads each flag or says what is wrong with it."""

import argparse
import re
from fractions import Fraction
from functools import partial
from pathlib import Path

from pf_drift.errors import UsageError
from pf_drift.export import NETWORKS
from pf_drift.task import TASK, generate, identity
from pf_drift.text import first_word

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


def parse_fraction(what: str, example: float, text: str) -> Fraction:
    """Exactly as typed, so that a mean of 0.9 is not under 0.9."""
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or Fraction(text) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a {what} from 0 to 1, such as {example}")
    return Fraction(text)


def parse_seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def parse_workers(text: str) -> int:
    if not re.fullmatch(r"[0-9]+", text) or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pf-drift",
        description="Tools for the drift task.",
        formatter_class=argparse.RawDescriptionHelpFormatter,  # keeps --version on one line
    )
    version = f"pf-drift {identity()[1]}, task in {TASK}".replace("%", "%%")
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    seeds_help = "ranges and lists, as in 1-5,42"
    kind = argparse.ArgumentParser(add_help=False)
    kind.add_argument("--kind", choices=generate.KINDS, default="clean", help="default: clean")
    rates = argparse.ArgumentParser(add_help=False)
    form = rates.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print tables for a pull request")
    rates.add_argument(
        "--fail-under",
        type=partial(parse_fraction, "reward", 0.9),
        metavar="X",
        help="exit 1 if a mean reward is under X, with errors as 0, or if trials may be missing",
    )
    rates.add_argument(
        "--require-solved",
        type=partial(parse_fraction, "share", 0.9),
        metavar="X",
        help="the same gate, on the share of seeds that are fully solved",
    )

    add = commands.add_parser
    command = add("check", parents=[kind], help="prove the task on some seeds, with no container")
    command.add_argument("--seeds", type=parse_seeds, default="1-5", help=seeds_help)
    command.add_argument("--json", action="store_true", help="print JSON")

    command = add("export", parents=[kind], help="write one Harbor task per seed")
    command.add_argument("--seeds", type=parse_seeds, required=True, help=seeds_help)
    command.add_argument(
        "--network",
        choices=NETWORKS,
        default="policy",
        help="policy: Harbor's no-network (default); none: no network, on any Docker or Podman; "
        "public: an open network",
    )
    command.add_argument("--org", type=parse_org, help="the organisation in the tasks' names")
    command.add_argument("dir", type=Path, metavar="DIR", help="gets a folder for each seed")

    command = add("report", parents=[rates], help="sum up and compare finished Harbor jobs")
    command.add_argument("jobs", type=Path, nargs="+", metavar="JOB_DIR", help="a job's own folder")
    command.add_argument(
        "--max-drop",
        type=partial(parse_fraction, "drop", 0.1),
        metavar="X",
        help="exit 1 if a later job's fully solved share or mean reward may be more than X below "
        "the first job's, if their seeds, task or grading differ, or if trials may be missing",
    )
    command.add_argument(
        "--blame-agent",
        action="append",
        default=[],
        metavar="NAME",
        help="in the verdict and --max-drop, take this exception, such as AgentTimeoutError, for "
        "the agent's own and not an outage; may be repeated",
    )
    show_help = "spell out the setting that a label calls NAME, secret or not; may be repeated"
    command.add_argument("--show", action="append", default=[], metavar="NAME", help=show_help)

    command = add("grade", help="grade one report, with no container")
    command.add_argument("--seed", type=parse_seed, help="any integer from 0; omit it for a trial")
    command.add_argument("--kind", choices=generate.KINDS, help="default: found from FILE")
    command.add_argument(
        "file",
        type=lambda text: text if text == "-" else Path(text),  # Path would turn ./- into -
        metavar="FILE",
        help="a drift.json, or - for standard input; with no --seed, a trial's folder",
    )
    command.add_argument("--json", action="store_true", help="print JSON")

    usage = "%(prog)s [options] -- COMMAND..."
    command = add("try", parents=[rates], usage=usage, help="score a program on many seeds")
    command.add_argument("--kind", choices=generate.KINDS, help="default: clean")
    command.add_argument(
        "--seeds", type=parse_seeds, default="1-20", help=f"{seeds_help}; default: 1-20"
    )
    command.add_argument(
        "--timeout", type=parse_seconds, default=60, help="seconds for each seed; default: 60"
    )
    command.add_argument(
        "--workers", type=parse_workers, default=1, help="seeds at a time; default: 1"
    )
    command.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="COMMAND",
        help="after --; {app} in it stands for the seed's folder, which is also in APP_DIR",
    )

    command = add("show", parents=[kind], help="print one household and its traps")
    command.add_argument("--seed", type=parse_seed, required=True, help="any integer from 0")
    command.add_argument("--out", type=Path, metavar="APP", help="also write its inputs here")
    return parser


def _command_to_try(args: argparse.Namespace) -> list[str]:
    """The words of COMMAND, which must hold no flag that may be meant for `try`."""
    has_dashes = args.command[:1] == ["--"]
    command: list[str] = args.command[1:] if has_dashes else args.command
    if not command:
        raise UsageError("try needs a COMMAND to run, after --")
    flags = {word.partition("=")[0] for word in command}
    if gates := flags & {"--fail-under", "--require-solved"}:
        raise UsageError(f"{min(gates)} would gate nothing in the command. Put it before --.")
    own = {"--" + name.replace("_", "-") for name in vars(args).keys() - {"name", "command"}}
    if not has_dashes and (shared := flags & own):
        raise UsageError(
            f"{min(shared)} may be meant for try or for the program. For try, put it first; "
            "for the program, add -- before the command."
        )
    return command


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = build_parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        parser.error(f"unrecognized arguments: {first_word(' '.join(unknown))}")
    if args.name == "try":
        args.command = _command_to_try(args)
    return args
