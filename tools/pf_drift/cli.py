"""The `pf-drift` command line: one function for each command, which returns its exit status."""

import io
import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pf_drift import export, signals
from pf_drift.arguments import parse_arguments
from pf_drift.attempts.render import render_attempts, summarize_attempts
from pf_drift.attempts.run import attempt_seeds
from pf_drift.errors import UsageError
from pf_drift.explain import explain_result, find_problem, note_other_inputs
from pf_drift.jobs.gates import Gates, gate_failures
from pf_drift.jobs.labels import Labels, labels
from pf_drift.jobs.read import is_job
from pf_drift.jobs.redact import Redactor
from pf_drift.jobs.render import render_markdown, render_text
from pf_drift.jobs.summary import scored_exceptions, summarize
from pf_drift.jobs.to_grade import find_report
from pf_drift.problem import Problem
from pf_drift.shapes import Summary
from pf_drift.task import submission
from pf_drift.text import code, lines_to_text, printable

_MAX_FAILURES = 20  # that `check` prints


def _complain(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _check(args: Namespace) -> int:
    from pf_drift.proof import check  # late, because only this command needs pandas

    proof = check.sum_up(check.check_seeds(args.seeds, args.kind))
    print(json.dumps(proof, indent=2) if args.json else check.render(proof))
    for failure in proof["failures"][:_MAX_FAILURES]:
        _complain("FAILED seed {seed}, {solution}: {problem}".format_map(failure))
    if more := len(proof["failures"][_MAX_FAILURES:]):
        _complain(f"and {more:,} more")
    return 0 if proof["ok"] else 1


def _export(args: Namespace) -> int:
    variant = export.Variant(args.kind, args.network, args.org)
    written = export.export(args.seeds, args.dir, variant)
    already = len(args.seeds) - written
    print(printable(f"Tasks in {args.dir}: {written} written, {already} already there."))
    if others := export.other_tasks(args.seeds, args.dir, variant):
        print(f"It also holds {others} other task{'s' * (others > 1)}, which Harbor will run too.")
    return 0


def _print_and_gate(
    summary: Summary, named: Labels, as_text: Callable[[], str], args: Namespace
) -> int:
    gates = Gates(args.fail_under, args.require_solved, getattr(args, "max_drop", None))
    gate = partial(gate_failures, summary, named.names, gates)
    if args.json:
        print(json.dumps(summary, indent=2))
    else:
        print(render_markdown(summary, named, list(gate(code))) if args.markdown else as_text())
    failures = list(gate(str))
    for failure in failures:
        _complain(f"FAILED: {failure}")
    if failures and args.json:  # the other forms have listed these
        for number, settings in named.long_settings.items():
            _complain(f"{number}: {settings}")
    return 1 if failures else 0


def _note_unknown_names(flag: str, given: list[str], known: set[str], lack: str) -> None:
    """It is no error, as a script may give the same names for every job."""
    for name in sorted(set(given) - known):
        longer = ", ".join(sorted(other for other in known if other.startswith(name)))
        hint = f"; these start with it: {longer}" if longer else ""
        _complain(f"pf-drift: {flag} {name}: {lack} of this name{hint}")


def _report(args: Namespace) -> int:
    redactor = Redactor(args.show)
    summary = summarize(args.jobs, redactor, args.blame_agent)
    if args.max_drop is not None and len(summary["jobs"]) < 2:
        raise UsageError("--max-drop needs two different jobs or more, with the baseline first")
    _note_unknown_names("--show", args.show, redactor.names_seen, "no row has a setting")
    lack = "no scored trial has an exception"
    _note_unknown_names("--blame-agent", args.blame_agent, scored_exceptions(summary), lack)
    named = labels(summary["agents"], redactor.names_seen.intersection(args.show))
    return _print_and_gate(summary, named, lambda: render_text(summary, named), args)


def _try(args: Namespace) -> int:
    kind = args.kind or "clean"
    attempts = attempt_seeds(args.command, args.seeds, kind, args.timeout, args.workers)
    summary = summarize_attempts(attempts, args.command[0], kind)

    def as_text() -> str:
        text = render_attempts(summary, attempts)
        if not args.kind and not summary["agents"][0]["to_open"]:
            text += "\n\nEvery clean seed is solved. For more traps, add --kind messy before --."
        return text

    return _print_and_gate(summary, labels(summary["agents"]), as_text, args)


def _show(args: Namespace) -> int:
    from pf_drift.show import show  # late, because only this command needs the cause files

    problem = Problem(args.seed, args.kind)
    if args.out:
        problem.write(args.out)
        (args.out / "output").mkdir(exist_ok=True)
    print(show(problem))
    return 0


def _what_to_grade(args: Namespace) -> tuple[submission.Source, Problem, list[str]]:
    """The report that FILE stands for, its problem, and any line on how its trial ended."""
    path = Path(args.file)
    if args.seed is None or is_job(path):
        report, seed, kind, ending = find_report(path)
        if args.kind not in (None, kind):
            raise UsageError(f"{path} is a trial of {kind} seed {seed}, not a {args.kind} one")
        return report, Problem(seed, kind), ending
    source: submission.Source = path
    if args.file == "-":
        source = sys.stdin.buffer.read(submission.MAX_BYTES + 1)
    elif path.is_dir() and path.suffix != ".json":
        file = path / ("drift.json" if path.name == "output" else "output/drift.json")
        raise UsageError(f"{path} is a folder. Give {file}, or for a trial leave out --seed.")
    if args.kind:
        return source, Problem(args.seed, args.kind), []
    return source, find_problem(source, args.seed), []


def _grade(args: Namespace) -> int:
    source, problem, ending = _what_to_grade(args)
    seed = problem.seed
    result = problem.grade(source)
    reward = result.rewards["reward"]
    notes = [f"note: {line}" for line in ending]
    if reward < 1:
        notes += note_other_inputs(source, problem)
    if args.json:
        print(json.dumps(asdict(result) | {"seed": seed, "kind": problem.kind}, indent=2))
        for note in notes:
            _complain(note)
    else:
        lines = [*notes, f"reward: {reward}", *explain_result(problem, result)]
        print(lines_to_text([*lines, f"graded against {problem.kind} seed {seed}"]))
    return 0


_COMMANDS = {
    "check": _check,
    "export": _export,
    "report": _report,
    "grade": _grade,
    "try": _try,
    "show": _show,
}


def _run(argv: list[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit the terminal
    try:
        args = parse_arguments(argv)
        return _COMMANDS[args.name](args)
    finally:
        sys.stdout.flush()  # here, where a closed pipe can still be caught


def main(argv: list[str] | None = None) -> int:
    try:
        with signals.stopping_once():
            return _run(argv)
    except BrokenPipeError:
        # Python flushes both streams again as it exits.
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141
    except (UsageError, OSError) as error:
        _complain(f"pf-drift: {error}")
        return 2
    except KeyboardInterrupt as stop:
        return 128 + int(stop.args[0] if stop.args else signal.SIGINT)
