"""Run a program on many seeds, for `pf-drift try`."""
