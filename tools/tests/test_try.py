"""`pf-drift try` scores any program, says why it lost, and leaves no process or folder."""

import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from pf_drift import Problem
from pf_drift.cli import main
from pf_drift.proof.blind import BLIND
from pf_drift.task import TASK
from pf_drift.task.household import parse_household

from example import wait_until, write

ORACLE = shlex.join([sys.executable, str(TASK / "solution/solve.py"), "--app"]) + ' "$APP_DIR"'
HANG = "sleep 600 & touch started; wait"
FACTS = """No seed left a report. It is expected at {app}/output/drift.json.
{app} is the seed's folder, which takes the place of /app. A program gets that
folder from {app} in its command, or from APP_DIR. Standard output is dropped."""


def has_no_writer(fifo):
    with suppress(BlockingIOError):
        return os.read(fifo, 1) == b""


@pytest.fixture
def start(tmp_path):
    """Starts `pf-drift try`. Afterwards, none of its processes or folders may be left."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    os.mkfifo(tmp_path / "alive")
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)

    def start(*args, script=None, **options):
        # Every process that the script starts holds `alive` open.
        program = ["--", "sh", "-c", f"exec 9> alive; {script}"] if script else []
        command = [sys.executable, "-m", "pf_drift", "try", *args, *program]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = os.environ | {"TMPDIR": str(scratch)}
        return subprocess.Popen(command, cwd=tmp_path, env=env, text=True, **pipes, **options)

    yield start
    wait_until(lambda: has_no_writer(alive))
    os.close(alive)
    assert list(scratch.iterdir()) == []


@pytest.fixture
def run(start):
    def run(*args, typed="", **options):
        with start(*args, **options) as process:
            out, err = process.communicate(typed, timeout=120)
        return process.returncode, out, err

    return run


def outcomes(out):
    [row] = json.loads(out)["agents"]
    return [(trial["trial"], trial["reward"], trial["exception"]) for trial in row["trials"]]


@pytest.mark.parametrize(
    ("ending", "exception"),
    [("sleep 600 &", None), ("exit 3", "exit_3"), ("kill -KILL $$", "signal_9")],
)
def test_a_report_is_graded_however_the_program_ends(run, ending, exception):
    status, out, _ = run("--seeds", "2,1", "--json", script=f"{ORACLE}; {ending}")
    assert (status, outcomes(out)) == (0, [("seed 2", 1, exception), ("seed 1", 1, exception)])


def test_a_hang_with_a_child_is_a_timeout_whose_report_counts(run):
    script = f"echo {{}} > {{app}}/output/drift.json; {HANG}"
    _, out, _ = run("--seeds", "1", "--timeout", "2", script=script)
    assert "seed 1  (reward 0.0, format, timeout)" in out
    assert "seed 1 ended in timeout, at the limit that --timeout sets\n  inputs: " in out


def test_a_crash_shows_the_end_of_its_errors_as_text(run):
    script = r"seq 9999 >&2; printf '\033[2J\377 {app}/x\n' >&2; exit 1"
    _, out, _ = run("--seeds", "1-7", "--kind", "messy", script=script)
    assert "  seed 5  (reward 0.0, no_report, exit_1)\n  and 2 more\n" in out
    assert "seed 1 ended in exit_1\n  9981\n" in out
    assert "  \\x1b[2J\ufffd {app}/x\n  inputs: pf-drift show --seed 1 --kind messy --out" in out
    assert "--timeout" not in out


@pytest.mark.parametrize("flood", ["yes", "cat /dev/zero", "yes $(seq 9999)"])
def test_endless_output_costs_no_memory_or_disk(start, flood):
    def no_large_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    flags = "--seeds", "1", "--timeout", "3", "--json"
    # A child's peak memory starts from its parent's, so compare with a quiet program's.
    peaks = []
    for script in HANG, f"yes & {flood} >&2":
        with start(*flags, script=script, preexec_fn=no_large_files) as process:
            assert outcomes(process.stdout.read()) == [("seed 1", 0, "timeout")]
            peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss)
    assert peaks[1] < 1.2 * peaks[0]


def test_300_mb_of_errors_cost_little_time(start, tmp_path):
    write(tmp_path, {"mine": json.dumps(Problem(1).answer)})
    seconds = []
    for size in 0, 300_000_000:
        script = f"yes | head -c {size} >&2; cp mine {{app}}/output/drift.json"
        with start("--seeds", "1", "--json", script=script) as process:
            assert outcomes(process.stdout.read()) == [("seed 1", 1, None)]
            seconds.append(os.wait4(process.pid, 0)[2].ru_utime)
    assert seconds[1] < 10 * seconds[0]


@pytest.mark.parametrize("program", ["no-such-program", "./scratch", "{app}/policy/ips.yaml"])
def test_a_program_that_cannot_start_is_a_usage_error(run, program):
    status, out, err = run("--seeds", "1-5000", "--", program, "--key=hush")
    assert status == 2
    assert out == ""
    assert "hush" not in err
    assert "shell" not in err
    assert err.startswith(f"pf-drift: cannot start {program!r}: ")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["python mine.py --key hush"], "python"),
        (["python\thush"], "python"),
        (["API_KEY=hush", "python", "mine.py"], "API_KEY"),
    ],
)
def test_a_command_that_needs_a_shell_is_told_so_and_not_repeated(run, command, name):
    status, _, err = run("--seeds", "1-3", "--", *command)
    assert status == 2
    assert f"cannot start '{name}...': No such file or directory. There is no shell" in err
    assert "hush" not in err


def test_a_script_with_windows_line_ends_is_not_called_missing(run, tmp_path):
    (write(tmp_path, {"mine.sh": "#!/bin/sh\r\ntrue\r\n"}) / "mine.sh").chmod(0o755)
    status, _, err = run("--", "./mine.sh")
    assert status == 2
    assert err.endswith("it exists, but its interpreter, in the line '#!/bin/sh\\r', does not\n")


@pytest.mark.parametrize("dashes", [[], ["--"]])
@pytest.mark.parametrize("gate", [["--require-solved", "0.9"], ["--fail-under=0.9"]])
def test_a_gate_after_the_command_is_a_usage_error(run, tmp_path, dashes, gate):
    status, out, err = run(*dashes, "sh", "-c", ": > ran", "hush", *gate)
    assert (status, out) == (2, "")
    assert err.endswith(" would gate nothing in the command. Put it before --.\n")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "flag", ["--kind", "--kind=hush", "--seeds", "--timeout", "--workers=2", "--json", "--markdown"]
)
def test_one_of_trys_flags_in_the_command_needs_dashes(run, tmp_path, flag):
    command = "sh", "-c", 'echo "$1" > got', "hush", flag
    status, out, err = run("--seeds", "1", *command)
    assert (status, out, (tmp_path / "got").exists()) == (2, "", False)
    assert err.startswith(f"pf-drift: {flag.partition('=')[0]} may be meant for try or for the")
    assert "hush" not in err
    assert run("--seeds", "1", "--", *command)[0] == 0
    assert (tmp_path / "got").read_text() == f"{flag}\n"


def test_with_no_dashes_all_after_the_first_word_is_the_programs(run, tmp_path):
    words = ["--k", "hush", "--js", "--", "--help"]
    status, out, err = run("--seeds", "1", "sh", "-c", 'echo "$@" > got', "sh", *words)
    assert (status, (tmp_path / "got").read_text().split()) == (0, words)
    assert out.startswith("sh (clean): 1 scored")
    assert "hush" not in out + err


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "needs a COMMAND"), (["--"], "needs a COMMAND"), (["--key=hush", "true"], ": --key...")],
)
def test_a_missing_command_or_an_unknown_flag_is_a_usage_error(run, words, cause):
    status, _, err = run(*words)
    assert status == 2
    assert cause in err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_ends_every_program_at_once(start, tmp_path, number):
    def not_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with start("--seeds", "1-5000", script=HANG, preexec_fn=not_nohup) as process:
        wait_until((tmp_path / "started").exists)
        process.send_signal(number)
        assert process.communicate(timeout=20) == ("", "")
    assert process.returncode == 128 + number


STOPPED_WHILE_QUEUEING = """
import signal, sys
from concurrent.futures import ThreadPoolExecutor as Pool
from pf_drift.cli import main

