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
from pathlib import Path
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

from example import ACCOUNTS, HOLDINGS, IPS, price_file, write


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


def texts_in(app):
    return {path.relative_to(app).as_posix(): path.read_text() for path in app.rglob("*.*")}


@pytest.mark.parametrize(("old", "new"), [("clean", "messy"), ("messy", "clean")])
def test_a_new_seed_replaces_the_last_and_leaves_other_files(tmp_path, old, new):
    Problem(1, old).write(write(tmp_path, {"data/prices/MINE.csv": "mine"}))
    assert run_generator("0", tmp_path, "--kind", new).returncode == 0
    assert texts_in(tmp_path) == generate(0, new) | {"data/prices/MINE.csv": "mine"}


@pytest.mark.parametrize(
    ("name", "text", "foreign"),
    [
        (HOLDINGS, "account_id,ticker,quantity\nA,VOO,1\nA,AAPL,2\n", "AAPL"),
        (HOLDINGS, '\ufeffMine\n"Quantity";"Account ID";"Ticker"\r\n1;A;0050\r\n', "0050"),
        (HOLDINGS, "Symbol,Shares\nVOO,1\n", "Symbol"),
        (IPS, "targets:  # as agreed\n  gold: 5e-1\n  crypto: 0.5\n", "crypto"),
        (IPS, "ticker_to_sleeve: {VOO: stocks}\n", "stocks"),
        (IPS, "ticker_to_sleeve:\n  7203: gold\n", "7203"),
    ],
)
def test_a_persons_household_is_spared(tmp_path, name, text, foreign):
    Problem(1).write(tmp_path)
    before = texts_in(write(tmp_path, {name: text}))
    run = run_generator("2", tmp_path)
    assert (run.returncode, texts_in(tmp_path)) == (2, before)
    assert f"{name} names '{foreign}'" in run.stderr


OWN_PRICES, OWN_TEXT = next(iter(Problem(2).files.items()))


@pytest.mark.parametrize(
    "mine",
    [
        {OWN_PRICES: "date,close\n"},
        {"data/prices/GSG.csv": OWN_TEXT},
        {OWN_PRICES: OWN_TEXT + "2026-01-05,1,1,1,1,1\n", IPS: ""},
        {"data/prices/GSG.csv": "date,close\n", IPS: Problem(1).files[IPS]},
        {ACCOUNTS: "account_id,cash\nmine,5\n"},
        {IPS: "# to do"},
    ],
    ids=["overwritten", "deleted", "empty policy", "not in the policy", "accounts", "a note"],
)
def test_a_file_that_no_seeds_policy_covers_is_spared(tmp_path, mine):
    run = run_generator("2", write(tmp_path, mine))
    assert run.returncode == 2
    assert f"{next(iter(mine))} would be lost" in run.stderr
    with pytest.raises(FileExistsError, match="would be lost"):
        Problem(2).write(tmp_path)
    assert texts_in(tmp_path) == mine


TYPED = {
    HOLDINGS: "account_id,ticker,quantity\nmy-ira,VOO,10\nmy-ira,BND,20\n",
    ACCOUNTS: "account_id,account_type,cash\nmy-ira,roth_ira,5\n",
    IPS: "targets:\n  us_large_cap: 0.6\n  core_bonds: 0.4\n"
    "ticker_to_sleeve:\n  VOO: us_large_cap\n  BND: core_bonds\n",
    **{f"data/prices/{ticker}.csv": "Date,Close\n2025-03-13,50\n" for ticker in ("VOO", "BND")},
}
SEED_1 = Problem(1).files
IN_A_SEEDS_FORM = {name: text.replace("my-ira", "48213377") for name, text in TYPED.items()} | {
    f"data/prices/{ticker}.csv": price_file({"2025-03-13": 50}) for ticker in ("VOO", "BND")
}


def policy_of(seed, tickers):
    """The start of a seed's policy, as far as this many tickers."""
    return re.match(rf"(?s).*ticker_to_sleeve:\n([^\n]*\n){{{tickers}}}", Problem(seed).files[IPS])[
        0
    ]


