"""Hide the secrets in an agent's configuration. They are told by their names, and in URLs."""

import re
from typing import Any

# Harbor's own words for a sensitive name, and then two more. Like Harbor, spare `max_tokens`.
SECRETS = ("key", "token", "secret", "password", "credential", "auth", "cookie", "passwd")
HIDDEN = "***"

_SECRET = re.compile(f"(?!tokens)({'|'.join(SECRETS)})", re.IGNORECASE)
_HOLDS_SECRETS = re.compile("^env$|^args$|header", re.IGNORECASE)


def _url(match: re.Match[str]) -> str:
    address, mark, query = match[0].partition("?")
    if "@" in query:  # the question mark may be in a password
        return f"://{HIDDEN}"
    address = re.sub("://[^/:]*(:.*)?@", f"://{HIDDEN}@", address)
    return f"{address}?{HIDDEN}" if mark else address


def _walk(node: Any, hide: bool) -> Any:
    if isinstance(node, dict):
        return {
            redacted(name): HIDDEN
            if _SECRET.search(name)
            else _walk(value, hide or bool(_HOLDS_SECRETS.search(name)))
            for name, value in node.items()
        }
    if isinstance(node, list):
        return [_walk(item, hide) for item in node]
    if hide:
        return HIDDEN
    return re.sub(r"://\S+", _url, node) if isinstance(node, str) else node


def redacted(node: Any) -> Any:
    """Settings less the values of secrets, at any depth."""
    return _walk(node, hide=False)