def stop_and_submit(*args, submit=Pool.submit):
    signal.raise_signal(int(sys.argv[1]))
    print("queued")
    return submit(*args)

signal.signal(signal.SIGHUP, signal.SIG_DFL)
Pool.submit = stop_and_submit
sys.exit(main(["try", "--seeds", "1-3", "--workers", "1", "--", "true"]))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_waits_until_the_seeds_are_queued_and_so_breaks_no_lock(number):
    command = [sys.executable, "-c", STOPPED_WHILE_QUEUEING, str(int(number))]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (128 + number, "queued\n" * 3, "")


STOPPED_IN_A_WORKER = """
import signal, sys, time
from pf_drift.attempts import run as attempt
from pf_drift.cli import main

number, quick = int(sys.argv[1]), iter([True])

def start_and_stop(command, app, start=attempt._start):
    if next(quick, False):
        return start(["true"], app)
    child = start(command, app)
    time.sleep(0.5)  # by now the main thread is waiting
    signal.raise_signal(number)  # goes to this thread, as a signal from outside may
    return child

signal.signal(signal.SIGHUP, signal.SIG_DFL)
attempt._start = start_and_stop
sys.exit(main(["try", "--seeds", "1-2", "--workers", "2", "--", "sh", "-c", "sleep 20; : > ran"]))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_that_a_worker_thread_takes_still_ends_the_program(tmp_path, number):
    command = [sys.executable, "-c", STOPPED_IN_A_WORKER, str(int(number))]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert (run.returncode, run.stdout, list(tmp_path.iterdir())) == (128 + number, b"", [])


def test_under_nohup_a_hang_up_stops_nothing(run):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    assert run("--seeds", "1", script="kill -HUP $PPID", preexec_fn=nohup)[0] == 0


CHECKS = """
import os, signal, sys
assert sys.argv[1:] == [f"--in={os.environ['APP_DIR']}/", "--", "$HOME *"], sys.argv
assert os.listdir(os.environ["APP_DIR"] + "/output") == [] and os.path.exists("alive")
assert not signal.pthread_sigmask(signal.SIG_BLOCK, []) and not sys.stdin.read()
"""


def test_a_program_gets_its_words_and_folder_but_no_input_and_no_blocked_signal(run):
    def block():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])

    command = "--", sys.executable, "-c", CHECKS, "--in={app}/", "--", "$HOME *"
    _, out, _ = run("--seeds", "1", "--json", *command, typed="hello", preexec_fn=block)
    assert outcomes(out) == [("seed 1", 0, None)]


@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
def test_each_form_has_the_gate_and_no_argument(run, form):
    status, out, err = run("--seeds", "1-100", "--fail-under", "0.1", *form, script=": hush")
    assert status == 1
    assert "hush" not in out + err
    assert "no_report" in out
    assert err.startswith("tried 100 of 100 seeds\nFAILED: sh has a mean reward of 0,")


def test_markdown_shows_a_failed_gate(run):
    _, out, _ = run("--seeds", "1", "--markdown", "--require-solved", "0.5", script=":")
    assert "\n\n**FAILED:** `sh` has a fully solved share of 0, under 0.5" in out


def test_workers_run_side_by_side(run):
    script = "touch w$$; until [ $(ls w* | wc -l) -ge 3 ]; do sleep 0.1; done"
    _, out, _ = run("--seeds", "1-3", "--workers", "3", "--timeout", "20", "--json", script=script)
    assert [exception for *_, exception in outcomes(out)] == [None] * 3


@pytest.mark.parametrize("flag", ["--timeout=0", "--timeout=nan", "--timeout=1m", "--workers=0"])
def test_a_bad_limit_is_refused(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["try", flag, "--", "true"])
    assert "is not a" in capsys.readouterr().err


def test_the_text_tells_right_wrong_and_missing_reports_apart(run, tmp_path):
    right, wrong = Problem(1).answer, Problem(2).answer | {"breaches": []}
    write(tmp_path, {"1": json.dumps(right), "2": json.dumps(wrong)})
    # The seeds take turns, so the third finds no report to copy.
    script = "echo >> runs; sleep 0.3; cp $(wc -l < runs) {app}/output/drift.json || echo oops >&2"
    _, out, err = run("--seeds", "1-3", script=script)
    rates, wrong_report, no_report = out.split("\n\n")
    assert rates.startswith("sh (clean): 3 scored")
    assert rates.endswith(
        " s\n  seed 2  (reward 0.5, band_rule, zero_target)\n  seed 3  (reward 0.0, no_report)"
    )
    assert float(re.search(r"per scored trial: (.*) s", rates)[1]) >= 0.3
    assert wrong_report.startswith("seed 2 left a wrong report\n  as_of_and_weights: 1.0\n")
    assert no_report.startswith("seed 3 left no report\n  cp: ")
    assert no_report.endswith("\n  oops\n  inputs: pf-drift show --seed 3 --kind clean --out APP\n")
    assert (err, (tmp_path / "runs").read_text()) == ("", "\n" * 3)


def test_a_wrong_cell_gets_its_working_and_each_hint_comes_once(run, tmp_path):
    report = Problem(1).answer | {"breaches": None}
    account, row = next(iter(report["account_weights"].items()))
    row["cash"] = "none"
    write(tmp_path, {"mine": json.dumps(report)})
    _, out, _ = run("--seeds", "1", script="cp mine {app}/output/drift.json")
    assert (out.count("likely cause: format"), out.count("format: Write")) == (2, 1)
    assert f"working for {account}.cash," in out


def test_the_working_of_an_invested_cell_is_that_accounts_on_that_kinds_as_of(run, tmp_path):
    report = Problem(1, "messy").answer
    report["account_weights"]["74543473"]["us_large_cap"] += 0.01
    write(tmp_path, {"mine": json.dumps(report)})
    _, out, _ = run("--seeds", "1", "--kind", "messy", script="cp mine {app}/output/drift.json")
    assert out.splitlines()[-7:-2] == [
        "    working for 74543473.us_large_cap, at the closes of 2025-10-08:",
        "      ON 31.8788 x 213.78         6,815.05",
        "      SCHX 3317.7227 x 59.57    197,636.74",
        "      sum                       204,451.79",
        "      the household's total   2,985,983.48",
    ]


def test_every_other_cause_gets_its_first_seed_and_that_seeds_hint_once(run, tmp_path):
    mistakes = {1: "rounded", 2: "rounded", 3: "newest_date", 4: "newest_date", 5: "cash_ignored"}
    hints = {}
    for seed, mistake in mistakes.items():
        report = BLIND[mistake].script(parse_household(Problem(seed).files)).report()
        write(tmp_path, {str(seed): json.dumps(report)})
        hints[seed] = Problem(seed).grade(report).hints
    script = "echo >> runs; cp $(wc -l < runs) {app}/output/drift.json"
    _, out, _ = run("--seeds", "1-5", script=script)
    assert out.count(hints[1]["rounding"]) == 1
    assert out.split("\n\n")[-1].splitlines() == [
        f"lagging_ticker, first on seed 3: {hints[3]['lagging_ticker']}",
        f"cash, first on seed 5: {hints[5]['cash']}",
    ]


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("echo {} > drift_report.json", "drift_report.json"),
        ("echo x > log.txt; exit 1", "log.txt"),
        (": > drift.json", "an empty drift.json"),
        ("touch $(seq 99)", "1, 10, 11, 12, 13"),
        (r"touch $(printf 'a\033b')", r"a\x1bb"),
    ],
)
def test_what_a_program_left_in_place_of_a_report_is_named(run, script, left):
    _, out, _ = run("--seeds", "1-2", script=f"cd {{app}}/output; {script}")
    assert out.split("\n\n")[1] == f"{FACTS}\nIn output/, the program left {left}."


def errors_shown(run, code):
    """The lines that `try` shows of what this Python expression writes to standard error."""
    program = f"import sys; app = sys.argv[1]; sys.stderr.buffer.write(({code}).encode())"
    _, out, _ = run("--seeds", "1", "--", sys.executable, "-c", program, "{app}")
    return [line[2:] for line in out.split("seed 1 left no report\n")[1].split("\n")[:-2]]


@pytest.mark.parametrize("size", [400, 200_000, 5_000_000])
def test_a_long_line_shows_its_start_and_its_end_and_costs_no_other_line(run, size):
    lines = errors_shown(run, rf"'go\nValueError: ' + '.' * {size} + 'no close\nend\n'")
    assert lines == ["go", "ValueError: " + "." * 283 + "no close", "end"]


@pytest.mark.parametrize("size", [400, 2_000_000])
def test_a_long_line_is_cut_as_text_once_its_folder_has_become_app(run, size):
    lines = errors_shown(run, f"'x' + 'é' * 140 + app + 'é' * {size} + app + 'é' * 140 + 'x'")
    assert lines == ["x" + "é" * 140 + "{app}éééé...éééé{app}" + "é" * 140 + "x"]


def test_a_progress_bar_is_one_long_line(run):
    first, bar = errors_shown(run, r"'go\n' + ''.join(f'\r{n}%' for n in range(9999))")
    assert first == "go"
    assert bar[:8] == r"\r0%\r1%"
    assert bar[-14:] == r"\r9997%\r9998%"
    assert "..." in bar


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (r"s.sh: 1: solve\r: not found\n", [r"s.sh: 1: solve\r: not found"]),
        (r"go\r\nset: Illegal option -\r\n", [r"go\r", r"set: Illegal option -\r"]),
        (r"a\fb\u2028c\n\n\td\n\n", [r"a\x0cb\u2028c", "", "        d"]),
        ("x" * 300, ["x" * 300]),
        ("", []),
    ],
    ids=["in a line", "at its end", "other breaks", "the longest whole line", "nothing"],
)
def test_only_a_newline_ends_a_line_and_a_carriage_return_is_spelled_out(run, text, lines):
    assert errors_shown(run, f"'{text}'") == lines


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("echo caught it >&2", "left no report\n  caught it\n"),
        ("cat /app/none {app}", "ended in exit_1\n  cat: /app/none: "),
        ("echo {}", "left no report\n  inputs: "),
        ("echo {} > {app}/drift.json", "left no report\n  inputs: "),
        (HANG, "ended in timeout, at the limit that --timeout sets\n"),
    ],
)
def test_where_no_seed_left_a_report_the_same_facts_stand_above_the_error(run, script, error):
    timeout = "1" if script == HANG else "60"
    _, out, _ = run("--seeds", "1-2", "--timeout", timeout, script=script)
    _, facts, failed = out.split("\n\n")
    assert facts == FACTS
    assert failed.startswith(f"seed 1 {error}")


def test_one_crash_among_reports_gets_its_error_alone(run):
    script = f"echo >> runs; [ $(wc -l < runs) = 2 ] && echo oops >&2 && exit 1; {ORACLE}"
    _, out, _ = run("--seeds", "1-3", script=script)
    assert out.split("\n\n")[1:] == [
        "seed 2 ended in exit_1\n  oops\n  inputs: pf-drift show --seed 2 --kind clean --out APP\n"
    ]


def test_an_error_above_a_long_stack_is_shown(run):
    script = f"(echo Error: ENOENT; yes '    at {'x' * 150}' | head -n 18) >&2; exit 1"
    assert "\n  Error: ENOENT\n" in run("--seeds", "1", script=script)[1]


@pytest.mark.parametrize(("flags", "is_told"), [([], True), (["--kind", "clean"], False)])
def test_solving_every_seed_of_a_kind_nobody_chose_points_to_messy(run, flags, is_told):
    assert ("--kind messy before --" in run("--seeds", "1", *flags, script=ORACLE)[1]) == is_told


def test_a_right_program_that_drafts_a_file_in_its_folder_solves_every_seed(run):
    script = f"{ORACLE}; mv {{app}}/output/drift.json draft.json; sleep 0.5; "
    script += "mv draft.json {app}/output/drift.json"
    _, out, _ = run("--seeds", "1-4", "--json", script=script)
    assert outcomes(out) == [(f"seed {seed}", 1, None) for seed in range(1, 5)]


def test_no_seed_is_run_twice(run, tmp_path):
    run("--seeds", "1-3", "--workers", "2", script="echo >> runs")
    assert (tmp_path / "runs").read_text() == "\n" * 3


def test_a_process_in_another_group_of_the_session_is_killed_too(run):
    script = "timeout 100 sleep 90; true"  # timeout starts a group of its own
    _, out, _ = run("--seeds", "1", "--timeout", "1", "--json", script=script)
    assert outcomes(out) == [("seed 1", 0, "timeout")]


def test_half_marks_pass_one_gate_and_fail_the_other(run, tmp_path):
    write(tmp_path, {"mine": json.dumps(Problem(1).answer | {"breaches": []})})
    script = "cp mine {app}/output/drift.json"
    gates = "--fail-under", "--require-solved"
    assert [run("--seeds", "1", gate, "0.5", script=script)[0] for gate in gates] == [0, 1]
