"""Hide the secrets in an agent's configuration. They are told by their names, and in URLs."""

import re
from typing import Any

# Harbor's own words for a sensitive name, and then two more.
_WORDS = ("key", "token", "secret", "password", "credential", "auth", "cookie", "passwd")
HIDDEN = "***"

# Spares `max_tokens` and `maxTokens`, but not `tokenString`.
_SECRET = re.compile(f"(?![Tt]okens(?![a-z])|TOKENS(?![A-Z]))(?i:{'|'.join(_WORDS)})")
_HOLDS_SECRETS = re.compile("header|(^|_)(env|environment|args|command)$", re.IGNORECASE)
# As in `KEY=x`, `"key": "x"` and `key: x`, but not the import path `oauth_agent:Main`.
_ASSIGNMENT = re.compile(
    rf"""{_SECRET.pattern}[\w.-]{{0,99}}+(\s*+=|\\*+["']\s*+[:=]|\s*+:[\s"'])"""
)
_URL = re.compile(
    r"://(?P<user>[^/?#]*@)?(?P<host>([\w.-]+|\[[\w:.]+\])(:\d+)?)(?P<rest>[/?#][^@]*)?"
)


def _url(match: re.Match[str]) -> str:
    if not (url := _URL.fullmatch(match[0])):  # what looks like its host may be in a password
        return f"://{HIDDEN}"
    user, rest = f"{HIDDEN}@" if url["user"] else "", f"/{HIDDEN}" if url["rest"] else ""
    return f"://{user}{url['host']}{rest}"


def _text(text: str) -> str:
    shown = re.sub(r"://\S+", _url, text)
    # A URL ends at a space, and so may take a name with it and leave the value.
    return HIDDEN if _ASSIGNMENT.search(text if re.search(r"\s", text) else shown) else shown


def _walk(node: Any, hide: bool) -> Any:
    if isinstance(node, dict):
        return {
            redacted(name): HIDDEN
            if _SECRET.search(name)
            else _walk(value, hide or name.isupper() or bool(_HOLDS_SECRETS.search(name)))
            for name, value in node.items()
        }
    if isinstance(node, list):
        return [_walk(item, hide) for item in node]
    if hide:
        return HIDDEN
    return _text(node) if isinstance(node, str) else node


def redacted(node: Any) -> Any:
    """Settings less the values of secrets, at any depth."""
    return _walk(node, hide=False)
