"""Find the task's files, and load its modules: `from pf_drift.task import grading`.

They import each other by bare name, as they do in the container. Here they load as
`pf_drift.task.NAME`, and so never meet a program's own modules of the same names.
"""

import builtins
import sys
import tomllib
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

# A wheel carries a copy of the task inside the package.
_PACKAGED = Path(__file__).resolve().parent / "_task"
TASK = _PACKAGED if _PACKAGED.is_dir() else _PACKAGED.parents[2]
TASK_FOLDERS = ("environment", "solution", "tests")
_MODULES = {path.stem for name in TASK_FOLDERS for path in (TASK / name).glob("*.py")}

__path__ = [str(TASK / name) for name in TASK_FOLDERS]  # makes this module a package


def identity() -> tuple[str, str]:
    """The task's name, less its organisation, and its version."""
    task = tomllib.loads((TASK / "task.toml").read_text(encoding="utf-8"))["task"]
    return task["name"].rpartition("/")[2], task["version"]


def _import_in_task(name: str, *args: Any, **kwargs: Any) -> ModuleType:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    return builtins.__import__(name, *args, **kwargs)


class _TaskImporter(SourceFileLoader):
    """Finds and runs one of the task's files, whose `import` statements then find the others."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{__name__}.") else None
        if spec and spec.origin:
            spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import_in_task}
        super().exec_module(module)


sys.meta_path.insert(0, _TaskImporter)

if TYPE_CHECKING:
    import allocation as allocation
    import cause_hints as cause_hints
    import clean as clean
    import fault_order as fault_order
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
    Household = _import_in_task("household").Household
    Answer = _import_in_task("reference").Answer
