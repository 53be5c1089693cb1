"""The capture pipeline's rules, applied to the lines of an export. What a service wrote passes unchanged."""

import re
from hashlib import sha256
from typing import Any

from msgspec import structs

from memory_service.capture import facts, names, tags
from memory_service.capture.clean import Cleaner
from memory_service.protocol import jsontext, limits
from memory_service.protocol.archive import Entry, FactLine, IdempotencyLine, LinkLine, MemoryLine
from memory_service.protocol.errors import invalid, too_large
from memory_service.protocol.memories import checksum_of

_FREE_TEXT = ("reason", "source", "thought_type", "note", "verification_note")
_IDENTITIES = ("principal", "session_id", "series", "replaced_by", "dismissed_by", "verified_by")
_OUR_MARKS = re.compile(r"\[REDACTED:[a-z-]{1,40}\]|\ufffd")


def cleaned(line: Entry, cleaner: Cleaner) -> Entry:
    changes: dict[str, Any] = {"project": names.project(cleaner.exact("project", line.project))}
    for name in _FREE_TEXT:
        if text := getattr(line, name, None):
            changes[name] = cleaner.text(name, text)
    for name in _IDENTITIES:
        if (text := getattr(line, name, None)) is not None:
            changes[name] = _identity(name, text, cleaner)
    line = structs.replace(line, **changes)
    match line:
        case MemoryLine():
            return _memory(line, cleaner)
        case FactLine():
            return _fact(line, cleaner)
        case LinkLine() if line.from_id == line.to_id:
            raise invalid("to_id", "is the same as `from_id`")
        case IdempotencyLine():
            _together(line, "body_hash", "memory")
    return line


def _memory(line: MemoryLine, cleaner: Cleaner) -> MemoryLine:
    _together(line, "dismissed_by", "dismissed_at")
    given = line.content.encode(errors="surrogatepass")
    if len(given) > limits.CONTENT_BYTES + _grown(line.content):
        raise too_large("content", limits.CONTENT_BYTES, "no service stores such a record")
    if line.checksum not in (None, sha256(given).hexdigest()):
        why = "does not match `content`, so the file is damaged; if you changed the text on purpose, remove `checksum`"
        raise invalid("checksum", why, "damaged")
    content = cleaner.text("content", line.content)
    if not content.strip():
        raise invalid("content", "is blank")
    track = names.slug("track", cleaner.exact("track", line.track))
    branch = names.branch(cleaner.exact("branch", line.branch))
    metadata = cleaner.json("metadata", line.metadata, limits.BODY_BYTES)
    return structs.replace(
        line,
        content=content,
        checksum=checksum_of(content),
        track=track,
        branch=branch,
        tags=tags.rebuild(tags.read(line.tags, cleaner), line.project, track, branch)[0],
        agent_id=names.agent(cleaner.exact("agent_id", line.agent_id)),
        metadata=cleaner.metadata(metadata, limits.METADATA_BYTES + _grown(jsontext.encode(metadata).decode())),
    )


def _fact(line: FactLine, cleaner: Cleaner) -> FactLine:
    _together(line, "verified_by", "verified_at")
    if (line.valid_to is None) == (line.memory is None):
        raise invalid("memory", "belongs to the current version alone; give either it or `valid_to`")
    if line.valid_to and line.valid_to <= line.valid_from:
        raise invalid("valid_to", "is not after `valid_from`")
    key = facts.key_of(cleaner.exact("key", line.key))
    return structs.replace(
        line,
        key=key,
        value=facts.exact_value(key, line.value, cleaner),
        agent_id=names.agent(cleaner.exact("agent_id", line.agent_id)),
    )


def _identity(field: str, text: str, cleaner: Cleaner) -> str:
    if name := names.trimmed(cleaner.exact(field, text)):
        return name
    raise invalid(field, "is blank")


def _together(line: Entry, one: str, other: str) -> None:
    if (getattr(line, one) is None) != (getattr(line, other) is None):
        raise invalid(one, f"and `{other}` go together; give both or neither")


def _grown(text: str) -> int:
    """The most bytes that cleaning can have added to a text that was within its limit."""
    return sum(len(mark.encode()) for mark in _OUR_MARKS.findall(text))
