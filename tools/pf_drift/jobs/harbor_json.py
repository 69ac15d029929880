"""Take values from the JSON files that Harbor writes, any of which may be damaged."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pf_drift.errors import UsageError

DAMAGE = (KeyError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Turn any damage into one line that names the file."""
    try:
        yield
    except DAMAGE as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"{path} is not {what} as Harbor 0.26 writes it: {cause}") from None


def lookup(node: Any, path: str, *kinds: type, required: bool = False) -> Any:
    """The value at a dotted path, or None where that is absent or null."""
    for key in path.split("."):
        node = None if node is None else node.get(key)
    if type(node) not in kinds and (required or node is not None):
        raise TypeError(f"{path} is {'missing or null' if node is None else 'of the wrong type'}")
    return node


def read_if_there(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else None


def read_if_whole(path: Path) -> Any:
    """The file's content, or None where Harbor did not get to write it whole."""
    with suppress(ValueError):
        return read_if_there(path)
