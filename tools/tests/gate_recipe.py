"""The manual's script that fails a worse candidate, run as it is typed."""

import json
import os
import re
import subprocess

from pf_drift.task import TASK

MANUAL = (TASK / "docs/run-your-agent.md").read_text()
[RECIPE] = re.findall(r"```sh\n([^`]*jq -e[^`]*)```", MANUAL)


def run_gate_recipe(folder, bin_folder):
    """Its exit status and the verdicts that it saw, for the two jobs in `folder/jobs`."""
    (folder / "clone").mkdir()
    env = os.environ | {"PATH": os.pathsep.join([str(bin_folder), *os.get_exec_path()])}
    status = subprocess.run(["sh", "-c", RECIPE], cwd=folder / "clone", env=env).returncode
    summary = json.loads((folder / "comparison.json").read_text())
    return status, [pair["verdict"] for pair in summary["comparisons"]]
