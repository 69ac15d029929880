"""The commands of the README and the manual, run as they are typed."""

import os
import re
import subprocess

from pf_drift.task import TASK

PAGES = "".join((TASK / name).read_text() for name in ("README.md", "docs/run-your-agent.md"))
BLOCKS = re.findall(r"```sh\n([^`]*)```", PAGES)


def line_with(words):
    [line] = [line for block in BLOCKS for line in block.splitlines() if words in line]
    return line


def block_with(words):
    [block] = [block for block in BLOCKS if words in block]
    return block


def run_recipe(script, folder, bin_folder, **variables):
    """In a folder that stands for the clone, so that `../jobs` is beside it."""
    folder.mkdir(exist_ok=True)
    path = os.pathsep.join([str(bin_folder), *os.get_exec_path()])
    env = os.environ | {"PATH": path} | variables
    return subprocess.run(
        script, shell=True, cwd=folder, env=env, capture_output=True, text=True, timeout=1800
    )


def run_gate_recipe(folder, bin_folder):
    """On the two jobs in `folder/jobs`."""
    return run_recipe(line_with("--max-drop"), folder / "clone", bin_folder, job="candidate")


def assert_output_is_real(page, name, folder, bin_folder):
    """A page's example of a command, but for timings and the random end of a trial's name."""

    def steady(text):
        return re.sub(r"(?m)[\d.]+ s$|__\w+", "", text)

    example = rf"(?s)```console\n\$ (pf-drift {name} .*?)\n(.*?)```"
    [(command, shown)] = re.findall(example, (TASK / page).read_text())
    done = run_recipe(command, folder, bin_folder)
    assert done.returncode == 0, done.stderr
    assert steady(done.stdout) == steady(shown)
