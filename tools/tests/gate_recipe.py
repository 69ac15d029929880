"""The manual's command that gates a candidate against its baseline, run as it is typed."""

import os
import re
import subprocess

from pf_drift.task import TASK

MANUAL = (TASK / "docs/run-your-agent.md").read_text()
[RECIPE] = re.findall(r"```sh\n([^`]*--max-drop[^`]*)```", MANUAL)


def run_gate_recipe(folder, bin_folder):
    """On the two jobs in `folder/jobs`."""
    clone = folder / "clone"
    clone.mkdir()
    env = os.environ | {"PATH": os.pathsep.join([str(bin_folder), *os.get_exec_path()])}
    return subprocess.run(RECIPE, shell=True, cwd=clone, env=env, capture_output=True, text=True)
