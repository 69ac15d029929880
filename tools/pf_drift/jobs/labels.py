"""Name a summary's rows, with no more than it takes to tell them apart."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from pf_drift.shapes import AgentRow

_UNSAFE = r"[\s=@]"
_UNSAFE_IN_A_VERSION = rf"(?! ){_UNSAFE}"  # spares the spaces of `1.0.3 (Claude Code)`


def _name_of(row: AgentRow) -> str:
    return " with ".join(filter(None, (row["agent"], row["model"])))


def _shown(value: object, unsafe: str = _UNSAFE) -> str:
    """A value that is plainly safe to paste, or else a short fingerprint of it."""
    if isinstance(value, str) and len(value) <= 60 and not re.search(unsafe, value):
        return value
    text = json.dumps(value)
    return f"<{sha256(text.encode()).hexdigest()[:4]}>" if isinstance(value, str | list) else text


def _innermost(node: object, path: str = "") -> Iterator[str]:
    """Each value with its path, as in `llm_kwargs.temperature=0.2`."""
    if isinstance(node, dict) and node:
        for key, value in node.items():
            yield from _innermost(value, f"{path}.{_shown(key)}" if path else _shown(key))
    elif path:
        yield f"{path}={_shown(node)}"


def _traits(row: AgentRow) -> list[str]:
    version = row["version"]
    traits = [f"version={_shown(version, _UNSAFE_IN_A_VERSION)}"] if version else []
    for part in row["settings"], row["config"]:
        traits += _innermost(part)
    return list(dict.fromkeys(traits))


def labels(rows: list[AgentRow]) -> list[str]:
    """Each row's agent and model, and only what else tells it from its namesakes."""
    shared: dict[str, set[str]] = {}
    traits = list(map(_traits, rows))
    for row, own in zip(rows, traits, strict=True):
        marks = {*own, row["job"]}
        shared[_name_of(row)] = shared.get(_name_of(row), marks) & marks
    shows_kind = any(row["kind"] != "clean" for row in rows)
    found = []
    for row, own in zip(rows, traits, strict=True):
        name, job = _name_of(row), row["job"]
        notes = [trait for trait in own if trait not in shared[name]]
        notes += [row["kind"]] if shows_kind else []
        notes += [] if job in shared[name] else [job]
        found.append(f"{name} ({', '.join(notes)})" if notes else name)
    return list(_numbered(found))


def _numbered(names: list[str]) -> Iterator[str]:
    """Rows that differ only in a secret still need names of their own."""
    total, so_far = Counter(names), Counter[str]()
    for name in names:
        so_far[name] += 1
        yield f"{name} #{so_far[name]}" if total[name] > 1 else name
