"""Measure each piece of work beside its yardstick, in one run. For Linux and macOS."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pf_drift import Problem
from pf_drift.proof.blind import BLIND
from pf_drift.task import TASK, generate, household
from pf_drift.text import align

from large import add_extra_columns, write_large

CHECKED_SEEDS = 200
PROBLEM_SEEDS = 100
Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: Command) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def race(rounds: int, *commands: Command) -> list[Cost]:
    """Mean time and peak memory. The commands take turns, so that noise falls on all alike."""
    print(f"timing {Path(commands[0][1]).name}, {rounds} rounds", file=sys.stderr)
    laps = [[run(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(fmean(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*laps, strict=True)
    ]


def time_problems(kind: str, test_sh: Command) -> tuple[float, float, float]:
    """Mean seconds for a new Problem with one grade, a further wrong report, and `test_sh`."""
    print(f"timing Problem, {PROBLEM_SEEDS} {kind} seeds", file=sys.stderr)
    first, further, yardstick = [], [], []
    scripts = [blind.script for blind in BLIND.values() if kind in blind.kinds]
    for seed in range(PROBLEM_SEEDS):
        if seed % 4 == 0:
            yardstick.append(run(test_sh).seconds)
        start = time.perf_counter()
        problem = Problem(seed, kind)
        drawing = time.perf_counter() - start
        inputs, grades = household.parse_household(problem.files), []
        for report in [json.dumps(script(inputs).report()) for script in scripts]:
            start = time.perf_counter()
            problem.grade(report)
            grades.append(time.perf_counter() - start)
        first.append(drawing + fmean(grades))
        further += grades
    return fmean(first), fmean(further), fmean(yardstick)


def _time_try(solve: Command) -> list[Cost]:
    """`try` with the oracle, and the same runs on ready-made folders."""
    workers = str(os.cpu_count())
    flags = "--seeds", f"1-{PROBLEM_SEEDS}", "--kind", "messy", "--fail-under", "1"
    with ExitStack() as stack:
        apps = [stack.enter_context(Problem(n + 1, "messy").app()) for n in range(PROBLEM_SEEDS)]
        each = f'printf "%s\\0" "$@" | xargs -0 -n 1 -P {workers} {shlex.join(map(str, solve))}'
        return race(
            3,
            ["pf-drift", "try", *flags, "--workers", workers, "--", *solve, "{app}"],
            ["sh", "-c", each, "sh", *apps],
        )


def _time_extra_columns(solve: Command, scratch: Path) -> list[Cost]:
    """A million lots with four extra columns, and with none. Few tickers, so the lots count."""
    wide, narrow = scratch / "wide", scratch / "narrow"
    for app in wide, narrow:
        write_large(app, tickers=10, lots=1_000_000)
    add_extra_columns(wide)
    return race(5, [*solve, wide], [*solve, narrow])


def row(work: str, cost: float, against: float, limit: float, unit: str = "s") -> list[str]:
    ratio = cost / against
    figures = [f"{cost:.3g} {unit}", f"{against:.3g} {unit}", f"{ratio:.3f}x", f"{limit}x"]
    return [work, *figures, "ok" if ratio <= limit else "OVER"]


def measure(scratch: Path) -> list[list[str]]:
    seed, large, huge = scratch / "seed", scratch / "large", scratch / "huge"
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    os.environ.update(APP_DIR=str(seed), VERIFIER_LOG_DIR=str(scratch / "logs"))
    # The image has no other plugins, so the yardstick must not pay for this environment's.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    Problem(1).write(seed)
    empty = scratch / "empty/test_empty.py"
    empty.parent.mkdir()
    empty.write_text("def test_empty(): pass\n")
    grade_sh: Command = ["bash", TASK / "tests/test.sh"]
    solve_sh, imports, test_sh, pytest = race(
        31,
        ["bash", TASK / "solution/solve.sh"],
        ["python3", "-c", "import pandas, yaml"],
        grade_sh,
        ["python3", "-m", "pytest", empty],
    )
    # Each of these rows gives the slower kind.
    first, further, one_test_sh = max(time_problems(kind, grade_sh) for kind in generate.KINDS)
    prove = ["pf-drift", "check", "--seeds", f"1-{CHECKED_SEEDS}", "--kind"]
    check = max(race(3, *([*prove, kind] for kind in generate.KINDS)))
    write_large(large, tickers=500, lots=100_000)
    solve: Command = ["python3", TASK / "solution/solve.py", "--app"]
    plain_py = Path(__file__).with_name("plain.py")
    oracle, plain = race(15, [*solve, large], ["python3", plain_py, large])
    # The rest comes only now, as a child's peak memory starts from its parent's.
    tried, ready_made = _time_try(solve)
    write_large(huge, tickers=5_000, lots=1_000_000)
    onefold, tenfold = race(5, [*solve, large], [*solve, huge])
    wide, narrow = _time_extra_columns(solve, scratch)
    both = solve_sh.seconds + test_sh.seconds
    return [
        row("test.sh / pytest on an empty test", test_sh.seconds, pytest.seconds, 1.25),
        row("solve.sh / importing pandas and yaml", solve_sh.seconds, imports.seconds, 1.3),
        row("solve.py, 500 tickers / plain pandas", oracle.seconds, plain.seconds, 1.5),
        row("its peak memory / the limit", oracle.megabytes, 300, 1, "MB"),
        row("solve.py, 5,000 tickers / 500", tenfold.seconds, onefold.seconds, 10),
        row("solve.py, four extra columns / none", wide.seconds, narrow.seconds, 3),
        row("check per seed / solve.sh + test.sh", check.seconds / CHECKED_SEEDS, both, 0.16),
        row("a new Problem and one grade / test.sh", first, one_test_sh, 0.1),
        row("a further wrong report / test.sh", further, one_test_sh, 0.05),
        row("try / the same runs on ready-made folders", tried.seconds, ready_made.seconds, 1.2),
    ]


if __name__ == "__main__":
    with TemporaryDirectory(prefix="pf-drift-") as folder:
        print(align([["work", "took", "against", "ratio", "at most", ""], *measure(Path(folder))]))
