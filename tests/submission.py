"""Read the agent's report, which may hold anything."""

import json
import math
import stat
from pathlib import Path
from typing import Any, TypeGuard

MAX_BYTES = 1 << 20
MAX_DEPTH = 100
TOO_DEEP = f"is too deeply nested (over {MAX_DEPTH} levels)"

Report = dict[str, Any]


class UnreadableError(Exception):
    """The report scores 0, for this reason."""


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, float) and math.isfinite(value)


def show(value: object) -> str:
    """A piece of the report as short ASCII, which any log can hold."""
    text = json.dumps(value)
    return text if len(text) <= 80 else text[:77] + "..."


def unique_keys(pairs: list[tuple[str, Any]]) -> Report:
    result = {}
    for key, value in pairs:
        if key in result:
            raise UnreadableError(f"gives the key {show(key)} twice")
        result[key] = value
    return result


def is_too_deep(report: Report) -> bool:
    level: list[Any] = [report]
    for _ in range(MAX_DEPTH):
        children = (node.values() if isinstance(node, dict) else node for node in level)
        level = [child for group in children for child in group if isinstance(child, dict | list)]
    return bool(level)


def read_report(path: Path) -> Report:
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("is not a regular file")
        if status.st_size > MAX_BYTES:
            raise UnreadableError("is over 1 MiB")
        # As floats, huge numbers become infinity and cost nothing to compare.
        report = json.loads(path.read_bytes(), parse_int=float, object_pairs_hook=unique_keys)
    except FileNotFoundError:
        raise UnreadableError("does not exist") from None
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise UnreadableError(f"is not JSON: {error}") from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    if not isinstance(report, dict):
        raise UnreadableError("is not a JSON object")
    if is_too_deep(report):
        raise UnreadableError(TOO_DEEP)
    return report
