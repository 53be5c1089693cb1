"""How names are normalised. Captures and filters use the same rules, so that they meet."""

import re
import unicodedata

from memory_service.capture.clean import repair
from memory_service.protocol import limits
from memory_service.protocol.errors import invalid

DEFAULT_PROJECT = "default"
UNKNOWN_AGENT = "unknown-agent"

_WHITE_SPACE = re.compile(r"\s+")
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800\u034f\ufe0e\ufe0f"


def _is_invisible(char: str) -> bool:
    return char.isspace() or char in _BLANK_LETTERS or unicodedata.category(char) in ("Cc", "Cf")


def trimmed(text: str | None) -> str | None:
    """Without white space or invisible characters at its ends; `None` when nothing is left."""
    if not text:
        return None
    if text.isascii() and text.isprintable():
        return text.strip() or None
    text = repair(text)
    return text.strip("".join(filter(_is_invisible, set(text)))) or None


def slug(field: str, text: str | None) -> str | None:
    """NFC, trimmed, lower-cased, and with `-` for inner white space."""
    name = trimmed(text)
    return within_limit(field, dashed(name.lower())) if name else None


def dashed(text: str) -> str:
    return _WHITE_SPACE.sub("-", unicodedata.normalize("NFC", text))


def within_limit(field: str, name: str) -> str:
    if len(name) > limits.NAME_CHARS:
        raise invalid(field, f"is over {limits.NAME_CHARS} characters; shorten it")
    return name


def project(text: str | None) -> str:
    return slug("project", text) or DEFAULT_PROJECT


def agent(text: str | None) -> str:
    return slug("agent_id", text) or UNKNOWN_AGENT


def branch(text: str | None) -> str | None:
    name = trimmed(text)
    while name and name.startswith("refs/heads/"):
        name = trimmed(name.removeprefix("refs/heads/"))
    return within_limit("branch", dashed(name)) if name else None
