"""Name a report's rows, with no more than it takes to tell them apart."""

import json
from collections import Counter
from collections.abc import Iterator

from pf_drift.shapes import AgentRow


def name_of(row: AgentRow) -> str:
    return " with ".join(filter(None, (row["agent"], row["model"])))


def _innermost(node: object, path: str = "") -> Iterator[str]:
    """Each value with its path, as in `llm_kwargs.temperature=0.2`."""
    if isinstance(node, dict) and node:
        for key, value in node.items():
            yield from _innermost(value, f"{path}.{key}" if path else key)
    elif isinstance(node, list) and node:
        for index, item in enumerate(node):
            yield from _innermost(item, f"{path}[{index}]")
    elif path:
        yield f"{path}={node if isinstance(node, str) else json.dumps(node)}"


def _traits(row: AgentRow) -> list[str]:
    # A summary that an earlier release saved lacks the newer keys.
    version = {"version": row["version"]} if row.get("version") else {}
    parts = version, row.get("settings"), row.get("config")
    return list(dict.fromkeys(trait for part in parts for trait in _innermost(part)))


def labels(rows: list[AgentRow]) -> list[str]:
    """Each row's agent and model, and only what else tells it from its namesakes."""
    shared: dict[str, set[str]] = {}
    for row in rows:
        traits = {*_traits(row), row.get("job", "")}
        shared[name_of(row)] = shared.get(name_of(row), traits) & traits
    shows_kind = any(row.get("kind", "clean") != "clean" for row in rows)
    found = []
    for row in rows:
        name, job = name_of(row), row.get("job", "")
        notes = [trait for trait in _traits(row) if trait not in shared[name]]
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
