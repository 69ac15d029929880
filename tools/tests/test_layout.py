"""The package has two public names, and its imports run one way."""

import ast

import pf_drift
import pytest
from pf_drift.task import TASK

PACKAGE = TASK / "tools/pf_drift"
SHARED = {"task", "shapes", "text", "signals", "errors"}
MAY_IMPORT = {
    "__init__": {"problem"},
    "__main__": {"cli"},
    "cli": {"arguments", "attempts", "proof", "jobs", "export", "show", "explain", "problem"},
    "arguments": {"export"},
    "attempts": {"jobs", "explain", "problem"},
    "explain": {"problem"},
    "show": {"problem"},
}


def test_the_public_names_are_problem_and_result():
    assert pf_drift.__all__ == ["Problem", "Result"]


@pytest.mark.parametrize(
    "name", [str(path.relative_to(PACKAGE)) for path in sorted(PACKAGE.rglob("*.py"))]
)
def test_imports_run_one_way(name):
    part = name.removesuffix(".py").split("/")[0]
    imported = {
        f"{node.module}.{alias.name}".split(".")[1]
        for node in ast.walk(ast.parse((PACKAGE / name).read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pf_drift")
        for alias in node.names
    }
    assert imported <= {part, *SHARED, *MAY_IMPORT.get(part, ())}
