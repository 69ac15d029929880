"""Run the task's real shell entry points on this machine."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pf_drift.task import TASK


def run_script(script: str | Path, app: Path, logs: Path) -> subprocess.CompletedProcess[str]:
    """Run a script, by its path in the task, with this very Python as its `python3`."""
    with TemporaryDirectory() as folder:
        python3 = Path(folder, "python3")
        python3.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python3.chmod(0o755)
        env = os.environ | {
            "PATH": os.pathsep.join([folder, *os.get_exec_path()]),
            "APP_DIR": str(app),
            "VERIFIER_LOG_DIR": str(logs),
        }
        command = ["bash", str(TASK / script)]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
