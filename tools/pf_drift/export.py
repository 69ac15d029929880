"""Write seeds as a Harbor dataset: one self-contained task for each."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from pf_drift import TASK, TASK_FOLDERS, UsageError

Files = dict[str, bytes]  # by path in the task

# Named kinds only, so that no cache or editor's leftover travels.
PATTERNS = ("Dockerfile", "[!.]*.py", "[!.]*.sh", "[!.]*.ini", "[!.]*.txt")


def read_task() -> Files:
    paths = [TASK / "task.toml", TASK / "instruction.md"]
    paths += [
        path for name in TASK_FOLDERS for kind in PATTERNS for path in (TASK / name).glob(kind)
    ]
    return {path.relative_to(TASK).as_posix(): path.read_bytes() for path in sorted(paths)}


def for_seed(task: Files, seed: int) -> Files:
    files = dict(task)
    for name, line, replacement in (
        ("environment/Dockerfile", r"^ARG SEED=\d+$", f"ARG SEED={seed}"),
        ("task.toml", r'^(name = "[^"]+)"$', rf'\1-{seed}"'),
        ("task.toml", r"^\[metadata\]$", f"[metadata]\nseed = {seed}"),
    ):
        files[name], count = re.subn(line.encode(), replacement.encode(), files[name], flags=re.M)
        if count != 1:
            raise UsageError(f"{TASK / name} must have exactly one line that matches {line}")
    return files


def refuse_if_different(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != content:
            raise UsageError(
                f"{folder} exists and its {name} is not what this export writes. "
                "Nothing was changed: move it away, or export to another folder."
            )


def write_task(folder: Path, files: Files) -> None:
    # Built aside and renamed, so that an interrupted export leaves no half task.
    with TemporaryDirectory(dir=folder.parent, prefix=".pf-drift-") as scratch:
        draft = Path(scratch, folder.name)
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
            (draft / name).chmod(0o755 if name.endswith(".sh") else 0o644)
        draft.rename(folder)


def export(seeds: list[int], dataset: Path) -> int:
    """Write the tasks that are not there yet, and return how many. Overwrites nothing."""
    if dataset.resolve().is_relative_to(TASK):
        raise UsageError(
            f"{dataset} is inside the task, which Harbor hashes whole; export elsewhere"
        )
    task = read_task()
    new = {}
    for seed in seeds:
        folder = dataset / f"pf-drift-{seed}"
        if os.path.lexists(folder):
            refuse_if_different(folder, for_seed(task, seed))
        else:
            new[seed] = folder
    dataset.mkdir(parents=True, exist_ok=True)
    for seed, folder in new.items():
        write_task(folder, for_seed(task, seed))
    return len(new)
