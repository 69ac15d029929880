"""A seed replaces or removes only bytes that a seed wrote."""

from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pf_drift import Problem
from pf_drift.cli import main
from pf_drift.task.folder import write_seed

from example import ACCOUNTS, HOLDINGS, IPS, RECORD, inputs_in, price_file, write

FIVE, SIX = Problem(5), Problem(6)
ONLY_IN_SIX = min(SIX.files.keys() - FIVE.files.keys())


def snapshot(folder):
    return {p: (p.is_symlink(), p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


def line_for(name, text):
    return f"{sha256(text.encode()).hexdigest()}  {name}\n"


@pytest.fixture
def why_refused(tmp_path, capsys):
    """What `show --seed 5 --out` says as it refuses a folder. It must change nothing."""

    def why_refused(app):
        before = snapshot(tmp_path)
        assert main(["show", "--seed", "5", "--out", str(app)]) == 2
        assert snapshot(tmp_path) == before
        [line] = capsys.readouterr().err.splitlines()
        assert line.endswith("Nothing was changed: use another folder.")
        return line

    return why_refused


@pytest.mark.parametrize(("seed", "name"), [(FIVE, ACCOUNTS), (SIX, ONLY_IN_SIX)])
def test_one_edited_figure_is_neither_replaced_nor_removed(tmp_path, why_refused, seed, name):
    seed.write(tmp_path)
    text = seed.files[name]
    write(tmp_path, {name: f"{text[:-2]}{(int(text[-2]) + 1) % 10}\n"})
    assert f"{tmp_path / name} would be lost" in why_refused(tmp_path)


def test_a_typed_household_in_a_seeds_form_is_spared(tmp_path, why_refused):
    etfs = "VOO", "IVV", "SPY", "SCHX", "VV", "VEA", "IEFA", "EFA", "BND", "AGG", "GLD", "TLT"
    typed = {
        HOLDINGS: "account_id,ticker,quantity\n" + "".join(f"55512345,{t},1\n" for t in etfs),
        ACCOUNTS: "account_id,account_type,cash\n55512345,taxable,5\n",
        IPS: "targets:\n  gold: 1\nticker_to_sleeve:\n" + "".join(f"  {t}: gold\n" for t in etfs),
        **{f"data/prices/{ticker}.csv": price_file({"2025-03-13": 50}) for ticker in etfs},
    }
    assert "would be lost" in why_refused(write(tmp_path, typed))


def test_a_seed_replaces_the_last_and_leaves_other_files(tmp_path):
    others = {"output/drift.json": "{}", "notes.txt": "mine", "data/prices/MINE.csv": "mine"}
    assert main(["show", "--seed", "6", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "output").is_dir()
    assert main(["show", "--seed", "5", "--out", str(write(tmp_path, others))]) == 0
    assert inputs_in(tmp_path) == FIVE.files | others
    lines = [line_for(*file) for file in sorted(FIVE.files.items())]
    assert (tmp_path / RECORD).read_text() == "".join(lines)


def test_a_folder_with_no_record_takes_its_own_seed_and_then_any(tmp_path, why_refused):
    assert "would be lost" in why_refused(write(tmp_path, SIX.files))
    SIX.write(tmp_path)
    FIVE.write(tmp_path)
    assert inputs_in(tmp_path) == FIVE.files


@pytest.mark.parametrize(
    "damage",
    [
        b"0123",
        b"\xff\xfe",
        *(
            line_for(name, "mine").encode()
            for name in ("notes.txt", "../outside.csv", "data/prices/../../../outside.csv")
        ),
    ],
)
def test_a_damaged_record_entitles_it_to_nothing(tmp_path, why_refused, damage):
    app = write(tmp_path, {"outside.csv": "mine", "app/notes.txt": "mine"}) / "app"
    SIX.write(app)
    assert "would be lost" in why_refused(
        write(app, {RECORD: (app / RECORD).read_bytes() + damage})
    )
    SIX.write(app)
    assert inputs_in(app) == SIX.files | {"notes.txt": "mine"}
    assert (tmp_path / "outside.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["data", "data/prices", "portfolio", IPS, ONLY_IN_SIX, RECORD, "policy/.pf-drift-draft"]
)
def test_no_link_inside_the_folder_is_followed(tmp_path, why_refused, name):
    SIX.write(app := tmp_path / "app")
    write(app, {"policy/.pf-drift-draft": "mine"})
    (app / name).symlink_to((app / name).rename(tmp_path / "elsewhere"))
    assert f"{name} is a link" in why_refused(app)


@pytest.mark.parametrize(("mine", "named"), [("policy", "policy"), (f"{HOLDINGS}/a", HOLDINGS)])
def test_a_file_for_a_folder_or_a_folder_for_a_file_is_in_the_way(
    tmp_path, why_refused, mine, named
):
    assert f"{named} is in the way" in why_refused(write(tmp_path, {mine: "mine"}))


def test_the_folder_itself_may_be_a_link(tmp_path):
    SIX.write(tmp_path / "app")
    (tmp_path / "link").symlink_to(tmp_path / "app")
    FIVE.write(tmp_path / "link")
    assert inputs_in(tmp_path / "app") == FIVE.files


class Killed(BaseException):
    pass


def write_until_killed(files, app, steps):
    """Whether the write ends within so many changes to the disk. After those, none takes effect."""
    left = iter(range(steps))

    def mortal(change, half_done=lambda *_: None):
        def step(*args, **kwargs):
            if next(left, None) is None:
                half_done(*args)
                raise Killed
            return change(*args, **kwargs)

        return step

    whole = Path.write_bytes
    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(Path, "write_bytes", mortal(whole, lambda path, data: whole(path, data[:3])))
        for name in "replace", "unlink":
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        write_seed(files, app)
        return True
    return False


@pytest.mark.parametrize("earlier", [[], [SIX]])
@pytest.mark.parametrize("later", [FIVE, SIX, Problem(1, "messy")], ids=repr)
def test_any_seed_can_follow_a_write_that_was_killed_at_any_step(tmp_path, earlier, later):
    for steps in count():
        app = tmp_path / str(steps)
        for problem in earlier:
            problem.write(app)
        has_ended = write_until_killed(FIVE.files, app, steps)
        later.write(app)
        assert inputs_in(app) == later.files
        if has_ended:
            break
    assert steps > 2 * len(FIVE.files)


NAMES = [IPS, *(f"data/prices/{ticker}.csv" for ticker in "ABC")]
small_seeds = st.dictionaries(st.sampled_from(NAMES[1:]), st.sampled_from(["seed 1", "seed 2"]))
writes = st.tuples(st.just("write"), small_seeds, st.integers(0, 20))
edits = st.tuples(st.just("edit"), st.sampled_from([*NAMES, RECORD]), st.sampled_from("wa"))
deletions = st.tuples(st.just("delete"), st.sampled_from([*NAMES, RECORD]), st.none())


@settings(max_examples=500)
@given(st.lists(writes | edits | deletions, min_size=3, max_size=12))
def test_no_sequence_of_writes_and_edits_loses_an_edited_byte(tmp_path_factory, steps):
    app, edited = tmp_path_factory.mktemp("app"), {}
    for action, what, how in steps:
        if action == "write":
            with suppress(FileExistsError):
                write_until_killed(what | {IPS: repr(what)}, app, how)
        elif action == "edit":
            (app / what).parent.mkdir(parents=True, exist_ok=True)
            with (app / what).open(how) as file:
                file.write("mine")
            edited[what] = (app / what).read_bytes()
        else:
            (app / what).unlink(missing_ok=True)
            edited.pop(what, None)
        edited.pop(RECORD, None)  # the writer's own file
        assert {name: (app / name).read_bytes() for name in edited} == edited
