"""Grade reports with no container. Every module below this one is private, and may change."""

from pf_drift.problem import Problem, Result

__all__ = ["Problem", "Result"]
