"""Prove the task, export it as a dataset, and report on finished jobs."""

import sys
from pathlib import Path

_packaged = Path(__file__).resolve().parent / "_task"
TASK = _packaged if _packaged.is_dir() else _packaged.parents[2]
TASK_FOLDERS = ("environment", "solution", "tests")

# The task's folders are not packages, so their modules load by bare name, as in the container.
sys.path[:0] = [str(TASK / folder) for folder in TASK_FOLDERS]


class UsageError(Exception):
    """The command cannot go on, for a reason that its user can put right."""
