"""Prove the task on many seeds, for `pf-drift check`."""
