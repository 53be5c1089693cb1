"""Tags: normalised, and with the canonical ones rebuilt from the record's own fields."""

import re

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.protocol import limits
from memory_service.protocol.errors import invalid
from memory_service.protocol.reading import require_few, split_list

_CANONICAL = re.compile(r"(project|track|branch)\s*:(.*)", re.IGNORECASE | re.DOTALL | re.ASCII)
_REDACTED = "[REDACTED:"
_MOST_WITH_CANONICAL = limits.TAGS + 3
_LONGEST_TAG = len("project:") + limits.NAME_CHARS
_LONGEST_LIST = 4 * limits.TAGS * limits.NAME_CHARS


def normalise(tag: str) -> str | None:
    text = names.trimmed(tag)
    if text and (canonical := _CANONICAL.fullmatch(" ".join(text.split()))):
        field = canonical[1].lower()
        value = names.branch(canonical[2]) if field == "branch" else names.slug("tags", canonical[2])
        return f"{field}:{value or ''}"
    name = names.slug("tags", text)
    return name and name.replace(_REDACTED.lower(), _REDACTED)


def is_canonical(tag: str) -> bool:
    return tag.startswith(("project:", "track:", "branch:"))


def read(given: list[str] | str | None, cleaner: Cleaner) -> list[str]:
    """The tags that a caller passed: cleaned, normalised, de-duplicated and sorted."""
    if not given:
        return []
    require_few("tags", given)
    if isinstance(given, str):
        if len(given) > _LONGEST_LIST:
            raise invalid("tags", f"is too long for {limits.TAGS} tags; send fewer")
        # A password may hold a comma, so the string is cleaned before it is split, too.
        given = split_list(cleaner.text("tags", given))
    if any(len(tag) > _LONGEST_TAG for tag in given):
        raise invalid("tags", f"takes {limits.TAGS} tags of up to {limits.NAME_CHARS} characters; shorten it")
    tags: set[str] = set()
    for tag in dict.fromkeys(given):
        if name := _settled(tag, cleaner):
            tags.add(name)
        if len(tags) > _MOST_WITH_CANONICAL:
            break
    return within_limit(tags)


def _settled(tag: str, cleaner: Cleaner) -> str | None:
    """Normalising can make a secret of what was none, and a stored tag must read as itself when it is sent back."""
    name = normalise(cleaner.text("tags", tag))
    return normalise(cleaner.text("tags", name)) if name and name != tag else name


def within_limit(tags: set[str]) -> list[str]:
    """Sorted. The three canonical tags come on top of the limit, so that a record's tags can be sent back."""
    own = sum(not is_canonical(tag) for tag in tags)
    if own > limits.TAGS or len(tags) > _MOST_WITH_CANONICAL:
        raise invalid("tags", f"would be more than {limits.TAGS}; send fewer")
    return sorted(tags)


def rebuild(given: list[str], project: str, track: str | None, branch: str | None) -> tuple[list[str], list[str]]:
    """The record's tags, and those of the given ones that contradict its fields."""
    fields = {"project": project, "track": track, "branch": branch}
    canonical = {f"{field}:{value}" for field, value in fields.items() if value}
    removed = [tag for tag in given if is_canonical(tag) and tag not in canonical]
    return sorted(canonical.union(given).difference(removed)), removed
