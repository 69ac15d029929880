"""The task's own files keep to their design."""

import ast
import os
import re
import subprocess
import tomllib
from fractions import Fraction

import pytest
from pf_drift.task import TASK, TASK_FOLDERS
from pf_drift.task.grading import TOLERANCE
from pf_drift.task.household import read_household
from pf_drift.task.reference import find_breaches
from pf_drift.task.submission import MAX_BYTES, MAX_DEPTH

from example import ACCOUNTS, HOLDINGS, IPS, REPORT, VTI, faults_in, price_file, write

INSTRUCTION = (TASK / "instruction.md").read_text()


def test_the_instruction_is_under_500_words():
    assert len(INSTRUCTION.split()) < 500


def test_the_instruction_states_the_verifiers_tolerance_and_limits():
    [tolerance] = re.findall(r"to within (\S+)\.", INSTRUCTION)
    [mebibytes] = re.findall(r"at most (\d+) MiB", INSTRUCTION)
    [depth] = re.findall(r"nested at most (\d+) deep", INSTRUCTION)
    stated = Fraction(tolerance), int(mebibytes) << 20, int(depth)
    assert stated == (TOLERANCE, MAX_BYTES, MAX_DEPTH)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("sleeve", "rule", "edge"), [("equity", "absolute", "0.05"), ("cash", "relative", "0.0375")]
)
def test_the_verifier_puts_a_bands_edge_where_the_instruction_does(app, sleeve, rule, edge, sign):
    [within] = re.findall(r"within (\S+) of a band's edge", INSTRUCTION)
    on, household = Fraction(edge) + Fraction(within), read_household(app)
    assert find_breaches(household, {sleeve: sign * on}) == set()
    assert find_breaches(household, {sleeve: sign * (on + Fraction("1e-20"))}) == {(sleeve, rule)}


def test_the_image_is_named_by_digest_alone_and_tmux_is_unpinned():
    dockerfile = (TASK / "environment/Dockerfile").read_text()
    assert re.match(r"# python:\S+, .*\nFROM python@sha256:[0-9a-f]{64}\n", dockerfile)
    assert re.search(r"install .* tmux \\\n", dockerfile)


def collect(root, command, before=""):
    """The report's mode and content, after an agent's command and then the collect hook."""
    [hook] = tomllib.loads((TASK / "task.toml").read_text())["verifier"]["collect"]
    script = re.sub(r"(?<= )/(app|logs)\b", rf"{root}\g<0>", hook["command"])
    write(root, {"app/output/keep": "", "logs/artifacts/note": ""})
    (root / "logs/artifacts/note").chmod(0)
    subprocess.run(command, shell=True, cwd=root / "app/output", check=True)
    script = before + script.replace("chown root", f"chown {os.getuid()}")
    subprocess.run(script, shell=True, check=True)
    report = root / "app" / REPORT
    return report.lstat().st_mode, report.read_bytes()


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("printf mine > drift.json", b"mine"),
        ("true", b""),
        ("printf mine > other; ln -s $PWD/other drift.json", b""),
        ("ln -s nowhere drift.json", b""),
        ("mkfifo drift.json", b""),
        ("mkdir -p drift.json/inside", b""),
        ("printf mine > drift.json; chmod 400 drift.json; chmod 000 .", b"mine"),
        ("truncate -s 300M drift.json", bytes(MAX_BYTES + 1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_collect_hook_leaves_a_bounded_readable_regular_file(tmp_path, command, left):
    assert collect(tmp_path, command) == (0o100644, left)
    assert (tmp_path / "logs/artifacts/note").stat().st_mode & 0o444 == 0o444


@pytest.mark.parametrize("step", ["mv", "mktemp", "head"])
@pytest.mark.parametrize(
    ("command", "left"),
    [("printf mine > drift.json", b"mine"), ("printf mine > other; ln -s other drift.json", b"")],
)
def test_a_step_of_the_hook_that_fails_changes_no_score(tmp_path, step, command, left):
    assert collect(tmp_path, command, f"{step}() {{ false; }}\n") == (0o100644, left)


def test_the_instructions_example_is_a_right_answer(app):
    files = {
        HOLDINGS: "account_id,ticker,quantity\nX,VTI,4\nY,VTI,2\n",
        ACCOUNTS: "account_id,account_type,cash\nX,hsa,1\nY,hsa,1\n",
        VTI: price_file({"2011-06-30": 1}),
        IPS: "targets: {stocks: 0.8125, cash: 0.1875}\nticker_to_sleeve: {VTI: stocks}\n"
        "absolute_band: 0.05\nrelative_band: 0.25\n",
        REPORT: re.search(r"```json(.*?)```", INSTRUCTION, re.S)[1],
    }
    assert not faults_in(write(app, files))


@pytest.mark.parametrize("folder", TASK_FOLDERS)
def test_the_tasks_folders_share_no_code(folder):
    imported = set()
    for path in (TASK / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    others = {p.stem for name in TASK_FOLDERS if name != folder for p in (TASK / name).glob("*.py")}
    assert imported
    assert not imported & {"pf_drift", *others}
