"""Name a summary's rows, with no more than it takes to tell them apart."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pf_drift.shapes import AgentRow

_Trait = tuple[str, str]  # a dotted name, such as `llm_kwargs.temperature`, and its value as text
_MAX_SETTINGS = 80  # characters in a label


class Labels(NamedTuple):
    names: list[str]  # one for each row
    long_settings: dict[str, str]  # by the number that stands for them, as in "settings 1"


def _name_of(row: AgentRow) -> str:
    return " with ".join(filter(None, (row["agent"], row["model"])))


def _traits(node: dict[str, Any], to_show: Collection[str], prefix: str = "") -> Iterator[_Trait]:
    for name, value in node.items():
        if isinstance(value, dict) and value and prefix + name not in to_show:
            yield from _traits(value, to_show, f"{prefix}{name}.")
        else:
            yield prefix + name, value if isinstance(value, str) else json.dumps(value)


def labels(rows: list[AgentRow], to_show: Collection[str] = ()) -> Labels:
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
    numbers: dict[str, str] = {}
    for row, own in zip(rows, traits, strict=True):
        name, job = _name_of(row), row["job"]
        settings = ", ".join("=".join(t) for t in own if t[0] in to_show or t not in shared[name])
        if len(settings) > _MAX_SETTINGS:
            settings = numbers.setdefault(settings, f"settings {len(numbers) + 1}")
        notes = [settings] if settings else []
        notes += [row["kind"]] if shows_kind else []
        notes += [] if job in shared[name] else [job]
        found.append(f"{name} ({', '.join(notes)})" if notes else name)
    return Labels(list(_numbered(found)), {number: text for text, number in numbers.items()})


def _numbered(names: list[str]) -> Iterator[str]:
    """Rows may still look alike, as with two files of one name in different folders."""
    total, so_far = Counter(names), Counter[str]()
    for name in names:
        so_far[name] += 1
        yield f"{name} #{so_far[name]}" if total[name] > 1 else name
