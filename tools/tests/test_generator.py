"""The generator's command, and the promises that `pf-drift check` holds its seeds to."""

import hashlib
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from fractions import Fraction
from random import Random

import pytest
from pf_drift import Problem
from pf_drift.proof.promises import band_promises, broken_promises
from pf_drift.task import TASK
from pf_drift.task.allocation import FIVE_25, ConstraintError, draw_allocation
from pf_drift.task.files import money
from pf_drift.task.generate import KINDS, generate
from pf_drift.task.household import read_household
from pf_drift.task.reference import work_out

from example import ACCOUNTS, HOLDINGS, IPS, inputs_in, write


def run_generator(seed, app, *flags):
    # -S leaves only the standard library on the path.
    command = [sys.executable, "-S", TASK / "environment/generate.py", "--seed", seed, "--out", app]
    return subprocess.run([*command, *flags], capture_output=True, text=True)


def test_seeds_keep_their_bytes():
    """Exported tasks and published scores rest on what each seed means."""
    files = json.dumps([Problem(seed).files for seed in (0, 1, 2, 42, 10**30)], sort_keys=True)
    assert hashlib.sha256(files.encode()).hexdigest() == (
        "f0cf612b50e8986b0b92dc65cac2ad3c9953015df1ebd3e810b89c48948072ee"
    )


DIGESTS = {
    "clean": "3a75643fa83e662695a739d8997ab71efe606bb30923d4d09c07a0d515b93767",
    "messy": "eb1f955cae99a8ae6923749bd039b1f9a1f6b1d1fe14c239830a74ef46390e60",
}


@pytest.mark.parametrize("kind", sorted({*KINDS, *DIGESTS}))
def test_300_seeds_keep_their_bytes(kind):
    files = json.dumps([generate(seed, kind) for seed in range(300)], sort_keys=True)
    digest = hashlib.sha256(files.encode()).hexdigest()
    assert kind in DIGESTS, f'add this line to DIGESTS: "{kind}": "{digest}",'
    assert digest == DIGESTS[kind]


def test_the_command_writes_a_seed_over_another_and_spares_an_edit(tmp_path):
    for seed, kind in ("1", "clean"), ("0", "messy"):
        assert run_generator(seed, tmp_path, "--kind", kind).returncode == 0
    assert inputs_in(tmp_path) == Problem(0, "messy").files
    run = run_generator("0", write(tmp_path, {IPS: "mine"}))
    assert run.returncode == 2
    assert run.stderr.startswith(f"generate.py: {tmp_path / IPS} would be lost")


def test_a_constraint_that_cannot_be_met_is_named():
    with pytest.raises(ConstraintError, match='20,000 missed "a sleeve breaks only the absolute'):
        draw_allocation(Random(1), FIVE_25._replace(relative=1000))


def test_messy_seeds_vary_their_stock_and_bands():
    policies = [generate(seed, "messy")[IPS] for seed in range(20)]
    assert {re.search(r"  (ON|NA):", policy)[1] for policy in policies} == {"ON", "NA"}
    assert len({policy[policy.index("absolute_band") :] for policy in policies}) >= 3


def test_a_debt_is_written_with_its_own_cents():
    assert list(map(money, [-150, -5, -100, 0, 150])) == ["-1.50", "-0.05", "-1.00", "0.00", "1.50"]


