"""The task's own files keep to their design."""

import ast
import re

import pytest

from pf_drift import TASK, TASK_FOLDERS

from example import ACCOUNTS, HOLDINGS, IPS, REPORT, VTI, faults_in, price_file, write

INSTRUCTION = (TASK / "instruction.md").read_text()


def test_the_instruction_is_under_500_words():
    assert len(INSTRUCTION.split()) < 500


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
