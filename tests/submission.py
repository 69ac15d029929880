"""Read the agent's report, which may hold anything."""

import json
import math
import stat
import sys
import traceback
from pathlib import Path
from typing import Any, TypeGuard

MAX_BYTES = 1 << 20
MAX_DEPTH = 100
TOO_DEEP = f"is too deeply nested (over {MAX_DEPTH} levels)"

Report = dict[str, Any]
Source = Path | bytes  # a report's file, or its content


class UnreadableError(Exception):
    """The report scores 0, for this reason."""


class NoReportError(UnreadableError):
    """There is no file, or an empty one."""


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, float) and math.isfinite(value)


def show(value: object) -> str:
    """A piece of the report as short ASCII, which any log can hold."""
    text = json.dumps(value)
    return text if len(text) <= 80 else text[:77] + "..."


def log_frames(error: BaseException) -> None:
    """Log an exception's frames and type, but not its message, which may quote the report."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    print(f"Traceback (most recent call last):\n{frames}{type(error).__name__}", file=sys.stderr)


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
        if not level:
            return False
    return True


def read_bounded(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise UnreadableError("is not a regular file")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise NoReportError("does not exist") from None
    except (OSError, ValueError) as error:
        raise UnreadableError(f"cannot be read: {show(str(error))}") from None


def read_report(source: Source) -> Report:
    content = source if isinstance(source, bytes) else read_bounded(source)
    if not content:
        raise NoReportError("is empty")
    if len(content) > MAX_BYTES:
        raise UnreadableError(f"is over {MAX_BYTES >> 20} MiB")
    try:
        # As floats, huge numbers become infinity and cost nothing to compare.
        report = json.loads(content, parse_int=float, object_pairs_hook=unique_keys)
    except ValueError as error:
        raise UnreadableError(f"is not JSON: {error}") from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    if not isinstance(report, dict):
        raise UnreadableError("is not a JSON object")
    if is_too_deep(report):
        raise UnreadableError(TOO_DEEP)
    return report