@pytest.mark.parametrize(
    ("mine", "cause"),
    [
        (TYPED, "BND.csv would be lost, and its header is not a seed's"),
        (IN_A_SEEDS_FORM, "ips.yaml would be lost, and it maps fewer than 12 tickers"),
        ({IPS: TYPED[IPS]}, "fewer than 12 tickers"),
        ({IPS: policy_of(1, 11) + "\n" * 9 + "absolute_band: 0.05\n"}, "fewer than 12 tickers"),
        ({IPS: policy_of(2, 11)}, "fewer than 12 tickers"),
        ({IPS: policy_of(1, 12).replace("ticker_to_sleeve:\n", "")}, "fewer than 12 tickers"),
        (SEED_1 | {ACCOUNTS: SEED_1[ACCOUNTS] + "My Roth,roth_ira,5"}, "account ids are not"),
        (SEED_1 | {HOLDINGS: SEED_1[HOLDINGS].replace("ACC-", "IRA-")}, "account ids are not"),
        (SEED_1 | {ACCOUNTS: SEED_1[ACCOUNTS].replace("cash", "cash,notes")}, "its header is not"),
        (SEED_1 | {IPS: SEED_1[IPS] + "# as agreed in May\n"}, "it has a comment"),
        ({"policy": "a file"}, "policy is in the way"),
        (SEED_1 | {HOLDINGS: None, f"{HOLDINGS}/mine": "a folder"}, "holdings.csv is in the way"),
    ],
)
def test_a_household_of_catalogue_names_in_a_persons_form_is_spared(tmp_path, mine, cause):
    before = snapshot(write(tmp_path, {name: text for name, text in mine.items() if text}))
    run = run_generator("2", tmp_path)
    assert run.returncode == 2
    assert cause in run.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "files",
    [
        SEED_1 | {HOLDINGS: SEED_1[HOLDINGS] + "\n"},
        {name: "\n" + text.replace("\n", "\r\n \r\n") for name, text in SEED_1.items()},
        {IPS: policy_of(1, 12)},
        {IPS: "\n"},
    ],
    ids=["a blank line", "blank lines everywhere", "12 tickers", "an empty policy"],
)
def test_a_seed_with_blank_lines_or_just_enough_tickers_is_written_over(tmp_path, files):
    assert run_generator("2", write(tmp_path, files)).returncode == 0
    assert texts_in(tmp_path) == Problem(2).files


def snapshot(folder):
    return {p: (p.is_symlink(), p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


@pytest.mark.parametrize(
    "name",
    ["data", "data/prices", "portfolio", IPS, "data/prices/BWX.csv", "policy/.pf-drift-draft"],
)
def test_no_link_inside_the_folder_is_followed(tmp_path, name):
    app = write(tmp_path / "app", SEED_1 | {"policy/.pf-drift-draft": "mine"})
    (app / name).symlink_to((app / name).rename(tmp_path / "elsewhere"))
    before, run = snapshot(tmp_path), run_generator("2", app)
    with pytest.raises(FileExistsError, match="is a link"):
        Problem(2).write(app)
    assert run.returncode == 2
    assert f"{name} is a link" in run.stderr
    assert snapshot(tmp_path) == before


def test_the_folder_itself_may_be_a_link(tmp_path):
    (tmp_path / "link").symlink_to(write(tmp_path / "app", SEED_1))
    assert run_generator("2", tmp_path / "link").returncode == 0
    assert texts_in(tmp_path / "app") == Problem(2).files


def test_the_start_of_the_seeds_own_file_is_finished(tmp_path):
    assert run_generator("2", write(tmp_path, {OWN_PRICES: OWN_TEXT[:99]})).returncode == 0
    assert texts_in(tmp_path) == Problem(2).files


@pytest.mark.parametrize("earlier", [[], [Problem(3)]])
def test_any_seed_can_follow_one_that_was_cut_off(tmp_path, monkeypatch, earlier):
    first, second, write_bytes = Problem(1, "messy"), Problem(2), Path.write_bytes

    def until_the_disk_is_full(path, content):
        has_room = next(room, False)
        write_bytes(path, content if has_room else content[:25])
        if not has_room:
            raise OSError("full")

    for whole_files in range(len(first.files)):
        app, room = tmp_path / str(whole_files), iter([True] * whole_files)
        for problem in earlier:
            problem.write(app)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", until_the_disk_is_full)
            with pytest.raises(OSError, match="full"):
                first.write(app)
        second.write(app)
        assert texts_in(app) == second.files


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
