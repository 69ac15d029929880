"""Show only those of an agent's settings that are known to be safe, and number the rest."""

import json
import re
from collections.abc import Collection
from typing import Any

# Harbor's own rule for a sensitive name, which spares `max_tokens`; and the environment.
_SENSITIVE = re.compile("key|secret|token(?!s)|password|credential|auth|^env$", re.IGNORECASE)
_COUNT = re.compile("max|tokens|budget|limit|timeout|seed|ctx|context", re.IGNORECASE)
_EFFORTS = ("none", "off", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "default")
_WORDS = (*_EFFORTS, "json", "xml")
_FILE_NAME = re.compile(r"(?:^|[/\\])(?<!://)([\w.-]+\.[a-zA-Z][a-zA-Z0-9]{0,5})\Z")
# A text with one of these marks may carry a login or an assignment. A model may have an @.
_IN_AN_AGENT, _IN_A_NAME = "://|=", "://|=|@"
# The texts that say what was measured, by the part of a row that holds them.
_NAMING = {("config", name): _IN_AN_AGENT for name in ("name", "import_path", "model_name")}
_NAMING["settings", "version"] = _IN_A_NAME


class Redactor:
    """Hides the values of one summary, in which equal values get equal numbers."""

    def __init__(self, to_show: Collection[str] = ()) -> None:
        self._to_show = to_show  # by their names in a label
        self._numbers: dict[str, int] = {}
        self.names_seen: set[str] = set()

    def agent(self, text: str) -> str:
        """An agent's name or model."""
        return self._unless_marked(text, _IN_AN_AGENT)

    def version(self, text: str | None) -> Any:
        return text and self.part("settings", {"version": text})["version"]

    def part(self, part: str, settings: dict[str, Any], prefix: str = "") -> dict[str, object]:
        """A row's `settings` or `config`, or the mapping at a dotted prefix in one."""
        found: dict[str, object] = {}
        for name, value in settings.items():
            shown = self._unless_marked(name, _IN_A_NAME)
            path = prefix + shown
            if isinstance(value, dict) and value and not _SENSITIVE.search(name):
                found[shown] = self.part(part, value, f"{path}.")
                continue
            # Numbered even if it is to be shown, so that `--show` changes no other number.
            found[shown] = self._value(name, value, _NAMING.get((part, path)))
            self.names_seen.add(path)
            if path in self._to_show:
                found[shown] = json.loads(json.dumps(value), parse_constant=str)  # JSON has no NaN
        return found

    def _value(self, name: str, value: object, marks: str | None) -> object:
        if _SENSITIVE.search(name):
            return self._hidden(value)
        if marks and isinstance(value, str):
            return self._unless_marked(value, marks)
        if name.endswith("_path") and isinstance(value, str) and (file := _FILE_NAME.search(value)):
            return file[1]
        limit = 10**7 if _COUNT.search(name) else 1000
        is_small = isinstance(value, int | float) and abs(value) < limit
        return value if is_small or value in (None, [], {}, *_WORDS) else self._hidden(value)

    def _unless_marked(self, text: str, marks: str) -> str:
        return self._hidden(text) if re.search(marks, text) else text

    def _hidden(self, value: object) -> str:
        return f"<hidden {self._numbers.setdefault(json.dumps(value), len(self._numbers) + 1)}>"
