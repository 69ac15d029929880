"""Write seeds as a Harbor dataset: one self-contained task for each."""

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from pf_drift.errors import UsageError
from pf_drift.task import TASK, TASK_FOLDERS

Files = dict[str, bytes]  # by path in the task

# Every file of the task travels, less these.
CACHES = ("__pycache__", "*.py[co]", ".*_cache", ".hypothesis", ".ipynb_checkpoints")
LEFTOVERS = ("*~", "*.bak", "*.orig", ".*.sw?", "#*#", ".#*", "~$*", ".~lock.*", ".idea", ".vscode")
SYSTEM_FILES = ("._*", ".DS_Store", "Thumbs.db", "desktop.ini", "*:Zone.Identifier")

# Harbor's network_mode for each --network. With `none`, Compose does the cutting off.
NETWORKS = {"policy": "no-network", "none": "public", "public": "public"}
COMPOSE = "environment/docker-compose.yaml"
NO_NETWORK = b"""# No network, on hosts where Harbor's own no-network policy cannot run.
services:
  main:
    network_mode: none
"""
# Routes and addresses, not interfaces, as some kernels put idle tunnels in every container.
HEALTHCHECK = b"""
# Some back ends ignore docker-compose.yaml. Harbor's error quotes the command, with its comment.
[environment.healthcheck]
command = '[ "$(wc -l < /proc/net/route)" -le 1 ] && addresses=$(hostname -I) \
&& [ -z "$addresses" ] # This back end left the network open. \
Use Docker or Podman, or export with --network policy.'
retries = 1
"""


@dataclass(frozen=True)
class Variant:
    kind: str
    network: str
    org: str | None

    def suffix(self, seed: int) -> str:
        return f"-{seed}" if self.kind == "clean" else f"-{self.kind}-{seed}"


def files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.glob("*")):
        if not any(fnmatchcase(path.name, p) for p in (*CACHES, *LEFTOVERS, *SYSTEM_FILES)):
            yield from files_under(path) if path.is_dir() else [path]


def read_task() -> Files:
    paths = [TASK / "task.toml", TASK / "instruction.md"]
    paths += [path for name in TASK_FOLDERS for path in files_under(TASK / name)]
    return {path.relative_to(TASK).as_posix(): path.read_bytes() for path in paths}


def for_seed(task: Files, seed: int, variant: Variant) -> Files:
    files = dict(task)
    owner = variant.org or r"\1"
    metadata = f'seed = {seed}\nkind = "{variant.kind}"\nnetwork = "{variant.network}"'
    mode = f'network_mode = "{NETWORKS[variant.network]}"'
    for name, line, replacement, times in (
        ("environment/Dockerfile", r"^ARG SEED=\d+$", f"ARG SEED={seed}", 1),
        ("environment/Dockerfile", r"^ARG KIND=\w+$", f"ARG KIND={variant.kind}", 1),
        ("task.toml", r'^name = "(.+)/(.+)"$', rf'name = "{owner}/\2{variant.suffix(seed)}"', 1),
        ("task.toml", r"^\[metadata\]$", f"[metadata]\n{metadata}", 1),
        ("task.toml", r'^network_mode = "no-network"$', mode, 3),
    ):
        files[name], count = re.subn(line.encode(), replacement.encode(), files[name], flags=re.M)
        if count != times:
            raise UsageError(f"{TASK / name} has {count} lines that match {line}, not {times}")
    if variant.network == "none":
        if COMPOSE in files:
            raise UsageError(f"--network none would replace {TASK / COMPOSE}; set the mode there")
        if "healthcheck" in tomllib.loads(task["task.toml"].decode())["environment"]:
            raise UsageError(f"--network none would replace the healthcheck in {TASK}/task.toml")
        files[COMPOSE] = NO_NETWORK
        files["task.toml"] += HEALTHCHECK
    return files


def refuse_if_different(folder: Path, files: Files) -> None:
    found = (path.relative_to(folder).as_posix() for path in files_under(folder))
    for name in chain(files, found):
        if not (folder / name).is_file() or (folder / name).read_bytes() != files.get(name):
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
            is_script = name.endswith(".sh") or content.startswith(b"#!")
            (draft / name).chmod(0o755 if is_script else 0o644)
        draft.rename(folder)


def folders_for(seeds: list[int], dataset: Path, variant: Variant) -> dict[int, Path]:
    return {seed: dataset / f"pf-drift{variant.suffix(seed)}" for seed in seeds}


def other_tasks(seeds: list[int], dataset: Path, variant: Variant) -> int:
    """How many more tasks Harbor would run in this folder."""
    tasks = {path.parent for path in dataset.glob("*/task.toml")}
    return len(tasks - set(folders_for(seeds, dataset, variant).values()))


def export(seeds: list[int], dataset: Path, variant: Variant) -> int:
    """Write the tasks that are not there yet, and return how many. Overwrites nothing."""
    if dataset.resolve().is_relative_to(TASK):
        raise UsageError(
            f"{dataset} is inside the task, which Harbor hashes whole; export elsewhere"
        )
    task = read_task()
    new = {}
    for seed, folder in folders_for(seeds, dataset, variant).items():
        if os.path.lexists(folder):
            refuse_if_different(folder, for_seed(task, seed, variant))
        else:
            new[seed] = folder
    dataset.mkdir(parents=True, exist_ok=True)
    for seed, folder in new.items():
        write_task(folder, for_seed(task, seed, variant))
    return len(new)
