"""The blocks of "Fill in a job", as typed, with a `harbor` that deletes a trial and then fails."""

import pytest

from example import contents, write
from outcomes import ERRORED, SOLVED, trials
from recipes import block_with, run_recipe

RESUME, PUT_BACK = block_with("job resume"), block_with("../saved/damaged")
HARBOR = '#!/bin/sh\nrm -r "$4/t00000__a"\ntouch "$4/left-over"\nexit 1\n'


@pytest.fixture
def mine(job):
    return job("jobs/mine", trials("a", [ERRORED, SOLVED]))


@pytest.fixture
def run(tmp_path):
    (write(tmp_path, {"bin/harbor": HARBOR}) / "bin/harbor").chmod(0o755)
    return lambda block: run_recipe(block, tmp_path / "clone", tmp_path / "bin").returncode


@pytest.mark.parametrize("times", [1, 2])
def test_a_failed_resume_is_undone_even_if_each_block_is_run_twice(mine, run, times):
    before = contents(mine.parent)
    assert all(run(RESUME) for _ in range(times))
    assert not (mine / "t00000__a").exists()
    assert list(mine.parent.iterdir()) == [mine]
    assert [run(PUT_BACK) for _ in range(times)] == [0, 1][:times]
    assert contents(mine.parent) == before


def test_a_job_behind_a_link_is_copied_and_not_just_its_link(mine, run, tmp_path):
    mine.symlink_to(mine.rename(tmp_path / "elsewhere"))
    before = contents(mine)
    assert [run(RESUME), run(PUT_BACK)] == [1, 0]
    assert contents(mine) == before


def test_neither_block_touches_the_job_where_the_copy_failed(mine, run, tmp_path):
    (write(tmp_path, {"bin/cp": "#!/bin/sh\nexit 1\n"}) / "bin/cp").chmod(0o755)
    before = contents(mine)
    assert [run(RESUME), run(PUT_BACK)] == [1, 1]
    assert contents(mine) == before
