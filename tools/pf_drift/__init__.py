"""Grade reports with no container, prove the task, export it, and report on finished jobs."""

from pf_drift.problem import Problem, Result
from pf_drift.task import TASK, TASK_FOLDERS

__all__ = ["TASK", "TASK_FOLDERS", "Problem", "Result", "UsageError"]


class UsageError(Exception):
    """The command cannot go on, for a reason that its user can put right."""
