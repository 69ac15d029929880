"""Read, sum up and print Harbor jobs, for `pf-drift report`."""