def test_a_negative_seed_is_refused(tmp_path):
    run = run_generator("-1", tmp_path)
    assert (run.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "--seed must be 0 or more" in run.stderr


def test_some_seeds_put_a_weekend_after_as_of(tmp_path):
    gaps = Counter()
    for seed in range(30):
        Problem(seed).write(tmp_path)
        household = read_household(tmp_path)
        newest = date.fromisoformat(household.newest_date)
        gaps[(newest - date.fromisoformat(work_out(household).as_of)).days] += 1
    assert gaps.keys() == {1, 3}


def broken_after_edit(app, files, pattern, replacement, kind="clean"):
    for path in app.glob(files):
        path.write_text(re.sub(pattern, replacement, path.read_text()))
    household = read_household(app)
    return broken_promises(household, work_out(household), kind)


@pytest.mark.parametrize(
    ("files", "pattern", "replacement", "promise"),
    [
        (ACCOUNTS, r"\Z", "X,hsa,1\nY,hsa,1\nZ,hsa,1\n", "3 to 5 accounts"),
        (ACCOUNTS, r"\Z", "X,hsa,1\n", "one account holds only cash"),
        (ACCOUNTS, r"\Z", "X,casino,1\n", "usual account types"),
        (ACCOUNTS, r"[\d.]+\n", "1\n", "cash is at least 1%"),
        (
            HOLDINGS,
            r"(?m)^([^,\n]+,\w+,)(.*\n)(\1.*\n)+",
            r"\1\2",
            "a ticker comes in several lots",
        ),
        (HOLDINGS, r"(?m)^.*,[A-R]\w*,.*\n", "", "12 to 25 tickers"),
        (IPS, "0.05", "0.04", "bands of 0.05 and 0.25"),
        (IPS, "targets:", "targets:\n  a: 0\n  b: 0\n  c: 0\n  d: 0\n  e: 0", "8 to 12 sleeves"),
        (IPS, r"(cash: [\d.]+)", r"\g<1>5", "whole-percent targets"),
        (IPS, r"cash: [\d.]+", "cash: 0.5", "targets sum to 1"),
        (IPS, "sleeve:", "sleeve:\n  NEW: cash", "each mapped ticker has prices"),
        ("data/*/*", r"\d+-\d+-15,.*\n", "", "prices on every weekday, oldest first"),
        ("data/*/*", r"(volume\n)(.*\n){100}", r"\1", "about a year of prices"),
        ("data/*/*", r"(,\d+\n)", r"5\1", "closes in cents"),
    ],
)
def test_a_broken_promise_is_seen_in_the_files(tmp_path, files, pattern, replacement, promise):
    Problem(1).write(tmp_path)
    assert promise in broken_after_edit(tmp_path, files, pattern, replacement)


@pytest.mark.parametrize(
    ("files", "pattern", "replacement", "promise"),
    [
        ("data/*/*", ",,", ",1.00,", "a third has an empty close"),
        ("data/*/*", r"\d+-\d+-15,.*\n", "", "prices on every weekday up to as_of"),
        ("data/*/*", r"\Z", "2026-01-05,1,1,1,1.00,1\n", "as_of is 3 to 6 weekdays"),
        ("data/*/*XX.csv", "1.00,0", "1.01,0", "a cash fund at 1.00"),
        (HOLDINGS, r".*,-.*\n", "", "a closed position"),
        (HOLDINGS, r".*,-.*\n", "", "a held ticker has a sale"),
        (HOLDINGS, r"(.*\n)\1", r"\1", "two lots are identical"),
        (HOLDINGS, r".*,(ON|NA),.*\n", "", "one holding of ON or NA"),
        ("portfolio/*", r"(?m)^0", "1", "one with a leading zero"),
        (IPS, r"relative_band: .*", "relative_band: 0.25", "an adviser's bands"),
        (IPS, r"absolute_band: .*", "absolute_band: 0.07", "it is on the absolute band"),
    ],
)
def test_a_broken_messy_promise_is_seen_in_the_files(
    tmp_path, files, pattern, replacement, promise
):
    Problem(1, "messy").write(tmp_path)
    assert promise in "; ".join(broken_after_edit(tmp_path, files, pattern, replacement, "messy"))


def test_a_clean_seed_has_round_weights(tmp_path):
    Problem(1).write(tmp_path)
    assert "whole basis point" in broken_after_edit(tmp_path, IPS, "", "", "messy")[-1]


def test_each_band_promise_can_break(app):
    """The worked example keeps only some, and other bands break those."""
    household = read_household(app)

    def kept(household):
        promises = band_promises(household, work_out(household))
        return {promise for promise in promises if promises[promise]}

    assert kept(household) == {
        "a sleeve breaks both rules",
        "a sleeve breaks neither rule",
        "breaches have both signs",
        "a relative rule turns on dividing by the target",
        "no drift within 1e-4 of a band's edge",
    }
    loose = replace(household, absolute_band=Fraction(7, 36), relative_band=Fraction(9))
    assert kept(loose) == {"a sleeve breaks neither rule"}
    tight = replace(household, absolute_band=Fraction(0), relative_band=Fraction(0))
    assert "a sleeve breaks neither rule" not in kept(tight)
