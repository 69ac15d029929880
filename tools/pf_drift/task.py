"""Find the task's files, and load its modules: `from pf_drift.task import grading`.

They import each other by bare name, as they do in the container. Here they load as
`pf_drift.task.NAME`, and so never meet a program's own modules of the same names.
"""

import builtins
import sys
import tomllib
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

# A wheel carries a copy of the task inside the package.
_packaged = Path(__file__).resolve().parent / "_task"
TASK = _packaged if _packaged.is_dir() else _packaged.parents[2]
TASK_FOLDERS = ("environment", "solution", "tests")
MODULES = {path.stem: path for name in TASK_FOLDERS for path in (TASK / name).glob("*.py")}

__path__: list[str] = []  # makes this module a package


def identity() -> tuple[str, str]:
    """The task's name, less its organisation, and its version."""
    task = tomllib.loads((TASK / "task.toml").read_text(encoding="utf-8"))["task"]
    return task["name"].rpartition("/")[2], task["version"]


def import_in_task(name: str, *args: Any, **kwargs: Any) -> ModuleType:
    if name in MODULES:
        return import_module(f"{__name__}.{name}")
    return builtins.__import__(name, *args, **kwargs)


class TaskLoader(SourceFileLoader):
    """Runs one of the task's files, whose `import` statements then find its neighbours."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_in_task}
        super().exec_module(module)


class Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, stem = name.rpartition(".")
        if package == __name__ and stem in MODULES:
            file = str(MODULES[stem])
            spec = ModuleSpec(name, TaskLoader(name, file), origin=file)
            spec.has_location = True
            return spec
        return None


sys.meta_path.append(Finder())

if TYPE_CHECKING:
    import allocation as allocation
    import cause_hints as cause_hints
    import clean as clean
    import files as files
    import folder as folder
    import generate as generate
    import grading as grading
    import household as household
    import reference as reference
    import solve as solve
    import submission as submission
    import verify as verify
    from household import Household as Household
    from reference import Answer as Answer
else:
    Household = import_in_task("household").Household
    Answer = import_in_task("reference").Answer
