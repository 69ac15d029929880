"""Name a summary's rows, with no more than it takes to tell them apart."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from pf_drift.shapes import AgentRow

_Trait = tuple[str, str]  # a dotted name, such as `llm_kwargs.temperature`, and its value as text


def _name_of(row: AgentRow) -> str:
    return " with ".join(filter(None, (row["agent"], row["model"])))


def _traits(node: dict[str, Any], to_show: Collection[str], prefix: str = "") -> Iterator[_Trait]:
    for name, value in node.items():
        if isinstance(value, dict) and value and prefix + name not in to_show:
            yield from _traits(value, to_show, f"{prefix}{name}.")
        else:
            yield prefix + name, value if isinstance(value, str) else json.dumps(value)


def labels(rows: list[AgentRow], to_show: Collection[str] = ()) -> list[str]:
    """Each row's agent and model, the settings to show, and what tells it from its namesakes."""
    shared: dict[str, set[object]] = {}
    traits = []
    for row in rows:
        parts = (
            {"version": row["version"]} if row["version"] else {},
            row["settings"],
            row["config"],
        )
        traits.append(dict.fromkeys(trait for part in parts for trait in _traits(part, to_show)))
        marks: set[object] = {*traits[-1], row["job"]}
        shared[_name_of(row)] = shared.get(_name_of(row), marks) & marks
    shows_kind = any(row["kind"] != "clean" for row in rows)
    found = []
    for row, own in zip(rows, traits, strict=True):
        name, job = _name_of(row), row["job"]
        notes = ["=".join(t) for t in own if t[0] in to_show or t not in shared[name]]
        notes += [row["kind"]] if shows_kind else []
        notes += [] if job in shared[name] else [job]
        found.append(f"{name} ({', '.join(notes)})" if notes else name)
    return list(_numbered(found))


def _numbered(names: list[str]) -> Iterator[str]:
    """Rows may still look alike, as with two files of one name in different folders."""
    total, so_far = Counter(names), Counter[str]()
    for name in names:
        so_far[name] += 1
        yield f"{name} #{so_far[name]}" if total[name] > 1 else name
